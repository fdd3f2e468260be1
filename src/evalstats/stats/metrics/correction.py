"""The true pass rate or mean, from a few human grades and many of an imperfect judge."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints, Sparse
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import Estimator, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import ratio_influence
from evalstats.stats.core.tally import Design, Tally, matrix_of_columns, rows_that_differ
from evalstats.stats.differences.changes import Moves
from evalstats.stats.differences.difference import RatioPairs, ratio_difference, unpaired_difference
from evalstats.stats.differences.verdicts import GapTest, difference_of
from evalstats.stats.intervals.bootstrap import widest
from evalstats.stats.intervals.estimate import finished, size_of
from evalstats.stats.intervals.shares import two_sided_p
from evalstats.stats.metrics.correlation import near_zero

_METHOD = "guarded-regression"
_FEWEST_UNITS = 3
# An unseen change is at most this many typical ones. On the study's skewed grades, 2 gives 9% false verdicts, and
# no cap gives less power than the people's grades alone.
_TIMES_TYPICAL = 3


class Split(NamedTuple):
    """How many rows someone passed and failed."""

    passes: float
    fails: float

    @property
    def size(self) -> float:
        return self.passes + self.fails


class Grades(NamedTuple):
    """Rows by the human's verdict and then the judge's, and the rows that only the judge graded."""

    pass_pass: float
    pass_fail: float
    fail_pass: float
    fail_fail: float
    judge_only_pass: float
    judge_only_fail: float


def stratified_limits(judged: Split, strata: Sequence[Split], settings: Settings) -> Floats:
    """Double sampling: the judge's verdicts on all rows, the human's on samples of each verdict."""
    rng = settings.generator(0)
    # Half a pseudo-item makes each Beta's limit a mid-p one, and a whole one makes it Clopper and Pearson's.
    extra = 0.5 if settings.is_default else 1.0

    def draw(hits: float, misses: float, upper: bool) -> Floats:
        shapes = (hits + extra, misses) if upper else (hits, misses + extra)
        good, bad = (rng.standard_gamma(shape, settings.n_resamples) for shape in shapes)
        return good / (good + bad)

    found = []
    for upper, tail in ((False, settings.tail), (True, 1 - settings.tail)):
        judge_rate = draw(*judged, upper)
        rate = judge_rate * draw(*strata[0], upper) + (1 - judge_rate) * draw(*strata[1], upper)
        found.append(np.quantile(rate, tail))
    return np.array(found)


def rogan_gladen(others: Split, good: Split, bad: Split, settings: Settings) -> tuple[float | None, Floats]:
    """From the judge's verdicts on ungraded rows, and on rows chosen by human grade (Lang and Reiczigel, 2014)."""
    undefined = None, np.full(2, np.nan)
    if not (good.size and bad.size and others.size):
        return undefined
    tpr, tnr = good.passes / good.size, bad.fails / bad.size
    z2 = settings.z**2
    rate = (others.passes + z2 / 2) / (others.size + z2)
    shrunk_tpr, shrunk_tnr = (good.passes + 1) / (good.size + 2), (bad.fails + 1) / (bad.size + 2)
    skill = shrunk_tpr + shrunk_tnr - 1
    if tpr + tnr <= 1 or skill <= 0:
        return undefined
    share = (rate + shrunk_tnr - 1) / skill
    tpr_variance = shrunk_tpr * (1 - shrunk_tpr) / (good.size + 2)
    tnr_variance = shrunk_tnr * (1 - shrunk_tnr) / (bad.size + 2)
    centre = share + 2 * z2 * (share * tpr_variance - (1 - share) * tnr_variance)
    variance = rate * (1 - rate) / (others.size + z2) + share**2 * tpr_variance + (1 - share) ** 2 * tnr_variance
    half = settings.z * math.sqrt(variance) / skill
    if centre + half <= 0 or centre - half >= 1:
        return undefined
    return (others.passes / others.size + tnr - 1) / (tpr + tnr - 1), np.array([centre - half, centre + half])


class _Sums(NamedTuple):
    """For each unit: its rows and the judge's total on them; the graded rows, and both sides' totals on those."""

    rows: Floats
    judge: Floats
    graded: Floats
    judge_on_graded: Floats
    human: Floats

    def graded_only_in(self, is_kept: Bools) -> "_Sums":
        return _Sums(self.rows, self.judge, *(column * is_kept for column in self[2:]))

    def people(self, counts: Ints) -> tuple[float, Floats]:
        """The mean of the people's grades, and how far each unit moves it."""
        return _mean(counts, self.human, self.graded)

    def luck(self, counts: Ints) -> tuple[float, Floats]:
        """How much higher the judge puts the graded rows than all rows, and how far each unit moves that."""
        on_graded, by_graded = _mean(counts, self.judge_on_graded, self.graded)
        on_all, by_all = _mean(counts, self.judge, self.rows)
        return on_graded - on_all, by_graded - by_all

    def seen_range(self) -> tuple[float, float]:
        means = self.human[self.graded > 0] / self.graded[self.graded > 0]
        return float(means.min()), float(means.max())


