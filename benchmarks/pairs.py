"""Known populations for the coverage, the power and the false verdicts of comparisons.

A `gain` of 0 makes two identical systems. Otherwise the gap shrinks with the root of n, so that power stays middling.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import stdtrit

from benchmarks.populations import RATE, SETTINGS, averages_family, scored_labels, true_values
from benchmarks.trials import (
    Outcome,
    answer_chances,
    cluster_sizes,
    comparisons,
    grid,
    label_shares,
    paired_differences,
    settings_from,
    t_limits,
)
from evalstats.analysis.units.repeats import LEVEL as REPEATS_LEVEL
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.spread import go_together
from evalstats.stats.core.tally import PLAIN, Design, Tally, matrix_of, matrix_of_columns, side_by_side
from evalstats.stats.differences.difference import unpaired_difference
from evalstats.stats.differences.relative import change_from_limits, change_of_mean
from evalstats.stats.differences.verdicts import adjusted, collapses_to_undo
from evalstats.stats.intervals.estimate import estimate_ratio
from evalstats.stats.intervals.shares import binomial_cdf
from evalstats.stats.metrics.confusion import LabelSums
from evalstats.stats.metrics.percentiles import Percentile
from evalstats.stats.samples import differences
from evalstats.stats.strata import Strata

SIZES = (20, 30, 50, 200, 1000)
GAINS = (0, 1)
# The four ways in which an item can pass or fail twice.
_PAIRS = matrix_of_columns([1, 0, 1, 0], [1] * 4, [0, 1, 1, 0], [1] * 4)


@cache
def share_difference(lost, gained, n):
    return paired_differences(Tally.of(_PAIRS, [lost, gained, n - lost - gained, 0]), [RATE], SETTINGS)["rate"]


@cache
def mid_p_is_small(lost, gained):
    return 2 * stats.binom.cdf(min(lost, gained), lost + gained, 0.5) - stats.binom.pmf(lost, lost + gained, 0.5) < 0.05


def shares(n, changed, gain):
    """`changed` of the items differ by chance, and the gain fixes more."""
    gap = gain * min(2.5 * np.sqrt(changed / n) + 3 / n, 1 - changed)
    chances = [changed / 2, changed / 2 + gap, max(1 - changed - gap, 0)]

    def trial(rng):
        lost, gained, _ = rng.multinomial(n, chances).tolist()
        wald = t_limits(np.repeat([-1, 1, 0], [lost, gained, n - lost - gained]))
        return {"paired rate": Outcome(gap, share_difference(lost, gained, n), wald, mid_p_is_small(lost, gained))}

    return trial


def mean_difference(first, second, bounds, truth, sizes=None, design=PLAIN, rule="mean"):
    counted = np.ones(len(first)) if sizes is None else sizes
    pairs = Tally(np.ones(len(first), dtype=int), matrix_of_columns(first, counted, second, counted), design)
    result = paired_differences(pairs, [Ratio(Metric("mean", bounds=bounds), 0, 1, rule)], SETTINGS)["mean"]
    return Outcome(truth, result, t_limits(second - first, sizes))


def levels(n, changed, gain):
    """Scores from 1 to 5, of which `changed` move a level by chance."""
    gap = gain * min(2.4 * np.sqrt(changed / n) + 2 / n, 1 - changed)
    chances = [changed / 2, max(1 - changed - gap, 0), changed / 2 + gap]
    return lambda rng: {
        "paired rubric mean": mean_difference(np.full(n, 3), rng.choice([2, 3, 4], n, p=chances), (1, 5), gap)
    }


def sparse(n, changed, steps, gain):
    """Only `changed` of the scores move, by steps of a kind. With a gain, nearly all of them go up."""
    sizes = {"levels": np.repeat([1.0, 2, 3, 4], [12, 5, 2, 1]), "any": np.linspace(0.1, 2, 20) ** 2}[steps]
    up = 0.5 + 0.45 * gain

    def trial(rng):
        moves = rng.choice(sizes, n) * rng.choice([0, 1, -1], n, p=[1 - changed, changed * up, changed * (1 - up)])
        first, truth = np.where(moves < 0, 5.0, 1.0), sizes.mean() * changed * (2 * up - 1)
        found = mean_difference(first, first + moves, (1, 5), truth)
        signs = int((moves > 0).sum()), int((moves < 0).sum())
        is_clear = 2 * binomial_cdf(np.array(min(signs)), sum(signs), 0.5) < 0.05
        return {"paired mean, sparse changes": found._replace(is_clear_by_textbook=bool(is_clear))}

    return trial


def scores(n, noise, gain):
    gap = gain * 2.5 * noise / np.sqrt(n)

    def trial(rng):
        first = rng.uniform(0.4, 0.6, n)
        return {"paired mean, 0 to 1": mean_difference(first, first + rng.normal(gap, noise, n), (0, 1), gap)}

    return trial


def collapses(n, share, noise):
    """A share of the items falls from the top of the scale to the bottom."""

    def trial(rng):
        first, falls = np.full(n, 4.0 if noise == "levels" else 4.5), rng.random(n) < share
        moves = {
            "none": np.zeros(n),
            "levels": rng.choice([-1, 0, 1], n, p=[0.1, 0.8, 0.1]),
            "small": rng.normal(0, 0.12, n),
        }
        first, second = np.where(falls, 5, first), np.where(falls, 1, first + moves[noise])
        title = "paired mean, rare collapses" + (" in fine scores" if noise == "small" else "")
        return {title: mean_difference(first, second, (1, 5), -4 * share)}

    return trial


def hidden_collapses(n, share, gain):
    """The means are equal: nearly every item gains a little, and a share of them falls from 0.9 to 0."""

    def trial(rng):
        first = np.full(n, 0.9)
        second = np.where(rng.random(n) < share, 0, first / (1 - share) + rng.normal(0, 0.01, n))
        found = mean_difference(first, second, (0, 1), 0.0)
        is_warned = collapses_to_undo(found.result.point_estimate, 1, n, 0.95)
        unwarned = replace(found.result, verdict="inconclusive") if is_warned else found.result
        return {
            "paired mean, rare collapses in fine scores": found,
            "the same, if the verdict has no warning of collapses": Outcome(None, unwarned),
        }

    return trial


def repeats(n, copies, alike, gain):
    """n questions with several copies each. A copy has its question's outcome with the chance `alike`."""
    questions, loss = np.arange(n).repeat(copies), gain * 1.6 * np.sqrt((1 + (copies - 1) * alike**2) / n / copies)

    def trial(rng):
        shared, own = rng.random((2, n)).repeat(copies, axis=1), rng.random((2, n * copies))
        sides = (np.where(rng.random(own.shape) < alike, shared, own) < [[0.7 - loss], [0.7]]).astype(float)
        sizes, design = None, PLAIN
        if any(go_together(questions, side, REPEATS_LEVEL / 2) for side in sides):
            sides, sizes = sides.reshape(2, n, copies).sum(axis=2), np.full(n, copies)
            design = Design(clustered=True, items_per_unit=copies)
        found = mean_difference(*sides, (0, 1), loss, sizes, design, "wilson")
        textbook = t_limits((sides[1] - sides[0]).reshape(n, -1).sum(axis=1) / copies)
        return {"paired rate, repeated items": found._replace(textbook=textbook)}

    return trial


