"""Which of an answer's entries stands for which of gold's, for the entries of a list and for tool calls."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias

from evalstats.base import limits
from evalstats.base.errors import InputError

# A place in gold, and one in the answer.
Pair: TypeAlias = tuple[int, int]
# Of such a pair: whether it is right as a whole, and how many of its parts are.
PairScore: TypeAlias = Callable[[int, int], tuple[bool, int]]


def grouped(golds: Sequence[Hashable], answers: Sequence[Hashable]) -> list[tuple[list[int], list[int]]]:
    """The places of each key, in gold and in the answer."""
    groups: dict[Hashable, tuple[list[int], list[int]]] = {}
    for side, keys in enumerate((golds, answers)):
        for place, key in enumerate(keys):
            groups.setdefault(key, ([], []))[side].append(place)
    return list(groups.values())


def assigned(golds: Sequence[int], answers: Sequence[int], score: PairScore) -> list[Pair]:
    """Pairs these places one to one, for the most right entries and then the most right parts.

    >>> assigned([0, 1], [0, 1], lambda gold, answer: (gold != answer, 0))
    [(0, 1), (1, 0)]
    """
    in_place = list(zip(golds, answers, strict=False))
    if len(golds) == len(answers) == 1 or all(score(*pair)[0] for pair in in_place):
        return in_place
    gains = _gains(golds, answers, score)
    if len(in_place) == 1:
        _, row, column = max((gain, row, column) for row, line in enumerate(gains) for column, gain in enumerate(line))
        return [(golds[row], answers[column])]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [(golds[row], answers[column]) for row, column in zip(rows, columns, strict=True)]


def aligned(
    golds: Sequence[int], answers: Sequence[int], score: PairScore, may_pair: Callable[[int, int], bool]
) -> list[Pair]:
    """As `assigned`, but no two pairs cross: a weighted longest common subsequence."""
    in_place = list(zip(golds, answers, strict=False))
    if all(may_pair(*pair) and score(*pair)[0] for pair in in_place):
        return in_place
    gains = _gains(golds, answers, lambda *pair: score(*pair) if may_pair(*pair) else (False, -1))
    # The most to be had from these places on.
    best = [[0] * (len(answers) + 1) for _ in range(len(golds) + 1)]
    for row in reversed(range(len(golds))):
        for column in reversed(range(len(answers))):
            paired = gains[row][column] + best[row + 1][column + 1]
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    pairs, row, column = [], 0, 0
    while best[row][column]:
        if gains[row][column] and best[row][column] == gains[row][column] + best[row + 1][column + 1]:
            pairs.append((golds[row], answers[column]))
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs


def _gains(golds: Sequence[int], answers: Sequence[int], score: PairScore) -> list[list[int]]:
    if len(golds) * len(answers) > limits.PAIRED_ENTRIES**2:
        cause = (
            f"pairing {len(golds):,} entries or calls with {len(answers):,} is past the limit of "
            f"{limits.PAIRED_ENTRIES} with {limits.PAIRED_ENTRIES}"
        )
        raise InputError(cause, "Split the item, or pair a list's entries by a key: --match PATH=KEY.")
    scores = [[score(gold, answer) for answer in answers] for gold in golds]
    # One more right entry outweighs all parts together.
    whole = 1 + sum(max(1 + parts for _, parts in line) for line in scores)
    return [[whole * is_right + 1 + parts for is_right, parts in line] for line in scores]
