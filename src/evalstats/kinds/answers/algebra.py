"""--math: two formulas compared by math-verify. Only the second process imports this, since it changes two libraries.

math-verify pairs up the parts of equations, sets, tuples and intervals. Two single values are compared here, because
it takes all small numbers for equal, and an error for a difference.
"""

import random
import re
import sys
import traceback
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig, NormalizationConfig, _Latex2Sympy, normalize_latex
from math_verify import grader
from sympy.parsing import sympy_parser

from evalstats.kinds.answers.formulas import Formula

_ARITHMETIC = re.compile(r"[-+*/().\d\s]+|[-+]?[\d.]+[eE][-+]?\d+")
_SPELLING = NormalizationConfig(basic_latex=True, malformed_operators=True, nits=True, boxed="none")
_CONVERSION = ConversionConfig(lowercase_symbols=False)
_DECIMALS, _RELATIVE_ERROR = 6, 1e-4
# Variables take values of about these sizes.
_SIZES = (1, -1, 3, -3, 10, -10, 100, -100, 0.1, -0.1)


class _UndecidedError(BaseException):
    """No Exception, since both libraries catch those and go on to say "not equal"."""


class _Parser(_Latex2Sympy):  # type: ignore[misc]
    def convert_postfix_list(self, factors: list[Any], start: int = 0) -> Any:
        """The library takes any two numbers side by side for a mixed fraction, so that 2(3) is 5."""
        first = self.convert_postfix(factors[start])
        if start + 1 == len(factors) and not isinstance(first, list):
            return first
        if not isinstance(first, sympy.Integer):
            return super().convert_postfix_list(factors, start)
        rest = self.convert_postfix_list(factors, start + 1)
        return first * rest if rest.is_Matrix else self.mul_flat(first, rest)


@cache
def prepare() -> None:
    to_code = sympy_parser.stringify_expr

    def only_arithmetic(text: str, *arguments: Any) -> Any:
        """SymPy turns text into values by running it as Python, which is safe only for its own constants."""
        if not (_ARITHMETIC.fullmatch(text) or _is_importing_sympy()):
            raise _UndecidedError
        return to_code(text, *arguments)

    sympy_parser.stringify_expr = only_arithmetic
    grader.sympy_numeric_eq = grader.sympy_compare_symbols = _same_value
    grader.sympy_symbolic_eq = lambda gold, answer: False
    verified(Formula(r"\frac{x}{2}"), Formula("0.5x"), Fraction(1))
    sympy.simplify(sympy.sin(sympy.Symbol("x")) + 1)


def _is_importing_sympy() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(
        frame.f_code.co_name == "<module>" and frame.f_globals["__name__"].startswith("sympy.") for frame in frames
    )


def verified(gold: Formula, answer: Formula, factor: Fraction) -> tuple[bool | None, str | complex]:
    """Whether the answer times `factor` is gold; and its value, or why there is no verdict."""
    if (expected := _parsed(gold)) is None:
        return None, f"{answer.latex[:25]} (gold can't be read)"
    if (given := _parsed(answer)) is None:
        return None, answer.latex
    try:
        if factor != 1:
            given = _right_side(given) * sympy.Rational(factor.numerator, factor.denominator)
        has_a_set = isinstance(expected, sympy.Set) or isinstance(given, sympy.Set)
        if expected.free_symbols == given.free_symbols or has_a_set:
            expected, given = _as_set(expected, gold.is_either), _as_set(given, answer.is_either)
        if _same(expected, given):
            return True, ""
    except (Exception, _UndecidedError):
        return None, f"{answer.latex[:25]} (can't be compared)"
    try:
        return False, complex(_exact(_right_side(given)))
    except (Exception, _UndecidedError):
        return False, str(given.expand() if isinstance(given, sympy.Expr) else given)


@lru_cache(maxsize=256)
def _parsed(formula: Formula) -> Any:
    try:
        has_angles = bool(re.search("sin|cos|tan|cot|sec|csc", formula.latex))
        parser = _Parser(is_real=True, convert_degrees=has_angles, config=_CONVERSION)
        value = parser.parse(normalize_latex(formula.latex, _SPELLING))
    except (Exception, _UndecidedError):
        return None
    # x = 2, 5 lists the values of x.
    return value.rhs if isinstance(value, sympy.Eq) and isinstance(value.rhs, sympy.Set) else value


def _right_side(value: Any) -> Any:
    return grader.take_last_relation(value).rhs if grader.is_equation(value) else value


def _as_set(value: Any, is_either: bool) -> Any:
    """Inequalities in one variable, as the numbers that satisfy them."""
    parts = value.args if isinstance(value, sympy.FiniteSet | sympy.And) else [value]
    if len(value.free_symbols) != 1 or not all(grader.is_relation(part) and not part.has(sympy.Eq) for part in parts):
        return value
    sets = [sympy.And(*(_exact(own) for own in part.atoms(sympy.Rel))).as_set() for part in parts]
    return sympy.Union(*sets) if is_either else sympy.Intersection(*sets)


