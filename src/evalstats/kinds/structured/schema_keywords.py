"""The keywords that we apply ourselves: exact multiples, and all that depends on a pattern."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from jsonschema import ValidationError
from regress import Regex, RegressError

from evalstats.base import limits
from evalstats.base.bounded import OutOfTimeError, bounded
from evalstats.base.errors import InputError
from evalstats.base.wording import quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\(?:([dsw])-|([ -/:-@\[-`{-~]))", re.IGNORECASE | re.ASCII)
# As jsonschema calls it: the validator, the keyword's argument, the value, and the schema that has the keyword.
Keyword = Callable[[Any, Any, Any, Any], Iterable[ValidationError] | None]
Errors = Iterator[ValidationError]
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# These have no subschema, and mean the same in any place.
_SIMPLE = {"required", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}


@lru_cache(maxsize=4096)
def ecma_pattern(pattern: str) -> Regex | None:
    r"""None when it isn't ECMA-262. Unicode mode, which \p{L} needs, would also refuse the harmless \_ and [\w-.]."""

    def respelt(escape: re.Match[str]) -> str:
        return rf"\{escape[1]}\x2d" if escape[1] else rf"\x{ord(escape[2]):02x}"

    try:
        return Regex(_ESCAPE.sub(respelt, pattern), "u")
    except (RegressError, UnicodeError):
        return None


def is_usable(pattern: object) -> bool:
    """Schemas made from Python classes can have patterns that only Python reads, such as (?P<name>…)."""
    if not isinstance(pattern, str) or ecma_pattern(pattern):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError):
        return False
    return True


@lru_cache(maxsize=4096)
def matches(pattern: str, text: str) -> bool:
    r"""
    >>> matches(r"^\p{Lu}\d$", "É1"), matches(r"^\d$", "1\n")
    (True, False)
    """
    try:
        return bounded(limits.PATTERN_SECONDS, _is_found, pattern, text)
    except OutOfTimeError:
        cause = f"the schema's pattern {quoted(pattern)} takes more than {limits.PATTERN_SECONDS} seconds on this row"
        raise InputError(f"{cause}, which is the limit", r"Avoid a repeat inside a repeat, as in (\w+\s?)+.") from None


def _is_found(pattern: str, text: str) -> bool:
    if regex := ecma_pattern(pattern):
        # JSON can spell half a character, which regress can't take.
        return regex.find(_SURROGATE.sub("\ufffd", text)) is not None
    return re.search(pattern, text) is not None


@dataclass
class KeySearch:
    """Goes through a schema in place of an object, to find which of its keys no subschema evaluates.

    jsonschema's own search reads patterns as Python's.
    """

    value: dict[str, Any]
    unevaluated: set[str]

    def visit(self, keyword: str, validator: Any, argument: Any, schema: Any) -> Errors:
        if keyword == "properties":
            self.unevaluated -= argument.keys()
        elif keyword == "patternProperties":
            self.unevaluated -= {key for key in self.unevaluated if _matches_any(argument, key)}
        elif keyword in ("additionalProperties", "unevaluatedProperties"):
            self.unevaluated.clear()
        for subschema in self._applied(keyword, validator, argument, schema):
            yield from validator.descend(self, subschema)

    def _applied(self, keyword: str, validator: Any, argument: Any, schema: Any) -> list[Any]:
        if keyword in ("allOf", "anyOf", "oneOf"):
            return [subschema for subschema in argument if _holds(validator, self.value, subschema)]
        if keyword == "dependentSchemas":
            return [subschema for key, subschema in argument.items() if key in self.value]
        if keyword == "if" and _holds(validator, self.value, argument):
            return [argument, schema.get("then", True)]
        return [schema.get("else", True)] if keyword == "if" else []


def _holds(validator: Any, value: Any, schema: Any) -> bool:
    return next(validator.descend(value, schema), None) is None


def _matches_any(patterns: Iterable[str], key: str) -> bool:
    return any(matches(pattern, key) for pattern in patterns)


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> Errors:
    if validator.is_type(value, "number") and (
        abs(value) == float("inf") or Fraction(str(value)) % Fraction(str(step))
    ):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Errors:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError(f"the text does not match {pattern}")


def _pattern_properties(validator: Any, subschemas: dict[str, Any], value: Any, schema: Any) -> Errors:
    for key in value if isinstance(value, dict) else ():
        for pattern, subschema in subschemas.items():
            if matches(pattern, key):
                yield from validator.descend(value[key], subschema, path=key)


def _additional_properties(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    if not isinstance(value, dict):
        return
    named, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    others = sorted(key for key in value if key not in named and not _matches_any(patterns, key))
    if others and subschema is False:
        verb = "was" if len(others) == 1 else "were"
        yield ValidationError(f"Additional properties are not allowed ({repr(others)[1:-1]} {verb} unexpected)")
        return
    for key in others:
        yield from validator.descend(value[key], subschema, path=key)


def _unevaluated_properties(validator: Any, subschema: Any, value: Any, schema: Any) -> Errors:
    if not isinstance(value, dict):
        return
    search = KeySearch(value, set(value))
    # The validator has entered the $id already.
    siblings = {key: argument for key, argument in schema.items() if key not in ("unevaluatedProperties", "$id")}
    list(validator.descend(search, siblings))
    if not all(_holds(validator, value[key], subschema) for key in search.unevaluated):
        yield ValidationError("a property is not evaluated by any subschema")


def _plainly_holds(validator: Any, value: Any, schema: Any) -> bool:
    """Whether the schema has only the commonest keywords, and the value passes. That spares a slow descent."""
    if not isinstance(schema, dict):
        return False
    for name, argument in schema.items():
        if name == "type":
            holds = isinstance(argument, str) and validator.is_type(value, argument)
        elif name == "properties" and isinstance(value, dict):
            holds = all(_plainly_holds(validator, value.get(key), inner) for key, inner in argument.items())
        elif name == "items" and isinstance(value, list):
            holds = all(_plainly_holds(validator, item, argument) for item in value)
        elif name in _SIMPLE and name in validator.VALIDATORS:
            holds = not any(validator.VALIDATORS[name](validator, argument, value, schema) or ())
        else:
            holds = name in ("title", "description")
        if not holds:
            return False
    return True


def _properties(stock: Keyword, validator: Any, subschemas: Any, value: Any, schema: Any) -> Any:
    if isinstance(value, dict):
        subschemas = {
            key: subschema
            for key, subschema in subschemas.items()
            if not _plainly_holds(validator, value.get(key), subschema)
        }
    return stock(validator, subschemas, value, schema)


def _items(stock: Keyword, validator: Any, subschema: Any, value: Any, schema: Any) -> Any:
    if isinstance(value, list) and all(_plainly_holds(validator, item, subschema) for item in value):
        return None
    return stock(validator, subschema, value, schema)


def keyword_for(name: str, stock: Keyword) -> Keyword:
    own: dict[str, Keyword] = {
        "multipleOf": _multiple_of,
        "divisibleBy": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "unevaluatedProperties": _unevaluated_properties,
        "properties": partial(_properties, stock),
        "items": partial(_items, stock),
    }
    return own.get(name, stock)
