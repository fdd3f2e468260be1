"""A report's main table as LaTeX, and its main plot as SVG."""

from collections.abc import Iterator, Sequence

from evalstats.base.errors import InputError
from evalstats.base.wording import counted, percent
from evalstats.layout import grid
from evalstats.layout.blocks import Figure, visible
from evalstats.layout.grid import GridColumn
from evalstats.layout.numbers import Shown, ci_title
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.suite_report import AnyReport
from evalstats.render.figures import svg_text
from evalstats.render.sections.choices import cost_figures, span_of
from evalstats.render.sections.common import unlike_items

# Braces keep a bracket or a star from joining the line break before it, and marks from joining each other.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`'!?-"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': "''"}
)
# Characters across a page's text, in the table's small type.
_PAGE_WIDTH = 80
_MOST_ROWS = 40


def _scored(report: AnyReport) -> Report:
    if not isinstance(report, Report) or not report.systems:
        raise InputError(".tex and .svg are for one eval's scores", "Use .md or .html, or in a suite an eval's output.")
    return report


def _escaped(text: str) -> str:
    r"""
    >>> print(_escaped("[a]_b & 5%"))
    {[}a{]}\_b \& 5\%
    """
    return visible(text).translate(_ESCAPES)


def _number(shown: Shown, value: float | None) -> str:
    """Shares are percentages, as papers give them."""
    if value is None:
        return "--"
    text = f"{100 * value:.1f}" if shown.metric.unit == "share" else shown.number(value)
    if text in ("0.0", "100.0") and 0 < value < 1:
        text = percent(value).removesuffix("%")
    return f"$-${text[1:]}" if text.startswith("-") else text


def _limits(shown: Shown) -> str:
    lower, upper = (_number(shown, limit) for limit in (shown.result.ci_lower, shown.result.ci_upper))
    return "" if lower == upper == "--" else rf"{{\scriptsize[{lower}, {upper}]}}"


def _cell(column: GridColumn, system: System) -> tuple[str, str]:
    """The estimate, and the interval that stands below it."""
    if not (shown := column.shown(system.name)):
        return "--", ""
    text = _number(shown, shown.result.point_estimate)
    text = rf"\underline{{{text}}}" if system.name in column.best else text
    text = rf"\textbf{{{text}}}" if system.name in (*column.best, *column.near) else text
    if grid.run_spread(system, column):
        text += rf" $\pm$ {_number(shown, system.details['runs'][column.metric.name]['sd'])}"
    return text, _limits(shown)


def _tabular(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    top, *lines = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    start = rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    return [start, r"\toprule", top, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"]


def _table(caption: str, body: Sequence[str]) -> str:
    start = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{caption}}}"]
    return "\n".join([*start, *body, r"\end{table}", ""])


def _folds(columns: Sequence[GridColumn], systems: Sequence[System]) -> Iterator[list[GridColumn]]:
    start = max(len(system.name) for system in systems)
    fold, used = list[GridColumn](), start
    for column in columns:
        size = 2 + max(len(column.title), 11)
        if fold and used + size > _PAGE_WIDTH:
            yield fold
            fold, used = [], start
        fold.append(column)
        used += size
    yield fold


def _about_intervals(report: Report, are_any_shares: bool) -> str:
    level, columns = _escaped(percent(report.settings["confidence_level"], 4)), report.settings["columns"]
    details = report.systems[0].details
    text = ("Shares are in percent. " if are_any_shares else "") + f"Brackets give {level} confidence intervals"
    text += f", allowing for clusters by {_escaped(columns['cluster'])}." if "clusters" in details else "."
    if report.systems[0].averaged_over:
        text += f" In an average, each {_escaped(columns['average_over'])} weighs the same."
    text += f" {_escaped(unlike)}" if (unlike := unlike_items(report)) else ""
    return text + (f" Items are weighted by {_escaped(columns['weight'])}." if "weights" in details else "")


