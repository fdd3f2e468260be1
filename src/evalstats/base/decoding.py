"""Bytes as people save them, to blocks of whole UTF-8 lines that end in a line feed."""

import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.errors import InputError

# Small enough that a block's rows stay in the processor's cache.
_BLOCK_CHARACTERS = 2**18
_SAVE_AS_UTF8 = "Save the file as UTF-8."
_UTF8, _WINDOWS = "utf-8", "windows-1252"
# Latin-1 fits any bytes, so it stands for "unknown" and keeps the library from guessing or replacing characters.
_ENCODINGS = [_UTF8, _WINDOWS, "iso-8859-1"]
# In text that was read with surrogateescape: a byte that isn't UTF-8, and a line in UTF-8 that isn't plain ASCII.
_OTHER_BYTE = re.compile("[\udc80-\udcff]")
_UTF8_LINE = re.compile("^(?=.*[^\0-\x7f])[^\n\udc80-\udcff]*+$", re.MULTILINE)


class TextBlock(NamedTuple):
    first_line: int
    data: bytes


class LongLineError(InputError):
    def __init__(self, file: str, line: int) -> None:
        cause = f"the line is longer than the limit of {limits.LINE_BYTES // limits.MIB} MiB"
        super().__init__(cause, "Put each row on a line of its own, or shorten this one.", file=file, line=line)


def text_blocks(
    stream: Any, name: str, announce: Callable[[str], None], whole_lines: bool = True
) -> Iterator[TextBlock]:
    """The text of a binary stream that can peek. `announce` hears of it if that is Windows-1252.

    Without `whole_lines` a block may end anywhere, and a line may be of any length.
    """
    # Lines can't be found without knowing whether a character takes one byte, two or four.
    encoding = json.detect_encoding(stream.peek(4)[:4])
    is_narrow = encoding.startswith("utf-8")
    if is_narrow and b"\0" in stream.peek(256)[:256]:
        remedy = "Give JSONL, JSON, CSV, TSV, .xlsx or Parquet; text may be gzipped."
        raise InputError("the file is binary, in no form that evalstats reads", remedy, file=name)
    line, to_utf8 = 1, _Converter(name, announce)
    with io.TextIOWrapper(stream, encoding, "surrogateescape" if is_narrow else "strict") as reader:
        try:
            while text := reader.read(_BLOCK_CHARACTERS):
                if whole_lines and not text.endswith("\n"):
                    text += reader.readline(limits.LINE_BYTES + 1).removesuffix("\n") + "\n"
                data = to_utf8(text, line)
                lines = data.count(b"\n")
                if whole_lines and len(data) - data.rfind(b"\n", 0, -1) - 2 > limits.LINE_BYTES:
                    raise LongLineError(name, line + lines - 1)
                yield TextBlock(line, data)
                line += lines
        except UnicodeError:
            raise InputError(f"the {encoding.upper()} text is damaged or cut off", _SAVE_AS_UTF8, file=name) from None


class _Converter:
    """Beautiful Soup decodes each block. A file that mixes encodings is refused, as one label would be read as two."""

    def __init__(self, name: str, announce: Callable[[str], None]) -> None:
        self._name, self._announce = name, announce
        self._has_utf8 = False
        self._first_windows_line = 0

    def __call__(self, text: str, first_line: int) -> bytes:
        data = text.encode(errors="surrogateescape")
        if text.isascii():
            return data
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
        if decoded.original_encoding == _UTF8 or _UTF8_LINE.search(text):
            self._has_utf8 = True
        if decoded.original_encoding != _UTF8 and not self._first_windows_line:
            self._first_windows_line = line = first_line + _OTHER_BYTE.split(text, 1)[0].count("\n")
            self._announce(f"{self._name} is not UTF-8 (line {line}), so it was read as Windows-1252.")
        if self._has_utf8 and self._first_windows_line:
            cause = "the file mixes UTF-8 with another encoding, or is cut off inside a character"
            raise InputError(cause, _SAVE_AS_UTF8, file=self._name, line=self._first_windows_line)
        if decoded.original_encoding not in (_UTF8, _WINDOWS) or decoded.unicode_markup is None:
            cause = "the text is in no known encoding"
            raise InputError(cause, _SAVE_AS_UTF8, file=self._name, line=self._first_windows_line)
        # Files joined with cat bring a byte-order mark each.
        return decoded.unicode_markup.replace("\n\ufeff", "\n").encode()
