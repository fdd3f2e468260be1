"""Several criteria for each item, each of which is met or not."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalstats.base.cells import is_missing
from evalstats.base.wording import counted, in_natural_order, listed
from evalstats.kinds.checklist.criteria import Criterion, criteria_in, names_in, status_of_all
from evalstats.kinds.contract.kind import CheckPoints, Description, Reading
from evalstats.kinds.contract.row_kind import (
    NO_GOLD,
    Mean,
    Outcome,
    Rate,
    RowKind,
    StatisticCounts,
    names_after,
    totals_of,
)
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Medium
from evalstats.layout.words import Words
from evalstats.model.notes import Code
from evalstats.model.options import TEXTS, column, option
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.roles import Columns, Gathering, Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_USUAL = ("checklist", "criteria", "rubric", "rubrics", "rubric_items", "verdicts", "follow_instruction_list")
# With more, those that belong to one item get no metric.
_FEW_CRITERIA = 100
_NONE_APPLIES = "\0"
_CHECKS = Role(Purpose.ANSWER, "checks", usual_names=_USUAL, is_verbatim=True)
# Like gold, they belong to the item, and two runs must agree on them.
_NAMES = Role(Purpose.GOLD, "names", required=False, usual_names=("instruction_id_list",))


@dataclass(frozen=True, kw_only=True)
class Checklist(RowKind):
    """Score items that each have several criteria, with or without points.

    >>> from evalstats import checklist
    >>> rows = [{"checks": {"polite": True, "cites": False}}, {"checks": {"polite": True, "cites": "n/a"}}]
    >>> checklist(rows).metrics["score"].point_estimate
    0.75
    """

    examples = ("graded.jsonl --checks rubric --met criteria_met", "results.csv --checks 'check_*'")
    unmatched_means = "not a list or an object of verdicts (true/false, met/unmet, n/a)"
    scoring_module = "evalstats.kinds.checklist.scoring"

    checks: tuple[str, ...] = column("A list or an object of checks; or, repeated or with *, a column for each.", TEXTS)
    names: str | None = column("A list with the name of each check.")
    met: str | None = option("In a check that is an object, its verdict.", "PATH")
    points: str | None = option("In such a check, what it is worth; a negative number is a penalty.", "PATH")

    @property
    def reading(self) -> Reading:
        return Reading(cells_may_be_objects=True, has_checks=True)

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in (("met", self.met), ("points", self.points)) if value}

    def gathering(self, columns: Collection[str]) -> Gathering | None:
        is_several = len(self.checks) > 1 or any("*" in pick and pick not in columns for pick in self.checks)
        return Gathering(_CHECKS, self.checks) if is_several else None

    def roles(self, columns: Columns) -> list[Role]:
        is_one = len(self.checks) == 1 and not columns.is_open_ended(self.checks[0])
        names = replace(_NAMES, given=self.names, required=self.names is not None)
        return [names, replace(_CHECKS, given=self.checks[0] if is_one else None)]

    def gold_key(self, cell: Any) -> str | None:
        return None if (names := names_in(cell)) is None else repr(sorted(names))

    def _criteria(self, names: Any, checks: Any) -> tuple[int, list[Criterion]]:
        """What became of the row, and its criteria."""
        given = None if names is NO_GOLD else names_in(names)
        if not (found := criteria_in(checks, given, self.met, self.points)):
            status = MISSING if is_missing(checks) or found == [] else UNMATCHED
            return status, [Criterion(name, status, False) for name in given or ()]
        return status_of_all(found), found

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        status, criteria = self._criteria(gold, pred)
        # An item that lists the names of its checks lacks none.
        is_open = (gold is NO_GOLD or is_missing(gold)) and any(criterion.name for criterion in criteria)
        return self.outcome_of(status, criteria)._replace(kept=tuple(criteria) if is_open else None)

    def outcome_of(self, status: int, every: Sequence[Criterion]) -> Outcome:
        if status == UNASKED:
            return Outcome(UNASKED, evidence=(_NONE_APPLIES,))
        criteria = [criterion for criterion in every if criterion.status != UNASKED]
        possible = math.fsum(criterion.points for criterion in criteria if criterion.points > 0)
        penalties = [criterion for criterion in criteria if criterion.points < 0]
        # A penalty that wasn't graded counts, or a grader's failure would raise the score.
        earned = math.fsum(criterion.points for criterion in criteria if criterion.is_fine == (criterion.points > 0))
        found: dict[Any, float] = defaultdict(
            int, checks=len(criteria), fine=sum(criterion.is_fine for criterion in criteria)
        )
        found["all_met"] = status == ANSWERED and found["fine"] == len(criteria)
        found["has points"], found["score"] = bool(possible or not criteria), earned / possible if possible else 0
        found["no checks"], found["only penalties"] = not criteria, bool(criteria and not possible)
        found["unscored penalty"] = not possible and earned < 0
        if possible and penalties:
            found["lowest", math.floor(sum(penalty.points for penalty in penalties) / possible)] = 1
        for criterion in (criterion for criterion in criteria if criterion.name is not None):
            found["asked", criterion.name] += 1
            found["fine", criterion.name] += criterion.is_fine
            found["penalty", criterion.name] += criterion.points < 0
        seen = next((criterion.seen for criterion in criteria if criterion.status == UNMATCHED), "")
        graded = [(place, criterion) for place, criterion in enumerate(every) if criterion.status == ANSWERED]
        worths = [CheckPoints(criterion.name or place, criterion.points) for place, criterion in graded]
        names = [criterion.name or "" for criterion in criteria]
        return Outcome(status, found, seen, evidence=(*names, *(worths if status == ANSWERED else ())))

    def metrics_of(self, statistics: StatisticCounts) -> Sequence[Mean]:
        names = in_natural_order(names_after(statistics, "asked"))
        if len(names) > _FEW_CRITERIA:
            names = [name for name in names if statistics.is_shared(("asked", name))]
        bounds = min(names_after(statistics, "lowest"), default=0), 1
        meaning = "The mean share of an item's points that it earns, less its penalties."
        of_one = "How often this criterion is met, or for a penalty avoided."
        return [
            Mean("score", meaning, among="has points", bounds=bounds, as_percent=True),
            Rate("all_met", "The share of items that meet every criterion, and incur no penalty."),
            Rate(
                "check_rate", "The share of all checks that are met, or for a penalty avoided.", of="fine", per="checks"
            ),
            *(Rate(f"check[{name}]", of_one, of=("fine", name), per=("asked", name), is_detail=True) for name in names),
        ]

    def describe(self, totals: Counter[Any]) -> Description:
        notes, unread = [], totals["no checks"]
        if unread:
            message = f"For {counted(unread, 'row')} no check can be read. Each scores 0, but is left out of check_rate"
            notes.append(Code.CHECKS_LEFT_OUT.note(f"{message} and of each criterion's rate."))
        if count := totals["only penalties"]:
            message = f"For {counted(count, 'row')} there are no points to earn, so score leaves them out"
            notes.append(Code.CHECKS_LEFT_OUT.note(f"{message}; all_met and check_rate count their penalties."))
        left_out = dict(+Counter(check_rate=unread, check=unread, score=totals["unscored penalty"]))
        details = {"penalties": sorted(+totals_of(totals, "penalty")), "left_out_of": left_out}
        return Description(notes, details, left_out=left_out)

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        criteria = enumerate(self._criteria(gold, pred)[1], 1)
        faults = [
            (criterion.name or f"check {place}", criterion)
            for place, criterion in criteria
            if not criterion.is_fine and criterion.status != UNASKED
        ]
        return {
            "unmet": [name for name, criterion in faults if criterion.status == ANSWERED and criterion.points >= 0],
            "penalties": [name for name, criterion in faults if criterion.status == ANSWERED and criterion.points < 0],
            "ungraded": [name for name, criterion in faults if criterion.status != ANSWERED],
        }


class ChecklistWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        return [] if "all_met" in report.headline else [self.sentence(report, system, "all_met")]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        results = {
            name: metric for name, metric in system.metrics.items() if name.startswith("check[") and metric.n > 1
        }
        penalties = [name for name in system.details["penalties"] if f"check[{name}]" in results]
        caption = f"For a penalty, it is how often that was avoided: {listed(penalties)}." if penalties else ""
        criteria = tables.weakest_table(report, results, medium, "Criteria", "criterion", caption)
        return [tables.metric_table(report, system), *criteria]


WORDS = ChecklistWords({"all_met": "items meet every criterion", "check_rate": "checks are met"})
