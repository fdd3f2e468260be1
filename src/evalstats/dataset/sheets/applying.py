"""Applies sheets to one input's rows. Gold and drops belong to the item, and grades and tags to the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evalstats.base.cells import is_missing
from evalstats.base.hiding import Hider
from evalstats.base.names import OF_RUN, has_word, is_named_as_id, is_named_as_output
from evalstats.dataset.columns.batches import Batch
from evalstats.dataset.columns.binding import WEIGHT, Binding
from evalstats.dataset.columns.finding import Column, named
from evalstats.dataset.sheets.blind import is_metadata, is_of_the_item, is_written_by_a_grader, may_be_the_reply
from evalstats.dataset.sheets.entries import SYSTEM, Entry, id_in_sheets
from evalstats.dataset.sheets.seen import has_changed, is_another_reply
from evalstats.inputs.table import Table
from evalstats.model.roles import Purpose, Role

# What reports call the column of a draw's weights, and what a baseline stores it as.
WEIGHT_OF_DRAW = Column("the draw")


@dataclass(frozen=True)
class AppliedSheets:
    table: Table
    binding: Binding
    hider: Hider
    # By their id.
    entries: Mapping[str, Sequence[Entry]]
    # The input's name. None for a baseline, which has its grades and weights from when it was saved.
    name: str | None
    # By id, where the draw was uneven.
    weights: Mapping[str, float] = field(default_factory=dict)
    # Whether gold is corrected and items are dropped. Gold is given to the rows that have none in any case.
    corrects: bool = True

    @property
    def added_columns(self) -> dict[Role, Column]:
        """Those that only the sheets have."""
        roles = [role for role in self.binding.kind_roles if role not in self.binding.columns]
        columns = {role: Column(role.given or role.name) for role in roles}
        return columns | ({WEIGHT: WEIGHT_OF_DRAW} if self.weights else {})

    @cached_property
    def _sheet_columns(self) -> list[str]:
        return list(dict.fromkeys(name for own in self.entries.values() for entry in own for name in entry.seen))

    @cached_property
    def _reply_columns(self) -> set[Column]:
        """The input's columns that hold the reply, or may."""
        scored = {self.binding.columns[role] for role in self.binding.roles(Purpose.ANSWER)}
        tests = (is_of_the_item, is_written_by_a_grader, self._is_of_run)
        others = {Column(name) for name in self.table.columns if not any(test(name) for test in tests)}
        named_as_reply = {Column(name) for name in self.table.columns if may_be_the_reply(name)}
        # Beside a person's grade the scored column is the judge's, which may change while the reply stays.
        if self.binding.grade_role:
            return (named_as_reply - scored or others) - scored - self._gold_and_ids
        return (named_as_reply | scored) - self._gold_and_ids

    @property
    def _gold_and_ids(self) -> set[Column]:
        return {self.binding.columns[role] for role in self.binding.roles(Purpose.GOLD, Purpose.ID)}

    @staticmethod
    def _is_of_run(name: str) -> bool:
        """Times and the model's name differ in each run, though the reply may not."""
        return is_metadata(name) or is_named_as_id(name) or has_word(name, OF_RUN)

    def _is_reply(self, column: Column) -> bool:
        return column in self._reply_columns or Column(column.key) in self._reply_columns

    @cached_property
    def _seen(self) -> dict[str, tuple[Role, Column]]:
        """For each of the sheets' columns that says what was seen: a role, and the input's column to read in it."""
        unseen = {*self._gold_and_ids, *(self.binding.columns[role] for role in self.binding.roles(Purpose.ANSWER))}
        # Beside the judge's grade, reasons are the judge's. Without it they were shown as part of the reply.
        shows_judge = any(
            named(name, self.table.columns) in unseen - self._gold_and_ids for name in self._sheet_columns
        )
        found = {}
        for place, name in enumerate(self._sheet_columns):
            if name.casefold() == SYSTEM or (column := named(name, self.table.columns)) is None:
                continue
            is_left_aside = column in unseen or self._is_of_run(name) or (shows_judge and is_written_by_a_grader(name))
            if column in self._reply_columns or not is_left_aside:
                found[name] = Role(Purpose.SHOWN, "seen", name, place=place), column
        return found

    @cached_property
    def seen_columns(self) -> dict[Role, Column]:
        return {} if self.name is None else dict(self._seen.values())

    def shows_reply(self, entry: Entry) -> bool:
        """A conversation is taken for the reply only where no column is named as one."""
        seen = [column for name, (_, column) in self._seen.items() if name in entry.seen and self._is_reply(column)]
        has_output = any(is_named_as_output(column.key) for column in self._reply_columns)
        return any(is_named_as_output(column.key) or not has_output for column in seen)

    def entries_of(self, batch: Batch) -> list[Sequence[Entry]]:
        """For each row. An id without the kind's own keys, such as a rubric's metric, is for all of its rows."""
        ids, whole_ids = batch.ids(self.binding.roles(Purpose.ID)), batch.ids(self.binding.id_roles)
        return [
            [entry for key in dict.fromkeys([item, whole]) for entry in self.entries.get(id_in_sheets(key), ())]
            for item, whole in zip(ids, whole_ids, strict=True)
        ]

    def is_about(self, entry: Entry, batch: Batch, row: int) -> bool:
        """Whether the entry's grade and tags are of this row's reply."""
        if entry.system and not self.shows_reply(entry) and entry.system not in self._system_names(batch, row):
            return False
        for name in entry.seen.keys() & self._seen.keys():
            role, column = self._seen[name]
            # Gold that no row answered has no cells.
            now = batch.cells[role][row] if role in batch.cells else None
            differs = is_another_reply if self._is_reply(column) else has_changed
            if differs(name, entry.seen[name], now, self.hider):
                return False
        return True

    def _system_names(self, batch: Batch, row: int) -> set[str | None]:
        values = batch.system_of(row)
        own = [*values[:1], "/".join(values)] if values else []
        return {self.name, *own, *(f"{self.name}/{name}" for name in own)}

    def apply(self, batch: Batch) -> list[bool]:
        """Puts gold and grades into the batch, and returns which of its rows stay."""
        gold, grade = self.binding.gold_role, self.binding.grade_role
        for role in filter(None, [gold, grade]):
            batch.cells[role] = list(batch.cells.get(role) or [None] * len(batch.lines))
        entries = self.entries_of(batch)
        for row, own in enumerate(entries):
            for entry in (entry for entry in own if not entry.is_in_the_rows):
                if gold and entry.gold is not None and (self.corrects or is_missing(batch.cells[gold][row])):
                    batch.cells[gold][row] = entry.gold
                if grade and entry.grade is not None and self.name is not None and self.is_about(entry, batch, row):
                    batch.cells[grade][row] = entry.grade
        return [not (self.corrects and any(entry.drop for entry in own)) for own in entries]

    def weights_in(self, batch: Batch) -> list[float]:
        """0 for a row that wasn't drawn, or is still blank."""
        return [next((self.weights.get(entry.id, 0.0) for entry in own), 0.0) for own in self.entries_of(batch)]
