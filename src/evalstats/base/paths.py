"""Dotted paths into JSON values, for columns and for fields."""

import math
import re
from functools import lru_cache, partial
from typing import Any

from evalstats.base.cells import container_in, is_missing, key_of, text_of
from evalstats.base.chat_markup import after_reasoning, unknown_token_in, without_harmless_tokens
from evalstats.base.json_text import parse_cell, with_breaks_escaped
from evalstats.base.numbers import verdict_or_number

_INDEX = re.compile(r"-?[0-9]{1,9}")
SELECTOR = re.compile(r"\[([^\[\]=]++)=([^\]]*+)\]")
_BETWEEN_STEPS = re.compile(rf"\.|(?<=.)(?={SELECTOR.pattern})")
_NOTHING = object()


def value_at(value: Any, path: str, absent: Any = None, *, into_text: bool = False) -> Any:
    """Follow a dotted path; a key that really has a dot wins.

    `into_text`, as for a column, also enters text that holds a value, and takes * for the sum over a list.

    >>> value_at({"a.b": [7], "a": {"b": [8]}}, "a.b.0")
    7
    >>> value_at({"runs": [{"by": "x", "ms": 5}, {"by": "y", "ms": 9}]}, "runs[by=y].ms")
    9
    >>> value_at({"steps": [{"tokens": 5}, {}, {"tokens": 9}]}, "steps.*.tokens", into_text=True)
    14
    """
    rest: str | None = path
    while rest is not None:
        if into_text and isinstance(value, str):
            value = _embedded(value, rest)
        if into_text and isinstance(value, list) and rest.partition(".")[0] == "*":
            return _sum_over(value, rest[2:])
        value, rest = _step(value, rest)
    return absent if value is _NOTHING else value


def _sum_over(items: list[Any], path: str) -> float | None:
    """An entry without a value adds nothing, and true adds 1. Anything else that is no number leaves no sum."""
    cells = [value_at(item, path, into_text=True) for item in items] if path else items
    numbers = [verdict_or_number(cell) for cell in cells if not is_missing(cell)]
    if None in numbers or (items and not numbers):
        return None
    total = math.fsum(filter(None, numbers))
    return int(total) if total.is_integer() else float(f"{total:.15g}")


def length_of(cell: Any) -> int:
    """A list's entries, or the characters of anything else."""
    held = container_in(cell)
    return len(held if isinstance(held, list) else text_of(cell))


@lru_cache(maxsize=1024)
def splits(path: str) -> tuple[tuple[str, str | None], ...]:
    """Each way to read a path as a first step and the rest, the longest step first.

    >>> splits("a[k=v].b")
    (('a[k=v].b', None), ('a[k=v]', 'b'), ('a', '[k=v].b'))
    """
    cuts = [(path[: cut.start()], path[cut.end() :]) for cut in _BETWEEN_STEPS.finditer(path)]
    return ((path, None), *reversed(cuts))


def _step(value: Any, path: str) -> tuple[Any, str | None]:
    if isinstance(value, dict):
        for step, rest in splits(path):
            if step in value:
                return value[step], rest
    elif isinstance(value, list):
        for step, rest in splits(path):
            if _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
                return value[int(step)], rest
            if selector := SELECTOR.fullmatch(step):
                return _only_item(value, selector[1].strip(), selector[2].strip()), rest
    return _NOTHING, None


def _only_item(items: list[Any], key: str, wanted: str) -> Any:
    """Of several items that match, none is picked: the first could be the wrong one."""
    spellings = {key_of(wanted), wanted.strip("\"'")}
    keys = (value_at(item, key) for item in items)
    matches = [
        item for item, found in zip(items, keys, strict=True) if found is not None and key_of(found) in spellings
    ]
    return matches[0] if len(matches) == 1 else _NOTHING


def _embedded(text: str, path: str) -> Any:
    if (whole := container_in(text)) is not None:
        return whole
    answer = without_harmless_tokens(after_reasoning(text) or "")
    if unknown_token_in(answer):
        return None
    if answer is not text and (whole := container_in(answer)) is not None:
        return whole
    enters_a_list = SELECTOR.match(path) or _INDEX.fullmatch(step := path.partition(".")[0]) or step == "*"
    expected = list if enters_a_list else dict
    # Two values that agree at the path are one answer, however their other keys differ.
    wanted = partial(value_at, path=path, into_text=True)
    parsed = parse_cell(answer, expected, wanted) or parse_cell(with_breaks_escaped(answer), expected, wanted)
    return parsed.value if parsed else None
