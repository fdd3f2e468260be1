"""One system's metrics from its tally: picks the interval that fits each measure and the design."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.model.metric import Metric
from evalstats.model.results import DEGENERATE, MetricResult, Result
from evalstats.stats.core.measures import Estimator, Family, Measure, Ratio, Statistic
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import MANY_OUTCOMES, Tally, dense_column, matrix_of_columns
from evalstats.stats.intervals import bootstrap, means, shares

# With more distinct outcomes than this, resampling takes seconds and finds what the jackknife does.
_NEARLY_NORMAL_FROM = 1000
# Those of 20 labels. With more, an average's bias is beyond what resamples can correct.
_MOST_RESAMPLED_SUMS = 60
# The words or characters of an error rate's pseudo-item. A sentence can go missing; long transcripts show their errors.
_LONGEST_UNSEEN = 100


def estimate(tally: Tally, measures: Iterable[Measure], settings: Settings) -> dict[str, MetricResult]:
    results: dict[str, MetricResult] = {}
    for measure in measures:
        if isinstance(measure, Ratio):
            results[measure.metric.name] = estimate_ratio(tally, measure, settings)
        elif isinstance(measure, Estimator):
            results[measure.metric.name] = measure.estimate(measure.sample(tally), settings)
        else:
            results |= _estimate_family(tally, measure, settings)
    return results


def estimate_share(count: float, n: float, settings: Settings) -> MetricResult:
    """The interval of a bare count out of n, by the settings' method."""
    if settings.is_guarded or count != int(count) or n != int(n):
        return MetricResult(count / n, *shares.clopper_pearson(count, n, settings), method="clopper-pearson")
    tally = Tally.of(matrix_of_columns([1, 0], [1, 1]), [count, n - count])
    return estimate_ratio(tally, Ratio(Metric("share"), 0, 1, "exact"), settings)


def estimate_ratio(tally: Tally, ratio: Ratio, settings: Settings) -> MetricResult:
    count, n = float(tally.totals[ratio.numerator]), float(tally.totals[ratio.denominator])
    design = tally.design_for(ratio.denominator)
    is_counted = ratio.is_share and not design.averaged and not ratio.transform
    result = MetricResult(
        point_estimate=ratio.value(tally.totals),
        ci_lower=None,
        ci_upper=None,
        n=size_of(n),
        count=round(count) if is_counted else None,
        confidence_level=settings.confidence_level,
    )
    if not n:
        return finished(result, np.array([0.0, 1.0]), "undefined", ratio.metric, settings)
    has_closed_form = ratio.has_closed_form(settings)
    if has_closed_form and design.is_plain:
        formula, method = (
            (shares.wilson, "wilson") if ratio.rule == "wilson" else (shares.clopper_pearson, "clopper-pearson")
        )
        found = np.array(formula(count, n, settings))
        return finished(result, ratio.transformed(found), method, ratio.metric, settings)

    narrow = tally.narrow_unmerged if settings.is_guarded and len(tally.counts) > MANY_OUTCOMES else tally.narrow
    tally = replace(narrow([ratio.numerator, ratio.denominator]), design=design)
    if design.clustered and tally.units < 2:
        return replace(result, method="undefined")
    if has_closed_form and design.clustered and not design.weighted:
        hits, sizes = tally.columns(0, 1)
        effective = shares.effective_size(tally.counts, hits, sizes, settings)
        found = np.array(shares.korn_graubard(count / n, effective, min(tally.units, n), settings))
        found = ratio.transformed(found)
        # F1 is read off a share in which a wrong item counts twice, so it needs that allowance on its own scale.
        found[0] = min(found[0], settings.tail ** (1 / min(tally.units, n)))
        return finished(replace(result, effective_n=effective), found, "guarded-korn-graubard", ratio.metric, settings)
    if ratio.own_limits:
        found, method = ratio.own_limits(tally, settings)
    elif design.weighted and design.clustered and not ratio.is_share:
        # A heavy cluster's scores are seldom all at one bound. With the square root, simulations cover 0.89.
        size = design.typical_size(tally.counts, tally.column(1)) / design.items_per_unit**0.25
        found, method = mean_limits(tally, ratio.bounds, settings, size)
    else:
        found, method = mean_limits(tally, ratio.bounds, settings)
    return finished(result, ratio.transformed(np.asarray(found)), method, ratio.metric, settings)


