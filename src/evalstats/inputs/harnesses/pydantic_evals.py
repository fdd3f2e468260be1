"""A pydantic-evals EvaluationReport as JSON: the cases that ran, and apart from them those whose task raised."""

from typing import Any

from msgspec import Struct

from evalstats.base.paths import value_at
from evalstats.base.wording import counted
from evalstats.inputs.harnesses.directions import HIGHER
from evalstats.inputs.harnesses.log import NO_SAMPLES, Log, default_columns, validated
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Profile, Row, Table, list_table
from evalstats.model.notes import Code, Note

_RESULTS = ("assertions", "scores", "labels")
_ALWAYS = {"name", "inputs", "expected_output"}
_ABSENT = object()


class _Result(Struct):
    value: Any
    reason: Any = None


class _Case(Struct):
    name: str
    inputs: Any = None
    expected_output: Any = None
    output: Any = None
    # Set when the cases were repeated; `name` then numbers the repeats.
    source_case_name: str | None = None
    assertions: dict[str, _Result] = {}
    scores: dict[str, _Result] = {}
    labels: dict[str, _Result] = {}
    evaluator_failures: list[Any] = []

    @property
    def passed(self) -> bool | None:
        if any(result.value is False for result in self.assertions.values()):
            return False
        # An evaluator that raised might have failed the case.
        is_whole = self.assertions and not self.evaluator_failures
        return True if is_whole and all(result.value is True for result in self.assertions.values()) else None


class _Report(Struct):
    cases: list[Any]
    failures: list[Any] = []


class _Values(dict[str, Any]):
    """Each result's value by its name. The report's own paths, NAME.value and NAME.reason, work too."""

    def __init__(self, results: dict[str, Row]) -> None:
        super().__init__({name: result["value"] for name, result in results.items()})
        self._results = results

    def __contains__(self, path: object) -> bool:
        return value_at(self._results, str(path), _ABSENT) is not _ABSENT

    def __missing__(self, path: str) -> Any:
        return value_at(self._results, path)


def _is_document(document: Row) -> bool:
    if "name" not in document or not isinstance(document.get("cases"), list):
        return False
    if document["cases"]:
        first, keys = document["cases"][0], {*_ALWAYS, *_RESULTS}
    else:
        first, keys = value_at(document, "failures.0"), {*_ALWAYS, "error_message"}
    return (isinstance(first, dict) and first.keys() >= keys) or document["cases"] == document.get("failures") == []


def _read_document(file: Table) -> Table:
    report = validated(file.first_row(), _Report, file)
    origin = list_table(file.name, report.cases + report.failures, "case")
    records = [(position, row, validated(row, _Case, origin, position)) for position, row in origin.rows()]
    if not records:
        raise origin.error(NO_SAMPLES, "Check that the dataset has cases.")
    cases = [case for *_, case in records]
    # The cases in which the task raised have no results at all.
    finished = cases[: len(report.cases)]
    has_score = not finished or any(case.assertions for case in finished)
    rows = [
        (position, row | _columns(case, row) | ({"score": case.passed} if has_score else {}))
        for position, row, case in records
    ]

    assertions, scores, labels = (
        list(dict.fromkeys(f"{group}.{name}" for case in finished for name in getattr(case, group)))
        for group in _RESULTS
    )
    defaults = default_columns("id", "gold", "pred")
    if has_score or scores:
        defaults["score"] = "score" if has_score else scores[0]
    profile = Profile(
        defaults,
        has_attempts=any(case.source_case_name for case in cases),
        meaning_of=lambda column, _: HIGHER if column.startswith("assertions.") else None,
    )
    log = Log(origin, READER.name, lambda: rows, profile)
    if assertions:
        log.name_scores("whether all of a case's assertions passed", assertions + scores + labels)
    elif scores:
        log.name_scores(scores[0], scores[1:] + labels)
    if report.failures:
        log.remark("A case whose task raised is missing; --invalid skip leaves it out, as pydantic-evals does.")
    return log


def notes_on_cases(document: Row, name: str) -> list[Note]:
    failures = document.get("failures")
    if not (failures and isinstance(failures, list) and _is_document(document)):
        return []
    message = f"{name}: --rows cases leaves out {counted(len(failures), 'case')} in which the task raised."
    return [Code.HARNESS_ERRORS.note(f"{message} Without --rows, those are missing answers.")]


def _columns(case: _Case, row: Row) -> Row:
    results = case.assertions | case.scores | case.labels
    return {
        "id": case.source_case_name or case.name,
        "input": case.inputs,
        "gold": case.expected_output,
        "pred": case.output,
        **{group: _Values(row.get(group, {})) for group in _RESULTS},
        "reasons": {name: result.reason for name, result in results.items() if result.reason},
    }


READER = LogReader("a pydantic-evals report", _is_document, form=Form.DOCUMENT, read=_read_document)
