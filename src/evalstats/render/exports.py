"""A report for programs: JSON and tidy CSV, and the mistakes as JSONL."""

import csv
import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from evalstats.base.cells import finite, with_leaves
from evalstats.layout.blocks import UNPRINTABLE, visible
from evalstats.model.report import Report
from evalstats.model.results import Comparison, Slices, System, each_slice
from evalstats.model.suite_report import AnyReport, SuiteReport

if TYPE_CHECKING:
    from evalstats.model.history import HistoryReport

_RESULT_COLUMNS = ("point_estimate", "ci_lower", "ci_upper", "n", "count", "method", "p_value", "verdict")
TIDY_COLUMNS = ("system", "slice", "metric", *_RESULT_COLUMNS, "against")


def json_of(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False, default=str)
    return UNPRINTABLE.sub(lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text) + "\n"


def json_in_a_page(value: Any) -> str:
    """Text that can't end its script element, and that a browser reads as it was."""
    return json_of(with_leaves(finite(value), _for_browsers)).replace("<", "\\u003c")


def _for_browsers(value: Any) -> Any:
    """They would round a long whole number, such as an id."""
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def json_text(report: AnyReport) -> str:
    return json_of(report.to_dict(), indent=2)


def mistake_lines(report: Report) -> Iterator[str]:
    for entry in report.mistakes():
        try:
            yield json_of(entry)
        except ValueError:
            yield json_of(finite(entry))


def tidy_rows(report: Report) -> Iterator[list[Any]]:
    """A row for each system, slice and metric. A difference is named as in a gate, and says what it is against."""

    def rows(system: str, against: str | None, own: System | Comparison) -> Iterator[list[Any]]:
        slices_by: Slices[Any] = own.slices_by
        for value, results in [(None, own.metrics), *each_slice(slices_by)]:
            for name, result in results.items():
                numbers = (getattr(result, column, None) for column in _RESULT_COLUMNS)
                yield [system, value, name if against is None else f"diff.{name}", *numbers, against]

    for system in report.systems:
        yield from rows(system.name, None, system)
    for comparison in report.comparisons:
        yield from rows(comparison.second, comparison.first, comparison)
    for name, value in (report.plan or {}).items():
        yield [None, None, name, value, *[None] * len(_RESULT_COLUMNS)]


def tidy_table(report: AnyReport) -> tuple[list[str], list[list[Any]]]:
    """The columns and the rows. A suite's start with the eval, and one that couldn't be scored has the metric error."""
    if isinstance(report, Report):
        return list(TIDY_COLUMNS), list(tidy_rows(report))
    if not isinstance(report, SuiteReport):
        return _history_table(report)
    rows = [[name, *("error" if column == "metric" else None for column in TIDY_COLUMNS)] for name in report.errors]
    rows += [[name, *row] for name, own in report.evals.items() for row in tidy_rows(own)]
    return ["eval", *TIDY_COLUMNS], rows


def _history_table(report: "HistoryReport") -> tuple[list[str], list[list[Any]]]:
    """A row for each eval, metric and run. A finding stands at the run where its step or drift ends."""
    own, rows = (*_RESULT_COLUMNS[:4], "passed", "accepted"), []
    for name, found in report.evals.items():
        for metric, trend in found.trends.items():
            findings = {change.last: (change.shape, change.size) for change in trend.findings}
            for point in trend.points:
                run, values = report.runs[point.run], (getattr(point, column) for column in own)
                finding = findings.get(point.run, (None, None))
                rows.append([name, metric, point.run + 1, run.time, run.label, *values, *finding])
    return ["eval", "metric", "run", "time", "label", *own, "finding", "size"], rows


def csv_text(report: AnyReport) -> str:
    columns, rows = tidy_table(report)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([inert(visible(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def inert(text: str) -> str:
    """Text that a spreadsheet won't run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
