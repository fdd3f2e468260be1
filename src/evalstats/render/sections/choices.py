"""Costs beside quality: the sentence on what to ship, and the plot."""

from evalstats.base.wording import counted, listed
from evalstats.layout import grid, tables
from evalstats.layout.blocks import Figure, Paragraph, Span
from evalstats.layout.numbers import ci_title
from evalstats.model.report import Report
from evalstats.model.results import MetricResult

_CANDIDATES = 3


def sentences(report: Report) -> list[Paragraph]:
    if not (choice := report.choice):
        return []
    systems = {system.name: system for system in report.systems}
    metric = report._metrics[choice.metric]
    margin = f"{100 * choice.margin:.3g} points" if metric.unit == "share" else f"{choice.margin:.3g}"

    def price(name: str) -> str:
        return tables.shown(report, systems[name].metrics, choice.cost).estimate()

    claim = f"No system is surely within {margin} of the best {choice.metric}."
    if choice.system is not None:
        claim = f"Choose {choice.system}: it is the cheapest that is surely within {margin} of the best, at a "
        claim += f"{choice.cost} of {price(choice.system)}."
    others = [
        f"{candidate.system} ({price(candidate.system)}"
        + (f"; about {counted(candidate.items_needed, 'item')} would tell)" if candidate.items_needed else ")")
        for candidate in choice.might_be
    ]
    doubt = f"{'Cheaper, and perhaps' if choice.system else 'Perhaps'} good enough: {listed(others, _CANDIDATES)}."
    return [Paragraph(claim, "strong"), *([Paragraph(doubt)] if others else [])]


def span_of(result: MetricResult) -> Span:
    return Span(result.point_estimate or 0.0, result.ci_lower, result.ci_upper)


def cost_figures(report: Report) -> list[Figure]:
    quality, figures = grid.column_of(report, report.headline[0]), []
    for cost in (grid.column_of(report, name) for name in grid.cost_names(report)):
        ranked = [system for system in grid.ranked_systems(report) if system.name in cost.results]
        points = [
            (name, span_of(cost.results[name]), span_of(quality.results[name]), not system.beaten_by)
            for system in ranked
            if (name := system.name) in quality.results
        ]
        caption = f"Each line is a {ci_title(report.settings['confidence_level'])}."
        if not all(is_filled for *_, is_filled in points):
            caption += " A hollow dot is clearly beaten by a system that costs no more."
        if points:
            figures.append(Figure(f"{quality.title} against {cost.title}", cost.title, points, quality.title, caption))
    return figures
