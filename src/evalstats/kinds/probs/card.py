"""The sums and metrics of scores against two classes, and the few thresholds, bins and points that a report keeps."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Scorecard, SystemRows
from evalstats.kinds.probs import Probs, rates_of
from evalstats.model.metric import Metric
from evalstats.model.notes import Code, Note
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import one_hot
from evalstats.stats.metrics.confusion import f1_of_jaccard
from evalstats.stats.metrics.curve import Curve, curve_of, levels_of, rate_terms
from evalstats.stats.metrics.curve_metrics import Auroc, AveragePrecision, CalibrationError
from evalstats.stats.metrics.targets import ChosenRate, chosen_place

_AUROC = Metric("auroc", "The chance that a positive item scores above a negative one; guessing gets 0.5.", "number")
_AVERAGE_PRECISION = Metric(
    "average_precision", "The mean, over the positive items, of the precision at each one's score.", "number"
)
_BRIER = Metric("brier", "The mean squared gap between the probability and the outcome.", "number", direction=-1)
LOG_LOSS = "The mean of minus the natural logarithm of the probability given to what happened."
_ECE = Metric(
    "ece", "The mean gap, over bins, between the probability and the share that is positive.", "number", direction=-1
)
_RATES = (
    Metric("precision", "Of the items at or above the threshold, the share that are positive."),
    Metric("recall", "Of the positive items, the share at or above the threshold."),
    Metric("f1", "The harmonic mean of precision and recall.", n_counts_items=False),
    Metric("fpr", "Of the negative items, the share at or above the threshold.", direction=-1),
)
# As in scikit-learn, so that a sure and wrong answer loses about 36, not infinitely much.
LEAST_CHANCE = float(np.finfo(float).eps)
# The interval of log loss allows for a miss at these odds, even where no probability is that sure.
_LEAST_WORST_LOSS = math.log(100)
_CLEARLY_REVERSED = 0.4
# Arithmetic in 16 bits can take a probability this far past 0 or 1.
OVERSHOOT = 0.001
_POINTS = 200
_RECALLS = (0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)


def is_stray(scores: Floats) -> Bools:
    return (scores < -OVERSHOOT) | (scores > 1 + OVERSHOOT)


def log_loss_bounds(least_chance: float) -> tuple[float, float]:
    """No item could have lost more than the surest of these probabilities would, had it been wrong."""
    return 0.0, math.ceil(max(-math.log(least_chance), _LEAST_WORST_LOSS))


class ScoredRecords(NamedTuple):
    """By record."""

    values: Floats
    status: Ints
    text_of: Callable[[int], str | None] = lambda _: None
    is_in_prose: Bools | np.bool_ = np.False_


class ProbabilityCard(Scorecard):
    headline = ("auroc",)

    def __init__(self, options: Probs, scores: ScoredRecords, is_positive: Bools) -> None:
        super().__init__()
        self._kind, self._target, self._scores = options, options.parsed_target(), scores.values
        self._is_valid: Bools = scores.status == ANSWERED
        self._is_positive, self._is_in_prose = is_positive & self._is_valid, scores.is_in_prose & self._is_valid
        self._is_stray = is_stray(self._scores)
        valid = self._scores[self._is_valid]
        # Log-probabilities can all be just under 0.
        is_under_zero = valid.min(initial=0) < 0 and valid.max() <= OVERSHOOT
        self._are_probabilities = options.as_ != "score" and not self._is_stray.any() and not is_under_zero
        if self._are_probabilities:
            self._scores = self._scores.clip(0, 1)
        self.classes: list[bool] = np.unique(self._is_positive[self._is_valid]).tolist()

        self._distinct, self._levels = levels_of(self._scores[self._is_valid], self._is_positive[self._is_valid])
        self._items, item_score = self.sums.add(self._is_valid), self.sums.add(np.zeros(len(is_positive)))
        self._measures = list(self._declared())
        number = "a number from 0 to 1" if options.as_ == "probability" else "a number"
        unmatched_means = (
            f"not {number}" if options.pred is None else f"no answer was found, or its score is not {number}"
        )
        part = Part(Ratio(Metric(""), item_score, self._items, "mean"), scores.status, unmatched_means, scores.text_of)
        self.parts = [replace(part, invalid_is_wrong=False, own_item_score=self._is_on_its_side)]

        given = {
            "positive": options.positive,
            "threshold": options.threshold,
            "target": options.target,
            "as": options.as_,
        }
        self.settings = {name: value for name, value in given.items() if value is not None}
        self.settings |= {"bins": int(options.bins)} if self._are_probabilities else {}

    def _declared(self) -> Iterator[Measure]:
        occurs = np.bincount(self._levels, minlength=1) > 0
        columns = (np.cumsum(occurs) - 1)[self._levels]
        own = self.sums.add_range(one_hot(self._is_valid, columns))
        ordered = own, self._items, np.flatnonzero(occurs).astype(float), self._distinct
        yield Auroc(_AUROC, *ordered)
        yield AveragePrecision(_AVERAGE_PRECISION, *ordered)
        if self._are_probabilities:
            yield self._mean(_BRIER, (self._scores - self._is_positive) ** 2)
            yield self._log_loss()
            yield CalibrationError(_ECE, *ordered, int(self._kind.bins))
        for metric in _RATES:
            if self._target:
                yield ChosenRate(metric, *ordered, self._target)
            elif self._kind.threshold is not None:
                terms = rate_terms(metric.name, self._is_positive, self._scores >= self._kind.threshold)
                count, out_of = (self.sums.add(term * self._is_valid) for term in terms)
                yield Ratio(metric, count, out_of, "exact", f1_of_jaccard if metric.name == "f1" else None)

    def _mean(self, metric: Metric, values: Floats) -> Ratio:
        return Ratio(metric, self.sums.add(values * self._is_valid), self._items, "mean")

    def _log_loss(self) -> Ratio:
        chances = np.where(self._is_positive, self._scores, 1 - self._scores).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        bounds = log_loss_bounds(min(chances.min(), 1 - chances.max()))
        return self._mean(Metric("log_loss", LOG_LOSS, "number", bounds, -1), -np.log(chances))

    def measures(self, totals: Floats) -> Iterator[Measure]:
        return iter(self._measures)

    def curve(self, weights: Floats | Ints) -> Curve:
        return curve_from(self._distinct, self._levels, weights[self._is_valid])

    def cut(self, curve: Curve) -> tuple[float, str]:
        """The threshold by which an item is a mistake, and where it comes from."""
        if self._kind.threshold is not None:
            return float(self._kind.threshold), "given"
        if self._target and (place := chosen_place(curve, self._target)) is not None:
            return curve.threshold_at(place), "target"
        if self._are_probabilities or not curve.has_both_classes:
            return 0.5, "even_odds"
        return curve.threshold_at(curve.separating_place()), "best_split"

    def _is_on_its_side(self, counts: Ints) -> Bools:
        threshold, _ = self.cut(self.curve(counts))
        return np.asarray(self._is_valid & ((self._scores >= threshold) == self._is_positive))

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        self._refuse_strays(rows)
        curve = self.curve(rows.counts)
        threshold, source = self.cut(curve)
        details: dict[str, Any] = {
            "classes": {"positive": round(curve.all_positives), "negative": round(curve.all_negatives)},
            "threshold": _at_threshold(curve, threshold) | {"source": source},
        }
        if curve.has_both_classes:
            details |= {"thresholds": _thresholds(curve, threshold), "curves": _curves(curve)}
        if self._are_probabilities:
            details["bins"] = bins(curve, int(self._kind.bins))
        if rows.sample.design.weighted:
            details |= _weighted_details(details, self.curve(rows.weights), int(self._kind.bins))
        return Description([*self._target_notes(threshold, source), *self._score_notes(rows, curve)], details)

    def _refuse_strays(self, rows: SystemRows) -> None:
        """A few numbers outside 0 to 1, or one whole number that recurs there, may be codes for errors."""
        if self._kind.as_ or not (strays := rows.count(self._is_stray)):
            return
        occurs = self._is_valid & (rows.counts > 0)
        values, others = np.unique(self._scores[occurs & self._is_stray]), self._scores[occurs & ~self._is_stray]
        is_code = len(values) == 1 and values[0].is_integer() and (others % 1).any()
        if strays <= rows.count(self._is_valid) * (0.25 if is_code else 0.05):
            cause = (
                f"the scores are from 0 to 1, but for {strays:,} such as {values[-1]:g} "
                f"(first at {rows.first_places(self._is_stray)})"
            )
            remedy = (
                "If those are errors, --as probability leaves them out as unmatched. "
                "If the scores only rank the items, give --as score."
            )
            raise InputError(cause, remedy)

    def _target_notes(self, threshold: float, source: str) -> list[Note]:
        if not self._target:
            return []
        if source != "target":
            message = f"No threshold gives {self._kind.target}, so there are no rates. Ask for less."
            return [Code.TARGET_OUT_OF_REACH.note(message)]
        limit = f"{self._target.name}.ci_{'upper' if self._target.name == 'fpr' else 'lower'}"
        message = (
            f"The threshold was chosen to meet the target on these items, so for new ones go by {limit}. "
            f"To use it on them, give --threshold {threshold!r}."
        )
        return [Code.THRESHOLD_CHOSEN.note(message)]

    def _score_notes(self, rows: SystemRows, curve: Curve) -> list[Note]:
        notes = []
        if count := rows.count(self._is_in_prose):
            message = f"In {counted(count, 'answer')} that counted as wrong, gold stands among other words."
            notes.append(Code.GOLD_IN_PROSE.note(f"{message} --find or --extract takes an answer out of prose."))
        if curve.has_both_classes and curve.negatives @ curve.recall < _CLEARLY_REVERSED * curve.all_negatives:
            remedy = "Is it a measure of doubt?" if self._kind.pred else "If that is meant, name them with --positive."
            notes.append(Code.SCORES_REVERSED.note(f"Negative items tend to score higher than positive ones. {remedy}"))
        return notes


def _flagged(curve: Curve, threshold: float) -> tuple[float, float]:
    """The positives and the negatives that score this much or more."""
    place = int(np.searchsorted(curve.scores, threshold))
    return float(curve.positives[place:].sum()), float(curve.negatives[place:].sum())


def _at_threshold(curve: Curve, threshold: float) -> dict[str, Any]:
    hits, alarms = _flagged(curve, threshold)
    return {"value": threshold, "true_positives": round(hits), "false_positives": round(alarms)}


def _thresholds(curve: Curve, in_use: float) -> list[dict[str, Any]]:
    """The highest that reach each of a few recalls, and the one in use; highest first."""
    places = {int(np.count_nonzero(curve.recall >= recall)) - 1 for recall in _RECALLS}
    places.discard(int(np.searchsorted(curve.scores, in_use)))
    return [_at_threshold(curve, value) for value in sorted([in_use, *map(curve.threshold_at, places)])[::-1]]


def bins(curve: Curve, count: int) -> list[dict[str, Any]]:
    """Those that hold any rows."""
    return [
        {
            "low": place / count,
            "high": (place + 1) / count,
            "rows": round(rows),
            "positives": round(positives),
            "mean_probability": total / rows,
        }
        for place, (rows, positives, total) in enumerate(curve.binned(count).T.tolist())
        if rows
    ]


def _curves(curve: Curve) -> dict[str, list[list[float]]]:
    """From the highest threshold down."""
    recall = curve.recall[::-1]
    return {
        "roc": [[0.0, 0.0], *_thinned(curve.fpr[::-1], recall)],
        "precision_recall": _thinned(recall, curve.precision[::-1]),
    }


def _weighted_details(details: dict[str, Any], curve: Curve, bin_count: int) -> dict[str, Any]:
    """The curves with weights, and beside each count of rows the shares that it would otherwise give."""

    def with_rates(cut: dict[str, Any]) -> dict[str, Any]:
        hits, alarms = _flagged(curve, cut["value"])
        return cut | {"rates": rates_of(hits, alarms, curve.all_positives, curve.all_negatives)}

    found: dict[str, Any] = {"threshold": with_rates(details["threshold"])}
    if "curves" in details:
        found |= {"curves": _curves(curve), "thresholds": [*map(with_rates, details["thresholds"])]}
    if "bins" in details:
        found["bins"] = weighted_bins(details["bins"], curve, bin_count)
    return found


def weighted_bins(counted: list[dict[str, Any]], curve: Curve, count: int) -> list[dict[str, Any]]:
    sums = [sums for sums in curve.binned(count).T.tolist() if sums[0]]
    return [
        own | {"mean_probability": total / weight, "share_positive": positives / weight}
        for own, (weight, positives, total) in zip(counted, sums, strict=True)
    ]


def curve_from(distinct: Floats, levels: Ints, weights: Floats | Ints) -> Curve:
    """From each record's level, and how much it weighs."""
    by_level = np.bincount(levels, weights).astype(float)
    occurring = np.flatnonzero(by_level)
    return curve_of(distinct, occurring, by_level[occurring])[0]


def _thinned(x: Floats, y: Floats) -> list[list[float]]:
    """Points at even steps along the curve, so that a steep stretch keeps its shape."""
    if len(x) > _POINTS:
        travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
        kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _POINTS)))
        x, y = x[kept], y[kept]
    points: list[list[float]] = np.column_stack([x, y]).round(4).tolist()
    return points
