"""The calls in a reply that is an object or a list."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.names import fits_pattern
from evalstats.kinds.tools import shapes
from evalstats.kinds.tools.calls import Call, UnfinishedError, UnreadError, call_of
from evalstats.matching.replies.endings import REASON_KEYS, REASONS, Ending, endings_in, folded
from evalstats.matching.values.equality import canonical_text

_TYPE_KEYS = ("type", "partkind", "blocktype", "kind")
_ABOUT_CALLS = re.compile(r"tool|call|func|invo[ck]|action|command|arg(?:s|ument)", re.IGNORECASE)
_LISTS_OF_CALLS = ("toolcalls", "tooluses", "toolscalled", "output")
_INTERACTION_KEYS = ("input", "tools", "systeminstruction", "generationconfig", "responseformat", "outputtext")
_TEXT_KEYS = ("type", "text", "content", "message", "data")
_UNFINISHED_CALL = ("incomplete", "in_progress", "input-streaming", "partial-call")
# How the names of SDKs' wrappers end, and those of tools seldom do.
_LIKE_A_WRAPPER = re.compile(r"(?:call|use|content|result|response|part|invocation|function|data)s?$", re.IGNORECASE)
_LIKE_A_TOOL = re.compile(r"[{(]|^functions\.")
# A state with one of these in it is about a request, where "California" is not.
_LIKE_A_FAILURE = re.compile(
    r"fail|error|cancel|abort|expired|timed?out|incomplete|progress|pending|queued|running|blocked|^[45][0-9][0-9]$"
)
_Fields = dict[str, Any]


@lru_cache(maxsize=4096)
def _is_in(word: str, table: str) -> bool:
    return any(fits_pattern(word, entry) for entry in table.split())


_entries = cache(str.split)


def _first_of(fields: _Fields, table: str) -> str | None:
    return next(filter(fields.__contains__, _entries(table)), None)


class Walk:
    """One pass over a reply, which keeps all that bears on whether it rightly makes no call."""

    def __init__(self, tools: Collection[str] | None) -> None:
        """`tools` are those that the row is known to have; None for gold, whose word is taken."""
        self._tools = tools
        self.texts: list[str] = []
        self.endings: dict[Ending, str] = {}
        # Whether it says in so many words that it has no calls.
        self.lists_no_calls = False
        # Entries that aren't understood, and that nothing marks as calls.
        self.unknown: list[_Fields] = []

    def calls_at_top(self, value: list[Any] | _Fields) -> list[Call]:
        if isinstance(value, dict):
            return self._keyed_by_tool(value, is_listed=False) or self._calls(value)
        self.lists_no_calls |= not value
        return self._in_list(value, is_top=True)

    def _in_list(self, items: list[Any], is_top: bool = False) -> list[Call]:
        calls = []
        for item in items:
            calls += (is_top and self._keyed_by_tool(item, is_listed=True)) or self._calls(item)
            # Beside calls too, since it may be one more.
            if self.unknown and self.unknown[-1] is item:
                raise UnreadError(item)
        if items and isinstance(items[-1], dict) and items[-1].get("role") in ("user", "human"):
            self.unknown.append({"last turn": items[-1]})
        return calls

    def _keyed_by_tool(self, value: Any, is_listed: bool) -> list[Call]:
        """BFCL's {tool: arguments}. Almost any object could be that, so something must speak for it."""
        if not isinstance(value, dict):
            return []
        calls = [call_of(name, arguments) for name, arguments in value.items() if arguments is not None]
        if all(call.arguments is None or value[call.name] == "" for call in calls):
            return []
        if self._tools is not None and all(call.name in self._tools for call in calls):
            return calls
        if self._tools is not None and not (is_listed and len(calls) == 1):
            return []
        return [] if any(map(self._could_be_a_wrapper, calls)) else calls

    def _could_be_a_wrapper(self, call: Call) -> bool:
        key, inner = folded(call.name), _fields_of(call.arguments or {})
        if call.arguments is None or _is_in(key, shapes.HOLDERS) or (self._tools is not None and key == "error"):
            return True
        holds_a_call = _is_like_a_call(inner)
        if self._tools is None:
            return bool(holds_a_call and _LIKE_A_WRAPPER.search(key))
        names_a_tool = any(text_of(word) in self._tools for word in (*call.arguments, *call.arguments.values()))
        return bool(holds_a_call or names_a_tool or _LIKE_A_WRAPPER.search(key) or "messages" in inner)

    def _calls(self, value: Any) -> list[Call]:
        if isinstance(value, list):
            return self._in_list(value)
        if isinstance(value, dict):
            return self._in_object(value)
        if not isinstance(value, str | None):
            raise UnreadError(value)
        self.texts += [] if value is None else [value]
        return []

    def _in_object(self, value: _Fields) -> list[Call]:
        fields = _fields_of(value)
        tag, role = _type_of(fields), folded(text_of(fields.get("role")))
        is_message = _is_in(role, shapes.MODEL_ROLES) or _is_in(tag, shapes.MESSAGE_TYPES)
        if _is_another_speaker(fields, tag, role) or fields.get("thought") is True:
            return []
        if _is_no_call_of_the_users(fields, tag):
            return self._if_named_by_the_row(fields, tag)
        if fields.get("method") == "tools/call":
            return self._calls(fields.get("params", 0))
        if not is_message and not role and (call := self._call(value, fields, tag)):
            return [call]
        is_known_type = not tag or _is_in(tag, f"{shapes.MESSAGE_TYPES} {shapes.CALL_TYPES} custom")
        self.endings |= endings_in({key: item for key, item in fields.items() if not _is_data(key, fields)})
        if fields.get("toolresults"):
            self.unknown.append({"tool results": fields["toolresults"]})
        if Ending.FAILED in self.endings:
            raise UnfinishedError(self.endings[Ending.FAILED])
        if not is_known_type or (role and not _is_in(role, shapes.MODEL_ROLES)):
            raise UnreadError(value)
        return self._in_holders(value, fields, is_message)

    def _if_named_by_the_row(self, fields: _Fields, tag: str) -> list[Call]:
        """What a provider runs itself counts where the row expects or forbids a tool of that name."""
        name = text_of(fields.get(_first_of(fields, shapes.NAME_KEYS) or ""))
        is_call = tag.endswith(("call", "use", "request")) or "tooltype" in fields
        if name and is_call and any(fits_pattern(name, tool) for tool in self._tools or ()):
            return [call_of(name, fields.get(_first_of(fields, shapes.ARGUMENT_KEYS) or ""))]
        return []

    def _call(self, value: _Fields, fields: _Fields, tag: str) -> Call | None:
        name_key = next((key for key in _entries(shapes.NAME_KEYS) if isinstance(fields.get(key), str)), None)
        # Vercel's messages for a page put the name in the type.
        is_named_by_type = tag.startswith("tool-")
        if not (name_key or is_named_by_type):
            return None
        name = fields["type"].removeprefix("tool-") if is_named_by_type else fields[name_key or ""]
        key = _first_of(fields, shapes.ARGUMENT_KEYS)
        types = f"{shapes.CALL_TYPES} {shapes.FREE_TEXT_CALL_TYPES} {shapes.BROKEN_CALL_TYPES}"
        if tag and not is_named_by_type and not _is_in(tag, types):
            raise UnreadError(value)
        if fields.get("status", fields.get("state")) in _UNFINISHED_CALL or fields.get("willcontinue"):
            raise UnfinishedError("cut off in a call")
        if _is_in(tag, shapes.BROKEN_CALL_TYPES) or fields.get("parseerror"):
            return Call(name, None)
        others = [other for other in fields if other not in (name_key, *_TYPE_KEYS, "index", "status")]
        # Its arguments may be under a key that isn't known here, and would go unchecked.
        if key is None and not all(other.endswith("id") for other in others):
            raise UnreadError(value)
        if key and _is_in(tag, shapes.FREE_TEXT_CALL_TYPES) and isinstance(fields[key], str):
            return Call(name, {key: fields[key]})
        return call_of(name, fields.get(key or ""))

    def _in_holders(self, value: _Fields, fields: _Fields, is_message: bool) -> list[Call]:
        copies, is_known = [], is_message
        self.lists_no_calls |= any(not item and folded(key) in _LISTS_OF_CALLS for key, item in value.items())
        for key, item in fields.items():
            if type(item) in (int, float, bool) and not (item and _is_in(key, shapes.HOLDERS)):
                continue
            if key == "response" and "finishreason" in fields and isinstance(item, dict):
                # Vercel's, of which the rest is the provider's raw reply.
                copies.append(self._calls(item.get("messages")))
            elif key == "message" and isinstance(item, str) and not (is_message or self.endings):
                # An API's error looks like this.
                self.unknown.append({key: item})
            elif _is_irrelevant(key, item, fields):
                is_known = True
            elif _is_in(key, shapes.VERSIONS) and isinstance(item, list):
                copies.append(self._calls(item[0][:1] if item and isinstance(item[0], list) else item[:1]))
            elif _is_in(key, shapes.BAGS) and isinstance(item, dict):
                copies.append(self._calls({"type": "message", **item}))
            elif _is_in(key, shapes.HOLDERS):
                copies.append(self._in_holder(key, item))
            elif isinstance(item, str) and _is_data(key, fields):
                # It could still be a failure in a word that isn't known here.
                self.unknown.append({key: item})
            elif key not in ("invalidtoolcalls", *REASON_KEYS) or _is_data(key, fields):
                self._set_aside(key, item)
        if not (is_known or copies) and any(fields.values()):
            self.unknown.append(value)
        names = (text_of(call.get("name")) for call in _objects(fields.get("invalidtoolcalls")))
        calls = _fullest(copies, value)
        return calls + [Call(name, None) for name in names if Call(name, None) not in calls]

    def _in_holder(self, key: str, item: Any) -> list[Call]:
        if key == "steps" and isinstance(item, list):
            item = list(map(_without_earlier_steps, item))
        start = len(self.texts)
        calls = self._calls({"type": key, **item} if key == "custom" and isinstance(item, dict) else item)
        # Where calls belong, text is calls or nothing that we know.
        if _ABOUT_CALLS.search(key) and key != "kwargs":
            texts = [{key: text} for text in self.texts[start:] if text.strip() not in ("", "[]")]
            if texts and calls and key in _LISTS_OF_CALLS:
                raise UnreadError(texts[0])
            self.unknown += texts
        return calls

    def _set_aside(self, key: str, item: Any) -> None:
        if not item or not isinstance(item, str | list | dict):
            return
        inner_keys = (inner for found in _objects_in(item) for inner, value in found.items() if value)
        if not key.endswith("id") and any(map(_ABOUT_CALLS.search, (key, *inner_keys))):
            raise UnreadError({key: item})
        if not isinstance(item, str) or _LIKE_A_TOOL.search(item) or item in (self._tools or ()):
            self.unknown.append({key: item})


