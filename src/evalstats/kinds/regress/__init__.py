"""Predicted numbers against the true ones: the options, and what a report says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from evalstats.kinds.contract.kind import Detected, GoldAndPred, Kind, Reading
from evalstats.layout.blocks import Block, Medium
from evalstats.layout.scatter import scatter
from evalstats.layout.words import Words
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.report import Report
from evalstats.model.results import System

_MOST_PLOTS = 6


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


class RegressWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        return ["That is how far a prediction is from the truth, on average."] if report.headline[0] == "mae" else []

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        return [*super().blocks(report, system, medium), *(self.pictures(report) if medium.is_page else ())]

    def pictures(self, report: Report) -> list[Block]:
        plots: list[Block] = []
        best_first = sorted(report.systems, key=lambda system: system.metrics["mae"].point_estimate or 0)
        for system in best_first[:_MOST_PLOTS]:
            plot = scatter(system.details["dots"], ("true", "predicted"), "a prediction is too high")
            plots.append(replace(plot, title=system.name) if report.systems[1:] else plot)
        return plots

    def examples_title(self, report: Report, system: System) -> str:
        return "The largest errors"


WORDS = RegressWords()
