"""Tables with typed columns: data frames, Arrow tables, DuckDB relations and Parquet files."""

import io
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from evalstats.base.cells import SCALARS, plain, plain_cells, text_of, with_leaves
from evalstats.base.errors import InputError
from evalstats.inputs.source import Source
from evalstats.inputs.table import WHOLE_ROW, RowBlock, Table, list_table
from evalstats.model.notes import Code

_BATCH_ROWS = 8192
# As NumPy, pandas and Polars name these types, and Polars the lists of them.
_NARROW_FLOAT = re.compile(r"(?:List\(|Array\()*(?:[Ff]loat32|float(?=\[)|(?P<half>[Ff]loat16|halffloat)).*")


def python_table(data: Any, name: str, keeps_nulls: bool) -> Table:
    """Each is copied, so that mistakes are those of the rows as they were scored."""
    # The type is asked, since a frame or a relation also has its columns as attributes.
    attributes = set(dir(type(data)))
    if {"collect", "collect_schema"} <= attributes:
        return Frame(data.collect(), name)
    if {"columns", "clone"} <= attributes:
        return Frame(data.clone(), name)
    if {"columns", "iloc"} <= attributes:
        return Frame(data.copy(), name)
    if "__arrow_c_stream__" in attributes and attributes & {"columns", "schema"}:
        return ArrowTable(data, name, keeps_nulls)
    return list_table(name, [plain(row) for row in _iterator_of(data)])


def _iterator_of(data: Any) -> Iterator[Any]:
    if isinstance(data, Iterable) and not isinstance(data, Mapping | bytes | bytearray | io.IOBase):
        # An array without dimensions only claims to be iterable.
        with suppress(TypeError):
            return iter(data)
    remedy = "Give a path, a list of dicts, a pandas or Polars frame, an Arrow table or a DuckDB relation."
    raise InputError(f"an object of type {type(data).__name__} can't be scored", remedy)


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
    return with_leaves(cell, lambda leaf: _shortest_float(leaf, bits) if isinstance(leaf, float) else leaf)


def _widened_array(cell: Any) -> Any:
    is_narrow = isinstance(cell, np.ndarray | np.generic) and cell.dtype in (np.float16, np.float32)
    return _widened(cell.tolist(), 8 * cell.itemsize) if is_narrow else cell


_Restorer = Callable[[Any], Any]
# Called when a struct's null field is left out; None keeps such fields.
_OnNullField = Callable[[], None] | None


class _ArrowBatches(Table):
    """Rows that pyarrow gives in batches. `keeps_nulls` is for structs that are rows of a query."""

    unit, has_header = "row", True
    _format = "Arrow"

    def __init__(self, name: str, keeps_nulls: bool) -> None:
        super().__init__(name)
        self._keeps_nulls = keeps_nulls

    @abstractmethod
    def _batches(self, columns: list[str] | None) -> Iterator[Any]:
        """With at least these columns; None asks for all."""

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        start, pyarrow = 1, self._pyarrow()
        try:
            for batch in self._batches(None if WHOLE_ROW in keys else list(dict.fromkeys(keys))):
                if batch.num_rows:
                    yield RowBlock(range(start, start + batch.num_rows), [self._cells(batch, key) for key in keys])
                start += batch.num_rows
        except (pyarrow.ArrowException, OSError, KeyError, UnicodeError, OverflowError) as error:
            raise self._unreadable(error) from None

    def _cells(self, batch: Any, key: str) -> list[Any]:
        if key == WHOLE_ROW:
            columns = [_restored(column, None if self._keeps_nulls else lambda: None) for column in batch.columns]
            return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]
        message = f"{self.name}: {self._format} can't tell a null field of a struct from an absent one; read as absent."
        note = Code.STRUCT_NULLS.note(message)
        return _restored(batch.column(key), None if self._keeps_nulls else lambda: self.notify(note))

    def _pyarrow(self) -> Any:
        try:
            import pyarrow
        except ImportError:
            remedy = "Run: pip install pyarrow (with pipx: pipx inject evalstats pyarrow)"
            raise self.error(f"reading {self._format} needs the parquet extra", remedy) from None
        return pyarrow

    def _unreadable(self, error: Exception) -> InputError:
        return self.error(f"the table can't be read ({error})", "Check the query or the columns that it was made of.")


