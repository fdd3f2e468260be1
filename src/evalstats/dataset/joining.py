"""Which rows of two inputs are about one item: gold in a file of its own, and the runs that are compared.

Files whose ids are absent or don't meet are matched by another column of keys, or else by their order.
"""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Bools, Ints
from evalstats.base.cells import key_of
from evalstats.base.errors import InputError, RepeatedIdError
from evalstats.base.hiding import names_a_credential
from evalstats.base.numbers import number_of, verdict_or_number
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.batches import ID_MARK, Batch, batches_of, column_blocks, shown_id
from evalstats.dataset.columns.binding import STRATUM, SYSTEM_ROLES, WEIGHT, WHOLE_ROW, Binding
from evalstats.dataset.columns.codes import RowEncoder
from evalstats.dataset.columns.filters import cell_test
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.columns.picking import InputColumns
from evalstats.inputs.table import Table
from evalstats.kinds.contract.replies import gold_key_of
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import SharedOptions

# The slice and the cluster of unanswered gold, when only the answers say which those are.
NO_ROW = "(unanswered)"
# The group, or weight, of a row that has no gold, when only gold says which that is.
NO_GOLD_ROW = "(no gold)"
_KEY_NAME = re.compile(r"(?i:(?:^|[\W_])(?:u?u?id|key|index|idx))$|[a-z](?:Id|ID|Key)$")
# What an item is, as opposed to what a run made of it. A kind's own columns would pair rows by their answers.
_FREE = (Purpose.ID, Purpose.SLICE, Purpose.CLUSTER, Purpose.FILTER, Purpose.INPUT)
# Two runs' own values, such as their stop reasons, can add up alike by chance; but seldom less often than this.
_CHANCE = 0.01
_ROWS_SEEN = 50


def gold_role(scorer: Scorer[Any]) -> Role:
    role = next((role for role in scorer.roles(InputColumns(())) if role.purpose is Purpose.GOLD), None)
    if role is None:
        raise InputError("this command has no gold for --gold-file to give", "Leave the option out.")
    return role


class GoldFile:
    """Gold that lives in a file of its own, to be joined to the answers."""

    def __init__(self, table: Table, binding: Binding, scorer: Scorer[Any]) -> None:
        self.table, self.binding, role = table, binding, gold_role(scorer)
        self.no_reply, id_roles = scorer.reading.no_reply, self.binding.id_roles
        self.cells: dict[Role, list[Any]] = {name: [] for name in self.binding.columns}
        self.index: dict[str, int] = {}
        if not id_roles:
            _refuse_drawn_rows(table)
        check = RowEncoder(lambda cell: gold_key_of(scorer, cell) is None, [role], table)
        lines: list[int] = []
        for batch in batches_of(table, self.binding):
            check(batch)
            start = len(lines)
            lines += batch.lines
            for name, column in self.cells.items():
                column += batch.cells[name]
            for position, text in enumerate(batch.ids(id_roles) if id_roles else (), start):
                if not text:
                    raise table.error(
                        "the row has no id", "Give it one, or join by position: --no-id.", lines[position]
                    )
                if self.index.setdefault(text, position) != position:
                    cause = f"the id {quoted(shown_id(text))} is also on {table.unit} {lines[self.index[text]]}"
                    error = table.error(cause, "Gold needs one row for each item.", lines[position])
                    raise RepeatedIdError.of(error, binding.id_columns)
        self.size = len(lines)


def _refuse_drawn_rows(table: Table) -> None:
    """`sample` shuffles its rows, so joining them by position would give each grade to another item."""
    row = table.first_row() or {}
    if marked := [name for name, cell in row.items() if isinstance(cell, str) and cell.startswith(ID_MARK)]:
        cause = f"these rows were drawn by evalstats sample, and their ids in {marked[0]} are not being used"
        raise table.error(cause, "Name that column id again, and leave --no-id out.")


