"""Refuses a gold file whose grades are of other replies, or of other items, than the run's."""

from dataclasses import replace

from evalstats.base.cells import is_missing
from evalstats.base.hiding import Hider
from evalstats.base.names import OF_RUN, has_word, is_named_as_answer, is_named_as_grading
from evalstats.base.wording import quoted
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.join.gold_file import GoldFile, gold_role
from evalstats.dataset.sheets.blind import may_be_the_reply
from evalstats.dataset.sheets.entries import OWN_COLUMNS, was_written_by_us
from evalstats.dataset.sheets.seen import has_changed, is_another_reply
from evalstats.model.roles import Purpose, Role


def refuse_other_replies(stream: Stream) -> None:
    if stream.gold is None or not (names := _shared_columns(stream, stream.gold)):
        return
    roles = {name: [Role(Purpose.SHOWN, side, place=place) for side in "ab"] for place, name in enumerate(names)}
    of_gold, of_run = ({pair[side]: Column(name) for name, pair in roles.items()} for side in (0, 1))
    gold = GoldFile(stream.gold.table, stream.gold.binding.with_columns(of_gold), stream.scorer)
    joined, grade = replace(stream, binding=stream.binding.with_columns(of_run), gold=gold), gold_role(stream.scorer)
    hider, may_be_wrapped = Hider(stream.options.hide), not stream.scorer.reading.gold_grades_replies
    for batch in joined.batches(unrolls=False):
        for name, (in_gold, in_run) in roles.items():
            cells = zip(batch.lines, batch.cells[grade], batch.cells[in_gold], batch.cells[in_run], strict=True)
            for row, (line, given, graded, now) in enumerate(cells):
                if not line or graded == now or is_missing(given):
                    continue
                is_reply = not may_be_wrapped and may_be_the_reply(name) and not is_missing(graded)
                if has_changed(name, graded, now, hider, may_be_wrapped) or (
                    is_reply and is_another_reply(name, graded, now, hider)
                ):
                    ids = stream.binding.id_roles
                    item = f" for the id {quoted(shown_id(batch.ids(ids)[row]))}" if ids else ""
                    cause = f"{name} is not what {gold.table.name} has{item}, so that gold was given to something else"
                    remedy = f"Grade this run's rows. If gold doesn't depend on {name}, take it out of the gold file."
                    raise stream.table.error(cause, remedy, line)


def _shared_columns(stream: Stream, gold: GoldFile) -> list[str]:
    """Those that say what was graded, and not what a grader made of it."""
    own_purposes = (Purpose.GOLD, Purpose.ANSWER, Purpose.ID)
    taken = {side.columns[role].key for side in (stream.binding, gold.binding) for role in side.roles(*own_purposes)}
    taken |= set(OWN_COLUMNS) if was_written_by_us(gold.table) else set()
    names = [name for name in gold.table.columns if name in stream.table.columns and name not in taken]
    names = [name for name in names if not is_named_as_grading(name)]
    if stream.scorer.reading.gold_grades_replies:
        return names
    # Gold belongs to the item, so it may well come from a file that holds another run's answers.
    return [name for name in names if not is_named_as_answer(name) and not has_word(name, OF_RUN)]
