"""What a kind may say in a report. The defaults suit any kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalstats.base.wording import counted, listed, quoted
from evalstats.layout.blocks import Block, Cell, Header, Medium, TableBlock
from evalstats.layout.tables import baseline_names, count_cell, metric_table, shown
from evalstats.model.metric import Unit
from evalstats.model.report import Report
from evalstats.model.results import System

# Among a system's details, where its headline is a judge's score corrected by people: how many rows they graded.
GRADED_BY_PEOPLE = "graded_by_people"


def lead_in(system: System) -> str:
    """What stands between a count of rows and its score, which weights can make another share."""
    return "; weighted," if "weights" in system.details else ","


@dataclass(frozen=True)
class Failures:
    """How to put the counts in a system's `details["failures"]`."""

    plural: str
    phrases: Mapping[str, str]
    caption: str = ""
    # Whether the kind's `inspect` names each row's failure, so that the counts can link to their rows.
    has_links: bool = False


@dataclass(frozen=True)
class Words:
    # For a metric that counts items, what those items do: 16 of 20 "right".
    phrases: Mapping[str, str] = field(default_factory=dict)
    failures: Failures | None = None
    # What --why calls an item's score, where that is no metric of the report.
    item_score: str = "the mean score"
    item_score_unit: Unit = "number"

    def title(self, report: Report, name: str) -> str:
        """What a suite's summary and a history call a metric, where no other line says what it is of."""
        return name

    def subject(self, report: Report, name: str) -> str:
        """What a sentence calls a metric."""
        return name

    def sentence(self, report: Report, system: System, name: str) -> str:
        """One metric's answer."""
        return self.stated(report, system, name, self.phrases.get(name), self.subject(report, name))

    def stated(self, report: Report, system: System, name: str, phrase: str | None, subject: str) -> str:
        result, value = system.metrics[name], shown(report, system.metrics, name).with_interval()
        if phrase and result.count is not None:
            return f"{result.count:,} of {result.n:,} {phrase}{lead_in(system)} {value}."
        over = f" over {counted(result.n, 'item')}" if report._metrics[name].n_counts_items else ""
        return f"{subject} {value}{over}."

    def remarks(self, report: Report, system: System) -> list[str]:
        """What follows the headline's sentences."""
        baselines, name = baseline_names(report), report.headline[0]
        if name not in baselines:
            return []
        gets = shown(report, system.metrics, name).in_prose(system.metrics[baselines[name]].point_estimate)
        return [f"Always answering {quoted(system.details['baseline_label'])} would get {gets}."]

    def remarks_on_several(self, report: Report) -> list[str]:
        """What follows the verdict on two systems or more."""
        return []

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        """The evidence in the report on one system."""
        blocks: list[Block] = [metric_table(report, system)]
        if self.failures and any(system.details["failures"].values()):
            plural, phrases = self.failures.plural, self.failures.phrases
            rows: list[list[Cell]] = [
                [phrases[why], count_cell(count, "failure", why) if self.failures.has_links else f"{count:,}"]
                for why, count in system.details["failures"].items()
                if count
            ]
            columns = [Header(f"{plural} that"), Header("count", True)]
            invalid = system.rows.missing + system.rows.unmatched
            if invalid and report.settings["invalid"] == "wrong":
                rows.append(["are missing or unmatched", f"{invalid:,}"])
            blocks.append(TableBlock(f"Why {plural} fail", columns, rows, self.failures.caption))
        return blocks

    def examples_title(self, report: Report, system: System) -> str:
        """What the rows of `--mistakes` are."""
        return "Example mistakes"

    def signature(self, report: Report) -> list[str]:
        """What the last line says of the options that shaped the numbers."""
        return []

    def pictures(self, report: Report) -> list[Block]:
        """What a page has room to draw of all systems side by side."""
        return []


def paths_in_words(entries: Sequence[Mapping[str, Any]]) -> str:
    return listed([f"{quoted(entry['path'])} ({counted(entry['count'], 'row')})" for entry in entries])
