"""Bootstrap limits for any statistic of a tally: the guard, the jackknife, and the textbook's percentile and BCa."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr, ndtri

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.core import draws
from evalstats.stats.core.measures import Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally

_BOOTSTRAP, _GUARD, _PSEUDO_ITEM, _SWAP = range(4)


def method_name(statistic: Statistic, settings: Settings) -> str:
    if settings.is_guarded and statistic.worst is not None:
        return "guarded-percentile" if statistic.is_stepwise else "guarded-bootstrap"
    return "percentile" if statistic.is_stepwise or settings.method == "percentile" else "bca"


def limits(tally: Tally, statistic: Statistic, settings: Settings) -> Floats:
    """A row of (lower, upper) for each of the statistic's metrics; NaN where no resample defines it."""
    method = method_name(statistic, settings)
    if method == "guarded-bootstrap":
        return _guard_limits(tally, statistic, settings)
    resampled = Resampled(tally, statistic, settings)
    found = resampled.bca() if method == "bca" else resampled.percentile()
    return widest(found, _guard_limits(tally, statistic, settings)) if method == "guarded-percentile" else found


class Resampled:
    """The bootstrap distribution of a statistic, and the textbook intervals that are read from it."""

    def __init__(self, tally: Tally, statistic: Statistic, settings: Settings) -> None:
        self._tally, self._statistic, self._settings = tally, statistic, settings
        resamples = draws.bootstrap_sums(tally, settings.n_resamples, settings.generator(_BOOTSTRAP))
        self._replicates = _evaluate(statistic, resamples)

    def percentile(self) -> Floats:
        tails = np.array([self._settings.tail, 1 - self._settings.tail])
        return np.array([_quantiles(row, tails, self._statistic.is_stepwise) for row in self._replicates])

    def bca(self) -> Floats:
        tally, statistic = self._tally, self._statistic
        rows = zip(statistic.at(tally.totals), self._replicates, statistic.jackknife(tally), strict=True)
        tails = [_bca_tails(*row, tally.counts, self._settings.z) for row in rows]
        return np.array([_quantiles(*row, statistic.is_stepwise) for row in zip(self._replicates, tails, strict=True)])

    def p_values(self) -> Floats:
        """For each metric, the level at which the percentile interval first leaves out 0."""
        beyond = np.minimum((self._replicates <= 0).sum(axis=1), (self._replicates >= 0).sum(axis=1))
        return np.asarray(np.minimum(2 * (beyond + 1) / (np.isfinite(self._replicates).sum(axis=1) + 1), 1.0))


def jackknife_limits(tally: Tally, statistic: Statistic, settings: Settings) -> Floats:
    """The jackknife's t limits, around the estimate, its bias-corrected value, and what a pseudo-unit makes of it."""
    points, left_out = statistic.at(tally.totals), statistic.jackknife(tally)
    moves = np.nan_to_num(left_out - points[:, None])
    mean_move = moves @ tally.counts / tally.units
    half = settings.t(tally.units - 1) * np.sqrt((moves - mean_move[:, None]) ** 2 @ tally.counts)
    centres = [points] if statistic.depends_on_size else [points, points - (tally.units - 1) * mean_move]
    reaches = [points]
    for outcomes in () if statistic.worst is None or statistic.best is None else (statistic.worst, statistic.best):
        pseudo = outcomes.T @ (_pseudo_shapes(statistic) * tally.design.items_per_unit)
        centres.append(statistic.at(tally.totals + pseudo))
        # Where no unit is wrong the jackknife sees no spread, yet -ln(tail) could be, as Clopper and Pearson find.
        reaches.append(statistic.at(tally.totals - math.log(settings.tail) * pseudo))
    found = np.column_stack([np.min(centres, axis=0) - half, np.max(centres, axis=0) + half])
    return np.where(np.isnan(found), np.nan, widest(found, np.column_stack([np.min(reaches, 0), np.max(reaches, 0)])))


def _pseudo_shapes(statistic: Statistic) -> Floats:
    """How much of a pseudo-unit each of the statistic's extreme outcomes is."""
    assert statistic.worst is not None
    return np.full(statistic.worst.shape[0], 1 / statistic.worst.shape[0])


def widest(one: Floats, other: Floats) -> Floats:
    return np.stack([np.fmin(one[..., 0], other[..., 0]), np.fmax(one[..., 1], other[..., 1])], axis=-1)


