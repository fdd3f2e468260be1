"""The calls in a cell, whichever provider's shape it has."""

import re
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from evalstats.base.cells import container_in
from evalstats.base.chat_markup import after_reasoning, unknown_token_in, without_harmless_tokens
from evalstats.base.json_text import is_json, parse_whole
from evalstats.base.python_text import printed_calls, printed_value
from evalstats.kinds.tools.calls import Call, UnfinishedError, UnreadError
from evalstats.kinds.tools.markup import Untyped, has_template_marks, is_like_a_call, marked_calls
from evalstats.kinds.tools.objects import Walk
from evalstats.matching.replies.endings import Ending

_GEMINIS_CODE = re.compile(r"^print\(default_api\.(.*)\)[ \t]*+$", re.MULTILINE)


def calls_in(cell: Any, tools: Collection[str] | None) -> list[Call]:
    """`tools` are those that an answer's row is known to have. Gold has None, and can't be prose.

    >>> calls_in('[{"name": "roll", "arguments": "{}"}]', None), calls_in("Hello!", ["roll"])
    ([Call(name='roll', arguments={})], [])
    """
    try:
        calls = _in_text(cell, tools) if isinstance(cell, str) else _in_value(cell, tools)
    except RecursionError:
        raise UnreadError(cell) from None
    return [call if is_json(call.arguments) else Call(call.name, None) for call in calls]


def _in_text(text: str, tools: Collection[str] | None, takes_prose: bool = False) -> list[Call]:
    if (whole := _in_whole_text(text, tools)) is not None:
        return whole
    calls = marked_calls(text, lambda part: _in_whole_text(part, tools), tools or ())
    if not calls and (unknown_token_in(text) or (tools is None and not takes_prose)):
        raise UnreadError(text)
    return calls


def _in_whole_text(text: str, tools: Collection[str] | None) -> list[Call] | None:
    if (value := container_in(text)) is not None:
        return _in_value(value, tools)
    text = _GEMINIS_CODE.sub(r"\1", text)
    printed = printed_calls(textwrap.dedent(text).strip()) if "(" in text and is_like_a_call(text) else None
    # An example in prose prints things, and calls no tool by that.
    if printed and any(name == "print" for name, _ in printed) and "print" not in (tools or ["print"]):
        raise UnreadError(text)
    return [Call(*call) for call in printed] if printed else None


def _in_value(value: Any, tools: Collection[str] | None) -> list[Call]:
    if not isinstance(value, list | dict):
        raise UnreadError(value)
    if isinstance(value, list) and any(isinstance(item, str) for item in value):
        # A list of names is neither calls nor prose.
        found = [calls_in(item, tools) for item in value]
        if not all(found):
            raise UnreadError(value)
        return [call for calls in found for call in calls]
    walk = Walk(tools)
    calls = walk.calls_at_top(value)
    # Beside calls, a text is prose unless it has a template's own markup, which a server failed to take out.
    spelled = [call for text in walk.texts if not calls or has_template_marks(text) for call in _in_reply(text, tools)]
    if calls and not {call.name for call in spelled} <= {call.name for call in calls}:
        raise UnreadError(next(filter(has_template_marks, walk.texts)))
    if calls or spelled:
        return calls or spelled
    if walk.unknown or Ending.TO_CALL in walk.endings:
        raise UnreadError(walk.unknown[0] if walk.unknown else f"{walk.endings[Ending.TO_CALL]}, but no call")
    if not (walk.texts or walk.endings or walk.lists_no_calls):
        raise UnreadError(value)
    return []


def _in_reply(text: str, tools: Collection[str] | None) -> list[Call]:
    if (answer := after_reasoning(text)) is None:
        raise UnfinishedError("cut off while reasoning")
    return _in_text(without_harmless_tokens(answer), tools, takes_prose=True)


def typed_as(golds: Sequence[Call], call: Call) -> Call:
    """A server types a value in XML by the tool's schema. Here it is text where gold's is, and else what it spells."""

    def typed(name: str, text: Untyped) -> Any:
        expected = [(gold.arguments or {}).get(name) for gold in golds if gold.name == call.name]
        accepted = [item for value in expected for item in (value if isinstance(value, list) else [value])]
        if text in accepted or any(isinstance(value, str) for value in expected):
            return str(text)
        parsed, printed = parse_whole(text), printed_value(text)
        return parsed.value if parsed else str(text) if printed is None else printed

    if not any(isinstance(value, Untyped) for value in (call.arguments or {}).values()):
        return call
    return Call(call.name, {name: typed(name, value) for name, value in (call.arguments or {}).items()})
