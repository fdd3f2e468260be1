"""Every format by name. Each loads only what it needs."""

from typing import IO, Any

from evalstats.layout.blocks import visible
from evalstats.layout.gates import gate_line
from evalstats.model.report import Report
from evalstats.model.suite_report import AnyReport
from evalstats.render import exports

EXTENSIONS = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".xml": "junit",
    ".tex": "tex",
    ".svg": "svg",
}


def rendered(
    report: AnyReport, form: str, show_all: bool = False, stream: IO[str] | None = None, is_brief: bool = False
) -> str:
    """`stream` is where a table is to go, which decides its width and colours."""
    if form == "json" and is_brief:
        from evalstats.render.brief import brief_object

        return exports.json_of(brief_object(report))
    if form == "json":
        return exports.json_text(report)
    if form == "csv":
        return exports.csv_text(report)
    if form == "junit":
        from evalstats.render.junit import junit_text

        return junit_text(report, lambda own: rendered(own, "table"))
    if form in ("tex", "svg"):
        from evalstats.render import papers

        return papers.tex_text(report) if form == "tex" else papers.figure_text(report)
    if form == "markdown":
        from evalstats.render.markdown import markdown_text

        return markdown_text(report, show_all, is_brief)
    if form in ("html", "notebook"):
        from evalstats.render.html import html_text

        return html_text(report, is_fragment=form == "notebook")
    from evalstats.render.terminal import terminal_text

    return terminal_text(report, show_all, stream, is_brief)


def rich_renderable(report: AnyReport) -> object:
    from evalstats.render.terminal import TerminalReport

    return TerminalReport(report)


def failure_text(report: Report) -> str:
    """The failed gates, a line each, and then the whole report."""
    failed = [gate for gate in report.gates if not gate.passed]
    lines = [visible(f"FAIL {gate_line(gate)}") for gate in failed]
    heading = [f"{len(failed)} of {len(report.gates)} gates failed"] if len(report.gates) != 1 else []
    summary = "\n".join([*heading, *lines])
    return f"{summary}\n\n{rendered(report, 'table')}"


def data_frame(report: AnyReport) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_pandas() needs pandas. Install it, or use to_dict().") from None
    columns, rows = exports.tidy_table(report)
    return pandas.DataFrame(rows, columns=columns)
