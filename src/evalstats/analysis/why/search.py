"""Finds the conditions, alone or in pairs, under which items have the highest scores, allowing for all it tried.

The allowance is Bonferroni's, with weights: a column of three values isn't charged for the words of a text, and a pair
is charged for every pair that there is. So of conditions that pick much the same items, the simplest wins.
"""

import math
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evalstats.analysis.why.columns import LONGEST_CATEGORY, Values
from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.base.cells import has_no_value, normalised, text_of, words_in
from evalstats.base.paths import length_of
from evalstats.dataset.columns.codes import Codebook
from evalstats.model.filters import Filter
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.subgroups import Contrast

FEWEST_ITEMS = 3
# Numbers that take up to this many values may be the names of levels or classes.
_MOST_LEVELS = 12
# The shares of the items below the cuts that are tested. Finer ones only say where a range that was found begins.
_TESTED_CUTS = np.array([1, 3, 6, *range(10, 100, 10), 94, 97, 99]) / 100
_CUTS = 200
_DAY, _HOUR = 86_400, 3_600
# Pairs' share of the chance of a false lead.
_LOG_PAIRS, _LOG_SINGLES = math.log(0.2), math.log(0.8)
# How many of each group's best conditions are looked at closely, and how many in all are tried in pairs.
_BEST_OF_A_GROUP, _IN_PAIRS = 3, 32


@dataclass(frozen=True)
class ConditionGroup:
    """Conditions of one form on one column. Items fall into bins, and a condition is a set of bins."""

    values: Values
    filters: list[Filter]
    # Items by bins, and bins by conditions.
    members: Sparse
    bins: Sparse
    is_tested: Bools
    is_ordered: bool = False
    # What --where needs beside a filter: its value's other spellings, or the words to leave out of a range.
    further: Callable[[Filter], list[Filter]] = lambda _: []


def groups_of(values: Values, counts: Floats, unwanted_words: Collection[str] = ()) -> Iterator[ConditionGroup]:
    if values.is_text:
        lengths = Values(replace(values.column, is_length=True), list(map(length_of, values.cells)))
        yield from _number_ranges(lengths, counts)
        yield _words(values, counts, unwanted_words)
    elif values.seconds is not None and values.distinct > 2:
        yield from _date_ranges(values, values.seconds, counts)
        yield from _gaps_in(values, values.seconds, counts)
    elif values.numbers is None or values.distinct <= _MOST_LEVELS:
        yield _categories(values, counts)
    else:
        yield from _gaps_in(values, values.numbers, counts)
    if values.numbers is not None and values.distinct > 2 and not values.is_label:
        yield from _number_ranges(values, counts)


def _by_bin(values: Values, operator: str, texts: Sequence[str], members: Sparse, is_kept: Bools) -> ConditionGroup:
    """A condition for each bin, in an order that the rows' order doesn't change."""
    kept = sorted(np.flatnonzero(is_kept).tolist(), key=lambda place: (len(texts[place]) < 3, texts[place]))
    filters = [Filter(str(values.column), operator, texts[place]) for place in kept]
    return ConditionGroup(
        values, filters, members[:, kept], sparse.eye_array(len(kept)).tocsc(), np.ones(len(kept), bool)
    )


def _splits(sizes: Floats, counts: Floats) -> Bools:
    return np.asarray((sizes >= FEWEST_ITEMS) & (sizes <= counts.sum() - FEWEST_ITEMS))


def _categories(values: Values, counts: Floats, only: Collection[str] | None = None) -> ConditionGroup:
    texts, codes = values.coded
    alike: dict[str, list[int]] = {}
    for code in sorted(range(len(texts)), key=texts.__getitem__):
        alike.setdefault(normalised(texts[code]) if values.is_label else texts[code], []).append(code)
    places, others = np.zeros(len(texts), dtype=int), {texts[own[0]]: own[1:] for own in alike.values()}
    for place, own in enumerate(alike.values()):
        places[own] = place
    members = matrix_of(np.arange(len(codes)), places[codes], 1.0, (len(codes), len(others)))
    is_wanted = np.array([len(text) <= 3 * LONGEST_CATEGORY and (only is None or text in only) for text in others])
    group = _by_bin(values, "=", list(others), members, is_wanted & _splits(members.T @ counts, counts))
    return replace(group, further=lambda first: [replace(first, value=texts[code]) for code in others[first.value]])


def _gaps_in(values: Values, read: Floats, counts: Floats) -> Iterator[ConditionGroup]:
    """That a number or a date is missing can be the cause."""
    if unread := values.unread(read):
        yield _categories(values, counts, unread)


def _words(values: Values, counts: Floats, unwanted: Collection[str]) -> ConditionGroup:
    book, places, ends = Codebook(), array("i"), [0]
    for cell in values.cells:
        places.extend(map(book.__getitem__, set(words_in(cell))))
        ends.append(len(places))
    members = sparse.csr_array((np.ones(len(places), np.float32), places, ends), (len(values.cells), len(book)))
    words = list(map(str, book))
    is_wanted = np.array([word not in unwanted and len(word) <= LONGEST_CATEGORY for word in words], dtype=bool)
    return _by_bin(values, "~", words, members, is_wanted & _splits(members.T @ counts, counts))


