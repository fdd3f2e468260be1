"""Every system's whole rows, lined up by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalstats.analysis.units.context import Context
from evalstats.base import limits
from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.encode.encoding import bound_columns
from evalstats.dataset.encode.rereading import WholeRows
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.encode.stream import Stream
from evalstats.inputs.table import Row
from evalstats.model.metric import Metric
from evalstats.model.roles import Purpose, Role
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.tally import dense_column


@dataclass(frozen=True, eq=False)
class SystemItems:
    """One system's rows. Lists and arrays have an entry for each."""

    run: Run
    context: Context
    items: Ints
    _whole: WholeRows

    @property
    def stream(self) -> Stream:
        return self.run.stream

    @property
    def hider(self) -> Hider:
        return self.run.rereader.hider

    def _own(self, values: list[Any]) -> list[Any]:
        return values if self.run.rows is None else [values[row] for row in self.run.rows.tolist()]

    @cached_property
    def rows(self) -> list[Row]:
        return self._own(self._whole.rows)

    @cached_property
    def ids(self) -> list[str]:
        return self._own(self._whole.ids)

    @cached_property
    def cells(self) -> dict[Role, list[Any]]:
        return {role: self._own(cells) for role, cells in self._whole.cells.items()}

    def shown(self, role: Role, cell: Any) -> Any:
        """A cell of a scored column, without what is hidden inside it."""
        return self.hider.cell(cell, str(bound_columns(self.stream).get(role, "")))

    def columns(self, *purposes: Purpose) -> dict[Role, Column]:
        return {role: column for role, column in bound_columns(self.stream).items() if role.purpose in purposes}

    @cached_property
    def counts(self) -> Floats:
        return np.ones(len(self.run)) if self.run.counts is None else self.run.counts.astype(float)

    def sums(self, ratio: Ratio) -> Floats:
        """What each row adds to the ratio's two sums."""
        features = self.context.ledger.features_for(self.run)
        return np.array([dense_column(features, column)[self.run.records] for column in (ratio.numerator, ratio.size)])

    @cached_property
    def is_wrong(self) -> Bools:
        return np.asarray(self.context.ledger.is_wrong(self.context.deciding_parts, self.run)[self.run.records])


def ratio_for(context: Context, metric: Metric) -> Ratio:
    """A headline such as AUROC has no value for one item, so what makes a row a mistake stands in."""
    ledger, ratio = context.ledger, context.fixed_ratios.get(metric.name)
    if ratio is None or ratio.numerator >= ledger.features.shape[1]:
        return ledger.parts[ledger.part_of(metric)].mean
    return ratio


class Marked(NamedTuple):
    """The items that --why points to."""

    by_finding: Sequence[Ints] = ()
    # For each finding in the answers, and each system: which of its rows the finding counts.
    by_answer_finding: Sequence[Sequence[Bools]] = ()
    # Likeliest first.
    suspects: Sequence[int] = ()


class AlignedRows:
    """Items are numbered from 0, in the order of the last system's rows. Separate samples share none."""

    def __init__(self, runs: Sequence[Run], context: Context, flag: str) -> None:
        if (size := sum(map(len, runs))) > limits.WHOLE_ROWS:
            cause = f"{flag} takes up to {limits.WHOLE_ROWS:,} rows, and there are {size:,}"
            raise InputError(cause, "Keep a part of them with --where, or give a random sample.")
        self.context, self.is_paired = context, len(runs) > 1 and not context.ledger.records.options.unpaired
        whole = {origin: origin.rereader.everything() for origin in dict.fromkeys(run.origin for run in runs)}
        items, self.size = _numbered(runs, self.is_paired, context.item_maker.has_attempts)
        self.systems = [SystemItems(run, context, own, whole[run.origin]) for run, own in zip(runs, items, strict=True)]
        # For each item, the last system that has it, and its first row there.
        self.holder, self.row = np.zeros((2, self.size), dtype=np.int64)
        for place, own in enumerate(items):
            held, firsts = np.unique(own, return_index=True)
            self.holder[held], self.row[held] = place, firsts

    def of_items(self, by_system: Sequence[Sequence[Any]]) -> list[Any]:
        """From a value for each row of each system."""
        return [by_system[place][row] for place, row in zip(self.holder.tolist(), self.row.tolist(), strict=True)]

    def _array(self, name: str) -> Any:
        arrays = [getattr(system.run, name) for system in self.systems]
        if any(array is None for array in arrays):
            return None
        return np.concatenate(arrays)[np.cumsum([0, *map(len, arrays)])[self.holder] + self.row]

    @cached_property
    def counts(self) -> Floats:
        """How many items each stands for."""
        counts = None if self.context.item_maker.has_attempts else self._array("counts")
        return np.ones(self.size) if counts is None else np.asarray(counts, dtype=float)

    @cached_property
    def weights(self) -> Floats:
        weights = self._array("weights")
        return self.counts if weights is None else np.asarray(self.counts * np.nan_to_num(weights))

    @cached_property
    def clusters(self) -> Ints | None:
        clusters = self._array("cluster")
        return None if clusters is None else np.asarray(clusters, dtype=np.int64)

    def sums(self, system: SystemItems, ratio: Ratio) -> Floats:
        """Each item's two sums, as the mean of its attempts that count."""
        by_row = system.sums(ratio)
        counted = system.counts * (by_row[1] > 0)
        sums = np.array([np.bincount(system.items, own * counted, self.size) for own in by_row])
        return np.asarray(sums / np.maximum(np.bincount(system.items, counted, self.size), 1))

    @property
    def named_by(self) -> str:
        last = self.systems[-1]
        return "id" if last.stream.binding.id_roles else last.run.origin.unit

    def id_of(self, item: int) -> str:
        return shown_id(self.systems[self.holder[item]].ids[self.row[item]])

    def name(self, item: int) -> str:
        """Its id, or else its line."""
        system, row = self.systems[self.holder[item]], int(self.row[item])
        return self.id_of(item) or str(system.run.lines(np.array([row]))[0])


def _numbered(runs: Sequence[Run], is_paired: bool, has_attempts: bool) -> tuple[list[Ints], int]:
    if len(runs) > 1 and not is_paired:
        apart = [_numbered([run], False, has_attempts) for run in runs]
        starts = np.cumsum([0, *(size for _, size in apart)])
        return [items + start for ((items,), _), start in zip(apart, starts, strict=False)], int(starts[-1])
    if not (is_paired or has_attempts):
        return [np.arange(len(runs[0]))], len(runs[0])
    ids = [run.ids for run in reversed(runs) if run.ids is not None]
    _, firsts, places = np.unique(np.concatenate(ids), return_index=True, return_inverse=True)
    items: Ints = np.argsort(np.argsort(firsts))[places]
    return np.split(items, np.cumsum([*map(len, ids)])[:-1])[::-1], len(firsts)
