"""Tests each gate against the systems and their comparison."""

import math
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple

from evalstats.analysis.compare.comparing import Standings, of_one_side
from evalstats.analysis.compare.coverage import Shortfall
from evalstats.analysis.compare.pairing import Pairing, Side
from evalstats.analysis.gates.conditions import (
    EXAMPLE,
    SAY_DIRECTION,
    Condition,
    mistaken_count,
    mistaken_unit,
    out_of_reach,
    refuse_percentage_of_a_gap,
)
from evalstats.analysis.gates.regressions import Regression, objection_to
from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem
from evalstats.base.errors import InputError, suggestion
from evalstats.base.names import fits_pattern
from evalstats.base.wording import counted, listed
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.joining import NO_ROW
from evalstats.layout.numbers import Shown
from evalstats.model.metric import Metric
from evalstats.model.results import Comparison, Difference, GateResult, MetricResult, Rows, System, is_degenerate
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.tally import Tally
from evalstats.stats.differences.relative import change_from_limits, change_of_mean
from evalstats.stats.samples import differences
from evalstats.stats.strata import Strata

ROWS = [f"rows.{count.name}" for count in fields(Rows)]
CHANGES = ("fixed", "broke")
_NO_ITEMS = MetricResult(None, None, None)
_UNBOUNDED = (
    "that limit is no guarantee: the numbers have no known bounds, and these items may lack a rare, large change"
)


def needs_two_systems(condition: Condition) -> bool:
    return bool(condition.prefix) or condition.name in CHANGES


class _Tested(NamedTuple):
    # Which of the systems, metrics and slices it is, in as far as the gate has several.
    which: str
    outcome: GateResult
    # Takes a search, so it is worked out only for the one that came off worst.
    advice: Callable[[], str | None] = lambda: None


