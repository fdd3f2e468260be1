"""--math: a formula as people and models write it, respelt as the LaTeX that the parser reads rightly.

The parser guesses at anything else: to it, pi is p times i, 1 000 is 0, and the h of \\frac12 h is a unit.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from evalstats.base.numbers import MULTIPLIERS, strip_tex_formatting, with_ascii_math
from evalstats.kinds.answers.units import is_unit_word

LONGEST = 1_000
FUNCTIONS = "arcsin|arccos|arctan|sinh|cosh|tanh|sin|cos|tan|cot|sec|csc|log|ln|exp|sqrt"
CONSTANTS = "pi|theta|alpha|beta|infinity|infty|inf"
# After a value, these change or withdraw it, so they are no unit.
QUALIFIERS = re.compile(
    r"\b(?:or|not|least|most|more|less|fewer|than|times|plus|minus|root|to the|over|factorial|squared|cubed"
    r"|dozen|half|halves|(?:third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|tenth|hundredth)s?|wrong|incorrect)\b"
)

# It stands where \text{ was, until the unit has been found.
_TEXT = "\ue000"
_TEXT_COMMAND = re.compile(r"\\(?:text(?:rm|normal|it|bf)?|mathrm|mbox)\s*\{(?=[\s~(]*+[A-Za-z°])")
_SIGNS = {
    "×": r"\times ", "·": r"\cdot ", "÷": "/", "π": r"\pi ", "∞": r"\infty ", "±": r"\pm ", "∪": r"\cup ",
    "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "≈": r"\approx ", "∈": r"\in ", "∅": r"\emptyset ", "θ": r"\theta ",
    "√": r"\sqrt ", "°": r"^\circ ", "%": r"\%", "⟨": "(", "⟩": ")", _TEXT: " ",
}  # fmt: skip
_Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]


def _repeating(match: re.Match[str]) -> str:
    whole, fixed, repeated = match[1] or "0", match[2], match[3]
    above = int(whole + fixed + repeated) - int(whole + fixed)
    return rf"(\frac{{{above}}}{{{'9' * len(repeated)}{'0' * len(fixed)}}})"


_BEFORE_UNITS: _Rules = [
    (r"(?<!\\)\\[()\[\]]|\\q?quad|\\[bB]igg?[lr]?(?![a-z])|~|\s", " "),
    (r" {2,}", " "),
    (r"\A[ *`]+(?=[^*]*[*`][*`. ]*\Z)|[*`]+(?=[. ]*\Z)", ""),
    (r"\A[ $]*(?:≈|\\approx|=)|\$|(?<!\.)\.[ $]*\Z", ""),
    # A name, or an option's letter, before the value.
    (rf"\A *(?:{_TEXT}[A-Za-z ]{{3,}}[:=]|{_TEXT}\([A-E]\) (?=[\d\\]))", ""),
    (r"€ ?([\d.,]+)", r"\1 euros"),
    (r"\\degree", "°"),
    (rf",? ?{_TEXT}? ?(?<![A-Za-z\\])(?:and|or)(?= *[^ a-z]| +[a-z]\b)", ","),
    (rf"{_TEXT}? ?(?<![A-Za-z])per ?cent\b", "%"),
    (rf"(?<=\d) ?{_TEXT}? ?({'|'.join(MULTIPLIERS)})(?![a-z])", lambda match: f"×{MULTIPLIERS[match[1]]}"),
    (rf"(?<=\d)(?:\^\{{? ?)?{_TEXT}? ?(?:st|nd|rd|th)\b(?:\}}(?= |\Z))?", ""),
    # Thousands. In brackets, a comma parts a pair.
    (r"(?<![\d.^_])\d{1,3}(?: \d{3})+(?!\d)", lambda match: match[0].replace(" ", "")),
    (r"[(\[]\d[\d,]*[)\]]|\\\{[\d,]*\\\}|(?<![\d.,(\[])([1-9]\d{0,2}(?:,\d{3})+)(?!,?\d)",
     lambda match: match[0].replace(",", "") if match[1] else match[0]),
]  # fmt: skip
_AFTER_UNITS: _Rules = [
    (r"\*\*", "^"),
    (r"<=", r"\\le "),
    (r">=", r"\\ge "),
    (r"\\langle", "("),
    (r"\\rangle", ")"),
    (r"(?<![A-Za-z\\])inf(?:inity)?\b", r"\\infty "),
    (rf"(?<![A-Za-z\\])({FUNCTIONS}|{CONSTANTS})(?![A-Za-z])", r"\\\1 "),
    (r"(?<=\d)[eE]([-+]?\d+)(?![\d.]*[A-Za-z^])", r"\\times 10^{\1}"),
    (r"\^ *([-+] *(?:[\d.]+|[A-Za-z]))", r"^{\1}"),
    (r"\\sqrt *(\d+(?:\.\d+)?|\\pi)", r"\\sqrt{\1}"),
    (r"\\frac *(\d) *(\d)", r"\\frac{\1}{\2}"),
    (r"\\frac *(\d) *\{", r"\\frac{\1}{"),
    (r"(\\frac *\{[^{}]*\}) *(\d)", r"\1{\2}"),
    (r"(?<![\d.])(\d*)\.(\d*)\\(?:overline|bar) *\{?(\d+)\}?", _repeating),
    (r"(?<![\d.^_])(\d+) *\\frac *\{(\d+)\} *\{(\d+)\}", r"(\1+\\frac{\2}{\3})"),
    (r"(?<![\d.^_/])(\d+) +(\d+)/(\d+)", r"(\1+\\frac{\2}{\3})"),
]
_OPENS_ARGUMENT = re.compile(r"(?:\\sqrt|\^) *\(")
_COMMAND = re.compile(r"\\(?:begin|end|operatorname|mathbb) *\{[^{}]*\}|_\{[A-Za-z]+\}|\\[A-Za-z]+")
# Fewer letters side by side, such as abc or xyz, are a product.
_WORD = re.compile(
    r"[^\W\d_]{4,}|[A-Za-z][aeiou][a-z]|\b(?:the|and|are|it|is|so|of|to|be|we|if|or|no)\b", re.IGNORECASE
)
_MISREAD = re.compile(r"[\u0400-\u1fff\u2e80-\uffff]|(?<![\^_\d])\d+ +\d|\.\d*\.|['?]|\\[lc]?dots|\A[^,]*[A-Za-z] *: ")
_UNIT_WORD = rf"(?:{_TEXT} ?)?(?:°|[A-Za-z][A-Za-z.]*+)(?: ?\^\{{?-?\d\}}?)?"
_UNIT = re.compile(rf" *{_UNIT_WORD}(?:[ /·]{{0,3}}{_UNIT_WORD}){{0,3}} *")
_UNIT_START = re.compile(rf"[\d}})\]!%π]|pi\b|[A-Za-z](?= *{_TEXT})")
_BASE = re.compile(r"([0-9A-F.]*\d[0-9A-F]*)_\{?(\d+)\}?")


class Formula(NamedTuple):
    latex: str
    # Also the base of a number, as _8.
    unit: str = ""
    # Whether its parts were joined by "or".
    is_either: bool = False


def words_in(text: str) -> str | None:
    r"""An answer that is only words, or an option's letter, in lower case.

    >>> words_in(r"\text{No solution}."), words_in(r"\textbf{(C)}"), words_in("xy")
    ('no solution', 'c', None)
    """
    bare = " ".join(re.sub(r"\\[()]", "", strip_tex_formatting(text)).strip("$*.{} \n").split())
    if letter := re.fullmatch(r"\(([A-Za-z])\)|([A-Z])", bare):
        return (letter[1] or letter[2]).lower()
    if re.fullmatch(CONSTANTS, bare) or re.search(rf"\b(?:{FUNCTIONS}|pi)\b", bare):
        return None
    is_words = re.fullmatch(r"[^\W\d_]+(?:[ '][^\W\d_]+)*", bare) and (_WORD.search(bare) or "\\text" in text)
    return bare.casefold() if is_words else None


def formula_of(text: str, letters_are_units: bool | None = None) -> Formula | None:
    r"""None for prose, and for what the parser would misread. By default 5 m has a unit, and 5m is a product.

    >>> formula_of("2pi/3 cm"), formula_of("It is 5")
    (Formula(latex='2\\pi /3', unit='cm', is_either=False), None)
    """
    if len(text) > LONGEST:
        return None
    is_either = bool(re.search(r"\bor\b", text))
    text = re.sub(r"(?<=\d)(?:,\\! *|\{,\})(?=\d{3}(?!\d))", "", with_ascii_math(text))
    text = _respelt(strip_tex_formatting(_TEXT_COMMAND.sub(rf"\\text{{{_TEXT}", text)), _BEFORE_UNITS).strip()
    # A prompt's template can leave a second pair of braces in a box.
    if re.fullmatch(r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})++\}", text):
        text = _respelt(text[1:-1], _BEFORE_UNITS).strip()
    if in_base := _BASE.fullmatch(text):
        return Formula(in_base[1], f"_{in_base[2]}")
    values, units = zip(*(_value_and_unit(part, letters_are_units) for part in text.split(",")), strict=True)
    if len(named := set(units) - {""}) > 1:
        return None
    latex = _with_braces(_respelt(",".join(values).translate(str.maketrans(_SIGNS)), _AFTER_UNITS)).strip()
    if not latex or _WORD.search(_COMMAND.sub(" ", latex)) or _MISREAD.search(latex):
        return None
    return Formula(latex, "".join(named), is_either)


def _respelt(text: str, rules: _Rules) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _value_and_unit(text: str, letters_are_units: bool | None) -> tuple[str, str]:
    for start in _UNIT_START.finditer(text):
        value, unit = text[: start.end()], text[start.end() :]
        if _UNIT.fullmatch(unit) and _is_unit(unit, value, letters_are_units):
            return value, " ".join(unit.replace(_TEXT, " ").split())
    return text, ""


def _is_unit(text: str, value: str, letters_are_units: bool | None) -> bool:
    words = re.findall(r"°|[A-Za-z]+", text.replace(".", ""))
    if len(words) > 1 and words[-1] in ("squared", "cubed"):
        words.pop()
    if QUALIFIERS.search(" ".join(words)) or re.fullmatch(f"{CONSTANTS}|e|i", words[0]):
        return False
    if words[0] in ("am", "pm"):
        return ":" in value
    if words[0] == "°":
        return not re.search(FUNCTIONS.removesuffix("|sqrt"), value)
    if text.lstrip().startswith(_TEXT):
        return True
    unknown = [word for word in words if not is_unit_word(word)]
    if unknown:
        is_noun = len(unknown) == 1 and len(unknown[0]) > 2 and _WORD.fullmatch(unknown[0])
        return bool(is_noun and text.startswith(" ") and not re.fullmatch(FUNCTIONS, unknown[0]))
    if all(len(word) < 3 for word in words):
        # Such as the g of \frac12 m g.
        variables = re.sub(rf"{FUNCTIONS}|pi|(?<=\d)e(?=[-+\d])", "", _COMMAND.sub("", value.rpartition("=")[2]))
        if re.search(r"[A-Za-z]", variables) or letters_are_units is False:
            return False
        is_set_off = text.startswith(" ") and not re.search(r"(?:pi|π|\\frac.*)\Z", value)
        return letters_are_units or len(words[0]) > 1 or is_set_off
    return True


def _with_braces(text: str) -> str:
    """sqrt(…) and ^(…) take all up to the bracket that closes theirs."""
    while opening := _OPENS_ARGUMENT.search(text):
        depth = 0
        for place in range(opening.end() - 1, len(text)):
            depth += (text[place] == "(") - (text[place] == ")")
            if not depth:
                break
        else:
            return ""
        text = f"{text[: opening.end() - 1].rstrip()}{{{text[opening.end() : place]}}}{text[place + 1 :]}"
    return text
