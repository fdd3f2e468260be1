"""What became of a system's rows, in words: why replies are unmatched, and the option that would read them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalstats.analysis.units.items import ItemMaker
from evalstats.analysis.units.ledger import Ledger
from evalstats.analysis.units.systems import RowAccount, ScoredSystem
from evalstats.base.arrays import Bools
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted, listed, percent, quoted
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.encode.encoding import input_of
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.encode.stream import LeftOut
from evalstats.kinds.contract.replies import reply_reducer, without_remarks
from evalstats.kinds.contract.scorer import Part, Scorer
from evalstats.kinds.registry import scorer_of
from evalstats.matching.replies.finders import FINDERS
from evalstats.matching.replies.options import DISAGREEMENT
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, NOT_FOUND, UNMATCHED
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.samples import value_of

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
    scorer: Scorer[Any]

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
                if finder != self.scorer.kind.find:
                    read[f"--find {finder}"] = int(counts @ self._are_read(finder, run, cells, place))
        return Trial(int(counts.sum()), dict((+read).most_common()))

    def _are_read(self, finder: str, run: Run, rows: list[dict[Role, Any]], place: int) -> Bools:
        """Only the kind knows whether an answer fits. A few of the run's own records show it the labels."""
        ledger, scorer = self.ledger, scorer_of(replace(self.scorer.kind, extract=None, find=finder))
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

    def notes(self, account: RowAccount) -> list[Note]:
        is_cut_off = self.ledger.marking(lambda remarked: remarked.is_cut_off) & self.ledger.has_invalid
        if not (count := account.count(is_cut_off)):
            return []
        message = f"{counted(count, 'reply was', 'replies were')} cut off while reasoning"
        remedy = "which leaves no answer. Allow the model more tokens."
        return [Code.CUT_OFF_REPLIES.note(f"{message} ({account.where(is_cut_off)}), {remedy}")]


def detection_notes(dataset: Dataset, systems: Sequence[ScoredSystem]) -> Iterator[Note]:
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
    refuse_unread_replies(account, advice)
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
        record = next((record for record in records if _unmatched_text(part, record, advice)), records[0])
        text, cause = _unmatched_text(part, record, advice), ledger.cause_of(place, record)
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
    text = _unmatched_text(part, record, advice)
    cause = f"the answer{f' {quoted(text)}' if text else ''} is unmatched: {ledger.cause_of(place, record)}"
    return run.origin.error(cause, remedy + advice.rescue(account, place), line)


def _unmatched_text(part: Part, record: int, advice: ReplyAdvice) -> str:
    text = (part.text_of(record) or "").removeprefix(NOT_FOUND)
    return str(Hider(advice.ledger.records.options.hide).cell(text))


def row_notes(account: RowAccount, advice: ReplyAdvice) -> Iterator[Note]:
    run, ledger = account.run, account.ledger
    for place in range(len(ledger.parts)):
        yield from _invalid_notes(account, place, advice)
    # Rows that only a judge graded have a note of their own.
    unasked = ~ledger.is_scored & ~ledger.has_invalid & (np.diff(ledger.features.indptr) == 0)
    if count := account.count(unasked):
        lack = "to which no criterion applies" if advice.scorer.reading.has_checks else "without gold"
        yield Code.NO_GOLD.note(f"{counted(count, 'row')} {lack} ({account.where(unasked)}). Skipped.")
    if count := run.left_out[LeftOut.WHERE]:
        yield Code.FILTERED.note(f"--where left out {counted(count, 'row')}.")
    if count := run.left_out[LeftOut.SPLIT]:
        half = ledger.records.options.split
        yield Code.FILTERED.note(f"--split {half} left out the {counted(count, 'row')} of the other half.")
    if count := run.left_out[LeftOut.WEIGHT]:
        why = "of weight 0" if ledger.records.options.weight else "without a label from the draw"
        yield Code.FILTERED.note(f"{counted(count, 'row')} {why}. Skipped.")
    if run.origin.partial:
        yield Code.PARTIAL_RUN.note(run.origin.partial)


def _invalid_notes(account: RowAccount, place: int, advice: ReplyAdvice) -> Iterator[Note]:
    ledger, part = account.ledger, account.ledger.parts[place]
    fate = "Counted as wrong." if ledger.counts_as_wrong[place] else "Left out."
    if advice.scorer.reading.has_checks and ledger.counts_as_wrong[place]:
        fate = "A criterion without a verdict counts as failed."
    of_part = f" for {part.metric.part}" if len(ledger.parts) > 1 else ""
    if count := account.count(is_missing := part.status == MISSING):
        yield Code.MISSING_ANSWERS.note(
            f"{counted(count, 'missing answer')}{of_part} ({account.where(is_missing)}). {fate}"
        )
    reasons = []
    for cause, is_unmatched in advice.unmatched_by_cause(account, place).items():
        occurring = np.flatnonzero(is_unmatched)
        commonest = occurring[np.argsort(-account.counts[occurring], kind="stable")[:20]].tolist()
        texts = [
            quoted(text)
            for text in dict.fromkeys(_unmatched_text(part, record, advice) for record in commonest)
            if text
        ]
        message = f"{counted(account.count(is_unmatched), 'unmatched answer')}{of_part} ({account.where(is_unmatched)})"
        message += f", such as {listed(texts[:3])}" if texts else ""
        reasons.append(f"{message}: {cause}.")
    if reasons:
        yield Code.UNMATCHED_ANSWERS.note(f"{' '.join(reasons)} {fate}{advice.rescue(account, place)}")


def worst_case_notes(account: RowAccount, item_maker: ItemMaker) -> Iterator[Note]:
    """What each part's mean would be, had the answers that it left out all failed."""
    ledger = account.ledger
    for place, part in enumerate(ledger.parts):
        invalid = np.flatnonzero(ledger.is_invalid[:, place] & (account.counts > 0) & ~part.is_aside)
        if ledger.counts_as_wrong[place] or not len(invalid) or not part.metric.name:
            continue
        worst, _ = ledger.worst_and_best(place)
        columns, values = (np.repeat(pair, len(invalid)) for pair in ([part.item_score, part.counted], [worst, 1]))
        failures = matrix_of(np.tile(invalid, 2), columns, values, ledger.features.shape)
        value = value_of(item_maker.items(account.run, failures).sample(), part.mean)
        failed, outcome = "failed", percent(value)
        if not part.is_pass_fail:
            is_the_end = worst == part.metric.extent[part.metric.direction < 0]
            failed = f"been as bad as {worst:g}, the worst {'possible' if is_the_end else 'seen'}"
            outcome = f"{value:.4g}"
        yield Code.LEFT_OUT_WORST_CASE.note(
            f"Had the answers left out all {failed}, {part.metric.name} would be {outcome}."
        )
