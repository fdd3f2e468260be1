"""Finding the column for each role."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from evalstats.base.errors import InputError, suggestion
from evalstats.base.paths import length_of, splits, value_at
from evalstats.base.wording import clipped, listed
from evalstats.inputs.table import Table
from evalstats.model.roles import EITHER_SIDE, USUAL_NAMES, Purpose, Role

# Longer than this, it is a file's text and no name.
_LONGEST_NAME = 300


@dataclass(frozen=True)
class Column:
    """A top-level key, and the dotted path below it."""

    key: str
    path: str = ""
    # Whether it stands for the length of what is there.
    is_length: bool = False

    def __str__(self) -> str:
        name = self.key + ("." if self.path and not self.path.startswith("[") else "") + self.path
        return f"len({name})" if self.is_length else name

    def at_path(self, cell: Any) -> Any:
        return value_at(cell, self.path, into_text=True) if self.path else cell

    def value_in(self, cell: Any) -> Any:
        """From a cell of the top-level key."""
        return length_of(self.at_path(cell)) if self.is_length else self.at_path(cell)


class ColumnError(InputError):
    """A role has no column, or several. Keys later in the file may yet settle it."""

    is_ambiguity = False
    # Where to look for something better to try, and for which roles.
    table: Table | None = None
    roles: Sequence[Role] = ()


class _AmbiguityError(ColumnError):
    is_ambiguity = True


def _folded(name: str) -> str:
    return name.strip().casefold()


@lru_cache(maxsize=2**12)
def _usual_form(name: str) -> str:
    return re.sub(r"[ -]", "_", _folded(name))


def named(name: str, columns: Collection[str]) -> Column | None:
    """The column that a user's name or dotted path means."""
    for key, path in splits(name):
        matches = [key] if key in columns else [column for column in columns if _folded(column) == _folded(key)]
        if len(matches) > 1:
            raise _AmbiguityError(f"{name} could be any of the columns {listed(matches)}", "Give its exact spelling.")
        if matches:
            return Column(matches[0], path or "")
    measured = named(name[4:-1], columns) if name.startswith("len(") and name.endswith(")") else None
    return measured and replace(measured, is_length=True)


def candidates(role: Role, columns: Collection[str]) -> list[str]:
    """The columns that could play a role for which none was given."""
    own = [column for column in columns if _folded(column) == role.name]
    own = own or [column for column in columns if _usual_form(column) in role.usual_names]
    if role.name == "human" and role.purpose is Purpose.ANSWER:
        # Beside a judge's score, a column of gold is no grade of the reply.
        return own
    return own or [column for column in columns if _usual_form(column) in USUAL_NAMES.get(role.name, ())]


def find(roles: Sequence[Role], columns: Collection[str], defaults: Mapping[str, str]) -> list[Column | None]:
    """A column for each role; None for an optional role that has none."""
    given = [role.given if role.given is not None else defaults.get(role.name) for role in roles]
    found = [None if name is None else named(name, columns) for name in given]
    free = [column for column in columns if Column(column) not in found]
    for index, (role, name) in enumerate(zip(roles, given, strict=True)):
        if name is None:
            matches = candidates(role, free)
            if len(matches) > 1:
                cause = f"the {role.name} column could be any of {listed(matches)}"
                raise _AmbiguityError(cause, f"Pick one with {role.flag} COLUMN.")
            found[index] = Column(matches[0]) if matches else None
        elif found[index] is None and (role.given is not None or role.required):
            hint = "Write a[0].b as a.0.b. " if "[" in name else suggestion(name, columns)
            raise ColumnError(f"there is no column {name} for {role.flag}", hint + column_list(columns))

    # A plural comes last, since beside an answer `labels` may be the choices.
    _take_either_side(roles, found, free)
    for index in _absent_sides(roles, found):
        if roles[index].required and len(plurals := _plurals(roles[index], free)) == 1:
            found[index] = Column(plurals[0])
    _take_either_side(roles, found, free)

    absent = [role for role, column in zip(roles, found, strict=True) if column is None and role.required]
    if absent:
        options = " and ".join(f"{role.flag} COLUMN" for role in absent)
        cause = f"no {' or '.join(role.name for role in absent)} column was found"
        elsewhere = (
            " For gold in another file, use --gold-file."
            if absent[0].purpose is Purpose.GOLD and len(absent) == 1
            else ""
        )
        raise ColumnError(cause, f"{column_list(columns)} Choose with {options}; a.0.b reaches inside JSON.{elsewhere}")
    return found


def _absent_sides(roles: Sequence[Role], found: Sequence[Column | None]) -> list[int]:
    return [i for i, role in enumerate(roles) if role.name in ("gold", "pred") and not role.place and found[i] is None]


def _take_either_side(roles: Sequence[Role], found: list[Column | None], free: Sequence[str]) -> None:
    sides = _absent_sides(roles, found)
    either = [column for name in EITHER_SIDE for column in free if _folded(column) == name]
    is_taken = any(Column(column) in found for column in either)
    if either and not is_taken and (len(sides) == 1 or sum(roles[i].required for i in sides) == 1):
        found[max(sides, key=lambda i: roles[i].required)] = Column(either[0])


def _plurals(role: Role, columns: Collection[str]) -> list[str]:
    return [column for column in columns if _folded(column).endswith("s") and candidates(role, [column.strip()[:-1]])]


def column_list(columns: Collection[str]) -> str:
    return f"The columns are: {listed([clipped(column, _LONGEST_NAME) for column in columns], 25) or 'none'}."
