"""Every note on a report's systems and comparisons, in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.analysis.advice import ReplyAdvice
from evalstats.analysis.compare.comparing import Standings
from evalstats.analysis.compare.coverage import Gap, Reason
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.items import ItemMaker
from evalstats.analysis.units.systems import RowAccount, ScoredSystem
from evalstats.base.wording import counted, listed, percent, quoted, sentence
from evalstats.dataset.encode.runs import Dataset
from evalstats.dataset.encode.stream import LeftOut
from evalstats.model.notes import Code, Note
from evalstats.model.results import Comparison, MetricResult, Slices, is_degenerate
from evalstats.model.statuses import MISSING
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, matrix_of
from evalstats.stats.metrics.percentiles import Percentile, items_for_limits
from evalstats.stats.samples import value_of

_SYSTEMS_WITH_OWN_NOTE = 3
_SMALL_SAMPLE = 30
_FEW_CLUSTERS = 10
_NOTES_ON_GAPS = {
    Reason.ABSENT: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.NO_GOLD: (Code.UNSHARED_ITEMS, "A difference uses only items on both sides."),
    Reason.ADDED: (Code.ITEMS_ADDED, "They stayed out of the comparison."),
    Reason.REWORDED: (Code.ITEMS_EDITED, "Those are other items now, and stayed out of the comparison."),
    Reason.CORRECTED: (Code.ITEMS_EDITED, "Both runs were scored on today's gold."),
    Reason.REWEIGHTED: (Code.ITEMS_EDITED, "Both runs were scored with today's weights."),
}
# Below this many items, a fault that hits one item in thirty is often absent from the sample.
_RARE_FAULTS_SHOW_FROM = 100


def notes_on(
    systems: Sequence[ScoredSystem], standings: Standings, context: Context, advice: ReplyAdvice, no_regression: bool
) -> list[Note]:
    of_pairs = [*_coverage_notes(standings, advice.dataset), *_comparison_notes(standings.comparisons, context)]
    return [
        *_detection_notes(advice.dataset, systems),
        *advice.dataset.notes,
        *context.ledger.card.notes,
        *_attempt_notes(context),
        *_system_notes(systems, context, advice),
        *(_first_few(of_pairs) if len(systems) > 2 else of_pairs),
        *(_rare_fault_notes(systems, context) if no_regression else ()),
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
    yield from _cut_off_notes(scored.account)
    yield from _row_notes(scored.account, advice)
    yield from _worst_case_notes(scored.account, context.item_maker)
    yield from _size_notes(scored.sample, system.metrics[context.headline[0].name])
    yield from scored.description.notes
    yield from _interval_notes(_with_slices(system.metrics, system.slices_by), context.all_measures, context.settings)


def _detection_notes(dataset: Dataset, systems: Sequence[ScoredSystem]) -> Iterator[Note]:
    """A line for each option that was applied unasked, unless it changed nothing."""
    systems = systems[1:] if dataset.baseline else systems
    replies = counted(sum(scored.account.rows.scored for scored in systems), "reply", "replies")
    for found in dataset.detected:
        counts = ""
        if found.option == "find":
            ledger = systems[0].account.ledger
            is_needed = ledger.marking(lambda remarked: remarked.needed_finder)
            if not any(remarked.needed_finder or remarked.causes for remarked in ledger.remarked.values()):
                continue
            counts = f", which {sum(scored.account.count(is_needed) for scored in systems):,} of {replies} needed"
        elif found.option in systems[0].description.needing:
            needed = sum(scored.description.needing[found.option] for scored in systems)
            counts = f", which {needed:,} of {replies} needed"
        yield Code.DETECTED.note(f"{found.because}, so {found.words} was applied{counts}. --no-detect turns that off.")


def _cut_off_notes(account: RowAccount) -> Iterator[Note]:
    is_cut_off = account.ledger.marking(lambda remarked: remarked.is_cut_off) & account.ledger.has_invalid
    if count := account.count(is_cut_off):
        message = f"{counted(count, 'reply was', 'replies were')} cut off while reasoning"
        remedy = "which leaves no answer. Allow the model more tokens."
        yield Code.CUT_OFF_REPLIES.note(f"{message} ({account.where(is_cut_off)}), {remedy}")


def _row_notes(account: RowAccount, advice: ReplyAdvice) -> Iterator[Note]:
    run, ledger = account.run, account.ledger
    for place in range(len(ledger.parts)):
        yield from _invalid_notes(account, place, advice)
    # Rows that only a judge graded have a note of their own.
    unasked = ~ledger.is_scored & ~ledger.has_invalid & (np.diff(ledger.features.indptr) == 0)
    if count := account.count(unasked):
        lack = "to which no criterion applies" if run.stream.scorer.reading.has_checks else "without gold"
        yield Code.NO_GOLD.note(f"{counted(count, 'row')} {lack} ({account.where(unasked)}). Skipped.")
    if count := run.left_out[LeftOut.WHERE]:
        yield Code.FILTERED.note(f"--where left out {counted(count, 'row')}.")
    if count := run.left_out[LeftOut.SPLIT]:
        half = ledger.records.options.split
        yield Code.FILTERED.note(f"--split {half} left out the {counted(count, 'row')} of the other half.")
    if count := run.left_out[LeftOut.WEIGHT]:
        why = "of weight 0" if ledger.records.options.weight else "without a label from the draw"
        yield Code.FILTERED.note(f"{counted(count, 'row')} {why}. Skipped.")
    if why_partial := run.stream.table.profile.partial:
        yield Code.PARTIAL_RUN.note(why_partial)


def _invalid_notes(account: RowAccount, place: int, advice: ReplyAdvice) -> Iterator[Note]:
    ledger, part = account.ledger, account.ledger.parts[place]
    fate = "Counted as wrong." if ledger.counts_as_wrong[place] else "Left out."
    if account.run.stream.scorer.reading.has_checks and ledger.counts_as_wrong[place]:
        fate = "A criterion without a verdict counts as failed."
    of_part = f" for {part.metric.part}" if len(ledger.parts) > 1 else ""
    if count := account.count(is_missing := part.status == MISSING):
        yield Code.MISSING_ANSWERS.note(
            f"{counted(count, 'missing answer')}{of_part} ({account.where(is_missing)}). {fate}"
        )
    reasons = []
    for cause, is_unmatched in advice.unmatched_by_cause(account, place).items():
        occurring = np.flatnonzero(is_unmatched)
        commonest = occurring[np.argsort(-account.counts[occurring], kind="stable")[:20]].tolist()
        texts = [
            quoted(text) for text in dict.fromkeys(advice.unmatched_text(part, record) for record in commonest) if text
        ]
        message = f"{counted(account.count(is_unmatched), 'unmatched answer')}{of_part} ({account.where(is_unmatched)})"
        message += f", such as {listed(texts[:3])}" if texts else ""
        reasons.append(f"{message}: {cause}.")
    if reasons:
        yield Code.UNMATCHED_ANSWERS.note(f"{' '.join(reasons)} {fate}{advice.rescue(account, place)}")


def _worst_case_notes(account: RowAccount, item_maker: ItemMaker) -> Iterator[Note]:
    """What each part's mean would be, had the answers that it left out all failed."""
    ledger = account.ledger
    for place, part in enumerate(ledger.parts):
        invalid = np.flatnonzero(ledger.is_invalid[:, place] & (account.counts > 0) & ~part.is_aside)
        if ledger.counts_as_wrong[place] or not len(invalid) or not part.metric.name:
            continue
        worst, _ = ledger.worst_and_best(place)
        columns, values = (np.repeat(pair, len(invalid)) for pair in ([part.item_score, part.counted], [worst, 1]))
        failures = matrix_of(np.tile(invalid, 2), columns, values, ledger.features.shape)
        value = value_of(item_maker.items(account.run, failures).sample(), part.mean)
        failed, outcome = "failed", percent(value)
        if not part.is_pass_fail:
            is_the_end = worst == part.metric.extent[part.metric.direction < 0]
            failed = f"been as bad as {worst:g}, the worst {'possible' if is_the_end else 'seen'}"
            outcome = f"{value:.4g}"
        yield Code.LEFT_OUT_WORST_CASE.note(
            f"Had the answers left out all {failed}, {part.metric.name} would be {outcome}."
        )


