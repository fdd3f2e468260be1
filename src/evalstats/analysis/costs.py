"""A --cost is scored as a column of numbers would be, beside the kind's own scores and with no say in them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from evalstats.analysis.compare.comparing import Standings, compare
from evalstats.analysis.gates.conditions import Condition
from evalstats.analysis.gates.keeper import Gatekeeper
from evalstats.analysis.units.accounting import RowAccount
from evalstats.analysis.units.context import Context, context_of
from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.systems import Assessment, assess
from evalstats.base.arrays import Floats
from evalstats.base.wording import counted
from evalstats.dataset.encode.runs import Dataset
from evalstats.kinds.contract.scorecard import Part, Scorecard
from evalstats.kinds.contract.scorer import Records
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code, Note
from evalstats.model.results import Comparison, GateResult, System
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED
from evalstats.stats.core.measures import Measure, Ratio

Holder = TypeVar("Holder", System, Comparison)
# In place of the cost of a row that the kind skips.
_SKIPPED = -1.0


class _CostCard(Scorecard):
    def __init__(self, column: str, records: Records) -> None:
        super().__init__()
        costs = np.array(records.values, dtype=float)
        status = np.select([np.isnan(costs), costs == _SKIPPED], [MISSING, UNASKED], ANSWERED)
        meaning = "The mean cost of an item, or with attempts of one attempt."
        metric = Metric(name_of("cost", column), meaning, "number", None, -1, is_cost=True, at_least=0.0)
        total, items = self.sums.add(np.where(status == ANSWERED, costs, 0)), self.sums.add(status == ANSWERED)
        self.parts = [Part(Ratio(metric, total, items, "mean"), status, "", invalid_is_wrong=False)]
        self.headline = [metric.name]

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield self.parts[0].mean


@dataclass(frozen=True)
class Cost:
    column: str
    context: Context
    systems: list[Assessment]
    standings: Standings

    @property
    def metric(self) -> Metric:
        return self.context.headline[0]

    def refuse_gaps(self) -> None:
        for scored in (it for it in self.systems if it.account.rows.missing):
            rows = counted(scored.account.rows.missing, "row")
            cause = f"--within can't tell what {scored.run.name} costs: it has {rows} without a value for {self.column}"
            raise scored.run.origin.error(cause, "Fill those in, or give --invalid skip to go by the others.")

    def notes(self) -> Iterator[Note]:
        for scored in self.systems:
            if missing := scored.account.rows.missing:
                whose = f"{scored.run.name}: " if len(self.systems) > 1 else ""
                where = scored.account.where(self.context.ledger.has_invalid)
                message = f"{whose}{counted(missing, 'row')} without a value for {self.column} ({where})"
                yield Code.MISSING_COSTS.note(f"{message}, left out of {self.metric.name}.")


def costs_of(dataset: Dataset, context: Context) -> Iterator[Cost]:
    options = replace(context.ledger.records.options, headline=None, k=None)
    is_asked = context.ledger.is_asked
    for place, column in enumerate(dataset.costs):
        own = [
            np.where(is_asked[run.records], run.costs[:, place], _SKIPPED)
            for run in dataset.runs
            if run.costs is not None
        ]
        for run, costs in zip(dataset.runs, own, strict=True):
            if not (costs >= 0).any():
                raise run.origin.error(
                    f"{run.name} has no value for --cost {column}", "Fill it in, with 0 if it is free."
                )
        values, codes = np.unique(np.concatenate(own), return_inverse=True)
        parts = np.split(codes, np.cumsum([*map(len, own)])[:-1])
        runs = [replace(run, records=part) for run, part in zip(dataset.runs, parts, strict=True)]
        costed = replace(dataset, runs=runs, records=values.tolist())
        ledger = Ledger(costed, partial(_CostCard, column), options)
        own_context = context_of(costed, ledger, options, context.settings)
        systems = [assess(RowAccount(run, ledger), own_context) for run in runs]
        yield Cost(column, own_context, systems, compare(systems, own_context))


def is_about_a_cost(condition: Condition, context: Context) -> bool:
    stem = condition.name.casefold().partition("[")[0]
    return stem == "cost" and not any(name.startswith("cost") for name in context.metrics)


def cost_gate(condition: Condition, costs: Sequence[Cost], keeper: Gatekeeper) -> GateResult:
    """What makes the run partial fails it too."""
    by_name, outcomes = {cost.metric.name: cost for cost in costs}, []
    names = condition.names_among(by_name)
    for name, cost in ((name, by_name[name]) for name in names):
        standings = replace(cost.standings, coverage=keeper.standings.coverage)
        own = replace(keeper, context=cost.context, systems=cost.systems, standings=standings)
        outcome = own.check(replace(condition, name=name))
        outcomes.append(
            replace(outcome, reason=f"{name}: {outcome.reason}") if outcome.reason and names[1:] else outcome
        )
    return min(outcomes, key=lambda outcome: outcome.passed)


def with_results_of(holder: Holder, others: Sequence[Holder]) -> Holder:
    """A system or a comparison with the costs' results among its own."""
    metrics: dict[str, Any] = dict(holder.metrics)
    slices_by: Mapping[str, Any] = {
        column: {value: dict(results) for value, results in slices.items()}
        for column, slices in holder.slices_by.items()
    }
    for other in others:
        metrics |= other.metrics
        for column, slices in slices_by.items():
            for value, results in slices.items():
                results |= other.slices_by.get(column, {}).get(value, {})
    return replace(holder, metrics=metrics, slices_by=dict(slices_by)) if others else holder
