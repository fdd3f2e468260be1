"""One query's ranking and judgments, in every form that a cell may hold them, scored by trec_eval's conventions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from math import isnan, log2
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.cells import collection_in, container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.json_text import parse_cell
from evalstats.base.numbers import LARGEST, verdict_or_number
from evalstats.base.wording import quoted
from evalstats.kinds.contract.row_kind import Mean, Rate

# Of an object in a ranking; the first that it has counts.
_ID_KEYS = ("id", "_id", "doc_id", "docid", "docno", "document_id", "corpus_id", "chunk_id", "passage_id", "pid")
_AT_A_CUTOFF = {
    "ndcg": "The grades in the top {}, discounted by rank, as a part of the best possible.",
    "recall": "The share of a query's relevant ids that are in the top {}.",
    "precision": "The share of the top {} places that hold a relevant id.",
    "hit": "The share of queries with a relevant id in the top {}.",
}
_OF_THE_WHOLE_LIST = {
    "mrr": "The mean of 1 over the rank of a query's first relevant id.",
    "map": "The precision at the rank of each relevant id, 0 where it isn't found, averaged.",
    "precision": "The share of a query's results that are relevant.",
    "recall": "The share of a query's relevant ids that are among its results.",
    "f1": "The harmonic mean of a query's precision and recall.",
}
# What names a chunk of a document, or a file's type.
_SUFFIX = re.compile(r"(?:#|::|[_:-]chunk).*|\.[a-z]{2,4}\Z", re.DOTALL)


class ListedRanking:
    """A repeated id takes a place, and has the rank of its first."""

    def __init__(self, ids: list[str]) -> None:
        self._ids, self.size, self.has_repeats = ids, len(ids), len(set(ids)) < len(ids)

    def top(self, depth: int) -> list[str]:
        return self._ids[:depth]

    def ranks(self, wanted: Collection[str]) -> dict[str, int]:
        """From 1, and in that order, for those of the ids that it has."""
        found: dict[str, int] = {}
        for rank, name in enumerate(self._ids, 1):
            if name in wanted:
                found.setdefault(name, rank)
        return found

    def ties(self, depth: int) -> Iterable[list[str]]:
        return ()


class ScoredRanking:
    """The highest first, and equal scores by id descending. Few ranks matter, so ties are ordered when asked for."""

    def __init__(self, scores: dict[str, float]) -> None:
        self._scores, self.size, self.has_repeats = scores, len(scores), False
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

    def ties(self, depth: int) -> Iterable[list[str]]:
        """The groups of ids with one score that begin at this rank or above."""
        return (group for group in self._top_groups(depth) if len(group) > 1)


Ranking = ListedRanking | ScoredRanking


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
    return ListedRanking(ids) if all(ids := _ids_of(found)) else None


def _container(cell: Any) -> list[Any] | dict[str, Any] | None:
    """Only a whole cell or a code fence: out of prose, "[3] > [1] > [2]" would be read as [3]."""
    found = collection_in(cell)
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


def _ids_of(results: list[Any]) -> list[str]:
    return results if set(map(type, results)) == {str} else list(map(_id_of_result, results))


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
    if not found or name not in (ids := _ids_of(found)):
        return None
    return [result for result, other in zip(found, ids, strict=True) if other != name]


def metrics_at(cutoffs: Sequence[int]) -> list[Mean]:
    at = {f"{stem}@{k}": meaning.format(k) for stem, meaning in _AT_A_CUTOFF.items() for k in cutoffs}
    return [
        Rate(name, meaning)
        if name.startswith("hit@") or name == "precision@1"
        else Mean(name, meaning, bounds=(0, 1), as_percent=name.startswith(("precision", "recall")))
        for name, meaning in (at | _OF_THE_WHOLE_LIST).items()
    ]


def _discounted(gains: Iterable[tuple[int, float]], cutoff: int) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in gains if rank <= cutoff and gain > 0)


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1.0) if whole else 0.0


def _are_spelt_apart(results: Iterable[str], gold: Iterable[str]) -> bool:
    """Whether one side has an id of the other's in another case, or with a suffix."""
    sides = [{name.casefold() for name in names} for names in (results, gold)]
    return any(name in other or _SUFFIX.sub("", name) in other for own, other in (sides, sides[::-1]) for name in own)


