"""Zip files, which is what .xlsx workbooks and Inspect logs are."""

import zipfile

from evalstats import limits
from evalstats.errors import InputError
from evalstats.inputs.json_document import too_large
from evalstats.inputs.source import Source


class Archive:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            with zipfile.ZipFile(source.path) as archive:
                self.members = {member.filename: member for member in archive.infolist()}
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
            raise self.damaged() from None
        if any(member.file_size > limits.DOCUMENT_BYTES for member in self.members.values()):
            raise too_large(source.name)

    def damaged(self) -> InputError:
        return InputError("the zip data is damaged or cut off", "Copy or save the file again.", file=self.source.name)
