"""What a single cell means, whichever kind of file it came from."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.base.python_text import printed_value

SCALARS = frozenset({str, int, float, bool, type(None)})
VERDICTS = {
    **dict.fromkeys(("pass", "passed", "true", "yes", "1", "correct", "success"), True),
    **dict.fromkeys(("fail", "failed", "false", "no", "0", "incorrect", "wrong", "failure"), False),
}
_WHOLE_WITH_POINT = re.compile(r"(-?(?:0|[1-9][0-9]*+))\.0++")
_FLAT_LIST = re.compile(r"""\s*\[((?:\s*+["']?[\w.+-]++["']?\s*+(?:,|(?=\])))*+)\]\s*""")
_PAIRS = {'"': '"', "'": "'", "*": "*", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」"}
_CLOSING = ".,!?:;。"
_ALWAYS_STRIPPED = "`\u200b\ufeff"
_ONE_FENCE = re.compile(r"```[\w+-]*+(.*)```", re.DOTALL)


def is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or (isinstance(cell, float) and cell != cell)


def text_of(cell: Any) -> str:
    """A cell as a CSV file would hold it, so that 1, 1.0 and "1" are one text, and true is another."""
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell) if type(cell) in (int, float) else json.dumps(cell, ensure_ascii=False, default=str)


def key_of(cell: Any) -> str:
    """The text by which a cell names a slice, a cluster or a system."""
    return without_point_zero(text_of(cell).strip())


def without_point_zero(text: str) -> str:
    whole = _WHOLE_WITH_POINT.fullmatch(text) if text.endswith("0") else None
    return whole[1] if whole else text


def normalised(text: str) -> str:
    """
    >>> normalised(' **"Bug."**'), normalised("A*"), normalised("?"), normalised("1.0")
    ('bug', 'a*', '?', '1')
    """
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()
    start, end = 0, len(text)
    while start < end:
        first, last = text[start], text[end - 1]
        if first.isspace() or first in _ALWAYS_STRIPPED:
            start += 1
        elif last.isspace() or last in _ALWAYS_STRIPPED or last in _CLOSING:
            end -= 1
        elif _PAIRS.get(first) == last:
            start, end = start + 1, end - 1
        else:
            break
    return without_point_zero(text[start:end] or text)


def container_in(cell: Any) -> list[Any] | dict[str, Any] | None:
    """The list or dict that a whole cell is: itself, as JSON text, or as Python prints it.

    >>> container_in("[{'a': 1, 'b': None}]"), container_in('{"a": true}'), container_in("see [1]")
    ([{'a': 1, 'b': None}], {'a': True}, None)
    """
    if not isinstance(cell, str):
        return cell if isinstance(cell, list | dict) else None
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = printed_value(text)
    if text.count("[") + text.count("{") > limits.NESTING:
        try:
            plain(value)
        except InputError:
            return None
    return value if isinstance(value, list | dict) else None


def list_in(cell: Any) -> list[Any] | None:
    """The list that a cell is, also one of bare words such as [pass, fail]."""
    if isinstance(cell, str) and not cell.lstrip().startswith("["):
        return None
    if isinstance(found := container_in(cell), list):
        return found
    if isinstance(cell, str) and (match := _FLAT_LIST.fullmatch(cell)):
        return [None if item in ("null", "None") else item for item in re.findall(r"[\w.+-]+", match[1])]
    return None


def collection_in(cell: Any) -> list[Any] | dict[str, Any] | None:
    """As `container_in`, or else a list of bare words."""
    return list_in(cell) if (found := container_in(cell)) is None else found


def lone_value(cell: Any) -> Any:
    """What is in a list of one, as a model with one output gives it. Any other cell as it is.

    >>> lone_value([[2.5]]), lone_value("[2.5]"), lone_value([1, 2])
    (2.5, 2.5, [1, 2])
    """
    while (entries := list_in(cell)) is not None and len(entries) == 1:
        cell = entries[0]
    return cell


def check_entries(count: int) -> None:
    if count > limits.LIST_ENTRIES:
        cause = f"a list has {count:,} entries, and the limit is {limits.LIST_ENTRIES:,}"
        raise InputError(cause, "Give each item a row of its own.")


def plain(value: Any, depth: int = 0) -> Any:
    """A Python value as JSON would hold it: no arrays, models, tuples, dates or library-specific nulls."""
    if type(value) in SCALARS:
        return value
    if depth >= limits.NESTING:
        raise too_deep()
    if isinstance(value, Mapping):
        return {text_of(plain(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(), depth + 1)
    if is_dataclass(value) and not isinstance(value, type):
        return plain({field.name: getattr(value, field.name) for field in fields(value)}, depth + 1)
    if hasattr(value, "columns") and hasattr(value, "shape"):
        rows = value.rows() if hasattr(value, "rows") else list(value.itertuples(index=False))
        return plain({"columns": list(value.columns), "data": rows}, depth + 1)
    for method in ("tolist", "to_list"):
        if hasattr(value, method):
            return plain(getattr(value, method)(), depth + 1)
    if hasattr(value, "_value_"):
        return plain(value._value_, depth + 1)
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    # An object without a text of its own is its attributes; its repr would be searched for JSON.
    has_no_text = "__str__" not in {name for kind in type(value).__mro__[:-1] for name in vars(kind)}
    return plain(vars(value), depth + 1) if has_no_text and getattr(value, "__dict__", None) else str(value)


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """The same lists and objects, with everything else in them changed."""
    if isinstance(value, dict):
        return {key: with_leaves(item, change) for key, item in value.items()}
    return [with_leaves(item, change) for item in value] if isinstance(value, list) else change(value)


def finite(value: Any) -> Any:
    """With null for the NaN that a row may hold and JSON may not."""
    return with_leaves(value, lambda leaf: None if isinstance(leaf, float) and not math.isfinite(leaf) else leaf)


def plain_cells(cells: list[Any]) -> list[Any]:
    return cells if set(map(type, cells)) <= SCALARS else [plain(cell) for cell in cells]


def too_deep(file: str | None = None, line: int | None = None) -> InputError:
    cause = f"values nest more than {limits.NESTING} deep, which is the limit"
    return InputError(cause, "Flatten them, or store the value as text.", file=file, line=line)


def has_no_value(cell: Any) -> bool:
    """Whether it is empty, or a word that R, pandas and people write for a missing number or date."""
    return key_of(cell).lower() in ("", "na", "n/a", "nan", "nat", "null", "none")


def name_in(cell: Any) -> str:
    """A cell as a name, which is the same however its accents were typed."""
    return unicodedata.normalize("NFC", key_of(cell))


def unfenced(text: str) -> str:
    """What is inside, if all of it is one code fence."""
    return fenced[1] if (fenced := _ONE_FENCE.fullmatch(text.strip())) else text


_ASCII_BREAKS = str.maketrans({chr(code): " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"})
# These scripts have no spaces, so each character is a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


@cache
def _word() -> Any:
    import regex

    return regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def words_in(cell: Any) -> list[str]:
    """In lower case. Of a list or an object, those of its values.

    >>> words_in("Refund, s'il vous plaît"), words_in([{"role": "user", "content": "要refund"}])
    (['refund', 's', 'il', 'vous', 'plaît'], ['user', '要', 'refund'])
    """
    if (held := container_in(cell)) is not None:
        return [word for item in (held.values() if isinstance(held, dict) else held) for word in words_in(item)]
    text = text_of(cell).casefold()
    if text.isascii():
        return text.translate(_ASCII_BREAKS).split()
    return list(_word().findall(unicodedata.normalize("NFC", text)))