def long_tails(n, noise, gain):
    """Lognormal times, each multiplied by a factor that is itself noisy."""
    factor = 1 + gain * 4 * noise / np.sqrt(n)

    def trial(rng):
        times = rng.lognormal(0, 1, n)
        first, second = times * rng.lognormal(-(noise**2) / 2, noise, (2, n)) * [[1], [factor]]
        return {"paired mean, long tail": mean_difference(first, second, None, (factor - 1) * np.exp(0.5))}

    return trial


def relative(n, shape, gain):
    """The second's mean is a tenth higher, or the same. The textbook's interval is Fieller's."""
    truth, mean = gain / 10, Ratio(Metric("mean", bounds=None), 0, 1, "mean")

    def trial(rng):
        noise = 0.1 if shape == "steady times" else 0.5
        sides = rng.lognormal(0, 0.7, n) * rng.lognormal(0, noise, (2, n)) * [[1], [1 + truth]]
        pairs = Tally(np.ones(n, dtype=int), matrix_of_columns(sides[0], np.ones(n), sides[1], np.ones(n)))
        result = change_of_mean(differences(pairs, [mean], SETTINGS)["mean"], pairs, mean, SETTINGS)
        return {"change in a mean": Outcome(truth, result, fieller_limits(*sides))}

    return trial


