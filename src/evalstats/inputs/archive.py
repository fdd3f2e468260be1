"""Zip files, which is what .xlsx workbooks and Inspect logs are."""

import zlib
from copy import copy
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.inputs.json_document import too_large

_ZSTANDARD = 93
_ENCRYPTED_FLAG = 1
_DAMAGE = (BadZipFile, EOFError, OSError, OverflowError, ValueError, NotImplementedError, zlib.error)


class Archive:
    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        try:
            self._zip = ZipFile(file)
        except _DAMAGE:
            raise self.damaged() from None
        # Of two members with one name the later stands, which is how Inspect replaces a sample.
        self.members = {member.filename: member for member in self._zip.infolist()}
        if any(member.file_size > limits.DOCUMENT_BYTES for member in self.members.values()):
            raise too_large(name)

    def read(self, name: str) -> bytes:
        """A member's bytes. Unpacking stops just past the declared size, so a false size can't evade the limit."""
        member = self.members[name]
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise InputError("the zip file is encrypted", "Save it without a password.", file=self.name)
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED, _ZSTANDARD):
            cause = f"the zip file is packed by method {member.compress_type}, which is neither deflate nor zstd"
            raise InputError(cause, "Pack it again with deflate.", file=self.name)
        try:
            data = self._unpacked(member, member.file_size + 1)
        except _DAMAGE:
            raise self.damaged() from None
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self.damaged()
        return data

    def _unpacked(self, member: ZipInfo, most: int) -> bytes:
        # Left to itself, zipfile drops any bytes past the declared size without a word.
        unchecked: Any = copy(member)
        unchecked.file_size, unchecked.CRC = most, None
        if member.compress_type != _ZSTANDARD:
            return self._zip.open(unchecked).read(most)
        import zstandard

        # zipfile unpacks this method only from Python 3.14, so it is asked for the bytes as they are stored.
        unchecked.compress_type, unchecked.file_size = ZIP_STORED, member.compress_size
        reader = zstandard.ZstdDecompressor().stream_reader(self._zip.open(unchecked), read_across_frames=True)
        try:
            return reader.read(most)
        except zstandard.ZstdError:
            raise self.damaged() from None

    def damaged(self) -> InputError:
        return InputError("the zip data is damaged or cut off", "Copy or save the file again.", file=self.name)
