"""Metrics of scores against two classes. Each knows how far one item moves it, so none is resampled."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from scipy.special import expit, gammaincinv, logit, ndtr

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import Ordered, OrderedSample
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.tally import Tally, matrix_of
from evalstats.stats.differences.changes import Moves
from evalstats.stats.intervals import shares
from evalstats.stats.intervals.bootstrap import widest
from evalstats.stats.intervals.estimate import finished, size_of
from evalstats.stats.metrics.curve import Curve, bin_of, curve_of

_NO_LIMITS = np.full(2, np.nan)


@dataclass(frozen=True)
class CurveUnits:
    """A ranking, and the independent units that it is made of. `levels` are those of the sample's values."""

    sample: OrderedSample
    curve: Curve
    levels: Ints

    @cached_property
    def is_positive(self) -> Bools:
        return np.asarray(self.levels & 1 == 1)

    @property
    def places(self) -> Ints:
        return self.levels >> 1

    def by_unit(self, of_positives: Floats | float, of_negatives: Floats | float) -> Floats:
        """Each unit's sum, given what a positive and what a negative item adds at each score."""
        by_level = np.empty(2 * len(self.curve.scores))
        by_level[1::2], by_level[::2] = of_positives, of_negatives
        return self.sample.by_unit(by_level[self.levels])

    @cached_property
    def positives(self) -> Floats:
        return self.sample.by_unit(self.is_positive)

    @cached_property
    def negatives(self) -> Floats:
        return self.sample.by_unit(~self.is_positive)

    @property
    def size(self) -> int:
        return self.sample.counted_units

    def share_of(self, sizes: Floats) -> Floats:
        return sizes / float(self.sample.counts @ sizes)

    def effective_size(self, hits: Floats, sizes: Floats, settings: Settings) -> float:
        """As many independent items as would tell as much about this share."""
        return shares.effective_size_in(self.sample.design, self.sample.counts, hits, sizes, settings)


@dataclass(frozen=True)
class CurveMetric(Ordered):
    """Its `values` are levels, as `curve.levels_of` makes them."""

    scores: Floats

    @property
    @abstractmethod
    def method(self) -> str: ...

    @abstractmethod
    def point(self, curve: Curve) -> float | None: ...

    @abstractmethod
    def influence(self, units: CurveUnits, point: float) -> Floats:
        """How far each unit moves the metric."""

    @abstractmethod
    def leverage(self, units: CurveUnits) -> Floats:
        """Each unit's share of what the metric rests on."""

    @abstractmethod
    def limits(self, units: CurveUnits, point: float, settings: Settings) -> Floats: ...

    def wander(self, units: CurveUnits, settings: Settings) -> float:
        """A standard error that the units' influence doesn't show."""
        return 0.0

    def bias(self, units: CurveUnits, point: float) -> float:
        """How far above the truth the metric may lie on average."""
        return 0.0

    def sample(self, tally: Tally, offset: int = 0) -> OrderedSample:
        if (self.columns, offset) not in tally.derived:
            tally.derived[self.columns, offset] = super().sample(tally, offset)
        return cast(OrderedSample, tally.derived[self.columns, offset])

    def units(self, sample: OrderedSample) -> CurveUnits:
        if CurveUnits not in sample.derived:
            curve = curve_of(self.scores, sample.values.astype(np.int64), sample.totals)
            sample.derived[CurveUnits] = CurveUnits(replace(sample), *curve)
        return cast(CurveUnits, sample.derived[CurveUnits])

    def spread(self, units: CurveUnits, point: float) -> Spread:
        return Spread.of(units.sample.counts, self.influence(units, point), self.leverage(units))

    def value(self, sample: OrderedSample) -> float | None:
        return self.point(self.units(sample).curve)

    def estimate(self, sample: OrderedSample, settings: Settings) -> MetricResult:
        units = self.units(sample)
        result = MetricResult(None, None, None, 0, None, "undefined", settings.confidence_level)
        if (point := self.point(units.curve)) is None:
            return result
        result = replace(result, point_estimate=point, n=size_of(units.curve.size))
        if units.size < 2:
            return result
        return finished(result, self.limits(units, point, settings), self.method, self.metric, settings)

    def compare(self, first: OrderedSample, second: OrderedSample, settings: Settings) -> tuple[Floats, str]:
        one, other = self.units(first), self.units(second)
        before, after = self.point(one.curve), self.point(other.curve)
        if before is None or after is None or min(one.size, other.size) < 2:
            return np.full(3, np.nan), "undefined"
        leverage = (self.leverage(one) + self.leverage(other)) / 2
        influence = self.influence(other, after) - self.influence(one, before)
        moves = Moves(after - before, first.counts, influence, leverage, 1.0)
        changed = int(first.counts @ (np.abs(influence) > 1e-15))
        spread = moves.spread.widened((self.wander(one, settings) + self.wander(other, settings)) / 2)
        # The biases partly cancel. Letting them cancel in full covers 0.85, since a poor system's is overestimated.
        biases = np.array([self.bias(other, after), self.bias(one, before)])
        room = np.maximum(biases - biases[::-1] / 2, 0) * [-1, 1]
        plain = spread.student_limits(moves.gap, settings)
        limits = widest(plain, moves.limits_of_metric(changed, settings))
        p_value = spread.p_value(moves.gap, plain + room, settings)
        found = moves.test(p_value, changed, "guarded-delta-t", settings, limits + room)
        return np.array(found[:3]), found.method


