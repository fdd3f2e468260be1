"""Results as text, with as many digits as their intervals call for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalstats.base.wording import decimals_for, percent
from evalstats.layout.blocks import Header, Plot, Tone
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult

UNDEFINED = "n/a"


@dataclass(frozen=True)
class Shown:
    """A result in its metric's unit."""

    result: MetricResult
    metric: Metric
    # Where it stands in a column whose numbers are to line up.
    fewest_decimals: int = 0

    @property
    def decimals(self) -> int:
        return len(self.estimate().partition(".")[2])

    @property
    def _width(self) -> float:
        values = _values(self.result)
        width = max(values) - min(values) if values else 0.0
        return width if width > 1e-13 * abs(self.result.point_estimate or 0) else 0.0

    def number(self, value: float | None, signed: bool = False) -> str:
        if value is None:
            return UNDEFINED
        width = self._width
        value = 0.0 if abs(value) < 1e-12 * width else value
        sign = "+" if signed and value else ""
        # An average of levels is a number like any other.
        if self.metric.unit == "level" and all(number == round(number, 2) for number in (value, *_values(self.result))):
            return f"{value:{sign},g}"
        if abs(value) >= 1e15 or (value and abs(value) + width < 1e-9):
            return f"{value:{sign}.6g}"
        usual = 3 if width <= 2 else 2 if width < 20 else 0
        if not width and self.metric.is_stepwise:
            return f"{value:{sign},.6g}" if abs(value) < 1e6 else f"{value:{sign},.0f}"
        decimals = decimals_for(width or abs(value) / 2, max(usual, self.fewest_decimals))
        # One side of a wide difference may be small, and 0.8 must not read as 1.
        if not decimals and abs(value) < 10 and value not in _values(self.result):
            return f"{value:{sign}.2g}"
        # A score reads 1.000 only when it is. An upper limit may round up to it, as a lower one does down to 0.
        is_upper_limit = value == self.result.ci_upper != self.result.point_estimate
        if 0.99 < value < 1 - 1e-12 and not (signed or is_upper_limit):
            while round(value, decimals) == 1:
                decimals += 1
        return f"{value:{sign},.{decimals}f}"

    def estimate(self, signed: bool = False) -> str:
        return self.number(self.result.point_estimate, signed)

    def interval(self, signed: bool = False) -> str:
        lower, upper = self.result.ci_lower, self.result.ci_upper
        dash = " to " if signed or (lower or 0) < 0 else "–"
        low, high = (None if limit is None else self.number(limit, signed) for limit in (lower, upper))
        return self._limits(low, high, dash)

    @staticmethod
    def _limits(lower: str | None, upper: str | None, dash: str = " to ") -> str:
        if lower is None:
            return UNDEFINED if upper is None else f"up to {upper}"
        return f"{lower} or more" if upper is None else lower + dash + upper

    def fraction(self) -> str:
        result = self.result
        if result.count is None:
            return f"{result.n:,}" if self.metric.n_counts_items else ""
        return f"{result.count:,}/{result.n:,}"

    def in_prose(self, value: float | None) -> str:
        """With a share as a percentage."""
        if value is None or self.metric.unit != "share":
            return self.number(value)
        # An estimate keeps a decimal, so that 33 of 40 reads the same everywhere; limits need fewer digits.
        is_limit = value in (self.result.ci_lower, self.result.ci_upper)
        return percent(value, decimals_for(100 * self._width / 5, 0 if is_limit else 1))

    def gap(self, value: float, signed: bool = True) -> str:
        """A difference, of shares in percentage points."""
        if self.metric.unit != "share":
            text = self.number(value, signed)
        else:
            value *= 100
            text = f"{value:{'+' if signed and value else ''}.{decimals_for(100 * self._width / 5, 1)}f}"
        # What is said to be a gap must not read as none.
        is_lost = abs(value) > 1e-9 * self._width and not text.strip("+-0.")
        return f"{value:{'+' if signed else ''}.{decimals_for(abs(value) * 2, 1)}f}" if is_lost else text

    @property
    def gap_unit(self) -> str:
        return " points" if self.metric.unit == "share" else ""

    def limits_in_prose(self, as_gap: bool = False) -> str:
        """95% CI 56% to 94%; empty when there are none."""
        result, show = self.result, self.gap if as_gap else self.in_prose
        lower, upper = (None if limit is None else show(limit) for limit in (result.ci_lower, result.ci_upper))
        return f"{ci_title(result.confidence_level)} {self._limits(lower, upper)}" if lower or upper else ""

    def size_in_prose(self) -> str:
        """The limits of a clear difference, without its sign: 95% CI 2.1 to 9.5."""
        ends = (self.result.ci_lower, self.result.ci_upper)
        if (self.result.point_estimate or 0) < 0:
            ends = (ends[1] and -ends[1], ends[0] and -ends[0])
        lower, upper = (None if end is None else self.gap(end, signed=False) for end in ends)
        return f"{ci_title(self.result.confidence_level)} {self._limits(lower, upper)}"

    def with_interval(self) -> str:
        """80% (95% CI 56% to 94%)."""
        point, limits = self.in_prose(self.result.point_estimate), self.limits_in_prose()
        return f"{point} ({limits})" if limits else point


def _values(result: MetricResult) -> list[float]:
    return [value for value in (result.ci_lower, result.point_estimate, result.ci_upper) if value is not None]


def ci_title(confidence: float) -> str:
    return f"{percent(confidence, 4)} CI"


def p_value(value: float | None, confidence: float = 0.95) -> str:
    """With the digits that keep it on its own side of the level.

    >>> p_value(0.0123), p_value(0.04996)
    ('0.012', '0.04996')
    """
    if value is None:
        return UNDEFINED
    level = round(1 - confidence, 12)
    if value < 0.001 <= level:
        return "<0.001"
    texts = (f"{value:.{decimals}f}" for decimals in range(3, 13))
    return next((text for text in texts if float(text) and (float(text) < level) == (value < level)), "<0.001")


def p_in_prose(value: float | None, confidence: float) -> str:
    """Empty when there is none."""
    text = p_value(value, confidence)
    return "" if value is None else f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, results: Iterable[MetricResult], also: Sequence[float] = ()) -> "Axis":
        """Round ends that hold every interval."""
        values = [*(value for result in results for value in _values(result)), *also] or [0.0]
        low, high = min(values), max(values)
        # Means of equal numbers differ in their last bits, which is no spread to draw.
        if high - low <= max(1e-9 * abs(high), 1e-300):
            margin = abs(high) / 2 if abs(high) > 1e-290 else 1.0
            low, high = low - margin, high + margin
        step = 10.0 ** math.floor(math.log10((high - low) / 2))
        return cls(step * math.floor(low / step + 1e-9), step * math.ceil(high / step - 1e-9))

    @property
    def column(self) -> Header:
        return Header("", axis=(f"{self.low + 0:,.8g}", f"{self.high + 0:,.8g}"))

    def plot(
        self, result: MetricResult, reference: float | None = None, tone: Tone = "plain", is_bar: bool = False
    ) -> Plot | str:
        def place(value: float | None) -> float | None:
            return None if value is None else min(max((value - self.low) / (self.high - self.low), 0.0), 1.0)

        point = place(result.point_estimate)
        if point is None:
            return ""
        return Plot(point, place(result.ci_lower), place(result.ci_upper), place(reference), tone, is_bar)


UNIT_AXIS = Axis(0.0, 1.0)
