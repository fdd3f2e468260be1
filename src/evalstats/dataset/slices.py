"""From --by to its slices: what each one means, and then ranges of numbers, periods, and columns crossed."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Ints
from evalstats.base.cells import has_no_value, text_of
from evalstats.base.dates import moment_in
from evalstats.base.errors import InputError
from evalstats.base.wording import quoted
from evalstats.dataset.columns.filters import amount_of
from evalstats.dataset.columns.finding import named
from evalstats.dataset.encode.encoding import NO_VALUE, compact
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.joining import NO_ROW
from evalstats.inputs.table import BLOCK_ROWS, Table
from evalstats.model.filters import Facet, Slicing, facet_in
from evalstats.model.shared_options import SharedOptions

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


def with_slicings(options: SharedOptions, tables: Sequence[Table]) -> SharedOptions:
    """Decides what each --by means. A column of that very name comes before any other reading."""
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


class Slices(NamedTuple):
    runs: list[Run]
    # For each --by, its slices' names.
    names: dict[str, list[str]]
    # Those whose slices have an order of their own, in which they stand.
    in_order: list[str]


class _Coded(NamedTuple):
    names: list[str]
    # Of all runs' rows.
    codes: Ints


def sliced(runs: list[Run], columns: Sequence[str], values: Sequence[list[str]], options: SharedOptions) -> Slices:
    """`columns` and `values` have an entry for each column of the runs' `by`. All runs are cut at the same points."""
    if all(len(slicing) == 1 and not slicing[0].cut for slicing in options.slicings):
        return Slices(runs, dict(zip(columns, values, strict=True)), [])
    by, found, in_order = np.concatenate([run.by for run in runs if run.by is not None]), dict[str, _Coded](), []
    for slicing in options.slicings:
        places = [options.by.index(facet.column) for facet in slicing]
        facets = [Facet(columns[place], facet.cut) for place, facet in zip(places, slicing, strict=True)]
        parts = [_cut(_Coded(values[at], by[:, at]), facet, runs) for at, facet in zip(places, facets, strict=True)]
        name = ",".join(map(str, facets))
        found[name] = _crossed(parts) if len(parts) > 1 else parts[0]
        in_order += [name] if any(facet.cut for facet in facets) else []
    codes = compact(np.column_stack([coded.codes for coded in found.values()]))
    own = np.split(codes, np.cumsum([len(run) for run in runs])[:-1])
    runs = [replace(run, by=codes) for run, codes in zip(runs, own, strict=True)]
    return Slices(runs, {name: coded.names for name, coded in found.items()}, in_order)


def _cut(column: _Coded, facet: Facet, runs: Sequence[Run]) -> _Coded:
    if not facet.cut:
        return column
    read: Callable[[str], Any] = moment_in if facet.cut in _PERIODS else amount_of
    values = list(map(read, column.names))
    for code, text in enumerate(column.names):
        if values[code] is None and text not in (NO_VALUE, NO_ROW) and not has_no_value(text):
            _refuse(facet, text, int(np.argmax(column.codes == code)), runs)
    known = [code for code, value in enumerate(values) if value is not None]
    known.sort(key=values.__getitem__)
    if facet.cut in _PERIODS:
        labels = [values[code].strftime(_PERIODS[facet.cut]) for code in known]
    else:
        counts = np.concatenate([np.ones(len(run)) if run.counts is None else run.counts for run in runs])
        sizes = np.bincount(column.codes, counts, len(values))[known]
        labels = _ranges([values[code] for code in known], sizes.tolist(), int(facet.cut))
    label_of = dict(zip(known, labels, strict=True))
    label_of |= {
        at: NO_ROW if name == NO_ROW else NO_VALUE for at, name in enumerate(column.names) if at not in label_of
    }
    places = {name: place for place, name in enumerate(dict.fromkeys(label_of.values()))}
    return _Coded(list(places), np.array([places[label_of[code]] for code in range(len(values))])[column.codes])


def _ranges(numbers: list[float], sizes: list[float], count: int) -> list[str]:
    """The name of each number's range. They are in order, and equal ones stay together."""
    if not numbers:
        return []
    distinct, places = np.unique(numbers, return_inverse=True)
    held, starts = np.bincount(places, sizes), [0]
    below = np.append(0, np.cumsum(held))
    # Each range takes its share of what is left, so that one very common number doesn't use up several.
    for left in range(count, 1, -1):
        goal = below[starts[-1]] + (below[-1] - below[starts[-1]]) / left
        end = int(np.searchsorted(below, goal))
        end = max(end - int(goal - below[end - 1] < below[end] - goal), starts[-1] + 1)
        if end >= len(distinct):
            break
        starts.append(end)
    ends = zip(distinct[starts].tolist(), distinct[np.append(starts[1:], 0).astype(int) - 1].tolist(), strict=True)
    names = [" to ".join(dict.fromkeys(map(text_of, pair))) for pair in ends]
    return [names[place] for place in (np.searchsorted(starts, places, "right") - 1).tolist()]


def _refuse(facet: Facet, text: str, row: int, runs: Sequence[Run]) -> None:
    for run in runs:
        if row < len(run):
            what, example = ("date", "2026-03-01") if facet.cut in _PERIODS else ("number", "1250.5")
            cause = f"--by {facet} needs a {what}, and {quoted(text)} is not clearly one"
            remedy = f"Write it as {example}, or leave such rows out with --where."
            raise run.origin.error(cause, remedy, run.lines(np.array([row]))[0])
        row -= len(run)


def _crossed(parts: Sequence[_Coded]) -> _Coded:
    distinct, codes = np.unique(np.column_stack([part.codes for part in parts]), axis=0, return_inverse=True)
    names = []
    for row in distinct.tolist():
        texts = [part.names[code] for part, code in zip(parts, row, strict=True)]
        # Quotes keep a value with a comma from passing for two.
        shown = [json.dumps(text, ensure_ascii=False) if "," in text or '"' in text else text for text in texts]
        names.append(NO_ROW if NO_ROW in texts else ", ".join(shown))
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return _Coded(list(places), np.array([places[name] for name in names])[codes.ravel()])
