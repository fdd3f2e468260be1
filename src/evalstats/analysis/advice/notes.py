"""Every note on a report's systems and comparisons, in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.analysis.advice.caveats import (
    by_place,
    interval_notes,
    size_notes,
    with_slices,
)
from evalstats.analysis.advice.facts import coverage_notes
from evalstats.analysis.advice.replies import ReplyAdvice
from evalstats.analysis.advice.rows import row_notes, worst_case_notes
from evalstats.analysis.compare.comparing import Standings
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import Assessment
from evalstats.base.wording import counted, listed
from evalstats.model.notes import Code, Note
from evalstats.model.results import Comparison

_SYSTEMS_WITH_OWN_NOTE = 3


def notes_on(systems: Sequence[Assessment], standings: Standings, context: Context, advice: ReplyAdvice) -> list[Note]:
    of_pairs = [*coverage_notes(standings, advice.dataset), *_comparison_notes(standings.comparisons, context)]
    return [
        *context.ledger.card.notes,
        *_attempt_notes(context),
        *_system_notes(systems, context, advice),
        *(_first_few(of_pairs) if len(systems) > 2 else of_pairs),
    ]


def _attempt_notes(context: Context) -> Iterator[Note]:
    fewest, most = context.attempts
    if fewest < most:
        yield Code.UNEVEN_ATTEMPTS.note(
            f"Items have from {fewest:,} to {most:,} attempts, and each item weighs the same."
        )
    if too_many := [k for k in context.ledger.records.options.k or () if k > fewest]:
        message = f"Some item has only {counted(fewest, 'attempt')}, so K = {listed(too_many)} is undefined for it."
        yield Code.UNDEFINED.note(message)


def _own_notes(scored: Assessment, context: Context, advice: ReplyAdvice) -> Iterator[Note]:
    system = scored.system
    yield from advice.notes(scored.account)
    yield from row_notes(scored.account, advice)
    yield from worst_case_notes(scored.account, context.item_maker)
    yield from size_notes(scored.sample, system.metrics[context.headline[0].name])
    yield from scored.description.notes
    yield from interval_notes(with_slices(system.metrics, system.slices_by), context.all_measures, context.settings)


def _comparison_notes(pairs: Sequence[Comparison], context: Context) -> Iterator[Note]:
    if pairs and (assumed := [metric.name for metric in context.headline if metric.is_direction_assumed]):
        message = f"Nothing says whether more is better for {listed(assumed)}, so a change is called higher or lower. "
        yield Code.DIRECTION.note(f"{message}Give {context.ledger.card.direction_options}.")
    places = by_place({f"{pair.second} against {pair.first}": pair.metrics for pair in pairs})
    if len(pairs) == 1:
        places = with_slices(pairs[0].metrics, pairs[0].slices_by)
    # Where nothing changed, the first line says so.
    changed = {place: result for place, result in places.items() if getattr(result, "changed", None) != 0}
    yield from interval_notes(changed, context.all_measures, context.settings, "diff.")


def _system_notes(systems: Sequence[Assessment], context: Context, advice: ReplyAdvice) -> list[Note]:
    """A note that holds for every system stands once; the others say whose they are."""
    owners: dict[Note, list[str]] = defaultdict(list)
    for scored in systems:
        for note in _own_notes(scored, context, advice):
            owners[note].append(scored.system.name)
    return [
        note if len(names) == len(systems) else replace(note, message=f"{listed(names)}: {note.message}")
        for note, names in owners.items()
    ]


def _first_few(notes: Sequence[Note]) -> list[Note]:
    """In a leaderboard the same note can come from every pair."""
    by_code: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        by_code[note.code].append(note)
    for code, alike in by_code.items():
        if (more := len(alike) - _SYSTEMS_WITH_OWN_NOTE) > 0:
            alike[_SYSTEMS_WITH_OWN_NOTE:] = [Note(code, f"The same goes for {counted(more, 'more pair')}.")]
    return [note for alike in by_code.values() for note in alike]
