"""The no-regression gate: against an older run, beside that against a reference, and under a suite's budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from evalstats.analysis.compare.coverage import Shortfall
from evalstats.analysis.gates.conditions import SAY_DIRECTION
from evalstats.base.wording import counted, listed
from evalstats.layout.numbers import Shown
from evalstats.model.metric import Metric
from evalstats.model.results import Difference, GateResult
from evalstats.stats.differences.verdicts import could_be_clear, holm

# The reference is tested at this share of the level, on top of the last save's whole level, so that a single drop is
# found as often as without it. In benchmarks/builds.py, this leaves false alarms well under 5% of runs.
REFERENCE_SHARE = 0.75
# With slices, this share of the level is theirs and the rest is the whole set's, so false alarms are no more frequent.
SLICES_SHARE = 0.15


def objection_to(shortfalls: Sequence[Shortfall], allow_partial: bool) -> str | None:
    """Why a gate can't pass on a run that falls short in these ways."""
    for shortfall in sorted(shortfalls, key=lambda shortfall: not shortfall.needs_accept):
        if shortfall.needs_accept:
            return f"{shortfall.clause}; if that is meant, give --save DIR --accept REASON"
        if not allow_partial:
            return f"{shortfall.clause}; --allow-partial accepts that"
    return None


def expression_of(metric: str) -> str:
    return f"no regression in {metric}"


