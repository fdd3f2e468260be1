"""Which of the explorer's views a gate opens."""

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
    if condition.name in report._metrics:
        view = view | (label_view(report, condition.name) or {})
    for column, slices in report.systems[-1].slices_by.items():
        if (value := (condition.slices or "").removeprefix(f"{column}=")) in slices:
            return view | {"by": column, "slice": value}
    return view
