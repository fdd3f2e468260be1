"""A short answer, as text or a number, against those that gold accepts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from evalstats.base.cells import check_entries, container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import amount_in, number_of
from evalstats.base.wording import clipped, counted
from evalstats.kinds.answers.matching import Answer, Fit, Normalised, as_squad, safely
from evalstats.kinds.contract.kind import Description, Detected, GoldAndPred, Reading, VoteOptions, finder_for
from evalstats.kinds.contract.row_kind import Mean, Outcome, Rate, RowKind
from evalstats.layout.words import Failures, Words
from evalstats.matching.replies.options import AbstainOptions, ReplyOptions
from evalstats.model.inspection import Inspection
from evalstats.model.options import Form, Option, flag, option
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

FAILURES = {
    "number_in_prose": "have the right number last, among other words",
    "extra_words": "hold gold among other words",
    "some_words": "share only some words with gold",
    "other_number": "are another number",
    "no_words": "share no word with gold",
    "needless_answer": "are given where gold has none",
}


_METRICS = (
    Rate("exact_match", "The share of answers that equal an accepted one."),
    Rate("contains", "The share of answers that hold an accepted one, in whole words."),
    Mean(
        "token_f1",
        "The mean overlap, as F1, of an answer's words with the nearest accepted answer's.",
        bounds=(0, 1),
        as_percent=True,
    ),
)
_RIGHT = {metric.name: 1 for metric in _METRICS}


def _tolerance(value: Any, option: Option) -> float | str:
    text = str(value).strip()
    size = number_of(text.removesuffix("%"))
    if size is None or size < 0:
        raise InputError(f"{option.flag} {value} is no tolerance", "Give a number from 0 up, such as 0.01, or 1%.")
    return text if text.endswith("%") else size


_LATEX = re.compile(r"\\[A-Za-z]{2,}|[\^_]\{")
_QUOTED_FIRST = re.compile(r"""\s*[\[{]\s*["']""")


def _is_one_expression(cell: Any) -> bool:
    """In maths, [1, 2] is an interval, and no list of accepted answers."""
    return isinstance(cell, str) and not is_missing(cell) and not _QUOTED_FIRST.match(cell)


def _accepted(cell: Any) -> list[str] | None:
    """The answers that gold accepts; None when there is no gold, and none for a question that has no answer."""
    container = container_in(cell)
    # Text in braces, such as {1, 2}, is an answer like any other.
    is_text = isinstance(cell, str) and cell.lstrip().startswith("{") and "text" not in (container or ())
    value = _text_in(cell if container is None or is_text else container)
    entries = value if isinstance(value, list) else [value]
    check_entries(len(entries))
    entries = [_text_in(entry) for entry in entries]
    if any(isinstance(entry, list | dict) for entry in entries):
        remedy = "Give one answer or a list of accepted ones, or reach inside it with a dotted path."
        raise InputError(f"gold is {clipped(text_of(cell))}, not a short answer", remedy)
    texts = [text_of(entry) for entry in entries if not is_missing(entry)]
    return None if entries and not texts else texts


def _text_in(value: Any) -> Any:
    """SQuAD keeps an answer's text beside its place."""
    return value.get("text", value) if isinstance(value, dict) else value


@dataclass(frozen=True, kw_only=True)
class Answers(VoteOptions, AbstainOptions, ReplyOptions, GoldAndPred, RowKind):
    """Score short answers, as text or numbers, against one or several accepted ones.

    >>> from evalstats import answers
    >>> rows = [{"gold": ["the Nile", "Nile River"], "pred": "Nile."}, {"gold": 31, "pred": "$31.00"}]
    >>> answers(rows).metrics["exact_match"].count
    2
    """

    examples = ("trivia.jsonl --mistakes wrong.jsonl", "sums.jsonl --math --repeats --vote")
    gold_names = ("answers", "gold_answers", "golden_answers", "accepted_answers", "reference_answer", "references")
    pred_names = ("prediction_text", "generated_answer", "pred_answer")
    unmatched_means = "no single answer was found"
    keeps_currency = True

    math: bool = flag("Compare by mathematical meaning, taking the boxed answer; needs the extra math.")
    squad: bool = flag("Normalise as SQuAD's script does, to reproduce published numbers.")
    tolerance: float | str = option(
        "Numbers this far from gold, or less, are right; as 1%, a share of gold.", "X", Form(_tolerance), 0.0
    )

    def __post_init__(self) -> None:
        if self.squad and self.tolerance:
            raise InputError("--squad compares numbers as text, so --tolerance can't apply", "Give one of them.")
        if self.math and (self.squad or self.tolerance):
            raise InputError("--math has its own way to compare", "Leave out --squad and --tolerance.")
        if self.math:
            from evalstats.kinds.answers.meaning import require_library

            require_library()

    @property
    def reading(self) -> Reading:
        return Reading(lists_may_be_attempts=True, always_detects=True)

    @property
    def says_where_the_answer_is(self) -> bool:
        return self.math or super().says_where_the_answer_is

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        if self.squad or self.math:
            return ()
        accepted = []
        for cell in gold:
            try:
                accepted.append([cell] if _is_one_expression(cell) else _accepted(cell) or [])
            except InputError:
                # Scoring says on which line it is.
                return ()
        plain = [texts for texts in accepted if not any(map(_LATEX.search, texts))]
        latex = len(accepted) - len(plain)
        are_numbers = all(amount_in(text) is not None for texts in plain for text in texts)
        # Of MATH-500's gold, about a third is LaTeX and most of the rest plain numbers.
        if latex and (are_numbers or 4 * latex >= len(accepted)) and not self.tolerance:
            return [Detected("math", True, f"Gold is LaTeX in {latex:,} of {counted(len(accepted), 'row')}")]
        return () if self.says_where_the_answer_is else finder_for(accepted, amount_in)

    @cached_property
    def _normalised(self) -> Callable[[str], Normalised]:
        # Gold repeats, and is read again for its key.
        return lru_cache(maxsize=256)(as_squad if self.squad else safely)

    def _answer(self, cell: Any) -> Answer:
        return Answer(self._normalised(text_of(cell)), self.tolerance)

    def metrics_of(self, statistics: Collection[Any]) -> Sequence[Mean]:
        return _METRICS[:1] if self.math else _METRICS

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if (accepted := [gold] if self.math and _is_one_expression(gold) else _accepted(gold)) is None:
            return Outcome(UNASKED)
        found = self._by_meaning(accepted, pred) if self.math and accepted else self._as_text(gold, accepted, pred)
        return found._replace(vote=found.vote if self.vote else None)

    def _by_meaning(self, accepted: list[str], pred: Any) -> Outcome:
        from evalstats.kinds.answers.meaning import judged

        if is_missing(pred):
            return Outcome(MISSING)
        verdicts = [judged(gold, text_of(pred)) for gold in accepted]
        if any(verdict.is_same for verdict in verdicts):
            return Outcome(ANSWERED, _RIGHT | {"by meaning": text_of(pred).strip() not in accepted}, vote="")
        if isinstance(pred, list | dict):
            return Outcome(UNMATCHED)
        if unread := [verdict.key for verdict in verdicts if verdict.is_same is None]:
            return Outcome(UNMATCHED, seen=unread[0], vote=unread[0] or None)
        return Outcome(ANSWERED, vote=verdicts[0].key)

    def _as_text(self, gold: Any, accepted: list[str], pred: Any) -> Outcome:
        if is_missing(pred):
            return self._of_blank(accepted) if isinstance(pred, str) else Outcome(MISSING)
        if isinstance(pred, list | dict):
            return Outcome(UNMATCHED)
        # Gold such as the interval [1, 2] reads as a list of accepted answers, but is also right as it stands.
        if isinstance(gold, str) and gold.startswith("[") and gold.replace(" ", "") == text_of(pred).replace(" ", ""):
            return Outcome(ANSWERED, _RIGHT, vote=gold)
        answer, golds = self._answer(pred), [*map(self._normalised, accepted)]
        vote = answer.text.key if answer.text.amount is None else str(answer.text.amount)
        if not accepted:
            return Outcome(ANSWERED, {"needless_answer": 1}, vote=vote)
        best = Fit(*map(max, zip(*map(answer.fit, golds), strict=True)))
        failure = {} if best.exact_match else {_failure(answer, golds, best): 1}
        return Outcome(ANSWERED, best._asdict() | failure, vote=vote)

    def _of_blank(self, accepted: list[str]) -> Outcome:
        if not accepted:
            return Outcome(ANSWERED, _RIGHT, vote="")
        # SQuAD's normalising leaves nothing of gold such as "*", and its published numbers count that as a match.
        if self.squad and not all(self._normalised(text).tokens for text in accepted):
            return Outcome(ANSWERED, _RIGHT | {"token_f1": 0})
        return Outcome(MISSING)

    def gold_key(self, cell: Any) -> str | None:
        if (accepted := _accepted(cell)) is None:
            return None
        golds = map(self._normalised, accepted)
        return repr(sorted({gold.key if gold.amount is None else str(gold.amount) for gold in golds}))

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        if self.math:
            return {}
        answer = self._answer(None if isinstance(pred, list | dict) else pred)
        golds = map(self._normalised, _accepted(gold) or [""])
        missing, extra = answer.leftovers(max(golds, key=lambda accepted: answer.fit(accepted).token_f1))
        return {"missing": missing, "extra": extra}

    def inspection_of(self, gold: Any, pred: Any) -> Inspection:
        """What --math takes out of a worked solution."""
        if not self.math or not isinstance(pred, str):
            return Inspection()
        from evalstats.kinds.answers.final_answers import final_answer

        return Inspection(read=final_answer(pred))

    def describe(self, reasons: Counter[str]) -> Description:
        details: dict[str, Any] = {"failures": {reason: reasons[reason] for reason in FAILURES}}
        if self.math:
            details["right_only_by_meaning"] = reasons["by meaning"]
        return Description([], details, needing={"math": reasons["by meaning"]})


def _failure(answer: Answer, golds: list[Normalised], best: Fit) -> str:
    amounts = [gold.amount for gold in golds if gold.amount is not None]
    if best.contains:
        is_last = any(answer.is_near(last, amount) for amount in amounts for last in answer.amounts[-1:])
        return "number_in_prose" if is_last else "extra_words"
    if best.token_f1:
        return "some_words"
    return "other_number" if amounts and answer.text.amount is not None else "no_words"


_WHY = Failures("answers", FAILURES, "--mistakes FILE lists the missing and extra words.")
WORDS = Words({"exact_match": "answers match", "contains": "answers contain gold"}, _WHY)
