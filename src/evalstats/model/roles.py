"""What a column is for, and the names it usually goes by."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from evalstats.model.filters import Filter

_GOLD = (
    "label expected target truth y_true true_label ground_truth groundtruth gold_label reference ideal "
    "expected_output expected_label expected_answer gold_answer correct_answer true_class actual_label gt"
)
_PRED = (
    "predicted prediction y_pred output response predicted_label pred_label model_output model_answer completion "
    "actual_output predicted_class predicted_answer"
)
USUAL_NAMES: dict[str, tuple[str, ...]] = {
    option: tuple(names.split())
    for option, names in {
        "gold": _GOLD,
        "pred": _PRED,
        "score": "passed pass correct success reward is_correct resolved rating grade",
        "prob": "probability confidence score proba y_prob y_proba y_score predicted_probability",
        "human": f"human_label human_verdict human_score human_grade human_rating gold {_GOLD}",
        "judge": "judge_label judge_verdict judge_score judge_grade judge_rating llm_judge verdict pred predicted",
        "winner": "preference preferred winning_model choice vote verdict",
        "first": "model_a system_a model_1 system_1 generator_1 left left_model",
        "second": "model_b system_b model_2 system_2 generator_2 right right_model",
        "id": "doc_id sample_id task_id item_id example_id question_id instance_id case_id test_id custom_id uid qid",
    }.items()
}
# The text that a system was given, likeliest first. A prompt comes last, since it may hold more than the item.
INPUT_NAMES = ("question", "input", "user_input", "input_text", "problem", "query", "instruction", "prompt", "messages")
# Beside gold and an answer these are the input too. Elsewhere they are as often the reply.
VAGUE_INPUT_NAMES = ("text", "sentence", "source", "src")
# Gold beside a prediction, and the prediction beside gold.
EITHER_SIDE = ("actual", "answer")
# The column in which batch output has a reply with its tool calls, or {"error": …} for a request that failed.
WHOLE_REPLY = "whole_reply"
_SCORES = re.compile(
    r"(?:is_)?(?:pass|passed|correct|success|successful|resolved|solved|ok)"
    r"|score|reward|rating|grade|quality|correctness|accuracy|acc|pass_rate|exact_match|em"
    r"|f1|f1_score|precision|recall|bleu|chrf|meteor|rouge_?(?:1|2|l|lsum)|mrr|ndcg"
)
# Keys that hold scores, or a score's number, and say nothing of what is measured.
_WRAPPERS = re.compile(r"(?:named_?)?scores|metrics?|results?|rewards|grades|checks|eval|evaluation|value|[0-9]+")


class Purpose(Enum):
    # A kind's own columns. A KEY joins the id: rows that differ in it are different items.
    ANSWER, GOLD, KEY = auto(), auto(), auto()
    ID, FILTER, COUNT, WEIGHT = auto(), auto(), auto(), auto()
    SLICE, CLUSTER, STRATUM = auto(), auto(), auto()
    # The column of --system, and the one by which a harness's log tells its own systems apart.
    SYSTEM, LOGGED_SYSTEM = auto(), auto()
    COST, RUN = auto(), auto()
    # The text that the system was given, and any column that is read only to be shown or checked.
    INPUT, SHOWN = auto(), auto()
    WHOLE_ROW = auto()


@dataclass(frozen=True)
class Role:
    """A column that a command needs. Unless it is `given`, it is found by `name` and that name's usual ones."""

    purpose: Purpose
    name: str
    given: str | None = field(default=None, compare=False)
    required: bool = field(default=True, compare=False)
    # The option that picks it, where that isn't its name.
    option: str | None = field(default=None, compare=False)
    # Tells apart the columns of an option that is repeated.
    place: int = 0
    # Names that are usual for this kind alone. They come before those that all kinds share.
    usual_names: tuple[str, ...] = field(default=(), compare=False)
    # An answer that is no model's text, and is taken as it stands.
    is_verbatim: bool = field(default=False, compare=False)

    @property
    def is_reply(self) -> bool:
        return self.purpose is Purpose.ANSWER and not self.is_verbatim

    @property
    def flag(self) -> str:
        return f"--{self.option or self.name}"


class Gathered(dict[str, Any]):
    """The cell of a role that several raters share: each one's value, by name."""


@dataclass(frozen=True)
class Gathering:
    """Where a role's `Gathered` cells come from: a column for each name, or a row for each."""

    role: Role
    # Names and patterns.
    picks: Sequence[str] = ()
    # The roles of the columns that hold a row's name and its value.
    name_and_value: Sequence[Role] = ()


class LoggedScore(NamedTuple):
    """What the tool that wrote a log says of one of its scores."""

    # Whether it is a number even where every value is 0 or 1.
    is_number: bool = False
    # 1 when higher is better, -1 when lower is, and 0 when that isn't known.
    direction: int = 0
    bounds: tuple[float, float] | None = None
    # Whether the tool averages in a 0 where the number is missing.
    missing_is_zero: bool = False
    # Whether each attempt holds one figure for all of its item's attempts, such as their best.
    is_reduced: bool = False


class Columns(Protocol):
    """What a kind may ask about an input's columns."""

    # An export's own, by their columns.
    scores: Mapping[str, LoggedScore]

    def has(self, name: str) -> bool: ...

    def logged(self, column: str, filters: Mapping[str, Sequence[Filter]]) -> LoggedScore | None:
        """What the input says of a column in the rows that the filters keep. None leaves it to the column's name."""

    def is_open_ended(self, pick: str | Callable[..., Any]) -> bool:
        """Whether it is a pattern, or a function that returns a dict."""

    def is_sum(self, pick: str | Callable[..., Any]) -> bool:
        """Whether what looks like a pattern is a path that sums a list."""

    def picked(self, pick: str | Callable[..., Any]) -> dict[str, str]:
        """The columns that a name, a pattern or a function of a row stands for, by what to call each."""


def is_name_of_a_score(column: str) -> bool:
    """Every step of a path counts, since the score of a toxicity check is no good thing.

    >>> [is_name_of_a_score(name) for name in ("Exact match", "metrics.f1", "toxicity.score", "risk_score")]
    [True, True, False, False]
    """
    steps = re.sub(r"[ -]", "_", column.strip().casefold()).split(".")
    names = [step for step in steps if not _WRAPPERS.fullmatch(step)]
    return bool(names) and all(map(_SCORES.fullmatch, names))
