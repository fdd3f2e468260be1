"""Known populations for the rates of tool calls, and of a list's entries, of which an item holds several."""

import numpy as np

from benchmarks.populations import SETTINGS
from benchmarks.trials import Outcome, comparisons, grid, settings_from
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.tally import Tally, matrix_of_columns, side_by_side
from evalstats.stats.intervals.estimate import estimate
from evalstats.stats.metrics.confusion import f1_of_jaccard

# How many calls gold has, and the chance of each.
SIZES = {"few": ([0, 1, 2, 3], [0.1, 0.5, 0.3, 0.1]), "some long": ([1, 2, 12], [0.6, 0.3, 0.1])}
# The chance that a call which isn't right is made all the same, and that an item has an extra one.
MADE, EXTRA = 0.6, 0.05


def measured(right, expected, given):
    ratios = [
        Ratio(Metric("precision"), 0, 1),
        Ratio(Metric("recall"), 0, 2),
        Ratio(Metric("f1"), 0, 3, transform=f1_of_jaccard),
    ]
    return ratios, matrix_of_columns(right, given, expected, expected + given - right)


def truths(sizes, rate):
    expected = np.dot(*SIZES[sizes])
    right, given = expected * rate, expected * (rate + MADE * (1 - rate)) + EXTRA
    return {"precision": right / given, "recall": rate, "f1": 2 * right / (expected + given)}


def answered(rng, expected, chances):
    right = rng.binomial(expected, chances)
    return measured(right, expected, right + rng.binomial(expected - right, MADE) + (rng.random(len(right)) < EXTRA))


def items(rng, n, sizes, rate):
    """An item's calls mostly fail together."""
    return rng.choice(SIZES[sizes][0], n, p=SIZES[sizes][1]), rng.beta(rate, 1 - rate, n)


def alone(n, sizes, rate):
    def trial(rng):
        ratios, features = answered(rng, *items(rng, n, sizes, rate))
        results = estimate(Tally(np.ones(n, dtype=int), features), ratios, SETTINGS)
        return {
            f"calls or entries: {name}": Outcome(truth, results[name]) for name, truth in truths(sizes, rate).items()
        }

    return trial


def paired(n, sizes, gain, rate=0.8):
    """The worse system fails a share of the items outright."""
    loss = gain * 1.8 / np.sqrt(n)
    gap = truths(sizes, rate)["f1"] - truths(sizes, rate * (1 - loss))["f1"]

    def trial(rng):
        expected, chances = items(rng, n, sizes, rate)
        (ratios, first), (_, second) = (
            answered(rng, expected, it) for it in (chances * (rng.random(n) >= loss), chances)
        )
        pairs = Tally(np.ones(n, dtype=int), side_by_side(first, second))
        return {"paired F1 of calls or entries": comparisons(pairs, ratios[2:], settings_from(rng), {"f1": gap})["f1"]}

    return trial


GROUPS = {
    "calls": (alone, grid(n=(20, 50, 200), sizes=SIZES, rate=(0.6, 0.95))),
    "paired-calls": (paired, grid(n=(20, 100), sizes=SIZES, gain=(0, 1))),
}
