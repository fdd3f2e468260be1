"""A user's regular expression, with the meaning that `re` gives it and a bound on its time, which `re` lacks."""

import re
import warnings
from typing import NamedTuple

import regex

from evalstats.base import limits
from evalstats.base.errors import InputError

_TOKEN = r"\\N\{[^}]*+\}|\\.|\(\?#[^)]*+\)|\[\^?+\]?+(?:\\.|[^\]\\])*+\]|\{(?![0-9]*+,?[0-9]*+\})"
_IN_A_SET = re.compile(r"\\.|\[", re.DOTALL)
_ASKS_FOR_ASCII = re.compile(r"\(\?[imsx]*a")
# To the regex package, combining marks are part of a word and ² is not. To `re` it is the other way round.
_WORD = r"\p{L}\p{N}_"
_NOT_WORD = r"\p{M}\p{Z}\p{S}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}‿⁀⁔︳︴﹍﹎﹏＿"
_EDGE = rf"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))"
_WORD_ESCAPES = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\b": _EDGE, r"\B": f"(?!{_EDGE})"}
_WORD_ESCAPES_IN_A_SET = {r"\w": _WORD, r"\W": _NOT_WORD}


def _respelt(pattern: str, is_verbose: bool) -> str:
    """For the regex package, which would also take {e} for fuzzy matching and [[:a:]] for a POSIX class."""
    is_ascii = _ASKS_FOR_ASCII.search(pattern)
    outside = {"{": r"\{"} | ({} if is_ascii else _WORD_ESCAPES)
    inside = {"[": r"\["} | ({} if is_ascii else _WORD_ESCAPES_IN_A_SET)

    def respelt(token: re.Match[str]) -> str:
        if token[0].startswith("["):
            return "[" + _IN_A_SET.sub(lambda member: inside.get(member[0], member[0]), token[0][1:])
        return outside.get(token[0], token[0])

    return re.sub(_TOKEN + (r"|#[^\n]*+" if is_verbose else ""), respelt, pattern, flags=re.DOTALL)


class Match(NamedTuple):
    # The first group that took part, or else all that matched.
    text: str
    start: int
    # What matched before that group.
    lead: str


def _answer_in(match: regex.Match[str]) -> Match:
    group = next((place for place, text in enumerate(match.groups(), 1) if text is not None), 0)
    return Match(match[group], match.start(group), match.string[match.start() : match.start(group)])


class BoundedPattern:
    def __init__(self, pattern: str, flag: str) -> None:
        self._flag = flag
        try:
            # `re` warns of sets that it may one day read otherwise.
            with warnings.catch_warnings(action="ignore"):
                is_verbose = bool(re.compile(pattern).flags & re.VERBOSE)
            self._pattern = regex.compile(_respelt(pattern, is_verbose), regex.VERSION0)
        except (re.error, regex.error, RecursionError, OverflowError) as error:
            raise InputError(f"{flag} {pattern} is not a regular expression ({error})", "Mend it.") from None

    def matches(self, text: str) -> list[Match]:
        try:
            return [_answer_in(match) for match in self._pattern.finditer(text, timeout=limits.PATTERN_SECONDS)]
        except (TimeoutError, MemoryError):
            cause = f"{self._flag} takes more than {limits.PATTERN_SECONDS} seconds on this row, which is the limit"
            raise InputError(cause, r"Avoid a repeat inside a repeat, as in (\w+\s?)+, and a leading .*") from None
