"""Whether a grid's last rows are totals or items.

Neither a row's name nor its numbers settle that alone: a task can be called "average", and an item can score the mean.
So each sign is worth points. Enough of them make a total, and one point fewer is a doubt, at which the reader stops.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from evalstats.base.cells import VERDICTS, has_no_value, is_missing, text_of
from evalstats.base.numbers import PLAIN_NUMBER, amount_in, number_in, numbers_of, with_decimal_point

MOST_TOTALS = 4
# How many rows above those are enough to show what an item looks like.
SAMPLE_ROWS = 20
_ITEM, _DOUBT, _TOTAL = 1, 2, 3

_TOTAL_WORD = re.compile(
    r"(sub)?total[es]?|totaux|totaal|sum(s|me|ma|a)?|som[am]?e?|averages?|avg|means?|overall|all|summary|aggregate"
    r"|(ins)?gesamt\w*|mittel(wert)?|durchschnitt|moyenne|promedio|m[eé]dia|gemiddelde?|razem|średnia"
    r"|итого|всего|среднее|сумма|[合总總][计計]|平均[值値]?|합계|평균|σ|∑|ø"
)
_FILLER = re.compile(r"grand|macro|micro|weighted|scores?|results?|of|rows|items")
_STATISTIC = re.compile(r"median|min(imum)?|max(imum)?|std|stdev|std\.? dev\.?|sd|standard deviation|count")
_LONGEST_NAME = 40
# Only to spare other text the slower reading.
_LIKE_A_FIGURE = re.compile(r"[^\w]{0,3}\d.{0,30}")

Cells = Sequence[Any]


class Totals(NamedTuple):
    # How many of the last rows they are.
    rows: int = 0
    is_doubtful: bool = False


class _Figure(NamedTuple):
    value: float
    # What its last digit is worth, and how many digits it has without leading zeros.
    step: float
    digits: int


def _figure_in(text: str, has_decimal_commas: bool) -> _Figure | None:
    text = (has_decimal_commas and with_decimal_point(text)) or text
    digits = text.removesuffix("%")
    if (number := number_in(digits)) is None and (number := amount_in(digits)) is None:
        return None
    figure, scale = _figure_of(number), 1 if digits == text else 100
    # A last 0, as in 0.40, shows how it was rounded.
    step = min(figure.step, 10.0 ** -len(digits.partition(".")[2])) if PLAIN_NUMBER.fullmatch(digits) else figure.step
    return _Figure(float(Decimal(text_of(number)) / scale), step / scale, figure.digits)


def _figure_of(number: float) -> _Figure:
    _, digits, exponent = Decimal(text_of(number)).as_tuple()
    return _Figure(number, 10.0 ** min(int(exponent), 0), len(digits))


@dataclass
class _Column:
    """The numbers above a row. A verdict is 1 or 0."""

    filled: int = 0
    count: int = 0
    sum: float = 0.0
    largest: float = 0.0
    step: float = 1.0
    # Its first few different values, and any that the last rows have too.
    values: set[float] = field(default_factory=set)

    def add(self, numbers: list[float], wanted: set[float]) -> None:
        if not numbers:
            return
        self.count += len(numbers)
        self.sum += math.fsum(numbers)
        distinct = dict.fromkeys(numbers)
        first = list(islice(distinct, SAMPLE_ROWS))
        self.largest = max(self.largest, *map(abs, distinct))
        self.step = min(self.step, *(_figure_of(number).step for number in first))
        self.values.update(wanted & distinct.keys(), first if len(self.values) < 3 else ())

    def is_unlike_items(self, figure: _Figure) -> bool:
        """Whether no item above is so precise, or nearly so large."""
        is_far = not self.count or abs(figure.value) > 2 * max(self.largest, 0.5)
        return is_far or _figure_of(figure.value).step < self.step

    def points(self, figure: _Figure, is_named: bool) -> int | None:
        """How unlikely it is by chance that the figure sums up this column. None if it doesn't."""
        mean = self.sum / max(self.count, 1)
        summaries = [self.sum, mean] if self.count else []
        if is_named:
            summaries += [self.filled, 100 * mean] if self.is_unlike_items(figure) else []
        gap = min((abs(figure.value - summary) for summary in summaries), default=math.inf)
        is_exact = gap <= 1e-9 * abs(figure.value)
        is_coarse = abs(figure.value) < 10 * figure.step
        # A total may have been taken before the items were rounded.
        slack = figure.step if is_named and not is_coarse and self.step < 1 else figure.step / 2
        if not is_exact and gap > slack * (1 + 1e-9):
            return None
        if not is_exact and is_coarse and not self.is_unlike_items(figure):
            return 0
        if figure.value in self.values:
            return int(len(self.values) > 2)
        is_convincing = self.is_unlike_items(figure) and (figure.digits > 2 or self.count >= 10)
        return 3 if is_convincing else 2


def _name_points(name: str) -> int:
    """
    >>> [_name_points(name) for name in ("Grand total (n=3):", "total price", "test_sum")]
    [2, 1, 0]
    """
    words = re.findall(r"[\w∑]+", name.casefold().partition("(")[0])
    others = [word for word in words if not _TOTAL_WORD.fullmatch(word)]
    if len(others) == len(words) or len(words) > 4:
        return 0
    return 2 if all(map(_FILLER.fullmatch, others)) else 1


def _marks(name: str) -> set[str]:
    """Its punctuation, with 0 for any digit."""
    return {"0" if character.isdigit() else character for character in name if not character.isalpha()} - {" "}


