"""The CSV file in which people grade rows, made to pass through a spreadsheet unharmed."""

import csv
import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from evalstats.base.cells import text_of
from evalstats.base.numbers import number_of
from evalstats.dataset.columns.batches import marked_id
from evalstats.dataset.sheets.entries import DRAWN, DROP, NOTE, TAGS
from evalstats.layout.blocks import visible
from evalstats.render.exports import inert

# A spreadsheet gives these back as they are. Much else could be a number, a date or a formula in some language.
_SAFE_ID = re.compile(r"0|[1-9][0-9]{0,8}")


class Line(NamedTuple):
    ids: Sequence[str]
    # As the file holds them, with what is hidden taken out.
    cells: Sequence[Any]
    drawn: str


@dataclass(frozen=True)
class BlankSheet:
    # The CSV file's name.
    name: str
    id_names: list[str]
    shown: list[str]
    # The column that graders fill in: gold or human.
    answer: str
    # The verdicts, labels or levels to offer, if there are few.
    choices: list[str]
    lines: list[Line]

    @property
    def header(self) -> list[str]:
        return [*map(cell_text, [*self.id_names, *self.shown]), self.answer, DROP, TAGS, NOTE, DRAWN]

    def text_rows(self) -> list[list[str]]:
        id_columns = zip(*(line.ids for line in self.lines), strict=True)
        protected = zip(*map(_protected, id_columns), strict=True)
        return [
            [*ids, *map(cell_text, line.cells), "", "", "", "", line.drawn]
            for ids, line in zip(protected, self.lines, strict=True)
        ]


def sheet_text(sheet: BlankSheet) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([sheet.header, *sheet.text_rows()])
    # Without the byte order mark, Excel doesn't read UTF-8.
    return f"\ufeff{text.getvalue()}"


def rows_in(path: Path) -> list[list[str]] | None:
    """Of a sheet that is there already, with its header; None for a file that is no sheet as it was written."""
    if not os.path.exists(path):
        return []
    with suppress(OSError, UnicodeError, csv.Error), open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
    return None


def _protected(ids: Sequence[str]) -> Sequence[str]:
    return ids if all(map(_SAFE_ID.fullmatch, ids)) else list(map(marked_id, ids))


def cell_text(cell: Any) -> str:
    text = "\n".join(visible(line.expandtabs(4)) for line in text_of(cell).splitlines())
    return inert(text) if number_of(cell) is None else text
