"""The report on two systems."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from evalstats.base.wording import counted, listed, quoted
from evalstats.kinds.registry import words_for
from evalstats.layout import examples, labels, numbers, tables
from evalstats.layout.blocks import Block, Cell, Header, Lines, Medium, Paragraph, TableBlock, Text, Tone
from evalstats.layout.grid import cost_names
from evalstats.layout.numbers import Axis, Shown
from evalstats.layout.words import GRADED_BY_PEOPLE
from evalstats.model.metric import Metric
from evalstats.model.report import Report
from evalstats.model.results import Comparison, Difference
from evalstats.render.sections import choices, common
from evalstats.render.sections.common import Section
from evalstats.render.sections.links import REFERENCE_VIEW
from evalstats.stats.differences.difference import least_unpaired_p
from evalstats.stats.differences.verdicts import collapses_to_undo, least_p

_TONES: dict[str | None, Tone] = {"better": "good", "worse": "bad", "inconclusive": "dim", None: "dim"}
_SIDES = ["first", "second"]
_IDS_SHOWN, _TEXTS_SHOWN, _ITEMS_IN_A_COMMENT = 10, 3, 10
_LONGEST_HEADER = 9
_ROOM_FOR_LONG_WORDS = 100


_FLAKY = " (flaky)"


def section(report: Report, medium: Medium) -> Section:
    comparison = report.comparisons[0]
    lead = [paragraph for name in report.headline for paragraph in _verdict(report, comparison, name)]
    lead = [
        *choices.sentences(report),
        *lead,
        *map(Paragraph, words_for(report.command).remarks_on_several(report)),
        *(labels.one_sided(report) if medium.is_page else []),
        *(Paragraph(sentence, "bad") for sentence in clearly_worse(report)),
        *(change for name in cost_names(report) for change in _cost_change(report, name)),
    ]
    how = f"Paired on {counted(comparison.n, 'item')}." if comparison.paired else "Separate samples."
    each = {system.name: common.rows_sentence(report, system) for system in report.systems}
    each = {"In each": each[comparison.first]} if len({*each.values()}) == 1 else each
    accounts = [f"{name}: {sentence}" for name, sentence in each.items()]
    lead += [
        Paragraph(" ".join([how, *accounts]) + common.design_sentences(report), "dim"),
    ]

    blocks: list[Block] = []
    for name in report.headline if medium.has_every_table else ():
        results = {system.name: system.metrics[name] for system in report.systems}
        blocks.append(tables.ranked_table(report, name, "system", results, views=tables.system_view))
    blocks += labels.answer_counts(report) if medium.is_page else []
    blocks += [*choices.cost_figures(report), *words_for(report.command).pictures(report)] if medium.is_page else []
    blocks += _metric_tables(report, comparison, medium)
    for column, slices in comparison.slices_by.items():
        for name in report.headline if slices else ():
            metric = report._metrics[name]
            rows = [(value, metric, results[name]) for value, results in slices.items()]
            rows.sort(key=lambda row: (row[2].point_estimate is None, row[1].sign * (row[2].point_estimate or 0)))
            worst = "lowest" if metric.has_no_better_end else "worst"
            first, caption = tables.first_few(rows, medium, worst, "slices")
            by_value = {row[0]: row for row in first}
            shown, order = common.slices_to_show(report, column, slices, by_value, f", {worst} change first")
            title, view = f"{name} by {column}{order}", tables.slice_view(column)
            blocks.append(_differences(report, medium, title, column, [*shown.values()], caption, view))
    if since := comparison.broke_since_reference:
        rows_since = tables.counting(len(since), **REFERENCE_VIEW)
        mark = Text(f"- {change_words(report)['broke']} {len(since):,}:", "bad", rows=rows_since)
        blocks.append(Lines("Since the reference", [(mark, _listed_ids(since, medium))]))
    has_changes = comparison.paired and not comparison.is_unchanged
    return lead, blocks + (_changes(report, comparison, medium) if has_changes else [])


def _metric_tables(report: Report, comparison: Comparison, medium: Medium) -> list[Block]:
    repeats = common.repeats_in(report, report.systems[0]) & common.repeats_in(report, report.systems[1])
    rows = [(name, report._metrics[name], result) for name, result in comparison.metrics.items()]
    rows = [row for row in rows if row[0] not in repeats or medium.rows is None]
    shows_all = medium.has_every_table or _is_judged(report)
    shown = [row for row in rows if shows_all or row[0] in report.headline or _is_clear(row[2])]
    whole = [row for row in shown if not row[1].is_detail or row[0] in report.headline]
    moved = [row for row in shown if row[1].is_detail and row[0] not in report.headline]
    moved = [row for row in moved if row[2].point_estimate or medium.rows is None]
    moved.sort(key=lambda row: 1 if row[2].p_alone is None else row[2].p_alone)

    is_named = _side_titles(report, medium) != _SIDES
    caption = "" if is_named else f"First is {comparison.first}, and second is {comparison.second}."
    caption += _worked_back(report, comparison) if _is_judged(report) else ""
    if (rest := len(rows) - len(shown)) and not comparison.is_unchanged:
        caption += f" No clear change in {counted(rest, 'other metric')}; --all shows {'them' if rest > 1 else 'it'}."
    found: list[Block] = [
        _differences(report, medium, f"{comparison.second} minus {comparison.first}", "metric", whole, caption)
    ]
    if moved:
        few, more = tables.first_few(moved, medium.with_rows_over(2), "clearest", "that changed")
        found.append(_differences(report, medium, "In detail, clearest change first", "metric", few, more))
    return found


def _worked_back(report: Report, comparison: Comparison) -> str:
    """A sentence if a corrected metric's first side is not that system's own estimate."""
    name = report.headline[0]
    shown, own = tables.shown(report, comparison.metrics, name), report.systems[0].metrics[name].point_estimate
    if not name.startswith("corrected_") or shown.number(own) == shown.number(comparison.metrics[name].first):
        return ""
    alone = f"Scored alone, {comparison.first} has a {name} of {shown.number(own)}."
    return f" {alone} The table shows {comparison.second}'s value minus the difference, so that the row adds up."


def _is_clear(result: Difference) -> bool:
    """Also where neither way is better, so that there is no verdict."""
    return result.p_value is not None and result.p_value < 1 - result.confidence_level


def _verdict(report: Report, comparison: Comparison, name: str) -> list[Paragraph]:
    result, shown = comparison.metrics[name], tables.shown(report, comparison.metrics, name)
    first, second, subject = comparison.first, comparison.second, words_for(report.command).subject(report, name)
    if result.point_estimate is None:
        lacking = [system for system, value in ((first, result.first), (second, result.second)) if value is None]
        cause = f"it is undefined for {' and '.join(lacking)}"
        cause = cause if result.n and lacking else f"{first} and {second} have no scored item in common"
        return [Paragraph(f"{subject} can't be compared: {cause}.", "strong")]
    if result.changed == 0:
        sentence = f"{subject} is {shown.in_prose(result.first)} in both"
        if comparison.is_unchanged:
            which = "item" if is_of_every_item(report, name) else "item that was compared"
            sentence = f"nothing changed on any {which}, and {sentence}"
        return [Paragraph(f"{second} against {first}: {sentence}.", "strong")]
    claim = f"{second} is {verdict_word(result, shown.metric)} than {first}"
    if result.verdict in ("inconclusive", None):
        claim = f"{second} against {first}{' is inconclusive' if result.verdict else ''}"
    p_text = numbers.p_in_prose(result.p_value, result.confidence_level)
    change = f"{subject} {shown.in_prose(result.first)} → {shown.in_prose(result.second)}"
    evidence = ", ".join(filter(None, [shown.limits_in_prose(as_gap=True), p_text])) or "no interval"
    sentence = f"{claim}: {change}, {shown.gap(result.point_estimate)}{shown.gap_unit} ({evidence})."
    tone = tone_of(result, shown.metric)
    doubt = (_doubt if result.verdict == "inconclusive" else _unseen_collapses)(report, comparison, name)
    return [Paragraph(sentence, tone if tone in ("good", "bad") else "strong"), *([Paragraph(doubt)] if doubt else [])]


def is_of_every_item(report: Report, name: str) -> bool:
    """Whether the second system's own value rests on just the items that were compared."""
    own, compared = report.systems[1].metrics[name], report.comparisons[0].metrics[name]
    if own.point_estimate is None or compared.second is None or not report.comparisons[0].paired:
        return True
    if _is_judged(report):
        return own.n <= compared.n
    is_same_value = math.isclose(own.point_estimate, compared.second, rel_tol=1e-6, abs_tol=1e-9)
    return is_same_value and (own.n <= compared.n or not report._metrics[name].n_counts_items)


