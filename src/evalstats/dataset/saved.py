"""A run's rows as they were read, to be scored again beside a later run."""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from evalstats.base.cells import is_missing, key_of
from evalstats.base.errors import InputError, about_file
from evalstats.base.wording import listed, natural_key
from evalstats.dataset.columns.binding import COUNT, ITEM_INPUT, WHOLE_ROW, Binding, filter_roles, taken_columns
from evalstats.dataset.columns.finding import Column, ColumnError, find
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.encode.encoding import bound_columns
from evalstats.dataset.encode.rereading import Rereader
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.hidden_columns import refuse_to_show
from evalstats.dataset.joining import BoundTable, free_columns, gold_role, holds_text, is_reordered
from evalstats.dataset.same_items import INPUT_CHECKSUMS, input_checksums, input_texts, is_same_input
from evalstats.inputs.table import BLOCK_ROWS, Profile, Row, RowBlock, Table
from evalstats.model.roles import Gathered, LoggedScore, Purpose, Role

SAVE_AGAIN = "If that is meant, give --save DIR --accept REASON."
# Rows without ids have here a checksum of each of their other cells, from which another order of rows shows.
CHECKSUMS = "#"
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


@dataclass(frozen=True)
class Heading:
    """What must be known of saved rows to read them again."""

    columns: list[str]
    # The columns that hold the id, the answers by their role's name, and gold.
    ids: list[str]
    answers: dict[str, str]
    gold: str | None = None
    # These are as in `Profile`.
    has_attempts: bool = False
    task: str | None = None
    # Baselines from before `input` hold a log's inputs whole, in this column.
    item_column: str | None = None
    pinned: dict[str, Any] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    # The columns that those checksums are of.
    checked: list[str] = field(default_factory=list)
    # The column of inputs that INPUT_CHECKSUMS are of.
    input: str | None = None


