"""A schema that checks less than its author may think."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from evalstats.base.wording import listed, quoted
from evalstats.model.notes import Code, Note

# Keywords that constrain only if their subschemas do.
_HOLD_BY_NAME = ("properties", "patternProperties", "dependentSchemas")
_HOLD_IN_PLACE = (
    *("allOf", "anyOf", "items", "prefixItems", "additionalItems", "unevaluatedItems"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_ANNOTATIONS = {"title", "description", "default", "examples", "nullable", "deprecated", "$defs", "definitions"}
_OF_A_BARE_OBJECT = {"type", "required", "additionalProperties"}


def patterns_in(schema: Mapping[str, Any]) -> list[str]:
    by_key = schema.get("patternProperties")
    found = [schema.get("pattern"), *(by_key if isinstance(by_key, dict) else ())]
    return [pattern for pattern in found if isinstance(pattern, str)]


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
