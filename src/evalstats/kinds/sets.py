"""A gold and a predicted result set, such as the rows of a SQL query."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of, with_leaves
from evalstats.base.errors import InputError
from evalstats.base.json_text import parse_cell
from evalstats.base.wording import counted, quoted
from evalstats.kinds.contract.kind import Description, GoldAndPred, Reading
from evalstats.kinds.contract.row_kind import Outcome, Rate, RowKind
from evalstats.layout.words import Failures, Words
from evalstats.matching.values.equality import Matching, canonical_text, tolerance_option
from evalstats.model.notes import Code
from evalstats.model.options import flag
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_STARTS_A_LINE = re.compile(r"^[ \t]*+[\[{`]", re.MULTILINE)
FAILURES = {
    "missing_rows": "only lack rows",
    "extra_rows": "only have extra rows",
    "missing_and_extra_rows": "lack rows and have extra ones",
    "column_names": "differ only in column names",
    "order": "differ only in order",
}


def _without_nan(value: Any) -> Any:
    """pandas writes SQL's NULL as NaN."""
    return with_leaves(value, lambda leaf: None if leaf != leaf else leaf)


def _rows_in(cell: Any) -> list[Any] | None:
    """The rows as objects or arrays; None when the cell holds no result set."""
    if (whole := container_in(cell)) is not None:
        value = _without_nan(whole) if whole is cell or "NaN" in cell else whole
    elif isinstance(cell, str):
        # Only a value or a fence that starts a line: "rows[0] is out of range" is an error, not a result set.
        start = _STARTS_A_LINE.search(cell)
        cell = cell[start.start() :] if start else ""
        expected = dict if '"columns"' in cell and '"data"' in cell else list
        parsed = parse_cell(cell, expected) or ("NaN" in cell and parse_cell(_nan_as_null(cell)))
        value = parsed.value if parsed else None
    else:
        value = None
    if isinstance(value, dict) and isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = _distinct_names(value["columns"])
        if not all(isinstance(row, list) and len(row) == len(names) for row in value["data"]):
            return None
        return [dict(zip(names, row, strict=True)) for row in value["data"]]
    return [row if isinstance(row, dict | list) else [row] for row in value] if isinstance(value, list) else None


def _nan_as_null(text: str) -> str:
    try:
        return json.dumps(_without_nan(json.loads(text)))
    except (ValueError, RecursionError):
        return text


def _distinct_names(columns: list[Any]) -> list[str]:
    """A query may give two columns one name, and both still count."""
    names: dict[str, None] = {}
    for name in map(text_of, columns):
        while name in names:
            name += "'"
        names[name] = None
    return list(names)


def _may_differ_in_names(expected: list[Any], given: list[Any]) -> bool:
    """Values under each other's names also match by position, but they are wrong."""
    if isinstance(expected[0], dict) and isinstance(given[0], dict):
        return expected[0].keys() != given[0].keys()
    return any(isinstance(row, dict) for row in expected + given)


def _by_position(rows: list[Any]) -> list[Any]:
    return [list(row.values()) if isinstance(row, dict) else row for row in rows]


