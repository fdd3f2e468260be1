"""Several criteria for each item, each of which is met or not."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from evalstats.base.cells import (
    VERDICTS,
    check_entries,
    collection_in,
    is_missing,
    key_of,
    list_in,
    normalised,
    text_of,
)
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.base.paths import value_at
from evalstats.base.wording import clipped, counted, in_natural_order, listed, quoted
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

_MET_KEYS = ("criteria_met", "met", "passed", "pass", "satisfied", "followed", "success", "verdict", "result", "score")
_POINTS_KEYS = ("points", "weight")
_NAME_KEYS = ("name", "criterion", "criteria", "id", "description", "text")
_VERDICTS = (
    VERDICTS | {"met": True, "satisfied": True} | dict.fromkeys(("unmet", "not met", "not_met", "unsatisfied"), False)
)
_NOT_APPLICABLE = ("n/a", "na", "not applicable", "not_applicable")
_USUAL = ("checklist", "criteria", "rubric", "rubrics", "rubric_items", "verdicts", "follow_instruction_list")
# With more, those that belong to one item get no metric.
_FEW_CRITERIA = 100
_NONE_APPLIES = "\0"
_CHECKS = Role(Purpose.ANSWER, "checks", usual_names=_USUAL, is_verbatim=True)
# Like gold, they belong to the item, and two runs must agree on them.
_NAMES = Role(Purpose.GOLD, "names", required=False, usual_names=("instruction_id_list",))


class Criterion(NamedTuple):
    name: str | None
    # UNASKED where it doesn't apply.
    status: int
    is_met: bool
    points: float = 1.0
    seen: str = ""

    @property
    def is_fine(self) -> bool:
        """Met, or for a penalty avoided. One that wasn't graded is neither."""
        return self.status == ANSWERED and self.is_met == (self.points >= 0)


def _criterion(name: str | None, verdict: Any) -> Criterion:
    word = normalised(text_of(verdict))
    if word in _VERDICTS:
        return Criterion(name, ANSWERED, _VERDICTS[word])
    status = MISSING if is_missing(verdict) else UNASKED if word in _NOT_APPLICABLE else UNMATCHED
    return Criterion(name, status, False, seen=clipped(text_of(verdict)))


def status_of_all(criteria: Sequence[Criterion]) -> int:
    statuses = {criterion.status for criterion in criteria}
    return next((status for status in (UNMATCHED, MISSING, ANSWERED) if status in statuses), UNASKED)


def names_in(cell: Any) -> list[str] | None:
    if is_missing(cell):
        return None
    if (names := list_in(cell)) is None:
        cause = f"--names holds {quoted(text_of(cell))}, which is no list"
        raise InputError(cause, "Give a list with a name for each check.")
    return list(map(key_of, names))


def criteria_in(cell: Any, names: list[str] | None, met: str | None, points: str | None) -> list[Criterion] | None:
    """None for a cell that is no list, no object and no verdict."""
    held = collection_in(cell)
    if held is None and normalised(text_of(cell)) in (*_VERDICTS, *_NOT_APPLICABLE):
        held = [cell]
    if not held:
        return None if held is None else []
    check_entries(len(held))
    if isinstance(held, dict):
        return list(_of_entries(list(held.values()), list(held), met, points))
    if names is not None and len(names) != len(held):
        raise InputError(f"there are {len(held):,} checks and {len(names):,} names", "Give each check one name.")
    return list(_of_entries(held, names or [None] * len(held), met, points))


def _of_entries(
    entries: list[Any], names: Sequence[str | None], met: str | None, points: str | None
) -> Iterator[Criterion]:
    objects = [entry for entry in entries if isinstance(entry, dict)]
    if (met or points) and not objects:
        cause = f"{'--met' if met else '--points'} is a path inside each check, and these checks are no objects"
        raise InputError(cause, 'Write each as {"met": true, "points": 2}, or leave it out.')
    paths = list(dict.fromkeys(path for entry in objects for path in _paths_in(entry)))
    met, points = met or _only_path(paths, _MET_KEYS, "--met"), points or _only_path(paths, _POINTS_KEYS, "--points")
    of_names = [path for key in _NAME_KEYS for path in paths if _key_in(path) == key]
    for name, entry in zip(names, entries, strict=True):
        if not isinstance(entry, dict):
            yield _criterion(name, entry)
            continue
        name = name or next(filter(None, (_name_in(value_at(entry, path)) for path in of_names)), None)
        found = _criterion(name, value_at(entry, met) if met else None)
        worth = number_of(value_at(entry, points)) if points and found.status != UNASKED else 1.0
        if worth is None:
            given = text_of(value_at(entry, points or ""))
            cause = f"a check has {quoted(given) if given else 'nothing'} under {points}, where a number belongs"
            raise InputError(cause, "Give every check its points, or name their key with --points.")
        yield found._replace(points=worth)


def _name_in(cell: Any) -> str:
    return "" if isinstance(cell, list | dict) else key_of(cell)


def _paths_in(entry: dict[str, Any]) -> list[str]:
    """Its own keys, and then those one level down."""
    inner = [f"{key}.{name}" for key, value in entry.items() if isinstance(value, dict) for name in value]
    return [*(key for key, value in entry.items() if not isinstance(value, dict)), *inner]


def _key_in(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _only_path(paths: Sequence[str], usual: Sequence[str], flag: str) -> str | None:
    """A check's own key beats one further down. A score beside a verdict is the number behind it, and no rival."""
    found = [path for path in paths if _key_in(path) in usual]
    found = [path for path in found if "." not in path] or found
    if len(found := [path for path in found if _key_in(path) != "score"] or found) > 1:
        raise InputError(f"a check's {flag[2:]} could be any of {listed(found)}", f"Pick one with {flag} PATH.")
    return next(iter(found), None)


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
        found: dict[Any, float] = defaultdict(int)
        found["checks"], found["fine"] = len(criteria), sum(criterion.is_fine for criterion in criteria)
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
