"""A judge's scores, corrected by the grades that people gave to a sample of the rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, quoted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Records, Scorecard, SystemRows
from evalstats.kinds.judge.grades import unchecked_verdict_notes
from evalstats.kinds.score import Score
from evalstats.kinds.score.columns import Numbers, ScoreColumn
from evalstats.layout.words import GRADED_BY_PEOPLE
from evalstats.model.metric import Metric
from evalstats.model.notes import Code
from evalstats.model.statuses import ANSWERED, UNMATCHED
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import dense_column
from evalstats.stats.metrics.correction import CorrectedMean, CorrectedRate, Correction, Grades

_FEWEST_GRADED = 10


class JudgedCard(Scorecard):
    """The judge's own card with the corrected metric in front. Mistakes, fixes and breaks stay the judge's."""

    def __init__(self, judge: Scorecard, human: ScoreColumn, options: Score, records: Records) -> None:
        super().__init__()
        self.sums, self._judge, self._is_graded = judge.sums, judge, ~np.isnan(human.numbers)
        self.settings = judge.settings | {"sampling": options.sampling}
        self.settings |= {"range": list(options.range)} if options.range else {}
        (part,) = judge.parts
        # Without any human grade, the judge's say what they would have been.
        is_rate = human.holds_only_verdicts if self._is_graded.any() else part.is_pass_fail
        are_all_verdicts = is_rate and part.is_pass_fail
        _refuse_unsound(options, records, are_all_verdicts)
        self._numbers = None if is_rate or not self._is_graded.any() else _numbers_of(human, options, records)

        scores = self._with_lost_as_worst()
        every_row = self.sums.add(np.ones(len(scores)))
        of_every_row = replace(part.mean, numerator=self.sums.add(scores), denominator=every_row)
        self.parts = [replace(part, mean=of_every_row, invalid_is_wrong=True)]

        metric = self._metric(is_rate)
        self._corrected: Correction
        if are_all_verdicts:
            columns = self.sums.add_range(CorrectedRate.features(human.numbers, scores == 1, scores == 0))
            self._corrected = CorrectedRate(metric, columns, every_row, is_by_human=False)
        else:
            columns = self.sums.add_range(CorrectedMean.features(human.numbers, scores))
            self._corrected = CorrectedMean(metric, columns, every_row)
        self._corrected = replace(self._corrected, fewest_graded=_FEWEST_GRADED, compares_systems=True)
        self.headline = [metric.name]

    def _with_lost_as_worst(self) -> Floats:
        """The judge's scores. Leaving a row out could flatter a system, and people's grades correct a harsh guess."""
        (part,) = self._judge.parts
        scores, is_answered = dense_column(self.sums.features, part.item_score), part.status == ANSWERED
        possible = np.array([0.0, 1.0]) if part.is_pass_fail or not is_answered.any() else scores[is_answered]
        return np.where(is_answered, scores, possible.min() if part.metric.direction > 0 else possible.max())

    def _metric(self, is_rate: bool) -> Metric:
        if is_rate:
            metric = Metric("corrected_pass_rate", "The share of all rows that the human would pass.")
        else:
            metric = self._numbers.ratio.metric if self._numbers else Metric("", unit="number", bounds=None)
            metric = replace(
                metric, name="corrected_mean", meaning="The mean grade that the human would give all rows."
            )
        judged = self._judge.parts[0].metric
        return replace(metric, part="", direction=judged.direction, is_direction_assumed=judged.is_direction_assumed)

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield self._corrected
        yield from self._judge.measures(totals)

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        if self._numbers:
            self._numbers.refuse_strays(rows)
        description, (part,) = self._judge.describe(rows, settings), self._judge.parts
        description.details[GRADED_BY_PEOPLE] = graded = rows.count(self._is_graded)
        if not part.invalid_is_wrong:
            names = (metric.name for measure in self._judge.measures(rows.totals) for metric in measure.metrics)
            description.left_out |= dict.fromkeys(names, rows.count(part.status != ANSWERED))
        if graded < _FEWEST_GRADED:
            message = f"People graded {counted(graded, 'row')}, and {self.headline[0]} needs at least {_FEWEST_GRADED}."
            description.notes.append(Code.CORRECTION_UNDEFINED.note(f"{message} evalstats sample draws rows to grade."))
        elif isinstance(self._corrected, CorrectedRate):
            description.notes += unchecked_verdict_notes(Grades(*rows.totals[self._corrected.columns]))
        return description


def _numbers_of(human: ScoreColumn, options: Score, records: Records) -> Numbers:
    """People may have a scale of their own, so --range is theirs only if it holds all of their grades."""
    low, high = options.range or (np.inf, -np.inf)
    is_in_range = low <= np.nanmin(human.numbers) and np.nanmax(human.numbers) <= high
    numbers = Numbers(human, Sums(), Score(range=options.range if is_in_range else None), records.counts)
    for record in np.flatnonzero(numbers.part.status == UNMATCHED).tolist():
        cause = f"the human's grades are numbers, but some are verdicts, such as {quoted(human.text_of(record))}"
        raise InputError(cause, "Give all of them one form, or rename values with --map FROM=TO.")
    return numbers


def _refuse_unsound(options: Score, records: Records, are_all_verdicts: bool) -> None:
    if records.has_attempts or records.options.average_over:
        raise InputError(
            "--sampling has no sound interval with attempts or --average-over",
            "Give each attempt a row and an id, with --cluster for its item. For groups, use --by or --weight.",
        )
    is_paired = bool(records.rivals) and not records.options.unpaired
    if options.sampling == "by-judge" and (is_paired or records.options.cluster or not are_all_verdicts):
        raise InputError(
            "--sampling by-judge is sound only for one system's pass/fail verdicts on independent items",
            "Have people grade a random sample of the items, and give --sampling random.",
        )