def _grid_tables(report: Report, title: str, columns: Sequence[GridColumn]) -> Iterator[str]:
    systems = grid.ranked_systems(report)
    caption = f"{_escaped(title or ', '.join(report.headline))}, for {counted(len(systems), 'system')}. "
    caption += _about_intervals(report, any(column.metric.unit == "share" for column in columns))
    if any(column.best for column in columns):
        end = grid.superlative(*(column.metric for column in columns))
        caption += f" Bold marks a column's {end} value (underlined) and those that the items can't tell from it"
        caption += ", allowing for the number of systems." if len(systems) > 2 else "."
    if any(grid.run_spread(system, column) for system in systems for column in columns):
        caption += r" $\pm$ is the standard deviation between runs."
    caption += r" $\downarrow$: lower is better." if any(column.metric.direction < 0 for column in columns) else ""
    body, height = list[str](), 0
    for fold in _folds(columns, systems):
        titles = (_escaped(column.title) + (r" $\downarrow$" if column.metric.direction < 0 else "") for column in fold)
        header = ["System", *titles]
        # A table can't break across pages, so a long one becomes several.
        for start in range(0, len(systems), _MOST_ROWS // 2 - 1):
            rows = []
            for system in systems[start : start + _MOST_ROWS // 2 - 1]:
                estimates, intervals = zip(*(_cell(column, system) for column in fold), strict=True)
                rows += [[_escaped(system.name), *estimates], ["", *intervals]]
            if height + len(rows) + 2 > _MOST_ROWS:
                yield _table(caption, body)
                caption, body, height = f"{_escaped(title or ', '.join(report.headline))}, continued.", [], 0
            body += [*([r"\par\medskip"] if body else []), *_tabular(header, rows)]
            height += len(rows) + 2
    yield _table(caption, body)


def _own_results(report: Report) -> list[tuple[str, Shown]]:
    """One system's metrics, and its headline in each slice."""
    system, metrics = report.systems[0], report._metrics
    names = [name for name in system.metrics if not (metrics[name].is_detail or metrics[name].baseline_of)]
    found = [(name, Shown(system.metrics[name], metrics[name])) for name in dict.fromkeys([*report.headline, *names])]
    for by, slices in system.slices_by.items():
        for name in report.headline:
            found += [(f"{name}, {by}: {value}", Shown(own[name], metrics[name])) for value, own in slices.items()]
    return [(name, shown) for name, shown in found if shown.result.point_estimate is not None]


def tex_text(any_report: AnyReport) -> str:
    report = _scored(any_report)
    start = "% Needs \\usepackage{booktabs}; for names outside the Latin script, XeLaTeX or LuaLaTeX.\n"
    if len(report.systems) > 1:
        tables = (table for title, own in grid.grids(report) for table in _grid_tables(report, title, own))
        return start + "\n".join(tables)
    results = _own_results(report)
    rows = [
        [_escaped(name), _number(result, result.result.point_estimate), _limits(result), result.fraction()]
        for name, result in results
    ]
    header = ["Metric", "Estimate", _escaped(ci_title(report.settings["confidence_level"])), "$n$"]
    caption = f"Results of {_escaped(report.systems[0].name)}. "
    caption += _about_intervals(report, any(shown.metric.unit == "share" for _, shown in results))
    parts = (rows[start : start + _MOST_ROWS] for start in range(0, len(rows), _MOST_ROWS))
    return start + "\n".join(_table(caption, _tabular(header, part)) for part in parts)


def figure_text(any_report: AnyReport) -> str:
    report = _scored(any_report)
    if len(report.systems) > 1 and (figures := cost_figures(report)):
        return svg_text(figures[0])
    column, system = grid.column_of(report, report.headline[0]), report.systems[0]
    caption = f"Each line is a {ci_title(report.settings['confidence_level'])}."
    if len(report.systems) > 1:
        title, marked = f"{column.title} of {len(report.systems):,} systems", (*column.best, *column.near)
        names = (system.name for system in grid.ranked_systems(report))
        results = {name: column.results[name] for name in names if name in column.results}
        end = grid.superlative(column.metric)
        caption += f" Filled dots are the {end}, and those that the items can't tell from it." if marked else ""
    elif system.slices:
        title, marked = f"{column.title} by {list(system.slices_by)[-1]}", ()
        results = {value: own[column.title] for value, own in system.slices.items()}
    else:
        # Only what has the headline's range can share its axis.
        alike = (entry for entry in _own_results(report) if entry[1].metric.bounds == column.metric.bounds)
        title, marked = system.name, ()
        results = {name: result.result for name, result in alike if not result.metric.is_cost}
    points = [
        (name, span_of(result), None, name in marked or not marked)
        for name, result in results.items()
        if result.point_estimate is not None
    ]
    if not points:
        raise InputError(f"{column.title} is undefined, so there is nothing to plot", "Leave the .svg file out.")
    return svg_text(Figure(title, "estimate" if title == system.name else column.title, points, caption=caption))
