"""The rows of one input that are to be scored: joined to gold, filtered, reviewed, and with attempts unrolled."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np

from evalstats.base.arrays import Bools, Floats
from evalstats.base.cells import container_in, has_no_value, is_missing, key_of, list_in, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import ambiguous_separator, amount_in, count_of, number_in, number_of, numbers_of
from evalstats.base.wording import quoted
from evalstats.dataset.columns.batches import Batch, batches_of, each_cell
from evalstats.dataset.columns.binding import (
    CLUSTER,
    COUNT,
    ITEM_INPUT,
    NO_INPUT,
    SYSTEM_ROLES,
    WEIGHT,
    Binding,
    filter_roles,
    input_column,
)
from evalstats.dataset.columns.codes import RowEncoder
from evalstats.dataset.columns.filters import Test, cell_test
from evalstats.dataset.columns.finding import Column, column_list
from evalstats.dataset.joining import NO_GOLD_ROW, NO_ROW, GoldFile, GoldJoin
from evalstats.dataset.sheets.applying import AppliedSheets
from evalstats.inputs.table import Table
from evalstats.kinds.contract.kind import AnswerEditor
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import NO_ATTEMPT


class LeftOut(Enum):
    """Why rows were read and not scored. Each value is the option that did it."""

    WHERE, SPLIT, DROP, WEIGHT = "--where", "--split", "--review", "--weight"


@dataclass
class Stream:
    table: Table
    binding: Binding
    scorer: Scorer[Any]
    options: SharedOptions
    gold: GoldFile | None
    sheets: AppliedSheets | None = None
    # After a pass: how many items were left out, for each value of the system columns.
    left_out: dict[tuple[str, ...], Counter[LeftOut]] = field(default_factory=dict)
    is_joined_by_position: bool = False

    @property
    def input_column(self) -> Column | None:
        """Once `with_input` has looked for one."""
        in_gold_file = self.gold.binding.columns.get(ITEM_INPUT) if self.gold else None
        return self.binding.columns.get(ITEM_INPUT, in_gold_file)

    @property
    def all_left_out(self) -> Counter[LeftOut]:
        return sum(self.left_out.values(), Counter[LeftOut]())

    def with_columns(self, columns: Mapping[Role, Column]) -> "Stream":
        """The same rows, with these columns read too."""
        return replace(self, binding=self.binding.with_columns(columns))

    def with_input(self, preferred: str | None = None) -> "Stream":
        """The same rows with each item's input, from this table or else from the gold file.

        `preferred` is the column that the runs to compare with have.
        """
        # A log's ids only count its items, unless the user has vouched for them.
        if self.input_column or (self.options.id and self.table.profile.item_column and not self.options.item_input):
            return self
        if column := input_column(self.table, self.binding, self.options):
            if preferred and preferred in self.table.columns and not self.options.item_input:
                column = Column(preferred)
            return self.with_columns({ITEM_INPUT: column})
        if self.gold and (column := input_column(self.gold.table, self.gold.binding, self.options)):
            binding = self.gold.binding.with_columns({ITEM_INPUT: column})
            return replace(self, gold=GoldFile(self.gold.table, binding, self.scorer))
        if self.options.item_input not in (None, NO_INPUT):
            cause = f"there is no column {self.options.item_input} for {ITEM_INPUT.flag}"
            raise self.table.error(cause, column_list(self.table.columns))
        return self

    def batches(self, with_rows: bool = False, unrolls: bool = True) -> Iterator[Batch]:
        self.left_out = defaultdict(Counter)
        editor = self.scorer.reading.editor() if self.scorer.reading.editor else None
        join = GoldJoin(self.gold, self.table, self.binding, self.options) if self.gold else None
        self.is_joined_by_position = join is not None and not join.is_by_id
        wanted = zip(filter_roles(self.options), self.options.filters.values(), strict=True)
        filters = {role: RowEncoder(_or_unanswered(cell_test(values)), [role], self.table) for role, values in wanted}
        counts = RowEncoder(count_of, [COUNT], self.table)

        def verdicts(batch: Batch) -> dict[Role, Bools]:
            return {role: matches(batch) > 0 for role, matches in filters.items() if role in batch.cells}

        binding = self.binding.with_columns(self.sheets.seen_columns) if self.sheets else self.binding
        for batch in batches_of(self.table, binding, with_rows):
            positions = join.add_gold(batch) if join else []
            passes = verdicts(batch)
            keep = _all_of(passes, batch)
            if join:
                join.mark(batch, positions, passes, keep)
            batch = self._narrowed(self._kept(batch, keep, LeftOut.WHERE))
            # A row that stands for no items must not bring labels or levels of its own.
            if COUNT in batch.cells and not (stands_for_any := counts(batch) > 0).all():
                batch = batch.where(stands_for_any.tolist())
            if batch.lines:
                yield self._edited(self._unrolled(batch), editor) if unrolls else batch
        for note in editor.notes(self.table.name) if editor else ():
            self.table.notify(note)
        for batch in join.unanswered() if join else ():
            if (batch := self._narrowed(batch.where(_all_of(verdicts(batch), batch).tolist()))).lines:
                yield batch

    def _edited(self, batch: Batch, editor: AnswerEditor | None) -> Batch:
        if editor is None:
            return batch
        (role,), id_roles = self.binding.roles(Purpose.ANSWER), self.binding.roles(Purpose.ID)
        ids = batch.ids(id_roles[-1:]) if id_roles else [None] * len(batch.lines)
        pairs = list(zip(batch.cells[role], ids, strict=True))
        batch.cells[role] = each_cell(lambda pair: editor.edited(*pair), pairs, batch.lines, self.table)
        return batch

    def _narrowed(self, batch: Batch) -> Batch:
        """To the half that is asked for, as the sheets have it, and without rows of weight 0."""
        if self.options.split and batch.lines:
            keep = _is_in_half(batch, self.binding, self.options.split, self.table)
            batch = self._kept(batch, np.array(keep), LeftOut.SPLIT)
        if self.sheets and batch.lines:
            batch = self._kept(batch, np.array(self.sheets.apply(batch)), LeftOut.DROP)
        if self.sheets and self.sheets.weights and batch.lines:
            given = np.nan_to_num(weights_in(batch, self.table)) if WEIGHT in batch.cells else 1.0
            batch.cells[WEIGHT] = (given * np.array(self.sheets.weights_in(batch))).tolist()
        if WEIGHT in batch.cells and batch.lines:
            batch = self._kept(batch, weights_in(batch, self.table) != 0, LeftOut.WEIGHT)
        return batch

    def _kept(self, batch: Batch, keep: Bools, reason: LeftOut) -> Batch:
        if keep.all():
            return batch
        others = self._unrolled(batch.where((~keep).tolist()))
        systems = [map(key_of, others.cells[role]) for role in SYSTEM_ROLES if role in others.cells]
        if COUNT not in others.cells and not systems:
            self.left_out[()][reason] += len(others.lines)
        else:
            for count, *system in zip(others.cells.get(COUNT) or [1] * len(others.lines), *systems, strict=True):
                self.left_out[tuple(system)][reason] += 1 if number_of(count) is None else count_of(count)
        return batch.where(keep.tolist())

    def _unrolled(self, batch: Batch) -> Batch:
        roles = self.binding.roles(Purpose.ANSWER)
        reading = self.scorer.reading
        has_attempts = reading.lists_are_attempts or (reading.lists_may_be_attempts and self.options.repeats)
        if not has_attempts or not any(_may_hold_lists(batch.cells[role]) for role in roles):
            return batch
        attempts_in = _attempts_in if reading.lists_are_attempts else _replies_in
        attempts = {role: each_cell(attempts_in, batch.cells[role], batch.lines, self.table) for role in roles}
        lengths = [max(map(len, lists)) for lists in zip(*attempts.values(), strict=True)]
        origins = np.repeat(np.arange(len(lengths)), lengths).tolist()
        if self.options.count and len(origins) > len(lengths):
            cause = "with lists of attempts, --count could mean items or attempts"
            raise self.table.error(cause, "Give each item a row of its own, or each attempt, with --repeats.")
        unrolled = {role: [column[origin] for origin in origins] for role, column in batch.cells.items()}
        for role, lists in attempts.items():
            padded = (
                cells + [NO_ATTEMPT] * (length - len(cells)) for cells, length in zip(lists, lengths, strict=True)
            )
            unrolled[role] = [cell for cells in padded for cell in cells]
        return Batch([batch.lines[origin] for origin in origins], unrolled, np.diff(origins, prepend=-1) == 0)


def half_of(key: str) -> str:
    """Dev, to tune on, or test, to open once. Users rely on an item staying in its half, so this must never change.

    >>> [half_of(key) for key in ("q1", "q2", "q3", "q4")]
    ['test', 'dev', 'dev', 'test']
    """
    return "test" if hashlib.sha256(key.encode(errors="replace")).digest()[0] % 2 else "dev"


def _is_in_half(batch: Batch, binding: Binding, half: str, table: Table) -> list[bool]:
    """Related items go together, or tuning on one would help the other."""
    if CLUSTER in batch.cells:
        keys, what = list(map(key_of, batch.cells[CLUSTER])), "value for --cluster"
    elif id_roles := binding.roles(Purpose.ID):
        keys, what = batch.ids(id_roles), "id"
    else:
        cause = "--split goes by each item's id, and the rows have none"
        raise InputError(cause, "Name a column that stays with the item, such as its text, with --id.", file=table.name)
    if not all(keys):
        raise table.error(f"the row has no {what}, which --split goes by", "Give it one.", batch.lines[keys.index("")])
    # Gold that no row answered may have no known cluster, and is missing from either half.
    return [key == NO_ROW or half_of(key) == half for key in keys]


def _or_unanswered(test: Test) -> Test:
    """In a baseline, gold that no row answered has that mark in a column that --by reads too."""
    return lambda cell: cell == NO_ROW or test(cell)


def _may_hold_lists(cells: list[Any]) -> bool:
    types = set(map(type, cells))
    return list in types or (str in types and any("[" in str(cell) for cell in cells))


def _attempts_in(cell: Any) -> list[Any]:
    found = list_in(cell)
    # [[4]] is how a judge marks its rating, and no list of attempts.
    is_marked = isinstance(cell, str) and cell.lstrip().startswith("[[")
    return [cell] if found is None or is_marked else found or [None]


def _replies_in(cell: Any) -> list[Any]:
    """In text, only a list of quoted replies: [1, 2] could be an interval, and [No] a marked answer."""
    found = container_in(cell)
    if not isinstance(found, list) or (found is not cell and not all(isinstance(reply, str | None) for reply in found)):
        return [cell]
    return found or [None]


def _all_of(verdicts: dict[Role, Bools], batch: Batch) -> Bools:
    return np.asarray(np.all([np.ones(len(batch.lines), dtype=bool), *verdicts.values()], axis=0))


def weights_in(batch: Batch, table: Table) -> Floats:
    """NaN for a row whose weight would be in the gold file, which lacks the row."""
    numbers = numbers_of(cells := batch.cells[WEIGHT])
    return np.array(numbers if numbers and min(numbers) >= 0 else each_cell(_weight_of, cells, batch.lines, table))


def _weight_of(cell: Any) -> float:
    weight = math.nan if cell == NO_GOLD_ROW else number_of(cell)
    if weight is None or weight < 0:
        cause = f"the weight is {'missing' if is_missing(cell) else quoted(text_of(cell))}"
        raise InputError(cause, "--weight takes a plain number above 0 for each row, or 0 to skip the row.")
    return weight


def costs_in(batch: Batch, roles: Sequence[Role], table: Table) -> Floats:
    """A column for each role, with NaN for a missing cost."""
    columns = []
    for cells in (batch.cells[role] for role in roles):
        numbers = numbers_of(cells)
        columns.append(numbers if numbers and min(numbers) >= 0 else each_cell(_cost_of, cells, batch.lines, table))
    return np.array(columns, dtype=float).T


def _cost_of(cell: Any) -> float:
    cost = math.nan if has_no_value(cell) else number_in(cell)
    if cost is None and not ambiguous_separator(text_of(cell)):
        cost = amount_in(cell)
    if cost is None or cost < 0:
        raise InputError(
            f"the cost is {quoted(text_of(cell))}", "--cost takes a plain number from 0 up, without a unit."
        )
    return cost
