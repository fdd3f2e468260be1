"""The exports of named scores, and the folders in which one file stands for the run."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evalstats.base.errors import InputError
from evalstats.inputs import json_document
from evalstats.inputs.folder import files_in
from evalstats.inputs.harnesses import Harness, benchmarks, frameworks, platforms
from evalstats.inputs.harnesses.export import Export, export_of, has
from evalstats.inputs.harnesses.log import without_results
from evalstats.inputs.source import Source
from evalstats.inputs.table import Row, RowTable, Table
from evalstats.model.roles import LoggedScore

_HELM_STATS, _HARBOR_RESULT = "per_instance_stats.json", "result.json"
_is_harbor_job = has("n_total_trials", "stats")


def _refusal(what: str, remedy: str) -> Callable[[Table], Table]:
    def refuse(table: Table) -> Table:
        raise table.error(f"this is {what}, which lacks a result for each item", remedy)

    return refuse


# By the one object that a file is.
OBJECTS: Sequence[Export | Harness] = (
    benchmarks.SWE_BENCH,
    benchmarks.TAU2,
    benchmarks.EVALPLUS,
    platforms.OPENAI_OUTPUT_ITEMS,
    Harness(_is_harbor_job, _refusal("the summary of a Harbor job", "Give the job's folder.")),
    Harness(
        lambda it: has("total_instances", "resolved_instances")(it) or has("no_generation", "resolved")(it),
        _refusal("a summary of a SWE-bench run", "Give the harness's own report, which has unresolved_ids."),
    ),
)
# By the first row of a file in any form.
ROWS: Sequence[Export | Harness] = (
    benchmarks.HARBOR,
    frameworks.EVALSCOPE,
    frameworks.OLD_EVALSCOPE,
    Harness(frameworks.is_helm_entry, frameworks.from_helm_entries),
    frameworks.HELM_PREDICTIONS,
    frameworks.LIGHTEVAL,
    platforms.OPENAI_DASHBOARD,
    platforms.OPENAI_OUTPUT_ITEMS,
    platforms.AZURE,
    platforms.BEDROCK,
    platforms.RAGAS,
    platforms.MLFLOW_TABLE,
    platforms.MLFLOW_TRACES,
)


def export_in(table: Table, readers: Sequence[Export | Harness]) -> Table | None:
    first = table.first_row() or {}
    reader = next((it for it in readers if it.recognises(first)), None)
    if isinstance(reader, Export):
        return export_of(reader, table)
    return reader.read(table) if reader else None


def _export_with(first: Row) -> Export | None:
    return next((reader for reader in ROWS if isinstance(reader, Export) and reader.recognises(first)), None)


def meaning_in_plain_rows(column: str, first: Row) -> LoggedScore | None:
    """An export that has the column which --score names is read as it stands, and is still its tool's."""
    export = _export_with(first)
    return export.meaning_of(column) if export else None


def without_failed_results(table: Table) -> Table | None:
    """Nor has a sample that errored any score in such a file."""
    export = _export_with(table.first_row() or {})
    if export is None or not export.results:
        return None

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in table.rows():
            yield line, without_results(row, export.results) if export.has_failed(row) else row

    plain = RowTable(table.name, rows, table.unit)
    plain.notes, plain.is_array = table.notes, table.is_array
    return plain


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
    if not benchmarks.HARBOR.recognises(trials[0]) and fits(list(trials[0])):
        return None
    planned = _object_at(job / _HARBOR_RESULT).get("n_total_trials")
    partial = f"The job has results for {len(trials):,} of its {planned} trials." if planned != len(trials) else None
    origin = RowTable(str(job), lambda: enumerate(trials, 1), "trial")
    return export_of(replace(benchmarks.HARBOR, why_partial=lambda _: partial), origin)


def _object_at(path: Path) -> Row:
    found = json_document.parse(json_document.read_whole(Source(path), lambda _: None), str(path))
    if not isinstance(found, dict):
        raise InputError("this is not one JSON object, as a result is", "Move it out of the folder.", file=str(path))
    return found
