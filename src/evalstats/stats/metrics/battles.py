"""What is fitted to battles among several systems: their ratings, and the worth of standing first."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import stdtr

from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import Estimator
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.tally import Tally, matrix_of, rows_that_differ
from evalstats.stats.differences.verdicts import least_p
from evalstats.stats.intervals.estimate import finished, size_of
from evalstats.stats.metrics import bradley_terry
from evalstats.stats.winner import rank_ranges

MEAN_RATING = 1000.0
# 400 points are odds of ten to one.
POINTS_PER_LOG_ODDS = 400 / math.log(10)
# With fewer degrees of freedom, one cluster holds nearly all of a system's battles and shows no spread.
_LEAST_DEGREES = 0.5


@dataclass(frozen=True)
class Schedule:
    """The matchups that occur, each with its two systems in the order in which they stood.

    The sums are each matchup's battles, and then the points that the second system won in each.
    """

    size: int
    first: Ints
    second: Ints

    def table(self, by_matchup: Floats) -> Floats:
        """With a row for each first system and a column for each second."""
        table = np.zeros((self.size, self.size))
        table[self.first, self.second] = by_matchup
        return table

    def head_to_head(self, totals: Floats) -> tuple[Floats, Floats]:
        """The battles of i with j, and i's points in them, wherever they stood."""
        battles, points = map(self.table, totals.reshape(2, -1))
        return battles + battles.T, points.T + battles - points

    def by_system(self, of_first: Floats | float, of_second: Floats | float) -> Sparse:
        """The matrix that hands each matchup's sum to its two systems, times these factors."""
        rows, shape = np.arange(len(self.first)), (len(self.first), self.size)
        return matrix_of(rows, self.first, of_first, shape) + matrix_of(rows, self.second, of_second, shape)

    def battles_in(self, tally: Tally, columns: range, offset: int = 0) -> "Battles":
        own = tally.derived.get((columns, offset))
        if own is None:
            part = tally.part(columns, offset)
            own = tally.derived[columns, offset] = Battles(part.counts, part.features, part.design, schedule=self)
        return own


@dataclass(frozen=True)
class Fit:
    """Estimates that a unit moves by its row of `residuals`, times `levers`."""

    values: Floats
    covariance: Floats
    degrees: Floats
    # How many battles each rests on.
    sizes: Floats
    residuals: Sparse
    levers: Floats
    # How far one battle with the other outcome could move each.
    steps: Floats

    def influence(self, index: int) -> Floats:
        return np.asarray(self.residuals @ self.levers[:, index])


@dataclass(frozen=True, kw_only=True)
class Battles(Tally):
    schedule: Schedule

    @cached_property
    def by_matchup(self) -> tuple[Sparse, Sparse]:
        """Each unit's battles, and the second system's points."""
        matchups = len(self.schedule.first)
        return self.features[:, :matchups], self.features[:, matchups:]

    def _degrees(self, held: Sparse) -> tuple[Floats, Floats]:
        """For each column of the battles that units hold: degrees of freedom, and by how much errors come out low."""
        if not (self.design.clustered or self.design.weighted):
            return np.full(held.shape[1], max(self.counts.sum() - 1.0, 1.0)), np.ones(held.shape[1])
        # Kish's effective number of clusters.
        clusters = (held.T @ self.counts) ** 2 / (held.power(2).T @ self.counts)
        degrees = np.where(clusters - 1 < _LEAST_DEGREES, np.nan, clusters - 1)
        return degrees, np.sqrt(clusters / degrees)

    def _squares(self, residuals: Sparse) -> Floats:
        return np.asarray((residuals.T @ residuals.multiply(self.counts[:, None])).toarray())

    @cached_property
    def ratings(self) -> Fit | None:
        """With the sandwich covariance, which allows for ties, clusters and attempts. None unless all are linked."""
        schedule, (held, won) = self.schedule, self.by_matchup
        battles, points = schedule.head_to_head(self.totals)
        if len(bradley_terry.groups_that_met(battles)) > 1:
            return None
        values, chances, inverse, added = bradley_terry.fit(battles, points)
        expected = chances[schedule.second, schedule.first]
        residuals = won @ schedule.by_system(-1.0, 1.0) - held @ schedule.by_system(-expected, expected)
        # The penalty's own battles count too, or a system that only won or only tied would seem known exactly.
        squares = self._squares(residuals) + bradley_terry.laplacian(added * (chances**2 + chances.T**2) / 2)
        degrees, shortfall = self._degrees(held @ schedule.by_system(1.0, 1.0))
        levers = POINTS_PER_LOG_ODDS * inverse
        covariance = levers @ squares @ levers * np.outer(shortfall, shortfall)
        steps = np.where(battles > 0, np.diag(levers)[:, None] - levers, 0).max(axis=1)
        ratings = MEAN_RATING + POINTS_PER_LOG_ODDS * values
        return Fit(ratings, covariance, degrees, battles.sum(axis=1), residuals, levers, steps)

    @cached_property
    def position(self) -> Fit | None:
        """The first position's win rate, had each pair met equally often in both orders. None if none met in both.

        Each pair gives the mean of its two orders' rates, in which strength cancels, with Mantel and Haenszel's weight.
        """
        schedule, (held, won) = self.schedule, self.by_matchup
        battles, points = self.totals.reshape(2, -1)
        swapped, swapped_points = (schedule.table(sums)[schedule.second, schedule.first] for sums in (battles, points))
        is_used = (battles > 0) & (swapped > 0)
        if not is_used.any():
            return None
        both = np.where(is_used, battles + swapped, 1)
        weights = is_used * swapped / both
        weights /= weights @ battles
        rate = 1 - float(weights @ points)
        expected = (points + swapped - swapped_points - (2 * rate - 1) * swapped) / both
        # A pair's own strength was fitted to the same battles, which takes one of them.
        scaled = weights * np.sqrt(both / np.maximum(both - 1, 1))
        residuals = held @ _column(scaled * expected) - won @ _column(scaled)
        shares = held @ _column(weights)
        degrees, shortfall = self._degrees(shares)
        step = self._squares(shares)[0]
        # A typical unit's worth of doubt, for when the first position won every time.
        covariance = (self._squares(residuals) + step**2) * shortfall**2
        sizes = np.array([battles @ is_used])
        return Fit(np.array([rate]), covariance, degrees, sizes, residuals, np.ones((1, 1)), step)


