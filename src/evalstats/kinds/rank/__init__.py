"""A ranking of documents against judgments of their relevance."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from evalstats.base import limits
from evalstats.base.cells import is_missing
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_of
from evalstats.base.wording import counted, percent
from evalstats.kinds.contract.kind import Description, GoldAndPred, Reading
from evalstats.kinds.contract.row_kind import Mean, Outcome, RowKind
from evalstats.kinds.rank.query import ListedRanking, Query, judgments_in, metrics_at, ranking_in, without_result
from evalstats.layout.tables import shown
from evalstats.layout.words import Failures, Words, lead_in
from evalstats.model.notes import Code, Note
from evalstats.model.options import COMMA_LIST, NUMBER, Form, Option, flag, option
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.roles import Columns, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

_USUAL_CUTOFF = 10
_GOLD_NAMES = (
    "relevant relevant_ids relevant_docs relevant_doc_ids relevant_documents relevant_chunks qrels gold_ids "
    "expected_ids expected_doc_ids reference_context_ids"
)
_PRED_NAMES = (
    "retrieved retrieved_ids retrieved_docs retrieved_doc_ids retrieved_documents retrieved_chunks ranking "
    "ranked_ids results hits retrieved_context_ids"
)
FAILURES = {
    "found_none": "find nothing relevant",
    "found_too_low": "find something, but below the cutoff",
    "found_some": "lack some relevant ids at the top",
    "out_of_order": "could be in a better order",
    "nothing_to_find": "have no relevant id to find",
}


def _cutoffs(value: Any, option: Option) -> tuple[int, ...]:
    texts = COMMA_LIST.read(value, option)
    numbers = {number_of(text) or 0.0 for text in texts}
    are_ranks = all(number.is_integer() and 1 <= number <= limits.RANKED_IDS for number in numbers)
    if not are_ranks or not 1 <= len(numbers) <= limits.CUTOFFS:
        remedy = f"Give up to {limits.CUTOFFS} whole numbers from 1 to {limits.RANKED_IDS:,}, such as 1,5,10."
        raise InputError(f"{option.flag} {','.join(texts)} is not a list of cutoffs", remedy)
    return tuple(sorted(map(int, numbers)))


@dataclass
class _OwnIds:
    """Drops the results that have their query's own id, or else counts the queries that have one."""

    are_dropped: bool
    kept: int = 0

    def edited(self, answer: Any, item_id: str | None) -> Any:
        if item_id is None and self.are_dropped:
            raise InputError("--ignore-self needs each query's id", "Name its column with --id.")
        if item_id is None or (others := without_result(answer, item_id)) is None:
            return answer
        if self.are_dropped:
            return others
        self.kept += 1
        return answer

    def notes(self, input_name: str) -> list[Note]:
        message = f"In {counted(self.kept, 'query', 'queries')} of {input_name}, a result has the query's own id."
        remedy = "BEIR drops such a result, and so does --ignore-self."
        return [Code.OWN_ID_RETURNED.note(f"{message} {remedy}")] if self.kept else []


