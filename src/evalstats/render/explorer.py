"""The explorer: a report and all its rows, in one page that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from urllib.parse import urlencode

from markupsafe import Markup

from evalstats.base import limits
from evalstats.model.report import Report
from evalstats.model.suite_report import AnyReport, SuiteReport
from evalstats.render.exports import json_in_a_page
from evalstats.render.html import page_text
from evalstats.render.sections.comparison import change_words

# Each comes after those that it imports.
_MODULES = ("dom", "cells", "search", "values", "view", "item", "saving", "list", "controls", "main")
_BETWEEN_MODULES = re.compile(r"(?m)^import [^;]*;\n|^export ")


def explorer_text(report: AnyReport) -> str:
    views = list(_views(report))
    evals = []
    for name, own, is_reference in views:
        findings = [" and ".join(finding.where) for finding in own.why.findings] if own.why else []
        data = own._evidence.explored(limits.EXPLORED_BYTES // len(views))
        if is_reference:
            data["systems"][0] = "reference"
        about = {"name": name, "isReference": is_reference, "words": change_words(own), "findings": findings}
        evals.append(about | data)
    script = _script()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"data": json_in_a_page(evals), "script": script, "digest": digest}
    return page_text(report, "explorer/page.html", rows_link=_address, **{k: Markup(v) for k, v in values.items()})


def _views(report: AnyReport) -> Iterator[tuple[str, Report, bool]]:
    """Each eval's name and report, and whether that compares it with its reference. The page opens on the first."""
    reports = report.evals if isinstance(report, SuiteReport) else {"": report}
    for name, own in sorted(reports.items(), key=lambda entry: entry[1].passed):
        assert isinstance(own, Report)
        yield name, own, False
        if own._against_reference is not None:
            yield name, own._against_reference, True


def _script() -> str:
    """A page that is one file can't import, so the modules stand in one script."""
    folder = files("evalstats.render").joinpath("templates", "explorer")
    return "".join(_BETWEEN_MODULES.sub("", folder.joinpath(f"{name}.js").read_text("utf-8")) for name in _MODULES)


def _address(rows: Mapping[str, str]) -> str:
    return "#" + urlencode({"view": "rows", **rows}, errors="replace")
