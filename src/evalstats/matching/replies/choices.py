"""The option letters in a reply's prose."""

import re
import unicodedata

from evalstats.base.choosing import Candidate, Standing
from evalstats.matching.replies.finders import HEADING, MARKER, follows_a_doubt

_OTHER_MARKERS = (
    r"\bI(?: would| will|['’]d|['’]ll)? (?:pick|choose|select|go with)\b|<answer>|(?=\\boxed\{)"
    rf"|(?:[故我]|所以|因此)[应應]?[选選][择擇]?:?|{HEADING}|(?=\[\[[A-J]\]\])|####(?= ?\(?[A-J]\)? *+$)"
    r"|\b(?:(?:selected|chosen) option|rating|score)\**:|^correct:|\banswer [-–—] "
)
_FORMATTING = r"""(?:[\s*_`"'$(\[{【「]|\\(?:boxed|text|textbf|mathrm|mathbf)\{|\\[(\[]){0,12}+"""
# Chinese, Japanese and Korean set a letter beside their own without a space.
_WORD = r"[0-9A-Za-zÀ-ɏ]"
_ALONE = rf"(?!{_WORD}|['’][a-z]|[_+#-])"
# "A" and "I" also begin sentences.
_BECAUSE = r"(?:because|since|as|is|and|or|porque|car|parce|weil|da|perché)\b"
# Not the article in "a **prime**", the function f(x), or E. coli.
_LETTER = rf"""(?:[B-HJ]|[AI](?! (?!{_BECAUSE})[a-z])|[a-j](?! ?[\w(]| [*"'$\\]|\.\w))(?!\. [a-z]{{4}}\.?\Z){_ALONE}"""
_JOINING = r"[/&+、]|(?:and|or|and/or|[yeo]|et|ou|und|oder|и|или)\b|[和与與及或と와과]|或者|または"
_NEXT = rf""" ?(?:[Oo]ption |maybe |possibly |also |[选選][项項])?[(\[*$"']*+[A-J]{_ALONE}"""
_ANOTHER = (
    rf"""[)\]}}*$"']*+(?:[选選][项項])?(?:,? ?(?:{_JOINING}){_NEXT}|(?<=[a-j])(?:, ?| and | or )[a-j](?! ?\w)"""
    rf"""|(?<!\))[,;]?(?: (?!not )[a-z]{{1,4}})?{_NEXT}(?![)\]*]*+ [a-z])|(?<=\)),? ?\([A-J]\)(?! [a-z]))"""
)
_STATED = re.compile(
    rf"(?:(?im:(?<![a-z])(?:{MARKER})|{_OTHER_MARKERS})){_FORMATTING}(?i:option |choice |[选選][项項])?{_FORMATTING}"
    rf"(?<!{_WORD})(?P<letter>{_LETTER})(?P<another>{_ANOTHER})?"
)
# A letter that these follow is no answer.
_DOUBT_AFTER = re.compile(r"[)\]*]*+ ?(?:\?|不|是?[错錯]|は(?:誤|間違|不)|is (?:not|wrong|incorrect)\b)")
# As when a reply repeats the options.
_NEXT_OPTION = re.compile(r"[).:][^\n]*+\n\s*+[(*]*+B[).:]")
_CALLED_CORRECT = re.compile(
    r"(?P<another>\b[A-J][)*]*+(?:,|,? (?:and|or)) [(*]*+)?\b(?P<letter>[A-J])[)*]*+"
    r" is (?:correct|the (?:correct |right |best )?answer)\b"
)
_MARKED = re.compile(
    rf"^[ *]*+(?:Option )?([A-J])(?:[):]|\.(?!{_WORD})|\**+\s*?$)"
    rf"|(?<!{_WORD})(?:\(([A-J])\)|\[([A-J])\]|\*\*([A-J])\*\*|[Oo]ption ([A-J]){_ALONE})"
    r"|\b(?i:is|it['’]s|be|think|say|guess|probably|definitely|so|therefore,?|thus,?|hence,?) ([A-J])[.!]?\s*+\Z",
    re.MULTILINE,
)
# Any capital that stands alone, but for the pronoun, and the article that begins a sentence.
_CANDIDATE = re.compile(rf"(?<!{_WORD})(?:[B-HJ]|I(?! [a-z])|A(?! [a-z])|(?<=[\w,] )A){_ALONE}")
_DENIAL = re.compile(
    r"\b(?:not|wrong|false|incorr|falsch|fau[sx]|errad|sbagliat|nicht|no es|não|n['’]est)"
    r"|n['’]t\b|невер|неправ|[不错錯誤틀]|違|아니|아닙|\b(?:rul\w++ out|eliminat|exclud|neither|nor\b|if\b)|排除",
    re.IGNORECASE,
)
_ALONE_ON_LINE = re.compile(r"""[\s*_`"'$(\[]*+(?:Option )?([A-Ja-j])[*_`"'$)\].:。\s]*+""")
_WITH_ITS_REASON = re.compile(r"[*(]*+([A-J])[*)]*+,? (?:because|since)\b")
# A line that begins with a letter goes on with that option's text, which may hold anything.
_OPTION_LINE = re.compile(r"[\s*]*+(?:\(([A-J])\)|([A-J])(?:[).:]| [-–—]|(?= \()))\** [^\n.!?。]{1,80}+[.。]?[*\s]*+")
_LINE_OF_A_LETTER = re.compile(r"^[ *(-]*+(?:Option )?([A-J])(?:[).:]| [-–—]|[ *]*+$)", re.MULTILINE)
_JUDGED = re.compile(
    r"\b(?:is|was|es|est|ist|è|é)\b|[).:] [^\x00-\x7f]|, |;|\([A-J]\).*\([A-J]\)|\) (?:or|and|wrong|incorrect)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<![A-J]\.) |[\n。]")


