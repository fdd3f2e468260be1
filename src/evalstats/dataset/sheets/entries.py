"""Reads a sheet: a row for each item or reply that a person looked at, with what they said of it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.base.cells import is_missing, key_of, list_in, normalised, text_of, without_point_zero
from evalstats.base.errors import InputError
from evalstats.base.names import has_word
from evalstats.base.wording import quoted
from evalstats.dataset.columns.batches import ID_SEPARATOR, id_texts
from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.finding import candidates, column_list, named
from evalstats.dataset.sheets.draws import PICKED, Draw
from evalstats.inputs.detect import open_table
from evalstats.inputs.table import Request, Row, Table

GOLD, HUMAN, DROP, TAGS, NOTE = FILLED_IN = ("gold", "human", "drop", "tags", "note")
DRAWN, SYSTEM = "drawn", "system"
# The grading page writes `deferred`, to know where to go on.
OWN_COLUMNS = (*FILLED_IN, DRAWN, "deferred")
_OTHER_NAMES = {"tag": TAGS, "notes": NOTE, "dropped": DROP}
_DROP_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "1", "x", "drop"), True),
    **dict.fromkeys(("no", "n", "false", "0", "keep"), False),
}
_LIKE_GOLD = re.compile(r"(gold|label|correct|corrected|correction|expected|truth|right|fixed)s?")
# What keeps a spreadsheet from running a cell as a formula.
_APOSTROPHE = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of a sheet. What was left blank is None."""

    sheet: Table
    line: int
    id: str
    gold: Any
    grade: Any
    drop: bool | None
    tags: Sequence[str]
    has_note: bool
    draw: Draw | None
    system: str | None
    # The other columns, among which are the item and the reply as the person saw them.
    seen: Row
    # Whether its sheet is the gold file or an input, so that the rows have its gold or grade already.
    is_in_the_rows: bool = False

    @property
    def is_answered(self) -> bool:
        return self.gold is not None or self.grade is not None

    @property
    def was_drawn(self) -> bool:
        return self.draw is not None and self.draw.how != PICKED

    @property
    def is_blank(self) -> bool:
        return not (self.is_answered or self.drop is not None or self.tags or self.has_note)

    def error(self, cause: str, remedy: str) -> InputError:
        return self.sheet.error(cause, remedy, self.line)

    @property
    def place(self) -> str:
        return f"{self.sheet.name}, {self.sheet.unit} {self.line}"


def by_id(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in entries:
        found.setdefault(entry.id, []).append(entry)
    return found


def disagreement(entry: Entry, earlier: Entry, what: str) -> InputError:
    cause = f"{what} for the id {quoted(entry.id)} disagrees with {earlier.place}"
    return entry.error(cause, "Settle which is right, and clear the other cell.")


def open_sheet(data: Any) -> Table:
    request = Request(lambda names: bool(own_columns(names)))
    sheet = open_table(data, "sheet", request)
    sheet.find_late_columns()
    return sheet


def own_columns(columns: Collection[str]) -> dict[str, str]:
    """By our name for each, what the sheet calls it. A column that has our very name comes first."""
    folded = {column.strip().casefold(): column for column in columns}
    found = {name: folded[other] for other, name in _OTHER_NAMES.items() if other in folded}
    return found | {name: folded[name] for name in OWN_COLUMNS if name in folded}


def was_written_by_us(table: Table) -> bool:
    """Whether `sample` or a page wrote this file, so that its columns mean what they do in a sheet."""
    return any(re.match(r"v[0-9]+ ", cell) for cell in first_drawn_cells(table))


def first_drawn_cells(table: Table) -> list[str]:
    column = own_columns(table.columns).get(DRAWN)
    return [key_of(row.get(column)) for row in table.first_rows] if column else []


def id_in_sheets(text: str) -> str:
    """As reports show it. A data frame with a gap in its ids writes 7 as 7.0."""
    return "/".join(map(without_point_zero, text.split(ID_SEPARATOR)))


def refuse_misnamed_columns(sheet: Table, columns_of_inputs: Collection[str], gold: str | None) -> None:
    """What people wrote in such a column would be passed over."""
    from difflib import get_close_matches

    own = own_columns(sheet.columns)
    for column in (column for column in sheet.columns if column not in (*own.values(), *columns_of_inputs, gold)):
        meant = get_close_matches(column.casefold(), set(FILLED_IN) - own.keys(), n=1, cutoff=0.75)
        meant += [GOLD] if own.keys().isdisjoint([GOLD, HUMAN]) and has_word(column, _LIKE_GOLD) else []
        if meant and not named(column, columns_of_inputs):
            raise sheet.error(f"a sheet has no column {column}", f"Did you mean {meant[0]}? If not, remove it.")
    if own.keys().isdisjoint(FILLED_IN) and gold not in sheet.columns:
        cause = "this is no sheet: it has none of the columns gold, human, drop, tags and note"
        raise sheet.error(cause, column_list(sheet.columns))


def entries_in(sheet: Table, id_columns: Sequence[str]) -> Iterator[Entry]:
    """`id_columns` are those of the rows that the sheet is about."""
    own, keys = own_columns(sheet.columns), _id_columns(sheet, id_columns)
    system = named(SYSTEM, sheet.columns)
    for line, row in sheet.rows():
        cells = {name: _as_written(row.get(column)) for name, column in own.items()}
        parts = id_texts([row.get(key) for key in keys])
        try:
            if not any(parts):
                raise InputError("the row has no id", "Give it one, or remove the row.")
            drawn = key_of(cells.get(DRAWN))
            yield Entry(
                sheet,
                line,
                id_in_sheets(ID_SEPARATOR.join(parts)),
                cells.get(GOLD),
                cells.get(HUMAN),
                _drop(cells.get(DROP)),
                _tags(cells.get(TAGS)),
                cells.get(NOTE) is not None,
                Draw.in_cell(drawn, id_in_sheets(parts[-1])) if drawn else None,
                key_of(row.get(system.key)) or None if system else None,
                {column: row.get(column) for column in sheet.columns if column not in (*keys, *own.values())},
            )
        except InputError as error:
            raise sheet.error(error.cause, error.remedy, line) from None


def _id_columns(sheet: Table, id_columns: Sequence[str]) -> list[str]:
    """Those of the rows, of which the last may be called id. That alone may also hold them all, as reports do."""
    *outer, last = id_columns
    found = [last] if last in sheet.columns else candidates(ID, sheet.columns.keys() - outer)
    if len(found) != 1:
        raise sheet.error("it needs one column called id", column_list(sheet.columns))
    return [*outer, *found] if sheet.columns.keys() >= set(outer) else found


def _as_written(cell: Any) -> Any:
    if is_missing(cell):
        return None
    return _APOSTROPHE.sub("", cell) if isinstance(cell, str) else cell


def _drop(cell: Any) -> bool | None:
    if cell is not None and normalised(text_of(cell)) not in _DROP_WORDS:
        raise InputError(f"drop is {quoted(text_of(cell))}", "Write yes, no or nothing. A reason goes under note.")
    return None if cell is None else _DROP_WORDS[normalised(text_of(cell))]


def _tags(cell: Any) -> list[str]:
    texts = re.split(r"[,;\n]", text_of(cell)) if (items := list_in(cell)) is None else map(text_of, items)
    return [" ".join(text.split()) for text in texts if text.strip()]
