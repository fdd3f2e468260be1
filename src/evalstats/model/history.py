"""A history's runs as they are stored, and the report on them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from evalstats.model.notes import Note
from evalstats.model.report import SCHEMA_VERSION, Displayed, with_unknown_keys


@dataclass(frozen=True)
class Value:
    point_estimate: float | None
    ci_lower: float | None
    ci_upper: float | None
    n: int


@dataclass(frozen=True)
class Meaning:
    """Of a headline metric."""

    # What a sentence calls it. Runs are one series only while this stays the same.
    subject: str
    unit: Literal["share", "number", "level"]
    direction: int
    part: str


@dataclass(frozen=True)
class StoredEval:
    passed: bool
    error: str | None = None
    was: str | None = None
    accepted: str | None = None
    headline: dict[str, Meaning] = field(default_factory=dict)
    metrics: dict[str, Value] = field(default_factory=dict)
    # These are as in `ItemOutcomes`.
    ids: list[str] = field(default_factory=list)
    merits: dict[str, list[float | None]] = field(default_factory=dict)
    passing: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredRun:
    time: str
    label: str
    evals: dict[str, StoredEval]


@dataclass(frozen=True)
class RunName:
    time: str
    label: str

    def __str__(self) -> str:
        return self.label or self.time[:16].replace("T", " ")


@dataclass(frozen=True)
class Point(Value):
    # Its place among the report's runs.
    run: int
    passed: bool
    accepted: str | None


@dataclass(frozen=True)
class TrendChange:
    """A drift from the run `first` to the run `last`, or a step between the two."""

    shape: Literal["drift", "step"]
    first: int
    last: int
    size: float
    # None where neither way is known to be better.
    is_worse: bool | None


@dataclass(frozen=True)
class Trend(Meaning):
    points: list[Point]
    findings: list[TrendChange]
    # False where there are too few runs to look for any.
    was_searched: bool


@dataclass(frozen=True)
class EvalHistory:
    trends: dict[str, Trend]
    # How often each flaky item's outcome changed, and the first run of each broken item's failures.
    flaky: dict[str, int]
    broken: dict[str, int]
    # The runs in which it couldn't be scored.
    errors: list[int]


@dataclass(frozen=True, repr=False)
class HistoryReport(Displayed):
    """What `history` found: the runs, oldest first, and for each eval its trends and its flaky and broken items.

    >>> import evalstats
    >>> sorted(evalstats.history("fixtures/history").evals["orders"].flaky)
    ['o17', 'o29', 'o5']
    """

    runs: list[RunName]
    evals: dict[str, EvalHistory]
    notes: list[Note] = field(default_factory=list)
    _stored: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def passed(self) -> bool:
        """Whether no metric has stepped or drifted for the worse, or in a direction that isn't known."""
        trends = (trend for history in self.evals.values() for trend in history.trends.values())
        return all(finding.is_worse is False for trend in trends for finding in trend.findings)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain dicts and lists."""
        found = {key: value for key, value in asdict(self).items() if key != "_stored"}
        start = {"schema_version": SCHEMA_VERSION, "command": "history", "passed": self.passed}
        return dict(with_unknown_keys(start | found, self._stored))
