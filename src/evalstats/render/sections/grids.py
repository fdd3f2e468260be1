"""The results table as blocks, folded to the width that there is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len

from evalstats.base.wording import clipped, counted, listed
from evalstats.layout import grid, numbers, tables
from evalstats.layout.blocks import Cell, Header, Medium, TableBlock, Text, Tone, visible
from evalstats.layout.grid import GridColumn
from evalstats.model.report import Report
from evalstats.model.results import System

# A header, and each system's cell below it.
Column = tuple[Header, Callable[[System], Cell]]
_LONGEST_TITLE, _MOST_SLICES = 30, 60


def _estimate(column: GridColumn, system: System) -> Cell:
    if not (shown := column.shown(system.name)):
        return Text(numbers.UNDEFINED, "dim")
    is_best, view = system.name in column.best, tables.slice_view(column.by or "", system.name)(column.title)
    mark = "*" if is_best else "~" if system.name in column.near else " " if column.best else ""
    tone: Tone = "good" if is_best and not column.metric.is_direction_assumed else "strong" if mark.strip() else "plain"
    return Text(shown.estimate() + mark, tone, rows=view | {"metric": column.metric.name} if column.by else None)


def _interval(column: GridColumn, system: System) -> Cell:
    return Text(shown.interval() if (shown := column.shown(system.name)) else "", "dim")


def _of(column: GridColumn) -> Column:
    return Header(clipped(column.title, _LONGEST_TITLE), True), partial(_estimate, column)


def beside(report: Report, first: GridColumn, costs: Sequence[GridColumn]) -> list[Column]:
    """What follows a system's score: the spread between its runs, its costs, and who beats it."""
    found = list(map(_of, costs))
    if any(grid.run_spread(system, first) for system in report.systems):
        found.insert(0, (Header("sd", True), lambda system: grid.run_spread(system, first)))
    if costs and any(system.beaten_by for system in report.systems):
        found.append((Header("", is_verdict=True), lambda system: Text("beaten" if system.beaten_by else "", "warn")))
    return found


def legend_beside(report: Report) -> list[str]:
    counts = {len(runs["values"]) for system in report.systems for runs in system.details.get("runs", {}).values()}
    runs = (
        [f"sd is the standard deviation between {counted(min(counts), 'run')}{' or more' * (len(counts) > 1)}."]
        if counts
        else []
    )
    is_any_beaten = any(system.beaten_by for system in report.systems)
    return runs + ["Beaten: another is clearly better, and costs no more."] * is_any_beaten


def grid_tables(report: Report, medium: Medium) -> Iterator[TableBlock]:
    ranked, interval = grid.ranked_systems(report), numbers.ci_title(report.settings["confidence_level"])
    names = [Text(system.name, rows=tables.system_view(system.name)) for system in ranked]
    for title, own in grid.grids(report):
        first, *others = (column for column in own if not column.metric.is_cost)
        shown = others if medium.rows is None else others[:_MOST_SLICES]
        columns: list[Column] = [_of(first), (Header(interval, True), partial(_interval, first))]
        spread = beside(report, first, [])
        columns += [
            *spread,
            *map(_of, shown),
            *beside(report, first, [column for column in own if column.metric.is_cost])[len(spread) :],
        ]
        folds = [
            TableBlock(
                "",
                [Header("system"), *(header for header, _ in fold)],
                [[name, *(cell(system) for _, cell in fold)] for name, system in zip(names, ranked, strict=True)],
            )
            for fold in _folded(columns, ranked, medium.width)
        ]
        end = grid.superlative(*(column.metric for column in own))
        legend = [f"* is a column's {end}, and ~ can't be told from it.", *legend_beside(report)]
        lower = [
            name
            for name in dict.fromkeys(column.metric.name for column in [first, *shown])
            if report._metrics[name].direction < 0
        ]
        legend += [f"Lower is better for {listed(lower)}."] if lower else []
        legend += [f"{len(others) - len(shown):,} more columns are left out."] * (len(others) > len(shown))
        legend += [] if medium.rows is None or medium.is_page else ["--all has every interval and pair."]
        folds[0] = replace(folds[0], title=title or "Scores")
        folds[-1] = replace(folds[-1], caption=" ".join(legend))
        yield from folds


def _folded(columns: Sequence[Column], systems: Sequence[System], width: int) -> list[list[Column]]:
    def width_of(texts: Iterator[Cell]) -> int:
        return max(cell_len(visible(text.text if isinstance(text, Text) else str(text))) for text in texts)

    start = min(max(width_of(system.name for system in systems), len("system")), width // 2)
    folds, used = [list[Column]()], start
    for header, cell in columns:
        size = 2 + max(cell_len(visible(header.title)), width_of(map(cell, systems)))
        if used + size > width and folds[-1]:
            folds, used = [*folds, []], start
        folds[-1].append((header, cell))
        used += size
    return folds
