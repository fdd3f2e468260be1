"""The one model of a report's layout, behind the terminal, Markdown and HTML."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

Tone = Literal["plain", "strong", "dim", "good", "bad", "warn"]

# Controls, line separators, direction overrides, lone surrogates, and what XML forbids.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    r"""
    >>> print(visible("a\x1b[2J\n"))
    a\x1b[2J\n
    """
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@dataclass(frozen=True)
class Medium:
    """How much a format has room for."""

    # Characters across, for deciding whether a matrix fits.
    width: int
    # Rows of a long table; None shows them all.
    rows: int | None
    # Whether there is room for example rows and wide pictures.
    is_page: bool = False
    # Whether there is room for a few of the items that broke, though it is no page.
    is_comment: bool = False
    # Whether it is to have only the answer, the gates and the warnings.
    is_brief: bool = False

    @property
    def has_every_table(self) -> bool:
        """Also the rows and tables that say nothing new."""
        return self.is_page or self.rows is None

    def with_rows_over(self, divisor: int) -> "Medium":
        return replace(self, rows=self.rows and self.rows // divisor)


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"
    link: str | None = None
    # The explorer's view of the rows that it stands for.
    rows: Mapping[str, str] | None = None
    # The pieces of a text that lists several things, each with rows of its own. A page joins them with commas.
    parts: Sequence["Text"] = ()
    # An example's text, whose line breaks a page keeps.
    is_quote: bool = False


@dataclass(frozen=True)
class Plot:
    """An interval on its column's axis; every position is from 0 to 1."""

    point: float
    lower: float | None
    upper: float | None
    reference: float | None = None
    tone: Tone = "plain"
    # Drawn as a bar from the axis's start to the point.
    is_bar: bool = False


@dataclass(frozen=True)
class Heat:
    """A cell of a matrix, shaded as deeply as its share, from 0 to 1."""

    text: str
    share: float
    tone: Tone
    # Small print under the text, and what pointing at the cell shows; only a page has them.
    detail: str
    link: str | None = None
    tip: str = ""
    rows: Mapping[str, str] | None = None


Cell: TypeAlias = str | Text | Plot | Heat


@dataclass(frozen=True)
class Header:
    title: str
    is_number: bool = False
    # The labels of a plot's two ends.
    axis: tuple[str, str] | None = None
    # A narrow page puts this column beside the row's name.
    is_verdict: bool = False


@dataclass(frozen=True)
class TableBlock:
    title: str
    columns: Sequence[Header]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    anchor: str | None = None

    @property
    def is_matrix(self) -> bool:
        return any(isinstance(cell, Heat) for cell in self.rows[0])

    @property
    def has_quotes(self) -> bool:
        return any(isinstance(cell, Text) and cell.is_quote for cell in self.rows[0])


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Lines:
    """Short statements, each behind a mark such as PASS or a note's number."""

    title: str
    items: Sequence[tuple[Text, str]]


@dataclass(frozen=True)
class Stacks:
    """Stacked bars: for each name, every level's label, share and whether it passes."""

    title: str
    bars: Sequence[tuple[str, Sequence[tuple[str, float, bool]]]]


@dataclass(frozen=True)
class Chart:
    """A curve, or dots, between two axes. Only a page draws it; every position is from 0 to 1."""

    title: str
    x: Header
    y: Header
    # Each curve's name and points.
    curves: Sequence[tuple[str, Sequence[tuple[float, float]]]] = ()
    # Each dot's position, and its weight from 0 to 1.
    dots: Sequence[tuple[float, float, float]] = ()
    # The two ends of a dotted line, such as that of a perfect judge or of guessing.
    reference: Sequence[tuple[float, float]] = ()
    caption: str = ""


@dataclass(frozen=True)
class Timeline:
    """A value and its band from run to run. Only a page draws it."""

    title: str
    x: Header
    y: Header
    # Each run's position from 0 to 1, its interval, and what pointing at it shows. The tone "warn" adds a line.
    spots: Sequence[tuple[float, Plot, str]]
    caption: str
    # The runs at which the value changed: each one's position, its number, and a sentence on it.
    marks: Sequence[tuple[float, Text, str]] = ()


class Span(NamedTuple):
    point: float
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Figure:
    """Named estimates with their intervals, in their own units. Only a page or an SVG file draws it."""

    title: str
    x_title: str
    # Each one's name, its estimates along x and along y, and whether it is set off from the others. Without a y they
    # stand one below the other.
    points: Sequence[tuple[str, Span, Span | None, bool]]
    y_title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class Folded:
    """Details behind a marked title. A page shows the open ones, a terminal all, and Markdown none."""

    title: str
    mark: Text
    blocks: Sequence["Block"]
    anchor: str
    is_open: bool = False


Block: TypeAlias = Paragraph | TableBlock | Lines | Stacks | Chart | Timeline | Figure | Folded


@dataclass(frozen=True)
class Document:
    title: str
    # The answer, in words.
    lead: Sequence[Paragraph]
    blocks: Sequence[Block]
    signature: str