def _logit_limits(point: float, spread: Spread, settings: Settings) -> Floats:
    if not 1e-12 < point < 1 - 1e-12:
        return _NO_LIMITS
    on_logit = replace(spread, error=spread.error / (point * (1 - point)))
    return np.asarray(expit(on_logit.student_limits(logit(point), settings)))


def _placements(curve: Curve) -> tuple[Floats, Floats]:
    """At each score, the share of negatives below it, and that of positives above it. A tie counts half."""
    return (
        1 - curve.fpr + curve.negatives / (2 * curve.all_negatives),
        curve.recall - curve.positives / (2 * curve.all_positives),
    )


def _newcombe_lower(area: float, positives: float, negatives: float, z: float) -> float:
    """Newcombe's (2006) score limit: Hanley and McNeil's variance, at the limit itself, with the mean class size."""
    low, high, others = 0.0, area, max((positives + negatives) / 2 - 1, 0)
    for _ in range(50):
        true = (low + high) / 2
        variance = true * (1 - true) * (1 + others * ((1 - true) / (2 - true) + true / (1 + true)))
        low, high = (true, high) if (area - true) ** 2 * positives * negatives > z * z * variance else (low, true)
    return low


@dataclass(frozen=True)
class Auroc(CurveMetric):
    """The wider of DeLong's (1988) limits on the logit scale and Newcombe's, which hold at a perfect ranking too."""

    method = "delong-newcombe"

    def point(self, curve: Curve) -> float | None:
        if not curve.has_both_classes:
            return None
        # Counting the pairs in the wrong order keeps a perfect ranking at exactly 1.
        misordered = curve.positives @ (curve.false_positives - curve.negatives / 2)
        return float(1 - misordered / (curve.all_positives * curve.all_negatives))

    def influence(self, units: CurveUnits, point: float) -> Floats:
        curve, (below, above) = units.curve, _placements(units.curve)
        return units.by_unit((below - point) / curve.all_positives, (above - point) / curve.all_negatives)

    def leverage(self, units: CurveUnits) -> Floats:
        return (units.share_of(units.positives) + units.share_of(units.negatives)) / 2

    def limits(self, units: CurveUnits, point: float, settings: Settings) -> Floats:
        sizes = units.curve.all_positives, units.curve.all_negatives
        if units.sample.design.clustered or units.sample.design.weighted:
            below, above = _placements(units.curve)
            sizes = (
                units.effective_size(units.by_unit(below, 0), units.positives, settings),
                units.effective_size(units.by_unit(0, above), units.negatives, settings),
            )
        score = [_newcombe_lower(point, *sizes, settings.z), 1 - _newcombe_lower(1 - point, *sizes, settings.z)]
        return widest(np.array(score), _logit_limits(point, self.spread(units, point), settings))


