"""What the coverage study's populations share.

A population is a function of a setting that returns a trial. A trial draws one sample, and returns an `Outcome` for
each family of intervals.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import stdtrit

import evalstats
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import Estimator, Ratio, picked
from evalstats.stats.core.settings import Settings
from evalstats.stats.differences.difference import difference_statistic, on_both_sides
from evalstats.stats.intervals.bootstrap import swap_p_values
from evalstats.stats.intervals.estimate import estimate
from evalstats.stats.metrics.battles import Fitted
from evalstats.stats.metrics.correlation import RankCorrelation
from evalstats.stats.metrics.curve_metrics import CurveMetric
from evalstats.stats.samples import differences

RESAMPLES, SWAPS = 600, 399
SIZES = (20, 50, 200, 1000)
RATES = (0.6, 0.8, 0.95)
SCALE = np.arange(1, 6)
NO_LIMITS = (np.nan, np.nan)


class Outcome(NamedTuple):
    truth: float
    result: MetricResult
    # The textbook's limits on the same sample, and its verdict where that isn't read off them.
    textbook: tuple[float, float] = NO_LIMITS
    is_clear_by_textbook: bool | None = None
    # The interval then claims to hold what sets of this size score on average, and not `truth`.
    depends_on_size: bool = False
    # The verdict of a second textbook test.
    is_clear_by_rival: bool | None = None


@dataclass(frozen=True)
class Compared(Difference):
    # What a margin gate tests. It is wider, so it is needed only where the usual limit would have passed.
    strict: Callable[[], Difference] | None = None


def paired_differences(pairs, measures, settings):
    def strict(name):
        return differences(pairs, picked(measures, [name]), replace(settings, method="strict"))[name]

    found = differences(pairs, measures, settings)
    return {name: Compared(**vars(result), strict=partial(strict, name)) for name, result in found.items()}


def comparisons(pairs, measures, settings, truths):
    """An outcome for each metric that has a truth, with the textbook's tests of the same pairs."""
    results, found = paired_differences(pairs, measures, settings), {}
    for measure in measures:
        limits, verdicts = textbook_tests(pairs, measure, results, settings)
        for metric, own, is_clear in zip(measure.metrics, limits, verdicts, strict=True):
            found[metric.name] = Outcome(truths[metric.name], results[metric.name], own, is_clear_by_rival=is_clear)
    return found


def textbook_tests(pairs, measure, results, settings):
    """For each of a measure's metrics: plain t limits, and for a function of sums the permutation test's verdict."""
    width = pairs.features.shape[1] // 2
    if isinstance(measure, Estimator):
        gap, first, second = (
            results[measure.metric.name].point_estimate,
            *(measure.sample(pairs, at) for at in (0, width)),
        )
        if gap is None or (before := influence(measure, first)) is None:
            return [NO_LIMITS], [None]
        return [plain_t(gap, influence(measure, second) - before, pairs.counts, pairs.units / (pairs.units - 1))], [
            None
        ]
    if isinstance(measure, Ratio):
        counts, sums = pairs.touching(
            *(at + column for at in (0, width) for column in (measure.numerator, measure.size))
        )
        rest, gap = (sums @ counts)[:, None] - sums, results[measure.metric.name].point_estimate
        if gap is None or counts.sum() < 2 or rest[1::2].min() < 1e-9:
            return [NO_LIMITS], [None]
        before, after = measure.transformed(rest[::2] / rest[1::2])
        return [plain_t(gap, before - after, counts, 1 - 1 / counts.sum())], [None]
    columns, statistic = measure.columns, replace(measure.statistic, worst=None, best=None)
    pairs, difference = on_both_sides(pairs, columns), difference_statistic(statistic, len(columns))
    if pairs.units < 2:
        return [NO_LIMITS] * len(measure.metrics), [False] * len(measure.metrics)
    limits = [
        plain_t(gap, np.nan_to_num(gap - left_out), pairs.counts, 1 - 1 / pairs.units)
        for gap, left_out in zip(difference.at(pairs.totals), difference.jackknife(pairs), strict=True)
    ]
    return limits, swap_p_values(pairs, difference, replace(settings, n_resamples=SWAPS)) <= 0.05


def influence(measure, sample):
    """How far each unit moves a metric with a method of its own. For AUROC that gives DeLong's test."""
    if isinstance(measure, CurveMetric):
        return measure.influence(measure.units(sample), measure.value(sample))
    if isinstance(measure, RankCorrelation):
        return measure.with_influence(sample)[1]
    return sample.ratings.influence(measure.index) if isinstance(measure, Fitted) else None


