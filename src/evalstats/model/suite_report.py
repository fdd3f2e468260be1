"""The reports of a suite's evals as one plain value."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from evalstats.model.notes import Note
from evalstats.model.report import SCHEMA_VERSION, Displayed, Report, formats, with_unknown_keys


@dataclass(frozen=True, repr=False)
class SuiteReport(Displayed):
    """What `run` found: each eval's `Report` by name, and in `errors` why any other couldn't be scored.

    >>> import evalstats
    >>> report = evalstats.run("fixtures/evals.yaml", only="grader")
    >>> report.passed, list(report.evals)
    (True, ['grader'])
    """

    evals: dict[str, Report]
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    # The JSON that it was loaded from, so that keys which this release doesn't know are written again.
    _stored: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def passed(self) -> bool:
        """Whether every eval was scored, and every gate held."""
        return not self.errors and all(report.passed for report in self.evals.values())

    def assert_passed(self) -> None:
        """Raise an AssertionError that lists the failed gates and the evals that couldn't be scored, if any."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(formats().rendered(self, "table"))
        if not any(report.gates for report in self.evals.values()):
            raise AssertionError("No gate of this suite was tested. Give an eval require:, or give a baseline.")

    def __bool__(self) -> bool:
        """So that `assert report` fails on a failed gate."""
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain dicts and lists."""
        found = {
            "schema_version": SCHEMA_VERSION,
            "command": "run",
            "passed": self.passed,
            "evals": {name: report.to_dict() for name, report in self.evals.items()},
            **({"errors": dict(self.errors)} if self.errors else {}),
            **({"notes": [asdict(note) for note in self.notes]} if self.notes else {}),
        }
        return dict(with_unknown_keys(found, self._stored))


if TYPE_CHECKING:
    from evalstats.model.history import HistoryReport

# A history's classes are loaded only for a history, so code tests for the other two first.
AnyReport: TypeAlias = Union[Report, SuiteReport, "HistoryReport"]