def choices_in(text: str) -> list[Candidate]:
    r"""
    >>> [(found.value, found.standing.name) for found in choices_in("D\nNo, the answer is B. (A) is a trap.")]
    [('D', 'OPENING'), ('B', 'MARKED')]
    """
    text = unicodedata.normalize("NFKC", text)
    # An asterisk that closes no emphasis is part of a grade, as the plus in A+ is.
    if text.count("*") == 1:
        text = re.sub(r"(?<=\b[A-Ja-j])\*", "+", text)
    opening = _opening(text)
    marked = [_candidate(match, Standing.MARKED) for match in _STATED.finditer(text) if not _is_doubted(match)]
    if marked:
        return opening + marked
    # Calling another letter correct takes an opening answer back.
    standing = Standing.MARKED if opening else Standing.IMPLIED
    called_correct = [
        _candidate(match, Standing.RIVAL if follows_a_doubt(match) else standing)
        for match in _CALLED_CORRECT.finditer(text)
    ]
    return opening + _option_line(text) + called_correct or _mentioned(text)


def _candidate(match: re.Match[str], standing: Standing) -> Candidate:
    return Candidate(match[0] if match["another"] else match["letter"].upper(), standing, not match["another"])


def _opening(text: str) -> list[Candidate]:
    line, _, rest = text.strip().partition("\n")
    found = _WITH_ITS_REASON.match(line) or _ALONE_ON_LINE.fullmatch(line)
    if not found:
        return []
    letter, second = found[1].upper(), _ALONE_ON_LINE.fullmatch(rest.lstrip().partition("\n")[0])
    return [] if second and second[1].upper() != letter else [Candidate(letter, Standing.OPENING)]


def _option_line(text: str) -> list[Candidate]:
    """A first line such as "C) Lyon", unless the reply is going through the options."""
    line, _, rest = text.strip().partition("\n")
    found = _OPTION_LINE.fullmatch(line)
    if not found or _JUDGED.search(line):
        return []
    letter, others = found[1] or found[2], _LINE_OF_A_LETTER.findall(rest)
    is_in_a_list = others[:1] == [chr(ord(letter) + 1)] or (letter == "A" and set(others) - {"A"})
    is_denied = _DENIAL.search(line) and set(_CANDIDATE.findall(rest)) - {letter}
    return [] if is_in_a_list or is_denied else [Candidate(letter, Standing.IMPLIED)]


def _mentioned(text: str) -> list[Candidate]:
    """Letters that are set off, as (C) is, unless the reply denies one. Any capital that stands alone is a rival."""
    letters = [next(filter(None, mark.groups())) for mark in _MARKED.finditer(text)]
    is_denied = any(map(_DENIAL.search, filter(_MARKED.search, _SENTENCE_END.split(text))))
    mentioned = [] if is_denied else [Candidate(letter, Standing.MENTIONED) for letter in letters]
    return mentioned + [Candidate(letter, Standing.RIVAL) for letter in {*letters, *_CANDIDATE.findall(text)}]


def _is_doubted(match: re.Match[str]) -> bool:
    text, end = match.string, match.end("letter")
    lists_options = match["letter"] == "A" and _NEXT_OPTION.match(text, end)
    return bool(follows_a_doubt(match) or _DOUBT_AFTER.match(text, end) or lists_options)
