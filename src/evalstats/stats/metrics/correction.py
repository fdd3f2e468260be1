"""The true pass rate or mean, from a few human grades and many of an imperfect judge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.model.results import MetricResult
from evalstats.stats.core.measures import Estimator
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, kish_size
from evalstats.stats.differences.difference import unpaired_difference
from evalstats.stats.intervals.estimate import finished, size_of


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


def stratified(judged: Split, strata: Sequence[Split], settings: Settings) -> tuple[float | None, Floats]:
    """Double sampling: the judge's verdicts on all rows, the human's on samples of each verdict."""
    rng, graded = settings.generator(0), sum(stratum.size for stratum in strata)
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
    # A stratum without a human grade could be anything; the estimate takes the middle.
    rates = [stratum.passes / stratum.size if stratum.size else 0.5 for stratum in strata]
    return float(np.dot(judged, rates) / judged.size) if graded else None, np.array(found)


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


class _Correction(Estimator[Tally]):
    """For independent items."""

    def sample(self, tally: Tally, offset: int = 0) -> Tally:
        return tally.part(self.columns, offset)

    def value(self, sample: Tally) -> float | None:
        return self.estimate(sample, Settings(n_resamples=1)).point_estimate

    def compare(self, first: Tally, second: Tally, settings: Settings) -> tuple[Floats, str]:
        """Two judges of the same items estimate the same thing."""
        return np.full(3, np.nan), "undefined"


@dataclass(frozen=True)
class CorrectedRate(_Correction):
    """Its sums are those of `Grades`."""

    is_by_human: bool

    def estimate(self, sample: Tally, settings: Settings) -> MetricResult:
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
            point, limits = stratified(verdicts(sum(column[::2]), sum(column[1::2])), by_judge, settings)
        result = MetricResult(point, None, None, size_of(sample.totals.sum()), None, "", settings.confidence_level)
        return finished(
            result, limits, "lang-reiczigel" if self.is_by_human else "stratified-beta", self.metric, settings
        )

    def compare(self, first: Tally, second: Tally, settings: Settings) -> tuple[Floats, str]:
        """Adding two intervals ignores that the runs go together, which errs wide."""
        found = unpaired_difference(
            self.metric, self.estimate(first, settings), self.estimate(second, settings), settings
        )
        return np.array([found.ci_lower, found.ci_upper, found.p_value], dtype=float), found.method


class CorrectedMean(_Correction):
    """The regression estimate, for human grades on a random sample, with MacKinnon and White's (1985) HC3 variance.

    Its sums are the rows, those that the human graded too, the judge's grade and the human's.
    """

    def estimate(self, sample: Tally, settings: Settings) -> MetricResult:
        sample = Tally.of(sample.features, sample.counts)
        weights, of_graded, *grades = sample.columns(0, 1, 2, 3)
        is_graded, (judge, human) = of_graded > 0, grades / weights
        counts, human, n = sample.counts[is_graded], human[is_graded], kish_size(sample.counts, of_graded)
        result = MetricResult(None, None, None, sample.units, None, "undefined", settings.confidence_level)
        if n < 3:
            return result
        # Each row's share of the graded rows, and of all.
        shares, of_all = of_graded[is_graded] / sample.totals[1], weights / sample.totals[0]
        varies = np.ptp(judge[is_graded]) > 1e-12 * np.abs(judge).max()
        # Both are measured from their mean on the graded rows.
        mean, judge = counts @ (shares * human), judge - counts @ (shares * judge[is_graded])
        graded, shift = judge[is_graded], sample.counts @ (of_all * judge)
        pull = shares * graded / (counts @ (shares * graded**2)) if varies else np.zeros(len(graded))
        slope = counts @ (pull * (human - mean))
        residuals = (human - mean - slope * graded) / np.maximum(1 - shares - pull * graded, 1 / n)
        variance = counts @ ((shares + shift * pull) * residuals) ** 2
        variance += slope**2 * (sample.counts @ (of_all * (judge - shift)) ** 2)
        # The sample may lack the judge's rare large errors, so there is room for one of half the range.
        # Without it, the study's judge that is exact but for such errors is covered 62% of the time.
        variance += (np.ptp(self.metric.bounds or human) / 2 / n) ** 2
        point, half = float(mean + slope * shift), settings.t(n - 2) * math.sqrt(variance)
        limits = np.array([point - half, point + half])
        return finished(replace(result, point_estimate=point), limits, "guarded-regression", self.metric, settings)
