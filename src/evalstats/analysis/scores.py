"""One set of scores for all systems: the kind's own, or a cost's.

A --cost is scored as a column of numbers would be, so no kind knows of it, and it can't make a row wrong.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from evalstats.analysis.compare.comparing import Standings, compare
from evalstats.analysis.compare.coverage import CoverageCheck
from evalstats.analysis.units.context import Context, context_of
from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.systems import RowAccount, ScoredSystem, score_system
from evalstats.base.arrays import Floats
from evalstats.base.wording import counted
from evalstats.dataset.encode.runs import Dataset
from evalstats.kinds.contract.scorer import Part, Records, Scorecard
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code, Note
from evalstats.model.results import Comparison, Review, System
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED
from evalstats.stats.core.measures import Measure, Ratio

Holder = TypeVar("Holder", System, Comparison)
# In place of the cost of a row that the kind skips.
_SKIPPED = -1.0


@dataclass(frozen=True)
class Scores:
    context: Context
    systems: list[ScoredSystem]
    standings: Standings

    @classmethod
    def of(cls, accounts: Sequence[RowAccount], context: Context, check: CoverageCheck | None = None) -> "Scores":
        systems = [score_system(account, context) for account in accounts]
        return cls(context, systems, compare(systems, context, check))


def side_by_side(every: Sequence[Scores]) -> tuple[list[System], list[Comparison]]:
    """The first set's systems and comparisons, with the results of the other sets among their own."""
    systems = zip(*([scored.system for scored in scores.systems] for scores in every), strict=True)
    comparisons = zip(*(scores.standings.comparisons for scores in every), strict=True)
    return [_joined(*holders) for holders in systems], [_joined(*holders) for holders in comparisons]


def _joined(holder: Holder, *others: Holder) -> Holder:
    for other in others:
        slices_by: Any = {
            column: {value: results | other.slices_by[column].get(value, {}) for value, results in slices.items()}
            for column, slices in holder.slices_by.items()
        }
        holder = replace(holder, metrics=holder.metrics | other.metrics, slices_by=slices_by)
    return holder


def with_uncorrected(review: Review, scores: Scores, headline: Sequence[str]) -> Review:
    """`scores` are those of the rows without the review's corrections and drops."""
    if any(name not in scores.context.headline_names for name in headline):
        return review
    without = {scored.run.name: {name: scored.system.metrics[name] for name in headline} for scored in scores.systems}
    pairs = scores.standings.comparisons
    difference = {name: pairs[0].metrics[name] for name in headline} if len(pairs) == 1 else {}
    return replace(review, without=without, difference_without=difference)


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


def scores_of_cost(column: str, dataset: Dataset, context: Context) -> Scores:
    """`context` is that of the kind's own scores."""
    options, costs = replace(context.ledger.records.options, headline=None, k=None), []
    for run in dataset.runs:
        assert run.costs is not None
        costs.append(
            np.where(context.ledger.is_asked[run.records], run.costs[:, dataset.costs.index(column)], _SKIPPED)
        )
        if not (costs[-1] >= 0).any():
            raise run.origin.error(f"{run.name} has no value for --cost {column}", "Fill it in, with 0 if it is free.")
    values, codes = np.unique(np.concatenate(costs), return_inverse=True)
    parts = np.split(codes, np.cumsum([*map(len, costs)])[:-1])
    runs = [replace(run, records=part) for run, part in zip(dataset.runs, parts, strict=True)]
    dataset = replace(dataset, runs=runs, records=values.tolist())
    ledger = Ledger(dataset, partial(_CostCard, column), options)
    return Scores.of([RowAccount(run, ledger) for run in runs], context_of(dataset, ledger, options, context.settings))


def refuse_missing_costs(column: str, cost: Scores) -> None:
    for scored in cost.systems:
        if missing := scored.account.rows.missing:
            lack = f"it has {counted(missing, 'row')} without a value for {column}"
            cause = f"--within can't tell what {scored.run.name} costs: {lack}"
            raise scored.run.origin.error(cause, "Fill those in, or give --invalid skip to go by the others.")


def cost_notes(column: str, cost: Scores) -> Iterator[Note]:
    for scored in cost.systems:
        if missing := scored.account.rows.missing:
            whose = f"{scored.run.name}: " if len(cost.systems) > 1 else ""
            where = scored.account.where(cost.context.ledger.has_invalid)
            message = f"{whose}{counted(missing, 'row')} without a value for {column} ({where})"
            yield Code.MISSING_COSTS.note(f"{message}, left out of {cost.context.headline[0].name}.")
