"""A baseline's folder. Each eval has files of its own, so that branches which save different evals merge.

    baseline.json           the format and its version
    NAME.eval.json          what is known of the eval's rows, with checksums
    NAME.jsonl              the rows of the last save
    NAME@CHECKSUM.jsonl     those of a reference that is another run
    NAME.unsaved            empty: the suite had this eval, and its rows weren't saved

In version 1, baseline.json held every eval's entry under one checksum, and there were no references.
"""

import codecs
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec

from evalstats.base.errors import InputError
from evalstats.dataset.saved import Heading, SavedTable
from evalstats.suites.folder import locked, paths_in, replace_files
from evalstats.suites.suite_file import NAME

VERSION = 2
MANIFEST = "baseline.json"
_FORMAT = "evalstats baseline"
_ENTRY, _UNSAVED = ".eval.json", ".unsaved"
_VERSION_1_DRAFT = re.compile(rf"\.(?:evalstats-|{NAME}\.)[0-9a-f]{{12}}\.part")
_RESTORE = "Restore it from version control, or save the baseline again with --save."
_UNREADABLE = (
    ValueError,
    OverflowError,
    LookupError,
    TypeError,
    RecursionError,
    AttributeError,
    msgspec.ValidationError,
)


@dataclass(frozen=True)
class Acceptance:
    reason: str
    changes: list[str]


@dataclass(frozen=True)
class EvalManifest:
    kind: str
    rows: int
    sha256: str
    heading: Heading
    # For each headline metric, the checksum of its reference's rows. Empty where all are the last save.
    references: dict[str, str] = field(default_factory=dict)
    # The metrics in which the last save was clearly better, so that the next becomes their reference.
    moving: list[str] = field(default_factory=list)
    # The latest, until there is another.
    accepted: Acceptance | None = None
    # How many items have had their input, gold or weight edited since a run was last accepted.
    edited: int = 0

    def reference_of(self, metric: str) -> str:
        """A metric that is new, or renamed by a second score, has the reference of the first that there was."""
        return self.references.get(metric) or next(iter(self.references.values()), self.sha256)

    def files(self, name: str) -> dict[str, str]:
        """By their rows' checksums."""
        references = {checksum: f"{name}@{checksum[:8]}.jsonl" for checksum in self.references.values()}
        return references | {self.sha256: f"{name}.jsonl"}


@dataclass(frozen=True)
class EvalFiles:
    """An eval's entry, and by their checksums the rows that it names."""

    entry: EvalManifest
    data: Mapping[str, bytes]


