"""Scores the evals once their tests have run, sets the exit status, and prints the report."""

from __future__ import annotations

import json
import sys
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import pytest

from evalstats.base.errors import InputError
from evalstats.base.wording import counted, in_natural_order, listed, quoted
from evalstats.inputs.table import Profile, Row, list_table
from evalstats.layout.blocks import Medium, visible
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.results import GateResult
from evalstats.model.suite_report import SuiteReport
from evalstats.pytest_plugin.names import CRASH, given_flags
from evalstats.pytest_plugin.planning import spec_of, suite_run
from evalstats.pytest_plugin.recording import Case, Ending, EvalPlan, News
from evalstats.pytest_plugin.rows import RowsFolder, lost_rows, rows_of
from evalstats.pytest_plugin.scope import Scope
from evalstats.pytest_plugin.spelling import as_keywords, with_flags_in_captions
from evalstats.render.formats import rendered
from evalstats.render.sections import lay_out
from evalstats.suites.baselines import Baseline
from evalstats.suites.suite_file import EvalSpec

_WIDTH = 80
_WHOLE_SESSION = "a whole session: pytest with no selection, no path but those in testpaths, and no skipped file"


@dataclass
class _Eval:
    """What came of one eval's tests."""

    spec: EvalSpec
    rows: list[Row] = field(default_factory=list)
    error: str = ""
    # Why it must never be stored, as a clause.
    cut: str = ""
    is_left_out: bool = False
    # Also by skips, which --accept can save.
    is_partial: bool = False


class Scoreboard:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._flags = config, given_flags(config)
        self._baseline: str | None = self._flags.get("baseline", self._flags.get("save"))
        self._plans: dict[str, EvalPlan] = {}
        self._cases = defaultdict[str, dict[str, Case]](dict)
        self._report: SuiteReport | None = None
        # What to print where there is no report.
        self._remark = ""

    def add(self, text: str) -> None:
        news = msgspec.convert(json.loads(text), News)
        self._plans |= {plan.name: plan for plan in news.plans}
        for case in news.cases:
            self._cases[case.eval].setdefault(case.id, case)

    def finish(self, session: pytest.Session, mishap: str, skipped_file: str) -> None:
        """`mishap` is what may have cost any eval some of its tests."""
        if session.exitstatus in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            return
        try:
            # The project's filters may turn a library's warning into an error.
            with warnings.catch_warnings(action="ignore"):
                failure = self._score(
                    mishap, Scope.of(self._config, skipped_file), session.exitstatus != pytest.ExitCode.OK
                )
        except InputError as error:
            self._remark, failure = as_keywords(str(error)), "the evals couldn't be scored or written"
        if failure and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            # pytest prints this above its last line, which counts no failure.
            session.shouldfail = f"evalstats: {failure}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _score(self, mishap: str, scope: Scope, has_session_failed: bool) -> str:
        """Why the session fails, if it does."""
        evals = [self._eval(self._plans[name], mishap, scope) for name in in_natural_order(self._plans)]
        picked = [own for own in evals if not own.is_left_out]
        is_whole = bool(picked) and len(picked) == len(evals) and not (scope.is_narrowed or scope.skipped or mishap)
        drops_evals = is_whole and "accept" in self._flags
        absent = [] if drops_evals else self._absent(picked, scope)
        picked += absent
        if not picked:
            self._remark = "No eval ran, so no gate was tested."
            return "no eval ran, though there is a baseline to compare with or save" if self._baseline else ""
        notes = [*self._notes(evals), *self._write_rows(picked)]
        flags = self._flags | {"only": [] if drops_evals else [own.spec.name for own in picked]}
        cut = next((f"the run of {own.spec.name} is partial: {own.cut}" for own in picked if own.cut), "")
        if cut:
            # Or the report would pass by it, though nothing is saved.
            flags.pop("accept", None)
        if cut and flags.pop("history", None):
            notes.append(Code.NOT_SAVED.note(f"Nothing was added to the history, since {cut}."))
        has_failed_test = any(case.has_failed for own in self._cases.values() for case in own.values())
        obstacle = cut or ("a test failed, or pytest stopped" if has_session_failed or has_failed_test else "")
        errors = {own.spec.name: own.error for own in picked if own.error}
        specs = {own.spec.name: own.spec for own in [*absent, *evals]}
        self._report = report = suite_run([*specs.values()], flags, self._config).report(notes, errors, obstacle)
        if failed := [*report.errors, *(name for name, own in report.evals.items() if not own.passed)]:
            return f"{listed(failed)} failed"
        return "nothing was saved" if obstacle and "save" in flags else ""

    def _absent(self, picked: Sequence[_Eval], scope: Scope) -> list[_Eval]:
        """The baseline's evals that didn't run, unless the user chose others."""
        if not self._baseline or (picked and scope.is_narrowed and not scope.skipped):
            return []
        ran = {name for own in picked for name in (own.spec.name, own.spec.was)}
        error = (
            f"the baseline has this eval, but it didn't run{f', and {scope.unread}' if scope.skipped else ''}. "
            "To drop it, delete its files from the baseline, or remove its tests and give --save DIR "
            f"--accept REASON in {_WHOLE_SESSION}. If it was renamed, give its marker the key was: OLD_NAME."
        )
        if scope.is_narrowed and not scope.skipped:
            error = "no eval ran. Select one, or leave out --baseline and --save (-o addopts= if they are set there)."
        names = [name for name in Baseline.in_or_empty(self._baseline).entries if name not in ran]
        return [_Eval(spec_of(name, {}, self._config), error=error) for name in names]

    def _write_rows(self, evals: Sequence[_Eval]) -> list[Note]:
        notes = []
        for own in (own for own in evals if own.rows and "rows" in self._flags):
            file = RowsFolder(self._flags["rows"]).write(own.spec, own.rows, own.is_partial)
            if own.is_partial:
                notes.append(Code.PARTIAL_RUN.note(f"{own.spec.name}: The run is partial, so its rows are in {file}."))
        return notes

    def _eval(self, plan: EvalPlan, mishap: str, scope: Scope) -> _Eval:
        spec, cases = spec_of(plan.name, plan.keywords, self._config), self._cases[plan.name].values()
        ran = [case for case in cases if case.ending is not Ending.SKIPPED]
        is_all_skipped = not ran and len(cases) == plan.selected
        if not plan.selected or (is_all_skipped and spec.options.get("allow_partial")):
            return _Eval(spec, is_left_out=True)
        cut = f"only {len(cases):,} of its {counted(plan.tests, 'test')} ran" if len(cases) < plan.tests else ""
        cut = "; ".join(filter(None, [cut, mishap, plan.mishap]))
        if not ran:
            remedy = "Leave it out with -m 'not evalstats', or give it --allow-partial."
            return _Eval(
                spec, cut=cut, error=f"all its tests were skipped. {remedy}" if cases else "none of its tests ran."
            )
        try:
            rows, filled_in = rows_of(spec, ran, self._baseline)
            lost = self._loss(spec, rows, scope) if not cut else ""
        except InputError as error:
            return _Eval(spec, cut=cut, error=str(error))
        cut, skipped = "; ".join(filter(None, [cut, lost, filled_in])), len(cases) - len(ran)
        lacks = "; ".join(filter(None, [cut, f"pytest skipped {counted(skipped, 'test')}" if skipped else ""]))
        table = list_table(plan.name, rows)
        table.profile = Profile(partial=f"The run is partial: {lacks}." if lacks else None)
        gates = _failed_tests(cases, has_crashed=mishap == CRASH and len(cases) < plan.selected)
        return _Eval(replace(spec, table=table, failed_gates=gates), rows, cut=cut, is_partial=bool(lacks))

    def _loss(self, spec: EvalSpec, rows: Sequence[Row], scope: Scope) -> str:
        """A clause on the baseline's rows whose tests may be in files that pytest didn't read."""
        # A separate sample may be smaller than the one that it is compared with.
        folder = self._flags.get("save", None if spec.options.get("unpaired") else self._baseline)
        if not (scope.unread and folder and (lost := lost_rows(spec, rows, folder))):
            return ""
        remedy = f"rows can be dropped only in {_WHOLE_SESSION}"
        return f"it lacks {counted(lost, 'row')} of the baseline, and {scope.unread} ({remedy})"

    def _notes(self, evals: Sequence[_Eval]) -> Iterator[Note]:
        for own in evals:
            name, cases = own.spec.name, self._cases[own.spec.name].values()
            if own.is_left_out and cases:
                yield Code.PARTIAL_RUN.note(f"{name}: All its tests were skipped, so no gate of it was tested.")
            unanswered = [case for case in cases if case.ending is Ending.NO_ANSWER]
            for cause, has_failed in (("An exception", True), ("An xfail", False)):
                if which := _named(case for case in unanswered if case.has_failed == has_failed):
                    yield Code.MISSING_ANSWERS.note(f"{name}: {cause} left {which} without an answer.")

    def print_to(self, terminal: pytest.TerminalReporter) -> None:
        if text := visible(self._remark) if self._report is None else _summary(self._report, terminal):
            terminal.write_sep("=", "evalstats")
            for line in text.splitlines():
                terminal.write_line(line)


