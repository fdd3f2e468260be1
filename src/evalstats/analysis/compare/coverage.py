"""Counts what a comparison really compared, against what it was meant to: everything that the first run has.

Gates and saves go by the counts. The reasons only word the messages.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from evalstats.analysis.compare.pairing import Pairing, Side, weights_differ
from evalstats.analysis.units.context import Context
from evalstats.base.arrays import Bools, Ints, Sparse
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.codes import Codebook
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.encode.stream import LeftOut
from evalstats.dataset.same_items import ONE_EDIT_IN
from evalstats.kinds.contract.kind import CheckPoints
from evalstats.model.roles import Purpose
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import UNASKED
from evalstats.stats.core.tally import matrix_of

# An item whose share of the weight has moved by more than this factor is no longer the same part of the test.
_WEIGHT_FACTOR = 2
# Answers go missing by luck too. A rise of this many standard errors comes about once in 200 runs.
_BEYOND_LUCK = 2.58


class Reason(Enum):
    ABSENT = auto()
    NO_GOLD = auto()
    FEWER_ATTEMPTS = auto()
    FEWER_RATINGS = auto()
    OTHER_CHECKS = auto()
    OTHER_POINTS = auto()
    REWORDED = auto()
    CORRECTED = auto()
    REWEIGHTED = auto()
    ADDED = auto()
    LEFT_OUT = auto()
    SHRUNK = auto()
    CUT_SHORT = auto()


_CLAUSES = {
    Reason.ABSENT: "{run} lacks {items} of {owner}",
    Reason.NO_GOLD: "{run} has no gold or score for {items} of {owner}",
    Reason.FEWER_ATTEMPTS: "{run} has fewer attempts at {items}",
    Reason.FEWER_RATINGS: "{run} has lost ratings of {items}",
    Reason.OTHER_CHECKS: "the criteria that apply have changed for {items}",
    Reason.OTHER_POINTS: "the points of the criteria have changed for {items}",
    Reason.REWORDED: "the input has changed for {items}",
    Reason.CORRECTED: "gold has changed for {items}",
    Reason.REWEIGHTED: "the share of the weight has more than halved or doubled for {items}",
    Reason.ADDED: "{run} has {items} that {owner} lacks",
}


class Gap(NamedTuple):
    """Some items in which two runs are not the same test."""

    reason: Reason
    clause: str
    # The first few, for a message.
    ids: str


class Shortfall(NamedTuple):
    """Why no gate can pass."""

    reason: Reason
    clause: str
    # Whether the test itself was edited since the baseline, which allow-partial doesn't excuse.
    needs_accept: bool = False


@dataclass
class Coverage:
    gaps: list[Gap] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
    # How many of the baseline's items were edited, where a heavy item stands for several.
    edited: int = 0


@dataclass(frozen=True)
class CoverageCheck:
    dataset: Dataset
    context: Context

    def of_run(self, run: Run) -> list[Shortfall]:
        """What one run lacks by its own account."""
        if run.stream.table.profile.partial:
            return [Shortfall(Reason.CUT_SHORT, f"the run of {run.name} is partial")]
        reading, ledger = self.dataset.scorer.reading, self.context.ledger
        # People grade a sample, and a gold file may cover one.
        if not run.stream.binding.roles(Purpose.GOLD) or reading.gold_grades_replies or reading.has_checks:
            return []
        parts = [ledger.part_of(metric) for metric in self.context.headline]
        counts = run.record_counts(len(ledger.status))
        lacking = int(counts @ (ledger.status[:, parts] == UNASKED).all(axis=1))
        clause = f"{run.name} has no gold in {lacking:,} of its {counted(counts.sum(), 'row')}"
        return [Shortfall(Reason.NO_GOLD, clause)] if 2 * lacking > counts.sum() else []

    def of_samples(self, first: Run, second: Run) -> Coverage:
        """A separate sample may be smaller than its baseline. At under half the size, any drop would pass."""
        ledger, shortfalls = self.context.ledger, list(self._left_out(first, second))
        before, now = (int(run.record_counts(len(ledger.status)) @ ledger.is_scored) for run in (first, second))
        if self.dataset.baseline and 2 * now < before:
            clause = f"the run has {counted(now, 'scored row')}, under half of the baseline's {before:,}"
            shortfalls.append(Shortfall(Reason.SHRUNK, clause))
        return Coverage([], shortfalls)

    def of_pair(self, pairing: Pairing) -> Coverage:
        first, second, found = pairing.first, pairing.second, Coverage()
        is_the_only_pair = len(self.dataset.runs) == 2
        if pairing.has_every_item and not is_the_only_pair:
            return found
        lacking = self._lacking(first, second, pairing.first_items, pairing.second_items)
        if is_the_only_pair:
            lacking |= self._with_fewer_answers(first, second.run)
        self._add(found, first, second.run, lacking)
        surplus = self._lacking(second, first, pairing.second_items, pairing.first_items)
        if self.dataset.baseline:
            found.gaps += self._gaps(second, first.run, {Reason.ADDED: surplus[Reason.ABSENT]})
            for reason in (LeftOut.WHERE, LeftOut.SPLIT):
                if left_out := first.run.left_out[reason]:
                    clause = f"{reason.value} now leaves out {counted(left_out, 'row')} of the baseline"
                    found.shortfalls.append(Shortfall(Reason.ABSENT, clause))
        else:
            self._add(found, second, first.run, surplus)
        self._add_edits(found, first, second.run, np.asarray(~np.any([*lacking.values()], axis=0)))
        if is_the_only_pair:
            shared = second.run if pairing.has_every_item else second.run.with_ids(first.ids)
            found.shortfalls += self._left_out(first.run, shared)
        return found

    def _lacking(self, owner: Side, other: Side, items: Ints, partners: Ints) -> dict[Reason, Bools]:
        """The owner's items that count in a part of the score in which the other run has nothing to compare."""
        ledger = self.context.ledger
        is_owed = owner.counted[owner.items.outcomes]
        is_owed[items] &= ~other.counted[other.items.outcomes[partners]]
        for part in np.flatnonzero(is_owed[items].any(axis=0)).tolist():
            # An answer that was left out as invalid is counted by `_left_out`.
            assert other.run.ids is not None
            is_owed[:, part] &= ~np.isin(owner.ids, other.run.ids[ledger.is_invalid[other.run.records, part]])
        is_lacking, is_shared = np.asarray(is_owed.any(axis=1)), np.zeros(len(is_owed), dtype=bool)
        is_shared[items] = True
        if len(reworded := self.dataset.reworded):
            is_lacking &= ~np.isin(owner.ids, [reworded, -reworded])
        return {Reason.ABSENT: is_lacking & ~is_shared, Reason.NO_GOLD: is_lacking & is_shared}

    def _with_fewer_answers(self, first: Side, second: Run) -> dict[Reason, Bools]:
        """The first side's items that have fewer attempts or ratings in the second run, or other checks."""
        reading, has_attempts = self.dataset.scorer.reading, self.dataset.has_attempts
        if not (has_attempts or reading.has_ratings or reading.has_checks):
            return {}
        assert second.ids is not None
        records, sources = self.context.ledger.records.values, Codebook()
        pieces = [
            (at, sources[source]) for at, own in enumerate(records) for source in self.dataset.scorer.evidence_in(own)
        ]
        rows, columns = np.array(pieces, dtype=np.int64).reshape(-1, 2).T
        evidence = matrix_of(rows, columns, 1.0, (len(records), len(sources) + 1))
        before, now = (_by_item(run, first, evidence) for run in (first.run, second))
        is_shared, is_worth = (
            np.isin(first.ids, second.ids),
            np.array([type(source) is CheckPoints for source in [*sources, None]]),
        )
        fewer = Reason.FEWER_RATINGS if reading.has_ratings else Reason.FEWER_ATTEMPTS
        if not reading.has_checks:
            return {fewer: is_shared & _any(before > now)}
        # Every row is one piece of evidence itself. With no other it is a missing answer, which counts as wrong.
        other_checks = _differ(before[:, ~is_worth], now[:, ~is_worth], has_attempts, at_least=2)
        other_points = _differ(before[:, is_worth], now[:, is_worth], has_attempts, at_least=1) & ~other_checks
        has_fewer = is_shared & _any(before[:, ~is_worth] > now[:, ~is_worth]) & ~other_checks & has_attempts
        return {Reason.OTHER_CHECKS: other_checks, Reason.OTHER_POINTS: other_points, fewer: has_fewer}

    def _add(self, found: Coverage, owner: Side, run: Run, lacking: Mapping[Reason, Bools]) -> None:
        """The rule: an item that wasn't compared in full, for whatever reason, makes the run partial."""
        for gap in self._gaps(owner, run, lacking):
            found.gaps.append(gap)
            needs_accept = gap.reason is Reason.OTHER_POINTS and self.dataset.baseline is not None
            found.shortfalls.append(Shortfall(gap.reason, gap.clause, needs_accept))

    def _add_edits(self, found: Coverage, first: Side, second: Run, is_whole: Bools) -> None:
        """The one allowance: a few items may have been edited since someone last accepted a run."""
        baseline = self.dataset.baseline
        edits = {Reason.REWORDED: self.dataset.reworded}
        edits |= {Reason.CORRECTED: baseline.corrected, Reason.REWEIGHTED: baseline.reweighted} if baseline else {}
        is_edited = {reason: is_whole & np.isin(first.ids, ids) for reason, ids in edits.items() if len(ids)}
        if not (gaps := self._gaps(first, second, is_edited)):
            return
        found.gaps += gaps
        is_any, size = np.any([*is_edited.values()], axis=0), first.size(np.arange(len(first.ids)))
        found.edited = first.size(np.flatnonzero(is_any))
        if first.items.weights is not None:
            weights = np.nan_to_num(first.items.weights)
            found.edited = max(found.edited, int(size * weights[is_any].sum() / weights.sum()))
        edited_before = baseline.edited_before if baseline else 0
        if ONE_EDIT_IN * (found.edited + edited_before) > size:
            clause = f"{' and '.join(gap.clause for gap in gaps)}, which"
            if ONE_EDIT_IN * found.edited <= size:
                clause += f" with the {edited_before:,} that were edited since a run was last accepted"
            clause += f" is more than one in {ONE_EDIT_IN} of {self._name(first.run)}'s {size:,}"
            clause += "" if first.items.weights is None else ", by weight"
            found.shortfalls.append(Shortfall(gaps[0].reason, clause, needs_accept=baseline is not None))

    def _left_out(self, first: Run, second: Run) -> Iterator[Shortfall]:
        """Answers that are left out as invalid come and go by luck, but mustn't clearly grow in number."""
        ledger = self.context.ledger
        for part in {ledger.part_of(metric) for metric in self.context.headline}:
            if ledger.counts_as_wrong[part] or not ledger.is_invalid[:, part].any():
                continue
            counts = np.array([run.record_counts(len(ledger.status)) for run in (first, second)])
            asked, invalid = counts @ (ledger.status[:, part] != UNASKED), counts @ ledger.is_invalid[:, part]
            if not asked.all():
                continue
            rise, pooled = invalid[1] / asked[1] - invalid[0] / asked[0], invalid.sum() / asked.sum()
            if rise > max(1 / ONE_EDIT_IN, _BEYOND_LUCK * math.sqrt(pooled * (1 - pooled) * (1 / asked).sum())):
                clause = f"{self._name(second)} leaves out {invalid[1]:,} of {counted(asked[1], 'answer')} as invalid"
                yield Shortfall(Reason.LEFT_OUT, f"{clause}, and {self._name(first)} {invalid[0]:,} of {asked[0]:,}")

    def _gaps(self, owner: Side, run: Run, marked: Mapping[Reason, Bools]) -> list[Gap]:
        gaps = []
        for reason, is_marked in marked.items():
            if len(items := np.flatnonzero(is_marked)):
                names = [self._name(run), self._name(owner.run)]
                subject, other = reversed(names) if reason is Reason.ADDED else names
                clause = _CLAUSES[reason].format(run=subject, owner=other, items=counted(owner.size(items), "item"))
                ids = owner.run.id_texts(np.sort(owner.rows(items))[:3])
                gaps.append(Gap(reason, clause, listed([*map(quoted, ids)], 3, len(items))))
        return gaps

    def _name(self, run: Run) -> str:
        if not self.dataset.baseline:
            return run.name
        return "the baseline" if run.origin is self.dataset.runs[0].origin else "the run"