def _fields_of(value: _Fields) -> _Fields:
    """SDKs and Parquet fill in the keys of other shapes with null."""
    return {folded(key): item for key, item in value.items() if item is not None}


def _type_of(fields: _Fields) -> str:
    tag = next((fields[key] for key in _TYPE_KEYS if isinstance(fields.get(key), str)), "")
    if tag == "constructor" and isinstance(path := fields.get("id"), list) and path:
        return name if _is_in(name := folded(text_of(path[-1])), shapes.OTHER_ROLES) else tag
    is_named_by_type = tag.startswith("tool-") and "state" in fields and "toolname" not in fields
    return tag if is_named_by_type else folded(tag)


def _is_another_speaker(fields: _Fields, tag: str, role: str) -> bool:
    # The role "function" is a result, and the type a call. So may the type "tool" be, if it has nothing to say.
    could_be_a_call = tag == "function" or (tag == "tool" and fields.keys().isdisjoint(("content", "data", "kwargs")))
    return _is_in(role, shapes.OTHER_ROLES) or (not could_be_a_call and _is_in(tag, shapes.OTHER_ROLES))


def _is_no_call_of_the_users(fields: _Fields, tag: str) -> bool:
    if fields.get("providerexecuted") or fields.get("execution") == "server":
        return True
    # Gemini's own tools. Its client runs only function calls.
    if "tooltype" in fields and fields.keys() <= {"tooltype", "toolname", "args", "id"}:
        return True
    # Google's search for tools, and OpenAI's reading of an uploaded video. One for the client is not understood.
    if "execution" not in fields and (tag == "toolsearchcall" or (tag == "videoreadcall" and "fileid" in fields)):
        return True
    if tag == "shellcall" and isinstance(place := fields.get("environment"), dict):
        return place.get("type") == "container_reference"
    return _is_in(tag, shapes.OTHER_TYPES) and not (_is_in(tag, shapes.MESSAGE_TYPES) or tag.startswith("tool-"))