def relative_rates(n, rate, gain):
    """A tenth of the items differ by chance, and the gain fixes a twentieth more."""
    chances = [0.05, 0.05 + gain / 20, rate - 0.05, 0.95 - rate - gain / 20]

    def trial(rng):
        counts = rng.multinomial(n, chances)
        pairs = Tally.of(_PAIRS, counts)
        sides = (estimate_ratio(pairs, replace(RATE, numerator=at, denominator=at + 1), SETTINGS) for at in (0, 2))
        result = change_from_limits(differences(pairs, [RATE], SETTINGS)["rate"], *sides)
        textbook = fieller_limits(*np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], counts, axis=1))
        return {"change in a rate": Outcome(gain / 20 / rate, result, textbook)}

    return trial


def fieller_limits(first, second):
    means = np.array([first.mean(), second.mean()])
    terms = np.outer(means, means) - stats.t.ppf(0.975, len(first) - 1) ** 2 * np.cov(first, second) / len(first)
    return tuple(np.sort(np.roots([terms[0, 0], -2 * terms[0, 1], terms[1, 1]]).real) - 1)


def percentiles(n, share, gain):
    factor, spread = 1 + gain * 3 / np.sqrt(n), np.hypot(1, 0.3)
    truth = (factor - 1) * stats.lognorm(spread).ppf(share)

    def trial(rng):
        values, places = np.unique(
            rng.lognormal(0, 1, n) * rng.lognormal(0, 0.3, (2, n)) * [[1], [factor]], return_inverse=True
        )
        sides = (matrix_of(np.arange(n), side, 1.0, (n, 2 * n)) for side in places.reshape(2, n))
        measure = Percentile(Metric("p", bounds=None, is_stepwise=True), range(len(values)), 0, values, share)
        pairs = Tally(np.ones(n, dtype=int), side_by_side(*sides))
        return {"paired percentile": Outcome(truth, paired_differences(pairs, [measure], settings_from(rng))["p"])}

    return trial


def attempts(n, tries, rate, gain):
    """Items differ in how often they pass, and the worse system loses a share of every item's passes."""
    loss = gain * min(2.5 * np.sqrt((1 - rate) / rate * 1.4 / tries / n) + 0.5 / n, 0.9)

    def trial(rng):
        chances = rng.beta(2 * rate, 2 * (1 - rate), n)
        first, second = rng.binomial(tries, [chances * (1 - loss), chances]) / tries
        return {
            "paired attempts": mean_difference(
                first, second, (0, 1), loss * rate, None, Design(averaged=True), "wilson"
            )
        }

    return trial


def clusters(n, sizes, rate, gain):
    """n clusters. Each system's rate varies between them, partly with the other's and partly on its own."""
    sizes = cluster_sizes(n, sizes)
    design, loss = Design(clustered=True, items_per_unit=sizes.mean()), gain * 1.3 * np.sqrt((1 - rate) / rate / n)

    def trial(rng):
        shared = rng.beta(6 * rate, 6 * (1 - rate), n).clip(1e-9, 1 - 1e-9)
        first, second = rng.binomial(sizes, rng.beta(10 * shared, 10 * (1 - shared), (2, n)) * [[1 - loss], [1]])
        return {"paired rate in clusters": mean_difference(first, second, (0, 1), loss * rate, sizes, design, "wilson")}

    return trial


def task_average(n, tasks, gain):
    sizes = np.maximum(np.round(n * label_shares(tasks, "skewed")), 2).astype(int)
    gap, stratum = gain * 1.5 / np.sqrt(n), np.repeat(np.arange(tasks), 4)
    features = _PAIRS[np.tile(np.arange(4), tasks)]

    def trial(rng):
        counts = rng.multinomial(sizes, [0.08, 0.08 + gap, 0.6, 0.24 - gap]).ravel()
        result = paired_differences(Strata(counts, features, stratum=stratum), [RATE], SETTINGS)["rate"]
        lost, gained = counts.reshape(tasks, 4).T[:2] / sizes
        half = 1.96 * np.sqrt(((lost + gained - (gained - lost) ** 2) / (sizes - 1)).sum()) / tasks
        return {"paired average over tasks": Outcome(gap, result, (gained - lost).mean() + np.array([-half, half]))}

    return trial


