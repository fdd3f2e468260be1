"""A model's JSON, against gold JSON, a schema, or both."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.json_text import Parsed, parse_cell
from evalstats.base.wording import quoted
from evalstats.kinds.contract.kind import Description, GoldAndPred, Reading
from evalstats.kinds.contract.row_kind import (
    NO_GOLD,
    Mean,
    Outcome,
    Rate,
    RowKind,
    commonest,
    entry_rates,
    entry_statistics,
    names_after,
    totals_of,
)
from evalstats.kinds.structured.fields import LACKING, RIGHT, WRONG, FieldChecker, Findings, RecordingChecker
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Header, Medium, Paragraph, TableBlock
from evalstats.layout.numbers import UNIT_AXIS
from evalstats.layout.words import Words, paths_in_words
from evalstats.matching.values.equality import ABSENT, MatchingOptions, canonical_text
from evalstats.matching.values.meanings import Respelling, refuse_unknown_paths
from evalstats.matching.values.near_misses import near_miss, near_miss_notes
from evalstats.model.inspection import Inspection, count_name
from evalstats.model.notes import Note
from evalstats.model.options import COMMA_LIST, INPUT, Form, Option, flag, option, several
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.roles import Columns, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

if TYPE_CHECKING:
    from evalstats.kinds.structured.schemas import Schema

_EXACT = Rate("exact_match", "The share of answers in which every field of gold is right.", among="has_fields")
_COMPLIANCE = Rate("schema_compliance", "The share of answers that parse and satisfy the schema.")
_COMPOSITE = Mean(
    "composite_accuracy",
    "The mean share of an item's fields that are right.",
    among="has_fields",
    bounds=(0, 1),
    as_percent=True,
)
_PARSE_RATES = (
    Rate("parse_rate", "The share of answers that hold a JSON value."),
    Rate("strict_parse_rate", "The share of answers that are JSON as they stand, without fence or prose."),
)
_UNPARSED = "unparsed"
_AS_WRITTEN = (Respelling({}), Respelling({}))


def _gold_value(cell: Any) -> Any:
    parsed = parse_cell(cell)
    if not (parsed and parsed.is_strict) and (printed := container_in(cell)) is not None:
        parsed = parse_cell(printed)
    if parsed is None:
        raise InputError(f"gold is not JSON: {quoted(text_of(cell))}", "Fix it, or score plain labels with classify.")
    return parsed.value


def _lists_and_keys(value: Any, _: Option) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{path}={key}" if key else str(path) for path, key in value.items())
    return tuple(map(str, several(value)))


@dataclass(frozen=True, kw_only=True)
class Structured(MatchingOptions, GoldAndPred, RowKind):
    """Score a model's JSON against gold JSON, a schema (a path, a dict or a Pydantic class), or both.

    >>> from evalstats import structured
    >>> structured([{"pred": 'Here it is: {"age": 3}'}], schema={"required": ["age"]}).headline
    ['schema_compliance']
    """

    examples = ("outputs.jsonl --schema order.schema.json", "invoices.jsonl --match items=sku --compare day=date")

    unmatched_means = "no single complete JSON value"

    schema: Any = option("A JSON Schema, in JSON or YAML; gold is then optional.", "FILE", INPUT)
    fields: tuple[str, ...] | None = option(
        "Score only these dotted paths; otherwise gold's leaves.", "A,B.C", COMMA_LIST
    )
    match: tuple[str, ...] = option(
        "Score a list entry by entry, paired by KEY or else as fits best; $ is a list at the top. Repeatable.",
        "PATH[=KEY]",
        Form(_lists_and_keys, is_repeatable=True),
    )
    no_extra: bool = flag("A key that gold lacks makes the answer wrong.")
    no_formats: bool = flag("Don't check formats such as date-time.")

    @cached_property
    def _schema(self) -> "Schema | None":
        if self.schema is None and self.no_formats:
            raise InputError("--no-formats needs a schema", "Give --schema FILE, or leave it out.")
        if self.schema is None:
            return None
        from evalstats.kinds.structured.schemas import Schema

        return Schema(self.schema, check_formats=not self.no_formats)

    @cached_property
    def _checker(self) -> FieldChecker:
        return FieldChecker(self.matching, self.fields, self.match, self.no_extra)

    @property
    def reading(self) -> Reading:
        files = self._schema.files if self._schema else ()
        return Reading(cells_may_be_objects=True, rows_may_be_records=True, files=files)

    @property
    def notes(self) -> list[Note]:
        return list(self._schema.notes) if self._schema else []

    @property
    def settings(self) -> dict[str, Any]:
        given = {"schema": self._schema and self._schema.name, "fields": self._checker.picks, **vars(self.matching)}
        given |= {"match": list(self.match), "compare": self.ways, "no_extra": self.no_extra}
        return {name: value for name, value in given.items() if value}

    def roles(self, columns: Columns) -> list[Role]:
        return self.gold_and_pred(needs_gold=self.fields is not None or self.settings.keys() != {"schema"})

    def gold_key(self, cell: Any) -> str | None:
        return None if is_missing(cell) else canonical_text(_gold_value(cell))

    def _examined(self, gold: Any, pred: Any) -> tuple[Parsed | None, Findings, Respelling, Respelling]:
        expected = _gold_value(gold) if isinstance(gold, str) else gold
        of_schema = self._schema.expected_type if self._schema else None
        kind = type(expected) if isinstance(expected, dict | list) else of_schema
        parsed = None if is_missing(pred) else parse_cell(pred, kind)
        in_gold, in_answer = (Respelling(self.ways), Respelling(self.ways)) if self.ways else _AS_WRITTEN
        if gold is NO_GOLD:
            return parsed, Findings(), in_gold, in_answer
        found = self._checker.findings(in_gold.of(expected), in_answer.of(parsed.value) if parsed else ABSENT)
        if found.failures or not found.fields:
            # NaN matches nothing, so gold needs checking for it only now.
            _gold_value(gold)
        return parsed, found, in_gold, in_answer

    def _violations(self, parsed: Parsed | None) -> tuple[tuple[str, str], ...]:
        return self._schema.violations(parsed.value) if self._schema and parsed else ()

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if is_missing(gold):
            return Outcome(UNASKED)
        parsed, found, in_gold, in_answer = self._examined(gold, pred)
        counts = self._of_fields(found, is_parsed=parsed is not None)
        marks: list[Any] = [("compared", path) for path in in_gold.met]
        if parsed is None:
            return Outcome(MISSING if is_missing(pred) else UNMATCHED, counts | dict.fromkeys(marks, 1))
        violations = self._violations(parsed)
        marks += [
            *(("violation", violation) for violation in violations),
            *(("invented", path) for path in found.invented),
        ]
        if found.failures:
            marks.append(("near miss", near_miss(self.matching, found.failures, in_gold, in_answer)))
        counts |= {_EXACT.name: found.share == 1, _COMPOSITE.name: found.share, _COMPLIANCE.name: not violations}
        counts |= {"parse_rate": 1, "strict_parse_rate": parsed.is_strict}
        return Outcome(ANSWERED, counts | dict.fromkeys(marks, 1))

    def _of_fields(self, found: Findings, is_parsed: bool) -> dict[Any, float]:
        counts: dict[Any, float] = {"has_fields": bool(found.fields)}
        for path, outcome in found.fields:
            outcome, asked, right = outcome if is_parsed else _UNPARSED, ("asked", path), (RIGHT, path)
            if self._checker.keys and self._checker.is_of_entries(path):
                counts[asked], counts[right] = counts.get(asked, 0) + 1, counts.get(right, 0) + (outcome == RIGHT)
            else:
                # A key with a dot can share its path with a nested one, and then both must be right.
                counts[asked], counts[right] = 1, counts.get(right, 1) * (outcome == RIGHT)
            if outcome != RIGHT:
                counts[outcome, path] = counts.get((outcome, path), 0) + 1
        for entries in found.lists:
            counts |= {name: counts.get(name, 0) + count for name, count in entry_statistics(*entries).items()}
        return counts

    def metrics_of(self, statistics: Collection[Any]) -> list[Mean]:
        paths = sorted(names_after(statistics, "asked"))
        self._checker.refuse_unknown_paths(paths, names_after(statistics, "right entries"))
        refuse_unknown_paths(self.ways, names_after(statistics, "compared"))
        return [
            *([_EXACT] if paths or not self._schema else []),
            *([_COMPLIANCE] if self._schema else []),
            *([_COMPOSITE] if paths else []),
            *_PARSE_RATES,
            *(rate for path in self._checker.keys for rate in entry_rates(path, f"{{}}[{path}]", "entries")),
            *map(self._field_rate, paths),
        ]

    def _field_rate(self, path: str) -> Rate:
        noun = "entries" if self._checker.is_of_entries(path) else "items"
        meaning = f"Of the {noun} whose gold has this field, the share that have it right."
        rate = Rate(f"field[{path}]", meaning, of=(RIGHT, path), is_detail=True)
        return replace(rate, per=("asked", path)) if noun == "entries" else replace(rate, among=("asked", path))

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        parsed, found, *_ = self._examined(gold, pred)
        fields = dict.fromkeys(found.fields if parsed else ())
        return {
            "parsed": parsed is not None,
            "wrong": [path for path, outcome in fields if outcome == WRONG],
            "absent": [path for path, outcome in fields if outcome == LACKING],
            "invented": list(dict.fromkeys(found.invented)),
            "violations": [f"{path}: {rule}" for path, rule in self._violations(parsed)],
            **({"missing": found.missing, "extra": found.extra} if self._checker.keys else {}),
        }

    def inspection_of(self, gold: Any, pred: Any) -> Inspection:
        if is_missing(gold):
            return Inspection()
        parsed, found, in_gold, in_answer = self._examined(gold, pred)
        counts = Counter[str]()
        for path, outcome in found.fields:
            if outcome != RIGHT:
                counts[count_name(outcome if parsed else _UNPARSED, path)] += 1
        if parsed is None:
            return Inspection(counts=counts)
        violations = self._violations(parsed)
        counts.update({count_name("violation", path, rule) for path, rule in violations})
        remarks = [f"It breaks the schema at {path} ({rule})." for path, rule in violations]
        if gold is NO_GOLD:
            return Inspection(read=None if parsed.is_strict else parsed.value, remarks=remarks, counts=counts)
        if found.invented and not self.no_extra:
            remarks.append(f"Keys that gold lacks, which cost nothing: {', '.join(dict.fromkeys(found.invented))}.")
        checker = RecordingChecker(self.matching, self.fields, self.match, self.no_extra)
        expected = _gold_value(gold) if isinstance(gold, str) else gold
        compared = checker.compared(in_gold.of(expected), in_answer.of(parsed.value))
        return Inspection(compared, remarks=remarks, counts=counts)

    def describe(self, totals: Counter[Any]) -> Description:
        failures, paths = (WRONG, LACKING, _UNPARSED), sorted(names_after(totals, "asked"))
        details = {
            "fields": {path: {outcome: totals[outcome, path] for outcome in failures} for path in paths},
            "violations": [
                {"path": path, "rule": rule, "count": n} for (path, rule), n in commonest(totals, "violation")
            ],
            "invented": [{"path": path, "count": n} for path, n in commonest(totals, "invented")],
        }
        return Description(near_miss_notes(totals_of(totals, "near miss"), self.ways), details)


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