def _mean(counts: Ints, totals: Floats, sizes: Floats) -> tuple[float, Floats]:
    return float(counts @ totals / (counts @ sizes)), ratio_influence(counts, totals, sizes)


def _graded_items(counts: Ints, graded: Floats) -> float:
    """With weights, the sums of light items come to less than their number."""
    return max(float(counts @ graded), float(counts @ (graded > 0)))


def _typical_share(design: Design, counts: Ints, graded: Floats) -> float:
    """The share of the graded rows that one more graded unit would hold."""
    return design.typical_size(counts[graded > 0], graded[graded > 0]) / float(counts @ graded)


def _cautious_slope(counts: Ints, people: Floats, luck: Floats) -> float:
    """The least-squares slope, less the part that chance explains (James and Stein's rule). It is never negative."""
    scales = float(np.abs(people).max()), float(np.abs(luck).max())
    if not all(scales):
        return 0.0
    people, luck = people / scales[0], luck / scales[1]
    together, noise = float(counts @ (people * luck)), float(counts @ (people * luck) ** 2)
    if together <= math.sqrt(noise):
        return 0.0
    return (together - noise / together) / float(counts @ luck**2) * scales[0] / scales[1]


@dataclass(frozen=True)
class Correction(Estimator[Tally]):
    # With fewer human grades than this, there is no estimate.
    fewest_graded: int = field(default=1, kw_only=True)
    # Whether two runs are two systems, each with its own grades on a random sample. If not, they are two judges.
    compares_systems: bool = field(default=False, kw_only=True)

    @abstractmethod
    def _sums(self, sample: Tally) -> _Sums: ...

    def sample(self, tally: Tally, offset: int = 0) -> Tally:
        return tally.part(self.columns, offset)

    def value(self, sample: Tally) -> float | None:
        return self.estimate(sample, Settings(n_resamples=1)).point_estimate

    def _result(self, sample: Tally, point: float | None, settings: Settings) -> MetricResult:
        """Without limits, and without the estimate if too few items were graded."""
        sums = self._sums(sample)
        point = point if _graded_items(sample.counts, sums.graded) >= self.fewest_graded else None
        rows = size_of(float(sample.counts @ sums.rows))
        return MetricResult(point, None, None, rows, None, "undefined", settings.confidence_level)

    def _with_limits(self, result: MetricResult, sample: Tally, left_out: Floats, settings: Settings) -> MetricResult:
        """From the estimates with each unit left out: t, with room for an error of the judge that people didn't see."""
        counts, sums, point = sample.counts, self._sums(sample), result.point_estimate
        if point is None or counts @ (sums.graded > 0) < _FEWEST_UNITS:
            return finished(result, np.array([-np.inf, np.inf]), "undefined", self.metric, settings)
        shares, size = sums.graded / (counts @ sums.graded), _typical_share(sample.design, counts, sums.graded)
        influence = (point - left_out) * (1 - shares)
        moves = Moves(point, counts, influence - shares * (counts @ influence), shares, None)
        # The sample may lack the judge's rare large errors, so there is room for one of half the range.
        half, (low, high) = float(np.ptp(self.metric.bounds or sums.seen_range())) / 2, self.metric.extent
        # One wrong verdict moves a rate by a whole item.
        one_item = (self.metric.unit == "share") / _graded_items(counts, sums.graded)
        down, up = (max(size * min(half, room), one_item) for room in (point - low, high - point))
        limits = widest(moves.score_limits(down, up, size, settings), moves.spread.hall_limits(point, settings))
        return finished(result, limits, _METHOD, self.metric, settings)

    def compare(self, first: Tally, second: Tally, settings: Settings) -> tuple[Floats, str]:
        """Two judges of the same items estimate the same thing."""
        return np.full(3, np.nan), "undefined"

    def _unpaired(self, first: Tally, second: Tally, settings: Settings) -> Difference:
        """Adding two intervals ignores that the runs go together, which errs wide."""
        results = self.estimate(first, settings), self.estimate(second, settings)
        return unpaired_difference(self.metric, *results, settings)

    def own_difference(self, first: Tally, second: Tally, settings: Settings) -> Difference | None:
        """Of two systems, on the units that people graded for both. Where those are few, it is unpaired."""
        if not self.compares_systems:
            return None
        counts, before, after = first.counts, self._sums(first), self._sums(second)
        in_both = (before.graded > 0) & (after.graded > 0)
        fewer = min(_graded_items(counts, side.graded) for side in (before, after))
        before, after = before.graded_only_in(in_both), after.graded_only_in(in_both)
        shared = min(_graded_items(counts, side.graded) for side in (before, after))
        if shared < max(self.fewest_graded, fewer / 2):
            return self._unpaired(first, second, settings)
        found, value = self._paired(first, before, after, settings), self.value(second)
        if (gap := found.point_estimate) is None or value is None:
            return found
        # The paired gap is surer than the gap between two estimates, so the first system's is worked back from it.
        low, high = self.metric.extent
        value = min(max(value, low + gap), high + gap)
        changed = int(counts @ rows_that_differ(first.features, second.features))
        rows = size_of(float(counts @ after.rows))
        return replace(found, first=value - gap, second=value, n=rows, changed=changed)

    def _paired(self, sample: Tally, before: _Sums, after: _Sums, settings: Settings) -> Difference:
        """The people's difference, less the luck of their sample as the judge's differences show it."""
        counts = sample.counts
        (old, by_old), (new, by_new) = before.people(counts), after.people(counts)
        (old_luck, by_old_luck), (new_luck, by_new_luck) = before.luck(counts), after.luck(counts)
        by_people, by_luck = by_new - by_old, by_new_luck - by_old_luck
        has_ungraded = (before.graded < before.rows).any() or (after.graded < after.rows).any()
        slope = _cautious_slope(counts, by_people, by_luck) if has_ungraded else 0.0
        if not slope or counts @ (after.graded > 0) < _FEWEST_UNITS:
            return self._by_people_alone(sample, before, after, settings)
        gap, graded = new - old - slope * (new_luck - old_luck), before.graded + after.graded
        # A unit that the slope was fitted to shows less error than a new one would.
        leverage = (by_luck / np.abs(by_luck).max()) ** 2
        influence = (by_people - slope * by_luck) / np.sqrt(1 - leverage / (counts @ leverage))
        shares, size = graded / (counts @ graded), _typical_share(sample.design, counts, graded)
        span = None if self.metric.bounds is None else self.metric.bounds[1] - self.metric.bounds[0]
        moves = Moves(gap, counts, influence - shares * (counts @ influence), shares, span)
        # The judge may have missed a change like the larger ones that people saw.
        sizes, has_changed = np.abs(by_people), before.human != after.human
        typical = np.average(sizes[has_changed], weights=counts[has_changed]) if has_changed.any() else math.inf
        found = _test(moves, float(min(_TIMES_TYPICAL * typical, sizes.max())), size, settings)
        return difference_of(self.metric, 0.0, gap, 0, moves.if_strict(found, settings), settings)

    def _by_people_alone(self, sample: Tally, before: _Sums, after: _Sums, settings: Settings) -> Difference:
        is_graded, metric = after.graded > 0, self.metric
        sums = np.array([before.human, before.graded, after.human, after.graded])[:, is_graded]
        low, high = after.seen_range()
        if metric.bounds is None and low < high and np.array_equal(before.human, after.human):
            # Without any change to go by, only the grades' range says how large an unseen one could be.
            metric = replace(metric, bounds=(low, high))
        ratio = Ratio(metric, 0, 1, "wilson" if metric.unit == "share" else "mean")
        return ratio_difference(RatioPairs(sample.counts[is_graded], sums, sample.design), ratio, settings)


