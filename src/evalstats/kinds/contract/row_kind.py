"""A kind that scores each row by itself: it gives statistics for a row, and metrics from their sums."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, TypeAlias

from evalstats.kinds.contract.kind import Description, GoldAndPred, Kind
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.inspection import Inspection
from evalstats.model.metric import Metric, Unit
from evalstats.model.notes import Note
from evalstats.model.roles import Columns, Gathering, Role

# By their names. Those of a built-in kind may also be tuples, such as ("right", "address.city").
Statistics: TypeAlias = Mapping[Any, float]
# Gold's cell in an input that has no gold, for a kind that can do without.
NO_GOLD: Any = object()
_MOST_LISTED = 100


@dataclass(frozen=True)
class _Declared:
    name: str
    meaning: str = ""
    _: KW_ONLY
    # Either may be infinite. With both finite, the interval is safer on few items.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    lower_is_better: bool = False
    # Whether sentences give it as a percentage, and its changes in points.
    as_percent: bool = False
    # One of many, such as a label's, which the table of metrics leaves out.
    is_detail: bool = False

    @property
    def metric(self) -> Metric:
        unit: Unit = "share" if self.as_percent else "number"
        metric = Metric(
            self.name, self.meaning, unit, None, -1 if self.lower_is_better else 1, is_detail=self.is_detail
        )
        low, high = (float(end) if math.isfinite(end) else None for end in self.bounds)
        if low is None or high is None:
            return replace(metric, at_least=low, at_most=high)
        return replace(metric, bounds=(low, high))


@dataclass(frozen=True, kw_only=True)
class Mean(_Declared):
    """The sum of the statistic `of`, by default that of its own name, over the number of items.

    With `per`, it is over the sum of that statistic instead, as word errors are over words. With `among`, it is over
    the items in which that statistic is 1.
    """

    of: Any = None
    per: Any = None
    among: Any = None


@dataclass(frozen=True, kw_only=True)
class Rate(Mean):
    """A mean that counts: the items that pass, or with `per`, so many of each item's tries."""

    bounds: tuple[float, float] = field(default=(0.0, 1.0), init=False)
    as_percent: bool = field(default=True, init=False)


class ErrorRate(Mean):
    """Errors over the size of gold, which an empty answer takes to 1 and a long one further."""


class F1(Rate):
    """`of` counts what both sides have, and `per` what either has."""


@dataclass(frozen=True, kw_only=True)
class Formula(_Declared):
    """Any other function of the sums of the statistics `of`, which doesn't change when all of them double.

    It gets them in that order, as NumPy arrays with an entry for each resample.
    """

    of: Sequence[Any]
    function: Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class CorpusFormula(Formula):
    """One that is unfair to a single item, as BLEU is to a sentence of three words."""

    # How good one item is, from the same statistics.
    alone: Callable[..., Any]


def statistics_in(declared: Mean | Formula) -> list[Any]:
    if isinstance(declared, Formula):
        return list(declared.of)
    return [declared.of or declared.name, *filter(None, [declared.per or declared.among])]


class Outcome(NamedTuple):
    status: int
    # Any that it lacks is 0. None leaves an invalid answer out of the metrics.
    statistics: Statistics | None = MappingProxyType({})
    # What the note on an unmatched answer quotes, where that isn't the answer's start.
    seen: str = ""
    # What `statistics_of_all` needs of the row.
    kept: Hashable = None
    # For a majority: the same for answers that are equal. None for one that doesn't vote.
    vote: str | None = None
    # The names of the checks that it rests on. A later run that lacks any is partial.
    evidence: tuple[Hashable, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RowKind(Kind, ABC):
    """It reads one answer, and any gold. Statistics that no metric uses are still added up, for `describe`."""

    scoring_module = "evalstats.kinds.contract.row_scorer"
    unmatched_means: ClassVar[str] = "it can't be read"

    @abstractmethod
    def outcome(self, gold: Any, pred: Any) -> Outcome: ...

    @abstractmethod
    def metrics_of(self, statistics: "StatisticCounts") -> Sequence[Mean | Formula]:
        """Given the names of those that any row has. The first leads, and decides what is a mistake."""

    @abstractmethod
    def gold_key(self, cell: Any) -> str | None: ...

    @abstractmethod
    def roles(self, columns: Columns) -> list[Role]:
        """Mixing in `GoldAndPred` gives the usual two."""

    def gathering(self, columns: Collection[str]) -> Gathering | None:
        """Where an answer is made of several columns."""
        return None

    def statistics_of_all(self, kept: Sequence[Any]) -> Mapping[Any, Any]:
        """Further statistics, each an array with an entry for each of these, where that is quicker than row by row."""
        return {}

    def describe(self, totals: Counter[Any]) -> Description:
        return Description()

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        return {}

    def inspection_of(self, gold: Any, pred: Any) -> Inspection:
        """What the explorer shows of a row."""
        return Inspection()

    @property
    def notes(self) -> list[Note]:
        """On its options."""
        return []

    @property
    def settings(self) -> dict[str, Any]:
        shared = [*GoldAndPred.declared(), *ReplyOptions.declared()]
        return {option.name: getattr(self, option.name) for option in self.declared() if option not in shared}


class StatisticCounts(dict[Any, int]):
    """The statistics that any row has, and in how many rows each is not 0."""

    def __init__(self, rows: Mapping[Any, int], most_rows_of_an_item: Callable[[], int]) -> None:
        super().__init__(rows)
        self._most_rows_of_an_item = most_rows_of_an_item

    def is_shared(self, name: Any) -> bool:
        """By more than one item."""
        return self[name] > self._most_rows_of_an_item()


def entry_statistics(group: str, right: int, expected: int, given: int) -> Statistics:
    """Of an item that holds several entries or calls."""
    counts = {"right": right, "expected": expected, "given": given, "either": expected + given - right}
    return {(f"{name} entries", group): count for name, count in counts.items()}


def entry_rates(group: str, name: str, plural: str) -> list[Rate]:
    """`name` has {} where precision, recall or f1 goes."""
    precision, recall, f1 = (name.replace("{}", stem, 1) for stem in ("precision", "recall", "f1"))
    right, expected, given, either = entry_statistics(group, 0, 0, 0)
    return [
        Rate(precision, f"The share of the answers' {plural} that are right.", of=right, per=given),
        Rate(recall, f"The share of gold's {plural} that the answers have right.", of=right, per=expected),
        F1(f1, f"The harmonic mean of {precision} and {recall}.", of=right, per=either),
    ]


def names_after(statistics: Iterable[Any], stem: str) -> list[Any]:
    """What follows this stem in the names of statistics."""
    return [name[1] for name in statistics if type(name) is tuple and name[0] == stem]


def totals_of(totals: Counter[Any], stem: str) -> Counter[Any]:
    return Counter({name: totals[stem, name] for name in names_after(totals, stem)})


def commonest(totals: Counter[Any], stem: str) -> list[tuple[Any, int]]:
    return sorted((+totals_of(totals, stem)).items(), key=lambda item: (-item[1], str(item[0])))[:_MOST_LISTED]
