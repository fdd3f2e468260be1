"""Two systems make a comparison; more make a leaderboard of all pairs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from evalstats.analysis.compare.coverage import Coverage, CoverageCheck
from evalstats.analysis.compare.pairing import Pairing, Side
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem, in_their_order
from evalstats.base import progress
from evalstats.base.arrays import Floats
from evalstats.base.errors import InputError
from evalstats.base.wording import listed, quoted
from evalstats.dataset.same_items import ONE_EDIT_IN
from evalstats.dataset.saved import SAVE_AGAIN
from evalstats.model.metric import Metric
from evalstats.model.results import Comparison, Difference, MetricResult, each_slice
from evalstats.stats import planning, winner
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.differences import difference, verdicts
from evalstats.stats.samples import differences

_FEWEST_CHANGES = 8
_MOST_MOVED_GROUPS = 100


@dataclass
class Standings:
    comparisons: list[Comparison] = field(default_factory=list)
    ranks: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)
    # Of the pairs up to the first that falls short.
    coverage: Coverage = field(default_factory=Coverage)
    # How many items stayed out of a pair's difference, and out of a column's slices.
    half_scored: dict[tuple[str, str], int] = field(default_factory=dict)
    in_other_slices: dict[str, int] = field(default_factory=dict)
    # Items with another slice on each side are compared in groups of their own, by "COLUMN=ONE or OTHER".
    moved: dict[str, dict[str, Difference]] = field(default_factory=dict)
    # By COLUMN=VALUE, how many items have left a slice, where that is more than the few that may be edited.
    left_slice: dict[str, int] = field(default_factory=dict)
    # With exactly two paired systems.
    pairing: Pairing | None = None


def compare(systems: Sequence[ScoredSystem], context: Context, check: CoverageCheck | None = None) -> Standings:
    is_paired = not context.ledger.records.options.unpaired
    found = Standings()
    pairs = list(combinations(range(len(systems)), 2))
    sides = [Side(scored.run, context, scored.items) for scored in systems] if pairs and is_paired else []
    for done, (one, other) in enumerate(pairs):
        progress.announce("Comparing", done / len(pairs))
        if is_paired:
            comparison = _paired(Pairing(sides[one], sides[other]), context, len(pairs), found, check)
        else:
            comparison = _unpaired(systems[one], systems[other], context, is_whole=len(pairs) == 1)
            if check and len(pairs) == 1:
                found.coverage = check.of_samples(systems[one].run, systems[other].run)
        found.comparisons.append(comparison)
    if not pairs:
        return found
    _adjust([(pair.metrics, name) for pair in found.comparisons for name in context.headline_names], context)
    if len(pairs) == 1:
        comparison = found.comparisons[0]
        details = [name for name in comparison.metrics if context.metrics[name].is_detail]
        _adjust([(comparison.metrics, name) for name in details if name not in context.headline_names], context)
        _adjust([(results, name) for _, results in each_slice(comparison.slices_by) for name in results], context)
        found.comparisons = [replace(comparison, planning=_planning(comparison, context))]
    else:
        names = [scored.system.name for scored in systems]
        for metric in context.headline:
            for name, rank in _ranks(names, metric, found.comparisons, context.settings).items():
                found.ranks.setdefault(name, {})[metric.name] = rank
    return found


def _paired(
    pairing: Pairing, context: Context, pair_count: int, found: Standings, check: CoverageCheck | None
) -> Comparison:
    first, second = pairing.first.run, pairing.second.run
    n = pairing.compared_count
    if check and not found.coverage.shortfalls:
        earlier_gaps, found.coverage = found.coverage.gaps, check.of_pair(pairing)
        found.coverage.gaps = earlier_gaps + found.coverage.gaps
        if half := pairing.half_scored_count:
            found.half_scored[first.name, second.name] = half
    if not n:
        if edits := [shortfall.clause for shortfall in found.coverage.shortfalls if shortfall.needs_accept]:
            remedy = "If only the wording changed, give --item-input none."
            raise InputError(f"nothing can be compared: {edits[0]}", f"{remedy} {SAVE_AGAIN}")
        cause = f"{first.name} and {second.name} have no scored item in common"
        if not first.is_positional:
            cause += (
                f" (their ids start with {listed([quoted(run.id_texts(np.arange(1))[0]) for run in (first, second)])})"
            )
        raise InputError(cause, "Check --id and the answers, or compare runs on different items with --unpaired.")
    fixed, broke = pairing.change_counts
    comparison = Comparison(first.name, second.name, True, n, {}, fixed_count=fixed, broke_count=broke)
    if pair_count > 1:
        comparison.metrics.update(differences_in(pairing, context.headline_names, context))
        return comparison

    found.pairing, sample = pairing, pairing.joint_items().sample()
    measures = [
        measure
        for measure in context.item_maker.measures(of_one_side(sample))
        if not measure.metrics[0].is_reference or measure.metrics[0] in context.headline
    ]
    results = differences(sample, measures, context.settings)
    return replace(
        comparison,
        metrics=context.ledger.in_order(results),
        slices_by={column: _paired_slices(pairing, column, context, found) for column in context.slice_names},
        fixed=pairing.ids(pairing.fixed),
        broke=pairing.ids(pairing.broke),
    )


def of_one_side(pairs: Tally) -> Floats:
    return np.asarray(pairs.totals.reshape(2, -1).mean(axis=0))


def differences_in(pairing: Pairing, names: Sequence[str], context: Context) -> dict[str, Difference]:
    # A leaderboard has thousands of pairs, and a ratio needs only its own two sums of each.
    ratios = [context.fixed_ratios.get(name) for name in names]
    quick = [(ratio, pairs) for ratio in ratios if ratio and (pairs := pairing.ratio_pairs(ratio))]
    if len(quick) == len(names):
        return {
            ratio.metric.name: difference.ratio_difference(pairs, ratio, context.settings) for ratio, pairs in quick
        }
    sample = pairing.joint_items().sample()
    return differences(sample, context.measures(of_one_side(sample), names), context.settings)


def _paired_slices(whole: Pairing, column: str, context: Context, found: Standings) -> dict[str, dict[str, Difference]]:
    first, second = (context.slices(side.run, column) for side in (whole.first, whole.second))
    slices, left = {}, whole.compared_count
    for value in first.keys() & second.keys():
        pairing = Pairing(*(Side(run, context) for run in (first[value], second[value])))
        if size := pairing.compared_count:
            left -= size
            slices[value] = differences_in(pairing, context.slice_metrics, context)
    if left > 0:
        found.in_other_slices[column] = left
        _compare_moved_items(whole, column, context, found)
    return in_their_order(slices, column, context)


def _compare_moved_items(whole: Pairing, column: str, context: Context, found: Standings) -> None:
    """Both ways of moving are one group: a slice may follow the answer, and one way alone would then be biased."""
    first, second, names = whole.first, whole.second, context.slice_names[column]
    assert first.run.by is not None and second.run.by is not None
    place = list(context.slice_names).index(column)
    before = first.run.by[first.rows(whole.first_items), place]
    after = second.run.by[second.rows(whole.second_items), place]
    has_moved = before != after
    for code, count in Counter(before[has_moved].tolist()).items():
        if ONE_EDIT_IN * count > np.count_nonzero(before == code):
            found.left_slice[f"{column}={names[code]}"] = count
    lower, higher = np.minimum(before, after), np.maximum(before, after)
    groups = Counter(zip(lower[has_moved].tolist(), higher[has_moved].tolist(), strict=True))
    for one, other in sorted(groups, key=lambda group: (-groups[group], group))[:_MOST_MOVED_GROUPS]:
        ids = first.ids[whole.first_items[(lower == one) & (higher == other)]]
        pairing = Pairing(*(Side(side.run.with_ids(ids), context) for side in (first, second)))
        if pairing.compared_count:
            results = differences_in(pairing, context.headline_names, context)
            found.moved[f"{column}={names[one]} or {names[other]}"] = results


def _unpaired(first: ScoredSystem, second: ScoredSystem, context: Context, is_whole: bool) -> Comparison:
    def between(
        one: Mapping[str, MetricResult], other: Mapping[str, MetricResult], names: Iterable[str]
    ) -> dict[str, Difference]:
        metrics = (context.metrics[name] for name in names)
        return {
            metric.name: difference.unpaired_difference(
                metric, one[metric.name], other[metric.name], context.settings, context.is_plain_rate(metric)
            )
            for metric in metrics
        }

    one, other, headline = first.system, second.system, context.headline_names
    results = between(one.metrics, other.metrics, one.metrics if is_whole else headline)
    slices_by = {}
    for column, before in one.slices_by.items() if is_whole else ():
        after = other.slices_by[column]
        slices = {value: between(before[value], after[value], before[value]) for value in before.keys() & after.keys()}
        slices_by[column] = in_their_order(slices, column, context)
    return Comparison(one.name, other.name, False, results[headline[0]].n, results, slices_by)


def _planning(comparison: Comparison, context: Context) -> dict[str, dict[str, float | None]]:
    """For each inconclusive headline metric, the gap that these items would show four times in five; None if none."""
    plans: dict[str, dict[str, float | None]] = {}
    for metric in context.headline:
        result = comparison.metrics[metric.name]
        lower, upper = result.ci_lower, result.ci_upper
        if result.verdict != "inconclusive" or lower is None or upper is None or lower == upper:
            continue
        error = (upper - lower) / (2 * context.settings.z)
        gap = planning.standard_errors_needed(planning.USUAL_POWER, context.settings) * error
        if context.is_plain_rate(metric) and result.changed is not None:
            # A gap takes changed items, and a set with only a few now would have more then.
            gap = planning.detectable_gap(
                result.n, max(result.changed, _FEWEST_CHANGES) / result.n, planning.USUAL_POWER, context.settings
            )
        is_possible = metric.bounds is None or gap < metric.bounds[1] - metric.bounds[0]
        plans[metric.name] = {"detectable_gap": gap if is_possible else None}
    return plans


def _adjust(tests: Sequence[tuple[dict[str, Difference], str]], context: Context) -> None:
    """Allow for the number of these tests, each of which is a dict of results and a name in it."""
    found = verdicts.adjusted([(results[name], context.metrics[name]) for results, name in tests])
    for (results, name), result in zip(tests, found, strict=True):
        results[name] = result


def _ranks(
    names: Sequence[str], metric: Metric, comparisons: Sequence[Comparison], settings: Settings
) -> dict[str, tuple[int, int]]:
    places = {name: place for place, name in enumerate(names)}
    leads, p_values = np.zeros((len(names), len(names))), np.full((len(names), len(names)), np.nan)
    for pair in comparisons:
        result, first, second = pair.metrics[metric.name], places[pair.first], places[pair.second]
        if metric.direction and verdicts.could_be_clear(result):
            lead = metric.sign * (result.point_estimate or 0)
            leads[second, first], leads[first, second] = lead, -lead
            p_values[second, first] = p_values[first, second] = result.p_alone
    return dict(zip(names, winner.rank_ranges(leads, p_values, settings), strict=True))
