"""Bootstrap limits for any statistic of a tally: percentile, BCa, and BCa widened to the guard."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr, ndtri

from evalstats.arrays import Floats, Ints
from evalstats.stats import draws
from evalstats.stats.measures import Statistic
from evalstats.stats.settings import Settings
from evalstats.stats.tally import Tally

_BOOTSTRAP, _GUARD, _PSEUDO_ITEM, _SWAP = range(4)


def method_name(statistic: Statistic, settings: Settings) -> str:
    base = "percentile" if statistic.is_stepwise or settings.method == "percentile" else "bca"
    return f"guarded-{base}" if settings.is_guarded and statistic.worst is not None else base


def limits(tally: Tally, statistic: Statistic, settings: Settings) -> Floats:
    """A row of (lower, upper) for each of the statistic's metrics; NaN where no resample defines it."""
    points = statistic.at(tally.totals)
    resamples = draws.bootstrap_sums(tally, settings.n_resamples, settings.generator(_BOOTSTRAP))
    replicates = _evaluate(statistic, resamples)
    tails = [np.array([settings.tail, 1 - settings.tail])] * len(points)
    if not statistic.is_stepwise and settings.method != "percentile":
        jackknife = _evaluate(statistic, draws.jackknife_sums(tally))
        tails = [_bca_tails(*row, tally.counts, settings.z) for row in zip(points, replicates, jackknife, strict=True)]
    found = np.array([_quantiles(*row, statistic.is_stepwise) for row in zip(replicates, tails, strict=True)])
    if settings.is_guarded and statistic.worst is not None:
        found = widest(found, _guard_limits(tally, statistic, settings))
    return found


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
        return values[np.where(tails < 0.5, np.floor(positions), np.ceil(positions)).astype(int)]
    return np.interp(positions, np.arange(len(values)), values)


def _bca_tails(point: float, replicates: Floats, jackknife: Floats, counts: Ints, z: float) -> Floats:
    """Where BCa reads the bootstrap distribution."""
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
    """What one more unit could do: the Bayesian bootstrap with a pseudo-unit at its worst, and at its best."""
    assert statistic.worst is not None and statistic.best is not None
    spread_over = statistic.worst.shape[0]
    shapes = np.full(spread_over, 1 / spread_over)
    pseudo_rng = settings.generator(_PSEUDO_ITEM)
    extremes = [draws.summing(outcomes * tally.design.items_per_unit) for outcomes in (statistic.worst, statistic.best)]
    sides: tuple[list[Floats], list[Floats]] = ([], [])
    for sums in draws.bayesian_sums(tally, settings.n_resamples, settings.generator(_GUARD)):
        weights = draws.gamma_weights(shapes, sums.shape[1], pseudo_rng)
        for side, extreme in zip(sides, extremes, strict=True):
            side.append(statistic.values(sums + extreme(weights)))
    found = [
        [_quantiles(row, np.array([tail]), statistic.is_stepwise)[0] for row in np.concatenate(side, axis=1)]
        for side, tail in zip(sides, (settings.tail, 1 - settings.tail), strict=True)
    ]
    return np.array(found).T