def _same(gold: Any, answer: Any) -> bool:
    # math-verify sorts two sets to pair their members, which fails for those that are written differently.
    if isinstance(gold, sympy.FiniteSet) and isinstance(answer, sympy.FiniteSet):
        matches = [[_same(expected, given) for given in answer.args] for expected in gold.args]
        return all(map(any, matches)) and all(map(any, zip(*matches, strict=True)))
    if isinstance(gold, sympy.Eq) and isinstance(answer, sympy.Eq):
        one, other = (_exact(equation.lhs - equation.rhs) for equation in (gold, answer))
        if one.free_symbols and other.free_symbols and (ratio := sympy.cancel(one / other)).is_number:
            return bool(ratio != 0)
        return _same_value(gold.lhs, answer.lhs) and _same(gold.rhs, answer.rhs)
    return bool(grader.verify(gold, answer, timeout_seconds=None, raise_on_error=True))


def _is_odd_root_of_negative(value: Any) -> bool:
    is_root = value.is_Pow and value.base.is_negative and (power := value.exp.doit()).is_Rational
    return bool(is_root and power.p == 1 and power.q % 2)


def _exact(value: Any) -> Any:
    """With fractions for decimals, i as the root of -1, and -2 as the cube root of -8."""
    value = value.replace(_is_odd_root_of_negative, lambda root: sympy.real_root(root.base, root.exp.doit().q))
    decimals = {number: sympy.Rational(str(number)) for number in value.atoms(sympy.Float)}
    return value.xreplace(decimals | {sympy.Symbol("i", real=True): sympy.I}).doit()


def _same_value(gold: Any, answer: Any, *precision: int) -> bool:
    try:
        if gold.is_Matrix or answer.is_Matrix:
            gold, answer = gold.doit(), answer.doit()
            is_alike = gold.is_Matrix and answer.is_Matrix and gold.shape == answer.shape
            return bool(is_alike and all(map(_same_value, gold, answer)))
        if not (isinstance(gold, sympy.Expr) and isinstance(answer, sympy.Expr)):
            return False
        # 50% is 0.5, but it also answers "what percentage?" as 50 does.
        bare = [grader.get_pct_val(value, value) for value in (gold, answer)]
        if all(value.is_Integer or value.is_Float for value in bare) and _exact(bare[0]) == _exact(bare[1]):
            return True
        return _same_expression(_exact(gold), _exact(answer), gold.has(sympy.Float) != answer.has(sympy.Float))
    except Exception as error:
        raise _UndecidedError from error


def _same_expression(gold: Any, answer: Any, is_rounded: bool) -> bool:
    if gold.has(sympy.nan, sympy.zoo) or answer.has(sympy.nan, sympy.zoo):
        raise _UndecidedError
    if gold == answer or gold.is_infinite or answer.is_infinite:
        return bool(gold == answer)
    difference = gold - answer
    if difference.is_number:
        if is_rounded and gold.is_number and abs(difference.evalf()) <= _RELATIVE_ERROR * abs(gold.evalf()):
            return bool(abs(difference.evalf()) <= 0.5 * 10**-_DECIMALS)
        return _is_zero(difference)
    if difference.atoms(sympy.core.function.AppliedUndef, sympy.Integral, sympy.Sum, sympy.Product, sympy.Derivative):
        return bool(sympy.simplify(difference) == 0)
    # simplify misses many identities, and is slow to give up. Formulas that differ do so at almost any point.
    chance, variables = random.Random(0), sorted(difference.free_symbols, key=str)
    sizes = {variable: chance.sample(_SIZES, len(_SIZES)) for variable in variables}

    def point(turn: int) -> dict[Any, Any]:
        numerators = {variable: round(sizes[variable][turn] * chance.uniform(5e4, 15e4)) for variable in variables}
        return {variable: sympy.Rational(numerator, 100_003) for variable, numerator in numerators.items()}

    return all(_is_zero(difference, point(turn)) for turn in range(len(_SIZES)))


def _is_zero(value: Any, point: dict[Any, Any] | None = None) -> bool:
    """What rounding leaves of a zero changes with the precision, and a true value doesn't, however small."""
    if value.is_Rational:
        return bool(value == 0)
    rough, fine = (value.evalf(digits, subs=point, maxn=3 * digits) for digits in (30, 60))
    if not (rough.is_finite and fine.is_finite and fine.is_number):
        raise _UndecidedError
    return bool(fine == 0 or abs(rough - fine) > abs(fine) / 10**10)
