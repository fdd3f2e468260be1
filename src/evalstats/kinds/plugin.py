"""A `RowKind` as other packages see it. What they give is checked, since a slip there would be a wrong number."""

import inspect
import math
import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from evalstats.base.cells import container_in, is_missing, key_of, plain
from evalstats.base.numbers import LARGEST
from evalstats.base.plugins import blaming, load_plugin, plugin_error
from evalstats.base.wording import clipped
from evalstats.kinds.contract.kind import GoldAndPred
from evalstats.kinds.contract.row_kind import Formula, Mean, Outcome, Rate, RowKind, Statistics, statistics_in
from evalstats.matching.replies.options import ReplyOptions
from evalstats.matching.values.equality import canonical_text
from evalstats.model.shared_options import MistakeOptions, OutputOptions, PrintOptions, SharedOptions
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_COMMAND = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True, kw_only=True)
class PluginKind(ReplyOptions, GoldAndPred, RowKind):
    """Declare `metrics`, of which the first leads, and write `statistics`. The docstring's first line is the help."""

    metrics: ClassVar[Sequence[Mean | Formula]] = ()

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @abstractmethod
    def statistics(self, gold: Any, pred: Any) -> Mapping[str, float] | None:
        """Every statistic that the metrics name; None when the answer can't be read. Neither cell is missing."""

    def statistics_without_answer(self, gold: Any) -> Mapping[str, float] | None:
        """For an answer that is missing or can't be read. None leaves it out, and gates then fail.

        By default it scores each metric's worst, if all are plain means that have one.
        """
        means = [metric for metric in self.metrics if isinstance(metric, Mean) and not (metric.per or metric.among)]
        worst = {mean.of or mean.name: mean.bounds[1 if mean.lower_is_better else 0] for mean in means}
        return worst if len(means) == len(self.metrics) and all(map(math.isfinite, worst.values())) else None

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if is_missing(gold):
            return Outcome(UNASKED)
        with blaming(type(self).__name__):
            if not is_missing(pred) and (found := self.statistics(gold, pred)) is not None:
                return Outcome(ANSWERED, self._checked(found))
            found = self.statistics_without_answer(gold)
            return Outcome(MISSING if is_missing(pred) else UNMATCHED, None if found is None else self._checked(found))

    def _checked(self, given: Mapping[str, float]) -> Statistics:
        plugin, found = type(self).__name__, {}
        for metric in self.metrics:
            for name in statistics_in(metric):
                value = plain(given.get(name))
                if not isinstance(value, int | float) or not abs(value) < LARGEST:
                    raise plugin_error(plugin, f"the statistic {name} is {clipped(repr(value))}, and no number")
                found[name] = value
            if isinstance(metric, Mean) and not _is_possible(metric, *map(found.__getitem__, statistics_in(metric))):
                values = " over ".join(f"{found[name]:g}" for name in statistics_in(metric))
                raise plugin_error(plugin, f"{metric.name} can't be {values}, as it is declared")
        return found

    def metrics_of(self, statistics: Collection[Any]) -> Sequence[Mean | Formula]:
        blamed = blaming(type(self).__name__)
        return [
            replace(metric, function=blamed(metric.function)) if isinstance(metric, Formula) else metric
            for metric in self.metrics
        ]

    def gold_key(self, cell: Any) -> str | None:
        container = container_in(cell)
        return (key_of(cell) if container is None else canonical_text(container)) or None

    @property
    def settings(self) -> dict[str, Any]:
        """It is asked for before any row is read, so the metrics are checked here too."""
        with blaming(type(self).__name__):
            declared = [metric for metric in self.metrics if isinstance(metric, Mean | Formula)]
            names = {metric.name for metric in declared if metric.bounds[0] < metric.bounds[1]}
            if not 0 < len(names) == len(self.metrics):
                raise plugin_error(type(self).__name__, "metrics must list a Rate, Mean or Formula for each name, once")
        return {"options": plain(super().settings)}


def _is_possible(metric: Mean, total: float, size: float = 1) -> bool:
    low, high = metric.bounds
    if size < 0 or (isinstance(metric, Rate) and (total % 1 or size % 1)) or (metric.among and size not in (0, 1)):
        return False
    return low - 1e-9 <= total / size <= high + 1e-9 if size else not total or (not metric.among and high == math.inf)


def plugin_kind(command: str) -> type[PluginKind]:
    kind = load_plugin(command)
    if not _COMMAND.fullmatch(command):
        raise plugin_error(command, "a command's name has small letters, digits and _ only")
    if not (isinstance(kind, type) and issubclass(kind, PluginKind)) or inspect.isabstract(kind):
        raise plugin_error(command, "it is no subclass of evalstats.extend.Kind that has the method statistics")
    own = [field for field in fields(kind) if field.name not in {inherited.name for inherited in fields(PluginKind)}]
    shared = (SharedOptions, PrintOptions, OutputOptions, MistakeOptions)
    taken = {*dir(PluginKind), "kind", "input", "files", "data", "help"}
    taken |= {option.name for group in shared for option in fields(group)}
    if clashing := [field.name for field in own if field.name in taken and field.name != "metrics"]:
        raise plugin_error(command, f"its option {clashing[0]} has a name that evalstats uses")
    return kind
