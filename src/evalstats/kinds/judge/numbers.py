"""Grades that are numbers, by themselves or as the levels of a scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.cells import VERDICTS
from evalstats.base.numbers import number_in
from evalstats.base.wording import counted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Scorecard, SystemRows
from evalstats.kinds.judge.grades import GradeCard
from evalstats.kinds.judge.sides import Record, Sides, panel_of
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric
from evalstats.model.notes import Code
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.metrics import confusion, correlation
from evalstats.stats.metrics.confusion import ITEMS
from evalstats.stats.metrics.correction import CorrectedMean
from evalstats.stats.metrics.number_pairs import NumberPairs

_SIGNED = (-1.0, 1.0)
_SPEARMAN = Metric("spearman", "How closely the judge's grades follow the human's in rank.", "number", _SIGNED)
_PEARSON = Metric("pearson", "How closely the judge's grades follow the human's along a line.", "number", _SIGNED)
_KENDALL = Metric(
    "kendall",
    "Kendall's tau-b: 1 when the judge orders every two items as the human does, and 0 by chance.",
    "number",
    _SIGNED,
)
_QUADRATIC = Metric("kappa_quadratic", "Kappa in which a near miss costs less than a far one.", "number", _SIGNED)
_WITHIN_ONE = Metric("within_one", "The share of grades at most one level from the human's.")
_DOTS_ACROSS, _BANDS, _FEW_GRADES = 40, 5, 7


def _sides(records: Sequence[Record], labeller: Labeller, scale: range | None, sampling: str | None) -> Sides:
    humans = {labeller.key(spelling) for spellings, _ in records for spelling in spellings}
    # Among other numbers, a stray "yes" is no 1.
    verdicts = VERDICTS if scale is None and humans <= VERDICTS.keys() else {}

    def grade_of(key: str) -> float | None:
        number = float(verdicts[key]) if key in verdicts else number_in(key)
        return number if number is None or scale is None or scale[0] <= number <= scale[-1] else None

    return Sides(
        records, labeller, grade_of, are_numbers=True, span=len(scale) - 1.0 if scale else None, corrects=bool(sampling)
    )


def _unmatched_means(scale: range | None) -> str:
    return f"off the scale {scale[0]} to {scale[-1]}" if scale else "not a number"


class _Numbers:
    """Adds the sums of the correlations, the errors and the corrected mean."""

    def __init__(self, scored: Scorecard, sides: Sides, scale: range | None, sampling: str | None) -> None:
        self._sums, self._sides, self._sampling = scored.sums, sides, sampling
        sums, counts, span = scored.sums, sides.counts, sides.span
        self._pairs = pairs = NumberPairs(sums, sides.human, sides.judge, counts)
        self.errors, self.items, self.distance = pairs.errors, pairs.items, pairs.distance
        bounds, either_way = (None, None) if span is None else ((0.0, span), (-span, span))
        mae = Metric("mae", "How far the judge's grade is from the human's, on average.", "number", bounds, -1)
        bias = Metric("bias", "The judge's mean grade less the human's.", "number", either_way, 0)
        self.measures: list[Measure] = [
            pairs.by_rank(correlation.Spearman, _SPEARMAN),
            pairs.pearson(_PEARSON),
            pairs.by_rank(correlation.Kendall, _KENDALL),
            pairs.mae(mae),
            pairs.bias(bias),
        ]
        is_judge_only = sides.is_ungraded & np.isfinite(sides.judge)
        self._judge_only = sums.add(is_judge_only)
        scored.settings |= {"scale": [scale[0], scale[-1]]} if scale else {}
        if sampling:
            scored.settings["sampling"] = sampling
            self.measures.append(self._corrected_mean(counts | is_judge_only, scale))

    def _corrected_mean(self, counts: Bools, scale: range | None) -> CorrectedMean:
        meaning, bounds = "The mean grade that the human would give all rows.", (scale[0], scale[-1]) if scale else None
        metric = Metric("corrected_mean", meaning, "number", bounds, direction=0, is_reference=True)
        columns = self._sums.add_range(
            CorrectedMean.features(self._sides.human, np.where(counts, self._sides.judge, np.nan))
        )
        return CorrectedMean(metric, columns, columns.start)

    def add_to(self, description: Description, totals: Floats) -> Description:
        counts = totals[self._pairs.columns]
        human, judge = self._pairs.true[counts > 0], self._pairs.given[counts > 0]
        ranges = np.ptp(human), np.ptp(judge)
        # The judge's grades are squeezed or stretched, and also off centre.
        is_apart = abs(np.average(judge - human, weights=counts[counts > 0])) > min(ranges)
        scales_differ = bool(self._sides.span is None and is_apart and 0 < 2 * min(ranges) < max(ranges))
        grades = human, judge, counts[counts > 0]
        description.details |= {"dots": dots(*grades), "bands": bands(*grades), "scales_differ": scales_differ}
        if totals[self._judge_only] and not self._sampling:
            ungraded = counted(totals[self._judge_only], "row")
            message = f"Only the judge graded {ungraded}. If the human's were drawn at random, --sampling random"
            description.notes.append(Code.SAMPLING_NOT_GIVEN.note(f"{message} estimates the true mean of all."))
        return description


class NumberCard(Scorecard):
    headline = ("spearman",)

    def __init__(
        self, records: Sequence[Record], labeller: Labeller, scale: range | None, sampling: str | None
    ) -> None:
        super().__init__()
        self.settings = {"as": "number"}
        sides = _sides(records, labeller, scale, sampling)
        self._numbers = numbers = _Numbers(self, sides, scale, sampling)
        self._panel = panel_of(sides, self.sums)
        distance = Metric("", bounds=(0.0, sides.span or float(np.abs(numbers.errors).max())), direction=-1)
        part = sides.part(Ratio(distance, numbers.distance, numbers.items, "mean"), _unmatched_means(scale))
        self.parts = [replace(part, lists_worst_first=True)]

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield from self._numbers.measures
        yield from self._panel.measures(totals) if self._panel else ()

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        return self._numbers.add_to(Description(), rows.totals)


class LevelCard(GradeCard):
    read_as = "scale"

    def __init__(self, records: Sequence[Record], labeller: Labeller, scale: range, sampling: str | None) -> None:
        self._lowest, sides = scale[0], _sides(records, labeller, scale, sampling)
        super().__init__(sides, [str(level) for level in scale], _unmatched_means(scale))
        self._numbers, counts = _Numbers(self, sides, scale, sampling), sides.counts
        self._near = self.sums.add(counts & (np.abs(self._numbers.errors) <= 1 + 1e-9))
        self._distances = self.sums.add_several(confusion.distance_features(self.human, self.judge, counts.astype(int)))

    def places(self, grades: Floats) -> Ints:
        return super().places(np.floor(grades - self._lowest + 0.5))

    def own_measures(self, totals: Floats) -> Iterator[Measure]:
        agreement, kappa, baseline = super().own_measures(totals)
        quadratic = confusion.quadratic_kappa_family(_QUADRATIC, self._distances, self.labels.labels)
        yield from (agreement, Ratio(_WITHIN_ONE, self._near, ITEMS), kappa, quadratic, baseline)
        yield from self._numbers.measures

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        return self._numbers.add_to(super().describe(rows, settings), rows.totals)


def _bins(values: Floats, bins: int) -> Ints:
    return np.asarray(np.minimum((values - values.min()) / (np.ptp(values) or 1) * bins, bins - 1).astype(int))


def dots(human: Floats, judge: Floats, counts: Floats) -> list[list[float]]:
    """From the distinct pairs of grades, and how many items have each."""
    _, dot = np.unique(_bins(human, _DOTS_ACROSS) * _DOTS_ACROSS + _bins(judge, _DOTS_ACROSS), return_inverse=True)
    sizes = np.bincount(dot, counts)
    centres = [[float(f"{mean:.10g}") for mean in np.bincount(dot, counts * side) / sizes] for side in (human, judge)]
    return [list(dot) for dot in zip(*centres, map(round, sizes.tolist()), strict=True)]


def bands(human: Floats, judge: Floats, counts: Floats) -> list[dict[str, Any]]:
    band = human if len(np.unique(human)) <= _FEW_GRADES else _bins(human, _BANDS)
    return [
        {
            "human": [float(human[rows].min()), float(human[rows].max())],
            "judge": [float(judge[rows].min()), float(judge[rows].max())],
            "judge_mean": float(np.average(judge[rows], weights=counts[rows])),
            "items": round(counts[rows].sum()),
        }
        for rows in (band == value for value in np.unique(band))
    ]
