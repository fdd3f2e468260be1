"""The Report: a plain value that every format renders, with the way back to the rows beside it."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

from evalstats.base.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.results import Choice, Comparison, GateResult, Leader, MetricResult, Review, System, Why

SCHEMA_VERSION = 1

if TYPE_CHECKING:

    class ResultOrResults(MetricResult, dict[str, MetricResult]):
        """A type checker can't know how many systems a report has, so it allows both uses of `Report.metrics`."""


class Evidence:
    """The way back to the rows behind the numbers. A stored or pickled report has none, which is this class."""

    def mistakes(self) -> Iterator[dict[str, Any]]:
        self._refuse()

    def examples(self, most: int, lines: Sequence[int] = ()) -> list[dict[str, Any]]:
        """A system's first mistakes, or those on these lines."""
        self._refuse()

    def changes(self, most: int) -> list[dict[str, Any]]:
        """The first items that were fixed, and the first that broke."""
        self._refuse()

    def explored(self, most_bytes: int) -> dict[str, Any]:
        """Every item with all its answers, for the explorer; past that size, the changed and the wrong ones first."""
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise InputError("a stored report holds no rows", "Score the input again to list its mistakes.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Evidence, ()

    def __deepcopy__(self, memo: Any) -> Self:
        return self


class Displayed:
    """How a report, of a command or of a suite, shows itself."""

    def to_markdown(self) -> str:
        """The report as GitHub-flavoured Markdown."""
        return str(formats().rendered(self, "markdown"))

    def to_pandas(self) -> Any:
        """A data frame with the rows and columns of the CSV report. It needs pandas."""
        return formats().data_frame(self)

    def __repr__(self) -> str:
        return str(formats().rendered(self, "table"))

    def __rich__(self) -> object:
        return formats().rich_renderable(self)

    def _repr_html_(self) -> str:
        return str(formats().rendered(self, "notebook"))


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """Everything that a command found. It prints through Rich, displays in a notebook, and pickles.

    >>> import evalstats
    >>> report = evalstats.score([{"passed": True}, {"passed": False}], fail_under=0.9)
    >>> report.passed, report.metrics["pass_rate"].count
    (False, 1)
    """

    command: str
    settings: dict[str, Any]
    headline: list[str]
    systems: list[System] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    gates: list[GateResult] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    plan: dict[str, float | None] | None = None
    why: Why | None = field(default=None, kw_only=True)
    review: Review | None = field(default=None, kw_only=True)
    # With three or more systems, for each headline metric; then the same for each slice.
    leaders: list[Leader] = field(default_factory=list, kw_only=True)
    choice: Choice | None = field(default=None, kw_only=True)
    _metrics: Mapping[str, Metric] = field(default_factory=dict)
    _evidence: Evidence = field(default_factory=Evidence, compare=False)
    # Of a suite's eval that failed against its reference: that comparison, whose rows the explorer shows.
    _against_reference: "Report | None" = field(default=None, compare=False, kw_only=True)
    # The JSON that it was loaded from, so that keys which this release doesn't know are written again.
    _stored: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def passed(self) -> bool:
        """Whether every gate held."""
        return all(gate.passed for gate in self.gates)

    @property
    def best(self) -> Leader | None:
        """Of three or more systems, the one that leads on the first headline metric, and those that could."""
        return next(iter(self.leaders), None)

    @property
    def metrics(self) -> "dict[str, ResultOrResults]":
        """Each metric's `MetricResult` by name. With several systems, those of each system by its name."""
        if len(self.systems) == 1:
            return cast("dict[str, ResultOrResults]", dict(self.systems[0].metrics))
        return cast("dict[str, ResultOrResults]", {system.name: dict(system.metrics) for system in self.systems})

    def assert_passed(self) -> None:
        """Raise an AssertionError that lists the failed gates, or says that there is no gate."""
        __tracebackhide__ = True
        if not self.gates:
            raise AssertionError("This report has no gate, so nothing was tested. Give require= or fail_under=.")
        if not self.passed:
            raise AssertionError(formats().failure_text(self))

    def __bool__(self) -> bool:
        """So that `assert report` fails on a failed gate."""
        return self.passed

    def mistakes(self) -> Iterator[dict[str, Any]]:
        """The wrong rows, or in a comparison of two the changed items, read again from the input."""
        return self._evidence.mistakes() if self.systems else iter(())

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain dicts and lists."""
        from evalstats.model.results_json import comparison_json, gate_json, metric_json, places_json, system_json

        found = {
            "schema_version": SCHEMA_VERSION,
            "command": self.command,
            "passed": self.passed,
            "settings": copy.deepcopy(self.settings),
            "headline": list(self.headline),
            "systems": list(map(system_json, self.systems)),
            "comparisons": list(map(comparison_json, self.comparisons)),
            "gates": list(map(gate_json, self.gates)),
            "notes": [asdict(note) for note in self.notes],
            **({} if self.plan is None else {"plan": dict(self.plan)}),
            **({} if self.why is None else {"why": asdict(self.why)}),
            **({} if self.review is None else {"review": asdict(self.review)}),
            **({"best": asdict(self.leaders[0]), "leaders": [*map(asdict, self.leaders)]} if self.leaders else {}),
            **({} if self.choice is None else {"choice": asdict(self.choice)}),
            "definitions": {name: metric_json(metric) for name, metric in self._metrics.items()},
            "places": list(map(places_json, self.systems)),
        }
        return dict(with_unknown_keys(found, self._stored))


def formats() -> Any:
    # The one place where a layer calls on a higher one: a value that displays itself needs a renderer.
    return import_module("evalstats.render.formats")


def with_unknown_keys(value: Any, stored: Any) -> Any:
    if isinstance(value, dict) and isinstance(stored, dict) and stored:
        known = {key: with_unknown_keys(item, stored.get(key)) for key, item in value.items()}
        return known | {key: copy.deepcopy(item) for key, item in stored.items() if key not in value}
    if isinstance(value, list) and isinstance(stored, list) and len(value) == len(stored):
        return list(map(with_unknown_keys, value, stored))
    return value
