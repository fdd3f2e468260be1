"""The report on the test half, which gives numbers only, so that nothing gets tuned to its items."""

from dataclasses import replace
from typing import NoReturn

import numpy as np

from evalstats.dataset.encode.runs import Dataset
from evalstats.model.notes import Action, Code, Note
from evalstats.model.report import Evidence, Report
from evalstats.model.results import System
from evalstats.model.shared_options import unseen_half

# These notes name no item and quote no answer. Of any other, only what its code means is told.
_PLAIN_NOTES = {
    *(code for code in Code if code.action in (Action.MAYBE_GET_MORE, Action.NOTHING)),
    *(Code.DETECTED, Code.DIRECTION, Code.INFERRED_RUBRIC, Code.LOOKS_LIKE_A_SCALE, Code.THRESHOLD_CHOSEN),
    *(Code.LEFT_OUT_WORST_CASE, Code.PARTIAL_RUN, Code.POSITION_BIAS, Code.RARE_FAULTS, Code.SKEWED),
}


class _NoRows(Evidence):
    def _refuse(self) -> NoReturn:
        raise unseen_half("a list of mistakes or the explorer")


def refuse_slices_of_single_items(dataset: Dataset) -> None:
    run = dataset.runs[-1]
    for place, column in enumerate(dataset.slices):
        assert run.by is not None
        sizes = np.unique(run.by[:, place], return_counts=True)[1]
        if run.counts is None and np.median(sizes) <= max(1, dataset.most_rows_of_an_item() // len(dataset.runs)):
            raise unseen_half(f"--by {column}")


def numbers_only(report: Report) -> Report:
    return replace(
        report,
        systems=list(map(_without_rows, report.systems)),
        comparisons=[replace(comparison, fixed=None, broke=None) for comparison in report.comparisons],
        notes=list(dict.fromkeys(map(_without_examples, report.notes))),
        _evidence=_NoRows(),
    )


def _without_rows(system: System) -> System:
    if confusion := system.confusion:
        confusion = replace(confusion, cells=[replace(cell, lines=()) for cell in confusion.cells])
    # These list what the model made up.
    details = {
        name: type(detail)() if name.startswith("invented") else detail for name, detail in system.details.items()
    }
    return replace(system, confusion=confusion, details=details)


def _without_examples(note: Note) -> Note:
    code = next((code for code in Code if code.key == note.code), None)
    if code in _PLAIN_NOTES:
        return note
    meaning = code.meaning.replace("`", "") if code else f"There is a note with the code {note.code}."
    return Note(note.code, f"{meaning} The test half gives no examples.")
