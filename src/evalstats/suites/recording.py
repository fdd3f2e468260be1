"""Adds a suite's run to a history, and says which of the items that broke are flaky in it."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evalstats.analysis.history import Series, flaky_and_broken, series_in
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, listed, quoted
from evalstats.kinds.registry import words_for
from evalstats.layout.words import GRADED_BY_PEOPLE
from evalstats.model.history import Meaning, StoredEval, StoredRun, Value
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.shared_options import SuiteOptions
from evalstats.model.suite_report import SuiteReport
from evalstats.suites.comparing import EvalResult
from evalstats.suites.history import add_run, runs_in
from evalstats.suites.suite_file import EvalSpec


class Recorder:
    def __init__(self, options: SuiteOptions, suite_folder: str, files: Sequence[Any]) -> None:
        """`files` are all that the run reads or writes."""
        self._folder = folder = Path(options.history)
        places = {os.path.realpath(path) for path in (options.baseline, options.save, *files) if path is not None}
        places |= {os.path.dirname(place) for place in places if place.endswith(".json")}
        if os.path.realpath(folder) in places or (os.path.lexists(folder) and not folder.is_dir()):
            raise InputError("a history needs a folder of its own", "Give --history another.", file=str(folder))
        self._label = _commit_of(Path(suite_folder)) if options.label is None else str(options.label)
        runs, self._notes = runs_in(folder)
        self._series, self._earlier = series_in(runs), len(runs)

    def _series_of(self, spec: EvalSpec) -> Series:
        return self._series.get(spec.name) or self._series.get(spec.was or "", {})

    def _merged(self, scored: EvalResult) -> str | None:
        """The reason for a change that was accepted on a branch, in the first run since its baseline came in."""
        accepted = scored.since.stored.entry.accepted if scored.since else None
        known = [own.accepted for own in self._series_of(scored.spec).values() if own.accepted]
        return accepted.reason if accepted and [accepted.reason] != known[-1:] else None

    def with_flaky(self, spec: EvalSpec, report: Report) -> Report:
        if len(report.systems) != 2 or not (pair := report.comparisons[0]).broke:
            return report
        known, _ = flaky_and_broken({place: own for place, own in self._series_of(spec).items() if not own.error})
        flaky = [item for item in pair.broke if item in known]
        message = f"Of {counted(len(pair.broke), 'item')} that broke, the history shows {len(flaky):,} to be flaky"
        notes = [Code.KNOWN_FLAKY.note(f"{message} ({listed([*map(quoted, flaky)], 3)}).")] if flaky else []
        return replace(report, comparisons=[replace(pair, flaky=flaky)], notes=[*notes, *report.notes])

    def record(
        self, evals: Sequence[EvalSpec], suite: SuiteReport, scored: Sequence[EvalResult], reasons: Mapping[str, str]
    ) -> list[Note]:
        stored = {
            spec.name: StoredEval(False, suite.errors[spec.name], spec.was)
            for spec in evals
            if spec.name in suite.errors
        }
        own = [result for result in scored if result.spec.name in suite.evals]
        for result in own:
            if result.is_one_system:
                name = result.spec.name
                stored[name] = _stored(result, suite.evals[name], reasons.get(name) or self._merged(result))
        label = f" ({self._label})" if self._label else ""
        add_run(self._folder, StoredRun(datetime.now(UTC).isoformat(), self._label, stored))
        message = f"Added run {self._earlier + 1:,}{label} to the history in {self._folder}."
        if several := [result.spec.name for result in own if not result.is_one_system]:
            message += f" It leaves out {listed(several)}, where there are several systems."
        return [Code.RECORDED.note(message), *self._notes]


def _stored(scored: EvalResult, report: Report, reason: str | None) -> StoredEval:
    words, headline = words_for(report.command), {}

    for metric in (report._metrics[name] for name in report.headline):
        direction = 0 if metric.is_direction_assumed else metric.direction
        headline[metric.name] = Meaning(words.title(report, metric.name), metric.unit, direction, metric.part)
    metrics = {
        name: Value(metric.point_estimate, metric.ci_lower, metric.ci_upper, metric.n)
        for name, metric in report.systems[-1].metrics.items()
        if name in headline or not report._metrics[name].is_detail
    }
    # Separate samples have no item in common, whatever their ids.
    # A judge's scores of the items say nothing sure of a headline that people's grades correct.
    has_no_items = scored.spec.options.get("unpaired") or GRADED_BY_PEOPLE in report.systems[-1].details
    items = ([], {}, {}) if has_no_items else scored.evaluation.outcomes()
    return StoredEval(report.passed, None, scored.spec.was, reason, headline, metrics, *items)


def _commit_of(folder: Path) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "rev-parse", "--short", "HEAD"]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True, timeout=10
        ).stdout.strip()
    return ""
