"""Evals as pytest tests. Every session loads this module, so it only watches, and loads the rest for a marked test.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from evalstats.pytest_plugin.ids import PositionWatcher
from evalstats.pytest_plugin.names import (
    BASELINE_FLAGS,
    CRASH,
    FALSE_ALARMS,
    FLAGS,
    MARKER,
    ON_REPORT,
    RECORDER,
    REFUSAL,
    given_flags,
)

if TYPE_CHECKING:
    from evalstats.pytest_plugin.scoring import Scoreboard


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("evalstats", "evals as tests")
    for name, (metavar, meaning) in FLAGS.items():
        action = "append" if name == "output" else "store"
        group.addoption(f"--evalstats-{name}", metavar=metavar, help=meaning, action=action)
    parser.addini(FALSE_ALARMS, "The share of runs that luck may fail, by all no_regression gates.", default=None)


def pytest_configure(config: pytest.Config) -> None:
    meaning = "each test is a row of this eval, whose gates decide. The keywords are a suite's keys, with _ for -."
    config.addinivalue_line("markers", f"{MARKER}(name, kind=None, **keywords): {meaning}")
    positions = PositionWatcher()
    if given_flags(config).keys() & {*BASELINE_FLAGS, "history"}:
        config.pluginmanager.register(positions, "evalstats-positions")
    config.pluginmanager.register(_Watcher(config, positions), "evalstats-watcher")


@pytest.fixture
def eval_row(request: pytest.FixtureRequest) -> Iterator[dict[str, Any]]:
    """This test's row of its eval, as a dict to fill: gold, pred and any other columns."""
    recorder = request.config.pluginmanager.get_plugin(RECORDER)
    if recorder is None or request.node not in recorder.cases:
        pytest.fail(f'eval_row belongs to no eval here. Give the test @pytest.mark.{MARKER}("NAME").', pytrace=False)
    row: dict[str, Any] = {}
    yield row
    recorder.keep_row(request.node, row)


class _Watcher:
    """Under xdist, the workers collect and run the tests, and the controller only gets their reports."""

    def __init__(self, config: pytest.Config, positions: PositionWatcher) -> None:
        self._config, self._positions = config, positions
        self._is_worker = hasattr(config, "workerinput")
        # What each module or class holds, also where a node id or --lf then picks among it.
        self._contents: dict[pytest.Collector, list[Any]] = {}
        self._selected: list[pytest.Item] = []
        # What may have cost any eval some of its tests.
        self._mishap = ""
        self._skipped_file = ""
        self._scoreboard: Scoreboard | None = None

    # The old form of wrapper, since a session with an old pytest must not fail on this module.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            self._contents[collector] = list(outcome.get_result().result)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._mishap = "some tests couldn't be collected"
        elif report.skipped:
            self._skipped_file = report.nodeid or "a folder"

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # Before anyio replaces some with a test for each backend.
        self._selected = list(session.items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        calls_tests = not (self._config.getoption("collectonly") or self._config.getoption("setuponly", False))
        if calls_tests and not self._is_worker and given_flags(self._config).keys() & BASELINE_FLAGS:
            # It has something to say even if no eval runs.
            self._opened_scoreboard()
        if any(item.get_closest_marker(MARKER) for item in session.items):
            from evalstats.pytest_plugin.planning import start_recording

            start_recording(session, self._left_out(), self._positions)

    def _left_out(self) -> list[pytest.Item]:
        """A node id also leaves the other classes of its module unopened."""
        nodes, selected = [node for held in self._contents.values() for node in held], set(self._selected)
        if unopened := [node for node in nodes if isinstance(node, pytest.Class) and node not in self._contents]:
            for node in unopened:
                self._contents[node] = []
                node.ihook.pytest_make_collect_report(collector=node)
            return self._left_out()
        return [node for node in nodes if isinstance(node, pytest.Item) and node not in selected]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        # Older releases of xdist take a worker's usage error for a fault of their own, and lose its message.
        if message := getattr(node, "workeroutput", {}).get(REFUSAL):
            raise pytest.UsageError(message)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self) -> None:
        self._mishap = CRASH

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Taken off the report, so that no other plug-in prints or stores the rows.
        if self._is_worker or (news := vars(report).pop(ON_REPORT, None)) is None:
            return
        self._opened_scoreboard().add(news)

    def _opened_scoreboard(self) -> Scoreboard:
        if self._scoreboard is None:
            from evalstats.pytest_plugin.scoring import Scoreboard

            self._scoreboard = Scoreboard(self._config)
        return self._scoreboard

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._scoreboard:
            self._scoreboard.finish(session, self._mishap, self._skipped_file)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._scoreboard:
            self._scoreboard.print_to(terminalreporter)
        elif flags := given_flags(self._config):
            terminalreporter.write_line(f"evalstats: no eval ran, so --evalstats-{next(iter(flags))} did nothing.")
