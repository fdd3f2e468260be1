"""Refuses a --hide that couldn't keep its promise: one that names nothing, or a column that reports must show."""

from collections.abc import Sequence
from typing import Any

from evalstats.base.cells import text_of
from evalstats.base.errors import InputError, suggestion
from evalstats.base.hiding import Hider, names_a_credential
from evalstats.base.paths import splits
from evalstats.dataset.columns.binding import WHOLE_ROW
from evalstats.dataset.columns.finding import Column, column_list
from evalstats.dataset.encode.encoding import bound_columns
from evalstats.dataset.encode.stream import Stream
from evalstats.model.roles import Purpose, Role

_SCORED = (Purpose.GOLD, Purpose.ANSWER)
# Their values name a report's items, slices and systems.
_NAMING = (Purpose.ID, Purpose.KEY, Purpose.SLICE, Purpose.SYSTEM, Purpose.STRATUM, Purpose.RUN)
_ADDED_UP = (Purpose.WEIGHT, Purpose.COST, Purpose.COUNT)
# An id that a log makes of an item's content is cut short, and a value that is shorter could be in it by chance.
_ID_SAMPLE = slice(0, 12)
_SHORTEST_TELLING = 4


def refuse_to_show(role: Role, column: Column, hider: Hider, where: str) -> None:
    """For a column whose values would stand in an output."""
    paths = [step for step, _ in splits(str(column))]
    if pattern := next(filter(None, map(hider.pattern_for, paths)), None):
        cause = f"--hide {pattern} can't hold, since {column} is the column of {role.flag}, which {where}"
        raise InputError(cause, "Use another column, or hide less.")
    if role.purpose not in _SCORED and names_a_credential(column.path or column.key):
        raise InputError(f"{column} holds credentials, and the column of {role.flag} {where}", "Use another column.")


def refuse_hidden_roles(stream: Stream) -> None:
    """Before any row is read, since an error could quote one of these cells."""
    for role, column in bound_columns(stream).items():
        if role.purpose in (*_SCORED, *_NAMING, *_ADDED_UP):
            refuse_to_show(role, column, Hider(stream.options.hide), "every report shows")


def check_hidden(streams: Sequence[Stream], may_be_absent: bool) -> None:
    """In a suite, one pattern serves many evals, so it `may_be_absent` unless it looks misspelt."""
    patterns = streams[0].options.hide
    hider, unused = Hider(patterns), {pattern for pattern in patterns if "*" not in pattern}
    for stream in streams:
        for table in filter(None, [stream.table, stream.gold.table if stream.gold else None]):
            for _, row in table.rows() if unused else ():
                if not (unused := unused - {pattern for pattern, _ in hider.found(row)}):
                    break
        if patterns and stream.table.profile.is_log:
            _refuse_hidden_ids(stream, hider)
    columns = {column: None for stream in streams for column in stream.table.columns}
    for pattern in sorted(unused):
        if (hint := suggestion(pattern, columns)) or not may_be_absent:
            raise InputError(f"--hide {pattern} names no column", hint + column_list(columns))


def _refuse_hidden_ids(stream: Stream, hider: Hider) -> None:
    """Some logs name an item by its content."""
    for batch in stream.batches(with_rows=True) if stream.binding.id_roles else ():
        for item, row in zip(batch.ids(stream.binding.id_roles), batch.cells[WHOLE_ROW], strict=True):
            for pattern, value in hider.found(row or {}):
                if any(len(text) >= _SHORTEST_TELLING and text[_ID_SAMPLE] in item for text in texts_in(value)):
                    cause = f"--hide {pattern} can't hold, since this log's ids are made of that column"
                    raise stream.table.error(cause, "Name another with --id, or give --no-id.")


def texts_in(value: Any) -> set[str]:
    """At any depth."""
    if isinstance(value, dict | list):
        return set().union(*map(texts_in, value.values() if isinstance(value, dict) else value))
    return {text_of(value)}
