"""Whether a null answer makes no call or is a failed request, which only the other answers can show."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.row_scorer import Record, RowScorer
from evalstats.kinds.tools import IS_NULL, SPELLS_NO_CALL, Tools
from evalstats.model.inspection import Inspection
from evalstats.model.roles import Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, is_not_found


class ToolsScorer(RowScorer):
    kind: Tools

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        from evalstats.kinds.tools.inspecting import inspected

        return inspected(self.kind, cells[GOLD], None if is_not_found(cells[PRED]) else cells[PRED])

    def corrections(self, records: Sequence[Record]) -> dict[Record, Record]:
        """A null is a failed request when nothing else was answered, or when no call is written in another way."""
        asked = {record: dict(record.pairs or ()) for record in records if record.status != UNASKED}
        nulls = [record for record, statistics in asked.items() if statistics[IS_NULL]]
        answers = [own for record, own in asked.items() if record.status == ANSWERED and not own[IS_NULL]]
        if answers and not any(statistics[SPELLS_NO_CALL] for statistics in answers):
            return {}
        failed = {"exact_match": 0, "name_match": 0, "forbidden_rate": 1}
        return {null: null._replace(status=MISSING, pairs=tuple((asked[null] | failed).items())) for null in nulls}


SCORER = ToolsScorer
