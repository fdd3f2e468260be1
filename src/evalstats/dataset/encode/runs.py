"""What is remembered of a system's rows: a few small integers each."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.errors import FileLine, InputError
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.encode.rereading import Rereader
from evalstats.dataset.encode.stream import LeftOut, Stream
from evalstats.kinds.contract.kind import Detected
from evalstats.kinds.contract.scorer import Input, Scorer
from evalstats.model.notes import Note
from evalstats.model.results import Review

_SLAB = 2**20
_ARRAYS = (
    *("records", "counts", "weights", "ids", "gold", "inputs"),
    *("by", "cluster", "stratum", "continues", "costs", "seed"),
)


@dataclass(frozen=True, eq=False)
class Origin:
    """The input that rows came from. Rows are numbered from 0 in the order in which they were read."""

    rereader: Rereader
    name: str
    unit: str
    # The columns that were read, by the option that picks each.
    columns: dict[str, str]
    starts: list[int]
    line_blocks: list[Sequence[int] | Ints]
    # In a folder, each block's file.
    files: list[str | None]
    # Kept only when there is another system to pair with, or a gold file.
    id_texts: list[str]

    def error(self, cause: str, remedy: str, line: int | None = None) -> InputError:
        return InputError(cause, remedy, file=self.name, line=line, unit=self.unit)

    def line(self, row: int) -> int:
        block = bisect_right(self.starts, row) - 1
        line, file = int(self.line_blocks[block][row - self.starts[block]]), self.files[block]
        return FileLine.of(line, file) if file else line

    def all_lines(self) -> Ints:
        blocks = (np.arange(b.start, b.stop) if isinstance(b, range) else b for b in self.line_blocks)
        return np.concatenate(list(blocks))


@dataclass(frozen=True)
class Run:
    """One system's rows. Every array has an entry per row; None means that the column isn't there."""

    name: str
    origin: Origin
    records: Ints
    counts: Ints | None = None
    weights: Floats | None = None
    # Hashes of the ids, 0 where a row has none.
    ids: Ints | None = None
    # Hashes of gold, 0 where a row has none.
    gold: Ints | None = None
    # Hashes of the items' inputs.
    inputs: Ints | None = None
    # A column for each --by.
    by: Ints | None = None
    cluster: Ints | None = None
    stratum: Ints | None = None
    continues: Bools | None = None
    # A column for each --cost, with NaN where it is missing.
    costs: Floats | None = None
    # The value of --runs.
    seed: Ints | None = None
    # Each row's number in its origin; None when they are all there, in order.
    rows: Ints | None = None
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    # Its values in the columns that tell an input's systems apart, where the input has several.
    system: tuple[str, ...] = ()
    # Whether `ids` are positions from 1, for want of real ones.
    is_positional: bool = False

    def __len__(self) -> int:
        return len(self.records)

    @property
    def rereader(self) -> Rereader:
        return self.origin.rereader

    @property
    def stream(self) -> Stream:
        return self.rereader.stream

    def select(self, rows: Ints) -> "Run":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS if getattr(self, name) is not None}
        return replace(self, rows=self.origin_rows(rows), **arrays)

    def with_ids(self, ids: Ints) -> "Run":
        assert self.ids is not None
        return self.select(np.flatnonzero(np.isin(self.ids, ids)))

    def split(self, codes: Ints) -> dict[int, "Run"]:
        order = np.argsort(codes, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        return {int(codes[part[0]]): self.select(part) for part in parts}

    def origin_rows(self, rows: Ints) -> Ints:
        return rows if self.rows is None else self.rows[rows]

    def lines(self, rows: Ints) -> list[int]:
        return [self.origin.line(row) for row in self.origin_rows(rows).tolist()]

    def id_texts(self, rows: Ints) -> list[str]:
        if self.is_positional and self.ids is not None:
            return list(map(str, np.abs(self.ids[rows]).tolist()))
        return [shown_id(self.origin.id_texts[row]) for row in self.origin_rows(rows).tolist()]

    def rows_in(self, other: "Run") -> tuple[Ints, Bools]:
        """For each row, a row of the other run with the same id, and whether there is one."""
        assert self.ids is not None and other.ids is not None
        if np.array_equal(self.ids, other.ids):
            return np.arange(len(self)), np.ones(len(self), dtype=bool)
        order = np.argsort(other.ids)
        rows = order[np.minimum(np.searchsorted(other.ids[order], self.ids), len(order) - 1)]
        return rows, other.ids[rows] == self.ids

    def by_position(self) -> "Run":
        positions = (
            np.arange(1, len(self) + 1) if self.continues is None else np.cumsum(~self.continues, dtype=np.int64)
        )
        return replace(self, ids=positions, is_positional=True)

    def record_counts(self, records: int) -> Ints:
        """How many rows show each record."""
        return counts_by_code(self.records, self.counts, records)

    def record_weights(self, records: int) -> Floats:
        """What those rows weigh together, where the mean row weighs 1."""
        if self.weights is None:
            return self.record_counts(records).astype(float)
        counts = np.ones(len(self)) if self.counts is None else self.counts
        weights = np.nan_to_num(self.weights) * counts
        # Rounded, so that the rows' order can't reach a report through the last bit of a sum.
        return (
            np.bincount(self.records, weights * counts.sum() / (weights.sum() or 1), records)
            .astype(np.float32)
            .astype(float)
        )


def _no_ids() -> Ints:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True)
class SinceBaseline:
    """How a dataset's first run, which is a baseline, was brought up to date."""

    # How many items were edited in earlier saves, since a run was last accepted.
    edited_before: int
    # The ids of the items that were given today's gold, and of those whose weight has moved far.
    corrected: Ints = field(default_factory=_no_ids)
    reweighted: Ints = field(default_factory=_no_ids)
    has_other_weights: bool = False


