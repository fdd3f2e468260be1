"""Lists, dicts and calls as Python, pandas and NumPy print them. The text is parsed and never run."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from evalstats.base import limits
from evalstats.base.errors import InputError

_STRING = r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?"""
# NumPy prints no commas, and Python would read ['a' 'b'] as ['ab'].
_ITEM_AND_GAP = re.compile(rf"""({_STRING}|[\w.+-]++|[\])}}])(\s++(?=[\w.+'"\[({{-]))?""", re.DOTALL)
_NUMPY_WRAPPER = re.compile(r"(?:np\.)?array|np\.(?:u?int|float|bool|str)[0-9_]*")
_ONLY_VERDICTS = re.compile(r"\[(?:True|False|[, ])*+\]")
_NAMES = {"nan": None, "inf": float("inf"), "np.True_": True, "np.False_": False}
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def printed_value(text: str) -> Any:
    """The value as JSON would hold it; None when the text is anything else.

    >>> printed_value("[{'a': (1, nan)}, np.float64(0.5)]"), printed_value("['x' 'y']"), printed_value("[1 + 1]")
    ([{'a': [1, None]}, 0.5], ['x', 'y'], None)
    """
    if _ONLY_VERDICTS.fullmatch(text):
        # The usual list of attempts, ten times as fast as the parser.
        with suppress(ValueError):
            return json.loads(text.lower())
    _check_length(text, "a list or dict")
    with_commas = _ITEM_AND_GAP.sub(lambda item: f"{item[1]}," if item[2] else item[1], text)
    # The parser warns of escapes that it doesn't know.
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        return _value_of(ast.parse(with_commas, mode="eval").body)
    return None


def printed_calls(text: str) -> list[tuple[str, dict[str, Any] | None]] | None:
    """Each call's name and arguments, which are None unless all are plain values; None when the text is no calls.

    >>> printed_calls("[maps.route('Oslo', by='rail'), wait(s=2 * 3)]"), printed_calls("Oslo")
    ([('maps.route', {'#1': 'Oslo', 'by': 'rail'}), ('wait', None)], None)
    """
    _check_length(text, "a call")
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        return [call for statement in ast.parse(text).body for call in _calls_of(statement)]
    return None


def _calls_of(node: ast.AST) -> list[tuple[str, dict[str, Any] | None]]:
    match node:
        case ast.Expr():
            return _calls_of(node.value)
        case ast.List() | ast.Tuple():
            return [call for item in node.elts for call in _calls_of(item)]
        case ast.Call() if all(map(str.isidentifier, (name := ast.unparse(node.func)).split("."))):
            nodes = {f"#{place}": item for place, item in enumerate(node.args, 1)}
            nodes |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
            # Fewer are left when a keyword is repeated, or one is **unpacked.
            if len(nodes) == len(node.args) + len(node.keywords):
                with suppress(ValueError):
                    return [(name, {key: _value_of(item) for key, item in nodes.items()})]
            return [(name, None)]
    raise ValueError("not a call")


def _check_length(text: str, what: str) -> None:
    if len(text) > limits.PRINTED_CHARACTERS:
        cause = f"{what} that isn't JSON is longer than the limit of {limits.PRINTED_CHARACTERS:,} characters"
        raise InputError(cause, "Save the cell as JSON.")


def _value_of(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | bool() | float() | None):
            return node.value
        case ast.Constant(value=int() as whole):
            # Refuses one too long to be written in digits, as JSON does.
            return int(str(whole))
        case ast.UnaryOp(op=ast.USub()) if type(number := _value_of(node.operand)) in (int, float):
            return -number
        case ast.List() | ast.Tuple() | ast.Set():
            return [_value_of(item) for item in node.elts]
        case ast.Dict():
            return {str(_value_of(key)): _value_of(item) for key, item in zip(node.keys, node.values, strict=True)}
        case ast.Name() | ast.Attribute() if (name := ast.unparse(node)) in _NAMES:
            return _NAMES[name]
        case ast.Call(args=[inner]) if _NUMPY_WRAPPER.fullmatch(ast.unparse(node.func)):
            return _value_of(inner)
    raise ValueError("not a printed value")
