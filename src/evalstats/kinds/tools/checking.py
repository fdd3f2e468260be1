"""Pairs an answer's calls with gold's, and says what is wrong with each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.wording import quoted
from evalstats.kinds.tools.calls import Call
from evalstats.matching.values.assignment import aligned, assigned, grouped
from evalstats.matching.values.equality import ABSENT, Matching, MatchingOptions
from evalstats.matching.values.meanings import Respelling
from evalstats.matching.values.near_misses import NearMiss, near_miss

_OPTIONAL = ""


@dataclass(frozen=True)
class OneOf:
    values: list[Any]
    is_optional: bool


def lists_alternatives(arguments: dict[str, Any]) -> bool:
    return all(isinstance(values, list) for values in arguments.values())


def with_alternatives(value: Any) -> Any:
    if isinstance(value, list):
        return [with_alternatives(item) for item in value]
    if not isinstance(value, dict) or not lists_alternatives(value):
        return value
    return {key: _one_of(values) for key, values in value.items()}


def _one_of(values: list[Any]) -> OneOf:
    # The mark is itself accepted only where text is.
    takes_text = all(isinstance(value, str) for value in values)
    accepted = [with_alternatives(value) for value in values if takes_text or value != _OPTIONAL]
    return OneOf(accepted, _OPTIONAL in values)


class AlternativesRespelling(Respelling):
    def _inside(self, value: Any, path: str, owner: str, rule: str) -> Any:
        if isinstance(value, OneOf):
            return OneOf([self._inside(item, path, owner, rule) for item in value.values], value.is_optional)
        return super()._inside(value, path, owner, rule)


class AlternativesMatching(Matching):
    """Gold comes first in `same`."""

    def same(self, one: Any, other: Any) -> bool:
        if isinstance(one, OneOf):
            is_left_out = other is ABSENT or (other is None and self.null_is_absent)
            # BFCL reads the mark of an optional list as the empty list.
            if one.is_optional and other == [] and all(isinstance(value, list) for value in one.values):
                return True
            given = None if is_left_out and self.null_is_absent else other
            return (is_left_out and one.is_optional) or any(self.same(value, given) for value in one.values)
        if isinstance(one, dict) and isinstance(other, dict) and not self.null_is_absent:
            return other.keys() <= one.keys() and all(self.same(one[key], other.get(key, ABSENT)) for key in one)
        if self.ignore_order and isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            places = range(len(one))
            pairs = assigned(places, places, lambda gold, answer: (self.same(one[gold], other[answer]), 0))
            return all(self.same(one[gold], other[answer]) for gold, answer in pairs)
        return super().same(one, other)


@dataclass
class CheckedCalls:
    golds: Sequence[Call]
    answers: Sequence[Call]
    matching: Matching
    ordered: bool

    def faults(self, gold: int, answer: int) -> list[tuple[Any, Any, str]]:
        """Each argument that is wrong, absent or invented: gold's value, the answer's, and its name."""
        expected, given = self.golds[gold].arguments or {}, self.answers[answer].arguments
        if given is None:
            return [(value, ABSENT, name) for name, value in expected.items()]
        blank = None if self.matching.null_is_absent else ABSENT
        return [
            (expected.get(name, ABSENT), given.get(name, ABSENT), name)
            for name in expected | given
            if not self.matching.same(expected.get(name, blank), given.get(name, blank))
        ]

    def _worth(self, gold: int, answer: int) -> tuple[bool, int]:
        faults = self.faults(gold, answer)
        right = len(self.golds[gold].arguments or {}) - sum(expected is not ABSENT for expected, _, _ in faults)
        return not faults and self.answers[answer].arguments is not None, right

    @cached_property
    def _by_tool(self) -> list[tuple[list[int], list[int]]]:
        """Sorted, so that of pairings that are as good, the one taken doesn't depend on the answer's order."""
        groups = grouped([call.name for call in self.golds], [call.name for call in self.answers])
        return [(_sorted(golds, self.golds), _sorted(answers, self.answers)) for golds, answers in groups]

    @cached_property
    def partners(self) -> dict[int, int]:
        """By the place of gold's call, that of the answer's call of the same tool."""
        if not self.ordered:
            return dict(pair for group in self._by_tool for pair in assigned(*group, self._worth))
        places = range(len(self.golds)), range(len(self.answers))
        return dict(aligned(*places, self._worth, lambda gold, at: self.golds[gold].name == self.answers[at].name))

    @cached_property
    def right(self) -> dict[int, int]:
        return {gold: answer for gold, answer in self.partners.items() if self._worth(gold, answer)[0]}

    @property
    def is_exact(self) -> bool:
        return len(self.right) == len(self.golds) == len(self.answers)

    @property
    def names_match(self) -> bool:
        expected, given = ([call.name for call in calls] for calls in (self.golds, self.answers))
        return expected == given if self.ordered else Counter(expected) == Counter(given)

    @cached_property
    def _in_any_order(self) -> "CheckedCalls":
        return CheckedCalls(self.golds, self.answers, self.matching, False) if self.ordered else self

    def taken_for(self) -> Iterator[tuple[str | None, str | None]]:
        """Each tool that wasn't called, with the one called in its place. None is no tool."""
        partners = self._in_any_order.partners
        paired = set(partners.values())
        missed = [call for place, call in enumerate(self.golds) if place not in partners]
        spare = [call for place, call in enumerate(self.answers) if place not in paired]

        def likeness(gold: int, answer: int) -> tuple[bool, int]:
            return False, len((missed[gold].arguments or {}).keys() & (spare[answer].arguments or {}).keys())

        golds, answers = (_sorted(range(len(calls)), calls) for calls in (missed, spare))
        pairs = dict(assigned(golds, answers, likeness))
        yield from ((missed[gold].name, spare[pairs[gold]].name if gold in pairs else None) for gold in golds)
        yield from ((None, spare[answer].name) for answer in sorted(set(answers) - set(pairs.values())))

    def failure(self) -> str:
        """The first thing that is wrong; nothing for an exact match."""
        if self.is_exact:
            return ""
        if not self.answers or not self.golds:
            return "unwanted_call" if self.answers else "no_call"
        lacks = any(len(golds) > len(answers) for golds, answers in self._by_tool)
        adds = any(len(golds) < len(answers) for golds, answers in self._by_tool)
        if lacks or adds:
            return "wrong_tool" if lacks and adds else "missing_calls" if lacks else "extra_calls"
        if any(call.arguments is None for call in self.answers):
            return "broken_arguments"
        return "order" if self._in_any_order.is_exact else "wrong_arguments"