def _named(cases: Iterable[Case]) -> str:
    ids = in_natural_order(case.id for case in cases)
    return f"{counted(len(ids), 'test')} ({listed([*map(quoted, ids)], 3)})" if ids else ""


def _failed_tests(cases: Iterable[Case], has_crashed: bool) -> list[GateResult]:
    """As a gate, so that no report passes an eval that failed the build."""
    if failed := _named(case for case in cases if case.has_failed):
        return [GateResult("no-errors", None, passed=False, reason=f"{failed} failed on the first attempt")]
    return [GateResult("no-errors", None, passed=False, reason=CRASH)] if has_crashed else []


def _summary(suite: SuiteReport, terminal: pytest.TerminalReporter) -> str:
    shows_all = terminal.verbosity > 0
    stream = None if terminal.isatty and not terminal.hasmarkup else sys.stdout
    table = with_flags_in_captions(rendered(suite, "table", shows_all, stream))
    # A suite's report gives an eval's counts only among its details.
    answers = [_answer(name, report) for name, report in suite.evals.items() if report.passed and not shows_all]
    return "\n\n".join([*answers, table])


def _answer(name: str, report: Report) -> str:
    text = " ".join(paragraph.text for paragraph in lay_out(report, Medium(_WIDTH, None, is_brief=True)).lead)
    text = text if text.startswith((f"{name}:", f"{name} ")) else f"{name}: {text}"
    return textwrap.fill(visible(as_keywords(text)), _WIDTH, break_long_words=False, break_on_hyphens=False)