@dataclass(frozen=True)
class Regression:
    """One metric's test. It goes by the metric's own p-value, so that adding another can't weaken it."""

    metric: Metric
    last: Difference
    system: str = ""
    # Why it can't pass, whatever the difference.
    objection: str | None = None
    is_all_unchanged: bool = False
    # Where that is another run than the last.
    reference: Difference | None = None
    broke_since_reference: Sequence[str] = ()
    # The change since the last run in each slice, by COLUMN=VALUE.
    slices: Mapping[str, Difference] = field(default_factory=dict)
    reference_slices: Mapping[str, Difference] = field(default_factory=dict)
    # Whether a suite's budget of false alarms covers its failure.
    is_excused: bool = False

    @property
    def _level(self) -> float:
        return 1 - self.last.confidence_level

    def _p_of(self, result: Difference | None, sign: int) -> float:
        """Two-sided, and 1 for a change the other way. Where no way is known to be better, any change is a drop."""
        if result is None or not result.point_estimate or result.p_alone is None:
            return 1.0
        change = -1 if self.metric.is_direction_assumed else result.point_estimate * self.metric.direction
        return result.p_alone if change * sign > 0 else 1.0

    @property
    def _whole_share(self) -> float:
        return 1 - SLICES_SHARE if self._p_of_slices or self._p_of_reference_slices else 1

    @property
    def has_dropped(self) -> bool:
        return self._p_of(self.last, -1) < self._level * self._whole_share

    @property
    def has_slid(self) -> bool:
        return self._p_of(self.reference, -1) < self._level * REFERENCE_SHARE * self._whole_share

    @cached_property
    def _p_of_slices(self) -> dict[str, float]:
        return self._p_of_drops(self.slices)

    @cached_property
    def _p_of_reference_slices(self) -> dict[str, float]:
        return {place: p / REFERENCE_SHARE for place, p in self._p_of_drops(self.reference_slices).items()}

    def _p_of_drops(self, slices: Mapping[str, Difference]) -> dict[str, float]:
        """Of the slices that could show a drop, each raised for their number (Bonferroni)."""
        tested = {place: result for place, result in slices.items() if could_be_clear(result)}
        return {place: self._p_of(result, -1) * len(tested) for place, result in tested.items()}

    def _clearest_first(self, p_values: Mapping[str, float]) -> list[str]:
        return [
            place
            for place in sorted(p_values, key=p_values.__getitem__)
            if p_values[place] < self._level * SLICES_SHARE
        ]

    @property
    def worse_slices(self) -> list[str]:
        """Than in the last run or, if there are none, than in the reference."""
        return self._clearest_first(self._p_of_slices) or self._clearest_first(self._p_of_reference_slices)

    @property
    def is_worse(self) -> bool:
        return self.has_dropped or self.has_slid or bool(self.worse_slices)

    @property
    def _shares(self) -> float:
        """How many whole levels its tests add up to."""
        return 1 + REFERENCE_SHARE * bool(self.reference)

    @property
    def has_gained(self) -> bool:
        return self._p_of(self.reference or self.last, 1) < self._level

    @property
    def may_be_sliding(self) -> bool:
        """Whether some slice would be clearly worse if it were tested alone."""
        return any(self._p_of(result, -1) < self._level for result in (self.reference_slices or self.slices).values())

    @property
    def could_fail(self) -> bool:
        return any(map(could_be_clear, filter(None, [self.last, self.reference])))

    @property
    def luck(self) -> float:
        """How often an unchanged system would look this bad, in any of its tests (Bonferroni, weighted)."""
        p_value = self._shares * min(
            self._p_of(self.last, -1) / self._whole_share,
            self._p_of(self.reference, -1) / REFERENCE_SHARE / self._whole_share,
            min([1, *self._p_of_slices.values(), *self._p_of_reference_slices.values()]) / SLICES_SHARE,
        )
        return p_value if self.metric.is_direction_assumed else p_value / 2

    @property
    def false_alarm_rate(self) -> float:
        return self._level * self._shares / (1 if self.metric.is_direction_assumed else 2)

    def gate(self) -> GateResult:
        passed, line = self._line()
        reason = self.objection if passed else line
        expression = expression_of(self.metric.name)
        return GateResult(
            expression, self.last.point_estimate, not reason, self.system, reason, None if reason else line
        )

    def _line(self) -> tuple[bool, str]:
        result, metric = self.last, self.metric
        if result.point_estimate is None or (self.reference and self.reference.point_estimate is None):
            return False, "the difference is undefined"
        if self.is_worse and self.is_excused:
            return True, f"{self._failure()}, but with this many gates that can be luck, which false-alarms excuses"
        if self.is_worse:
            return False, self._failure()
        if self._p_of(result, -1) < self._level:
            return True, f"it moved narrowly, by {self._size(result)}; with its slices tested too, that can be luck"
        if self._p_of(result, 1) < self._level:
            return True, f"it is clearly better, by {self._size(result)}"
        start = "it is not clearly worse"
        if result.changed == 0:
            start = "nothing changed" if self.is_all_unchanged else "it did not change"
        noun, worst = _worst_change(result, metric)
        if worst is None and result.changed != 0:
            return False, "the difference has no interval, so no regression could show; see the notes"
        if worst is None or worst <= 0:
            return True, start
        return True, f"{start}; a {noun} of up to {self._size(result, worst)} could have gone unseen"

    def _failure(self) -> str:
        if self.has_dropped:
            line = self._drop(self.last, "the last save" if self.reference else "")
            return f"{line}. Unlike the table, a gate tests each metric by itself" if self.last.is_held_back else line
        if self.reference and self.has_slid:
            was = Shown(self.reference, self.metric).in_prose(self.reference.first)
            line = f"{self._drop(self.reference, 'the reference')}. That is an older run, at {was}"
            if broke := self.broke_since_reference:
                line += f", since which {counted(len(broke), 'item')} got worse ({listed(broke)})"
            return f"{line}; the last step alone is inconclusive"
        place, *others = self.worse_slices
        if self._clearest_first(self._p_of_slices):
            line = self._drop(self.slices[place], "")
        else:
            line = self._drop(self.reference_slices[place], "the reference")
        return f"where {place}, {line}" + (f"; also {listed(others)}" if others else "")

    def _drop(self, result: Difference, earlier: str) -> str:
        if self.metric.is_direction_assumed:
            moved = "rose" if (result.point_estimate or 0) > 0 else "fell"
            return f"it {moved} clearly{earlier and f' from {earlier}'}, by {self._size(result)}; {SAY_DIRECTION}"
        limits = Shown(result, self.metric).size_in_prose()
        return f"it is clearly worse{earlier and f' than {earlier}'}, by {self._size(result)} ({limits})"

    def _size(self, result: Difference, gap: float | None = None) -> str:
        shown = Shown(result, self.metric)
        return f"{shown.gap(abs(gap or result.point_estimate or 0), signed=False)}{shown.gap_unit}"


def _worst_change(result: Difference, metric: Metric) -> tuple[str, float | None]:
    """What a change for the worse is called, and the largest that the interval holds."""
    drop, rise = result.ci_lower and -result.ci_lower, result.ci_upper
    if metric.is_direction_assumed:
        return "change", None if drop is None or rise is None else max(drop, rise)
    return ("drop", drop) if metric.direction > 0 else ("rise", rise)


def within_budget(tests: Sequence[Regression], budget: float) -> list[Regression]:
    """By Holm's method, so that luck fails any of them in at most this share of runs. None becomes stricter."""
    places = [place for place, test in enumerate(tests) if test.could_fail]
    adjusted = dict(zip(places, holm([tests[place].luck for place in places]).tolist(), strict=True))
    return [replace(test, is_excused=adjusted.get(place, 0) > budget) for place, test in enumerate(tests)]
