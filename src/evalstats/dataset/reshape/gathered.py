"""Several raters' values as one cell, from a column for each rater or from a row for each."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress
from typing import Any

from evalstats.base import limits
from evalstats.base.cells import key_of
from evalstats.base.errors import InputError, about_file
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.batches import batches_of, column_blocks, shown_id
from evalstats.dataset.columns.binding import (
    SYSTEM_ROLES,
    bind_answers,
    filter_roles,
    has_columns,
    possible_columns,
    taken_columns,
)
from evalstats.dataset.columns.filters import cell_test
from evalstats.dataset.columns.finding import Column, find
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.reshape.derived import DerivedTable, free_name
from evalstats.inputs.table import RowBlock, Table
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.notes import Code
from evalstats.model.roles import Gathered, Gathering, Purpose, Role
from evalstats.model.shared_options import SharedOptions

_Fits = Callable[[Sequence[str]], bool]


class Gatherer:
    """Does what a kind's `gathering` asks for, in the input that holds its role."""

    def __init__(self, scorer: Scorer[Any], options: SharedOptions, is_gold_file: bool) -> None:
        self._scorer, self._options, self._is_gold_file = scorer, options, is_gold_file

    def _gathering(self, names: Collection[str]) -> Gathering | None:
        if (gathering := self._scorer.gathering(names)) is None:
            return None
        is_in_gold_file = gathering.role.purpose is Purpose.GOLD and self._options.gold_file is not None
        return gathering if is_in_gold_file == self._is_gold_file else None

    def fitting(self, fits: _Fits) -> _Fits:
        """The same test of a header, for one from which the role's column is yet to be made."""

        def fits_once_gathered(names: Sequence[str]) -> bool:
            try:
                gathering = self._gathering(names)
                sources = _sources(gathering, InputColumns(names)) if gathering else []
            except InputError:
                return False
            return has_columns(sources, names) and fits([*names, gathering.role.name] if gathering else names)

        return fits_once_gathered

    def gathered(self, table: Table) -> Table:
        with about_file(table.name):
            if self._gathering(table.columns) is None:
                return table
            # A rater may first appear far down the file.
            table.find_late_columns()
            gathering = self._gathering(table.columns)
            assert gathering is not None
            if self._options.wide and gathering.role.purpose is Purpose.ANSWER:
                raise InputError("--wide has no meaning for several raters", "Split groups of them with --system.")
            if gathering.name_and_value:
                return _FromRows(table, gathering, self._options)
            return _FromColumns(table, gathering, self._taken(table, gathering.role))

    def _taken(self, table: Table, gathered: Role) -> list[str]:
        """The columns that no pattern is to pick."""
        columns, taken = InputColumns(table.columns, table), taken_columns(table, self._options)
        taken += possible_columns([role for role in self._scorer.roles(columns) if role != gathered], table)
        return taken + [name for pick in self._options.wide if not self._is_gold_file for name in columns.picked(pick)]


def _sources(gathering: Gathering, columns: InputColumns) -> list[Role]:
    role, names = gathering.role, (name for pick in gathering.picks for name in columns.picked(pick))
    return [*gathering.name_and_value, *(Role(role.purpose, role.name, name) for name in names)]


def _check_raters(count: int) -> None:
    if count > limits.RATERS:
        raise InputError(f"there are more than {limits.RATERS:,} raters, which is the limit", "Check the columns.")


class _FromColumns(DerivedTable):
    def __init__(self, origin: Table, gathering: Gathering, taken: Sequence[str]) -> None:
        sources = _sources(gathering, InputColumns(origin.columns, origin, taken))
        _check_raters(len(sources))
        self._raters: list[Column] = list(dict.fromkeys(filter(None, find(sources, origin.columns, {}))))
        super().__init__(origin)
        self._key = free_name(f"({listed(self._raters, 12)})", origin)
        self.add_column_for(gathering.role, self._key)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        shared, names = [key for key in keys if key != self._key], list(map(str, self._raters))
        for lines, columns in column_blocks(self.origin, [*map(Column, shared), *self._raters]):
            cells = dict(zip(shared, columns, strict=False))
            if self._key in keys:
                ratings = zip(*columns[len(shared) :], strict=True)
                cells[self._key] = [Gathered(zip(names, row, strict=True)) for row in ratings]
            yield RowBlock(lines, [cells[key] for key in keys])


class _FromRows(DerivedTable):
    """An item's first row stands for all of them. A row that --where will leave out stays as it is."""

    def __init__(self, origin: Table, gathering: Gathering, options: SharedOptions) -> None:
        name, value = gathering.name_and_value
        binding = bind_answers(origin, [name, value], options, None)
        super().__init__(origin)
        self._key = free_name(f"({binding.columns[value]} by {binding.columns[name]})", origin)
        self.add_column_for(gathering.role, self._key)
        if not binding.id_roles:
            raise InputError("with a row for each rater, ids must say which rows are one item", "Name them with --id.")
        systems = [role for role in SYSTEM_ROLES if role in binding.columns]
        groups = binding.roles(
            Purpose.SLICE, Purpose.CLUSTER, Purpose.STRATUM, Purpose.COUNT, Purpose.WEIGHT, Purpose.COST
        )
        filters = list(zip(filter_roles(options), map(cell_test, options.filters.values()), strict=True))
        # For each of the origin's rows, its cell; None where an earlier row holds its value.
        self._cells: list[Gathered | None] = []
        items: dict[tuple[str, ...], tuple[Gathered, list[str]]] = {}
        raters: dict[str, str] = {}
        for batch in batches_of(origin, binding):
            for row, (line, item) in enumerate(zip(batch.lines, batch.ids(binding.id_roles), strict=True)):
                cells: dict[Role, Any] = {role: column[row] for role, column in batch.cells.items()}
                if not all(passes(cells[role]) for role, passes in filters):
                    self._cells.append(Gathered())
                    continue
                rater, own_groups = key_of(cells[name]), [key_of(cells[role]) for role in groups]
                if not (item and rater):
                    raise self.error(f"the row has no {'rater' if item else 'id'}", "Fill it in.", line)
                rater = raters.setdefault(rater, rater)
                _check_raters(len(raters))
                key = (item, *(key_of(cells[role]) for role in systems))
                gathered, first_groups = items.setdefault(key, (Gathered(), own_groups))
                if rater in gathered:
                    remedy = "For several criteria, keep one with --where, or add their column as a second --id."
                    raise self.error(f"{quoted(rater)} rates {quoted(shown_id(item))} a second time", remedy, line)
                for role in (group for group, a, b in zip(groups, own_groups, first_groups, strict=True) if a != b):
                    cause = f"the rows of {quoted(shown_id(item))} differ in {binding.columns[role]}"
                    raise self.error(cause, f"{role.flag} needs a column with one value for each item.", line)
                self._cells.append(None if gathered else gathered)
                gathered[rater] = cells[value]
        rows = sum(len(gathered) for gathered, _ in items.values())
        message = f"{self.name}: {counted(rows, 'row')} rate {counted(len(items), 'item')}; an item counts as one row."
        self.notify(Code.ROWS_GATHERED.note(message))

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        for lines, (own, *columns) in self.blocks_with([self._key, *keys], {self._key: self._cells}):
            if any(keep := [cell is not None for cell in own]):
                yield RowBlock(list(compress(lines, keep)), [list(compress(cells, keep)) for cells in columns])
