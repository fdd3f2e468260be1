"""The report on three systems or more, with its results table folded to the width that there is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len

from evalstats.base.wording import clipped, counted, listed
from evalstats.kinds.registry import words_for
from evalstats.layout import grid, numbers, tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, Paragraph, TableBlock, Text, Tone, visible
from evalstats.layout.grid import GridColumn
from evalstats.layout.numbers import Shown
from evalstats.model.report import Report
from evalstats.model.results import Comparison, Difference, System, Verdict
from evalstats.render.sections import choices, common
from evalstats.render.sections.common import Section
from evalstats.render.sections.comparison import (
    adjustment_caption,
    difference_cells,
    difference_columns,
    too_few_to_tell,
)

_NAMED = 3
# A header, and each system's cell below it.
Column = tuple[Header, Callable[[System], Cell]]
_LONGEST_TITLE, _MOST_SLICES = 30, 60


def section(report: Report, medium: Medium) -> Section:
    totals = (sum(getattr(system.rows, count) for system in report.systems) for count in ("read", "scored", "skipped"))
    account = "{:,} rows read, {:,} scored, {:,} skipped.".format(*totals) + common.design_sentences(report)
    verdicts = _verdict(report, report.headline[0]) if len(report.headline) == 1 else _best_at_each(report)
    verdicts += map(Paragraph, words_for(report.command).remarks_on_several(report))
    lead = [*choices.sentences(report), *verdicts, *_best_in_slices(report), Paragraph(account, "dim")]
    is_grid = len(report.headline) > 1 or bool(report.systems[0].slices_by)
    blocks: list[Block] = [*_grid_tables(report, medium)] if is_grid else []
    if not is_grid or medium.rows is None:
        blocks += [_ranking(report, name) for name in report.headline]
    if medium.is_page:
        blocks += [*choices.cost_figures(report), *words_for(report.command).pictures(report)]
    if medium.rows is None:
        blocks += [_pairs(report, name) for name in report.headline]
        for system in report.systems:
            blocks += common.slice_tables(report, system, medium, f"{system.name}: ")
    return lead, blocks


def _ranking(report: Report, name: str) -> TableBlock:
    ranked, own = grid.ranked_systems(report, name), grid.column_of(report, name)
    results = {system.name: system.metrics[name] for system in ranked}
    table = tables.ranked_table(report, name, "system", results, views=tables.system_view)
    added = _beside(report, own, [grid.column_of(report, cost) for cost in grid.cost_names(report)])
    rows = []
    for system, (*cells, plot) in zip(ranked, table.rows, strict=True):
        rank = "–".join(dict.fromkeys(map(str, (system.ranks or {})[name])))
        rows.append([rank, *cells, *(cell(system) for _, cell in added), plot])
    columns = [Header("rank", True), *table.columns[:-1], *(header for header, _ in added), table.columns[-1]]
    caption = " ".join([tables.RANK_LEGEND, *_legend_beside(report)])
    return replace(table, columns=columns, rows=rows, caption=caption)


def _verdict(report: Report, name: str) -> list[Paragraph]:
    best, column, field = grid.ranked_systems(report)[0], grid.column_of(report, name), len(report.systems)
    shown, superlative = tables.shown(report, best.metrics, name), grid.superlative(column.metric)
    claim = f"{best.name} has the {superlative} {name} of {field:,} systems, {shown.with_interval()}."
    if column.best and not column.near and len(column.best) == 1:
        claim = f"{best.name} is clearly the {superlative} of {field:,} systems: {name} {shown.with_interval()}."
        return [Paragraph(claim, "strong")]
    if len(column.best) > 1:
        claim = f"{len(column.best)} of {field:,} systems tie for the {superlative} {name}, {shown.with_interval()}: "
        claim += f"{listed(column.best, _NAMED)}."
    near = [system.name for system in grid.ranked_systems(report) if system.name in column.near]
    doubts = [too_few_to_tell(report, report.comparisons[0], name) if column.best else ""]
    doubts += [f"{listed(near, _NAMED)} could also be the {superlative}."] if near and not doubts[0] else []
    leader = grid.leader_of(report, name)
    if leader and leader.adjusted and not doubts[0]:
        expected = Shown(leader.adjusted, column.metric).with_interval()
        doubts.append(f"A winner is partly lucky, so on new items expect {leader.system} to score {expected}.")
    return [Paragraph(claim, "strong"), *([Paragraph(" ".join(filter(None, doubts)))] if any(doubts) else [])]


def _leading_in(columns: Iterable[GridColumn]) -> dict[str, list[GridColumn]]:
    """For each system, the columns in which it alone has the best value."""
    found = defaultdict(list)
    for column in columns:
        if len(column.best) == 1:
            found[column.best[0]].append(column)
    return found


def _best_at_each(report: Report) -> list[Paragraph]:
    claims = []
    for system, columns in _leading_in(grid.column_of(report, name) for name in report.headline).items():
        by_words = defaultdict(list)
        for column in columns:
            verb = "has" if column.near else "clearly has"
            by_words[f"{verb} the {grid.superlative(column.metric)}"].append(column.title)
        parts = (f"{words} {listed(names, _NAMED)}" for words, names in by_words.items())
        claims.append(f"{system} {' and '.join(parts)}")
    if not claims:
        return [Paragraph(f"None of {len(report.systems):,} systems leads alone on any score.", "strong")]
    rest = f"; {len(claims) - _NAMED:,} more lead on others" if len(claims) > _NAMED else ""
    return [Paragraph(f"Of {len(report.systems):,} systems, {'; '.join(claims[:_NAMED])}{rest}.", "strong")]


def _best_in_slices(report: Report) -> list[Paragraph]:
    found = []
    for title, columns in grid.grids(report) if len(report.headline) == 1 else ():
        leading = _leading_in(column for column in columns if column.by and not column.near)
        claims = [f"{system} in {listed([leader.title for leader in own], _NAMED)}" for system, own in leading.items()]
        if claims:
            more = " and others" if len(claims) > _NAMED else ""
            found.append(Paragraph(f"Clearly ahead on {title}: {'; '.join(claims[:_NAMED])}{more}."))
    return found


def _pairs(report: Report, name: str) -> TableBlock:
    ranked = [system.name for system in grid.ranked_systems(report, name)]
    place = {system: index for index, system in enumerate(ranked)}
    pairs = [_better_first(comparison, name, place) for comparison in report.comparisons]
    pairs.sort(key=lambda pair: pair[:2])
    clear = sum(result.is_clear for _, _, result in pairs)
    caption = f"{clear:,} of {len(pairs):,} pairs differ clearly."
    caption = f"{caption} {adjustment_caption((result for _, _, result in pairs), 'pairs')}".strip()
    rows: list[list[Cell]] = [
        [ranked[one], ranked[other], *difference_cells(result, report._metrics[name])] for one, other, result in pairs
    ]
    title = f"Pairs, by {name}" if len(report.headline) > 1 else "Pairs"
    return TableBlock(title, [Header("system"), Header("against"), *difference_columns(report)], rows, caption)


def _better_first(comparison: Comparison, name: str, place: dict[str, int]) -> tuple[int, int, Difference]:
    """The two systems' places, and the higher-placed one's metric minus the other's."""
    first, second, result = place[comparison.first], place[comparison.second], comparison.metrics[name]
    if second < first:
        return second, first, result
    point, lower, upper = (value and -value for value in (result.point_estimate, result.ci_upper, result.ci_lower))
    opposites: dict[str | None, Verdict] = {"better": "worse", "worse": "better", "higher": "lower", "lower": "higher"}
    verdict = opposites.get(result.verdict, result.verdict)
    return first, second, replace(result, point_estimate=point, ci_lower=lower, ci_upper=upper, verdict=verdict)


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


