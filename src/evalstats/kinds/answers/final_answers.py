"""--math: the part of a reply that is its answer."""

import re

from evalstats.base.numbers import MULTIPLIERS
from evalstats.kinds.answers.formulas import CONSTANTS, FUNCTIONS, LONGEST, QUALIFIERS, formula_of, words_in
from evalstats.kinds.answers.units import is_unit_word
from evalstats.matching.replies.finders import boxes_in

_BOX = re.compile(r"\\(?:boxed|fbox)(?![a-z])\s*+(?:\{|(?P<bare>[^\s$]++))?")
# All that may stand between two boxes of one answer, such as "$ and $x_2 = ".
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,;&*{}]|\\(?:q?quad|text|[()\[\],;\\ ])|\b(?:and|or)\b|(?m:^ *- )|[A-Za-z](?:_\{?\w\}?)? *+=)*+"
)
_MARKER = re.compile(
    r"(?i:\banswers?(?: to (?:the|this|your) \w+)?[*_ ]*+(?:(?:is|are)\b[*_ ]*+:?|[:=]|(?=\n)))"
    r"|(?m:^####(?= *+[-\d$\\]))"
)
_SPAN = (
    r"\$\$[^$]{1,1000}+\$\$|(?<!\\)\$(?:\\\$|[^$\n]){1,1000}+\$(?!\d)"
    r"|\\\[(?:(?!\\\[).){1,1000}?\\\]|\\\((?:(?!\\\().){1,1000}?\\\)"
)
_SENTENCE_END = r"\n(?: *+[-*•] )?|[.!?](?<![\d)]!)(?=[*\s]|\Z)|。"
_WORD = r"(?:\\text\w*+\{[^{}]*+\}|[^\s$.。]|\.(?![*\s]|\Z)|\$(?=\d))++"
_TOKEN = re.compile(rf"{_SPAN}|(?P<end>{_SENTENCE_END})|{_WORD}", re.DOTALL)
_VALUE = re.compile(rf"[\dπ∞]|\\[A-Za-z]|\b(?:{FUNCTIONS}|{CONSTANTS})\b|[A-Za-z)][\^+=²³]")
_SIGN_OR_VARIABLE = re.compile(r"[^\w\s:—]+|[(\[]*[-−]?[b-zB-HJ-Z](?:[-+*/][a-z])*[)\],]*")
_DOUBT = re.compile(
    r"(?i)\b(?:not|cannot|never|neither|maybe|perhaps|either|if|unless|than|least|most|between|wrong|incorrect|wait)\b"
    r"|n['’]t\b|\?"
)
_CHANGES_WHAT_FOLLOWS = re.compile(r"(?i)\b(?:or|(?<!total )of|negative|minus|plus|times|twice|over|under)\Z")
_LEADS_TO_RESULT = re.compile(
    r"(?i)\b(?:is|are|be|equals?|makes?|gets?|gives?|leaves?|obtain|yields?|ha(?:s|ve)|(?:simplif\w+|equal) to|total of"
    r"|so|thus|hence|therefore)[\s:,*]*\Z"
)
_REASON = re.compile(r"(?i)\b(?:because|since|when|where|which|as|for|given)\b")


def final_answer(reply: str, must_be_stated: bool = False) -> str | None:
    r"""A stated answer wins: in tags, in a box, after a marker, or alone on the first line.

    >>> [final_answer(text) for text in (r"So \boxed{2} or \boxed{3}.", "Answer: $x + 1$.", "It is 5, not 6.")]
    ['2, 3', '$x + 1$', None]
    """
    if "<answer>" in reply:
        reply, closing, _ = reply.rpartition("<answer>")[2].partition("</answer>")
        if not closing:
            return None
    reply = reply.strip()
    if _BOX.search(reply):
        return _last_boxes(reply)
    if _is_whole_answer(reply):
        return reply
    for marker in reversed(list(_MARKER.finditer(reply))[-3:]):
        sentences = _sentences(reply[marker.end() : marker.end() + 2 * LONGEST].lstrip("*_: \n"))
        words = _without_reasons(sentences[0]) if sentences else []
        said = _joined(words)
        if _is_whole_answer(said) or (":" in marker[0] and words_in(said) and len(words) < 4):
            return said
        if _formulas_in(words):
            return _result_of(words)
    return None if must_be_stated else opening_answer(reply) or _unstated(reply)


def opening_answer(reply: str) -> str | None:
    """A value alone on the first line. An equation there, or a sentence's start, is a step of the working."""
    first, _, rest = reply.strip().partition("\n")
    is_step = re.search(r"[=<>≤≥:]|\\(?:[lg]eq?|begin)\b|\A\d+[.)] ", first) or re.match(r"\s*+(?:[=a-z]|\\\])", rest)
    return first if rest and not is_step and _VALUE.search(first) and formula_of(first) else None


def _is_whole_answer(text: str) -> bool:
    if len(text) > LONGEST:
        return False
    if words := words_in(text):
        return " " not in words or text.lstrip("$\\( ").startswith("text")
    is_one_line = "\n" not in text or "\\begin" in text or re.fullmatch(_SPAN, text, re.DOTALL)
    return bool(is_one_line and formula_of(text))