def clearly_worse(report: Report) -> list[str]:
    """A sentence on the labels, fields and slices that are clearly worse, which the headline can hide."""
    comparison, metrics = report.comparisons[0], report._metrics
    details = (name for name in comparison.metrics if metrics[name].is_detail and name not in report.headline)
    results = [(name, metrics[name], comparison.metrics[name]) for name in details]
    for column, slices in comparison.slices_by.items():
        for name in report.headline:
            results += [(f"{name} where {column}={value}", metrics[name], own[name]) for value, own in slices.items()]
    phrases = []
    for title, metric, result in sorted(results, key=lambda row: row[2].p_alone or 0):
        if verdict_word(result, metric) == "worse":
            shown = Shown(result, metric)
            phrases.append(f"{title} ({shown.in_prose(result.first)} → {shown.in_prose(result.second)})")
    return [f"Clearly worse: {listed(phrases, _TEXTS_SHOWN)}."] if phrases else []


def _cost_change(report: Report, name: str) -> list[Paragraph]:
    result = report.comparisons[0].metrics[name]
    if result.point_estimate is None:
        return []
    how = {"better": "clearly lower", "worse": "clearly higher"}.get(result.verdict or "", "no clear change")
    decimals = max(tables.shown(report, system.metrics, name).decimals for system in report.systems)
    shown = Shown(report.systems[1].metrics[name], report._metrics[name], decimals)
    return [Paragraph(f"{name} {shown.number(result.first)} → {shown.number(result.second)}: {how}.")]


