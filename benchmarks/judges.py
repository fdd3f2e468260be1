"""Known populations of judges and raters.

The truth is the value on a large sample, whose own noise is small beside any interval here.
"""

from functools import cache

import numpy as np
from scipy import stats
from scipy.special import stdtrit

from benchmarks.trials import Outcome, comparisons, grid, paired_differences, settings_from
from evalstats.analysis.units.items import Items
from evalstats.kinds.judge.grades import agreement_of, fails_found, kappa_of, passes_found
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import PLAIN, Design, Tally, matrix_of, matrix_of_columns, side_by_side
from evalstats.stats.intervals.estimate import estimate
from evalstats.stats.metrics import correlation
from evalstats.stats.metrics.alpha import Alpha, Ratings
from evalstats.stats.metrics.correction import CorrectedMean, CorrectedRate, WeighedAgreement

LARGE = 200_000
SPEARMAN, PEARSON, KENDALL, ALPHA = (
    Metric(name, bounds=(-1, 1)) for name in ("Spearman", "Pearson", "Kendall", "alpha")
)
CLUSTER_SIZE = 5
JUDGED = 1500
DESIGNS = ("items in clusters", "whole clusters", "weights")


def as_levels(values):
    """Five levels, most of them high."""
    return np.digitize(values, [-1.8, -1.2, -0.6, 0.2]) + 1.0


