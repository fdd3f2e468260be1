"""Pictures as SVG: whole figures, and the small plots in a table's cells."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from rich.cells import cell_len

from evalstats.base.wording import clipped
from evalstats.layout.blocks import Figure, Plot, Span, visible

_WIDTH, _PLOT_HEIGHT, _ROW, _LINE, _LETTER = 640, 320, 22, 15, 6.8
_LONGEST_NAME, _MOST_LABELS = 36, 25
_EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    end: float
    is_log: bool

    @classmethod
    def around(cls, spans: Sequence[Span], start: float, end: float, may_be_log: bool = False) -> "_Scale":
        values = [value for span in spans for value in span if value is not None]
        points = [span.point for span in spans]
        # Costs often differ by powers of ten.
        is_log = may_be_log and min(values) > 0 and max(points) > 10 * min(points)
        low, high = (math.log10(end) if is_log else end for end in (min(values), max(values)))
        margin = (high - low) / 20 or abs(high) / 10 or 1
        return cls(low - margin, high + margin, start, end, is_log)

    def at(self, value: float) -> float:
        share = ((math.log10(value) if self.is_log else value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        if self.is_log:
            steps = (1, 2, 5) if self.high - self.low < 3 else (1,)
            powers = range(math.floor(self.low), math.ceil(self.high))
            ticks = (step * 10.0**power for power in powers for step in steps)
            return [tick for tick in ticks if self.low <= math.log10(tick) <= self.high]
        unit = 10.0 ** math.floor(math.log10((self.high - self.low) / 7))
        step = next(factor * unit for factor in (1, 2, 5, 10) if (self.high - self.low) / (factor * unit) <= 7)
        return [step * multiple for multiple in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def _text(x: float, y: float, text: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{more}>{escape(visible(text))}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, opacity: float = 1) -> str:
    return f'<path d="M{x1:g},{y1:g}L{x2:g},{y2:g}" stroke="currentColor" stroke-opacity="{opacity}"/>'


def _dot(x: float, y: float, name: str, is_filled: bool, paper: str) -> str:
    fill, tip = "currentColor" if is_filled else paper, escape(visible(name))
    return (
        f'<circle cx="{x:g}" cy="{y:g}" r="4" stroke="currentColor" style="fill:{fill}"><title>{tip}</title></circle>'
    )


def _ends(span: Span, scale: _Scale) -> tuple[float, float]:
    """An interval without a limit runs to the edge."""
    if span.lower is None and span.upper is None:
        return scale.at(span.point), scale.at(span.point)
    start = scale.start if span.lower is None else scale.at(span.lower)
    end = scale.end if span.upper is None else scale.at(span.upper)
    return start, end


def _x_axis(scale: _Scale, top: float, bottom: float, title: str) -> list[str]:
    parts = [_line(scale.start, bottom, scale.end, bottom)]
    for tick in scale.ticks():
        x = scale.at(tick)
        parts += [_line(x, top, x, bottom, 0.15), _text(x, bottom + 16, f"{tick:,.9g}", "middle")]
    title += " (log scale)" if scale.is_log else ""
    return [*parts, _text((scale.start + scale.end) / 2, bottom + 34, clipped(title, 70), "middle")]


def _one_below_the_other(figure: Figure, top: int, paper: str) -> tuple[list[str], float]:
    names = [clipped(name, _LONGEST_NAME) for name, *_ in figure.points]
    left, bottom = 16 + _LETTER * max(cell_len(visible(name)) for name in names), top + _ROW * len(names)
    scale = _Scale.around([span for _, span, _, _ in figure.points], min(left, _WIDTH / 2) + 8, _WIDTH - 24)
    parts = _x_axis(scale, top, bottom, figure.x_title)
    for place, (name, (whole, span, _, is_filled)) in enumerate(zip(names, figure.points, strict=True)):
        y, (start, end) = top + _ROW * (place + 0.5), _ends(span, scale)
        parts += [_text(scale.start - 8, y + 4, name, "end"), _line(start, y, end, y)]
        parts.append(_dot(scale.at(span.point), y, whole, is_filled, paper))
    return parts, bottom


def _scattered(figure: Figure, top: int, paper: str) -> tuple[list[str], float]:
    points = [(name, x, y, is_filled) for name, x, y, is_filled in figure.points if y]
    across = _Scale.around([point[1] for point in points], 72, _WIDTH - 24, may_be_log=True)
    up = _Scale.around([point[2] for point in points], top + _PLOT_HEIGHT, top)
    parts = [*_x_axis(across, top, up.start, figure.x_title), _line(across.start, top, across.start, up.start)]
    for tick in up.ticks():
        parts += [_line(across.start, up.at(tick), across.end, up.at(tick), 0.15)]
        parts += [_text(across.start - 6, up.at(tick) + 4, f"{tick:,.9g}", "end")]
    parts.append(_text(-(top + up.start) / 2, 16, clipped(figure.y_title, 45), "middle", ' transform="rotate(-90)"'))
    taken = [(across.at(x.point) - 4, up.at(y.point) + 4, 8.0) for _, x, y, _ in points]
    for name, x_span, y_span, is_filled in sorted(points, key=lambda dot: not dot[3]):
        x, y = across.at(x_span.point), up.at(y_span.point)
        (left, right), (low, high) = _ends(x_span, across), _ends(y_span, up)
        parts += [_line(left, y, right, y, 0.55), _line(x, low, x, high, 0.55), _dot(x, y, name, is_filled, paper)]
        if is_filled or len(points) <= _MOST_LABELS:
            parts += _label(clipped(name, _LONGEST_NAME), x, y, taken)
    return parts, up.start


def _label(name: str, x: float, y: float, taken: list[tuple[float, float, float]]) -> list[str]:
    """In the nearest place that covers no dot and no other label; `taken` has their left, baseline and width."""
    width = _LETTER * cell_len(visible(name))
    for rise in (-6, 15, -20, 29, -34, 43, -48, 57):
        for left in (x + 7, x - 7 - width):
            is_free = all(
                abs(y + rise - at) > 12 or left > start + size or left + width < start for start, at, size in taken
            )
            if is_free and 74 < left < _WIDTH - width:
                taken.append((left, y + rise, width))
                edge, anchor = (left, "start") if left > x else (left + width, "end")
                pointer = [_line(x, y, edge, y + rise - 4, 0.3)] if abs(rise) > 15 else []
                return [*pointer, _text(edge, y + rise, name, anchor)]
    return []


def svg_text(figure: Figure, is_in_page: bool = False) -> str:
    """A page has its own title, caption and colours."""
    paper, top = ("var(--paper)", 10) if is_in_page else ("#fff", 34)
    parts, bottom = (_scattered if figure.y_title else _one_below_the_other)(figure, top, paper)
    lines = [] if is_in_page else textwrap.wrap(figure.caption, 100)
    parts += [_text(8, bottom + 56 + _LINE * place, line) for place, line in enumerate(lines)]
    height = f"{bottom + 46 + _LINE * len(lines):g}"
    start = f'viewBox="0 0 {_WIDTH} {height}" role="img" font-size="12" fill="currentColor"'
    if not is_in_page:
        start += f' xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" color="#000"'
        start += ' font-family="Helvetica, Arial, sans-serif"'
        title = _text(8, 20, clipped(figure.title, 80), more=' font-size="14" font-weight="bold"')
        parts = [f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>', title, *parts]
    return "\n".join([f"<svg {start}>", f"<title>{escape(visible(figure.title))}</title>", *parts, "</svg>\n"])


def drawn(plot: Plot, width: int) -> str:
    """
    >>> drawn(Plot(0.7, 0.5, 0.9, reference=0.2), 11)
    '··┊··├─●─┤·'
    """
    if plot.is_bar:
        whole, part = divmod(max(round(plot.point * width * 8), plot.point > 0), 8)
        return ("█" * whole + _EIGHTHS[part]).ljust(width)[:width]

    def at(position: float) -> int:
        return round(position * (width - 1))

    marks = ["·"] * width
    if plot.lower is not None and plot.upper is not None:
        marks[at(plot.lower) : at(plot.upper) + 1] = "─" * (at(plot.upper) + 1 - at(plot.lower))
        marks[at(plot.lower)], marks[at(plot.upper)] = "├", "┤"
    if plot.reference is not None:
        marks[at(plot.reference)] = {"·": "┊", "─": "┼"}.get(marks[at(plot.reference)], marks[at(plot.reference)])
    marks[at(plot.point)] = "●"
    return "".join(marks)
