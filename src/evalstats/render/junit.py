"""A report as JUnit XML, with a test case for each gate."""

from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalstats.base.wording import numbered
from evalstats.layout.blocks import visible
from evalstats.layout.gates import gate_line, gate_outcome
from evalstats.model.history import HistoryReport
from evalstats.model.notes import Code
from evalstats.model.report import Report
from evalstats.model.suite_report import AnyReport
from evalstats.render.sections.history import finding_text

# The one case of a report without gates. Some CI systems fail a file that has none.
_SCORED = "scored"


def junit_text(report: AnyReport, summary_of: Callable[[AnyReport], str]) -> str:
    root = Element("testsuites")
    if isinstance(report, Report):
        _add_report(root, report.command, _subject(report), report, summary_of(report))
    elif isinstance(report, HistoryReport):
        _add_history(root, report, summary_of(report))
    else:
        for name, message in report.errors.items():
            case = _case(SubElement(root, "testsuite", name=visible(f"evalstats {name}")), name, name, _SCORED)
            SubElement(case, "error", message=visible(message), type="input").text = visible(message)
        for name, own in sorted(report.evals.items(), key=lambda item: item[1].passed):
            _add_report(root, name, name, own, summary_of(own))
    for holder in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            holder.set(count, str(len(list(holder.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_history(root: Element, report: HistoryReport, summary: str) -> None:
    suite = SubElement(root, "testsuite", name="evalstats history")
    for name, own in report.evals.items():
        for metric, trend in own.trends.items():
            case = _case(suite, "history", name, f"{metric} is steady")
            if worse := [finding for finding in trend.findings if finding.is_worse is not False]:
                message = visible(" ".join(finding_text(report, trend, finding) for finding in worse))
                SubElement(case, "failure", message=message, type="trend").text = message
            elif not trend.was_searched:
                SubElement(case, "skipped", message="There are too few runs to tell.")
    SubElement(suite, "system-out").text = summary


def _subject(report: Report) -> str:
    """What was scored. Of cases with one name GitLab keeps the first, so a pass could hide a failure."""
    settings = report.settings
    inputs = " vs ".join(dict.fromkeys(system.source or system.name for system in report.systems))
    read = [f"{role}={column}" for role, column in settings.get("columns", {}).items() if role != "id"]
    read += [f"{column}={'|'.join(values)}" for column, values in settings.get("where", {}).items()]
    read += settings.get("conditions", ())
    return " ".join(filter(None, [report.command, inputs, f"({', '.join(read)})" if read else ""]))


def _case(suite: Element, group: str, subject: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=visible(f"evalstats.{group}"), name=visible(f"{subject}: {name}"))


def _add_report(root: Element, group: str, subject: str, report: Report, summary: str) -> None:
    suite = SubElement(root, "testsuite", name=visible(f"evalstats {group}"))
    for gate, name in zip(report.gates, numbered((gate.expression for gate in report.gates), "{} ({})"), strict=True):
        case = _case(suite, group, subject, name)
        if not gate.passed:
            failure = SubElement(case, "failure", message=visible(gate_outcome(gate)), type="gate")
            failure.text = visible(gate_line(gate))
    if not report.gates:
        _case(suite, group, subject, _SCORED)
    for note in report.notes:
        if note.code == Code.GATES_NOT_TESTED.key:
            case = _case(suite, group, subject, "against the baseline")
            SubElement(case, "skipped", message=visible(note.message)).text = visible(note.message)
    SubElement(suite, "system-out").text = summary
