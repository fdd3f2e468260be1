"""Sentences and tables that the reports on one system, on two and on many share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from evalstats.base.wording import counted, listed
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Lines, Medium, Paragraph, Text
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.results import System, with_every_group

Item = TypeVar("Item")
Section = tuple[list[Paragraph], list[Block]]

# Metrics that nearly always equal another.
_TWINS = {"f1_micro": "accuracy", "precision@1": "hit@1", "strict_parse_rate": "parse_rate"}


def notes_for(notes: Iterable[Note], medium: Medium) -> list[Note]:
    return [note for note in notes if note.is_warning or not medium.is_brief]


def repeats_in(report: Report, system: System) -> set[str]:
    """The metrics that only say again what another does."""
    values = {name: result.point_estimate for name, result in system.metrics.items()}
    found = {name for name in values if name.partition("[")[0] in ("pass@1", "pass^1")}
    found |= {name for name, other in _TWINS.items() if name in values and values[name] == values.get(other, "")}
    return found - set(report.headline)


def numbered_notes(messages: Sequence[str]) -> list[Block]:
    items = [(Text(f"{number}.", "dim"), message) for number, message in enumerate(messages, 1)]
    return [Lines("Notes", items)] if items else []


def slices_to_show(
    report: Report, column: str, every: Iterable[str], weakest: dict[str, Item], words: str
) -> tuple[dict[str, Item], str]:
    """The weakest as they are, with the words that say so; or, for ranges and periods, in their own order."""
    if column not in report.settings.get("slices_in_order", ()):
        return weakest, words
    return {value: weakest[value] for value in every if value in weakest}, ""


def slice_tables(report: Report, system: System, medium: Medium, prefix: str = "") -> list[Block]:
    found: list[Block] = []
    for column, slices in system.slices_by.items():
        for name in report.headline:
            results = {value: metrics[name] for value, metrics in slices.items() if metrics[name].n}
            sign = report._metrics[name].sign
            order = sorted(results.items(), key=lambda item: sign * (item[1].point_estimate or 0))
            end = "lowest" if report._metrics[name].has_no_better_end else "weakest"
            weakest, caption = tables.first_few(order, medium, end, "slices")
            if weakest:
                shown, order_words = slices_to_show(report, column, results, dict(weakest), f", {end} first")
                views = tables.slice_view(column, system.name if len(report.systems) > 1 else None)
                table = tables.ranked_table(report, name, column, shown, system.metrics[name].point_estimate, views)
                whole = tables.shown(report, system.metrics, name).estimate()
                caption = f"{caption} The whole set's value (┊) is {whole}.".strip()
                found.append(replace(table, title=f"{prefix}{name} by {column}{order_words}", caption=caption))
    return found


def rows_sentence(report: Report, system: System) -> str:
    rows = system.rows
    text = f"{counted(rows.read, 'row')} read, " + (
        f"{rows.scored:,} scored, {rows.skipped:,} skipped" if rows.skipped else "all scored"
    )
    invalid = [
        f"{count:,} {what}" for what, count in (("missing", rows.missing), ("unmatched", rows.unmatched)) if count
    ]
    text += f"; among their answers, {' and '.join(invalid)}." if invalid else "."
    headline = system.metrics[report.headline[0]]
    if attempts := system.details.get("attempts"):
        text += f" They are attempts at {counted(attempts['items'], 'item')}"
        text += f", of which {attempts['flipping']:,} flipped between pass and fail." if "flipping" in attempts else "."
    if (runs := system.details.get("runs", {}).get(report.headline[0])) and runs["sd"] is not None:
        shown, values = tables.shown(report, system.metrics, report.headline[0]), runs["values"].values()
        text += f" Its {len(values):,} runs score from {shown.number(min(values))} to {shown.number(max(values))},"
        text += f" with a standard deviation of {shown.number(runs['sd'])}."
    if clusters := system.details.get("clusters"):
        text += f" In {counted(clusters, 'cluster')}"
        text += f", the effective n is {headline.effective_n:,.0f} of {headline.n:,}." if headline.effective_n else "."
    return text


def design_sentences(report: Report) -> str:
    details, columns, text = report.systems[-1].details, report.settings["columns"], ""
    if weights := details.get("weights"):
        sizes = [system.details["weights"]["effective_n"] for system in report.systems]
        effective = " to ".join(dict.fromkeys(f"{size:,.0f}" for size in (min(sizes), max(sizes))))
        of_items = f" of {weights['items']:,}" if " " not in effective else ""
        text += f" Scores are weighted by {columns['weight']}, which leaves an effective n of {effective}{of_items}."
        text += " Counts are of rows."
    if groups := max(system.averaged_over for system in report.systems):
        values = counted(groups, "value")
        text += f" Each metric is the average over {values} of {columns['average_over']}, which weigh the same."
    return text


def unlike_items(report: Report) -> str:
    """Why the systems' own scores can't be set side by side, if they can't."""
    whole = {system.name for system in with_every_group(report.systems)} if report.systems else set()
    if lacking := [system.name for system in report.systems if system.name not in whole]:
        column = report.settings["columns"]["average_over"]
        return f"Some values of {column} have no rows of {listed(lacking, 3)}, whose average is over the others."
    if len(report.systems) > 2 and any(note.code == Code.UNSHARED_ITEMS.key for note in report.notes):
        return "The systems were not all scored on the same items, so their order may mislead."
    return ""


def reading_warnings(report: Report) -> list[str]:
    """What must be known before the answer: that it leaves answers out, or is more about reading than the model."""
    parts = len({metric.part for metric in report._metrics.values() if not metric.is_cost})
    unread, left_out, total = [], {}, 0
    for system in report.systems:
        # Without these counts the headline's own answers are all valid, or the report is from an earlier release.
        rows = system.rows
        whole = {"total": rows.read * parts, "invalid": rows.missing + rows.unmatched, "left_out": 0}
        answers = system.details.get("headline_answers", whole)
        if 2 * answers["invalid"] >= answers["total"]:
            unread.append(system.name)
        if answers["left_out"]:
            left_out[system.name] = answers["left_out"]
            total += answers["total"]
    sentences = []
    if left_out:
        count = sum(left_out.values())
        whose = f" in {listed([*left_out], 3)}" if len(report.systems) > 1 else ""
        sentences.append(f"Left out as missing or unreadable: {count:,} of {counted(total, 'answer')}{whose}.")
    if unread and unread != [*left_out]:
        sentences.append(f"Half or more of the answers in {listed(unread, 3)} are missing or can't be read.")
    sentences += [unlike] if (unlike := unlike_items(report)) else []
    return sentences
