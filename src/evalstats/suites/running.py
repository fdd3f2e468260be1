"""Runs a suite: scores each eval, compares it with the baseline, and saves the next one."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalstats.analysis.gates.regressions import within_budget
from evalstats.api.commands import destinations_of
from evalstats.base.errors import InputError
from evalstats.base.wording import listed, percent
from evalstats.dataset.saved import SAVE_AGAIN
from evalstats.kinds.registry import kind_named
from evalstats.layout.gates import gate_line
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.shared_options import OutputOptions, SuiteOptions, picked_by_only
from evalstats.model.suite_report import SuiteReport
from evalstats.render.files import Destinations, refuse_unwritable_folder
from evalstats.suites.baselines import Baseline
from evalstats.suites.comparing import EvalResult, EvalRunner
from evalstats.suites.recording import Recorder
from evalstats.suites.saving import PlannedSave, planned_save, save_evals
from evalstats.suites.suite_file import EvalSpec, Suite, load_suite

_Path = str | os.PathLike[str]
_USUAL_BUDGET = 0.05


def run(
    suite: _Path = "evals.yaml",
    *,
    baseline: _Path | None = None,
    save: _Path | None = None,
    only: str | Iterable[str] | None = None,
    output: Any = None,
    accept: str | None = None,
    history: _Path | None = None,
    label: str | None = None,
    explore: _Path | None = None,
) -> SuiteReport:
    """Score a suite's evals, compare each with the folder `baseline`, and `save` a new one if all pass.

    A fault in the suite's file, or a missing baseline, raises InputError. An eval that can't be scored is in the
    report's `errors`, and fails `assert_passed()`.

    >>> run("fixtures/evals.yaml", baseline="fixtures/baseline", only="triage").evals["triage"].comparisons[0].n
    20
    """
    given = {"baseline": baseline, "save": save, "only": only, "output": output}
    return run_suite(suite, given | {"accept": accept, "history": history, "label": label, "explore": explore})


def run_suite(path: _Path, given: Mapping[str, Any], notes: Iterable[Note] = ()) -> SuiteReport:
    return SuiteRun(load_suite(path), given).report(notes)


class SuiteRun:
    """Making one checks the folders and the outputs, and reads no rows."""

    def __init__(self, suite: Suite, given: Mapping[str, Any], also_written: Sequence[_Path] = ()) -> None:
        self._suite, self._options = suite, (options := SuiteOptions.of(given))
        self._picked = picked = _picked(suite.evals, options.only)
        self._baseline, self._target = baseline, target = _baselines(suite, picked, options)
        outputs = OutputOptions.of(given).output
        read: list[Any] = [suite.file] if suite.file else []
        read += [file for spec in suite.evals for file in (*spec.inputs, *spec.paths(is_input=True))]
        written = [
            *outputs,
            *filter(None, [options.explore]),
            *(file for spec in picked for file in spec.paths(is_input=False)),
            *also_written,
        ]
        _refuse_clashes(read, written, target, picked)
        self._recorder = None if options.history is None else Recorder(options, suite.folder, [*read, *written])
        read += baseline.files() if baseline else ()
        self._destinations = Destinations(outputs, None, read, options.explore, has_scores=False)
        for folder in filter(None, [options.save, options.history]):
            refuse_unwritable_folder(Path(folder))
            if os.path.realpath(folder) in map(os.path.realpath, written):
                raise InputError("two outputs would go to this path", "Give each its own.", file=str(folder))
        self._own_files = {spec.name: _destinations(spec, read) for spec in picked}

    def report(
        self, notes: Iterable[Note] = (), unscored: Mapping[str, str] | None = None, not_saved_since: str = ""
    ) -> SuiteReport:
        """The caller may know why some evals can't be scored, and why nothing may be saved, even with --accept."""
        options, errors = self._options, dict(unscored or {})
        scoring = EvalRunner(self._suite, self._baseline, self._target, bool(options.accept))
        scored = list[EvalResult]()
        for spec in (spec for spec in self._picked if spec.name not in errors):
            with _noting_errors(spec, errors):
                scored.append(scoring.scored(spec))
        scored, luck = _under_budget(scored, self._suite.false_alarms)
        reports, drafts = dict[str, Report](), dict[str, PlannedSave]()
        for result in scored:
            with _noting_errors(result.spec, errors):
                report = self._eval_report(result)
                if self._target and result.is_one_system and not not_saved_since:
                    drafts[result.spec.name] = self._planned_save(result, report, self._target)
                reports[result.spec.name] = report

        spelt = self._suite.spelt
        errors = {spec.name: spelt(errors[spec.name]) for spec in self._picked if spec.name in errors}
        found = SuiteReport(reports, errors)
        notes = [*self._save(found, scored, drafts, not_saved_since), *luck, *notes, *self._gone_notes(scoring.gone)]
        if self._recorder:
            reasons = {name: draft.reason for name, draft in drafts.items() if draft.reason and found.passed}
            notes += self._recorder.record(self._picked, found, scored, reasons)
        found = replace(found, notes=[replace(note, message=spelt(note.message)) for note in notes])
        self._destinations.write(found)
        return found

    def _eval_report(self, result: EvalResult) -> Report:
        report = result.report(self._options.accept)
        report = self._recorder.with_flaky(result.spec, report) if self._recorder else report
        report = _respelt(report, self._suite.spelt)
        self._own_files[result.spec.name].write(report)
        return report

    def _planned_save(self, result: EvalResult, report: Report, target: Baseline) -> PlannedSave:
        if report.passed and not self._options.accept:
            result.refuse_to_save()
            _refuse_to_replace(result.spec, self._suite, self._baseline, target)
        return planned_save(result, report, self._options)

    def _save(
        self, found: SuiteReport, scored: Sequence[EvalResult], drafts: Mapping[str, PlannedSave], not_saved_since: str
    ) -> list[Note]:
        if not self._target:
            return []
        if found.passed and not not_saved_since:
            return save_evals(self._target, drafts, self._suite.evals, self._options)
        because = f"{not_saved_since}." if not_saved_since else f"the suite failed.{self._ways_to_save(found, scored)}"
        return [Code.NOT_SAVED.note(f"Nothing was saved to {self._target.folder}, since {because}")]

    def _ways_to_save(self, found: SuiteReport, scored: Sequence[EvalResult]) -> str:
        remedy = ""
        # An error names its own remedy.
        if not (found.errors or self._options.accept) and all(map(_may_be_accepted, scored)):
            remedy += " --accept REASON saves despite a failed comparison or a partial run."
        if any(report.passed for report in found.evals.values()):
            remedy += " --only saves the evals that pass."
        return remedy

    def _gone_notes(self, gone: Sequence[str]) -> list[Note]:
        if not gone:
            return []
        if self._options.only and not self._suite.lists_every_eval:
            return [Code.EVALS_GONE.note(f"The baseline also has {listed(gone)}, which didn't run.")]
        remedy = "" if self._options.accept else " A save with --accept REASON removes that."
        return [Code.EVALS_GONE.note(f"The baseline has {listed(gone)}, which the suite no longer has.{remedy}")]