def _is_data(key: str, fields: _Fields) -> bool:
    """A state or a status says how a reply ended only beside a reply's own keys. Elsewhere it is an argument."""
    if key not in ("state", "status"):
        return False
    if isinstance(fields[key], list) or (isinstance(fields[key], dict) and "type" not in fields[key]):
        return True
    others = [other for other in fields if other != key and not other.endswith("id")]
    word = folded(text_of(fields[key]))
    if word not in REASONS and not _LIKE_A_FAILURE.search(word):
        # Text under one of these is as often another argument.
        others = [other for other in others if other not in _TEXT_KEYS or not isinstance(fields[other], str)]
        if not others:
            return True
    of_a_reply = f"role type object error* {shapes.HOLDERS} {shapes.VERSIONS}"
    return bool(others) and not any(_is_in(other, of_a_reply) for other in others)


def _without_earlier_steps(step: Any) -> Any:
    """A step of Vercel's repeats them in its response."""
    return step | {"response": None} if isinstance(step, dict) and "finishreason" in _fields_of(step) else step


def _objects(value: Any) -> list[_Fields]:
    if is_missing(value) or (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        return value or []
    raise UnreadError(value)


def _objects_in(value: Any) -> Iterable[_Fields]:
    """But for those of mere numbers."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if isinstance(value, dict) and not set(map(type, items)) <= {int, float, bool, type(None)}:
        yield _fields_of(value)
    for item in items:
        if isinstance(item, list | dict):
            yield from _objects_in(item)


def _is_irrelevant(key: str, item: Any, fields: _Fields) -> bool:
    # OpenAI's response repeats the request's settings, and a conversation may list the tools on offer.
    if (fields.get("object") == "response" and key != "output") or (key == "tools" and "messages" in fields):
        return True
    # So does Google's interaction, beside its steps.
    if {"steps", "status"} <= fields.keys() and key in _INTERACTION_KEYS:
        return True
    if _is_in(key, shapes.HOLDERS) or _is_in(key, shapes.BAGS):
        return False
    return _is_in(key, shapes.ECHO_KEYS) or (
        _is_in(key, shapes.OTHER_KEYS) and not any(map(_is_like_a_call, _objects_in(item)))
    )


def _is_like_a_call(fields: _Fields) -> bool:
    has_arguments = _first_of(fields, shapes.NAME_KEYS) and _first_of(fields, shapes.ARGUMENT_KEYS)
    lists = (container_in(fields.get(key)) for key in _LISTS_OF_CALLS)
    return bool(has_arguments) or any(isinstance(found, list) and found for found in lists)


def _fullest(copies: list[list[Call]], whole: _Fields) -> list[Call]:
    """A copy may lack calls, as that of a last step does. Copies that contradict each other aren't understood."""
    if len(copies := [copy for copy in copies if copy]) < 2:
        return copies[0] if copies else []
    fullest, *others = sorted(copies, key=len, reverse=True)
    if any(Counter(map(canonical_text, other)) - Counter(map(canonical_text, fullest)) for other in others):
        raise UnreadError(whole)
    return fullest