def checksum_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Baseline:
    folder: Path
    # None for an eval that the suite had, and whose rows weren't saved. Such an eval is not new.
    entries: Mapping[str, EvalManifest | None] = field(default_factory=dict)
    # Its own files, as they all were at one moment.
    contents: Mapping[str, bytes] = field(default_factory=dict)
    others: Collection[str] = ()

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        if not (found := cls.in_or_empty(folder)).exists:
            remedy = f"Check the path, or store one first with --save {folder}."
            raise InputError("there is no baseline here", remedy, file=os.fspath(folder))
        return found

    @classmethod
    def in_or_empty(cls, folder: str | os.PathLike[str]) -> Self:
        if not os.path.isdir(folder):
            return cls(Path(folder))
        with _explaining(Path(folder), "read"), locked(Path(folder)):
            return cls._read(Path(folder))

    @classmethod
    def _read(cls, folder: Path) -> Self:
        paths = paths_in(folder)
        if MANIFEST not in paths:
            return cls(folder, others=list(paths))
        contents = {MANIFEST: _text_at(paths[MANIFEST])}
        if (entries := _version_1_entries(contents[MANIFEST], folder / MANIFEST)) is None:
            contents |= {name: _text_at(path) for name, path in paths.items() if name.endswith((_ENTRY, _UNSAVED))}
            entries = dict.fromkeys(name.removesuffix(_UNSAVED) for name in contents if name.endswith(_UNSAVED))
            entries |= dict(_entry_in(folder / name, data) for name, data in contents.items() if name.endswith(_ENTRY))
        for name, entry in entries.items():
            for checksum, file in entry.files(name).items() if entry else ():
                # Version 1 left a draft of this name where it was killed.
                if path := paths.get(f".{name}.{checksum[:12]}.part") or paths.get(file):
                    contents[file] = _text_at(path)
        return cls(folder, entries, contents, [name for name in paths if name not in contents])

    @property
    def exists(self) -> bool:
        return MANIFEST in self.contents

    def refuse_to_overwrite(self, names: Collection[str]) -> None:
        if os.path.lexists(self.folder) and not os.path.isdir(self.folder):
            raise InputError("this is no folder", "Give --save a folder.", file=str(self.folder))
        for path in self.files(names):
            if path.name in self.others:
                cause = "this file is no part of a baseline, and would be overwritten"
                raise InputError(cause, "Give --save a folder of its own.", file=str(path))

    def files(self, names: Collection[str] = ()) -> list[Path]:
        """Those that it has, and would have with these evals."""
        own = (name + ending for name in names for ending in (_ENTRY, ".jsonl"))
        return [self.folder / file for file in (MANIFEST, *self.contents, *own)]

    def entry_of(self, name: str) -> EvalManifest | None:
        if name not in self.entries and f"{name}.jsonl" in self.others:
            raise InputError(f"the baseline is damaged: it lacks {name}{_ENTRY}", _RESTORE, file=str(self.folder))
        return self.entries.get(name)

    def table(self, name: str, entry: EvalManifest, checksum: str) -> SavedTable:
        path = self.folder / entry.files(name)[checksum]
        if checksum_of(data := self.contents.get(path.name, b"")) != checksum:
            lines, is_last = data.count(b"\n"), checksum == entry.sha256
            how = f"it has {lines:,} of {entry.rows:,} rows" if is_last and lines != entry.rows else "it was edited"
            raise InputError(f"the baseline is damaged: {how if data else 'it is missing'}", _RESTORE, file=str(path))
        return SavedTable(str(path), entry.heading, data, entry.edited)

    def save(self, snapshots: Mapping[str, EvalFiles | None], removed: Collection[str]) -> bool:
        """Whether that changed any file. Other evals stay as they are now, whatever was saved in the meantime."""
        with _explaining(self.folder, "written"):
            self.folder.mkdir(parents=True, exist_ok=True)
            with locked(self.folder):
                now = self._read(self.folder)
                for name, snapshot in snapshots.items():
                    if now.entries.get(name) not in (self.entries.get(name), snapshot and snapshot.entry):
                        cause = f"another run saved {name} while this one was being compared"
                        raise InputError(cause, "Run it again.", file=str(self.folder))
                changes = now._changes(snapshots, removed)
                replace_files(self.folder, changes)
                return bool(changes)

    def _changes(self, snapshots: Mapping[str, EvalFiles | None], removed: Collection[str]) -> dict[str, bytes | None]:
        entries = {name: entry for name, entry in self.entries.items() if name not in removed}
        entries |= {name: snapshot.entry if snapshot else None for name, snapshot in snapshots.items()}
        files: dict[str, bytes | None] = {}
        for name, entry in entries.items():
            own = snapshots.get(name)
            for checksum, file in entry.files(name).items() if entry else ():
                files[file] = own.data[checksum] if own else self.contents.get(file)
        drafts = [name for name in self.others if _VERSION_1_DRAFT.fullmatch(name)]
        if (
            entries == self.entries
            and not drafts
            and all(self.contents.get(file) == data for file, data in files.items())
        ):
            return {}
        files[MANIFEST] = _json({"format": _FORMAT, "version": VERSION})
        for name, entry in entries.items():
            stored = entry and {"eval": name, **msgspec.to_builtins(entry)}
            files[name + (_ENTRY if entry else _UNSAVED)] = (
                _json(stored | {"checksum": _checksum(stored)}) if stored else b"\n"
            )
        files = dict.fromkeys([*self.contents, *drafts]) | files
        return {file: data for file, data in files.items() if drafts or data != self.contents.get(file)}


@contextmanager
def _explaining(folder: Path, done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"the baseline can't be {done} ({error.strerror})"
        raise InputError(cause, "Check the folder, or name another.", file=str(error.filename or folder)) from None


def _text_at(path: Path) -> bytes:
    """As it was written, whatever git or an editor has made of its line endings."""
    return path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").rstrip() + b"\n"


def _json(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2, ensure_ascii=False)}\n".encode("utf-8", "backslashreplace")


def _checksum(value: Any) -> str:
    return checksum_of(json.dumps(value, sort_keys=True).encode())


def _damaged(path: Path, data: bytes) -> InputError:
    if b"\n<<<<<<< " in b"\n" + data:
        return InputError(
            "the baseline has a merge conflict", "Take the main branch's whole folder, and save again.", file=str(path)
        )
    remedy = "Restore it from version control, or --save into an empty folder."
    return InputError("this manifest is damaged, or is no baseline's", remedy, file=str(path))


def _entry_in(path: Path, data: bytes) -> tuple[str, EvalManifest]:
    with suppress(*_UNREADABLE):
        stored = json.loads(data)
        if stored.pop("checksum") == _checksum(stored) and stored["eval"] + _ENTRY == path.name:
            entry = msgspec.convert(stored, EvalManifest)
            if all(re.fullmatch("[0-9a-f]+", checksum) for checksum in entry.references.values()):
                return stored["eval"], entry
    raise _damaged(path, data)


def _version_1_entries(data: bytes, path: Path) -> dict[str, EvalManifest | None] | None:
    """None for today's version."""
    version = 0
    with suppress(*_UNREADABLE):
        manifest = json.loads(data)
        version = int(manifest["version"]) if manifest["format"] == _FORMAT else 0
        if version == VERSION and "evals" not in manifest:
            return None
        if version == 1 and manifest["sha256"] == _checksum(manifest["evals"]):
            entries = msgspec.convert(manifest["evals"], dict[str, EvalManifest | None])
            if all(re.fullmatch(NAME, name) for name in entries):
                return entries
    if version > VERSION:
        cause = f"the baseline has format version {version}, and this evalstats reads up to {VERSION}"
        raise InputError(cause, "Upgrade evalstats.", file=str(path))
    raise _damaged(path, data)
