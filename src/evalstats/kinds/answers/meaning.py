"""--math: whether two answers mean the same. Algebra is done in a second process, with a time limit."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from importlib.util import find_spec
from itertools import permutations
from typing import NamedTuple

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.kinds.answers import units
from evalstats.kinds.answers.final_answers import final_answer, opening_answer
from evalstats.kinds.answers.formulas import Formula, formula_of, words_in

_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")
_CLOCK = re.compile(r"\d\d?:\d\d")
_OPTION_LETTER = re.compile(r"(?:\\text\w*\{)?\(([A-E])\)[}\\ ]+[\d\\](?!.*\([A-E]\))")
_PAIR, _SET = re.compile(r"\(.*,.*\)"), re.compile(r"\\\{[^(]*\\\}")
_SECONDS_TO_LOAD = 300


class Verdict(NamedTuple):
    # None where the answer can't be read or compared, or took too long.
    is_same: bool | None
    # The same for answers that mean the same, as far as that is quick to tell; or else why there is no verdict.
    key: str


_RIGHT = Verdict(True, "")


def require_library() -> None:
    if not find_spec("math_verify"):
        raise InputError("--math needs math-verify", "Install evalstats with its extra: pip install '.[math]'.")


def _plain_form(text: str) -> str:
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(text.split()))


def _number_key(number: complex) -> str:
    """To six decimals, or six digits if it is small, as decimals are compared."""
    parts = (float(f"{part:.6g}") if abs(part) < 0.1 else round(part, 6) for part in (number.real, number.imag))
    return " ".join(f"{part + 0:.15g}" for part in parts)


def judged(gold: str, reply: str) -> Verdict:
    """Either may be a whole worked solution."""
    if _plain_form(gold) == _plain_form(reply):
        return _RIGHT
    if "\\boxed" in gold or not (words_in(gold) or formula_of(gold)):
        # Of gold such as "5 at most", a part must not stand for the whole.
        gold = final_answer(gold, must_be_stated=True) or gold
    if (answer := final_answer(reply)) is None:
        is_gold = words_in(gold) is not None and words_in(gold) == words_in(reply)
        return _RIGHT if is_gold else Verdict(None, "")
    opening = opening_answer(reply)
    if opening and not compared(opening, answer).is_same and not compared(answer, opening).is_same:
        return Verdict(None, f"{opening[:20]}, then {answer[:20]}")
    return compared(gold, answer)


@lru_cache(maxsize=4096)
def compared(gold: str, answer: str) -> Verdict:
    if _plain_form(gold) == _plain_form(answer):
        return _RIGHT
    gold_words, words = words_in(gold), words_in(answer)
    letter = _OPTION_LETTER.match(answer)
    if gold_words and gold_words == (words or (letter[1].lower() if letter else answer.strip("$. "))):
        return _RIGHT
    expected, given = _formulas(gold, answer)
    if (words and not given) or (gold_words and not expected and given):
        return Verdict(False, words or answer)
    if not (expected and given):
        return Verdict(None, answer if expected or gold_words else f"{answer[:25]} (gold can't be read)")
    # math-verify takes a pair for the set of its members.
    if any(
        _PAIR.fullmatch(one.latex) and _SET.fullmatch(other.latex) for one, other in permutations([expected, given])
    ):
        return Verdict(False, answer)
    return _with_units(expected, given)


def _formulas(*texts: str) -> list[Formula | None]:
    """Each side shows how to read the other: whether 200,100 is a list, and whether the m of 5m is a unit."""
    formulas = [formula_of(text) for text in texts]
    one, other = formulas
    if not (one and other):
        return formulas
    if ("," in one.latex) != ("," in other.latex):
        return [formula_of(re.sub(r",(?=\d)", ", ", text)) for text in texts]
    if bool(one.unit) == bool(other.unit):
        return formulas
    with_units = [formula_of(text, letters_are_units=True) for text in texts]
    if all(formula and formula.unit for formula in with_units):
        return with_units
    unit, without = (one.unit, other) if one.unit else (other.unit, one)
    is_variable = re.search(rf"(?<![A-Za-z]){re.escape(unit)}(?![A-Za-z])", without.latex)
    return [formula_of(text, letters_are_units=False) for text in texts] if is_variable else formulas


def _with_units(gold: Formula, answer: Formula) -> Verdict:
    if gold.unit.startswith("_") and answer.unit.startswith("_"):
        factor = Fraction(1) if gold.unit == answer.unit else None
    else:
        factor = units.conversion(answer.unit, into=gold.unit)
    if factor is not None:
        return _by_value(gold, answer, factor)
    verdict = _by_value(gold, answer, Fraction(1))
    if verdict.is_same and not (units.is_known(gold.unit) and units.is_known(answer.unit)):
        return Verdict(None, f"{answer.latex[:15]} {answer.unit} (gold has {gold.unit})")
    return verdict if verdict.is_same is None else Verdict(False, f"{verdict.key} {answer.unit}")


def _by_value(gold: Formula, answer: Formula, factor: Fraction) -> Verdict:
    if factor == 1 and _plain_form(gold.latex) == _plain_form(answer.latex) and gold.is_either == answer.is_either:
        return _RIGHT
    if all(_DECIMAL.fullmatch(formula.latex) for formula in (gold, answer)):
        value = Fraction(Decimal(answer.latex)) * factor
        is_same = Fraction(Decimal(gold.latex)) == value
        return _RIGHT if is_same else Verdict(False, _number_key(float(answer.latex) * factor))
    # As ratios, 4:30 and 2:15 are equal.
    if all(_CLOCK.fullmatch(formula.latex) for formula in (gold, answer)):
        return _RIGHT if gold.latex.lstrip("0") == answer.latex.lstrip("0") else Verdict(False, answer.latex)
    from evalstats.base.bounded import OutOfTimeError, bounded

    try:
        # After a comparison that ran out there is a new process, whose loading must not count against the next.
        bounded(_SECONDS_TO_LOAD, _load)
    except (OutOfTimeError, ImportError) as error:
        cause = f"--math can't load math-verify: {str(error) or 'its process ended'}"
        raise InputError(cause, "Install evalstats with its extra again: pip install '.[math]'.") from None
    try:
        return Verdict(*bounded(limits.MATH_SECONDS, _verified, gold, answer, factor))
    except OutOfTimeError:
        return Verdict(None, f"{answer.latex[:30]} (out of time)")


def _load() -> None:
    from evalstats.kinds.answers import algebra

    algebra.prepare()


def _verified(gold: Formula, answer: Formula, factor: Fraction) -> tuple[bool | None, str]:
    from evalstats.kinds.answers import algebra

    is_same, key = algebra.verified(gold, answer, factor)
    return is_same, _number_key(key) if isinstance(key, complex) else key
