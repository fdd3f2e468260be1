"""Ever shorter versions of a document, for a format with a limit. The answer and what failed go last."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalstats.base.wording import clipped
from evalstats.layout.blocks import Block, Cell, Document, Folded, Heat, Lines, Paragraph, TableBlock, Text

_LONGEST_CELL, _LONGEST_LINE = 120, 500


def shorter_versions(document: Document) -> Iterator[Document]:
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
        items = (
            block.items if len(block.items) <= most else sorted(block.items, key=lambda entry: entry[0].tone != "bad")
        )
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
