"""CSV and its relatives: commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice
from operator import itemgetter
from typing import Any

from evalstats.base import limits
from evalstats.base.decoding import LongLineError
from evalstats.base.errors import InputError
from evalstats.base.numbers import ambiguous_separator, number_of, with_decimal_point
from evalstats.base.wording import quoted
from evalstats.inputs.grid import HEADER_SEARCH_ROWS, Grid, GridRows, find_header
from evalstats.inputs.source import Source
from evalstats.inputs.table import BLOCK_ROWS, Request, RowBlock

_MARKDOWN_RULE = re.compile(r"\|(?: *:?-+:? *\|)+")
DELIMITERS = ",;\t|"


def delimited_table(source: Source, head: bytes, request: Request) -> "Delimited":
    """Read with the delimiter under which the first rows have the wanted columns, or else are most regular."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))

    def reading(delimiter: str) -> tuple[tuple[bool, bool, float, int], str, list[list[str]], int]:
        top: list[list[str]] = []
        with suppress(csv.Error):
            top.extend(islice(csv.reader(io.StringIO(head.decode()), delimiter=delimiter), HEADER_SEARCH_ROWS))
        index, fits = find_header(top, request)
        width = len(top[index]) if top else 0
        widths = Counter(len(row) for row in top[index:] if row)
        return (fits, width > 1, widths[width] / max(widths.total(), 1), width), delimiter, top, index

    _, delimiter, top, index = max(map(reading, DELIMITERS), key=lambda found: found[0])
    # People who type a space after each comma put it before quoted cells too.
    is_spaced = bool(top) and any(name.startswith(" ") for name in top[index][1:])
    if is_spaced:
        top[index] = next(csv.reader([delimiter.join(top[index])], delimiter=delimiter, skipinitialspace=True))
    return Delimited(source, top, index, delimiter, is_spaced)


class Delimited(Grid):
    def __init__(self, source: Source, top: list[list[str]], header_index: int, delimiter: str, spaced: bool) -> None:
        super().__init__(source.name, top, header_index)
        self._source = source
        self._delimiter = delimiter
        self._is_spaced = spaced
        self._has_decimal_commas: set[str] = set()
        self._has_plain_numbers: set[str] = set()
        # Each column's first number such as 1.250, and its first such as 1,250, with their lines.
        self._ambiguous_points: dict[str, tuple[int, str]] = {}
        self._ambiguous_commas: dict[str, tuple[int, str]] = {}
        self.prefers_decimal_commas = delimiter == ";"

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        yield from super().blocks(keys)
        # Semicolons speak for a decimal comma, but 980 or 0.5 beside 1,250 speaks against it.
        if doubtful := self._ambiguous_commas.keys() & (self._has_plain_numbers - self._has_decimal_commas):
            raise self._ambiguous(*self._ambiguous_commas[min(doubtful)])

    def is_blank(self, row: list[Any]) -> bool:
        if self._delimiter == "|" and _MARKDOWN_RULE.fullmatch("|".join(row)):
            return True
        # In a file of one column, "" is how an empty cell differs from an empty line.
        return not "".join(row).strip() and not (len(self._names) == 1 and row == [""])

    def _not_blank(self, rows: list[list[Any]]) -> list[bool]:
        # Usually every row starts with a filled cell, which is much quicker to check.
        if self._delimiter != "|" and all(rows) and all(map(str.strip, map(itemgetter(0), rows))):
            return [True] * len(rows)
        return super()._not_blank(rows)

    def row_groups(self) -> Iterator[GridRows]:
        lines = chain.from_iterable(io.StringIO(block.data.decode()) for block in self._source.text(self.notify))
        reader = csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._is_spaced)
        size = 1
        while True:
            start, rows = reader.line_num + 1, list[list[str]]()
            try:
                rows.extend(islice(reader, size))
            except csv.Error as error:
                raise self._explained(error, _starts(rows, start)[-1]) from None
            if not rows:
                return
            is_one_line_each = reader.line_num - start + 1 == len(rows)
            starts = range(start, start + len(rows)) if is_one_line_each else _starts(rows, start)[:-1]
            if self._delimiter == "\t" and not is_one_line_each:
                self._refuse_swallowed_rows(starts, rows)
            yield starts, rows
            # Long cells make for short batches.
            size = max(1, min(2 * size, BLOCK_ROWS, limits.MIB // (1 + sum(map(len, rows[-1])))))

    def _refuse_swallowed_rows(self, lines: Sequence[int], rows: list[list[str]]) -> None:
        """Many TSV files quote nothing, so a cell that merely starts with a quote can run on over whole rows."""
        for line, row in zip(lines, rows, strict=True):
            tabs = [text.count("\t") for text in "\t".join(row).split("\n")]
            if len(tabs) > 1 and set(tabs) == {len(self._header) - 1}:
                cause = f"a quote opens a cell that runs over {len(tabs)} lines, each of which could be a row"
                raise self.error(cause, "Save the file as CSV or JSONL, with such quotes escaped.", line)

    def _explained(self, error: csv.Error, line: int) -> InputError:
        remedy = 'Close it, and write a quote inside a quoted cell as two ("").'
        if "field limit" in str(error):
            cause = f"a quote is never closed, or {LongLineError(self.name, line).cause}"
        elif "end of data" in str(error):
            cause = "a quote is never closed"
        else:
            cause = "text follows a cell's closing quote"
            remedy = 'Put the whole cell in quotes, and write each quote inside it as two ("").'
        return self.error(cause, remedy, line)

    def cleaned(self, key: str, lines: Sequence[int], cells: list[Any]) -> list[Any]:
        """Decimal commas become points, unless the column leaves open whether a mark groups thousands."""
        if self._delimiter == ",":
            return cells
        with_points = {}
        for cell in dict.fromkeys(cells):
            mark = ambiguous_separator(cell)
            if mark == ".":
                self._ambiguous_points.setdefault(key, (lines[cells.index(cell)], cell))
            elif number := with_decimal_point(cell):
                with_points[cell] = number
                if not mark:
                    self._has_decimal_commas.add(key)
            elif key not in self._has_plain_numbers and number_of(cell):
                self._has_plain_numbers.add(key)
        if key in self._has_decimal_commas and key in self._ambiguous_points:
            raise self._ambiguous(*self._ambiguous_points[key])
        if with_points and key not in self._has_decimal_commas:
            cell = next(iter(with_points))
            if self._delimiter != ";" or key in self._ambiguous_points:
                raise self._ambiguous(lines[cells.index(cell)], cell)
            self._ambiguous_commas.setdefault(key, (lines[cells.index(cell)], cell))
        return [with_points.get(cell, cell) for cell in cells] if with_points else cells

    def _ambiguous(self, line: int, cell: str) -> InputError:
        cause = f"{quoted(cell)} is ambiguous: the mark could be a decimal one or separate thousands"
        return self.error(cause, "Save the column with decimal points and no thousands separators.", line)


def _starts(rows: list[list[str]], first: int) -> list[int]:
    """The line on which each row starts, and the line after the last."""
    return list(accumulate((1 + "".join(row).count("\n") for row in rows), initial=first))
