"""A dataset to a Report."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

# Imported here and not a dozen imports down, where its many small calls can straddle the end of a block of Python's
# stack. Each then maps and unmaps memory, which added a quarter of a second to every run.
import scipy.special  # noqa: F401

from evalstats.analysis.advice import ReplyAdvice, refuse_unscorable
from evalstats.analysis.compare.coverage import CoverageCheck, Shortfall, with_todays_weights
from evalstats.analysis.compare.winners import Rivals, beaten_by, chosen, leaders, ranks_beside
from evalstats.analysis.evidence import RowEvidence
from evalstats.analysis.gates.conditions import parse_condition
from evalstats.analysis.gates.keeper import Gatekeeper
from evalstats.analysis.gates.planning import GatePlan
from evalstats.analysis.gates.regressions import Regression
from evalstats.analysis.notes import notes_on
from evalstats.analysis.numbers_only import numbers_only, refuse_slices_of_single_items
from evalstats.analysis.scores import (
    Scores,
    cost_notes,
    refuse_missing_costs,
    scores_of_cost,
    side_by_side,
    with_uncorrected,
)
from evalstats.analysis.units.context import Context, context_of
from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.repeats import with_repeats_as_clusters
from evalstats.analysis.units.systems import ItemOutcomes, RowAccount, item_outcomes
from evalstats.base.cells import plain
from evalstats.base.errors import InputError
from evalstats.base.version import __version__
from evalstats.dataset.detection import STORED_AS
from evalstats.dataset.encode.rereading import Rereader
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.hidden_columns import check_hidden
from evalstats.dataset.reading import read
from evalstats.dataset.saved import SavedTable
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.notes import Note
from evalstats.model.report import Report
from evalstats.model.results import GateResult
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


@dataclass(frozen=True)
class _Job:
    """The rows, and the options as they are once gold or a log has settled some."""

    dataset: Dataset
    options: SharedOptions
    settings: Settings
    # One system, whose gates and options that need a second one are passed over.
    stands_alone: bool


def evaluate(
    command: str,
    inputs: Mapping[str, Any],
    scorer: Scorer[Any],
    options: SharedOptions,
    baseline: SavedTable | None = None,
    may_stand_alone: bool = False,
) -> Evaluation:
    """If it `may_stand_alone`, one system is spared the `comparison_gates`, and the caller must answer for that."""
    as_read = _read(inputs, scorer, options, baseline, may_stand_alone)
    job, ledger = _score_records(as_read)
    accounts, advice = _account_for_rows(job, ledger)
    context, plan = _plan(job, ledger)
    scores, *costs = _estimate(job, accounts, context)
    keeper, gates = _test_gates(job, plan, scores, costs)
    notes = _notes(job, plan, scores, costs, advice)
    report = _report(command, job, [scores, *costs], gates, notes)
    report = _with_winners(report, job, scores)
    report = _with_review(report, as_read)
    report = _with_evidence(report, job, scores)
    return _evaluation(report, job, scores, keeper)


def _read(
    inputs: Mapping[str, Any],
    scorer: Scorer[Any],
    options: SharedOptions,
    baseline: SavedTable | None,
    may_stand_alone: bool,
) -> _Job:
    if not inputs:
        raise InputError("there is nothing to score", "Give a file.")
    # A slip in these should show before a long file is read.
    settings = Settings(options.resamples, options.confidence, options.seed, options.method)
    for expression in options.require:
        parse_condition(expression)
    dataset = read(inputs, scorer, options, baseline)
    check_hidden(dataset.todays_streams, may_stand_alone)
    if options.unpaired and len(dataset.runs) < 2 and not may_stand_alone:
        raise InputError("--unpaired needs two systems to compare", "Give a second file, or --system COLUMN.")
    detected = {found.option: found.value for found in dataset.detected if found.option in vars(options)}
    stands_alone = may_stand_alone and len(dataset.runs) == 1
    return _Job(with_todays_weights(dataset, options), replace(options, **detected), settings, stands_alone)


def _score_records(job: _Job) -> tuple[_Job, Ledger]:
    """Only the scores can show that repeats of one input go together, and are therefore clusters."""
    ledger = Ledger.of(job.dataset, job.options)
    column = job.dataset.runs[-1].stream.input_column
    if column and (clustered := with_repeats_as_clusters(job.dataset, ledger)):
        job = replace(job, dataset=clustered, options=replace(job.options, cluster=str(column)))
        ledger = Ledger.of(job.dataset, job.options)
    return job, ledger


def _account_for_rows(job: _Job, ledger: Ledger) -> tuple[list[RowAccount], ReplyAdvice]:
    accounts = [RowAccount(run, ledger) for run in job.dataset.runs]
    advice = ReplyAdvice(job.dataset, ledger)
    for account in accounts:
        refuse_unscorable(account, advice)
    return accounts, advice


def _plan(job: _Job, ledger: Ledger) -> tuple[Context, GatePlan]:
    if job.options.split == "test":
        refuse_slices_of_single_items(job.dataset)
    context = context_of(job.dataset, ledger, job.options, job.settings)
    plan = GatePlan.of(job.options, context, skips_comparisons=job.stands_alone)
    context = replace(context, gated_in_slices=plan.metrics_in_slices(context))
    for measure in picked(context.all_measures, context.slice_metrics) if job.options.by else ():
        if isinstance(measure, Estimator) and measure.instead_of_slices:
            cause = f"--by has no sound {measure.metric.name} for a slice with these options"
            raise InputError(cause, measure.instead_of_slices)
    return context, plan


def _estimate(job: _Job, accounts: Sequence[RowAccount], context: Context) -> list[Scores]:
    """The kind's scores, and then each cost's."""
    scores = Scores.of(accounts, context, CoverageCheck(job.dataset, context))
    costs = [scores_of_cost(column, job.dataset, context) for column in job.dataset.costs]
    if job.options.within is not None and job.options.invalid != "skip":
        refuse_missing_costs(job.dataset.costs[0], costs[0])
    return [scores, *costs]


def _test_gates(
    job: _Job, plan: GatePlan, scores: Scores, costs: Sequence[Scores]
) -> tuple[Gatekeeper, list[GateResult]]:
    check = CoverageCheck(job.dataset, scores.context)
    incomplete = {run.name: check.of_run(run) for run in job.dataset.todays_runs}

    def keeper_of(own: Scores) -> Gatekeeper:
        # What makes the run partial fails a gate on a cost too.
        standings = replace(own.standings, coverage=scores.standings.coverage)
        return Gatekeeper(own.context, own.systems, standings, job.dataset, incomplete, job.options.allow_partial)

    keeper = keeper_of(scores)
    return keeper, plan.outcomes(keeper, list(map(keeper_of, costs)))


def _notes(job: _Job, plan: GatePlan, scores: Scores, costs: Sequence[Scores], advice: ReplyAdvice) -> list[Note]:
    notes = notes_on(scores.systems, scores.standings, scores.context, advice, plan.no_regression)
    for column, cost in zip(job.dataset.costs, costs, strict=True):
        notes += cost_notes(column, cost)
    return list(dict.fromkeys(notes))


def _report(command: str, job: _Job, every: Sequence[Scores], gates: list[GateResult], notes: list[Note]) -> Report:
    context, (systems, comparisons) = every[0].context, side_by_side(every)
    replies = job.dataset.scorer.replies
    settings = _settings(job.dataset, context, job.options) | (replies.settings if replies else {})
    metrics = context.metrics | {metric.name: metric for cost in every[1:] for metric in cost.context.headline}
    return Report(command, settings, context.headline_names, systems, comparisons, gates, notes, _metrics=metrics)


def _with_winners(report: Report, job: _Job, scores: Scores) -> Report:
    context, standings, count = scores.context, scores.standings, len(scores.systems)
    found = list(leaders(scores.systems, standings.comparisons, context)) if count > 2 else []
    costs = [name for name, metric in report._metrics.items() if metric.is_cost]
    beaten = beaten_by(report.systems, report.comparisons, context.headline, costs) if costs and count > 1 else {}
    systems, choice = [], None
    for system in report.systems:
        ranks = ranks_beside(found, system.name, standings.ranks.get(system.name, {}))
        systems.append(replace(system, ranks=ranks or None, beaten_by=beaten.get(system.name)))
    if job.options.within is not None and not job.stands_alone:
        rivals = Rivals({scored.run.name: scored.run for scored in scores.systems}, context)
        choice = chosen(job.options.within, systems, costs[0], rivals)
    return replace(report, systems=systems, leaders=found, choice=choice)


def _with_review(report: Report, job: _Job) -> Report:
    """Correcting only one system's mistakes flatters it, so the headline is also given without corrections."""
    review = job.dataset.review
    if review and job.dataset.uncorrected:
        uncorrected = with_todays_weights(job.dataset.uncorrected, job.options)
        # The sheets may have mended just what stopped the run.
        with suppress(InputError):
            other, ledger = _score_records(replace(job, dataset=uncorrected))
            context = context_of(replace(other.dataset, slices={}), ledger, other.options, other.settings)
            scores = Scores.of([RowAccount(run, ledger) for run in other.dataset.runs], context)
            review = with_uncorrected(review, scores, report.headline)
    return replace(report, review=review)


def _with_evidence(report: Report, job: _Job, scores: Scores) -> Report:
    if job.options.split == "test":
        return numbers_only(report)
    evidence = RowEvidence(job.dataset.runs, scores.context, scores.standings.pairing)
    if not job.options.why:
        return replace(report, _evidence=evidence)
    from evalstats.analysis.why.explaining import explained

    why, marked = explained(evidence.aligned("--why"))
    return replace(report, why=why, _evidence=replace(evidence, marked=marked))


def _evaluation(report: Report, job: _Job, scores: Scores, keeper: Gatekeeper) -> Evaluation:
    first, today = job.dataset.runs[0], job.dataset.runs[-1]
    return Evaluation(
        report,
        today.rereader,
        [*scores.standings.coverage.shortfalls, *keeper.incomplete[today.name]],
        keeper.regressions(),
        partial(item_outcomes, scores.systems[-1], scores.context),
        first.stream.table if isinstance(first.stream.table, SavedTable) else None,
        scores.standings.coverage.edited,
    )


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
