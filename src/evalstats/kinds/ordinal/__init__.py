"""A score for each metric of a rubric."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalstats.kinds.contract.kind import Detected, Kind
from evalstats.matching.replies.options import ANY_RATING, GoldlessReplyOptions
from evalstats.model.options import INPUT, SEVERAL, option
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
