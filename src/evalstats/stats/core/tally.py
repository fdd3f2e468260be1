"""A sample as counts of its distinct outcomes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from evalstats.base.arrays import Bools, Floats, Ints, Sparse

# Few enough entries to stay in the processor's cache through a dozen passes.
_SLAB = 2**14
# From this many outcomes on, a sort costs more than merging them saves.
MANY_OUTCOMES = 2**16


@dataclass(frozen=True)
class Design:
    """What one independent unit is: an item, an item's mean over its attempts, or a cluster's sum of either."""

    averaged: bool = False
    clustered: bool = False
    items_per_unit: float = 1.0
    # Each item's sums are multiplied by its weight, on the scale on which the weights add up to the effective n.
    weighted: bool = False
    # The items over that effective n (Kish's design effect).
    unevenness: float = 1.0

    @property
    def is_plain(self) -> bool:
        return self.has_single_rows and not self.weighted

    @property
    def has_single_rows(self) -> bool:
        return not (self.averaged or self.clustered)

    def typical_size(self, counts: Ints | Floats, sizes: Floats) -> float:
        """That of one more unit. With weights, the mean in which each unit counts by its share of the variance."""
        if self.weighted:
            return float(counts @ sizes**3 / (counts @ sizes**2))
        return float(counts @ sizes / counts.sum())


PLAIN = Design()


@dataclass(frozen=True)
class Tally:
    """`counts[i]` units each add `features[i]` to the sums from which every metric is computed."""

    counts: Ints
    features: Sparse
    design: Design = PLAIN
    # With weights, the totals without them, from which a report's counts come.
    row_totals: Floats | None = None

    @classmethod
    def of(cls, features: Sparse, counts: ArrayLike, design: Design = PLAIN) -> "Tally":
        """Merge equal rows, drop empty ones, and sort the rest so that the input's order can't matter."""
        first, position = _distinct(features)
        merged = np.bincount(position, np.asarray(counts, dtype=float), len(first)).astype(np.int64)
        keep = (merged > 0) & (np.diff(features.indptr)[first] > 0)
        return cls(merged[keep], features[first[keep]], design)

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.features.T @ self.counts.astype(float))

    @cached_property
    def units(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def by_column(self) -> Sparse:
        return self.features.tocsc()

    @cached_property
    def largest(self) -> Floats:
        """For each sum, the most that one unit adds to it."""
        largest = np.zeros(self.features.shape[1])
        np.maximum.at(largest, self.features.indices, self.features.data)
        return largest

    def design_for(self, size: int) -> Design:
        """The design as a share of this sum sees it: an item that adds ten entities is a cluster of them."""
        if self.design.clustered or self.design.weighted or self.largest[size] <= 1 + 1e-9:
            return self.design
        return replace(self.design, clustered=True, items_per_unit=1.0)

    def narrow(self, columns: Sequence[int] | Ints) -> "Tally":
        """The tally of these sums alone, in which outcomes that differ elsewhere are one."""
        if np.array_equal(columns, range(self.features.shape[1])):
            return self
        return Tally.of(self.by_column[:, np.asarray(columns)].tocsr(), self.counts, self.design)

    def part(self, columns: range, offset: int = 0) -> "Tally":
        """These sums alone, with every outcome in its place, so that a pair's two sides stay in step."""
        return Tally(self.counts, self.features[:, offset + columns.start : offset + columns.stop], self.design)

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """What several measures share, such as a fit, so that it is worked out once."""
        return {}

    def touching(self, *columns: int) -> tuple[Ints, Floats]:
        """The counts of the outcomes that add to any of these sums, and those features, a dense row each."""
        matrix = self.by_column
        spans = [slice(matrix.indptr[column], matrix.indptr[column + 1]) for column in columns]
        outcomes = np.unique(np.concatenate([matrix.indices[span] for span in spans]))
        dense = np.zeros((len(columns), len(outcomes)))
        for row, span in zip(dense, spans, strict=True):
            row[np.searchsorted(outcomes, matrix.indices[span])] = matrix.data[span]
        return self.counts[outcomes], dense

    def narrow_unmerged(self, columns: Sequence[int]) -> "Tally":
        """The same without the sort that merges outcomes, for a method whose cost doesn't depend on their number."""
        dense = [dense_column(self.features, column) for column in columns]
        keep = np.any(dense, axis=0)
        return Tally(self.counts[keep], matrix_of_columns(*(column[keep] for column in dense)), self.design)

    def column(self, column: int) -> Floats:
        """One feature, for every outcome."""
        matrix, dense = self.by_column, np.zeros(len(self.counts))
        span = slice(matrix.indptr[column], matrix.indptr[column + 1])
        dense[matrix.indices[span]] = matrix.data[span]
        return dense

    def columns(self, *columns: int) -> Floats:
        """These features for every outcome, a dense row each."""
        if self.features.shape[1] == len(columns):
            return np.array([dense_column(self.features, column) for column in columns])
        return np.array([self.column(column) for column in columns])


