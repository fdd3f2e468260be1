"""Decides what each --by means. A column of that very name comes before any other reading."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.dataset.columns.finding import named
from evalstats.inputs.table import BLOCK_ROWS, Table
from evalstats.model.filters import Facet, Slicing, facet_in
from evalstats.model.shared_options import SharedOptions


def with_slicings(options: SharedOptions, tables: Sequence[Table]) -> SharedOptions:
    slicings = tuple(dict.fromkeys(_slicing(text, tables) for text in options.by))
    columns = dict.fromkeys(facet.column for slicing in slicings for facet in slicing)
    return replace(options, by=tuple(columns), slicings=slicings)


def _slicing(text: str, tables: Sequence[Table]) -> Slicing:
    if ("," not in text and not facet_in(text).cut) or _is_column(text, tables):
        return (Facet(text),)
    parts = filter(None, map(str.strip, text.split(",")))
    facets = tuple(Facet(part) if _is_column(part, tables) else facet_in(part) for part in parts)
    if not facets or not all(_is_column(facet.column, tables) for facet in facets):
        for table in tables:
            table.find_late_columns()
        if not facets or _is_column(text, tables, None):
            return (Facet(text),)
    for facet in facets:
        if facet.cut and facet.cut.isdigit() and not (len(facet.cut) < 9 and 2 <= int(facet.cut) <= limits.BINS):
            raise InputError(f"--by {facet} asks for {facet.cut} ranges", f"Ask for 2 to {limits.BINS:,}.")
    return facets


def _is_column(name: str, tables: Sequence[Table], rows: int | None = BLOCK_ROWS) -> bool:
    """Any text can be read as a path, so a path must lead somewhere in the first rows."""
    for table in tables:
        if column := named(name, table.columns):
            cells = (column.at_path(row.get(column.key)) for _, row in islice(table.rows(), rows))
            if not column.path or any(cell is not None for cell in cells):
                return True
    return False
