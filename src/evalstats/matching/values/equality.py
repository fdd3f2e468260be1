"""When two JSON values are the same: 1 is 1.0, true is not 1, and null is a value."""

import json
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.matching.values.meanings import ways_by_path
from evalstats.model.options import ASSIGNMENTS, NUMBER, Options, flag, option

# The value of a key that isn't there.
ABSENT: Any = object()
_NUMBERS = (int, float)
# Up to this many pairs, comparing each is quicker than sorting.
_FEW_PAIRS = 64
_EXACT = Context(prec=MAX_PREC)


def tolerance_option() -> Any:
    return option("Numbers this far apart, or less, are equal.", "X", NUMBER, 0.0)


@dataclass(frozen=True, kw_only=True)
class MatchingOptions(Options):
    """For a kind that compares JSON values."""

    ignore_case: bool = flag("Text matches in any letter case.")
    tolerance: float = tolerance_option()
    ignore_order: bool = flag("Lists match in any order.")
    compare: tuple[tuple[str, str], ...] = option(
        "Compare a field by its meaning, as a number, a date or text; repeatable.", "PATH=HOW", ASSIGNMENTS
    )
    null_is_absent: bool = flag("A key that is null is the same as none.")

    @cached_property
    def ways(self) -> dict[str, str]:
        return ways_by_path(self.compare)

    @cached_property
    def matching(self) -> "Matching":
        return Matching(self.ignore_case, self.tolerance, self.ignore_order, self.null_is_absent)


@dataclass(frozen=True)
class Matching:
    ignore_case: bool = False
    tolerance: float = 0.0
    ignore_order: bool = False
    null_is_absent: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            raise InputError(f"--tolerance is {self.tolerance}", "Give a number, 0 or more.")

    def same(self, one: Any, other: Any) -> bool:
        kind = type(one)
        if kind in _NUMBERS:
            return type(other) in _NUMBERS and (one == other or self._close(one, other))
        if kind is not type(other):
            return False
        if kind is str:
            return bool(one == other or (self.ignore_case and one.casefold() == other.casefold()))
        if kind is dict and self.null_is_absent:
            return all(self.same(one.get(key), other.get(key)) for key in one | other)
        if kind is dict:
            return one.keys() == other.keys() and all(self.same(item, other[key]) for key, item in one.items())
        if kind is list:
            if len(one) != len(other):
                return False
            return all(map(self.same, one, other)) or (self.ignore_order and not any(self.leftovers(one, other, True)))
        return bool(one == other)

    def _close(self, one: float, other: float) -> bool:
        if not (self.tolerance and _is_finite(one) and _is_finite(other)):
            return False
        # As decimals, 1.1 is within 0.1 of 1.0; as floats it is not.
        return _EXACT.subtract(_decimal(one), _decimal(other)).copy_abs() <= _decimal(self.tolerance)

    def key(self, value: Any, number: Callable[[float], Hashable] = lambda number: number) -> Hashable:
        """Equal for values that are the same without any tolerance."""
        if isinstance(value, dict):
            kept = (key for key in value if value[key] is not None) if self.null_is_absent else value
            return frozenset((key, self.key(value[key], number)) for key in kept), "object"
        if isinstance(value, list):
            items = [self.key(item, number) for item in value]
            return frozenset(Counter(items).items()) if self.ignore_order else tuple(items), "array"
        if isinstance(value, str):
            return value.casefold() if self.ignore_case else value
        return number(value) if type(value) in _NUMBERS else (value, "constant")

    def leftovers(self, gold: Sequence[Any], answer: Sequence[Any], one_to_one: bool) -> tuple[list[Any], list[Any]]:
        """The items of gold that have no partner in the answer, and the reverse."""
        groups: dict[Hashable, tuple[list[Any], list[Any]]] = {}
        for side, items in enumerate((gold, answer)):
            for item in items:
                # With a tolerance, only items that agree in all but their numbers can be partners.
                key = self.key(item, _unless_finite) if self.tolerance else self.key(item)
                groups.setdefault(key, ([], []))[side].append(item)
        missing: list[Any] = []
        extra: list[Any] = []
        within_tolerance: list[Links] = []
        for golds, answers in groups.values():
            if self.tolerance and golds and answers:
                within_tolerance += self._links(golds, answers)
                continue
            if one_to_one:
                golds, answers = golds[len(answers) :], answers[len(golds) :]
            else:
                # Where repeats don't count, one of them stands for all.
                golds, answers = ([], []) if golds and answers else (golds[:1], answers[:1])
            missing += golds
            extra += answers
        golds, answers = _unpaired(within_tolerance, one_to_one) if within_tolerance else ([], [])
        return missing + golds, extra + answers

    def _links(self, golds: list[Any], answers: list[Any]) -> "list[Links]":
        """Of items that agree in all but their numbers; nothing when they plainly pair off."""
        if len(golds) == len(answers) and all(map(self.same, golds, answers)):
            return []
        numbers = [[self._numbers_in(item) for item in side] for side in (golds, answers)]
        if len(golds) == len(answers):
            in_order = (
                [items[place] for place in sorted(range(len(items)), key=rows.__getitem__)]
                for items, rows in zip((golds, answers), numbers, strict=True)
            )
            if all(map(self.same, *in_order)):
                return []
        if not numbers[0][0]:
            return [Links([golds], [answers], [[0]])]
        if len(golds) * len(answers) <= _FEW_PAIRS:
            links = Links([[item] for item in golds], [[item] for item in answers], [range(len(answers))] * len(golds))
        else:
            links = _near_links(golds, answers, numbers, self.tolerance)
            if not self.ignore_order:
                return [links]
            # Where lists have no order, near numbers are needed but not enough, so each item is checked.
            links = links.one_by_one()
        partners = [
            [place for place in places if self.same(gold, links.answers[place][0])]
            for (gold,), places in zip(links.golds, links.partners, strict=True)
        ]
        return [links._replace(partners=partners)]

    def _numbers_in(self, value: Any) -> list[float]:
        """In an order that is the same for all values that could match."""
        if isinstance(value, dict):
            return [number for key in sorted(value) for number in self._numbers_in(value[key])]
        if isinstance(value, list):
            numbers = [number for item in value for number in self._numbers_in(item)]
            return sorted(numbers) if self.ignore_order else numbers
        return [value] if type(value) in _NUMBERS and _is_finite(value) else []


