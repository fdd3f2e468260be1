"""The files in a folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from evalstats.base.errors import InputError
from evalstats.inputs.source import STANDARD_INPUT, is_path

DATA_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".ods", ".eval"}
# Hidden files, and Excel's locks.
_UNSEEN = (".", "~$")
# What tells gold's files from the answers'. At the start only these words do: train_1 and test_1 are two items.
_START_OF_ENDING = re.compile(r"[-_. ](?=[A-Za-z][^/]*$)")
_SIDE_AT_START = re.compile(
    r"(?i)(?:^|(?<=/))(?:gold|gt|truth|ref|reference|expected|target|label|pred|prediction|out|output|hyp|response)"
    r"[-_. ](?=[^/]+$)"
)


def is_folder(data: Any) -> bool:
    return is_path(data) and data != STANDARD_INPUT and os.path.isdir(data)


def files_in(folder: Any) -> list[Path]:
    """At any depth, in order of their names."""
    found, seen = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        visible = sorted(name for name in folders if not name.startswith(_UNSEEN))
        folders[:] = [name for name in visible if os.path.realpath(Path(parent, name)) not in seen]
        found += (Path(parent, name) for name in names if not name.startswith(_UNSEEN))
    return sorted(found)


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"it can't be read ({error.strerror})", "Check the path.", file=error.filename)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def data_files(data: Any) -> list[Any]:
    """What may be read of a folder; any other input as it is."""
    if not is_folder(data):
        return [data]
    files = files_in(data)
    # Beside other data, XML is more likely a report of ours.
    for suffixes in (DATA_SUFFIXES, {".xml"}, {".txt"}):
        if found := [file for file in files if suffix_of(file) in suffixes]:
            return found
    return []


def text_files(folder: Any, beside: Sequence[Any]) -> dict[Path, str]:
    """A folder's .txt files, each with its item's id; nothing for a folder of other files.

    The id is the file's name. Where that pairs no file with those of the inputs `beside` it, the id leaves out what
    all of a folder's names end or start with, as _output and _reference.
    """
    files = _text_names(folder)
    others = [list(names.values()) for names in map(_text_names, filter(is_folder, beside)) if names]
    for shortened in (_whole, _without_ending, _without_start):
        ids = shortened(list(files.values()))
        if set(ids).intersection(*map(shortened, others)):
            return dict(zip(files, ids, strict=True))
    return files


def _text_names(folder: Any) -> dict[Path, str]:
    files = [path for path in data_files(folder) if suffix_of(path) == ".txt"]
    return {path: path.relative_to(folder).as_posix().removesuffix(".gz").rpartition(".")[0] for path in files}


def _whole(names: list[str]) -> list[str]:
    return names


def _without_ending(names: list[str]) -> list[str]:
    """
    >>> _without_ending(["a_1_gpt_4", "a_2_gpt_4"]), _without_ending(["1_en", "1_de"])
    (['a_1', 'a_2'], ['1_en', '1_de'])
    """
    for start in _START_OF_ENDING.finditer(names[0]) if names else ():
        ending = names[0][start.start() :]
        if all(name.endswith(ending) for name in names):
            return [name.removesuffix(ending) for name in names]
    return names


def _without_start(names: list[str]) -> list[str]:
    shortened = [_SIDE_AT_START.sub("", name) for name in names]
    return shortened if len(set(shortened)) == len(names) else names
