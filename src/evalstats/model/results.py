"""The frozen results that a Report is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

LARGEST_MATRIX = 100
# With fewer gold items than this, a label's own scores say little.
THIN_LABEL = 10

# Ends the name of a method whose resamples were all the same.
DEGENERATE = "-degenerate"

# Higher and lower are for a metric whose direction nobody gave.
Verdict = Literal["better", "worse", "higher", "lower", "inconclusive"]
Result = TypeVar("Result", bound="MetricResult")
# By the column, its value, and the metric.
Slices: TypeAlias = dict[str, dict[str, dict[str, Result]]]
# Krippendorff's marks: rely on ratings from the first, and draw no conclusion below the second.
RELIABLE_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667


@dataclass(frozen=True)
class MetricResult:
    """One number with its interval. `None` means undefined; a value is never NaN.

    `n` is how many items the number rests on, and `count` how many of them a share counts. With
    clusters or weights, `effective_n` is how many independent items would be as informative.

    >>> MetricResult(0.8, 0.58, 0.92, n=20, count=16, method="wilson").count
    16
    """

    point_estimate: float | None
    ci_lower: float | None
    ci_upper: float | None
    n: int = 0
    count: int | None = None
    method: str = ""
    confidence_level: float = 0.95
    effective_n: float | None = None


@dataclass(frozen=True)
class Difference(MetricResult):
    """The second system's metric minus the first's, and both values on the items compared."""

    p_value: float | None = None
    p_unadjusted: float | None = None
    verdict: Verdict | None = None
    first: float | None = None
    second: float | None = None
    # On how many items, or clusters, the systems differ; None for separate samples.
    changed: int | None = None

    @property
    def p_alone(self) -> float | None:
        """Without any allowance for other tests."""
        return self.p_value if self.p_unadjusted is None else self.p_unadjusted

    @property
    def is_clear(self) -> bool:
        return self.verdict not in ("inconclusive", None)

    @property
    def is_held_back(self) -> bool:
        """Whether it would be clear by itself, and isn't as one of many tests."""
        return (
            self.verdict == "inconclusive"
            and self.p_unadjusted is not None
            and self.p_unadjusted < 1 - self.confidence_level
        )


@dataclass(frozen=True)
class ConfusionMatrixResult:
    """Counts with a row per gold label and a column per predicted label; the limits are counts too.

    `unmatched` holds, for each gold label, the predictions that are no label.

    >>> ConfusionMatrixResult([[2]], [[0.3]], [[2.0]], ["bug"], [0]).matrix
    [[2]]
    """

    matrix: list[list[int]]
    ci_lower: list[list[float]]
    ci_upper: list[list[float]]
    labels: list[Any]
    unmatched: list[int]


@dataclass(frozen=True)
class Rows:
    read: int
    scored: int
    skipped: int
    missing: int
    unmatched: int


@dataclass(frozen=True)
class ConfusionCell:
    """A confusion cell that occurs, with the first lines that fell into it. `pred` is None when unmatched."""

    gold: str
    pred: str | None
    count: int
    lines: Sequence[int] = ()


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    unmatched: list[int]
    cells: list[ConfusionCell]
    grid: ConfusionMatrixResult | None


