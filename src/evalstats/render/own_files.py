"""Whether a file is one that evalstats wrote, and may therefore replace."""

import json
import re
from pathlib import Path
from typing import Any

import msgspec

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
