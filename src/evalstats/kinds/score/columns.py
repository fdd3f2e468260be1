"""One column of scores, read as verdicts or as numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.cells import VERDICTS, text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.kinds.contract.scorer import Part, SystemRows
from evalstats.kinds.score import Score
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code, Note
from evalstats.model.roles import LoggedScore
from evalstats.model.statuses import ANSWERED, MISSING, NO_ATTEMPT, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.metrics.percentiles import Percentile

# A number, the text of anything else, or None when missing.
Value = float | str | None
# The verdicts that could as well answer "is it toxic?" as "is it right?".
_NEUTRAL_VERDICTS = ("true", "false", "yes", "no", "1", "0")
_ERROR_CODES = (99, 999, 9999, 99999)
_ROUNDING = 0.001


class ScoreColumn:
    def __init__(self, name: str, place: int, values: Sequence[Value], logged: LoggedScore, said: int) -> None:
        """`said` is the direction that an option gives, or 0."""
        self.name, self.place, self.values, self.logged = name, place, values, logged
        # None, for what is missing or no verdict, becomes NaN.
        self.numbers = np.array([VERDICTS.get(value) if isinstance(value, str) else value for value in values], float)
        self.is_verdict: Bools = (self.numbers == 0) | (self.numbers == 1)
        self.holds_only_verdicts = bool((self.is_verdict | np.isnan(self.numbers)).all())
        known = said or int(self._words_say_which_way()) or logged.direction
        self.direction, self.is_direction_assumed = known or 1, not known
        self.is_higher_better = known > 0

    def _words_say_which_way(self) -> bool:
        """A lone "failed" among times or flags says that a call failed, and nothing of what they measure."""
        verdicts = {self.values[index] for index in np.flatnonzero(self.is_verdict).tolist()}
        words = {value for value in verdicts if isinstance(value, str)}
        if not words or not words.isdisjoint(_NEUTRAL_VERDICTS):
            return False
        return any(VERDICTS[word] for word in words) or (self.holds_only_verdicts and words == verdicts)

    def text_of(self, record: int) -> str:
        return text_of(self.values[record])

    def status(self, is_valid: Bools) -> Ints:
        status = np.where(is_valid, ANSWERED, UNMATCHED)
        absent: dict[Value, int] = {None: MISSING, NO_ATTEMPT: UNASKED}
        for index in np.flatnonzero(~is_valid).tolist():
            status[index] = absent.get(self.values[index], UNMATCHED)
        return status


class Verdicts:
    read_as = "verdict"

    def __init__(self, column: ScoreColumn, sums: Sums) -> None:
        name, direction, status = column.name, column.direction, column.status(column.is_verdict)
        # With no verdict at all there is nothing to tell a failure from a wrong column.
        is_asked = (status != UNASKED) & column.is_verdict.any()
        if column.is_direction_assumed:
            # Either value in place of a lost answer could be the flattering one.
            is_asked = column.is_verdict
        # Where passing is bad, a lost answer must not improve the score.
        passes = sums.add(np.where(column.is_verdict, column.numbers, direction < 0) * is_asked, column.place)
        items = sums.add(is_asked, column.place)
        metric = Metric(
            name_of("pass_rate", name),
            "The share of items that pass.",
            direction=direction,
            part=name,
            is_direction_assumed=column.is_direction_assumed,
        )
        self.ratio = Ratio(metric, passes, items)
        self.measures: list[Measure] = [self.ratio]
        unmatched_means = "not a verdict (pass/fail, true/false, yes/no, 1/0, correct/wrong)"
        self.part = Part(
            self.ratio,
            status,
            unmatched_means,
            column.text_of,
            invalid_is_wrong=bool(is_asked.any()) and not column.is_direction_assumed,
            needs_an_answer=True,
        )


class Numbers:
    read_as = "number"

    def __init__(self, column: ScoreColumn, sums: Sums, options: Score, counts: Ints) -> None:
        self._column, numbers = column, _readable(column)
        bounds = None if options.range is None else (float(options.range[0]), float(options.range[1]))
        low, high = bounds or (-np.inf, np.inf)
        is_valid: Bools = (numbers >= low) & (numbers <= high)
        self._numbers, status = np.where(is_valid, numbers, 0.0), column.status(is_valid)
        self._is_stray = _strays(numbers, counts, column.is_higher_better) & (not options.as_ and not bounds)
        # The tool's 0 for a lost answer is taken only where it can't improve the score.
        lost_is_zero = bool(
            column.logged.missing_is_zero and column.is_higher_better and low <= 0 <= self._numbers.min()
        )
        self._is_counted = status != UNASKED if lost_is_zero else is_valid
        known = bounds or _if_they_hold(column.logged.bounds, self._numbers[is_valid])
        is_in_unit_range = self._numbers.min() >= 0 and self._numbers.max() <= 1
        # A cost of 0.0005 is no score, though it lies between 0 and 1.
        self._is_taken_as_score = known is None and is_in_unit_range and self._numbers.max() > 0.5
        self._bounds = (0.0, 1.0) if self._is_taken_as_score else known
        total, items = sums.add(self._numbers, column.place), sums.add(self._is_counted, column.place)
        self.ratio = Ratio(self._metric("mean", "The mean of the numbers."), total, items, "mean")
        self.measures: list[Measure] = [self.ratio, *self._percentiles(options.percentiles or (), sums, items)]
        # A mistake falls short of the best that is known, and a range that was only assumed is not.
        mean = replace(self.ratio, metric=replace(self.ratio.metric, bounds=known))
        unmatched_means = "not a number" + (f" from {low:g} to {high:g}" if bounds else "")
        self.part = Part(
            mean,
            status,
            unmatched_means,
            column.text_of,
            invalid_is_wrong=lost_is_zero,
            needs_an_answer=True,
        )

    def _metric(self, stem: str, meaning: str, is_stepwise: bool = False) -> Metric:
        name, direction = self._column.name, self._column.direction
        return Metric(
            name_of(stem, name),
            meaning,
            "number",
            self._bounds,
            direction,
            name,
            is_stepwise=is_stepwise,
            is_direction_assumed=self._column.is_direction_assumed,
            is_range_assumed=bool(self._is_taken_as_score),
        )

    def _percentiles(self, percents: Sequence[float], sums: Sums, items: int) -> list[Percentile]:
        if not percents:
            return []
        rows = np.flatnonzero(self._is_counted)
        values, places = np.unique(self._numbers[rows], return_inverse=True)
        own = sums.add_range(matrix_of(rows, places, 1.0, (len(self._numbers), len(values))), part=self._column.place)
        meaning = "The smallest number that has {:g}% of the items at or below it."
        metrics = {percent: self._metric(f"p{percent:g}", meaning.format(percent), True) for percent in percents}
        return [Percentile(metric, own, items, values, percent / 100) for percent, metric in metrics.items()]

    def _named(self, message: str) -> str:
        return f"{self._column.name}: {message}" if self._column.name else message

    def refuse_strays(self, rows: SystemRows) -> None:
        if not (count := rows.count(self._is_stray)):
            return
        example = self._numbers[self._is_stray & (rows.counts > 0)][0]
        cause = f"the numbers are from 0 to 1, but for {counted(count, 'value')} such as {example:g}"
        remedy = "If those are error codes, give --range 0 1, which leaves them out. If they count, give --as number."
        raise InputError(self._named(f"{cause} (first at {rows.first_places(self._is_stray)})"), remedy)

    def notes(self, rows: SystemRows) -> list[Note]:
        occurs = (rows.counts > 0) & self._is_counted
        if self._bounds or rows.counts[occurs].sum() < 2:
            return []
        if scale := _scale_of(self._numbers[occurs]):
            message = f"The numbers look like grades from {scale[0]} to {scale[1]}. If so, give --range"
            message += f" {scale[0]} {scale[1]}, which keeps the interval in it."
            return [Code.LOOKS_LIKE_A_SCALE.note(self._named(message))]
        skewness = Spread.of_ratio(rows.counts[occurs], self._numbers[occurs], np.ones(occurs.sum())).skewness
        if abs(skewness) < max(0.1, rows.counts[occurs].sum() ** -0.5):
            return []
        message = (
            "A few extreme numbers carry this mean, and more items could move it further than its interval says. "
            "Look at --percentiles 50,95 too, or give the limits of the numbers with --range LOW HIGH."
        )
        return [Code.SKEWED.note(self._named(message))]


def _scale_of(numbers: Floats) -> tuple[int, int] | None:
    """The usual scale of grades that holds them, if they are whole or halves."""
    if (numbers % 0.5).any() or numbers.min() < 0 or not 1 < numbers.max() <= 10:
        return None
    return int(numbers.min() >= 1), 5 if numbers.max() <= 5 else 10


def _readable(column: ScoreColumn) -> Floats:
    """A verdict is 1 or 0 only among scores from 0 to 1. Among times, "failed" is not the fastest."""
    if column.holds_only_verdicts:
        return column.numbers
    words = [index for index in np.flatnonzero(column.is_verdict).tolist() if isinstance(column.values[index], str)]
    numbers = column.numbers.copy()
    if (numbers < 0).any() or (numbers > 1).any():
        numbers[words] = np.nan
    elif not column.is_higher_better:
        numbers[[index for index in words if column.values[index] not in _NEUTRAL_VERDICTS]] = np.nan
    return numbers


def _strays(numbers: Floats, counts: Ints, is_higher_better: bool) -> Bools:
    """The likely error codes among scores from 0 to 1.

    Times and costs may be mostly under 1 too, but they run on past it, and a slow call is no row of nines.
    """
    is_outside = (numbers < -_ROUNDING) | (numbers > 1 + _ROUNDING)
    is_nines = np.isin(np.abs(numbers), _ERROR_CODES)
    # Anything less could be a good grade in a bad run.
    top_grade = 5 if ((numbers > 0) & (numbers < 1)).any() else 10
    is_far = is_nines | (numbers == -1) | ((numbers > top_grade) & is_higher_better)
    has_scores = ((numbers > 0) & (numbers <= 1)).any()
    is_rare = counts[is_outside & ~is_nines].sum() <= counts[~np.isnan(numbers)].sum() / 5
    return np.asarray(is_outside & (has_scores and is_rare and is_far[is_outside].all()))


def _if_they_hold(bounds: tuple[float, float] | None, numbers: Floats) -> tuple[float, float] | None:
    """A tool's bounds may not: a cosine can be negative, and a user may give a metric of their own the same name."""
    if bounds is None or (numbers < bounds[0]).any() or (numbers > bounds[1]).any():
        return None
    return float(bounds[0]), float(bounds[1])
