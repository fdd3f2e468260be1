"""The results that `promptfoo eval --output` writes, as JSON or JSONL: one for each test, prompt and provider."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from evalstats.base.cells import text_of
from evalstats.base.paths import value_at
from evalstats.base.wording import numbered
from evalstats.inputs.harnesses import promptfoo_v2
from evalstats.inputs.harnesses.directions import HIGHER, looked_up
from evalstats.inputs.harnesses.log import (
    SYSTEM,
    Log,
    checksum,
    no_samples,
    offering,
    shaped,
    short_id,
    system_names,
    without_results,
)
from evalstats.inputs.table import Profile, Row, RowTable, Table

_ALWAYS = {"testIdx", "promptIdx", "testCase", "prompt", "provider", "success", "score", "namedScores"}
FAILED_BY_ERROR = 2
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
            return self.failure_reason == FAILED_BY_ERROR
        return not self.success and bool(self.error) and not self.grading_result


class _Stats(Struct):
    successes: int
    failures: int
    errors: int = 0


class _Summary(Struct):
    results: list[Any]
    stats: _Stats
    table: Any = None


def is_row(row: Row) -> bool:
    return row.keys() >= _ALWAYS


def is_document(document: Row) -> bool:
    summary = _summary_in(document)
    has_stats = all(value_at(summary, f"stats.{key}") is not None for key in ("successes", "failures", "tokenUsage"))
    return has_stats and {"version", "results"} <= summary.keys() and ("timestamp" in summary or "table" in summary)


def _summary_in(document: Row) -> Row:
    """The command wraps the summary, and the Node library does not."""
    inner = document.get("results")
    return inner if isinstance(inner, dict) else document


def from_document(file: Table) -> Table:
    document, name = file.first_row() or {}, file.name
    origin: Table = RowTable(name, lambda: enumerate(results, 1))
    summary = shaped(_summary_in(document), _Summary, origin)
    results = summary.results if summary.table is None else promptfoo_v2.results_in(summary.table, origin)
    repeat = shaped(document.get("runtimeOptions") or {}, _Options, origin).repeat
    return from_rows(origin, repeat, summary.stats.successes + summary.stats.failures + summary.stats.errors)


def from_rows(origin: Table, repeat: int | None = None, total: int = 0) -> Log:
    records = [(line, row, shaped(row, _Result, origin, line)) for line, row in origin.rows()]
    if not records:
        raise no_samples(origin, "Check that the config has tests, and let the run finish.")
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
        offering("id", "pred", "score"),
        SYSTEM,
        has_attempts,
        partial,
        meaning_of=lambda column, _: looked_up(column, _DIRECTIONS),
        orders_systems=True,
    )
    log = Log(origin, "promptfoo results", rows, profile)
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
    # Assertions count only where they must, so that mending one doesn't make a test another.
    return {
        index: name if namesakes[name] == 1 else f"{name} {checksum(content)}"
        for index, (name, content) in contents.items()
    }


def _name(test: _Test) -> str:
    variables = ", ".join(f"{key}={text_of(value)}" for key, value in sorted((test.vars or {}).items()))
    return short_id(": ".join(filter(None, [text_of(test.description), variables])) or "test")
