"""The paths inside an input's first rows at which a role's column may be."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from evalstats.base.cells import container_in
from evalstats.dataset.columns.finding import candidates, named
from evalstats.inputs.table import Row
from evalstats.model.roles import EITHER_SIDE, Purpose, Role

_DEPTH, _PATHS = 6, 2000
# Where APIs put a model's text.
_REPLY_KEYS = ("content", "text")
# True is no pass here, though it could be read as one.
_NO_SCORE = re.compile("error|fail|flag|refus|skip|cache|timeout", re.IGNORECASE)


def likely_paths(role: Role, rows: Sequence[Row]) -> list[str]:
    """Those that end in one of its names; and for a score, what is inside them."""
    found = (entry for row in rows for key, cell in row.items() for entry in _paths(cell, (key,)))
    is_leaf = {path: ends for path, ends in islice(found, _PATHS) if "".join(path).isprintable()}
    ends = dict.fromkeys(path[-1] for path in is_leaf)
    names = [role.given] if role.given else [*candidates(role, ends), *EITHER_SIDE * (role.name in ("gold", "pred"))]
    if role.purpose is Purpose.ANSWER and role.name == "pred" and not role.given:
        names += _REPLY_KEYS
    paths = [".".join(path) for name in names for path in is_leaf if path[-1] == name]
    if role.name != "score":
        return paths
    if role.given and (column := named(role.given, {key for row in rows for key in row})):
        paths = [str(column)]
    leaves = [".".join(path) for path in is_leaf if is_leaf[path] and not _NO_SCORE.search(path[-1])]
    inside = (leaf for path in paths for leaf in leaves if f"{leaf}.".startswith(f"{path}."))
    return [leaf for leaf in dict.fromkeys(inside) if leaf != role.given]


def _paths(cell: Any, steps: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """To everything inside a cell, by way of each list's first item; and whether nothing more is inside that."""
    value = container_in(cell) if len(steps) < _DEPTH else None
    for step, item in value.items() if isinstance(value, dict) else zip(["0"], value or (), strict=False):
        yield from _paths(item, (*steps, str(step)))
        yield (*steps, str(step)), not container_in(item)
