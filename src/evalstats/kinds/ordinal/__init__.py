"""A score for each metric of a rubric: the options, and what a report says."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalstats.base.cells import text_of
from evalstats.kinds.contract.kind import Detected, Kind
from evalstats.layout import numbers, tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, Stacks, TableBlock, Text
from evalstats.layout.numbers import UNIT_AXIS, Shown
from evalstats.layout.words import Words
from evalstats.matching.replies.options import ANY_RATING, GoldlessReplyOptions
from evalstats.model.options import INPUT, SEVERAL, option
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.rubric import MetricRubric, load_rubric_config


@dataclass(frozen=True, kw_only=True)
class Ordinal(GoldlessReplyOptions, Kind):
    """Score the levels of a rubric (a path or a RubricConfig): pass rate, distribution, median and mean.

    >>> from evalstats import ordinal
    >>> ordinal("fixtures/scores.csv", rubric="rubrics.yaml").headline
    ['pass_rate[faithfulness]', 'pass_rate[helpfulness]']
    """

    examples = ("scores.csv --rubric rubrics.yaml --fail-under 0.7", "old.csv new.csv --score 'Rater 1=faithfulness'")

    rubric: Any = option("Each metric's scale, labels and pass threshold, in YAML.", "FILE", INPUT)
    score: tuple[str, ...] = option(
        "A column of scores, and its rubric metric; repeatable.", "COLUMN[=METRIC]", SEVERAL
    )

    @cached_property
    def rubric_metrics(self) -> Mapping[str, MetricRubric]:
        config = load_rubric_config(self.rubric) if isinstance(self.rubric, str | os.PathLike) else self.rubric
        return config.metrics if config else {}

    @property
    def known_labels(self) -> Collection[str]:
        return [label for metric in self.rubric_metrics.values() for label in (metric.labels or {}).values()]

    @property
    def rating_range(self) -> tuple[float, float]:
        """Over all metrics. Each score is held to its own metric's scale later."""
        ends = [level for metric in self.rubric_metrics.values() for level in metric.scale or ANY_RATING]
        return (min(ends), max(ends)) if ends else ANY_RATING

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        has_scale = any(metric.scale for metric in self.rubric_metrics.values())
        if has_scale and not self.says_where_the_answer_is:
            yield Detected("find", "number", "The rubric gives a scale")


class RubricWords(Words):
    def sentence(self, report: Report, system: System, name: str) -> str:
        part = report._metrics[name].part
        if name != f"pass_rate[{part}]":
            return super().sentence(report, system, name)
        threshold = text_of(report.settings["rubric"][part]["pass_threshold"])
        return f"{part}: {self.stated(report, system, name, f'pass (score {threshold} or more)', 'pass rate')}"

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        blocks = self.pictures(report) if medium.is_page else []
        for part in report.settings["rubric"]:
            blocks += [tables.metric_table(report, system, part), *_level_table(report, system, part)]
        return blocks

    def pictures(self, report: Report) -> list[Block]:
        bars = []
        for part, rubric in report.settings["rubric"].items():
            passes = [level >= rubric["pass_threshold"] for level in rubric["scale"]]
            for system in report.systems:
                shares = [system.metrics[f"share[{part}:{key}]"].point_estimate or 0.0 for key in rubric["labels"]]
                levels = list(zip(rubric["labels"].values(), shares, passes, strict=True))
                bars.append((part if len(report.systems) == 1 else f"{part}: {system.name}", levels))
        return [Stacks("Levels", bars)]


def _level_table(report: Report, system: System, part: str) -> list[TableBlock]:
    rubric, rows = report.settings["rubric"][part], list[list[Cell]]()
    for level in reversed(rubric["scale"]):
        key, passes = text_of(level), level >= rubric["pass_threshold"]
        share, at_least = (
            tables.shown(report, system.metrics, f"{stem}[{part}:{key}]") for stem in ("share", "at_least")
        )
        label = key if rubric["labels"][key] == key else f"{key} {rubric['labels'][key]}"
        row: list[Cell] = [label, Text("pass", "good") if passes else Text("fail", "bad")]
        row += ["" if share.result.count is None else f"{share.result.count:,}", _compact(share), _compact(at_least)]
        if share.result.point_estimate or len(rubric["scale"]) <= 11:
            rows.append([*row, UNIT_AXIS.plot(share.result, tone="good" if passes else "bad", is_bar=True)])
    ci = numbers.ci_title(report.settings["confidence_level"])
    columns = [Header("level"), Header(""), *(Header(text, True) for text in ("n", f"share ({ci})", "at or above"))]
    return [TableBlock("", [*columns, UNIT_AXIS.column], rows)] if rows else []


def _compact(share: Shown) -> str:
    result = share.result
    point, lower, upper = map(share.in_prose, (result.point_estimate, result.ci_lower, result.ci_upper))
    return point if result.ci_lower is None else f"{point} ({lower.rstrip('%')}–{upper.rstrip('%')})"


WORDS = RubricWords()
