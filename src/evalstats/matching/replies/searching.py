"""From a reply to the one answer that --find or --extract takes out of it."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from evalstats.base.choosing import Candidate, Doubt, Standing, choose
from evalstats.base.numbers import number_in
from evalstats.matching.replies.finders import Lister
from evalstats.matching.replies.markers import MARKER

# A base model answers, and then invents a further question, with a heading or with options.
_NEXT_QUESTION = (
    r"\n[ #*\[]*+(?:(?:Question|Q|Problem|Human|User|问题|問題) ?[0-9]*+\**[:：\]]|[^\n?]*+\?\s*+\(?A[.)] "
    r"|\(?A[.)] .*+\n(?:\(?[B-J][.)] .*+\n){1,9}+\s*+(?:Answer|答案)[:：])"
)
_ANY_MARKER = rf"(?i)(?:{MARKER}|rating:|score:|####|<answer>)[\s*(\[]*+"


class Search(NamedTuple):
    """A way to list a reply's candidates, and what `choose` is to know about them."""

    candidates_in: Lister
    pick: str | None
    fits: Callable[[str], bool]
    key: Callable[[str], Hashable]

    def answer_in(self, text: str) -> Candidate | Doubt:
        return choose(self.candidates_in(text), self.pick, self.fits, self.key)

    def answer_despite_running_on(self, text: str) -> Candidate | Doubt:
        """Whatever answers the question that was asked is the reply's opening answer."""
        if not (question := re.search(_NEXT_QUESTION, text)):
            return self.answer_in(text)
        unpicked = self._replace(pick=None)
        own, invented = map(unpicked.answer_in, (text[: question.start()], text[question.start() :]))
        if isinstance(own, Doubt) or own.standing < Standing.IMPLIED:
            return self.answer_in(text)
        if isinstance(invented, Doubt) or invented.standing < min(own.standing, Standing.OPENING):
            return own
        both = [own._replace(standing=Standing.OPENING), invented._replace(standing=Standing.MARKED)]
        return choose(both, self.pick, self.fits, self.key)


def matches_of(pattern: str, flag: str, pick: str | None) -> Lister:
    """The first match opens the reply. A later one is marked if a marker leads up to it, in the pattern or the text."""
    from evalstats.base.bounded_pattern import BoundedPattern

    bounded = BoundedPattern(pattern, flag)

    def candidates_in(text: str) -> list[Candidate]:
        matches = bounded.matches(text)
        if not matches or (pick != "last" and not matches[0].text.strip()):
            return []
        # (.*) also matches the nothing after a text's end.
        matches = [match for match in matches if match.text.strip()]
        after_markers = {marker.end() for marker in re.finditer(_ANY_MARKER, text)} if len(matches) > 1 else ()
        marked = (
            match for match in reversed(matches[1:]) if pick or match.lead.strip() or match.start in after_markers
        )
        last = next(marked, None)
        opening = [Candidate(match.text, Standing.OPENING) for match in matches[:1]]
        return [*opening, Candidate(last.text, Standing.MARKED)] if last else opening

    return candidates_in


def rating_and_top(rating: Any) -> tuple[float | None, float | None]:
    """
    >>> rating_and_top("7.5/10"), rating_and_top("80%"), rating_and_top("4"), rating_and_top("n/a")
    ((7.5, 10.0), (80.0, 100.0), (4.0, None), (None, None))
    """
    if not isinstance(rating, str):
        return number_in(rating), None
    points, slash, top = rating.replace("%", "/100").partition("/")
    if slash and number_in(top) is None:
        return None, None
    return number_in(points), number_in(top)
