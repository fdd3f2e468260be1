"""Every way in which a cell or an option can spell a number."""

import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from evalstats.base import limits
from evalstats.base.cells import is_missing, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped

MULTIPLIERS = {
    "hundred": 10**2,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
    "億": 10**8,
}
# Unicode's normal form would make 102 of 10², and 11/2 of 1½.
_SUPERSCRIPT = re.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]+")
_FRACTION_SIGN = re.compile(r"[¼-¾⅐-⅞]")
_AS_ASCII = str.maketrans("−–‐⁄’٫٬⋅", "---/'.,·")
_FONT = re.compile(
    r"\\(?:boxed|fbox|text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
)
_DEEPEST_FONTS = 3
_TEX = {
    r"\\\\": r"\\",
    r"\\!|\\(?:left|right|displaystyle)(?![a-z])": "",
    r"\\[,;: ]": " ",
    r"\\[dt]frac": r"\frac",
    r"\{,\}": ",",
    r"\^ ?(?:\\circ|\{\\circ\})": "°",
    r"\\times(?![a-z])": "×",
    r"\\cdot(?![a-z])": "·",
    r"\\\$": "$",
    r"\\%": "%",
}
_TEX_FORMATTING = re.compile("|".join(f"({pattern})" for pattern in _TEX))
_TEX_REPLACEMENTS = ["", *_TEX.values()]


def with_ascii_math(text: str) -> str:
    """
    >>> with_ascii_math("１0⁻² − 1½")
    '10^-2 - 1 1/2'
    """
    if text.isascii():
        return text
    text = _FRACTION_SIGN.sub(r" \g<0>", _SUPERSCRIPT.sub(r"^\g<0>", text))
    text = unicodedata.normalize("NFKC", text)
    return re.sub(r"(?<![0-9]) (?= [0-9]⁄)|(?<=-) (?=[0-9]⁄)", "", text).translate(_AS_ASCII)


def strip_tex_formatting(text: str) -> str:
    r"""Without the commands that only choose a font, a size or a space.

    >>> print(strip_tex_formatting(r"\boxed{\dfrac{1}{2}\,\text{m}}"))
    \frac{1}{2} m
    """
    if "\\" not in text and "{" not in text:
        return text
    for _ in range(_DEEPEST_FONTS):
        text = _FONT.sub(r"\1", text)
    return _TEX_FORMATTING.sub(lambda match: _TEX_REPLACEMENTS[match.lastindex or 0], text)


PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?")
# Of text in these characters, float() takes just what PLAIN_NUMBER does.
_NUMBER_CHARACTERS = re.compile(r"[0-9.eE+-]*+")
_DECIMAL_COMMA = re.compile(
    r"\s*[+-]?(?:[0-9]++|[1-9][0-9]{0,2}(?:[. ][0-9]{3})++),[0-9]++(?:[eE][+-]?[0-9]+)?\s*%?\s*"
)
_MAYBE_THOUSANDS = re.compile(r"\s*[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}\s*")
_CURRENCY = r"(?:(?:us|[acr])?\\?\$|[€£¥₹₩₽₺₪฿]|usd|eur|gbp|jpy|cny|inr|chf|cad|aud)"
_CURRENCY_CODES = {
    "$": "usd cad aud r$",
    "us$": "usd",
    "a$": "aud",
    "c$": "cad",
    "€": "eur",
    "£": "gbp",
    "¥": "jpy cny",
    "₹": "inr",
}
_AMOUNT = re.compile(
    rf"(?P<sign>[+-]?)(?P<before>{_CURRENCY} ?)?(?P<inner_sign>-?)(?P<size>[0-9.].*?)(?P<after> ?{_CURRENCY})?"
)
# By threes, or as in India.
_GROUPED = re.compile(
    r"[+-]?[1-9](?:[0-9]{0,2}([, '’])[0-9]{3}(?:\1[0-9]{3})*|[0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+")
