"""The ways in which a kind declares that sums become a metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.model.metric import Metric
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core import draws
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, matrix_from

Units = TypeVar("Units", bound=Tally)


@dataclass(frozen=True)
class Ratio:
    """One sum over another: a share when the first counts some of what the second does, otherwise a mean.

    A `wilson` share keeps its closed form under every method. An `exact` share is bootstrapped on
    request, and is otherwise Clopper-Pearson, which is what the guard comes to for a share.
    """

    metric: Metric
    numerator: int
    denominator: int
    rule: Literal["wilson", "exact", "mean"] = "wilson"
    # An increasing function of the share, when that is the metric.
    transform: Callable[[Floats], Floats] | None = None
    # The metric is 0, not undefined, when nothing is counted.
    zero_if_empty: bool = False
    # For a mean with a method of its own: the limits and that method's name, from the tally of its two sums.
    own_limits: Callable[[Tally, Settings], tuple[Floats, str]] | None = None

    @property
    def is_share(self) -> bool:
        return self.rule != "mean"

    @property
    def metrics(self) -> Sequence[Metric]:
        return (self.metric,)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """Before any transform."""
        return (0.0, 1.0) if self.is_share else self.metric.bounds

    @property
    def size(self) -> int:
        return self.denominator

    def has_closed_form(self, settings: Settings) -> bool:
        return self.rule == "wilson" or (self.rule == "exact" and settings.is_guarded)

    def transformed(self, ratios: Floats) -> Floats:
        return self.transform(ratios) if self.transform else ratios

    def slope(self, ratios: Floats) -> Floats:
        return (self.transformed(ratios + 1e-7) - self.transformed(ratios - 1e-7)) / 2e-7

    def value(self, totals: Floats) -> float | None:
        return self.of(totals[self.numerator], totals[self.denominator])

    def of(self, total: float, size: float) -> float | None:
        if not size:
            return 0.0 if self.zero_if_empty else None
        return float(self.transform(np.array(total / size)) if self.transform else total / size)


@dataclass(frozen=True)
class Statistic:
    """A function of sums, and the outcomes of one more item that would lower or raise it most."""

    # Maps sums (a row each, a column per resample) to metrics (a row each). Undefined is NaN.
    evaluate: Callable[[Floats], Floats]
    # Row i of `worst` and of `best` describe the same gold. None where the values have no known bounds.
    worst: Sparse | None
    best: Sparse | None
    # Takes only a few values, as a median does; BCa breaks on the ties.
    is_stepwise: bool = False
    # An average over groups of a handful of items is biased, and is aimed at what sets of this size score.
    depends_on_size: bool = False
    # The metrics with one unit of each outcome left out, where that is quicker than evaluating them once for each.
    left_out: Callable[[Sparse, Floats], Floats] | None = None

    @classmethod
    def within(cls, bounds: tuple[float, float], function: Callable[..., Any], width: int) -> "Statistic":
        """A function of `width` sums whose pseudo-item draws it towards a bound, just as far as it would a mean.

        Three more sums follow: the items, and the pseudo-items at the lower and at the upper bound.
        """

        def evaluate(sums: Floats) -> Floats:
            items, lowest, highest = sums[width:]
            value = np.asarray(function(*sums[:width]), dtype=float)
            pull = lowest * (bounds[0] - value) + highest * (bounds[1] - value)
            return np.asarray(value + pull / (items + lowest + highest))[None]

        worst, best = (matrix_from([{width + end: 1}], width + 3) for end in (1, 2))
        return cls(evaluate, worst, best)

    def values(self, sums: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.evaluate(sums)

    def jackknife(self, tally: Tally, totals: Floats | None = None) -> Floats:
        """A row for each metric, and a column for each outcome of which one unit is left out of the totals."""
        totals = tally.totals if totals is None else totals
        if self.left_out is None:
            return np.concatenate([self.values(sums) for sums in draws.jackknife_sums(tally, totals)], axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.left_out(tally.features, totals)

    def at(self, totals: Floats) -> Floats:
        return self.values(totals[:, None])[:, 0]


@dataclass(frozen=True)
class Family:
    """Metrics that one statistic computes from the sums in `columns`, and so from one set of resamples."""

    metrics: Sequence[Metric]
    columns: Ints
    statistic: Statistic
    # The sum that counts the items.
    size: int
    # For a single metric with a method of its own: the limits and that method's name, or None where it doesn't apply.
    own_limits: Callable[[Tally, Statistic, Settings], tuple[Floats, str] | None] | None = None
    # The same for a pair, from each side's tally. It returns what `Estimator.compare` does.
    own_comparison: Callable[[Tally, Tally, Statistic, Settings], tuple[Floats, str]] | None = None

    def only(self, indices: list[int]) -> "Family":
        whole, left_out = self.statistic, self.statistic.left_out
        statistic = replace(whole, evaluate=lambda sums: whole.evaluate(sums)[indices])
        if left_out:
            statistic = replace(statistic, left_out=lambda features, totals: left_out(features, totals)[indices])
        return replace(self, metrics=[self.metrics[index] for index in indices], statistic=statistic)


@dataclass(frozen=True)
class Estimator(ABC, Generic[Units]):
    """A metric with a method of its own, which needs each unit's sums in `columns` and not only their totals."""

    metric: Metric
    columns: range
    # The sum that counts the items.
    size: int

    # What to do instead, where it would mislead if each slice worked it out for itself.
    instead_of_slices: ClassVar[str] = ""

    @property
    def metrics(self) -> Sequence[Metric]:
        return (self.metric,)

    @abstractmethod
    def sample(self, tally: Tally, offset: int = 0) -> Units:
        """What the other methods work on. `offset` is where a pair's second side starts."""

    @abstractmethod
    def value(self, sample: Units) -> float | None: ...

    @abstractmethod
    def estimate(self, sample: Units, settings: Settings) -> MetricResult: ...

    @abstractmethod
    def compare(self, first: Units, second: Units, settings: Settings) -> tuple[Floats, str]:
        """The lower limit, upper limit and p-value of second minus first on the same units, and the method's name."""

    def own_difference(self, first: Units, second: Units, settings: Settings) -> Difference | None:
        """The whole comparison, where a pair has a better estimate than one side's value less the other's."""
        return None