class SavedTable(Table):
    """Holds its bytes, since the file may be replaced before the report has looked up its examples."""

    def __init__(self, name: str, heading: Heading, data: bytes, edited_before: int = 0) -> None:
        profile = Profile(has_attempts=heading.has_attempts, task=heading.task, checksummed_input=heading.input)
        super().__init__(name, replace(profile, pinned=heading.pinned, kept=heading.kept))
        self.edited_before = edited_before
        self.heading, self.data, self.columns = heading, data, dict.fromkeys(heading.columns)
        # The column that holds several raters' values.
        self._gathered: str | None = None

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        lines, start = io.BytesIO(self.data), 1
        while block := list(islice(lines, BLOCK_ROWS)):
            rows = json.loads(b"[%b]" % b",".join(block))
            for row in rows if self._gathered else ():
                row[self._gathered] = Gathered(row[self._gathered] or {})
            yield self.block_of(range(start, start + len(block)), rows, keys)
            start += len(block)

    def stream_beside(self, today: Stream) -> Stream:
        """Its rows in the roles that today's have. They were reshaped and joined to gold before they were saved."""
        has_ids = bool(today.binding.id_roles)
        if has_ids != bool(self.heading.ids) and not today.options.unpaired:
            cause = f"only {today.table.name if has_ids else 'the baseline'} has ids, so the items can't be paired"
            raise InputError(cause, f"Check the id column. {SAVE_AGAIN}")
        self._refuse_lost_columns(today)
        if self.heading.checked and not (has_ids or today.options.unpaired or today.options.no_id):
            self._line_up_with(today)
        columns = {
            role: Column(self._key_for(role, str(column), today))
            for role, column in _columns_read(today).items()
            if self.heading.ids or role.purpose is not Purpose.ID
        }
        if today.input_column and (self.heading.input or self.heading.item_column):
            columns[ITEM_INPUT] = Column(self.heading.item_column or INPUT_CHECKSUMS)
        if gathering := today.scorer.gathering(today.table.columns):
            self._gathered = columns[gathering.role].key
            if not isinstance(json.loads(self.data.partition(b"\n")[0])[self._gathered], dict | None):
                raise self.error("the baseline has one person's grades, and today's run several people's", SAVE_AGAIN)
        options = replace(today.options, system=None, wide=(), gold_file=None)
        binding = Binding(columns, today.binding.kind_roles)
        sheets = today.sheets and replace(today.sheets, table=self, binding=binding, name=None, weights={})
        return Stream(self, binding, today.scorer, options, None, sheets)

    def with_gold_of(self, own: Stream, today: Stream, ids: Collection[int]) -> "SavedTable":
        """Its rows with today's gold for these items. `own` is its stream beside today's."""
        role, key, gold = gold_role(today.scorer), self.heading.gold or "", dict[str, Any]()
        for batch in today.batches(unrolls=False):
            cells = zip(batch.ids(today.binding.id_roles), batch.cells[role], strict=True)
            gold |= {item: cell for item, cell in cells if hash(item) in ids and not is_missing(cell)}
        lines = self.data.splitlines(keepends=True)
        for batch in own.batches(unrolls=False):
            for line, item in zip(batch.lines, batch.ids(own.binding.id_roles), strict=True):
                if item in gold:
                    row, cell = json.loads(lines[line - 1]), gold[item]
                    if isinstance(cell, Gathered):
                        # A rating that today lacks stays, so that its loss shows.
                        cell = (row[key] or {}) | {name: given for name, given in cell.items() if not is_missing(given)}
                    lines[line - 1] = _as_bytes([_encode(row | {key: cell})])
        return SavedTable(self.name, self.heading, b"".join(lines), self.edited_before)

    def _line_up_with(self, today: Stream) -> None:
        """As two files without ids are: by a text that tells the rows apart, and never in different orders."""
        lines, names = self.data.splitlines(keepends=True), self.heading.checked
        saved = [row[CHECKSUMS].split() for _, row in self.rows()]
        rows = [row for batch in today.batches(with_rows=True, unrolls=False) for row in batch.cells[WHOLE_ROW]]
        for place, name in enumerate(names if len(rows) == len(saved) else ()):
            old, new = [row[place] for row in saved], [_checksum(row.get(name)) for row in rows]
            is_text = holds_text(row.get(name) for row in rows)
            if is_text and len(places := dict(zip(old, lines, strict=True))) == len(old) and set(new) == places.keys():
                self.data = b"".join(places[key] for key in new)
                return
            if is_reordered(np.array(old), np.array(new), is_text):
                cause = f"it has the values of {name} in another order than the baseline, and no ids to pair rows by"
                raise today.table.error(cause, "Give the rows an id, or --no-id if the order is right all the same.")

    def _key_for(self, role: Role, name: str, today: Stream) -> str:
        heading, key = self.heading, name if name in self.columns else None
        if role.purpose is Purpose.GOLD:
            # Under any name, since an item is compared only where both sides agree on its gold.
            key = heading.gold
        elif role.purpose is Purpose.ANSWER and key is None and role.given is None:
            key = heading.answers.get(role.name)
        elif role.purpose is Purpose.ID and key is None and not today.options.id:
            is_alike = len(heading.ids) == len(today.binding.roles(Purpose.ID))
            key = heading.ids[role.place] if is_alike else None
        if key is None:
            cause = f"the baseline has no column {name} for {role.flag}, only {listed(heading.columns, 12)}"
            raise self.error(cause, f"Save the run that you compare with under today's options. {SAVE_AGAIN}")
        return key

    def _refuse_lost_columns(self, today: Stream) -> None:
        """A score or gold that is optional would otherwise leave the comparison along with its column."""
        if today.table.profile.scores:
            self.profile = replace(self.profile, scores=dict.fromkeys(self.heading.answers.values(), LoggedScore()))
        try:
            roles = today.scorer.roles(InputColumns(self.columns, self, taken_columns(today.table, today.options)))
            found = find([replace(role, required=False) for role in roles], self.columns, {})
        except ColumnError:
            return
        read = {str(column) for column in _columns_read(today).values()}
        for role, column in zip(roles, found, strict=True):
            if column and role not in today.binding.kind_roles and str(column) not in read:
                raise today.table.error(f"it lacks the column {column}, which the baseline has", SAVE_AGAIN)


