"""The options that take a reply to its answer, and what they do to one cell."""

import math
import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from evalstats.base.cells import is_missing, normalised, text_of
from evalstats.base.choosing import Candidate, Doubt, Standing, choose
from evalstats.base.errors import InputError
from evalstats.base.numbers import PLAIN_NUMBER, amount_in, number_in
from evalstats.base.wording import clipped, quoted
from evalstats.matching.replies.finders import FINDERS, MARKER, Lister, lister_of, unwrapped
from evalstats.model.options import ASSIGNMENTS, TEXTS, Options, one_of, option
from evalstats.model.roles import Gathered
from evalstats.model.statuses import NOT_FOUND, is_not_found

ANY_RATING = (-math.inf, math.inf)
_JOINED_WORDS = re.compile(r"[a-z]{2,}(?:_[a-z]+)+")
_LONGEST_BARE = 64
_DIGITS = r"[0-9]++(?:[.,][0-9]++)*+"
# A dollar after a number closes TeX's math.
_PRICE = re.compile(
    rf"(?P<sign>[$€£¥₹₩₽₺₪฿]) ?-?(?P<after>{_DIGITS})(?!\$)|(?<![0-9.,])(?P<before>{_DIGITS}) ?(?P<closing>[€£¥₹₩₽₺₪฿])"
)
_SOUGHT = {"choice": "option letter", "number": "number", "rating": "rating", "boxed": r"\boxed{}"}
DISAGREEMENT = "an opening answer and a later one disagree (--pick first or --pick last says which counts)"


class Picked(NamedTuple):
    """An answer, and then the remarks of `RecordWithRemarks`."""

    cell: Any
    is_cut_off: bool = False
    is_prose: bool = False
    is_abstention: bool = False
    needed_finder: bool = False
    # Why no answer was taken out of the reply, to follow a colon.
    cause: str = ""


def is_bare(text: str) -> bool:
    """Whether it is one word or one number, in which there is nothing to look for."""
    # 答案是B is all letters too.
    has_letter_inside = not text.isascii() and re.search("[A-JＡ-Ｊ]", text[1:])
    is_a_word = text.isalpha() and not text.startswith("assistant") and not has_letter_inside
    return is_a_word or any(pattern.fullmatch(text) for pattern in (_JOINED_WORDS, PLAIN_NUMBER))


def map_option() -> Any:
    return option("Rename a label wherever it stands; repeatable.", "FROM=TO", ASSIGNMENTS)


@dataclass(frozen=True, kw_only=True)
class GoldlessReplyOptions(Options):
    """For a kind that has no gold. Mixing it in is all that the kind has to do."""

    # Whether --find number leaves the sign on 85%, for a kind that reads it.
    keeps_percent: ClassVar[bool] = True
    # The same for the sign on €5, for a kind that tells it from $5.
    keeps_currency: ClassVar[bool] = False

    extract: str | None = option("Take the answer out of prose: the group that matched, else the match.", "REGEX")
    find: str | None = option(
        "Take the answer out of prose without a pattern: choice, number or boxed.", "WHAT", one_of(*FINDERS)
    )
    pick: str | None = option(
        "Which answer counts in a reply that gives several: first or last.", "WHICH", one_of("first", "last")
    )
    map: tuple[tuple[str, str], ...] = map_option()

    @property
    def says_where_the_answer_is(self) -> bool:
        return self.find is not None or self.extract is not None

    @property
    def is_exact(self) -> bool:
        """Whether texts that differ only in case, punctuation or a wrapper are different answers."""
        return False

    @property
    def gold_pattern(self) -> str | None:
        return None

    @property
    def abstentions(self) -> tuple[str, ...]:
        return ()

    @property
    def known_labels(self) -> Collection[str]:
        """The answers that are possible, as far as the options say."""
        return getattr(self, "labels", None) or ()

    @property
    def rating_range(self) -> tuple[float, float] | None:
        """For a kind whose numbers are ratings, the lowest and the highest."""
        return None

    @cached_property
    def reader(self) -> "CellReader":
        return CellReader(self)


@dataclass(frozen=True, kw_only=True)
class ReplyOptions(GoldlessReplyOptions):
    """For a kind that has gold. Mixing it in is all that the kind has to do."""

    keeps_percent: ClassVar[bool] = False

    extract_gold: str | None = option("Take gold out of prose, as --extract does the answer.", "REGEX")

    @property
    def gold_pattern(self) -> str | None:
        return self.extract_gold