def _test(moves: Moves, unseen: float, size: float, settings: Settings) -> GapTest:
    """t, with room for an unseen unit that is `size` of the sample and would move the gap by `unseen`."""
    gap, spread = moves.gap, moves.spread
    limits = moves.score_limits(unseen, unseen, size, settings, settings.t(spread.degrees) * spread.error)
    # The chance that such units explain the whole gap falls off more slowly than t's tail.
    rest = unseen - abs(gap) * size
    by_unseen = two_sided_p(math.sqrt(abs(gap) / rest)) if rest > 0 else 0.0
    return GapTest(float(limits[0]), float(limits[1]), max(spread.p_value(gap, limits, settings), by_unseen), _METHOD)


def _without_each_unit(sample: Tally) -> Floats:
    return np.asarray(sample.totals[:, None] - sample.columns(*range(len(sample.totals))))


@dataclass(frozen=True)
class CorrectedRate(Correction):
    """For two sides that both give verdicts. Its sums are those of `Grades`."""

    is_by_human: bool

    @staticmethod
    def features(human: Floats, judge_passes: Bools, judge_fails: Bools) -> Sparse:
        """`human` is the share of a pass that people gave, or NaN where they didn't grade."""
        by_human = np.nan_to_num(human), np.nan_to_num(1 - human), np.isnan(human)
        return matrix_of_columns(*(rows * judged for rows in by_human for judged in (judge_passes, judge_fails)))

    def _sums(self, sample: Tally) -> _Sums:
        column = Grades(*sample.columns(*range(len(Grades._fields))))
        passes, judge_passes = column.pass_pass + column.pass_fail, column.pass_pass + column.fail_pass
        graded = passes + column.fail_pass + column.fail_fail
        rows = graded + column.judge_only_pass + column.judge_only_fail
        return _Sums(*map(np.asarray, (rows, judge_passes + column.judge_only_pass, graded, judge_passes, passes)))

    def estimate(self, sample: Tally, settings: Settings) -> MetricResult:
        if sample.design.clustered:
            result = self._result(sample, float(_stratified_rate(sample.totals)), settings)
            return self._with_limits(result, sample, _stratified_rate(_without_each_unit(sample)), settings)
        column = Grades(*sample.columns(*range(len(Grades._fields))))

        def verdicts(passes: Any, fails: Any) -> Split:
            """With weights, as many rows as are as informative."""
            rows = passes + fails
            scale = 1 / sample.design.typical_size(sample.counts, rows) if sample.design.weighted and rows.any() else 1
            return Split(scale * float(sample.counts @ passes), scale * float(sample.counts @ fails))

        if self.is_by_human:
            by_human = verdicts(column.pass_pass, column.pass_fail), verdicts(column.fail_pass, column.fail_fail)
            point, limits = rogan_gladen(verdicts(column.judge_only_pass, column.judge_only_fail), *by_human, settings)
        else:
            by_judge = verdicts(column.pass_pass, column.fail_pass), verdicts(column.pass_fail, column.fail_fail)
            point = float(_stratified_rate(sample.totals))
            limits = stratified_limits(verdicts(sum(column[::2]), sum(column[1::2])), by_judge, settings)
        method = "lang-reiczigel" if self.is_by_human else "stratified-beta"
        return finished(self._result(sample, point, settings), limits, method, self.metric, settings)

    def compare(self, first: Tally, second: Tally, settings: Settings) -> tuple[Floats, str]:
        found = self._unpaired(first, second, settings)
        return np.array([found.ci_lower, found.ci_upper, found.p_value], dtype=float), found.method


