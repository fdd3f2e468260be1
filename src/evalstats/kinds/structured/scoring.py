"""A JSON answer beside its gold, field by field, as the checker saw them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from evalstats.base.cells import is_missing
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.row_kind import NO_GOLD
from evalstats.kinds.contract.row_scorer import RowScorer
from evalstats.kinds.structured import Structured, _gold_value
from evalstats.kinds.structured.fields import RIGHT, FieldChecker, Findings
from evalstats.matching.values.equality import ABSENT
from evalstats.matching.values.meanings import ANY_ENTRY, below
from evalstats.model.inspection import Compared, Inspection, count_name
from evalstats.model.roles import Role
from evalstats.model.statuses import is_not_found


class StructuredScorer(RowScorer):
    kind: Structured

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        kind, gold, pred = self.kind, cells.get(GOLD, NO_GOLD), cells[PRED]
        if is_missing(gold):
            return Inspection()
        parsed, found, in_gold, in_answer = kind._examined(gold, None if is_not_found(pred) else pred)
        counts = Counter[str]()
        for path, outcome in found.fields:
            if outcome != RIGHT:
                counts[count_name(outcome if parsed else "unparsed", path)] += 1
        if parsed is None:
            return Inspection(counts=counts)
        violations = kind._violations(parsed)
        counts.update({count_name("violation", path, rule) for path, rule in violations})
        remarks = [f"It breaks the schema at {path} ({rule})." for path, rule in violations]
        if gold is NO_GOLD:
            return Inspection(read=None if parsed.is_strict else parsed.value, remarks=remarks, counts=counts)
        if found.invented and not kind.no_extra:
            remarks.append(f"Keys that gold lacks, which cost nothing: {', '.join(dict.fromkeys(found.invented))}.")
        checker = _RecordingChecker(kind)
        expected = _gold_value(gold) if isinstance(gold, str) else gold
        compared = checker.compared(in_gold.of(expected), in_answer.of(parsed.value))
        return Inspection(compared, remarks=remarks, counts=counts)


def _side(value: Any) -> list[Any]:
    return [] if value is ABSENT else [value]


class _RecordingChecker(FieldChecker):
    """Keeps the values that the checker compares. Scoring doesn't, since it would be slower."""

    def __init__(self, kind: Structured) -> None:
        super().__init__(kind.matching, kind.fields, kind.match, kind.no_extra)
        self._entries = {below(path, ANY_ENTRY) for path in self.keys}
        # Each line with the findings that it is part of, since pairings that are only tried are checked too.
        self._lines: list[tuple[Findings, Compared]] = []
        self._failed_leaves: list[tuple[Any, Any, str]] = []

    def compared(self, gold: Any, answer: Any) -> list[Compared]:
        found = self.findings(gold, answer)
        lines = [line for findings, line in self._lines if findings is found]
        leaves = set(map(id, self._failed_leaves))
        # Extra entries and keys.
        others = [failure for failure in found.failures if id(failure) not in leaves]
        return lines + [Compared(path, _side(expected), _side(given), True) for expected, given, path in others]

    def _check(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        if path in self._entries and isinstance(gold, dict):
            given = [] if answer is ABSENT else ["entry"]
            self._lines.append((found, Compared(path, ["entry"], given, False, is_heading=True)))
        super()._check(gold, answer, path, found)

    def _check_leaf(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        super()._check_leaf(gold, answer, path, found)
        is_wrong = found.fields[-1][1] != RIGHT
        if is_wrong:
            self._failed_leaves.append(found.failures[-1])
        self._lines.append((found, Compared(path, [gold], _side(answer), is_wrong)))


SCORER = StructuredScorer
