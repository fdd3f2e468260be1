"""Zip files, which is what .xlsx workbooks and Inspect logs are."""

import os
import struct
import zipfile
import zlib
from typing import BinaryIO

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.inputs.json_document import too_large
from evalstats.inputs.source import Source

_ZSTANDARD = 93
_ENCRYPTED_FLAG = 1
# Of a member's own header only the lengths of its name and its extra field matter; the directory has the rest.
_LOCAL_HEADER = struct.Struct("<26xHH")


class Archive:
    def __init__(self, source: Source, file: BinaryIO) -> None:
        self.source, self._file = source, file
        try:
            with zipfile.ZipFile(file) as archive:
                # Of two members with one name the later stands, which is how Inspect replaces a sample.
                self.members = {member.filename: member for member in archive.infolist()}
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
            raise self.damaged() from None
        if any(member.file_size > limits.DOCUMENT_BYTES for member in self.members.values()):
            raise too_large(source.name)

    def read(self, name: str) -> bytes:
        """A member's bytes. Unpacking stops just past the declared size, so a false size can't evade the limit."""
        member = self.members[name]
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise InputError("the zip file is encrypted", "Save it without a password.", file=self.source.name)
        try:
            data = self._unpacked(self._packed(member), member.compress_type, member.file_size + 1)
        except (OSError, OverflowError, struct.error, zlib.error):
            raise self.damaged() from None
        if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
            raise self.damaged()
        return data

    def _packed(self, member: zipfile.ZipInfo) -> bytes:
        if not 0 <= member.header_offset <= self.source.size - member.compress_size:
            raise self.damaged()
        self._file.seek(member.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
        return self._file.read(member.compress_size)

    def _unpacked(self, packed: bytes, method: int, most: int) -> bytes:
        if method == zipfile.ZIP_STORED:
            return packed
        if method == zipfile.ZIP_DEFLATED:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
        if method != _ZSTANDARD:
            cause = f"the zip file is packed by method {method}, which is neither deflate nor zstd"
            raise InputError(cause, "Pack it again with deflate.", file=self.source.name)
        # zipfile reads this method only from Python 3.14.
        import zstandard

        try:
            return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(most)
        except zstandard.ZstdError:
            raise self.damaged() from None

    def damaged(self) -> InputError:
        return InputError("the zip data is damaged or cut off", "Copy or save the file again.", file=self.source.name)
