"""Whether a short answer is the same as gold, as text or as a number."""

import math
import re
import string
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import regex

from evalstats.base.cells import UNSPACED
from evalstats.base.numbers import amount_in, strip_tex_formatting, with_ascii_math
from evalstats.matching.replies.finders import unwrapped

_UNIT = regex.compile(r"[\p{Sc}%°]")
_UNSPACED = f"[{UNSPACED}]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
# The end of a lone letter, a number or a bracket, after which a mark may be notation.
_OPERAND = rf"(?:(?<![\p{{L}}.']){_LETTER}|[\d)\]}}])"
# The end of a word, and its start. Two letters side by side could be a product.
_WORD_END, _WORD_START = (
    rf"(?:(?<![\\\p{{L}}])[\p{{L}}\p{{M}}.]{{3,40}}|{_UNSPACED})",
    rf"(?:\p{{L}}[\p{{L}}\p{{M}}]{{2}}|{_UNSPACED})",
)
# Marks in pairs that hold only words, or one number or letter, which they can't be grouping.
_PAIRS = [
    regex.compile(pattern)
    for pattern in (
        r"(?<![\w*)])(?P<mark>\*{1,3}+|_{1,2}+|')(?P<inner>[^\s*_'][^*_'\n]{0,200}+)(?P=mark)(?![\w(])",
        r"(?<!\\)[({](?P<inner>\d++(?:\.\d++)?|\p{L})[)}]",
        r"(?<!\d)[(\[](?=[^)\]\\]{0,200}?\p{L}{3})(?P<inner>[\w\s.,;:'\"%&?-]{1,200}+)[)\]](?![\^!])",
        r"(?<=\p{L}{3} )[(\[](?P<inner>[\w .-]{1,40}+)[)\]](?![\^!])",
    )
]
# All that is dropped. Any other character is a token.
DECORATION = {
    "an article before its noun": r"""(?:the|an)\s++(?=["'“‘*_(]*+[\p{L}\d])|a\s++(?=["'“‘*_(]*+(?:\d|\p{L}[\w.'-]))""",
    "quotes": rf"[[\p{{Quotation_Mark}}`《》]--']|(?<!{_OPERAND}'{{0,9}})'|(?<=\d)'(?=s\b)",
    "an exclamation that is no factorial": rf"(?<!{_OPERAND}!{{0,9}})!",
    "a comma that parts no formulas": rf"(?<!{_OPERAND}),|,(?!\s*+(?:[\\(]|-\D)|(?<=[\dxyz],)\s*+\p{{L}}\b)",
    "a colon that is no ratio": rf"(?<!{_OPERAND}):|:(?![\w(\\])",
    "other punctuation": r"(?!(?<=\.\d+)\.\.)[[\p{Terminal_Punctuation}¿¡—・\p{Cf}]--[!,:]]",
    "a hyphen in a word": rf"(?<={_WORD_END}\s*)[-_]++(?=\s*+[\p{{L}}\d])|(?<=[\p{{L}}\d]\s*)[-_](?=\s*+{_WORD_START})",
    "a hyphen in a short word": r"(?<=\b\p{L}\p{L})[-_](?=\p{L}\p{L})",
    "a hyphen in a name": r"(?<=(?:^|\p{L}\p{L}\s)\p{L}{1,2})(?<!\b[xyzn])-(?=\d\d)",
    "a slash between words": rf"(?<={_WORD_END}\s*)/(?=\s*+{_WORD_START})",
    "a bullet or a heading": rf"(?<=(?:^|\n) *)(?:[-*•>\#](?=\s*+{_WORD_START})|\#\#++(?=\s))",
    "TeX's marks": r"\\(?=\p{L})|\\[()\[\]]",
}
_SIGNED = rf"(?:(?<![{_LETTER}\d)\]}}-]|{_OPERAND}\s+)-)?"
_NUMBER = rf"{_SIGNED}(?:\d{{1,3}}(?:,\d{{3}}(?!\d))++|\d++|(?<![{_LETTER}\d.])\.\d++)(?:[.:/*]\d++)*+"
_WORD = rf"(?P<word>{_LETTER}(?:[{_LETTER}\p{{M}}\d]++|[.'](?={_LETTER}))*+)(?P<decimals>(?<=\d)(?:\.\d++)++)?"
# In a script without spaces, each character is a token.
_TOKEN = regex.compile(
    rf"(?P<number>{_NUMBER})|{'|'.join(DECORATION.values())}|{_WORD}|(?P<sign>\S\p{{M}}*+)", regex.V1
)
_INTERVAL = re.compile(r"\\?([(\[{])[^,]*+,(?:[^,]*?|[-\d., ]*+\\?)([)\]}])")
# \Gamma is another letter than \gamma.
_CAPITAL_IN_TEX = re.compile(r"\\(?=[A-Z][a-z])")
_NEEDLESS_SPACE = re.compile(r"(?<!\d) | (?![\d.-])")
_SQUAD_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Normalised(NamedTuple):
    tokens: tuple[str, ...]
    # Equal for texts that match.
    key: str
    # The number that the whole text is.
    amount: float | None = None
    # Signs such as $ and %, and the brackets of an interval, which are no tokens.
    units: frozenset[str] = frozenset()


