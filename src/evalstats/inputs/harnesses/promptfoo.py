"""The results that promptfoo writes as JSON, JSONL or CSV: one for each test, prompt and provider."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any

from msgspec import Struct, field

from evalstats.base.cells import text_of
from evalstats.base.paths import value_at
from evalstats.base.wording import counted, numbered, quoted
from evalstats.inputs.grid import Grid, names_in
from evalstats.inputs.harnesses.directions import HIGHER, looked_up
from evalstats.inputs.harnesses.log import (
    NO_SAMPLES,
    SYSTEM,
    Log,
    checksum,
    default_columns,
    has,
    short_id,
    system_names,
    validated,
    without_results,
)
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Profile, Row, RowTable, Table, list_table

_ALWAYS = {"testIdx", "promptIdx", "testCase", "prompt", "provider", "success", "score", "namedScores"}
_FAILED_BY_ERROR = 2
_DIRECTIONS = {HIGHER: r"weighted_score gradingResult\.(pass|score) gradingResult\.componentResults.+\.pass"}
# With the CSV export's columns.
_RESULT = re.compile(
    r"pred|success|pass|score|weighted_score|namedScores|gradingResult|Status|Score|Named Scores|Metric: .*"
)
_SPENT = ("latencyMs", "cost", "tokenUsage")
_OUT_OF_TIME = "Evaluation exceeded max duration"


class _Options(Struct):
    repeat: int | None = None


class _Test(Struct):
    description: Any = None
    vars: dict[str, Any] | None = None
    assertions: Any = field(default=None, name="assert")
    options: _Options | None = None


class _Prompt(Struct):
    raw: Any = None
    label: str | None = None


class _Provider(Struct):
    id: str | None = None
    label: str | None = None


class _Response(Struct):
    output: Any = None


class _Result(Struct, rename="camel"):
    test_idx: int
    prompt_idx: int
    test_case: _Test
    prompt: _Prompt
    provider: _Provider
    success: bool
    score: Any = None
    response: _Response | None = None
    error: Any = None
    failure_reason: int | None = None
    grading_result: Any = None

    @property
    def is_error(self) -> bool:
        # `error` also explains a failed assertion, and older versions give no reason.
        if self.failure_reason:
            return self.failure_reason == _FAILED_BY_ERROR
        return not self.success and bool(self.error) and not self.grading_result


class _Stats(Struct):
    successes: int
    failures: int
    errors: int = 0


class _Summary(Struct):
    results: list[Any]
    stats: _Stats
    table: Any = None


def _is_document(document: Row) -> bool:
    summary = _summary_in(document)
    has_stats = all(value_at(summary, f"stats.{key}") is not None for key in ("successes", "failures", "tokenUsage"))
    return has_stats and {"version", "results"} <= summary.keys() and ("timestamp" in summary or "table" in summary)


def _summary_in(document: Row) -> Row:
    """The command wraps the summary, and the Node library does not."""
    inner = document.get("results")
    return inner if isinstance(inner, dict) else document


def _read_document(file: Table) -> Table:
    document = file.first_row() or {}
    summary = validated(_summary_in(document), _Summary, file)
    origin = list_table(file.name, summary.results)
    if summary.table is not None:
        origin = list_table(file.name, _results_in_table(summary.table, origin))
    repeat = validated(document.get("runtimeOptions") or {}, _Options, origin).repeat
    return _read_rows(origin, repeat, summary.stats.successes + summary.stats.failures + summary.stats.errors)


def _read_rows(origin: Table, repeat: int | None = None, total: int = 0) -> Log:
    records = [(line, row, validated(row, _Result, origin, line)) for line, row in origin.rows()]
    if not records:
        raise origin.error(NO_SAMPLES, "Check that the config has tests, and let the run finish.")
    # Results stand in the order in which they finished, which must not decide which system is first.
    records.sort(key=lambda record: (record[2].test_idx, record[2].prompt_idx))
    results = [result for *_, result in records]
    tests = {result.test_idx: result.test_case for result in results}
    ids = _ids(tests, repeat)
    systems = _systems(results)

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row, result in records:
            own = row | systems[result.prompt_idx] | _columns(result) | {"id": ids[result.test_idx]}
            yield line, without_results(own, filter(_RESULT.fullmatch, own), _SPENT) if result.is_error else own

    has_attempts, partial = len(set(ids.values())) < len(ids), _why_partial(results, tests, total)
    profile = Profile(
        default_columns("id", "pred", "score"),
        SYSTEM,
        has_attempts,
        partial,
        meaning_of=lambda column, _: looked_up(column, _DIRECTIONS),
        orders_systems=True,
    )
    log = Log(origin, DOCUMENT.name, rows, profile)
    if has_attempts:
        log.remark("Tests with the same variables and assertions are repeats of one test.")
    return log


def _why_partial(results: list[_Result], tests: dict[int, _Test], total: int) -> str | None:
    if len(results) < total:
        return f"The file has only {len(results):,} of the run's {total:,} results."
    if any(result.is_error and str(result.error).startswith(_OUT_OF_TIME) for result in results):
        return "The run reached its time limit before every test had run."
    if len(tests) <= max(tests):
        return f"The file has results for only {len(tests):,} of at least {max(tests) + 1:,} tests."
    return None


def _columns(result: _Result) -> Row:
    return {
        "input": result.prompt.raw,
        "pred": result.response.output if result.response else None,
        "score": result.success,
        "weighted_score": result.score,
    }


def _systems(results: list[_Result]) -> dict[int, Row]:
    """promptIdx numbers the pairs of a prompt and a provider, even those whose labels are alike."""
    labels = {
        result.prompt_idx: (result.prompt.label or "", result.provider.label or result.provider.id or "")
        for result in sorted(results, key=lambda result: result.prompt_idx)
    }
    return {
        index: {"prompt": prompt, "provider": provider, SYSTEM: name}
        for (index, (prompt, provider)), name in zip(labels.items(), system_names(list(labels.values())), strict=True)
    }


def _ids(tests: dict[int, _Test], run_repeat: int | None) -> dict[int, str]:
    """An id for each testIdx. Every repeat has a testIdx of its own, and only its content shows what it repeats."""
    names = _names(tests)
    items: dict[int, tuple[str, int]] = {}
    copies = Counter[str]()
    for index, test in tests.items():
        # An export may be stripped of variables, and then different tests look alike.
        repeat = (test.options and test.options.repeat) or run_repeat or (len(tests) if test.vars else 1)
        items[index] = (names[index], copies[names[index]] // max(repeat, 1))
        copies[names[index]] += 1
    distinct = dict.fromkeys(items.values())
    ids = dict(zip(distinct, numbered(name for name, _ in distinct), strict=True))
    return {index: ids[item] for index, item in items.items()}


def _names(tests: dict[int, _Test]) -> dict[int, str]:
    """From the content, so that two runs still pair rightly after tests were added or moved."""
    contents = {
        index: (_name(test), json.dumps([test.description, test.vars, test.assertions], sort_keys=True))
        for index, test in tests.items()
    }
    namesakes = Counter(name for name, _ in set(contents.values()))
    # Assertions count only where they must, so that fixing one doesn't make a test another.
    return {
        index: name if namesakes[name] == 1 else f"{name} {checksum(content)}"
        for index, (name, content) in contents.items()
    }


def _name(test: _Test) -> str:
    variables = ", ".join(f"{key}={text_of(value)}" for key, value in sorted((test.vars or {}).items()))
    return short_id(": ".join(filter(None, [text_of(test.description), variables])) or "test")


class _Grade(Struct, rename="camel"):
    reason: str | None = None
    component_results: "list[_Grade | None] | None" = None

    @property
    def reasons(self) -> list[str]:
        return [grade.reason for grade in (self, *(self.component_results or ())) if grade and grade.reason]


class _Cell(Struct, rename={"passed": "pass", "grade": "gradingResult"}):
    passed: bool
    text: Any = None
    prompt: Any = None
    grade: _Grade | None = None


class _TableRow(Struct):
    outputs: list[Row | None]
    vars: list[Any] = []
    description: Any = None
    test: Row | None = None


class _Column(Struct):
    label: str | None = None
    display: str | None = None
    provider: str | None = None


class _Head(Struct):
    prompts: list[_Column]
    vars: list[str] = []


class _Table(Struct):
    head: _Head
    body: list[_TableRow | None]


def _results_in_table(table: Any, origin: Table) -> list[Row]:
    """In version 2 of the JSON, only the table says which test a result belongs to. Each cell becomes a result."""
    checked = validated(table, _Table, origin)
    results: list[Row] = []
    for test_index, test in enumerate(checked.body):
        if test is None:
            continue
        if len(test.outputs) > len(checked.head.prompts):
            raise origin.error(f"test {test_index + 1} has more outputs than the run has prompts", "Export it again.")
        variables = dict(zip(checked.head.vars, test.vars, strict=False))
        case = {"description": test.description, "vars": variables} | (test.test or {})
        shared = {"testIdx": test_index, "testCase": case, "vars": case["vars"]}
        for prompt_index, (column, output) in enumerate(zip(checked.head.prompts, test.outputs, strict=False)):
            if output is not None:
                cell = validated(output, _Cell, origin, len(results) + 1)
                results.append(output | shared | {"promptIdx": prompt_index} | _result_of_cell(cell, column))
    return results


def _result_of_cell(cell: _Cell, column: _Column) -> Row:
    result = {
        "prompt": {"raw": cell.prompt, "label": column.label or column.display},
        "provider": {"id": column.provider},
        "success": cell.passed,
    }
    if cell.passed:
        return result | {"response": {"output": cell.text}}
    if cell.grade is None:
        return result | {"error": cell.text or "no output"}
    return result | {"response": {"output": _without_reasons(str(cell.text), cell.grade.reasons)}}


def _without_reasons(text: str, reasons: Iterable[str]) -> str:
    """A failed cell shows why it failed above the output, and again in place of an empty one."""
    for reason in reasons:
        if text.startswith(prefix := f"{reason}\n---\n"):
            text = text.removeprefix(prefix)
            if text == reason:
                return ""
    return text


_AFTER_OUTPUT = ["Status", "Score", "Named Scores"]
_DETAIL = re.compile(r"Metric: .*|Grader Reason|Comment", re.DOTALL)
_HEADING = re.compile(r"\[(.*?)\] (.*)", re.DOTALL)
_FAILURE_REASONS = {"PASS": 0, "FAIL": 1, "ERROR": _FAILED_BY_ERROR}
# Older versions pack a result into one cell: "[FAIL] (0.50, name: 1.00)", the output, and "Fail Reason: …".
_PACKED = re.compile(r"\[(PASS|FAIL|ERROR)\] \(([^,\n]*)(.*)\)(?:\n\n|\Z)")
_PACKED_SCORE = re.compile(r", ([^,]+): ([^,:]+)")
_PACKED_REASON = re.compile(r"(.*)\n\n *(?:Pass|Fail) Reason: ?(.*)", re.DOTALL)
# The apostrophe that keeps a spreadsheet from running text as a formula.
_FORMULA_GUARD = re.compile(r"\A'(?=\s*[-+=@])")


def from_grid(grid: Grid) -> Table | None:
    """The CSV export has a row for each test: its variables, then columns for each prompt and provider."""
    header = next((names_in(cells) for _, cells in _records(grid)), [])
    groups = _unpacked_groups(header) or _packed_groups(header, grid)
    if not groups:
        return None
    tests = [(line, _fitted(cells, header, grid, line)) for line, cells in islice(_records(grid), 1, None)]
    results = [
        (line, result | {"testIdx": index})
        for index, (line, cells) in enumerate(tests)
        for result in _results_in_row(header, cells, groups, grid, line)
    ]
    origin = RowTable(grid.name, lambda: results, grid.unit)
    origin.notes = grid.notes
    copies = Counter(tuple(cells[: groups[0].start]) for _, cells in tests)
    # Without assertions to tell tests apart, only copies of every test alike are taken for --repeat.
    repeat = math.gcd(*copies.values()) if len(copies) > 1 else 1
    log = _read_rows(origin, repeat)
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


def _results_in_row(header: list[str], cells: list[str], groups: list[range], grid: Grid, line: int) -> Iterator[Row]:
    """A test's results, as the JSON export has them, with the columns that the file has for each."""
    variables = {header[index]: cells[index] for index in range(groups[0].start) if cells[index]}
    description = variables.pop("Description", None) if header[0] == "Description" else None
    outside = (*range(groups[0].start), *range(groups[-1].stop, len(header)))
    shared: Row = {header[index]: cells[index] for index in outside}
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
            raise grid.error(cause, "Fix it, or export the run again.", line)
        yield shared | _result_of_columns(heading, output, own) | {"promptIdx": position}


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
    return _without_reasons(output, [reason]), columns


def _result_of_columns(heading: str, output: str, own: Row) -> Row:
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


DOCUMENT = LogReader("promptfoo results", _is_document, form=Form.DOCUMENT, read=_read_document)
ROWS = LogReader("promptfoo results", has(*_ALWAYS), form=Form.JSON, read=_read_rows)
