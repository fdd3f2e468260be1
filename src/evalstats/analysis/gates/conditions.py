"""A gate's condition: reading it, and explaining one that can't be what was meant."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem
from evalstats.base.errors import InputError, suggestion
from evalstats.base.names import fits_pattern
from evalstats.base.numbers import inequality_in, satisfies
from evalstats.base.wording import counted, listed
from evalstats.model.metric import Metric, names_meant
from evalstats.model.results import Difference, MetricResult
from evalstats.stats.core.measures import picked
from evalstats.stats.core.tally import Design
from evalstats.stats.reach import fewest_units, least_margin

_SLICE = re.compile(r"\{([^{}]*)\}\Z")
VALUES = ("point_estimate", "ci_lower", "ci_upper")
_FIELDS = (*VALUES, "n", "count", "p_value")
EXAMPLE = "Write it in quotes as NAME[.FIELD] OP NUMBER, such as 'accuracy.ci_lower>=0.8'."
SAY_DIRECTION = "say which way is better with --higher-is-better or --lower-is-better, or in ordinal with --rubric"


@dataclass(frozen=True)
class Condition:
    expression: str
    # "diff" for the second system less the first, "change" for that over the first, or empty.
    prefix: str
    name: str
    # What stands in braces.
    slices: str | None
    field: str
    operator: str
    threshold: float
    is_percentage: bool

    @property
    def asks_for_proof(self) -> bool:
        """Whether it passes only when the whole interval is on the right side of its number."""
        return (self.field, self.operator[0]) in (("ci_lower", ">"), ("ci_upper", "<"))

    def holds(self, value: float) -> bool:
        return bool(satisfies(value, self.operator, self.threshold))

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(f"the gate {self.expression} {cause}", remedy)

    def names_among(self, names: Collection[str]) -> list[str]:
        """The one name that it means, or all that fit its pattern."""
        meant = [] if "*" in self.name else names_meant(self.name, names)
        if len(meant) > 1:
            raise self.error(
                f"could mean any of {listed(meant)}", f"Name one of them, or test all with {self.name}[*]."
            )
        if found := meant or [name for name in names if "*" in self.name and fits_pattern(name, self.name)]:
            return found
        remedy = (
            f"{suggestion(self.name, names)}The names are {listed([*names], 12)}; the fields are {listed(_FIELDS, 6)}."
        )
        raise self.error("names no metric of this report", remedy)


def parse_condition(expression: str) -> Condition:
    """
    >>> found = parse_condition("diff.recall[a>b]{lang=es}.ci_lower >= -2%")
    >>> found.prefix, found.name, found.slices, found.field, found.threshold
    ('diff', 'recall[a>b]', 'lang=es', 'ci_lower', -0.02)
    """
    if not (inequality := inequality_in(expression)):
        raise InputError(f"the gate {expression} can't be read", EXAMPLE)
    name, operator, threshold, is_percentage = inequality
    prefix = next((prefix for prefix in ("diff", "change") if name.startswith(f"{prefix}.")), "")
    name, field = name.removeprefix(f"{prefix}.") if prefix else name, "point_estimate"
    if name.rpartition(".")[2] in _FIELDS and "." in name:
        name, _, field = name.rpartition(".")
    if slices := _SLICE.search(name):
        name = name[: slices.start()]
    return Condition(
        expression, prefix, name, slices[1].strip() if slices else None, field, operator, threshold, is_percentage
    )


def mistaken_unit(condition: Condition, metric: Metric) -> str | None:
    """Why the gate's number looks like a percentage that lacks its sign, which could let anything pass."""
    number = condition.threshold
    if metric.bounds == (0, 100) and condition.field in VALUES and not condition.prefix and 0 < number <= 1:
        is_idle = condition.is_percentage or condition.operator.startswith(">")
        return f"{metric.name} runs from 0 to 100; write {100 * number:g}" if is_idle and number < 1 else None
    is_large = abs(number) > 1 if condition.prefix == "diff" else abs(number) >= 2
    if condition.field not in VALUES or not is_large:
        return None
    if condition.prefix == "change":
        return None if condition.is_percentage else f"{number:g} is {100 * number:g}%; write that, or {number:g}%"
    if metric.bounds is None and metric.unit == "share" and not condition.is_percentage:
        return f"{metric.name} is a share, and {number:g} is {100 * number:g}%; write that, or {number:g}%"
    if metric.bounds != (0, 1):
        return None
    if metric.is_range_assumed:
        return f"{metric.name} was taken to run from 0 to 1; give --range LOW HIGH, or write {number:g}%"
    return f"{metric.name} runs from 0 to 1; for a percentage write {number:g}%"


def refuse_percentage_of_a_gap(condition: Condition, metric: Metric) -> None:
    """10% of a latency could be a tenth of a second, or a tenth of what it was."""
    is_share = metric.unit == "share" or (metric.runs_to_one and not metric.is_range_assumed)
    is_of_a_gap = condition.prefix == "diff" and condition.field in VALUES
    if is_of_a_gap and condition.is_percentage and condition.threshold and not is_share:
        relative = condition.expression.strip().replace("diff.", "change.", 1)
        remedy = f"For a share of the old value, write {relative}. Otherwise write the gap in the metric's own unit."
        raise condition.error(f"has a percentage, and {metric.name} is no share", remedy)


def mistaken_count(condition: Condition) -> str | None:
    if not (condition.is_percentage and condition.threshold):
        return None
    return f"this is a count, and {100 * condition.threshold:g}% means {condition.threshold:g}; give a whole number"


def out_of_reach(
    condition: Condition, metric: Metric, result: MetricResult, scored: ScoredSystem, place: str, context: Context
) -> str | None:
    """For a failed gate on a limit, that it would have failed on this many items even at best."""
    if not condition.asks_for_proof or (limit := getattr(result, condition.field)) is None or condition.holds(limit):
        return None
    is_floor = condition.field == "ci_lower"
    is_unpaired = isinstance(result, Difference) and result.changed is None
    if metric.bounds is None or metric.is_stepwise or is_unpaired or not context.settings.is_guarded:
        return None
    if condition.prefix == "change":
        return None
    (low, high), is_difference = metric.bounds, bool(condition.prefix)
    best = 0.0 if is_difference else high if is_floor else low
    allowed = (best - condition.threshold if is_floor else condition.threshold - best) / (high - low)
    sample = context.item_maker.items(context.every_slice(scored.run)[place] if place else scored.run).sample()
    # The n of a pooled share counts tags or calls, and an item is then a cluster of them.
    units, noun = min(sample.units, result.n), "cluster" if sample.design.clustered else "item"
    design = Design(sample.design.averaged, sample.design.clustered or result.n > units)
    measure = picked(context.all_measures, [metric.name])[0]

    def is_enough(units: int) -> bool:
        return least_margin(measure, design, units, is_difference, context.settings) <= allowed

    if not units or (is_difference and allowed <= 0) or is_enough(units):
        return None
    needed = fewest_units(is_enough)
    at_best = "two identical runs" if is_difference else "a perfect run"
    need = f"it takes at least {needed:,}" if needed else "no number is enough"
    remedy = f"To test the value itself, leave out .{condition.field}"
    if is_difference:
        remedy = "To fail only on a clear drop, use --no-regression"
    return f"even {at_best} would fail this on {counted(units, noun)}: {need}. {remedy}"