@dataclass(frozen=True, kw_only=True)
class AbstainOptions(GoldlessReplyOptions):
    abstain: tuple[str, ...] = option("This answer declines to answer; repeatable.", "VALUE", TEXTS)

    @property
    def abstentions(self) -> tuple[str, ...]:
        return self.abstain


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


def _matches_of(pattern: str, flag: str, pick: str | None) -> Lister:
    """The first match opens the reply. A later one is marked if a marker leads up to it, in the pattern or the text."""
    from evalstats.base.bounded import BoundedPattern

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


def _currency_of(number: str, text: str) -> str:
    """The sign that the reply last gives that amount.

    >>> _currency_of("5", "It was $6, and is now 5 €."), _currency_of("5", "$x = 5$")
    ('€', '')
    """
    amount = amount_in(number.removeprefix("-"))
    prices = (price for price in _PRICE.finditer(text) if amount_in(price["after"] or price["before"]) == amount)
    return next(reversed([price["sign"] or price["closing"] for price in prices]), "")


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


class CellReader:
    """Applies the options to gold, and to a reply whose reasoning is gone."""

    def __init__(self, options: GoldlessReplyOptions) -> None:
        if options.extract is not None and options.find:
            raise InputError("--extract and --find both say where the answer is", "Give one of them.")
        self.options = options
        self._extract = self._search_by(options.extract, "--extract", options.pick)
        self._extract_gold = self._search_by(options.gold_pattern, "--extract-gold", options.pick or "first")
        self._sought = "rating" if options.find == "number" and options.rating_range else options.find
        self._labels = {normalised(unwrapped(text_of(label))) for label in options.known_labels}
        self._renames = {self._key(old): new for old, new in options.map}
        self._abstentions = {self._key(text.replace("’", "'")) for text in options.abstentions}
        if renamed := self._abstentions & self._renames.keys():
            cause = f"--abstain {min(renamed)} is never seen, since --map renames it"
            raise InputError(cause, "Leave it out of --map, or give --abstain the new name.")
        given = {
            "extract": options.extract,
            "extract_gold": options.gold_pattern,
            "find": options.find,
            "pick": options.pick,
            "map": dict(options.map),
            "abstain": list(options.abstentions),
        }
        self.settings: dict[str, Any] = {name: value for name, value in given.items() if value}
        # If not, a plain word or number is its own answer, and gold is as it stands.
        self.changes_bare_cells = bool(self._extract or self._extract_gold or self._renames or self._abstentions)

    @property
    def has_idle_pick(self) -> bool:
        return bool(self.options.pick) and not (self._extract or self._extract_gold or self._sought)

    def _search_by(self, pattern: str | None, flag: str, pick: str | None) -> Search | None:
        if pattern is None:
            return None
        matches = _matches_of(pattern, flag, pick)
        return Search(matches, pick, lambda _: True, lambda text: self._key(self.renamed(text)))

    @cached_property
    def _finder(self) -> Search | None:
        return Search(lister_of(self._sought), self.options.pick, self._fits, self._value) if self._sought else None

    @cached_property
    def _rating_range(self) -> tuple[float, float]:
        return self.options.rating_range or ANY_RATING

    def _fits(self, text: str) -> bool:
        if self._sought == "rating":
            (rating, top), (low, high) = rating_and_top(text), self._rating_range
            return rating is None or top is not None or low <= rating <= high
        is_a_letter = self._sought == "choice" and len(text) == 1
        return not (is_a_letter and self._labels) or normalised(self.renamed(text)) in self._labels

    def _value(self, text: str) -> Hashable:
        """Equal for candidates that are one answer, as 18 and 18.00 are."""
        number = rating_and_top(text)[0] if self._sought == "rating" else amount_in(text.removesuffix("%"))
        return text if number is None else number

    def _key(self, text: str) -> str:
        return text if self.options.is_exact else normalised(text)

    def renamed(self, cell: Any) -> Any:
        if not self._renames or is_missing(cell) or isinstance(cell, list | dict):
            return cell
        key = self._key(text_of(cell))
        if key not in self._renames and not self.options.is_exact:
            key = self._key(unwrapped(key))
        return self._renames.get(key, cell)

    def answer(self, cell: Any) -> Picked:
        """To its kind, an abstention is no answer. The ledger then tells it from a missing one."""
        picked = self._answer(cell)
        if self._abstentions:
            said = self.renamed(cell) if is_not_found(picked.cell) else picked.cell
            key = None if is_missing(said) else self._key(text_of(said).replace("’", "'"))
            if key is not None and not self._abstentions.isdisjoint([key, self._key(unwrapped(key))]):
                return Picked(None, is_abstention=True)
        return picked

    def _answer(self, cell: Any) -> Picked:
        if isinstance(cell, Gathered):
            answers = {name: self.answer(item) for name, item in cell.items()}
            return Picked(
                Gathered({name: picked.cell for name, picked in answers.items()}),
                needed_finder=any(picked.needed_finder for picked in answers.values()),
                cause=max((picked.cause for picked in answers.values()), default=""),
            )
        if is_missing(cell) or is_not_found(cell):
            return Picked(cell)
        if self._extract:
            return self._picked(text_of(cell), self._extract.answer_in(text_of(cell)))
        is_prose = isinstance(cell, str) and not is_bare(cell.strip())
        if self._finder and is_prose:
            return self._found(cell, self._finder)
        return Picked(self.renamed(cell), is_prose=is_prose)

    def _found(self, text: str, finder: Search) -> Picked:
        """An answer that is only formatted, as 50% and (B) are, is read as it is without --find."""
        plain = normalised(unwrapped(normalised(text))) if len(text) <= _LONGEST_BARE else None
        is_known = plain in self._labels or self.renamed(text) is not text
        is_exact_letter = self.options.is_exact and plain is not None and len(plain) == 1
        if is_known or is_exact_letter or number_in(text, takes_percent=True) is not None:
            return Picked(self.renamed(text))
        chosen = finder.answer_despite_running_on(text)
        is_only_formatted = plain is not None and (is_bare(plain) or amount_in(text) is not None)
        if isinstance(chosen, Doubt) or not chosen.is_clear:
            return Picked(self.renamed(text)) if is_only_formatted else self._picked(text, chosen)
        if self._sought == "number" and not self.options.keeps_percent:
            chosen = chosen._replace(value=chosen.value.removesuffix("%"))
        if self._sought == "number" and self.options.keeps_currency and self.renamed(chosen.value) is chosen.value:
            chosen = chosen._replace(value=_currency_of(chosen.value, text) + chosen.value)
        return self._picked(text, chosen)._replace(needed_finder=not is_only_formatted)

    def gold(self, cell: Any) -> Picked:
        """A list holds several accepted answers."""
        if isinstance(cell, Gathered):
            return Picked(Gathered({name: self.gold(item).cell for name, item in cell.items()}))
        if isinstance(cell, list) and (self._extract_gold or self._renames):
            return Picked([self.gold(item).cell for item in cell])
        if not self._extract_gold or is_missing(cell):
            return Picked(self.renamed(cell))
        picked = self._picked(text_of(cell), self._extract_gold.answer_in(text_of(cell)))
        if is_not_found(picked.cell):
            cause = f"--extract-gold finds nothing in {quoted(text_of(cell))}"
            raise InputError(cause, "Widen the pattern, or leave the row out with --where.")
        return picked

    def _picked(self, text: str, chosen: Candidate | Doubt) -> Picked:
        if isinstance(chosen, Candidate) and chosen.is_clear:
            return Picked(self.renamed(chosen.value))
        seen = text if isinstance(chosen, Doubt) else chosen.value
        return Picked(NOT_FOUND + clipped(seen), is_prose=True, cause=self._cause_of(chosen))

    def _cause_of(self, chosen: Candidate | Doubt) -> str:
        if chosen is Doubt.DISAGREEMENT:
            return DISAGREEMENT
        if not self._sought:
            return "the pattern of --extract found nothing"
        sought = _SOUGHT[self._sought]
        if chosen is Doubt.SEVERAL:
            return f"the reply has several {sought}s, and states none as its answer (--extract can say where it is)"
        return f"no {sought} was found as an answer" if chosen is Doubt.NOTHING else f"the answer is no single {sought}"