class ArrowTable(_ArrowBatches):
    """An Arrow table, or anything that gives one, such as a DuckDB relation. Its query runs once."""

    def __init__(self, data: Any, name: str, keeps_nulls: bool) -> None:
        super().__init__(name, keeps_nulls)
        pyarrow = self._pyarrow()
        try:
            self._table = pyarrow.table(data)
        except Exception as error:
            # Each database has its own errors.
            raise self._unreadable(error) from None
        self.columns = dict.fromkeys(self._table.column_names)
        if len(self.columns) < self._table.num_columns:
            raise self.error("two columns have the same name", "Rename or remove one of them.")

    def _batches(self, columns: list[str] | None) -> Iterator[Any]:
        yield from self._table.to_batches(_BATCH_ROWS)


class Parquet(_ArrowBatches):
    _format = "Parquet"

    def __init__(self, source: Source, keeps_nulls: bool = False) -> None:
        super().__init__(source.name, keeps_nulls)
        self._path = source.path
        # This finds the columns.
        self.first_row()

    def _batches(self, columns: list[str] | None) -> Iterator[Any]:
        from pyarrow import parquet

        # Given a name, pyarrow would take s3://… for an address.
        with open(self._path, "rb") as file:
            reader = parquet.ParquetFile(file)
            self.columns = self.columns or dict.fromkeys(reader.schema_arrow.names)
            yield from reader.iter_batches(_BATCH_ROWS, columns=columns)

    def _unreadable(self, error: Exception) -> InputError:
        return self.error(f"the Parquet file can't be read ({error})", "Write it again.")


def _restored(column: Any, on_null_field: _OnNullField) -> list[Any]:
    cells, restore = column.to_pylist(), _restorer(column.type, on_null_field)
    return plain_cells(cells if restore is _unchanged else _each(restore, cells))


def _restorer(arrow_type: Any, on_null_field: _OnNullField) -> _Restorer:
    """What turns a value of this Arrow type, other than null, back into the JSON that it was made from."""
    from pyarrow import types

    if types.is_float32(arrow_type) or types.is_float16(arrow_type):
        return lambda number: _shortest_float(number, arrow_type.bit_width)
    if types.is_struct(arrow_type):
        fields = {field.name: _restorer(field.type, on_null_field) for field in arrow_type}

        def restore_struct(struct: dict[str, Any]) -> dict[str, Any]:
            # A struct has every key that any row has.
            kept = {name: fields[name](value) for name, value in struct.items() if value is not None}
            if on_null_field is None:
                return struct | kept
            if len(kept) < len(struct):
                on_null_field()
            return kept

        return restore_struct
    if types.is_map(arrow_type):
        item = _restorer(arrow_type.item_type, on_null_field)
        return lambda pairs: {text_of(plain(key)): None if value is None else item(value) for key, value in pairs}
    if types.is_dictionary(arrow_type):
        return _restorer(arrow_type.value_type, on_null_field)
    if hasattr(arrow_type, "value_type"):
        item = _restorer(arrow_type.value_type, on_null_field)
        return _unchanged if item is _unchanged else lambda items: _each(item, items)
    return _unchanged


def _each(restore: _Restorer, values: list[Any]) -> list[Any]:
    return [None if value is None else restore(value) for value in values]


def _unchanged(value: Any) -> Any:
    return value


def _shortest_float(number: float, bits: int) -> float:
    """The shortest decimal that gives this number.

    >>> _shortest_float(0.699999988079071, 32)
    0.7
    """
    return float(str(np.float32(number) if bits == 32 else np.float16(number)))
