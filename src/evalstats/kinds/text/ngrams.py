"""The counts behind BLEU, chrF and ROUGE-N, for many segments at once."""

from collections.abc import Sequence

import numpy as np

from evalstats.base.arrays import Floats, Ints

BLEU_ORDER, CHRF_ORDER = 4, 6
# chrF weighs recall twice as much as precision.
_BETA_SQUARED = 4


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
