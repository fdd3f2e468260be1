"""Checks that pass or fail, and numbers."""

from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.kinds.contract.kind import Kind, Reading, check_range
from evalstats.matching.replies.options import AbstainOptions
from evalstats.model.options import COMMA_LIST, SEVERAL, TWO_NUMBERS, Form, Option, column, flag, one_of, option


def _percentiles(value: Any, declared: Option) -> tuple[float, ...]:
    texts = COMMA_LIST.read(value, declared)
    numbers = [number_of(text.removeprefix("p")) or 0.0 for text in texts]
    if not numbers or not all(0 < number < 100 for number in numbers):
        cause = f"--percentiles {','.join(texts)} is not a list of numbers between 0 and 100"
        raise InputError(cause, "Write it as 50,95.")
    return tuple(sorted(set(numbers)))


@dataclass(frozen=True, kw_only=True)
class Score(AbstainOptions, Kind):
    """The pass rate of checks, or the mean of numbers. `as_` is the command's --as.

    `score` may also be a function of a row that returns a verdict, a number or a dict of them.

    >>> from evalstats import score
    >>> rows = [{"reply": "Yes."}, {"reply": "Well, it depends."}]
    >>> score(rows, score=lambda row: len(row["reply"]) < 10).metrics["pass_rate"].count
    1
    """

    examples = ("checks.jsonl --by topic --fail-under 0.8", "old.csv new.csv --score ok --cost ms --why")

    score: tuple[Any, ...] = column(
        "A verdict, a list of verdicts (attempts), or a number; repeatable, or a pattern with *.", SEVERAL
    )
    as_: str | None = option(
        "Read the column as verdict or number, whatever it holds.", "TYPE", one_of("verdict", "number")
    )
    range: tuple[float, ...] | None = option(
        "The bounds of the numbers, for a safer interval.", "LOW HIGH", TWO_NUMBERS
    )
    lower_is_better: bool = flag("Lower is better for every score, as for a time or a cost.")
    higher_is_better: bool = flag("Higher is better. Needed where neither the name, the cells nor the log say so.")
    lower: tuple[str, ...] = column("Lower is better for this score; repeatable, or a pattern.", SEVERAL)
    percentiles: tuple[float, ...] | None = option(
        "Also report these percentiles of numbers.", "50,95", Form(_percentiles)
    )
    human: str | None = column("With --sampling: a person's grade, blank where only the judge graded.")
    sampling: str | None = option(
        "Correct a judge's score by people's grades, given how those rows were chosen: random or by-judge.",
        "HOW",
        one_of("random", "by-judge"),
    )

    def __post_init__(self) -> None:
        if self.lower_is_better and self.higher_is_better:
            raise InputError(
                "--lower-is-better and --higher-is-better contradict each other",
                "Turn single scores around with --lower COLUMN.",
            )
        check_range(self.range, "0 10")
        for name in ("range", "percentiles"):
            if getattr(self, name) is not None and self.as_ == "verdict":
                raise InputError(f"--{name} is for numbers, not verdicts", "Drop it, or use --as number.")

    @property
    def reading(self) -> Reading:
        functions = [pick for pick in self.score if callable(pick)]
        return Reading(lists_are_attempts=True, functions=functions, has_ratings=bool(self.sampling))