def _beside(report: Report, first: GridColumn, others: Sequence[GridColumn]) -> list[Column]:
    """What follows a system's score: the spread between its runs, further scores and costs, and who beats it."""
    found: list[Column] = []
    if any(grid.run_spread(system, first) for system in report.systems):
        found.append((Header("sd", True), lambda system: grid.run_spread(system, first)))
    found += map(_of, others)
    if any(column.metric.is_cost for column in others) and any(system.beaten_by for system in report.systems):
        found.append((Header("", is_verdict=True), lambda system: Text("beaten" if system.beaten_by else "", "warn")))
    return found


def _legend_beside(report: Report) -> list[str]:
    counts = {len(runs["values"]) for system in report.systems for runs in system.details.get("runs", {}).values()}
    legend = []
    if counts:
        runs = counted(min(counts), "run") + (" or more" if len(counts) > 1 else "")
        legend.append(f"sd is the standard deviation between {runs}.")
    if any(system.beaten_by for system in report.systems):
        legend.append("Beaten: another is clearly better, and costs no more.")
    return legend


def _grid_tables(report: Report, medium: Medium) -> Iterator[TableBlock]:
    ranked, interval = grid.ranked_systems(report), numbers.ci_title(report.settings["confidence_level"])
    names = [Text(system.name, rows=tables.system_view(system.name)) for system in ranked]
    for title, own in grid.grids(report):
        first, *others = (column for column in own if not column.metric.is_cost)
        shown = others if medium.rows is None else others[:_MOST_SLICES]
        columns: list[Column] = [_of(first), (Header(interval, True), partial(_interval, first))]
        columns += _beside(report, first, [*shown, *(column for column in own if column.metric.is_cost)])
        folds = []
        for fold in _folded(columns, ranked, medium.width):
            rows = [[name, *(cell(system) for _, cell in fold)] for name, system in zip(names, ranked, strict=True)]
            folds.append(TableBlock("", [Header("system"), *(header for header, _ in fold)], rows))
        end = grid.superlative(*(column.metric for column in own))
        legend = [f"* is a column's {end}, and ~ can't be told from it.", *_legend_beside(report)]
        lower = list(dict.fromkeys(column.metric.name for column in [first, *shown] if column.metric.direction < 0))
        legend += [f"Lower is better for {listed(lower)}."] if lower else []
        legend += [f"{len(others) - len(shown):,} more columns are left out."] if len(others) > len(shown) else []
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
