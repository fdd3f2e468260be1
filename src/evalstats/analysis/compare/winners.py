"""Which system is the best, and which is the cheapest that is good enough."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evalstats.analysis.compare.comparing import differences_in
from evalstats.analysis.compare.pairing import Pairing, Side
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.base.wording import listed
from evalstats.dataset.encode.runs import Run
from evalstats.model.metric import Metric
from evalstats.model.results import (
    Candidate,
    Choice,
    Comparison,
    Difference,
    Leader,
    MetricResult,
    System,
    with_every_group,
)
from evalstats.stats import planning, winner
from evalstats.stats.core.settings import Settings
from evalstats.stats.differences.difference import unpaired_difference
from evalstats.stats.samples import estimates


@dataclass(frozen=True)
class Rivals:
    """Some systems' runs, of which any two can be compared at any level."""

    runs: Mapping[str, Run]
    context: Context
    _sides: dict[str, Side] = field(default_factory=dict)

    def _side(self, name: str) -> Side:
        if name not in self._sides:
            self._sides[name] = Side(self.runs[name], self.context)
        return self._sides[name]

    def result(self, name: str, metric: Metric, settings: Settings) -> MetricResult:
        sample = self._side(name).items.sample()
        return estimates(sample, self.context.measures(sample.totals, [metric.name]), settings)[metric.name]

    def difference(self, first: str, second: str, metric: Metric, settings: Settings) -> Difference | None:
        if self.context.ledger.records.options.unpaired:
            one, other = (self.result(name, metric, settings) for name in (first, second))
            return unpaired_difference(metric, one, other, settings, self.context.is_plain_rate(metric))
        pairing = Pairing(self._side(first), self._side(second))
        context = self.context if settings == self.context.settings else replace(self.context, settings=settings)
        return differences_in(pairing, [metric.name], context)[metric.name] if pairing.compared_count else None


def best_first(results: Mapping[str, MetricResult], metric: Metric) -> list[str]:
    """The systems that have a value."""
    values = {
        name: result.point_estimate
        for name, result in results.items()
        if result.n and result.point_estimate is not None
    }
    return sorted(values, key=lambda name: -metric.sign * values[name])


def _has_lost(result: Difference | None, systems: int, settings: Settings) -> bool:
    if result is None or not result.point_estimate or result.p_alone is None:
        return False
    return winner.rules_out(result.p_alone, systems, settings)


def leaders(systems: Sequence[ScoredSystem], comparisons: Sequence[Comparison], context: Context) -> Iterator[Leader]:
    metrics = [metric for metric in context.headline if metric.direction]
    for metric in metrics:
        yield from _on_all_items(systems, comparisons, metric, context)
    for column, values in context.slice_names.items():
        parts = {system.run.name: context.slices(system.run, column) for system in systems}
        for value in values:
            results = {
                system.run.name: own for system in systems if (own := system.system.slices_by[column].get(value))
            }
            rivals = Rivals({name: parts[name][value] for name in results}, context)
            for metric in metrics:
                if ranked := best_first({name: own[metric.name] for name, own in results.items()}, metric):
                    yield Leader(metric.name, ranked[0], _not_behind(ranked, rivals, metric), column, value)


def _not_behind(ranked: Sequence[str], rivals: Rivals, metric: Metric) -> list[str]:
    """Only the leader is asked, since all pairs in every slice would take too long, and seldom rule out more."""
    settings, found = rivals.context.settings, [ranked[0]]
    for name in ranked[1:]:
        result = rivals.difference(name, ranked[0], metric, settings)
        is_behind = result and metric.sign * (result.point_estimate or 0) > 0
        if not (is_behind and _has_lost(result, len(ranked), settings)):
            found.append(name)
    return found


def _on_all_items(
    systems: Sequence[ScoredSystem], comparisons: Sequence[Comparison], metric: Metric, context: Context
) -> Iterator[Leader]:
    whole, settings = with_every_group([system.system for system in systems]), context.settings
    results = {system.name: system.metrics[metric.name] for system in whole}
    if not (ranked := best_first(results, metric)):
        return
    places, errors, out = {name: place for place, name in enumerate(ranked)}, np.zeros((len(ranked),) * 2), set()
    for pair in comparisons:
        if pair.first not in places or pair.second not in places:
            continue
        result, sides = pair.metrics[metric.name], [places[pair.first], places[pair.second]]
        width = np.nan if result.ci_lower is None or result.ci_upper is None else result.ci_upper - result.ci_lower
        errors[sides, sides[::-1]] = 0 if result.changed == 0 else width / 2 / settings.z
        if _has_lost(result, len(ranked), settings):
            out.add(pair.first if metric.sign * (result.point_estimate or 0) > 0 else pair.second)
    could_be = [name for name in ranked if name not in out or name == ranked[0]]
    own, adjusted, errors = results[ranked[0]], None, errors[np.ix_(*[[places[name] for name in could_be]] * 2)]
    if np.isfinite(errors).all() and own.ci_lower is not None and own.ci_upper is not None:
        item_scores = metric.sign * np.array([results[name].point_estimate for name in could_be])
        luck = winner.flattery(item_scores, errors, (own.ci_upper - own.ci_lower) / 2 / settings.z, settings)
        rivals = Rivals({system.run.name: system.run for system in systems}, context)
        wider = rivals.result(ranked[0], metric, winner.for_each_of(len(could_be), settings))
        adjusted = winner.adjusted(own, wider, luck, metric.sign)
    yield Leader(metric.name, ranked[0], could_be, adjusted=adjusted)


