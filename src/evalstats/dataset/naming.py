"""Names for the systems that inputs stand for."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from evalstats.base.cells import SCALARS
from evalstats.base.errors import InputError
from evalstats.base.wording import numbered
from evalstats.inputs.folder import is_folder
from evalstats.inputs.source import STANDARD_INPUT, is_path


def named_inputs(inputs: Sequence[Any]) -> dict[str, Any]:
    """Each input by its system's name. A dict of inputs brings its own."""
    if len(inputs) != 1 or not isinstance(inputs[0], Mapping):
        return dict(zip(_input_names(inputs), inputs, strict=True))
    named = {str(name): data for name, data in inputs[0].items()}
    if len(named) < len(inputs[0]) or any(map(_is_column, named.values())):
        cause = "a dict must give each system's name its input: a path, a list of dicts or a data frame"
        raise InputError(cause, "For a dict of columns, make a data frame of it first.")
    return named


def named_arguments(words: Sequence[str]) -> dict[str, Any]:
    """As `named_inputs`, for a command line, on which NAME=FILE gives the name."""
    pairs = [name_and_file(word) for word in words]
    usual_names = _input_names([file for _, file in pairs])
    named = {name or usual: file for (name, file), usual in zip(pairs, usual_names, strict=True)}
    if len(named) < len(pairs):
        raise InputError("two systems have the same name", "Give each its own, as NAME=FILE.")
    return named


def name_and_file(word: str) -> tuple[str | None, str]:
    """A file's own name may hold =, and a mistyped runs/lr=a.csv must not be read as a.csv."""
    if not os.path.lexists(word):
        for sign in re.finditer("=", word):
            name, file = word[: sign.start()], word[sign.end() :]
            is_file = file == STANDARD_INPUT or os.path.exists(file)
            if name and is_file and not os.path.isdir(os.path.dirname(name)):
                return name, file
    return None, word


def _is_column(data: Any) -> bool:
    is_cells = isinstance(data, list | tuple) and all(type(cell) in SCALARS for cell in data)
    return not is_path(data) and (type(data) in SCALARS or (is_cells and len(data) > 0))


def _input_names(inputs: Sequence[Any]) -> list[str]:
    """A file's stem, with as much of its path as tells it from the others."""
    unnamed = ["data"] if len(inputs) == 1 else [f"system {number}" for number in range(1, len(inputs) + 1)]
    choices = [_choices(data) if _has_a_name(data) else [name] for data, name in zip(inputs, unnamed, strict=True)]
    names = []
    for own in choices:
        taken = {name for other in choices if other != own for name in other}
        names.append(next((name for name in own if name not in taken), own[-1]))
    return list(numbered(names, "{} ({})"))


def _has_a_name(data: Any) -> bool:
    """A shell's <(…) is a path such as /dev/fd/63."""
    return is_path(data) and not re.fullmatch(r"/(?:dev|proc/self)/fd/[0-9]+", os.fspath(data))


def _choices(data: Any) -> list[str]:
    if data == STANDARD_INPUT:
        return ["stdin"]
    path = PurePath(data)
    stem, folders = PurePath(path.name.removesuffix(".gz")).stem, path.parent.parts
    if is_folder(data):
        # The dot in llama-3.1 starts no extension, and the folder . has a name too.
        stem = os.path.basename(os.path.abspath(data))
    return [*(PurePath(*folders[start:], stem).as_posix() for start in range(len(folders), -1, -1)), path.as_posix()]
