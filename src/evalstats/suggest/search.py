"""Tries every credible reading of the inputs, and ranks those that work by what they gave."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from evalstats.base.cells import container_in
from evalstats.base.errors import InputError
from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.finding import candidates
from evalstats.dataset.reshape.keyed import KeyedTable
from evalstats.inputs.folder import is_folder
from evalstats.inputs.source import Source, is_path
from evalstats.inputs.table import OneObject
from evalstats.model.report import Report
from evalstats.model.roles import Purpose, Role
from evalstats.suggest import names
from evalstats.suggest.answers import Sides, comparisons, sides_in
from evalstats.suggest.document import MOST_NAMED, Figure, document_in, figures_in, places_of_rows
from evalstats.suggest.grades import Grade, Likelihood, grades_in, score_options
from evalstats.suggest.items import Items, costs_in
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Command, Options, Run, report_of

_MOST_PLACES, _MOST_SUGGESTIONS = 5, 4


class Merit(IntEnum):
    """What a reading rests on, the best first."""

    # Columns that only one kind has, such as a judge's grades beside a human's.
    OWN_COLUMNS = 1
    GRADE = 2
    GOLD = 3
    GUESS = 4


@dataclass(frozen=True)
class Suggestion:
    command: Command
    report: Report
    merit: Merit
    reading: "Reading"
    # The path of the file's own figure that it reproduces.
    reproduces: str | None

    @property
    def is_idle(self) -> bool:
        """Whether it scores nothing, or no better than a constant answer would."""
        return not any(_beats_a_constant(self.report, system.metrics) for system in self.report.systems)


def _beats_a_constant(report: Report, metrics: Mapping[str, Any]) -> bool:
    values = {name: result.point_estimate or 0 for name, result in metrics.items()}
    if report.command == "regress":
        return bool(values.get("r2", 0) > 0)
    floors = {name: 0.5 if name == "auroc" else values.get(f"baseline_{name}", 0) for name in report.headline}
    return any(values.get(name, 0) and values[name] > floor for name, floor in floors.items()) or any(
        values.get(name, 0) < 0 for name in report.headline
    )


class Reading:
    """The inputs, with one choice of where their rows are."""

    def __init__(self, inputs: Mapping[str, Any], given: Options, figures: Sequence[Figure], run: Run) -> None:
        self._inputs, self._given, self._figures, self._run = inputs, given, figures, run
        self._samples = [Sample.of(data, given) for data in inputs.values()]
        self.sample, self.rows = self._samples[0], given.get("rows") or ""
        self.items, *self._other_items = map(Items, self._samples)

    @cached_property
    def is_whole(self) -> bool:
        """Whether commands are tried on all rows."""
        return all(sample.is_small for sample in self._samples)

    @cached_property
    def _gold_sample(self) -> Sample | None:
        return Sample.of_gold(self._given) if is_path(self._given.get("gold_file")) else None

    @cached_property
    def sides(self) -> Sides:
        return sides_in(self.sample, self._gold_sample)

    @property
    def is_summary(self) -> bool:
        return self.items.is_summary or (isinstance(self.sample.table, OneObject) and not self.sides.gold)

    def suggestions(self) -> Iterator[Suggestion]:
        if self.is_summary:
            return
        for kind, choices in self._own_kinds():
            yield from filter(None, [self._tried(kind, choices, Merit.OWN_COLUMNS)])
        # Under an id, a list of verdicts is that item's attempts.
        checklist = None if isinstance(self.sample.table, KeyedTable) else self._tried("checklist", [{}], Merit.GRADE)
        yield from self._of_grades(checklist.report.settings["columns"]["checks"] if checklist else None)
        yield from filter(None, [checklist])
        yield from self._of_gold()

    def _own_kinds(self) -> Iterator[tuple[str, list[Options]]]:
        columns = self.sample.columns
        if any(names.has(path, frozenset({"judge", "human"})) for path in columns) or self._given.get("gold_file"):
            yield "judge", [{}]
        yield "prefer", [{}, {"repeats": True}, {"no_id": True}]
        if any(names.has(path, frozenset({"rater", "annotator"})) for path in columns):
            yield "raters", [{}, {"level": "ordinal"}]
        if self.sample.table.profile.is_plain_text and self._given.get("gold_file"):
            yield "rank", [{}]

    def _of_grades(self, checks: str | None) -> Iterator[Suggestion]:
        # `score` takes no gold.
        if self._given.get("gold_file"):
            return
        profile = self.sample.table.profile
        if profile.scores or "score" in profile.defaults:
            wanted = [name for name in profile.scores if not names.is_cost(name)]
            choices = [{"score": wanted}, {}] if 0 < len(wanted) < len(profile.scores) else [{}]
            if found := self._tried("score", choices, Merit.GRADE):
                yield found
                return
        # A checklist reports its own criteria, but ratings under `scores` are as likely meant one by one.
        inside = (f"{checks}.", f"{checks}[") if checks and not names.has(checks, frozenset({"scores"})) else ()
        grades = [grade for grade in self._grades() if not grade.path.startswith(inside)]
        ways = list(score_options(self.sample, grades))
        if len(self._inputs) > 1:
            # The files are then the systems.
            ways.sort(key=lambda choices: "wide" in choices[0])
        for choices in ways:
            is_guess = grades[0].likelihood is Likelihood.UNNAMED and not grades[0].is_stated
            stated = next((grade for grade in grades if grade.is_stated), None)
            if found := self._tried("score", choices, Merit.GUESS if is_guess else Merit.GRADE, stated):
                yield found

    def _grades(self) -> list[Grade]:
        sides, taken = self.sides, list(self.items.systems)
        # Beside the true class, a score is the model's confidence.
        if sides.has_labels and sides.probability:
            taken.append(sides.probability)
        return grades_in(self.sample, self._figures, [*taken, *filter(None, [sides.gold])])

    def _of_gold(self) -> Iterator[Suggestion]:
        names_calls = any(names.has(path, frozenset({"calls", "tools", "arguments"})) for path in self.sample.columns)
        has_calls = names_calls or any(container_in(cell) for cell in self.sides.gold_cells)
        # Tool calls would also pass for objects or sets.
        if has_calls and (found := self._tried("tools", [{}], Merit.GOLD)):
            yield found
            return
        ways = list(comparisons(self.sample, self.sides))
        if not ways:
            # These kinds have names of their own for their columns, and `structured` needs none beside a gold file.
            kinds = ["rank", "tags", "sets", *(["classify", "answers"] if self.sample.table.profile.defaults else [])]
            ways = [(kind, [{}]) for kind in kinds]
            if self._given.get("gold_file"):
                keys = [path for path in self.sample.columns if len(self.sample.distinct(path)) == self.sample.size]
                ways += [
                    ("structured", [{}] if candidates(ID, keys) else [{"id": key} for key in keys[:1]]),
                    ("text", [{}]),
                ]
        for kind, choices in ways:
            if found := self._tried(kind, choices, Merit.GOLD):
                yield found

    def _tried(
        self, kind: str, choices: Sequence[Options], merit: Merit, stated: Grade | None = None
    ) -> Suggestion | None:
        """The first of the choices that works."""
        for choice in choices:
            for rows in self.items.options(self._other_items):
                command = Command(kind, self._inputs, {**rows, **self._given, **self._without_usual(choice)})
                if report := self._report_of(command):
                    command, report = self._with_costs(command, report)
                    return Suggestion(command, report, merit, self, self._reproduced(report, stated))
        return None

    def _report_of(self, command: Command) -> Report | None:
        if self.is_whole and not self.sample.is_slow_to_open:
            return report_of(command, self._run)
        heads = {name: sample.head for name, sample in zip(self._inputs, self._samples, strict=True)}
        return report_of(command, self._run, heads)

    def _without_usual(self, options: Options) -> Options:
        """Without the columns that the command finds by itself."""

        def is_usual(name: str, value: Any) -> bool:
            table = ((name == "gold" and self._gold_sample) or self.sample).table
            if name not in ("gold", "pred", "score", "prob") or (name == "score" and table.profile.scores):
                return False
            default = table.profile.defaults.get(name)
            found = [default] if default else candidates(Role(Purpose.ANSWER, name), table.columns)
            return found in (value, [value])

        return {name: value for name, value in options.items() if not is_usual(name, value)}

    def _with_costs(self, command: Command, report: Report) -> tuple[Command, Report]:
        if "wide" in command.options or not (costs := costs_in(self.sample)):
            return command, report
        costed = command.with_options({"cost": costs})
        with_costs = self._report_of(costed)
        return (command, report) if with_costs is None else (costed, with_costs)

    def _reproduced(self, report: Report, stated: Grade | None) -> str | None:
        scores = [
            (f"{name} {system.name} {report.settings['columns'].get('score', '')}", system.metrics[name].point_estimate)
            for name in report.headline
            for system in report.systems
            if self.is_whole and name in system.metrics
        ]
        found = (figure.path for name, value in scores for figure in self._figures if figure.states(name, value))
        return next(found, stated.stated_at if stated else None)


@dataclass(frozen=True)
class Search:
    # The one that the first suggestion is for, or else the likeliest.
    reading: Reading
    suggestions: list[Suggestion]


def search(inputs: Mapping[str, Any], given: Options, run: Run) -> Search:
    readings = _readings(inputs, given, run)
    found: list[Suggestion] = []
    for reading in readings:
        if not any(_overlap(reading.rows, own.reading.rows) for own in found):
            found += reading.suggestions()
    found.sort(key=lambda own: (own.reproduces is None, own.merit is Merit.GUESS, own.is_idle, own.merit))
    if found and found[0].merit is not Merit.GUESS:
        found = [suggestion for suggestion in found if suggestion.merit is not Merit.GUESS]
    distinct = {suggestion.command.line: suggestion for suggestion in found}
    return Search(
        found[0].reading if found else max(readings, key=lambda own: own.sample.size),
        list(distinct.values())[:_MOST_SUGGESTIONS],
    )


def _overlap(rows: str, scored: str) -> bool:
    """Whether a list is one of several that are scored as systems, or holds those, and would pool their totals."""
    lists = scored.split(",")
    return len(lists) > 1 and (rows in lists or all(path.startswith(rows) for path in lists))


def _readings(inputs: Mapping[str, Any], given: Options, run: Run) -> list[Reading]:
    """One for each list or sheet that may hold the rows."""
    first, error, usual = next(iter(inputs.values())), None, None
    figures: list[Figure] = []
    try:
        usual = Reading(inputs, given, figures, run)
    except InputError as raised:
        error = raised
    places: list[Options] = []
    if is_path(first) and not is_folder(first) and not (usual and _is_nothing_but_rows(usual.sample)):
        document = document_in(source := Source(first))
        if isinstance(document, dict) and {"schema_version", "command", "systems"} <= document.keys():
            remedy = f"Print it with: {shlex.join(['evalstats', 'show', source.name])}"
            raise InputError("it is a report of evalstats, and holds no rows", remedy, file=source.name)
        figures += figures_in(document)
        if not (given.get("rows") or given.get("sheet")):
            places = _sheets_in(source) or [{"rows": path} for path in places_of_rows(document)]
    readings = []
    for place in places[:_MOST_PLACES]:
        with suppress(InputError):
            readings.append(Reading(inputs, given | place, figures, run))
    if usual and len(readings) == 1 and _have_the_same_rows(usual.sample, readings[0].sample):
        return [usual]
    if usual and not any(_have_the_same_rows(usual.sample, reading.sample) for reading in readings):
        readings.append(usual)
    if error and not readings:
        raise error
    return readings


def _is_nothing_but_rows(sample: Sample) -> bool:
    """A short array may be of runs, each with its own rows."""
    table = sample.table
    is_streamed = table.unit == "line" and not isinstance(table, OneObject)
    return table.profile.is_log or is_streamed or (table.is_array and sample.size > MOST_NAMED)


def _have_the_same_rows(one: Sample, other: Sample) -> bool:
    return one.size == other.size and one.table.first_row() == other.table.first_row()


def _sheets_in(source: Source) -> list[Options]:
    if not source.magic.startswith((b"PK", b"\xd0\xcf")):
        return []
    from evalstats.inputs.spreadsheet import sheet_names

    return [{"sheet": name} for name in sheet_names(source) if name.isprintable()]
