"""Holds the figures in an Inspect log's header against its rows, and names the options that explain a difference."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from msgspec import Struct

from evalstats.base.cells import key_of
from evalstats.base.numbers import number_of
from evalstats.base.paths import value_at
from evalstats.inputs.harnesses.log import Log
from evalstats.inputs.table import Row, Suggestion
from evalstats.model.notes import Code

_SPREADS = ("stderr", "std", "var", "ci", "ci_wilson", "bootstrap_stderr", "bootstrap_std")
_MOST_SENTENCES = 3


class _Metric(Struct):
    name: str
    value: Any = None
    group: str | None = None
    params: dict[str, Any] = {}

    @property
    def function(self) -> str:
        """What was computed: grouped() wraps a metric, and names each of its values after a group."""
        return str(value_at(self.params, "metric.name") or self.group or self.name).rpartition("/")[2]

    @property
    def grouped_by(self) -> str | None:
        return f"metadata.{key}" if (key := self.params.get("group_key")) else None

    @property
    def averaged_over(self) -> str | None:
        """Otherwise the figure for all groups is that of their samples together."""
        return self.grouped_by if self.params.get("all") == "groups" and not self.is_of_one_group else None

    @property
    def is_of_one_group(self) -> bool:
        return bool(self.grouped_by) and self.name != self.params.get("all_label", "all")


class Figures(Struct):
    """Inspect's metrics for one scorer, or for one key of its values."""

    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Metric] = {}

    @property
    def headline(self) -> _Metric | None:
        centres = [metric for metric in self.metrics.values() if metric.function not in _SPREADS]
        return min(centres, key=lambda metric: metric.is_of_one_group, default=None)


def declarations(metrics: list[Any], reported: list[Figures]) -> dict[str, str]:
    """The clusters that a task's metrics name, and the groups whose mean is the headline of every scorer."""
    parameters = [metric.params for figures in reported for metric in figures.metrics.values()]
    cluster = next(_clusters_in([metrics, parameters]), None)
    declared = {"cluster": f"metadata.{cluster}"} if cluster else {}
    groups = {figures.headline.averaged_over for figures in reported if figures.headline}
    if len(groups) == 1 and (column := groups.pop()):
        declared["average_over"] = column
    return declared


def remark_on_figures(log: Log, reported: list[Figures], default: str) -> None:
    """`default` is the column that is scored unless --score names another."""
    systems: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for _, row in log.rows():
        systems[row["scorer"], row["metric"] or row["scorer"]].append(row)
    sentences = []
    advice: list[list[str]] = []
    for figures in reported:
        rows = systems.get((figures.scorer or figures.name, figures.name))
        if rows and (difference := _difference(figures, rows, default, log.profile.declared.get("average_over"))):
            sentences.append(difference[0])
            advice.append(difference[1])
    if sentences:
        more = len(sentences) - _MOST_SENTENCES
        rest = f" {more:,} more of its figures differ." if more > 0 else ""
        options = [option for options in advice for option in options] if all(advice) else []
        message = f"{log.name}: {' '.join(sentences[:_MOST_SENTENCES])}{rest}"
        log.notify(Suggestion(Code.HARNESS_FIGURE.key, message, options))


def _difference(figures: Figures, rows: list[Row], default: str, declared: str | None) -> tuple[str, list[str]] | None:
    """A sentence, and the options that it names."""
    metric = figures.headline
    if metric is None or metric.is_of_one_group or (value := number_of(metric.value)) is None:
        return None
    start = f"Inspect's own {metric.function} for {figures.name} is {value:.4g}"
    over = metric.averaged_over
    for column in default, "logged_score":
        mean = _mean(rows, column, over)
        if mean is not None and math.isclose(mean, value, rel_tol=1e-6, abs_tol=1e-9):
            options = [f"--score {column}"] * (column != default) + [f"--average-over {over}"] * (over != declared)
            unscored = [row for row in rows if row[column] is None]
            # The note on how the log was read already names --invalid skip.
            if not options and all(row.get("error") for row in unscored):
                return None
            options += ["--invalid skip"] * bool(unscored)
            return f"{start}, which {' '.join(options)} gives.", options
    return f"{start}, which is not the mean of the scores as they are read here.", []


def _mean(rows: list[Row], column: str, over: str | None) -> float | None:
    """Of the groups' means of their samples' means, without what is missing."""
    groups: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row[column] is not None:
            groups[key_of(value_at(row, over)) if over else ""][row["id"]].append(row[column])
    return fmean(fmean(map(fmean, samples.values())) for samples in groups.values()) if groups else None


def _clusters_in(metrics: Any) -> Iterator[str]:
    """Metrics may be listed, keyed by score or wrapped in one another."""
    if isinstance(metrics, dict) and isinstance(metrics.get("cluster"), str):
        yield metrics["cluster"]
    for part in metrics.values() if isinstance(metrics, dict) else metrics if isinstance(metrics, list) else ():
        yield from _clusters_in(part)
