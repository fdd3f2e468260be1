"""Scores the evals once their tests have run, sets the exit status, and prints the report."""

from __future__ import annotations

import json
import sys
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import pytest

from evalstats.base.errors import InputError
from evalstats.base.wording import counted, in_natural_order, listed, quoted
from evalstats.inputs.table import Profile, Row, list_table
from evalstats.layout.blocks import Medium, visible
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.suite_report import SuiteReport
from evalstats.pytest_plugin.names import given_flags
from evalstats.pytest_plugin.planning import spec_of, suite_run
from evalstats.pytest_plugin.recording import Case, Ending, EvalPlan, News
from evalstats.pytest_plugin.rows import RowsFolder, rows_of
from evalstats.pytest_plugin.spelling import as_keywords, with_flags_in_captions
from evalstats.render.formats import rendered
from evalstats.render.sections import lay_out
from evalstats.suites.suite_file import EvalSpec

_WIDTH = 80


@dataclass
class _Eval:
    """What came of one eval's tests."""

    spec: EvalSpec
    rows: list[Row] = field(default_factory=list)
    error: str = ""
    # Why it must never be stored, as a clause.
    cut: str = ""
    is_left_out: bool = False


class Scoreboard:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._flags = config, given_flags(config)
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

    def finish(self, session: pytest.Session, mishap: str) -> None:
        """`mishap` is what may have cost any eval some of its tests."""
        if session.exitstatus in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
            return
        try:
            # The project's filters may turn a library's warning into an error.
            with warnings.catch_warnings(action="ignore"):
                failure = self._score(mishap, session.exitstatus != pytest.ExitCode.OK)
        except InputError as error:
            self._remark, failure = as_keywords(str(error)), "the evals couldn't be scored or written"
        if failure and session.exitstatus == pytest.ExitCode.OK:
            # pytest prints this above its last line, which counts no failure.
            session.shouldfail = f"evalstats: {failure}"
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _score(self, mishap: str, has_session_failed: bool) -> str:
        """Why the session fails, if it does."""
        evals = [self._eval(self._plans[name], mishap) for name in in_natural_order(self._plans)]
        picked = [own for own in evals if not own.is_left_out]
        if not picked:
            self._remark = "Every test of the evals was skipped, so no gate was tested."
            return ""
        for own in (own for own in picked if own.rows and "rows" in self._flags):
            RowsFolder(self._flags["rows"]).write(own.spec, own.rows)
        flags, notes = self._flags | {"only": [own.spec.name for own in picked]}, list(self._notes(evals))
        cut = next((f"the run of {own.spec.name} is partial: {own.cut}" for own in picked if own.cut), "")
        if cut and flags.pop("history", None):
            notes.append(Code.NOT_SAVED.note(f"Nothing was added to the history, since {cut}."))
        has_failed_test = any(case.has_failed for own in self._cases.values() for case in own.values())
        obstacle = cut or ("a test failed, or pytest stopped" if has_session_failed or has_failed_test else "")
        errors = {own.spec.name: own.error for own in picked if own.error}
        self._report = report = suite_run([own.spec for own in evals], flags, self._config).report(
            notes, errors, obstacle
        )
        if failed := [*report.errors, *(name for name, own in report.evals.items() if not own.passed)]:
            return f"{listed(failed)} failed"
        if has_failed_test:
            return "a test failed, and of reruns the first counts"
        return "nothing was saved" if obstacle and "save" in flags else ""

    def _eval(self, plan: EvalPlan, mishap: str) -> _Eval:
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
            rows, filled_in = rows_of(spec, ran, self._flags.get("baseline", self._flags.get("save")))
        except InputError as error:
            return _Eval(spec, cut=cut, error=str(error))
        cut, skipped = "; ".join(filter(None, [cut, filled_in])), len(cases) - len(ran)
        lacks = "; ".join(filter(None, [cut, f"pytest skipped {counted(skipped, 'test')}" if skipped else ""]))
        table = list_table(plan.name, rows)
        table.profile = Profile(partial=f"The run is partial: {lacks}." if lacks else None)
        return _Eval(replace(spec, table=table), rows, cut=cut)

    def _notes(self, evals: Sequence[_Eval]) -> Iterator[Note]:
        for own in evals:
            name, cases = own.spec.name, self._cases[own.spec.name].values()
            if own.is_left_out and cases:
                yield Code.PARTIAL_RUN.note(f"{name}: All its tests were skipped, so no gate of it was tested.")
            if ids := in_natural_order(case.id for case in cases if case.ending is Ending.NO_ANSWER):
                which = f"{counted(len(ids), 'test')} ({listed([*map(quoted, ids)], 3)})"
                yield Code.MISSING_ANSWERS.note(f"{name}: An exception left {which} without an answer.")

    def print_to(self, terminal: pytest.TerminalReporter) -> None:
        if text := visible(self._remark) if self._report is None else _summary(self._report, terminal):
            terminal.write_sep("=", "evalstats")
            for line in text.splitlines():
                terminal.write_line(line)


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
