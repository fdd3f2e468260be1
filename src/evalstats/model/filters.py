"""The conditions of --where and the forms of --by, as they are written."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalstats.base.errors import InputError
from evalstats.model.options import ASSIGNMENTS, Form, Option, assignment_in, several

# A value may hold anything after !=, and a column's name anything before the others.
_CONDITION = re.compile(r"(?s)(.+?)(!=)(.*)|(.+)(<=|>=|<(?!=)|>(?!=)|~)(.+)")
_CUT = re.compile(r"(?s)(.+):\s*([0-9]+|day|week|month)")


@dataclass(frozen=True)
class Filter:
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.value}"


def filter_in(text: str) -> Filter | None:
    """A plain = comes first, so that any column and any value can stand on either side of one.

    >>> [filter_in(text).operator for text in ("n>=5", "n != 9", "text~refund", "a>b=c~d")]
    ['>=', '!=', '~', '=']
    """
    if pair := assignment_in(text):
        return Filter(pair[0].strip(), "=", pair[1])
    if not (match := _CONDITION.fullmatch(text)):
        return None
    column, operator, value = match.groups()[:3] if match[2] else match.groups()[3:]
    return Filter(column.strip(), operator, value.strip())


def _filters(value: Any, option: Option) -> tuple[Filter, ...]:
    if hasattr(value, "items"):
        return tuple(Filter(column.strip(), "=", text) for column, text in ASSIGNMENTS.read(value, option))
    found = []
    for text in map(str, several(value)):
        if not (condition := filter_in(text)):
            remedy = f"Write it as {option.flag} COLUMN=VALUE, or with one of !=, <, <=, >, >= and ~ for a word."
            raise InputError(f"{option.flag} {text} is not of the form COLUMN=VALUE", remedy)
        found.append(condition)
    return tuple(found)


FILTERS = Form(_filters, is_repeatable=True, takes_mapping=True)


class Facet(NamedTuple):
    column: str
    # A number of ranges, or a period.
    cut: str | None = None

    def __str__(self) -> str:
        return f"{self.column}:{self.cut}" if self.cut else self.column


Slicing = tuple[Facet, ...]


def facet_in(text: str) -> Facet:
    """
    >>> facet_in("tokens:4"), str(facet_in("a:b"))
    (Facet(column='tokens', cut='4'), 'a:b')
    """
    match = _CUT.fullmatch(text)
    return Facet(match[1].strip(), match[2]) if match else Facet(text)