def kish_size(counts: Ints | Floats, sizes: Floats) -> float:
    """As many equal units as would be as informative as `counts[i]` units of each of these sizes."""
    return float((counts @ sizes) ** 2 / (counts @ sizes**2)) if sizes.any() else 0.0


def matrix_of(rows: ArrayLike, columns: ArrayLike, values: ArrayLike, shape: tuple[int, int]) -> Sparse:
    """A sparse matrix from coordinates; values at one place add up."""
    rows = np.asarray(rows, dtype=np.int64)
    data = np.broadcast_to(np.asarray(values, dtype=float), rows.shape)
    return sparse.csr_array((data, (rows, np.asarray(columns, dtype=np.int64))), shape=shape)


def matrix_from(rows: Iterable[Mapping[int, float]], width: int) -> Sparse:
    """A sparse matrix from one {column: value} per row."""
    columns: list[int] = []
    values: list[float] = []
    starts = [0]
    for row in rows:
        columns += row.keys()
        values += row.values()
        starts.append(len(columns))
    parts = (np.array(values, dtype=float), np.array(columns, dtype=np.int64), np.array(starts))
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))


def _index_type(entries: int) -> type[np.signedinteger[Any]]:
    return np.int32 if entries < 2**31 else np.int64


def matrix_of_columns(*columns: ArrayLike) -> Sparse:
    dense = np.column_stack(columns).astype(float, copy=False)
    rows, width = dense.shape
    index_type = _index_type(dense.size)
    indices, starts = np.tile(np.arange(width, dtype=index_type), rows), np.arange(rows + 1, dtype=index_type) * width
    matrix = sparse.csr_array((dense.ravel(), indices, starts), shape=dense.shape)
    matrix.eliminate_zeros()
    return matrix


def one_hot(has_entry: Bools, columns: Ints) -> Sparse:
    """A 1 in each row that has an entry, in the next of `columns`."""
    index_type = _index_type(len(has_entry))
    parts = np.ones(len(columns)), columns.astype(index_type), np.append(0, np.cumsum(has_entry)).astype(index_type)
    return sparse.csr_array(parts, shape=(len(has_entry), int(columns.max(initial=0)) + 1))


def side_by_side(*matrices: Sparse) -> Sparse:
    return sparse.hstack(matrices, format="csr")


def distinct_rows(features: Sparse) -> tuple[Sparse, Ints]:
    """The distinct rows in an order that depends only on their values, and each row's place among them."""
    first, position = _distinct(features)
    return features[first], position


def _distinct(features: Sparse) -> tuple[Ints, Ints]:
    features.eliminate_zeros()
    features.sort_indices()
    keys = fingerprints(features)
    order = np.argsort(keys)
    is_new = np.ones(len(keys), dtype=bool)
    is_new[1:] = np.diff(keys[order]) != 0
    position = np.empty(len(keys), dtype=np.int64)
    position[order] = np.cumsum(is_new) - 1
    return order[is_new], position


def fingerprints(features: Sparse) -> NDArray[np.uint64]:
    """64 bits for each row, from its values and their columns."""
    running = np.zeros(len(features.data) + 1, dtype=np.uint64)
    for start in range(0, len(features.data), _SLAB):
        slab = slice(start, start + _SLAB)
        columns = features.indices[slab].astype(np.uint64) + 1
        running[1:][slab] = _mix(_mix(columns) + features.data[slab].view(np.uint64))
    np.cumsum(running, out=running)
    return np.diff(running[np.asarray(features.indptr, dtype=np.int64)])


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble 64-bit words one to one (the SplitMix64 finaliser)."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return np.asarray(bits ^ (bits >> 31))


def dense_column(features: Sparse, column: int) -> Floats:
    picker = np.zeros(features.shape[1])
    picker[column] = 1
    return np.asarray(features @ picker)


def rows_that_differ(first: Sparse, second: Sparse) -> Bools:
    return np.asarray(abs(first - second).sum(axis=1) > 1e-13 * abs(first).sum(axis=1))
