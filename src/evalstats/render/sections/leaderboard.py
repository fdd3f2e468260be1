"""The report on three systems or more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from evalstats.base.wording import listed
from evalstats.kinds.registry import words_for
from evalstats.layout import grid, tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, Paragraph, TableBlock
from evalstats.layout.numbers import Shown
from evalstats.model.report import Report
from evalstats.model.results import Comparison, Difference, Verdict
from evalstats.render.sections import choices, common
from evalstats.render.sections.common import Section
from evalstats.render.sections.comparison import (
    adjustment_caption,
    difference_cells,
    difference_columns,
    too_few_to_tell,
)
from evalstats.render.sections.grids import beside, grid_tables, legend_beside

_NAMED = 3


def section(report: Report, medium: Medium) -> Section:
    totals = (sum(getattr(system.rows, count) for system in report.systems) for count in ("read", "scored", "skipped"))
    account = "{:,} rows read, {:,} scored, {:,} skipped.".format(*totals) + common.design_sentences(report)
    verdicts = _verdict(report, report.headline[0]) if len(report.headline) == 1 else _best_at_each(report)
    verdicts += map(Paragraph, words_for(report.command).remarks_on_several(report))
    lead = [*choices.sentences(report), *verdicts, *_best_in_slices(report), Paragraph(account, "dim")]
    is_grid = len(report.headline) > 1 or bool(report.systems[0].slices_by)
    blocks: list[Block] = [*grid_tables(report, medium)] if is_grid else []
    if not is_grid or medium.rows is None:
        blocks += [_ranking(report, name) for name in report.headline]
    if medium.is_page:
        blocks += [*choices.cost_figures(report), *words_for(report.command).pictures(report)]
    for name in report.headline if medium.rows is None else ():
        blocks.append(_pairs(report, name))
    for system in report.systems if medium.rows is None else ():
        blocks += common.slice_tables(report, system, medium, f"{system.name}: ")
    return lead, blocks


def _ranking(report: Report, name: str) -> TableBlock:
    ranked, own = grid.ranked_systems(report, name), grid.column_of(report, name)
    table = tables.ranked_table(
        report, name, "system", {system.name: system.metrics[name] for system in ranked}, views=tables.system_view
    )
    added = beside(report, own, [grid.column_of(report, cost) for cost in grid.cost_names(report)])
    rows = [
        [
            "–".join(dict.fromkeys(map(str, (system.ranks or {})[name]))),
            *row[:-1],
            *(cell(system) for _, cell in added),
            row[-1],
        ]
        for system, row in zip(ranked, table.rows, strict=True)
    ]
    columns = [Header("rank", True), *table.columns[:-1], *(header for header, _ in added), table.columns[-1]]
    caption = " ".join([tables.RANK_LEGEND, *legend_beside(report)])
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


def _leading_in(columns: Iterable[grid.GridColumn]) -> dict[str, list[grid.GridColumn]]:
    """For each system, the columns in which it alone has the best value."""
    found = defaultdict(list)
    for column in (column for column in columns if len(column.best) == 1):
        found[column.best[0]].append(column)
    return found


def _best_at_each(report: Report) -> list[Paragraph]:
    claims = []
    for system, columns in _leading_in(grid.column_of(report, name) for name in report.headline).items():
        by_words = defaultdict(list)
        for column in columns:
            by_words[f"{'has' if column.near else 'clearly has'} the {grid.superlative(column.metric)}"].append(
                column.title
            )
        claims.append(
            f"{system} {' and '.join(f'{words} {listed(names, _NAMED)}' for words, names in by_words.items())}"
        )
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
            found.append(
                Paragraph(
                    f"Clearly ahead on {title}: {'; '.join(claims[:_NAMED])}{' and others' * (len(claims) > _NAMED)}."
                )
            )
    return found


def _pairs(report: Report, name: str) -> TableBlock:
    ranked = [system.name for system in grid.ranked_systems(report, name)]
    place = {system: index for index, system in enumerate(ranked)}
    pairs = sorted(
        (_better_first(comparison, name, place) for comparison in report.comparisons), key=lambda pair: pair[:2]
    )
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
