"""Where a reply's prose has numbers, and what each is: a whole quantity, or nothing."""

import re
import unicodedata

from evalstats.base.cells import text_of
from evalstats.base.choosing import Candidate, Standing
from evalstats.base.notation import MULTIPLIERS, without_tex_dress, written_out
from evalstats.base.numbers import amount_in

# Those that may touch the digits, or have a power of their own.
_UNITS = (
    r"[kcmnμ]?m|[kmμ]?g|[mnμ]?s|[mcd]?[lL]|h|hrs?|mins?|secs?|in|ft|yd|mi|mph|kph|lbs?|oz|[kMG]?(?:Hz|W|Wh|J|Pa)|[KMGT]B"
    r"|[NVKΩ]|px|st|nd|rd|th|units?|inch(?:es)?|feet|yards?|miles?|(?:centi|kilo|milli)?met(?:er|re)s?"
)
_CURRENCIES = r"[$€£¥₹₩₽₺₪฿¢]|\b[A-Z]{1,2}(?=\$)|\b(?:USD|EUR|GBP|INR|CHF|JPY|RMB|RM|Rp|Rs\.?)(?=[0-9])"
# Each is replaced in turn, which leaves the digits beside what really touches them.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"<<[^<>\n]{1,80}>>|\\\\(?=\s|\Z)|(?m:^> )|(?<!\w)__(?=[-0-9])|(?<=[0-9])__(?!\w)", ""),
        # "$18!" is money, but where a second $ closes a formula, "$5!$" is a factorial.
        (r"([$€£][0-9][0-9.,]*+)!(?![^$\n]{0,200}+\$(?![0-9]))", r"\1."),
        (r"(?<=[0-9]) ?(?:千米|千克|公里)", " km"),
        (r"(?<=[0-9]) (?=[kMB]\b)", ""),
        (r"(?<=[$€£])([0-9][0-9.,]*+) ?m\b", r"\1M"),
        (r"(?<=[0-9])\*\*(?=[0-9])", "^"),
        (r"(?<=[\w)])(?:\*| \* )(?=[\w(\\])", "×"),
        (rf"""(?<![0-9])(?:{_CURRENCIES}|[*`"“”«»]|\\[()\[\]]|</?[a-z_]{{1,20}}>)++""", ""),
        (rf"""(?:{_CURRENCIES}|[*`"“”«»]|\\[)\]]|</(?!su[pb])[a-z_]{{1,20}}>)++(?![0-9])""", ""),
        (rf"(?<![A-Za-z\\])({_UNITS}) ?\^(?:-?[1-3]|\{{-?[1-3]\}})(?![0-9])", r"\1"),
        (r"\b([ck]?m)[23]\b", r"\1"),
        (r"(?<=[0-9]) out of (?=[0-9])", "/"),
        (r"(?:\b[Nn]egative |[负負]|マイナス|零下|마이너스 ?|영하 ?)(?=[0-9])", "-"),
    )
]
_DIGITS = r"(?:[0-9]{1,3}(?:[ ][0-9]{3}(?![0-9]))++|[0-9]++|(?<![.\w])\.[0-9]++)(?:[.,:/'][0-9]++)*+"
_EXPONENT = r"\^(?:[-+]?[0-9]++|\{[-+]?[0-9]++\}|\([-+]?[0-9]++\))"
_QUANTITY = re.compile(
    rf"""(?=[-+0-9.\\]) (?:(?<![0-9A-Za-z)\]}}%°])[-+])?
    (?: (?:[0-9]++[ ]?)?\\frac\{{-?[0-9]++\}}\{{[0-9]++\}}
      | [0-9]++[ ][0-9]/[0-9]{{1,2}}+(?![0-9/])  # 1 1/2
      | {_DIGITS} (?:[eE][+-]?[0-9]++ | (?:[ ]?[×x·][ ]?10)?{_EXPONENT})?
    ) (?P<multiplier>[ ]?(?i:{"|".join(MULTIPLIERS)})(?![a-z]))?""",
    re.VERBOSE,
)
# As in H2O and GPT-4, which are names.
_NAME_BEFORE = re.compile(r"(?<![0-9\\A-Za-z])(?:[A-Z][A-Za-z0-9]*+|[A-Z]{2,}-)\Z")
# Where a point is followed by three digits and a word such as this, it may part thousands.
_GROUPED_BY_POINTS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3} (?:Euro|euros|reais|pesos|đồng|rupiah)\b")

