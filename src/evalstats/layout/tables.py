"""Tables that every kind of report has."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from evalstats.base.wording import listed
from evalstats.layout import numbers
from evalstats.layout.blocks import Block, Cell, Header, Medium, Paragraph, TableBlock, Text
from evalstats.layout.numbers import UNIT_AXIS, Axis, Shown
from evalstats.model.inspection import count_name
from evalstats.model.report import Report
from evalstats.model.results import MetricResult, System

Item = TypeVar("Item")
_FEW, _WIDEST_USEFUL = 5, 0.7
RANK_LEGEND = "Rank is the range of places that a system could truly hold."


def shown(report: Report, results: Mapping[str, MetricResult], name: str) -> Shown:
    return Shown(results[name], report._metrics[name])


def first_few(items: Sequence[Item], medium: Medium, which: str, plural: str) -> tuple[Sequence[Item], str]:
    """As many as the medium has room for, and a caption if that isn't all."""
    if medium.rows is None or len(items) <= medium.rows + medium.rows // 2:
        return items, ""
    return items[: medium.rows], f"The {medium.rows} {which} of {len(items):,} {plural}. {where_all_are(medium)}"


def where_all_are(medium: Medium) -> str:
    return "The JSON and CSV reports have them all." if medium.is_page else "--all shows every one."


def result_columns(report: Report, results: Sequence[MetricResult]) -> list[Header]:
    size = "count" if any(result.count is not None for result in results) else "n"
    titles = ("estimate", numbers.ci_title(report.settings["confidence_level"]), size)
    return [Header(title, is_number=True) for title in titles]


def result_cells(result: Shown, view: Mapping[str, str] | None = None) -> list[Cell]:
    """`view` opens the rows that the result is over."""
    rows = counting(result.result.n, **view) if view and result.fraction() and result.result.n else None
    return [Text(result.estimate(), "strong"), result.interval(), Text(result.fraction(), "dim", rows=rows)]


def baseline_names(report: Report) -> dict[str, str]:
    """For each metric that has one, the name of its value for a constant answer."""
    return {metric.baseline_of: name for name, metric in report._metrics.items() if metric.baseline_of}


def metric_table(report: Report, system: System, part: str | None = None) -> TableBlock:
    """The whole-set metrics, or those of one part, with the headline first."""
    described, results, baselines = report._metrics, system.metrics, baseline_names(report)
    names = [name for name in results if not described[name].is_detail and not described[name].baseline_of]
    if part is None:
        names = names if report.headline[0] in names and len(report.headline) > 1 else [*report.headline, *names]
    names = [name for name in dict.fromkeys(names) if part in (None, described[name].part)]
    drawn = [name for name in names if described[name].runs_to_one]
    axis = Axis.around([results[name] for name in drawn], (0, 1)) if drawn else UNIT_AXIS
    rows = []
    for name in names:
        result = shown(report, results, name)
        constant = results[baselines[name]].point_estimate if name in baselines else None
        row = [name, *result_cells(result)]
        row += [result.number(constant) if name in baselines else ""] if baselines else []
        plot = axis.plot(results[name], constant) if name in drawn else ""
        rows.append([*row, plot] if drawn else row)
    columns = [Header("metric"), *result_columns(report, [results[name] for name in names])]
    columns += [Header("constant", is_number=True)] if baselines else []
    caption = _legend(report, names)
    return TableBlock(part or "Metrics", [*columns, axis.column] if drawn else columns, rows, caption)


def _legend(report: Report, names: Sequence[str]) -> str:
    sentences = []
    if baseline := next(iter(baseline_names(report).values()), None):
        sentences.append(f"Constant: the score of always giving one answer ({baseline}).")
    if any(name.startswith("pass^") for name in names):
        sentences.append("pass@K: at least one of K attempts passes. pass^K: all K do.")
    if turned := [name for name in names if report._metrics[name].direction < 0]:
        sentences.append(f"Lower is better for {listed(turned)}.")
    return " ".join(sentences)


def ranked_table(
    report: Report,
    name: str,
    noun: str,
    results: Mapping[str, MetricResult],
    reference: float | None = None,
    views: Callable[[str], dict[str, str] | None] = lambda _: None,
) -> TableBlock:
    """One metric for several slices or systems, drawn on a shared axis."""
    axis, metric = Axis.around(results.values(), [] if reference is None else [reference]), report._metrics[name]
    columns = [Header(noun), *result_columns(report, list(results.values())), axis.column]
    rows: list[list[Cell]] = []
    for key, result in results.items():
        view = views(key)
        view = view and view | {"metric": name}
        rows.append([Text(key, rows=view), *result_cells(Shown(result, metric), view), axis.plot(result, reference)])
    return TableBlock(name, columns, rows)


def weakest_table(
    report: Report,
    results: Mapping[str, MetricResult],
    medium: Medium,
    title: str,
    noun: str,
    caption: str = "",
    views: Callable[[str], dict[str, str] | None] = lambda _: None,
) -> list[Block]:
    """Rates, by the names of their metrics. Among many, those that rest on next to nothing wait for --all."""
    every = [name for name, result in results.items() if result.n]
    names = every = sorted(every, key=lambda name: (results[name].point_estimate, -results[name].n))
    if medium.rows is not None and len(every) > _FEW:
        names = [name for name in every if _says_something(results[name])]
    few, more = first_few(names, medium.with_rows_over(2), "weakest", title.lower())
    if rare := len(every) - len(names):
        more = f"{rare:,} of {len(every):,} {title.lower()} are too rare to judge. {more or where_all_are(medium)}"
    if not names:
        return [Paragraph(more, "dim")] if more else []
    columns = [Header(noun), *result_columns(report, [*results.values()]), UNIT_AXIS.column]
    rows = []
    for name in few:
        key = name.partition("[")[2][:-1]
        rows.append([key, *result_cells(shown(report, results, name), views(key)), UNIT_AXIS.plot(results[name])])
    return [TableBlock(f"{title}, weakest first", columns, rows, f"{caption} {more}".strip())]


def _says_something(result: MetricResult) -> bool:
    return (result.ci_upper or 1) - (result.ci_lower or 0) < _WIDEST_USEFUL


def counting(count: int, /, **view: str) -> dict[str, str]:
    """The view behind a number. It holds the number, so that the explorer can say if it lists another of items."""
    return {**view, "count": str(count)}


def count_cell(count: int, *words: str) -> Text:
    """A count that the scorer's `inspect` gives each row's share of."""
    return Text(f"{count:,}", rows=counting(count, counted=count_name(*words)) if count else None)


def system_view(system: str) -> dict[str, str]:
    return {"system": system}


def label_view(report: Report, name: str) -> dict[str, str] | None:
    """The rows that a label's precision, recall or F1 is over."""
    stem, _, label = name.removesuffix("]").partition("[")
    if f"f1[{label}]" not in report._metrics or "f1_macro" not in report._metrics:
        return None
    side = {"precision": "pred", "recall": "gold", "f1": "label"}.get(stem)
    return {side: label} if side else None


def slice_view(column: str, system: str | None = None) -> Callable[[str], dict[str, str]]:
    return lambda value: {"by": column, "slice": value, **({"system": system} if system else {})}
