"""JSON objects one after another: a line each, or pretty-printed as jq writes them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any, Literal

import msgspec
import numpy as np

from evalstats.base import limits
from evalstats.base.cells import too_deep
from evalstats.base.decoding import LongLineError, TextBlock
from evalstats.base.errors import InputError
from evalstats.inputs.nesting import first_too_deep
from evalstats.inputs.source import Source
from evalstats.inputs.table import WHOLE_ROW, RowBlock, Table

# Inside a value a comma would stand between the braces, and a string can't hold a line break.
BETWEEN_ROWS = re.compile(rb"\}[ \t]*+\n\s*+(?=\{)")
_NOT_SPACE = re.compile(r"\S")
_UNFIT_FOR_A_STRUCT = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')
_MOST_STRUCT_FIELDS = 200
_ROWS_TO_LEARN_FROM, _MOST_LABELS = 500, 50


class JsonLines(Table):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self._source = source

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        known, decoder = len(self.columns), _ColumnDecoder(keys, self.columns)
        for text in self._whole_rows():
            if known != len(self.columns):
                known, decoder = len(self.columns), _ColumnDecoder(keys, self.columns)
            lines = self._lines_that_open_a_value(text)
            if (cells := decoder.cells(text.data, len(lines))) is not None:
                yield RowBlock(lines, cells)
            elif rows := _decoded_lines(msgspec.json.Decoder(), text.data, len(lines)):
                yield self.block_of(lines, rows, keys)
            elif numbered := list(self._values(text)):
                yield self.block_of([line for line, _ in numbered], [row for _, row in numbered], keys)

    def _whole_rows(self) -> Iterator[TextBlock]:
        """The text in blocks that end between rows, even where a row spans lines."""
        first_line, held = 1, list[bytes]()
        for block in self._source.text(self.notify):
            if held and held[-1].endswith(b"}\n") and block.data.startswith(b"{"):
                yield TextBlock(first_line, b"".join(held))
                first_line, held = block.first_line, []
            elif held and (boundary := BETWEEN_ROWS.search(block.data)):
                yield TextBlock(first_line, b"".join([*held, block.data[: boundary.end()]]))
                first_line, held = block.first_line + block.data.count(b"\n", 0, boundary.end()), []
                block = block._replace(data=block.data[boundary.end() :])
            elif sum(map(len, held)) > limits.LINE_BYTES + limits.MIB:
                raise LongLineError(self.name, first_line)
            held.append(block.data)
        if held:
            yield TextBlock(first_line, b"".join(held))

    def _lines_that_open_a_value(self, text: TextBlock) -> Sequence[int]:
        """Where rows are, if each has a line of its own. Refuses nesting past the limit on the way."""
        codes = np.frombuffer(text.data, dtype=np.uint8)
        # Square and curly brackets differ in this one bit.
        is_opening, ends = codes | 0x20 == ord("{"), np.flatnonzero(codes == ord("\n"))
        every_line, closes = range(text.first_line, text.first_line + len(ends)), codes[ends - 1] == ord("}")
        # Flat rows, whose one opening bracket starts their line, need no closer look.
        starts = np.append(0, ends[:-1] + 1)
        if len(ends) == np.count_nonzero(is_opening) > 0 and is_opening[starts].all() and closes.all():
            return every_line
        per_line = np.diff(np.searchsorted(np.flatnonzero(is_opening), ends), prepend=0)
        has_one_line_rows = len(ends) > 0 and closes[per_line > 0].all()
        may_be_deep = not has_one_line_rows or per_line.max() > limits.NESTING
        if may_be_deep and (deep := first_too_deep(text.data)) is not None:
            raise too_deep(self.name, text.first_line + deep)
        if per_line.all():
            return every_line
        return [text.first_line + index for index in np.flatnonzero(per_line).tolist()]

    def _values(self, block: TextBlock) -> Iterator[tuple[int, Any]]:
        """The slow way, which knows each value's line and accepts the NaN and lone surrogates that Python writes."""
        text, decode = block.data.decode(), json.JSONDecoder().raw_decode
        line, start, end = block.first_line, 0, 0
        while opening := _NOT_SPACE.search(text, end):
            line += text.count("\n", start, opening.start())
            start = opening.start()
            try:
                value, end = decode(text, start)
            except (ValueError, RecursionError) as error:
                raise syntax_error(error, self.name, line, block.first_line) from None
            yield line, value


