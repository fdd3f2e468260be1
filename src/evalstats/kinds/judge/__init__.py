"""A human's and a judge's verdict, label or score."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.base import limits
from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, decimals_for, percent
from evalstats.kinds.contract.kind import Detected, Kind, Reading, finder_for
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Header, Medium, TableBlock
from evalstats.layout.labels import confusion_blocks
from evalstats.layout.numbers import Shown
from evalstats.layout.scatter import scatter
from evalstats.layout.words import Words
from evalstats.matching.replies.options import ANY_RATING, ReplyOptions
from evalstats.model.options import SEVERAL, column, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import TENTATIVE_ALPHA, System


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


class JudgeWords(Words):
    def sentence(self, report: Report, system: System, name: str) -> str:
        if name != "spearman":
            return super().sentence(report, system, name)
        value, items = tables.shown(report, system.metrics, name).with_interval(), system.metrics[name].n
        scale = "1 is ranking them just as the human does, and 0 is chance"
        return f"spearman {value} over {counted(items, 'item')}, where {scale}."

    def remarks(self, report: Report, system: System) -> list[str]:
        sentences = [_on_verdicts(report, system)] if "tpr" in system.metrics else []
        if (corrected := system.metrics.get("corrected_pass_rate")) and corrected.point_estimate is not None:
            rate = tables.shown(report, system.metrics, "corrected_pass_rate").with_interval()
            sentences.append(f"Corrected for the judge's errors, the true pass rate is {rate}.")
        sentences += _on_numbers(report, system) if "mae" in system.metrics else []
        sentences += _on_panel(report, system) if "human_alpha" in system.metrics else []
        return [*sentences, *super().remarks(report, system)]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        blocks: list[Block] = [tables.metric_table(report, system)]
        if medium.is_page and (dots := system.details.get("dots")):
            blocks.append(scatter(dots, ("human", "judge"), "the judge is too high", system.details["scales_differ"]))
        if system.confusion:
            return [*blocks, *confusion_blocks(report, system, medium, ("human", "judge"))]
        return [*blocks, _band_table(system.details["bands"])]


def _on_numbers(report: Report, system: System) -> list[str]:
    mae, bias = (tables.shown(report, system.metrics, name) for name in ("mae", "bias"))
    sentences, lower, upper = [], bias.result.ci_lower or 0, bias.result.ci_upper or 0
    if system.details["scales_differ"]:
        sentences.append("The judge and the human use different scales, so only the correlations compare them.")
    else:
        lean = f"runs {bias.number(abs(bias.result.point_estimate or 0))} too {'high' if lower > 0 else 'low'}"
        lean = lean if lower > 0 or upper < 0 else "is not clearly high or low"
        sentences.append(f"On average the judge is {mae.estimate()} from the human's grade, and {lean}.")
    if (corrected := system.metrics.get("corrected_mean")) and corrected.point_estimate is not None:
        mean = tables.shown(report, system.metrics, "corrected_mean").with_interval()
        sentences.append(f"Corrected for the judge's errors, the true mean is {mean}.")
    return sentences


def _on_panel(report: Report, system: System) -> list[str]:
    stem = "mae" if "mae_gap" in system.metrics else "agreement"
    names = (f"rater_{stem}", f"human_{stem}", f"{stem}_gap")
    judge, human, gap = (tables.shown(report, system.metrics, name) for name in names)
    if gap.result.point_estimate is None or system.details.get("scales_differ"):
        return []
    lower, upper, sign = gap.result.ci_lower or 0, gap.result.ci_upper or 0, gap.metric.direction
    answer = "These items can't tell whether the judge agrees with the raters as well as they do with each other"
    if lower > 0 or upper < 0:
        how = "better" if lower * sign > 0 else "less"
        answer = f"The judge agrees with the raters {how} than they do with each other"
    own, theirs = (side.in_prose(side.result.point_estimate) for side in (judge, human))
    facts = f"it matches a single rater {own} of the time, and two raters match {theirs}"
    if stem == "mae":
        facts = f"it is {own} from a single rater, and two raters are {theirs} apart"
    limits = f", {gap.limits_in_prose(as_gap=True)}" if lower or upper else ""
    sentences = [f"{answer}: {facts} (a gap of {gap.gap(gap.result.point_estimate)}{gap.gap_unit}{limits})."]
    alpha = tables.shown(report, system.metrics, "human_alpha")
    if alpha.result.ci_upper is not None and alpha.result.ci_upper < TENTATIVE_ALPHA:
        sentences.append(f"That is a low bar, since the raters' own alpha is only {alpha.estimate()}.")
    return sentences


def _band_table(bands: Sequence[dict[str, Any]]) -> TableBlock:
    def number(value: float, side: str) -> str:
        ends = [end for band in bands for end in band[side]]
        return f"{value:,.{decimals_for((max(ends) - min(ends)) / 20, 1)}f}"

    def span(band: dict[str, Any], side: str) -> str:
        return " to ".join(dict.fromkeys(number(end, side) for end in band[side]))

    columns = [Header("human"), *(Header(title, True) for title in ("items", "judge's mean", "judge's range"))]
    rows = [
        [span(band, "human"), f"{band['items']:,}", number(band["judge_mean"], "judge"), span(band, "judge")]
        for band in bands
    ]
    return TableBlock("The judge at each human grade", columns, rows)


def _on_verdicts(report: Report, system: System) -> str:
    metrics, positive = system.metrics, report.settings["positive"]
    names = ("tpr", "tnr") if positive == "pass" else ("tnr", "tpr")
    on_good, on_bad = (tables.shown(report, metrics, name) for name in names)
    if report.settings.get("sampling") == "by-judge" and on_good.result.count is None:
        bad, good = (rate.in_prose(rate.result.point_estimate) for rate in (on_bad, on_good))
        finds = f"catches {bad} of bad answers and passes {good} of good ones"
        return f"Over all rows, it {finds}. The positive class is {positive}."
    did = [
        f"{verb} {_how_many(rate)} of {rate.result.n:,} {what} answers"
        for verb, rate, what in (("catches", on_bad, "bad"), ("passes", on_good, "good"))
        if rate.result.n
    ]
    human, judged = (metrics[f"{who}_pass_rate"].point_estimate or 0.0 for who in ("human", "judge"))
    effect = f"{'raises' if judged > human else 'lowers'} the pass rate from {percent(human)} to {percent(judged)}"
    if judged == human:
        effect = f"leaves the pass rate at {percent(human)}"
    return f"It {' and '.join(did)}; it {effect}. The positive class is {positive}."


def _how_many(rate: Shown) -> str:
    return rate.in_prose(rate.result.point_estimate) if rate.result.count is None else f"{rate.result.count:,}"


WORDS = JudgeWords({"agreement": "grades agree with the human's"}, item_score="the judge's distance from the human")
