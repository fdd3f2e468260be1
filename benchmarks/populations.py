"""Known populations for the coverage of one system's intervals."""

from functools import cache

import numpy as np
from scipy import stats

from benchmarks.trials import (
    NO_LIMITS,
    RATES,
    SCALE,
    SIZES,
    Outcome,
    answer_chances,
    cluster_sizes,
    correlated_passes,
    grid,
    label_shares,
    level_chances,
    settings_from,
    t_limits,
)
from evalstats.kinds.classify.scoring import FORMULAS, LabelCard
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Family, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import PLAIN, Design, Tally, matrix_of, matrix_of_columns
from evalstats.stats.intervals.bootstrap import Resampled
from evalstats.stats.intervals.estimate import estimate, estimate_ratio, mean_statistic
from evalstats.stats.metrics import attempts, confusion, correction
from evalstats.stats.metrics.confusion import NO_LABEL, LabelSums
from evalstats.stats.metrics.percentiles import Percentile, median_family
from evalstats.stats.strata import Strata, averaged

AVERAGES = {"precision_macro": "macro precision", "recall_macro": "macro recall", "f1_macro": "macro F1", "mcc": "MCC"}
RATE = Ratio(Metric("rate"), 0, 1)
SETTINGS = Settings(seed=0)


@cache
def share_outcome(hits, size, rule, transform=None):
    """Shares repeat from trial to trial, so each is computed once, with BCa's full number of resamples."""
    tally = Tally.of(matrix_of_columns([1, 0], [1, 1]), [hits, size - hits])
    ratio = Ratio(Metric("share"), 0, 1, rule, transform, zero_if_empty=True)
    textbook = (
        ratio.transformed(Resampled(tally, mean_statistic(tally, None), SETTINGS).bca()[0]) if size else NO_LIMITS
    )
    return estimate_ratio(tally, ratio, SETTINGS), textbook


def mean_outcome(values, bounds, truth, design=PLAIN):
    tally = Tally(np.ones(len(values), dtype=int), matrix_of_columns(values, np.ones(len(values))), design)
    ratio = Ratio(Metric("mean", bounds=bounds), 0, 1, "mean")
    return Outcome(truth, estimate_ratio(tally, ratio, SETTINGS), t_limits(values))


def corrected_rate(grades, sampling, settings):
    """From the counts of `correction.Grades`."""
    measure = correction.CorrectedRate(Metric("rate"), range(6), 0, sampling == "by-human")
    return measure.estimate(Tally(np.array(grades, dtype=int), matrix_of_columns(*np.eye(6))), settings)


def family_outcomes(tally, family, truths, settings):
    results = estimate(tally, [family], settings)
    textbook = Resampled(tally.narrow(family.columns), family.statistic, settings).bca()
    return {
        metric.name: Outcome(
            truths.get(metric.name), results[metric.name], limits, None, family.statistic.depends_on_size
        )
        for metric, limits in zip(family.metrics, textbook, strict=True)
    }


@cache
def scored_labels(labels):
    places = np.arange(labels)
    return LabelCard(list(map(str, places)), places, places, list(map(str, places)))


def averages_family(sums, totals):
    return next(measure for measure in scored_labels(sums.labels).measures(totals) if isinstance(measure, Family))


def true_values(family, totals):
    values = family.statistic.at(totals[family.columns])
    return {metric.name: value for metric, value in zip(family.metrics, values, strict=True)}


def classification(n, labels, shape, rate, errors="by frequency"):
    shares, sums = label_shares(labels, shape), LabelSums(labels)
    chances = (shares[:, None] * answer_chances(shares, rate, errors)).ravel()
    gold, predicted = np.divmod(np.arange(labels**2), labels)
    population = sums.features(gold, predicted).T @ chances
    kappa = sums.family({Metric("kappa", bounds=(-1.0, 1.0)): confusion.kappa}, np.arange(labels))
    truths = true_values(averages_family(sums, population), population) | true_values(kappa, population)
    rarest = [*scored_labels(labels).measures(population)][-1]

    def averages(answers, counts, settings):
        seen = np.flatnonzero(counts)
        tally = Tally.of(sums.features(gold[seen], answers[seen]), counts[seen])
        return tally, family_outcomes(tally, averages_family(sums, tally.totals), truths, settings)

    def trial(rng):
        counts, settings = rng.multinomial(n, chances), settings_from(rng)
        tally, found = averages(predicted, counts, settings)
        # The command takes a label that gold never has for no label, where the Python functions count it.
        is_in_gold = sums.gold_totals(tally.totals) > 0
        as_command = found
        if not is_in_gold[predicted[counts > 0]].all():
            as_command = averages(np.where(is_in_gold[predicted], predicted, NO_LABEL), counts, settings)[1]
        outcomes = {title: as_command[name] for name, title in AVERAGES.items()}
        outcomes |= {f"{title} (Python)": found[name] for name, title in AVERAGES.items() if name != "mcc"}
        if labels > 10:
            return {f"77 labels: {title}": outcome for title, outcome in outcomes.items()}
        hits, size = (int(tally.totals[column]) for column in (rarest.numerator, rarest.denominator))
        return outcomes | {
            "accuracy": Outcome(rate, *share_outcome(int(tally.totals[confusion.RIGHT]), n, "exact")),
            "one label's F1": Outcome(rarest.value(population), *share_outcome(hits, size, "exact", rarest.transform)),
            "kappa": family_outcomes(tally, kappa, truths, settings)["kappa"],
        }

    return trial


