"""The explorer: a report and all its rows, in one page that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Mapping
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
_MODULES = ("dom", "cells", "diff", "values", "item", "view", "saving", "list", "controls", "main")
_BETWEEN_MODULES = re.compile(r"(?m)^import [^;]*;\n|^export ")


def explorer_text(report: AnyReport) -> str:
    reports = report.evals if isinstance(report, SuiteReport) else {"": report}
    room, evals = limits.EXPLORED_BYTES // max(len(reports), 1), []
    for name, own in reports.items():
        assert isinstance(own, Report)
        findings = [" and ".join(finding.where) for finding in own.why.findings] if own.why else []
        evals.append({"name": name, "words": change_words(own), "findings": findings, **own._evidence.explored(room)})
    script = _script()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"data": json_in_a_page(evals), "script": script, "digest": digest}
    return page_text(report, "explorer/page.html", rows_link=_address, **{k: Markup(v) for k, v in values.items()})


def _script() -> str:
    """A page that is one file can't import, so the modules stand in one script."""
    folder = files("evalstats.render").joinpath("templates", "explorer")
    return "".join(_BETWEEN_MODULES.sub("", folder.joinpath(f"{name}.js").read_text("utf-8")) for name in _MODULES)


def _address(rows: Mapping[str, str]) -> str:
    return "#" + urlencode({"view": "rows", **rows}, errors="replace")
