"""Writes reports to files: checked before any work, replaced atomically, and never over anyone else's file."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from evalstats.base.errors import InputError
from evalstats.inputs.folder import data_files, is_folder
from evalstats.model.report import Report
from evalstats.model.suite_report import AnyReport
from evalstats.render.exports import mistake_lines
from evalstats.render.formats import EXTENSIONS, rendered

_HEAD = 4096
# How each format starts, in this and every earlier release.
_STARTS = {
    "markdown": r"### evalstats \w",
    "csv": r"(?:eval,)?system,slice,metric,point_estimate,ci_lower,|eval,metric,run,time,label,",
    "html": r"<!doctype html>\s*<html[^>]*>\s*<head>\s*(?:<meta [^>]*>\s*)*<title>evalstats \w",
    "junit": r'<\?xml [^>]*>\s*<testsuites[^>]*>\s*<testsuite name="evalstats ',
    "tex": r"% Needs \\usepackage\{booktabs\}; for names outside the Latin script",
    "svg": r'<svg [^>]*font-family="Helvetica, Arial, sans-serif">\s*<title>[^<]*</title>\s*<rect [^>]*fill="#fff"/>',
}


class Destinations:
    def __init__(
        self,
        reports: Sequence[Any],
        mistakes: Any,
        inputs: Sequence[Any],
        explorer: Any = None,
        has_scores: bool = True,
    ) -> None:
        """`has_scores` is whether the report is of one eval's systems, as a table or a plot for a paper must be."""
        self._forms = [(Path(path), _form_of(Path(path), has_scores)) for path in reports]
        self._mistakes = None if mistakes is None else Path(mistakes)
        self._explorer = None if explorer is None else Path(explorer)
        if self._explorer and self._explorer.suffix.lower() not in (".html", ".htm"):
            raise InputError("--explore writes a page", "Give it a name that ends in .html.", file=str(explorer))
        if mistakes == "-":
            raise InputError("mistakes='-' is for the command line", "Iterate over the report's mistakes() instead.")
        for folder in filter(is_folder, inputs) if self._mistakes else ():
            if Path(os.path.realpath(folder)) in Path(os.path.realpath(Path(mistakes).parent), "file").parents:
                cause = f"it is in {folder}, where the next run would read the mistakes as answers"
                raise InputError(cause, "Name a file outside that folder.", file=str(mistakes))
        taken = set()
        for path, form in (*self._forms, (self._mistakes, "mistakes"), (self._explorer, "html")):
            if path is None:
                continue
            refuse_unwritable(path, inputs)
            if os.path.realpath(path) in taken:
                raise InputError("two outputs would go to this file", "Give each its own.", file=str(path))
            taken.add(os.path.realpath(path))
            refuse_foreign_file(path, form)

    def write(self, report: AnyReport) -> None:
        # A format that refuses this report must do so before any file has changed.
        texts = [(path, rendered(report, form)) for path, form in self._forms]
        if self._explorer:
            from evalstats.render.explorer import explorer_text

            texts.append((self._explorer, explorer_text(report)))
        if self._mistakes and isinstance(report, Report):
            replace_file(self._mistakes, mistake_lines(report))
        for path, text in texts:
            replace_file(path, [text])


def _form_of(path: Path, has_scores: bool) -> str:
    if (form := EXTENSIONS.get(path.suffix.lower())) is None:
        raise InputError("the extension names no format", f"Use one of {', '.join(EXTENSIONS)}.", file=str(path))
    if form in ("tex", "svg") and not has_scores:
        remedy = "Give it to the command that scores that eval, or as an eval's key output."
        raise InputError("a table or a plot is of one eval's scores", remedy, file=str(path))
    return form


def refuse_unwritable(path: Path, inputs: Sequence[Any]) -> None:
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise InputError("it is a folder, or its folder isn't there", "Name another file.", file=str(path))
    files = [file for item in inputs for file in data_files(item)]
    sources = [0 if item == "-" else item for item in files if isinstance(item, str | os.PathLike)]
    if any(_is_same_file(path, source) for source in sources):
        raise InputError("this is an input, and would be overwritten", "Name another file.", file=str(path))
    if not _is_stream(path):
        _try_to_write(path, Path(os.path.realpath(path)).parent, "file")


def refuse_unwritable_folder(path: Path) -> None:
    """It need not be there yet."""
    _try_to_write(
        path, next(folder for folder in (path, *path.absolute().parents) if os.path.lexists(folder)), "folder"
    )


def _try_to_write(path: Path, folder: Path, what: str) -> None:
    try:
        with suppress(FileNotFoundError):
            # This fails on a name that is too long, or on links in a circle.
            os.stat(path)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".evalstats-"):
            pass
    except OSError as error:
        raise InputError(f"it can't be written ({error.strerror})", f"Name another {what}.", file=str(path)) from None


def refuse_foreign_file(path: Path, form: str) -> None:
    if _is_stream(path) or not os.path.exists(path):
        return
    with suppress(OSError):
        if is_empty_or_ours(path, form):
            return
    what, remedy = "report in this format", "Name another file, or remove this one."
    if form == "mistakes":
        what, remedy = "list of mistakes", f"--mistakes takes the file to write. {remedy}"
    raise InputError(f"this file would be overwritten, and is no earlier {what} by evalstats", remedy, file=str(path))


def _is_stream(path: Path) -> bool:
    """A device, a named pipe or a file that is open for output must be written to, not replaced."""
    return _open_descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _is_same_file(path: Path, source: Any) -> bool:
    try:
        return path.is_file() and os.path.samestat(os.stat(path), os.stat(source))
    except (OSError, ValueError):
        return False


def _open_descriptor(path: Path) -> int | None:
    """The one that the shell opened on this file, as for /dev/stdout >> log."""
    is_numbered = path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd")
    for descriptor in [int(path.name)] if is_numbered else [1, 2]:
        with suppress(OSError, OverflowError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def replace_file(path: Path, parts: Iterable[str]) -> None:
    target, descriptor = Path(os.path.realpath(path)), _open_descriptor(path)
    is_stream = _is_stream(path)
    draft = path if is_stream else target.with_name(f".evalstats-{os.urandom(6).hex()}.part")
    try:
        if descriptor == 1 and sys.stdout:
            sys.stdout.flush()
        opened = draft if descriptor is None else os.dup(descriptor)
        with open(opened, "w" if is_stream else "x", encoding="utf-8", newline="") as file:
            file.writelines(parts)
        if not is_stream:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except BrokenPipeError:
        # The reader has all that it wants, as after head.
        pass
    except OSError as error:
        raise InputError(f"it can't be written ({error.strerror})", "Name another file.", file=str(path)) from None
    finally:
        if not is_stream:
            with suppress(OSError):
                draft.unlink()


class _Report(msgspec.Struct):
    schema_version: int
    command: str


class _Mistake(msgspec.Struct):
    line: Any
    id: Any
    gold: Any
    pred: Any
    row: Any


def is_empty_or_ours(path: Path, form: str) -> bool:
    """`form` is a format's name, or "mistakes"."""
    with open(path, "rb") as file:
        head = file.read(_HEAD)
        if not head.strip() and len(head) < _HEAD:
            return True
        if form in _STARTS:
            return bool(re.match(_STARTS[form], head.decode("utf-8-sig", "replace")))
        file.seek(0)
        try:
            if form == "json":
                return bool(msgspec.convert(json.load(file), _Report))
            return all(msgspec.convert(json.loads(line), _Mistake) for line in file if line.strip())
        except (ValueError, RecursionError, msgspec.ValidationError):
            return False
