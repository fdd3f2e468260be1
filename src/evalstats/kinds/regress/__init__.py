"""Predicted numbers against the true ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from evalstats.kinds.contract.kind import Detected, GoldAndPred, Kind, Reading
from evalstats.matching.replies.options import ReplyOptions


@dataclass(frozen=True, kw_only=True)
class Regress(ReplyOptions, GoldAndPred, Kind):
    """Score predicted numbers against the true ones.

    >>> from evalstats import regress
    >>> regress([{"gold": 1, "pred": 2}, {"gold": 4, "pred": 1}]).metrics["mae"].point_estimate
    2.0
    """

    examples = ("forecasts.csv --gold actual --pred forecast -o plot.html", "old.csv new.csv --headline rmse")

    @property
    def reading(self) -> Reading:
        return Reading(lists_may_be_attempts=True)

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        return () if self.says_where_the_answer_is else [Detected("find", "number", "Gold is all numbers")]
