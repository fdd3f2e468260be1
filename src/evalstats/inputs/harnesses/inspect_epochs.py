"""Inspect's reducers, which make one score of a sample's epochs."""

import re
from collections.abc import Callable, Sequence
from math import comb
from statistics import median, mode

Reducer = Callable[[Sequence[float]], float | None]


def _majority(scores: Sequence[float]) -> float | None:
    return mode(scores) if scores.count(mode(scores)) > len(scores) / 2 else None


def _at_least(k: int, right: int, epochs: int) -> float | None:
    return float(right >= k)


def _pass_at(k: int, right: int, epochs: int) -> float | None:
    return 1 - comb(epochs - right, k) / comb(epochs, k) if epochs >= k else None


def _pass_k(k: int, right: int, epochs: int) -> float | None:
    return comb(right, k) / comb(epochs, k) if epochs >= k else None


_OF_SCORES: dict[str, Reducer] = {"max": max, "min": min, "median": median, "mode": mode, "majority": _majority}
_OF_COUNTS = {"at_least": _at_least, "pass_at": _pass_at, "pass_k": _pass_k}


def reducer_named(name: str) -> Reducer | None:
    """None for one of the user's own.

    >>> reducer_named("pass_at_2")([1, 0, 0, 0])
    0.5
    """
    if match := re.fullmatch(rf"({'|'.join(_OF_COUNTS)})_([0-9]{{1,6}})", name):
        of_counts, k = _OF_COUNTS[match[1]], int(match[2])
        return lambda scores: of_counts(k, sum(score >= 1 for score in scores), len(scores))
    return _OF_SCORES.get(name)
