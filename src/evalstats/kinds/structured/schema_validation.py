"""Validation of one value, in bounded time and at any depth.

Some keywords we apply ourselves: exact multiples, and all that depends on a pattern.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any
from urllib.parse import quote

import jsonschema
from jsonschema import ValidationError, validators
from regress import Regex, RegressError

from evalstats.base import limits
from evalstats.base.bounded import OutOfTimeError, bounded
from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, quoted

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\(?:([dsw])-|([ -/:-@\[-`{-~]))", re.IGNORECASE | re.ASCII)
# As jsonschema calls it: the validator, the keyword's argument, the value, and the schema that has the keyword.
Keyword = Callable[[Any, Any, Any, Any], Iterable[ValidationError] | None]
Errors = Iterator[ValidationError]
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# These have no subschema, and mean the same in any place.
_SIMPLE = {"required", "enum", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}
_ASCII = "".join(map(chr, range(128)))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# A mailbox, as RFC 5321 defines it in section 4.1.2.
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]++"
_QUOTED = r'"(?:[ !#-\[\]-~]|\\[ -~])*+"'
_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}+(?<!-)"
_MAILBOX = re.compile(
    rf"(?:{_ATOM}(?:\.{_ATOM})*+|{_QUOTED})@"
    rf"(?:{_LABEL}(?:\.{_LABEL})*+|\[(?P<ipv4>[0-9.]++)\]|\[(?i:IPv6):(?P<ipv6>[^\]]++)\])"
)
_NAMES_ITS_OWN_CAUSE = ("required", "dependentRequired", "dependencies", "additionalProperties", *REFERENCES)
_REFERENCES_ON_ONE_STACK = 20

# A path, with * for any index, and the rule that is broken there.
_Fault = tuple[tuple[str, ...], str]
# A keyword, and the identities of the schema that has it and of the part of the value that it applies to.
_Visit = tuple[str, int, int]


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


def format_checker(draft: Any) -> jsonschema.FormatChecker:
    checker = jsonschema.FormatChecker(formats=())
    checker.checkers = {**jsonschema.Draft202012Validator.FORMAT_CHECKER.checkers, **draft.FORMAT_CHECKER.checkers}

    def is_email(text: str) -> bool:
        mailbox = _MAILBOX.fullmatch(text)
        addresses = mailbox.groupdict().items() if mailbox else ()
        return bool(mailbox) and all(checker.conforms(address, kind) for kind, address in addresses if address)

    def is_iri(text: str, uri_format: str) -> bool:
        # An IRI is a URI once its other characters are percent-encoded.
        return checker.conforms(quote(text, _ASCII, errors="replace"), uri_format)

    checks: dict[str, Callable[[str], bool]] = {
        "email": is_email,
        # Any other character may stand where a letter may.
        "idn-email": lambda text: is_email(_NOT_ASCII.sub("x", text)),
        "iri": lambda text: is_iri(text, "uri"),
        "iri-reference": lambda text: is_iri(text, "uri-reference"),
        "regex": lambda text: ecma_pattern(text) is not None,
    }
    for name, check in checks.items():
        checker.checks(name)(_on_text(check))
    return checker


def _on_text(check: Callable[[str], bool]) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or check(value)


class EndlessError(Exception):
    """References lead in a circle without going into the value."""


class _References:
    """Follows each reference once for each part of a value. A recursive anyOf would do so for every branch."""

    def __init__(self, is_dynamic: bool) -> None:
        self._is_dynamic = is_dynamic
        self._faults: dict[_Visit, set[_Fault]] = {}
        self._open: set[_Visit] = set()
        self._counts: dict[_Visit, int] = defaultdict(int)

    def follow(self, visit: _Visit, value: Any, errors: Callable[[], Any]) -> list[ValidationError]:
        if visit in self._open:
            raise EndlessError
        # Where a dynamic reference leads depends on the way to it, so no earlier result can be trusted.
        if self._is_dynamic or visit not in self._faults:
            self._count(visit, value)
            self._open.add(visit)
            self._faults[visit] = self._with_room(lambda: _faults(errors()))
            self._open.remove(visit)
        return [ValidationError(rule, path=path) for path, rule in self._faults[visit]]

    def _count(self, visit: _Visit, value: Any) -> None:
        # Equal scalars in different places can be one object.
        self._counts[visit] += isinstance(value, dict | list)
        if self._counts[visit] > limits.SCHEMA_VISITS:
            cause = f"the schema checks one part of this answer more than {limits.SCHEMA_VISITS:,} times, the limit"
            raise InputError(cause, "Write its recursion with $ref in place of $dynamicRef or $recursiveRef.")

    def _with_room(self, work: Callable[[], set[_Fault]]) -> set[_Fault]:
        """A new thread has a new stack, where raising the recursion limit could overflow this one."""
        if len(self._open) % _REFERENCES_ON_ONE_STACK:
            return work()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, work).result()


_references = ContextVar[_References]("references")


def violations(validator: Any, value: Any, is_dynamic: bool) -> tuple[tuple[str, str], ...]:
    token = _references.set(_References(is_dynamic))
    try:
        errors = list(validator.iter_errors(value))
    finally:
        _references.reset(token)
    return tuple(sorted({(".".join(path) or "$", rule) for path, rule in _faults(errors)})) if errors else ()


@cache
def validator_class(draft: Any) -> Any:
    """The draft with our keywords, registered under a $schema of its own, by which jsonschema picks it for a file."""
    keywords = {name: partial(_apply, name, keyword_for(name, stock)) for name, stock in draft.VALIDATORS.items()}
    extended = validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    dialect = f"urn:evalstats:{draft.__name__}"
    extended.META_SCHEMA = {"id": dialect, "$id": dialect}
    return validators.validates(dialect)(extended)


def _apply(
    name: str, keyword: Keyword, validator: Any, argument: Any, value: Any, schema: Any
) -> Iterable[ValidationError] | None:
    # OpenAPI's way to allow null, which providers' schemas use too.
    if value is None and schema.get("nullable") is True:
        return None
    if isinstance(value, KeySearch):
        if name not in REFERENCES:
            return value.visit(name, validator, argument, schema)
    elif name in REFERENCES:
        errors = partial(keyword, validator, argument, value, schema)
        return _references.get().follow((name, id(schema), id(value)), value, errors)
    return keyword(validator, argument, value, schema)


def _faults(errors: Iterable[ValidationError]) -> set[_Fault]:
    return {(tuple("*" if isinstance(step, int) else step for step in error.path), _rule(error)) for error in errors}


def _rule(error: ValidationError) -> str:
    if error.validator in _NAMES_ITS_OWN_CAUSE:
        return clipped(error.message, 100)
    if error.validator is None:
        return "not allowed"
    return f"{error.validator}: {clipped(text_of(error.validator_value))}"
