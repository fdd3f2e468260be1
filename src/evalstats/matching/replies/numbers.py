"""The numbers in a reply's prose, and which of them could be its answer or its rating."""

import re
import unicodedata

from evalstats.base.cells import text_of
from evalstats.base.choosing import Candidate, Standing
from evalstats.base.numbers import MULTIPLIERS, amount_in, strip_tex_formatting, with_ascii_math
from evalstats.matching.replies.finders import HEADING, MARKER, boxed_answers, follows_a_doubt, text_before

# Those that may touch the digits, or have a power of their own.
_UNITS = (
    r"[kcmnμ]?m|[kmμ]?g|[mnμ]?s|[mcd]?[lL]|h|hrs?|mins?|secs?|in|ft|yd|mi|mph|kph|lbs?|oz|[kMG]?(?:Hz|W|Wh|J|Pa)|[KMGT]B"
    r"|[NVKΩ]|px|st|nd|rd|th|units?|inch(?:es)?|feet|yards?|miles?|(?:centi|kilo|milli)?met(?:er|re)s?"
)
_CURRENCIES = r"[$€£¥₹₩₽₺₪฿¢]|\b[A-Z]{1,2}(?=\$)|\b(?:USD|EUR|GBP|INR|CHF|JPY|RMB|RM|Rp|Rs\.?)(?=[0-9])"
# Each is replaced in turn, which leaves the digits beside what really touches them.
_SIMPLIFICATIONS = [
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
# How much of the text after a number is looked at, and how much of each side is shown.
_CONTEXT, _SHOWN = 40, 12


Quantity = re.Match[str]


def _simplified(text: str) -> str:
    r"""With the digits beside what really touches them.

    >>> _simplified(r"So **\$７\,250**.")
    'So 7 250.'
    """
    text = strip_tex_formatting(with_ascii_math(text))
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    for pattern, replacement in _SIMPLIFICATIONS:
        text = pattern.sub(replacement, text)
    return text


def _quantities_in(text: str) -> list[Quantity]:
    """Of text that has been simplified."""
    return [match for match in _QUANTITY.finditer(text) if not _is_in_a_name(match)]


def _text_after(match: Quantity) -> str:
    return match.string[match.end() : match.end() + _CONTEXT]


def _is_in_a_name(match: Quantity) -> bool:
    before = text_before(match)
    name = _NAME_BEFORE.search(before) if match[0][0].isdecimal() and not before.endswith(" ") else None
    # A currency's code looks the same, as in NOK250.
    return name is not None and not (re.fullmatch("[A-Z]{3}", name[0]) and len(match[0]) > 1)


def _candidate_of(match: Quantity, standing: Standing) -> Candidate:
    """One that can't be told from what touches it isn't clear. A percentage keeps its sign."""
    before, after = text_before(match), _text_after(match)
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


def _plain(match: Quantity) -> str | None:
    """As every kind can read it. A fraction, a time and 3,5 stay as they are, for gold that is written so."""
    text = re.sub(r" ?\\frac\{(-?[0-9]+)\}\{([0-9]+)\}", r" \1/\2", match[0]).replace("- ", "-").lstrip(" +")
    if re.fullmatch(r"-?[0-9]+(?:,[0-9]{1,2}|(?::[0-9]+)+)", text):
        return text
    if (amount := amount_in(text)) is None:
        return None
    if match["multiplier"] or "^" in text or re.search(r",(?![0-9]{3}\b|[0-9]{2},)|\..*,", text):
        return text_of(amount)
    return text if "/" in text else re.sub(r"[, ']", "", text)


_ANSWER_TAG = re.compile(r"<(?:answer|final_answer|score|rating|grade)>|\[(?:RESULT|SCORE)\]:?|(?=\[\[[0-9])", re.I)
_LIST_NUMBER = re.compile(r"^[ #]*+(?:Step )?([0-9]{1,2})[.):] (?=\S)", re.MULTILINE)
# What may stand between a marker and its number.
_LEAD_IN = r"[\s(\['~≈]*+(?:(?:about|approximately|roughly|around|exactly|therefore|an?) |[a-z] ?= ?)?"
# With words after its number, #### begins a heading.
_HASHES = r"#### ?(?=[-0-9][^\s]*+(?: [a-z]++)?[ .]*+$)"
_MARKER = re.compile(rf"(?:(?<![a-z])(?:{MARKER})|{HEADING}|{_HASHES}){_LEAD_IN}", re.IGNORECASE | re.MULTILINE)
_DOUBT_AFTER = re.compile(r" ?\?| is (?:not|wrong|incorrect)\b| (?:would|means|indicates|requires|is reserved)\b")
_DECLINED = re.compile(r"(?:n/a|none|unknown|undefined)[ .]*+$", re.IGNORECASE | re.MULTILINE)
# Numbers in words aren't read, but no number beside one may stand in for it.
_IN_WORDS = (
    r"(?:(?:minus|negative) )?\b(?:zero|one(?! (?:of|that|which)\b)|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -][a-z]++)?"
    r"|(?:an? )?(?:half|dozen|hundred|thousand|million))\b"
)
_NUMBER_IN_WORDS = re.compile(rf"{_IN_WORDS}|[零〇二两兩三四五六七八九十百]++(?![\u3400-\u9fff]{{3}})", re.IGNORECASE)
_YIELDS = r"(?:\b(?:is|are|makes?|gives?|leaves?|equals?|totals?|costs?|gets?|so|total of)|=) "
_RESULT_IN_WORDS = re.compile(rf"{_YIELDS}{_IN_WORDS}", re.IGNORECASE)
_ANSWER_IN_WORDS = re.compile(rf"(?:\A\s*+|{_YIELDS}){_IN_WORDS}(?:[.,:;!\n]| \(| because| since)", re.IGNORECASE)
# After a marked number, these make it one of several, or the start of a sum: "2 apples and 3 pears make 5".
_NO_REASON = r"(?!\. |\b(?:because|since|as|which|that|where|when|if)\b)"
_WORKS_ON = re.compile(
    rf"%? {_NO_REASON}(?:[a-z]++(?: [a-z]++)??(?:,|,? (?:and|or|plus|minus|times|less|[+×])) "
    rf"|(?:{_NO_REASON}[^\n;:(]){{0,80}}?{_YIELDS})(?:[0-9]|{_IN_WORDS})",
    re.IGNORECASE,
)

_NOTHING_BEFORE = re.compile(r"[\s#(\[]*+")
_ALONE = r" ?%?[ .)\]]*+(?:[\r\n]|\Z)(?!\s*+-?[0-9.]++ *+(?:[\r\n]|\Z))"
_OPENS_AN_ANSWER = re.compile(rf"{_ALONE}|%?(?:\. [A-Z]|,? (?:because|since)\b| is the (?:\w++ )?answer)")
_OPENS_A_RATING = re.compile(
    rf"{_ALONE}|(?: stars?| points?)?[)\]]*+(?:[.,:;] | ?[-—|] | \(| because\b|\s*?\n)(?![\s(]*+[0-9.]++\s*+\Z)"
)

# From a number to the end of the sum that it begins, as in "3 bags + 4 bags = ".
_REST_OF_A_SUM = re.compile(r"(?:(?!, |\. |[a-z0-9] \([0-9a-z]|because|since| as )[^\n;:=]){0,80}+= *+")
_BEGINS_A_SENTENCE = re.compile(r"(?: [a-z]++){3}")
_AFTER_EQUALS = re.compile(r"[=≈] *+\Z")
# A number after these is a circumstance or an alternative, and no result: "18 eggs in 7 days".
_ASIDE = re.compile(
    r"(?:\b(?:in|after|for|over|per|all|each|every|from|at|on|with|within|than|during|across|among|the|those|these"
    r"|and|or|but|not|maybe|possibly|perhaps|step|page|confidence:?|time:|(?:might|could|may)(?: also)? be) "
    r"|[0-9]\s*?\n|[\w.] \((?:[a-z]++ )*+)\Z",
    re.IGNORECASE,
)
_CONFIDENCE = re.compile(r" ?% (?:sure|certain|confiden)")
_CHECK = re.compile(r"\n *+(?:Check|Verif\w++|Double-check):.*+")
_SENTENCE_END = re.compile(r"[.!?] |[\n。]")

_RATING_NAMES = r"rating|score|grade|rated|评分|評分|得分|分数|評価|점수|puntuación|calificación|nota|bewertung|оценка"
# "The answer is 4" is about the answer that is being rated.
_RATING_MARKER = re.compile(
    rf"(?:(?<![a-z])(?:(?:{_RATING_NAMES}|overall)'? ?(?:[:=]|is:?|would be|[为是は]|(?=\n))|(?:answer|verdict)'? ?:)"
    rf"|{_HASHES}){_LEAD_IN}",
    re.IGNORECASE | re.MULTILINE,
)
# "Clarity score: 7" may be one of several scores.
_OF_AN_ASPECT = re.compile(
    r"\b(?!(?:overall|final|total|average|my|the|so|thus|therefore|hence|its|revised|corrected)[ _])[a-z]++[ _]\Z",
    re.IGNORECASE,
)
_AWARDED = re.compile(
    rf"\b(?:(?:{_RATING_NAMES})(?: of|:| is)?|(?:rate|score|grade|give|giving|gave|award|assign)s?(?: [a-z]++){{0,3}}"
    r"|deserves|earns|gets|merits|scores)(?: as)?(?: an?)?(?: solid| strong)? \Z",
    re.IGNORECASE,
)
_WITHHELD = re.compile(
    r"(?:\b(?:not|cannot|never|than|to (?:get|earn|reach|be)|for an?|short of|instead of)|n't)\b(?: [a-z]++){0,5} \Z",
    re.IGNORECASE,
)
_END_NAME = r"(?:[ ]\([a-z ]{1,20}\))?"
# Where a reply describes its scale. The group that takes part is the top.
_SCALE = re.compile(
    rf"""(?:on[ ](?:an?|the)[ ])?(?:
        scale[ ](?:of[ ]|from[ ])?[0-9]{_END_NAME}[ ]?(?:-|to)[ ]?([0-9]{{1,3}}){_END_NAME}
      | \b[01][ ]?(?:-|to|-to-)[ ]?([0-9]{{1,3}})[ ]scale | \b([0-9]{{1,3}})-point[ ]scale
      | (?<=\()(?:[01][ ]?(?:-|to)[ ]?|out[ ]of[ ])([0-9]{{1,3}})(?=\)) | (?<![0-9][ ])out[ ]of[ ]([0-9]{{1,3}})\b
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_LEGEND = re.compile(
    r"\b[0-9]{1,3} (?:is|being|=) (?:the )?(?:best|worst|highest|lowest|perfect|max\w*+|min\w*+)\b", re.IGNORECASE
)
_OVER = re.compile(
    r"(?<=[0-9])(?:\]\])?(?: stars?| points?)?(?: ?/ ?| out of (?:a possible )?| of (?=[0-9]++(?! [a-z])))(?=[0-9])",
    re.I,
)
_EXCLAIMED = re.compile(r"(?<=[0-9])!++")
_DASHED = re.compile(r"(?<=[0-9]) - (?=[^\W\d])|(?:(?<=score)|(?<=rating)) - ", re.IGNORECASE)
# "2 errors" counts something, and "step 2" names something.
_COUNTS = re.compile(
    r"[ -](?!(?:stars?|points?|because|since|as|for|due|given|overall|on|in|and|but|or|to|with|here|is|seems|rating"
    r"|score)\b)[a-z]|st\b|nd\b|rd\b|th\b|[个個处處条條]"
)
_PLURAL = re.compile(r" (?!stars|points)[a-z]{2,}s\b")
_NAMES = re.compile(
    r"\b(?:step|line|item|point|question|response|answer|assistant|option|model|criterion|paragraph|section|sentence"
    r"|test|error|code|version|page|source|figure|table|python|confidence"
    r"|(?:correct|right) answer(?: is)?|deduct|loses?|lost|minus):? #?\Z|[a-z] \[\Z",
    re.IGNORECASE,
)


def numbers_in(text: str) -> list[Candidate]:
    """
    >>> [(found.value, found.standing.name) for found in numbers_in("3 boxes at $4 make 3 * 4 = 12 dollars.")]
    [('12', 'IMPLIED')]
    """
    text = _prepared(text)
    quantities = _quantities_in(text)
    stated = _opening(quantities, _OPENS_AN_ANSWER) + _marked(text, quantities, _MARKER)
    if _CHECK.search(text):
        quantities = _quantities_in(_CHECK.sub("", text))
    if stated or not quantities:
        return stated
    result = _result_of(quantities)
    is_worked_out = result is not None and any(map(_follows_equals, quantities))
    if in_words := _answer_in_words(quantities[-1], is_worked_out):
        return [Candidate(in_words[0], Standing.IMPLIED, is_clear=False)]
    if result and is_worked_out:
        return [_candidate_of(result, Standing.IMPLIED)]
    # Only the ends can be picked, and a long reply has hundreds between them.
    first, last = quantities[0], quantities[-1]
    rival = next((quantity for quantity in quantities if quantity[0] != last[0]), last)
    return [
        _candidate_of(quantity, Standing.IMPLIED if quantity is result else Standing.MENTIONED)
        for quantity in dict.fromkeys([first, first if rival is last else rival, last])
    ]


def ratings_in(text: str) -> list[Candidate]:
    """Each with the top of the scale, where the reply names that.

    >>> [found.value for found in ratings_in("It has 2 flaws. On a scale of 1 to 10, I give it 7.")]
    ['7/10']
    """
    text = _DASHED.sub(": ", _EXCLAIMED.sub(".", _OVER.sub("/", _prepared(text))))
    tops = {top for scale in _SCALE.findall(text) for top in scale if top}
    text = _LEGEND.sub("", _SCALE.sub("", text)).replace(" ()", "")
    quantities = _quantities_in(text)
    found = _opening(quantities, _OPENS_A_RATING) + _marked(text, quantities, _RATING_MARKER, are_ratings=True)
    found = found or [
        _candidate_of(quantity, standing) for quantity in quantities if (standing := _as_rating(quantity))
    ]
    return [_out_of(rating, min(tops)) for rating in found] if len(tops) == 1 else found


def _out_of(rating: Candidate, top: str) -> Candidate:
    is_bare = rating.value[-1:].isdecimal() and "/" not in rating.value
    return rating._replace(value=f"{rating.value}/{top}") if is_bare else rating


def _prepared(text: str) -> str:
    """Simplified, with boxes and tags as markers, and without the numbers of a list's entries."""
    pieces, position = [], 0
    for box in boxed_answers(text):
        pieces += [text[position : box.start], "\nAnswer: ", box.content]
        position = box.end
    text = _simplified(_ANSWER_TAG.sub("\nAnswer: ", "".join(pieces) + text[position:]))
    numbers = [entry[1] for entry in _LIST_NUMBER.finditer(text)]
    if "1" not in numbers or "2" not in numbers:
        return text
    # An opening "4. " before a list is the answer.
    return _LIST_NUMBER.sub(lambda entry: "" if entry.start() or entry[1] == "1" else entry[0], text)


def _opening(quantities: list[Quantity], then: re.Pattern[str]) -> list[Candidate]:
    first = quantities[0] if quantities else None
    if first and _NOTHING_BEFORE.fullmatch(first.string, 0, first.start()) and then.match(first.string, first.end()):
        return [_candidate_of(first, Standing.OPENING)]
    return []


def _marked(
    text: str, quantities: list[Quantity], markers: re.Pattern[str], are_ratings: bool = False
) -> list[Candidate]:
    starting_at, found = {quantity.start(): quantity for quantity in quantities}, []
    for marker in markers.finditer(text):
        if follows_a_doubt(marker) or (are_ratings and _OF_AN_ASPECT.search(text_before(marker))):
            continue
        if unread := _DECLINED.match(text, marker.end()) or _stated_in_words(marker):
            found.append(Candidate(marker[0] + unread[0], Standing.MARKED, is_clear=False))
        quantity = starting_at.get(marker.end())
        if not quantity or _DOUBT_AFTER.match(_text_after(quantity)):
            continue
        # "Answer: 16 eggs are laid..." begins the working.
        begins_working = (
            ":" in marker[0] and quantity is not quantities[-1] and _BEGINS_A_SENTENCE.match(_text_after(quantity))
        )
        if _PLURAL.match(_text_after(quantity)) if are_ratings else begins_working:
            continue
        quantity = _end_of_sum(quantity, starting_at)
        if not are_ratings and (working := _WORKS_ON.match(text, quantity.end())):
            found.append(Candidate(quantity[0] + working[0], Standing.MARKED, is_clear=False))
        else:
            found.append(_candidate_of(quantity, Standing.MARKED))
    return found


def _stated_in_words(marker: re.Match[str]) -> re.Match[str] | None:
    """Not where the words begin the working, as in "Answer: Three boxes of six make 18"."""
    words = _NUMBER_IN_WORDS.match(marker.string, marker.end())
    begins_working = words and ":" in marker[0] and _BEGINS_A_SENTENCE.match(marker.string, words.end())
    return None if begins_working else words


def _answer_in_words(last: Quantity, is_worked_out: bool) -> re.Match[str] | None:
    """With nothing stated: a number in words that is likelier to be the answer than the last one in digits."""
    text = last.string
    if (later := _RESULT_IN_WORDS.search(text, last.end())) or is_worked_out:
        return later
    return (_NUMBER_IN_WORDS if _ASIDE.search(text_before(last)) else _ANSWER_IN_WORDS).search(text)


def _end_of_sum(quantity: Quantity, starting_at: dict[int, Quantity]) -> Quantity:
    while (rest := _REST_OF_A_SUM.match(quantity.string, quantity.end())) and rest.end() in starting_at:
        quantity = starting_at[rest.end()]
    return quantity


def _follows_equals(quantity: Quantity) -> bool:
    return bool(_AFTER_EQUALS.search(text_before(quantity)))


def _result_of(quantities: list[Quantity]) -> Quantity | None:
    """The last number, unless it is an aside. Then the last that was worked out, if the closing sentence has it."""
    last = quantities[-1]
    if len(quantities) == 1:
        return None
    if not _ASIDE.search(text_before(last)) and not _CONFIDENCE.match(_text_after(last)):
        return last
    worked_out = next(filter(_follows_equals, reversed(quantities)), None)
    closing = max((end.end() for end in _SENTENCE_END.finditer(last.string, 0, last.start())), default=0)
    in_closing = (quantity for quantity in reversed(quantities) if quantity.start() >= closing)
    return next((quantity for quantity in in_closing if worked_out and quantity[0] == worked_out[0]), None)


def _as_rating(quantity: Quantity) -> Standing | None:
    """None for a number that is plainly something else."""
    before, after = text_before(quantity), _text_after(quantity)
    if _COUNTS.match(after) or _DOUBT_AFTER.match(after) or _WITHHELD.search(before):
        return None
    if "/" in quantity[0] or _AWARDED.search(before):
        return Standing.IMPLIED
    return None if _NAMES.search(before) else Standing.MENTIONED