def _gaps(numbers: Floats, counts: Floats) -> tuple[Floats, Floats, Bools]:
    """The neighbouring values between which to cut, and which of those cuts are tested."""
    is_known = ~np.isnan(numbers)
    distinct, places = np.unique(numbers[is_known], return_inverse=True)
    if len(distinct) < 2:
        return distinct[:0], distinct[:0], np.zeros(0, dtype=bool)
    below = np.cumsum(np.bincount(places, counts[is_known]))[:-1] / counts[is_known].sum()
    tested, fine = (
        np.minimum(np.searchsorted(below, shares), len(below) - 1)
        for shares in (_TESTED_CUTS, np.arange(_CUTS) / _CUTS)
    )
    gaps = np.union1d(tested, fine)
    return distinct[gaps], distinct[gaps + 1], np.isin(gaps, tested)


def _roundest(low: float, high: float) -> float:
    """From `low` up to, but not including, `high`.

    >>> _roundest(3794, 3811), _roundest(0.412, 0.43), _roundest(-3, 2), _roundest(7, 8)
    (3800.0, 0.42, 0.0, 7.0)
    """
    start = math.ceil(math.log10(max(abs(low), abs(high)))) + 1
    for digits in range(start, start - 17, -1):
        step = Decimal(10) ** digits
        if low <= (cut := float(math.ceil(Decimal(repr(low)) / step) * step)) < high:
            return cut
    return low


def _number_ranges(values: Values, counts: Floats) -> Iterator[ConditionGroup]:
    assert values.numbers is not None
    lows, _, is_tested = _gaps(values.numbers, counts)
    if len(lows):
        cuts = list(map(_roundest, lows.tolist(), [*lows[1:].tolist(), float(np.nanmax(values.numbers))]))
        bins = np.where(np.isnan(values.numbers), -1, np.searchsorted(cuts, values.numbers))
        yield _ranges(values, bins, list(map(text_of, cuts)), ("<=", ">"), is_tested, values.numbers)


def _date_ranges(values: Values, seconds: Floats, counts: Floats) -> Iterator[ConditionGroup]:
    step = _DAY if np.nanmax(seconds) - np.nanmin(seconds) > 4 * _DAY else _HOUR
    _, starts, is_tested = _gaps(seconds // step * step, counts)
    if len(starts):
        moments = [datetime.min + timedelta(seconds=start) for start in starts.tolist()]
        texts = [
            moment.date().isoformat() if step == _DAY else moment.isoformat(timespec="minutes") for moment in moments
        ]
        bins = np.where(np.isnan(seconds), -1, np.searchsorted(starts, seconds, "right"))
        yield _ranges(values, bins, texts, ("<", ">="), is_tested, seconds)


def _ranges(
    values: Values, bins: Ints, cuts: list[str], operators: tuple[str, str], is_tested: Bools, read: Floats
) -> ConditionGroup:
    known = np.flatnonzero(bins >= 0)
    members = matrix_of(known, bins[known], 1.0, (len(bins), len(cuts) + 1))
    is_below = np.arange(len(cuts) + 1)[:, None] <= np.arange(len(cuts))
    filters = [Filter(str(values.column), operator, cut) for operator in operators for cut in cuts]
    covered = sparse.csc_array(np.hstack([is_below, ~is_below]).astype(float))
    strays = [Filter(str(values.column), "!=", text) for text in values.unread(read) if not has_no_value(text)]
    return ConditionGroup(values, filters, members, covered, np.tile(is_tested, 2), True, lambda _: strays)


def _in_columns(matrix: Sparse, columns: Sequence[int] | Ints) -> Ints:
    """The rows that have an entry in these columns, which are next to each other."""
    return np.asarray(matrix.indices[matrix.indptr[columns[0]] : matrix.indptr[columns[-1] + 1]])


class Conditions:
    """Those of all groups, numbered in one run. Each group has an equal share of the chance of a false lead."""

    def __init__(self, groups: Sequence[ConditionGroup]) -> None:
        self.groups = [group for group in groups if group.filters]
        self.filters = [condition for group in self.groups for condition in group.filters]
        self.starts = np.cumsum([0, *(len(group.filters) for group in self.groups)])
        shares = [group.is_tested / group.is_tested.sum() / len(self.groups) for group in self.groups]
        with np.errstate(divide="ignore"):
            self.log_shares: Floats = np.log(np.concatenate([np.zeros(0), *shares]))
        self._by_bin = [group.members.tocsc() for group in self.groups]

    def place(self, condition: int) -> int:
        """Of its group."""
        return int(np.searchsorted(self.starts, condition, "right")) - 1

    def where(self, *conditions: int) -> list[str]:
        own = [(self.filters[condition], self.groups[self.place(condition)]) for condition in conditions]
        return list(
            dict.fromkeys(str(condition) for first, group in own for condition in (first, *group.further(first)))
        )

    def totals(self, values: Floats) -> Floats:
        """Each condition's sum of each column of values, which have a row for each item."""
        return np.concatenate([group.bins.T @ (group.members.T @ values) for group in self.groups])

    def met(self, *conditions: int) -> Bools:
        """By the items that meet them all."""
        found = np.zeros((len(conditions), self._by_bin[0].shape[0]), dtype=bool)
        for is_met, condition in zip(found, conditions, strict=True):
            place = self.place(condition)
            bins = _in_columns(self.groups[place].bins, [condition - self.starts[place]])
            is_met[_in_columns(self._by_bin[place], bins)] = True
        return np.asarray(found.all(axis=0))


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
