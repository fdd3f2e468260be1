"""Checks that pass or fail, and numbers."""

from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.base.wording import quoted
from evalstats.kinds.contract.kind import Kind, Reading, check_range
from evalstats.layout.tables import shown
from evalstats.layout.words import GRADED_BY_PEOPLE, Words
from evalstats.matching.replies.options import AbstainOptions
from evalstats.model.metric import name_of
from evalstats.model.options import COMMA_LIST, SEVERAL, TWO_NUMBERS, Form, Option, column, flag, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import System


def _percentiles(value: Any, declared: Option) -> tuple[float, ...]:
    texts = COMMA_LIST.read(value, declared)
    numbers = [number_of(text.removeprefix("p")) or 0.0 for text in texts]
    if not numbers or not all(0 < number < 100 for number in numbers):
        cause = f"--percentiles {','.join(texts)} is not a list of numbers between 0 and 100"
        raise InputError(cause, "Write it as 50,95.")
    return tuple(sorted(set(numbers)))


@dataclass(frozen=True, kw_only=True)
class Score(AbstainOptions, Kind):
    """The pass rate of checks, or the mean of numbers. `as_` is the command's --as.

    `score` may also be a function of a row that returns a verdict, a number or a dict of them.

    >>> from evalstats import score
    >>> rows = [{"reply": "Yes."}, {"reply": "Well, it depends."}]
    >>> score(rows, score=lambda row: len(row["reply"]) < 10).metrics["pass_rate"].count
    1
    """

    examples = ("checks.jsonl --by topic --fail-under 0.8", "old.csv new.csv --score ok --cost ms --why")

    score: tuple[Any, ...] = column(
        "A verdict, a list of verdicts (attempts), or a number; repeatable, or a pattern with *.", SEVERAL
    )
    as_: str | None = option(
        "Read the column as verdict or number, whatever it holds.", "TYPE", one_of("verdict", "number")
    )
    range: tuple[float, ...] | None = option(
        "The bounds of the numbers, for a safer interval.", "LOW HIGH", TWO_NUMBERS
    )
    lower_is_better: bool = flag("Lower is better for every score, as for a time or a cost.")
    higher_is_better: bool = flag("Higher is better. Needed where neither the name, the cells nor the log say so.")
    lower: tuple[str, ...] = column("Lower is better for this score; repeatable, or a pattern.", SEVERAL)
    percentiles: tuple[float, ...] | None = option(
        "Also report these percentiles of numbers.", "50,95", Form(_percentiles)
    )
    human: str | None = column("With --sampling: a person's grade, blank where only the judge graded.")
    sampling: str | None = option(
        "Correct a judge's score by people's grades, given how those rows were chosen: random or by-judge.",
        "HOW",
        one_of("random", "by-judge"),
    )

    def __post_init__(self) -> None:
        if self.lower_is_better and self.higher_is_better:
            raise InputError(
                "--lower-is-better and --higher-is-better contradict each other",
                "Turn single scores around with --lower COLUMN.",
            )
        check_range(self.range, "0 10")
        for name in ("range", "percentiles"):
            if getattr(self, name) is not None and self.as_ == "verdict":
                raise InputError(f"--{name} is for numbers, not verdicts", "Drop it, or use --as number.")

    @property
    def reading(self) -> Reading:
        functions = [pick for pick in self.score if callable(pick)]
        return Reading(lists_are_attempts=True, functions=functions, has_ratings=bool(self.sampling))


class ScoreWords(Words):
    def subject(self, report: Report, name: str) -> str:
        if report._metrics[name].part or name.startswith("corrected_"):
            return name
        return f"{name} of {report.settings['columns']['score']}"

    def sentence(self, report: Report, system: System, name: str) -> str:
        metric = report._metrics[name]
        column = metric.part or report.settings["columns"]["score"]
        phrase = f"pass {quoted(column)}" if name == name_of("pass_rate", metric.part) else None
        sentence = self.stated(report, system, name, phrase, self.subject(report, name))
        return f"{sentence} Lower is better." if metric.direction < 0 else sentence

    def remarks(self, report: Report, system: System) -> list[str]:
        if GRADED_BY_PEOPLE not in system.details:
            return super().remarks(report, system)
        alone = shown(report, system.metrics, _judges_own(report))
        return [f"{_graded(report)} The judge alone would say {alone.in_prose(alone.result.point_estimate)}."]

    def remarks_on_several(self, report: Report) -> list[str]:
        if GRADED_BY_PEOPLE not in report.systems[0].details:
            return []
        say = _on_a_pair(report) if len(report.systems) == 2 else _on_the_leader(report)
        return [f"{_graded(report)} {say}".strip()]

    def examples_title(self, report: Report, system: System) -> str:
        is_judged = GRADED_BY_PEOPLE in system.details
        return "Example mistakes, by the judge" if is_judged else super().examples_title(report, system)


def _judges_own(report: Report) -> str:
    return "pass_rate" if "pass_rate" in report._metrics else "mean"


def _graded(report: Report) -> str:
    def span(counts: list[int]) -> str:
        return " to ".join(dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts))))

    graded = span([system.details[GRADED_BY_PEOPLE] for system in report.systems])
    items = span([system.rows.scored for system in report.systems])
    return f"People graded {graded} of {items} items{' for each system' if len(report.systems) > 1 else ''}."


def _on_a_pair(report: Report) -> str:
    pair, name = report.comparisons[0], _judges_own(report)
    result, alone = pair.metrics[name], shown(report, pair.metrics, name)
    is_unpaired = pair.paired and pair.metrics[report.headline[0]].method == "square-and-add"
    start = "Few are the same items, so the difference is unpaired and less sure. " if is_unpaired else ""
    if result.point_estimate is None:
        return start
    say = f"{pair.second} is {result.verdict}" if result.is_clear else "there is no clear change"
    return f"{start}The judge alone would say {say}: {alone.in_prose(result.first)} → {alone.in_prose(result.second)}."


def _on_the_leader(report: Report) -> str:
    name = _judges_own(report)
    metric = report._metrics[name]
    values = {system.name: system.metrics[name].point_estimate for system in report.systems}
    known = {system: metric.sign * value for system, value in values.items() if value is not None}
    best = next(system for system in report.systems if known.get(system.name) == max(known.values()))
    value = shown(report, best.metrics, name).in_prose(values[best.name])
    return f"The judge alone would put {best.name} first, with {value}."


WORDS = ScoreWords()
