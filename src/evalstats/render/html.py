"""A report as one self-contained page, or as a fragment for a notebook."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evalstats.base.wording import percent
from evalstats.layout.blocks import Block, Figure, Medium, TableBlock, visible
from evalstats.model.suite_report import AnyReport
from evalstats.render.figures import svg_text
from evalstats.render.sections import lay_out


def _shown(value: Any) -> Any:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _svg(figure: Figure) -> Markup:
    return Markup(svg_text(figure, is_in_page=True))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\t", "    ").split("\n")


def _is_example(block: Block) -> bool:
    return isinstance(block, TableBlock) and bool(block.anchor)


def html_text(report: AnyReport, is_fragment: bool = False) -> str:
    return page_text(report, "report.html" if is_fragment else "page.html", rows_link=None)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evalstats.render"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "percent": percent,
        "svg": _svg,
        "lines": _lines,
    }
    environment.tests["example"] = _is_example
    return environment


def template_text(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def page_text(report: AnyReport, template: str, **values: Any) -> str:
    document = lay_out(report, Medium(width=130, rows=40, is_page=True))
    return template_text(template, document=document, **values)
