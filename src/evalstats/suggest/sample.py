"""An input as it is looked at: the columns of its first rows, the paths inside them, and how many rows it has."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from evalstats.base.cells import container_in, is_missing, key_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.dataset.columns.finding import candidates, named
from evalstats.dataset.reshape.derived import HEAD_ROWS, DerivedTable, Head
from evalstats.dataset.reshape.shapes import Shaper
from evalstats.inputs.folder import data_files
from evalstats.inputs.source import is_path
from evalstats.inputs.table import Row, RowBlock, Table
from evalstats.kinds.contract.kind import GOLD
from evalstats.kinds.registry import kind_named, scorer_of
from evalstats.model.roles import EITHER_SIDE, Purpose, Role
from evalstats.model.shared_options import SharedOptions
from evalstats.suggest.document import children

_DEPTH, _MOST_COLUMNS = 4, 300
# Up to these sizes, commands are tried on all of a file.
_MOST_ROWS, _MOST_BYTES = 2000, 2**21
_PATH_STEPS, _MOST_PATHS = 6, 2000
# Where APIs put a model's text.
_REPLY_KEYS = ("content", "text")
# True is no pass here, though it could be read as one.
_NO_SCORE = re.compile("error|fail|flag|refus|skip|cache|timeout", re.IGNORECASE)


@dataclass
class Sample:
    data: Any
    table: Table
    hider: Hider
    # Known after any pass over all rows.
    _size: int | None = None

    @classmethod
    def of(cls, data: Any, given: Mapping[str, Any]) -> "Sample":
        """Which list, sheet or header a file is read by depends on the command, so several are asked."""
        options = SharedOptions.of(given)
        first, second = ("score", "classify") if options.gold_file is None else ("classify", "score")
        with suppress(InputError):
            return cls(data, _shaper(first, options).answers(data, "data"), Hider(options.hide))
        return cls(data, _shaper(second, options).answers(data, "data"), Hider(options.hide))

    @classmethod
    def of_gold(cls, given: Mapping[str, Any]) -> "Sample":
        options = SharedOptions.of(given)
        return cls(options.gold_file, _shaper("answers", options).gold(GOLD), Hider(options.hide))

    @property
    def size(self) -> int:
        if self._size is None:
            self._size = sum(len(block.lines) for block in self.table.blocks([]))
        return self._size

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The cells that aren't missing, by their path. What is hidden, or couldn't be typed, is left out."""
        found: dict[str, list[Any]] = {}
        for _, row in islice(self.table.rows(), HEAD_ROWS):
            for path, cell in _leaves(self.hider.cell(row), "", _DEPTH):
                if not is_missing(cell) and cell != HIDDEN and (path in found or len(found) < _MOST_COLUMNS):
                    found.setdefault(path, []).append(cell)
        return {path: cells for path, cells in found.items() if path.isprintable() and named(path, self.table.columns)}

    def values(self, paths: Sequence[str]) -> Iterator[list[list[Any]]]:
        """Of the whole input, block by block: a list of cells for each path."""
        columns = [column for path in paths if (column := named(path, self.table.columns))]
        keys = list(dict.fromkeys(column.key for column in columns))
        size = 0
        for block in self.table.blocks(keys):
            size += len(block.lines)
            cells = dict(zip(keys, block.cells, strict=True))
            yield [list(map(own.at_path, cells[own.key])) if own.path else cells[own.key] for own in columns]
        self._size = size

    def distinct(self, path: str) -> list[str]:
        return list(dict.fromkeys(map(key_of, self.columns[path])))

    @property
    def is_small(self) -> bool:
        return self.size <= (HEAD_ROWS if self.is_slow_to_open else _MOST_ROWS)

    @cached_property
    def is_slow_to_open(self) -> bool:
        return is_path(self.data) and sum(map(os.path.getsize, data_files(self.data))) > _MOST_BYTES

    def part(self, positions: Sequence[int]) -> Any:
        """An input of these rows. The positions ascend."""
        is_head = list(positions) == list(range(min(self.size, HEAD_ROWS)))
        table = self.table if is_head else _PartTable(self.table, positions)
        if not is_path(self.data):
            return [row for _, row in islice(table.rows(), len(positions))]
        head = Head(os.fspath(self.data))
        head.table = None if is_head and not self.is_slow_to_open else table
        return head


class _PartTable(DerivedTable):
    def __init__(self, origin: Table, positions: Sequence[int]) -> None:
        super().__init__(origin)
        self._positions = positions
        # Many trials ask for the same columns, and the rows may lie far down.
        self._read: dict[tuple[str, ...], RowBlock] = {}

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        if tuple(keys) not in self._read:
            self._read[tuple(keys)] = self._picked(keys)
        lines, cells = self._read[tuple(keys)]
        yield RowBlock(lines, [list(column) for column in cells])

    def _picked(self, keys: Sequence[str]) -> RowBlock:
        lines: list[int] = []
        columns: list[list[Any]] = [[] for _ in keys]
        start = 0
        for block in self.origin.blocks(keys):
            places = [position - start for position in self._positions if 0 <= position - start < len(block.lines)]
            lines += [block.lines[place] for place in places]
            for column, cells in zip(columns, block.cells, strict=True):
                column.extend(cells[place] for place in places)
            start += len(block.lines)
            if len(lines) == len(self._positions):
                break
        self.columns |= self.origin.columns
        return RowBlock(lines, columns)


def _shaper(kind: str, options: SharedOptions) -> Shaper:
    return Shaper(scorer_of(kind_named(kind).of({})), options)


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Objects come too, before what is in them, since one may be gold or an answer."""
    for own, cell in children(value, path):
        yield own, cell
        if depth and (held := container_in(cell)):
            yield from _leaves(held, own, depth - 1)


def likely_paths(role: Role, rows: Sequence[Row]) -> list[str]:
    """Where a role's column may be: the paths that end in one of its names; and for a score, those inside."""
    found = (entry for row in rows for key, cell in row.items() for entry in _paths(cell, (key,)))
    is_leaf = {path: ends for path, ends in islice(found, _MOST_PATHS) if "".join(path).isprintable()}
    ends = dict.fromkeys(path[-1] for path in is_leaf)
    either_side = EITHER_SIDE if role.name in ("gold", "pred") else ()
    names = [role.given] if role.given else [*candidates(role, ends), *either_side]
    if role.purpose is Purpose.ANSWER and role.name == "pred" and not role.given:
        names.extend(_REPLY_KEYS)
    paths = [".".join(path) for name in names for path in is_leaf if path[-1] == name]
    if role.name != "score":
        return paths
    if role.given and (column := named(role.given, {key for row in rows for key in row})):
        paths = [str(column)]
    leaves = [".".join(path) for path in is_leaf if is_leaf[path] and not _NO_SCORE.search(path[-1])]
    inside = (leaf for path in paths for leaf in leaves if f"{leaf}.".startswith(f"{path}."))
    return [leaf for leaf in dict.fromkeys(inside) if leaf != role.given]


def _paths(cell: Any, steps: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """To everything inside a cell, by way of each list's first item; and whether nothing more is inside that."""
    value = container_in(cell) if len(steps) < _PATH_STEPS else None
    for step, item in value.items() if isinstance(value, dict) else zip(["0"], value or (), strict=False):
        yield from _paths(item, (*steps, str(step)))
        yield (*steps, str(step)), not container_in(item)
