"""A threshold that is chosen to meet a target, and the rates that it gives on the same rows."""

from dataclasses import dataclass, replace

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.numbers import Inequality, satisfies
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import OrderedSample
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import ratio_influence
from evalstats.stats.intervals import shares
from evalstats.stats.metrics.confusion import f1_of_jaccard
from evalstats.stats.metrics.curve import Curve, rate_terms
from evalstats.stats.metrics.curve_metrics import CurveMetric, CurveUnits


def chosen_place(curve: Curve, target: Inequality, slack: float = 0.0) -> int | None:
    """The score from which items are flagged, if any meets the target when moved by `slack` standard errors."""
    if not curve.has_both_classes:
        return None
    count, out_of = curve.counts(target.name)
    error = np.sqrt((target.threshold * (1 - target.threshold) + 1 / (4 * out_of)) / out_of)
    is_met = satisfies(count / out_of + slack * error, target.operator, target.threshold)
    return curve.best_place(is_met, wants_recall=target.name != "recall")


@dataclass(frozen=True)
class ChosenRate(CurveMetric):
    """For independent items. The rate is as it was counted, and its interval is for new items at that threshold."""

    target: Inequality
    method = "chosen-threshold"
    instead_of_slices = "Give the chosen threshold as --threshold."

    def _of_share(self, share: Floats) -> Floats:
        return f1_of_jaccard(share) if self.metric.name == "f1" else share

    def _counts(self, curve: Curve) -> tuple[float, float] | None:
        place, (count, out_of) = chosen_place(curve, self.target), curve.counts(self.metric.name)
        return None if place is None else (float(count[place]), float(out_of[place]))

    def _terms(self, units: CurveUnits) -> tuple[Floats, Floats]:
        is_flagged = units.places >= (chosen_place(units.curve, self.target) or 0)
        above, below = rate_terms(self.metric.name, units.is_positive, is_flagged)
        return units.sample.by_unit(above), units.sample.by_unit(below)

    def point(self, curve: Curve) -> float | None:
        counts = self._counts(curve)
        return None if counts is None else float(self._of_share(np.divide(*counts)))

    def estimate(self, sample: OrderedSample, settings: Settings) -> MetricResult:
        result, counts = super().estimate(sample, settings), self._counts(self.units(sample).curve)
        if counts is None:
            return result
        return replace(result, n=round(counts[1]), count=None if self.metric.name == "f1" else round(counts[0]))

    def influence(self, units: CurveUnits, point: float) -> Floats:
        slope = (2 - point) ** 2 / 2 if self.metric.name == "f1" else 1
        return slope * ratio_influence(units.sample.counts, *self._terms(units))

    def leverage(self, units: CurveUnits) -> Floats:
        # The choice rests on all items, and the rate on those below its line.
        return (units.share_of(self._terms(units)[1]) + units.share_of(units.positives + units.negatives)) / 2

    def limits(self, units: CurveUnits, point: float, settings: Settings) -> Floats:
        count, out_of = (float(units.sample.counts @ terms) for terms in self._terms(units))
        # The threshold stopped just short of an item that would have spoilt the rate, so that item is counted.
        lower, upper = shares.clopper_pearson(count, out_of, settings)
        if self.metric.name == "fpr":
            upper = shares.clopper_pearson(count + 1, out_of + 1, settings)[1]
        else:
            lower = shares.clopper_pearson(count, out_of + 1, settings)[0]
        return self._of_share(np.array([lower, upper]))

    def wander(self, units: CurveUnits, settings: Settings) -> float:
        """Other items would have given another threshold, and with it another rate."""
        curve, (count, out_of) = units.curve, units.curve.counts(self.metric.name)
        # Where no threshold is strict enough, the strictest is at one end.
        strictest = 0 if self.target.name == "recall" else len(curve.scores) - 1
        found = (chosen_place(curve, self.target, slack) for slack in (-settings.z, settings.z))
        places = [strictest if place is None else place for place in found]
        # Two systems wander together in part, so the pair is allowed as much as one of them.
        return float(np.ptp(self._of_share(count[places] / out_of[places]))) / (2 * settings.z)
