"""A column of answers for each system, as a row for each answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.dataset.columns.batches import column_blocks
from evalstats.dataset.columns.binding import possible_columns
from evalstats.dataset.columns.finding import Column, find, named
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.table import RowBlock, Table
from evalstats.model.roles import Purpose, Role

# The column that says which of the wide columns an answer is from.
WIDE_SYSTEM = "(column name)"


class WideTable(DerivedTable):
    """`roles` are the kind's own, and no pattern picks the columns that other options have `taken`."""

    def __init__(self, origin: Table, picks: Sequence[str], roles: Sequence[Role], taken: Sequence[str]) -> None:
        origin.find_late_columns()
        super().__init__(origin)
        answer = _answer_role(roles, origin)
        taken = [*taken, *possible_columns([role for role in roles if role != answer], origin)]
        columns = InputColumns(origin.columns, origin, taken)
        names = dict.fromkeys(name for pick in picks for name in columns.in_file_order(pick))
        found = find([Role(Purpose.ANSWER, "wide", name) for name in names], origin.columns, {})
        self._systems = list(dict.fromkeys(filter(None, found)))
        for column in self._systems:
            origin.require(column.key)
            if not column.path and column not in (named(name, origin.columns) for name in taken):
                del self.columns[column.key]
        self._answers = answer.given or listed(self._systems)
        self.add_column_for(answer, self._answers)
        self.columns[WIDE_SYSTEM] = None
        self.profile = replace(self.profile, copies=len(self._systems))

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        shared, copies = [key for key in keys if key not in (self._answers, WIDE_SYSTEM)], len(self._systems)
        for lines, columns in column_blocks(self.origin, [*map(Column, shared), *self._systems]):
            cells = {key: _interleaved([column] * copies) for key, column in zip(shared, columns, strict=False)}
            cells[self._answers] = _interleaved(columns[len(shared) :])
            cells[WIDE_SYSTEM] = list(map(str, self._systems)) * len(lines)
            yield RowBlock(_interleaved([lines] * copies), [cells[key] for key in keys])


def _interleaved(columns: Sequence[Sequence[Any]]) -> list[Any]:
    return list(chain.from_iterable(zip(*columns, strict=True)))


def _answer_role(roles: Sequence[Role], table: Table) -> Role:
    answer, *more = (role for role in roles if role.purpose is Purpose.ANSWER)
    if more:
        cause = f"--wide gives a system one answer, but {listed([role.name for role in (answer, *more)])} are asked for"
        raise InputError(cause, "Score one of them at a time.")
    if answer.given and named(answer.given, table.columns):
        raise InputError(f"{answer.flag} and --wide both say where the answers are", "Give one of them.")
    return answer
