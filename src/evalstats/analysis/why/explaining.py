"""All that --why reports, with one allowance for false leads."""

from dataclasses import replace

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, Marked
from evalstats.analysis.why.answers import answer_findings
from evalstats.analysis.why.columns import cells_of, sorted_columns
from evalstats.analysis.why.conditions import Conditions, families_of
from evalstats.analysis.why.findings import MOST_FINDINGS, Scores, searched_ratios
from evalstats.analysis.why.suspects import suspects
from evalstats.analysis.why.values import Values
from evalstats.base import progress
from evalstats.base.arrays import Bools
from evalstats.base.cells import finite
from evalstats.dataset.columns.finding import named
from evalstats.model.filters import filter_in
from evalstats.model.why import Finding, Why

_LISTED_SUSPECTS = 100
# The answers' share of the chance of a false lead, where there are any to search.
_ANSWERS_SHARE = 0.2
# A group mirrors a finding when it has this much in common with the items outside that finding.
_MIRROR_OVERLAP = 0.8


def explained(aligned: AlignedRows) -> tuple[Why, Marked]:
    progress.announce("Searching", 0.0)
    level = 1 - aligned.context.settings.confidence_level
    every = [Scores(aligned, ratio) for ratio in searched_ratios(aligned.context)]
    columns = sorted_columns(aligned, [scores.merits[-1] for scores in every])
    conditions = Conditions([family for it in columns.of_items for family in families_of(it, aligned.counts)])
    searches = [(scores, sign) for scores in every if scores.counts.any() for sign in scores.signs]
    share = (1 - _ANSWERS_SHARE * bool(columns.of_answers)) / max(len(searches), 1)
    leads = [
        ((scores.goes_against_the_whole(sign), place, finding.n), finding, group)
        for scores, sign in searches
        for place, (finding, group) in enumerate(scores.findings(conditions, sign, level * share))
    ]
    is_scored = np.any([scores.counts > 0 for scores in every], axis=0)
    found = _without_mirror_images(
        [(finding, group) for _, finding, group in sorted(leads, key=lambda it: it[0])], is_scored
    )
    answers = answer_findings(every[0], columns.of_answers, level * _ANSWERS_SHARE) if columns.of_answers else []
    suspected = suspects(aligned)
    listed = list((suspected or {}).values())[:_LISTED_SUSPECTS]
    why = Why(
        [replace(it, p_value=it.p_value / share, system=_going_by(it, columns.uneven, aligned)) for it, _ in found],
        [replace(finding, p_value=finding.p_value / _ANSWERS_SHARE) for finding, _ in answers],
        sorted([*(str(it.column) for it in columns.of_items), *map(str, columns.of_answers)]),
        sorted(columns.restating),
        columns.unsearched,
        aligned.named_by,
        [replace(it, gold=finite(it.gold), answer=finite(it.answer)) for it in listed],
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


def _going_by(finding: Finding, uneven: set[str], aligned: AlignedRows) -> str | None:
    names = {condition.column for condition in map(filter_in, finding.where) if condition}
    return aligned.systems[-1].run.name if names & {*uneven, *(f"len({it})" for it in uneven)} else None


def _without_mirror_images(found: list[tuple[Finding, Bools]], is_scored: Bools) -> list[tuple[Finding, Bools]]:
    """A finding already says how the other items did, so one about just those adds nothing."""
    kept: list[tuple[Finding, Bools]] = []
    for finding, group in found:
        rests = (is_scored & ~items for earlier, items in kept if earlier.metric == finding.metric)
        if not any((rest & group).sum() > _MIRROR_OVERLAP * (rest | group).sum() for rest in rests):
            kept.append((finding, group))
    return kept[:MOST_FINDINGS]
