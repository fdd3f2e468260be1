"""A table's cells by role, a block of rows at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

from evalstats.base.arrays import Bools
from evalstats.base.cells import key_of, text_of
from evalstats.base.errors import InputError
from evalstats.base.paths import length_of
from evalstats.dataset.columns.binding import SYSTEM_ROLES, WHOLE_ROW, Binding
from evalstats.dataset.columns.finding import Column
from evalstats.inputs import table as tables
from evalstats.inputs.table import RowBlock, Table
from evalstats.model.roles import Purpose, Role

# Between the parts of an id that stands in several columns.
ID_SEPARATOR = "\x1f"
# `sample` writes this before an id, so that a spreadsheet leaves 007 or 1-2 as it is. It is no part of the id.
ID_MARK = "[id]"
# And this before one that has a character which no sheet can hold, spelt as in JSON.
_ESCAPED_ID_MARK = "[id\\]"


@dataclass
class Batch:
    # 0 for gold that has no row in the file.
    lines: Sequence[int]
    cells: dict[Role, list[Any]]
    # Marks the second and later attempts that came from a list in one cell.
    continues: Bools | None = None

    def where(self, keep: Sequence[bool]) -> "Batch":
        cells = {role: list(compress(column, keep)) for role, column in self.cells.items()}
        return Batch(list(compress(self.lines, keep)), cells)

    def system_of(self, row: int) -> tuple[str, ...]:
        """Its values in the columns that tell systems apart."""
        return tuple(key_of(self.cells[role][row]) for role in SYSTEM_ROLES if role in self.cells)

    def ids(self, roles: Sequence[Role]) -> list[str]:
        """Ids as text; empty where a row has none."""
        parts = [id_texts(self.cells[role]) for role in roles]
        if len(parts) == 1:
            return parts[0]
        # Past the ids proper come the kind's own keys, which are names and so match in any case.
        parts = [
            part if role.purpose is Purpose.ID else list(map(str.casefold, part))
            for role, part in zip(roles, parts, strict=True)
        ]
        return [ID_SEPARATOR.join(texts) if any(texts) else "" for texts in zip(*parts, strict=True)]


def shown_id(text: str) -> str:
    return text.replace(ID_SEPARATOR, "/")


def marked_id(text: str) -> str:
    return ID_MARK + text if text.isprintable() else _ESCAPED_ID_MARK + json.dumps(text)


def _unmarked(text: str) -> str:
    with suppress(ValueError):
        if text.startswith(_ESCAPED_ID_MARK):
            return str(json.loads(text.removeprefix(_ESCAPED_ID_MARK)))
    return text.removeprefix(ID_MARK)


def id_texts(cells: list[Any]) -> list[str]:
    with suppress(TypeError):
        texts = list(map(str.strip, cells))
        return list(map(_unmarked, texts)) if "[id" in "".join(texts) else texts
    return list(map(repr, cells)) if set(map(type, cells)) == {int} else id_texts(list(map(text_of, cells)))


def each_cell(function: Callable[[Any], Any], cells: list[Any], lines: Sequence[int], table: Table) -> list[Any]:
    """The function's result for each cell; its error gets the file and the line."""
    results: list[Any] = []
    try:
        for cell in cells:
            results.append(function(cell))
    except InputError as error:
        raise table.error(error.cause, error.remedy, lines[len(results)]) from None
    return results


def column_blocks(table: Table, columns: Sequence[Column]) -> Iterator[RowBlock]:
    """The cells of these columns, with their paths followed. A path that leads nowhere in every row is an error."""
    keys = list(dict.fromkeys(column.key for column in columns))
    never_there = [column for column in columns if column.path]
    for lines, stored in table.blocks(keys):
        by_key = dict(zip(keys, stored, strict=True))
        cells = {
            column: each_cell(column.at_path, by_key[column.key], lines, table) if column.path else by_key[column.key]
            for column in columns
        }
        never_there = [column for column in never_there if cells[column].count(None) == len(lines)]
        yield RowBlock(
            lines, [list(map(length_of, cells[column])) if column.is_length else cells[column] for column in columns]
        )
    if never_there:
        remedy = "Check the path: keys are case-sensitive, and a list's items are numbered from 0."
        remedy += " A * sums numbers; to look for a word in a list, give the list." * ("*" in never_there[0].path)
        raise table.error(f"no row has a value at {never_there[0]}", remedy)


def batches_of(table: Table, binding: Binding, with_rows: bool = False) -> Iterator[Batch]:
    columns = binding.columns | ({WHOLE_ROW: Column(tables.WHOLE_ROW)} if with_rows else {})
    for lines, cells in column_blocks(table, list(columns.values())):
        yield Batch(lines, dict(zip(columns, cells, strict=True)))