def _column(values: Floats) -> Sparse:
    return matrix_of(np.arange(len(values)), np.zeros(len(values)), values, (len(values), 1))


@dataclass(frozen=True)
class Fitted(Estimator[Battles]):
    """One of a fit's estimates."""

    schedule: Schedule
    fit: Literal["ratings", "position"]
    index: int = 0

    def sample(self, tally: Tally, offset: int = 0) -> Battles:
        return self.schedule.battles_in(tally, self.columns, offset)

    def _fit(self, sample: Battles) -> Fit | None:
        return sample.ratings if self.fit == "ratings" else sample.position

    def value(self, sample: Battles) -> float | None:
        fit = self._fit(sample)
        return float(fit.values[self.index]) if fit else None

    def estimate(self, sample: Battles, settings: Settings) -> MetricResult:
        if not (fit := self._fit(sample)):
            return MetricResult(None, None, None, method="undefined", confidence_level=settings.confidence_level)
        index, value = self.index, float(fit.values[self.index])
        spread = Spread(math.sqrt(fit.covariance[index, index]), fit.degrees[index])
        bare = MetricResult(value, None, None, size_of(fit.sizes[index]), confidence_level=settings.confidence_level)
        return finished(bare, spread.student_limits(value, settings), "sandwich", self.metric, settings)

    def compare(self, first: Battles, second: Battles, settings: Settings) -> tuple[Floats, str]:
        one, other, index = self._fit(first), self._fit(second), self.index
        if not one or not other:
            return np.full(3, np.nan), "undefined"
        degrees = float(np.minimum(one.degrees[index], other.degrees[index]))
        moves = other.influence(index) - one.influence(index)
        spread = Spread(math.sqrt(first.counts @ moves**2 * (degrees + 1) / degrees), degrees)
        gap, step = float(other.values[index] - one.values[index]), max(one.steps[index], other.steps[index])
        changed = int(first.counts @ rows_that_differ(first.features, second.features))
        # Room for one more changed battle each way: in a margin gate, and where a very few changes show no size.
        spread = spread.widened(step * math.sqrt(2 if settings.method == "strict" else 2 * least_p(changed)))
        limits = spread.student_limits(gap, settings)
        return np.append(limits, spread.p_value(gap, limits, settings)), "guarded-sandwich"


def rating_ranks(ratings: Fit, settings: Settings) -> list[tuple[int, int]]:
    gaps = ratings.values[:, None] - ratings.values
    errors = np.sqrt(bradley_terry.gap_variances(ratings.covariance) + np.eye(len(gaps)))
    p_values = 2 * stdtr(np.minimum.outer(ratings.degrees, ratings.degrees), -np.abs(gaps) / errors)
    np.fill_diagonal(p_values, np.nan)
    return rank_ranges(gaps, p_values, settings)