def _stratified_rate(totals: Floats) -> Floats:
    """From the totals of `Grades`. Rows with a verdict that no human checked could be anything, and count as half."""
    passes, fails, ungraded = totals[0:2], totals[2:4], totals[4:6]
    graded = passes + fails
    rates = np.divide(passes, graded, out=np.full(graded.shape, 0.5), where=graded > 1e-9)
    return np.asarray(((graded + ungraded) * rates).sum(axis=0) / np.maximum(totals.sum(axis=0), 1e-9))


class CorrectedMean(Correction):
    """The regression estimate, for human grades on a random sample. Its sums are those of `features`."""

    @staticmethod
    def features(human: Floats, judge: Floats) -> Sparse:
        """NaN is no grade, and a row without the judge's doesn't count."""
        counts, centred = ~np.isnan(judge), np.zeros(len(judge))
        centred[counts] = near_zero(judge[counts])
        is_graded = counts & ~np.isnan(human)
        beside, human = centred * is_graded, np.where(is_graded, human, 0)
        return matrix_of_columns(counts, centred, is_graded, beside, human, beside * beside, beside * human)

    def _sums(self, sample: Tally) -> _Sums:
        return _Sums(*sample.columns(*range(len(_Sums._fields))))

    def estimate(self, sample: Tally, settings: Settings) -> MetricResult:
        has_enough = _graded_items(sample.counts, self._sums(sample).graded) >= _FEWEST_UNITS
        result = self._result(sample, float(_regression(sample.totals)) if has_enough else None, settings)
        return self._with_limits(result, sample, _regression(_without_each_unit(sample)), settings)


def _regression(totals: Floats) -> Floats:
    """What the least-squares line through the graded rows gives at the judge's mean over all rows."""
    rows, judge, graded, beside, human, squares, products = totals
    with np.errstate(divide="ignore", invalid="ignore"):
        spread, together = squares - beside * beside / graded, products - beside * human / graded
        slope = np.where(spread > 1e-9 * np.max(squares), together / spread, 0)
        return np.asarray(human / graded + slope * (judge / rows - beside / graded))
