"""A probability for each of several classes."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.cells import check_entries, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in, numbers_of
from evalstats.base.wording import clipped
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Scorecard, SystemRows
from evalstats.kinds.probs.card import (
    LEAST_CHANCE,
    LOG_LOSS,
    OVERSHOOT,
    bins,
    curve_from,
    log_loss_bounds,
    weighted_bins,
)
from evalstats.model.metric import Metric
from evalstats.model.statuses import ANSWERED, status_of
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import one_hot
from evalstats.stats.metrics.curve import levels_of
from evalstats.stats.metrics.curve_metrics import CalibrationError

# Probabilities that were rounded to two digits still add up this nearly.
_ROUNDING, _ROUNDING_OF_EACH = 0.011, 0.005
_TOP = (2, 3, 5)
_UNRANKED = 2**31
_BRIER = "The mean over items of the squared gaps between each class's probability and its outcome, added up."
_ECE = "The mean gap, over bins, between the top class's probability and the share of those that are right."


class Chances(NamedTuple):
    """What is kept of one row's probabilities."""

    classes: int
    of_gold: float
    # How many classes come before gold. Of equals, the first does.
    rank: int
    highest: float
    lowest: float
    brier: float
    # With no more than two classes, each one's key and probability.
    both: tuple[tuple[Any, float], ...]


def chances_in(held: list[Any] | dict[str, Any], gold: Any, keys: Sequence[Any], are_logits: bool) -> Chances | str:
    """Or, where they are no probabilities, their text. `keys` stand for the classes, and gold is one such."""
    cells = list(held.values()) if isinstance(held, dict) else held
    check_entries(len(cells))
    read: Sequence[float | None] = numbers_of(cells) or [_number_in(cell, are_logits) for cell in cells]
    numbers = [number for number in read if number is not None]
    fewest = 1 if isinstance(held, dict) and not are_logits else 2
    if len(numbers) < max(len(cells), fewest) or max(numbers) == -math.inf:
        return clipped(text_of(held))
    if are_logits:
        top = max(numbers)
        total = math.fsum(weights := [math.exp(number - top) for number in numbers])
        numbers = [weight / total for weight in weights]
    if min(numbers) < -OVERSHOOT or max(numbers) > 1 + OVERSHOOT:
        return clipped(text_of(held))
    if min(numbers) < 0 or max(numbers) > 1:
        numbers = [min(max(number, 0.0), 1.0) for number in numbers]
    total, slack = math.fsum(numbers), min(_ROUNDING + _ROUNDING_OF_EACH * (len(numbers) - 2), 0.05)
    # An object may hold only the likeliest classes.
    if total > 1 + slack or (total < 1 - slack and isinstance(held, list)):
        return clipped(text_of(held))
    # Tokens such as "A" and " A" are one class.
    by_key = dict.fromkeys(keys if isinstance(held, list) else sorted(keys, key=str), 0.0)
    for key, number in zip(keys, numbers, strict=True):
        by_key[key] += number
    chances, of_gold = by_key.values(), by_key.get(gold, 0.0)
    brier = math.fsum(number * number for number in chances) - 2 * of_gold + 1
    rank = sorted(by_key, key=lambda key: -by_key[key]).index(gold) if gold in by_key else _UNRANKED
    both = tuple(by_key.items()) if len(by_key) <= 2 else ()
    return Chances(len(by_key), of_gold, rank, min(max(chances), 1), min(chances), brier, both)


def _number_in(cell: Any, is_logit: bool) -> float | None:
    return -math.inf if is_logit and cell == -math.inf else number_in(cell, takes_percent=not is_logit)


class ClassesCard(Scorecard):
    headline = ("accuracy",)

    def __init__(self, found: Sequence[Chances | str | None], has_gold: Sequence[bool], bin_count: int) -> None:
        super().__init__()
        status = np.array([*map(status_of, found, has_gold)])
        self._is_valid, self._bins = (is_valid := status == ANSWERED), bin_count
        table = np.array([cell[:6] if isinstance(cell, Chances) else (0, 1, 0, 1, 1, 0) for cell in found], dtype=float)
        classes, of_gold, rank, highest, lowest, brier = table.T
        if (rank[is_valid] == _UNRANKED).all():
            raise InputError("no item's gold is among its classes", "Spell them alike, or rename them with --map.")
        items = self.sums.add(is_valid)

        def mean(metric: Metric, values: Floats) -> Ratio:
            return Ratio(metric, self.sums.add(values * is_valid), items, "mean")

        def among_top(count: int) -> Ratio:
            meaning = f"The share of items whose class is among the {count} likeliest."
            metric = Metric(f"top{count}_accuracy", meaning)
            if count == 1:
                metric = Metric("accuracy", "The share of items whose likeliest class is the true one.")
            return Ratio(metric, self.sums.add((rank < count) & is_valid), items, "exact")

        accuracy, chances = among_top(1), of_gold.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        bounds = log_loss_bounds(max(min(lowest.min(), chances.min()), LEAST_CHANCE))
        self._distinct, self._levels = levels_of(highest[is_valid], rank[is_valid] == 0)
        levels, columns = np.unique(self._levels, return_inverse=True)
        ordered = self.sums.add_range(one_hot(is_valid, columns)), items, levels.astype(float), self._distinct
        self._measures: list[Measure] = [
            accuracy,
            *(among_top(count) for count in _TOP if count < classes.max()),
            mean(Metric("log_loss", LOG_LOSS, "number", bounds, -1), -np.log(chances)),
            mean(Metric("brier", _BRIER, "number", (0.0, 2.0), -1), brier.clip(0, 2)),
            CalibrationError(Metric("ece", _ECE, "number", direction=-1), *ordered, bin_count),
        ]
        means = "not probabilities that add up to 1 (for scores, give --logits)"
        self.parts = [Part(accuracy, status, means, lambda place: text_of(found[place]), False, needs_an_answer=True)]
        self.settings = {"bins": bin_count, "classes": int(classes.max())}

    def measures(self, totals: Floats) -> Iterable[Measure]:
        return self._measures

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        curve = partial(curve_from, self._distinct, self._levels)
        found = bins(curve(rows.counts[self._is_valid]), self._bins)
        if rows.sample.design.weighted:
            found = weighted_bins(found, curve(rows.weights[self._is_valid]), self._bins)
        return Description(details={"bins": found})