_UNSIGNED = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?")
_FRACTION = re.compile(r"(?:([0-9]+) )?([0-9]+) ?/ ?([0-9]+)")
_TEX_FRACTION = re.compile(r"\\frac\{(-?[0-9]+)\}\{([0-9]+)\}")
_BEFORE_FRACTION = re.compile(r"(?<=[0-9])(?=\\frac)")
# A factorial, and a decimal that goes on.
_NO_PUNCTUATION = re.compile(r"!|\.[0-9]++\.\.")
_POWER = re.compile(r"(?:(.+?) ?[×x·*] ?(?=10\^))?([0-9]+)\^[{(]?([-+]?[0-9]{1,2})[})]?")
_MULTIPLIED = re.compile(rf"(.+?) ?({'|'.join(MULTIPLIERS)})")
# Squares and cubes of anything larger overflow.
LARGEST = 1e100
_LONGEST_NUMBER = 64


def number_of(cell: Any) -> float | None:
    """The finite number that a cell holds or plainly spells; true is not one."""
    if isinstance(cell, str):
        text = cell.strip().replace("−", "-")
        cell = float(text) if PLAIN_NUMBER.fullmatch(text) else None
    return float(cell) if type(cell) in (int, float) and -LARGEST < cell < LARGEST else None


def numbers_of(cells: list[Any]) -> list[float] | None:
    """`number_of` for a whole column at once; None unless every cell plainly is a number.

    >>> numbers_of([1, 0.5]), numbers_of(["1e3", ".5"]), numbers_of(["1_0"]), numbers_of([1, True])
    ([1.0, 0.5], [1000.0, 0.5], None, None)
    """
    types = set(map(type, cells))
    if not types <= {int, float} and not (types == {str} and _NUMBER_CHARACTERS.fullmatch("".join(cells))):
        return None
    try:
        numbers = cells if types == {float} else list(map(float, cells))
    except (ValueError, OverflowError):
        return None
    # A NaN fails this too.
    return numbers if sum(map(abs, numbers)) < LARGEST else None


def number_in(cell: Any, *, takes_percent: bool = False) -> float | None:
    """A cell's number, also as a model, a keyboard or a spreadsheet may format it.

    >>> [number_in(cell) for cell in ("**4**", "３.５", "4,0", "1,250.5", "1,250", "10²", "85%")]
    [4.0, 3.5, 4.0, 1250.5, None, None, None]
    >>> number_in("85%", takes_percent=True)
    0.85
    """
    number = number_of(cell)
    if number is not None or not isinstance(cell, str) or len(cell.strip()) > _LONGEST_NUMBER:
        return number
    # Normalising would turn a superscript into a plain digit.
    if any(character.isdigit() and not character.isdecimal() for character in cell):
        return None
    text, scale = normalised(cell), 1
    if takes_percent and text.endswith("%"):
        text, scale = text[:-1], 100
    if not ambiguous_separator(text):
        text = _ungrouped(text) or with_decimal_point(text) or text
    number = number_of(text)
    return None if number is None else number / scale


def _ungrouped(text: str) -> str | None:
    return re.sub(r"[, '’]", "", text) if _GROUPED.fullmatch(text) else None


def amount_in(cell: Any) -> float | None:
    """The number in an amount as people write one. A whole number is an int, so that no digit of a long one is lost.

    >>> [amount_in(cell) for cell in ("$31.00", "45,000", "-1 1/2", "1.250,50 €", "2.5 × 10³", "3,5", "5 km")]
    [31, 45000, -1.5, 1250.5, 2500, None, None]
    """
    text = text_of(cell).strip()
    if len(text) > _LONGEST_NUMBER or _NO_PUNCTUATION.search(text := strip_tex_formatting(with_ascii_math(text))):
        return None
    match = _AMOUNT.fullmatch(normalised(_TEX_FRACTION.sub(r"\1/\2", _BEFORE_FRACTION.sub(" ", text))))
    if not match or (match["sign"] and match["inner_sign"]):
        return None
    digits, is_money = match["size"], bool(match["before"] or match["after"])
    # Those who write the euro after an amount separate its thousands with points.
    has_euro_after = (match["after"] or "").strip() in ("€", "eur")
    if is_money and _GROUPED_BY_POINTS.fullmatch(digits) and (has_euro_after or digits.count(".") > 1):
        digits = digits.replace(".", "")
    size = _size_of(digits, is_money)
    if size is None or size >= LARGEST:
        return None
    amount = -size if "-" in (match["sign"], match["inner_sign"]) else size
    return int(amount) if amount.denominator == 1 else float(amount)


