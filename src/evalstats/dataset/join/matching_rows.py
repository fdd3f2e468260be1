"""Matches the rows of files whose ids are absent or don't meet: by another column of keys, or else by their order."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import key_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import names_a_credential
from evalstats.base.numbers import number_of, verdict_or_number
from evalstats.base.wording import listed
from evalstats.dataset.columns.batches import batches_of, column_blocks
from evalstats.dataset.columns.binding import SYSTEM_ROLES, Binding
from evalstats.dataset.columns.filters import cell_test
from evalstats.dataset.columns.finding import Column
from evalstats.inputs.table import Table
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose
from evalstats.model.shared_options import SharedOptions

_KEY_NAME = re.compile(r"(?i:(?:^|[\W_])(?:u?u?id|key|index|idx))$|[a-z](?:Id|ID|Key)$")
# What an item is, as opposed to what a run made of it. A kind's own columns would pair rows by their answers.
_FREE = (Purpose.ID, Purpose.SLICE, Purpose.CLUSTER, Purpose.FILTER, Purpose.INPUT)
# Two runs' own values, such as their stop reasons, can add up alike by chance; but seldom less often than this.
_CHANCE = 0.01
_ROWS_SEEN = 50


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
