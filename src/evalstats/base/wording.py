"""Small pieces of English and number formatting that notes, errors and reports share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    """
    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    shown = [str(item) for item in items[:most]]
    rest = (len(items) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def sentence(clause: str) -> str:
    """A clause that starts with a system's name keeps that name as it is.

    >>> sentence("the run lacks 2 items"), sentence("gpt lacks 2 items")
    ('The run lacks 2 items.', 'gpt lacks 2 items.')
    """
    return f"{clause[0].upper()}{clause[1:]}." if clause.startswith(("the ", "gold ")) else f"{clause}."


def in_natural_order(names: Iterable[str]) -> list[str]:
    """
    >>> in_natural_order(["t10", "t9", "s"])
    ['s', 't9', 't10']
    """
    return sorted(names, key=lambda name: (natural_key(name), name))


def natural_key(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def clipped(text: str, most: int = 60) -> str:
    # The space keeps a shortened number from reading as a smaller one.
    return text if len(text) <= most else text[: most - 2] + " …"


def quoted(value: object) -> str:
    return f'"{clipped(str(value))}"'


def places(unit: str, numbers: Sequence[int], total: int | None = None) -> str:
    """
    >>> places("line", [10, 11])
    'lines 10, 11'
    """
    return f"{unit}{'s' if len(numbers) > 1 else ''} {listed(numbers, 3, total)}"


def decimals_for(width: float, at_least: int) -> int:
    """Enough decimals that two numbers `width` apart read as different."""
    return at_least if width <= 0 else min(max(at_least, math.ceil(-math.log10(width / 2))), 12)


def percent(share: float, decimals: int = 1) -> str:
    """A share as a percentage that reads 0% or 100% only when it is.

    >>> percent(0.8), percent(2 / 3), percent(0.9996)
    ('80%', '66.7%', '99.96%')
    """
    decimals = decimals_for(400 * min(abs(share), abs(1 - share)), decimals)
    text = f"{100 * share:.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) + "%"


def numbered(names: Iterable[str], form: str = "{} #{}") -> Iterator[str]:
    """
    >>> list(numbered("aba"))
    ['a', 'b', 'a #2']
    """
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else form.format(name, seen[name])
