"""Text without columns: an item on each line of a file, or in each file of a folder."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from evalstats.base.cells import VERDICTS
from evalstats.base.errors import InputError
from evalstats.base.numbers import verdict_or_number
from evalstats.base.wording import quoted
from evalstats.inputs.delimited import DELIMITERS, delimited_table
from evalstats.inputs.folder import DATA_SUFFIXES, suffix_of
from evalstats.inputs.source import Source
from evalstats.inputs.table import Profile, Request, Row, RowTable, Table
from evalstats.model.notes import Code

_NAME = re.compile(r'"?[^\W\d][\w.-]*(?: [\w.-]+)?"?|')
_LINES_SEEN = 20


def from_lines(source: Source, head: bytes, request: Request) -> Table | None:
    """None for a file that has several columns, whether or not they are the wanted ones."""
    if not (column := request.bare_column) or suffix_of(Path(source.name)) in DATA_SUFFIXES:
        return None
    lines = head.decode().split("\n")[:_LINES_SEEN]
    if any(_is_table(lines, delimiter, request) for delimiter in DELIMITERS):
        return None
    first, *others = (line.strip().strip('"').lower() for line in lines)
    if request.fits([first]):
        if first != column and _may_be_an_item(first, others):
            remedy = f"If it is an item, put the line {column} above it. If it is a header, change it to {column}."
            raise InputError(f"{quoted(first)} could be a header or an item", remedy, file=source.name, line=1)
        return delimited_table(source, head, request)

    def rows() -> Iterator[tuple[int, Row]]:
        for block in source.text(table.notify):
            for line, text in enumerate(block.data.decode().split("\n")[:-1], block.first_line):
                yield line, {column: text}

    table = RowTable(source.name, rows, "line", Profile(is_plain_text=True))
    table.notify(Code.PLAIN_TEXT.note(f"{source.name} has no header, so each of its lines is an item, from the first."))
    return table


def _may_be_an_item(first: str, others: list[str]) -> bool:
    """A verdict such as pass also names a column, as it plainly does above numbers, true and false, or yes and no."""
    words = {line for line in others if verdict_or_number(line) is None} - {"", "yes", "no"}
    return first in words or (first in VERDICTS and bool(words))


def _is_table(lines: list[str], delimiter: str, request: Request) -> bool:
    """Under any title, a row of names. Unless they are the wanted ones, it is the first, and as wide as the rest."""
    rows = [line.split(delimiter) for line in lines if line.strip()]
    for row, below in zip(rows, [*rows[1:], None], strict=False):
        names = [cell.strip() for cell in row]
        is_above_a_table = row is rows[0] or not below or len(below) > 1
        is_header = len(row) > 1 and all(map(_NAME.fullmatch, names)) and is_above_a_table
        if is_header and request.fits([name.strip('"') for name in names]):
            return True
    # In prose a space follows the comma.
    is_regular = len(rows) > 1 and {len(row) for row in rows} == {len(rows[0])} != {1}
    return is_regular and all(_NAME.fullmatch(cell) and " " not in cell for cell in rows[0])


def from_files(folder: Path, files: Mapping[Path, str], column: str) -> Table:
    """`files` has each one's id."""

    def rows() -> Iterator[tuple[int, Row]]:
        for place, (path, name) in enumerate(files.items(), 1):
            text = b"".join(block.data for block in Source(path).text(table.notify)).decode()
            yield place, {"id": name, column: text.rstrip("\n")}

    table = RowTable(str(folder), rows, "file")
    table.first_row()
    return table