def _doubt(report: Report, comparison: Comparison, name: str) -> str:
    """Why a result is inconclusive, and what it would take."""
    result, shown = comparison.metrics[name], tables.shown(report, comparison.metrics, name)
    if result.is_held_back:
        return f"Alone this would be clear, but not as one of {len(report.headline)} metrics; --headline picks one."
    if hopeless := too_few_to_tell(report, comparison, name):
        return hopeless
    if (plan := comparison.planning.get(name)) is None:
        return ""
    if plan["detectable_gap"] is None:
        return "This set is too small to show any gap reliably."
    gap = f"{shown.gap(plan['detectable_gap'], signed=False)}{shown.gap_unit}"
    units = "clusters" if "clusters" in report.systems[0].details else "items"
    return f"A real change of up to {gap} can go unseen without more {'graded ' if _is_judged(report) else ''}{units}."


def _unseen_collapses(report: Report, comparison: Comparison, name: str) -> str:
    """A sentence if a verdict on a bounded mean would be undone by a few items of a kind that the set may lack."""
    result, metric = comparison.metrics[name], report._metrics[name]
    # Passes and fails have no small changes for a large one to hide behind.
    is_mean = result.method == "guarded-paired-t" and report.systems[0].metrics[name].count is None
    if not (result.is_clear and is_mean and metric.bounds and result.point_estimate) or _is_judged(report):
        return ""
    clusters, (low, high) = report.systems[0].details.get("clusters"), metric.bounds
    units, noun = (clusters, "cluster") if clusters else (min(result.n, comparison.n), "item")
    if not (count := collapses_to_undo(result.point_estimate, high - low, units, result.confidence_level)):
        return ""
    moving = "falling from the top to the bottom" if result.point_estimate > 0 else "rising from the bottom to the top"
    undoing = f"{counted(count, noun)} in {units:,} {moving} of the scale would undo that"
    return f"{undoing}, and a set this small can miss so few."


