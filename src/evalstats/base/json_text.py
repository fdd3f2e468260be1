"""The JSON value in a cell: as it stands, or inside a code fence or prose."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from evalstats.base import limits
from evalstats.base.choosing import Candidate, Doubt, Standing, choose

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_OPENING = re.compile(r"[\[{]")
# Backticks in the middle of a line could be inside a JSON string.
_FENCE = re.compile(
    r"```(?P<language>[\w+-]*+)[ \t]*+\r?\n(?P<body>.*?)(?:(?P<end>^[ \t]*+```|```[ \t]*+\r?$)|\Z)",
    re.DOTALL | re.MULTILINE,
)
_SLIGHT = re.compile(r"\[\s*+[0-9]*+\s*+\]|\{\s*+\}")
_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t"})
_JSON_LANGUAGES = ("json", "jsonc", "json5")
_FENCE_OPENS = r"[\s*]*+(?:```[\w+-]*+\s*+)?\Z"
_MARKER_BEFORE = re.compile(
    rf"(?:\b(?:answer|verdict|grade|rating|score|(?:final|corrected|revised|my)(?: \w++){{1,2}})\**(?::| is:?)"
    rf"|<answer>|####){_FENCE_OPENS}",
    re.IGNORECASE,
)
# What follows these is quoted, wherever it stands.
_QUOTING_BEFORE = re.compile(
    r"\b(?:wrote|said|says|claim(?:s|ed)|returned|replied|example|e\.g\.|like|such as|schema|template"
    rf"|(?:its|their|\w++['’]s) (?:\w++ )?(?:answer|verdict|output|reply|response)(?: is| was)?)[:,]?{_FENCE_OPENS}",
    re.IGNORECASE,
)
_NOTHING_BEFORE = re.compile(_FENCE_OPENS)
_SET_OFF_BEFORE = re.compile(r"(?::[ \t*]*+|\n[ \t]*+)\Z")
_ENDS_ITS_LINE = re.compile(r"[ \t.]*+(?:[\r\n]|```|//|\Z)")
_OBJECT_OPENS = re.compile(r"""\{\s*+["']""")
_LOOKED_BACK = 60
_BROKEN = object()


class Parsed(NamedTuple):
    value: Any
    # False when a fence or prose had to be set aside.
    is_strict: bool


class _Found(NamedTuple):
    value: Any
    standing: Standing
    # Whether it may be part of a sentence, as the citation [1] is.
    is_stray: bool = False


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


_decode = json.JSONDecoder(parse_constant=_refuse).decode


def with_breaks_escaped(text: str) -> str:
    r"""The one repair: models put raw line breaks and tabs inside JSON's strings.

    >>> with_breaks_escaped('{"a": "x\ny",\n"b": 1}')
    '{"a": "x\\ny",\n"b": 1}'
    """
    start = opening.start() if (opening := _OPENING.search(text)) else len(text)
    return text[:start] + _TOKEN.sub(lambda token: token[0].translate(_ESCAPES), text[start:])


def parse_cell(
    cell: Any, expected: type | None = None, wanted: Callable[[Any], Any] = lambda value: value
) -> Parsed | None:
    """None when the cell holds no JSON, or several values of which none is plainly its answer.

    Values in prose give way to those of the `expected` type (dict or list) that have the `wanted` part, and are
    compared by that part.

    >>> parse_cell('Sure: {"a": [1]} Anything else?')
    Parsed(value={'a': [1]}, is_strict=False)
    >>> parse_cell('{"inner": {"a": 1}, "b": ') is None
    True
    """
    if not isinstance(cell, str):
        return Parsed(cell, True) if is_json(cell) else None
    if whole := parse_whole(cell):
        return whole
    found = _values_in(cell)
    # When the reply ends in a broken object, a value that it only mentions before that must not stand in.
    least = Standing.IMPLIED if found and found[-1].value is _BROKEN else Standing.RIVAL
    found = [value for value in found if value.value is not _BROKEN and value.standing >= least]
    flaws = [
        (expected is not None and not isinstance(value, expected), wanted(value) is None, is_stray)
        for value, _, is_stray in found
    ]
    fewest = min(flaws, default=None)
    candidates, is_stated = [], False
    for (value, standing, _), own_flaws in zip(found, flaws, strict=True):
        if own_flaws == fewest:
            # A value that is set off after a stated one may be taking it back.
            is_rival = is_stated and standing is Standing.IMPLIED
            candidates.append(Candidate(value, Standing.RIVAL if is_rival else standing))
            is_stated |= standing >= Standing.OPENING
    chosen = choose(candidates, key=lambda value: json.dumps(wanted(value), sort_keys=True))
    return None if isinstance(chosen, Doubt) else Parsed(chosen.value, False)


def _values_in(text: str) -> list[_Found]:
    fences = list(_FENCE.finditer(text))
    marked = [fence for fence in fences if fence["language"].lower() in _JSON_LANGUAGES]
    if not marked:
        fenced = [(fence.start(), whole.value) for fence in fences if (whole := _whole_body(fence))]
        found = list(_in_prose(text, 0, len(text), fenced[0][0] if fenced else 0))
        # A stray bracket can hide a fence from the search through prose, which finds no scalars either.
        has_an_answer = any(not value.is_stray for value in found)
        return found if has_an_answer else found + [_Found(value, Standing.IMPLIED) for _, value in fenced]
    found = [value for fence in marked for value in _in_fence(fence)]
    after = list(_in_prose(text, marked[-1].end(), len(text)))
    if all(value.value is _BROKEN for value in _in_fence(marked[-1])):
        # When the fenced answer is broken, an example before it must not stand in.
        return after
    stated_before = [value for value in _in_prose(text, 0, marked[0].start()) if value.standing >= Standing.OPENING]
    return stated_before + found + after


def _in_fence(fence: re.Match[str]) -> Iterator[_Found]:
    start, end = fence.span("body")
    if whole := _whole_body(fence):
        yield _Found(whole.value, _standing(fence.string, start, end, is_fenced=True))
    else:
        yield from _in_prose(fence.string, start, end)


def _whole_body(fence: re.Match[str]) -> Parsed | None:
    # In a fence that never closes, 12 could be the start of 123.
    return parse_whole(fence["body"]) if fence["end"] else None


def _in_prose(text: str, offset: int, limit: int, first_fence: int = 0) -> Iterator[_Found]:
    """Each bracketed span that is JSON. One that isn't is passed over whole, so no fragment of it counts."""
    prose, position = text[offset:limit], 0
    while opening := _OPENING.search(prose, position):
        start = opening.start()
        end = end_of_span(prose, start) or len(prose)
        if found := parse_whole(prose[start:end]):
            is_announced = prose[position:start].rstrip(" \t").endswith(("\n", ":")) or not start
            is_slight = bool(_SLIGHT.fullmatch(prose, start, end)) and not is_announced
            is_citation = isinstance(found.value, list) and 0 < offset + start < first_fence
            yield _Found(found.value, _standing(text, offset + start, offset + end), is_slight or is_citation)
        elif _OBJECT_OPENS.match(prose, start):
            yield _Found(_BROKEN, Standing.RIVAL, is_stray=True)
        position = end


def _standing(text: str, start: int, end: int, is_fenced: bool = False) -> Standing:
    before = text[max(start - _LOOKED_BACK, 0) : start]
    if _QUOTING_BEFORE.search(before):
        return Standing.MENTIONED
    if _MARKER_BEFORE.search(before):
        return Standing.MARKED
    ends_its_line = is_fenced or _ENDS_ITS_LINE.match(text, end)
    if ends_its_line and start <= _LOOKED_BACK and _NOTHING_BEFORE.match(before):
        return Standing.OPENING
    return Standing.IMPLIED if is_fenced or (ends_its_line and _SET_OFF_BEFORE.search(before)) else Standing.MENTIONED


def is_json(value: Any, depth: int = 0) -> bool:
    """Whether a value is free of NaN and within the nesting limit."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < limits.NESTING and all(type(item) is str or is_json(item, depth + 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def parse_whole(text: str) -> Parsed | None:
    """None unless the text is JSON as it stands."""
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        return None
    may_be_deep = len(text) > 2 * limits.NESTING and text.count("[") + text.count("{") > limits.NESTING
    return None if may_be_deep and not is_json(value) else Parsed(value, True)


def end_of_span(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        depth += (first in "[{") - (first in "]}")
        if depth == 0:
            return token.end()
    return None
