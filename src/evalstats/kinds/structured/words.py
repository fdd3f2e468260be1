"""What a report says about JSON answers."""

from evalstats.layout import tables
from evalstats.layout.blocks import Block, Header, Medium, Paragraph, TableBlock
from evalstats.layout.numbers import UNIT_AXIS
from evalstats.layout.words import Words, paths_in_words
from evalstats.model.report import Report
from evalstats.model.results import System


class JsonWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        others = [name for name in self.phrases if name in system.metrics and name not in report.headline]
        return [self.sentence(report, system, name) for name in others]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        metrics, details = system.metrics, system.details
        blocks: list[Block] = [tables.metric_table(report, system)]
        results = {path: metrics[f"field[{path}]"] for path in details["fields"] if metrics[f"field[{path}]"].n}
        if results:
            shown, caption = tables.first_few(
                sorted(results, key=lambda p: results[p].point_estimate or 0), medium, "weakest", "fields"
            )
            why = [
                name
                for name in ("wrong", "absent", "unparsed")
                if name != "unparsed" or metrics["parse_rate"].point_estimate != 1
            ]
            columns = [
                Header("field"),
                *tables.result_columns(report, [*results.values()]),
                *(Header(name, True) for name in why),
            ]
            rows = [
                [
                    path,
                    *tables.result_cells(tables.shown(report, metrics, f"field[{path}]")),
                    *(tables.count_cell(details["fields"][path][name], name, path) for name in why),
                    UNIT_AXIS.plot(results[path]),
                ]
                for path in shown
            ]
            caption += " $ is the whole value, where gold is no object." if "$" in shown else ""
            blocks.append(TableBlock("Fields, weakest first", [*columns, UNIT_AXIS.column], rows, caption.strip()))
        if details["violations"]:
            broken, caption = tables.first_few(details["violations"], medium, "commonest", "violations")
            rows = [
                [path, rule, tables.count_cell(count, "violation", path, rule)]
                for path, rule, count in ((entry["path"], entry["rule"], entry["count"]) for entry in broken)
            ]
            blocks.append(
                TableBlock("Schema violations", [Header("path"), Header("rule"), Header("rows", True)], rows, caption)
            )
        if details["invented"]:
            keys = paths_in_words(details["invented"])
            cost = "count as wrong" if report.settings.get("no_extra") else "cost nothing here"
            blocks.append(Paragraph(f"Invented keys, which gold lacks and which {cost}: {keys}."))
        return blocks


WORDS = JsonWords(
    {"exact_match": "have all of gold's fields right", "schema_compliance": "satisfy the schema", "parse_rate": "parse"}
)
