"""One query's ranking against its judgments, by trec_eval's conventions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from math import log2

from evalstats.kinds.contract.row_kind import Mean, Rate
from evalstats.kinds.rank.rankings import Judgments, Ranking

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
            "with_repeats": ranking.has_repeats(),
            "with_deciding_ties": self._has_deciding_tie(max([cutoff, *self.relevant_ranks[:1]])),
            "top_results": len(top),
            # TREC marks a document that was pooled but never judged with a grade below 0.
            "top_unjudged": sum(grades.get(name, -1) < 0 for name in top),
        }

    def _has_deciding_tie(self, depth: int) -> bool:
        grades = self._judgments.grades
        return any(len({max(grades.get(name, 0), 0) for name in tied}) > 1 for tied in self._ranking.ties(depth))
