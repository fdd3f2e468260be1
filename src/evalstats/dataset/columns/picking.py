"""Answers a kind's questions about an input's columns: names, patterns, and functions of a row."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from evalstats.base.names import fits_pattern
from evalstats.dataset.columns.filters import row_filter
from evalstats.dataset.columns.finding import ColumnError, column_list, named
from evalstats.inputs.table import Table
from evalstats.model.filters import Filter
from evalstats.model.roles import LoggedScore


class InputColumns:
    """Before there is a table there are only `names`. No pattern picks the columns that other options have `taken`."""

    def __init__(self, names: Collection[str], table: Table | None = None, taken: Collection[str] = ()) -> None:
        self._names, self._table, self._taken = names, table, taken
        self._computed = table.profile.computed if table else {}
        self.scores = table.profile.scores if table else {}
        self._matches: dict[str, list[str]] = {}

    def has(self, name: str) -> bool:
        return named(name, self._names) is not None

    def logged(self, column: str, filters: Mapping[str, Sequence[Filter]]) -> LoggedScore | None:
        from evalstats.inputs.harnesses import meaning_in_plain_rows

        if (table := self._table) is None:
            # The sequence that pass_rate() is given.
            return LoggedScore(direction=1)
        functions = [function for function, own in self._computed.items() if own == column]
        if _has_bare_values(table) or any(
            getattr(function, "__name__", "<lambda>") == "<lambda>" for function in functions
        ):
            # Such a column is called score, but by us.
            return LoggedScore()
        if table.profile.meaning_of is None:
            return meaning_in_plain_rows(column, table.first_row() or {})
        is_kept = row_filter(filters, table.columns)
        return table.profile.meaning_of(column, (row for _, row in table.rows() if is_kept(row)))

    def is_open_ended(self, pick: str | Callable[..., Any]) -> bool:
        if callable(pick):
            return isinstance(self._computed.get(pick), dict)
        return "*" in pick and pick not in self._names

    def is_sum(self, pick: str | Callable[..., Any]) -> bool:
        """Whether its * stands for the entries of a list, and for no key."""
        if callable(pick) or not self.is_open_ended(pick) or not (column := named(pick, self._names)):
            return False
        cells = (column.at_path(row.get(column.key)) for _, row in self._table.rows()) if self._table else ()
        return ".*" in pick and not self._matching(pick) and any(cell is not None for cell in cells)

    def picked(self, pick: str | Callable[..., Any]) -> dict[str, str]:
        if callable(pick):
            found = self._computed.get(pick, {})
            return {found.removesuffix("()"): found} if isinstance(found, str) else found
        if not self.is_open_ended(pick):
            return {pick: pick}
        return {path: path for path in sorted(self.in_file_order(pick))}

    def in_file_order(self, pick: str) -> list[str]:
        if not self.is_open_ended(pick):
            return [pick]
        if pick not in self._matches:
            self._matches[pick] = self._matching(pick)
        if not self._matches[pick]:
            raise ColumnError(f"no column fits the pattern {pick}", column_list(self._names))
        return self._matches[pick]

    def _matching(self, pattern: str) -> list[str]:
        steps = pattern.split(".")
        if self._table is None:
            return [name for name in self._names if fits_pattern(name, steps[0]) or fits_pattern(name, pattern)]
        first = self._table.first_row() or {}
        # Under a header, rows of plain text have no keys but the first one's.
        is_flat = (
            self._table.has_header
            and first.keys() >= set(self._names)
            and all(type(cell) is str for cell in first.values())
        )
        rows = [first] if is_flat and len(steps) == 1 else (row for _, row in self._table.rows())
        paths = dict.fromkeys(path for row in rows for path in _paths(row, steps))
        taken = {str(named(name, self._names)) for name in self._taken}
        return [path for path in paths if path not in taken]


def _has_bare_values(table: Table) -> bool:
    """Whether it is lines of text, or an object that maps ids to values."""
    return table.profile.is_plain_text or getattr(table, "is_bare", False)


def _paths(value: dict[str, Any], steps: list[str], prefix: str = "") -> Iterator[str]:
    """The paths that fit, to values that are no objects. A * stays within one key, which may have dots of its own."""
    for key, item in value.items():
        for used in range(1, len(steps) + 1):
            if not key or not fits_pattern(key, ".".join(steps[:used])):
                continue
            if used == len(steps) and not isinstance(item, dict):
                yield prefix + key
            elif used < len(steps) and isinstance(item, dict):
                yield from _paths(item, steps[used:], f"{prefix}{key}.")
