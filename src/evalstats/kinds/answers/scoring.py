"""What --math takes out of a worked solution, for the explorer."""

from collections.abc import Mapping
from typing import Any

from evalstats.kinds.answers import Answers
from evalstats.kinds.contract.kind import PRED
from evalstats.kinds.contract.row_scorer import RowScorer
from evalstats.model.inspection import Inspection
from evalstats.model.roles import Role
from evalstats.model.statuses import is_not_found


class AnswerScorer(RowScorer):
    kind: Answers

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        reply = cells[PRED]
        if not self.kind.math or not isinstance(reply, str) or is_not_found(reply):
            return Inspection()
        from evalstats.kinds.answers.final_answers import final_answer

        return Inspection(read=final_answer(reply))


SCORER = AnswerScorer
