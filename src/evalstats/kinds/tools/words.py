"""What a report says about tool calls."""

from evalstats.kinds.tools import FAILURES
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Header, Medium, Paragraph, TableBlock
from evalstats.layout.words import Failures, Words, paths_in_words
from evalstats.model.inspection import count_name
from evalstats.model.report import Report
from evalstats.model.results import System

_NO_TOOL = "(no call)"
_OF_TOOLS = "The share of gold's calls that were made with every argument right."
_OF_ARGUMENTS = "The share of gold's calls that were made with this argument right."


class CallWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        names = ("exact_match", "name_match", "forbidden_rate")
        others = [name for name in names if name in system.metrics and name not in report.headline]
        return [self.sentence(report, system, name) for name in others]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        blocks, details = super().blocks(report, system, medium), system.details
        blocks += _weakest(report, system, medium, "recall[", "tool", _OF_TOOLS)
        blocks += _weakest(report, system, medium, "field[", "argument", _OF_ARGUMENTS)
        if details["taken_for"]:
            shown, caption = tables.first_few(details["taken_for"], medium.with_rows_over(4), "commonest", "mix-ups")
            rows = [[pair["gold"] or _NO_TOOL, pair["pred"] or _NO_TOOL, f"{pair['count']:,}"] for pair in shown]
            columns = [Header("gold"), Header("called"), Header("calls", True)]
            blocks.append(TableBlock("Wrong, missed and unwanted tools", columns, rows, caption))
        if details["invented"]:
            names = paths_in_words(details["invented"])
            blocks.append(Paragraph(f"Invented arguments, which make a call wrong: {names}."))
        return blocks


def _weakest(report: Report, system: System, medium: Medium, start: str, noun: str, meaning: str) -> list[Block]:
    results = {name: result for name, result in system.metrics.items() if name.startswith(start)}
    title = f"{noun.capitalize()}s"
    return tables.weakest_table(
        report, results, medium, title, noun, meaning, lambda name: {"counted": count_name(noun, name)}
    )


WORDS = CallWords(
    {
        "exact_match": "make exactly the right calls",
        "name_match": "call the right tools",
        "forbidden_rate": "call a forbidden tool or can't be read",
        "call_precision": "calls are right",
        "call_recall": "calls of gold were made",
    },
    Failures("answers", FAILURES, "--mistakes FILE lists the missing and extra calls.", has_links=True),
)
