"""Refuses a gold file whose grades are of other replies, or of other items, than the run's."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.dates import moment_in
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.base.names import OF_RUN, has_word, is_named_as_answer, is_named_as_grading, is_named_as_output
from evalstats.base.numbers import verdict_or_number
from evalstats.base.wording import quoted
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.join.gold_file import GoldFile, gold_role
from evalstats.model.roles import Purpose, Role

# What a sheet writes in place of a character that it can't hold.
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4})")
# A spreadsheet cuts a cell at 32,767 characters.
_LONGEST_CELL = 30_000


def refuse_other_replies(stream: Stream) -> None:
    if stream.gold is None or not (names := _shared_columns(stream, stream.gold)):
        return
    roles = {name: [Role(Purpose.SHOWN, side, place=place) for side in "ab"] for place, name in enumerate(names)}
    of_gold, of_run = ({pair[side]: Column(name) for name, pair in roles.items()} for side in (0, 1))
    gold = GoldFile(stream.gold.table, stream.gold.binding.with_columns(of_gold), stream.scorer)
    joined, grade = replace(stream, binding=stream.binding.with_columns(of_run), gold=gold), gold_role(stream.scorer)
    for batch in joined.batches(unrolls=False):
        for name, (in_gold, in_run) in roles.items():
            cells = zip(batch.lines, batch.cells[grade], batch.cells[in_gold], batch.cells[in_run], strict=True)
            for row, (line, given, graded, now) in enumerate(cells):
                if line and graded != now and not is_missing(given) and _differ(name, graded, now, stream):
                    ids = stream.binding.id_roles
                    item = f" for the id {quoted(shown_id(batch.ids(ids)[row]))}" if ids else ""
                    cause = f"{name} is not what {gold.table.name} has{item}, so that gold was given to something else"
                    remedy = f"Grade this run's rows. If gold doesn't depend on {name}, take it out of the gold file."
                    raise stream.table.error(cause, remedy, line)


def _shared_columns(stream: Stream, gold: GoldFile) -> list[str]:
    """Those that say what was graded, and not what a grader made of it."""
    own_purposes = (Purpose.GOLD, Purpose.ANSWER, Purpose.ID)
    taken = {side.columns[role].key for side in (stream.binding, gold.binding) for role in side.roles(*own_purposes)}
    names = [name for name in gold.table.columns if name in stream.table.columns and name not in taken]
    names = [name for name in names if not is_named_as_grading(name)]
    if stream.scorer.reading.gold_grades_replies:
        return names
    # Gold belongs to the item, so it may well come from a file that holds another run's answers.
    return [name for name in names if not is_named_as_answer(name) and not has_word(name, OF_RUN)]


def _differ(name: str, graded: Any, now: Any, stream: Stream) -> bool:
    if is_missing(graded) or graded == HIDDEN:
        return False
    if _is_measurement(graded) and (is_missing(now) or _is_measurement(now)):
        # Scores and times are measured anew in each run, and a spreadsheet respells them.
        old_number, new_number = verdict_or_number(graded), verdict_or_number(now)
        return is_named_as_output(name) and None not in (old_number, new_number) and old_number != new_number
    # A sheet leaves the judge's own keys out of an object.
    old_parts, new_parts = container_in(graded), container_in(now)
    if isinstance(old_parts, dict) and isinstance(new_parts, dict):
        keys = (key for key in old_parts.keys() & new_parts.keys() if not is_named_as_grading(key))
        return any(_differ(key, old_parts[key], new_parts[key], stream) for key in keys)
    if isinstance(old_parts, list) and isinstance(new_parts, list) and len(old_parts) == len(new_parts):
        return any(_differ(name, old, new, stream) for old, new in zip(old_parts, new_parts, strict=True))
    if HIDDEN in text_of(graded):
        now = Hider(stream.options.hide).cell(now, name)
    old, new = _letters(graded), _letters(now)
    if stream.scorer.reading.gold_grades_replies:
        return old[:_LONGEST_CELL] != new[:_LONGEST_CELL]
    # A run's prompt often wraps the gold file's question.
    return old not in new and new not in old


def _is_measurement(cell: Any) -> bool:
    return verdict_or_number(cell) is not None or bool(moment_in(text_of(cell)))


def _letters(cell: Any) -> str:
    """What is left of a text after a trip through a spreadsheet."""
    text = _ESCAPE.sub("", unicodedata.normalize("NFKC", text_of(cell))).casefold().lstrip("'")
    return "".join(filter(str.isprintable, "".join(text.split())))
