"""Loads a JSON Schema and the files that it refers to, and checks them. Nothing is fetched."""

import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import jsonschema
from jsonschema_specifications import REGISTRY as META_SCHEMAS
from referencing import Registry, Resource, Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from evalstats.base.cells import plain
from evalstats.base.config_files import ConfigFile, load_config_file
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, listed, quoted
from evalstats.kinds.structured.schema_validation import (
    EndlessError,
    format_checker,
    is_usable,
    validator_class,
    violations,
)
from evalstats.model.notes import Code, Note

_DRAFTS = {
    draft.ID_OF(draft.META_SCHEMA).rstrip("#").partition("://")[2]: draft
    for draft in (getattr(jsonschema, f"Draft{name}Validator") for name in (3, 4, 6, 7, 201909, 202012))
}
_KEYWORDS = {keyword for draft in _DRAFTS.values() for keyword in draft.VALIDATORS}
_WRAPPER_KEYS = ("schema", "parameters", "input_schema", "inputSchema", "function", "json_schema", "response_format")
_WRAPPER_TYPES = ("function", "json_schema", "custom")
# Keywords that constrain only if their subschemas do.
_HOLD_BY_NAME = ("properties", "patternProperties", "dependentSchemas")
_HOLD_IN_PLACE = (
    *("allOf", "anyOf", "items", "prefixItems", "additionalItems", "unevaluatedItems"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_ANNOTATIONS = {"title", "description", "default", "examples", "nullable", "deprecated", "$defs", "definitions"}
_OF_A_BARE_OBJECT = {"type", "required", "additionalProperties"}


def _unwrapped(document: ConfigFile) -> ConfigFile:
    """The schema inside a provider's tool or response format, which taken as a schema would pass anything."""
    outer = document.value
    if not isinstance(outer, dict):
        return document
    keys = [key for key in _WRAPPER_KEYS if isinstance(outer.get(key), dict)]
    rules = [key for key in outer.keys() & _KEYWORDS if key != "type" or outer[key] not in _WRAPPER_TYPES]
    if rules or len(keys) != 1:
        return document
    lines = {path[1:]: line for path, line in document.lines.items() if path and path[0] == keys[0]}
    return _unwrapped(ConfigFile(document.name, outer[keys[0]], lines))


def _dialect_of(schema: Mapping[str, Any]) -> str:
    return str(schema.get("$schema")).rstrip("#").partition("://")[2]


def _container_type(schema: Any) -> type | None:
    """dict or list, when the schema is plainly about one of them."""
    if not isinstance(schema, dict):
        return None
    named = schema.get("type", [])
    types = named if isinstance(named, list) else [named]
    is_object = "object" in types or (not types and ("properties" in schema or "required" in schema))
    is_array = "array" in types or (not types and ("items" in schema or "prefixItems" in schema))
    return None if is_object == is_array else dict if is_object else list


def _check_schema(draft: Any, schema: Any) -> None:
    checker = jsonschema.FormatChecker(formats=())
    checker.checkers = {**draft.FORMAT_CHECKER.checkers, "regex": (is_usable, ())}
    draft.check_schema(schema, format_checker=checker)


class Schema:
    """A schema that has been checked, with every reference resolved, before any row is read."""

    def __init__(self, schema: Any, check_formats: bool = True) -> None:
        # Every file that was read for it.
        self.files: list[str] = []
        if isinstance(schema, str | os.PathLike):
            document, self._folder = self._loaded(schema), Path(schema).parent
        else:
            value = schema.model_json_schema() if hasattr(schema, "model_json_schema") else deepcopy(plain(schema))
            document, self._folder = ConfigFile("schema", value), Path()
        self._document, self.name = _unwrapped(document), document.name
        root = self._document.value
        self._draft = self._checked(self._document, jsonschema.Draft202012Validator)
        self._specification: Specification[Any] = specification_with(self._draft.ID_OF(self._draft.META_SCHEMA))
        self._resources: dict[str, Resource[Any]] = {}
        resource = self._specification.create_resource(root)
        self._base = (resource.id() or "").rpartition("/")[0]
        registry: Registry[Any] = Registry(retrieve=self._file_beside)  # type: ignore[call-arg]
        subschemas, targets = self._survey(resource, META_SCHEMAS.combine(registry).resolver_with_root(resource))
        self.expected_type = _container_type(root) or _container_type(targets.get(id(root)))
        self._is_dynamic = any("$dynamicRef" in inner or "$recursiveRef" in inner for inner in subschemas)
        checker = format_checker(self._draft) if check_formats else None
        self._validator = validator_class(self._draft)(root, registry=registry, format_checker=checker)
        for probe in (None, {"": 0}, [0]):
            try:
                self.violations(probe)
            except InputError as error:
                raise self._document.error(error.cause, error.remedy) from None

        has_rules = constrains(root, targets, self._draft.VALIDATORS, checker.checkers if checker else ())
        if keys := unread_keys(root, self._draft.VALIDATORS, has_rules):
            cause = f"JSON Schema has no rule called {listed([*map(quoted, keys)], 3)}, so nothing there is checked"
            remedy = (
                'Put fields under "properties", as in {"properties": {"age": {"type": "integer"}}}. '
                "To accept any JSON, write the schema as {}."
            )
            raise self._document.error(cause, remedy, (keys[0],))
        self.notes: list[Note] = format_notes(self.name, subschemas, checker.checkers) if checker else []

    def _loaded(self, path: str | os.PathLike[str]) -> ConfigFile:
        document = load_config_file(path)
        if document.name not in self.files:
            self.files.append(document.name)
        return document

    def _checked(self, document: ConfigFile, default: Any) -> Any:
        """The draft of a valid schema."""
        schema = document.value
        if not isinstance(schema, dict | bool):
            raise document.error("this is not a JSON Schema", 'It should be an object, such as {"type": "object"}.')
        draft = default
        if isinstance(schema, dict) and "$schema" in schema:
            dialect = _dialect_of(schema)
            draft = default if dialect == "json-schema.org/schema" else _DRAFTS.get(dialect)
            if draft is None:
                remedy = "Name draft 3, 4, 6, 7, 2019-09 or 2020-12, or leave $schema out."
                raise document.error(f"the draft {schema['$schema']} is unknown", remedy, ("$schema",))
        try:
            _check_schema(draft, schema)
        except jsonschema.SchemaError as error:
            path = tuple(error.absolute_path)
            cause = f"the schema is broken at {'.'.join(map(str, path)) or 'its top'}: {clipped(error.message, 120)}"
            raise document.error(cause, "Fix it.", path) from None
        except RecursionError:
            raise document.error("the schema nests too deep to check", "Flatten it with $ref.") from None
        return draft

    def _file_beside(self, uri: str) -> Resource[Any]:
        if uri not in self._resources:
            relative = uri.removeprefix(f"{self._base}/") if self._base else uri
            if urlsplit(relative).scheme or relative.startswith(("/", "\\")):
                raise LookupError(uri)
            document = self._loaded(self._folder / unquote(relative))
            draft = self._checked(document, self._draft)
            self._resources[uri] = Resource.from_contents(document.value, self._specification)
            if draft is not self._draft:
                document.value["$schema"] = validator_class(draft).META_SCHEMA["$id"]
        return self._resources[uri]

    def _survey(self, resource: Resource[Any], resolver: Any) -> tuple[list[dict[str, Any]], dict[int, Any]]:
        """Checks references and patterns. Gives each subschema, and by its identity what its $ref leads to."""
        subschemas, targets = [], {}
        pending, visited = [(resource, resolver)], {id(known.contents) for known in META_SCHEMAS.values()}
        while pending:
            resource, resolver = pending.pop()
            contents = resource.contents
            if id(contents) in visited or not isinstance(contents, dict):
                continue
            visited.add(id(contents))
            subschemas.append(contents)
            if contents is self._document.value or _DRAFTS.get(_dialect_of(contents)) is self._draft:
                # On meeting a draft's name, jsonschema would go back to its own keywords.
                contents.pop("$schema", None)
            self._check_arguments(contents)
            for reference in filter(None, map(contents.get, ("$dynamicRef", "$ref"))):
                target = self._resolved(reference, resolver)
                targets[id(contents)] = target.contents
                pending.append((self._specification.create_resource(target.contents), target.resolver))
            with suppress(AttributeError, TypeError):
                pending += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
        return subschemas, targets

    def _check_arguments(self, schema: dict[str, Any]) -> None:
        """What a draft's own schema lets through."""
        by_key = schema.get("patternProperties")
        for pattern in [schema.get("pattern"), *(by_key if isinstance(by_key, dict) else ())]:
            if isinstance(pattern, str) and not is_usable(pattern):
                raise self._document.error(f"the pattern {quoted(pattern)} is broken", "Fix it.")
        for keyword in ("multipleOf", "divisibleBy"):
            if isinstance(step := schema.get(keyword), float) and not math.isfinite(step):
                raise self._document.error(f"{keyword} is {step}", "Give a finite number.")

    def _resolved(self, reference: Any, resolver: Any) -> Any:
        try:
            target = resolver.lookup(reference)
            if str(reference).partition("#")[2]:
                _check_schema(self._draft, target.contents)
        except (Unresolvable, jsonschema.SchemaError, ValueError, TypeError, AttributeError) as error:
            inner: BaseException | None = error
            while inner and not isinstance(inner, InputError):
                inner = inner.__cause__
            why = f" ({inner.cause})" if isinstance(inner, InputError) else ""
            remedy = "A $ref may point at a schema inside this one, or at a file beside it; nothing is ever fetched."
            raise self._document.error(f"the $ref {reference} can't be resolved{why}", remedy) from None
        return target

    def violations(self, value: Any) -> tuple[tuple[str, str], ...]:
        """Each rule that the value breaks, as (path, rule), in words that don't depend on the value."""
        try:
            return violations(self._validator, value, self._is_dynamic)
        except EndlessError:
            raise self._document.error("validation never ends", "Look for a $ref that leads back to itself.") from None
        except RecursionError:
            cause = "validation never ends, or goes too deep for Python"
            raise InputError(cause, f"Look in {self.name} for a $ref that leads back to itself.") from None
        except (Unresolvable, re.error) as error:
            raise self._document.error(f"the schema is broken ({error})", "Fix it.") from None


def constrains(root: Any, targets: Mapping[int, Any], keywords: Collection[str], formats: Collection[str]) -> bool:
    """Whether any rule applies. `targets` has what a $ref leads to, by the identity of the schema that holds it."""
    pending, visited = [root], set()
    while pending:
        schema = pending.pop()
        # In draft 3 a property says itself that it is required.
        if schema is False or (isinstance(schema, dict) and schema.get("required") is True):
            return True
        if not isinstance(schema, dict) or id(schema) in visited:
            continue
        visited.add(id(schema))
        for keyword in filter(keywords.__contains__, schema):
            argument = schema[keyword]
            if keyword == "$ref":
                pending.append(targets.get(id(schema), False))
            elif keyword in _HOLD_BY_NAME:
                pending += argument.values()
            elif keyword in _HOLD_IN_PLACE:
                pending += argument if isinstance(argument, list) else [argument]
            elif keyword == "format":
                pending.append(argument not in formats)
            elif keyword != "required" or argument:
                return True
    return False


def unread_keys(root: Any, keywords: Collection[str], has_rules: bool) -> list[str]:
    """The keys at the top that seem meant as rules or fields, and are none."""
    if not isinstance(root, dict):
        return []
    own = root.keys() & set(keywords)
    keys = [key for key in root if key not in own and key not in ("$schema", "$id", "$comment")]
    keys = [key for key in keys if not (own and (key in _ANNOTATIONS or str(key).startswith("x-")))]
    if not has_rules:
        return keys
    # Fields that stand beside "type": "object", and not under "properties".
    return [key for key in keys if own <= _OF_A_BARE_OBJECT and isinstance(root[key], dict) and "type" in root[key]]


def format_notes(name: str, subschemas: Sequence[Mapping[str, Any]], known: Collection[str]) -> list[Note]:
    unknown = sorted({str(schema["format"]) for schema in subschemas if "format" in schema} - set(known))
    message = f"In {name}, a format that is unknown was not checked: {listed([*map(quoted, unknown)])}."
    return [Code.UNKNOWN_FORMAT.note(message)] if unknown else []
