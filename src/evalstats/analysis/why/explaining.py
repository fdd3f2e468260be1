"""All that --why reports, with one allowance for false leads."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, Marked, SystemItems
from evalstats.analysis.why.columns import Values, cells_of, sorted_columns
from evalstats.analysis.why.findings import MOST_FINDINGS, ItemScores, answer_findings, searched_ratios
from evalstats.analysis.why.search import Conditions, groups_of
from evalstats.base import progress
from evalstats.base.arrays import Bools
from evalstats.base.cells import finite, normalised, text_of
from evalstats.dataset.columns.binding import shown_input_column
from evalstats.dataset.columns.finding import named
from evalstats.dataset.same_items import item_input
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.filters import filter_in
from evalstats.model.results import Finding, Suspect, Why
from evalstats.model.roles import Purpose
from evalstats.model.statuses import ANSWERED

# The answers' share of the chance of a false lead, where there are any to search.
_ANSWERS_SHARE = 0.2
# A group mirrors a finding when it has this much in common with the items outside that finding.
_MIRROR_OVERLAP = 0.8
FEWEST_SYSTEMS = 3


def explained(aligned: AlignedRows) -> tuple[Why, Marked]:
    progress.announce("Searching", 0.0)
    level = 1 - aligned.context.settings.confidence_level
    every = [ItemScores(aligned, ratio) for ratio in searched_ratios(aligned.context)]
    columns = sorted_columns(aligned, [scores.item_scores[-1] for scores in every])
    conditions = Conditions([family for column in columns.of_items for family in groups_of(column, aligned.counts)])
    searches = [(scores, sign) for scores in every if scores.counts.any() for sign in scores.signs]
    share = (1 - _ANSWERS_SHARE * bool(columns.of_answers)) / max(len(searches), 1)
    leads = [
        ((scores.goes_against_the_whole(sign), place, finding.n), finding, group)
        for scores, sign in searches
        for place, (finding, group) in enumerate(scores.findings(conditions, sign, level * share))
    ]
    is_scored = np.any([scores.counts > 0 for scores in every], axis=0)
    found = _without_mirror_images(
        [(finding, group) for _, finding, group in sorted(leads, key=lambda entry: entry[0])], is_scored
    )
    answers = answer_findings(every[0], columns.of_answers, level * _ANSWERS_SHARE) if columns.of_answers else []
    suspected = suspects(aligned)
    why = Why(
        [
            replace(finding, p_value=finding.p_value / share, system=_source_system(finding, columns.uneven, aligned))
            for finding, _ in found
        ],
        [replace(finding, p_value=finding.p_value / _ANSWERS_SHARE) for finding, _ in answers],
        sorted([*(str(column.column) for column in columns.of_items), *map(str, columns.of_answers)]),
        sorted(columns.restating),
        columns.unsearched,
        aligned.named_by,
        list((suspected or {}).values()),
        None if suspected is None else len(suspected),
    )
    why = replace(why, length_units=_length_units(why, aligned))
    items = [np.flatnonzero(group) for _, group in found]
    return why, Marked(items, [rows for _, rows in answers], list(suspected or ()))


def _length_units(why: Why, aligned: AlignedRows) -> dict[str, str]:
    last, units = aligned.systems[-1], {}
    wheres = [*(finding.where for finding in why.findings), *(finding.where for finding in why.answers)]
    for condition in filter(None, (filter_in(text) for where in wheres for text in where)):
        column = named(condition.column, last.stream.table.columns.keys() | last.rows[0].keys())
        if column and column.is_length:
            holds_lists = Values(column, cells_of(last.rows, replace(column, is_length=False))).holds_lists
            units[condition.column] = "entries" if holds_lists else "characters"
    return units


def _source_system(finding: Finding, uneven: set[str], aligned: AlignedRows) -> str | None:
    names = {condition.column for condition in map(filter_in, finding.where) if condition}
    return aligned.systems[-1].run.name if names & {*uneven, *(f"len({column})" for column in uneven)} else None


def _without_mirror_images(found: list[tuple[Finding, Bools]], is_scored: Bools) -> list[tuple[Finding, Bools]]:
    """A finding already says how the other items did, so one about just those adds nothing."""
    kept: list[tuple[Finding, Bools]] = []
    for finding, group in found:
        rests = (is_scored & ~items for earlier, items in kept if earlier.metric == finding.metric)
        if not any((rest & group).sum() > _MIRROR_OVERLAP * (rest | group).sum() for rest in rests):
            kept.append((finding, group))
    return kept[:MOST_FINDINGS]


def suspects(aligned: AlignedRows) -> dict[int, Suspect] | None:
    """By their item, likeliest first. None where there is nothing to agree on."""
    context, last = aligned.context, aligned.systems[-1]
    place = context.deciding_parts[0]
    gold, part = next(iter(last.columns(Purpose.GOLD)), None), context.ledger.parts[place]
    if len(aligned.systems) < FEWEST_SYSTEMS or not aligned.is_paired or not (gold or part.is_pass_fail):
        return None
    # For each item: the systems that answered, those that are right, and for each wrong answer its votes.
    answered, right = np.zeros((2, aligned.size))
    votes, shown = defaultdict[int, Counter[str]](Counter), dict[tuple[int, str], Any]()
    for system in aligned.systems:
        is_answered = context.ledger.status[system.run.records, place] == ANSWERED
        # A system's attempts share its one vote.
        shares = system.counts / np.bincount(system.items, system.counts)[system.items] * is_answered
        answered += np.bincount(system.items, shares, aligned.size)
        right += np.bincount(system.items, shares * ~system.is_wrong, aligned.size)
        for row in np.flatnonzero(system.is_wrong & is_answered).tolist():
            item, answer = int(system.items[row]), _answer(system, row) if gold and not part.own_item_score else None
            key = normalised(text_of(answer))
            votes[item][key] += shares[row]
            shown.setdefault((item, key), answer)
    found = []
    golds = aligned.of_items([system.cells[gold] for system in aligned.systems]) if gold else [None] * aligned.size
    for item, own in votes.items():
        key, count = min(own.items(), key=lambda vote: (-round(vote[1], 9), vote[0]))
        count, systems, name = round(count, 9), round(answered[item]), aligned.name(item)
        if count >= 2 and (2 * count > systems if gold else not right[item]):
            right_answer, agreeing = (last.shown(gold, golds[item]), round(count)) if gold else (None, None)
            suspect = Suspect(
                name, systems, finite(right_answer), finite(shown[item, key]), agreeing, _text(aligned, item)
            )
            found.append(((-count, round(right[item], 9), len(name), name), item, suspect))
    return {item: suspect for _, item, suspect in sorted(found, key=lambda entry: entry[0])}


def _text(aligned: AlignedRows, item: int) -> str | None:
    """What the systems were given, without which nobody can say whether gold is right."""
    system, row = aligned.systems[aligned.holder[item]], int(aligned.row[item])
    stream, cells = system.stream, system.rows[row]
    column = shown_input_column(stream.table, stream.binding, stream.options)
    if column is None and stream.gold:
        column = shown_input_column(stream.gold.table, stream.gold.binding, stream.options)
    return (column and text_of(item_input(column.value_in(cells.get(column.key))))) or None


def _answer(system: SystemItems, row: int) -> Any:
    """As it was read: a label, or what was taken out of the reply."""
    if labels := system.context.ledger.card.labels_of(int(system.run.records[row])):
        return labels[1]
    role = next(iter(system.columns(Purpose.ANSWER)))
    return system.shown(role, answers_in(system.stream.scorer, {role: system.cells[role][row]})[role])