@dataclass(frozen=True, kw_only=True)
class Rank(GoldAndPred, RowKind):
    """Score retrieval: each query's ranked ids against the relevant ones, as trec_eval -c does.

    >>> from evalstats import rank
    >>> rank([{"gold": ["a"], "pred": ["b", "a"]}]).metrics["mrr"].point_estimate
    0.5
    """

    examples = ("retrieval.jsonl --at 3,10", "run.txt --gold-file qrels.txt --relevant-from 2")
    unmatched_means = "not a list of ids or of objects with an id, nor {id: score}"

    at: tuple[int, ...] = option(
        "The cutoffs: how many top results count; 1,5,10 by default.", "K,K", Form(_cutoffs), (1, 5, 10)
    )
    relevant_from: float = option("The lowest grade that is relevant; 1 by default.", "GRADE", NUMBER, 1.0)
    ignore_self: bool = flag("Drop a result whose id is the query's own, as BEIR does.")

    def __post_init__(self) -> None:
        if (grade := number_of(self.relevant_from)) is None or grade <= 0:
            raise InputError(f"--relevant-from {self.relevant_from} is not a grade above 0", "Give one, such as 2.")

    @property
    def _cutoff(self) -> int:
        """The headline's."""
        return _USUAL_CUTOFF if _USUAL_CUTOFF in self.at else max(self.at)

    @property
    def reading(self) -> Reading:
        return Reading(cells_may_be_objects=True, reads_rankings=True, editor=lambda: _OwnIds(self.ignore_self))

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in super().settings.items() if value}

    def metrics_of(self, statistics: Collection[Any]) -> list[Mean]:
        return sorted(metrics_at(self.at), key=lambda metric: metric.name != f"ndcg@{self._cutoff}")

    def roles(self, columns: Columns) -> list[Role]:
        sides = zip(self.gold_and_pred(), (_GOLD_NAMES, _PRED_NAMES), strict=True)
        return [replace(role, usual_names=tuple(names.split())) for role, names in sides]

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        judgments = judgments_in(gold)
        if not judgments.grades:
            return Outcome(UNASKED)
        if (ranking := ranking_in(pred)) is None:
            return Outcome(MISSING if is_missing(pred) else UNMATCHED)
        query = Query(judgments, ranking, self.relevant_from)
        values = query.values(self.at)
        failure = {query.failure(self._cutoff): 1} if values[f"ndcg@{self._cutoff}"] < 1 else {}
        statistics = values | failure | query.counts(max(self.at))
        return Outcome(ANSWERED, {name: value for name, value in statistics.items() if value})

    def gold_key(self, cell: Any) -> str | None:
        grades = judgments_in(cell).grades
        return str(hash(frozenset(grades.items()))) if grades else None

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        query = Query(judgments_in(gold), ranking_in(pred) or ListedRanking([]), self.relevant_from)
        missing, extra = query.missing(self._cutoff), query.extra(self._cutoff)
        return {"missing": missing, "extra": extra, "relevant_ranks": query.relevant_ranks}

    def describe(self, reasons: Counter[str]) -> Description:
        def queries(count: int) -> str:
            return counted(count, "query", "queries")

        notes = {}
        if reasons["with_results"] and not reasons["meeting_gold"]:
            if alike := reasons["nearly_meeting_gold"]:
                cause = f"no result is in its query's gold, but in {queries(alike)} one is, but for case or a suffix"
                raise InputError(cause, "Spell ids alike on both sides: chunks as chunks, and documents as documents.")
            notes[Code.IDS_NEVER_MEET] = (
                f"In the {queries(reasons['with_results'])} with results, none is in the query's gold. Ids must be "
                "spelt alike on both sides, chunks as chunks and documents as documents; --mistakes FILE shows both."
            )
        elif unjudged := reasons["top_unjudged"]:
            notes[Code.UNJUDGED_RESULTS] = (
                f"Unjudged, and so counted as irrelevant: {unjudged:,} of {counted(reasons['top_results'], 'result')} "
                f"in the top {max(self.at)} ({percent(unjudged / reasons['top_results'])}). If some may be relevant, "
                "judge them before you compare systems."
            )
        if tied := reasons["with_deciding_ties"]:
            notes[Code.DECIDING_TIES] = (
                f"In {queries(tied)}, top results of different grades have equal scores, and were ordered by id, "
                "descending. To keep your own order, give finer scores or a list."
            )
        if repeating := reasons["with_repeats"]:
            notes[Code.REPEATED_RESULTS] = (
                f"In {queries(repeating)}, an id is returned more than once. A repeat takes a place and earns "
                "nothing; remove repeats if your users never see them."
            )
        details = {
            "failures": {reason: reasons[reason] for reason in FAILURES},
            "ranking": {name: reasons[name] for name in ("with_deciding_ties", "with_repeats", "top_unjudged")},
        }
        return Description([code.note(message) for code, message in notes.items()], details)


def _finding(hit: str) -> str:
    cutoff = hit.removeprefix("hit@")
    return "have a relevant id " + ("first" if cutoff == "1" else f"in the top {cutoff}")


class RankWords(Words):
    def sentence(self, report: Report, system: System, name: str) -> str:
        result, value = system.metrics[name], shown(report, system.metrics, name).with_interval()
        queries = counted(result.n, "query", "queries")
        if name.startswith("hit@") and result.count is not None:
            return f"{result.count:,} of {queries} {_finding(name)}{lead_in(system)} {value}."
        scale = ", where 1 is the best possible order" if name.startswith("ndcg@") else ""
        return f"{name} {value} over {queries}{scale}."

    def remarks(self, report: Report, system: System) -> list[str]:
        """A count that anyone can picture, at the headline's cutoff."""
        hit = f"hit@{report.headline[0].partition('@')[2]}"
        if hit in report.headline or hit not in system.metrics or (result := system.metrics[hit]).count is None:
            return []
        return [f"{result.count:,} of {result.n:,} {_finding(hit)}."]


WORDS = RankWords(failures=Failures("queries", FAILURES, "--mistakes FILE lists the missing and extra ids."))
