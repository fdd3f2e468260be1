"""The columns that answers share with their gold file, as the fields of one record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstats.base.cells import container_in, is_missing
from evalstats.base.hiding import Hider, is_credential
from evalstats.base.numbers import number_of
from evalstats.base.wording import listed
from evalstats.dataset.columns.binding import ID, has_columns
from evalstats.dataset.columns.finding import candidates, named
from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.table import RowBlock, Table
from evalstats.model.notes import Code
from evalstats.model.roles import Role
from evalstats.model.shared_options import SharedOptions

_RECORD = "(shared columns)"
# With a leading zero it is a code, such as a postal one, and stays text.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


def as_records(
    gold: Table, answers: Mapping[str, Table], roles: Sequence[Role], options: SharedOptions
) -> tuple[Table, dict[str, Table]]:
    """The tables as they are, unless none of them has a column for gold or the answer."""
    tables = [gold, *answers.values()]
    if options.wide or any(role.given for role in roles) or _has_a_side(tables, roles):
        return gold, dict(answers)
    for table in tables:
        table.find_late_columns()
    columns = _possible_fields(gold, options)
    fields = [name for name in columns if any(name in table.columns for table in answers.values())]
    if not fields or _has_a_side(tables, roles):
        return gold, dict(answers)
    if not (options.id or options.no_id or all(candidates(ID, table.columns) for table in tables)):
        cause = f"the columns that the files share are a record's fields, and any could be its key: {listed(fields)}"
        raise gold.error(cause, "Name the key with --id, or go by position with --no-id.")
    message = f"Neither file has a column for the answer, so the columns that they share are scored: {listed(fields)}."
    if unshared := [name for name in columns if name not in fields]:
        message += f" Only {gold.name} has {listed(unshared)}, which isn't scored."
    gold.notify(Code.COLUMNS_AS_FIELDS.note(message))
    gold_role, answer_role = roles
    records: dict[str, Table] = {name: _RecordTable(table, fields, answer_role) for name, table in answers.items()}
    for table in records.values():
        # --by and --where then go by gold's value, and a wrong field isn't taken for the sign of another item.
        table.columns = {name: None for name in table.columns if name not in fields}
    return _RecordTable(gold, fields, gold_role), records


def _has_a_side(tables: Sequence[Table], roles: Sequence[Role]) -> bool:
    gold_role, answer_role = (replace(role, required=True) for role in roles)
    sides = zip(tables, [gold_role, *[answer_role] * len(tables)], strict=False)
    return any(role.name in table.profile.defaults or has_columns([role], table.columns) for table, role in sides)


def _possible_fields(gold: Table, options: SharedOptions) -> list[str]:
    given = [*options.id, *options.cost, options.system, options.runs, options.count, options.weight]
    taken = {str(named(name, gold.columns)) for name in given if name}
    taken |= {*candidates(ID, gold.columns)} if not options.id else set()
    taken.add(gold.profile.id_scope or "")
    hider, first = Hider(options.hide), gold.first_row() or {}
    shown = [name for name in gold.columns if not hider.pattern_for(name) and not is_credential(name, first.get(name))]
    return [name for name in shown if name and name not in taken]


class _RecordTable(DerivedTable):
    def __init__(self, origin: Table, fields: Sequence[str], role: Role) -> None:
        super().__init__(origin)
        self._fields = [name for name in fields if name in origin.columns]
        self.columns[_RECORD], self.profile = None, self.profile.with_default(role.name, _RECORD)

    def require(self, key: str) -> None:
        if key != _RECORD:
            super().require(key)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        stored = list(dict.fromkeys([*(key for key in keys if key != _RECORD), *self._fields]))
        for lines, columns in self.origin.blocks(stored):
            cells = dict(zip(stored, columns, strict=True))
            if _RECORD in keys:
                rows = range(len(lines))
                cells[_RECORD] = [{name: _value_of(cells[name][row]) for name in self._fields} for row in rows]
            yield RowBlock(lines, [cells[key] for key in keys])


def _value_of(cell: Any) -> Any:
    """A CSV file holds only text, which must equal the same value in a sheet or in JSON.

    >>> [_value_of(cell) for cell in ("12.50", "9", "007", "TRUE", "", "['a']")]
    [12.5, 9, '007', True, None, ['a']]
    """
    if is_missing(cell):
        return None
    if not isinstance(cell, str):
        return cell
    if number := _NUMBER.fullmatch(cell):
        return number_of(cell) if number[1] else int(cell)
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    held = container_in(cell)
    return cell if held is None else held
