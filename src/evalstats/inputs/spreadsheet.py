"""Excel and OpenDocument workbooks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from evalstats.base.cells import plain_cells
from evalstats.base.errors import InputError, WhichRowsError
from evalstats.base.wording import listed
from evalstats.inputs.archive import Archive
from evalstats.inputs.grid import Grid, GridRows
from evalstats.inputs.header import HEADER_SEARCH_ROWS, find_header, names_in
from evalstats.inputs.source import Source
from evalstats.inputs.table import BLOCK_ROWS, Request, Table
from evalstats.inputs.xlsx_layout import Layout, surveyed

# Stands for a cell with an error such as #N/A: a missing value, but unlike "" it makes its row a row.
_ERROR = None
# The row and column of each one's first and last cell.
_MergedRanges = list[tuple[tuple[int, int], tuple[int, int]]]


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


def spreadsheet_table(source: Source, request: Request) -> Table:
    request.used.add("sheet")
    try:
        sheets = _filled_sheets(source, request)
    except CalamineError as error:
        remedy = "Save it again as .xlsx, without a password, or as CSV."
        raise InputError(f"the workbook can't be read ({error})", remedy, file=source.name) from None
    choices = [name for name, sheet in sheets.items() if sheet.fits] or list(sheets)
    if len(choices) > 1:
        cause = f"the rows could be on any of the sheets {listed(choices, 25)}"
        raise WhichRowsError(cause, "Pick one with --sheet NAME.", file=source.name)
    if not choices:
        return Sheet(source.name, [], Layout(), request)
    return sheets[choices[0]]


def sheet_names(source: Source) -> list[str]:
    """Nothing for a file that is no workbook."""
    try:
        with open(source.path, "rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    except CalamineError:
        return []


def _filled_sheets(source: Source, request: Request) -> dict[str, Sheet]:
    with open(source.path, "rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = _wanted_sheets(workbook.sheet_names, request.sheet, source.name)
    layouts, closed_up = surveyed(Archive(source), names) if source.magic.startswith(b"PK") else ({}, None)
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