def ranks_beside(leaders: Sequence[Leader], name: str, ranks: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    """Who could be first is known better than the other places, which take all pairs."""
    found = dict(ranks)
    for leader in (leader for leader in leaders if leader.by is None and leader.metric in ranks):
        low, high = ranks[leader.metric]
        if leader.could_be == [name]:
            found[leader.metric] = 1, 1
        elif name not in leader.could_be:
            found[leader.metric] = max(low, 2), max(high, 2)
    return found


def beaten_by(
    systems: Sequence[System], comparisons: Sequence[Comparison], headline: Sequence[Metric], costs: Sequence[str]
) -> dict[str, list[str]]:
    """For each system, those that are clearly better on a headline metric, no lower on another, and cost no more."""
    spent = {
        system.name: np.array([system.metrics[name].point_estimate for name in costs], dtype=float)
        for system in systems
    }
    found: dict[str, list[str]] = {system.name: [] for system in systems}
    for pair in comparisons:
        results = [(pair.metrics[metric.name], metric) for metric in headline if not metric.has_no_better_end]
        for one, other, verdict, sign in (
            (pair.second, pair.first, "better", 1),
            (pair.first, pair.second, "worse", -1),
        ):
            is_never_lower = all(sign * metric.sign * (result.point_estimate or 0) >= 0 for result, metric in results)
            is_better = any(result.verdict == verdict for result, _ in results)
            if is_never_lower and is_better and (spent[one] <= spent[other]).all():
                found[other].append(one)
    return found


def chosen(given: float | str, systems: Sequence[System], cost: str, rivals: Rivals) -> Choice:
    """A system must be shown within the margin of every other, at a level that allows for there being several to try.

    The limits are those of a margin gate.
    """
    metric, settings = _metric(systems, rivals.context.headline), rivals.context.settings
    results = {system.name: system.metrics[metric.name] for system in with_every_group(systems)}
    ranked = best_first(results, metric)
    margin = _margin(given, metric, results[ranked[0]].point_estimate or 0.0 if ranked else 0.0)
    level = winner.for_each_of(
        len(systems) - 1, replace(settings, method="strict") if settings.is_default else settings
    )
    spent = {system.name: system.metrics[cost].point_estimate or 0.0 for system in systems}
    might_be: list[Candidate] = []
    for name in sorted(ranked, key=spent.__getitem__):
        # Each rival's lead, and the limits of that.
        leads = []
        for rival in (system for system in ranked if system != name):
            found = rivals.difference(name, rival, metric, level)
            values = (found.point_estimate, found.ci_lower, found.ci_upper) if found else (None, None, None)
            point, *limits = (math.nan if value is None else metric.sign * value for value in values)
            leads.append((point, *limits[:: metric.sign], found.n if found else 0))
            if leads[-1][1] > margin:
                break
        if all(upper <= margin for _, _, upper, _ in leads):
            return Choice(name, metric.name, cost, margin, might_be)
        if not leads[-1][1] > margin:
            point, _, upper, n = max(leads, key=lambda lead: math.inf if math.isnan(lead[2]) else lead[2])
            errors = planning.standard_errors_needed(planning.USUAL_POWER, level) * (upper - point) / level.z
            needed = n * (errors / (margin - point)) ** 2 if abs(margin - point) > 1e-9 * margin else math.nan
            might_be.append(Candidate(name, int(float(f"{needed:.2g}")) if math.isfinite(needed) else None))
    return Choice(None, metric.name, cost, margin, might_be)


def _metric(systems: Sequence[System], headline: Sequence[Metric]) -> Metric:
    if len(systems) < 2:
        raise InputError("--within needs several systems to choose from", "Give more files, or --system COLUMN.")
    if len(headline) > 1:
        raise InputError(
            f"--within could mean any of {listed([metric.name for metric in headline])}", "Pick with --headline."
        )
    if headline[0].has_no_better_end:
        remedy = "Give --higher-is-better or --lower-is-better, or another --headline."
        raise InputError(f"--within needs to know which way {headline[0].name} is better", remedy)
    return headline[0]


def _margin(given: float | str, metric: Metric, best: float) -> float:
    """A percentage is points of a score that runs up to 1, and of any other a share of the best."""
    text = str(given).strip()
    number, runs_to_one = number_of(text.removesuffix("%")), metric.runs_to_one
    if number is None or number < 0:
        raise InputError(f"--within {text} is no margin", "Write it as 2%, or as a number in the metric's own unit.")
    if text.endswith("%"):
        return number / 100 * (1 if runs_to_one else abs(best))
    if runs_to_one and number >= 1:
        raise InputError(f"--within {text} is all of {metric.name}'s range", f"Write it as {text}%.")
    return number