def grades(rng, n, shape, *correlations):
    """The human's grades and each judge's. In clusters, half of every variance is the cluster's."""

    def normal():
        if shape != "clustered":
            return rng.standard_normal(n)
        return (rng.standard_normal(n) + rng.standard_normal(n // CLUSTER_SIZE).repeat(CLUSTER_SIZE)) / np.sqrt(2)

    human, shared = normal(), normal()
    sides = [human, *(r * human + np.sqrt((1 - r * r) / 2) * (shared + normal()) for r in correlations)]
    if shape == "wild":
        # One grade in twenty has nothing to do with the item.
        sides[1:] = [np.where(rng.random(n) < 0.05, normal(), side) for side in sides[1:]]
    return [as_levels(side) if shape == "levels" else np.exp(side / 2) if shape == "skewed" else side for side in sides]


def true_correlations(human, judge):
    return {
        "Spearman": stats.spearmanr(human, judge)[0],
        "Pearson": stats.pearsonr(human, judge)[0],
        "Kendall": stats.kendalltau(human, judge)[0],
    }


def correlation_features(human, judges):
    """Each judge's features, and the measures that they share."""
    pairs, places = np.unique(np.concatenate([human + 1j * judge for judge in judges]), return_inverse=True)
    rows, ranks = (
        np.arange(len(human)),
        (range(6, 6 + len(pairs)), 0, np.arange(len(pairs), dtype=float), pairs.real, pairs.imag),
    )
    features = [
        side_by_side(correlation.pearson_features(human, judge), matrix_of(rows, own, 1.0, (len(rows), len(pairs))))
        for judge, own in zip(judges, np.split(places, len(judges)), strict=True)
    ]
    measures = [correlation.pearson_family(PEARSON, np.arange(6)), correlation.Spearman(SPEARMAN, *ranks)]
    return side_by_side(*features), [*measures, correlation.Kendall(KENDALL, *ranks)]


def tally_of(features, is_clustered=False):
    if is_clustered:
        rows = np.arange(features.shape[0])
        features = matrix_of(rows // CLUSTER_SIZE, rows, 1.0, (len(rows) // CLUSTER_SIZE, len(rows))) @ features
    return Tally(
        np.ones(features.shape[0], dtype=int), features, Design(False, True, CLUSTER_SIZE) if is_clustered else PLAIN
    )


def correlations(n, shape, r):
    truths = true_correlations(*grades(np.random.default_rng(0), LARGE, shape, r))

    def trial(rng):
        human, judge = grades(rng, n, shape, r)
        features, measures = correlation_features(human, [judge])
        found = estimate(tally_of(features, shape == "clustered"), measures, settings_from(rng))
        outcomes = {name: Outcome(truths[name], result) for name, result in found.items()}
        fisher = np.tanh(
            np.arctanh(np.corrcoef(human, judge)[0, 1] * (1 - 1e-12)) + np.array([-1.96, 1.96]) / np.sqrt(n - 3)
        )
        return outcomes | {"Pearson": outcomes["Pearson"]._replace(textbook=fisher)}

    return trial


def paired_correlations(n, shape, r, gain):
    strengths = (r, np.tanh(np.arctanh(r) + gain * 3 / np.sqrt(n)))
    human, *judges = grades(np.random.default_rng(0), LARGE, shape, *strengths)
    first, second = (true_correlations(human, judge) for judge in judges)
    truths = {name: gain * (second[name] - first[name]) for name in first}

    def trial(rng):
        human, *judges = grades(rng, n, shape, *strengths)
        features, measures = correlation_features(human, judges)
        found = comparisons(tally_of(features, shape == "clustered"), measures, settings_from(rng), truths)
        for name, sides in (("Pearson", [human, *judges]), ("Spearman", stats.rankdata([human, *judges], axis=1))):
            found[name] = found[name]._replace(is_clear_by_rival=is_clear_by_williams(sides))
        return {f"paired {name}": outcome for name, outcome in found.items()}

    return trial


def is_clear_by_williams(sides):
    """Williams's t, for two correlations with the first of three variables."""
    matrix, n = np.corrcoef(sides), len(sides[0])
    first, second, between = matrix[0, 1], matrix[0, 2], matrix[1, 2]
    below = 2 * (n - 1) / (n - 3) * np.linalg.det(matrix) + (first + second) ** 2 / 4 * (1 - between) ** 3
    return (first - second) ** 2 * (n - 1) * (1 + between) > stdtrit(n - 3, 0.975) ** 2 * below


def panels(rng, n, level, *strengths):
    """For each strength, three raters of the same items; the third misses a third of them."""
    items, quality = np.concatenate([np.arange(n), np.arange(n), np.arange(n - n // 3)]), rng.standard_normal(n)
    values = [r * quality[items] + np.sqrt(1 - r * r) * rng.standard_normal(len(items)) for r in strengths]
    values = [(it > -0.85) * 1.0 if level == "nominal" else as_levels(it) for it in values]
    return Ratings(
        np.concatenate([items + n * side for side in range(len(values))]), np.concatenate(values), n * len(values)
    )


def alpha_of(ratings, level):
    sums = Sums()
    alpha = Alpha(ALPHA, ratings, level, sums)
    return sums.features, alpha.family(sums.features.sum(axis=0))


@cache
def true_alpha(level, r):
    features, family = alpha_of(panels(np.random.default_rng(0), LARGE, level, r), level)
    return family.statistic.at(features.sum(axis=0)[family.columns])[0]


def alphas(n, level, r):
    def trial(rng):
        features, family = alpha_of(panels(rng, n, level, r), level)
        found = estimate(tally_of(features), [family], settings_from(rng))
        return {"Krippendorff's alpha": Outcome(true_alpha(level, r), found["alpha"])}

    return trial


def paired_alphas(n, level, gain):
    strengths = (0.75, 0.75 + gain * 0.2)

    def trial(rng):
        features, family = alpha_of(panels(rng, n, level, *strengths), level)
        first, second = (true_alpha(level, r) for r in strengths)
        pairs = tally_of(side_by_side(features[:n], features[n:]))
        return {"paired alpha": comparisons(pairs, [family], settings_from(rng), {"alpha": second - first})["alpha"]}

    return trial


def gaps(n, shape):
    """A judge that is just another rater, so that the true gap is 0."""
    span = 4 if shape == "levels" else None
    ratio = Ratio(Metric("gap", bounds=span and (-span, span)), 0, 1, "mean")

    def trial(rng):
        _, judge, one, other = grades(rng, n, shape, 0.8, 0.8, 0.8)
        sums = Sums()
        sums.add((abs(judge - one) + abs(judge - other)) / 2 - abs(one - other))
        sums.add(np.ones(n))
        return {
            "judge against raters": Outcome(0, estimate(tally_of(sums.features), [ratio], settings_from(rng))["gap"])
        }

    return trial


def corrected_means(n, shape, r):
    def draw(rng, size):
        if shape != "rare errors":
            return grades(rng, size, shape, r)
        judge = rng.choice(5, size, p=[0.05, 0.05, 0.1, 0.3, 0.5]) + 1.0
        return np.where(rng.random(size) < 0.05, 1, judge), judge

    truth, rows = draw(np.random.default_rng(0), LARGE)[0].mean(), np.arange(50 * n if r == 1 else 10 * n)

    def trial(rng):
        human, judge = draw(rng, len(rows))
        features = CorrectedMean.features(np.where(rows < n, human, np.nan), judge)
        measure = CorrectedMean(Metric("mean", unit="number", bounds=None), range(features.shape[1]), 0)
        found = estimate(tally_of(features), [measure], settings_from(rng))
        return {"corrected mean": Outcome(truth, found["mean"])}

    return trial


def judged_systems(rng, size, shape, judge, gap, clusters):
    """What people and a judge give an old and a new system. The new one's quality is higher by `gap`."""

    def normal():
        own = rng.standard_normal(size)
        return (own + rng.standard_normal(size // CLUSTER_SIZE).repeat(CLUSTER_SIZE)) / np.sqrt(2) if clusters else own

    def graded(quality):
        if shape == "levels":
            return as_levels(quality)
        return np.exp(quality) if shape == "skewed" else 1.0 * (quality > (-1.645 if shape == "high" else 0))

    shared, likeness = normal(), 0.99 if shape == "few changes" else 0.7
    qualities = [np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * normal() + shift for shift in (0, gap)]
    people = [graded(quality) for quality in qualities]
    if judge == "rare errors":
        # It is exact, but gives the new system the top grade on one item in twenty.
        return people, [people[0], np.where(normal() > 1.645, graded(np.full(size, 2.0)), people[1])]
    if judge == "useless":
        return people, [graded(normal()), graded(normal())]
    seen = [
        quality + 0.25 * normal() + favour
        for quality, favour in zip(qualities, (0, 0.4 * (judge != "fair")), strict=True)
    ]
    return people, seen if judge == "numeric" else [graded(quality) for quality in seen]


def judged(n, shape, judge, gain, design=None):
    """People grade n items of 1,500, or whole clusters that hold n. The rival is the test of their grades alone."""
    is_rate, is_clustered = shape not in ("levels", "skewed"), design in ("whole clusters", "items in clusters")
    gap = gain * {"few changes": 1.3, "high": 5}.get(shape, 2.5) * (1.4 if design else 1) / np.sqrt(n)
    people, _ = judged_systems(np.random.default_rng(0), 5 * LARGE, shape, judge, gap, is_clustered)
    truths = people[1].mean(), gain * (people[1].mean() - people[0].mean())
    metric = Metric("value") if is_rate else Metric("value", "", "number", (1, 5) if shape == "levels" else None)
    name = (
        f"judged {'rate' if is_rate else 'mean'}{', in clusters' if is_clustered else ', weighted' if design else ''}"
    )
    if is_rate and judge != "numeric":
        measure = CorrectedRate(metric, range(6), 0, False, compares_systems=True)
    else:
        measure = CorrectedMean(metric, range(7), 0, compares_systems=True)
    alone = Ratio(metric, 0, 1, "wilson" if is_rate else "mean")

    def features(human, own):
        if isinstance(measure, CorrectedRate):
            return measure.features(human, own == 1, own == 0)
        return measure.features(human, own)

    def trial(rng):
        people, judges = judged_systems(rng, JUDGED, shape, judge, gap, is_clustered)
        rows, settings = np.arange(JUDGED), settings_from(rng)
        is_graded = (rng.permutation(rows) if design == "items in clusters" else rows) < n
        weights = rng.lognormal(size=JUDGED) if design == "weights" else None

        def sample(*sides):
            clusters = rows // CLUSTER_SIZE if is_clustered else None
            return Items(side_by_side(*sides), rows, None, clusters, None, False, None, weights).sample()

        sides = [features(np.where(is_graded, human, np.nan), own) for human, own in zip(people, judges, strict=True)]
        result = paired_differences(sample(*sides), [measure], settings)["value"]
        by_people = sample(*(matrix_of_columns(human * is_graded, is_graded) for human in people))
        rival = paired_differences(by_people, [alone], settings)["value"]
        return {
            name: Outcome(truths[0], estimate(sample(sides[1]), [measure], settings)["value"]),
            f"paired {name}": Outcome(truths[1], result, is_clear_by_rival=rival.is_clear),
        }

    return trial


def weighed_agreement(n, rate, tnr):
    """Of 1,000 rows, the human grades n: half that the judge passed and half that it failed. Its TPR is 0.95."""
    cells = np.array([rate * 0.95, rate * 0.05, (1 - rate) * (1 - tnr), (1 - rate) * tnr])
    formulas = {"agreement": agreement_of, "TPR": passes_found, "TNR": fails_found, "kappa": kappa_of}
    measures = [
        WeighedAgreement(Metric(name, bounds=(-1 if name == "kappa" else 0, 1)), range(6), 0, False, formula)
        for name, formula in formulas.items()
    ]

    def trial(rng):
        counts, passed = np.zeros(6, dtype=int), rng.binomial(1000, cells[0] + cells[2])
        for verdict, rows in enumerate((passed, 1000 - passed)):
            graded, own = min(n // 2, rows), cells[verdict::2]
            counts[verdict::2] = *rng.multinomial(graded, own / own.sum()), rows - graded
        found = estimate(Tally(counts, matrix_of_columns(*np.eye(6))), measures, settings_from(rng))
        return {f"by-judge: {name}": Outcome(formula(*cells), found[name]) for name, formula in formulas.items()}

    return trial


GROUPS = {
    "correlations": (
        correlations,
        [
            *grid(n=(20,), shape=("normal", "levels", "wild"), r=(0.6, 0.97)),
            *grid(n=(200,), shape=("levels", "wild"), r=(0.97,)),
            *grid(n=(50,), shape=("normal", "skewed"), r=(0.99,)),
            *grid(n=(100,), shape=("skewed", "clustered"), r=(0.6,)),
        ],
    ),
    "paired-correlations": (
        paired_correlations,
        [
            *grid(n=(20,), shape=("levels",), r=(0.7,), gain=(0, 1)),
            *grid(n=(50,), shape=("normal",), r=(0.95,), gain=(0, 1)),
            *grid(n=(100,), shape=("wild", "clustered"), r=(0.7,), gain=(0, 1)),
        ],
    ),
    "alpha": (
        alphas,
        [*grid(n=(20,), level=("ordinal", "interval"), r=(0.95,)), *grid(n=(20,), level=("nominal",), r=(0.6,))],
    ),
    "paired-alpha": (paired_alphas, grid(n=(20,), level=("interval",), gain=(0, 1))),
    "panel-gap": (gaps, grid(n=(20,), shape=("levels", "skewed"))),
    "corrected-mean": (
        corrected_means,
        grid(n=(20, 100), shape=("levels", "skewed", "wild"), r=(0.9,))
        + grid(n=(20, 100), shape=["rare errors"], r=[1]),
    ),
    "weighed-agreement": (weighed_agreement, grid(n=(30, 100), rate=(0.6, 0.9), tnr=(0.5, 0.9))),
    "judged": (
        judged,
        [
            *grid(n=(20, 100, 300), shape=("even", "high"), judge=("favours", "rare errors"), gain=(0, 1)),
            *grid(n=(20, 100), shape=("even",), judge=("useless", "numeric"), gain=(0, 1)),
            *grid(n=(100,), shape=("few changes",), judge=("fair", "rare errors", "useless"), gain=(0, 1)),
            *grid(n=(20, 100), shape=("levels", "skewed"), judge=("favours", "rare errors", "useless"), gain=(0, 1)),
            *grid(n=(100,), shape=("even", "levels"), judge=("favours",), gain=(0, 1), design=DESIGNS),
            *grid(n=(100,), shape=("even",), judge=("rare errors", "useless"), gain=(0, 1), design=DESIGNS),
        ],
    ),
}