def currencies_differ(one: str, other: str) -> bool:
    """Whether two amounts each name a currency, and it can't be the same one.

    >>> currencies_differ("¥1", "$1"), currencies_differ("1 USD", "$1"), currencies_differ("1", "$1")
    (True, False, False)
    """
    signs = [re.search(_CURRENCY, normalised(text).replace("\\", "")) for text in (one, other)]
    meanings = [set(_CURRENCY_CODES.get(sign[0], sign[0]).split()) for sign in signs if sign]
    return len(meanings) == 2 and meanings[0].isdisjoint(meanings[1])


def _size_of(text: str, is_money: bool) -> Fraction | None:
    if multiplied := _MULTIPLIED.fullmatch(text):
        size = _size_of(multiplied[1], is_money)
        return size and size * MULTIPLIERS[multiplied[2]]
    if power := _POWER.fullmatch(text):
        size, base = _size_of(power[1] or "1", is_money), Fraction(power[2])
        return size * base ** int(power[3]) if size is not None and base else None
    if fraction := _FRACTION.fullmatch(text):
        whole, numerator, denominator = map(int, fraction.groups("0"))
        return whole + Fraction(numerator, denominator) if denominator else None
    if digits := _ungrouped(text):
        text = digits
    elif is_money or "." in text:
        # A bare 3,5 could as well be two numbers.
        text = with_decimal_point(text) or text
    return Fraction(text) if _UNSIGNED.fullmatch(text) else None


def number_or_text(cell: Any, *, takes_percent: bool = False) -> float | str | None:
    """A score's number, else its normalised text; None when it is missing."""
    number = number_in(cell, takes_percent=takes_percent)
    if number is not None or is_missing(cell):
        return number
    text = normalised(text_of(cell))
    return None if text == "nan" else clipped(text, 200)


def verdict_or_number(value: Any) -> float | None:
    """With true as 1 and false as 0, so that a column which mixes true with 0.5 is of one type."""
    if isinstance(value, bool | str) and text_of(value).lower() in ("true", "false"):
        return float(text_of(value).lower() == "true")
    return number_of(value)


def with_decimal_point(text: str) -> str | None:
    """A number that has a decimal comma, rewritten with a point.

    >>> with_decimal_point("1.250,5"), with_decimal_point("1.5")
    ('1250.5', None)
    """
    return re.sub(r"[. ]", "", text).replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else None


def ambiguous_separator(text: str) -> str | None:
    """The mark in 1,250 or 1.250, which could be a decimal one or separate thousands."""
    match = _MAYBE_THOUSANDS.fullmatch(text)
    return match[1] if match else None


def count_of(cell: Any) -> int:
    """How many items a row stands for."""
    if isinstance(cell, str) and ambiguous_separator(cell) == ".":
        raise InputError(f"the count {cell} is ambiguous", "Save counts without thousands separators.")
    number = number_of(cell)
    if number is None or number < 0 or number >= limits.ITEMS or not number.is_integer():
        cause = f"the count is {text_of(cell)[:40] or 'missing'}"
        raise InputError(cause, "--count takes whole numbers of items, without separators. For weights, use --weight.")
    return int(number)


_OPERATORS: dict[str, Callable[[Any, float], Any]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_COMPARISON = re.compile(r"(>=|<=|==|!=|>|<|=)([^<>=]*)\Z")


class Inequality(NamedTuple):
    name: str
    operator: str
    threshold: float
    is_percentage: bool


def inequality_in(expression: str) -> Inequality | None:
    """
    >>> inequality_in("recall >= 95%")
    Inequality(name='recall', operator='>=', threshold=0.95, is_percentage=True)
    """
    match = _COMPARISON.search(expression)
    if not match:
        return None
    name, number = expression[: match.start()].strip(), match[2].strip()
    threshold, is_percentage = number_of(number.removesuffix("%")), number.endswith("%")
    if threshold is None or not name:
        return None
    return Inequality(name, match[1], threshold / 100 if is_percentage else threshold, is_percentage)


def satisfies(value: Any, operator: str, threshold: float) -> Any:
    """For a number, or for each of an array."""
    gap = value - threshold
    # 0.85 - 0.75 is 0.1 to whoever wrote the condition.
    is_off_the_edge = abs(gap) > max(1e-12 * abs(threshold), 1e-15)
    return _OPERATORS[operator](gap * is_off_the_edge, 0)
