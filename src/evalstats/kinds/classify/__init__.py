"""A gold and a predicted label: the options, and what a report says."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from evalstats.kinds.contract.kind import Detected, GoldAndPred, Kind, Reading, VoteOptions, finder_for
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Medium
from evalstats.layout.labels import confusion_blocks, label_table
from evalstats.layout.words import Words
from evalstats.matching.labels import exact_option
from evalstats.matching.replies.options import AbstainOptions, ReplyOptions
from evalstats.model.options import COMMA_LIST, option
from evalstats.model.report import Report
from evalstats.model.results import System


@dataclass(frozen=True, kw_only=True)
class Classify(VoteOptions, AbstainOptions, ReplyOptions, GoldAndPred, Kind):
    """Score predicted labels against gold. Two inputs are compared, and more make a leaderboard.

    >>> from evalstats import classify
    >>> classify("fixtures/preds.jsonl").metrics["accuracy"].point_estimate
    0.8
    """

    examples = (
        "old.jsonl new.jsonl --headline f1_macro --no-regression",
        "run.csv --gold label --pred reply --find choice",
    )

    labels: tuple[str, ...] | None = option("The label set, in order; otherwise the gold labels.", "A,B,C", COMMA_LIST)
    exact: bool = exact_option()

    @property
    def reading(self) -> Reading:
        return Reading(lists_may_be_attempts=True)

    @property
    def is_exact(self) -> bool:
        return self.exact

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        return () if self.says_where_the_answer_is else finder_for(gold)


class LabelWords(Words):
    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        assert system.confusion is not None
        labels = label_table(report, system, system.confusion.labels, medium)
        matrix = confusion_blocks(report, system, medium, ("gold", "predicted"))
        return [tables.metric_table(report, system), labels, *matrix]


WORDS = LabelWords({"accuracy": "right"})