def joint_chances(first, second):
    """Two systems that answer alike as far as they can on half of the items, and independently on the rest."""
    alike = np.minimum(first, second)
    rest = np.outer(first - alike, second - alike) / max(1 - alike.sum(), 1e-300)
    return (np.diag(alike) + rest + np.outer(first, second)) / 2


def label_pairs(labels, shape, rate, gap):
    """A function that draws n pairs of answers, and each system's sums in the population."""
    frequencies, sums = label_shares(labels, shape), LabelSums(labels)
    answers = zip(frequencies, answer_chances(frequencies, rate - gap), answer_chances(frequencies, rate), strict=True)
    chances = np.concatenate([share * joint_chances(first, second).ravel() for share, first, second in answers])
    gold, *predicted = np.unravel_index(np.arange(labels**3), (labels,) * 3)
    features, running = side_by_side(*(sums.features(gold, side) for side in predicted)), np.cumsum(chances)

    def draw(n, rng):
        drawn, counts = np.unique(np.searchsorted(running, rng.random(n) * running[-1]), return_counts=True)
        return Tally(counts, features[drawn])

    return draw, (features.T @ chances).reshape(2, -1)


def macro(n, labels, shape, rate, gain):
    sums, gap = LabelSums(labels), gain * 2.8 * np.sqrt(rate * (1 - rate) / n)
    draw, sides = label_pairs(labels, shape, rate, gap)
    first, second = (true_values(averages_family(sums, side), side) for side in sides)
    rarest = [*scored_labels(labels).measures(sides[0])][-1]
    titles = {"precision_macro": "paired macro precision", "f1_macro": "paired macro F1"}
    truths = {name: gain and second[name] - first[name] for name in titles}
    titles[rarest.metric.name] = "paired F1 of one label"
    truths[rarest.metric.name] = gain and rarest.value(sides[1]) - rarest.value(sides[0])

    def trial(rng):
        pairs = draw(n, rng)
        family = averages_family(sums, pairs.totals.reshape(2, -1).mean(axis=0)).only([0, 2])
        found = comparisons(pairs, [family, rarest], settings_from(rng), truths)
        return {title: found[name] for name, title in titles.items()}

    return trial


def separate_rates(n, rate, gain):
    gap = gain * min(3.5 * np.sqrt(rate * (1 - rate) / n), rate)

    @cache
    def difference(*counts):
        results = (
            estimate_ratio(Tally.of(matrix_of_columns([1, 0], [1, 1]), [it, n - it]), RATE, SETTINGS) for it in counts
        )
        result = unpaired_difference(RATE.metric, *results, SETTINGS, is_plain_share=True)
        # The second test is Pearson's chi-square.
        is_clear = 2 * n * (counts[1] - counts[0]) ** 2 > 3.8415 * sum(counts) * (2 * n - sum(counts))
        return Outcome(gap, result, welch_limits(*(np.arange(n) < count for count in counts)), None, False, is_clear)

    return lambda rng: {"unpaired rate": difference(*rng.binomial(n, [rate - gap, rate]).tolist())}


def welch_limits(first, second):
    """For samples of one size."""
    variances, gap = np.var([first, second], axis=1, ddof=1) / len(first), second.mean() - first.mean()
    degrees = (len(first) - 1) * variances.sum() ** 2 / (variances @ variances) if variances.any() else 1
    half = stdtrit(degrees, 0.975) * np.sqrt(variances.sum())
    return gap - half, gap + half


def separate_means(n, shape, gain):
    gap, ratio = gain * 4 / np.sqrt(n), Ratio(Metric("mean", bounds=None), 0, 1, "mean")

    def trial(rng):
        sides = (rng.normal(size=(2, n)) if shape == "normal" else rng.lognormal(size=(2, n))) + np.array([[0], [gap]])
        tallies = (Tally(np.ones(n, dtype=int), matrix_of_columns(side, np.ones(n))) for side in sides)
        results = (estimate_ratio(tally, ratio, SETTINGS) for tally in tallies)
        return {
            "unpaired mean": Outcome(gap, unpaired_difference(ratio.metric, *results, SETTINGS), welch_limits(*sides))
        }

    return trial


