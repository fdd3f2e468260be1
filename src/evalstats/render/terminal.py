"""A report in a terminal, through Rich. Users' text only ever reaches Rich as Text, never as markup."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text as RichText

from evalstats.layout.blocks import (
    Block,
    Cell,
    Chart,
    Figure,
    Folded,
    Header,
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

_STYLES = {"plain": "", "strong": "bold", "dim": "dim", "good": "green", "bad": "red", "warn": "yellow"}
_SHADES = {"good": (22, 22, 28), "bad": (52, 88, 124)}
_TO_ASCII = str.maketrans(
    {"→": "->", "±": "+/-", "…": "...", **dict(zip("–·─├┤┊┼●█▏▎▍▌▋▊▉", "-.-[]:+o#   ####", strict=True))}
    | dict(zip("▁▂▃▄▅▆▇◆", "_.,-=+*!", strict=True))
)
_GAP = 2
_PLOT_WIDTHS = range(11, 32)
_NARROWEST_TEXT = 13
_WIDEST_PROSE = 100
_ROWS = 20


@dataclass(frozen=True)
class TerminalReport:
    report: AnyReport
    show_all: bool = False
    is_brief: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        medium = Medium(options.max_width, None if self.show_all else _ROWS, is_brief=self.is_brief)
        document = lay_out(self.report, medium)
        page = _Page(console, options.max_width, options.ascii_only)
        for paragraph in document.lead:
            is_verdict = paragraph.tone in ("good", "bad")
            page.prose(paragraph.text, f"bold {_STYLES[paragraph.tone]}" if is_verdict else _STYLES[paragraph.tone])
        page.blocks(document.blocks)
        if document.signature:
            page.lines.append(RichText())
            page.prose(document.signature, "dim")
        for line in page.lines:
            line.rstrip()
            yield Segments([*line.render(console), Segment.line()])


class _Page:
    """Lines of styled text. Rich's own tables would shorten a number that doesn't fit."""

    def __init__(self, console: Console, width: int, ascii_only: bool) -> None:
        self._console, self._width, self._ascii_only = console, width, ascii_only
        self.lines: list[RichText] = []

    def _text(self, text: str, style: str = "") -> RichText:
        text = visible(text)
        return RichText.assemble((text.translate(_TO_ASCII) if self._ascii_only else text, style))

    def _wrapped(self, text: RichText, width: int) -> list[RichText]:
        return [text] if text.cell_len <= width else list(text.wrap(self._console, max(width, _NARROWEST_TEXT)))

    def prose(self, text: str, style: str = "") -> None:
        if text:
            self.lines += self._wrapped(self._text(text, style), min(self._width, _WIDEST_PROSE))

    def blocks(self, blocks: Sequence[Block]) -> None:
        for block in (block for block in blocks if not isinstance(block, Chart | Figure)):
            self.lines.append(RichText())
            if isinstance(block, Paragraph):
                self.prose(block.text, _STYLES[block.tone])
            elif isinstance(block, TableBlock):
                self.table(block)
            elif isinstance(block, Lines):
                self.marked_lines(block)
            elif isinstance(block, Folded):
                self.prose("─" * min(self._width, _WIDEST_PROSE), "dim")
                self.prose(f"{block.mark.text} {block.title}", f"bold {_STYLES[block.mark.tone]}")
                self.blocks(block.blocks)

    def marked_lines(self, block: Lines) -> None:
        self.prose(block.title, "bold")
        indent = 1 + max(cell_len(mark.text) for mark, _ in block.items)
        for mark, text in block.items:
            start = self._text(mark.text.ljust(indent), _STYLES[mark.tone])
            for line in self._wrapped(self._text(text), min(self._width, _WIDEST_PROSE) - indent):
                self.lines.append(start + line)
                start = RichText(" " * indent)

    def table(self, table: TableBlock) -> None:
        self.prose(table.title, "bold")
        texts = [index for index, column in enumerate(table.columns) if not column.axis]
        rows = [[self._text(table.columns[index].title, "dim") for index in texts]]
        rows += [[self._cell(row[index]) for index in texts] for row in table.rows]
        columns = [table.columns[index] for index in texts]
        widths = [max(cell.cell_len for cell in cells) for cells in zip(*rows, strict=True)]
        # Closer columns read better than a name broken in two.
        gap = 1 if len(widths) - 1 <= self._width - sum(widths) < _GAP * (len(widths) - 1) else _GAP
        widths = self._fitted(columns, widths, gap)
        plot_width = min(self._width - sum(widths) - _GAP * len(widths), _PLOT_WIDTHS[-1])
        # A plot stands last, and gives way when there is no room.
        if (axis := table.columns[-1].axis) and plot_width in _PLOT_WIDTHS and len("".join(axis)) < plot_width:
            rows[0].append(self._text(axis[0] + axis[1].rjust(plot_width - len(axis[0])), "dim"))
            for cells, row in zip(rows[1:], table.rows, strict=True):
                cells.append(self._cell(row[-1], plot_width))
            columns, widths = [*columns, table.columns[-1]], [*widths, plot_width]
        for cells in rows:
            self._row(cells, columns, widths, gap)
        self.prose(table.caption, "dim")

    def _fitted(self, columns: list[Header], widths: list[int], gap: int) -> list[int]:
        """Narrow the widest text until the table fits. Numbers keep their width even when it then doesn't."""
        widths = [
            min(width, self._width) if not column.is_number else width
            for column, width in zip(columns, widths, strict=True)
        ]
        for _ in range(sum(widths) + gap * (len(widths) - 1) - self._width):
            widest = max(range(len(widths)), key=lambda index: 0 if columns[index].is_number else widths[index])
            if columns[widest].is_number or widths[widest] <= _NARROWEST_TEXT:
                break
            widths[widest] -= 1
        return widths

    def _row(self, cells: list[RichText], columns: list[Header], widths: list[int], gap: int) -> None:
        folded = [self._wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
        for index in range(max(map(len, folded))):
            line = RichText()
            for parts, column, width in zip(folded, columns, widths, strict=True):
                part = parts[index] if index < len(parts) else RichText()
                # A shaded cell is shaded across its width.
                is_shaded = any(" on " in str(span.style) for span in part.spans)
                room = RichText.assemble((" " * (width - part.cell_len), part.spans[0].style if is_shaded else ""))
                line.append_text(RichText.assemble(*((room, part) if column.is_number else (part, room)), " " * gap))
            self.lines.append(line)

    def _cell(self, cell: Cell, plot_width: int = 0) -> RichText:
        if isinstance(cell, Plot):
            text = self._text(drawn(cell, plot_width), _STYLES[cell.tone] if cell.tone in _SHADES else "cyan")
            text.highlight_regex("[·┊]+", "dim default")
            return text
        if isinstance(cell, Heat):
            shade = _SHADES[cell.tone][min(int(3 * cell.share), 2)]
            return self._text(cell.text, f"bold bright_white on color({shade})" if cell.share else "dim")
        return self._text(cell.text, _STYLES[cell.tone]) if isinstance(cell, Text) else self._text(cell)


def terminal_text(
    report: AnyReport, show_all: bool = False, stream: IO[str] | None = None, is_brief: bool = False
) -> str:
    """As it would print to the stream, or else in 80 columns without colour."""
    console = Console(file=stream) if stream else Console(file=io.StringIO(), width=80, color_system=None)
    if console.no_color:
        console = Console(file=console.file, width=console.width, color_system=None)
    with console.capture() as captured:
        console.print(TerminalReport(report, show_all, is_brief), crop=False)
    return captured.get()