@dataclass(frozen=True)
class Gatekeeper:
    context: Context
    systems: Sequence[ScoredSystem]
    standings: Standings
    dataset: Dataset
    # By a system's name, what its run lacks by its own account.
    incomplete: Mapping[str, Sequence[Shortfall]]
    allow_partial: bool

    def check(self, condition: Condition) -> GateResult:
        """The outcome of whatever came off worst."""
        tested = list(self._of_comparison(condition) if needs_two_systems(condition) else self._of_systems(condition))
        sign = -1 if "<" in condition.operator else 1
        tested.sort(
            key=lambda test: (
                test.outcome.passed,
                -math.inf if test.outcome.value is None else sign * test.outcome.value,
            )
        )
        which, worst, advice = tested[0]
        worst = _with_remark(worst, advice())
        if which and not worst.passed:
            failing = [test.which for test in tested if not test.outcome.passed]
            others = f"; failing: {listed(failing)}" if len(failing) > 1 else ""
            return replace(worst, reason=f"{which}: {worst.reason}{others}")
        if which and len(tested) > 1:
            return _with_remark(worst, f"the closest of {len(tested):,} is {which}, at {worst.value:.4g}")
        return worst

    def no_regression(self) -> list[GateResult]:
        self._comparison("--no-regression")
        for metric in self.context.headline:
            if not metric.direction:
                cause = f"--no-regression can't judge {metric.name}, of which more is neither better nor worse"
                raise InputError(cause, "Pick another --headline.")
        return [test.gate() for test in self.regressions()]

    def regressions(self) -> list[Regression]:
        """Of two systems, also where no gate asks for them."""
        return [
            Regression(
                metric,
                pair.metrics[metric.name],
                pair.second,
                self._objection(metric, self.systems),
                pair.is_unchanged,
                slices={
                    f"{column}={value}": results[metric.name]
                    for column, slices in pair.slices_by.items()
                    for value, results in slices.items()
                }
                | {place: results[metric.name] for place, results in self.standings.moved.items()},
            )
            for pair in (self.standings.comparisons if len(self.systems) == 2 else ())
            for metric in self.context.headline
            if metric.direction
        ]

    def _comparison(self, gate: str) -> Comparison:
        if len(self.systems) != 2:
            raise InputError(f"{gate} needs exactly two systems", "Give an old and a new file.")
        if not self.dataset.has_given_order:
            choices = " or ".join(f"--against {shlex.quote(scored.run.name)}" for scored in self.systems)
            raise InputError(f"{gate} must know which system is the old one", f"Name it with {choices}.")
        return self.standings.comparisons[0]

    def _of_systems(self, condition: Condition) -> Iterator[_Tested]:
        # With an old and a new system, a plain gate is about the new one.
        tested = self.systems[1:] if self.dataset.is_old_and_new else self.systems
        for scored in tested:
            system = scored.system
            whose = system.name if len(tested) > 1 else ""
            for name in condition.names_among([*system.metrics, *ROWS]):
                if condition.field == "p_value" or (name in ROWS and not _is_bare(condition)):
                    raise condition.error(f"names a field or a slice that {name} lacks", EXAMPLE)
                if name in ROWS:
                    count = getattr(system.rows, name.removeprefix("rows."))
                    yield _Tested(
                        _which(condition, whose, name), _outcome(condition, count, system.name, self._partial([scored]))
                    )
                    continue
                for place, result in self._results(condition, name, system, scored.run).items():
                    yield self._tested(condition, name, place, result, [scored], whose)

    def _of_comparison(self, condition: Condition) -> Iterator[_Tested]:
        comparison, first = self._comparison(f"the gate {condition.expression}"), self.systems[0]
        if not condition.prefix:
            if not comparison.paired or not _is_bare(condition):
                raise condition.error(
                    "counts the changed items of two runs on the same items",
                    "Write it as 'broke<=5', without --unpaired.",
                )
            objections = [self._objection(metric, self.systems) for metric in self.context.headline]
            objections += [None if comparison.is_unchanged else self._unknown_direction()]
            count = comparison.fixed_count if condition.name == "fixed" else comparison.broke_count
            outcome = _outcome(condition, count, comparison.second, next(filter(None, objections), None))
            yield _Tested("", replace(outcome, remark=self._uncounted(count)))
            return
        margins = _Margins(self.context, self.standings.pairing)
        for name in condition.names_among(list(comparison.metrics)):
            before, after = (self._results(condition, name, system.system, system.run) for system in self.systems)
            owed = None if self.allow_partial else first.run
            for place, result in self._results(condition, name, comparison, owed).items():
                remark = None
                if isinstance(result, Difference):
                    sides = before.get(place, _NO_ITEMS), after.get(place, _NO_ITEMS)
                    result, remark = margins.tested(condition, name, place, result, sides)
                tested = self._tested(condition, name, place, result, self.systems)
                outcome, left = replace(tested.outcome, remark=remark), self.standings.left_slice.get(place)
                if outcome.passed and left and not self.allow_partial:
                    reason = f"{counted(left, 'item')} of this slice moved to another; --allow-partial accepts that"
                    outcome = replace(outcome, passed=False, reason=reason, remark=None)
                yield tested._replace(outcome=outcome)

    def _uncounted(self, count: int | None) -> str | None:
        context = self.context
        others = [
            metric.name for metric in context.headline if context.ledger.part_of(metric) not in context.deciding_parts
        ]
        return f"{count} counts checks alone, and no change in {listed(others)}" if others else None

    def _unknown_direction(self) -> str | None:
        """Why it isn't known which of the changed items broke."""
        context = self.context
        for metric in context.headline:
            if metric.is_direction_assumed and context.ledger.part_of(metric) in context.deciding_parts:
                return f"items changed in {metric.name}; {SAY_DIRECTION}"
        return None

    def _results(
        self, condition: Condition, name: str, holder: System | Comparison, owed: Run | None
    ) -> dict[str, MetricResult]:
        """The whole set's result, or those of the slices that the braces name.

        A pattern passes over a slice without a result, unless `owed` has something to be scored in it.
        """
        if condition.slices is None:
            return {"": holder.metrics[name]}
        found: dict[str, MetricResult] = {
            f"{column}={value}": holder.slices_by[column].get(value, {}).get(name, _NO_ITEMS)
            for column, value in slices_named(condition, self.context.slice_names)
        }
        if "*" not in condition.slices or all(result is not _NO_ITEMS for result in found.values()):
            return found
        parts = self.context.every_slice(owed) if owed else {}
        parts = {place: part for place, part in parts.items() if not place.endswith(f"={NO_ROW}")}
        is_asked = self.context.ledger.is_asked
        asked = {place for place, part in parts.items() if is_asked[part.records].any()}
        return {place: result for place, result in found.items() if result is not _NO_ITEMS or place in asked} or found

    def _tested(
        self,
        condition: Condition,
        name: str,
        place: str,
        result: MetricResult,
        sources: Sequence[ScoredSystem],
        whose: str = "",
    ) -> _Tested:
        advice = partial(out_of_reach, condition, self.context.metrics[name], result, sources[-1], place, self.context)
        outcome = self._of_metric(condition, name, result, sources)
        if outcome.passed and (column := _column_without_values(place, sources[-1].system)):
            reason = f"items without an answer have no {column}, and may belong here; put that column in the gold file"
            outcome = replace(outcome, passed=False, reason=reason)
        return _Tested(_which(condition, whose, name, place), outcome, advice)

    def _of_metric(
        self, condition: Condition, name: str, result: MetricResult, sources: Sequence[ScoredSystem]
    ) -> GateResult:
        metric = self.context.metrics[name]
        refuse_percentage_of_a_gap(condition, metric)
        objection = self._objection(metric, sources)
        if not result.n and condition.field not in ("n", "count") and condition.operator.startswith("<"):
            objection = "it rests on no items"
        if is_degenerate(result) and condition.field.startswith("ci_"):
            objection = "the interval has no width; use --method auto"
        if isinstance(result, Difference) and ">" in condition.operator:
            # More slices or scores raise an adjusted p-value, and must not help a gate.
            result = replace(result, p_value=result.p_alone)
        outcome = _outcome(condition, getattr(result, condition.field, None), sources[-1].system.name, objection)
        if reason := mistaken_unit(condition, metric):
            return replace(outcome, passed=False, reason=reason)
        return outcome

    def _objection(self, metric: Metric, sources: Sequence[ScoredSystem]) -> str | None:
        """Why a gate on this metric can't pass, whatever its value."""
        left_out = sum(scored.account.left_out[self.context.ledger.part_of(metric)] for scored in sources)
        if self.context.ledger.policy != "skip":
            stem = metric.name.partition("[")[0]
            left_out += sum(scored.description.left_out.get(stem, 0) for scored in sources)
        if left_out:
            what = "missing cost" if metric.name.startswith("cost[") else "invalid answer"
            return f"it leaves out {counted(left_out, what)}; --invalid skip accepts that"
        return self._partial(sources)

    def _partial(self, sources: Sequence[ScoredSystem]) -> str | None:
        shortfalls = [shortfall for scored in sources for shortfall in self.incomplete.get(scored.run.name, ())]
        # An edit since the baseline spoils the comparison, and says nothing against today's run by itself.
        shortfalls += [
            shortfall
            for shortfall in self.standings.coverage.shortfalls
            if len(sources) > 1 or not shortfall.needs_accept
        ]
        return objection_to(shortfalls, self.allow_partial)


