"""Known populations for scores against two classes.

Scores are normal in each class, and a probability is the true one with its log-odds stretched by `sureness`. Samples
are drawn until they have both classes, as the product demands.
"""

from functools import cache

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.trials import Outcome, comparisons, grid
from evalstats.kinds.probs import Probs
from evalstats.kinds.probs.card import ProbabilityCard, ScoredRecords
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import picked
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import PLAIN, Design, Tally, matrix_of, side_by_side
from evalstats.stats.intervals.estimate import estimate
from evalstats.stats.metrics.curve import bin_of

SETTINGS = Settings()
NAMES = {
    "auroc": "AUROC",
    "average_precision": "average precision",
    "brier": "Brier score",
    "log_loss": "log loss",
    "ece": "calibration error",
}
# Those with a method of their own; the others are bounded means.
RANKED = ("auroc", "average_precision", "ece")
_QUANTILES = ndtri((np.arange(20_000) + 0.5) / 20_000)


def separation(area):
    return np.sqrt(2) * ndtri(area)


def probability(scores, area, share, sureness):
    gap = separation(area)
    return expit(sureness * (gap * scores - gap**2 / 2 + logit(share)))


def true_rates(threshold, area, share):
    recall, fpr = ndtr(separation(area) - threshold), ndtr(-threshold)
    hits, alarms = share * recall, (1 - share) * fpr
    return {"precision": hits / (hits + alarms), "recall": recall, "f1": 2 * hits / (hits + alarms + share), "fpr": fpr}


@cache
def truths(area, share, sureness):
    scores = np.append(_QUANTILES + separation(area), _QUANTILES)
    gold, weights = (np.repeat(pair, len(_QUANTILES)) for pair in ([1, 0], [share, 1 - share]))
    chances, weights = probability(scores, area, share, sureness), weights / weights.sum()
    return {
        "auroc": area,
        "average_precision": true_rates(scores[gold == 1], area, share)["precision"].mean(),
        "brier": weights @ (chances - gold) ** 2,
        "log_loss": -weights @ np.log(np.where(gold, chances, 1 - chances).clip(np.finfo(float).eps)),
        "ece": np.abs(np.bincount(bin_of(chances, 10), weights * (chances - gold))).sum(),
    }


def classes(rng, n, share):
    while not 0 < (gold := rng.random(n) < share).sum() < n:
        pass
    return gold


