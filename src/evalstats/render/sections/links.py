"""Which of the explorer's views a gate opens."""

from collections.abc import Iterable

from evalstats.analysis.gates.conditions import parse_condition
from evalstats.base.errors import InputError
from evalstats.layout.tables import label_view
from evalstats.model.report import Report
from evalstats.model.results import GateResult

REFERENCE_VIEW = {"against": "reference", "show": "broke"}


def gate_view(report: Report, gate: GateResult) -> dict[str, str] | None:
    """The rows that made a gate fail."""
    if gate.passed and not gate.accepted:
        return None
    pair = report.comparisons[0] if len(report.systems) == 2 else None
    system = {"system": gate.system or report.systems[-1].name} if len(report.systems) > 1 else {}
    wrong, broke = {**system, "show": "wrong"}, {"show": "broke"}
    try:
        condition = parse_condition(gate.expression)
    except InputError:
        # Only a no-regression gate is no condition.
        if pair and pair.broke_since_reference:
            return REFERENCE_VIEW
        return broke if pair and pair.broke_count else wrong
    view = broke if condition.prefix and pair and pair.broke_count else wrong
    if condition.name in ("rows.missing", "rows.unmatched"):
        return {**system, "counted": condition.name.removeprefix("rows.")}
    if condition.name == "rows.skipped":
        return {**system, "show": "skipped"}
    # A gate with a pattern starts its reason with what came off worst: "METRIC in COLUMN=VALUE in SYSTEM: ".
    worst = (gate.remark if gate.accepted else gate.reason) or ""
    metric = condition.name
    if "*" in metric:
        metric = _longest_at_start(worst, report._metrics) or metric
        worst = worst.removeprefix(f"{metric} in ")
    if metric in report._metrics:
        view = view | (label_view(report, metric) or {})
    return view | _slice_view(report, condition.slices, worst) if condition.slices else view


def _slice_view(report: Report, named: str, worst: str) -> dict[str, str]:
    views = {
        f"{column}={value}": {"by": column, "slice": value}
        for system in report.systems
        for column, slices in system.slices_by.items()
        for value in slices
    }
    return views.get(_longest_at_start(worst, views) or named, {})


def _longest_at_start(text: str, names: Iterable[str]) -> str | None:
    return max((name for name in names if text.startswith((f"{name}: ", f"{name} in "))), key=len, default=None)
