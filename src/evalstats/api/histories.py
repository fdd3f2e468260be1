"""`history`: the report on the runs that `run --history` stored."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evalstats.analysis.history import histories
from evalstats.api.history_files import run_files, runs_in
from evalstats.base.errors import InputError
from evalstats.model.history import HistoryReport, RunName
from evalstats.model.options import several
from evalstats.model.shared_options import picked_by_only
from evalstats.render.files import Destinations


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