def noise(rng, n, size):
    """Half of its variance is shared within each cluster of `size` items."""
    return rng.normal(size=n) if size == 1 else (rng.normal(size=n) + rng.normal(size=n // size).repeat(size)) / 2**0.5


def sample(gold, systems, size=1, **options):
    """The scored records, and the tally of one system or of a pair."""
    n = len(gold)
    scores = ScoredRecords(np.concatenate(systems), np.full(n * len(systems), ANSWERED))
    scored = ProbabilityCard(Probs(**options), scores, np.tile(gold, len(systems)))
    features = scored.sums.features
    if len(systems) > 1:
        features = side_by_side(features[:n], features[n:])
    if size > 1:
        features = matrix_of(np.arange(n) // size, np.arange(n), 1.0, (n // size, n)) @ features
    return scored, Tally(np.ones(n // size, dtype=int), features, Design(False, True, size) if size > 1 else PLAIN)


def measures_of(scored, names):
    return picked(scored.measures(np.zeros(0)), names)


def alone(n, area, share, sureness, size=1):
    def trial(rng):
        gold = classes(rng, n, share)
        chances = probability(noise(rng, n, size) + gold * separation(area), area, share, sureness)
        scored, tally = sample(gold, [chances], size)
        results = estimate(tally, measures_of(scored, NAMES if size == 1 else RANKED), SETTINGS)
        prefix, truth = "clustered " * (size > 1), truths(area, share, sureness)
        return {prefix + NAMES[name]: Outcome(truth[name], result) for name, result in results.items()}

    return trial


def two_systems(rng, n, areas, share, likeness, size=1):
    gold, common = classes(rng, n, share), noise(rng, n, size)
    errors = (likeness**0.5 * common + (1 - likeness) ** 0.5 * noise(rng, n, size) for _ in areas)
    return gold, [error + gold * separation(area) for error, area in zip(errors, areas, strict=True)]


def areas_of(n, area, gain):
    return ndtr(ndtri(area) - gain * min(3.5 / np.sqrt(n), 0.5)), area


def paired(n, area, share, likeness, gain, size=1):
    """With a gain, the first system ranks worse and is too sure of itself."""
    systems = list(zip(areas_of(n, area, gain), (share, share), (1 + gain, 1), strict=True))
    before, after = (truths(*system) for system in systems)
    gaps = {name: after[name] - before[name] for name in RANKED}

    def trial(rng):
        gold, scores = two_systems(rng, n, areas_of(n, area, gain), share, likeness, size)
        scored, tally = sample(
            gold, [probability(it, *system) for it, system in zip(scores, systems, strict=True)], size
        )
        found = comparisons(tally, measures_of(scored, RANKED), SETTINGS, gaps)
        return {f"paired {NAMES[name]}": outcome for name, outcome in found.items()}

    return trial


def rates_at_the_choice(scored, weights, area, share):
    return true_rates(scored.cut(scored.curve(weights))[0], area, share)


def chosen(n, area, share, target):
    def trial(rng):
        gold = classes(rng, n, share)
        scored, tally = sample(gold, [rng.normal(size=n) + gold * separation(area)], target=target)
        truth = rates_at_the_choice(scored, np.ones(n), area, share)
        results = estimate(tally, measures_of(scored, truth), SETTINGS)
        return {f"{name} at a chosen threshold": Outcome(truth[name], result) for name, result in results.items()}

    return trial


def paired_chosen(n, target, gain):
    areas, name = areas_of(n, 0.9, gain), "fpr" if target.startswith("recall") else "recall"

    def trial(rng):
        gold, scores = two_systems(rng, n, areas, 0.5, 0.7)
        scored, tally = sample(gold, scores, target=target)
        sides = zip(np.eye(2).repeat(n, axis=1), areas, strict=True)
        before, after = (rates_at_the_choice(scored, weights, area, 0.5)[name] for weights, area in sides)
        found = comparisons(tally, measures_of(scored, [name]), SETTINGS, {name: after - before})
        return {"paired rate at chosen thresholds": found[name]}

    return trial


GROUPS = {
    "probs": (
        alone,
        [
            *grid(n=(20, 200), area=(0.7,), share=(0.15,), sureness=(1,)),
            *grid(n=(20,), area=(0.97,), share=(0.15,), sureness=(1,)),
            *grid(n=(20, 1000), area=(0.9,), share=(0.5,), sureness=(3,)),
            *grid(n=(50,), area=(0.9,), share=(0.9,), sureness=(1,)),
            *grid(n=(200,), area=(0.7, 0.97), share=(0.3,), sureness=(1,), size=(10,)),
        ],
    ),
    "paired-probs": (
        paired,
        [
            *grid(n=(20,), area=(0.9,), share=(0.5,), likeness=(0.2,), gain=(0, 1)),
            *grid(n=(200,), area=(0.9,), share=(0.5,), likeness=(0.8,), gain=(0, 1)),
            *grid(n=(50,), area=(0.95,), share=(0.15,), likeness=(0.2,), gain=(0, 1)),
            *grid(n=(200,), area=(0.8,), share=(0.3,), likeness=(0.5,), gain=(0,), size=(10,)),
        ],
    ),
    "chosen-threshold": (
        chosen,
        grid(n=(20, 200), area=(0.9,), share=(0.4,), target=("recall>=0.9", "precision>=0.8", "fpr<=0.05")),
    ),
    "paired-chosen": (
        paired_chosen,
        grid(n=(20, 200), target=("recall>=0.9",), gain=(0, 1)),
    ),
}
