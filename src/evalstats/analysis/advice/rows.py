"""What became of a system's rows, in words."""

from collections.abc import Iterator

import numpy as np

from evalstats.analysis.advice.replies import ReplyAdvice, refuse_unread_replies
from evalstats.analysis.units.items import ItemMaker
from evalstats.analysis.units.systems import RowAccount
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted, listed, percent, quoted
from evalstats.dataset.columns.finding import ColumnError
from evalstats.kinds.contract.scorecard import Part
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, NOT_FOUND, UNMATCHED
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.samples import value_of


def refuse_unscorable(account: RowAccount, advice: ReplyAdvice) -> None:
    refuse_unread_replies(account, advice)
    run, rows = account.run, account.rows
    is_strict = account.ledger.policy == "error" and account.ledger.is_scored.any()
    if rows.missing + rows.unmatched and is_strict:
        raise _first_invalid(account, advice, "Mend it, or use --invalid wrong or --invalid skip.")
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
        for place, it in enumerate(ledger.parts)
        if it.needs_an_answer and not account.count(it.status == ANSWERED)
    ]
    for place in unread:
        part = ledger.parts[place]
        if not (len(unread) == len(ledger.parts) or ledger.counts_as_wrong[place]):
            continue
        stream = advice.sources[run.origin].stream
        answers = [it.name for it in stream.binding.kind_roles if it.purpose is Purpose.ANSWER]
        column = run.origin.columns[role := part.metric.part or answers[0]]
        records = np.flatnonzero(account.counts).tolist()
        record = next((record for record in records if _unmatched_text(part, record, advice)), records[0])
        text, cause = _unmatched_text(part, record, advice), ledger.cause_of(place, record)
        why = f"which is {cause}" if cause == part.unmatched_means else f"in which {cause}"
        held = f"holds values such as {quoted(text)}, {why}" if text else "is empty"
        of_system = f" for {run.name}" if len(advice.dataset.runs) > len(advice.sources) else ""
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
    if run.left_out:
        yield Code.FILTERED.note(f"--where left out {counted(run.left_out, 'row')}.")
    if run.weightless:
        yield Code.FILTERED.note(f"{counted(run.weightless, 'row')} of weight 0. Skipped.")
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
        texts = [quoted(text) for text in dict.fromkeys(_unmatched_text(part, it, advice) for it in commonest) if text]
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
        columns, values = (np.repeat(pair, len(invalid)) for pair in ([part.merit, part.counted], [worst, 1]))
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
