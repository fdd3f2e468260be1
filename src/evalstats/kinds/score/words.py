"""What a report says about checks and numbers."""

from evalstats.base.wording import quoted
from evalstats.layout.tables import shown
from evalstats.layout.words import GRADED_BY_PEOPLE, Words
from evalstats.model.metric import name_of
from evalstats.model.report import Report
from evalstats.model.results import System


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