@dataclass(frozen=True)
class _Margins:
    """What a gate on a difference tests, where that is not the number in the report's table."""

    context: Context
    # None for separate samples.
    pairing: Pairing | None
    _samples: dict[str, Tally] = field(default_factory=dict)

    def tested(
        self, condition: Condition, name: str, place: str, shown: Difference, sides: tuple[MetricResult, MetricResult]
    ) -> tuple[Difference, str | None]:
        """The result, and what its reader should know of it."""
        metric, result = self.context.metrics[name], shown
        is_strict = condition.asks_for_proof and metric.bounds is not None and self.context.settings.is_default
        if is_strict and self.pairing and shown.point_estimate is not None:
            pairs, measure = self._pairs(name, place)
            strict = differences(pairs, [measure], replace(self.context.settings, method="strict"))[name]
            result = replace(shown, ci_lower=strict.ci_lower, ci_upper=strict.ci_upper)
        remarks = [self._promise(condition, metric, shown, result)] if condition.asks_for_proof else []
        if condition.prefix == "change":
            result = self._change(name, place, result, sides, is_strict)
            if result.point_estimate is not None:
                remarks.insert(0, f"the change is {Shown(result, Metric(name)).with_interval()}")
        elif any(remarks) and condition.holds(limit := getattr(result, condition.field)):
            remarks.insert(0, f"the value is {limit:.4g}")
        return result, "; ".join(filter(None, remarks)) or None

    def _promise(self, condition: Condition, metric: Metric, shown: Difference, tested: Difference) -> str | None:
        usual, limit = (getattr(result, condition.field) for result in (shown, tested))
        if limit is None or usual is None:
            return None
        if metric.bounds is None:
            return _UNBOUNDED
        if not self.context.settings.is_guarded:
            return f"with --method {self.context.settings.method} this limit makes no room for a rare collapse"
        if f"{limit:.4g}" == f"{usual:.4g}":
            return None
        than = f"the table's {usual:.4g}" if condition.prefix == "diff" else "usual"
        return f"that limit is wider than {than}, to allow for a few items that collapse, which this set may lack"

    def _change(
        self, name: str, place: str, result: Difference, sides: tuple[MetricResult, MetricResult], is_strict: bool
    ) -> Difference:
        may_take_t = not is_strict and self.context.settings.method != "strict" and result.ci_lower is not None
        if self.pairing and may_take_t and result.changed:
            pairs, measure = self._pairs(name, place)
            is_mean = isinstance(measure, Ratio) and not (measure.is_share or measure.transform)
            if is_mean and not isinstance(pairs, Strata) and 2 * result.changed > pairs.units:
                assert isinstance(measure, Ratio)
                return change_of_mean(result, pairs, measure, self.context.settings)
        return change_from_limits(result, *sides)

    def _pairs(self, name: str, place: str) -> tuple[Tally, Measure]:
        assert self.pairing
        context, pairing = self.context, self.pairing
        if place not in self._samples:
            if place:
                runs = (context.every_slice(side.run)[place] for side in (pairing.first, pairing.second))
                pairing = Pairing(*(Side(run, context) for run in runs))
            self._samples[place] = pairing.joint_items().sample()
        pairs = self._samples[place]
        return pairs, context.measures(of_one_side(pairs), [name])[0]