def wilson(n, rate):
    return lambda rng: {"pass rate (Wilson)": Outcome(rate, *share_outcome(int(rng.binomial(n, rate)), n, "wilson"))}


def composite(n, rate, correlation):
    chances = correlated_passes(5, rate, correlation)
    return lambda rng: {"composite accuracy": mean_outcome(rng.choice(6, n, p=chances) / 5, (0, 1), rate)}


def rubric(n, rate, shape):
    chances = level_chances(rate, shape)
    family = median_family(Metric("median", bounds=(1, 5), is_stepwise=True), SCALE, np.arange(5), 5)
    features, median = matrix_of_columns(*np.eye(5), np.ones(5)), SCALE[np.argmax(np.cumsum(chances) >= 0.5)]

    def trial(rng):
        counts = rng.multinomial(n, chances)
        return {
            "rubric mean": mean_outcome(np.repeat(SCALE, counts), (1, 5), chances @ SCALE),
            "rubric median": Outcome(
                median, estimate(Tally.of(features, counts), [family], settings_from(rng))["median"]
            ),
        }

    return trial


def numbers(n, shape):
    population = {"normal": stats.norm(), "exponential": stats.expon(), "lognormal": stats.lognorm(1)}[shape]
    title, truth = "mean, long tail" if shape == "lognormal" else "mean", population.mean()
    return lambda rng: {title: mean_outcome(population.rvs(n, rng), None, truth)}


def scores(n, zeros):
    """High scores from 0 to 1, some of which are 0; `score` takes the bounds from the values."""
    return lambda rng: {
        "mean, 0 to 1": mean_outcome(rng.beta(9, 1, n) * (rng.random(n) >= zeros), (0, 1), 0.9 * (1 - zeros))
    }


