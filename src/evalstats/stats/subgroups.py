"""How seldom a group of items would score so far above the others, if which items it holds made no difference.

A search tests thousands of groups, so it needs tails that are right at one in a million, on scores that are mostly 0 or
1. These are saddlepoint tails of the scores' own distribution.
On pass and fail they are close to Fisher's exact test with mid-p.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, logsumexp

from evalstats.base.arrays import Bools, Floats, Ints

# In standard deviations of the values. Steps are finest near 0, where large groups are.
_TILTS = np.sinh(np.linspace(-10, 10, 801)) / 100
_LEVELS = 128
_HALVINGS = 24


def ranked(values: Floats, counts: Floats) -> Floats:
    """From 0 to 1, so that one wild number decides nothing."""
    _, places = np.unique(values, return_inverse=True)
    held = np.bincount(places, counts)
    ranks = np.cumsum(held) - held / 2
    return np.asarray((ranks - ranks[0]) / (ranks[-1] - ranks[0] or 1))[places]


def signed_ranks(changes: Floats, counts: Floats) -> Floats:
    """From -1 to 1, with 0 where nothing changed."""
    sizes, places = np.unique(np.abs(changes), return_inverse=True)
    held = np.bincount(places, counts) * (sizes > 0)
    ranks = np.cumsum(held) - held / 2
    return np.asarray(np.sign(changes) * ranks[places] / (ranks[-1] or 1))


class _Tilted:
    """A distribution's cumulant function and its two derivatives, on a grid of exponential tilts."""

    def __init__(self, values: Floats, counts: Floats) -> None:
        low, span = float(values.min()), float(np.ptp(values))
        # Near values are merged at their mean.
        _, places = np.unique(np.round((values - low) / span * _LEVELS), return_inverse=True)
        held = np.bincount(places, counts)
        levels, chances = np.bincount(places, counts * values) / held, held / held.sum()
        self.step = float(np.diff(levels).min())
        self.tilts = _TILTS / math.sqrt(chances @ (levels - chances @ levels) ** 2)
        logs = np.log(chances) + np.outer(self.tilts, levels)
        self.cumulants = np.asarray(logsumexp(logs, axis=1))
        tilted = np.exp(logs - self.cumulants[:, None])
        self.means = np.maximum.accumulate(tilted @ levels)
        self.variances = np.maximum(tilted @ levels**2 - self.means**2, 1e-300)

    def at_mean(self, means: Floats) -> tuple[Floats, Floats, Floats]:
        """The tilt that gives each mean, how unlikely that mean is for each item, and the variance there."""
        means = np.clip(means, self.means[0], self.means[-1])
        near = np.clip(np.searchsorted(self.means, means), 0, len(self.means) - 1)
        # The rate is convex, so a step from the next grid point needs no more than its slope and curvature.
        tilts, gap = np.interp(means, self.means, self.tilts), means - self.means[near]
        rates = self.tilts[near] * self.means[near] - self.cumulants[near] + gap * (tilts + self.tilts[near]) / 2
        return tilts, np.maximum(rates, 0), np.interp(means, self.means, self.variances)


def _log_tail(rate: Floats, steepness: Floats) -> Floats:
    """Chernoff's bound, which is exact at the end of the range, less what the tail's steepness takes off it."""
    return np.asarray(-rate - np.log(np.maximum(math.sqrt(2 * math.pi) * steepness, 1)))


