"""What a comparison had to do without, in words."""

from collections.abc import Iterator

from evalstats.analysis.compare.comparing import Standings
from evalstats.analysis.compare.coverage import Gap, Reason
from evalstats.base.wording import counted, sentence
from evalstats.dataset.encode.runs import Dataset
from evalstats.model.notes import Code, Note

_NOTES = {
    Reason.ABSENT: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.NO_GOLD: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.ADDED: (Code.ITEMS_ADDED, "They stayed out of the comparison."),
    Reason.REWORDED: (Code.ITEMS_EDITED, "Those are other items now, and stayed out of the comparison."),
    Reason.CORRECTED: (Code.ITEMS_EDITED, "Both runs were scored on today's gold."),
    Reason.REWEIGHTED: (Code.ITEMS_EDITED, "Both runs were scored with today's weights."),
}


def coverage_notes(standings: Standings, dataset: Dataset) -> Iterator[Note]:
    coverage = standings.coverage
    yield from map(_note_on, coverage.gaps)
    explained = {gap.reason for gap in coverage.gaps}
    for shortfall in coverage.shortfalls:
        if shortfall.reason not in explained:
            yield Code.EVIDENCE_LOST.note(sentence(f"{shortfall.clause}, so the run is partial"))
    if dataset.baseline and dataset.baseline.has_other_weights and Reason.REWEIGHTED not in explained:
        yield Code.ITEMS_EDITED.note("Weights have changed since the baseline. Both runs were scored with today's.")
    for (first, second), size in standings.half_scored.items():
        message = f"{counted(size, 'item')} scored for only one of {first} and {second} stayed out of the difference."
        yield Code.UNSHARED_ITEMS.note(message)
    for column, size in standings.in_other_slices.items():
        message = f"{counted(size, 'item')} with another {column} on each side stayed out of the slices' differences."
        yield Code.SLICES_DIFFER.note(message)


def _note_on(gap: Gap) -> Note:
    code, outcome = _NOTES.get(gap.reason, (Code.EVIDENCE_LOST, "That can move a score by itself."))
    return code.note(f"{sentence(f'{gap.clause} ({gap.ids})')} {outcome}")
