"""An item's criteria, from any of the forms in which graders record them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalstats.base.cells import VERDICTS, check_entries, container_in, is_missing, key_of, list_in, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.base.paths import value_at
from evalstats.base.wording import clipped, listed, quoted
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_MET = ("criteria_met", "met", "passed", "pass", "satisfied", "followed", "success", "verdict", "result", "score")
_POINTS = ("points", "weight")
_NAMES = ("name", "criterion", "criteria", "id", "description", "text")
_VERDICTS = (
    VERDICTS | {"met": True, "satisfied": True} | dict.fromkeys(("unmet", "not met", "not_met", "unsatisfied"), False)
)
_NOT_APPLICABLE = ("n/a", "na", "not applicable", "not_applicable")


class Criterion(NamedTuple):
    name: str | None
    # UNASKED where it doesn't apply.
    status: int
    is_met: bool
    points: float = 1.0
    seen: str = ""

    @property
    def is_fine(self) -> bool:
        """Met, or for a penalty avoided. One that wasn't graded is neither."""
        return self.status == ANSWERED and self.is_met == (self.points >= 0)


def _criterion(name: str | None, verdict: Any) -> Criterion:
    word = normalised(text_of(verdict))
    if word in _VERDICTS:
        return Criterion(name, ANSWERED, _VERDICTS[word])
    status = MISSING if is_missing(verdict) else UNASKED if word in _NOT_APPLICABLE else UNMATCHED
    return Criterion(name, status, False, seen=clipped(text_of(verdict)))


def status_of_all(criteria: Sequence[Criterion]) -> int:
    statuses = {criterion.status for criterion in criteria}
    return next((status for status in (UNMATCHED, MISSING, ANSWERED) if status in statuses), UNASKED)


def names_in(cell: Any) -> list[str] | None:
    if is_missing(cell):
        return None
    if (names := list_in(cell)) is None:
        raise InputError(
            f"--names holds {quoted(text_of(cell))}, which is no list", "Give a list with a name for each check."
        )
    return list(map(key_of, names))


def criteria_in(cell: Any, names: list[str] | None, met: str | None, points: str | None) -> list[Criterion] | None:
    """None for a cell that is no list, no object and no verdict."""
    held = container_in(cell) if list_in(cell) is None else list_in(cell)
    if held is None and normalised(text_of(cell)) in (*_VERDICTS, *_NOT_APPLICABLE):
        held = [cell]
    if not held:
        return None if held is None else []
    check_entries(len(held))
    if isinstance(held, dict):
        return list(_of_entries(list(held.values()), list(held), met, points))
    if names is not None and len(names) != len(held):
        raise InputError(f"there are {len(held):,} checks and {len(names):,} names", "Give each check one name.")
    return list(_of_entries(held, names or [None] * len(held), met, points))


def _of_entries(
    entries: list[Any], names: Sequence[str | None], met: str | None, points: str | None
) -> Iterator[Criterion]:
    objects = [entry for entry in entries if isinstance(entry, dict)]
    if (met or points) and not objects:
        cause = f"{'--met' if met else '--points'} is a path inside each check, and these checks are no objects"
        raise InputError(cause, 'Write each as {"met": true, "points": 2}, or leave it out.')
    paths = list(dict.fromkeys(path for entry in objects for path in _paths_in(entry)))
    met, points = met or _only_path(paths, _MET, "--met"), points or _only_path(paths, _POINTS, "--points")
    of_names = [path for key in _NAMES for path in paths if _key_in(path) == key]
    for name, entry in zip(names, entries, strict=True):
        if not isinstance(entry, dict):
            yield _criterion(name, entry)
            continue
        name = name or next(filter(None, (_name_in(value_at(entry, path)) for path in of_names)), None)
        found = _criterion(name, value_at(entry, met) if met else None)
        worth = number_of(value_at(entry, points)) if points and found.status != UNASKED else 1.0
        if worth is None:
            cause = f"a check has no number at {points}, but {quoted(text_of(value_at(entry, points or '')))}"
            raise InputError(cause, "Give every check its points, or name their key with --points.")
        yield found._replace(points=worth)


def _name_in(cell: Any) -> str:
    return "" if isinstance(cell, list | dict) else key_of(cell)


def _paths_in(entry: dict[str, Any]) -> list[str]:
    """Its own keys, and then those one level down."""
    inner = [f"{key}.{name}" for key, value in entry.items() if isinstance(value, dict) for name in value]
    return [*(key for key, value in entry.items() if not isinstance(value, dict)), *inner]


def _key_in(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _only_path(paths: Sequence[str], usual: Sequence[str], flag: str) -> str | None:
    """A check's own key beats one further down. A score beside a verdict is the number behind it, and no rival."""
    found = [path for path in paths if _key_in(path) in usual]
    found = [path for path in found if "." not in path] or found
    if len(found := [path for path in found if _key_in(path) != "score"] or found) > 1:
        raise InputError(f"a check's {flag[2:]} could be any of {listed(found)}", f"Pick one with {flag} PATH.")
    return next(iter(found), None)
