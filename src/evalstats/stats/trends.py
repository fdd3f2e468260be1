"""Whether a series of runs drifts or steps, beyond what its own scatter explains."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from evalstats.base.arrays import Floats

# With fewer, the scatter is unknown.
FEWEST_RUNS = 5
# A history is looked at after every run, and has several evals. At this level, benchmarks/builds.py finds under 5%.
LEVEL = 0.005
_SIMULATIONS, _BATCH = 10_000, 500
_FITTING_ROUNDS = 50
_Z = float(ndtri(0.975))


class Change(NamedTuple):
    shape: Literal["drift", "step"]
    # The runs that it is about: a drift's first and last, or the two on either side of a step.
    first: int
    last: int
    size: float


def run_levels(outcomes: Floats) -> Floats:
    """Each run's mean, had all runs had all items: the two-way fit to a runs × items table with NaN for its gaps."""
    levels = np.nanmean(outcomes, axis=1)
    for _ in range(_FITTING_ROUNDS if np.isnan(outcomes).any() else 0):
        ease = np.nanmean(outcomes - levels[:, None], axis=0)
        levels, before = np.nanmean(outcomes - ease, axis=1), levels
        if np.allclose(levels, before, rtol=1e-7, atol=0):
            break
    return np.asarray(levels)


def changes_in(levels: Floats, outcomes: Floats | None, least_variance: float, level: float) -> list[Change]:
    """The best-fitting line or step, if so good a fit is rare; after a step, each side is searched again."""

    def search(start: int, end: int) -> list[Change]:
        if end - start < FEWEST_RUNS or not np.ptp(own := levels[start:end]):
            return []
        gains, total = _gains(own[None])[0], float(np.var(own) * len(own))
        variance = max((total - gains.max()) / (len(own) - 2), least_variance, 1e-12 * total)
        # A step has a place to be chosen too, which Akaike's criterion charges for.
        best = 0 if gains[0] + 2 * variance >= gains.max() else int(gains.argmax())
        times = np.arange(len(own), dtype=float)
        pattern = (times >= best).astype(float) if best else times / times[-1]
        is_rare = gains.max() / variance > np.quantile(_by_chance(len(own)), 1 - level)
        if not is_rare or (outcomes is not None and not _is_in_many_items(outcomes[start:end], pattern)):
            return []
        size = float(np.polyfit(pattern, own, 1)[0])
        if not best:
            return [Change("drift", start, end - 1, size)]
        at = start + best
        before, after = search(start, at), search(at, end)
        near = slice(before[-1].last if before else start, after[0].first + 1 if after else end)
        size = float(levels[at : near.stop].mean() - levels[near.start : at].mean())
        return [*before, Change("step", at - 1, at, size), *after]

    return search(0, len(levels))


def _gains(series: Floats) -> Floats:
    """For each series, the squares that a line explains, and then those that a step before each later run does."""
    count = series.shape[1]
    centred = series - series.mean(axis=1, keepdims=True)
    times, before = np.arange(count) - (count - 1) / 2, np.arange(1, count)
    steps = np.cumsum(centred, axis=1)[:, :-1] ** 2 * count / (before * (count - before))
    return np.column_stack([(centred @ times) ** 2 / (times @ times), steps])


@cache
def _by_chance(count: int) -> Floats:
    """The largest F of a line or a step in normal noise, which depends on the number of runs alone."""
    rng, found = np.random.default_rng(0), []
    for _ in range(_SIMULATIONS // _BATCH):
        noise = rng.standard_normal((_BATCH, count))
        best = _gains(noise).max(axis=1)
        found.append(best * (count - 2) / (noise.var(axis=1) * count - best))
    return np.concatenate(found)


def _is_in_many_items(outcomes: Floats, pattern: Floats) -> bool:
    """In a system that never varies, one item that flips is a perfect step. The items' own changes must agree."""
    weights = np.where(np.isnan(outcomes), 0, pattern[:, None])
    weights = np.where(
        np.isnan(outcomes), 0, weights - weights.sum(axis=0) / np.maximum(np.isfinite(outcomes).sum(axis=0), 1)
    )
    changes = (weights * np.nan_to_num(outcomes)).sum(axis=0).round(9)
    # Harmless edits that stay move items both ways, so changes against the finding count three times.
    against = changes[changes * changes.sum() < 0]
    return bool(abs(changes.sum()) > _Z * np.sqrt(changes @ changes + 2 * against @ against))


def rerun_variance(outcomes: Floats) -> float:
    """Of a run's mean, from how its items flip from one run to the next."""
    moves = np.diff(outcomes, axis=0)
    pairs = np.isfinite(moves).sum()
    return float(np.nansum(moves**2) / (2 * pairs) / np.isfinite(outcomes).sum(axis=1).mean()) if pairs else 0.0