class Contrast:
    """Items with a score each. One stands for `counts` of them, and they may come in clusters."""

    def __init__(self, scores: Floats, counts: Floats, clusters: Ints | None = None) -> None:
        self.scores, self.counts, self._clusters = scores, counts, clusters
        self.size, self.total = float(counts.sum()), float(counts @ scores)
        self.varies = len(scores) > 1 and bool(np.ptp(scores) > 1e-9)

    @cached_property
    def _tilted(self) -> _Tilted:
        return _Tilted(self.scores, self.counts)

    def log_p_alone(self, sizes: Floats, totals: Floats) -> Floats:
        """For groups of these sizes and totals, as if there were no clusters."""
        found, others = np.zeros(len(sizes)), self.size - sizes
        tested = (sizes > 0) & (others > 0) & (totals * self.size > self.total * sizes) & self.varies
        if tested.any():
            sizes, others, totals, table = sizes[tested], others[tested], totals[tested], self._tilted
            inside, outside = table.at_mean(totals / sizes), table.at_mean((self.total - totals) / others)
            spread = 1 / np.sqrt(1 / (sizes * inside[2]) + 1 / (others * outside[2]))
            tilt = 2 / table.step * np.tanh((inside[0] - outside[0]) * table.step / 2)
            found[tested] = _log_tail(sizes * inside[1] + others * outside[1], tilt * spread)
        return found

    def log_p(self, group: Bools) -> float:
        held = self.counts * group
        alone = float(self.log_p_alone(held.sum(keepdims=True), np.array([held @ self.scores]))[0])
        return alone if self._clusters is None or not alone else max(alone, self._log_p_in_clusters(group))

    def log_p_welch(self, group: Bools) -> float:
        """On each side's own variance, for items that may be noisier than the others and no worse."""
        means, variance = [], 0.0
        for held in (self.counts * group, self.counts * ~group):
            means.append(float(held @ self.scores / held.sum()))
            variance += float(held @ (self.scores - means[-1]) ** 2 / held.sum() ** 2)
        return float(log_ndtr((means[1] - means[0]) / math.sqrt(variance))) if variance > 1e-24 else -math.inf

    @cached_property
    def _by_cluster(self) -> tuple[Ints, Floats, Floats, float, _Tilted | None]:
        """Each item's cluster; their sizes; their means' errors; the variance within; the standardised means."""
        assert self._clusters is not None
        _, places = np.unique(self._clusters, return_inverse=True)
        sizes = np.bincount(places, self.counts).astype(float)
        means = np.bincount(places, self.counts * self.scores) / sizes
        within = float(self.counts @ (self.scores - means[places]) ** 2) / max(self.size - len(sizes), 1)
        between = max(float(means.var()) - within * float(np.mean(1 / sizes)), 1e-12)
        errors = np.sqrt(between + within / sizes)
        standard = (means - np.average(means, weights=errors**-2)) / errors
        standard -= standard.mean()
        table = _Tilted(standard, np.ones(len(sizes))) if np.ptp(standard) > 1e-9 else None
        return places, sizes, errors, within, table

    def _log_p_in_clusters(self, group: Bools) -> float:
        """As if the clusters' means were dealt out again among them, and each one's items among themselves."""
        places, sizes, errors, within, table = self._by_cluster
        held = np.bincount(places, self.counts * group, len(sizes))
        share = held.sum() / self.size
        seen = float(self.counts @ (group * self.scores) - share * self.total)
        # The second part is taken as normal, since the test without clusters has seen to its skew.
        inner = within * float(held @ (1 - held / sizes))
        levers, times = np.unique((held - share * sizes) * errors, return_counts=True)

        def derivative(order: int, tilt: float) -> float:
            own = inner * (tilt * tilt / 2, tilt, 1)[order]
            if table is None:
                return own
            at = np.clip(tilt * levers, table.tilts[0], table.tilts[-1])
            values = np.interp(at, table.tilts, (table.cumulants, table.means, table.variances)[order])
            beyond = (tilt * levers - at) * np.interp(at, table.tilts, table.means) if not order else 0
            return own + float(times @ (levers**order * (values + beyond)))

        if (variance := derivative(2, 0.0)) < 1e-18:
            return 0.0
        low, high = 0.0, 64 * max(seen / variance, variance**-0.5)
        for _ in range(_HALVINGS):
            tilt = (low + high) / 2
            low, high = (tilt, high) if derivative(1, tilt) < seen else (low, tilt)
        rate = np.array(max(tilt * seen - derivative(0, tilt), 0))
        return float(_log_tail(rate, np.array(tilt * math.sqrt(derivative(2, tilt)))))