def clearest(results, metrics):
    return min(adjusted(list(zip(results, metrics, strict=True))), key=lambda result: result.verdict == "inconclusive")


def all_slices(n, slices, gain):
    """n items in each slice, of which the first has the gain."""
    chances = np.tile([0.1, 0.1, 0.8], (slices, 1))
    chances[0] += gain * 2 / np.sqrt(n) * np.array([0, 1, -1])

    def trial(rng):
        results = [share_difference(lost, gained, n) for lost, gained, _ in rng.multinomial(n, chances).tolist()]
        return {"any of a report's slices": Outcome(None, clearest(results, [RATE.metric] * slices))}

    return trial


def all_labels(n, labels, gain):
    draw, sides = label_pairs(labels, "even", 0.7, gain * 2 / np.sqrt(n))
    details = [measure for measure in scored_labels(labels).measures(sides[0]) if measure.metrics[0].is_detail]

    def trial(rng):
        results = paired_differences(draw(n, rng), details, SETTINGS).values()
        return {"any of a report's labels": Outcome(None, clearest(results, [measure.metric for measure in details]))}

    return trial


_LABELLED = grid(n=[20], labels=(2, 4), shape=["skewed"], rate=[0.8], gain=GAINS)
_LABELLED += grid(n=(50, 200), labels=(2, 10), shape=["skewed"], rate=[0.8], gain=GAINS)
_LABELLED += grid(n=[200], labels=[4], shape=["even"], rate=[0.97], gain=GAINS)
_LABELLED += grid(n=[770], labels=[77], shape=["skewed"], rate=[0.8], gain=GAINS)

GROUPS = {
    "paired-rates": (shares, grid(n=SIZES, changed=(0.01, 0.1, 0.3), gain=GAINS)),
    "paired-levels": (levels, grid(n=SIZES, changed=(0.1, 0.3, 0.5), gain=GAINS)),
    "paired-sparse": (sparse, grid(n=(20, 50, 200), changed=(0.04, 0.11, 0.3), steps=("levels", "any"), gain=GAINS)),
    "paired-scores": (scores, grid(n=SIZES, noise=(0.005, 0.05), gain=GAINS)),
    "paired-collapses": (collapses, grid(n=(20, 50, 200), share=(0.03, 0.1), noise=("none", "levels", "small"))),
    "hidden-collapses": (hidden_collapses, grid(n=(20, 50, 200), share=(0.01, 0.03), gain=[0])),
    "repeats": (repeats, grid(n=(10, 40), copies=[5], alike=(0, 0.4, 0.7, 1), gain=GAINS)),
    "paired-long-tails": (long_tails, grid(n=SIZES, noise=(0.1, 0.5), gain=GAINS)),
    "change": (relative, grid(n=(20, 50, 200), shape=("steady times", "noisy times"), gain=GAINS)),
    "change-in-rates": (relative_rates, grid(n=(50, 200, 1000), rate=(0.5, 0.85), gain=GAINS)),
    "paired-percentiles": (percentiles, grid(n=(50, 200), share=(0.5, 0.95), gain=GAINS)),
    "paired-attempts": (attempts, grid(n=SIZES[:4], tries=(4, 8), rate=(0.5, 0.9), gain=GAINS)),
    "paired-clusters": (
        clusters,
        grid(n=(10, 20, 30, 100), sizes=("equal", "unequal"), rate=(0.6, 0.95), gain=GAINS)
        + grid(n=[12], sizes=["one large"], rate=(0.6, 0.95), gain=GAINS),
    ),
    "paired-task-average": (task_average, grid(n=(50, 200, 1000), tasks=(3, 12), gain=GAINS)),
    "paired-macro": (macro, _LABELLED),
    "unpaired-rates": (separate_rates, grid(n=(2, 5, 20, 50, 1000), rate=(0.5, 0.97), gain=GAINS)),
    "unpaired-means": (separate_means, grid(n=(2, 5, 20, 200), shape=("normal", "lognormal"), gain=GAINS)),
    "all-slices": (all_slices, grid(n=(20, 100, 1000), slices=(5, 20), gain=[0]) + grid(n=[100], slices=[5], gain=[1])),
    "all-labels": (all_labels, grid(n=(100, 1000), labels=(4, 10), gain=[0]) + grid(n=[100], labels=[4], gain=[1])),
}