def too_few_to_tell(report: Report, comparison: Comparison, name: str) -> str:
    """A sentence if no outcome at all could have given a verdict."""
    level, clusters = 1 - report.settings["confidence_level"], report.systems[0].details.get("clusters")
    if not comparison.paired:
        systems = [system for system in report.systems if system.name in (comparison.first, comparison.second)]
        sizes = [system.metrics[name].n for system in systems]
        if not min(sizes) or least_unpaired_p(*sizes) < level:
            return ""
        one, other = (min(system.metrics[name].n, system.rows.scored) for system in systems)
        return f"With only {one:,} and {counted(other, 'item')}, no result could have been clear."
    # The n of a pooled share counts tags or calls, of which an item has several.
    n = comparison.metrics[name].n
    units, noun = (clusters, "cluster") if clusters else (min(n, comparison.n), "item")
    # A count of items is tested by mid-p, which halves the least p-value.
    is_plain = not clusters and "weights" not in report.systems[0].details
    is_counted = is_plain and n == units and report.systems[0].metrics[name].count is not None
    needed = next(count for count in itertools.count(1) if least_p(count + is_counted) < level)
    if units >= needed:
        return ""
    return f"With only {counted(units, noun)}, no result could have been clear; it takes at least {needed}."


def change_words(report: Report) -> dict[str, str]:
    """What to call the items that were fixed and that broke. A slower answer is no fix."""
    has_no_direction = all(report._metrics[name].is_direction_assumed for name in report.headline)
    if _is_judged(report):
        up, down = ("higher", "lower") if has_no_direction else ("better", "worse")
        return {"fixed": f"judged {up}", "broke": f"judged {down}"}
    return {"fixed": "rose", "broke": "fell"} if has_no_direction else {"fixed": "fixed", "broke": "broke"}


def _is_judged(report: Report) -> bool:
    """Whether items change by a judge's scores, while the headline is corrected by people's."""
    return GRADED_BY_PEOPLE in report.systems[0].details


def verdict_word(result: Difference, metric: Metric) -> str:
    # Stored reports from before the verdicts higher and lower say better for a rise.
    if metric.is_direction_assumed and result.verdict in ("better", "worse"):
        return "higher" if result.verdict == "better" else "lower"
    return result.verdict or ""


def tone_of(result: Difference, metric: Metric) -> Tone:
    return "plain" if metric.is_direction_assumed and result.verdict != "inconclusive" else _TONES[result.verdict]


def adjustment_caption(results: Iterable[Difference], plural: str) -> str:
    results = list(results)
    if any(result.is_held_back for result in results):
        return f"* It would be clear by itself, but among this many {plural}, luck can make one look that way."
    is_adjusted = any(result.p_unadjusted not in (None, result.p_value) for result in results)
    return f"Each p was raised, since among many {plural} one can look clear by luck." if is_adjusted else ""


def difference_columns(report: Report) -> list[Header]:
    titles = ("diff", numbers.ci_title(report.settings["confidence_level"]), "p")
    return [*(Header(title, True) for title in titles), Header("verdict", is_verdict=True)]


def difference_cells(result: Difference, metric: Metric) -> list[Cell]:
    shown = Shown(result, metric)
    verdict = verdict_word(result, metric)
    if result.verdict == "inconclusive":
        verdict = "unchanged" if result.changed == 0 else verdict + "*" * result.is_held_back
    return [
        Text(shown.estimate(signed=True), "strong"),
        shown.interval(signed=True),
        numbers.p_value(result.p_value, result.confidence_level),
        Text(verdict, tone_of(result, metric)),
    ]


