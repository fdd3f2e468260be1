"""The report on a history: what changed, a line for each eval, and then each one's chart and items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from evalstats.base.version import __version__
from evalstats.base.wording import clipped, counted, listed
from evalstats.layout.blocks import (
    Block,
    Cell,
    Document,
    Header,
    Lines,
    Medium,
    Paragraph,
    TableBlock,
    Text,
    Timeline,
    Tone,
)
from evalstats.layout.numbers import Axis, Shown
from evalstats.model.history import EvalHistory, HistoryReport, Point, Trend, TrendChange
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult
from evalstats.render.sections import common
from evalstats.stats.trends import FEWEST_RUNS

_BARS, _ACCEPTED = "▁▂▃▄▅▆▇█", "◆"
_ITEMS_SHOWN, _GROUPS_SHOWN, _RUNS_SHOWN = 6, 3, 10
_LONGEST_LABEL, _LONGEST_ID = 30, 40


def document(report: HistoryReport, medium: Medium) -> Document:
    notes = common.numbered_notes([note.message for note in common.notes_for(report.notes, medium)])
    if medium.is_brief:
        found = [
            Paragraph(f"{name}: {finding_text(report, trend, finding)}")
            for name, own in report.evals.items()
            for trend in own.trends.values()
            for finding in trend.findings
        ]
        return Document("evalstats history", [*_answer(report), *found], notes, "")
    if medium.is_page:
        # A page has room for every item and every run.
        medium = replace(medium, rows=None)
    evals = dict(sorted(report.evals.items(), key=lambda item: not _worsenings(item[1])))
    blocks: list[Block] = [_summary(evals, medium)] if any(own.trends for own in evals.values()) else []
    for name, own in evals.items():
        blocks += [Lines(name, items)] if (items := _remarks(report, own, medium)) else []
        blocks += [_timeline(report, name, trend) for trend in own.trends.values()] if medium.is_page else []
    blocks += [*_runs(report, medium), *notes]
    return Document("evalstats history", _answer(report, medium.is_page), blocks, f"evalstats {__version__}")


def _name(report: HistoryReport, run: int, is_whole: bool = False) -> str:
    label = str(report.runs[run])
    return f"run {run + 1:,} ({label if is_whole else clipped(label, _LONGEST_LABEL)})"


def _worsenings(own: EvalHistory) -> list[TrendChange]:
    return [finding for trend in own.trends.values() for finding in trend.findings if finding.is_worse is not False]


def _answer(report: HistoryReport, is_whole: bool = False) -> list[Paragraph]:
    total, last = counted(len(report.evals), "eval"), len(report.runs) - 1
    start = f"from {_name(report, 0, is_whole)} to " if last else ""
    span = Paragraph(f"{counted(last + 1, 'run')}: {start}{_name(report, last, is_whole)}.")
    if worse := [name for name, own in report.evals.items() if _worsenings(own)]:
        is_known = all(finding.is_worse for name in worse for finding in _worsenings(report.evals[name]))
        how = "got worse" if is_known else "changed"
        return [Paragraph(f"{len(worse):,} of {total} {how} at some point: {listed(worse)}.", "bad"), span]
    if any(trend.was_searched for own in report.evals.values() for trend in own.trends.values()):
        return [Paragraph(f"No drift or step for the worse was found in {total}.", "good"), span]
    return [Paragraph(f"It takes {FEWEST_RUNS} runs to look for a drift or a step.", "strong"), span]


def _result(point: Point) -> MetricResult:
    return MetricResult(point.point_estimate, point.ci_lower, point.ci_upper, point.n)


def _shown(trend: Trend, point: Point) -> Shown:
    return Shown(_result(point), Metric(trend.subject, unit=trend.unit))


def _tone(finding: TrendChange) -> Tone:
    return "warn" if finding.is_worse is None else "bad" if finding.is_worse else "good"


def _summary(evals: dict[str, EvalHistory], medium: Medium) -> TableBlock:
    columns = [Header("eval"), Header("metric"), Header("first", True), Header("last", True)]
    columns += [Header("runs"), Header("trend", is_verdict=True)]
    rows: list[list[Cell]] = []
    for name, own in evals.items():
        for place, trend in enumerate(own.trends.values()):
            first, last = (_shown(trend, trend.points[end]).estimate() for end in (0, -1))
            verdict = Text("no lasting change" if trend.was_searched else "too few runs", "dim")
            if finding := next(reversed(trend.findings), None):
                verb = "drifts" if finding.shape == "drift" else "stepped"
                verdict = Text(f"{verb} {'up' if finding.size > 0 else 'down'}", _tone(finding))
            line = _sparkline(trend.points, medium.width // 4)
            rows.append(["" if place else name, trend.subject, first, Text(last, "strong"), line, verdict])
    has_marks = any(_ACCEPTED in str(row[4]) for row in rows)
    return TableBlock("", columns, rows, f"{_ACCEPTED} stands before an accepted change." if has_marks else "")


def _sparkline(points: Sequence[Point], width: int) -> str:
    """On a scale at least as wide as an interval, so that noise doesn't look like a change."""
    width = min(width, len(points))
    groups = [points[len(points) * place // width : len(points) * (place + 1) // width] for place in range(width)]
    values, last = [fmean(point.point_estimate or 0 for point in group) for group in groups], points[-1]
    span = max(max(values) - min(values), (last.ci_upper or 0) - (last.ci_lower or 0)) or 1.0
    low = (max(values) + min(values) - span) / 2
    bars = (_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in values)
    marks = (_ACCEPTED if any(point.accepted for point in group) else "" for group in groups)
    return "".join(mark + bar for mark, bar in zip(marks, bars, strict=True))


def finding_text(report: HistoryReport, trend: Trend, finding: TrendChange, is_whole: bool = False) -> str:
    shown = _shown(trend, trend.points[-1])
    size = f"{shown.gap(abs(finding.size), signed=False)}{shown.gap_unit}"
    moved = f"{trend.subject} {'rose' if finding.size > 0 else 'fell'} by {size}"
    first, last = (_name(report, run, is_whole) for run in (finding.first, finding.last))
    return f"{moved} at {last}." if finding.shape == "step" else f"{moved}, little by little, from {first} to {last}."


def _remarks(report: HistoryReport, own: EvalHistory, medium: Medium) -> list[tuple[Text, str]]:
    is_whole = medium.rows is None
    name = partial(_name, report, is_whole=is_whole)
    items = [
        (Text(finding.shape, _tone(finding)), finding_text(report, trend, finding, is_whole))
        for trend in own.trends.values()
        for finding in trend.findings
    ]
    accepted = {point.run: point.accepted for trend in own.trends.values() for point in trend.points if point.accepted}
    items += [(Text("accepted", "warn"), f"{name(run)}: {reason}") for run, reason in accepted.items()]
    most, groups = (None, None) if is_whole else (_ITEMS_SHOWN, _GROUPS_SHOWN)
    since: dict[int, list[str]] = {}
    for item, run in own.broken.items():
        since.setdefault(run, []).append(item)
    for run in sorted(sorted(since, key=lambda run: -len(since[run]))[:groups]):
        ids = since.pop(run)
        items.append((Text("broken", "bad"), f"{counted(len(ids), 'item')} since {name(run)}: {_ids(ids, most)}"))
    if since:
        more = sum(map(len, since.values()))
        items.append((Text("broken", "bad"), f"{more:,} more since other runs; --all lists them."))
    if own.flaky:
        items.append((Text("flaky", "warn"), f"{counted(len(own.flaky), 'item')}: {_ids([*own.flaky], most)}"))
    if own.errors:
        runs = listed([name(run) for run in own.errors], len(own.errors) if is_whole else 3)
        items.append((Text("error", "bad"), f"It couldn't be scored in {runs}."))
    return items


def _ids(ids: Sequence[str], most: int | None) -> str:
    return ", ".join(ids) if most is None else listed([clipped(item, _LONGEST_ID) for item in ids], most)


def _timeline(report: HistoryReport, name: str, trend: Trend) -> Timeline:
    axis, last = Axis.around(map(_result, trend.points)), len(report.runs) - 1
    spots = []
    for point in trend.points:
        tip = f"{_name(report, point.run, is_whole=True)}: {_shown(trend, point).with_interval()}"
        tip += f"; accepted: {point.accepted}" if point.accepted else "" if point.passed else "; a gate failed"
        plot = axis.plot(_result(point), tone="warn" if point.accepted else "plain" if point.passed else "bad")
        assert not isinstance(plot, str)
        spots.append((point.run / last if last else 0.5, plot, tip))
    runs = Header("run", axis=(_name(report, 0, is_whole=True), _name(report, last, is_whole=True)))
    caption = "The band is each run's interval. A red dot failed a gate, and a dashed line is an accepted change."
    marks = []
    for finding in trend.findings:
        # A step is marked at the first run after it, and a drift where it began.
        run = finding.last if finding.shape == "step" else finding.first
        label = Text(f"run {run + 1:,}", _tone(finding))
        marks.append((run / last, label, finding_text(report, trend, finding, is_whole=True)))
    return Timeline(f"{name}: {trend.subject}", runs, axis.column, spots, caption, marks)


def _runs(report: HistoryReport, medium: Medium) -> list[Block]:
    failed: dict[int, list[str]] = {run: [] for run in range(len(report.runs))}
    for name, own in report.evals.items():
        runs = {point.run for trend in own.trends.values() for point in trend.points if not point.passed}
        for run in runs.union(own.errors):
            failed[run].append(name)
    shown = list(failed)[0 if medium.rows is None else -_RUNS_SHOWN :]
    columns = [Header("run", True), Header("time (UTC)"), Header("label"), Header("failed")]
    rows: list[list[Cell]] = []
    for run in shown:
        time, label = report.runs[run].time[:16].replace("T", " "), report.runs[run].label
        names = ", ".join(failed[run]) if medium.is_page else listed(failed[run], 3)
        rows.append([f"{run + 1:,}", time, label if medium.is_page else clipped(label), Text(names, "bad")])
    return [TableBlock("Runs" if len(shown) == len(failed) else "Latest runs", columns, rows)]
