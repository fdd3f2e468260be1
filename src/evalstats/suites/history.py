"""A history's folder, with a file for each run, and the command that reads it."""

import json
import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from evalstats.analysis.history import histories
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, listed
from evalstats.model.history import HistoryReport, RunName, StoredRun
from evalstats.model.notes import Code, Note
from evalstats.model.options import several
from evalstats.model.shared_options import picked_by_only
from evalstats.render.files import Destinations, replace_file

VERSION = 1
_FORMAT = "evalstats history"


def add_run(folder: Path, run: StoredRun) -> None:
    path = folder / f"{datetime.fromisoformat(run.time):%Y%m%dT%H%M%SZ}-{os.urandom(3).hex()}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"the history can't be written ({error.strerror})", "Name another folder.", file=str(folder)
        ) from None
    stored = {"format": _FORMAT, "version": VERSION, **msgspec.to_builtins(run)}
    replace_file(path, [json.dumps(stored, separators=(",", ":")), "\n"])


def run_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.json") if not path.name.startswith("."))


def runs_in(folder: Path) -> tuple[list[StoredRun], list[Note]]:
    """Oldest first, and a note on the files that are none."""
    runs, faults = list[tuple[datetime, StoredRun]](), []
    for path in run_files(folder):
        try:
            run = _run_at(path)
            runs.append((datetime.fromisoformat(run.time).astimezone(), run))
        except InputError as error:
            faults.append(f"{path.name} ({error.cause})")
        except (OSError, ValueError, OverflowError, TypeError, LookupError, RecursionError, msgspec.ValidationError):
            faults.append(path.name)
    message = f"Skipped {counted(len(faults), 'file')} in {folder} that can't be read as a run: {listed(faults, 10)}."
    notes = [Code.DAMAGED_RUNS.note(message)] if faults else []
    return [run for _, run in sorted(runs, key=lambda numbered: numbered[0])], notes


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _run_at(path: Path) -> StoredRun:
    stored = json.loads(path.read_bytes(), parse_constant=_refuse)
    if stored["format"] != _FORMAT:
        raise ValueError("it is something else")
    if stored["version"] > VERSION:
        raise InputError(f"it has format version {stored['version']}, so upgrade evalstats")
    run = msgspec.convert(stored, StoredRun)
    for own in run.evals.values():
        if (
            any(len(item_scores) != len(own.ids) for item_scores in own.merits.values())
            or own.headline.keys() - own.metrics.keys()
        ):
            raise ValueError("its parts don't fit together")
    return run


def history(
    folder: str | os.PathLike[str], *, only: str | Iterable[str] | None = None, output: Any = None
) -> HistoryReport:
    """Each eval's trend over the stored runs: whether it drifts or stepped, and which items are flaky or stay broken.

    >>> [finding.shape for finding in history("fixtures/history").evals["triage"].trends["accuracy"].findings]
    ['step']
    """
    destinations = Destinations(several(output), None, run_files(Path(folder)), has_scores=False)
    runs, notes = runs_in(Path(folder))
    if not runs:
        remedy = " ".join([*(note.message for note in notes), f"Add one with: evalstats run --history {folder}"])
        raise InputError("there is no run of a history here", remedy, file=os.fspath(folder))
    evals = histories(runs)
    evals = {name: evals[name] for name in picked_by_only([*evals], several(only), "history")}
    report = HistoryReport([RunName(run.time, run.label) for run in runs], evals, notes)
    destinations.write(report)
    return report
