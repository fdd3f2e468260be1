"""JUnit XML, as pytest, Jest, Surefire and others write it."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from evalstats.base.errors import InputError
from evalstats.inputs.harnesses.log import has, log_of
from evalstats.inputs.json_document import read_whole
from evalstats.inputs.log_reader import LogReader, NamedScores
from evalstats.inputs.source import Source
from evalstats.inputs.table import OneObject, Row, Table

# A test's status is the first of these that it has. Surefire's flakyFailure is an attempt before it passed.
_STATUSES: dict[str, Any] = {"failure": False, "xfail": False, "error": None, "skipped": None}
_HARMLESS = {"properties", "system-out", "system-err", "flakyFailure", "flakyError", "rerunFailure", "rerunError"}
_PASSED = ("", "passed", "pass", "run", "success", "completed", "ok")
_NOT_RUN = ("notrun", "skipped", "disabled", "suppressed")


def from_xml(source: Source) -> Table:
    text = read_whole(source).decode()
    try:
        if "<!ENTITY" in text.partition("<testsuite")[0]:
            raise InputError("the XML declares entities, which aren't read", "Remove them.", file=source.name)
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        cause = f"this is not valid XML ({ErrorString(error.code)})"
        raise InputError(cause, "Export it again.", file=source.name, line=error.position[0]) from None
    if root.tag not in ("testsuites", "testsuite"):
        raise InputError("this XML is no JUnit report", "Save the rows as JSONL or CSV.", file=source.name)
    report = OneObject(source.name, {"root": root})
    report.unit = "test"
    return log_of(_JUNIT, report)


def _rows(report: Row) -> Iterator[Row]:
    for suite in (node for node in report["root"].iter() if node.tag in ("testsuites", "testsuite")):
        rows = [_row(suite, case) for case in suite.findall("testcase")]
        # A suite that couldn't start has the error itself, and stands for the tests that it would have run.
        if suite.find("error") is not None or suite.find("failure") is not None:
            rows.append(_row(suite, suite))
        # pytest writes a test once more for each rerun, and for an error in its teardown. The last has the verdict.
        yield from {row["id"]: row for row in rows}.values() if suite.get("name") == "pytest" else rows


def _row(suite: ElementTree.Element, case: ElementTree.Element) -> Row:
    said = (case.get("result") if case.get("status", "run") == "run" else None) or case.get("status", "")
    found = next((child for name in _STATUSES if (child := case.find(name)) is not None), None)
    status = "skipped" if said.lower() in _NOT_RUN else "passed" if said.lower() in _PASSED else said
    unknown = (child.tag for child in case if child.tag not in _HARMLESS)
    status = next(unknown, status) if found is None else found.tag
    if found is not None and found.get("type") == "pytest.xfail":
        # pytest writes an expected failure as a skip. The plug-in's wrong answers are among them.
        status = "xfail"
    columns = {
        "id": "::".join(filter(None, [case.get("classname"), case.get("name")])),
        "suite": suite.get("name"),
        "status": status,
        "skipped": status == "skipped",
        "message": None if found is None else found.get("message") or found.text,
        "scores": {"passed": status == "passed" or _STATUSES.get(status, status)},
    }
    properties = {
        entry.get("name", ""): entry.get("value", entry.text) for entry in case.iterfind("properties/property")
    }
    return properties | case.attrib | columns


_JUNIT = LogReader(
    "JUnit XML",
    has("root"),
    _rows,
    scores=NamedScores(
        keeps={"skipped": ("false",)}, has_failed=lambda test: test["status"] == "error", spent=("time",)
    ),
)