def _may_be_accepted(result: EvalResult) -> bool:
    """A partial run fails every gate, whatever its scores."""
    is_partial = result.shortfalls and not result.spec.options.get("allow_partial")
    return bool(is_partial) or result.report("any reason").passed


def _baselines(
    suite: Suite, picked: Sequence[EvalSpec], options: SuiteOptions
) -> tuple[Baseline | None, Baseline | None]:
    """The one to compare with, and the one to save to."""
    baseline = None if options.baseline is None else Baseline.open(options.baseline)
    target = None if options.save is None else Baseline.in_or_empty(options.save)
    for stored in filter(None, [baseline, target]):
        _refuse_foreign_baseline(stored, suite, options)
    if baseline is None and target and target.exists:
        baseline = target
    if target:
        target.refuse_to_overwrite([spec.name for spec in picked])
    return baseline, target


@contextmanager
def _noting_errors(spec: EvalSpec, errors: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        errors[spec.name] = str(error)


def _destinations(spec: EvalSpec, read: Sequence[Any]) -> Destinations:
    files: Sequence[str] = ()
    # A fault in such a file stops only the eval that reads it.
    with suppress(InputError):
        files = kind_named(spec.kind).of(spec.options).reading.files
    return destinations_of(spec.options, [*read, *files])


def _respelt(report: Report, spelt: Callable[[str], str]) -> Report:
    gates = [
        replace(gate, reason=gate.reason and spelt(gate.reason), remark=gate.remark and spelt(gate.remark))
        for gate in report.gates
    ]
    return replace(report, gates=gates, notes=[replace(note, message=spelt(note.message)) for note in report.notes])


def _under_budget(scored: list[EvalResult], budget: float | None) -> tuple[list[EvalResult], list[Note]]:
    """Without a budget, a note on the failures that the usual one would have excused."""
    tests = [test for result in scored for test in result.tests]
    budgeted = iter(within_budget(tests, budget or _USUAL_BUDGET))
    revised = [result.with_tests([next(budgeted) for _ in result.tests]) for result in scored]
    if budget:
        return revised, []
    marginal = [
        result.spec.name for result in revised if any(test.is_worse and test.is_excused for test in result.tests)
    ]
    rates = [test.false_alarm_rate for test in tests if test.could_fail]
    if not marginal or (chance := 1 - math.prod(1 - rate for rate in rates)) <= _USUAL_BUDGET:
        return scored, []
    message = (
        f"{listed(marginal)} failed only narrowly. With {len(rates)} no-regression gates on items that change, "
        f"luck alone fails up to {percent(chance, 0)} of runs. Run it again, or give the suite the key "
        "false-alarms: 5%."
    )
    return scored, [Code.MAY_BE_LUCK.note(message)]


def _refuse_to_replace(spec: EvalSpec, suite: Suite, baseline: Baseline | None, target: Baseline) -> None:
    """Where --save names another baseline than --baseline does, the run must pass against that one too."""
    if baseline is None or not target.exists or target.entries == baseline.entries:
        return
    scored = EvalRunner(suite, target, target, is_accepting=False).scored(spec)
    for gate in (gate for gate in scored.report(None).gates if not gate.passed):
        cause = f"it fails against the baseline that it would replace: {gate_line(gate)}"
        raise InputError(cause, SAVE_AGAIN, file=str(target.folder))
    scored.refuse_to_save()


def _refuse_foreign_baseline(baseline: Baseline, suite: Suite, options: SuiteOptions) -> None:
    if baseline.exists and not baseline.entries and not options.accept:
        remedy = "Restore its files from version control. To start again, give --save DIR --accept REASON."
        raise InputError("this baseline holds no eval", remedy, file=str(baseline.folder))
    if options.save and not suite.lists_every_eval:
        # Such a save only adds to the evals that are there.
        return
    if baseline.entries and not any({spec.name, spec.was} & baseline.entries.keys() for spec in suite.evals):
        cause = f"this baseline shares no eval with the suite: it has {listed([*baseline.entries])}"
        remedy = "Give each suite a folder of its own. If an eval was renamed, give it the key was: OLD."
        raise InputError(cause, remedy, file=str(baseline.folder))


def _picked(evals: Sequence[EvalSpec], only: Sequence[str]) -> list[EvalSpec]:
    names = picked_by_only([spec.name for spec in evals], only, "suite")
    return [spec for spec in evals if spec.name in names]


def _refuse_clashes(
    read: Sequence[Any], written: Sequence[Any], target: Baseline | None, evals: Sequence[EvalSpec]
) -> None:
    saved = target.files([spec.name for spec in evals]) if target else []
    inputs, taken = {Path(os.path.realpath(path)) for path in read}, {os.path.realpath(path) for path in saved}
    for path in saved:
        if inputs & {(real := Path(os.path.realpath(path))), *real.parents}:
            cause = "the baseline would be saved over an input, or into a folder that is one"
            raise InputError(cause, "Give --save a folder of its own.", file=str(path))
    for path in written:
        if os.path.realpath(path) in taken:
            raise InputError("two outputs would go to this file", "Give each its own.", file=str(path))
        taken.add(os.path.realpath(path))
