"""A JSON object whose keys are ids, and whose values are rows, bare answers or lists of attempts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.finding import candidates
from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.json_document import Entries, keys_of
from evalstats.inputs.table import Profile, Row, RowBlock, RowTable
from evalstats.model.roles import Purpose, Role

# The keys of bare answers may be millions of documents' ids; a row's columns are among the first.
_KEYS_SEARCHED = 10_000
# A run's totals are also numbers under keys, and their mean is nothing.
_OF_A_SUMMARY = re.compile(
    r"(?i)(?:^|_)(?:total|count|num|acc|accuracy|f1|precision|recall|loss|mean|avg|rate|stderr|version|ids)(?:$|_[a-z])"
    r"|^pass@|^n_[a-z]"
)


@dataclass(frozen=True)
class Wanted:
    """What a file is read for."""

    fits: Callable[[Sequence[str]], bool]
    # The role of a bare value; None when the kind reads several answers.
    role: Role | None
    cells_may_be_objects: bool
    repeats: bool

    @property
    def takes_attempts(self) -> bool:
        return self.role is None or self.role.purpose is not Purpose.GOLD

    def are_bare(self, values: Iterable[Any]) -> bool:
        if not (columns := keys_of(_unlisted(values))):
            return True
        # A column that was named and isn't there is a slip, to be reported.
        is_open = self.role is not None and self.role.given is None
        return self.cells_may_be_objects and is_open and not self.fits(columns[:_KEYS_SEARCHED])

    def is_keyed(self, document: dict[str, Any]) -> bool:
        """Of an object at the top of a file, which could as well be one row, or hold its rows in a list."""
        values = [value for value in document.values() if value is not None]
        if not values or self.fits(list(document)) or candidates(ID, document):
            return False
        if self.are_bare(values):
            if 4 * sum(bool(_OF_A_SUMMARY.search(key)) for key in islice(document, 100)) >= len(document):
                return False
            return self.role is not None and self.fits([ID.name, self.role.name])
        if all(isinstance(value, list) for value in values):
            # Without --repeats, {"dev": […], "test": […]} would be two items.
            return self.repeats and len(values) > 1
        if not all(isinstance(value, dict) for value in values):
            return False
        return self.fits(keys_of(values)) or (len(values) > 1 and values[0].keys() == values[1].keys())


def _unlisted(values: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(value if isinstance(value, list) else [value] for value in values)


class KeyedTable(DerivedTable):
    def __init__(self, entries: Entries, wanted: Wanted) -> None:
        super().__init__(entries)
        values = entries.document.values()
        self.is_bare = wanted.are_bare(values)
        self._bare_column = wanted.role.name if wanted.role else "value"
        is_whole = self.is_bare and wanted.cells_may_be_objects
        has_attempts = wanted.takes_attempts and not is_whole and any(isinstance(value, list) for value in values)
        self.profile, self.has_header = Profile(has_attempts=has_attempts), True
        own = [self._bare_column] if self.is_bare else keys_of(_unlisted(values))
        # Beside ids of the rows' own, the keys may be mere positions, as pandas writes them.
        self._key_column = "key" if candidates(ID, own) else ID.name
        self.columns = dict.fromkeys([self._key_column, *own])
        self._rows = RowTable(self.name, self._numbered_rows)

    def _numbered_rows(self) -> Iterator[tuple[int, Any]]:
        for line, entry in self.origin.rows():
            value = entry["value"]
            for attempt in (value or [None]) if self.profile.has_attempts and isinstance(value, list) else [value]:
                yield line, {self._key_column: entry["key"]} | self._row(attempt, line)

    def _row(self, value: Any, line: int) -> Row:
        if self.is_bare:
            return {self._bare_column: value}
        if value is not None and not isinstance(value, dict):
            raise self.error("the value is not an object, as others are", "Give every id the same form.", line)
        return value or {}

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        return self._rows.blocks(keys)
