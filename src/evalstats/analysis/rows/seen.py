"""What the scorer saw in one answer, without what is hidden."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evalstats.analysis.units.ledger import Ledger
from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.dataset.hidden_columns import texts_in
from evalstats.kinds.contract.replies import answers_in
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.inspection import Compared, Inspection
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import MISSING, UNASKED, UNMATCHED, is_not_found

Cells = Mapping[Role, Any]


def read_from(scorer: Scorer[Any], ledger: Ledger, record: int, shown: Cells) -> Any:
    """The label or the answer that was taken out of a reply; None where the reply is its own answer, or has none.

    `shown` are the row's cells without what is hidden, so that no pattern can take a secret out of its context.
    """
    if labels := ledger.card.labels_of(record):
        return labels[1]
    given = {role: cell for role, cell in shown.items() if role.purpose is Purpose.ANSWER}
    read = {
        role.name: cell
        for role, cell in answers_in(scorer, given).items()
        if not is_missing(cell) and not is_not_found(cell) and text_of(cell) != text_of(given[role])
    }
    if not read or ledger.is_invalid[record].all():
        return None
    return read if len(given) > 1 else next(iter(read.values()))


def example_reading(scorer: Scorer[Any], ledger: Ledger, record: int, shown: Cells) -> Any:
    is_unmatched = (ledger.status[record] == UNMATCHED).all()
    return "(unmatched)" if is_unmatched else read_from(scorer, ledger, record, shown)


def why_unread(ledger: Ledger, record: int, has_row: bool) -> list[str]:
    """A sentence for each of a row's answers that is missing or unmatched, and for a row that isn't scored."""
    remarked, sentences = ledger.remarked.get(record), []
    for place, part in enumerate(ledger.parts):
        subject = f" ({part.metric.part})" if len(ledger.parts) > 1 else ""
        if ledger.status[record, place] == UNMATCHED:
            sentences.append(f"Unmatched{subject}: {ledger.cause_of(place, record)}.")
        elif ledger.status[record, place] == MISSING:
            cause = "the row holds no answer" if has_row else "the file has no row for this item"
            if remarked and remarked.is_cut_off:
                cause = "the reply was cut off in its reasoning"
            sentences.append(f"Missing{subject}: {cause}.")
    if remarked and remarked.is_abstention:
        sentences.append("It abstains.")
    if (ledger.status[record] == UNASKED).all():
        sentences.append("Not scored: the row has no gold, or nothing to score.")
    elif not ledger.is_scored[record]:
        reason = "--invalid skip leaves it out" if ledger.policy == "skip" else "there is no wrong value to give it"
        sentences.append(f"Not scored: {reason}.")
    return sentences


def visible_part(scored: Inspection, scorer: Scorer[Any], hider: Hider, cells: Cells, shown: Cells) -> Inspection:
    """Marks and counts come from the cells that were scored, and values only from the cells that may be shown."""
    if not (scored.compared or scored.remarks or scored.read):
        return scored
    visible = scored
    if any(shown[role] is not cell for role, cell in cells.items()):
        try:
            visible = scorer.inspect(answers_in(scorer, shown))
        except InputError:
            visible = Inspection()
    wrong = _wrong_names(scored.compared)
    lines = filter(None, (_without_hidden(line, hider) for line in visible.compared))
    compared = [line._replace(is_wrong=line.is_wrong and line.name in wrong) for line in lines]
    remarks = [remark for remark in visible.remarks if remark in scored.remarks]
    if wrong - _wrong_names(compared):
        remarks.append("A part that is hidden here differs from gold.")
    return replace(scored, compared=compared, read=hider.cell(visible.read), remarks=hider.cell(remarks))


def _wrong_names(lines: Iterable[Compared]) -> set[str]:
    return {line.name for line in lines if line.is_wrong}


def _without_hidden(line: Compared, hider: Hider) -> Compared | None:
    """Parsing can bring out a name that the cell's text didn't show as one."""
    if line.is_heading:
        return line
    gold, answer = ([_hidden_at(line.name, value, hider) for value in side] for side in (line.gold, line.answer))
    return None if HIDDEN in gold or HIDDEN in answer else line._replace(gold=gold, answer=answer)


def _hidden_at(path: str, value: Any, hider: Hider) -> Any:
    steps = path.split(".")
    for step in reversed(steps):
        value = {step: value}
    value = hider.cell(value)
    for step in steps:
        value = value.get(step, HIDDEN) if isinstance(value, dict) else HIDDEN
    return value


def leaking_roles(scored: Inspection, hider: Hider, shown: Cells) -> list[Role]:
    """Those whose text still holds a value that is hidden once it is parsed, as in a call that is written in XML."""
    if not scored.compared:
        return []
    texts = {role: cell for role, cell in shown.items() if isinstance(cell, str) and container_in(cell) is None}
    secrets = set[str]()
    for line in scored.compared if texts else ():
        for value in () if line.is_heading else (*line.gold, *line.answer):
            secrets |= texts_in(value) - texts_in(_hidden_at(line.name, value, hider))
    return [role for role, text in texts.items() if any(secret and secret in text for secret in secrets)]


def reasons_of(scorer: Scorer[Any], ledger: Ledger, hider: Hider, shown: Cells) -> dict[str, list[str]]:
    """What --mistakes says of a wrong answer, such as its missing and extra rows or words."""
    try:
        reasons = hider.cell(ledger.card.explain(answers_in(scorer, shown)))
    except InputError:
        # What is left of gold can't be read without its hidden part.
        return {}
    return {
        name: [text_of(entry) for entry in (found if isinstance(found, list) else [found])]
        for name, found in reasons.items()
        if found
    }