@dataclass(frozen=True)
class System:
    name: str
    rows: Rows
    metrics: dict[str, MetricResult]
    confusion: Confusion | None = None
    details: dict[str, Any] = field(default_factory=dict)
    slices_by: Slices[MetricResult] = field(default_factory=dict)
    ranks: dict[str, tuple[int, int]] | None = None
    source: str = ""
    line_unit: str = "line"
    # With costs: the systems that are clearly better, and cost no more.
    beaten_by: list[str] | None = None
    # Under --average-over, how many groups it has.
    averaged_over: int = 0

    @property
    def slices(self) -> dict[str, dict[str, MetricResult]] | None:
        """Those of the last --by column."""
        return next(reversed(self.slices_by.values()), None)


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    paired: bool
    n: int
    metrics: dict[str, Difference]
    slices_by: Slices[Difference] = field(default_factory=dict)
    fixed: list[str] | None = None
    broke: list[str] | None = None
    fixed_count: int | None = None
    broke_count: int | None = None
    # For each inconclusive headline metric: its detectable_gap.
    planning: dict[str, dict[str, float | None]] = field(default_factory=dict)
    # With a history, those of `broke` that are flaky in it.
    flaky: list[str] | None = None
    # Where a suite's run failed against its reference, the items that are worse than there.
    broke_since_reference: list[str] | None = None

    @property
    def is_unchanged(self) -> bool:
        """Whether every item scores the same on both sides. A fix and a break can cancel out in a cluster."""
        has_moved = any(result.changed or result.point_estimate for result in self.metrics.values())
        return self.paired and not (has_moved or self.fixed_count or self.broke_count)

    @property
    def slices(self) -> dict[str, dict[str, Difference]] | None:
        """Those of the last --by column."""
        return next(reversed(self.slices_by.values()), None)


@dataclass(frozen=True)
class GateResult:
    """A gate's outcome on the system that came off worst; `reason` says why it failed."""

    expression: str
    value: int | float | None
    passed: bool
    system: str | None = None
    reason: str | None = None
    # What else its reader should know, also when it passed.
    remark: str | None = None
    # The reason of --accept, on a gate that passes only by that.
    accepted: str | None = None


def is_degenerate(result: MetricResult) -> bool:
    """Whether a textbook bootstrap gave an interval without width, which means nothing."""
    return result.method.endswith(DEGENERATE)


def each_slice(slices_by: Slices[Result]) -> Iterator[tuple[str, dict[str, Result]]]:
    """Every slice's results, by its value; with several columns, as COLUMN=VALUE."""
    for column, slices in slices_by.items():
        for value, results in slices.items():
            yield (f"{column}={value}" if len(slices_by) > 1 else value), results


def with_every_group(systems: Sequence[System]) -> list[System]:
    """Under --average-over, a system that lacks a group has another average, and can't lead."""
    most = max(system.averaged_over for system in systems)
    return [system for system in systems if system.averaged_over == most]


@dataclass(frozen=True)
class Leader:
    """The system with the best value of a metric, on all items or in one slice."""

    metric: str
    system: str
    # With itself, best first.
    could_be: list[str]
    by: str | None = None
    slice: str | None = None
    # What to expect of it on new items, allowing for its having been picked. Slices have none.
    adjusted: MetricResult | None = None


@dataclass(frozen=True)
class Candidate:
    """A cheaper system that may be within the margin, and may not."""

    system: str
    # About how many items in all would tell; None if it stands at the margin itself.
    items_needed: int | None


@dataclass(frozen=True)
class Choice:
    # None where no system is surely within the margin.
    system: str | None
    metric: str
    cost: str
    # In the metric's own unit.
    margin: float
    might_be: list[Candidate]


@dataclass(frozen=True)
class Review:
    """What the sheets of --review said, and what that changed."""

    sheets: list[str]
    # How many items got other gold, got gold or a grade where they had none, and were dropped.
    corrected: int
    labelled: int
    dropped: int
    # How many of the sheets' rows have a grade or tags for a reply that no system now gives.
    lapsed: int
    # How many drawn rows nobody has filled in.
    blank: int
    # By system: on how many items someone looked at its reply.
    reviewed: dict[str, int]
    # By tag, commonest first, and then by system: how many of those items have it.
    tags: dict[str, dict[str, int]]
    # By system, its headline metrics without the corrections and drops. Empty where there are none.
    without: dict[str, dict[str, MetricResult]] = field(default_factory=dict)
    # The same for the difference of two systems.
    difference_without: dict[str, Difference] = field(default_factory=dict)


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
    """What --why found: leads among the items and among the answers, and gold to review."""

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
