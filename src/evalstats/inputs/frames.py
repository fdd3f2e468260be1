"""Tables with typed columns: data frames, Arrow tables, DuckDB relations and Parquet files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from evalstats.base.cells import SCALARS, plain, plain_cells, text_of
from evalstats.base.errors import InputError
from evalstats.inputs.source import Source
from evalstats.inputs.table import WHOLE_ROW, RowBlock, RowTable, Table
from evalstats.model.notes import Code

_BATCH_ROWS = 8192
# As NumPy, pandas and Polars name these types, and Polars the lists of them.
_NARROW_FLOAT = re.compile(r"(?:List\(|Array\()*(?:[Ff]loat32|float(?=\[)|(?P<half>[Ff]loat16|halffloat)).*")


def python_table(data: Any, name: str) -> Table:
    if hasattr(data, "collect") and hasattr(data, "collect_schema"):
        data = data.collect()
    if hasattr(data, "columns") and hasattr(data, "shape"):
        return Frame(data.clone() if hasattr(data, "clone") else data.copy(), name)
    if isinstance(data, Mapping) or not hasattr(data, "__iter__"):
        raise InputError(f"a {type(data).__name__} can't be scored", "Give a path, a list of dicts or a data frame.")
    # A copy, like a frame's, so that mistakes are those of the rows as they were scored.
    rows = [plain(row) for row in data]
    return RowTable(name, lambda: enumerate(rows, 1))


class Frame(Table):
    """A pandas or Polars frame, by what the two have in common."""

    unit, has_header = "row", True

    def __init__(self, frame: Any, name: str) -> None:
        super().__init__(name)
        index_names = [name for name in getattr(getattr(frame, "index", None), "names", ()) if name is not None]
        # pandas keeps ids in the index as often as in a column.
        self._frame = frame.reset_index() if index_names and not set(index_names) & set(frame.columns) else frame
        self._labels = {str(label): label for label in self._frame.columns}
        if len(self._labels) < len(self._frame.columns):
            raise self.error("two columns have the same name", "Rename or remove one of them.")
        self.columns = dict.fromkeys(self._labels)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        for start in range(0, len(self._frame), _BATCH_ROWS):
            part = getattr(self._frame, "iloc", self._frame)[start : start + _BATCH_ROWS]
            yield RowBlock(range(start + 1, start + 1 + len(part)), [self._cells(part, key) for key in keys])

    def _cells(self, part: Any, key: str) -> list[Any]:
        if key == WHOLE_ROW:
            rows = zip(*(self._cells(part, column) for column in self.columns), strict=True)
            return [dict(zip(self.columns, row, strict=True)) for row in rows]
        column = part[self._labels[key]]
        cells = column.to_list()
        if narrow := _NARROW_FLOAT.fullmatch(str(column.dtype)):
            return [_widened(cell, 16 if narrow["half"] else 32) for cell in plain_cells(cells)]
        # pandas has no type for a column of arrays.
        return cells if set(map(type, cells)) <= SCALARS else [plain(_widened_array(cell)) for cell in cells]


def _widened(cell: Any, bits: int) -> Any:
    if isinstance(cell, list):
        return [_widened(item, bits) for item in cell]
    return shortest_float(cell, bits) if isinstance(cell, float) else cell


def _widened_array(cell: Any) -> Any:
    is_narrow = isinstance(cell, np.ndarray | np.generic) and cell.dtype in (np.float16, np.float32)
    return _widened(cell.tolist(), 8 * cell.itemsize) if is_narrow else cell


_Restorer = Callable[[Any], Any]
# Called when a struct's null field is left out; None keeps such fields.
_OnNullField = Callable[[], None] | None


class Parquet(Table):
    unit, has_header = "row", True

    def __init__(self, source: Source, keeps_nulls: bool = False) -> None:
        """`keeps_nulls` is for structs that are rows of a query, where a null is a value."""
        super().__init__(source.name)
        self._source = source
        self._keeps_nulls = keeps_nulls
        with self._opened() as file:
            self.columns = dict.fromkeys(file.schema_arrow.names)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        start = 1
        with self._opened() as file:
            wanted = None if WHOLE_ROW in keys else list(dict.fromkeys(keys))
            for batch in file.iter_batches(_BATCH_ROWS, columns=wanted):
                if batch.num_rows:
                    yield RowBlock(range(start, start + batch.num_rows), [self._cells(batch, key) for key in keys])
                start += batch.num_rows

    def _cells(self, batch: Any, key: str) -> list[Any]:
        if key == WHOLE_ROW:
            columns = [_restored(column, None if self._keeps_nulls else lambda: None) for column in batch.columns]
            return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]
        message = f"{self.name}: Parquet can't tell a null field of a struct from an absent one; read as absent."
        note = Code.STRUCT_NULLS.note(message)
        return _restored(batch.column(key), None if self._keeps_nulls else lambda: self.notify(note))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            import pyarrow
            from pyarrow import parquet
        except ImportError:
            remedy = "Run: pip install pyarrow (with pipx: pipx inject evalstats pyarrow)"
            raise self.error("reading Parquet needs the parquet extra", remedy) from None
        try:
            # Given a name, pyarrow would take s3://… for an address.
            with open(self._source.path, "rb") as file:
                yield parquet.ParquetFile(file)
        except (pyarrow.ArrowException, OSError, KeyError, UnicodeError, OverflowError) as error:
            raise self.error(f"the Parquet file can't be read ({error})", "Write it again.") from None


def _restored(column: Any, on_null_field: _OnNullField) -> list[Any]:
    cells, restore = column.to_pylist(), _restorer(column.type, on_null_field)
    return plain_cells(cells if restore is _unchanged else _each(restore, cells))


def _restorer(kind: Any, on_null_field: _OnNullField) -> _Restorer:
    """What turns a value of this Arrow type, other than null, back into the JSON that it was made from."""
    from pyarrow import types

    if types.is_float32(kind) or types.is_float16(kind):
        return lambda number: shortest_float(number, kind.bit_width)
    if types.is_struct(kind):
        fields = {field.name: _restorer(field.type, on_null_field) for field in kind}

        def restore_struct(struct: dict[str, Any]) -> dict[str, Any]:
            # A struct has every key that any row has.
            kept = {name: fields[name](value) for name, value in struct.items() if value is not None}
            if on_null_field is None:
                return struct | kept
            if len(kept) < len(struct):
                on_null_field()
            return kept

        return restore_struct
    if types.is_map(kind):
        item = _restorer(kind.item_type, on_null_field)
        return lambda pairs: {text_of(plain(key)): None if value is None else item(value) for key, value in pairs}
    if types.is_dictionary(kind):
        return _restorer(kind.value_type, on_null_field)
    if hasattr(kind, "value_type"):
        item = _restorer(kind.value_type, on_null_field)
        return _unchanged if item is _unchanged else lambda items: _each(item, items)
    return _unchanged


def _each(restore: _Restorer, values: list[Any]) -> list[Any]:
    return [None if value is None else restore(value) for value in values]


def _unchanged(value: Any) -> Any:
    return value


def shortest_float(number: float, bits: int) -> float:
    """The shortest decimal that gives this number.

    >>> shortest_float(0.699999988079071, 32)
    0.7
    """
    return float(str(np.float32(number) if bits == 32 else np.float16(number)))
