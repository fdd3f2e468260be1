"""One system's part of the report: what became of its rows, and its results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evalstats.analysis.units.context import Context
from evalstats.analysis.units.items import Items
from evalstats.analysis.units.ledger import Ledger
from evalstats.base import progress
from evalstats.base.arrays import Bools, Ints
from evalstats.base.errors import about_file
from evalstats.base.wording import places
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.encode.runs import Run, counts_by_code
from evalstats.dataset.joining import NO_ROW
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import SystemRows
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult, Result, Rows, System
from evalstats.model.statuses import MISSING, UNASKED, UNMATCHED
from evalstats.stats.core.tally import Tally
from evalstats.stats.samples import estimates
from evalstats.stats.strata import Strata

_LINES_SHOWN = 3
_SEARCH_SLAB = 2**18


class RowAccount:
    """How many of a run's rows were scored, skipped, missing and unmatched."""

    def __init__(self, run: Run, ledger: Ledger) -> None:
        self.run, self.ledger, self.counts = run, ledger, run.record_counts(len(ledger.status))
        read, scored = int(self.counts.sum()) + run.left_out.total(), self.count(ledger.is_scored)
        missing, unmatched = (self.count((ledger.status == what).sum(axis=1)) for what in (MISSING, UNMATCHED))
        self.rows = Rows(read, scored, read - scored, missing, unmatched)
        # For each part, the invalid answers that it leaves out without having been told to.
        self.left_out = (self.counts @ ledger.is_invalid) * (~ledger.counts_as_wrong & (ledger.policy != "skip"))

    def count(self, by_record: Bools | Ints) -> int:
        return int(self.counts @ by_record)

    def headline_details(self, headline: Sequence[Metric]) -> dict[str, dict[str, int]]:
        """Where any of the headline's answers are invalid: how many it has, are invalid, and were left out."""
        ledger, found = self.ledger, Counter[str]()
        for place in {ledger.part_of(metric) for metric in headline}:
            counts = ~ledger.parts[place].is_aside
            invalid = self.count(ledger.is_invalid[:, place] & counts)
            total = self.count((ledger.status[:, place] != UNASKED) & counts)
            found.update(total=total, invalid=invalid, left_out=0 if ledger.counts_as_wrong[place] else invalid)
        return {"headline_answers": dict(found)} if found["invalid"] else {}

    def where(self, records: Bools) -> str:
        rows = np.flatnonzero(records[self.run.records])
        lines = [line for line in self.run.lines(rows[:_LINES_SHOWN]) if line]
        # A list of attempts is several rows on one line.
        distinct = list({str(line): line for line in lines}.values())
        return (
            places(self.run.origin.unit, distinct, len(rows) - len(lines) + len(distinct))
            if lines
            else "gold with no row in the file"
        )


def first_lines(run: Run, groups: Ints) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    groups = groups.copy()
    # A group drops out of the search once it has its lines, so later slabs cost little.
    for start in range(0, len(run), _SEARCH_SLAB):
        of_row = groups[run.records[start : start + _SEARCH_SLAB]]
        rows = np.flatnonzero(of_row >= 0)
        rows = rows[np.argsort(of_row[rows], kind="stable")]
        rows = rows[np.arange(len(rows)) - np.searchsorted(of_row[rows], of_row[rows]) < _LINES_SHOWN]
        for group, line in zip(of_row[rows].tolist(), run.lines(start + rows), strict=True):
            if line and len(found.setdefault(group, [])) < _LINES_SHOWN:
                found[group].append(line)
        groups[np.isin(groups, [group for group, lines in found.items() if len(lines) == _LINES_SHOWN])] = -1
    return found


@dataclass(frozen=True)
class ScoredSystem:
    """One system's results, and what they came from."""

    run: Run
    items: Items
    sample: Tally
    account: RowAccount
    system: System
    description: Description


def score_system(account: RowAccount, context: Context) -> ScoredSystem:
    run, ledger, settings = account.run, context.ledger, context.settings
    items = context.item_maker.items(run)
    sample = items.sample()
    results = ledger.in_order(estimates(sample, context.item_maker.measures(sample.totals), settings))
    rows_per_unit = 1.0 if sample.design.has_single_rows else max(account.rows.scored / sample.units, 1.0)
    totals = ledger.features.T @ account.counts
    weights = run.record_weights(len(ledger.status)) * ledger.is_scored
    rows = SystemRows(
        account.counts * ledger.is_scored, weights, totals, sample, rows_per_unit, partial(first_lines, run)
    )
    with about_file(run.origin.name):
        description = ledger.card.describe(rows, settings)
    groups = 0 if items.stratum is None else sample.size if isinstance(sample, Strata) else 1
    details = description.details | _design_details(items, sample, context)
    system = System(
        run.name,
        account.rows,
        results,
        description.confusion,
        details | account.headline_details(context.headline) | _run_details(run, context),
        {column: _slice_results(run, column, context) for column in context.slice_names},
        source=run.origin.name,
        line_unit=run.origin.unit,
        averaged_over=groups,
    )
    return ScoredSystem(run, items, sample, account, system, description)


