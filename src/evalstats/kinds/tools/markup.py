"""The calls that a model spells out in its text, in the markup of its chat template."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from evalstats.base.json_text import end_of_span, parse_whole
from evalstats.kinds.tools.calls import Call, UnreadError, call_of

_NAME = r"(?P<name>[\w.-]+?)"
_GLM_ARGUMENT = r"\s*+<arg_key>([^<]*+)</arg_key>\s*+<arg_value>((?:(?!</arg_value>|<arg_key>).)*+)</arg_value>"
_QWEN_ARGUMENT = r"\s*+<parameter=([^<>]*+)>\n?((?:(?!</?parameter[=>]).)*+)</parameter>"
_DSML_ARGUMENT = (
    r'\s*+<｜DSML｜parameter name="([^"<>]*+)" string="(true|false)">((?:(?!</?｜DSML｜).)*+)</｜DSML｜parameter>'
)


class Untyped(str):
    """A value in XML, where the text 3 and the number 3 look the same."""


class Markup(NamedTuple):
    """It begins a call. Its groups are the `name`, and the `arguments` where no JSON follows, or a `body` of calls."""

    pattern: str
    # That of one argument, with its name, perhaps whether it is text, and its value.
    argument: str | None = None
    # What may follow the JSON.
    closing: str = ""


MARKUPS = {
    "Qwen's XML": Markup(
        rf"(?:<tool_call>\s*+)?<function={_NAME}>(?P<arguments>(?:{_QWEN_ARGUMENT})*+)\s*+</function>(?:\s*+</tool_call>)?",
        _QWEN_ARGUMENT,
    ),
    "GLM": Markup(rf"<tool_call>{_NAME}(?P<arguments>(?:{_GLM_ARGUMENT})*+)\s*+</tool_call>", _GLM_ARGUMENT),
    "DeepSeek": Markup(
        rf"(?:<｜tool▁calls▁begin｜>\s*+)?<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{_NAME}"
        r"(?:<｜tool▁sep｜>|\n)\s*+(?:```json\s*+)?(?=\{)",
        closing=r"\s*+(?:```\s*+)?<｜tool▁call▁end｜>(?:\s*+<｜tool▁calls▁end｜>)?",
    ),
    "DeepSeek's XML": Markup(
        rf'(?:<｜DSML｜(?:function|tool)_calls>\s*+)?<｜DSML｜invoke name="{_NAME}">'
        rf"(?P<arguments>(?:{_DSML_ARGUMENT})*+)\s*+</｜DSML｜invoke>(?:\s*+</｜DSML｜(?:function|tool)_calls>)?",
        _DSML_ARGUMENT,
    ),
    "Hermes": Markup(r"<tool_call>\s*+(?=[\[{])", closing=r"\s*+</tool_call>"),
    "Python in Hermes' tags": Markup(r"<tool_call>(?P<body>\s*+[\w.]++\(.*?)(?:</tool_call>|\Z)"),
    "harmony": Markup(
        rf"(?:\A|(?:<\|start\|>)?assistant(?:<\|channel\|>)?\w*+ )to=(?:functions\.)?{_NAME}"
        r"(?:(?:<\|channel\|>)?(?:commentary|analysis))? ?(?:<\|constrain\|>)?(?:json)?(?:<\|message\|>)?(?=\{)",
        closing=r"<\|call\|>|<\|end\|>",
    ),
    "Mistral's list": Markup(r"\[TOOL_CALLS\] ?(?=\[)"),
    "Mistral": Markup(rf"\[TOOL_CALLS\] ?{_NAME}(?:\[CALL_ID\]\w++)?(?:\[ARGS\])?(?=\{{)"),
    "Llama's function": Markup(rf"<function={_NAME}>\s*+(?=\{{)", closing=r"\s*+</function>"),
    "Llama's JSON": Markup(r"(?:<\|python_tag\|>|\A|(?<=\}); ?)(?=\{)", closing=r";\Z"),
    "Llama's Python": Markup(r"<\|python_(?:tag|start)\|>(?P<body>(?!\{).*?)(?:<\|python_end\|>|\Z)"),
    "a code fence": Markup(r"```[\w+-]*+[ \t]*+\r?\n(?P<body>.*?)(?:```|\Z)"),
}
_HTML = r"a|b|i|u|p|br|hr|em|strong|code|pre|sub|sup|ul|ol|li|h[1-6]|div|span|table|tr|td|th|answer|https?"
# Any tag but HTML's, a token in capitals, JSON, Python's syntax, and the lines of ReAct and Functionary.
_LIKE_A_CALL = re.compile(
    rf"""(?=[<\[{{(]|^|to=) (?: (?<![a-z](?=<[A-Z]))</?(?!(?:{_HTML})\b|[\w.]++@)[A-Za-z|｜][^<>]{{0,200}}>
    | <(?i:tool|func|invo|｜) | \[/?[A-Z]++_[A-Z_]++\] | \[(?:/[A-Z]++|TOOL|CALL|FUNCTION)\]
    | \{{\s*+\\?["'] | (?<=\w)\{{\s*+(?:\w++\s*+[:=]|\}})
    | \A\s*+\[\s*+[{{"'] | \A[\s\[`]*+[\w.-]++\( | (?<=\w)\(\s*+(?:\w++\s*+=|["'{{])
    | ^[^\w\n]*+(?i:action|tool|function)(?i:[ _](?:input|calls?|name|use))?\W{{0,2}}: | \bto=\w | \A>>>\w )""",
    re.VERBOSE | re.MULTILINE,
)


def has_template_marks(text: str) -> bool:
    marks = ("<tool_call>", "<function=", "[TOOL_CALLS]", "<|python_", "to=functions.", "<｜tool▁call", "<｜DSML｜")
    return any(mark in text for mark in marks)


def is_like_a_call(text: str) -> bool:
    return bool(_LIKE_A_CALL.search(text))


def marked_calls(text: str, calls_in_whole: Callable[[str], list[Call] | None], tools: Collection[str]) -> list[Call]:
    """A call that is broken, or lies in a sentence, must not pass for having made none."""
    calls, prose, position = list[Call](), [], 0
    markups = MARKUPS.values() if any(sign in text for sign in "<{[`") else ()
    patterns = {markup: re.compile(markup.pattern, re.DOTALL) for markup in markups}
    ahead = {markup: pattern.search(text) for markup, pattern in patterns.items()}
    while matches := {markup: match for markup, match in ahead.items() if match}:
        markup, match = min(matches.items(), key=lambda item: item[1].start())
        prose.append(text[position : match.start()])
        found, position = _read(markup, match, calls_in_whole)
        calls += found or []
        prose += [match["body"]] if found is None else []
        ahead = {
            markup: old if old.start() >= position else patterns[markup].search(text, position)
            for markup, old in matches.items()
        }
    for part in [*prose, text[position:]]:
        if like := _LIKE_A_CALL.search(part):
            raise UnreadError(part[part.rfind(" ", 0, like.start()) + 1 :])
        if named := [tool for tool in tools if f"{tool}(" in part]:
            raise UnreadError(part[part.index(f"{named[0]}(") :])
    return calls


def _value_of(text: str, is_text: str | None = None) -> Any:
    if is_text is None:
        return Untyped(text.removesuffix("\n"))
    if is_text == "true":
        return text
    if not ((parsed := parse_whole(f"[{text}]")) and len(parsed.value) == 1):
        raise UnreadError(text)
    return parsed.value[0]


def _read(
    markup: Markup, match: re.Match[str], calls_in_whole: Callable[[str], list[Call] | None]
) -> tuple[list[Call] | None, int]:
    """The calls, which are None for a fence that holds something else, and where they end."""
    text, groups = match.string, match.groupdict()
    if markup.argument:
        pairs = re.findall(markup.argument, groups["arguments"], re.DOTALL)
        arguments = {key.strip(): _value_of(value, *is_text) for key, *is_text, value in pairs}
        return [Call(groups["name"], arguments if len(arguments) == len(pairs) else None)], match.end()
    if "body" in groups:
        if (calls := calls_in_whole(groups["body"])) is None and not match[0].startswith("```"):
            raise UnreadError(match[0])
        # Llama writes its built-in tools as search.call(…).
        return calls and [call._replace(name=call.name.removesuffix(".call")) for call in calls], match.end()
    if end := end_of_span(text, match.end()):
        body = text[match.end() : end]
        if calls := [call_of(groups["name"], body)] if "name" in groups else calls_in_whole(body):
            closing = re.compile(markup.closing).match(text, end)
            return calls, closing.end() if closing else end
    raise UnreadError(text[match.start() :])
