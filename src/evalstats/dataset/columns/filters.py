"""What --where keeps."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from evalstats.base.cells import has_no_value, key_of, name_in, words_in
from evalstats.base.dates import moment_in
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in
from evalstats.base.wording import quoted
from evalstats.dataset.columns.finding import named
from evalstats.inputs.table import Row
from evalstats.model.filters import Filter

Test = Callable[[Any], bool]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def cell_test(filters: Sequence[Filter]) -> Test:
    """For the filters on one column: any of its = must hold, and all the others."""
    wanted, unwanted = (
        {comparable(condition.value) for condition in filters if condition.operator == sign} for sign in ("=", "!=")
    )
    others = [
        _has_words(condition) if condition.operator == "~" else _in_order(condition)
        for condition in filters
        if condition.operator not in "!="
    ]

    def test(cell: Any) -> bool:
        text = comparable(cell)
        return (text in wanted or not wanted) and text not in unwanted and all(other(cell) for other in others)

    return test


def row_filter(filters: Mapping[str, Sequence[Filter]], columns: Collection[str]) -> Callable[[Row], bool]:
    """Tests a whole row, on those of the filters' columns that are here."""
    tests = [(named(name, columns), cell_test(own)) for name, own in filters.items()]
    return lambda row: all(column is None or test(column.value_in(row.get(column.key))) for column, test in tests)


def comparable(cell: Any) -> str:
    """Text, in which JSON's true is a spreadsheet's TRUE and Python's True, and é has one spelling as in --by."""
    text = name_in(cell)
    return text.lower() if text.lower() in ("true", "false") else text


def amount_of(cell: Any) -> float | None:
    return number_in(cell, takes_percent=True)


def _has_words(condition: Filter) -> Test:
    if not (words := words_in(condition.value)):
        raise InputError(f"--where {condition} has no word to look for", "Give letters or digits after the ~.")
    phrase = f" {' '.join(words)} "
    return lambda cell: phrase in f" {' '.join(words_in(cell))} "


def _in_order(condition: Filter) -> Test:
    def day_in(cell: Any) -> datetime | None:
        moment = moment_in(cell)
        return moment and datetime(moment.year, moment.month, moment.day)

    # A date without a time of day stands for the whole day.
    read: Callable[[Any], Any] = moment_in if ":" in condition.value else day_in
    read, what = (read, "date") if amount_of(condition.value) is None else (amount_of, "number")
    if (limit := read(condition.value)) is None:
        cause = f"--where {condition} compares with what is neither a number nor one date"
        raise InputError(cause, "Write it as 3000, 0.5 or 2026-03-01. For text, use =, != or ~.")

    def test(cell: Any) -> bool:
        if (value := read(cell)) is not None:
            return bool(_ORDERS[condition.operator](value, limit))
        if has_no_value(cell):
            return False
        remedy = f"Write it plainly, or leave such rows out with --where '{condition.column}!=VALUE'."
        raise InputError(f"--where {condition} needs a {what}, and {quoted(key_of(cell))} is not clearly one", remedy)

    return test
