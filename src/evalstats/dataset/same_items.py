"""Whether rows with one id are about the same thing: one input in two runs, and one reply in a run and its gold."""

import json
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.base.arrays import Bools, Ints
from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.names import OF_RUN, has_word, is_named_as_answer, is_named_as_grading
from evalstats.base.wording import counted, quoted
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.columns.binding import ITEM_INPUT
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.joining import BoundTable, GoldFile, gold_role
from evalstats.dataset.sheets.entries import OWN_COLUMNS, was_written_by_us
from evalstats.dataset.sheets.seen import has_changed
from evalstats.model.roles import Purpose, Role

# The column in which a baseline stores each input's checksums, in place of its text.
INPUT_CHECKSUMS = "#input"
# Up to one item in this many may have another input or other gold, and the runs are still of one test.
ONE_EDIT_IN = 20
# Where a prompt's template can end and the item's own text begin: a line, a sentence, a label or a tag.
_BOUNDARY = re.compile(r"""\n|\\n|[.:?!]\s|[<>"`：。]""")
# What stands in this share of the inputs is their template.
_TEMPLATE_SHARE = 0.9
_INSTRUCTIONS = ("system", "developer", "system_prompt")


def refuse_other_tasks(sides: Sequence[BoundTable]) -> None:
    tables = [side.table for side in sides if side.table.profile.task]
    for table in tables:
        if table.profile.task != tables[0].profile.task:
            cause = f"{tables[0].name} is a run of {tables[0].profile.task} and {table.name} of {table.profile.task}"
            remedy = "Compare them with --unpaired. If they are the same items after all, say so with --id id."
            raise InputError(f"{cause}, so their items can't be paired", remedy)


def input_checksums(texts: Sequence[str]) -> list[str]:
    """Two for each text: of all of it, and of what is left without the template that nearly all of them share.

    An edit to a prompt's template therefore leaves the items as they were.

    >>> old, new = (input_checksums([f"{task}: 2 + 2", f"{task}: 3 + 5"]) for task in ("Add", "Think, then add"))
    >>> is_same_input(old[0], new[0]), is_same_input(old[0], new[1])
    (True, False)
    """
    distinct = set(texts) - {""}
    # A column that is the same throughout names a prompt, and no item.
    if len(distinct) < 2 <= len(texts):
        return [""] * len(texts)
    texts_with = Counter(piece for text in distinct for piece in set(_pieces(text)))
    least = max(2, _TEMPLATE_SHARE * len(distinct))

    def without_template(text: str) -> str:
        return " ".join(piece for piece in _pieces(text) if texts_with[piece] < least) or text

    return [f"{_checksum(text)} {_checksum(without_template(text))}" if text else "" for text in texts]


def _pieces(text: str) -> list[str]:
    return list(filter(None, (piece.strip().strip(".?!:") for piece in _BOUNDARY.split(text))))


def _checksum(text: str) -> str:
    words = unicodedata.normalize("NFC", text).split()
    return f"{zlib.crc32(' '.join(words).strip('.?!:').encode(errors='replace')):08x}"


def is_same_input(one: str | None, other: str | None) -> bool:
    """From their checksums. An input that isn't known may be any."""
    return not one or not other or not set(one.split()).isdisjoint(other.split())


def input_texts(stream: Stream, unrolls: bool = True) -> Iterator[str]:
    for batch in stream.batches(unrolls=unrolls):
        for item in map(item_input, batch.cells[ITEM_INPUT]):
            is_container = isinstance(item, list | dict)
            yield (
                json.dumps(item, ensure_ascii=False, sort_keys=True, default=str)
                if is_container
                else text_of(item).strip()
            )


def item_input(cell: Any) -> Any:
    """Of a conversation, the system prompt and the final reply are no part of the item.

    >>> item_input({"messages": [{"role": "system"}, {"role": "user"}, {"role": "assistant"}]})
    {'messages': [{'role': 'user'}]}
    """
    held = container_in(cell)
    if isinstance(held, dict):
        return {str(key): item_input(value) for key, value in held.items() if key not in _INSTRUCTIONS}
    if not isinstance(held, list):
        return cell
    turns = [turn for turn in held if _role_of(turn) not in _INSTRUCTIONS]
    return turns[:-1] if len(turns) > 1 and _role_of(turns[-1]) == "assistant" else turns


def _role_of(turn: Any) -> Any:
    return turn.get("role") if isinstance(turn, dict) else None


def with_other_items_apart(runs: Sequence[Run], has_baseline: bool) -> tuple[list[Run], Ints]:
    """The runs, in which an item whose input isn't the first run's has its id negated; and the ids of those items."""
    first, *others = runs
    found, reworded = [first], [np.zeros(0, dtype=np.int64)]
    for run in others:
        assert first.ids is not None and run.ids is not None
        is_other = _has_other_input(first, run)
        if is_other.any():
            reworded.append(np.unique(run.ids[is_other]))
            if not has_baseline and ONE_EDIT_IN * len(reworded[-1]) > len(np.unique(first.ids)):
                raise _other_items(first, run, is_other)
            run = replace(run, ids=np.where(np.isin(run.ids, reworded[-1]), -run.ids, run.ids))
        found.append(run)
    return found, np.concatenate(reworded)


def _has_other_input(first: Run, second: Run) -> Bools:
    """For each row of the second run."""
    assert first.ids is not None and second.ids is not None
    is_other = np.zeros(len(second), dtype=bool)
    if first.inputs is None or second.inputs is None:
        return is_other
    # A column that was picked since the baseline was saved has nothing there to be compared with.
    if second.stream.options.item_input and _column_of(first) != _column_of(second):
        return is_other
    partners, is_shared = second.rows_in(first)
    # Most inputs are the same to the letter, and then nothing has to be read again.
    rows = np.flatnonzero(is_shared & (first.inputs[partners] != second.inputs))
    if not len(rows):
        return is_other
    old, new = (_checksums_of(run) for run in (first, second))
    # Attempts at one item may each have a wording of their own.
    known: dict[int, str] = {}
    for item, checksums in zip(first.ids.tolist(), old, strict=True):
        known[item] = f"{known.get(item, '')} {checksums}".strip()
    is_other[rows] = [not is_same_input(known[int(second.ids[row])], new[row]) for row in rows.tolist()]
    return is_other


def _column_of(run: Run) -> Any:
    return run.stream.table.profile.checksummed_input or str(run.stream.input_column)


def _checksums_of(run: Run) -> list[str]:
    every = list(input_texts(run.stream))
    texts = [every[row] for row in run.origin_rows(np.arange(len(run))).tolist()]
    return texts if run.stream.table.profile.checksummed_input else input_checksums(texts)


def _other_items(first: Run, second: Run, is_other: Bools) -> InputError:
    assert second.ids is not None
    items = counted(len(np.unique(second.ids[is_other])), "item")
    example = quoted(second.id_texts(np.flatnonzero(is_other)[:1])[0])
    cause = (
        f"{second.stream.input_column} differs between {first.name} and {second.name} on {items}, first on {example}"
    )
    remedy = "If they are different items, give --unpaired. If only their wording changed, give --item-input none."
    return InputError(cause, remedy)


def refuse_other_replies(stream: Stream) -> None:
    """Refuses a gold file whose grades are of other replies, or of other items, than the run's."""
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
                if has_changed(name, graded, now, hider, may_be_wrapped):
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
