"""Validation of one value, in bounded time and at any depth."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import jsonschema
from jsonschema import ValidationError, validators

from evalstats.base import limits
from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped
from evalstats.kinds.structured.schema_keywords import REFERENCES, KeySearch, Keyword, ecma_pattern, keyword_for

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
