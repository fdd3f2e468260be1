"""Excel and OpenDocument workbooks."""

import io
import posixpath
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from evalstats.base import limits
from evalstats.base.cells import plain_cells
from evalstats.base.errors import InputError, WhichRowsError
from evalstats.base.wording import listed
from evalstats.inputs.archive import Archive
from evalstats.inputs.grid import HEADER_SEARCH_ROWS, Grid, GridRows, find_header, names_in
from evalstats.inputs.source import Source
from evalstats.inputs.table import BLOCK_ROWS, Request, Table

# Stands for a cell with an error such as #N/A: a missing value, but unlike "" it makes its row a row.
_ERROR = None
# The row and column of each one's first and last cell.
_MergedRanges = list[tuple[tuple[int, int], tuple[int, int]]]
_CELL = rb"<(?:\w++:)?c(?=[\s>])"
# A tag that closes itself holds only a style.
_FILLED_CELL = re.compile(rb"(%s[^<>]*?\sr=[\"'])([A-Z]{1,3})([0-9]{1,9})(?=[\"'][^<>]*+(?<!/)>)" % _CELL)
_UNPLACED_CELL = re.compile(rb"%s(?![^<>]*?\sr=)" % _CELL)
_ERROR_TYPE = re.compile(rb"""t=["']e["']""")
# Up to here, empty space is cheaper than packing the workbook again.
_SMALL_AREA = 2**20


@dataclass
class Layout:
    """The sheet's own number, from 0, for each row and column that calamine gives."""

    rows: Sequence[int] = range(2**32)
    columns: Sequence[int] = range(2**32)
    # The row and column of each cell with an error such as #N/A.
    errors: list[tuple[int, int]] = field(default_factory=list)