class LastRows:
    """`last` are a grid's last rows, and `read_earlier` gives all rows before them, in batches, if that is needed."""

    def __init__(
        self,
        last: Sequence[Cells],
        width: int,
        read_earlier: Callable[[], Iterable[Sequence[Cells]]],
        has_decimal_commas: bool,
    ) -> None:
        self._last = [[text_of(cell).strip() for cell in row] for row in last]
        self._width, self._read_earlier, self._has_decimal_commas = width, read_earlier, has_decimal_commas
        self._columns: list[_Column] = []
        # How many of the last rows the columns include.
        self._added = 0

    def totals(self) -> Totals:
        for start in range(max(len(self._last) - MOST_TOTALS, 1), len(self._last)):
            rows = self._last[start:]
            points = [self._points(rows[0], start)]
            # Only its name tells a doubtful row above a total from the last item.
            if points[0] < (_DOUBT if len(rows) == 1 or self._naming(rows[0]) == 2 else _TOTAL):
                continue
            points += [self._points(row, start) for row in rows[1:]]
            others = [row for row, earned in zip(rows, points, strict=True) if earned < _DOUBT]
            if all(_STATISTIC.fullmatch("".join(self._names(row).values()).casefold()) for row in others):
                if not others:
                    return Totals(len(rows), is_doubtful=max(points) < _TOTAL)
                if points[0] >= _TOTAL:
                    return Totals(len(rows), is_doubtful=True)
        return Totals()

    def _figure(self, text: str) -> _Figure | None:
        return _figure_in(text, self._has_decimal_commas) if _LIKE_A_FIGURE.fullmatch(text) else None

    def _names(self, row: list[str]) -> dict[int, str]:
        texts = ((place, text) for place, text in enumerate(row) if text != "-" and not has_no_value(text))
        return {place: text for place, text in texts if not self._figure(text)}

    def _naming(self, row: list[str]) -> int:
        return max((_name_points(name) for name in self._names(row).values() if len(name) <= _LONGEST_NAME), default=0)

    def _points(self, row: list[str], start: int) -> int:
        """For a row as the total of those above `start`."""
        return max(self._aligned_points(cells, start, len(row) < self._width) for cells in self._alignments(row))

    def _alignments(self, row: list[str]) -> Iterator[list[str]]:
        """A row that is short may lack its cells anywhere after its name."""
        gap = [""] * (self._width - len(row))
        for place in range(bool(self._names(row[:1])), len(row) + 1) if gap else [0]:
            yield [*row[:place], *gap, *row[place:]][: self._width]

    def _aligned_points(self, row: list[str], start: int, is_short: bool) -> int:
        figures = {place: figure for place, text in enumerate(row) if (figure := self._figure(text))}
        naming = self._naming(row)
        if not figures or (appearance := self._appearance_points(row, self._last[:start], naming, is_short)) is None:
            return _ITEM
        columns = self._columns_above(start)
        fits = [columns[place].points(figure, naming == 2) for place, figure in figures.items()]
        best = max((points for points in fits if points is not None), default=0)
        if None not in fits:
            return naming + appearance + best
        if naming < 2:
            return _ITEM
        # One figure may be weighted, or out of date, where the others add up.
        if best > 1:
            return _TOTAL
        is_unlike_items = any(
            columns[place].count and columns[place].is_unlike_items(figure) for place, figure in figures.items()
        )
        return _TOTAL if appearance > 1 else _DOUBT if appearance or is_unlike_items else _ITEM

    def _appearance_points(self, row: list[str], above: list[list[str]], naming: int, is_short: bool) -> int | None:
        """One for a name unlike the items', and one for lacking a cell of theirs. None if it is plainly an item."""
        columns = [[cells[place] if place < len(cells) else "" for cells in above] for place in range(self._width)]
        names = self._names(row)
        has_gap = is_short or any(
            not text and self._describes_items(column, place)
            for place, (text, column) in enumerate(zip(row, columns, strict=True))
        )
        if naming < 2 and (len(above) < 2 or len(names) > 1):
            return None
        if not names:
            return 1 if has_gap else None
        place = max(names, key=lambda place: _name_points(names[place][:_LONGEST_NAME]))
        name, others = names[place], columns[place]
        if name in others or len(name) > _LONGEST_NAME or name.casefold() in VERDICTS:
            return None
        shared = set.intersection(*map(_marks, others))
        is_new_category = naming == 2 and 4 * len(set(others)) <= len(others)
        is_odd = is_new_category or not shared <= _marks(name)
        if naming < 2 and not is_odd and (shared or set(map(len, others)) == {len(name)}):
            return None
        return is_odd + has_gap

    def _describes_items(self, cells: list[str], place: int) -> bool:
        """Whether every item has text there, or an id."""
        is_id = place == 0 and len(set(cells)) == len(cells) and all(map(str.isdigit, cells))
        return is_id or all(text and not self._figure(text) for text in cells)

    def _columns_above(self, start: int) -> list[_Column]:
        if not self._columns:
            self._columns = [_Column() for _ in range(self._width)]
            for rows in self._read_earlier():
                self._add(rows)
        self._add(self._last[self._added : start])
        self._added = start
        return self._columns

    def _add(self, rows: Sequence[Cells]) -> None:
        figures = (self._figure(text) for row in self._last[-MOST_TOTALS:] for text in row)
        wanted = {figure.value for figure in figures if figure}
        for place, column in enumerate(self._columns):
            cells = [row[place] for row in rows if place < len(row) and not is_missing(row[place])]
            column.filled += len(cells)
            column.add(numbers_of(cells) or self._numbers_in(cells), wanted)

    def _numbers_in(self, cells: Cells) -> list[float]:
        numbers: list[float] = []
        for text, times in Counter(text_of(cell).strip().casefold() for cell in cells).items():
            if text in VERDICTS:
                numbers += [float(VERDICTS[text])] * times
            elif figure := self._figure(text):
                numbers += [figure.value] * times
        return numbers