@dataclass(frozen=True, kw_only=True)
class OrderedSample(Tally):
    """Its sums count each of `values`, which ascend."""

    values: Floats

    @cached_property
    def sizes(self) -> Floats:
        """How many values each outcome has."""
        return self.by_unit(np.ones(len(self.values)))

    @cached_property
    def counted_units(self) -> int:
        """Those that have any value."""
        return int(self.counts @ (self.sizes > 0))

    def by_unit(self, influence: Floats | Bools) -> Floats:
        """From what each value does to a metric, what each outcome does; linear, where a jackknife is quadratic."""
        return np.asarray(self.features @ influence.astype(float, copy=False))


@dataclass(frozen=True)
class Ordered(Estimator[OrderedSample]):
    """A metric of the values' order. Its sums count each of `values`, which ascend."""

    values: Floats

    def sample(self, tally: Tally, offset: int = 0) -> OrderedSample:
        """Of the values that occur."""
        own, values = tally.part(self.columns, offset).features, self.values
        if own.nnz < len(values) or not np.bincount(own.indices, minlength=len(values)).all():
            occurring, places = np.unique(own.indices, return_inverse=True)
            own, values = type(own)((own.data, places, own.indptr), (own.shape[0], len(occurring))), values[occurring]
        return OrderedSample(tally.counts, own, tally.design, values=values)


Measure: TypeAlias = Ratio | Family | Estimator[Any]


def picked(measures: Iterable[Measure], names: Collection[str]) -> list[Measure]:
    """The measures of these metrics alone. It reads no further than it must, since labels have thousands."""
    found: list[Measure] = []
    left = set(names)
    for measure in measures:
        if wanted := [index for index, metric in enumerate(measure.metrics) if metric.name in left]:
            found.append(measure.only(wanted) if isinstance(measure, Family) else measure)
            left -= {metric.name for metric in measure.metrics}
        if not left:
            break
    return found
