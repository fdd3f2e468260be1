"""The judge's grades beside the people's, and how well several people agree."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from evalstats.base.arrays import Bools, Floats
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, SystemRows
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric
from evalstats.model.notes import Code
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.sums import Sums
from evalstats.stats.metrics.alpha import Alpha, Ratings

# The spellings of the humans who graded, and the judge's key.
Record = tuple[tuple[str, ...], str | None]
_ALPHA = Metric(
    "human_alpha", "Krippendorff's alpha among the raters.", "number", (-1.0, 1.0), direction=0, is_reference=True
)
_AGREEMENTS = (
    Metric("rater_agreement", "How often the judge gives the grade of a single rater."),
    Metric("human_agreement", "How often two raters give the same grade.", direction=0, is_reference=True),
    Metric(
        "agreement_gap", "How much more often the judge agrees with a rater than two raters agree.", bounds=(-1.0, 1.0)
    ),
)


def _majority(grades: list[float]) -> float:
    if len(grades) == 1:
        return grades[0]
    (grade, most), *others = Counter(grades).most_common(2)
    return math.nan if others and others[0][1] == most else grade


def _mean(grades: list[float]) -> float:
    if len(grades) == 1:
        return grades[0]
    # Rounded, so that equal means tie in rank whichever grades they came from.
    return float(f"{math.fsum(grades) / len(grades):.13g}")


class Sides:
    """`grade_of` takes a key to a label's place, or to a number. A grade that isn't there or can't be read is NaN."""

    def __init__(
        self,
        records: Sequence[Record],
        labeller: Labeller,
        grade_of: Callable[[str], float | None],
        are_numbers: bool = False,
        span: float | None = None,
        corrects: bool = False,
    ) -> None:
        self.are_numbers, self.span, self._records = are_numbers, span, records
        self._human_grade = cache(lambda spelling: grade_of(labeller.key(spelling)))
        panels = [self._grades(humans) for humans, _ in records]
        reference = _mean if are_numbers else _majority
        self.human: Floats = np.array([reference(grades) if grades else np.nan for grades in panels], float)
        self.judge: Floats = np.array([labeller.place_of(answer, grade_of) for _, answer in records], float)
        sizes = np.array(list(map(len, panels)))
        values = np.array([grade for grades in panels for grade in grades], float)
        self.ratings = Ratings(np.repeat(np.arange(len(panels)), sizes), values, len(panels))

        self.is_ungraded: Bools = np.array([not humans for humans, _ in records])
        self._is_missing: Bools = np.array([answer is None for _, answer in records])
        self.is_tied: Bools = (sizes > 0) & np.isnan(self.human)
        conditions = [self.is_ungraded, self._is_missing, (sizes == 0) | np.isnan(self.judge), self.is_tied]
        self.status = np.select(conditions, [UNASKED, MISSING, UNMATCHED, UNASKED], ANSWERED)
        self._corrects = corrects
        if corrects:
            # A correction rests on the rows that only the judge graded too, so their lost grades must be counted.
            is_lost = self.is_ungraded & np.isnan(self.judge)
            self.status[is_lost] = np.where(self._is_missing, MISSING, UNMATCHED)[is_lost]
        self.counts: Bools = self.status == ANSWERED
        if self.is_tied.any() and np.isnan(self.human).all():
            raise InputError("the raters' vote is tied on every item", "Add a rater, or measure them with raters.")

    def _grades(self, humans: Sequence[str]) -> list[float]:
        """None at all if one can't be read, since the rest would be another reference."""
        grades = [grade for grade in map(self._human_grade, humans) if grade is not None]
        return grades if len(grades) == len(humans) else []

    def _unmatched_text(self, record: int) -> str | None:
        humans, answer = self._records[record]
        return next((human for human in humans if self._human_grade(human) is None), answer)

    def part(self, mean: Ratio, unmatched_means: str) -> Part:
        is_aside = self.is_ungraded & self._corrects
        return Part(mean, self.status, unmatched_means, self._unmatched_text, invalid_is_wrong=False, is_aside=is_aside)


def _distances(span: float | None) -> tuple[Metric, Metric, Metric]:
    bounds, either_way = (None, None) if span is None else ((0.0, span), (-span, span))
    return (
        Metric("rater_mae", "How far the judge's grade is from a single rater's, on average.", "number", bounds, -1),
        Metric(
            "human_mae", "How far apart two raters' grades are, on average.", "number", bounds, 0, is_reference=True
        ),
        Metric(
            "mae_gap",
            "How much further the judge is from a rater than two raters are from each other.",
            "number",
            either_way,
            -1,
        ),
    )


class Panel:
    def __init__(self, sides: Sides, sums: Sums) -> None:
        ratings, judged = sides.ratings, np.nan_to_num(sides.judge)[sides.ratings.items]
        if sides.are_numbers:
            metrics = _distances(sides.span)
            judge, human = ratings.mean(np.abs(judged - ratings.values)), ratings.mean_distance
        else:
            metrics = _AGREEMENTS
            judge, human = ratings.mean(judged == ratings.values), ratings.mean_over_pairs(ratings.agreeing)
        counts = (ratings.per_item > 1) & np.isfinite(sides.judge)
        items = sums.add(counts)
        self._ratios = [
            Ratio(metric, sums.add(values * counts), items, "mean")
            for metric, values in zip(metrics, (judge, human, judge - human), strict=True)
        ]
        self._alpha = Alpha(_ALPHA, ratings, "interval" if sides.are_numbers else "nominal", sums)
        self._is_tied = sides.is_tied & np.isfinite(sides.judge)
        self._tied = sums.add(self._is_tied)

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield self._alpha.family(totals)
        yield from self._ratios

    def describe(self, rows: SystemRows) -> Description:
        if not (tied := round(rows.totals[self._tied])):
            return Description(details={"tied": 0})
        lines = rows.first_places(self._is_tied)
        message = (
            f"The raters' vote is tied on {counted(tied, 'item')} (first at {lines}), skipped where the judge is held "
            "against the majority. One more rater would settle them."
        )
        return Description([Code.TIED_VOTES.note(message)], {"tied": tied})


def panel_of(sides: Sides, sums: Sums) -> Panel | None:
    return Panel(sides, sums) if sides.ratings.per_item.max() > 1 else None
