"""A human's and a judge's verdict, label or score."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.base import limits
from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.kinds.contract.detection import finder_for
from evalstats.kinds.contract.kind import Detected, Kind, Reading
from evalstats.matching.replies.options import ANY_RATING, ReplyOptions
from evalstats.model.options import SEVERAL, column, one_of, option


def _parsed_scale(scale: str | Sequence[int]) -> range:
    text = scale if isinstance(scale, str) or not isinstance(scale, Iterable) else f"{min(scale)}-{max(scale)}"
    ends = re.fullmatch(r"\s*(-?[0-9]{1,9})\s*(?:-|–|\.\.)\s*(-?[0-9]{1,9})\s*", str(text))
    low, high = map(int, ends.groups()) if ends else (0, 0)
    if not 0 < high - low < limits.LEVELS:
        raise InputError(f"--scale {scale} is no range of 2 to {limits.LEVELS:,} whole numbers", "Write it as 1-5.")
    return range(low, high + 1)


@dataclass(frozen=True, kw_only=True)
class Judge(ReplyOptions, Kind):
    """Measure a judge against human grades, and with `sampling` estimate the true pass rate or mean.

    `as_` is the command's --as.

    >>> from evalstats import judge
    >>> judge("fixtures/judge.jsonl", require="tnr>=0.9").passed
    False
    """

    examples = ("graded.jsonl --require 'tnr>=0.8'", "verdicts.jsonl --gold-file human.csv --sampling random")

    human: tuple[str, ...] = column("The human's grade; for several raters repeat it, or give a pattern.", SEVERAL)
    judge: str | None = column("The judge's grade.")
    positive: str | None = option("The positive class: pass (the default) or fail.", "VERDICT")
    scale: str | Sequence[int] | None = option("The grades are scores on this scale.", "1-5")
    as_: str | None = option(
        "Read the grades as number or label, whatever they are.", "TYPE", one_of("number", "label")
    )
    sampling: str | None = option(
        "Estimate the true pass rate or mean, given how graded rows were chosen: random, by-human or by-judge.",
        "HOW",
        one_of("random", "by-human", "by-judge"),
    )

    @property
    def reading(self) -> Reading:
        return Reading(has_ratings=len(self.human) > 1 or "*" in "".join(self.human), gold_grades_replies=True)

    @property
    def levels(self) -> range | None:
        return None if self.scale is None else _parsed_scale(self.scale)

    @property
    def rating_range(self) -> tuple[float, float]:
        return (levels[0], levels[-1]) if (levels := self.levels) else ANY_RATING

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        if self.says_where_the_answer_is:
            return ()
        if self.scale is not None:
            return [Detected("find", "number", "The grades have a scale")]
        cells = list(gold)
        grades = {text_of(grade) for cell in cells for grade in (cell.values() if isinstance(cell, dict) else [cell])}
        # 0 and 1 are verdicts, and a number in a judge's reasons is none.
        return () if self.as_ != "number" and grades <= {"0", "1", ""} else finder_for(cells)