def _last_boxes(reply: str) -> str | None:
    """The last box, with those next to it. When it is cut off, the drafts before it don't stand in."""
    boxes: list[str] = []
    end = 0
    for box in boxes_in(reply, _BOX):
        if not _BETWEEN_BOXES.fullmatch(reply, end, box.start):
            boxes = []
        boxes.append(box.content)
        end = box.end
    if not boxes:
        return None
    unit = re.match(r"\\?%|[ $]*(?:\\[,) ] ?)?(\\text\{[^{}]{1,30}\}|[A-Za-z]+\b)(?:\^\d)?", reply[end : end + 60])
    has_unit = unit and (not unit[1] or _continues_a_value(unit[1].removeprefix("\\text{").strip("} ")))
    answer = ", ".join(dict.fromkeys(filter(None, boxes)))
    if unit and has_unit and formula_of(with_unit := f"{answer} {unit[0].lstrip('$ ')}"):
        return with_unit
    return answer or None


def _continues_a_value(word: str) -> bool:
    word = re.split(r"[/^²³,;]", word)[0]
    return word not in ("in", "A", "per", "second") and (is_unit_word(word) or word in (*MULTIPLIERS, "percent"))


def _sentences(text: str) -> list[list[str]]:
    """Each as its words. Mathematics between dollars or brackets is one word."""
    sentences: list[list[str]] = [[]]
    for token in _TOKEN.finditer(text):
        if not token["end"] or token[0] == "?":
            sentences[-1].append(token[0])
        if token["end"]:
            sentences.append([])
    return [words for words in sentences if _joined(words)]


def _joined(words: list[str]) -> str:
    return " ".join(words).strip("*,;: ")


def _formulas_in(words: list[str]) -> list[slice]:
    """The runs of words that are mathematics, with their units, and joined by "and" or "or"."""
    is_value = [bool(_VALUE.search(word)) or word.startswith(("$", "\\(", "\\[")) for word in words]
    runs, start = [], None
    for place, word in enumerate([*words, ""]):
        # Only beside an operator is "a" a variable.
        beside = words[max(place - 1, 0) : place + 2]
        is_variable = word in ("a", "A", "I") and not set(beside).isdisjoint("+-*/=<>≤≥")
        if place < len(words) and (is_value[place] or is_variable or _SIGN_OR_VARIABLE.fullmatch(word)):
            start = place if start is None else start
        elif start is not None:
            value_follows = any(is_value[place + 1 : place + 2]) or words[place + 2 : place + 3] == ["="]
            joins = word in ("and", "or") and value_follows
            if not (joins or (word and not words[place - 1].endswith(",") and _continues_a_value(word))):
                runs += [slice(start, place)] if any(is_value[start:place]) or _is_algebra(words[start:place]) else []
                start = None
    return runs


def _is_algebra(words: list[str]) -> bool:
    return bool(re.search(r"[a-z] [-+*/=<>] [a-z]", " ".join(words)))


def _without_reasons(words: list[str]) -> list[str]:
    """Of "Since 2x = 1, x = 0.5" and of "0.5, because 4 of 8 are good", the part that has the 0.5."""
    if words and _REASON.fullmatch(words[0]):
        comma = next((place for place, word in enumerate(words) if word.endswith(",")), -1)
        words = words[comma + 1 :]
    end = next((run.stop for run in _formulas_in(words)), len(words))
    for place, word in enumerate(words[1:], 1):
        # A bracket after a formula is a remark if it has words in it.
        is_remark = (
            word.startswith("(") and place <= end and re.match(r"[^)]*\b[a-z]{2,} ", " ".join(words[place:][:9]))
        )
        if is_remark or (place >= end and _REASON.fullmatch(word)):
            return words[:place]
    return words


def _result_of(sentence: list[str], follows_working: bool = False) -> str | None:
    """A sentence's lone formula, or the last of several if the sentence leads up to it."""
    if not (runs := _formulas_in(sentence)) or _DOUBT.search(" ".join(sentence)):
        return None
    last = runs[-1]
    formula, before, after = _joined(sentence[last]), " ".join(sentence[: last.start])[-40:], sentence[last.stop :]
    if _CHANGES_WHAT_FOLLOWS.search(before) or QUALIFIERS.match(" ".join(after[:3])):
        return None
    is_result = "=" in formula or _LEADS_TO_RESULT.search(before)
    return formula if is_result or (len(runs) == 1 and not follows_working) else None


def _unstated(reply: str) -> str | None:
    sentences = _sentences(reply)
    if not (places := [place for place, words in enumerate(sentences) if _formulas_in(words)]):
        return None
    last = places[-1]
    words = sentences[last]
    afterwards = [word for own in (words[_formulas_in(words)[-1].stop :], *sentences[last + 1 :]) for word in own]
    is_cut_off = len(afterwards) > 3 and not re.search(r"[.!)*。]\Z", reply[-1])
    if is_cut_off or _DOUBT.search(" ".join(afterwards).partition("Let me know")[0]):
        return None
    # A formula on a line of its own belongs to the words before it.
    if last and last - 1 not in places and _is_whole_answer(_joined(words)):
        words = sentences[last - 1] + words
    return _result_of(_without_reasons(words), follows_working=len(places) > 1)
