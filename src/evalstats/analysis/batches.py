"""A table's cells by role, a block of rows at a time."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from evalstats.analysis.binding import Binding
from evalstats.arrays import Bools, Ints
from evalstats.cells import SCALARS, text_of
from evalstats.errors import InputError
from evalstats.inputs.table import WHOLE_ROW, Table

ROW = "row"
# Between the parts of an id that stands in several columns.
ID_SEPARATOR = "\x1f"
_MEMO_ENTRIES = 2**16


@dataclass
class Batch:
    # 0 for gold that has no row in the file.
    lines: Sequence[int]
    cells: dict[str, list[Any]]
    # Marks the second and later attempts that came from a list in one cell.
    continues: Bools | None = None

    def where(self, keep: Sequence[bool]) -> "Batch":
        cells = {role: list(compress(column, keep)) for role, column in self.cells.items()}
        return Batch(list(compress(self.lines, keep)), cells)

    def ids(self, roles: Sequence[str]) -> list[str]:
        """Ids as text; empty where a row has none."""
        parts = [_id_texts(self.cells[role]) for role in roles]
        if len(parts) == 1:
            return parts[0]
        return [ID_SEPARATOR.join(texts) if any(texts) else "" for texts in zip(*parts, strict=True)]


def shown_id(text: str) -> str:
    return text.replace(ID_SEPARATOR, "/")


def _id_texts(cells: list[Any]) -> list[str]:
    types = set(map(type, cells))
    if types == {int}:
        return list(map(repr, cells))
    return list(map(str.strip, cells if types == {str} else map(text_of, cells)))


def batches_of(table: Table, binding: Binding, with_rows: bool = False) -> Iterator[Batch]:
    keys = [*dict.fromkeys(column.key for column in binding.columns.values()), *([WHOLE_ROW] if with_rows else [])]
    never_there = {role: column for role, column in binding.columns.items() if column.path}
    for lines, columns in table.blocks(keys):
        cells = {role: column.extract(columns[keys.index(column.key)]) for role, column in binding.columns.items()}
        never_there = {role: column for role, column in never_there.items() if cells[role].count(None) == len(lines)}
        yield Batch(lines, cells | ({ROW: columns[-1]} if with_rows else {}))
    for column in never_there.values():
        remedy = "Check the path: keys are case-sensitive, and a list's items are numbered from 0."
        raise table.error(f"no row has a value at {column}", remedy)


class Interner(dict[Hashable, int]):
    """Numbers values from 0 in order of first appearance."""

    def __missing__(self, value: Hashable) -> int:
        code = self[value] = len(self)
        return code


class _Memo(dict[Hashable, int]):
    function: Callable[[Any], int]

    def __missing__(self, key: Hashable) -> int:
        result = self[key] = self.function(key)
        return result


class Coder:
    """Applies a function of a row's cells once for each distinct row, and says on which line it fails."""

    def __init__(self, function: Callable[..., int], roles: Sequence[str], table: Table) -> None:
        self._function, self._roles, self._table = function, roles, table
        self._memos: dict[tuple[bool, ...], _Memo] = {}
        self._rows_since_cleared = 0

    def __call__(self, batch: Batch) -> Ints:
        columns = [batch.cells[role] for role in self._roles]
        try:
            return np.fromiter(self._results(columns), np.int64, len(batch.lines))
        except InputError as error:
            if error.file is None:
                self._raise_with_line(batch.lines, columns)
            raise

    def _results(self, columns: list[list[Any]]) -> Iterator[int]:
        types = [set(map(type, column)) for column in columns]
        # As dict keys True and 1 are one, so they can't share a memo.
        if any(not found <= SCALARS or (bool in found and found & {int, float}) for found in types):
            return map(self._function, *columns)
        memo = self._memos.setdefault(tuple(bool in found for found in types), _Memo())
        # A memo that hardly ever hits would come to hold the whole file.
        if len(memo) > _MEMO_ENTRIES or len(memo) > 0.95 * self._rows_since_cleared > 0:
            memo.clear()
            self._rows_since_cleared = 0
        self._rows_since_cleared += len(columns[0])
        if len(columns) == 1:
            memo.function = self._function
            return map(memo.__getitem__, columns[0])
        memo.function = lambda cells: self._function(*cells)
        return map(memo.__getitem__, zip(*columns, strict=False))

    def _raise_with_line(self, lines: Sequence[int], columns: list[list[Any]]) -> None:
        for line, *cells in zip(lines, *columns, strict=True):
            try:
                self._function(*cells)
            except InputError as error:
                raise self._table.error(error.cause, error.remedy, line) from None