def percentiles(n, share, cluster):
    """Lognormal values. Within a cluster half of their logarithms' variance is shared."""
    truth, units = stats.lognorm(1).ppf(share), n // cluster
    design = Design(clustered=True, items_per_unit=cluster) if cluster > 1 else PLAIN

    def trial(rng):
        values = np.exp((np.repeat(rng.normal(size=units), cluster) + rng.normal(size=n)) / 2**0.5)
        order = np.argsort(values)
        tally = Tally(np.ones(units, dtype=int), matrix_of(order // cluster, np.arange(n), 1.0, (units, n)), design)
        measure = Percentile(Metric("p", bounds=None, is_stepwise=True), range(len(values)), 0, values[order], share)
        return {"percentile": Outcome(truth, estimate(tally, [measure], SETTINGS)["p"])}

    return trial


def clustered(n, rate, sizes, correlation):
    """n clusters."""
    sizes, strength = cluster_sizes(n, sizes), 1 / correlation - 1
    design = Design(clustered=True, items_per_unit=sizes.mean())

    def trial(rng):
        hits = rng.binomial(sizes, rng.beta(rate * strength, (1 - rate) * strength, n))
        tally = Tally(np.ones(n, dtype=int), matrix_of_columns(hits, sizes), design)
        return {"rate in clusters": Outcome(rate, estimate_ratio(tally, RATE, SETTINGS), t_limits(hits, sizes))}

    return trial


def repeated(n, rate, correlation):
    """Four attempts at each item, and k = 2."""
    chances, two = correlated_passes(4, rate, correlation), correlated_passes(2, rate, correlation)
    estimators = {"pass@k": (attempts.any_of_k, 1 - two[0]), "pass^k": (attempts.all_of_k, two[2])}

    def trial(rng):
        passes = rng.choice(5, n, p=chances).astype(float)
        return {
            title: mean_outcome(estimator(passes, np.full(n, 4.0), 2), (0, 1), truth, Design(averaged=True))
            for title, (estimator, truth) in estimators.items()
        }

    return trial


def task_average(n, rate, tasks):
    """Tasks of unequal size and difficulty, with n items in all."""
    sizes = np.maximum(np.round(n * label_shares(tasks, "skewed")), 2).astype(int)
    rates = 1 - (1 - rate) * np.linspace(0.2, 1.8, tasks)
    features, stratum = matrix_of_columns(np.tile([1, 0], tasks), np.ones(2 * tasks)), np.repeat(np.arange(tasks), 2)

    def trial(rng):
        hits = rng.binomial(sizes, rates)
        strata = Strata(np.column_stack([hits, sizes - hits]).ravel(), features, stratum=stratum)
        point, half = (hits / sizes).mean(), 1.96 * np.sqrt((hits * (sizes - hits) / sizes**3).sum()) / tasks
        return {
            "average over tasks": Outcome(
                rate, averaged(strata, [RATE], SETTINGS)["rate"], (point - half, point + half)
            )
        }

    return trial


def corrected(n, rate, sampling, tnr):
    """n human grades and 1,000 more verdicts of a judge with a TPR of 0.95."""
    cells = np.array([rate * 0.95, rate * 0.05, (1 - rate) * (1 - tnr), (1 - rate) * tnr])
    strata = {"random": [[0, 1, 2, 3]], "by-human": [[0, 1], [2, 3]], "by-judge": [[0, 2], [1, 3]]}[sampling]

    def trial(rng):
        counts, settings = np.zeros(6, dtype=int), settings_from(rng)
        if sampling == "by-judge":
            # The graded rows come out of the judge's two piles, as evenly as the piles allow.
            passed = rng.binomial(1000 + n, cells[0] + cells[2])
            graded_fails = min(n // 2, 1000 + n - passed)
            sizes = [n - graded_fails, graded_fails]
            counts[4:] = passed - sizes[0], 1000 + n - passed - sizes[1]
        else:
            sizes = [n // len(strata)] * len(strata)
            counts[4] = rng.binomial(1000, cells[0] + cells[2])
            counts[5] = 1000 - counts[4]
        for stratum, size in zip(strata, sizes, strict=True):
            counts[stratum] = rng.multinomial(size, cells[stratum] / cells[stratum].sum())
        result = corrected_rate(counts, sampling, settings)
        return {f"corrected pass rate, {sampling}": Outcome(rate, result)}

    return trial


LABELLED = grid(n=[20], labels=(2, 4), shape=("even", "skewed"), rate=(0.6, 0.95))
LABELLED += grid(n=[20], labels=[4], shape=["skewed"], rate=[0.8])
LABELLED += grid(n=(50, 200), labels=(2, 10), shape=["skewed"], rate=(0.6, 0.95))
LABELLED += grid(n=(50, 200), labels=[10], shape=["even"], rate=(0.6, 0.95))
LABELLED += grid(n=[1000], labels=[10], shape=["skewed"], rate=[0.8])
_LONG_TAIL = grid(n=[770], labels=[77], shape=("even", "skewed"), rate=(0.6, 0.95))
_LONG_TAIL += grid(n=[308], labels=[77], shape=["even"], rate=[0.8], errors=["rare labels harder"])
_HIGH_RATES = (*RATES, 0.99)


def many_labels(n, labels, shape, rate):
    """So many distinct outcomes that the averages take the jackknife. A wrong answer is any other label."""
    shares, sums = label_shares(labels, shape), LabelSums(labels)
    right, gold = rate * shares, shares
    predicted = right + (1 - rate) * (1 - shares) / (labels - 1)
    family = sums.family(FORMULAS, np.arange(labels))
    values = family.statistic.at(np.concatenate([right, gold, predicted]))
    truths = {metric.name: value for metric, value in zip(family.metrics, values, strict=True)}

    def trial(rng):
        gold = rng.choice(labels, n, p=shares)
        answers = np.where(rng.random(n) < rate, gold, (gold + rng.integers(1, labels, n)) % labels)
        tally = Tally.of(sums.features(gold, np.where(np.isin(answers, gold), answers, NO_LABEL)), np.ones(n))
        family = averages_family(sums, tally.totals)
        found = estimate(tally, [family], SETTINGS)
        return {
            f"hundreds of labels: {title}": Outcome(
                truths[name], found[name], depends_on_size=family.statistic.depends_on_size
            )
            for name, title in AVERAGES.items()
        }

    return trial


_MANY_LABELS = grid(n=[6000], labels=(100, 300, 1000), shape=("even", "skewed"), rate=(0.6, 0.8))

# Each group's population, and its settings.
GROUPS = {
    "wilson": (wilson, grid(n=SIZES, rate=(*RATES, 0.98, 0.995))),
    "classification": (classification, LABELLED),
    "long-tail": (classification, _LONG_TAIL),
    "many-labels": (many_labels, _MANY_LABELS),
    "composite": (composite, grid(n=SIZES, rate=_HIGH_RATES, correlation=(0.1, 0.5))),
    "rubric": (rubric, grid(n=SIZES, rate=RATES, shape=("bell", "polar"))),
    "numbers": (numbers, grid(n=SIZES, shape=("normal", "exponential", "lognormal"))),
    "scores": (scores, grid(n=SIZES, zeros=(0, 0.01, 0.05))),
    "percentiles": (percentiles, grid(n=(50, 100, 200, 1000), share=(0.5, 0.95), cluster=(1, 5))),
    "clustered": (
        clustered,
        grid(n=(5, 12, 20, 100), rate=_HIGH_RATES, sizes=("equal", "unequal"), correlation=(0.05, 0.4))
        + grid(n=[12], rate=RATES, sizes=("unequal", "one large"), correlation=(0.01, 0.12, 0.9)),
    ),
    "attempts": (repeated, grid(n=SIZES, rate=_HIGH_RATES, correlation=(0.2, 0.6))),
    "task-average": (task_average, grid(n=(50, 200, 1000), rate=RATES, tasks=(3, 12))),
    "corrected": (corrected, grid(n=SIZES, rate=RATES, sampling=("random", "by-judge", "by-human"), tnr=(0.5, 0.85))),
}
