"""Every condition that a search may try, and which items meet each."""

import math
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
from scipy import sparse

from evalstats.analysis.why.values import LONGEST_CATEGORY, Values
from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.base.cells import has_no_value, normalised, text_of, words_in
from evalstats.base.paths import length_of
from evalstats.dataset.columns.codes import Codebook
from evalstats.model.filters import Filter
from evalstats.stats.core.tally import matrix_of

FEWEST_ITEMS = 3
# Numbers that take up to this many values may be the names of levels or classes.
_MOST_LEVELS = 12
# The shares of the items below the cuts that are tested. Finer ones only say where a range that was found begins.
_TESTED_CUTS = np.array([1, 3, 6, *range(10, 100, 10), 94, 97, 99]) / 100
_CUTS = 200
_DAY, _HOUR = 86_400, 3_600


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