@dataclass(frozen=True, kw_only=True)
class Sets(GoldAndPred, RowKind):
    """Score result sets, such as the rows of SQL queries, whatever their order.

    >>> from evalstats import sets
    >>> [(wrong["missing"], wrong["extra"]) for wrong in sets([{"gold": [[1], [2]], "pred": [[2]]}]).mistakes()]
    [([[1]], [])]
    """

    examples = ("queries.jsonl --mistakes -", "queries.jsonl --ignore-names --tolerance 0.01")

    unmatched_means = "not a result set"

    duplicates: bool = flag("How often a row occurs must match too.")
    ordered: bool = flag("The order of the rows must match too, as for ORDER BY.")
    ignore_names: bool = flag("Compare columns by position.")
    tolerance: float = tolerance_option()

    @cached_property
    def _matching(self) -> Matching:
        return Matching(tolerance=self.tolerance)

    def _rows(self, cell: Any) -> list[Any] | None:
        rows = _rows_in(cell)
        return _by_position(rows) if rows and self.ignore_names else rows

    def _gold_rows(self, cell: Any) -> list[Any]:
        rows = self._rows(cell)
        if rows is None:
            remedy = 'Give a JSON list of rows, or {"columns": […], "data": […]}.'
            raise InputError(f"gold is not a result set: {quoted(text_of(cell))}", remedy)
        return rows

    @property
    def reading(self) -> Reading:
        return Reading(cells_may_be_objects=True, keeps_nulls=True)

    def metrics_of(self, statistics: Collection[Any]) -> list[Rate]:
        return [Rate("set_match", "The share of result sets that hold gold's rows and no others.")]

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if is_missing(gold):
            return Outcome(UNASKED)
        expected, given = self._gold_rows(gold), self._rows(pred)
        if given is None:
            return Outcome(MISSING if is_missing(pred) else UNMATCHED)
        if self._are_alike(expected, given):
            return Outcome(ANSWERED, {"set_match": 1, "empty": not expected})
        leftovers = self._matching.leftovers
        missing, extra = leftovers(expected, given, self.duplicates)
        if not missing and not extra:
            return self._same_rows(expected, given)
        if expected and given and not self.ignore_names and _may_differ_in_names(expected, given):
            unnamed = _by_position(expected), _by_position(given)
            if not any(leftovers(*unnamed, self.duplicates)) and (not self.ordered or self._are_in_order(*unnamed)):
                return Outcome(ANSWERED, {"column_names": 1})
        if missing and extra:
            return Outcome(ANSWERED, {"missing_and_extra_rows": 1})
        return Outcome(ANSWERED, {"missing_rows" if missing else "extra_rows": 1})

    def _are_alike(self, expected: list[Any], given: list[Any]) -> bool:
        return len(expected) == len(given) and all(map(self._matching.same, expected, given))

    def _are_in_order(self, expected: list[Any], given: list[Any]) -> bool:
        if self._are_alike(expected, given):
            return True
        return not self.duplicates and self._are_alike(self._without_runs(expected), self._without_runs(given))

    def _without_runs(self, rows: list[Any]) -> list[Any]:
        kept = rows[:1]
        for row in rows:
            if not self._matching.same(kept[-1], row):
                kept.append(row)
        return kept

    def _same_rows(self, expected: list[Any], given: list[Any]) -> Outcome:
        """For two sets that have the same rows, but not row for row."""
        if self.ordered:
            is_in_order = self._are_in_order(expected, given)
            return Outcome(ANSWERED, {"set_match": 1, "duplicates": 1} if is_in_order else {"order": 1})
        is_as_often = self.duplicates or (
            len(expected) == len(given) and not any(self._matching.leftovers(expected, given, one_to_one=True))
        )
        return Outcome(ANSWERED, {"set_match": 1, "duplicates": not is_as_often})

    def gold_key(self, cell: Any) -> str | None:
        if is_missing(cell):
            return None
        rows = [canonical_text(row) for row in self._gold_rows(cell)]
        return "".join(rows if self.ordered else sorted(rows))

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        expected, given = self._gold_rows(gold), self._rows(pred) or []
        missing, extra = self._matching.leftovers(expected, given, self.duplicates)
        found = {"missing": missing, "extra": extra}
        if self.ordered:
            places = [] if missing or extra else zip(expected, given, strict=False)
            found["out_of_order"] = [row for own, row in places if not self._matching.same(own, row)]
        return found

    def describe(self, reasons: Counter[str]) -> Description:
        notes = []
        if lenient := reasons["duplicates"]:
            message = f"{counted(lenient, 'set')} matched only because duplicate rows are ignored."
            notes.append(Code.DUPLICATES_IGNORED.note(f"{message} --duplicates makes them count."))
        if empty := reasons["empty"]:
            message = f"{counted(empty, 'set')} matched with no rows on either side, as a wrong query often would."
            notes.append(Code.BOTH_EMPTY.note(f"{message} Test on data for which gold finds rows."))
        failures = [reason for reason in FAILURES if self.ordered or reason != "order"]
        return Description(notes, {"failures": {reason: reasons[reason] for reason in failures}})


_WHY = Failures(
    "sets", FAILURES, "--mistakes FILE lists the missing and extra rows. --ignore-names compares columns by position."
)
WORDS = Words({"set_match": "result sets match"}, _WHY)
