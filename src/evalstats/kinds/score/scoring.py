"""The sums and metrics of one column of verdicts or numbers, or of several."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import VERDICTS, text_of
from evalstats.base.errors import InputError, suggestion
from evalstats.base.names import fits_pattern
from evalstats.base.numbers import number_or_text, numbers_of
from evalstats.base.wording import listed, quoted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.kinds.score import Score
from evalstats.kinds.score.columns import Numbers, ScoreColumn, Value, Verdicts
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.roles import USUAL_NAMES, Columns, LoggedScore, Purpose, Role, is_name_of_a_score
from evalstats.model.statuses import NO_ATTEMPT
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings


def _value(cell: Any) -> Value:
    value = cell if cell == NO_ATTEMPT else number_or_text(cell, takes_percent=True)
    # Only a word loses its wrapper: in a spreadsheet, (1) is minus one.
    return word if isinstance(value, str) and (word := unwrapped(value)) in VERDICTS and word.isalpha() else value


def _usual(grader: str) -> tuple[str, ...]:
    return tuple(name for name in USUAL_NAMES[grader] if grader in name)


class ColumnScorer(Scorer[Score]):
    def roles(self, columns: Columns) -> list[Role]:
        scores = self._score_roles(columns)
        if not self.kind.sampling:
            if self.kind.human:
                remedy = "If people graded a random sample of the rows, give --sampling random."
                raise InputError("--human needs --sampling, which says how the graded rows were chosen", remedy)
            return scores
        if scores[0].place:
            raise InputError("--sampling corrects one score", "Name the judge's column with a single --score COLUMN.")
        # A grade belongs to one system's reply, so it is an answer and no gold.
        human = Role(Purpose.ANSWER, "human", self.kind.human, usual_names=_usual("human"), is_verbatim=True)
        return [replace(scores[0], usual_names=("judge", *_usual("judge"))), human]

    def _score_roles(self, columns: Columns) -> list[Role]:
        picks = self.kind.score or tuple(columns.scores)
        sums = {pick: {str(pick): str(pick)} for pick in picks if columns.is_sum(pick)}
        found = {name: column for pick in picks for name, column in (sums.get(pick) or columns.picked(pick)).items()}
        # A pattern or a dict names its scores however many there are, so that a gate's name can't come and go.
        if len(found) > 1 or (found and not sums and columns.is_open_ended(picks[0])):
            return [Role(Purpose.ANSWER, name, column, option="score", place=1) for name, column in found.items()]
        return [Role(Purpose.ANSWER, "score", next(iter(found.values()), None))]

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        if self.kind.sampling:
            return lambda judge, human: (_value(judge), self._human_grade(human))
        return _value if len(columns) == 1 else lambda *cells: tuple(map(_value, cells))

    def _human_grade(self, cell: Any) -> Value:
        grade = None if cell == NO_ATTEMPT else _value(self.kind.reader.gold(cell).cell)
        if isinstance(grade, str) and grade not in VERDICTS:
            remedy = "Fix it, leave it blank if the row wasn't graded, or rename it with --map FROM=TO."
            raise InputError(f"the human's grade {quoted(text_of(cell))} is no verdict and no number", remedy)
        return grade

    def evidence_in(self, record: Any) -> list[int]:
        if self.kind.sampling:
            return [] if record[1] is None else [1]
        values = record if isinstance(record, tuple) else [record]
        return [place for place, value in enumerate(values) if value != NO_ATTEMPT]

    def records_of_numbers(self, cells: Mapping[Role, list[Any]]) -> Sequence[Hashable] | None:
        columns = list(takewhile(bool, map(numbers_of, cells.values())))
        if len(columns) < len(cells):
            return None
        return columns[0] if len(columns) == 1 else list(zip(*filter(None, columns), strict=True))

    def score(self, records: Records) -> Scorecard:
        if self.kind.sampling:
            return self._judged(records)
        # Each score's name in its metrics, and its column.
        named, *others = (
            {role.name if role.place else "": column for role, column in own.columns.items()} for own in records.inputs
        )
        if odd := sorted({name for other in others for name in other.keys() ^ named.keys()}):
            raise InputError(f"only some inputs have the score {listed(odd)}", "Name the shared ones with --score.")
        values = [records.values] if len(named) == 1 else list(zip(*records.values, strict=True))
        known = {name: _known_of([own[name] for own in (named, *others)], records) for name in named}
        if records.options.k and any(score.is_reduced for score in known.values()):
            cause = "--k needs each attempt's own score, and this log's tool made one score of an item's attempts"
            raise InputError(cause, "Add --score score, which has the attempts' own.")
        return _ColumnsCard(self.kind, named, known, values, records.counts)

    def _judged(self, records: Records) -> Scorecard:
        from evalstats.kinds.score.judged import JudgedCard

        columns = [[*own.columns.values()] for own in records.inputs]
        if any(judge == human for judge, human in columns):
            raise InputError("--score and --human name the same column", "Give --score the judge's column.")
        judged, graded = zip(*records.values, strict=True)
        human, known = (
            ScoreColumn("human", 0, graded, LoggedScore(), 0),
            _known_of([own[0] for own in columns], records),
        )
        if not known.direction and human.is_higher_better:
            known = known._replace(direction=1)
        options = self.kind
        if (
            not options.as_
            and not human.holds_only_verdicts
            and ScoreColumn("", 0, judged, known, 0).holds_only_verdicts
        ):
            # Beside a judge's verdicts, --range is of the people's numbers.
            options = replace(options, range=None)
        judge = _ColumnsCard(options, {"": columns[0][0]}, {"": known}, [judged], records.counts)
        return JudgedCard(judge, human, self.kind, records)


def _known_of(columns: Sequence[str], records: Records) -> LoggedScore:
    """Of one score, from its column in each input. A log speaks for the baseline or plain rows beside it too."""
    answers = (
        own.every_column.logged(column, records.options.filters)
        for own, column in zip(records.inputs, columns, strict=True)
    )
    if not (logged := [score for score in answers if score is not None]):
        return LoggedScore(direction=int(all(is_name_of_a_score(column.removesuffix("()")) for column in columns)))
    return logged[-1]._replace(
        is_number=any(score.is_number for score in logged),
        is_reduced=any(score.is_reduced for score in logged),
        direction=logged[-1].direction if len({score.direction for score in logged}) == 1 else 0,
    )


class _ColumnsCard(Scorecard):
    def __init__(
        self,
        options: Score,
        columns: Mapping[str, str],
        known: Mapping[str, LoggedScore],
        values: Sequence[Sequence[Value]],
        counts: Ints,
    ) -> None:
        super().__init__()
        said = dict.fromkeys(columns, options.higher_is_better - options.lower_is_better)
        said |= dict.fromkeys(_turned_around(options.lower, columns), -1)
        self._columns: list[Verdicts | Numbers] = []
        for place, (name, own) in enumerate(zip(columns, values, strict=True)):
            column = ScoreColumn(name, place, own, known[name], said[name])
            # Among several scores, bounds are for those that are numbers.
            is_number = options.as_ == "number" or (options.range is not None and len(columns) == 1)
            is_number |= known[name].is_number
            if options.as_ == "verdict" or (column.holds_only_verdicts and not is_number):
                self._columns.append(Verdicts(column, self.sums))
            else:
                self._columns.append(Numbers(column, self.sums, options, counts))
        types = {column.part.metric.part: column.read_as for column in self._columns}
        for name in ("range", "percentiles"):
            if getattr(options, name) and "number" not in types.values():
                raise InputError(
                    f"--{name} is for numbers, and the scores are verdicts", "Drop it, or use --as number."
                )
        self.parts = [column.part for column in self._columns]
        self.headline = [column.ratio.metric.name for column in self._columns]
        lower = [part.metric.part for part in self.parts if part.metric.direction < 0]
        self.settings = {"as": "+".join(dict.fromkeys(types.values())), "lower_is_better": len(lower) == len(columns)}
        optional = {
            "range": options.range,
            "percentiles": options.percentiles,
            "lower": lower if options.lower or len(lower) < len(columns) else None,
        }
        self.settings |= {name: list(value) for name, value in optional.items() if value}

    def measures(self, totals: Floats) -> Iterator[Measure]:
        for column in self._columns:
            yield from column.measures

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        numeric = [column for column in self._columns if isinstance(column, Numbers)]
        for column in numeric:
            column.refuse_strays(rows)
        return Description([note for column in numeric for note in column.notes(rows)])


def _turned_around(patterns: Sequence[str], columns: Mapping[str, str]) -> list[str]:
    """The names of the scores that --lower picks."""
    shown = {name or column.removesuffix("()"): name for name, column in columns.items()}
    for pattern in patterns:
        if not any(fits_pattern(text, pattern) for text in shown):
            raise InputError(
                f"--lower {pattern} is no score", f"{suggestion(pattern, shown)}The scores are {listed([*shown])}."
            )
    return [name for text, name in shown.items() if any(fits_pattern(text, pattern) for pattern in patterns)]


SCORER = ColumnScorer
