"""Known populations of items with several tags, whose tags tend to be right or wrong together."""

import numpy as np
from scipy.sparse import vstack

from benchmarks.trials import Outcome, comparisons, grid, label_shares, settings_from
from evalstats.kinds.tags.rows import Record
from evalstats.kinds.tags.scoring import TagCard
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import picked
from evalstats.stats.core.tally import Tally, side_by_side
from evalstats.stats.intervals.estimate import estimate

_ITEMS = 4000
_LABELS = list("abcde")
_TITLES = {"f1_micro": "micro F1 of tags", "recall_micro": "micro recall of tags", "f1_macro": "macro F1 of tags"}


def _gold(shape, rng):
    """How many tags of each label an item has: labels once at most, entities unevenly, or always two of each."""
    shares, size = label_shares(len(_LABELS), "skewed"), (_ITEMS, len(_LABELS))
    if shape == "labels":
        return rng.binomial(1, 1.5 * shares, size)
    return rng.poisson(4 * shares * rng.exponential(size=(_ITEMS, 1))) if shape == "entities" else np.full(size, 2)


def _answers(gold, shape, rate, rng):
    """The tags found, and the extra ones. Items of equal length are nearly all right or all wrong."""
    strength = 0.3 if shape == "equal" else 3
    skill = rng.beta(strength * rate, strength * (1 - rate), (_ITEMS, 1))
    extra = rng.poisson((1 - skill) * gold.mean(axis=0))
    return np.stack([rng.binomial(gold, skill), (extra > 0) * (gold == 0) if shape == "labels" else extra])


def _scored(gold, answers):
    def counts(row):
        return tuple((label, count) for label, count in zip(_LABELS, row.tolist(), strict=True) if count)

    (found, extra), places = answers, {label: place for place, label in enumerate(_LABELS)}
    records = [Record(ANSWERED, *map(counts, row)) for row in zip(found, gold - found, extra, strict=True)]
    return TagCard(_LABELS, records, places, places, "", None)


def _truths(scored):
    totals = scored.sums.features.sum(axis=0)
    f1, recall, macro = picked(scored.measures(totals), _TITLES)
    values = f1.value(totals), recall.value(totals), macro.statistic.at(totals[macro.columns])[0]
    return dict(zip(_TITLES, values, strict=True))


def one_system(n, shape, rate):
    rng = np.random.default_rng(0)
    gold = _gold(shape, rng)
    scored = _scored(gold, _answers(gold, shape, rate, rng))
    truths = _truths(scored)

    def trial(rng):
        tally = Tally(np.ones(n, dtype=int), scored.sums.features[rng.integers(_ITEMS, size=n)])
        measures = picked(scored.measures(tally.totals), _TITLES)
        results = estimate(tally, measures, settings_from(rng))
        is_thin = measures[-1].statistic.depends_on_size
        return {
            title: Outcome(truths[name], results[name], depends_on_size=is_thin and name == "f1_macro")
            for name, title in _TITLES.items()
        }

    return trial


def two_systems(n, shape, changed, gain):
    """The second answers `changed` of the items afresh. Without a gain, each pair also occurs the other way round."""
    rng = np.random.default_rng(0)
    gold = _gold(shape, rng)
    first, fresh = _answers(gold, shape, 0.6, rng), _answers(gold, shape, 0.6 + 0.35 * gain, rng)
    one, other = _scored(gold, first), _scored(gold, np.where(rng.random((_ITEMS, 1)) < changed, fresh, first))
    features, before, after = side_by_side(one.sums.features, other.sums.features), _truths(one), _truths(other)
    truths = {name: gain * (after[name] - before[name]) for name in _TITLES}
    if not gain:
        features = vstack([features, side_by_side(other.sums.features, one.sums.features)], format="csr")

    def trial(rng):
        pairs = Tally(np.ones(n, dtype=int), features[rng.integers(features.shape[0], size=n)])
        measures = picked(one.measures(pairs.totals.reshape(2, -1).mean(axis=0)), _TITLES)
        found = comparisons(pairs, measures, settings_from(rng), truths)
        return {f"paired {title}": found[name] for name, title in _TITLES.items()}

    return trial


_SHAPES = ("labels", "entities", "equal")
GROUPS = {
    "tags": (
        one_system,
        grid(n=(20, 50), shape=_SHAPES, rate=(0.6, 0.95)) + grid(n=[100], shape=_SHAPES[1:], rate=[0.9]),
    ),
    "paired-tags": (
        two_systems,
        grid(n=[20], shape=_SHAPES[1:], changed=[0.5], gain=(0, 1))
        + grid(n=[100], shape=["labels"], changed=[0.2], gain=(0, 1))
        + grid(n=[100], shape=["equal"], changed=[0.05], gain=[1]),
    ),
}
