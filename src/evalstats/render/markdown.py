"""A report as GitHub-flavoured Markdown, for a pull request comment or a job summary."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.base.wording import clipped
from evalstats.layout.blocks import (
    Block,
    Cell,
    Document,
    Folded,
    Heat,
    Lines,
    Medium,
    Paragraph,
    Plot,
    TableBlock,
    Text,
    visible,
)
from evalstats.model.suite_report import AnyReport
from evalstats.render.figures import drawn
from evalstats.render.sections import lay_out

_PLOT_WIDTH = 15
# A comment on GitHub holds 65,536 characters, and the action adds two lines. Bytes are never fewer than characters.
_MOST_BYTES = 65_000
_SHORTENED = Paragraph("Shortened to fit a comment; the HTML and JSON reports have more.", "dim")
_SPECIAL = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )")
# An invisible joiner keeps GitHub from making mentions, references, emoji and links of plain text.
_LIVE = re.compile(r"@(?=[A-Za-z])|(?<![A-Za-z0-9])@(?=\d)|#(?=\d)|:(?=[\w+-]+:|//)|www(?=\.)")
_LONGEST_CELL, _LONGEST_LINE = 120, 500


def escaped(text: str) -> str:
    r"""
    >>> print(escaped("a|b <i> *x* f1_macro"))
    a\|b &lt;i&gt; \*x\* f1_macro
    """
    return html.escape(_SPECIAL.sub(lambda match: "\\" + match[0], _inert(text)), quote=False)


def _inert(text: str) -> str:
    return _LIVE.sub(lambda match: match[0] + "\u2060", visible(text).strip())


def markdown_text(report: AnyReport, show_all: bool = False, is_brief: bool = False) -> str:
    document = lay_out(report, Medium(width=140, rows=None if show_all else 20, is_comment=True, is_brief=is_brief))
    text, versions = _text(document), _shorter_versions(document)
    while not show_all and len(text.encode()) > _MOST_BYTES and (shorter := next(versions, None)):
        text = _text(shorter, _SHORTENED)
    return text


def _text(document: Document, *last: Block) -> str:
    parts = [f"### {document.title}", *map(_block, [*document.lead, *document.blocks, *last])]
    signature = document.signature and f"<sub>{escaped(document.signature)}</sub>"
    return "\n\n".join(filter(None, [*parts, signature])) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return escaped(block.text) if block.tone in ("plain", "dim") else f"**{escaped(block.text)}**"
    if isinstance(block, Folded):
        # Inside the tag there is no Markdown, so a backslash would show.
        summary = f"<summary><b>{block.mark.text}</b> {html.escape(_inert(block.title))}</summary>"
        return "\n\n".join([f"<details>\n{summary}", *filter(None, map(_block, block.blocks)), "</details>"])
    title = f"#### {escaped(block.title)}\n\n" if block.title else ""
    if isinstance(block, Lines):
        marks = (mark.text if mark.text[0].isdigit() else f"- **{escaped(mark.text)}**" for mark, _ in block.items)
        return title + "\n".join(f"{mark} {escaped(text)}" for mark, (_, text) in zip(marks, block.items, strict=True))
    if not isinstance(block, TableBlock):
        return ""
    rows = [
        [" to ".join(column.axis) if column.axis else escaped(column.title) for column in block.columns],
        ["--:" if column.is_number else ":--" for column in block.columns],
        *([_cell(cell) for cell in row] for row in block.rows),
    ]
    caption = f"\n\n{escaped(block.caption)}" if block.caption else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows) + caption


def _cell(cell: Cell) -> str:
    if isinstance(cell, Plot):
        marks = drawn(cell, _PLOT_WIDTH).rstrip()
        return f"`{marks}`" if marks else ""
    if isinstance(cell, Text | Heat):
        is_marked = cell.text and (cell.tone == "good" or (cell.tone == "bad" and isinstance(cell, Text)))
        return f"**{escaped(cell.text)}**" if is_marked else escaped(cell.text)
    return escaped(cell)


def _shorter_versions(document: Document) -> Iterator[Document]:
    """Ever shorter ones, for a comment's limit. The answer and what failed go last."""
    folds = [block for block in document.blocks if isinstance(block, Folded)]
    rest = [block for block in document.blocks if not isinstance(block, Folded)]
    for most in (10, 3) if folds else ():
        folds_cut = [replace(fold, blocks=[_cut(block, most) for block in fold.blocks]) for fold in folds]
        yield replace(document, blocks=[*rest, *folds_cut])
    count = len(folds)
    while count:
        count = count * 3 // 4
        left_out = Paragraph(f"The details of {len(folds) - count:,} more are left out.", "dim")
        yield replace(document, blocks=[*rest, *folds_cut[:count], left_out])
    for most in (400, 200, 100, 50, 25, 12, 6, 3, 1):
        lead = [_cut_paragraph(paragraph) for paragraph in document.lead[:most]]
        yield replace(document, lead=lead, blocks=[_cut(block, most) for block in rest[:most]])


def _cut_paragraph(paragraph: Paragraph) -> Paragraph:
    return replace(paragraph, text=clipped(paragraph.text, _LONGEST_LINE))


def _cut(block: Block, most: int) -> Block:
    if isinstance(block, Paragraph):
        return _cut_paragraph(block)
    if isinstance(block, Lines):
        items = block.items if len(block.items) <= most else sorted(block.items, key=lambda item: item[0].tone != "bad")
        kept = [(mark, clipped(text, _LONGEST_LINE)) for mark, text in items[:most]]
        more = [(Text("…"), _more(items, most))] if len(items) > most else []
        return Lines(clipped(block.title, _LONGEST_CELL), [*kept, *more])
    if isinstance(block, TableBlock):
        columns = [replace(column, title=clipped(column.title, _LONGEST_CELL)) for column in block.columns]
        rows = [[_cut_cell(cell) for cell in row] for row in block.rows[:most]]
        caption = f"… {_more(block.rows, most)}" if len(block.rows) > most else clipped(block.caption, _LONGEST_LINE)
        return TableBlock(clipped(block.title, _LONGEST_CELL), columns, rows, caption)
    return block


def _more(items: Sequence[object], most: int) -> str:
    return f"and {len(items) - most:,} more."


def _cut_cell(cell: Cell) -> Cell:
    if isinstance(cell, Text | Heat):
        return replace(cell, text=clipped(cell.text, _LONGEST_CELL))
    return clipped(cell, _LONGEST_CELL) if isinstance(cell, str) else cell