def _slice_results(run: Run, column: str, context: Context) -> dict[str, dict[str, MetricResult]]:
    slices, parts = {}, context.slices(run, column)
    for done, (value, part) in enumerate(parts.items()):
        progress.announce("Scoring slices", done / len(parts))
        sample = context.item_maker.items(part).sample()
        if any(sample.totals[part.counted] for part in context.ledger.parts):
            slices[value] = estimates(sample, context.measures(sample.totals, context.slice_metrics), context.settings)
    return in_their_order(slices, column, context)


def in_their_order(
    slices: Mapping[str, dict[str, Result]], column: str, context: Context
) -> dict[str, dict[str, Result]]:
    """Ranges and periods have their own. Other slices come weakest first."""
    if column in context.slices_in_order:
        return {value: slices[value] for value in context.slice_names[column] if value in slices}
    metric = context.headline[0]

    def item_score(value: str) -> tuple[float, str]:
        result = slices[value][metric.name]
        return (np.inf if result.point_estimate is None or not result.n else metric.sign * result.point_estimate), value

    return {value: slices[value] for value in sorted(slices, key=item_score)}


def _run_details(run: Run, context: Context) -> dict[str, Any]:
    """With --runs, each headline metric in each whole run, and their standard deviation."""
    if run.seed is None:
        return {}
    values: dict[str, dict[str, float]] = {name: {} for name in context.headline_names}
    for code, part in run.split(run.seed).items():
        sample = context.item_maker.items(part).sample()
        quick = replace(context.settings, n_resamples=1)
        results = estimates(sample, context.measures(sample.totals, context.headline_names), quick)
        for name, own in values.items():
            if (
                context.seeds[code] != NO_ROW
                and results[name].n
                and (value := results[name].point_estimate) is not None
            ):
                own[context.seeds[code]] = value
    spreads = {name: float(np.std([*own.values()], ddof=1)) if len(own) > 1 else None for name, own in values.items()}
    return {"runs": {name: {"values": own, "sd": spreads[name]} for name, own in values.items()}}


def _design_details(items: Items, sample: Tally, context: Context) -> dict[str, Any]:
    details: dict[str, Any] = {"clusters": sample.units} if sample.design.clustered else {}
    if items.weights is not None:
        size = counts_by_code(items.outcomes, items.counts, items.features.shape[0]) @ items.is_counted
        details["weights"] = {"items": int(size), "effective_n": float(size / sample.design.unevenness)}
    if items.is_averaged:
        part = context.ledger.parts[context.deciding_parts[0]]
        values, counts = items.column(part.item_score)[items.outcomes], items.column(part.counted)[items.outcomes]
        details["attempts"] = {"items": int(np.count_nonzero(counts))}
        if part.is_pass_fail:
            details["attempts"]["flipping"] = int(((values > 0) & (values < 1)).sum())
    return details


class ItemOutcomes(NamedTuple):
    """How each item of a run did, for a history."""

    ids: list[str]
    # For each part that a headline metric is about, by its name: each item's score, or None where it doesn't count.
    item_scores: dict[str, list[float | None]]
    # The parts whose items pass or fail, and 1 or 0 for the score of a pass.
    passing: dict[str, int]


def item_outcomes(scored: ScoredSystem, context: Context) -> ItemOutcomes:
    run, ledger, stream = scored.run, context.ledger, scored.run.stream
    if stream.options.split == "test":
        return ItemOutcomes([], {}, {})
    own = ledger.own_item_scores(run)
    items = scored.items if own is None else context.item_maker.items(run, own)
    ids = [str(place) for place in range(1, len(items.outcomes) + 1)]
    if stream.binding.id_roles:
        texts = [text for batch in stream.batches() for text in batch.ids(stream.binding.id_roles)]
        rows = run.origin_rows(np.arange(len(run)) if items.rows is None else items.rows)
        ids = [shown_id(texts[row]) for row in rows.tolist()]
    order = sorted(range(len(ids)), key=lambda place: (len(ids[place]), ids[place]))
    item_scores, passing = {}, dict[str, int]()
    for part in (ledger.parts[place] for place in dict.fromkeys(map(ledger.part_of, context.headline))):
        values, counts = (
            items.column(column)[items.outcomes[order]].tolist() for column in (part.item_score, part.counted)
        )
        rounded = (int(value) if value.is_integer() else float(f"{value:.6g}") for value in values)
        item_scores[part.metric.part] = [value if count else None for value, count in zip(rounded, counts, strict=True)]
        passing |= dict.fromkeys([part.metric.part] * part.is_pass_fail, int(part.metric.direction >= 0))
    return ItemOutcomes([ids[place] for place in order], item_scores, passing)
