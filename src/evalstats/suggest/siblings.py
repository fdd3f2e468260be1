"""Columns that hold the same thing for several systems, as correct beside baseline_correct."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from evalstats.suggest import names

_Words = tuple[str, ...]
_LONGEST_NAME = 12
_OLD = frozenset({"baseline", "base", "old", "before", "original", "control"})
# A system has one of these for an item, where it may have many scores.
_OF_AN_ITEM = frozenset({"correct", "passed", "pass", "solved", "resolved"})


class Siblings(NamedTuple):
    columns: list[str]
    # Otherwise they may as well be several aspects of one system.
    are_surely_systems: bool


def siblings_among(paths: Sequence[str], every: Collection[str], says_what: Callable[[str], bool]) -> Siblings | None:
    """The likeliest group of these columns. `says_what` knows the words for what they hold, which name no system."""
    groups: dict[tuple[_Words, _Words], dict[_Words, str]] = defaultdict(dict)
    for path in paths:
        words = names.words_of(path)[:_LONGEST_NAME]
        for start in range(len(words) + 1):
            for end in range(start, len(words) + 1):
                if _may_name_a_system(system := words[start:end], says_what):
                    groups[words[:start], words[end:]].setdefault(system, path)
    found = []
    for (before, after), group in groups.items():
        if len(group) < 2 or any(_has_beside(system, every, group.values(), _is_gold) for system in group):
            continue
        named = [system for system in group if not names.SYSTEM_NAME.isdisjoint(system)]
        if not any(map(says_what, before + after)) and len(named) < len(group):
            continue
        is_sure = bool(named) or not _OF_AN_ITEM.isdisjoint(before + after)
        is_sure = is_sure or _have_own_runs(group, every) or _are_objects(group, after, every)
        found.append((not is_sure, min(map(paths.index, group.values())), -len(group), [*group.values()]))
    if not found:
        return None
    is_unsure, _, _, columns = min(found)
    # A baseline is the old system, with which the others are compared.
    in_order = sorted(columns, key=lambda path: (not names.has(path, _OLD), list(every).index(path)))
    return Siblings(in_order, not is_unsure)


def _may_name_a_system(words: _Words, says_what: Callable[[str], bool]) -> bool:
    """A bare number is a cutoff, as in recall@5."""
    if any(says_what(word) or word in names.ASPECT for word in words):
        return False
    return not words or not all(map(str.isdigit, words))


def _is_gold(path: str) -> bool:
    return names.has(path, names.GOLD)


def _has_beside(system: _Words, every: Collection[str], own: Collection[str], fits: Callable[[str], bool]) -> bool:
    """Whether another column with the system's words in its name fits."""
    others = (path for path in every if path not in own and set(system) <= set(names.words_of(path)))
    return bool(system) and any(map(fits, others))


def _have_own_runs(group: dict[_Words, str], every: Collection[str]) -> bool:
    def is_of_a_run(path: str) -> bool:
        return names.has(path, names.REPLY | names.PREDICTED) or names.is_cost(path)

    return all(_has_beside(system, every, group.values(), is_of_a_run) for system in group if system)


def _are_objects(group: dict[_Words, str], after: _Words, every: Collection[str]) -> bool:
    """Objects of one shape, unless each is a criterion: one grade, with its reason."""
    steps = [path.rpartition(".") for path in group.values()]
    if not after or not all(parent for parent, _, _ in steps) or len({key for _, _, key in steps}) > 1:
        return False
    keys = [path.rpartition(".")[2] for path in every if path.startswith(f"{steps[0][0]}.")]
    return not (len(keys) <= 3 and any(names.has(key, names.EXPLANATION) for key in keys))
