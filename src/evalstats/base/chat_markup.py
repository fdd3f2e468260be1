"""What a chat model writes around its answer: its reasoning, and the tokens of its template."""

import json
import re

from evalstats.base.cells import unfenced
from evalstats.base.json_text import parse_whole

_TAG = r"(?:seed:)?think|thinking|thoughts?|reasoning|reflection|scratchpad"

# Marks that aren't written as XML tags, and what closes each.
_CLOSINGS = {
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel>": "<channel|>",
}

_MARK = re.compile(
    rf"(?P<opening><(?P<tag>{_TAG})(?: \w++=[^<>]{{1,80}})?>|{'|'.join(map(re.escape, _CLOSINGS))})"
    rf"|</(?:{_TAG})>|{'|'.join(map(re.escape, _CLOSINGS.values()))}",
    re.IGNORECASE | re.ASCII,
)

# gpt-oss writes messages on channels, and a server may strip the special tokens from around their names.
_HARMONY_START = re.compile(
    r"\s*+(?:<\|start\|>)?(?:(?:assistant)?<\|channel\|>|assistantanalysis|analysis(?:[A-Z][\w'’]*+[ .,:]|[^\x00-ɏ]))"
)
# The final message, or the first that calls a tool other than the model's own.
_HARMONY_ANSWER = re.compile(
    r"(?:<\|channel\|>|assistant)final(?: ?(?:<\|constrain\|>)?\w*+<\|message\|>)?"
    r"|(?:<\|channel\|>\w++(?: ?<\|constrain\|>\w*+)?|assistant(?:commentary|analysis)?|\A(?:commentary)?) ?"
    r"(?=to=(?!browser\.|container\.|python\b|assistant\b))"
)


def after_reasoning(text: str) -> str | None:
    """What follows the reasoning that a reply begins with; None when that never closes.

    >>> after_reasoning("<think>A?</think> B"), after_reasoning("A?</think>B"), after_reasoning("<think>A")
    ('B', 'B', None)
    """
    if "<|" in text or "assistant" in text or text.startswith(("analysis", "commentary", " to=")):
        if (answer := _HARMONY_ANSWER.search(text)) and not _is_json(text):
            return text[answer.end() :].strip()
        if _HARMONY_START.match(text):
            return None
    if "<" not in text and "◁" not in text and "think]" not in text.lower():
        return text
    start, awaited, may_be_json = 0, None, True
    for mark in _MARK.finditer(text):
        if awaited:
            if mark[0].lower() == awaited:
                start, awaited = mark.end(), None
        elif not mark["opening"]:
            # A chat template can put the opening tag in the prompt. In JSON, though, a tag is only data.
            if may_be_json and _is_json(text[start:]):
                break
            start, may_be_json = mark.end(), False
        elif text[start : mark.start()].strip():
            break
        else:
            awaited = f"</{mark['tag'].lower()}>" if mark["tag"] else _CLOSINGS[mark[0].lower()]
    return None if awaited else text[start:].strip() if start else text


def _is_json(text: str) -> bool:
    """As it stands, or in one code fence."""
    try:
        json.loads(unfenced(text))
    except (ValueError, RecursionError):
        return False
    return True


# Those that end a turn, or only frame its answer.
HARMLESS = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "</s>"),
    *("<|return|>", "<|end|>", "<|call|>", "<end_of_turn>", "<eos>", "<turn|>", "<|user|>", "<|observation|>"),
    *("<｜end▁of▁sentence｜>", "<seed:eos>", "<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>", "<|end_of_solution|>"),
)
_OPENINGS = ("<|START_RESPONSE|>", "<|begin_of_solution|>")
# Also a tag that opens a reply and never closes, and what is left of a channel's header without its tokens.
_UNKNOWN = re.compile(
    r"<[|｜][^\s<>]{1,40}>|<[^\s<>]{1,40}[|｜]>|◁\w{1,40}▷|\Athought\n|\Ato=functions\."
    r"|<unused[0-9]++>|<(?:start|end)_of_\w++>"
    r"|\A\s*+<(?!answer>|\w++> (?:element|tag)\b)([A-Za-z][\w:-]{2,40})>(?!.*</\1>)",
    re.DOTALL,
)


def without_harmless_tokens(text: str) -> str:
    """
    >>> without_harmless_tokens("Paris<|im_end|>\\n<|endoftext|>")
    'Paris'
    """
    while "<" in text and (bare := text.strip()).endswith(HARMLESS) and (start := bare.rindex("<")):
        text = bare[:start].rstrip()
    return text.partition(">")[2].lstrip() if text.startswith(_OPENINGS) else text


def unknown_token_in(text: str) -> str | None:
    """The text from a token on that makes it no prose. A token alone may be a label, and in JSON it is data.

    >>> unknown_token_in("So <|mull|>40"), unknown_token_in("<|yes|>"), unknown_token_in('["<|mull|>"]')
    ('<|mull|>40', None, None)
    """
    found = _UNKNOWN.search(text) if "<" in text or "◁" in text or text.startswith(("thought", "to=")) else None
    if not found or found[0] == text.strip() or parse_whole(text):
        return None
    return text[found.start() :]
