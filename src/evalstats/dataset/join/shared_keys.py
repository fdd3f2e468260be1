"""Where ids are absent or don't meet, finds columns of unique keys that do."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalstats.base.cells import key_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import names_a_credential
from evalstats.base.numbers import number_of
from evalstats.base.wording import listed
from evalstats.dataset.columns.batches import batches_of
from evalstats.dataset.columns.binding import SYSTEM_ROLES, Binding
from evalstats.inputs.table import Table
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose

_KEY_NAME = re.compile(r"(?i:(?:^|[\W_])(?:u?u?id|key|index|idx))$|[a-z](?:Id|ID|Key)$")
# What an item is, as opposed to what a run made of it. A kind's own columns would pair rows by their answers.
_FREE = (Purpose.ID, Purpose.SLICE, Purpose.CLUSTER, Purpose.FILTER, Purpose.INPUT)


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
        best = [max(found, key=lambda it: _fit(keys, it), default=None) for found in theirs]
        if fit := min(_fit(keys, it) if it else 0.0 for it in best):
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
    taken = {it.key for role, it in side.binding.columns.items() if role.purpose not in _FREE}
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
