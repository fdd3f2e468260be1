"""The results table: a row for each system, and a column for each score, task and cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evalstats.base.wording import in_natural_order
from evalstats.layout.numbers import Shown
from evalstats.model.metric import Metric
from evalstats.model.report import Report
from evalstats.model.results import Leader, MetricResult, System, with_every_group


@dataclass(frozen=True)
class GridColumn:
    title: str
    metric: Metric
    # By system, for those that have one.
    results: dict[str, MetricResult]
    # The systems with the best value, and those that can't be told from them.
    best: Sequence[str] = ()
    near: Sequence[str] = ()
    by: str | None = None

    def shown(self, system: str) -> Shown | None:
        return Shown(self.results[system], self.metric, self._decimals) if system in self.results else None

    @cached_property
    def _decimals(self) -> int:
        decimals = [Shown(result, self.metric).decimals for result in self.results.values()]
        return min(max(decimals), min(decimals) + 3)


def cost_names(report: Report) -> list[str]:
    return [name for name, metric in report._metrics.items() if metric.is_cost]


def ranked_systems(report: Report, name: str | None = None) -> list[System]:
    """Best first. Two stay as they were given, old and new."""
    name = name or report.headline[0]
    sign = report._metrics[name].sign
    if len(report.systems) == 2:
        return list(report.systems)
    whole = {system.name for system in with_every_group(report.systems) if system.metrics[name].n}
    scores = {system.name: sign * (system.metrics[name].point_estimate or 0) for system in report.systems}
    return sorted(report.systems, key=lambda system: (system.name not in whole, -scores[system.name]))


def leader_of(report: Report, name: str, by: str | None = None, value: str | None = None) -> Leader | None:
    found = (leader for leader in report.leaders if (leader.metric, leader.by, leader.slice) == (name, by, value))
    return next(found, None)


def column_of(report: Report, name: str, title: str = "", by: str | None = None, value: str = "") -> GridColumn:
    metric = report._metrics[name]
    results = {}
    for system in report.systems:
        result = (system.slices_by[by].get(value, {}) if by else system.metrics).get(name)
        if result and result.n and result.point_estimate is not None:
            results[system.name] = result
    rivals = results.keys() if by else {system.name for system in with_every_group(report.systems)}
    scores = {system: metric.sign * (results[system].point_estimate or 0) for system in results if system in rivals}
    if len(results) < 2 or not scores or metric.is_cost or not metric.direction:
        return GridColumn(title or name, metric, results, by=by)
    most = max(scores.values())
    best = [system for system, score in scores.items() if score >= most - 1e-12 * abs(most)]
    could_be = _could_be_best(report, name, by, value)
    near = [system for system in results if system not in best and (could_be is None or system in could_be)]
    return GridColumn(title or name, metric, results, best, near, by)


def _could_be_best(report: Report, name: str, by: str | None, value: str) -> Sequence[str] | None:
    """None where that isn't known, as for the slices of a report from an earlier release."""
    if len(report.systems) == 2:
        pair = report.comparisons[0]
        result = (pair.slices_by.get(by, {}).get(value, {}) if by else pair.metrics).get(name)
        return () if result and result.is_clear else None
    if leader := leader_of(report, name, by, value if by else None):
        return leader.could_be
    return None if by else [system.name for system in report.systems if (system.ranks or {}).get(name, (1,))[0] == 1]


def slice_values(report: Report, by: str) -> list[str]:
    """In one order for all systems."""
    if by in report.settings.get("slices_in_order", ()):
        ordered = [leader.slice for leader in report.leaders if leader.by == by and leader.slice is not None]
        return list(dict.fromkeys([*ordered, *(value for system in report.systems for value in system.slices_by[by])]))
    return in_natural_order({value for system in report.systems for value in system.slices_by[by]})


def superlative(*metrics: Metric) -> str:
    return "highest" if any(metric.has_no_better_end for metric in metrics) else "best"


def grids(report: Report) -> Iterator[tuple[str, list[GridColumn]]]:
    """Their titles and columns. There is one, unless several scores or several --by meet."""
    costs, slicings = [column_of(report, name) for name in cost_names(report)], report.systems[0].slices_by
    whole = "average" if report.systems[0].averaged_over else "all"
    if len(report.headline) > 1 or not slicings:
        yield "", [*(column_of(report, name) for name in report.headline), *costs]
        costs = []
    for by in slicings:
        for name in report.headline:
            slices = [column_of(report, name, value, by, value) for value in slice_values(report, by)]
            yield f"{name} by {by}", [column_of(report, name, whole), *slices, *costs]
            costs = []


def run_spread(system: System, column: GridColumn) -> str:
    """The standard deviation between whole runs; empty if there is none."""
    spread = None if column.by else system.details.get("runs", {}).get(column.metric.name, {}).get("sd")
    shown = column.shown(system.name)
    return "" if spread is None or shown is None else shown.number(spread)
