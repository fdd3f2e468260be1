"""Answers that are wrong only in form, and the notes that name the options for them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from evalstats.base.dates import dates_in
from evalstats.base.errors import InputError
from evalstats.base.numbers import currencies_differ
from evalstats.base.wording import counted, listed, quoted
from evalstats.matching.values.equality import ABSENT, Matching
from evalstats.matching.values.meanings import ANY_ENTRY, Respelling, below, canonical_form
from evalstats.model.notes import Code, Note

_YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
_MOST_OPTIONS = 5
_LONGEST_NAME = 200

# An option, such as ("--ignore-case", "") or ("--compare total", "=number").
Remedy = tuple[str, str]


class NearMiss(NamedTuple):
    """What a wrong row adds to the notes."""

    # The options that together would make it right; none when it is wrong in substance.
    remedies: frozenset[Remedy] = frozenset()
    # The path and the text of a date that could be several days.
    doubt: tuple[str, str] | None = None


def near_miss(
    matching: Matching, failures: Iterable[tuple[Any, Any, str]], gold: Respelling, answer: Respelling
) -> NearMiss:
    """`failures` are all that is wrong with a row, each as gold's value, the answer's and their path."""
    failures = list(failures)
    for path, text in sorted(gold.doubts - answer.doubts):
        if any(expected == text and given in dates_in(text) for expected, given, _ in failures):
            cause = f"gold's date {quoted(text)} could be more than one day, and the answer is one of them"
            remedy = f"If days come first, give --compare {path}=dmy. If months do, --compare {path}=mdy."
            raise InputError(cause, remedy)
    # A date that both sides spell alike has matched.
    doubt = min(gold.doubts ^ answer.doubts, default=None)
    found: set[Remedy] = set()
    is_fixable = all(_options_would_match(matching, *failure, found) for failure in failures)
    return NearMiss(frozenset(found if is_fixable else ()), doubt)


def _options_would_match(matching: Matching, gold: Any, answer: Any, path: str, found: set[Remedy]) -> bool:
    """Whether options would make the two the same; those are added to `found`."""
    if matching.same(gold, answer):
        return True
    if isinstance(gold, dict) and isinstance(answer, dict):
        parts = ((gold.get(key, ABSENT), answer.get(key, ABSENT), below(path, key)) for key in gold | answer)
        return all(_options_would_match(matching, *part, found) for part in parts)
    if isinstance(gold, list) and isinstance(answer, list) and len(gold) == len(answer):
        if matching.tolerance or not replace(matching, ignore_order=True).same(gold, answer):
            pairs = zip(gold, answer, strict=True)
            return all(_options_would_match(matching, *pair, below(path, ANY_ENTRY), found) for pair in pairs)
        found.add(("--ignore-order", ""))
    elif all(value is None or value is ABSENT for value in (gold, answer)):
        if not matching.null_is_absent:
            found.add(("--null-is-absent", ""))
    elif isinstance(gold, str) and isinstance(answer, str) and gold.casefold() == answer.casefold():
        found.add(("--ignore-case", ""))
    elif way := _way_between(matching, gold, answer):
        found.add((f"--compare {path}", f"={way}"))
    else:
        return False
    return True


def _way_between(matching: Matching, gold: Any, answer: Any) -> str | None:
    texts = [value for value in (gold, answer) if isinstance(value, str)]
    if not texts or max(map(len, texts)) > _LONGEST_NAME:
        return None
    if len(texts) == 1 and not any(map(str.isnumeric, texts[0])):
        # A word against a number or a null, which no spelling fixes.
        return None
    if len(texts) == 2 and currencies_differ(gold, answer):
        return None
    # Reading dates is slow, and most wrong texts have no year in common.
    may_be_dates = len(texts) == 2 and set(_YEAR.findall(gold)) & set(_YEAR.findall(answer))
    ways = ("number", "date", "text") if may_be_dates else ("number", "text")
    return next((way for way in ways if matching.same(canonical_form(gold, way), canonical_form(answer, way))), None)


def near_miss_notes(rows: Counter[NearMiss], compared: Iterable[str]) -> list[Note]:
    uses, doubts = Counter[Remedy](), Counter[tuple[str, str]]()
    taken = {f"--compare {path}" for path in compared}
    for miss, count in rows.items():
        if not any(option in taken for option, _ in miss.remedies):
            uses.update(dict.fromkeys(miss.remedies, count))
        if miss.doubt:
            doubts[miss.doubt] += count
    # A path can be compared in one way only.
    chosen: dict[str, str] = {}
    for option, value in sorted(+uses, key=lambda remedy: (-uses[remedy], remedy)):
        if len(chosen) < _MOST_OPTIONS:
            chosen.setdefault(option, value)
    fixable = [miss for miss in +rows if miss.remedies and miss.remedies <= chosen.items()]
    notes = []
    if fixable:
        options = " ".join(sorted({"".join(remedy) for miss in fixable for remedy in miss.remedies}))
        answers = counted(sum(rows[miss] for miss in fixable), "answer")
        notes.append(Code.DIFFERS_IN_FORM.note(f"{answers} failed only in form, and would match with {options}."))
    if doubts := +doubts:
        path, text = min(doubts)
        paths = listed(sorted({path for path, _ in doubts}))
        message = (
            f"In {counted(doubts.total(), 'wrong row')} a date at {paths} could be more than one day, such as "
            f"{quoted(text)}, and matched none. --compare {path}=dmy or =mdy says which comes first."
        )
        notes.append(Code.AMBIGUOUS_DATES.note(message))
    return notes
