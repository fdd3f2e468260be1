"""A dataset to a Report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from evalstats.analysis.advice.notes import notes_on
from evalstats.analysis.advice.replies import ReplyAdvice, detection_notes
from evalstats.analysis.advice.rows import refuse_unscorable
from evalstats.analysis.compare.choosing import chosen
from evalstats.analysis.compare.comparing import Standings, compare
from evalstats.analysis.compare.coverage import CoverageCheck, Shortfall, with_todays_weights
from evalstats.analysis.compare.leaders import Rivals, beaten_by, leaders, ranks_beside
from evalstats.analysis.costs import cost_gate, costs_of, is_about_a_cost, with_results_of
from evalstats.analysis.evidence import RowEvidence
from evalstats.analysis.gates.conditions import parse_condition
from evalstats.analysis.gates.explaining import gate_notes
from evalstats.analysis.gates.keeper import (
    Gatekeeper,
    fail_under_conditions,
    needs_two_systems,
    of_absent_headline,
    refuse_unfit,
)
from evalstats.analysis.gates.regressions import Regression
from evalstats.analysis.units.accounting import RowAccount
from evalstats.analysis.units.context import Context, context_of
from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.outcomes import ItemOutcomes, item_outcomes
from evalstats.analysis.units.repeats import with_repeats_as_clusters
from evalstats.analysis.units.systems import Assessment, assess
from evalstats.base.cells import plain
from evalstats.base.errors import InputError
from evalstats.base.version import __version__
from evalstats.dataset.detection import STORED_AS
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.hidden_columns import check_hidden
from evalstats.dataset.reading import read
from evalstats.dataset.rereading import Rereader
from evalstats.dataset.saved import SavedTable
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.report import Report
from evalstats.model.shared_options import SharedOptions
from evalstats.stats.core.measures import Estimator, picked
from evalstats.stats.core.settings import Settings


@dataclass(frozen=True)
class Evaluation:
    report: Report
    # Of the last system, which beside a baseline is today's: the way back to its rows, and why they are too few.
    source: Rereader
    shortfalls: list[Shortfall]
    # With two systems, for each headline metric that has a direction.
    regressions: list[Regression]
    outcomes: Callable[[], ItemOutcomes]
    # Beside a baseline: its rows as they were lined up with today's, and how many of its items were edited.
    baseline: SavedTable | None
    edited: int


def evaluate(
    command: str,
    inputs: Mapping[str, Any],
    scorer: Scorer[Any],
    options: SharedOptions,
    baseline: SavedTable | None = None,
    may_stand_alone: bool = False,
) -> Evaluation:
    """If it `may_stand_alone`, one system is spared the `comparison_gates`, and the caller must answer for that."""
    if not inputs:
        raise InputError("there is nothing to score", "Give a file.")
    settings = Settings(options.resamples, options.confidence, options.seed, options.method)
    conditions = [parse_condition(expression) for expression in options.require]
    dataset, sources = read(inputs, scorer, options, baseline)
    scorer = sources[dataset.runs[-1].origin].stream.scorer
    options = replace(options, **{it.option: it.value for it in dataset.detected if it.option in vars(options)})
    todays = dataset.runs[1:] if baseline else dataset.runs
    check_hidden([sources[origin].stream for origin in dict.fromkeys(run.origin for run in todays)], may_stand_alone)
    if options.unpaired and len(dataset.runs) < 2 and not may_stand_alone:
        raise InputError("--unpaired needs two systems to compare", "Give a second file, or --system COLUMN.")
    if baseline and not options.unpaired:
        dataset = with_todays_weights(dataset)
    ledger, column = Ledger.of(dataset, scorer, options), sources[dataset.runs[-1].origin].stream.input_column
    if column and (clustered := with_repeats_as_clusters(dataset, ledger, str(column))):
        dataset, options = clustered, replace(options, cluster=str(column))
        ledger = Ledger.of(dataset, scorer, options)
    accounts, advice = [RowAccount(run, ledger) for run in dataset.runs], ReplyAdvice(dataset, sources, ledger, scorer)
    for account in accounts:
        refuse_unscorable(account, advice)
    context = context_of(dataset, ledger, options, settings)
    on_costs = [it for it in conditions if dataset.costs and is_about_a_cost(it, context)]
    in_slices = [
        name
        for it in conditions
        if it not in on_costs and it.slices is not None
        for name in it.names_among(context.metrics)
    ]
    context = replace(context, gated_in_slices=in_slices)
    for measure in picked(context.all_measures, context.slice_metrics) if options.by else ():
        if isinstance(measure, Estimator) and measure.instead_of_slices:
            cause = f"--by has no sound {measure.metric.name} for a slice with these options"
            raise InputError(cause, measure.instead_of_slices)
    if options.fail_under is not None:
        conditions += fail_under_conditions(options.fail_under, context.headline)
    refuse_unfit([it for it in conditions if it not in on_costs], options.no_regression, context)
    if may_stand_alone and len(dataset.runs) == 1:
        conditions = [condition for condition in conditions if not needs_two_systems(condition)]
        options = replace(options, no_regression=False)

    systems = [assess(account, context) for account in accounts]
    check = CoverageCheck(dataset, context, scorer)
    standings = compare(systems, context, check)
    incomplete = {run.name: check.of_run(run, sources[run.origin].stream) for run in todays}
    keeper = Gatekeeper(context, systems, standings, dataset, incomplete, options.allow_partial)
    costs = list(costs_of(dataset, context))
    if options.within is not None and options.invalid != "skip":
        costs[0].refuse_gaps()
    outcomes = keeper.no_regression() if options.no_regression else []
    outcomes += [cost_gate(it, costs, keeper) if it in on_costs else keeper.check(it) for it in conditions]
    outcomes += of_absent_headline(context, options)
    notes = [
        *detection_notes(dataset, systems),
        *dataset.notes,
        *notes_on(systems, standings, context, advice),
        *gate_notes(options.no_regression, systems, context),
        *(note for cost in costs for note in cost.notes()),
    ]
    evidence, why = RowEvidence(dataset.runs, sources, scorer, context, standings.pairing), None
    if options.why:
        from evalstats.analysis.why.explaining import explained

        why, marked = explained(evidence.aligned("--why"))
        evidence = replace(evidence, marked=marked)
    report = Report(
        command,
        _settings(dataset, context, options) | (scorer.replies.settings if scorer.replies else {}),
        context.headline_names,
        [with_results_of(it.system, [cost.systems[at].system for cost in costs]) for at, it in enumerate(systems)],
        [
            with_results_of(it, [cost.standings.comparisons[at] for cost in costs])
            for at, it in enumerate(standings.comparisons)
        ],
        outcomes,
        list(dict.fromkeys(notes)),
        why=why,
        _metrics=context.metrics | {cost.metric.name: cost.metric for cost in costs},
        _evidence=evidence,
    )
    report = _with_winners(
        report, systems, standings, context, None if len(systems) < 2 and may_stand_alone else options.within
    )
    today = dataset.runs[-1]
    source, first = sources[today.origin], sources[dataset.runs[0].origin].stream.table
    return Evaluation(
        report,
        source,
        [*standings.coverage.shortfalls, *incomplete[today.name]],
        keeper.regressions(),
        partial(item_outcomes, systems[-1], context, source),
        first if isinstance(first, SavedTable) else None,
        standings.coverage.edited,
    )


def _with_winners(
    report: Report, scored: Sequence[Assessment], standings: Standings, context: Context, within: float | str | None
) -> Report:
    found = list(leaders(scored, standings.comparisons, context)) if len(scored) > 2 else []
    costs, systems = [name for name, metric in report._metrics.items() if metric.is_cost], []
    beaten = beaten_by(report.systems, report.comparisons, context.headline, costs) if costs and scored[1:] else {}
    for system in report.systems:
        ranks = ranks_beside(found, system.name, standings.ranks.get(system.name, {}))
        systems.append(replace(system, ranks=ranks or None, beaten_by=beaten.get(system.name)))
    rivals = Rivals({it.run.name: it.run for it in scored}, context)
    choice = None if within is None else chosen(within, systems, costs[0], rivals)
    return replace(report, systems=systems, leaders=found, choice=choice)


def comparison_gates(options: SharedOptions) -> list[str]:
    found = [gate for gate in options.require if needs_two_systems(parse_condition(gate))]
    return ["no-regression", *found] if options.no_regression else found


def base_settings(settings: Settings) -> dict[str, Any]:
    return {"version": __version__, **plain(settings)}


def _settings(dataset: Dataset, context: Context, options: SharedOptions) -> dict[str, Any]:
    def columns(run: Run) -> dict[str, str]:
        found = {option: name for option, name in run.origin.columns.items() if option != "id" or not run.is_positional}
        found |= {"cluster": options.cluster} if options.cluster and "cluster" not in found else {}
        return found | ({"by": list(dataset.slices)[-1]} if dataset.slices else {})

    by_system = {run.name: columns(run) for run in dataset.runs}
    first = by_system[dataset.runs[0].name]
    return {
        **base_settings(context.settings),
        "columns": first,
        **({"columns_by_system": by_system} if any(found != first for found in by_system.values()) else {}),
        **({"gold_file": dataset.gold_file} if dataset.gold_file else {}),
        **({"slices_in_order": list(dataset.slices_in_order)} if dataset.slices_in_order else {}),
        **({"repeats": True} if dataset.has_attempts else {}),
        **({STORED_AS: {found.option: found.value for found in dataset.detected}} if dataset.detected else {}),
        **options.for_report(),
        **context.ledger.card.settings,
    }
