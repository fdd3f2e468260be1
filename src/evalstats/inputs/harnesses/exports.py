"""The exports of named scores, and the folders in which one file stands for the run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from evalstats.base.errors import InputError
from evalstats.inputs import json_document
from evalstats.inputs.harnesses import Harness, benchmarks, frameworks, platforms
from evalstats.inputs.harnesses.export import Export, export_of, has
from evalstats.inputs.source import Source
from evalstats.inputs.table import Row, RowTable, Table
from evalstats.model.roles import LoggedScore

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


def meaning_in_plain_rows(column: str, first: Row) -> LoggedScore | None:
    """An export that has the column which --score names is read as it stands, and is still its tool's."""
    export = next((reader for reader in ROWS if isinstance(reader, Export) and reader.recognises(first)), None)
    return export.meaning_of(column) if export else None


def run_in(folder: Path, open_file: Callable[[Path], Table], fits: Callable[[Sequence[str]], bool]) -> Table | None:
    """A HELM run or a Harbor job, whose other files are no rows."""
    if (stats := folder / "per_instance_stats.json").is_file():
        return open_file(stats)
    job, paths = folder / "result.json", sorted(folder.glob("*/result.json"))
    if not (paths and job.is_file() and b"n_total_trials" in job.read_bytes()):
        return None
    trials = list(enumerate(map(_object_at, paths), 1))
    if fits(list(trials[0][1])):
        return None
    planned = _object_at(job).get("n_total_trials")
    partial = f"The job has results for {len(paths):,} of its {planned} trials." if planned != len(paths) else None
    return export_of(
        replace(benchmarks.HARBOR, why_partial=lambda _: partial), RowTable(str(folder), lambda: trials, "trial")
    )


def _object_at(path: Path) -> Row:
    found = json_document.parse(json_document.read_whole(Source(path), lambda _: None), str(path))
    if not isinstance(found, dict):
        raise InputError("this is not one JSON object, as a result is", "Move it out of the folder.", file=str(path))
    return found