@dataclass(frozen=True)
class Dataset:
    """Every system's run, and the values that their codes stand for."""

    runs: list[Run]
    # With `RecordWithRemarks` around those of replies about which something was noticed.
    records: list[Any]
    inputs: list[Input]
    # For each --by column, its values.
    slices: dict[str, list[str]]
    has_attempts: bool
    gold_file: str | None
    notes: list[Note]
    # Two files, two --wide columns, or two systems of which --against names one.
    is_old_and_new: bool
    # Those of `slices` whose values stand in an order of their own.
    slices_in_order: Sequence[str]
    # The columns of --cost, and the values of --runs.
    costs: Sequence[str]
    seeds: Sequence[str]
    # Whether the command or a log says which system comes first. Otherwise the order of the rows did.
    has_given_order: bool
    # The ids of the first run's items that have another input in a later run.
    reworded: Ints
    baseline: SinceBaseline | None
    detected: Sequence[Detected] = ()
    review: Review | None = None
    # The same without the sheets' corrections and drops, if they have any and the rows can be read so.
    uncorrected: "Dataset | None" = None

    @property
    def scorer(self) -> Scorer[Any]:
        """With the options that gold or a log has settled."""
        return self.runs[-1].stream.scorer

    @property
    def todays_runs(self) -> list[Run]:
        return self.runs[1:] if self.baseline else self.runs

    @property
    def todays_streams(self) -> list[Stream]:
        """One for each input, however many systems it holds."""
        origins = dict.fromkeys(run.origin for run in self.todays_runs)
        return [origin.rereader.stream for origin in origins]

    @cached_property
    def counts(self) -> Ints:
        """How many rows of all runs show each record."""
        return sum((run.record_counts(len(self.records)) for run in self.runs), np.zeros(len(self.records), np.int64))

    def most_rows_of_an_item(self) -> int:
        ids = [run.ids[run.ids != 0] for run in self.runs if run.ids is not None]
        return int(
            np.unique(np.concatenate([np.zeros(0, int), *ids]), return_counts=True)[1].max(initial=len(self.runs))
        )

    def with_runs(self, runs: list[Run]) -> "Dataset":
        """A record that no row shows any more must not bring a label of its own."""
        is_used = replace(self, runs=runs).counts > 0
        codes, records = np.cumsum(is_used) - 1, list(compress(self.records, is_used.tolist()))
        return replace(self, runs=[replace(run, records=codes[run.records]) for run in runs], records=records)


def counts_by_code(codes: Ints, counts: Ints | None, size: int) -> Ints:
    """bincount, a slab at a time because it widens its input to 64 bits."""
    total = np.zeros(size)
    for start in range(0, len(codes), _SLAB):
        slab = slice(start, start + _SLAB)
        total += np.bincount(codes[slab], None if counts is None else counts[slab], size)
    return total.astype(np.int64)