def _by_item(run: Run, side: Side, evidence: Sparse) -> Sparse:
    """For each of the side's items, how much of each piece of evidence the run has."""
    assert run.ids is not None
    rows, (ids, items) = np.flatnonzero(np.isin(run.ids, side.ids)), side.by_id
    counts = 1.0 if run.counts is None else run.counts[rows]
    shape = (len(ids), evidence.shape[0])
    return matrix_of(items[np.searchsorted(ids, run.ids[rows])], run.records[rows], counts, shape) @ evidence


def _any(holds: Sparse) -> Bools:
    return np.asarray(holds.sum(axis=1) > 0)


def _differ(before: Sparse, now: Sparse, has_attempts: bool, at_least: int) -> Bools:
    """The items whose evidence differs, of those that have so many sorts of it on both sides."""
    had, has = before > 0, now > 0
    is_graded = (had.sum(axis=1) >= at_least) & (has.sum(axis=1) >= at_least)
    return np.asarray(is_graded & _any(had != has if has_attempts else before != now))


def with_todays_weights(dataset: Dataset, options: SharedOptions) -> Dataset:
    """The mix of traffic moves, and the question is how both runs do on today's."""
    if dataset.baseline is None or options.unpaired:
        return dataset
    old, new = dataset.runs
    if old.weights is None or new.weights is None or old.ids is None:
        return dataset
    partners, is_shared = old.rows_in(new)
    shared = np.flatnonzero(is_shared & np.isfinite(old.weights * new.weights[partners]))
    before, today = old.weights[shared], new.weights[partners[shared]]
    if not weights_differ(before, today).any():
        return dataset
    weights = old.weights * today.sum() / before.sum()
    has_moved = np.abs(np.log(today / weights[shared])) > math.log(_WEIGHT_FACTOR)
    weights[shared] = today
    baseline = replace(dataset.baseline, reweighted=old.ids[shared[has_moved]], has_other_weights=True)
    return replace(dataset, runs=[replace(old, weights=weights), new], baseline=baseline)
