"""A DeepEval test run as it saves one, or the result of its evaluate() as JSON."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from evalstats.base.cells import text_of
from evalstats.base.paths import value_at
from evalstats.base.wording import numbered
from evalstats.inputs.harnesses.directions import DEEPEVAL, HIGHER, UNKNOWN, looked_up
from evalstats.inputs.harnesses.log import Log, default_columns, short_id, validated, without_results
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Profile, Row, Table, list_table
from evalstats.model.roles import LoggedScore

_LISTS = ("testCases", "conversationalTestCases", "test_results")
# What DeepEval and pytest make of a case's position: test_case_3, test_answer[golden3].
_POSITIONAL_NAME = re.compile(r"test_case_[0-9]+$|\[[A-Za-z_]+[0-9]+\]$")
_CAPITAL = re.compile(r"[A-Z]")


class _Metric(Struct):
    name: str
    score: float | None = None
    success: bool | None = None
    error: Any = None
    flaky: bool = False
    threshold: float | None = None

    @property
    def direction(self) -> int:
        """The side of its threshold on which it passes, or 0 where this case doesn't show that."""
        if self.error or self.success is None or self.score is None or self.threshold in (None, self.score):
            return 0
        return 1 if (self.score > (self.threshold or 0)) == self.success else -1


class _Turn(Struct):
    content: Any = None


class _Case(Struct):
    name: str | None = None
    input: Any = None
    scenario: Any = None
    turns: list[_Turn] | None = None
    actual_output: Any = None
    expected_output: Any = None
    success: bool | None = None
    metrics_data: list[_Metric] | None = None

    @property
    def question(self) -> Any:
        return self.input or self.scenario or (self.turns[0].content if self.turns else None)

    @property
    def metrics(self) -> dict[str, _Metric]:
        metrics = self.metrics_data or []
        return dict(zip(numbered(metric.name for metric in metrics), metrics, strict=True))

    @property
    def passed(self) -> bool | None:
        """DeepEval fails a case whose metric raised, which says nothing about the answer."""
        # A flaky metric has no say in a case's success.
        failed = [metric for metric in self.metrics_data or () if metric.success is False and not metric.flaky]
        return None if failed and all(metric.error for metric in failed) else self.success


def _is_document(document: Row) -> bool:
    return any(
        isinstance(case, dict) and {"name", "success"} <= case.keys() and {"metricsData", "metrics_data"} & case.keys()
        for case in _cases_in(document)
    )


def _cases_in(document: Row) -> list[Any]:
    # .latest_test_run.json wraps the run.
    lists = [value_at(document.get("testRunData", document), key) for key in _LISTS]
    return [case for cases in lists if isinstance(cases, list) for case in cases]


def _read_document(file: Table) -> Table:
    origin = list_table(file.name, _cases_in(file.first_row() or {}), "case")
    originals = dict(origin.rows())
    cases = [validated(_in_snake_case(row), _Case, origin, position) for position, row in originals.items()]
    rows = [
        (position, _without_errors(row, case) | _columns(case) | {"id": case_id})
        for (position, row), case, case_id in zip(originals.items(), cases, _ids(cases), strict=True)
    ]
    profile = Profile(default_columns("id", "gold", "pred", "score"), meaning_of=_meaning_of)
    log = Log(origin, READER.name, lambda: rows, profile)
    names = dict.fromkeys(metric for case in cases for metric in case.metrics)
    log.name_scores("whether a case passed", [f"{group}.{name}" for group in ("metrics", "passed") for name in names])
    return log


def _meaning_of(column: str, rows: Iterable[Row]) -> LoggedScore | None:
    group, _, name = column.partition(".")
    if group != "metrics":
        return HIGHER if group == "passed" else None
    if known := looked_up(name, DEEPEVAL):
        return known
    metrics = (validated(_in_snake_case(row), _Case).metrics.get(name) for row in rows)
    directions = {metric.direction for metric in metrics if metric} - {0}
    return LoggedScore(direction=directions.pop(), bounds=(0, 1)) if len(directions) == 1 else UNKNOWN


def _in_snake_case(row: Row) -> Row:
    """A saved run has its keys in camel case, and a result doesn't."""
    return {_CAPITAL.sub(r"_\g<0>", key).lower(): cell for key, cell in row.items()}


def _without_errors(row: Row, case: _Case) -> Row:
    """DeepEval writes false for a metric that raised, and for its case."""
    if not any(metric.error for metric in case.metrics_data or ()):
        return row
    key = "metricsData" if row.get("metricsData") else "metrics_data"
    metrics = [without_results(metric, ["success", "score"]) if metric.get("error") else metric for metric in row[key]]
    return row | {"success": case.passed, key: metrics}


def _columns(case: _Case) -> Row:
    return {
        "input": case.question,
        "gold": case.expected_output,
        "pred": case.actual_output,
        "score": case.passed,
        "metrics": {name: None if metric.error else metric.score for name, metric in case.metrics.items()},
        "passed": {name: None if metric.error else metric.success for name, metric in case.metrics.items()},
    }


def _ids(cases: list[_Case]) -> list[str]:
    """A name that someone gave to one case; else its input, so that two runs pair rightly in any order."""
    uses = Counter(case.name for case in cases)
    own = {name for name, count in uses.items() if name and count == 1 and not _POSITIONAL_NAME.search(name)}
    names = [case.name if case.name in own else case.question or case.name for case in cases]
    return list(numbered(short_id(text_of(name)) or "case" for name in names))


READER = LogReader("a DeepEval run", _is_document, form=Form.DOCUMENT, read=_read_document)