class GoldJoin:
    """One pass over a file of answers: adds gold to its rows, then gives the gold that no row answered."""

    def __init__(self, gold: GoldFile, table: Table, binding: Binding, options: SharedOptions) -> None:
        self._gold, self._table, self._binding = gold, table, binding
        self.is_by_id = bool(gold.binding.id_roles and binding.id_roles)
        self._position = 0
        self._has_joined = False
        # The last place is for rows without gold. For each system, the gold that it answered:
        self._answered: dict[tuple[str, ...], Bools] = defaultdict(lambda: np.zeros(gold.size + 1, dtype=bool))
        # For each --where column, the gold met on a row that failed it, and on one that passed:
        self._filtered: dict[Role, Bools] = defaultdict(lambda: np.zeros((2, gold.size + 1), dtype=bool))
        if not self.is_by_id and "id" in table.profile.defaults and not options.no_id:
            cause = f"its rows come in no fixed order, and {gold.table.name} has no ids to join them by"
            raise table.error(cause, "Give the gold an id column; --no-id joins by position all the same.")

    def add_gold(self, batch: Batch) -> list[int]:
        """Returns each row's position in gold; -1 when it has none."""
        if self.is_by_id:
            positions = [self._gold.index.get(text, -1) for text in batch.ids(self._binding.id_roles)]
        else:
            places = np.arange(self._position, self._position + len(batch.lines)) // self._table.profile.copies
            positions = np.where(places < self._gold.size, places, -1).tolist()
            self._position += len(positions)
        for role, column in self._gold.cells.items():
            if role not in batch.cells:
                absent = NO_GOLD_ROW if role in (STRATUM, WEIGHT) else None
                batch.cells[role] = [column[position] if position >= 0 else absent for position in positions]
        self._has_joined = self._has_joined or max(positions) >= 0
        return positions

    def mark(self, batch: Batch, positions: list[int], passes: dict[Role, Bools], keep: Bools) -> None:
        for role, verdicts in passes.items():
            self._filtered[role][verdicts.astype(int), positions] = True
        systems = [map(key_of, batch.cells[role]) for role in SYSTEM_ROLES if role in batch.cells]
        for position, is_kept, *system in zip(positions, keep.tolist(), *systems, strict=True):
            if is_kept:
                self._answered[tuple(system)][position] = True

    def unanswered(self) -> Iterator[Batch]:
        if not self.is_by_id and (size := self._position // self._table.profile.copies) != self._gold.size:
            if self._table.profile.is_plain_text:
                cause = f"it has {counted(size, 'line')} and {self._gold.table.name} has {self._gold.size:,}"
                raise self._table.error(cause, "Each needs a line for every item; an empty line is an item too.")
            cause = f"it has {counted(size, 'row')} and {self._gold.table.name} has {self._gold.size:,}"
            remedy = "Give both files an id column, and name it with --id."
            raise self._table.error(f"{cause}, with no ids to join them", remedy)
        if not self._has_joined:
            example = quoted(shown_id(next(iter(self._gold.index))))
            cause = f"none of its ids is in {self._gold.table.name}, whose first is {example}"
            raise self._table.error(cause, "Name the shared key with --id, or join by position with --no-id.")
        is_wanted = np.ones(self._gold.size, dtype=bool)
        for failed, passed in (met[:, :-1] for met in self._filtered.values()):
            # A filter that picks among an item's rows chooses a run, not items, and excuses no missing answer.
            if not (failed & passed).any():
                is_wanted &= ~failed
        for system, answered in self._answered.items():
            absent = np.flatnonzero(is_wanted & ~answered[:-1]).tolist()
            if not absent:
                continue
            for role in {STRATUM, WEIGHT} & self._binding.columns.keys() - self._gold.cells.keys():
                cause = f"some gold has no answer, and so no value for {role.flag}"
                raise self._table.error(cause, f"Put that column in {self._gold.table.name}.")
            roles = [role for role in (*self._binding.columns, WHOLE_ROW) if role.purpose is not Purpose.FILTER]
            same: dict[Role, Any] = dict.fromkeys(roles)
            same |= zip([role for role in SYSTEM_ROLES if role in same], system, strict=True)
            same |= dict.fromkeys(self._binding.roles(Purpose.ANSWER), self._gold.no_reply)
            same |= dict.fromkeys(self._binding.roles(Purpose.COUNT), 1)
            same |= dict.fromkeys(self._binding.roles(Purpose.SLICE, Purpose.CLUSTER, Purpose.RUN), NO_ROW)
            cells = {role: [value] * len(absent) for role, value in same.items()}
            cells |= {role: [column[position] for position in absent] for role, column in self._gold.cells.items()}
            yield Batch([0] * len(absent), cells)


class BoundTable(NamedTuple):
    table: Table
    binding: Binding

    def ids(self) -> Iterator[list[str]]:
        roles = self.binding.roles(Purpose.ID)
        for batch in batches_of(self.table, Binding({role: self.binding.columns[role] for role in roles}, [])):
            yield batch.ids(roles)


class _Keys(NamedTuple):
    column: str
    # Hashes, in the order of the rows.
    values: dict[int, None]
    is_named_as_key: bool
    # Whether they only number the rows.
    is_counter: bool


def join_on_shared_keys(sides: Sequence[BoundTable]) -> tuple[Sequence[BoundTable], list[Note]]:
    """The same sides, keyed by another column each if that is needed and all have one."""
    first, *others = sides
    if any(side.binding.possible_ids for side in sides) or all(_ids_meet(first, other) for other in others):
        return sides, []
    if not all(map(free_columns, sides)) or not (own := _unique_keys(first)):
        return sides, []
    theirs = [_unique_keys(other) for other in others]
    choices = []
    for keys in own:
        best = [max(found, key=lambda other: _fit(keys, other), default=None) for found in theirs]
        if fit := min(_fit(keys, other) if other else 0.0 for other in best):
            choices.append((fit, [keys, *filter(None, best)]))
    if not choices:
        return sides, []
    most, chosen = max(choices, key=lambda choice: choice[0])
    for fit, rival in choices:
        if fit == most and _pairs(rival) != _pairs(chosen):
            cause = f"rows could be matched by {chosen[0].column} or by {rival[0].column}, which disagree"
            raise InputError(cause, "Pick one with --id, or go by position with --no-id.", file=first.table.name)
    keyed = [
        BoundTable(side.table, side.binding.keyed_by(keys.column, is_text=not keys.is_named_as_key))
        for side, keys in zip(sides, chosen, strict=True)
    ]
    names = " = ".join(dict.fromkeys(keys.column for keys in chosen))
    files = listed([side.table.name for side in sides])
    message = f"{files} share no ids, so their rows were matched by {names}. --id picks another key; --no-id, none."
    return keyed, [Code.JOINED_BY_KEY.note(message)]


def _ids_meet(first: BoundTable, second: BoundTable) -> bool:
    if not first.binding.id_roles or not second.binding.id_roles:
        return False
    # Nearly always the first blocks settle it.
    if not set(next(first.ids())).isdisjoint(next(second.ids())):
        return True
    known = {hash(text) for texts in first.ids() for text in texts}
    return any(not known.isdisjoint(map(hash, texts)) for texts in second.ids())


def free_columns(side: BoundTable) -> list[str]:
    taken = {column.key for role, column in side.binding.columns.items() if role.purpose not in _FREE}
    return [column for column in side.table.columns if column not in taken and not names_a_credential(column)]


def _unique_keys(side: BoundTable) -> list[_Keys]:
    """The columns in which every row has a key, and no system has one twice."""
    table, columns = side.table, free_columns(side)
    systems = [side.binding.columns[role] for role in SYSTEM_ROLES if role in side.binding.columns]
    ids = [side.binding.columns[role].key for role in side.binding.roles(Purpose.ID)]
    is_named = {column: column in ids or bool(_KEY_NAME.search(column)) for column in columns}
    values: dict[str, dict[int, None]] = {column: {} for column in columns}
    seen: dict[str, set[int]] = {column: set() for column in columns}
    for _, row in table.rows():
        system = tuple(key_of(column.value_in(row.get(column.key))) for column in systems)
        for column in list(values):
            cell = row.get(column)
            text = "" if isinstance(cell, list | dict | bool) else key_of(cell)
            mark = hash((system, text))
            is_repeated = mark in seen[column] and not (table.profile.has_attempts and column in ids)
            # Numbers under any other name are measurements, which can meet by chance.
            if not text or is_repeated or (not is_named[column] and number_of(text) is not None):
                del values[column], seen[column]
            else:
                seen[column].add(mark)
                values[column][hash(text)] = None
        if not values:
            break
    return [_Keys(column, found, is_named[column], _is_counter(found)) for column, found in values.items()]


def _is_counter(values: dict[int, None]) -> bool:
    return any(all(value == hash(str(number)) for number, value in enumerate(values, start)) for start in (0, 1))


def _fit(first: _Keys, second: _Keys) -> float:
    """0 for columns that are not to be joined; otherwise more for the likelier."""
    has_one_name = first.column.casefold() == second.column.casefold()
    if (first.is_counter and second.is_counter) or min(len(first.values), len(second.values)) < 2:
        return 0.0
    share = len(first.values.keys() & second.values.keys()) / min(len(first.values), len(second.values))
    if first.is_named_as_key and second.is_named_as_key:
        return 2 + share + has_one_name / 1e9 if share > 0.5 else 0.0
    # Text that meets only in part may be the replies, and would pair just the rows on which runs agree.
    return float(share == 1 and has_one_name)


def _pairs(keys: Sequence[_Keys]) -> list[list[int | None]]:
    places = {value: place for place, value in enumerate(keys[0].values)}
    return [list(map(places.get, other.values)) for other in keys[1:]]


class _Order(NamedTuple):
    name: str
    # The hash of each row's value, by column.
    values: dict[str, Ints]


def check_order(gold: BoundTable | None, answers: Sequence[BoundTable], options: SharedOptions) -> list[Note]:
    groups = [[gold, side] for side in answers if gold and not (gold.binding.id_roles and side.binding.id_roles)]
    has_systems = len(answers) > 1 or (
        any(answers[0].binding.roles(role.purpose) for role in SYSTEM_ROLES) and not options.wide
    )
    if has_systems and not options.unpaired and not all(side.binding.id_roles for side in answers):
        groups.append(list(answers))
    for sides in groups:
        if not (
            columns := [
                column for column in free_columns(sides[0]) if all(column in free_columns(side) for side in sides[1:])
            ]
        ):
            continue
        # Gold is joined before --where, and runs are paired after it.
        first, *others = (order for side in sides for order in _orders(side, columns, options, sides[0] is not gold))
        heads = [row for _, row in islice(sides[0].table.rows(), _ROWS_SEEN)]
        for column in columns:
            is_text = holds_text(row.get(column) for row in heads)
            for other in (
                other for other in others if is_reordered(first.values[column], other.values[column], is_text)
            ):
                cause = f"{first.name} and {other.name} have the values of {column} in different orders"
                if options.no_id:
                    return [Code.ORDER_DIFFERS.note(f"{cause}, yet --no-id had their rows matched by position.")]
                remedy = (
                    f"Name the columns that tell the items apart, as in --id {column}, with --repeats if an item comes "
                    "twice. If the order is right all the same, give --no-id."
                )
                raise InputError(f"{cause}, so their rows can't be matched by position", remedy)
    return []


def _orders(side: BoundTable, columns: Sequence[str], options: SharedOptions, is_filtered: bool) -> list[_Order]:
    """One for each system."""
    bound = side.binding.columns
    systems = [bound[role] for role in SYSTEM_ROLES if role in bound]
    filters = {
        bound[role]: cell_test(options.filters[role.given or ""])
        for role in side.binding.roles(Purpose.FILTER)
        if is_filtered
    }
    found: dict[str, list[array[int]]] = defaultdict(lambda: [array("q") for _ in columns])
    for lines, cells in column_blocks(side.table, [*map(Column, columns), *systems, *filters]):
        hashes = np.array([[hash(key_of(cell).casefold()) for cell in column] for column in cells[: len(columns)]])
        names = np.array(
            ["/".join(map(key_of, values)) for values in zip(*cells[len(columns) :][: len(systems)], strict=True)]
            or [""] * len(lines)
        )
        keep = np.ones(len(lines), dtype=bool)
        for is_kept, column in zip(filters.values(), cells[len(columns) + len(systems) :], strict=True):
            keep &= np.array([*map(is_kept, column)])
        for name in dict.fromkeys(names.tolist()):
            for stored, own in zip(found[name], hashes[:, keep & (names == name)], strict=True):
                stored.frombytes(own.astype(np.int64).tobytes())
    return [
        _Order(name if len(found) > 1 else side.table.name, dict(zip(columns, map(np.array, arrays), strict=True)))
        for name, arrays in found.items()
    ]


def holds_text(cells: Iterable[Any]) -> bool:
    return any(key_of(cell) and verdict_or_number(cell) is None for cell in cells)


def is_reordered(first: Ints, second: Ints, is_text: bool) -> bool:
    """Whether the same values stand in other places, as an item's do and what a run made of it doesn't."""
    if len(first) != len(second) or not (is_moved := first != second).any():
        return False
    values, counts = np.unique(first, return_counts=True)
    is_varied_text = is_text and 2 * len(values) > len(first)
    if np.array_equal(np.sort(first), np.sort(second)):
        # Roughly the chance that each value gains as many rows as it loses; one of them then must.
        moves = np.sort(np.unique(first[is_moved], return_counts=True)[1])[:-1]
        return is_varied_text or -np.log(4 * math.pi * moves).sum() / 2 < math.log(_CHANCE)
    # Some items were edited, added or lost. The texts that both have once can still show the order.
    is_shared = np.isin(first, values[counts == 1]) & np.isin(first, second)
    return bool(
        is_varied_text and 2 * is_shared.sum() > len(first) and 10 * (is_shared & is_moved).sum() > is_shared.sum()
    )
