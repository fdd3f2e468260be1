"""Gold that is no single column: it stands in several files, or in the columns that it shares with the answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstats.base.cells import container_in, is_missing
from evalstats.base.errors import about_file
from evalstats.base.hiding import Hider, is_credential
from evalstats.base.numbers import number_of
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.batches import batches_of, shown_id
from evalstats.dataset.columns.binding import ID, bind_gold, has_columns
from evalstats.dataset.columns.finding import candidates, named
from evalstats.dataset.reshape.derived import DerivedTable, free_name
from evalstats.inputs.table import RowBlock, Table
from evalstats.model.notes import Code
from evalstats.model.roles import Role
from evalstats.model.shared_options import SharedOptions

_RECORD = "(shared columns)"
# With a leading zero it is a code, such as a postal one, and stays text.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class ReferencesTable(DerivedTable):
    """Several gold files as one, whose gold is the list of what each has. Rows and other columns are the first's."""

    def __init__(self, tables: Sequence[Table], role: Role, options: SharedOptions) -> None:
        super().__init__(tables[0])
        (ids, self._golds), *others = (_gold_in(table, role, options) for table in tables)
        for table, (own_ids, golds) in zip(tables[1:], others, strict=True):
            if len(golds) != len(self._golds):
                cause = f"it has {counted(len(golds), 'item')} and {self.name} has {len(self._golds):,}"
                raise table.error(cause, "Each gold file needs the same items.")
            if ids and own_ids:
                by_id = dict(zip(own_ids, golds, strict=True))
                for item in (text for text in ids if text not in by_id):
                    raise table.error(
                        f"it lacks the id {quoted(shown_id(item))}", "Each gold file needs the same items."
                    )
                golds = [by_id[item] for item in ids]
            self._golds = [[*first, *more] for first, more in zip(self._golds, golds, strict=True)]
        self.name, self.key = listed([table.name for table in tables]), role.given or free_name("references", self)
        self.add_column_for(role, self.key)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        return self.blocks_with(keys, {self.key: self._golds})


def _gold_in(table: Table, role: Role, options: SharedOptions) -> tuple[list[str], list[list[Any]]]:
    with about_file(table.name):
        binding = bind_gold(table, role, options, None)
    ids, golds = list[str](), list[list[Any]]()
    for batch in batches_of(table, binding):
        ids += batch.ids(binding.id_roles) if binding.id_roles else ()
        golds += (cell if isinstance(cell, list) else [cell] for cell in batch.cells[role])
    return ids, golds


def as_records(
    gold: Table, answers: Mapping[str, Table], roles: Sequence[Role], options: SharedOptions
) -> tuple[Table, dict[str, Table]]:
    """If no table has a column for gold or the answer, the columns that they share become the fields of one record."""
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
        self.add_column_for(role, _RECORD)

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