def safely(text: str) -> Normalised:
    """Without case, punctuation, articles and spaces, wherever that can't make one answer of two.

    >>> [safely(text).tokens for text in ("The U.S.A.", "vitamin A", "-2.5 km", "C++", "北京")]
    [('usa',), ('vitamin', 'a'), ('-2.5', 'km'), ('c', '+', '+'), ('北', '京')]
    """
    text = unwrapped(strip_tex_formatting(with_ascii_math(text)).strip().removesuffix("."), keeps_brackets=True)
    interval = _INTERVAL.fullmatch(text)
    text = unwrapped(text.replace(",", ", ") if interval else text)
    if text[:1] + text[-1:] == "{}" and "}" not in text[:-1]:
        text = text[1:-1]
    folded = _CAPITAL_IN_TEX.sub(r"\\capital", text).casefold()
    units = frozenset([interval[1] + interval[2]] if interval else _UNIT.findall(folded))
    bare = _UNIT.sub("", folded)
    for pair in _PAIRS:
        bare = pair.sub(r" \g<inner> ", bare)
    # Text that is all punctuation has nothing else to be told apart by.
    tokens = tuple(filter(None, map(_token, _TOKEN.finditer(bare)))) or tuple(folded.split())
    amount = None
    if any(map(str.isdecimal, bare)):
        spellings = (text, bare, *(tokens if len(tokens) == 1 else ()))
        amount = next((found for found in map(amount_in, spellings) if found is not None), None)
    return Normalised(tokens, _NEEDLESS_SPACE.sub("", " ".join(tokens)), amount, units)


def _token(match: regex.Match[str]) -> str:
    """Empty for decoration."""
    if match["word"]:
        return match["word"].replace(".", "").replace("'", "") + (match["decimals"] or "")
    return match["sign"] or (match["number"] or "").replace(",", "")


def as_squad(text: str) -> Normalised:
    """
    >>> as_squad("The 2.5 km.").tokens, as_squad("A").tokens
    (('25', 'km'), ())
    """
    tokens = _SQUAD_ARTICLE.sub(" ", text.lower().translate(_WITHOUT_PUNCTUATION)).split()
    return Normalised(tuple(tokens), " ".join(tokens))


class Fit(NamedTuple):
    exact_match: bool = False
    contains: bool = False
    token_f1: float = 0.0


class Answer:
    """`tolerance` is a distance, or as "1%" a share of gold."""

    def __init__(self, text: Normalised, tolerance: float | str) -> None:
        self.text, self._tolerance = text, tolerance

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.text.tokens)

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self.text.tokens)} "

    @cached_property
    def amounts(self) -> list[float]:
        """The numbers among its tokens."""
        numbers = (amount_in(token) for token in self.text.tokens if token[-1].isdecimal())
        return [number for number in numbers if number is not None]

    def is_near(self, amount: float, gold: float) -> bool:
        tolerance = self._tolerance
        allowed = abs(gold) * float(tolerance[:-1]) / 100 if isinstance(tolerance, str) else tolerance
        # In floats 1.1 is a little more than 0.1 from 1.
        rounding = 0 if type(amount) is type(gold) is int else 4 * math.ulp(max(abs(amount), abs(gold)))
        return abs(amount - gold) <= allowed * (1 + 1e-12) + rounding

    def fit(self, gold: Normalised) -> Fit:
        text = self.text
        if gold.units and text.units and gold.units.isdisjoint(text.units):
            return Fit()
        if gold.amount is not None and text.amount is not None:
            return Fit(True, True, 1.0) if self.is_near(text.amount, gold.amount) else Fit()
        if gold.key == text.key:
            # SQuAD gives no F1 where its normalising leaves no tokens.
            return Fit(True, True, float(bool(gold.tokens)))
        if gold.amount is not None and any(self.is_near(amount, gold.amount) for amount in self.amounts):
            return Fit(False, True, 2 / (1 + len(text.tokens)))
        shared = (Counter(gold.tokens) & self._counts).total()
        contains = 0 < shared == len(gold.tokens) and f" {' '.join(gold.tokens)} " in self._spaced
        return Fit(False, contains, 2 * shared / (len(gold.tokens) + len(text.tokens)))

    def leftovers(self, gold: Normalised) -> tuple[list[str], list[str]]:
        """Gold's tokens that it lacks, and its own that gold lacks."""
        expected, given = Counter([*gold.tokens, *sorted(gold.units)]), self._counts + Counter(sorted(self.text.units))
        return list((expected - given).elements()), list((given - expected).elements())
