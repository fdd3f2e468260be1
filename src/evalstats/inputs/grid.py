"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from evalstats.base.numbers import number_of
from evalstats.base.wording import counted, places, quoted
from evalstats.inputs.header import column_names, names_in
from evalstats.inputs.table import WHOLE_ROW, RowBlock, Table
from evalstats.inputs.totals import MOST_TOTALS, SAMPLE_ROWS, LastRows, Totals
from evalstats.model.notes import Code

GridRows = tuple[Sequence[int], list[list[Any]]]


class Grid(Table):
    has_header = True
    # Whether 1,250 is more likely a decimal than thousands.
    prefers_decimal_commas = False

    def __init__(self, name: str, top: Sequence[Sequence[Any]], header_index: int) -> None:
        super().__init__(name)
        self._header = list(top[header_index]) if top else []
        self._header_index = header_index
        self._names = column_names(top, header_index)
        self.columns = dict.fromkeys(name for name in self._names if name)
        self._totals: Totals | None = None
        titles = [names for row in top[:header_index] if (names := names_in(row))]
        if any(number_of(text) is not None for names in titles for text in names):
            message = f"{name}: {counted(len(titles), 'row')} above the header read as a title, numbers and all."
            self.notify(Code.TITLE_ROWS.note(message))

    @abstractmethod
    def row_groups(self) -> Iterator[GridRows]:
        """Every record from the first, with its line; an empty line is an empty record."""

    def cleaned(self, key: str, lines: Sequence[int], cells: list[Any]) -> list[Any]:
        return cells

    def is_blank(self, row: list[Any]) -> bool:
        return row.count("") == len(row) or not names_in(row)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        for key in keys:
            if self._names.count(key) > 1:
                raise self.error(f"two columns are named {key}", "Rename or remove one of them.")
        for lines, rows in self._without_totals(self._data_batches()):
            self._check_widths(lines, rows)
            yield RowBlock(lines, [self._column(key, lines, rows) for key in keys])

    def _data_batches(self) -> Iterator[GridRows]:
        above = self._header_index + 1
        for lines, rows in self.row_groups():
            if above:
                above, lines, rows = max(above - len(rows), 0), lines[above:], rows[above:]
            keep = [not self.is_blank(row) for row in rows]
            # With one column a row can equal the header by right: "pass" again.
            if len(self._names) > 1 and self._header in rows:
                keep = [kept and row != self._header for kept, row in zip(keep, rows, strict=True)]
            if not all(keep):
                lines, rows = list(compress(lines, keep)), list(compress(rows, keep))
            if rows:
                yield lines, rows

    def _without_totals(self, batches: Iterator[GridRows]) -> Iterator[GridRows]:
        """Holds back the latest rows, since any may be the last."""
        lines, rows, held = list[int](), list[list[Any]](), MOST_TOTALS + SAMPLE_ROWS
        for new_lines, new_rows in batches:
            lines, rows = [*lines, *new_lines], rows + new_rows
            if len(rows) > held:
                yield lines[:-held], rows[:-held]
                lines, rows = lines[-held:], rows[-held:]
        if rows:
            end = len(rows) - self._count_totals(lines, rows)
            yield lines[:end], rows[:end]

    def _count_totals(self, lines: list[int], rows: list[list[Any]]) -> int:
        def read_earlier() -> Iterator[list[list[Any]]]:
            for batch_lines, batch in self._data_batches():
                yield [row for line, row in zip(batch_lines, batch, strict=True) if line < lines[0]]

        if self._totals is None:
            self._totals = LastRows(rows, len(self._names), read_earlier, self.prefers_decimal_commas).totals()
        count, is_doubtful = self._totals
        if is_doubtful:
            cause = f"{quoted(', '.join(filter(None, names_in(rows[-count]))))} could be a total or an item"
            remedy = "If it is a total, delete it and any rows below. If it is an item, move it up to be the first."
            raise self.error(cause, remedy, lines[-count])
        if count:
            message = f"{self.name}: {places(self.unit, lines[-count:])} read as a total under the table, not as data."
            self.notify(Code.TOTAL_ROWS.note(message))
        return count

    def _column(self, key: str, lines: Sequence[int], rows: list[list[Any]]) -> list[Any]:
        if key == WHOLE_ROW:
            return [dict(zip(self._names, row, strict=False)) for row in rows]
        return self.cleaned(key, lines, list(map(itemgetter(self._names.index(key)), rows)))

    def _check_widths(self, lines: Sequence[int], rows: list[list[Any]]) -> None:
        if set(map(len, rows)) == {len(self._header)}:
            return
        for line, row in zip(lines, rows, strict=True):
            if len(row) < len(self._names) or len(names_in(row)) > len(self._header):
                cause = f"the row has {counted(len(row), 'cell')} where the header has {len(self._names)}"
                remedy = "Put double quotes around a cell that holds a comma or a line break, or mend the row."
                raise self.error(cause, remedy, line)
