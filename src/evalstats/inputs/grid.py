"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, zip_longest
from operator import itemgetter
from typing import Any

from evalstats.base.cells import VERDICTS, text_of
from evalstats.base.numbers import number_of
from evalstats.base.wording import counted, places, quoted
from evalstats.inputs.table import WHOLE_ROW, Request, RowBlock, Table
from evalstats.inputs.totals import MOST_TOTALS, SAMPLE_ROWS, LastRows, Totals
from evalstats.model.notes import Code
from evalstats.model.roles import USUAL_NAMES

GridRows = tuple[Sequence[int], list[list[Any]]]
HEADER_SEARCH_ROWS = 30
# What a spreadsheet makes of UTF-8's mark when it opens a CSV file as Latin-1.
_MISREAD_BOM = "ï»¿"
# Verdicts that are also usual names of a score column, and the words that go with them as verdicts.
_OPPOSITES = {"pass": "fail", "passed": "failed", "correct": "incorrect"}
_NEVER_VALUES = {"pred", "predicted", "prediction", *(name for name in chain(*USUAL_NAMES.values()) if "_" in name)}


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

    def _not_blank(self, rows: list[list[Any]]) -> list[bool]:
        return [not self.is_blank(row) for row in rows]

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
            keep = self._not_blank(rows)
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
                remedy = "Put double quotes around a cell that holds a comma or a line break, or fix the row."
                raise self.error(cause, remedy, line)


def names_in(row: Sequence[Any]) -> list[str]:
    """A row as column names, without the empty cells at its end."""
    names = [text_of(cell).removeprefix(_MISREAD_BOM).strip() for cell in row]
    while names and not names[-1]:
        names.pop()
    return names


def find_header(top: Sequence[Sequence[Any]], request: Request) -> tuple[int, bool]:
    """Which of the first rows is the header, below any title, and whether it has the wanted columns."""
    rows = [names_in(row) for row in top]
    fitting: list[int] = []
    for index, names in enumerate(rows):
        likely = _likely_names(names, rows[index + 1 :])
        readings = [names] if fitting and not likely else [names, column_names(top, index)]
        if not names or not any(request.fits([name for name in reading if name]) for reading in readings):
            continue
        # A row of data can look like a header: "pass" is a verdict as well as a column's name.
        is_widest = all(len(above) < len(names) for above in rows[:index])
        if index - 1 in fitting and likely - VERDICTS.keys():
            fitting[-1] = index
        elif is_widest or not any(map(_is_score, names)) or (likely and not fitting):
            fitting.append(index)
    if fitting:
        return max(fitting, key=lambda index: len(rows[index])), True
    widths = Counter(len(names) for names in rows if names)
    usual = widths.most_common(1)[0][0] if widths else 0
    return next((index for index, names in enumerate(rows) if len(names) >= usual), 0), False


def column_names(top: Sequence[Sequence[Any]], index: int) -> list[str]:
    """The header's names. An upper row of headings supplies those that are absent, and tells equal ones apart.

    >>> column_names([["id", "old", "", "new"], ["", "score", "ms", "score"]], 1)
    ['id', 'old.score', 'ms', 'new.score']
    """
    names = names_in(top[index]) if top else []
    upper = names_in(top[index - 1][: len(top[index])]) if index else []
    if sum(map(bool, upper)) < 2 or any(number_of(heading.rstrip("%")) is not None for heading in upper):
        return names
    counts, group, completed = Counter(names), "", []
    for heading, name in zip_longest(upper, names, fillvalue=""):
        # A heading stands over the first of its columns.
        group = heading or group
        completed.append(f"{group}.{name}" if group and name and counts[name] > 1 else name or heading)
    return completed


def _is_score(text: str) -> bool:
    return text.casefold() in VERDICTS or number_of(text) is not None


def _likely_names(names: list[str], below: list[list[str]]) -> set[str]:
    """The usual column names in a row that can hardly be values, given the cells under them."""
    likely = set()
    for column, name in enumerate(map(str.casefold, names)):
        cells = {row[column].casefold() for row in below if column < len(row)} - {""}
        if not cells or name in cells:
            continue
        # The digits tell a column of ids from a column of languages that starts with Indonesian.
        heads_ids = name == "id" and all(any(map(str.isdigit, cell)) for cell in cells)
        is_score_name = name == "score" or name in USUAL_NAMES["score"]
        heads_scores = is_score_name and all(map(_is_score, cells)) and _OPPOSITES.get(name) not in cells
        if heads_ids or heads_scores or name in _NEVER_VALUES:
            likely.add(name)
    return likely
