"""Several lists in one JSON document, each with one system's rows."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.paths import value_at
from evalstats.inputs.table import Profile, RowTable, Table

# The column that says which of the lists a row is from.
_LIST = "(list)"
_SELECTED = re.compile(r".*\[[^\[\]=]+=([^\]]*)\]")


def systems_table(document: Any, paths: str, name: str) -> Table | None:
    """For --rows A,B. None where that is only one path."""
    lists = {path: value_at(document, path) for path in map(str.strip, paths.split(","))}
    if len(lists) < 2:
        return None
    for path, rows in lists.items():
        if not isinstance(rows, list) or not rows:
            raise InputError(f"there is no list of rows at {path}", "Give --rows a list for each system.", file=name)

    def numbered() -> Iterator[tuple[int, Any]]:
        for system, rows in zip(_system_names(list(lists)), lists.values(), strict=True):
            for place, row in enumerate(rows, 1):
                yield place, row | {_LIST: system} if isinstance(row, dict) else row

    table = RowTable(name, numbered)
    table.profile = Profile(system_column=_LIST, orders_systems=True)
    return table


def _system_names(paths: Sequence[str]) -> list[str]:
    """What tells each path from the others.

    >>> _system_names(["runs.plain.rows", "runs.steps.rows"]), _system_names(["[model=a].rows", "[model=b].rows"])
    (['plain', 'steps'], ['a', 'b'])
    """
    # A dot before a digit is part of a version, as in gpt-4.1.
    steps = [re.split(r"\.(?![0-9])", path) for path in paths]
    shared = set(steps[0]).intersection(*steps)
    names = [".".join(step for step in own if step not in shared) for own in steps]
    names = [selected[1] if (selected := _SELECTED.fullmatch(name)) else name for name in names]
    return names if all(names) and len(set(names)) == len(names) else list(paths)
