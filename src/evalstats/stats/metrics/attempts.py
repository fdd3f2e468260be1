"""Unbiased estimates of what k attempts at an item would give, from the attempts made."""

import numpy as np

from evalstats.base.arrays import Floats, Ints


def all_of_k(passes: Floats, attempts: Floats, k: int) -> Floats:
    """pass^k: C(passes, k) / C(attempts, k), for items with at least k attempts."""
    chance = np.ones(len(passes))
    for drawn in range(k):
        chance *= np.maximum(passes - drawn, 0) / np.maximum(attempts - drawn, 1)
    return chance


def any_of_k(passes: Floats, attempts: Floats, k: int) -> Floats:
    """pass@k: the chance that not all of k attempts fail."""
    return 1 - all_of_k(attempts - passes, attempts, k)


def majority(items: Ints, votes: Ints, right: Floats, counts: Ints | None, size: int) -> Floats:
    """For each item, the share that are right among its commonest answers. -1 is no vote.

    >>> majority(np.array([0, 0, 0, 1, 1, 2]), np.array([4, 4, 5, 4, 6, -1]), np.array([1, 1, 0, 0, 1, 0]), None, 3)
    array([1. , 0.5, 0. ])
    """
    has_voted, stride = votes >= 0, int(votes.max()) + 2
    cells, places = np.unique(items[has_voted] * stride + votes[has_voted], return_inverse=True)
    voices = np.ones(len(places)) if counts is None else counts[has_voted]
    held, most = np.bincount(places, voices), np.zeros(size)
    np.maximum.at(most, cells // stride, held)
    is_top = held == most[cells // stride]
    credit = np.bincount(cells // stride, is_top * np.bincount(places, voices * right[has_voted]) / held, size)
    return np.asarray(credit / np.maximum(np.bincount(cells // stride, is_top, size), 1))
