"""The explorer: a report and all its rows, in one page that needs nothing else."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlencode

from evalstats.base import limits
from evalstats.model.report import Report
from evalstats.model.suite_report import AnyReport, SuiteReport
from evalstats.render.html import page_text
from evalstats.render.scripts import script_values, storage_key
from evalstats.render.sections.comparison import change_words


def explorer_text(report: AnyReport) -> str:
    views = list(_views(report))
    withheld = list(dict.fromkeys(name for name, own, _ in views if own.settings.get("split") == "test"))
    # With nothing else to show, the test half's evidence is asked, and says why it gives no rows.
    views = [view for view in views if view[0] not in withheld] or views
    evals = [_view_data(*view, limits.EXPLORED_BYTES // len(views)) for view in views]
    values = script_values("main", evals)
    return page_text(report, "explorer/page.html", rows_link=partial(_address, withheld), withheld=withheld, **values)


def _views(report: AnyReport) -> Iterator[tuple[str, Report, bool]]:
    """Each eval's name and report, and whether that compares it with its reference. The page opens on the first."""
    reports = report.evals if isinstance(report, SuiteReport) else {"": report}
    for name, own in sorted(reports.items(), key=lambda entry: entry[1].passed):
        assert isinstance(own, Report)
        yield name, own, False
        if own._against_reference is not None:
            yield name, own._against_reference, True


def _view_data(name: str, report: Report, is_reference: bool, most_bytes: int) -> dict[str, Any]:
    findings = [" and ".join(finding.where) for finding in report.why.findings] if report.why else []
    data = report._evidence.explored(most_bytes)
    if is_reference:
        data["systems"][0] = "reference"
    elif review := data["review"]:
        review["checksum"] = storage_key([name, review, _todays_rows(data)])
    return {"name": name, "isReference": is_reference, "words": change_words(report), "findings": findings} | data


def _todays_rows(data: dict[str, Any]) -> list[Any]:
    """Without their scores, so that a review is still there when the same rows are scored with other options."""
    first = data["review"]["firstSystem"]
    return [
        [item["id"], [[item["row"] | answer["row"] for answer in own] for own in item["answers"][first:]]]
        for item in data["items"]
    ]


def _address(withheld: Collection[str], rows: Mapping[str, str]) -> str | None:
    return None if rows.get("eval") in withheld else "#" + urlencode({"view": "rows", **rows}, errors="replace")
