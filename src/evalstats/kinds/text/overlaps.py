"""What two texts share: n-grams for BLEU and chrF, and common subsequences for ROUGE."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from evalstats.base.arrays import Floats, Ints

BLEU_ORDER, CHRF_ORDER = 4, 6
# chrF weighs recall twice as much as precision.
_BETA_SQUARED = 4
Words = Sequence[str]

_REVERSED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def matches(tokens: Ints, lengths: Ints, segments: Ints, sides: Ints, order: int) -> Floats:
    """For each n up to `order` and each segment, the answer's n-grams that a reference has, each as often at most.

    `tokens` holds texts of these `lengths` end to end. Each is of a segment, and is its answer (side 0) or a reference.
    An n-gram is numbered from the shorter one that it extends, and one that has no match is not extended.
    """
    size, width, vocabulary = int(segments.max()) + 1, int(sides.max()) + 1, int(tokens.max(initial=0)) + 1
    found, starts = np.zeros((order, size)), np.arange(len(tokens))
    ends, side, segment = (np.repeat(own, lengths) for own in (np.cumsum(lengths), sides, segments))
    codes = segment
    for extra in range(order):
        fits = starts + extra < ends[starts]
        starts = starts[fits]
        distinct, codes = np.unique(codes[fits] * vocabulary + tokens[starts + extra], return_inverse=True)
        counts = np.bincount(side[starts] * len(distinct) + codes, minlength=width * len(distinct)).reshape(width, -1)
        shared, segment_of = np.minimum(counts[0], counts[1:].max(axis=0)), np.zeros(len(distinct), dtype=np.int64)
        segment_of[codes] = segment[starts]
        found[extra] = np.bincount(segment_of, shared, size)
        is_matched = shared[codes] > 0
        starts, codes = starts[is_matched], codes[is_matched]
    return found


def totals(lengths: Ints, order: int) -> Floats:
    """How many n-grams texts of these lengths have, for each n."""
    return np.asarray(np.maximum(lengths - np.arange(order)[:, None], 0), dtype=float)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, 1))


def bleu(sums: Sequence[Floats], is_one_item: bool = False) -> Floats:
    """BLEU, smoothed as sacreBLEU does. From the reference's length, then the matches and totals.

    One item is judged by the orders that it is long enough to have.
    """
    reference, (matched, total) = sums[0], np.split(np.array(sums[1:]), 2)
    has_order = total > 0
    # Each further order without a match counts half as much of one as the last.
    precisions = _ratio(np.where(matched > 0, matched, 0.5 ** np.cumsum(matched <= 0, axis=0)), total)
    mean_log = _ratio(np.log(np.where(has_order, precisions, 1)).sum(axis=0), has_order.sum(axis=0))
    brevity = np.minimum(1 - _ratio(reference, total[0]), 0)
    is_scored = (matched[0] > 0) & (has_order[-1] | is_one_item)
    return np.asarray(np.minimum(100 * np.exp(brevity + mean_log) * is_scored, 100))


def chrf(sums: Sequence[Floats]) -> Floats:
    """From the matches, the answer's totals and the reference's, for each order."""
    matched, given, expected = np.split(np.array(sums), 3)
    orders = ((given > 0) & (expected > 0)).sum(axis=0)
    precision, recall = (_ratio(_ratio(matched, total).sum(axis=0), orders) for total in (given, expected))
    return np.minimum(100 * _ratio((1 + _BETA_SQUARED) * precision * recall, _BETA_SQUARED * precision + recall), 100)


def union_matches(reference: Sequence[Words], answer: Sequence[Words]) -> int:
    """From the words of each line. None counts more often than the answer has it."""
    lines, found = _AnswerLines(answer), Counter[str]()
    for words in reference:
        found.update(lines.common_words(words))
    return (found & Counter(chain.from_iterable(answer))).total()


class _AnswerLines:
    """All lines side by side in one integer: a bit for each word, and a spare one that ends each line's carries."""

    def __init__(self, lines: Sequence[Words]) -> None:
        self._places, self._ends, place = defaultdict[str, int](int), 0, 0
        for line in lines:
            for word in line:
                self._places[word] |= 1 << place
                place += 1
            self._ends |= 1 << place
            place += 1
        self._bytes = place // 8 + 1
        self._words = (1 << place) - 1 - self._ends

    def _reversed(self, bits: int) -> int:
        return int.from_bytes(bits.to_bytes(self._bytes, "little").translate(_REVERSED_BYTES), "big")

    def common_words(self, reference: Words) -> Iterator[str]:
        """Those in a longest subsequence with any line: of several, the one that rouge-score takes.

        A row of the usual table has a 0 bit wherever the length grows along it. The carries of the sum that makes the
        next row show where that row is longer.
        """
        row, steps = self._words, []
        for word in filter(self._places.__contains__, reference):
            shared = row & self._places[word]
            total = row + shared
            steps.append((word, total ^ row ^ shared))
            row = (total | (row - shared)) & self._words
        # Back from each line's end, left until a match or a cell that the row above equals. With the bits reversed,
        # a sum's carries do that walk in all lines at once.
        columns = self._reversed(self._ends)
        for word, is_longer in reversed(steps):
            matches = self._reversed(self._places[word] << 1)
            passable = self._reversed(is_longer) & ~matches
            columns = (columns + passable) & ~passable
            if matched := columns & matches:
                columns = (columns ^ matched) | (matched << 1)
                yield word
