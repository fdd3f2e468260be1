"""A call, and the two ways in which a reply can fail to say which it makes."""

from typing import Any, NamedTuple

from evalstats.base.cells import is_missing, text_of
from evalstats.base.json_text import is_json, parse_whole


class Call(NamedTuple):
    name: str
    # None when they can't be read.
    arguments: dict[str, Any] | None


class UnreadError(Exception):
    """It holds what was seen."""

    def __init__(self, seen: Any) -> None:
        super().__init__(text_of(seen))


class UnfinishedError(UnreadError):
    """The reply was filtered, cancelled or cut off, or never came."""


def call_of(name: str, arguments: Any) -> Call:
    """From an object, or its JSON text."""
    if is_missing(arguments):
        return Call(name, {})
    if isinstance(arguments, str):
        arguments = parsed.value if (parsed := parse_whole(arguments)) else None
    return Call(name, arguments if isinstance(arguments, dict) and is_json(arguments) else None)
