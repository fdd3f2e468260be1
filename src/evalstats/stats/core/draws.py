"""Random reweightings of a tally, turned into sums batch by batch so that memory stays bounded."""

from collections.abc import Callable, Iterator

import numpy as np

from evalstats.base import progress
from evalstats.base.arrays import Floats, Ints, Sparse
from evalstats.stats.core.tally import Tally

_BATCH_CELLS = 2**18
_DENSE_CELLS = 2**12
# One binomial draw costs about as much as drawing this many row indices.
_RARE = 4


def batches(total: int, width: int) -> Iterator[slice]:
    size = max(8, _BATCH_CELLS // max(width, 1))
    for start in range(0, total, size):
        progress.announce("Resampling", start / total)
        yield slice(start, min(start + size, total))


def summing(features: Sparse, outcomes: Ints | None = None) -> Callable[[Floats], Floats]:
    """The map from weights (a row for each of these outcomes, a column per resample) to sums."""
    rows = slice(None) if outcomes is None else outcomes
    is_small = features.shape[0] * features.shape[1] <= _DENSE_CELLS
    matrix = features.toarray()[rows].T if is_small else features[rows].T.tocsr()
    return lambda weights: np.asarray(matrix @ weights)


def bootstrap_sums(tally: Tally, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Sums of units drawn with replacement: one multinomial over the outcomes, whatever the sample's size."""
    is_rare = tally.counts <= _RARE
    rare, common = np.flatnonzero(is_rare), np.flatnonzero(~is_rare)
    # Rare outcomes share one cell of the multinomial, and their rows are then drawn from that pool by index.
    pool = np.repeat(np.arange(len(rare)), tally.counts[rare])
    shares = np.append(tally.counts[common], [len(pool)] if len(pool) else []) / tally.units
    sum_common, sum_rare = summing(tally.features, common), summing(tally.features, rare)
    for batch in batches(resamples, max(*tally.features.shape, len(pool))):
        drawn = rng.multinomial(tally.units, shares, size=batch.stop - batch.start)
        sums = sum_common(drawn.T[: len(common)].astype(float, order="C"))
        if len(pool):
            sums += sum_rare(_draw_from_pool(pool, len(rare), drawn[:, -1], rng))
        yield sums


def _draw_from_pool(pool: Ints, outcomes: int, sizes: Ints, rng: np.random.Generator) -> Floats:
    cells = (pool * len(sizes))[rng.integers(len(pool), size=int(sizes.sum()))]
    cells += np.repeat(np.arange(len(sizes)), sizes)
    return np.bincount(cells, minlength=outcomes * len(sizes)).reshape(outcomes, len(sizes)).astype(float)


def gamma_weights(shapes: Floats, size: int, rng: np.random.Generator) -> Floats:
    weights = np.empty((len(shapes), size))
    if len(shapes) > size:
        return rng.standard_gamma(shapes[:, None], out=weights)
    for row, shape in zip(weights, shapes, strict=True):
        rng.standard_gamma(shape, out=row)
    return weights


def bayesian_sums(tally: Tally, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Sums under Gamma(count) weights: the Bayesian bootstrap, up to a scale that no metric depends on."""
    single, repeated = np.flatnonzero(tally.counts == 1), np.flatnonzero(tally.counts > 1)
    sum_single, sum_repeated = summing(tally.features, single), summing(tally.features, repeated)
    shapes = tally.counts[repeated].astype(float)
    for batch in batches(resamples, max(tally.features.shape)):
        size = batch.stop - batch.start
        sums = sum_repeated(gamma_weights(shapes, size, rng))
        if len(single):
            sums += sum_single(rng.standard_exponential((len(single), size)))
        yield sums


def jackknife_sums(tally: Tally, totals: Floats) -> Iterator[Floats]:
    """Sums with one unit left out, once for each distinct outcome."""
    outcomes, width = tally.features.shape
    for batch in batches(outcomes, width):
        left_out = tally.features if batch == slice(0, outcomes) else tally.features[batch]
        yield totals[:, None] - np.ascontiguousarray(left_out.toarray().T)


def swapped_sums(pairs: Tally, resamples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Sums of two systems side by side, after each pair has swapped sides at the toss of a coin."""
    width = pairs.features.shape[1] // 2
    change = (pairs.by_column[:, width:] - pairs.by_column[:, :width]).tocsr()
    changes = Tally.of(change, pairs.counts)
    sum_changes = summing(changes.features)
    repeated = np.flatnonzero(changes.counts > 1)
    for batch in batches(resamples, max(changes.features.shape)):
        size = batch.stop - batch.start
        swaps = rng.integers(2, size=(len(changes.counts), size), dtype=np.bool_).astype(float)
        swaps[repeated] = rng.binomial(changes.counts[repeated, None], 0.5, size=(len(repeated), size))
        moved = sum_changes(swaps)
        yield pairs.totals[:, None] + np.concatenate([moved, -moved])