def plain_t(gap, steps, counts, factor):
    squares = counts @ (steps - counts @ steps / counts.sum()) ** 2
    half = stdtrit(counts.sum() - 1, 0.975) * np.sqrt(squares * factor)
    return gap - half, gap + half


class Pool:
    """Rows that a command has scored once. Their score is the truth, and a sample is some of their items."""

    def __init__(self, command, runs, names, **options):
        runs = [[{"id": item, **row} for item, row in enumerate(rows)] for rows in runs]
        report = getattr(evalstats, command)(*runs, **options, resamples=1)
        whole, self.context = (report.comparisons or report.systems)[0].metrics, report._evidence.context
        self.truths = {name: whole[name].point_estimate for name in names if getattr(whole[name], "verdict", True)}
        if pairing := report._evidence.pairing:
            self.items, rows = pairing.joint_items(), pairing.first.rows(pairing.first_items)
        else:
            self.items = self.context.item_maker.items(report._evidence.runs[0])
            rows = np.arange(len(runs[0])) if self.items.rows is None else self.items.rows
        self.order, self.sides = np.argsort(rows), len(runs)

    def outcomes(self, picks, settings, cluster=None):
        items, picks = self.items, self.order[picks]
        weights = None if items.weights is None else items.weights[picks]
        features = items.features[items.outcomes[picks]]
        sample = replace(items, features=features, outcomes=np.arange(len(picks)), cluster=cluster, weights=weights)
        tally = sample.sample()
        measures = self.context.measures(tally.totals.reshape(self.sides, -1).mean(axis=0), self.truths)
        if self.sides == 2:
            found = comparisons(tally, measures, settings, self.truths)
        else:
            results = estimate(tally, measures, settings)
            found = {name: Outcome(self.truths[name], result) for name, result in results.items()}
        return {name: outcome for name, outcome in found.items() if outcome.result.point_estimate is not None}


def alike(first, second):
    """Two systems' rows with each pair the other way round as well, so that neither is better."""
    return first + second, second + first


def settings_from(rng):
    return Settings(RESAMPLES, seed=int(rng.integers(2**31)))


def grid(**choices):
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def t_limits(sums, sizes=None):
    """Student's limits for a mean; with sizes, the cluster-robust ones, on CR2 with Satterthwaite's degrees."""
    sizes = np.ones(len(sums)) if sizes is None else sizes
    mean, shares = sums.sum() / sizes.sum(), sizes / sizes.sum()
    levers = shares**2 / (1 - shares)
    degrees = 1 / (shares @ shares + levers.sum() ** 2 - levers @ levers)
    half = stdtrit(degrees, 0.975) * np.sqrt(((sums - mean * sizes) ** 2 / (1 - shares)).sum()) / sizes.sum()
    return mean - half, mean + half


def cluster_sizes(clusters, shape):
    """Ten items each; from 231 down to 1; or as repositories are, where the largest has nearly half of the items."""
    if shape == "one large":
        return np.ceil(231 / np.arange(1, clusters + 1) ** 1.5).astype(int)
    return np.full(clusters, 10) if shape == "equal" else np.geomspace(231, 1, clusters).round().astype(int)


def label_shares(labels, shape):
    """Skewed labels fall as 1/rank; two of them stand at four to one."""
    weights = np.ones(labels) if shape == "even" else 1 / np.arange(1, labels + 1) ** (2 if labels == 2 else 1)
    return weights / weights.sum()


def answer_chances(shares, rate, errors="by frequency"):
    """For each gold label, the chance of each answer."""
    wrong = (1 - np.eye(len(shares))) * (1 if errors == "evenly" else shares)
    if errors == "rare labels harder":
        rate = np.linspace(rate, rate / 2, len(shares))[:, None]
    return rate * np.eye(len(shares)) + (1 - rate) * wrong / wrong.sum(axis=1, keepdims=True)


def correlated_passes(size, rate, correlation):
    """The chance of each number of passes among `size` related trials."""
    strength = 1 / correlation - 1
    return stats.betabinom.pmf(np.arange(size + 1), size, rate * strength, (1 - rate) * strength)


def level_chances(rate, shape):
    """Scores from 1 to 5, of which `rate` reach 4."""
    failing, passing = ((0.15, 0.3, 0.55), (0.55, 0.45)) if shape == "bell" else ((0.6, 0.2, 0.2), (0.2, 0.8))
    return np.concatenate([(1 - rate) * np.array(failing), rate * np.array(passing)])
