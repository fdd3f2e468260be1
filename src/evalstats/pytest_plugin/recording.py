"""Records how each marked test ended, and sends that with its report to wherever the evals are scored."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import IntEnum
from traceback import walk_tb
from typing import Any

import pytest

from evalstats.base.cells import plain
from evalstats.pytest_plugin.names import ON_REPORT

# These call pytest.fail for a test that gave no verdict: it ran out of time, or couldn't be called.
_NO_VERDICT_FROM = {"pytest_timeout", "_pytest.python", "_pytest.fixtures"}


class Ending(IntEnum):
    """Of a test's setup, call, subtests and teardown, the highest counts."""

    PASSED = 0
    SKIPPED = 1
    WRONG = 2
    NO_ANSWER = 3


@dataclass(frozen=True)
class EvalPlan:
    name: str
    keywords: dict[str, Any]
    # How many tests are to run, and how many it has.
    selected: int
    tests: int
    # Why it may have more than those.
    mishap: str


@dataclass
class Case:
    """One test of an eval."""

    eval: str
    id: str
    id_is_position: bool
    has_kind: bool
    # Whether a failed assertion is left to the gates.
    gates_decide: bool
    ending: Ending = Ending.PASSED
    # Whether pytest took it for a failure or an error.
    has_failed: bool = False
    row_json: str = "{}"
    is_finished: bool = False


@dataclass(frozen=True)
class News:
    plans: list[EvalPlan]
    cases: list[Case]


class Recorder:
    def __init__(self, plans: Sequence[EvalPlan], cases: Mapping[pytest.Item, Case]) -> None:
        self._unsent_plans, self.cases = list(plans), cases

    def keep_row(self, item: pytest.Item, row: Mapping[str, Any]) -> None:
        if (case := self.cases[item]).is_finished:
            return
        # A set's own order differs from run to run.
        cells = {key: sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell for key, cell in row.items()}
        case.row_json = json.dumps(plain(cells))

    # Innermost, so that plug-ins which rerun or stop on a failure never see one.
    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_runtest_makereport")
    def pytest_leave_to_gates(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        case = self.cases.get(item)
        if case and case.gates_decide and _is_verdict(call) and not item.config.getoption("runxfail", False):
            report.outcome, report.wasxfail = "skipped", f"the gates of {case.eval} decide"
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        case = self.cases.get(item)
        if case and not case.is_finished:
            case.ending = max(case.ending, _ending(case, call, report))
            case.has_failed |= report.failed
            case.is_finished = call.when == "teardown"
        # A rerun sends the first result again, since the first report may never be passed on.
        news = News(self._unsent_plans, [case] if case and call.when == "teardown" else [])
        if (news.plans or news.cases) and not item.config.getoption("setuponly", False):
            setattr(report, ON_REPORT, json.dumps(asdict(news)))
        return report

    def pytest_runtest_logreport(self) -> None:
        self._unsent_plans = []


def _ending(case: Case, call: pytest.CallInfo[None], report: pytest.TestReport) -> Ending:
    if call.excinfo is None:
        # Another plug-in can fail a test that raised nothing.
        is_failure = report.failed and not str(report.longrepr).startswith("[XPASS(strict)]")
        return Ending.NO_ANSWER if is_failure else Ending.PASSED
    if isinstance(call.excinfo.value, pytest.skip.Exception):
        return Ending.SKIPPED
    return Ending.WRONG if _is_verdict(call) and not case.has_kind else Ending.NO_ANSWER


def _is_verdict(call: pytest.CallInfo[None]) -> bool:
    return call.when == "call" and call.excinfo is not None and _is_failed_check(call.excinfo.value)


def _is_failed_check(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_failed_check, error.exceptions))
    if not isinstance(error, pytest.fail.Exception):
        return isinstance(error, AssertionError)
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)]
    callers = [module for module in modules if module != "_pytest.outcomes"]
    return _NO_VERDICT_FROM.isdisjoint(callers[-1:])