def canonical_text(value: Any) -> str:
    """The same text whatever the order of keys, and for 1 as for 1.0."""
    whole = json.loads(json.dumps(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return json.dumps(whole, sort_keys=True)


def _is_finite(number: float) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def _unless_finite(number: float) -> float:
    return 0 if _is_finite(number) else number


def _decimal(number: float) -> Decimal:
    return Decimal(str(number))


class Links(NamedTuple):
    """Bundles of values that have the same partners, and which bundles of gold and of the answer are near."""

    golds: list[list[Any]]
    answers: list[list[Any]]
    # For each bundle of gold, the places of its partners.
    partners: Sequence[Iterable[int]]

    def one_by_one(self) -> "Links":
        """The same links, with a bundle for each value."""
        starts = [0, *accumulate(map(len, self.answers))]
        partners: list[list[int]] = []
        for bundle, near in zip(self.golds, self.partners, strict=True):
            partners += [[place for at in near for place in range(starts[at], starts[at + 1])]] * len(bundle)
        golds, answers = ([[value] for bundle in side for value in bundle] for side in (self.golds, self.answers))
        return Links(golds, answers, partners)


def _near_links(
    golds: list[Any], answers: list[Any], numbers: Sequence[Sequence[Sequence[float]]], tolerance: float
) -> Links:
    """Finds the values within a tolerance of each other, without comparing each with each.

    `numbers` has each side's numbers: a row for each value, in which a column means the same throughout.
    """
    import numpy as np

    gold_spans, answer_spans, ranks = [], [], []
    for in_gold, in_answer in zip(*(zip(*side, strict=True) for side in numbers), strict=True):
        gold_order, answer_order = _ascending(in_gold), _ascending(in_answer)
        gold_spans.append(_spans(in_gold, gold_order, answer_order, tolerance))
        answer_spans.append(_spans(in_answer, answer_order, gold_order, tolerance))
        rank_of = {number: rank for rank, number in enumerate(answer_order)}
        ranks.append([rank_of[number] for number in in_answer])
    gold_bundles, answer_bundles = (_bundles(zip(*spans, strict=True)) for spans in (gold_spans, answer_spans))
    # The first value of a bundle stands for it. These have a row for each column, and a column for each bundle.
    starts, ends = np.array(gold_spans)[:, [bundle[0] for bundle in gold_bundles]].transpose(2, 0, 1)
    places = np.array(ranks)[:, [bundle[0] for bundle in answer_bundles]]
    reaches = [np.searchsorted(np.sort(row), span) for row, *span in zip(places, starts, ends, strict=True)]
    narrowest = int(np.argmin([(last - first).sum() for first, last in reaches]))
    order, partners, count = np.argsort(places[narrowest]), [], 0
    places = places[:, order]
    for bundle, (first, last) in enumerate(reaches[narrowest].T.tolist()):
        candidates = places[:, first:last]
        is_near = (starts[:, bundle, None] <= candidates) & (candidates < ends[:, bundle, None])
        partners.append(order[first:last][is_near.all(axis=0)])
        if (count := count + len(partners[-1])) > limits.NEAR_PAIRS:
            cause = f"more than {limits.NEAR_PAIRS:,} pairs of different rows are within --tolerance"
            raise InputError(f"{cause}, which is the limit", "Give a smaller tolerance.")
    return Links(
        [[golds[place] for place in bundle] for bundle in gold_bundles],
        [[answers[place] for place in bundle] for bundle in answer_bundles],
        partners,
    )


def _ascending(column: Iterable[float]) -> dict[float, Decimal]:
    return {number: _decimal(number) for number in sorted(set(column))}


def _spans(
    column: Sequence[float], own: dict[float, Decimal], other: dict[float, Decimal], tolerance: float
) -> list[tuple[int, int]]:
    """For each number, the ranks of the other side's numbers that are near it."""
    others, reach = list(other.values()), _decimal(tolerance)
    spans = {
        number: (bisect_left(others, _EXACT.subtract(exact, reach)), bisect_right(others, _EXACT.add(exact, reach)))
        for number, exact in own.items()
    }
    return [spans[number] for number in column]


def _bundles(keys: Iterable[Hashable]) -> list[list[int]]:
    bundles: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        bundles.setdefault(key, []).append(place)
    return list(bundles.values())


def _unpaired(groups: Sequence[Links], one_to_one: bool) -> tuple[list[Any], list[Any]]:
    """The values of gold that are left without a partner, and those of the answer."""
    import numpy as np

    golds: list[list[Any]] = []
    answers: list[list[Any]] = []
    partners = []
    for group in groups:
        partners += [np.asarray(places, dtype=np.int32) + len(answers) for places in group.partners]
        golds += group.golds
        answers += group.answers
    # A graph whose nodes are gold's bundles and then the answer's.
    bundles, count = golds + answers, len(golds)
    sizes = np.array([len(bundle) for bundle in bundles], dtype=np.int32)
    tails = np.repeat(np.arange(count, dtype=np.int32), [len(places) for places in partners])
    heads = np.concatenate(partners) + count
    degrees = np.bincount(tails, minlength=len(bundles)) + np.bincount(heads, minlength=len(bundles))
    paired = sizes * (degrees > 0)
    if one_to_one and degrees.max() <= 1:
        paired[tails] = paired[heads] = np.minimum(sizes[tails], sizes[heads])
    elif one_to_one:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import maximum_flow

        nodes, source, sink = np.arange(len(bundles), dtype=np.int32), len(bundles), len(bundles) + 1
        starts = np.concatenate([tails, np.where(nodes < count, source, nodes)])
        ends = np.concatenate([heads, np.where(nodes < count, nodes, sink)])
        graph = csr_array((np.concatenate([sizes[tails], sizes]), (starts, ends)), shape=(sink + 1, sink + 1))
        paired = abs(maximum_flow(graph, source, sink).flow[[source, sink]].toarray()).sum(axis=0)[:source]
    left = [bundle[taken:] for bundle, taken in zip(bundles, paired.tolist(), strict=True)]
    return [value for rest in left[:count] for value in rest], [value for rest in left[count:] for value in rest]
