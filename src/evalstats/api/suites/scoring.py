"""Scores a suite's evals, each against what the baseline holds of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from evalstats.analysis.compare.coverage import Shortfall
from evalstats.analysis.evaluate import Evaluation, comparison_gates
from evalstats.analysis.gates.regressions import Regression, expression_of
from evalstats.api.suites.baselines import Baseline
from evalstats.api.suites.file import Eval
from evalstats.api.suites.since import Since, Stored
from evalstats.base.errors import InputError
from evalstats.base.wording import listed, sentence
from evalstats.dataset.saved import SAVE_AGAIN
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.results import GateResult
from evalstats.model.shared_options import SharedOptions


@dataclass(frozen=True)
class Scored:
    it: Eval
    evaluation: Evaluation
    since: Since | None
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

    def with_tests(self, tests: list[Regression]) -> "Scored":
        is_gated = self.since and self.tests and self.since.evaluation is self.evaluation
        return replace(
            self, tests=tests, since=replace(self.since, tests=tests) if self.since and is_gated else self.since
        )

    def report(self, reason: str | None) -> Report:
        """With a `reason`, the comparison gates that failed against the baseline are accepted."""
        report, own = self.evaluation.report, {expression_of(test.metric.name): test.gate() for test in self.tests}
        acceptable = (
            [*own, *comparison_gates(SharedOptions.of(self.it.options))] if reason and self.is_one_system else []
        )
        gates = [own.get(gate.expression, gate) for gate in report.gates]
        gates = [_accepted(it, reason) if it.expression in map(str.strip, acceptable) else it for it in gates]
        if (
            reason
            and (shortfalls := [it for it in self.shortfalls if not it.needs_accept])
            and not self.it.options.get("allow_partial")
        ):
            # They were tested as if the eval allowed a partial run.
            lack = shortfalls[0].clause
            gates = [it if it.accepted or not it.passed else replace(it, accepted=reason, remark=lack) for it in gates]
        slid = next((test for test in self.tests if test.has_slid and test.broke_since_reference), None)
        pairs = report.comparisons
        if slid:
            pairs = [replace(pairs[0], broke_since_reference=list(slid.broke_since_reference))]
            assert self.since is not None
            reference = self.since.evaluations[self.since.stored.entry.reference_of(slid.metric.name)]
            report = replace(report, _against_reference=reference.report)
        return replace(report, comparisons=pairs, gates=gates, notes=[*self.notes, *report.notes])

    def refuse_to_save(self) -> None:
        """Also where no gate looks at what it lacks."""
        allows_partial = self.it.options.get("allow_partial")
        for shortfall in (it for it in self.shortfalls if it.needs_accept or not allows_partial):
            remedy = f"{sentence(shortfall.clause)} {SAVE_AGAIN}"
            raise self.evaluation.source.stream.table.error("this run can't become the baseline", remedy)


def _accepted(gate: GateResult, reason: str | None) -> GateResult:
    return gate if gate.passed else replace(gate, passed=True, reason=None, remark=gate.reason, accepted=reason)


@dataclass(frozen=True)
class Scoring:
    evals: Sequence[Eval]
    baseline: Baseline | None
    target: Baseline | None
    is_accepting: bool

    @cached_property
    def gone(self) -> list[str]:
        """The baseline's evals that the suite no longer has, under any name."""
        names = {name for it in self.evals for name in (it.name, it.was)}
        return [name for name in self.baseline.entries if name not in names] if self.baseline else []

    def scored(self, it: Eval) -> Scored:
        changed = {"allow_partial": True} if self.is_accepting else {}
        since, evaluation, notes = self._since(it, changed), None, list[Note]()
        if since and not since.obstacle:
            evaluation = since.evaluation
        if evaluation is None:
            evaluation = it.evaluated(None, changed)
            uncompared = self._alone if len(evaluation.report.systems) == 1 else self._among_its_own
            notes = uncompared(it, comparison_gates(SharedOptions.of(it.options)))
        tests = since.tests if since and since.evaluation is evaluation else evaluation.regressions
        return Scored(it, evaluation, since, tests if it.options.get("no_regression") else [], notes)

    def _since(self, it: Eval, changed: dict[str, bool]) -> Since | None:
        if not (stored := Stored.of(it, self.baseline) if self.baseline else None):
            return None
        checksum, allow_partial = stored.entry.sha256, bool(self.is_accepting or it.options.get("allow_partial"))
        try:
            last = it.evaluated(stored.table(checksum), changed)
            if not (self.target or it.options.get("no_regression")):
                return Since(stored, last, [], shortfalls=last.shortfalls)
            return stored.since(last, allow_partial)
        except InputError as error:
            if not self.is_accepting:
                raise
            # A drop must still show, where all that the last save lacks is a column for a slice or a cost.
            with suppress(InputError):
                return stored.since(stored.compared(checksum), allow_partial, error.cause)
            return Since(stored, None, [], error.cause)

    def _alone(self, it: Eval, gates: Sequence[str]) -> list[Note]:
        """The notes on one system that has no baseline, unless that leaves a gate untested without good reason."""
        is_new = self.baseline is not None and not {it.name, it.was} & self.baseline.entries.keys()
        cause = f"the gate {gates[0]} has nothing to compare with" if gates else "it has nothing to compare with"
        if gates and not self.target:
            if not self.baseline:
                raise InputError(cause, "Give --baseline DIR, or store the first baseline with --save DIR.")
            if not is_new:
                raise InputError(f"{cause}: the baseline was saved without this eval's rows", "Save them with --save.")
        if self.baseline and is_new and (gates or self.target) and not self.is_accepting:
            entries = self.baseline.entries
            if alike := [name for name in self.gone if (entry := entries[name]) and entry.kind == it.kind]:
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
                    f"These gates were skipped, because there is no baseline to compare with: {listed(gates)}."
                )
            )
        return notes

    def _among_its_own(self, it: Eval, gates: Sequence[str]) -> list[Note]:
        if not self.baseline and not self.target:
            return []
        remedy = "To hold a system to a baseline, give it an eval of its own, with where: or its own input."
        if gates and len(it.inputs) == 1:
            raise InputError(f"the gate {gates[0]} would compare the input's systems, and not the baseline", remedy)
        return [Code.NOT_COMPARED.note(f"Its systems are compared with each other, and have no baseline. {remedy}")]
