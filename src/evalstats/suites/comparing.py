"""Scores a suite's evals, each against what the baseline holds of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evalstats.analysis.compare.coverage import Reason, Shortfall
from evalstats.analysis.evaluate import Evaluation
from evalstats.analysis.gates.conditions import VALUES, parse_condition
from evalstats.analysis.gates.planning import comparison_gates
from evalstats.analysis.gates.regressions import Regression, expression_of, objection_to
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, listed, sentence
from evalstats.dataset.saved import SAVE_AGAIN, SavedTable
from evalstats.kinds.registry import words_for
from evalstats.layout.numbers import Shown
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.results import GateResult
from evalstats.model.shared_options import SharedOptions
from evalstats.suites.baselines import Baseline, EvalManifest
from evalstats.suites.suite_file import EvalSpec, Suite

_NO_GATES = {"no_regression": False, "why": False} | dict.fromkeys(("require", "fail_under", "cost", "within"))
# What can grow unseen, a little with each save, and is therefore counted against the reference too.
CREEPING = (Reason.LEFT_OUT, Reason.SHRUNK)


def margin_gates(spec: EvalSpec) -> list[str]:
    """Those that limit how far a metric may move. One that asks for a gain is about the last step alone."""
    conditions = map(parse_condition, SharedOptions.of(spec.options).require)
    return [gate.expression for gate in conditions if gate.prefix and gate.field in VALUES and gate.holds(0)]


def headlines_behind(gate: str, report: Report) -> list[str]:
    """Those whose references a margin gate is held to. Any other metric has the reference of the first."""
    names = parse_condition(gate).names_among(report._metrics)
    return list(dict.fromkeys(name if name in report.headline else report.headline[0] for name in names))


@dataclass(frozen=True)
class SavedEval:
    """What a baseline holds of an eval, under its name or the one that it had."""

    spec: EvalSpec
    baseline: Baseline
    name: str
    entry: EvalManifest

    @classmethod
    def of(cls, spec: EvalSpec, baseline: Baseline) -> "SavedEval | None":
        name = spec.was if spec.was and spec.name not in baseline.entries else spec.name
        return cls(spec, baseline, name, entry) if (entry := baseline.entry_of(name)) else None

    def table(self, checksum: str) -> SavedTable:
        if self.entry.kind != self.spec.kind:
            raise InputError(f"its kind is {self.spec.kind}, and was {self.entry.kind} in the baseline", SAVE_AGAIN)
        return self.baseline.table(self.name, self.entry, checksum)

    def compared(self, checksum: str, with_slices: bool = False, margins: Sequence[str] = ()) -> Evaluation:
        changed: dict[str, Any] = _NO_GATES if with_slices else _NO_GATES | {"by": None}
        if margins:
            # Whether the run lacks items is settled against the last save.
            changed = changed | {"require": margins, "cost": self.spec.options.get("cost"), "allow_partial": True}
        return self.spec.evaluated(self.table(checksum), changed)

    def _margins_by_reference(self, last: Evaluation) -> dict[str, list[str]]:
        """By the checksum of the rows that each is held to."""
        found: dict[str, list[str]] = {}
        for gate in margin_gates(self.spec):
            for checksum in {self.entry.reference_of(name) for name in headlines_behind(gate, last.report)}:
                found.setdefault(checksum, []).append(gate)
        return found

    def since(self, last: Evaluation, allow_partial: bool, obstacle: str = "") -> "BaselineComparison":
        """With each headline metric and each margin gate tested against its reference too."""
        checksums = {test.metric.name: self.entry.reference_of(test.metric.name) for test in last.regressions}
        margins = {} if obstacle else self._margins_by_reference(last)
        others = sorted({*checksums.values(), *margins} - {self.entry.sha256})
        older = {checksum: self.compared(checksum, not obstacle, margins.get(checksum, ())) for checksum in others}
        tests, shortfalls = [], list(last.shortfalls)
        for test in last.regressions:
            if reference := older.get(checksums[test.metric.name]):
                pair = reference.report.comparisons[0]
                crept = [
                    shortfall._replace(clause=shortfall.clause.replace("the baseline", "the reference"))
                    for shortfall in reference.shortfalls
                    if shortfall.reason in CREEPING
                ]
                shortfalls += crept
                test = replace(
                    test,
                    reference=pair.metrics.get(test.metric.name),
                    reference_slices=next(
                        (own.slices for own in reference.regressions if own.metric.name == test.metric.name), {}
                    ),
                    broke_since_reference=pair.broke or (),
                    objection=test.objection or objection_to(crept, allow_partial),
                )
            tests.append(test)
        return BaselineComparison(
            self, last, tests, obstacle, list(dict.fromkeys(shortfalls)), older | {self.entry.sha256: last}
        )


@dataclass(frozen=True)
class BaselineComparison:
    stored: SavedEval
    # None where the two can't be compared.
    evaluation: Evaluation | None
    tests: list[Regression]
    # Why they can't, or why only the headline can, as when the last save lacks a column for today's slices.
    obstacle: str = ""
    shortfalls: Sequence[Shortfall] = ()
    # Against the last save and each reference, by the checksum of its rows.
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict)

    def held_to_references(self, gate: GateResult) -> GateResult:
        """A margin gate that holds against the last save must hold against its reference too."""
        older = (own for checksum, own in self.evaluations.items() if checksum != self.stored.entry.sha256)
        for own in (own for evaluation in older for own in evaluation.report.gates):
            if gate.passed and own.expression == gate.expression and not own.passed:
                reason = f"the last step alone passes, but against the reference, which is an older run, {own.reason}"
                return replace(own, reason=reason)
        return gate

    def changes(self) -> list[str]:
        """Sentences for whoever reviews a save; none where nothing changed."""
        if self.evaluation is None:
            return [f"It can't be compared with the last save: {self.obstacle}."]
        report, pair = self.evaluation.report, self.evaluation.report.comparisons[0]
        found = [
            _change(words_for(report.command).title(report, test.metric.name), test)
            for test in self.tests
            if test.last.point_estimate or test.is_worse
        ]
        if pair.fixed_count or pair.broke_count:
            found.append(f"{counted(pair.broke_count or 0, 'item')} got worse, and {pair.fixed_count:,} better.")
        if self.obstacle:
            found.append(f"Only the headline can be compared with the last save: {self.obstacle}.")
        return found + [sentence(shortfall.clause) for shortfall in self.shortfalls]


def _change(subject: str, test: Regression) -> str:
    shown = Shown(test.last, test.metric)
    values = f"{shown.in_prose(test.last.first)} to {shown.in_prose(test.last.second)}"
    verdict = "changed" if test.metric.is_direction_assumed else "worse"
    how = f", clearly {verdict}" if test.has_dropped else f", clearly {verdict} than the reference" * test.has_slid
    how += f", clearly {verdict} where {listed(test.worse_slices)}" if test.worse_slices and not how else ""
    return f"{subject} went from {values} ({shown.gap(test.last.point_estimate or 0)}{shown.gap_unit}{how})."


@dataclass(frozen=True)
class EvalResult:
    spec: EvalSpec
    evaluation: Evaluation
    since: BaselineComparison | None
    # Those of its no-regression gates.
    tests: list[Regression]
    notes: list[Note]

    @property
    def is_one_system(self) -> bool:
        has_baseline = self.since is not None and self.since.evaluation is self.evaluation
        return len(self.evaluation.report.systems) == 1 + has_baseline

    @property
    def shortfalls(self) -> Sequence[Shortfall]:
        is_compared = self.since is not None and self.since.evaluation is self.evaluation
        return self.since.shortfalls if self.since and is_compared else self.evaluation.shortfalls

    def with_tests(self, tests: list[Regression]) -> "EvalResult":
        is_gated = self.since and self.tests and self.since.evaluation is self.evaluation
        return replace(
            self, tests=tests, since=replace(self.since, tests=tests) if self.since and is_gated else self.since
        )

    def report(self, reason: str | None) -> Report:
        """With a `reason`, the comparison gates that failed against the baseline are accepted."""
        report, own = self.evaluation.report, {expression_of(test.metric.name): test.gate() for test in self.tests}
        acceptable = (
            [*own, *comparison_gates(SharedOptions.of(self.spec.options))] if reason and self.is_one_system else []
        )
        gates = [own.get(gate.expression, gate) for gate in report.gates]
        gates = list(map(self.since.held_to_references, gates)) if self.since else gates
        gates = [_accepted(gate, reason) if gate.expression in map(str.strip, acceptable) else gate for gate in gates]
        if (
            reason
            and (shortfalls := [shortfall for shortfall in self.shortfalls if not shortfall.needs_accept])
            and not self.spec.options.get("allow_partial")
        ):
            # They were tested as if the eval allowed a partial run.
            lack = shortfalls[0].clause
            gates = [
                gate if gate.accepted or not gate.passed else replace(gate, accepted=reason, remark=lack)
                for gate in gates
            ]
        slid = next((test for test in self.tests if test.has_slid and test.broke_since_reference), None)
        pairs = report.comparisons
        if slid:
            pairs = [replace(pairs[0], broke_since_reference=list(slid.broke_since_reference))]
            assert self.since is not None
            reference = self.since.evaluations[self.since.stored.entry.reference_of(slid.metric.name)]
            report = replace(report, _against_reference=reference.report)
        return replace(
            report, comparisons=pairs, gates=[*gates, *self.spec.failed_gates], notes=[*self.notes, *report.notes]
        )

    def refuse_to_save(self) -> None:
        """Also where no gate looks at what it lacks."""
        allows_partial = self.spec.options.get("allow_partial")
        for shortfall in (shortfall for shortfall in self.shortfalls if shortfall.needs_accept or not allows_partial):
            remedy = f"{sentence(shortfall.clause)} {SAVE_AGAIN}"
            raise self.evaluation.source.stream.table.error("this run can't become the baseline", remedy)


def _accepted(gate: GateResult, reason: str | None) -> GateResult:
    return gate if gate.passed else replace(gate, passed=True, reason=None, remark=gate.reason, accepted=reason)


@dataclass(frozen=True)
class EvalRunner:
    suite: Suite
    baseline: Baseline | None
    target: Baseline | None
    is_accepting: bool

    @cached_property
    def gone(self) -> list[str]:
        """The baseline's evals that the suite no longer has, under any name."""
        names = {name for spec in self.suite.evals for name in (spec.name, spec.was)}
        return [name for name in self.baseline.entries if name not in names] if self.baseline else []

    def scored(self, spec: EvalSpec) -> EvalResult:
        changed = {"allow_partial": True} if self.is_accepting else {}
        since, evaluation, notes = self._since(spec, changed), None, list[Note]()
        if since and not since.obstacle:
            evaluation = since.evaluation
        if evaluation is None:
            evaluation = spec.evaluated(None, changed)
            uncompared = self._alone if len(evaluation.report.systems) == 1 else self._among_its_own
            notes = uncompared(spec, comparison_gates(SharedOptions.of(spec.options)))
        tests = since.tests if since and since.evaluation is evaluation else evaluation.regressions
        return EvalResult(spec, evaluation, since, tests if spec.options.get("no_regression") else [], notes)

    def _since(self, spec: EvalSpec, changed: dict[str, bool]) -> BaselineComparison | None:
        if not (stored := SavedEval.of(spec, self.baseline) if self.baseline else None):
            return None
        checksum, allow_partial = stored.entry.sha256, bool(self.is_accepting or spec.options.get("allow_partial"))
        try:
            last = spec.evaluated(stored.table(checksum), changed)
            if not (self.target or spec.options.get("no_regression") or margin_gates(spec)):
                return BaselineComparison(stored, last, [], shortfalls=last.shortfalls)
            return stored.since(last, allow_partial)
        except InputError as error:
            if not self.is_accepting:
                raise
            # A drop must still show, where all that the last save lacks is a column for a slice or a cost.
            with suppress(InputError):
                return stored.since(stored.compared(checksum), allow_partial, error.cause)
            return BaselineComparison(stored, None, [], error.cause)

    def _alone(self, spec: EvalSpec, gates: Sequence[str]) -> list[Note]:
        """The notes on one system that has no baseline, unless that leaves a gate untested without good reason."""
        is_new = self.baseline is not None and not {spec.name, spec.was} & self.baseline.entries.keys()
        cause = f"the gate {gates[0]} has nothing to compare with" if gates else "it has nothing to compare with"
        if gates and not self.target:
            if not self.baseline:
                raise InputError(cause, "Give --baseline DIR, or store the first baseline with --save DIR.")
            if not is_new:
                raise InputError(f"{cause}: the baseline was saved without this eval's rows", "Save them with --save.")
        could_be_renamed = gates or (self.target and self.suite.lists_every_eval)
        if self.baseline and is_new and could_be_renamed and not self.is_accepting:
            entries = self.baseline.entries
            if alike := [name for name in self.gone if (entry := entries[name]) and entry.kind == spec.kind]:
                cause += f": this eval may be the baseline's {listed(alike)} under another name"
                raise InputError(
                    cause, f"If it is, give it the key was: {alike[0]}. If not, save with --accept REASON."
                )
        notes = []
        if is_new:
            notes.append(
                Code.NEW_EVAL.note("This eval is new, so it has no comparison; --save adds it to the baseline.")
            )
        elif self.baseline and not self.is_accepting:
            notes.append(Code.NOT_COMPARED.note("The baseline has no rows of this eval; --save adds them."))
        if gates:
            notes.append(
                Code.GATES_NOT_TESTED.note(
                    f"These gates were skipped, because there is nothing to compare with: {listed(gates)}."
                )
            )
        return notes

    def _among_its_own(self, spec: EvalSpec, gates: Sequence[str]) -> list[Note]:
        if not self.baseline and not self.target:
            return []
        remedy = "To hold a system to a baseline, give it an eval of its own, with where: or its own input."
        if gates and len(spec.inputs) < 2:
            raise InputError(f"the gate {gates[0]} would compare the input's systems, and not the baseline", remedy)
        return [Code.NOT_COMPARED.note(f"Its systems are compared with each other, and have no baseline. {remedy}")]
