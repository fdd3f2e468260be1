"""The first rows of an input, on which a command is tried before it is suggested."""

from collections.abc import Iterator, Sequence

from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.table import RowBlock, Table

HEAD_ROWS = 200


class Head(str):
    """A path, of which only the first rows are to be read."""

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
