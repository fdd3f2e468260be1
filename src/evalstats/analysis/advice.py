"""Why replies are unmatched and which option would read them, and the refusal of rows that can't be scored."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.systems import RowAccount
from evalstats.base.arrays import Bools
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted, quoted
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.encode.encoding import input_of
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.kinds.contract.replies import reply_reducer, without_remarks
from evalstats.kinds.contract.scorer import Part
from evalstats.kinds.registry import scorer_of
from evalstats.matching.replies.finders import FINDERS
from evalstats.matching.replies.options import DISAGREEMENT
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import ANSWERED, NOT_FOUND, UNMATCHED

_MOST_TRIED = 200


class Trial(NamedTuple):
    """What each --find makes of a run's first unmatched replies."""

    tried: int
    # How many each option reads, best first. Those that read none are left out.
    read: dict[str, int]


@dataclass(frozen=True)
class ReplyAdvice:
    dataset: Dataset
    ledger: Ledger

    @property
    def has_systems_in_one_input(self) -> bool:
        """An error must then name the system, and not just the file."""
        return len(self.dataset.runs) > len({run.origin for run in self.dataset.runs})

    def unmatched_by_cause(self, account: RowAccount, place: int) -> dict[str, Bools]:
        """The run's unmatched records, commonest cause first."""
        found: dict[str, Bools] = defaultdict(lambda: np.zeros(len(account.counts), dtype=bool))
        for record in np.flatnonzero((self.ledger.parts[place].status == UNMATCHED) & (account.counts > 0)).tolist():
            found[self.ledger.cause_of(place, record)][record] = True
        return dict(sorted(found.items(), key=lambda entry: (-account.count(entry[1]), entry[0])))

    def unmatched_text(self, part: Part, record: int) -> str:
        text = (part.text_of(record) or "").removeprefix(NOT_FOUND)
        return str(Hider(self.ledger.records.options.hide).cell(text))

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
        wanted = run.origin_rows(rows)
        order = np.argsort(wanted)
        cells = [row.cells for row in run.rereader.rows(wanted[order])]
        counts = np.ones(len(rows), dtype=np.int64) if run.counts is None else run.counts[rows[order]]
        read = Counter[str]()
        for finder in FINDERS:
            # An option that wasn't given must not stop the run.
            with suppress(InputError):
                if finder != self.dataset.scorer.kind.find:
                    read[f"--find {finder}"] = int(counts @ self._are_read(finder, run, cells, place))
        return Trial(int(counts.sum()), dict((+read).most_common()))

    def _are_read(self, finder: str, run: Run, rows: list[dict[Role, Any]], place: int) -> Bools:
        """Only the kind knows whether an answer fits. A few of the run's own records show it the labels."""
        ledger, scorer = self.ledger, scorer_of(replace(self.dataset.scorer.kind, extract=None, find=finder))
        reduce = reply_reducer(scorer, input_of(run.stream).columns)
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


def _refuse_unread_replies(account: RowAccount, advice: ReplyAdvice) -> None:
    """Stops where most replies are unread and an option would read them. A run that is merely bad is scored."""
    run, reader = account.run, advice.dataset.scorer.replies
    if reader is None or advice.ledger.records.options.no_detect:
        return
    for place, part in enumerate(advice.ledger.parts):
        unmatched = account.count(part.status == UNMATCHED)
        replies = unmatched + account.count(part.status == ANSWERED)
        if 2 * unmatched <= replies:
            continue
        of_system = f" of {run.name}" if advice.has_systems_in_one_input else ""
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


def refuse_unscorable(account: RowAccount, advice: ReplyAdvice) -> None:
    _refuse_unread_replies(account, advice)
    run, rows = account.run, account.rows
    is_strict = account.ledger.policy == "error" and account.ledger.is_scored.any()
    if rows.missing + rows.unmatched and is_strict:
        raise _first_invalid(account, advice, "Fix it, or use --invalid wrong or --invalid skip.")
    _refuse_unread_scores(account, advice)
    if rows.missing + rows.unmatched and not rows.scored:
        raise _first_invalid(account, advice, "No row is left to score; is this the right column?")
    if not rows.scored:
        raise run.origin.error(f"no row of {run.name} has gold", "Check the column, or give --gold-file.")


def _refuse_unread_scores(account: RowAccount, advice: ReplyAdvice) -> None:
    """Among several scores an empty one is undefined, unless other systems' verdicts would make it 0."""
    run, ledger = account.run, account.ledger
    unread = [
        place
        for place, part in enumerate(ledger.parts)
        if part.needs_an_answer and not account.count(part.status == ANSWERED)
    ]
    for place in unread:
        part = ledger.parts[place]
        if not (len(unread) == len(ledger.parts) or ledger.counts_as_wrong[place]):
            continue
        stream = run.stream
        answers = [role.name for role in stream.binding.kind_roles if role.purpose is Purpose.ANSWER]
        column = run.origin.columns[role := part.metric.part or answers[0]]
        records = np.flatnonzero(account.counts).tolist()
        record = next((record for record in records if advice.unmatched_text(part, record)), records[0])
        text, cause = advice.unmatched_text(part, record), ledger.cause_of(place, record)
        why = f"which is {cause}" if cause == part.unmatched_means else f"in which {cause}"
        held = f"holds values such as {quoted(text)}, {why}" if text else "is empty"
        of_system = f" for {run.name}" if advice.has_systems_in_one_input else ""
        remedy = "Is this the right column? --map FROM=TO renames a word." if text else "Check that the run was graded."
        error = ColumnError(f"no score can be read{of_system}: {column} {held}", remedy + advice.rescue(account, place))
        error.file, error.table = run.origin.name, stream.table
        error.roles = [Role(Purpose.ANSWER, "score" if part.metric.part else role, column)]
        raise error


def _first_invalid(account: RowAccount, advice: ReplyAdvice, remedy: str) -> InputError:
    run, ledger = account.run, account.ledger
    row = np.flatnonzero(ledger.has_invalid[run.records])[:1]
    record, line = int(run.records[row[0]]), run.lines(row)[0]
    if not line:
        return run.origin.error(f"there is no answer for the id {quoted(run.id_texts(row)[0])}", remedy)
    if UNMATCHED not in ledger.status[record]:
        return run.origin.error("the answer is missing", remedy, line)
    part = ledger.parts[place := int(np.argmax(ledger.status[record] == UNMATCHED))]
    text = advice.unmatched_text(part, record)
    cause = f"the answer{f' {quoted(text)}' if text else ''} is unmatched: {ledger.cause_of(place, record)}"
    return run.origin.error(cause, remedy + advice.rescue(account, place), line)