# Prose, in any script. One Latin or Greek letter could be a variable.
_WORD = r"(?:[A-Za-zÀ-ÖØ-öø-ɏ]{2}|[Ͱ-Ͽ]{2}|[Ѐ-ᓿḀ-ỿ぀-ヿ㐀-鿿가-힯☀-➿🌀-🫿])"
_LEADS_ON = r"[-=]>|(?<![<>!])=|[≈~→⇒⟹∴]|\\(?:approx|q?quad|[Rr]ightarrow|implies|therefore)"
_HARMLESS_BEFORE = re.compile(
    rf"(?:\A|\n *+(?:[-+•] )?|{_WORD}|\b[aàáeéèoy] |['’]s "
    rf"|[.,:;!?。、—%°#]|[)\]0-9|] |{_LEADS_ON}) *+['‘(\[「【]*+ *+\Z"
)
_HARMLESS_AFTER = re.compile(
    rf"""(?:(?:{_UNITS})(?![A-Za-z0-9]) | [ ]?(?:%|°[CF]?) | (?![A-Za-z])) ['’]? (?:[ ]*+[)\]」】]++)?+
    (?: [ ]*+(?:\Z | [\r\n.,;:?。、—=≈}}] | {_WORD} | \([A-Za-z]{{2}})
      | [ ]++(?:[A-Za-zΩ](?![ ]?[-+^=(\\])(?<![xyzni])|[0-9|\#]|[àáéè]|\(|[-–][ ]{_WORD})
      | [-/]{_WORD} | /[hs]\b )""",
    re.VERBOSE,
)
# Words are harmless but for these, which no list of harmless ones could do without.
_SIZES = (
    r"hundred|thousand|[mb]il+i?[oóõaj]|trill|(?:mil|mille|mio|mln|bn)\b|tausend|dozen|lakh|crore|тыс|млн|млрд|милли"
    r"|triệu|tỷ|nghìn|ngàn|juta|ribu|mily|bin\b|mrd|mld|tys"
    r"|[十百千万萬亿億兆백천만억]|हज़?ार|लाख|करोड़?|ملا?ي|ألف|آلاف|ล้าน|พัน|หมื่น|แสน"
)
_FUNCTIONS = r"sqrt|log|ln|exp|sin|cos|tan|mod|pi"
_PARTS = (
    r"hours?|hrs?|h|minutes?|mins?|days?|years?|feet|foot|ft|pounds?|lbs?|dollars?|kg|km"
    r"|stunden?|horas?|heures?|小时|時間"
)
_CHANGES_BEFORE = re.compile(
    rf"""(?: \b(?:minus|plus|times|root[ ]of|power[ ]of|half[ ]of|divided[ ]by|menos?|moins|минус|{_FUNCTIONS})
      | 分[之の] | 분의 | 根号 | [0-9][ ]?的 | between[ ][0-9.]++[ ]and | [0-9][ ]: | [0-9][ ]to[ ]the
      | \\(?!approx|q?quad|rightarrow|implies|therefore)[a-z]++
      | [0-9][ ]?(?:{_SIZES})[a-z]* | [0-9][ ]?(?:{_PARTS})(?:,|[ ](?:and|und|et|y))?
      | [0-9]%?[ ](?:or|over) | (?<!from[ ])\b[0-9.]++[ ]to
    )[ ]*+[(\[]*+\Z
    | (?:[a-z]|[0-9][(\[]|[0-9][ ]\[)[(\[]*+\Z | (?:\A|[=:(\[,])[ ]?-?(?:[0-9./]++|\\[a-z]++),[ ]\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_CHANGES_AFTER = re.compile(
    rf" ?(?:{_SIZES}|(?:squared|cubed|factorial|and an? (?:half|third|quarter)|thirds|fifths|th power"
    rf"|(?:degrees |°[CF]? )?below zero|{_FUNCTIONS})\b|分[之の]|분의|次方|半|\.\.|\.\\|\.\()",
    re.IGNORECASE,
)
# A further number that is part of the same answer, as in "3 or 4" and "2 hours 30 minutes".
_GOES_ON = re.compile(
    rf"""%?(?: ,?[ ](?:or|and)(?:[ ](?:maybe|possibly|perhaps))? | [ ](?:to|over|plus|minus|times|divided[ ]by|:)
      | , | [ ]to[ ]the(?:[ ]power[ ]of)? | [ ]?(?:{_PARTS})(?:,|[ ](?:and|und|et|y))? | [ ]?的 | (?=[ ])
    )[ ]?-?[0-9] | ,[ ]*+(?:\\frac|\\sqrt|\\pi|\\infty|[a-z][ ]?=)""",
    re.VERBOSE | re.IGNORECASE,
)
# How much of the text on each side is looked at, and how much is shown.
_CONTEXT, _SHOWN = 40, 12


def respelt(text: str) -> str:
    r"""With the digits beside what really touches them.

    >>> respelt(r"So **\$７\,250**.")
    'So 7 250.'
    """
    text = without_tex_dress(written_out(text))
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def quantities_in(text: str) -> list[re.Match[str]]:
    """Of text that has been respelt."""
    return [match for match in _QUANTITY.finditer(text) if not _is_in_a_name(match)]


def text_before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - _CONTEXT, 0) : match.start()]


def text_after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _CONTEXT]


def _is_in_a_name(match: re.Match[str]) -> bool:
    before = text_before(match)
    name = _NAME_BEFORE.search(before) if match[0][0].isdecimal() and not before.endswith(" ") else None
    # A currency's code looks the same, as in NOK250.
    return bool(name) and not (name and re.fullmatch("[A-Z]{3}", name[0]) and len(match[0]) > 1)


def candidate_of(match: re.Match[str], standing: Standing) -> Candidate:
    """One that can't be told from what touches it isn't clear. A percentage keeps its sign."""
    before, after = text_before(match), text_after(match)
    is_harmless = _HARMLESS_BEFORE.search(before) and _HARMLESS_AFTER.match(after)
    is_changed = (
        _CHANGES_BEFORE.search(before)
        or _CHANGES_AFTER.match(after)
        or _GOES_ON.match(after)
        or _GROUPED_BY_POINTS.match(match[0] + after)
    )
    if is_harmless and not is_changed and (number := _plain(match)):
        return Candidate(number + ("%" if after.startswith(("%", " %")) else ""), standing)
    return Candidate(f"{before[-_SHOWN:]}{match[0]}{after[:_SHOWN]}", standing, is_clear=False)


def _plain(match: re.Match[str]) -> str | None:
    """As every kind can read it. A fraction, a time and 3,5 stay as they are, for gold that is written so."""
    text = re.sub(r" ?\\frac\{(-?[0-9]+)\}\{([0-9]+)\}", r" \1/\2", match[0]).replace("- ", "-").lstrip(" +")
    if re.fullmatch(r"-?[0-9]+(?:,[0-9]{1,2}|(?::[0-9]+)+)", text):
        return text
    if (amount := amount_in(text)) is None:
        return None
    if match["multiplier"] or "^" in text or re.search(r",(?![0-9]{3}\b|[0-9]{2},)|\..*,", text):
        return text_of(amount)
    return text if "/" in text else re.sub(r"[, ']", "", text)
