"""The credible commands for one choice of where the rows are, each with the report that it gave."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

from evalstats.base.cells import container_in
from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.finding import candidates
from evalstats.dataset.reshape.keyed import KeyedTable
from evalstats.inputs.source import is_path
from evalstats.inputs.table import OneObject
from evalstats.model.report import Report
from evalstats.model.roles import Purpose, Role
from evalstats.suggest import names
from evalstats.suggest.answers import Sides, comparisons, extractions, has_prose, scores_next_to_nothing, sides_in
from evalstats.suggest.document import Figure
from evalstats.suggest.grades import Grade, Likelihood, grades_in, score_options
from evalstats.suggest.items import Items, costs_in
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Command, Options, Run, report_of


class Basis(IntEnum):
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
    basis: Basis
    proposer: "Proposer"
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
    # Some scores are below 0 at their best, as a log-likelihood is.
    return any(values.get(name, 0) > floor or values.get(name, 0) < 0 for name, floor in floors.items())


class Proposer:
    """There is a sample of each input, and the first one's columns are gone by."""

    def __init__(
        self, inputs: Mapping[str, Any], given: Options, samples: Sequence[Sample], figures: Sequence[Figure], run: Run
    ) -> None:
        self._inputs, self._given, self._figures, self._run = inputs, given, figures, run
        self._samples, self.sample, self.rows = samples, samples[0], given.get("rows") or ""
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

    @cached_property
    def has_prose(self) -> bool:
        sides = self.sides
        return bool(sides.gold and sides.answers) and any(has_prose(sample, sides) for sample in self._samples)

    @property
    def is_summary(self) -> bool:
        return self.items.is_summary or (isinstance(self.sample.table, OneObject) and not self.sides.gold)

    def suggestions(self) -> Iterator[Suggestion]:
        if self.is_summary or self.items.has_a_list_for_each_column:
            return
        for kind, choices in self._own_kinds():
            if (found := self._tried(kind, choices, Basis.OWN_COLUMNS)) and self._has_own_columns(found.report):
                yield found
        # Under an id, a list of verdicts is that item's attempts.
        checklist = None if isinstance(self.sample.table, KeyedTable) else self._tried("checklist", [{}], Basis.GRADE)
        yield from self._of_grades(checklist.report.settings["columns"]["checks"] if checklist else None)
        yield from filter(None, [checklist])
        yield from self._of_gold()

    def raise_refusal(self) -> None:
        """Where nothing works: runs the likeliest command, whose error says more than what the file seems to lack."""
        if self.is_summary or not (likeliest := self._likeliest()):
            return
        kind, choice = likeliest
        rows = next(self.items.options(self._other_items), {})
        self._run(kind, self._heads or self._inputs, {**rows, **self._given, **choice, **self._gold_of_heads})

    def _likeliest(self) -> tuple[str, Options] | None:
        graded = [] if self._given.get("gold_file") else [grade.path for grade in self._grades()]
        if graded:
            return "score", {"score": graded[:1]}
        if way := next(comparisons(self.sample, self.sides), None):
            kind, choices = way
            return None if self.has_prose else (kind, choices[0])
        # Named as a grade, but with values that can't be read as one.
        for path in [] if self._given.get("gold_file") else self.sample.columns:
            if names.ends_in(path, names.OVERALL) and not names.is_bookkeeping(path) and path != self.sides.gold:
                return "score", {"score": [path]}
        return None

    def _own_kinds(self) -> Iterator[tuple[str, list[Options]]]:
        columns = self.sample.columns
        if any(names.has(path, {"judge", "human"}) for path in columns) or self._given.get("gold_file"):
            yield "judge", [{}]
        yield "prefer", [{}, {"repeats": True}, {"no_id": True}]
        if any(names.has(path, {"rater", "annotator"}) for path in columns):
            yield "raters", [{}, {"level": "ordinal"}]
        if self.sample.table.profile.is_plain_text and self._given.get("gold_file"):
            yield "rank", [{}]

    def _has_own_columns(self, report: Report) -> bool:
        """`judge` would also take gold and a prediction, and `prefer` a multiple choice of A or B."""
        columns = report.settings["columns"]
        if report.command == "judge":
            judges_labels = names.has(columns.get("judge", ""), {"judge"}) and not self.sides.answers
            return names.has(columns.get("human", ""), {"human"}) or judges_labels
        return report.command != "prefer" or "first" in columns or not self.sides.gold

    def _of_grades(self, checks: str | None) -> Iterator[Suggestion]:
        # `score` takes no gold.
        if self._given.get("gold_file"):
            return
        profile = self.sample.table.profile
        if profile.scores or "score" in profile.defaults:
            wanted = [name for name in profile.scores if not names.is_cost(name)]
            choices = [{"score": wanted}, {}] if 0 < len(wanted) < len(profile.scores) else [{}]
            if found := self._tried("score", choices, Basis.GRADE):
                yield found
                return
        # A checklist reports its own criteria, but ratings under `scores` are as likely meant one by one.
        inside = (f"{checks}.", f"{checks}[") if checks and not names.has(checks, {"scores"}) else ()
        grades = [grade for grade in self._grades() if not grade.path.startswith(inside)]
        ways = list(score_options(self.sample, grades))
        if len(self._inputs) > 1:
            # The files are then the systems.
            ways.sort(key=lambda choices: "wide" in choices[0])
        for choices in ways:
            is_guess = grades[0].likelihood is Likelihood.UNNAMED and not grades[0].is_stated
            stated = next((grade for grade in grades if grade.is_stated), None)
            if found := self._tried("score", choices, Basis.GUESS if is_guess else Basis.GRADE, stated):
                yield found

    def _grades(self) -> list[Grade]:
        sides, taken = self.sides, list(self.items.systems)
        # Beside the true class, a score is the model's confidence.
        if sides.has_labels and sides.probability:
            taken.append(sides.probability)
        return grades_in(self.sample, self._figures, [*taken, *filter(None, [sides.gold])])

    def _of_gold(self) -> Iterator[Suggestion]:
        names_calls = any(names.has(path, {"calls", "tools", "arguments"}) for path in self.sample.columns)
        has_calls = names_calls or any(container_in(cell) for cell in self.sides.gold_cells)
        # Tool calls would also pass for objects or sets.
        answers: list[Options] = [{"pred": path} for path in self.sides.answers[:1]]
        if has_calls and (found := self._tried("tools", [{}, *answers], Basis.GOLD)):
            yield found
            return
        ways = list(comparisons(self.sample, self.sides))
        if not ways:
            # These kinds have names of their own for their columns, and `structured` needs none beside a gold file.
            kinds = ["rank", "tags", "sets", *(["classify", "answers"] if self.sample.table.profile.defaults else [])]
            ways = [(kind, [{}]) for kind in kinds]
            if self._given.get("gold_file"):
                keys = [path for path in self.sample.columns if len(self.sample.distinct(path)) == self.sample.size]
                ids: list[Options] = [{}] if candidates(ID, keys) else [{"id": key} for key in keys[:1]]
                ways += [("structured", ids), ("text", [{}])]
        is_extracted = False
        for kind, choices in ways:
            # It would only say again what `classify` did.
            if kind == "answers" and is_extracted:
                continue
            found = self._tried(kind, choices, Basis.GOLD)
            is_doubtful = kind in ("classify", "answers") and (not found or scores_next_to_nothing(found.report))
            if is_doubtful and self.has_prose:
                # Matching whole replies would measure how much a system talks.
                ways_out = extractions(self._gold_sample or self.sample, self.sides)
                found = self._tried(kind, [choice | way for way in ways_out for choice in choices], Basis.GOLD)
                is_extracted = found is not None
            if found:
                yield found

    def _tried(
        self, kind: str, choices: Sequence[Options], basis: Basis, stated: Grade | None = None
    ) -> Suggestion | None:
        """The first of the choices that works."""
        for choice in choices:
            for rows in self.items.options(self._other_items):
                command = Command(kind, self._inputs, {**rows, **self._given, **self._without_usual(choice)})
                if report := self._report_of(command):
                    command, report = self._with_costs(command, report)
                    return Suggestion(command, report, basis, self, self._reproduced(report, stated))
        return None

    def _report_of(self, command: Command) -> Report | None:
        return report_of(command.with_options(self._gold_of_heads), self._run, self._heads)

    @cached_property
    def _gold_of_heads(self) -> Options:
        """Gold for the rows that are tried and no others, which would count as missing."""
        if self.is_whole or not self._gold_sample:
            return {}
        positions = Items(self._gold_sample).rows_matching(self.items)
        return {"gold_file": self._gold_sample.part(positions)} if positions else {}

    @cached_property
    def _heads(self) -> dict[str, Any] | None:
        if self.is_whole and not self.sample.is_slow_to_open:
            return None
        positions = [self.items.first_rows]
        positions += [other.rows_matching(self.items) or other.first_rows for other in self._other_items]
        return {
            name: sample.part(rows) for name, sample, rows in zip(self._inputs, self._samples, positions, strict=True)
        }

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
