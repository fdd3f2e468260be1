"""A file or a pipe as bytes that can be read more than once."""

import gzip
import io
import os
import shutil
import stat
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from evalstats.base import limits, progress
from evalstats.base.decoding import TextBlock, text_blocks
from evalstats.base.errors import InputError
from evalstats.model.notes import Code, Note

STANDARD_INPUT = "-"
# Enough for every look at a file's first rows.
_START_BYTES = 2 * limits.MIB


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def checksum_of(file: BinaryIO, start: bytes = b"") -> int:
    """Of the bytes that were read already, and the rest of the file."""
    checksum = zlib.crc32(start)
    while piece := file.read(limits.MIB):
        checksum = zlib.crc32(piece, checksum)
    return checksum


class Source:
    """It keeps the start of the file, so that only a pass over all rows opens the file again."""

    def __init__(self, path: str | os.PathLike[str], keeps_start: bool = True) -> None:
        self.path = os.fspath(path)
        self.name = "stdin" if self.path == STANDARD_INPUT else self.path
        if "\0" in self.path:
            raise InputError("a path can't have a null character", "Give the file's path, not its content.")
        with self._explaining_failures():
            if self.path == STANDARD_INPUT:
                if sys.stdin is None:
                    raise InputError("it is closed", "Pipe the rows in, or give a file.", file=self.name)
                self._spool(sys.stdin.buffer)
            elif stat.S_ISREG(os.stat(self.path).st_mode):
                # It is read again for its mistakes, perhaps from another working directory.
                self.path = os.path.abspath(self.path)
            else:
                with open(self.path, "rb") as pipe:
                    self._spool(pipe)
            with open(self.path, "rb") as file:
                start = file.read(_START_BYTES)
                self.checksum, self._size = checksum_of(file, start), file.tell()
        self.magic, self._is_gzipped = start[:4], start.startswith(b"\x1f\x8b")
        self._start = start if keeps_start else b""

    def _spool(self, pipe: BinaryIO) -> None:
        """Keep a pipe's bytes, since naming a repeated id or listing mistakes takes a second pass."""
        handle, self.path = tempfile.mkstemp(prefix="evalstats-")
        weakref.finalize(self, Path(self.path).unlink, missing_ok=True)
        with open(handle, "wb") as spool:
            shutil.copyfileobj(pipe, spool)

    def _bytes(self) -> io.BufferedReader:
        return io.BufferedReader(_FromStart(self.path, self._start, self._size))

    def text(self, notify: Callable[[Note], None] = lambda _: None, whole_lines: bool = True) -> Iterator[TextBlock]:
        with self._explaining_failures(), self._bytes() as file:
            stream = gzip.GzipFile(fileobj=file) if self._is_gzipped else file
            for block in text_blocks(stream, self.name, lambda text: notify(Code.ENCODING.note(text)), whole_lines):
                progress.announce(f"Reading {self.name}", file.tell() / max(self._size, 1))
                yield block

    def is_larger_than(self, limit: int) -> bool:
        """Once unpacked; found without holding the bytes."""
        if not self._is_gzipped:
            return self._size > limit
        with self._explaining_failures(), self._bytes() as file, gzip.open(file) as stream:
            return stream.seek(limit + 1) > limit

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("the gzip data is damaged or cut off", "Copy or pack it again.", file=self.name) from None
        except FileNotFoundError:
            raise InputError("there is no such file", "Check the path.", file=self.name) from None
        except IsADirectoryError:
            raise InputError("this is a folder", "Name the files in it.", file=self.name) from None
        except OSError as error:
            raise InputError(f"it can't be read ({error.strerror})", "Check the path.", file=self.name) from None


class _FromStart(io.RawIOBase):
    """A file's bytes. The file is opened only when more is read than the start that is in memory."""

    def __init__(self, path: str, start: bytes, size: int) -> None:
        self._path, self._start, self._size = path, io.BytesIO(start), size
        self._rest: io.FileIO | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return (self._rest or self._start).tell()

    def readinto(self, buffer: Any) -> int:
        if self._rest is None:
            if (count := self._start.readinto(buffer)) or self._start.tell() == self._size:
                return count
            self._rest = io.FileIO(self._path)
            self._rest.seek(self._start.tell())
        return self._rest.readinto(buffer)

    def close(self) -> None:
        if self._rest:
            self._rest.close()
        super().close()