class Query:
    def __init__(self, judgments: Judgments, ranking: Ranking, relevant_from: float) -> None:
        self._judgments, self._ranking = judgments, ranking
        grades = judgments.grades
        # Of each judged result, from the top.
        self._ranks = ranking.ranks(grades)
        self._relevant = {name: grade for name, grade in grades.items() if grade >= relevant_from}
        self.relevant_ranks = [rank for name, rank in self._ranks.items() if name in self._relevant]

    def values(self, cutoffs: Sequence[int]) -> dict[str, float]:
        """By the names of `metrics_at`."""
        grades, ranks, wanted = self._judgments.grades, self.relevant_ranks, len(self._relevant)
        deepest = max(cutoffs)
        gains = [(rank, grades[name]) for name, rank in self._ranks.items() if rank <= deepest]
        ideal = list(enumerate(sorted(grades.values(), reverse=True)[:deepest], 1))
        returned = self._ranking.size
        values = {
            "mrr": 1 / ranks[0] if ranks else 0.0,
            "map": _share(sum(found / rank for found, rank in enumerate(ranks, 1)), wanted),
            "precision": _share(len(ranks), returned),
            "recall": _share(len(ranks), wanted),
            "f1": _share(2 * len(ranks), returned + wanted),
        }
        for k in cutoffs:
            found = bisect_right(ranks, k)
            values[f"ndcg@{k}"] = _share(_discounted(gains, k), _discounted(ideal, k))
            values[f"recall@{k}"] = _share(found, wanted)
            values[f"precision@{k}"] = found / k
            values[f"hit@{k}"] = float(found > 0)
        return values

    def failure(self, cutoff: int) -> str:
        """Why its top results aren't the best possible."""
        found = bisect_right(self.relevant_ranks, cutoff)
        if not self._relevant:
            return "nothing_to_find"
        if not found:
            return "found_too_low" if self.relevant_ranks else "found_none"
        return "found_some" if found < min(len(self._relevant), cutoff) else "out_of_order"

    def missing(self, cutoff: int) -> list[str]:
        """The relevant ids that aren't at the top, best first."""
        absent = self._relevant.keys() - self._ranking.top(cutoff)
        return sorted(absent, key=lambda name: (-self._relevant[name], name))

    def extra(self, cutoff: int) -> list[str]:
        earning = set(self.relevant_ranks)
        return [name for rank, name in enumerate(self._ranking.top(cutoff), 1) if rank not in earning]

    def counts(self, cutoff: int) -> dict[str, int]:
        """What the notes add up over queries."""
        ranking, grades = self._ranking, self._judgments.grades
        top = ranking.top(cutoff) if self._judgments.is_graded else []
        return {
            "with_results": bool(ranking.size),
            "meeting_gold": bool(self._ranks),
            "nearly_meeting_gold": not self._ranks and _are_spelt_apart(ranking.top(cutoff), grades),
            "with_repeats": ranking.has_repeats,
            "with_deciding_ties": self._has_deciding_tie(max([cutoff, *self.relevant_ranks[:1]])),
            "top_results": len(top),
            # TREC marks a document that was pooled but never judged with a grade below 0.
            "top_unjudged": sum(grades.get(name, -1) < 0 for name in top),
        }

    def _has_deciding_tie(self, depth: int) -> bool:
        grades = self._judgments.grades
        return any(len({max(grades.get(name, 0), 0) for name in tied}) > 1 for tied in self._ranking.ties(depth))
