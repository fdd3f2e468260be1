"""Every note on a report's systems and comparisons, in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstats.analysis.advice.rows import ReplyAdvice, row_notes, worst_case_notes
from evalstats.analysis.compare.comparing import Standings
from evalstats.analysis.compare.coverage import Gap, Reason
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem
from evalstats.base.wording import counted, listed, sentence
from evalstats.dataset.encode.runs import Dataset
from evalstats.model.notes import Code, Note
from evalstats.model.results import Comparison, MetricResult, Slices, is_degenerate
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.metrics.percentiles import Percentile, items_for_limits

_SYSTEMS_WITH_OWN_NOTE = 3
_SMALL_SAMPLE = 30
_FEW_CLUSTERS = 10
_NOTES = {
    Reason.ABSENT: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.NO_GOLD: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.ADDED: (Code.ITEMS_ADDED, "They stayed out of the comparison."),
    Reason.REWORDED: (Code.ITEMS_EDITED, "Those are other items now, and stayed out of the comparison."),
    Reason.CORRECTED: (Code.ITEMS_EDITED, "Both runs were scored on today's gold."),
    Reason.REWEIGHTED: (Code.ITEMS_EDITED, "Both runs were scored with today's weights."),
}


def notes_on(
    systems: Sequence[ScoredSystem], standings: Standings, context: Context, advice: ReplyAdvice
) -> list[Note]:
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


def _own_notes(scored: ScoredSystem, context: Context, advice: ReplyAdvice) -> Iterator[Note]:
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


def _system_notes(systems: Sequence[ScoredSystem], context: Context, advice: ReplyAdvice) -> list[Note]:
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


def size_notes(sample: Tally, headline: MetricResult) -> list[Note]:
    if sample.design.clustered and sample.units < _FEW_CLUSTERS:
        message = f"With only {counted(sample.units, 'cluster')}, more clusters would help more than more items."
        return [Code.SMALL_SAMPLE.note(message)]
    # The n of a pooled share counts tags, of which an item has several.
    items = headline.n if sample.design.clustered else min(headline.n, sample.units)
    if sample.design.weighted and (effective := items / sample.design.unevenness) < _SMALL_SAMPLE <= items:
        message = (
            f"The weights are so uneven that these items are worth only {effective:.0f}, and the intervals are wide."
        )
        return [Code.SMALL_SAMPLE.note(f"{message} Sample more where the weights are large.")]
    if 0 < items < _SMALL_SAMPLE:
        message = (
            f"With only {counted(items, 'item')} the intervals are wide; {4 * items} would make them half as wide."
        )
        return [Code.SMALL_SAMPLE.note(message)]
    return []


def by_place(groups: Mapping[str, Mapping[str, MetricResult]]) -> dict[tuple[str, str], MetricResult]:
    """The results of slices or pairs, by their metric and by words that say where each is."""
    return {
        (name, f" in {place}" if place else ""): result
        for place, results in groups.items()
        for name, result in results.items()
    }


def with_slices(whole: Mapping[str, MetricResult], slices_by: Slices[Any]) -> dict[tuple[str, str], MetricResult]:
    slices = {f"{column}={value}": results for column, own in slices_by.items() for value, results in own.items()}
    return by_place({"": whole, **slices})


def interval_notes(
    results: Mapping[tuple[str, str], MetricResult], measures: Iterable[Measure], settings: Settings, prefix: str = ""
) -> list[Note]:
    needed = {
        measure.metric.name: items_for_limits(measure.share, settings)
        for measure in measures
        if isinstance(measure, Percentile)
    }
    undefined, unbounded, degenerate = list[str](), list[str](), list[str]()
    open_ended: dict[str, list[str]] = {}
    for (name, place), result in results.items():
        shown = prefix + name + place
        if result.point_estimate is None:
            undefined.append(shown)
        elif None in (result.ci_lower, result.ci_upper):
            (open_ended.setdefault(name, []) if name in needed else unbounded).append(shown)
        elif is_degenerate(result):
            degenerate.append(shown)
    messages = [
        (Code.UNDEFINED, undefined, "Undefined, because no item counts towards it: {}."),
        (
            Code.NO_INTERVAL,
            unbounded,
            "No interval for {}: the items are too few or all alike, so they can't show how much others would differ.",
        ),
        (
            Code.DEGENERATE_INTERVAL,
            degenerate,
            f"With --method {settings.method} every resample is the same for {{}}, so the interval has no width and "
            "means nothing. --method auto gives one that holds.",
        ),
        *(
            (
                Code.NO_INTERVAL,
                shown,
                f"Too few items to bound {{}} on both sides: that takes {needed[name]:,} independent ones.",
            )
            for name, shown in open_ended.items()
        ),
    ]
    return [code.note(message.format(listed(names))) for code, names, message in messages if names]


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
