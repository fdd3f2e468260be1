"""Rubric, schema and suite files: JSON or YAML, however they were saved, within the limits."""

import io
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from evalstats.base import limits
from evalstats.base.cells import plain, too_deep
from evalstats.base.decoding import text_blocks
from evalstats.base.errors import InputError
from evalstats.base.numbers import PLAIN_NUMBER
from evalstats.base.wording import quoted

# YAML 1.2's plain scalars. PyYAML's own rules would make Yes a boolean, 1:30 a number and 1e3 text.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[+-]?[0-9]{1,4000}")
_HEX_OR_OCTAL = re.compile(r"0x[0-9a-fA-F]{1,3000}|0o[0-7]{1,3000}")
_TAG_PREFIX = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_SMALL_FILE = 2**16

KeyPath = tuple[Any, ...]


class _Loader(yaml.BaseLoader):
    # PyYAML's default is !!str, which would hide that tag where it was written.
    DEFAULT_SCALAR_TAG = "?"  # type: ignore[misc]


class Unquoted(str):
    """A scalar that stood without quotes, as it was written: 1.10 and 007 may be names."""


@dataclass
class ConfigFile:
    name: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    # Whether every scalar is left as text.
    keeps_text: bool = False

    def error(self, cause: str, remedy: str, path: KeyPath = ()) -> InputError:
        while path and path not in self.lines:
            path = path[:-1]
        return InputError(cause, remedy, file=self.name, line=self.lines.get(path))


def load_config_file(path: str | os.PathLike[str], keeps_text: bool = False) -> ConfigFile:
    document = ConfigFile(os.fspath(path), keeps_text=keeps_text)
    try:
        with open(path, "rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise document.error(f"it can't be read ({error.strerror})", "Check the path.") from None
    if len(data) > limits.CONFIG_BYTES:
        raise _too_large(document)
    blocks = text_blocks(io.BufferedReader(io.BytesIO(data)), document.name, lambda _: None)
    text = b"".join(block.data for block in blocks).decode()
    try:
        document.value = _parse(text, document)
    except RecursionError:
        raise too_deep(document.name) from None
    return document


def _parse(text: str, document: ConfigFile) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except KeyError:
        # YAML can say on which line the key is repeated.
        return _parse_yaml(text.replace("\t", " "), document)
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and text.startswith(("//", "/*"), error.pos):
            # YAML would take it for a part of the next key or value.
            raise InputError("JSON has no comments", "Remove it.", file=document.name, line=error.lineno) from None
        return _parse_yaml(text, document)
    if document.keeps_text:
        return _parse_yaml(text.replace("\t", " "), document)
    if len(text) <= _SMALL_FILE:
        # Only for the lines that messages name: PyYAML is slow, and refuses some valid JSON.
        with suppress(InputError):
            _parse_yaml(text.replace("\t", " "), document)
    try:
        return plain(value)
    except InputError:
        raise too_deep(document.name) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise KeyError
    return found


def _parse_yaml(text: str, document: ConfigFile) -> Any:
    try:
        root = yaml.compose(text, Loader=_Loader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"this is neither JSON nor YAML ({getattr(error, 'problem', None) or str(error).splitlines()[0]})"
        remedy = "Check the indentation, quotes and brackets; use plain spaces, not tabs or no-break spaces."
        raise InputError(cause, remedy, file=document.name, line=mark.line + 1 if mark else None) from None
    if root is None:
        return None
    if _expanded_size(root, {}, 0) > limits.CONFIG_BYTES:
        raise _too_large(document)
    return _build(root, (), document)


def _too_large(document: ConfigFile) -> InputError:
    cause = f"the file is larger than the limit of {limits.CONFIG_BYTES // limits.MIB} MiB with its aliases expanded"
    return document.error(cause, "Make it smaller.")


def _expanded_size(node: yaml.Node, sizes: dict[int, int], depth: int) -> int:
    if isinstance(node, yaml.ScalarNode):
        return len(node.value) + 2
    if depth >= limits.NESTING:
        raise RecursionError
    if id(node) not in sizes:
        children = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        sizes[id(node)] = 2 + sum(_expanded_size(child, sizes, depth + 1) for child in children)
    return sizes[id(node)]


def _build(node: yaml.Node, path: KeyPath, document: ConfigFile) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node, document)
    if len(path) >= limits.NESTING:
        raise RecursionError
    if isinstance(node, yaml.SequenceNode):
        return [_build(item, (*path, index), document) for index, item in enumerate(node.value)]
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key_node, value_node in node.value:
        key, line = key_node.value, key_node.start_mark.line + 1
        if not isinstance(key_node, yaml.ScalarNode):
            raise InputError("a key is not plain text", "Quote it.", file=document.name, line=line)
        if key in own:
            raise InputError(f"the key {key} is given twice", "Remove one.", file=document.name, line=line)
        document.lines[(*path, key)] = line
        value = _build(value_node, (*path, key), document)
        bases = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(base, dict) for base in bases):
            for base in bases:
                merged = base | merged
        else:
            own[key] = value
    return merged | own


def _scalar(node: yaml.ScalarNode, document: ConfigFile) -> Any:
    tag = node.tag.removeprefix(_TAG_PREFIX)
    if document.keeps_text:
        return node.value if node.style or tag == "str" else Unquoted(node.value)
    if tag not in _TAGGED_TYPES:
        return node.value if node.style or tag == "str" else _plain_scalar(node.value)
    value = _plain_scalar(node.value)
    if type(value) not in _TAGGED_TYPES[tag]:
        cause, line = f"{quoted(node.value)} is no !!{tag}", node.start_mark.line + 1
        raise InputError(cause, "Fix the value, or remove the tag.", file=document.name, line=line)
    return value


def _plain_scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _HEX_OR_OCTAL.fullmatch(text):
        return int(text, 0)
    return float(text) if PLAIN_NUMBER.fullmatch(text) else text