class Sheet(Grid):
    unit = "row"

    def __init__(self, name: str, rows: list[list[Any]], layout: Layout, request: Request) -> None:
        top = rows[:HEADER_SEARCH_ROWS]
        index, self.fits = find_header(top, request)
        super().__init__(name, top, index)
        self._rows = rows
        self._lines = [number + 1 for number in layout.rows[: len(rows)]]

    def is_blank(self, row: list[Any]) -> bool:
        return _ERROR not in row and super().is_blank(row)

    def row_groups(self) -> Iterator[GridRows]:
        for start in range(0, len(self._rows), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            yield self._lines[block], [plain_cells(row) for row in self._rows[block]]


def spreadsheet_table(source: Source, request: Request, archive: Archive | None) -> Table:
    request.used.add("sheet")
    try:
        sheets = _filled_sheets(source, request, archive)
    except CalamineError as error:
        remedy = "Save it again as .xlsx, without a password, or as CSV."
        raise InputError(f"the workbook can't be read ({error})", remedy, file=source.name) from None
    choices = [name for name, sheet in sheets.items() if sheet.fits] or list(sheets)
    if len(choices) > 1:
        cause = f"the rows could be on any of the sheets {listed(choices, 25)}"
        raise WhichRowsError(cause, "Pick one with --sheet NAME.", file=source.name)
    return sheets[choices[0]] if choices else Sheet(source.name, [], Layout(), request)


def sheet_names(source: Source) -> list[str]:
    """Nothing for a file that is no workbook."""
    try:
        with open(source.path, "rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    except CalamineError:
        return []


def _filled_sheets(source: Source, request: Request, archive: Archive | None) -> dict[str, Sheet]:
    with open(source.path, "rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = _wanted_sheets(workbook.sheet_names, request.sheet, source.name)
    layouts, closed_up = _layouts(archive, names) if archive else ({}, None)
    sheets = {}
    with CalamineWorkbook.from_filelike(closed_up) if closed_up else workbook as workbook:
        for name in names:
            layout = layouts.get(name, Layout())
            rows = _cells(*_loaded(workbook, name), layout)
            if any(map(names_in, rows)):
                sheets[name] = Sheet(source.name, rows, layout, request)
    return sheets


def _loaded(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, _MergedRanges]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        # OpenDocument.
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _cells(sheet: CalamineSheet, merged: _MergedRanges, layout: Layout) -> list[list[Any]]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    row_numbers, column_numbers = layout.rows[: len(rows)], layout.columns[: len(rows[0]) if rows else 0]
    columns = {number: index for index, number in enumerate(column_numbers)}
    for row, column in layout.errors:
        if (index := bisect_left(row_numbers, row)) < len(rows) and column in columns:
            rows[index][columns[column]] = _ERROR
    was_empty: dict[int, bool] = {}
    # Only downwards: a heading merged across gold and the answer would make them agree.
    for (top, left), (bottom, _) in merged:
        first = bisect_left(row_numbers, top)
        if left in columns and first < len(rows) and row_numbers[first] == top:
            for index in range(first + 1, bisect_right(row_numbers, bottom)):
                was_empty.setdefault(index, rows[index].count("") == len(columns))
                rows[index][columns[left]] = rows[first][columns[left]]
    # Where all of a row's cells are merged with those below, it is one tall row.
    for index in [index for index, is_empty in was_empty.items() if is_empty and rows[index] == rows[index - 1]]:
        rows[index] = [""] * len(columns)
    return rows


def _wanted_sheets(names: list[str], wanted: str | None, file: str) -> list[str]:
    if wanted is None:
        return names
    matches = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if not matches:
        raise InputError(f"there is no sheet {wanted}", f"The sheets are: {listed(names, 25)}.", file=file)
    return matches[:1]


def _layouts(archive: Archive, names: Sequence[str]) -> tuple[dict[str, Layout], io.BytesIO | None]:
    """Calamine reads a cell with an error as empty, and spends memory on the empty space between cells.

    This gives the layout of the sheets, and the workbook to read instead if wide gaps had to be closed in any.
    """
    layouts, closed_up = {}, {}
    for name, member in _sheet_members(archive).items():
        if name not in names:
            continue
        xml = archive.read(member)
        layouts[name] = Layout(errors=_errors(xml))
        rows, columns = _filled(xml)
        if len(rows) * len(columns) > limits.SHEET_CELLS:
            cause = f"the rows and columns in use on {name} span more than the limit of {limits.SHEET_CELLS:,} cells"
            raise InputError(cause, "Save the sheet as CSV.", file=archive.name)
        area = (rows[-1] + 1) * (columns[-1] + 1) if rows else 0
        # A cell without an address follows the one before it, so that one can't be moved.
        if area > max(_SMALL_AREA, 2 * len(rows) * len(columns)) and not _UNPLACED_CELL.search(xml):
            layouts[name].rows, layouts[name].columns = rows, columns
            closed_up[member] = _without_gaps(xml, rows, columns)
    return layouts, _repacked(archive, closed_up) if closed_up else None


def _sheet_members(archive: Archive) -> dict[str, str]:
    members = {name.casefold().replace("\\", "/"): name for name in archive.members}
    parts = [members.get(name) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")]
    if not all(parts):
        return {}
    try:
        workbook, links = (ElementTree.fromstring(archive.read(part).lstrip()) for part in parts if part)
    except (ElementTree.ParseError, LookupError):
        raise archive.damaged() from None
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    found = {}
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        path = posixpath.normpath(posixpath.join("/xl", targets.get(link, ""))).lstrip("/").casefold()
        if path in members:
            found[sheet.get("name", "")] = members[path]
    return found


def _filled(xml: bytes) -> tuple[list[int], list[int]]:
    """The rows and the columns that hold something."""
    rows, columns = set(), set()
    for cell in _FILLED_CELL.finditer(xml):
        columns.add(cell[2])
        rows.add(cell[3])
    return sorted({int(row) - 1 for row in rows}), sorted(map(_column_number, columns))


def _errors(xml: bytes) -> list[tuple[int, int]]:
    found = []
    start = 0
    for error in _ERROR_TYPE.finditer(xml):
        opening = xml.rfind(b"<", start, error.start())
        start = error.end()
        cell = _FILLED_CELL.match(xml, opening) if opening >= 0 else None
        if cell and b">" not in xml[opening:start]:
            found.append((int(cell[3]) - 1, _column_number(cell[2])))
    return found


def _without_gaps(xml: bytes, rows: list[int], columns: list[int]) -> bytes:
    new_rows = {row: b"%d" % number for number, row in enumerate(rows, 1)}
    new_columns = {_column_letters(column): _column_letters(number) for number, column in enumerate(columns)}
    return _FILLED_CELL.sub(lambda cell: cell[1] + new_columns[cell[2]] + new_rows[int(cell[3]) - 1], xml)


def _repacked(archive: Archive, replaced: dict[str, bytes]) -> io.BytesIO:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for member in archive.members:
            packed.writestr(member, replaced.get(member) or archive.read(member))
    file.seek(0)
    return file


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"AB"), _column_letters(27)
    (0, 27, b'AB')
    """
    return 26 * (_column_number(letters[:-1]) + 1) + letters[-1] - ord("A") if letters else -1


def _column_letters(number: int) -> bytes:
    return _column_letters(number // 26 - 1) + bytes([ord("A") + number % 26]) if number >= 0 else b""
