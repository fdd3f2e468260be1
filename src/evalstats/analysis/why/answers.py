"""How the bad answers differ from the good ones, or from what they were before they broke."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, SystemItems
from evalstats.analysis.why.columns import cells_of
from evalstats.analysis.why.conditions import Conditions, families_of
from evalstats.analysis.why.findings import Scores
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


def answer_findings(scores: Scores, columns: Sequence[Column], level: float) -> list[AnswerFinding]:
    systems, is_pair = scores.aligned.systems, scores.is_comparison and scores.aligned.is_paired
    columns = [column for column in columns if not _names_the_system(column, scores.aligned)]
    if not is_pair:
        return _found(scores.aligned, _bad_and_good(scores, systems), columns, level)[:_MOST]
    # A baseline holds only some columns. In a file, a key that no row has is an empty one.
    old = systems[0].stream.table
    unsaved = [it for it in columns if isinstance(old, SavedTable) and it.key not in old.columns]
    shared = [it for it in columns if it not in unsaved]
    has_gained = scores.ratio.metric.sign * scores.value(scores.counts > 0) > 0
    parts = bool(shared) + bool(unsaved)
    found = _found(scores.aligned, _before_and_after(scores, has_gained), shared, level / parts) if shared else []
    found = [replace(it, change="fixed" if has_gained else "broke") for it in found]
    found += _found(scores.aligned, _bad_and_good(scores, systems[1:]), unsaved, level / parts) if unsaved else []
    return [replace(it, p_value=it.p_value * parts) for it in found[:_MOST]]


def _found(
    aligned: AlignedRows, groups: Sequence[_Rows], columns: Sequence[Column], level: float
) -> list[AnswerFinding]:
    rows = [it.system.rows[row] for it in groups for row in np.flatnonzero(it.is_kept).tolist()]
    is_bad = np.concatenate([it.is_bad[it.is_kept] for it in groups])
    if is_bad.all() or not is_bad.any():
        return []
    counts = np.concatenate([it.system.counts[it.is_kept] for it in groups])
    items = np.concatenate([it.system.items[it.is_kept] for it in groups])
    clusters = items if len(np.unique(items)) < len(items) else None
    clusters = clusters if aligned.clusters is None else aligned.clusters[items]
    searched = [Values(column, cells_of(rows, column)) for column in columns]
    # A judge's "incorrect", or the label that was given in place of gold, only says again that the answer is wrong.
    unwanted = {*VERDICTS, *words_in(list(aligned.context.ledger.card.labels_in_matrix))}
    families = (family for it in searched if it.seconds is None for family in families_of(it, counts, unwanted))
    conditions = Conditions(list(families))
    leads = sorted(Search(conditions, is_bad.astype(float), counts, clusters, level).best_of_each_family())
    found: dict[str, AnswerFinding] = {}
    for finding in filter(None, (_described(lead, conditions, is_bad, counts) for lead in leads)):
        found.setdefault(finding.column, finding)
    return list(found.values())


def _before_and_after(scores: Scores, has_gained: bool) -> list[_Rows]:
    """The items that moved as the whole did. Of their answers, the bad ones are on the worse side."""
    gains = scores.ratio.metric.sign * (scores.merits[1] - scores.merits[0])
    has_moved = gains > 1e-12 if has_gained else gains < -1e-12
    sides = enumerate(scores.aligned.systems)
    return [_Rows(it, has_moved[it.items], np.full(len(it.run), bool(side) != has_gained)) for side, it in sides]


def _bad_and_good(scores: Scores, systems: Sequence[SystemItems]) -> list[_Rows]:
    found = []
    for system in systems:
        totals, sizes = system.sums(scores.ratio)
        merits = scores.ratio.metric.sign * totals / np.where(sizes > 0, sizes, np.nan)
        known = merits[sizes > 0] if sizes.any() else np.zeros(1)
        is_bad = (merits <= np.quantile(known, _BAD_SHARE, method="lower")) & (merits < known.max())
        found.append(_Rows(system, sizes > 0, merits < known.max() if len(np.unique(known)) <= 2 else is_bad))
    return found


def _names_the_system(column: Column, aligned: AlignedRows) -> bool:
    return all(Values(column, cells_of(system.rows, column)).distinct == 1 for system in aligned.systems)


def _described(lead: Lead, conditions: Conditions, is_bad: Bools, counts: Floats) -> AnswerFinding | None:
    (condition,) = lead.conditions
    family, where = conditions.families[conditions.place(condition)], conditions.where(condition)
    name, p_value, sides = str(family.values.column), math.exp(lead.log_p), (counts * is_bad, counts * ~is_bad)
    n, other_n = (int(side.sum()) for side in sides)
    if family.is_ordered and (numbers := family.values.numbers) is not None:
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
