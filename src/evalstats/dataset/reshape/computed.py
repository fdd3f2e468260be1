"""Columns that a user's functions compute from each row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstats.base.cells import plain
from evalstats.dataset.columns.filters import row_filter
from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.table import SPENT_BEFORE_ERROR, Row, RowBlock, Table
from evalstats.model.filters import Filter

Function = Callable[..., Any]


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
