"""Finds the conditions, alone or in pairs, under which items have the highest scores, allowing for all it tried.

The allowance is Bonferroni's, with weights: a column of three values isn't charged for the words of a text, and a pair
is charged for every pair that there is. So of conditions that pick much the same items, the simplest wins.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalstats.analysis.why.conditions import FEWEST_ITEMS, Conditions
from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.stats.subgroups import Contrast

# Pairs' share of the chance of a false lead.
_LOG_PAIRS, _LOG_SINGLES = math.log(0.2), math.log(0.8)
# How many of each group's best conditions are looked at closely, and how many in all are tried in pairs.
_BEST_OF_A_GROUP, _IN_PAIRS = 3, 32


class Lead(NamedTuple):
    log_p: float
    conditions: tuple[int, ...]


@dataclass(frozen=True)
class Search:
    conditions: Conditions
    scores: Floats
    # 0 for an item that has no score.
    counts: Floats
    clusters: Ints | None
    level: float
    # What else must be shown of a group: a log p-value, from its items and those that are still searched.
    doubt: Callable[[Bools, Bools], float] = lambda group, searched: -math.inf

    def leads(self, most: int) -> Iterator[Lead]:
        """Each is found among the items that no earlier one holds, so it is no echo of those."""
        searched, taken = self.counts > 0, list[Bools]()
        while len(taken) < most and self.conditions.groups and (lead := self._best(searched, taken)):
            lead = self._sharpened(lead, searched)
            yield lead
            taken.append(self.conditions.met(*lead.conditions) & (self.counts > 0))
            searched = searched & ~taken[-1]

    def best_of_each_group(self) -> Iterator[Lead]:
        if not self.conditions.groups:
            return
        searched, log_shares = self.counts > 0, self.conditions.log_shares
        contrast = self._contrast(searched)
        singles = self._screened(contrast, searched, searched[:, None])[:, 0]
        for best in self._best_of_groups(singles - log_shares):
            leads = [Lead(self._log_p((one,), contrast, searched) - log_shares[one], (one,)) for one in best]
            if leads and min(leads).log_p < math.log(self.level):
                yield self._sharpened(min(leads), searched)

    def _contrast(self, items: Bools) -> Contrast:
        clusters = None if self.clusters is None else self.clusters[items]
        return Contrast(self.scores[items], self.counts[items], clusters)

    def _screened(self, contrast: Contrast, searched: Bools, within: Bools) -> Floats:
        """For each condition and each column of `within`, a log p-value that clusters and doubts can only raise."""
        held = within * (self.counts * searched)[:, None]
        sizes, totals = np.split(self.conditions.totals(np.hstack([held, held * self.scores[:, None]])), 2, axis=1)
        found = contrast.log_p_alone((sizes * (sizes >= FEWEST_ITEMS)).ravel(), totals.ravel())
        # Rounded, so that the rows' order can't decide between equals.
        return found.reshape(sizes.shape).round(6)

    def _best_of_groups(self, log_p: Floats) -> Iterator[list[int]]:
        for start, end in zip(self.conditions.starts[:-1], self.conditions.starts[1:], strict=True):
            best = start + np.argsort(log_p[start:end], kind="stable")[:_BEST_OF_A_GROUP]
            yield best[np.isfinite(log_p[best])].tolist()

    def _log_p(self, conditions: tuple[int, ...], contrast: Contrast, searched: Bools) -> float:
        group = self.conditions.met(*conditions) & searched
        log_p = contrast.log_p(group[searched])
        return round(max(log_p, self.doubt(group, searched)), 6) if log_p else 0.0

    def _log_share(self, conditions: tuple[int, ...]) -> float:
        # A pair can be met in either order.
        start = _LOG_SINGLES if len(conditions) == 1 else _LOG_PAIRS + math.log(2)
        return start + float(self.conditions.log_shares[list(conditions)].sum())

    def _candidates(self, contrast: Contrast, searched: Bools) -> list[Lead]:
        log_shares = self.conditions.log_shares
        singles = self._screened(contrast, searched, searched[:, None])[:, 0] - log_shares
        ranked = [*self._best_of_groups(singles)]
        found = [Lead(singles[condition] - _LOG_SINGLES, (condition,)) for best in ranked for condition in best]
        firsts = sorted(
            (rank, singles[condition], condition) for best in ranked for rank, condition in enumerate(best)
        )[:_IN_PAIRS]
        within = np.column_stack([self.conditions.met(condition) for *_, condition in firsts])
        for (*_, first), log_p in zip(firsts, self._screened(contrast, searched, within).T, strict=True):
            for best in self._best_of_groups(log_p - log_shares):
                pairs = [(second, (min(first, second), max(first, second))) for second in best[:1] if second != first]
                found += [Lead(log_p[second] - self._log_share(pair), pair) for second, pair in pairs]
        return sorted(set(found))

    def _best(self, searched: Bools, taken: list[Bools]) -> Lead | None:
        if not (contrast := self._contrast(searched)).varies:
            return None
        best = Lead(math.log(self.level), ())
        for screened, conditions in self._candidates(contrast, searched):
            if screened >= best.log_p:
                break
            log_p = self._log_p(conditions, contrast, searched) - self._log_share(conditions)
            if log_p < best.log_p and self._each_adds(conditions, searched) and self._is_new(conditions, taken):
                best = Lead(log_p, conditions)
        return best if best.conditions else None

    def _each_adds(self, conditions: tuple[int, ...], searched: Bools) -> bool:
        """Whether each of a pair would be found among the items of the other."""
        for one, other in (conditions, conditions[::-1]) if len(conditions) == 2 else ():
            within = self.conditions.met(other) & searched
            log_p = self._contrast(within).log_p(self.conditions.met(one)[within])
            if log_p - self.conditions.log_shares[one] >= math.log(self.level):
                return False
        return True

    def _is_new(self, conditions: tuple[int, ...], taken: list[Bools]) -> bool:
        """A group that is mostly an earlier one only draws that one's edge again."""
        held = self.counts * self.conditions.met(*conditions)
        return all(2 * held[earlier].sum() < held.sum() for earlier in taken)

    def _sharpened(self, lead: Lead, searched: Bools) -> Lead:
        """With each range's end at the roundest cut that fits about as well as the best."""
        conditions, contrast = list(lead.conditions), self._contrast(searched)
        for place, condition in enumerate(conditions):
            own_group = self.conditions.place(condition)
            if not self.conditions.groups[own_group].is_ordered:
                continue
            others = conditions[:place] + conditions[place + 1 :]
            within = self.conditions.met(*others) if others else searched
            log_p, filters = self._screened(contrast, searched, within[:, None])[:, 0], self.conditions.filters
            start, end = self.conditions.starts[own_group : own_group + 2]
            alike = [place for place in range(start, end) if filters[place].operator == filters[condition].operator]
            near = [place for place in alike if log_p[place] <= min(log_p[alike].min() + 1, log_p[condition])]
            conditions[place] = min(near, key=lambda place: (len(filters[place].value.strip("-0.")), log_p[place]))
        return Lead(lead.log_p, tuple(conditions))
