"""Stored runs to the report on them: each eval's trends, and which of its items are flaky or stay broken."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.dataset.columns.codes import Codebook
from evalstats.model.history import EvalHistory, Meaning, Point, StoredEval, StoredRun, Trend, TrendChange
from evalstats.stats import trends

# An eval's part of each run that has it, by the run's place.
Series = dict[int, StoredEval]
# A break and its repair are two changes, and say nothing against the item.
_FLAKY_FROM = 3
# An item that was flaky long ago need not be now.
_RECENT_RUNS = 60
# Failures in a row that an item's own flakiness would bring less often than this are no more of that.
_RARELY = 0.001


def series_in(runs: Sequence[StoredRun]) -> dict[str, Series]:
    """By each eval's latest name."""
    found: dict[str, Series] = defaultdict(dict)
    for place, run in enumerate(runs):
        for name, own in run.evals.items():
            if own.was in found and own.was not in run.evals and name not in found:
                found[name] = found.pop(own.was)
            found[name][place] = own
    return dict(found)


def histories(runs: Sequence[StoredRun]) -> dict[str, EvalHistory]:
    every = series_in(runs)
    scored = {name: {place: runs for place, runs in series.items() if not runs.error} for name, series in every.items()}
    count = sum(len(series[max(series)].headline) for series in scored.values() if series)
    rejected = {place for place, run in enumerate(runs) if not all(own.passed for own in run.evals.values())}
    level, found = min(trends.LEVEL, 0.05 / max(count, 1)), {}
    for name, series in scored.items():
        headline = series[max(series)].headline if series else {}
        own = {metric: _trend(series, metric, meaning, level) for metric, meaning in headline.items()}
        errors = [place for place in every[name] if place not in series]
        found[name] = EvalHistory(
            {metric: trend for metric, trend in own.items() if trend.points},
            *flaky_and_broken(series, rejected),
            errors,
        )
    return found


def _table(series: Series, part: str) -> tuple[list[str], Floats]:
    """The items, and their scores in a row for each run."""
    columns, places = Codebook(), dict[tuple[str, ...], list[int]]()
    for own in series.values():
        if (ids := tuple(own.ids)) not in places:
            places[ids] = [columns[item] for item in ids]
    table = np.full((len(series), len(columns)), np.nan)
    for row, own in zip(table, series.values(), strict=True):
        if part in own.merits:
            row[places[tuple(own.ids)]] = np.array(own.merits[part], dtype=float)
    return list(map(str, columns)), table


def _trend(series: Series, name: str, meaning: Meaning, level: float) -> Trend:
    series = {
        place: own
        for place, own in series.items()
        if name in own.headline
        and own.headline[name].subject == meaning.subject
        and own.metrics[name].point_estimate is not None
    }
    points = [
        Point(**vars(own.metrics[name]), run=at, passed=own.passed, accepted=own.accepted) for at, own in series.items()
    ]
    changes = _changes(points, _table(series, meaning.part)[1], level) if len(points) >= trends.FEWEST_RUNS else []
    findings = [
        TrendChange(
            change.shape,
            points[change.first].run,
            points[change.last].run,
            change.size,
            change.size * meaning.direction < 0 if meaning.direction else None,
        )
        for change in changes
    ]
    return Trend(**vars(meaning), points=points, findings=findings, was_searched=len(points) >= trends.FEWEST_RUNS)


def _changes(points: Sequence[Point], table: Floats, level: float) -> list[trends.Change]:
    values, table = (
        np.array([point.point_estimate for point in points], dtype=float),
        table[:, np.isfinite(table).any(axis=0)],
    )
    is_mean = np.isfinite(table).any(axis=1).all() and np.allclose(np.nanmean(table, axis=1), values, rtol=1e-4)
    if not np.isfinite(np.diff(table, axis=0)).any(axis=1).all():
        # Each run is a sample of its own, and as uncertain as its interval says. That is never too little.
        widths = [
            point.ci_upper - point.ci_lower
            for point in points
            if point.ci_upper is not None and point.ci_lower is not None
        ]
        return trends.changes_in(values, None, float(np.mean(np.square(widths))) / 16 if widths else 0.0, level)
    if is_mean:
        return trends.changes_in(trends.run_levels(table), table, trends.rerun_variance(table), level)
    # Harder items would pass for a drop. For a metric that is no mean of them, the items say only whether there is one.
    levels = trends.run_levels(table)
    if np.isnan(table).any() and not trends.changes_in(levels, table, trends.rerun_variance(table), level):
        return []
    return trends.changes_in(values, None if not np.ptp(levels) else table, 0.0, level)


def flaky_and_broken(series: Series, rejected: Collection[int] = ()) -> tuple[dict[str, int], dict[str, int]]:
    """Of the items in the latest run, by the first of its parts that passes or fails."""
    latest = series[max(series)] if series else None
    if latest is None or not latest.passing:
        return {}, {}
    (part, passing), places = next(iter(latest.passing.items())), np.array(list(series))
    ids, table = _table(series, part)
    flaky, broken = {}, {}
    # A run that failed its gates never became the baseline, so nothing can break that passed only there.
    is_standing = np.isin(places, list(rejected), invert=True)
    has_passed = np.any(np.abs(table[is_standing | ~is_standing.any()] - passing) < 1, axis=0).tolist()
    for item, column, could_break in zip(ids, table.T, has_passed, strict=True):
        if np.isnan(column[-1]) or np.nanmin(column) == np.nanmax(column) in (0, 1):
            continue
        runs, passes = places[np.isfinite(column)], 1 - np.abs(column[np.isfinite(column)] - passing)
        recent = passes[-_RECENT_RUNS:]
        # Attempts that disagree within one run count as a change too.
        changes = int(np.count_nonzero(np.diff(recent.round())) + np.count_nonzero(recent % 1))
        streak = len(passes) - 1 - int(np.flatnonzero(passes)[-1])
        earlier = passes[: len(passes) - streak][-_RECENT_RUNS:]
        if could_break and streak > 1 and (changes < _FLAKY_FROM or (1 - earlier.mean()) ** streak < _RARELY):
            broken[item] = int(runs[-streak])
        elif changes >= _FLAKY_FROM:
            flaky[item] = changes
    return dict(sorted(flaky.items(), key=lambda item: -item[1])), dict(
        sorted(broken.items(), key=lambda item: item[1])
    )
