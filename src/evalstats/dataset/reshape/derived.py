"""Tables that are made from another: its first rows, or all with a user's functions or a log's costs as columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstats.base.cells import plain
from evalstats.base.numbers import number_of
from evalstats.base.paths import value_at
from evalstats.dataset.columns.filters import row_filter
from evalstats.dataset.columns.finding import named
from evalstats.inputs.table import SPENT_BEFORE_ERROR, WHOLE_ROW, Row, RowBlock, Table
from evalstats.model.filters import Filter
from evalstats.model.roles import Role

Function = Callable[..., Any]
# Anthropic counts these apart from input_tokens, and leaves them out where nothing was cached.
_CACHED_TOKENS = ("result.message.usage.cache_read_input_tokens", "result.message.usage.cache_creation_input_tokens")
# The first that a row has is taken. Paths joined by + are added up, and model_usage has an entry for each model.
_PATHS = {
    "cost": ("agent_cost", "agent_result.cost_usd", "model_usage.*.total_cost", "metrics.cost", "tokenCost"),
    "tokens": (
        "model_usage.*.total_tokens",
        "response.tokenUsage.total",
        "response.body.usage.total_tokens",
        "+".join(["result.message.usage.input_tokens", "result.message.usage.output_tokens", *_CACHED_TOKENS]),
        "agent_result.n_input_tokens+agent_result.n_output_tokens",
        "metrics.input_tokens+metrics.output_tokens",
    ),
    "seconds": ("total_time", "latencyMs", "task_duration", "completionTime", "duration", "time"),
}
_PER_UNIT = {"latencyMs": 1000}
# How many rows of a `Head` are read.
HEAD_ROWS = 200


class DerivedTable(Table):
    """Has its origin's name, lines, notes and profile."""

    def __init__(self, origin: Table) -> None:
        super().__init__(origin.name, origin.profile)
        self.origin, self.unit, self.has_header = origin, origin.unit, origin.has_header
        # The notes are shared and not copied, since reading the origin may add to them.
        self.columns, self.notes = dict(origin.columns), origin.notes
        self._added_key: str | None = None

    def add_column_for(self, role: Role, key: str) -> None:
        """A column that the origin lacks, in which the role is then found."""
        self._added_key, self.columns[key] = key, None
        self.profile = self.profile.with_default(role.name, key)

    def require(self, key: str) -> None:
        if key != self._added_key:
            self.origin.require(key)

    def blocks_with(self, keys: Sequence[str], added: Mapping[str, Sequence[Any]]) -> Iterator[RowBlock]:
        """The origin's, with these columns of ours, which have a cell for each of its rows."""
        stored, start = [key for key in keys if key not in added], 0
        for lines, columns in self.origin.blocks(stored):
            cells, end = dict(zip(stored, columns, strict=True)), start + len(lines)
            yield RowBlock(lines, [list(added[key][start:end]) if key in added else cells[key] for key in keys])
            start = end


def free_name(name: str, table: Table) -> str:
    """For a column of ours, which must not hide one of the user's."""
    while name in table.columns:
        name = f"_{name}"
    return name


class ComputedTable(DerivedTable):
    """Each function is called once for each row that the filters keep, however often the table is read."""

    def __init__(self, table: Table, functions: Sequence[Function], filters: Mapping[str, Sequence[Filter]]) -> None:
        table.find_late_columns()
        super().__init__(table)
        self._cells: dict[str, list[Any]] = {}
        is_kept, computed = row_filter(filters, table.columns), {}
        for function in dict.fromkeys(functions):
            results = [self._result(function, line, row) if is_kept(row) else None for line, row in table.rows()]
            computed[function] = self._added(function, results)
        self.profile = replace(self.profile, computed=computed)
        self.columns = table.columns | dict.fromkeys(self._cells)

    def _result(self, function: Function, line: int, row: Row) -> Any:
        # A log's sample that errored is missing, whatever a function would make of what is left of it.
        if SPENT_BEFORE_ERROR in row:
            return None
        try:
            return plain(function(plain(row)))
        except Exception as error:
            error.add_note(f"The score function failed on {self.name}, {self.unit} {line}.")
            raise

    def _added(self, function: Function, results: list[Any]) -> str | dict[str, str]:
        name = getattr(function, "__name__", "score").replace("<lambda>", "score")
        by_name = {name: results}
        if keys := sorted({key for result in results if isinstance(result, dict) for key in result}):
            if any(result is not None and not isinstance(result, dict) for result in results):
                raise self.error(f"{name} returns a dict for only some rows", "Return a dict, or None, for every row.")
            by_name = {key: [(result or {}).get(key) for result in results] for key in keys}
        if twice := [name for name in by_name if f"{name}()" in self._cells]:
            raise self.error(f"two score functions give {twice[0]}", "Name them apart, or return one dict of scores.")
        self._cells |= {f"{name}()": cells for name, cells in by_name.items()}
        return {key: f"{key}()" for key in keys} or f"{name}()"

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        return self.blocks_with(keys, self._cells)


def with_logged_costs(table: Table, wanted: Sequence[str]) -> Table:
    if not wanted or not table.profile.is_log:
        return table
    table.find_late_columns()
    names = [name for name in wanted if name in _PATHS and not named(name, table.columns)]
    names = [name for name in names if any(_amount(row, name) is not None for _, row in table.rows())]
    own = [column.key for name in wanted if (column := named(name, table.columns))]
    restored = own if SPENT_BEFORE_ERROR in table.columns else []
    return _CostTable(table, names, restored) if names or restored else table


def _as_logged(row: Row) -> Row:
    """A sample that errored has no score, and has cost something all the same."""
    return row | spent if isinstance(spent := row.get(SPENT_BEFORE_ERROR), dict) else row


def _amount(row: Row, name: str) -> float | None:
    row = _as_logged(row)
    if isinstance(usage := row.get("model_usage"), dict) and usage:
        row = row | {"model_usage": list(usage.values())}
    for paths in _PATHS[name]:
        parts = {path: number_of(value_at(row, path, into_text=True)) for path in paths.split("+")}
        if all(part is not None or path in _CACHED_TOKENS for path, part in parts.items()):
            return sum(filter(None, parts.values())) / _PER_UNIT.get(paths, 1)
    return None


class _CostTable(DerivedTable):
    """`names` are our own for costs, and `restored` the log's."""

    def __init__(self, origin: Table, names: Sequence[str], restored: Sequence[str]) -> None:
        super().__init__(origin)
        self._names, self._restored = names, restored
        self.columns |= dict.fromkeys(names)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        stored = list(dict.fromkeys([*(key for key in keys if key not in self._names), WHOLE_ROW]))
        for lines, columns in self.origin.blocks(stored):
            cells = dict(zip(stored, columns, strict=True))
            cells |= {name: [_amount(row, name) for row in cells[WHOLE_ROW]] for name in self._names}
            cells |= {key: [_as_logged(row).get(key) for row in cells[WHOLE_ROW]] for key in self._restored}
            yield RowBlock(lines, [cells[key] for key in keys])


class Head(str):
    """A path, of which only the first rows are to be read, to try a command before it is suggested."""

    # The file, where it is open already. Opening a large JSON document or workbook means reading all of it.
    table: Table | None = None


class HeadTable(DerivedTable):
    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        left = HEAD_ROWS
        for lines, cells in self.origin.blocks(keys):
            self.columns |= self.origin.columns
            yield RowBlock(lines[:left], [column[:left] for column in cells])
            if (left := left - len(lines)) <= 0:
                return
