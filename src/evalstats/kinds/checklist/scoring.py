"""A criterion that nearly all items have is missing where it is absent, which only all rows together can tell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from evalstats.base.cells import is_missing
from evalstats.kinds.checklist import Checklist, Criterion, status_of_all
from evalstats.kinds.contract.row_kind import NO_GOLD
from evalstats.kinds.contract.row_scorer import Record, RowScorer
from evalstats.kinds.contract.scorer import Records, Scorecard
from evalstats.model.statuses import MISSING, UNASKED

_NEARLY_ALL = 0.9


def _usual_criteria(records: Records) -> list[Criterion]:
    """Each without a verdict, and worth what it most often is."""
    items, having = 0, Counter[str | None]()
    points: dict[str | None, Counter[float]] = defaultdict(Counter)
    for record, count in records:
        if record.kept:
            items += count
            having.update(dict.fromkeys((criterion.name for criterion in record.kept), count))
            for criterion in record.kept:
                if criterion.status != UNASKED:
                    points[criterion.name][criterion.points] += count
    usual = sorted(name for name in points if name and having[name] >= _NEARLY_ALL * items)
    return [Criterion(name, MISSING, False, max(sorted(points[name]), key=points[name].__getitem__)) for name in usual]


@dataclass(frozen=True, kw_only=True)
class _WithUsualCriteria(Checklist):
    usual: Sequence[Criterion] = ()

    def _absent_from(self, criteria: Sequence[Criterion]) -> list[Criterion]:
        names = {criterion.name for criterion in criteria}
        return [criterion for criterion in self.usual if criterion.name not in names] if any(names) else []

    def completed(self, record: Record) -> Record:
        criteria: Any = record.kept or ()
        if not (absent := self._absent_from(criteria)):
            return record._replace(kept=None)
        outcome = self.outcome_of(status_of_all([*criteria, *absent]), [*criteria, *absent])
        return record._replace(status=outcome.status, pairs=tuple((outcome.statistics or {}).items()), kept=None)

    def _criteria(self, names: Any, checks: Any) -> tuple[int, list[Criterion]]:
        status, criteria = super()._criteria(names, checks)
        absent = self._absent_from(criteria) if names is NO_GOLD or is_missing(names) else []
        return (status_of_all(criteria + absent), criteria + absent) if absent else (status, criteria)


class ChecklistScorer(RowScorer):
    def score(self, records: Records) -> Scorecard:
        options = {field.name: getattr(self.kind, field.name) for field in fields(self.kind)}
        kind = _WithUsualCriteria(**options, usual=_usual_criteria(records))
        return RowScorer(kind).score(replace(records, values=[*map(kind.completed, records.values)]))


SCORER = ChecklistScorer
