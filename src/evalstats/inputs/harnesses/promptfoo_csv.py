"""promptfoo's CSV export: a row for each test, with its variables and then columns for each prompt and provider."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from evalstats.base.cells import text_of
from evalstats.base.wording import counted, quoted
from evalstats.inputs.grid import Grid
from evalstats.inputs.harnesses import promptfoo
from evalstats.inputs.harnesses.promptfoo_v2 import output_in
from evalstats.inputs.header import names_in
from evalstats.inputs.table import Row, RowTable, Table

_AFTER_OUTPUT = ["Status", "Score", "Named Scores"]
_DETAIL = re.compile(r"Metric: .*|Grader Reason|Comment", re.DOTALL)
_HEADING = re.compile(r"\[(.*?)\] (.*)", re.DOTALL)
_FAILURE_REASONS = {"PASS": 0, "FAIL": 1, "ERROR": promptfoo.FAILED_BY_ERROR}
# Older versions pack a result into one cell: "[FAIL] (0.50, name: 1.00)", the output, and "Fail Reason: …".
_PACKED = re.compile(r"\[(PASS|FAIL|ERROR)\] \(([^,\n]*)(.*)\)(?:\n\n|\Z)")
_PACKED_SCORE = re.compile(r", ([^,]+): ([^,:]+)")
_PACKED_REASON = re.compile(r"(.*)\n\n *(?:Pass|Fail) Reason: ?(.*)", re.DOTALL)
# The apostrophe that keeps a spreadsheet from running text as a formula.
_FORMULA_GUARD = re.compile(r"\A'(?=\s*[-+=@])")


def from_grid(grid: Grid) -> Table | None:
    header = next((names_in(cells) for _, cells in _records(grid)), [])
    groups = _unpacked_groups(header) or _packed_groups(header, grid)
    if not groups:
        return None
    tests = [(line, _fitted(cells, header, grid, line)) for line, cells in islice(_records(grid), 1, None)]
    results = [
        (line, result | {"testIdx": index})
        for index, (line, cells) in enumerate(tests)
        for result in _results(header, cells, groups, grid, line)
    ]
    origin = RowTable(grid.name, lambda: results, grid.unit)
    origin.notes = grid.notes
    copies = Counter(tuple(cells[: groups[0].start]) for _, cells in tests)
    # Without assertions to tell tests apart, only copies of every test alike are taken for --repeat.
    repeat = math.gcd(*copies.values()) if len(copies) > 1 else 1
    log = promptfoo.from_rows(origin, repeat)
    if any(count > repeat for count in copies.values()):
        log.remark("Some tests look alike without their assertions, so they pair in order. The JSON export has those.")
    for group in groups if len(groups) > 1 else ():
        log.withhold(header[group.start], "--where provider=NAME or --where prompt=LABEL")
    return log


def _records(grid: Grid) -> Iterator[tuple[int, list[str]]]:
    """The header too. Not the grid's own rows, since the header repeats its names for each system."""
    for lines, rows in grid.row_groups():
        for line, row in zip(lines, rows, strict=True):
            if not grid.is_blank(row):
                yield line, [_FORMULA_GUARD.sub("", text_of(cell)) for cell in row]


def _unpacked_groups(header: list[str]) -> list[range]:
    """The columns of each system, starting with its output."""
    groups = []
    for start in range(len(header)):
        end = start + 1 + len(_AFTER_OUTPUT)
        if header[start + 1 : end] == _AFTER_OUTPUT:
            groups.append(range(start, end + len(list(takewhile(_DETAIL.fullmatch, header[end:])))))
    return groups


def _packed_groups(header: list[str], grid: Grid) -> list[range]:
    starts = [index for index, name in enumerate(header) if _HEADING.fullmatch(name)]
    first = (cell for _, cells in islice(_records(grid), 1, 2) for cell in cells)
    return [range(start, start + 1) for start in starts] if starts and any(map(_PACKED.match, first)) else []


def _fitted(cells: list[str], header: list[str], grid: Grid, line: int) -> list[str]:
    if len(cells) < len(header) or len(names_in(cells)) > len(header):
        cause = f"the row has {counted(len(cells), 'cell')} where the header has {len(header)}"
        raise grid.error(cause, "Export the run again, as JSON if it stays so.", line)
    return cells[: len(header)]


def _results(header: list[str], cells: list[str], groups: list[range], grid: Grid, line: int) -> Iterator[Row]:
    """A test's results, as the JSON export has them, with the columns that the file has for each."""
    variables = {header[index]: cells[index] for index in range(groups[0].start) if cells[index]}
    description = variables.pop("Description", None) if header[0] == "Description" else None
    shared: Row = {
        header[index]: cells[index] for index in (*range(groups[0].start), *range(groups[-1].stop, len(header)))
    }
    shared |= {"vars": variables, "testCase": {"description": description, "vars": variables}}
    # A prompt that a test leaves out has empty cells.
    filled = {position: group for position, group in enumerate(groups) if any(cells[index] for index in group)}
    if not filled:
        raise grid.error("the row has no result", "Remove it, or export the run again.", line)
    for position, group in filled.items():
        heading, output = header[group.start], cells[group.start]
        own: Row = {header[index]: cells[index] for index in group}
        if len(group) == 1:
            output, own = _unpacked(output)
        if own["Status"] not in _FAILURE_REASONS:
            cause = f"the status of {quoted(heading)} is {quoted(own['Status'])}, not PASS, FAIL or ERROR"
            raise grid.error(cause, "Mend it, or export the run again.", line)
        yield shared | _result(heading, output, own) | {"promptIdx": position}


def _unpacked(cell: str) -> tuple[str, Row]:
    """The output, and the columns that later versions have beside it."""
    head = _PACKED.match(cell)
    if head is None:
        return "", {"Status": cell}
    graded = _PACKED_REASON.fullmatch(cell, head.end())
    output, reason = graded.groups() if graded else (cell[head.end() :], "")
    # The oldest call an error FAIL, but give it no reason.
    status = "ERROR" if head[1] == "FAIL" and not graded else head[1]
    columns = {"Status": status, "Score": head[2], "Named Scores": json.dumps(dict(_PACKED_SCORE.findall(head[3])))}
    return output_in(output, [reason]), columns


def _result(heading: str, output: str, own: Row) -> Row:
    named = _HEADING.fullmatch(heading)
    provider, label = named.groups() if named else ("", heading)
    is_error = own["Status"] == "ERROR"
    return own | {
        "prompt": {"label": label},
        "provider": {"id": provider},
        "response": None if is_error else {"output": output},
        "success": own["Status"] == "PASS",
        "failureReason": _FAILURE_REASONS[own["Status"]],
        "score": own["Score"],
        # JSON text, which a dotted path enters.
        "namedScores": own["Named Scores"],
    }
