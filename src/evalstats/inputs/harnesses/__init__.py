"""The registry of log readers, and the choice of one for a file or a folder."""

import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalstats.base.cells import plain
from evalstats.base.errors import InputError
from evalstats.base.plugins import blaming, load_plugin, plugin_error, plugin_names
from evalstats.inputs import json_document
from evalstats.inputs.folder import files_in
from evalstats.inputs.harnesses import batches, deepeval, exports, inspect_ai, lm_eval, promptfoo, pydantic_evals
from evalstats.inputs.harnesses.log import log_of, meaning_of_score, without_results
from evalstats.inputs.log_reader import Form, LogReader, NamedScores
from evalstats.inputs.source import Source
from evalstats.inputs.table import OneObject, Request, Row, RowTable, Table, list_table
from evalstats.model.notes import Code
from evalstats.model.roles import USUAL_NAMES, LoggedScore

# The first that recognises an input reads it. Plug-ins come after these.
READERS: Sequence[LogReader] = (
    inspect_ai.READER,
    promptfoo.DOCUMENT,
    pydantic_evals.READER,
    deepeval.READER,
    lm_eval.READER,
    promptfoo.ROWS,
    batches.OPENAI,
    batches.ANTHROPIC,
    exports.SWE_BENCH,
    exports.TAU2,
    exports.EVALPLUS,
    exports.OPENAI_OUTPUT_PAGE,
    exports.HARBOR_SUMMARY,
    exports.SWE_BENCH_SUMMARY,
    exports.HARBOR,
    exports.EVALSCOPE,
    exports.OLD_EVALSCOPE,
    exports.HELM,
    exports.HELM_PREDICTIONS,
    exports.LIGHTEVAL,
    exports.OPENAI_DASHBOARD,
    exports.OPENAI_OUTPUT_ITEMS,
    exports.AZURE,
    exports.BEDROCK,
    exports.RAGAS,
    exports.MLFLOW_TABLE,
    exports.MLFLOW_TRACES,
)
_HELM_STATS, _HARBOR_RESULT = "per_instance_stats.json", "result.json"


def reader_for(record: Row, forms: Collection[Form]) -> LogReader | None:
    return next((reader for reader in READERS if reader.form in forms and reader.recognises(record)), None)


def _read(reader: LogReader, table: Table) -> Table:
    return reader.read(table) if reader.read else log_of(reader, table)


def log_in_document(document: OneObject, request: Request) -> Table | None:
    record = document.first_row() or {}
    has_columns = request.fits(list(record))
    reader = reader_for(record, (Form.DOCUMENT, Form.JSON) if has_columns else list(Form))
    return _read(reader, document) if reader else _read_by_plugin(document)


def as_log(table: Table, request: Request) -> Table:
    """The log that these rows are, or else the rows themselves."""
    reader = reader_for(table.first_row() or {}, (Form.JSON, Form.TABLE) if table.is_json else (Form.TABLE,))
    if reader and reader.form is Form.JSON:
        return _read(reader, table)
    # An object that no reader took has been offered to all of them already.
    is_object = isinstance(table, OneObject | json_document.Entries)
    is_plain = is_object or request.rows is not None or request.fits(list(table.columns))
    if reader is None:
        # Looking for plug-ins takes time, which a file that has the columns is spared.
        return table if is_plain else _read_by_plugin(table) or table
    if is_plain:
        _note_own_score(reader, table, request)
    if table.is_json and reader.scores and reader.scores.results:
        table = _without_failed_results(reader.scores, table)
    return table if is_plain else _read(reader, table)


def _note_own_score(reader: LogReader, table: Table, request: Request) -> None:
    """Says so when a column such as `passed`, which no option named, is scored in place of the tool's scores."""
    own_scores = [column for column in table.columns if request.fits([column])]
    if own_scores and all(request.fits([name]) for name in USUAL_NAMES["score"]):
        message = (
            f"{table.name} looks like {reader.name}, but has a column {own_scores[0]}, so it was read as plain rows. "
            "For the tool's own scores, name them with --score, or rename that column."
        )
        table.notify(Code.HARNESS.note(message))


def _without_failed_results(scores: NamedScores, table: Table) -> Table:
    """A sample that errored has no score, even in an export that is read as plain rows."""

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in table.rows():
            yield line, without_results(row, scores.results) if scores.has_failed(row) else row

    cleaned = RowTable(table.name, rows, table.unit)
    cleaned.notes, cleaned.is_array = table.notes, table.is_array
    return cleaned


def meaning_in_plain_rows(column: str, first: Row) -> LoggedScore | None:
    """An export that is read as plain rows still has its tool's directions and bounds."""
    reader = reader_for(first, (Form.TABLE,))
    return meaning_of_score(reader.scores, column) if reader and reader.scores else None


def _read_by_plugin(table: Table) -> Table | None:
    """A broken plug-in gets a note, and the next one is tried."""
    for name in plugin_names(of_readers=True):
        try:
            if not isinstance(reader := load_plugin(name), LogReader):
                raise plugin_error(name, "it is no evalstats.extend.LogReader")
            with blaming(name, passes=()):
                is_recognised = reader.recognises(table.first_row() or {})
        except InputError as error:
            table.notify(Code.BROKEN_PLUGIN.note(f"{table.name} was read without a reader of logs, since {error}"))
            continue
        if is_recognised:
            rows = blaming(name)(partial(_plain_rows, reader))
            return log_of(replace(reader, rows=rows, why_partial=blaming(name)(reader.why_partial)), table)
    return None


def _plain_rows(reader: LogReader, record: Row) -> list[Row]:
    return [plain(dict(row)) for row in reader.rows(record)]


def run_in(folder: Path, open_file: Callable[[Path], Table], fits: Callable[[Sequence[str]], bool]) -> Table | None:
    """A HELM run or a Harbor job at any depth, whose other files are no rows."""
    if (stats := folder / _HELM_STATS).is_file():
        return open_file(stats)
    files = files_in(folder)
    jobs = [path.parent for path in files if path.name == _HARBOR_RESULT and _has_trials(path)]
    if len(jobs) > 1:
        cause = f"the folder holds {len(jobs)} Harbor jobs, and a folder is one run"
        remedy = f"Give one job, or several side by side to compare them: {shlex.join(map(str, jobs[:2]))}"
        raise InputError(cause, remedy, file=str(folder))
    if jobs:
        return _harbor_job(jobs[0], fits)
    runs = [path for path in files if path.name == _HELM_STATS]
    return open_file(runs[0]) if len(runs) == 1 else None


def _has_trials(summary: Path) -> bool:
    return any(summary.parent.glob(f"*/{_HARBOR_RESULT}")) and b"n_total_trials" in summary.read_bytes()


def _harbor_job(job: Path, fits: Callable[[Sequence[str]], bool]) -> Table | None:
    trials = [_object_at(path) for path in sorted(job.glob(f"*/{_HARBOR_RESULT}"))]
    if not exports.HARBOR.recognises(trials[0]) and fits(list(trials[0])):
        return None
    planned = _object_at(job / _HARBOR_RESULT).get("n_total_trials")
    partial = f"The job has results for {len(trials):,} of its {planned} trials." if planned != len(trials) else None
    origin = list_table(str(job), trials, "trial")
    return log_of(replace(exports.HARBOR, why_partial=lambda _: partial), origin)


def _object_at(path: Path) -> Row:
    found = json_document.parse(json_document.read_whole(Source(path)), str(path))
    if not isinstance(found, dict):
        raise InputError("this is not one JSON object, as a result is", "Move it out of the folder.", file=str(path))
    return found
