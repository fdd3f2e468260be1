"""Why replies are unmatched, and the option that would read them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.systems import Assessment, RowAccount
from evalstats.base.arrays import Bools
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.dataset.encode.encoding import input_of
from evalstats.dataset.encode.runs import Dataset, Origin, Run
from evalstats.dataset.rereading import Rereader
from evalstats.kinds.contract.replies import reply_reducer, without_remarks
from evalstats.kinds.contract.scorer import Scorer
from evalstats.kinds.registry import scorer_of
from evalstats.matching.replies.finders import FINDERS
from evalstats.matching.replies.options import DISAGREEMENT
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Role
from evalstats.model.statuses import ANSWERED, UNMATCHED

_MOST_TRIED = 200


class Trial(NamedTuple):
    """What each --find makes of a run's first unmatched replies."""

    tried: int
    # How many each option reads, best first. Those that read none are left out.
    read: dict[str, int]


@dataclass(frozen=True)
class ReplyAdvice:
    dataset: Dataset
    sources: Mapping[Origin, Rereader]
    ledger: Ledger
    scorer: Scorer[Any]

    def unmatched_by_cause(self, account: RowAccount, place: int) -> dict[str, Bools]:
        """The run's unmatched records, commonest cause first."""
        found: dict[str, Bools] = defaultdict(lambda: np.zeros(len(account.counts), dtype=bool))
        for record in np.flatnonzero((self.ledger.parts[place].status == UNMATCHED) & (account.counts > 0)).tolist():
            found[self.ledger.cause_of(place, record)][record] = True
        return dict(sorted(found.items(), key=lambda entry: (-account.count(entry[1]), entry[0])))

    def rescue(self, account: RowAccount, place: int) -> str:
        """A further sentence on the option that would read a part's unmatched answers, and put fewer at risk."""
        status, (tried, read) = self.ledger.parts[place].status, self.trial(account.run, place)
        unmatched, at_risk = account.count(status == UNMATCHED), account.count(self._is_prose & (status == ANSWERED))
        for option, count in read.items():
            if count * unmatched > at_risk * tried:
                of_which = f"{count:,} of the first {tried:,} unmatched answers"
                return f" {option} would read {of_which if tried < unmatched else counted(count, 'unmatched answer')}."
        return ""

    @cached_property
    def _is_prose(self) -> Bools:
        return self.ledger.marking(lambda remarked: remarked.is_prose)

    def trial(self, run: Run, place: int) -> Trial:
        is_unread = self._is_prose & (self.ledger.parts[place].status == UNMATCHED)
        rows = np.flatnonzero(is_unread[run.records])[:_MOST_TRIED]
        if not len(rows):
            return Trial(0, {})
        source, wanted = self.sources[run.origin], run.origin_rows(rows)
        order = np.argsort(wanted)
        cells = [row.cells for row in source.rows(wanted[order])]
        counts = np.ones(len(rows), dtype=np.int64) if run.counts is None else run.counts[rows[order]]
        read = Counter[str]()
        for finder in FINDERS:
            # An option that wasn't given must not stop the run.
            with suppress(InputError):
                if finder != self.scorer.kind.find:
                    read[f"--find {finder}"] = int(counts @ self._are_read(finder, source, cells, place))
        return Trial(int(counts.sum()), dict((+read).most_common()))

    def _are_read(self, finder: str, source: Rereader, rows: list[dict[Role, Any]], place: int) -> Bools:
        """Only the kind knows whether an answer fits. A few of the run's own records show it the labels."""
        ledger, scorer = self.ledger, scorer_of(replace(self.scorer.kind, extract=None, find=finder))
        reduce = reply_reducer(scorer, input_of(source.stream).columns)
        found, _ = without_remarks([reduce(*cells.values()) for cells in rows])
        answered = np.flatnonzero(ledger.parts[place].status == ANSWERED)[:_MOST_TRIED].tolist()
        values = found + [ledger.records.values[record] for record in answered]
        card = scorer.score(replace(ledger.records, values=values, counts=np.ones(len(values), int), weights=None))
        name = ledger.parts[place].metric.part
        part = next((part for part in card.parts if part.metric.part == name), None)
        # A number in prose is no rescue for a column of verdicts.
        if part is None or (answered and part.is_pass_fail != ledger.parts[place].is_pass_fail):
            return np.zeros(len(found), dtype=bool)
        return np.asarray((part.status == ANSWERED) & ~part.is_doubtful)[: len(found)]

    def notes(self, account: RowAccount) -> list[Note]:
        is_cut_off = self.ledger.marking(lambda remarked: remarked.is_cut_off) & self.ledger.has_invalid
        if not (count := account.count(is_cut_off)):
            return []
        message = f"{counted(count, 'reply was', 'replies were')} cut off while reasoning"
        remedy = "which leaves no answer. Allow the model more tokens."
        return [Code.CUT_OFF_REPLIES.note(f"{message} ({account.where(is_cut_off)}), {remedy}")]


def detection_notes(dataset: Dataset, systems: Sequence[Assessment]) -> Iterator[Note]:
    """A line for each option that was applied unasked, unless it changed nothing."""
    systems = systems[1:] if dataset.baseline else systems
    replies = counted(sum(scored.account.rows.scored for scored in systems), "reply", "replies")
    for found in dataset.detected:
        counts = ""
        if found.option == "find":
            ledger = systems[0].account.ledger
            is_needed = ledger.marking(lambda remarked: remarked.needed_finder)
            if not any(remarked.needed_finder or remarked.causes for remarked in ledger.remarked.values()):
                continue
            counts = f", which {sum(scored.account.count(is_needed) for scored in systems):,} of {replies} needed"
        elif found.option in systems[0].description.needing:
            needed = sum(scored.description.needing[found.option] for scored in systems)
            counts = f", which {needed:,} of {replies} needed"
        yield Code.DETECTED.note(f"{found.because}, so {found.words} was applied{counts}. --no-detect turns that off.")


def refuse_unread_replies(account: RowAccount, advice: ReplyAdvice) -> None:
    """Stops where most replies are unread and an option would read them. A run that is merely bad is scored."""
    run, reader = account.run, advice.scorer.replies
    if reader is None or advice.ledger.records.options.no_detect:
        return
    for place, part in enumerate(advice.ledger.parts):
        unmatched = account.count(part.status == UNMATCHED)
        replies = unmatched + account.count(part.status == ANSWERED)
        if 2 * unmatched <= replies:
            continue
        of_system = f" of {run.name}" if len(advice.dataset.runs) > len(advice.sources) else ""
        disagree = advice.unmatched_by_cause(account, place).get(DISAGREEMENT)
        if disagree is not None and 2 * (count := account.count(disagree)) > unmatched:
            where = f"in {count:,} of {counted(replies, 'reply', 'replies')}{of_system} ({account.where(disagree)})"
            remedy = "Give --pick first if the model runs on after its answer, or --pick last if it corrects itself."
            raise run.origin.error(f"{where}, an opening answer and a later one disagree", remedy)
        if reader.options.says_where_the_answer_is:
            continue
        tried, read = advice.trial(run, place)
        if options := [option for option, count in read.items() if 2 * count > max(tried, min(unmatched, _MOST_TRIED))]:
            cause = f"{unmatched:,} of {counted(replies, 'reply', 'replies')}{of_system} can't be read as they stand"
            remedy = f"Give {' or '.join(options)}, which reads most of them, or --extract REGEX."
            remedy += " To score them as they are, give --no-detect."
            raise run.origin.error(f"{cause} ({account.where(part.status == UNMATCHED)})", remedy)