def swap_p_values(pairs: Tally, difference: Statistic, settings: Settings) -> Floats:
    """Two-sided p-values from swapping within pairs, with ties counted and one added."""
    observed = np.abs(difference.at(pairs.totals))[:, None]
    swaps = draws.swapped_sums(pairs, settings.n_resamples, settings.generator(_SWAP))
    swapped = np.abs(_evaluate(difference, swaps))
    defined = np.isfinite(swapped)
    as_large = (swapped >= observed * (1 - 1e-9) - 1e-14) & defined
    return np.asarray((as_large.sum(axis=1) + 1) / (defined.sum(axis=1) + 1))


def _evaluate(statistic: Statistic, sums: Iterable[Floats]) -> Floats:
    return np.concatenate([statistic.values(batch) for batch in sums], axis=1)


def _quantiles(values: Floats, tails: Floats, is_stepwise: bool) -> Floats:
    values = np.sort(values[np.isfinite(values)])
    if not len(values):
        return np.full(len(tails), np.nan)
    positions = tails * (len(values) - 1)
    if is_stepwise:
        return np.asarray(values[np.where(tails < 0.5, np.floor(positions), np.ceil(positions)).astype(int)])
    return np.asarray(np.interp(positions, np.arange(len(values)), values))


def _bca_tails(point: float, replicates: Floats, jackknife: Floats, counts: Ints, z: float) -> Floats:
    """Where BCa (Efron, 1987) reads the bootstrap distribution."""
    normal = np.array([-z, z])
    replicates = replicates[np.isfinite(replicates)]
    if not len(replicates) or np.isnan(point):
        return np.asarray(ndtr(normal))
    tolerance = 1e-9 * np.ptp(replicates) + 1e-14 * abs(point)
    below = ((replicates < point - tolerance).mean() + (replicates <= point + tolerance).mean()) / 2
    edge = 0.5 / len(replicates)
    bias = ndtri(np.clip(below, edge, 1 - edge))
    shifted = bias + normal
    # Past its pole the formula would wrap around to the other tail.
    stretch = np.maximum(1 - _acceleration(jackknife, counts) * shifted, 1e-6)
    return np.asarray(ndtr(bias + shifted / stretch))


def _acceleration(jackknife: Floats, counts: Ints) -> float:
    defined = np.isfinite(jackknife)
    values, weights = jackknife[defined], counts[defined]
    if not len(values) or np.ptp(values) == 0:
        return 0.0
    influence = (np.average(values, weights=weights) - values) / np.ptp(values)
    return float(weights @ influence**3 / (6 * (weights @ influence**2) ** 1.5))


def _guard_limits(tally: Tally, statistic: Statistic, settings: Settings) -> Floats:
    """What one more unit could do: the Bayesian bootstrap (Rubin, 1981) with a pseudo-unit at each extreme.

    For a share that is Clopper and Pearson's interval. A biased metric's limit is moved out on the side of the truth.
    """
    assert statistic.worst is not None and statistic.best is not None
    shapes = _pseudo_shapes(statistic)
    pseudo_rng = settings.generator(_PSEUDO_ITEM)
    size = tally.design.items_per_unit
    extremes = [draws.summing(outcomes * size) for outcomes in (statistic.worst, statistic.best)]
    plain, lowered, raised = list[Floats](), list[Floats](), list[Floats]()
    for sums in draws.bayesian_sums(tally, settings.n_resamples, settings.generator(_GUARD)):
        weights = draws.gamma_weights(shapes, sums.shape[1], pseudo_rng)
        plain.append(statistic.values(sums))
        for side, extreme in zip((lowered, raised), extremes, strict=True):
            side.append(statistic.values(sums + extreme(weights)))
    found = []
    resamples = (np.concatenate(batches, axis=1) for batches in (plain, lowered, raised))
    for point, own, low, high in zip(statistic.at(tally.totals), *resamples, strict=True):
        # Resamples of macro F1 lie below the estimate, which lies about as far below the truth.
        shift = 0.0 if statistic.is_stepwise else 2 * _bias(point, own)
        tails = ndtr([min(shift, 0) - settings.z, max(shift, 0) + settings.z])
        found.append(
            [_quantiles(low, tails, statistic.is_stepwise)[0], _quantiles(high, tails, statistic.is_stepwise)[1]]
        )
    return np.array(found)


def _bias(point: float, resamples: Floats) -> float:
    """How far the estimate lies above the mean of its resamples, in their standard deviations."""
    resamples = resamples[np.isfinite(resamples)]
    if math.isnan(point) or not len(resamples) or resamples.std() <= 1e-12 * abs(point):
        return 0.0
    return float((point - resamples.mean()) / resamples.std())
