"""The table of each label's precision, recall and F1."""

from collections.abc import Sequence

from evalstats.layout import numbers, tables
from evalstats.layout.blocks import Cell, Header, Medium, TableBlock, Text
from evalstats.model.report import Report
from evalstats.model.results import THIN_LABEL, System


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