def _checksum(cell: Any) -> str:
    return hashlib.sha256(key_of(cell).encode(errors="replace")).hexdigest()[:10]


def saved_form(source: Rereader, keep: Sequence[str], pinned: Mapping[str, Any]) -> tuple[Heading, bytes]:
    """One system's rows as JSONL, in the order of their ids if they have any."""
    stream, table = source.stream, source.stream.table
    # Corrections and drops are applied to a baseline when it is read, so that they can be taken back.
    stream = replace(stream, sheets=stream.sheets and replace(stream.sheets, corrects=False))
    stream = stream if stream.options.unpaired else stream.with_input()
    _refuse_unpairable(stream)
    columns, binding = _columns_read(stream), stream.binding
    inputs = iter(input_checksums(list(input_texts(stream, unrolls=False))) if stream.input_column else ())
    shown = [Role(Purpose.SHOWN, "keep", name, place=place) for place, name in enumerate(keep)]
    with about_file(table.name):
        kept = {role: column for role, column in zip(shown, find(shown, table.columns, {}), strict=True) if column}
    for role, column in (columns | kept).items():
        refuse_to_show(role, column, source.hider, "a baseline stores")
    columns, binding = columns | kept, replace(binding, columns=binding.columns | kept)
    is_by_position = not (binding.id_roles or stream.options.unpaired or stream.options.no_id)
    checked = free_columns(BoundTable(table, stream.binding)) if is_by_position else []
    checked = [name for name in checked if not source.hider.pattern_for(name)]
    keys = _keys(columns, binding)
    # Gold that no row answered has no cell to filter by, and must pass the filter again.
    filters = zip(filter_roles(stream.options), stream.options.filters.values(), strict=True)
    passing = {role: own[0].value for role, own in filters if all(condition.operator == "=" for condition in own)}
    rows = list[tuple[str, str]]()
    for batch in replace(stream, binding=binding).batches(with_rows=bool(checked), unrolls=False):
        size, cells = len(batch.lines), dict[str, list[Any]]()
        ids = batch.ids(binding.id_roles) if binding.id_roles else [""] * size
        if binding.id_roles and not all(ids) and not stream.options.unpaired:
            remedy = "A baseline pairs rows by id: give it one, or go by position with no-id: true."
            raise table.error("the row has no id", remedy, batch.lines[ids.index("")])
        passing = {role: batch.cells[role][0] for role in filter_roles(stream.options) if role in batch.cells} | passing
        for role, key in keys.items():
            cells.setdefault(key, batch.cells.get(role) or [passing.get(role)] * size)
        for role in (role for role in kept if list(keys.values()).count(keys[role]) == 1):
            cells[keys[role]] = [source.hider.cell(cell, keys[role]) for cell in cells[keys[role]]]
        if stream.input_column:
            cells[INPUT_CHECKSUMS] = list(islice(inputs, size))
        if checked:
            cells[CHECKSUMS] = [
                " ".join(_checksum(row.get(name)) for name in checked) for row in batch.cells[WHOLE_ROW]
            ]
        for item, *row in zip(ids, *cells.values(), strict=True):
            # NaN is no JSON, and is as missing as null.
            line = _encode({key: cell if cell == cell else None for key, cell in zip(cells, row, strict=True)})
            rows.append((natural_key(item), line))
    source.check()
    if binding.id_roles:
        rows.sort()
    heading = Heading(
        list(dict.fromkeys(keys.values())),
        [keys[role] for role in binding.roles(Purpose.ID)],
        {role.name: key for role, key in keys.items() if role.purpose is Purpose.ANSWER},
        next((key for role, key in keys.items() if role.purpose is Purpose.GOLD), None),
        table.profile.has_attempts,
        table.profile.task,
        pinned=dict(pinned),
        kept=[keys[role] for role in kept],
        checked=checked,
        input=str(stream.input_column) if stream.input_column else None,
    )
    return heading, _as_bytes(line for _, line in rows)


