"""Where a headline metric is clearly worse than elsewhere, and with two systems where it changed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, ratio_for
from evalstats.analysis.units.context import Context
from evalstats.analysis.why.conditions import Conditions
from evalstats.analysis.why.search import Search
from evalstats.base.arrays import Bools, Floats
from evalstats.model.why import Finding
from evalstats.stats.core.measures import Ratio
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.subgroups import Contrast, ranked, signed_ranks

MOST_FINDINGS = 5
_EXAMPLES = 3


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
