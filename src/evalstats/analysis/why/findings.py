"""Where a headline metric is clearly worse or has changed, and how the bad answers differ from the good ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, SystemItems, ratio_for
from evalstats.analysis.units.context import Context
from evalstats.analysis.why.columns import Values, cells_of
from evalstats.analysis.why.search import Conditions, Lead, Search, groups_of
from evalstats.base.arrays import Bools, Floats
from evalstats.base.cells import VERDICTS, words_in
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.saved import SavedTable
from evalstats.model.results import AnswerFinding, Finding
from evalstats.stats.core.measures import Ratio
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.subgroups import Contrast, ranked, signed_ranks

MOST_FINDINGS = 5
_EXAMPLES = 3
_MOST_ANSWER_FINDINGS = 3
# Medians that are nearer than this tell a reader nothing, however surely they differ.
_TELLING_RATIO = 1.5
# Of numbers, the worst quarter are the bad answers.
_BAD_SHARE = 0.25


def searched_ratios(context: Context) -> list[Ratio]:
    ratios = (ratio_for(context, metric) for metric in context.headline)
    return list({(ratio.numerator, ratio.size): ratio for ratio in ratios}.values())


class ItemScores:
    """Each system's value of a ratio on each item."""

    def __init__(self, aligned: AlignedRows, ratio: Ratio) -> None:
        self.aligned, self.ratio, self.is_comparison = aligned, ratio, len(aligned.systems) == 2
        self.is_paired = self.is_comparison and aligned.is_paired
        # By system, the ratio's two sums, and item.
        self._sums = np.array([aligned.sums(system, ratio) for system in aligned.systems])
        if self.is_paired:
            self._sums *= (self._sums[:, 1] > 0).all(axis=0)
        self.counts: Floats = aligned.counts * (self._sums[:, 1] > 0).any(axis=0)
        with np.errstate(invalid="ignore"):
            self.item_scores: Floats = self._sums[:, 0] / self._sums[:, 1]
            self._pooled: Floats = np.nan_to_num(self._sums[:, 0].sum(axis=0) / self._sums[:, 1].sum(axis=0))

    @cached_property
    def _values(self) -> Floats:
        """Each item's score, or in a pair its change."""
        values = np.nan_to_num(self.item_scores[1] - self.item_scores[0]) if self.is_paired else self._pooled
        # The last bits of a mean of attempts depend on their order.
        scale = float(np.abs(np.nan_to_num(self.item_scores)).max()) or 1.0
        return np.asarray((values / scale).round(12))

    @cached_property
    def _ranks(self) -> Floats:
        return (signed_ranks if self.is_paired else ranked)(self._values, self.counts)

    @property
    def signs(self) -> list[int]:
        """The ways in which a group may stand out: -1 for lower values."""
        metric = self.ratio.metric
        is_either = self.is_comparison or metric.has_no_better_end
        return [-metric.sign, metric.sign] if is_either else [-metric.sign]

    def value(self, group: Bools, system: int | None = None) -> float:
        """Of the metric, with the weights. With two systems and neither named, its change."""
        if system is None and self.is_comparison:
            return self.value(group, 1) - self.value(group, 0)
        sums = (self._sums.sum(axis=0) if system is None else self._sums[system]) @ (self.aligned.weights * group)
        value = self.ratio.of(*sums) if sums[1] else None
        return math.nan if value is None else value

    def goes_against_the_whole(self, sign: int) -> bool:
        return self.is_comparison and sign * self.value(self.counts > 0) < 0

    def findings(self, conditions: Conditions, sign: int, level: float) -> Iterator[tuple[Finding, Bools]]:
        scores = sign * self._ranks
        if self.is_comparison and not self.is_paired:
            scores = self._against_own_side(scores)
        search = Search(
            conditions, scores, self.counts, self.aligned.clusters, level, partial(self._doubt, sign, level)
        )
        for lead in search.leads(MOST_FINDINGS):
            group = conditions.met(*lead.conditions) & (self.counts > 0)
            # The range that is shown can be a little off the one that was tested.
            if self._stands_out(sign, group):
                yield self._finding(conditions.where(*lead.conditions), math.exp(lead.log_p), group, sign), group

    def _against_own_side(self, scores: Floats) -> Floats:
        """For separate samples: what each item adds to the second system's lead, beyond an ordinary item of its own."""
        found = np.zeros(len(scores))
        for side, sign in enumerate((-1, 1)):
            held = self.counts * (self.aligned.holder == side)
            found += (held > 0) * sign * (scores - held @ scores / held.sum()) * self.counts.sum() / held.sum()
        return found

    def _stands_out(self, sign: int, group: Bools) -> bool:
        value, elsewhere = sign * self.value(group), sign * self.value(~group)
        return value > elsewhere and (value > 0 or not self.is_comparison)

    def _doubt(self, sign: int, level: float, group: Bools, searched: Bools) -> float:
        """Items that only flip more often than others can have more breaks, so the change must be real in itself."""
        if not self._stands_out(sign, group):
            return 0.0
        if not self.is_comparison:
            return -math.inf
        scores, clusters = sign * self._ranks, self.aligned.clusters
        if not self.is_paired:
            within = Contrast(scores[group], self.counts[group], None if clusters is None else clusters[group])
            return within.log_p(self.aligned.holder[group] == 1)
        log_p = Contrast(scores[searched], self.counts[searched]).log_p_welch(group[searched])
        is_clear_overall = sign * self._ranks @ self.counts > 0 and self._overall_log_p < math.log(level / 10)
        return log_p if is_clear_overall else max(log_p, self._log_p_of_change(group))

    @cached_property
    def _overall_log_p(self) -> float:
        return self._log_p_of_change(self.counts > 0)

    def _log_p_of_change(self, group: Bools) -> float:
        counts, changes, clusters = self.counts[group], self._ranks[group], self.aligned.clusters
        if clusters is not None:
            changes = np.bincount(clusters[group], counts * changes).astype(float)
            counts = np.ones(len(changes))
        return math.log(max(swap_p_value(counts, changes) / 2, 1e-300))

    def _finding(self, where: list[str], p_value: float, group: Bools, sign: int) -> Finding:
        counts, metric = self.counts * group, self.ratio.metric
        extremes = np.flatnonzero(group & (sign * self._values >= np.sort(sign * self._values[group])[-_EXAMPLES:][0]))
        named = sorted(
            (-sign * self._values[item], len(name := self.aligned.name(item)), name) for item in extremes.tolist()
        )
        examples = [name for *_, name in named[:_EXAMPLES]]
        values = self.value(group), self.value(~group)
        finding = Finding(where, int(counts.sum()), p_value, metric.name or None, *values, examples)
        if self.is_comparison:
            finding = replace(finding, first=self.value(group, 0), second=self.value(group, 1))
        if self.is_paired:
            broke, fixed = (int(counts @ (way * metric.sign * self._values > 0)) for way in (-1, 1))
            return replace(finding, broke=broke, fixed=fixed)
        is_counted = self.ratio.is_share or self.aligned.context.ledger.parts[0].own_item_score is not None
        if is_counted and len(self.item_scores) == 1 and metric.direction and np.isin(self._pooled, (0, 1)).all():
            return replace(finding, wrong=int(counts @ (self._pooled == (metric.direction < 0))))
        return finding


class _Rows(NamedTuple):
    system: SystemItems
    is_kept: Bools
    is_bad: Bools


class Found(NamedTuple):
    finding: AnswerFinding
    # For each system, the rows that its sentence counts.
    rows: list[Bools]


def answer_findings(scores: ItemScores, columns: Sequence[Column], level: float) -> list[Found]:
    """How the bad answers differ from the good ones, or from what they were before they broke."""
    aligned = scores.aligned
    columns = [column for column in columns if not _names_the_system(column, aligned)]
    if not scores.is_paired:
        return _found(aligned, _bad_and_good(scores, aligned.systems), columns, level)[:_MOST_ANSWER_FINDINGS]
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
    return [
        Found(replace(finding, p_value=finding.p_value * parts), rows)
        for finding, rows in found[:_MOST_ANSWER_FINDINGS]
    ]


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
