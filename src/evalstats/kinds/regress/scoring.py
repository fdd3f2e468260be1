"""The sums and metrics of predicted numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.cells import has_no_value, lone_value, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_or_text, numbers_of
from evalstats.base.wording import quoted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.kinds.judge.numbers import dots
from evalstats.kinds.regress import Regress
from evalstats.model.metric import Metric
from evalstats.model.roles import Columns, Role
from evalstats.model.statuses import ANSWERED, is_not_found, status_of
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings
from evalstats.stats.metrics.correlation import Spearman
from evalstats.stats.metrics.number_pairs import NumberPairs

_MAE = Metric("mae", "How far a prediction is from the truth, on average.", "number", None, -1, at_least=0.0)
_RMSE = replace(_MAE, name="rmse", meaning="The root of the mean squared error, in which large errors weigh more.")
_R2 = Metric("r2", "1 less the squared errors over those of always predicting the mean.", "number", None, at_most=1.0)
_BIAS = Metric("bias", "The mean prediction less the mean truth.", "number", None, 0)
_PEARSON = Metric("pearson", "How closely the predictions follow the truth along a line.", "number", (-1.0, 1.0))
_SPEARMAN = replace(_PEARSON, name="spearman", meaning="How closely the predictions follow the truth in rank.")

# The truth, and the prediction or else its text. None is missing.
Record = tuple[float | None, float | str | None]


def _truth(cell: Any) -> float | None:
    cell = lone_value(cell)
    if isinstance(truth := number_or_text(cell), str) and not has_no_value(cell):
        cause = f"gold is {quoted(text_of(cell))}, not a number"
        raise InputError(cause, "Write it plainly, or empty it to skip the row.")
    return None if isinstance(truth, str) else truth


class NumberScorer(Scorer[Regress]):
    def roles(self, columns: Columns) -> list[Role]:
        return self.kind.gold_and_pred()

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return lambda gold, pred: (_truth(gold), pred if is_not_found(pred) else number_or_text(lone_value(pred)))

    def records_of_numbers(self, cells: Mapping[Role, list[Any]]) -> Sequence[Record] | None:
        truths, predictions = map(numbers_of, cells.values())
        return list(zip(truths, predictions, strict=True)) if truths and predictions else None

    def gold_key(self, cell: Any) -> str | None:
        # Files keep different numbers of digits.
        return None if (truth := _truth(cell)) is None else f"{truth + 0:.7g}"

    def score(self, records: Records) -> Scorecard:
        return _NumberCard(records.values)


class _NumberCard(Scorecard):
    headline = ("mae",)

    def __init__(self, records: Sequence[Record]) -> None:
        super().__init__()
        status = np.array([status_of(given, truth is not None) for truth, given in records])
        is_valid = status == ANSWERED
        numbers = np.array([record if is_valid[place] else (0, 0) for place, record in enumerate(records)], float)
        self._pairs = pairs = NumberPairs(self.sums, numbers[:, 0], numbers[:, 1], is_valid)
        mae = pairs.mae(_MAE)
        self._measures: list[Measure] = [mae, *pairs.squared(_RMSE, _R2), pairs.bias(_BIAS)]
        self._measures += [pairs.pearson(_PEARSON), pairs.by_rank(Spearman, _SPEARMAN)]
        part = Part(mae, status, "not a number", lambda record: text_of(records[record][1]))
        self.parts = [replace(part, invalid_is_wrong=False, needs_an_answer=True, lists_worst_first=True)]

    def measures(self, totals: Floats) -> Iterable[Measure]:
        return self._measures

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        counts = rows.totals[self._pairs.columns]
        sides = (side[counts > 0] for side in (self._pairs.true, self._pairs.given, counts))
        return Description(details={"dots": dots(*sides)})


SCORER = NumberScorer
