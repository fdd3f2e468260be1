"""Rankings and judgments, in every form that a cell may hold them."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from contextlib import suppress
from math import isnan
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.cells import container_in, is_missing, list_in, text_of
from evalstats.base.errors import InputError
from evalstats.base.json_text import parse_cell
from evalstats.base.numbers import LARGEST, verdict_or_number
from evalstats.base.wording import quoted

# Of an object in a ranking; the first that it has counts.
_ID_KEYS = ("id", "_id", "doc_id", "docid", "docno", "document_id", "corpus_id", "chunk_id", "passage_id", "pid")


class Ranking(ABC):
    size: int

    @abstractmethod
    def top(self, depth: int) -> list[str]: ...

    @abstractmethod
    def ranks(self, wanted: Collection[str]) -> dict[str, int]:
        """From 1, and in that order, for those of the ids that it has."""

    def ties(self, depth: int) -> Iterator[list[str]]:
        """The groups of ids with one score that begin at this rank or above."""
        return iter(())

    def has_repeats(self) -> bool:
        return False


class ListedRanking(Ranking):
    """A repeated id takes a place, and has the rank of its first."""

    def __init__(self, ids: list[str]) -> None:
        self._ids, self.size = ids, len(ids)

    def top(self, depth: int) -> list[str]:
        return self._ids[:depth]

    def ranks(self, wanted: Collection[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for rank, name in enumerate(self._ids, 1):
            if name in wanted:
                found.setdefault(name, rank)
        return found

    def has_repeats(self) -> bool:
        return len(set(self._ids)) < self.size


class ScoredRanking(Ranking):
    """The highest first, and equal scores by id descending. Few ranks matter, so ties are ordered when asked for."""

    def __init__(self, scores: dict[str, float]) -> None:
        self._scores, self.size = scores, len(scores)
        self._rising_ids, self._rising_scores = [*reversed(scores)], [*reversed(scores.values())]
        # Most come best first, which leaves these nothing to do.
        self._rising_ids.sort(key=scores.__getitem__)
        self._rising_scores.sort()
        self._groups: dict[float, list[str]] = {}

    def _group(self, score: float) -> list[str]:
        """The ids that have this score, ascending."""
        if score not in self._groups:
            start, end = bisect_left(self._rising_scores, score), bisect_right(self._rising_scores, score)
            self._groups[score] = sorted(self._rising_ids[start:end])
        return self._groups[score]

    def _top_groups(self, depth: int) -> Iterator[list[str]]:
        return map(self._group, dict.fromkeys(reversed(self._rising_scores[-depth:])))

    def top(self, depth: int) -> list[str]:
        return [name for group in self._top_groups(depth) for name in reversed(group)][:depth]

    def ranks(self, wanted: Collection[str]) -> dict[str, int]:
        found, rising = {}, self._rising_scores
        for name in filter(self._scores.__contains__, wanted):
            score = self._scores[name]
            below = bisect_left(rising, score)
            if below + 1 < self.size and rising[below + 1] == score:
                below += bisect_left(self._group(score), name)
            found[self.size - below] = name
        return {found[rank]: rank for rank in sorted(found)}

    def ties(self, depth: int) -> Iterator[list[str]]:
        return (group for group in self._top_groups(depth) if len(group) > 1)


class Judgments(NamedTuple):
    grades: dict[str, float]
    # A plain list says that all else is irrelevant; grades leave the rest unjudged.
    is_graded: bool = False


def judgments_in(cell: Any) -> Judgments:
    if is_missing(cell):
        return Judgments({})
    found, remedy = _container(cell), 'Give a list of relevant ids, such as ["a"], or {"a": 2, "b": 0}.'
    if isinstance(found, dict):
        grades = _numbers_in(found)
        if len(grades) < len(found) or max(map(abs, grades.values()), default=0) >= LARGEST:
            name = next(name for name in found if abs(grades.get(name, LARGEST)) >= LARGEST)
            raise InputError(f"gold's grade for {quoted(name)} is not a number", remedy)
        return Judgments(grades, is_graded=True)
    if found is None or not all(ids := list(map(_id_of, found))):
        raise InputError(f"gold is not a list of ids: {quoted(text_of(cell))}", remedy)
    return Judgments(dict.fromkeys(ids, 1.0))


def ranking_in(cell: Any) -> Ranking | None:
    """None when the cell holds no ranking."""
    found = _container(cell)
    if isinstance(found, dict):
        scores = _numbers_in(found)
        return ScoredRanking(scores) if len(scores) == len(found) else None
    if found is None:
        return None
    ids = found if set(map(type, found)) == {str} else list(map(_id_of_result, found))
    return ListedRanking(ids) if all(ids) else None


def _container(cell: Any) -> list[Any] | dict[str, Any] | None:
    """Only a whole cell or a code fence: out of prose, "[3] > [1] > [2]" would be read as [3]."""
    if (found := container_in(cell)) is None:
        found = list_in(cell)
    if found is None and isinstance(cell, str) and cell.lstrip().startswith("```") and (parsed := parse_cell(cell)):
        found = container_in(parsed.value)
    if found and len(found) > limits.RANKED_IDS:
        raise InputError(*limits.TOO_MANY_IDS)
    # As Python prints a dict, its keys may be numbers.
    if isinstance(found, dict) and found is not cell:
        return {text_of(name): value for name, value in found.items()}
    return found


def _numbers_in(found: dict[str, Any]) -> dict[str, float]:
    """The entries whose values are numbers, or spell them."""
    with suppress(TypeError, OverflowError):
        if not isnan(sum(found.values())):
            return found
    numbers = {name: value if type(value) is float else verdict_or_number(value) for name, value in found.items()}
    return {name: number for name, number in numbers.items() if number is not None and not isnan(number)}


def _id_of(value: Any) -> str:
    """Empty for what can't be an id."""
    return text_of(value) if type(value) in (str, int, float) else ""


def _id_of_result(result: Any) -> str:
    if not isinstance(result, dict):
        return _id_of(result)
    holders = (holder for holder in (result, result.get("metadata")) if isinstance(holder, dict))
    return next(filter(None, (_id_of(holder.get(key)) for holder in holders for key in _ID_KEYS)), "")


def without_result(cell: Any, name: str) -> list[Any] | dict[str, Any] | None:
    """None when the ranking lacks that id."""
    found = _container(cell) if not isinstance(cell, str) or name in cell else None
    if isinstance(found, dict):
        return {other: score for other, score in found.items() if other != name} if name in found else None
    if not found or name not in (ids := found if set(map(type, found)) == {str} else [*map(_id_of_result, found)]):
        return None
    return [result for result, other in zip(found, ids, strict=True) if other != name]
