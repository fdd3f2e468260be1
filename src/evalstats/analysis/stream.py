"""The rows of one input that are to be scored: joined to gold, filtered, and with lists of attempts unrolled."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from evalstats.analysis.batches import Batch, Coder, batches_of
from evalstats.analysis.binding import Binding
from evalstats.analysis.gold_file import SYSTEM_ROLES, GoldFile, GoldJoin
from evalstats.analysis.options import Options
from evalstats.cells import count_of, key_of, list_in, number_of
from evalstats.inputs.table import Table
from evalstats.kinds.base import Kind


@dataclass
class Stream:
    table: Table
    binding: Binding
    kind: Kind
    options: Options
    gold: GoldFile | None
    # After a pass: how many items --where left out, for each value of the system columns.
    left_out: Counter[tuple[str, ...]] = field(default_factory=Counter)
    is_joined_by_position: bool = False

    def batches(self, with_rows: bool = False) -> Iterator[Batch]:
        self.left_out.clear()
        join = GoldJoin(self.gold, self.table, self.binding, self.options) if self.gold else None
        self.is_joined_by_position = join is not None and not join.is_by_id
        filters = {
            f"where{index}": Coder(_is_any_of(values), [f"where{index}"], self.table)
            for index, values in enumerate(self.options.where.values())
        }

        def kept(batch: Batch) -> list[bool] | None:
            verdicts = [matches(batch) for role, matches in filters.items() if role in batch.cells]
            return np.all(verdicts, axis=0).tolist() if verdicts else None

        for batch in batches_of(self.table, self.binding, with_rows):
            positions = join.add_gold(batch) if join else []
            keep = kept(batch)
            if join:
                join.mark(batch, positions, keep)
            if keep and not all(keep):
                self._count_left_out(batch.where([not is_kept for is_kept in keep]))
                batch = batch.where(keep)
            if batch.lines:
                yield self._unrolled(batch) if self.kind.lists_are_attempts else batch
        for batch in join.unanswered() if join else ():
            keep = kept(batch)
            if (batch := batch.where(keep) if keep else batch).lines:
                yield batch

    def _count_left_out(self, batch: Batch) -> None:
        counts = batch.cells.get("count") or [1] * len(batch.lines)
        systems = [map(key_of, batch.cells[role]) for role in SYSTEM_ROLES if role in batch.cells]
        if "count" not in batch.cells and not systems:
            self.left_out[()] += len(counts)
            return
        for count, *system in zip(counts, *systems, strict=True):
            self.left_out[tuple(system)] += 1 if number_of(count) is None else count_of(count)

    def _unrolled(self, batch: Batch) -> Batch:
        role = self.binding.kind_roles[0].name
        cells = batch.cells[role]
        types = set(map(type, cells))
        if list not in types and (str not in types or not any("[" in str(cell) for cell in cells)):
            return batch
        attempts = [[cell] if (found := list_in(cell)) is None else found or [None] for cell in cells]
        origins = np.repeat(np.arange(len(cells)), list(map(len, attempts))).tolist()
        unrolled = {name: [column[origin] for origin in origins] for name, column in batch.cells.items()}
        unrolled[role] = list(chain.from_iterable(attempts))
        return Batch([batch.lines[origin] for origin in origins], unrolled, np.diff(origins, prepend=-1) == 0)


def _is_any_of(values: Any) -> Callable[[Any], bool]:
    texts = {_comparable(value) for value in values}
    return lambda cell: _comparable(cell) in texts


def _comparable(cell: Any) -> str:
    """Text, in which JSON's true is a spreadsheet's TRUE and Python's True."""
    text = key_of(cell)
    return text.lower() if text.lower() in ("true", "false") else text