def _sorted(places: Sequence[int], calls: Sequence[Call]) -> list[int]:
    if len(places) < 2:
        return list(places)
    return sorted(places, key=lambda place: repr((calls[place].name, sorted((calls[place].arguments or {}).items()))))


def _path(call: Call, argument: str) -> str:
    return f"{call.name}.{argument}"


class CallRow:
    def __init__(
        self, golds: list[Call], answers: list[Call], options: MatchingOptions, ordered: bool, alternatives: bool
    ) -> None:
        self.golds, self.answers, matching = golds, answers, options.matching
        if alternatives:
            if plain := [call.name for call in golds if not lists_alternatives(call.arguments or {})]:
                cause = f"an argument of {quoted(plain[0])} in gold is not a list of accepted values"
                raise InputError(cause, 'Write it as "city": ["Oslo"], or leave --alternatives out.')
            # Most providers allow no dot in a name, so BFCL offers them math.sum as math_sum.
            names = {call.name.replace(".", "_"): call.name for call in golds}
            names |= {call.name: call.name for call in golds}
            answers = [Call(names.get(call.name, call.name), call.arguments) for call in answers]
            golds = [Call(call.name, with_alternatives(call.arguments)) for call in golds]
            matching = AlternativesMatching(**vars(matching))
        self.in_gold, self.in_answer = AlternativesRespelling(options.ways), AlternativesRespelling(options.ways)
        golds = [Call(call.name, self.in_gold.of(call.arguments, owner=call.name)) for call in golds]
        answers = [Call(call.name, self.in_answer.of(call.arguments, owner=call.name)) for call in answers]
        self.checked = checked = CheckedCalls(golds, answers, matching, ordered)
        # Gold's value, the answer's and the path, by the place of gold's call.
        self.faults = {
            gold: [(one, other, _path(golds[gold], name)) for one, other, name in checked.faults(gold, answer)]
            for gold, answer in checked.partners.items()
            if gold not in checked.right
        }
        self.all_faults = [fault for faults in self.faults.values() for fault in faults]

    def arguments(self) -> Iterator[tuple[str, bool]]:
        for place, call in enumerate(self.golds):
            faulty = {path for _, _, path in self.faults.get(place, ())}
            for path in (_path(call, name) for name in call.arguments or {}):
                yield path, place in self.checked.partners and path not in faulty

    def invented(self) -> list[str]:
        return sorted({path for gold, _, path in self.all_faults if gold is ABSENT})

    def near_miss(self) -> NearMiss:
        checked = self.checked
        has_only_faults = checked.failure() == "wrong_arguments" and len(checked.partners) == len(self.golds)
        faults = (_with_one_gold(*fault) for fault in self.all_faults if has_only_faults)
        return near_miss(checked.matching, faults, self.in_gold, self.in_answer)


def _with_one_gold(gold: Any, answer: Any, path: str) -> tuple[Any, Any, str]:
    """For the note on form, the first accepted value stands for all."""
    return gold.values[0] if isinstance(gold, OneOf) and gold.values else gold, answer, path