def _as_bytes(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")


def with_answers_of(old: SavedTable, today: SavedTable, follows_renames: bool, keeps_absent: bool) -> bytes:
    """Today's items and columns, with an older run's answers for the items that it has too.

    Rows without ids must have been lined up with today's.
    """
    before, now = old.heading, today.heading
    if len(before.ids) != len(now.ids):
        return today.data
    sources = _sources(before, now, follows_renames)
    answers = [key for key in (*now.answers.values(), *now.kept) if key in sources]
    earlier, lines = _by_item(old), []
    for item, rows in _by_item(today).items():
        found = earlier.pop(item, [])
        inputs = [row.get(INPUT_CHECKSUMS) for row in found] if before.input == now.input or not follows_renames else []
        if found and is_same_input(" ".join(filter(None, inputs)), rows[0].get(INPUT_CHECKSUMS)):
            rows = [row | {key: own[sources[key]] for key in answers} for own, row in zip(found, cycle(rows))]
        lines += sorted(map(_encode, rows))
    if keeps_absent and now.ids:
        lines += [_encode(_under(now, sources, row)) for rows in earlier.values() for row in rows]
    return _as_bytes(lines)


def under_heading_of(old: SavedTable, today: SavedTable) -> bytes:
    """An older sample whole, in today's columns."""
    sources = _sources(old.heading, today.heading, follows_renames=True)
    return _as_bytes(_encode(_under(today.heading, sources, row)) for _, row in old.rows())


def _sources(before: Heading, now: Heading, follows_renames: bool) -> dict[str, str]:
    """For each of today's columns, the old one that its cells come from."""
    sources = dict(zip(now.ids, before.ids, strict=False))
    if follows_renames:
        sources |= {key: before.answers[role] for role, key in now.answers.items() if role in before.answers}
    sources |= {key: key for key in now.columns if key in before.columns}
    sources |= {now.gold: before.gold} if now.gold and before.gold else {}
    return sources | ({INPUT_CHECKSUMS: INPUT_CHECKSUMS} if now.input and now.input == before.input else {})


def _under(heading: Heading, sources: Mapping[str, str], row: Row) -> Row:
    keys = [*heading.columns, *([INPUT_CHECKSUMS] if heading.input else [])]
    return {key: row.get(sources.get(key, "")) for key in keys}


def _by_item(table: SavedTable) -> dict[tuple[str, ...], list[Row]]:
    """By id, or else by position."""
    items = defaultdict(list)
    for line, row in table.rows():
        items[tuple(key_of(row[key]) for key in table.heading.ids) or (str(line),)].append(row)
    return items


def _columns_read(stream: Stream) -> dict[Role, Column]:
    """With the ids first. A gold file's own ids are left out where the answers have none."""
    columns = {role: stream.binding.columns[role] for role in stream.binding.id_roles}
    others = bound_columns(stream).items()
    unsaved = (Purpose.ID, Purpose.INPUT, Purpose.SYSTEM, Purpose.LOGGED_SYSTEM)
    return columns | {role: column for role, column in others if role.purpose not in unsaved}


def _keys(columns: dict[Role, Column], binding: Binding) -> dict[Role, str]:
    keys = {role: str(column) for role, column in columns.items()}
    for role in [role for role in keys if role.purpose is Purpose.GOLD and role not in binding.columns]:
        # A gold file may call its gold what the answers' file calls its answers.
        while any(keys[role] == keys[other] for other in binding.columns if other in keys):
            keys[role] = f"gold_{keys[role]}"
    return keys


def _refuse_unpairable(stream: Stream) -> None:
    if stream.options.unpaired:
        return
    if possible := stream.binding.possible_ids:
        raise stream.table.error(f"the id could be any of {listed(possible)}", "Pick one with id:, for the baseline.")
    if COUNT in stream.binding.columns and not stream.binding.id_roles:
        cause = "rows that stand for counts of items can't be paired with a baseline by position"
        raise stream.table.error(cause, "Give each row an id, or compare with unpaired: true.")
