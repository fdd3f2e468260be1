"""The sums behind two columns of numbers that should agree: a judge's and a human's, or a prediction and the truth."""

import numpy as np

from evalstats.base.arrays import Bools, Floats
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Family, Ratio, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import Tally, matrix_of
from evalstats.stats.metrics import correlation


class NumberPairs:
    """`true` and `given` have an entry for each record, of which those that are `counted` are scored."""

    def __init__(self, sums: Sums, true: Floats, given: Floats, counted: Bools) -> None:
        self._sums, rows = sums, np.flatnonzero(counted)
        self.errors = np.where(counted, given - true, 0.0)
        self.items, self.distance = sums.add(counted), sums.add(np.abs(self.errors))
        trues, true_places = np.unique(true[rows], return_inverse=True)
        givens, given_places = np.unique(given[rows], return_inverse=True)
        pairs, places = np.unique(true_places * len(givens) + given_places, return_inverse=True)
        # A sum for each distinct pair, with its two numbers.
        self.columns = sums.add_range(matrix_of(rows, places, 1.0, (len(counted), len(pairs))))
        self.true, self.given = trues[pairs // len(givens)], givens[pairs % len(givens)]
        spread_out = matrix_of(rows, np.arange(len(rows)), 1.0, (len(counted), len(rows)))
        self._moments = sums.add_several(spread_out @ correlation.pearson_features(true[rows], given[rows]))

    def by_rank(self, kind: type[correlation.RankCorrelation], metric: Metric) -> correlation.RankCorrelation:
        return kind(metric, self.columns, self.items, np.arange(len(self.true), dtype=float), self.true, self.given)

    def pearson(self, metric: Metric) -> Family:
        return correlation.pearson_family(metric, self._moments)

    def mae(self, metric: Metric) -> Ratio:
        return Ratio(metric, self.distance, self.items, "mean")

    def bias(self, metric: Metric) -> Ratio:
        return Ratio(metric, self._sums.add(self.errors), self.items, "mean")

    def squared(self, rmse: Metric, r2: Metric) -> tuple[Ratio, Family]:
        squares = self._sums.add(self.errors**2)
        root = Ratio(rmse, squares, self.items, "mean", lambda mean: np.sqrt(np.maximum(mean, 0)))
        # The items, and the true numbers' sum and sum of squares.
        columns = np.append(self._moments[[0, 1, 3]], squares)
        return root, Family([r2], columns, Statistic(_r2, None, None), self.items, own_limits=_r2_limits)


def _r2(sums: Floats) -> Floats:
    n, total, squares, errors = sums
    spread = squares - total * total / n
    return np.where(spread > 1e-11 * squares, 1 - errors / spread, np.nan)[None]


def _r2_limits(tally: Tally, statistic: Statistic, settings: Settings) -> tuple[Floats, str]:
    """The jackknife's t on the logarithm of 1 − R², as for any ratio of variances."""
    rest = 1 - float(statistic.at(tally.totals)[0])
    left_out = 1 - statistic.jackknife(tally)[0]
    if tally.units < 3 or not rest > 0 or not (left_out > 0).all():
        return np.full(2, np.nan), "log-jackknife"
    moves, shares = np.log(rest / left_out), tally.column(0) / tally.totals[0]
    spread = Spread.of(tally.counts, (moves - tally.counts @ moves / tally.units) * (1 - shares), shares)
    half = min(settings.t(spread.degrees) * spread.error, 200)
    return 1 - rest * np.exp([half, -half]), "log-jackknife"
