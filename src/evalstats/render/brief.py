"""What --brief --json prints: the parts of a report that a script acts on, under the keys that they have there."""

from dataclasses import asdict
from typing import Any

from evalstats.layout.blocks import Medium
from evalstats.model.history import HistoryReport
from evalstats.model.report import Report
from evalstats.model.results import MetricResult
from evalstats.model.results_json import gate_json
from evalstats.model.suite_report import AnyReport, SuiteReport
from evalstats.render.sections import lay_out

_VERSION = 1
_OF_A_RESULT = ("point_estimate", "ci_lower", "ci_upper", "n", "p_value", "verdict")


def brief_object(report: AnyReport) -> dict[str, Any]:
    return {"schema_version": _VERSION, "brief": True, **_summary(report)}


def _summary(report: AnyReport) -> dict[str, Any]:
    lead = lay_out(report, Medium(width=80, rows=20, is_brief=True)).lead
    answer = {
        "answer": " ".join(paragraph.text for paragraph in lead),
        "warnings": [asdict(note) for note in report.notes if note.is_warning],
    }
    if isinstance(report, HistoryReport):
        return {"command": "history", "passed": report.passed, **answer}
    if isinstance(report, SuiteReport):
        evals = {name: _summary(own) for name, own in report.evals.items()}
        return {"command": "run", "passed": report.passed, **answer, "evals": evals}
    return {"command": report.command, "passed": report.passed, **answer, **_numbers(report)}


def _numbers(report: Report) -> dict[str, Any]:
    def headline(results: Any) -> dict[str, Any]:
        names = [name for name in results if name in report.headline or report._metrics[name].is_cost]
        return {name: _result(results[name]) for name in names}

    found: dict[str, Any] = {
        "gates": list(map(gate_json, report.gates)),
        "systems": [
            {"name": system.name, "rows": asdict(system.rows), "metrics": headline(system.metrics)}
            for system in report.systems
        ],
    }
    if len(report.systems) == 2:
        pair = report.comparisons[0]
        counts = {key: getattr(pair, key) for key in ("first", "second", "fixed_count", "broke_count")}
        found["comparisons"] = [{**counts, "metrics": headline(pair.metrics)}]
    if report.best:
        found["best"] = {"system": report.best.system, "could_be": list(report.best.could_be)}
    if report.choice:
        found["choice"] = {"system": report.choice.system}
    if report.review:
        found["review"] = asdict(report.review)
    if report.why:
        found["why"] = {
            "findings": [
                {"where": finding.where, "n": finding.n, "p_value": finding.p_value} for finding in report.why.findings
            ]
        }
    return found | ({"plan": report.plan} if report.plan else {})


def _result(result: MetricResult) -> dict[str, Any]:
    return {key: getattr(result, key) for key in _OF_A_RESULT if hasattr(result, key)}
