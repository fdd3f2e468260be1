"""Goes back to an input for the rows behind the numbers, so that no row has to be remembered."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.dataset.columns.batches import shown_id
from evalstats.dataset.columns.binding import WHOLE_ROW
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.joining import GoldFile
from evalstats.inputs import table as tables
from evalstats.inputs.folder import data_files
from evalstats.inputs.source import STANDARD_INPUT, checksum_of, is_path
from evalstats.inputs.table import Row
from evalstats.model.roles import Role

_GOLD_ROW = replace(WHOLE_ROW, name="gold row")


class Checksum:
    """Of a file's bytes. Rows in memory and pipes are copied when they are read, and can't change."""

    def __init__(self, data: Any, known: Mapping[str, int]) -> None:
        is_file = is_path(data) and data != STANDARD_INPUT and os.path.isfile(data)
        self._name: str = os.fspath(data) if is_file else os.devnull
        self._path = os.path.abspath(self._name)
        self._value = known[self._path] if self._path in known else self._current()

    def _current(self) -> int | None:
        try:
            with open(self._path, "rb") as file:
                return checksum_of(file)
        except OSError:
            return None

    def check(self) -> None:
        if self._current() != self._value:
            raise InputError("the file changed after it was scored", "Score it again.", file=self._name)


def checksums_of(data: Any, known: Mapping[str, int]) -> list[Checksum]:
    """`known` has those that were taken when the files were opened."""
    return [Checksum(file, known) for file in data_files(data)]


class FoundRow(NamedTuple):
    # None for gold that has no row in the file.
    line: int | None
    id: str | None
    # By the kind's own roles.
    cells: dict[Role, Any]
    whole: dict[str, Any] | None


@dataclass
class WholeRows:
    """All of an input's rows, with an entry for each in every list."""

    # With the columns that only a gold file has.
    rows: list[Row] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    cells: dict[Role, list[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Rereader:
    stream: Stream
    checksums: Sequence[Checksum]

    @cached_property
    def hider(self) -> Hider:
        """Whole rows leave here without what is hidden. Cells are for scoring, and are hidden where they are shown."""
        return Hider(self.stream.options.hide)

    def rows(self, wanted: Ints) -> Iterator[FoundRow]:
        """These rows of the input, which must be in order."""
        self.check()
        binding, start = self.stream.binding, 0
        for batch in self.stream.batches(with_rows=True) if len(wanted) else ():
            low, high = np.searchsorted(wanted, [start, start + len(batch.lines)])
            ids = batch.ids(binding.id_roles) if binding.id_roles and high > low else None
            for index in (wanted[low:high] - start).tolist():
                cells = {role: batch.cells[role][index] for role in binding.kind_roles}
                whole = self.hider.cell(batch.cells[WHOLE_ROW][index])
                item = shown_id(ids[index]) if ids else None
                if binding.is_keyed_by_text and batch.lines[index]:
                    item = f"{self.stream.table.unit} {batch.lines[index]}"
                yield FoundRow(batch.lines[index] or None, item or None, cells, whole)
            if high == len(wanted):
                break
            start += len(batch.lines)
        self.check()

    def everything(self) -> WholeRows:
        self.check()
        stream, binding, found = self.stream, self.stream.binding, WholeRows()
        if gold := stream.gold:
            columns = gold.binding.columns | {_GOLD_ROW: Column(tables.WHOLE_ROW)}
            stream = replace(stream, gold=GoldFile(gold.table, replace(gold.binding, columns=columns), stream.scorer))
        for batch in stream.batches(with_rows=True):
            rows = [row or {} for row in batch.cells[WHOLE_ROW]]
            if gold:
                rows = [(other or {}) | row for other, row in zip(batch.cells[_GOLD_ROW], rows, strict=True)]
            found.rows += self.hider.rows(rows)
            found.ids += batch.ids(binding.id_roles) if binding.id_roles else [""] * len(rows)
            for role in binding.kind_roles:
                found.cells.setdefault(role, []).extend(batch.cells[role])
        self.check()
        return found

    def check(self) -> None:
        for checksum in self.checksums:
            checksum.check()