def syntax_error(error: Exception, file: str, line: int | None, first_line: int = 1) -> InputError:
    """Python's complaint about JSON text that starts on `first_line`, for the value that starts on `line`."""
    if isinstance(error, RecursionError):
        return too_deep(file, line)
    if not isinstance(error, json.JSONDecodeError):
        return InputError("a number has too many digits", "Store it as text.", file=file, line=line)
    error_line = first_line + error.lineno - 1
    if not error.doc[error.pos :].strip() or error.doc[error.pos] == "\n":
        remedy = "Finish or remove this row; was the run still writing it?"
        return InputError("the JSON is cut off", remedy, file=file, line=line or error_line)
    where = f"column {error.colno}" if line in (None, error_line) else f"line {error_line}"
    cause = f"this is not valid JSON ({error.msg.removesuffix(' at').lower()} at {where})"
    remedy = "Fix or remove it; JSON has double quotes, no comments and no comma after a last item or between rows."
    return InputError(cause, remedy, file=file, line=line or error_line)


class _ColumnDecoder:
    """Builds only the wanted keys of each row. It fails on a key outside `columns`, so that no late one is missed."""

    def __init__(self, keys: Sequence[str], columns: Collection[str]) -> None:
        self._keys, self._columns = keys, list(columns)
        self._for_any_value = self._decoder([Any] * len(keys))
        # Labels that a decoder knows beforehand cost no new string and no new hash. The first rows name them.
        self._for_known_labels: msgspec.json.Decoder[Any] | None = None
        self._has_learned = False

    def cells(self, data: bytes, expected: int) -> list[list[Any]] | None:
        """A list for each key; None when these lines need the slower way."""
        if not (rows := _decoded_lines(self._for_known_labels, data, expected)):
            self._for_known_labels, rows = None, _decoded_lines(self._for_any_value, data, expected)
        if not rows:
            return None
        cells = [list(map(attrgetter(self._field(key)), rows)) for key in self._keys]
        if not self._has_learned and len(rows) > _ROWS_TO_LEARN_FROM:
            self._for_known_labels, self._has_learned = self._decoder([*map(_type_of, cells)]), True
        return cells

    def _field(self, key: str) -> str:
        return f"f{self._keys.index(key)}"

    def _decoder(self, types: Sequence[Any]) -> msgspec.json.Decoder[Any] | None:
        keys = self._keys
        names = {self._field(key): key for key in keys}
        unwanted = {f"r{index}": key for index, key in enumerate(self._columns) if key not in keys}
        if WHOLE_ROW in keys or len(unwanted) > _MOST_STRUCT_FIELDS:
            return None
        if any(map(_UNFIT_FOR_A_STRUCT.search, [*keys, *self._columns])):
            return None
        fields = [(name, types[keys.index(key)], None) for name, key in names.items()]
        fields += [(name, msgspec.Raw, None) for name in unwanted]
        row = msgspec.defstruct("Row", fields, rename=names | unwanted, forbid_unknown_fields=True, gc=False)
        return msgspec.json.Decoder(row)


def _decoded_lines(decoder: msgspec.json.Decoder[Any] | None, data: bytes, expected: int) -> list[Any] | None:
    try:
        rows = decoder.decode_lines(data) if decoder else []
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    # Two values on one line would shift every line number after them.
    return rows if len(rows) == expected else None


def _type_of(cells: list[Any]) -> Any:
    """The few texts that a column holds, or else any value."""
    labels = set(cells) if set(map(type, cells)) == {str} else ()
    return Literal[(*labels, None)] if 0 < len(labels) <= _MOST_LABELS else Any
