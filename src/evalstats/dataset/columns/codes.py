"""Cells to small integers, with the work done once for each distinct row."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import SCALARS
from evalstats.base.errors import InputError
from evalstats.dataset.columns.batches import Batch
from evalstats.inputs.table import Table
from evalstats.model.roles import Role

_MEMO_ENTRIES = 2**16

# With fewer columns a memo is as quick, and with more the array is too large as soon as each has two values.
_GRID_COLUMNS = range(3, 22)

_GRID_VALUES, _GRID_ENTRIES = 2**10, 2**21

_TEXT = frozenset({str, type(None)})


class Codebook(dict[Hashable, int]):
    """Numbers values from 0 in order of first appearance."""

    def __missing__(self, value: Hashable) -> int:
        code = self[value] = len(self)
        return code


class RecordBook(Codebook):
    """Stops looking for repeats among numbers that hardly ever repeat, so a record may have several codes."""

    def __init__(self) -> None:
        self._records: list[Hashable] = []
        self._seldom_repeats = False

    def __missing__(self, record: Hashable) -> int:
        code = self[record] = len(self._records)
        self._records.append(record)
        return code

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._records)

    def codes(self, records: Sequence[Hashable]) -> Ints:
        start = len(self._records)
        if self._seldom_repeats:
            self._records += records
            return np.arange(start, len(self._records))
        codes = np.fromiter(map(self.__getitem__, records), np.int64, len(records))
        self._seldom_repeats = start > _MEMO_ENTRIES and len(self._records) - start > 0.99 * len(records)
        return codes


class _NotTextError(Exception):
    pass


class _Memo(dict[Hashable, int]):
    """A function's results by the tuple of its arguments."""

    def __init__(self, function: Callable[..., int], text_only: bool = False) -> None:
        self._function, self._text_only, self._uses = function, text_only, 0

    def __missing__(self, cells: tuple[Any, ...]) -> int:
        if self._text_only and not _TEXT.issuperset(map(type, cells)):
            raise _NotTextError
        result = self[cells] = self._function(*cells)
        return result

    def results(self, columns: list[list[Any]]) -> Ints:
        # A memo that hardly ever hits would come to hold the whole file.
        if len(self) > _MEMO_ENTRIES or len(self) > 0.95 * self._uses:
            self.clear()
            self._uses = 0
        self._uses += len(columns[0])
        return np.fromiter(map(self.__getitem__, zip(*columns, strict=False)), np.int64, len(columns[0]))


class _GridMemo:
    """A function's results in an array with an axis for each column, while each column holds only a few texts.

    Their combinations can still be too many for a dict to be quick, as those of a hundred systems are.
    """

    def __init__(self, function: Callable[..., int], width: int) -> None:
        self._function, self._books = function, [Codebook() for _ in range(width)]
        self._results, self._is_known = (np.zeros((0,) * width, dtype) for dtype in (np.int64, bool))

    def results(self, columns: list[list[Any]]) -> Ints | None:
        """None once the cells are too varied, or aren't text."""
        books = self._books
        try:
            codes = [
                np.fromiter(map(book.__getitem__, cells), np.intp) for book, cells in zip(books, columns, strict=True)
            ]
        except TypeError:
            return None
        if (shape := tuple(map(len, books))) != self._results.shape:
            is_text = all(_TEXT.issuperset(map(type, book)) for book in books)
            if not is_text or max(shape) > _GRID_VALUES or math.prod(shape) > _GRID_ENTRIES:
                return None
            room = [(0, new - old) for new, old in zip(shape, self._results.shape, strict=True)]
            self._results, self._is_known = np.pad(self._results, room), np.pad(self._is_known, room)
        places = np.ravel_multi_index(codes, shape)
        results, is_known = self._results.flat, self._is_known.flat
        for row in np.flatnonzero(~is_known[places]).tolist():
            if not is_known[place := places[row]]:
                results[place], is_known[place] = self._function(*[cells[row] for cells in columns]), True
        return np.asarray(results[places])


class RowEncoder:
    """Applies a function of a row's cells once for each distinct row, and says on which line it fails."""

    def __init__(self, function: Callable[..., int], roles: Sequence[Role], table: Table) -> None:
        self._function, self._roles, self._table = function, roles, table
        self._grid = _GridMemo(function, len(roles)) if len(roles) in _GRID_COLUMNS else None
        self._text_memo: _Memo | None = _Memo(function, text_only=True)
        self._memos: dict[tuple[bool, ...], _Memo] = {}

    def __call__(self, batch: Batch) -> Ints:
        columns = [batch.cells[role] for role in self._roles]
        try:
            return self._results(columns)
        except InputError as error:
            if error.file is None:
                self._raise_with_line(batch.lines, columns)
            raise

    def _results(self, columns: list[list[Any]]) -> Ints:
        if self._grid and (found := self._grid.results(columns)) is not None:
            return found
        self._grid = None
        # Text equals nothing but text, so while that is all there is, types needn't be looked at.
        if self._text_memo is not None:
            with suppress(_NotTextError, TypeError):
                return self._text_memo.results(columns)
            self._text_memo = None
        types = [set(map(type, column)) for column in columns]
        # As dict keys True and 1 are one, so they can't share a memo.
        if any(not found <= SCALARS or (bool in found and found & {int, float}) for found in types):
            return np.fromiter(map(self._function, *columns), np.int64, len(columns[0]))
        return self._memos.setdefault(tuple(bool in found for found in types), _Memo(self._function)).results(columns)

    def _raise_with_line(self, lines: Sequence[int], columns: list[list[Any]]) -> None:
        for line, *cells in zip(lines, *columns, strict=True):
            try:
                self._function(*cells)
            except InputError as error:
                raise self._table.error(error.cause, error.remedy, line) from None