@dataclass(frozen=True)
class AveragePrecision(CurveMetric):
    """The wider of binomial and logit limits (Boyd, Eng and Page, 2013), in stricter forms of our own."""

    method = "wilson-delta"

    def point(self, curve: Curve) -> float | None:
        if not curve.has_both_classes:
            return None
        return float(1 - curve.positives @ (1 - curve.precision) / curve.all_positives)

    def influence(self, units: CurveUnits, point: float) -> Floats:
        curve = units.curve
        # An item changes the precision of every positive at or below its score.
        pull = curve.positives / (curve.true_positives + curve.false_positives)
        lost = np.cumsum(pull * curve.precision)
        return units.by_unit(curve.precision - point + np.cumsum(pull) - lost, -lost) / curve.all_positives

    def leverage(self, units: CurveUnits) -> Floats:
        # Negatives count too, and keep a single positive from having all of it. With equal halves, pairs cover 0.91.
        return (3 * units.share_of(units.positives) + units.share_of(units.negatives)) / 4

    def limits(self, units: CurveUnits, point: float, settings: Settings) -> Floats:
        curve, size = units.curve, units.curve.all_positives
        if units.sample.design.clustered or units.sample.design.weighted:
            size = units.effective_size(units.by_unit(curve.precision, 0), units.positives, settings)
        # A positive counts towards its own precision, which flatters a poor ranking. One more item above undoes that.
        flagged = curve.true_positives + curve.false_positives
        flattery = float(curve.positives @ (curve.precision / (flagged + 1))) / curve.all_positives
        modest = point - (1 - point) * flattery
        score = [shares.wilson(modest * size, size, settings)[0], shares.wilson(point * size, size, settings)[1]]
        return widest(np.array(score), _logit_limits(point, self.spread(units, point), settings))


@dataclass(frozen=True)
class CalibrationError(CurveMetric):
    """Noise in a bin adds to it whichever way that goes, so a calibrated system's is above its true 0."""

    bins: int
    method = "binned-noise"

    def _gaps(self, curve: Curve) -> Floats:
        _, positives, expected = curve.binned(self.bins)
        return np.asarray((positives - expected) / curve.size)

    def point(self, curve: Curve) -> float | None:
        return float(np.abs(self._gaps(curve)).sum()) if curve.size else None

    def influence(self, units: CurveUnits, point: float) -> Floats:
        curve = units.curve
        signs = np.where(self._gaps(curve) < 0, -1.0, 1.0)[bin_of(curve.scores, self.bins)]
        return units.by_unit(signs * (1 - curve.scores) - point, -signs * curve.scores - point) / curve.size

    def leverage(self, units: CurveUnits) -> Floats:
        return units.share_of(units.positives + units.negatives)

    def _noise(self, units: CurveUnits) -> Floats:
        """Each bin's standard error: as seen, and no less than a calibrated system's."""
        sample, scores = units.sample, units.curve.scores[units.places]
        residuals, bins = units.is_positive - scores, bin_of(scores, self.bins)
        if sample.design.is_plain:
            squares = np.bincount(bins, sample.totals * residuals**2, self.bins)
        else:
            sums = sample.features @ matrix_of(np.arange(len(bins)), bins, residuals, (len(bins), self.bins))
            squares = sums.power(2).T @ sample.counts
        totals = np.bincount(bins, sample.totals * residuals, self.bins)
        seen = (squares - totals**2 / units.size) * units.size / (units.size - 1)
        calibrated = np.bincount(bins, sample.totals * scores * (1 - scores), self.bins)
        return np.asarray(np.sqrt(np.maximum(seen, calibrated)) / units.curve.size)

    def bias(self, units: CurveUnits, point: float) -> float:
        noise, gaps = self._noise(units), np.abs(self._gaps(units.curve))
        # In standard errors, and less one of them. Noise hardly adds to a gap that stands clear of it.
        clear = np.maximum(gaps[noise > 0] / noise[noise > 0] - 1, 0)
        added = math.sqrt(2 / math.pi) * np.exp(-(clear**2) / 2) - 2 * clear * ndtr(-clear)
        return min(float(noise[noise > 0] @ added), point)

    def limits(self, units: CurveUnits, point: float, settings: Settings) -> Floats:
        noise, spread = self._noise(units), self.spread(units, point)
        # A sum of half-normals, as the gamma distribution of that mean and variance.
        mean, variance = math.sqrt(2 / math.pi) * noise.sum(), (1 - 2 / math.pi) * (noise @ noise)
        most_noise = gammaincinv(mean**2 / variance, 1 - settings.tail) * variance / mean if variance else 0.0
        lower, upper = spread.widened(units.sample.design.unevenness / units.size).student_limits(point, settings)
        return np.array([min(lower, point - most_noise), upper])