def _with_remark(outcome: GateResult, remark: str | None) -> GateResult:
    return replace(outcome, remark="; ".join(filter(None, [outcome.remark, remark])) or None)


def slices_named(condition: Condition, values: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """The columns and values that stand in a condition's braces, as COLUMN=VALUE or as a value alone."""
    text = condition.slices or ""
    given, equals, _ = text.partition("=")
    if not values:
        raise condition.error("is about slices, and there are none", f"Add --by {given if equals else 'COLUMN'}.")
    every = {f"{column}={value}": (column, value) for column in values for value in values[column]}
    found = [] if "*" in text else [pair for name, pair in every.items() if text in (name, pair[1])]
    found = found or [pair for name, pair in every.items() if fits_pattern(name, text) or fits_pattern(pair[1], text)]
    if not found:
        remedy = f"{suggestion(text, every)}The slices are {listed([*every], 12)}; --by adds a column."
        raise condition.error("names no slice of this report", remedy)
    return found


def _column_without_values(place: str, system: System) -> str | None:
    """The column of this slice, if gold that no row answered lacks a value for it."""
    columns = (column for column, slices in system.slices_by.items() if NO_ROW in slices)
    return next((column for column in columns if place.startswith(f"{column}=")), None)


def _is_bare(condition: Condition) -> bool:
    return condition.field == "point_estimate" and condition.slices is None


def _which(condition: Condition, system: str, name: str, place: str = "") -> str:
    named = name if "*" in condition.name else ""
    # No commas, since several of these are listed.
    return " in ".join(filter(None, [named, place if place != condition.slices else "", system]))


def _outcome(condition: Condition, value: float | None, system: str, objection: str | None) -> GateResult:
    reason = objection
    if value is None:
        reason = "the value is undefined"
    elif not condition.holds(value):
        reason = f"the value is {_with_enough_digits(condition, value)}"
    is_count = condition.field in ("n", "count") or condition.name in CHANGES or condition.name.startswith("rows.")
    # A ceiling that holds as a count holds as a share too.
    if is_count and (reason or "<" not in condition.operator):
        reason = mistaken_count(condition) or reason
    return GateResult(condition.expression, value, reason is None, system, reason)


def _with_enough_digits(condition: Condition, value: float) -> str:
    """With enough digits that it doesn't read as a value that would pass."""
    if isinstance(value, int):
        return str(value)
    scale, sign = (100, "%") if condition.prefix == "change" else (1, "")
    for digits in range(4, 17):
        if not condition.holds(float(text := f"{scale * value:.{digits}g}") / scale):
            return text + sign
    return repr(value)