def _side_titles(report: Report, medium: Medium) -> list[str]:
    names = [system.name for system in report.systems]
    room = _LONGEST_HEADER * (1 + (medium.width >= _ROOM_FOR_LONG_WORDS))
    return names if max(map(len, names)) <= room else _SIDES


def _differences(
    report: Report,
    medium: Medium,
    title: str,
    noun: str,
    results: Sequence[tuple[str, Metric, Difference]],
    caption: str = "",
    view: Callable[[str], dict[str, str]] | None = None,
) -> TableBlock:
    axis = Axis.around([result for _, _, result in results], [0])
    names = _side_titles(report, medium)
    columns = [Header(noun), *(Header(name, True) for name in names), *difference_columns(report), axis.column]
    rows = [
        [
            Text(name, rows=view(name) if view else tables.label_view(report, name)),
            *(Shown(result, metric).number(value) for value in (result.first, result.second)),
            *difference_cells(result, metric),
            axis.plot(result, 0, tone_of(result, metric)),
        ]
        for name, metric, result in results
    ]
    adjustment = adjustment_caption((result for _, _, result in results), "metrics" if noun == "metric" else "slices")
    return TableBlock(title, columns, rows, f"{caption} {adjustment}".strip())


def _listed_ids(ids: Sequence[str], medium: Medium) -> str:
    """Where a question or a sentence is the id, commas alone don't keep the ids apart."""
    are_texts = any(" " in text.removesuffix(_FLAKY) for text in ids)
    if medium.rows is None:
        return listed([f'"{text}"' for text in ids] if are_texts else ids, len(ids))
    return listed([*map(quoted, ids[:_TEXTS_SHOWN])], total=len(ids)) if are_texts else listed(ids, _IDS_SHOWN)


def _marked(ids: Iterable[str], comparison: Comparison) -> Iterable[str]:
    flaky = set(comparison.flaky or ())
    return (f"{item}{_FLAKY}" if item in flaky else item for item in ids)


def with_flaky(report: Report, entries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    marked = _marked((entry["id"] for entry in entries), report.comparisons[0])
    return [entry | {"id": item} for entry, item in zip(entries, marked, strict=True)]


def _changes(report: Report, comparison: Comparison, medium: Medium) -> list[Block]:
    changes: list[tuple[str, Tone, list[str], int]] = [
        ("fixed", "good", comparison.fixed or [], comparison.fixed_count or 0),
        ("broke", "bad", comparison.broke or [], comparison.broke_count or 0),
    ]
    words = change_words(report)
    items = [
        (
            Text(
                f"{'+' if change == 'fixed' else '-'} {words[change]} {count:,}{':' if ids else ''}",
                tone if words[change] == change else "plain",
                rows=tables.counting(count, show=change) if count else None,
            ),
            _listed_ids([*_marked(ids, comparison)], medium),
        )
        for change, tone, ids, count in changes
    ]
    by = "id" if "id" in report.settings["columns"] else "row number"
    which = "Items that the judge scored differently" if _is_judged(report) else "Changed items"
    blocks: list[Block] = [Lines(f"{which}, by {by}", items)]
    most = examples.EXAMPLES if medium.is_page else _ITEMS_IN_A_COMMENT
    shown = changes[::-1] if medium.is_page else changes[1:] if medium.is_comment and comparison.broke_count else []
    entries = examples.looked_up(report, lambda evidence: evidence.changes(most)) if shown else []
    for change, _, _, count in shown:
        if found := with_flaky(report, [entry for entry in entries if entry["change"] == change][:most]):
            caption = f"These are the first {len(found):,} of {count:,}. To see them all, give --explore FILE.html." * (
                count > len(found)
            )
            were = "were " if words[change] == "fixed" or _is_judged(report) else ""
            title = f"Items that {were}{words[change]}"
            blocks.append(
                examples.example_table(title, report.systems[1].line_unit, found, caption, is_page=medium.is_page)
            )
    return blocks
