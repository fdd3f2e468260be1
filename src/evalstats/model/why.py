"""What --why found: leads among the items and among the answers, and gold to review."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    """Items on which a metric is worse than elsewhere, or on which it changed."""

    # Conditions of --where, which all hold for these items.
    where: list[str]
    n: int
    # It allows for all that was searched.
    p_value: float
    # None where the headline has no value for one item, and the kind's own measure of an item stands in.
    metric: str | None
    # With two systems, these two are the second's value less the first's.
    value: float
    elsewhere: float
    examples: list[str]
    # Where each item is right or wrong.
    wrong: int | None = None
    first: float | None = None
    second: float | None = None
    broke: int | None = None
    fixed: int | None = None
    # The system whose rows `where` goes by, if the others' lack those columns or differ in them.
    system: str | None = None


@dataclass(frozen=True)
class AnswerFinding:
    """How the bad answers differ from the others, or the changed ones from what they were."""

    column: str
    # A "number" gives medians; a "condition" gives how many answers meet `where`.
    shows: Literal["number", "condition"]
    where: list[str]
    p_value: float
    n: int
    value: float
    other_n: int
    other: float
    # Which answers are set against what they were; None where the bad ones are set against the others.
    change: Literal["broke", "fixed"] | None = None


@dataclass(frozen=True)
class Suspect:
    id: str
    systems: int
    gold: Any = None
    # The answer that most systems give in place of gold, and how many do. Verdicts alone have none.
    answer: Any = None
    agreeing: int | None = None
    # The item's input, where a column is known to hold it.
    text: str | None = None


@dataclass(frozen=True)
class Why:
    findings: list[Finding]
    answers: list[AnswerFinding]
    # The columns that were searched, and those left out because they only restate the score.
    searched: list[str]
    restating: list[str]
    # Columns past the limit.
    unsearched: int = 0
    # What the ids of examples and suspects are: "id", or a unit such as "line".
    named_by: str = "id"
    suspects: list[Suspect] = field(default_factory=list)
    # Of all suspects; None where there are too few systems to look for them.
    suspect_count: int | None = None
    # What each len(…) in a finding counts: "characters" or "entries".
    length_units: dict[str, str] = field(default_factory=dict)
