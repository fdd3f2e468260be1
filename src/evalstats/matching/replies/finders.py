"""The answer in a reply's prose: the markers that state it, its wrappers and its boxes."""

import re
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from evalstats.base.choosing import Candidate, Standing

# What announces an answer, by language: its names, and what may stand between one of those and the answer.
MARKERS = {
    "English": (r"answer|choice|grade|verdict|(?:correct|best|right) option", r"is|would be|must be"),
    "Chinese": (r"答案】?|正[确確](?:的)?[选選][项項]", r"(?:[应應][该該]?)?[是为為选選]|"),
    "Japanese": (r"正解|答え|回答|解答", r"は、?"),
    "Korean": (r"정답|답변|답", r"[은는]"),
    "Spanish": (r"respuesta(?: correcta| final)?|opción correcta", r"es(?: la)?(?: opción)?"),
    "Portuguese": (r"resposta(?: correta| final)?|alternativa correta", r"é(?: a)?(?: letra| opção| alternativa)?"),
    "French": (r"réponse(?: correcte| finale)?", r"est(?: la)?"),
    "German": (r"antwort", r"ist|lautet"),
    "Italian": (r"risposta(?: corretta| finale)?", r"è(?: la)?"),
    "Dutch": (r"antwoord", r"is"),
    "Polish": (r"odpowiedź", r"to"),
    "Russian": (r"ответ|відповідь", r"[—–-]"),
    "Turkish": (r"cevap|yanıt", r""),
    "Indonesian": (r"jawaban(?:nya| yang benar)?", r"adalah"),
    "Vietnamese": (r"đáp án(?: đúng)?", r"là|"),
    "Thai": (r"คําตอบ", r"คือ"),
    "Hindi": (r"उत्तर|जवाब", r"है|"),
    "Bengali": (r"উত্তর", r"হলো?|"),
    "Arabic": (r"(?:ال)?(?:إجابة|جواب)(?: الصحيحة?)?", r"هي|هو"),
    "Swahili": (r"jibu(?: sahihi)?", r"ni"),
}
# A pattern for any of them, to be matched in any case.
MARKER = "|".join(rf"(?:{names})[*\"']*+ ?(?:[:=]|(?:{links}):?)" for names, links in MARKERS.values())
HEADING = r"^[*# ]*+(?:final )?answer[* ]*+$"
# A marker that these come just before states no answer.
_DOUBT_BEFORE = (
    r"(?:wrong|incorrect[ao]?|false|falsche|mauvaise|неправильный|неверный|错误的?|錯誤的?|不"
    r"|\b(?:if|whether|unless|suppose|not|doubt)(?: that)?|(?:n['’]t|not) (?:think|believe|say)(?: that)?)"
    r"(?: the)?(?: correct| right)?[ *]*+\Z"
)


_BRACKETS = (("(", ")"), ("[", "]"))
_COMMANDS = tuple((f"\\{name}{{", "}") for name in ("boxed", "text", "textbf", "mathrm"))
_WRAPPERS = (("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"), ("<answer>", "</answer>"), *_COMMANDS)
_DEEPEST_WRAPPING = 5
_LOOKED_BACK = 40

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_BETWEEN_BOXES = re.compile(
    r"(?:[ $]|\\[() ]|\\q?quad)*+(?:,|,? ?(?:\\text\{ ?)?(?:and|or)(?: ?\})?)(?:[ $]|\\[() ]|\\q?quad)*+"
)

Lister = Callable[[str], list[Candidate]]


class Box(NamedTuple):
    start: int
    end: int
    content: str


def text_before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - _LOOKED_BACK, 0) : match.start()]


def follows_a_doubt(match: re.Match[str]) -> bool:
    return bool(re.search(_DOUBT_BEFORE, text_before(match), re.IGNORECASE))


def unwrapped(text: str, *, keeps_brackets: bool = False) -> str:
    r"""
    >>> unwrapped("(C)"), unwrapped(r"$\boxed{B}$"), unwrapped("(a) or (b)")
    ('C', 'B', '(a) or (b)')
    """
    for _ in range(_DEEPEST_WRAPPING):
        for opening, closing in _WRAPPERS if keeps_brackets else _BRACKETS + _WRAPPERS:
            if text.startswith(opening) and text.endswith(closing):
                inner = text[len(opening) : -len(closing)].strip()
                # In "(a) or (b)" the first bracket closes before the end.
                if inner and inner.find(closing) >= inner.find(opening[-1]):
                    text = inner
                    break
        else:
            break
    return text


def boxes_in(text: str, opening: re.Pattern[str] = _BOX) -> list[Box]:
    r"""Each \boxed{}, or none if the last is cut off, since the drafts before it mustn't stand in for it.

    `opening` matches up to the brace. It may also match a box without braces, whose content is its group `bare`.

    >>> [box.content for box in boxes_in(r"\boxed{5}; no, \boxed{{2}+1}")], boxes_in(r"\boxed{5}; no, \boxed{7")
    (['5', '{2}+1'], [])
    """
    found, end = [], 0
    while box := opening.search(text, end):
        content, end = box.groupdict().get("bare"), box.end()
        if content is None and box[0].endswith("{"):
            if (closing := _closing_brace(text, end)) is None:
                return []
            content, end = text[end:closing], closing + 1
        found.append(Box(box.start(), end, (content or "").strip()))
    return found


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return brace.start()
    return None


def boxed_answers(text: str) -> list[Box]:
    r"""Boxes that stand side by side are one answer.

    >>> [box.content for box in boxed_answers(r"\boxed{1}? No: $\boxed{2}$ and $\boxed{6}$")]
    ['1', '2, 6']
    """
    rows: list[list[Box]] = []
    for box in boxes_in(text):
        if rows and _BETWEEN_BOXES.fullmatch(text, rows[-1][-1].end, box.start):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [Box(row[0].start, row[-1].end, ", ".join(dict.fromkeys(box.content for box in row))) for row in rows]


def box_candidates(text: str) -> list[Candidate]:
    return [Candidate(box.content, Standing.MARKED) for box in boxed_answers(text) if box.content]


FINDERS = ("choice", "boxed", "number")
# Their patterns take a while to compile, so each is loaded when it is asked for.
_LISTERS = {
    "choice": "choices:choices_in",
    "boxed": "finders:box_candidates",
    "number": "numbers:numbers_in",
    "rating": "numbers:ratings_in",
}


@cache
def lister_of(name: str) -> Lister:
    lister: Lister = resolve_name(f"{__package__}.{_LISTERS[name]}")
    return lister