def mean_statistic(tally: Tally, bounds: tuple[float, float] | None, denominator: int = 1) -> Statistic:
    """The ratio of two sums, with a pseudo-item at each bound."""

    def evaluate(sums: Floats) -> Floats:
        return sums[:1] / sums[1:]

    if bounds is None:
        return Statistic(evaluate, None, None)
    design = tally.design
    # The pseudo-cluster is as large as the clusters that count towards this ratio.
    size = tally.totals[denominator] / tally.units / design.items_per_unit if design.clustered else 1.0
    if design.weighted:
        size = design.typical_size(tally.counts, dense_column(tally.features, denominator)) / design.items_per_unit
    worst, best = (matrix_of_columns([bound * size], [size]) for bound in bounds)
    return Statistic(evaluate, worst, best)


def mean_limits(
    tally: Tally, bounds: tuple[float, float] | None, settings: Settings, largest: float = math.inf
) -> tuple[Floats, str]:
    """Limits for the first sum of a two-column tally over its second, and the method's name."""
    if settings.is_guarded:
        found, method = means.limits(tally, bounds, settings, largest), "guarded-hall-t" if bounds is None else "guard"
    else:
        statistic = mean_statistic(tally, bounds)
        found, method = bootstrap.limits(tally, statistic, settings)[0], bootstrap.method_name(statistic, settings)
    return (found if bounds is None else np.clip(found, *bounds)), method


def error_rate_limits(tally: Tally, settings: Settings) -> tuple[Floats, str]:
    """It has no upper bound, but an empty answer scores 1, and a small set may lack one."""
    found, method = mean_limits(tally, None, settings)
    if not settings.is_guarded:
        return found, method
    return bootstrap.widest(found, means.limits(tally, (0.0, 1.0), settings, _LONGEST_UNSEEN)), "guard"


def _estimate_family(tally: Tally, family: Family, settings: Settings) -> dict[str, MetricResult]:
    n = size_of(tally.totals[family.size])
    tally, statistic = tally.narrow(family.columns), family.statistic
    points = statistic.at(tally.totals) if n else np.full(len(family.metrics), np.nan)
    method = bootstrap.method_name(statistic, settings)
    if tally.units < 1 + tally.design.clustered:
        found, method = np.full((len(points), 2), np.nan), "undefined"
    elif family.own_limits and settings.is_guarded and (own := family.own_limits(tally, statistic, settings)):
        found, method = own[0][None], own[1]
    elif _takes_the_jackknife(tally, statistic, settings):
        found, method = bootstrap.jackknife_limits(tally, statistic, settings), "guarded-jackknife"
    else:
        found = bootstrap.limits(tally, statistic, settings)
    results = {}
    for metric, point, limits in zip(family.metrics, points, found, strict=True):
        result = MetricResult(defined(point), None, None, n, confidence_level=settings.confidence_level)
        if method == "guarded-jackknife":
            limits = np.array([_short_of(*side, point) for side in zip(metric.extent, limits, strict=True)])
        results[metric.name] = finished(result, limits, method, metric, settings)
    return results


def _short_of(bound: float, limit: float, point: float) -> float:
    """A t limit that is over halfway to the bound only nears it, since one mistake rules out a perfect score."""
    half = (bound - point) / 2
    if not half or not (limit - point) / half > 1:
        return limit
    return bound - half * math.exp(1 - (limit - point) / half)


def _takes_the_jackknife(tally: Tally, statistic: Statistic, settings: Settings) -> bool:
    # Resampling would correct a part of the bias, and so aim at nothing.
    if statistic.depends_on_size and tally.units > 1:
        return settings.is_guarded
    outcomes, sums = tally.features.shape
    is_large = outcomes > _NEARLY_NORMAL_FROM or (sums > _MOST_RESAMPLED_SUMS and tally.units > 1)
    return settings.is_default and is_large and not statistic.is_stepwise


def finished(
    result: Result, found: Floats | shares.Interval, method: str, metric: Metric, settings: Settings
) -> Result:
    """Attach limits that hold the estimate and stay in range, or none where they would claim certainty.

    An infinite limit is one that the sample can't support, and becomes None by itself.
    """
    point = result.point_estimate
    lower, upper = float(found[0]), float(found[1])
    if point is None or math.isnan(lower) or math.isnan(upper):
        return replace(result, method=method)
    low, high = metric.extent
    point = min(max(point, low), high)
    lower, upper = max(min(lower, point), low), min(max(upper, point), high)
    if upper - lower <= 1e-12 * abs(point) and not metric.is_stepwise:
        if settings.is_guarded:
            return replace(result, point_estimate=point, method=method)
        lower, upper, method = point, point, method + DEGENERATE
    return replace(result, point_estimate=point, ci_lower=defined(lower), ci_upper=defined(upper), method=method)


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def size_of(total: float) -> int:
    # Means over attempts make sums fractional.
    return math.ceil(round(total, 6))
