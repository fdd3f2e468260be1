"""How the bad answers differ from the good ones, or from what they were before they broke."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, SystemItems
from evalstats.analysis.why.columns import cells_of
from evalstats.analysis.why.conditions import Conditions, groups_of
from evalstats.analysis.why.findings import ItemScores
from evalstats.analysis.why.search import Lead, Search
from evalstats.analysis.why.values import Values
from evalstats.base.arrays import Bools, Floats
from evalstats.base.cells import VERDICTS, words_in
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.saved import SavedTable
from evalstats.model.why import AnswerFinding

_MOST = 3
# Medians that are nearer than this tell a reader nothing, however surely they differ.
_TELLING_RATIO = 1.5
# Of numbers, the worst quarter are the bad answers.
_BAD_SHARE = 0.25


class _Rows(NamedTuple):
    system: SystemItems
    is_kept: Bools
    is_bad: Bools


class Found(NamedTuple):
    finding: AnswerFinding
    # For each system, the rows that its sentence counts.
    rows: list[Bools]


def answer_findings(scores: ItemScores, columns: Sequence[Column], level: float) -> list[Found]:
    aligned = scores.aligned
    columns = [column for column in columns if not _names_the_system(column, aligned)]
    if not scores.is_paired:
        return _found(aligned, _bad_and_good(scores, aligned.systems), columns, level)[:_MOST]
    # A baseline holds only some columns. In a file, a key that no row has is an empty one.
    old = aligned.systems[0].stream.table
    unsaved = [column for column in columns if isinstance(old, SavedTable) and column.key not in old.columns]
    shared = [column for column in columns if column not in unsaved]
    has_gained = scores.ratio.metric.sign * scores.value(scores.counts > 0) > 0
    parts, found = bool(shared) + bool(unsaved), list[Found]()
    if shared:
        groups = _before_and_after(scores, has_gained)
        found += _found(aligned, groups, shared, level / parts, "fixed" if has_gained else "broke")
    if unsaved:
        found += _found(aligned, _bad_and_good(scores, aligned.systems[1:]), unsaved, level / parts)
    return [Found(replace(finding, p_value=finding.p_value * parts), rows) for finding, rows in found[:_MOST]]


def _found(
    aligned: AlignedRows,
    groups: Sequence[_Rows],
    columns: Sequence[Column],
    level: float,
    change: Literal["broke", "fixed"] | None = None,
) -> list[Found]:
    rows = [group.system.rows[row] for group in groups for row in np.flatnonzero(group.is_kept).tolist()]
    is_bad = np.concatenate([group.is_bad[group.is_kept] for group in groups])
    if is_bad.all() or not is_bad.any():
        return []
    counts = np.concatenate([group.system.counts[group.is_kept] for group in groups])
    items = np.concatenate([group.system.items[group.is_kept] for group in groups])
    clusters = items if len(np.unique(items)) < len(items) else None
    clusters = clusters if aligned.clusters is None else aligned.clusters[items]
    searched = [Values(column, cells_of(rows, column)) for column in columns]
    # A judge's "incorrect", or the label that was given in place of gold, only says again that the answer is wrong.
    unwanted = {*VERDICTS, *words_in(list(aligned.context.ledger.card.labels_in_matrix))}
    undated = [values for values in searched if values.seconds is None]
    conditions = Conditions([tried for values in undated for tried in groups_of(values, counts, unwanted)])
    leads = sorted(Search(conditions, is_bad.astype(float), counts, clusters, level).best_of_each_group())
    found: dict[str, Found] = {}
    for lead in leads:
        finding = _described(lead, conditions, is_bad, counts)
        if finding is None or finding.column in found:
            continue
        # The sentence is about today's answers, which are the good ones where they were fixed.
        is_counted = ~is_bad if change == "fixed" else is_bad
        if finding.shows == "condition":
            is_counted = is_counted & conditions.met(*lead.conditions)
        found[finding.column] = Found(replace(finding, change=change), _by_system(aligned, groups, is_counted))
    return list(found.values())


def _by_system(aligned: AlignedRows, groups: Sequence[_Rows], is_counted: Bools) -> list[Bools]:
    """From one array over the groups' kept rows, to one over all rows for each system."""
    by_system = {system: np.zeros(len(system.run), dtype=bool) for system in aligned.systems}
    ends = np.cumsum([group.is_kept.sum() for group in groups])
    for group, own in zip(groups, np.split(is_counted, ends[:-1]), strict=True):
        by_system[group.system][group.is_kept] = own
    return list(by_system.values())


def _before_and_after(scores: ItemScores, has_gained: bool) -> list[_Rows]:
    """The items that moved as the whole did. Of their answers, the bad ones are on the worse side."""
    gains = scores.ratio.metric.sign * (scores.item_scores[1] - scores.item_scores[0])
    has_moved = gains > 1e-12 if has_gained else gains < -1e-12
    sides = enumerate(scores.aligned.systems)
    return [
        _Rows(rows, has_moved[rows.items], np.full(len(rows.run), bool(side) != has_gained)) for side, rows in sides
    ]


def _bad_and_good(scores: ItemScores, systems: Sequence[SystemItems]) -> list[_Rows]:
    found = []
    for system in systems:
        totals, sizes = system.sums(scores.ratio)
        item_scores = scores.ratio.metric.sign * totals / np.where(sizes > 0, sizes, np.nan)
        known = item_scores[sizes > 0] if sizes.any() else np.zeros(1)
        is_bad = (item_scores <= np.quantile(known, _BAD_SHARE, method="lower")) & (item_scores < known.max())
        found.append(_Rows(system, sizes > 0, item_scores < known.max() if len(np.unique(known)) <= 2 else is_bad))
    return found


def _names_the_system(column: Column, aligned: AlignedRows) -> bool:
    return all(Values(column, cells_of(system.rows, column)).distinct == 1 for system in aligned.systems)


def _described(lead: Lead, conditions: Conditions, is_bad: Bools, counts: Floats) -> AnswerFinding | None:
    (condition,) = lead.conditions
    tried, where = conditions.groups[conditions.place(condition)], conditions.where(condition)
    name, p_value, sides = str(tried.values.column), math.exp(lead.log_p), (counts * is_bad, counts * ~is_bad)
    n, other_n = (int(side.sum()) for side in sides)
    if tried.is_ordered and (numbers := tried.values.numbers) is not None:
        value, other = (_median(numbers, side) for side in sides)
        if max(abs(value), abs(other)) > _TELLING_RATIO * min(abs(value), abs(other)):
            return AnswerFinding(name, "number", where, p_value, n, value, other_n, other)
    value, other = (int(side @ conditions.met(condition)) for side in sides)
    is_telling = value / n > _TELLING_RATIO * other / other_n
    return AnswerFinding(name, "condition", where, p_value, n, value, other_n, other) if is_telling else None


def _median(numbers: Floats, counts: Floats) -> float:
    is_known = ~np.isnan(numbers) & (counts > 0)
    if not is_known.any():
        return math.nan
    return float(np.quantile(numbers[is_known], 0.5, weights=counts[is_known], method="inverted_cdf"))
