"""Scores or probabilities against each item's true class."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.base.numbers import Inequality, inequality_in, number_of
from evalstats.kinds.contract.detection import finder_for
from evalstats.kinds.contract.kind import Detected, Kind
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.options import COMMA_LIST, NUMBER, WHOLE_NUMBER, column, flag, one_of, option

# The rates that can be a target, and the way in which each must be bounded.
_TARGETS = {"recall": ">", "precision": ">", "fpr": "<"}


@dataclass(frozen=True, kw_only=True)
class Probs(ReplyOptions, Kind):
    """Score probabilities, or any scores that rank items, against gold of two classes or of several.

    With `pred`, the score is the confidence in that answer, and the classes are right and wrong.
    `as_` is the command's --as.

    >>> from evalstats import probs
    >>> rows = [{"gold": gold, "prob": prob} for gold, prob in [(0, 0.1), (0, 0.4), (1, 0.35), (1, 0.8)]]
    >>> probs(rows).metrics["auroc"].point_estimate
    0.75
    """

    examples = (
        "guardrail.csv --positive unsafe --target 'recall>=0.95'",
        "answers.jsonl --pred answer --prob confidence",
    )

    keeps_percent: ClassVar[bool] = True

    gold: str | None = column("The item's class; with --pred, the right answer.")
    prob: str | None = column(
        "A score that is higher for the positive class; or a list or an object with each class's."
    )
    logits: bool = flag("The scores are logits: a softmax makes them add up to 1, and a single one is log odds.")
    as_: str | None = option(
        "Where the numbers leave it open: each is a probability, or a score that only ranks the items.",
        "WHAT",
        one_of("probability", "score"),
    )
    labels: tuple[str, ...] | None = option(
        "The classes of a list, in order; otherwise 0, 1 and so on.", "A,B,C", COMMA_LIST
    )
    pred: str | None = column("The model's answer, when the score is its confidence in that answer.")
    positive: str | None = option("The class that high scores stand for; by default 1, true, yes or pass.", "LABEL")
    threshold: float | None = option("Flag scores of this or more, and report precision, recall and more.", "X", NUMBER)
    target: str | None = option(
        "Choose the threshold that meets a bound on recall, precision or fpr, such as 'recall>=0.95'.", "BOUND"
    )
    bins: int = option("How many bins of equal width the calibration error has.", "N", WHOLE_NUMBER, 10)

    def __post_init__(self) -> None:
        if self.threshold is not None and self.target is not None:
            raise InputError("--threshold and --target both set the threshold", "Give one of them.")
        if self.threshold is not None and number_of(str(self.threshold)) is None:
            raise InputError(f"--threshold {self.threshold} is not a finite number", "Write it as --threshold 0.5.")
        if self.pred is not None and self.positive is not None:
            raise InputError("with --pred, the positive class is a right answer", "Leave out --positive or --pred.")
        if self.bins not in range(1, limits.BINS + 1):
            raise InputError(f"--bins is {self.bins}", f"Give a whole number from 1 to the limit of {limits.BINS:,}.")
        if self.logits and self.pred is not None:
            raise InputError("with --pred, --logits could mean log odds or a log-probability", "Give a probability.")
        if self.logits and self.as_ == "score":
            raise InputError("--logits makes probabilities of the scores", "Leave out --logits or --as score.")
        self.parsed_target()

    def parsed_target(self) -> Inequality | None:
        if self.target is None:
            return None
        found = inequality_in(str(self.target))
        if not found or _TARGETS.get(found.name) != found.operator[0] or not 0 <= found.threshold <= 1:
            remedy = "Write it in quotes as 'recall>=0.95', 'precision>=0.9' or 'fpr<=1%'."
            raise InputError(f"--target {self.target} is no bound that a threshold can be chosen for", remedy)
        return found

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        return () if self.pred is None or self.says_where_the_answer_is else finder_for(gold)
