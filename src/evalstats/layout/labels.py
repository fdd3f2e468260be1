"""The table of labels, and the confusion matrix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from evalstats.base.wording import clipped, counted, percent, places, quoted
from evalstats.layout import numbers, tables
from evalstats.layout.blocks import Block, Cell, Header, Heat, Medium, Paragraph, TableBlock, Text, visible
from evalstats.layout.examples import example_table, looked_up
from evalstats.layout.tables import counting
from evalstats.model.report import Report
from evalstats.model.results import THIN_LABEL, Confusion, ConfusionCell, System

NO_LABEL = "(no label)"
_LINKED_CELLS = 60
_LISTED_CONFUSIONS = 10
_MOST_PAGE_LABELS = 24
# Shares of a system's answers.
_NEARLY_ALWAYS, _FAR_MORE_OFTEN = 0.85, 0.2
# By gold's label and the answer's.
_Examples = dict[tuple[str, str | None], TableBlock]


def label_table(report: Report, system: System, labels: Sequence[str], medium: Medium) -> TableBlock:
    metrics = system.metrics
    by_f1 = sorted(
        labels, key=lambda label: (not metrics[f"recall[{label}]"].n, metrics[f"f1[{label}]"].point_estimate)
    )
    shown, caption = tables.first_few(by_f1, medium, "weakest", "labels")
    macro = metrics["f1_macro"].point_estimate or 0.0
    rows, marks_used = [], set()
    for label in shown if caption else labels:
        precision, recall, f1 = (
            tables.shown(report, metrics, f"{name}[{label}]") for name in ("precision", "recall", "f1")
        )
        is_weak = recall.result.n and ((f1.result.point_estimate or 0) < max(0.5, macro - 0.1))
        earned = {"weak": is_weak, "thin": 0 < recall.result.n < THIN_LABEL, "unused": not f1.result.n}
        marks = [mark for mark, applies in earned.items() if applies]
        marks_used.update(marks)
        view = tables.counting(recall.result.n, gold=label) if recall.result.n else None
        cells: list[Cell] = [Text(label, rows=view), Text(recall.fraction(), "dim", rows=view)]
        for result in (precision, recall):
            cells += [result.estimate(), Text(result.interval(), "dim")] if medium.is_page else [result.estimate()]
        rows.append([*cells, Text(f1.estimate(), "strong"), f1.interval(), Text(", ".join(marks), "warn")])
    ci = numbers.ci_title(report.settings["confidence_level"])
    titles = ["precision", ci, "recall", ci, "F1", ci] if medium.is_page else ["precision", "recall", "F1", f"F1 {ci}"]
    meanings = {"weak": "F1 under 0.5, or 0.1 under the macro F1", "thin": f"under {THIN_LABEL} items"}
    legend = " ".join(f"{mark.title()}: {meaning}." for mark, meaning in meanings.items() if mark in marks_used)
    columns = [Header("label"), *(Header(title, True) for title in ("found", *titles)), Header("", is_verdict=True)]
    return TableBlock("Labels", columns, rows, f"{caption} {legend}".strip())


def confusion_blocks(report: Report, system: System, medium: Medium, sides: tuple[str, str]) -> list[Block]:
    confusion = system.confusion
    assert confusion is not None
    mistakes = sorted((cell for cell in confusion.cells if cell.gold != cell.pred), key=lambda cell: -cell.count)
    examples = _examples(report, system, mistakes[:_LINKED_CELLS]) if medium.is_page else {}
    matrix = _matrix(confusion, medium, sides, examples)
    if matrix is None:
        return _listing(system, mistakes, medium, sides, examples) if mistakes else []
    commonest = []
    for cell in mistakes[:3]:
        rows = None if "count" in report.settings["columns"] else cell.count
        where = f" ({places(system.line_unit, cell.lines, rows)})" if cell.lines else ""
        commonest.append(f"{_name_of(cell)}, {'once' if cell.count == 1 else f'{cell.count:,} times'}{where}")
    sentence = f"Commonest mistake{'s' if len(commonest) > 1 else ''}: {'; '.join(commonest)}."
    return [matrix, *([Paragraph(sentence)] if commonest else []), *examples.values()]


def _name_of(cell: ConfusionCell) -> str:
    return f"{clipped(cell.gold)} → {clipped(cell.pred or NO_LABEL)}"


def _times_given(confusion: Confusion) -> Counter[str | None]:
    times = Counter[str | None]()
    for cell in confusion.cells:
        times[cell.pred] += cell.count
    return times


def answer_counts(report: Report) -> list[Block]:
    """How often each of two systems gives each label, beside gold."""
    old, new = (system.confusion for system in report.systems)
    if not old or not new or len(new.labels) > _LISTED_CONFUSIONS:
        return []
    given = {report.systems[0].name: _times_given(old), report.systems[1].name: _times_given(new)}
    rows: list[list[Cell]] = []
    for label in [*new.labels, None]:
        in_gold = sum(cell.count for cell in new.cells if cell.gold == label)
        cells = []
        for name, times in given.items():
            view = counting(times[label], system=name, pred=label or "") if times[label] else None
            cells.append(Text(f"{times[label]:,}", rows=view))
        if label or any(times[None] for times in given.values()):
            rows.append([label or NO_LABEL, f"{in_gold:,}" if label else "", *cells])
    columns = [Header("label"), *(Header(title, True) for title in ("gold", *given))]
    return [TableBlock("How often each label is given", columns, rows)]


def one_sided(report: Report) -> list[Paragraph]:
    """A sentence if the second of two systems nearly always gives one label, and neither gold nor the first does."""
    first, second = report.systems
    if not first.confusion or not second.confusion or not first.confusion.cells or not second.confusion.cells:
        return []
    before, now = _times_given(first.confusion), _times_given(second.confusion)
    ((label, count),), total = now.most_common(1), now.total()
    in_gold = sum(cell.count for cell in second.confusion.cells if cell.gold == label)
    usual_share = max(in_gold / total, before[label] / before.total())
    if label is None or count / total < max(_NEARLY_ALWAYS, usual_share + _FAR_MORE_OFTEN):
        return []
    sentence = f"{second.name} nearly always answers {quoted(label)}: {count:,} of {total:,} times."
    sentence += f" Gold has that label {in_gold:,} times, and {first.name} gave it {before[label]:,} times."
    return [Paragraph(sentence)]


def _examples(report: Report, system: System, cells: list[ConfusionCell]) -> _Examples:
    lines = [line for cell in cells for line in cell.lines]
    entries = looked_up(report, lambda evidence: evidence.examples(len(lines), lines)) if lines else []
    by_line = {entry["line"]: entry for entry in entries}
    tables = {}
    for number, cell in enumerate(cells):
        if found := [by_line[line] for line in cell.lines if line in by_line]:
            title = f"{_name_of(cell)}: {counted(cell.count, 'mistake')}"
            tables[cell.gold, cell.pred] = example_table(title, system.line_unit, found, anchor=f"mistakes-{number}")
    return tables


def _matrix(confusion: Confusion, medium: Medium, sides: tuple[str, str], examples: _Examples) -> TableBlock | None:
    grid, labels = confusion.grid, confusion.labels
    if grid is None or len(labels) > _MOST_PAGE_LABELS:
        return None
    has_strays = any(confusion.unmatched)
    rows: list[list[Cell]] = []
    for row, gold in enumerate(labels):
        counts = [*grid.matrix[row], *([confusion.unmatched[row]] if has_strays else [])]
        rows.append([gold])
        for column, (count, pred) in enumerate(zip(counts, [*labels, None], strict=False)):
            limits = "" if pred is None else f"{grid.ci_lower[row][column]:,.0f}–{grid.ci_upper[row][column]:,.0f}"
            link = examples[gold, pred].anchor if (gold, pred) in examples else None
            view = counting(count, gold=gold, pred=pred or "") if count else None
            share = count / (sum(counts) or 1)
            tip = f"{percent(share)} of the row; interval {limits or 'not given'}"
            rows[-1].append(Heat(f"{count:,}", share, "good" if pred == gold else "bad", limits, link, tip, view))
    corner, strays = " \\ ".join(sides), [NO_LABEL] if has_strays else []
    legend = "Each count has its interval below it, and is shaded by its share of the row. Mistakes link to their rows."
    columns = [Header(corner), *(Header(text, True) for text in labels + strays)]
    named = TableBlock("Confusion matrix", columns, rows, legend if medium.is_page else "")
    headers = [*(f"({number})" for number in range(1, len(labels) + 1)), *strays]
    numbered = replace(
        named,
        columns=[Header(corner), *(Header(text, True) for text in headers)],
        rows=[[f"({number}) {row[0]}", *row[1:]] for number, row in enumerate(rows, 1)],
    )
    return next((table for table in (named, numbered) if _width(table) <= medium.width), None)


def _width(table: TableBlock) -> int:
    texts = [[column.title for column in table.columns]]
    texts += [[cell.text if isinstance(cell, Heat) else str(cell) for cell in row] for row in table.rows]
    return sum(2 + max(cell_len(visible(text)) for text in column) for column in zip(*texts, strict=True)) - 2


def _listing(
    system: System, mistakes: list[ConfusionCell], medium: Medium, sides: tuple[str, str], examples: _Examples
) -> list[Block]:
    """The commonest mistakes, and then their examples."""
    assert system.confusion is not None
    shown = mistakes if medium.rows is None else mistakes[: medium.rows if medium.is_page else _LISTED_CONFUSIONS]
    support = dict.fromkeys(system.confusion.labels, 0)
    for cell in system.confusion.cells:
        support[cell.gold] += cell.count
    rows: list[list[Cell]] = []
    linked = []
    for cell in shown:
        if table := examples.get((cell.gold, cell.pred)):
            linked.append(table)
        view = counting(cell.count, gold=cell.gold, pred=cell.pred or "")
        times = Text(f"{cell.count:,}", "strong", table.anchor if table else None, view)
        share, lines = percent(cell.count / support[cell.gold], 0), Text(", ".join(map(str, cell.lines)), "dim")
        rows.append([cell.gold, cell.pred or NO_LABEL, times, share, lines])
    columns = [*map(Header, sides), Header("times", True), Header(f"of {sides[0]}", True)]
    caption = f"{len(shown):,} of {counted(len(mistakes), 'kind')} of mistake; "
    caption += f"a matrix of {len(support):,} labels doesn't fit."
    return [TableBlock("Commonest mistakes", [*columns, Header(f"first {system.line_unit}s")], rows, caption), *linked]