def _comparison_notes(pairs: Sequence[Comparison], context: Context) -> Iterator[Note]:
    if pairs and (assumed := [metric.name for metric in context.headline if metric.is_direction_assumed]):
        message = f"Nothing says whether more is better for {listed(assumed)}, so a change is called higher or lower. "
        yield Code.DIRECTION.note(f"{message}Give {context.ledger.card.direction_options}.")
    places = _by_place({f"{pair.second} against {pair.first}": pair.metrics for pair in pairs})
    if len(pairs) == 1:
        places = _with_slices(pairs[0].metrics, pairs[0].slices_by)
    # Where nothing changed, the first line says so.
    changed = {place: result for place, result in places.items() if getattr(result, "changed", None) != 0}
    yield from _interval_notes(changed, context.all_measures, context.settings, "diff.")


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


def _size_notes(sample: Tally, headline: MetricResult) -> list[Note]:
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


def _by_place(groups: Mapping[str, Mapping[str, MetricResult]]) -> dict[tuple[str, str], MetricResult]:
    """The results of slices or pairs, by their metric and by words that say where each is."""
    return {
        (name, f" in {place}" if place else ""): result
        for place, results in groups.items()
        for name, result in results.items()
    }


def _with_slices(whole: Mapping[str, MetricResult], slices_by: Slices[Any]) -> dict[tuple[str, str], MetricResult]:
    slices = {f"{column}={value}": results for column, own in slices_by.items() for value, results in own.items()}
    return _by_place({"": whole, **slices})


def _interval_notes(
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


def _coverage_notes(standings: Standings, dataset: Dataset) -> Iterator[Note]:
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
    code, outcome = _NOTES_ON_GAPS.get(gap.reason, (Code.EVIDENCE_LOST, "That can move a score by itself."))
    return code.note(f"{sentence(f'{gap.clause} ({gap.ids})')} {outcome}")


def _rare_fault_notes(systems: Sequence[ScoredSystem], context: Context) -> Iterator[Note]:
    means = [
        metric
        for metric in context.headline
        if metric.unit == "number"
        and not metric.is_stepwise
        and not context.ledger.parts[context.ledger.part_of(metric)].is_pass_fail
    ]
    if means and context.settings.is_default and systems[0].system.metrics[means[0].name].n < _RARE_FAULTS_SHOW_FROM:
        message = (
            "So small a set may hold none of the rare items that get much worse. In simulations where 3% of items "
            "did, the interval on 20 items missed the true change 54% of the time, and on 50 items 22%. "
            "--range with --method strict allows for that."
        )
        yield Code.RARE_FAULTS.note(message)
