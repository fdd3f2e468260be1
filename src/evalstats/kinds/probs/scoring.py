"""From a row to its class and its score."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.special import expit

from evalstats.base.arrays import Floats
from evalstats.base.cells import SCALARS, VERDICTS, container_in, lone_value, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import Inequality, inequality_in, number_or_text, numbers_of, satisfies
from evalstats.base.wording import listed, quoted
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.scorer import Input, Records, Reducer, Scorecard, Scorer
from evalstats.kinds.probs import Probs
from evalstats.kinds.probs.card import ProbabilityCard, ScoredRecords, is_stray
from evalstats.kinds.probs.classes import Chances, ClassesCard, chances_in
from evalstats.matching.labels import Labeller
from evalstats.model.roles import USUAL_NAMES, Columns, Purpose, Role
from evalstats.model.statuses import ANSWERED, UNMATCHED, is_not_found, status_of

_PROB = Role(Purpose.ANSWER, "prob")
_OF_SEVERAL, _OF_LOGITS = ("probs", "probabilities", "probas"), ("logits", "logprobs")
_OF_ANSWERS = ("pred", *USUAL_NAMES["pred"], "predictions", "label", "answer")
# With --pred, what stands for the item's class. The last is a wrong answer that holds gold among other words.
_RIGHT, _WRONG, _IN_PROSE = "right", "wrong", "in prose"
# The score, or else its text, or None when it is missing; and the class as gold spells it, or None without gold.
Record = tuple[float | str | Chances | None, str | None]


def _is_among_words(key: str, text: str) -> bool:
    text = normalised(text)
    return key in text and re.search(rf"(?<![\w.-]){re.escape(key)}(?![\w-]|\.\d)", text) is not None


class ProbabilityScorer(Scorer[Probs]):
    def __init__(self, options: Probs) -> None:
        super().__init__(options)
        self._labeller, positive = Labeller(), options.reader.renamed(options.positive)
        self._keys = cache(self._class_keys)
        self._positive = True if positive is None else self._class_of(text_of(positive))

    def roles(self, columns: Columns) -> list[Role]:
        kind = self.kind
        given = kind.prob
        if given is None and not any(map(columns.has, ("prob", *USUAL_NAMES["prob"]))):
            given = next(filter(columns.has, _OF_SEVERAL + _OF_LOGITS if kind.logits else _OF_SEVERAL), None)
        roles = [replace(GOLD, given=kind.gold), replace(_PROB, given=given, is_verbatim=kind.pred is not None)]
        return roles if kind.pred is None else [*roles, replace(PRED, given=kind.pred)]

    def _class_of(self, text: str) -> str | bool:
        """1, true and yes are one class."""
        key = self._labeller.key(self._labeller.spelling(text))
        return VERDICTS.get(key, key)

    def _spelling(self, gold: Any) -> str | None:
        spelling = self._labeller.gold(gold)
        if spelling is not None and self.kind.positive is None and isinstance(self._class_of(spelling), str):
            remedy = (
                "Name the class that high scores stand for with --positive LABEL. "
                "If the score is the confidence in an answer, give that answer's column with --pred."
            )
            raise InputError(f"gold is {quoted(spelling)}, not 1 or 0, true or false, yes or no", remedy)
        return spelling

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return self._of_answer if PRED in columns else self._of_class

    def _of_class(self, gold: Any, prob: Any) -> Record:
        if (held := container_in(prob := lone_value(prob))) is not None:
            return self._of_several(self._labeller.spelled(gold), held)
        score = number_or_text(prob, takes_percent=not self.kind.logits)
        if not isinstance(score, float):
            # Only the other rows can tell how many classes there are.
            return score, self._labeller.gold(gold)
        return (float(expit(score)) if self.kind.logits else score), self._spelling(gold)

    def _of_several(self, gold: str | None, held: list[Any] | dict[str, Any]) -> Record:
        if gold is None or not held:
            return None, gold
        if isinstance(held, dict):
            if self.kind.labels:
                raise InputError("--labels is for lists, and these classes have names", "Rename them with --map.")
            named = [self._class_of(text_of(self.kind.reader.renamed(name))) for name in held]
            return chances_in(held, self._class_of(gold), named, self.kind.logits), gold
        labels = self.kind.labels
        keys = self._keys(labels or len(held))
        if len(keys) != len(held):
            cause = f"the list has {len(held):,} classes, and --labels has {len(keys):,}"
            raise InputError(cause, "Name each, in order.")
        if (key := self._class_of(gold)) not in keys:
            cause = f"gold is {quoted(gold)}, which is none of the list's classes"
            raise InputError(cause, "They count from 0, unless --labels names them, in order.")
        return chances_in(held, key, keys, self.kind.logits), gold

    def _class_keys(self, labels: tuple[str, ...] | int) -> list[str | bool]:
        keys = [self._class_of(label) for label in (map(str, range(labels)) if isinstance(labels, int) else labels)]
        if len(set(keys)) < len(keys):
            raise InputError("two of --labels mean the same, as pass and correct do", "Rename one, also with --map.")
        return keys

    def _several_classes(self, scores: list[Any], golds: list[Any]) -> Scorecard:
        if any(isinstance(score, float) for score in scores):
            raise InputError("some rows have one score, and others one for each class", "Give every row the same form.")
        if self.kind.as_ == "score":
            raise InputError("--as score is for one score a row, and there are more", "For scores, give --logits.")
        if given := [name for name in ("positive", "threshold", "target") if getattr(self.kind, name) is not None]:
            cause = f"--{given[0]} is for two classes, and there are more"
            raise InputError(cause, "For one class, give its path as --prob.")
        return ClassesCard(scores, [gold is not None for gold in golds], int(self.kind.bins))

    def _of_answer(self, gold: Any, prob: Any, pred: Any) -> Record:
        if (spelling := self._labeller.spelled(gold)) is None:
            return None, None
        if (answer := self._labeller.answer(pred)) is None or is_not_found(pred):
            return answer, _WRONG
        key, score = self._labeller.key(spelling), number_or_text(lone_value(prob), takes_percent=True)
        # --find choice gives A, also where gold is written (A).
        golds = {key, self._labeller.without_wrapper(key)} if self.kind.find == "choice" else {key}
        forms = answer, self._labeller.without_wrapper(answer)
        if not {*map(self._class_of, golds)}.isdisjoint(map(self._class_of, forms)):
            return score, _RIGHT
        return score, _IN_PROSE if _is_among_words(key, text_of(pred)) else _WRONG

    def records_of_numbers(self, cells: Mapping[Role, list[Any]]) -> Sequence[Record] | None:
        types = set(map(type, cells[GOLD]))
        # As a key, true would pass for 1.
        if PRED in cells or len(types) > 1 or not types <= SCALARS or not (scores := numbers_of(cells[_PROB])):
            return None
        scores = expit(scores).tolist() if self.kind.logits else scores
        spellings = {gold: self._spelling(gold) for gold in set(cells[GOLD])}
        return list(zip(scores, map(spellings.get, cells[GOLD]), strict=True))

    def gold_key(self, cell: Any) -> str | None:
        spelling = self._labeller.spelled(cell)
        return None if spelling is None else repr(self._class_of(spelling))

    def score(self, records: Records) -> Scorecard:
        scores, golds = (list(map(itemgetter(side), records.values)) for side in (0, 1))
        types, distinct = set(map(type, scores)), set(golds)
        if Chances in types:
            several = [score for score in scores if isinstance(score, Chances)]
            named = {key for chances in several for key, _ in chances.both}
            if len(named) > 2 or not all(chances.both for chances in several):
                return self._several_classes(scores, golds)
            if self._positive not in named:
                cause = f"the classes are {listed(sorted(map(quoted, named)))}"
                raise InputError(cause, "Name the positive one with --positive.")
            scores = [
                dict(score.both).get(self._positive, 0.0) if isinstance(score, Chances) else score for score in scores
            ]
        elif self.kind.pred is None and float not in types and any(str(score)[0] in "[{" for score in scores):
            raise InputError("no row holds probabilities that add up to 1", "For scores, give --logits.")
        spellings = sorted(value for value in distinct if value is not None) if self.kind.pred is None else []
        for spelling in spellings:
            self._spelling(spelling)
        # Each class, with the first of its spellings.
        classes = {self._class_of(spelling): spelling for spelling in reversed(spellings)}
        positives = {gold for gold in spellings if self._class_of(gold) == self._positive} if classes else {_RIGHT}
        is_positive = np.fromiter(map(positives.__contains__, golds), bool, len(golds))
        is_in_prose = np.array([gold == _IN_PROSE for gold in golds]) if not classes else np.False_
        found = _scores_of(scores, golds, are_valid=types == {float} and None not in distinct)
        if self.kind.as_ == "probability":
            found = _without_strays(found)
        elif self.kind.as_ is None and len(classes) > 1 and not self.kind.logits and Chances not in types:
            _refuse_confidence(found.values[found.status == ANSWERED], len(classes), records.inputs)
        card = ProbabilityCard(self.kind, found._replace(is_in_prose=is_in_prose), is_positive)
        if len(card.classes) == 1:
            raise self._one_class_error(card.classes[0], classes)
        if target := self.kind.parsed_target():
            _check_target(target, records)
        return card

    def _one_class_error(self, is_positive: bool, classes: Mapping[str | bool, str]) -> InputError:
        if self.kind.pred is not None:
            cause = f"every answer is {'right' if is_positive else 'wrong'}, so there is only one class to rank"
            return InputError(cause, "Check --gold and --pred; --find or --extract takes an answer out of prose.")
        if self.kind.positive is not None and self._positive not in classes:
            remedy = f"Give --positive one of {listed(sorted(map(quoted, classes.values())))}."
            return InputError(f"no gold is {quoted(self.kind.positive)}", remedy)
        cause = f"gold has only one class: every scored item is {'positive' if is_positive else 'negative'}"
        return InputError(cause, "Scores are judged by how they tell two classes apart, so add items of the other.")


def _check_target(target: Inequality, records: Records) -> None:
    if records.weights is not None:
        remedy = "Choose a threshold without the weights, and give it as --threshold with them."
        raise InputError("--target has no sound interval with --weight", remedy)
    records.refuse_related("--target")
    # Flagging every item meets any recall, and flagging none any fpr.
    for text in records.options.require if target.name != "precision" else ():
        gate = inequality_in(text)
        if not gate or (gate.name, gate.operator[0]) != (target.name, target.operator[0]):
            continue
        if satisfies(target.threshold, f"{gate.operator[0]}=", gate.threshold):
            limit = f"{gate.name}.ci_{'upper' if gate.name == 'fpr' else 'lower'}"
            remedy = f"Gate on {limit} or on another rate, or give --threshold X in place of --target."
            raise InputError(f"--require {text} tests nothing, since --target is chosen to meet it", remedy)


def _scores_of(scores: list[Any], golds: list[Any], are_valid: bool) -> ScoredRecords:
    if are_valid:
        return ScoredRecords(np.fromiter(scores, float, len(scores)), np.full(len(scores), ANSWERED, dtype=np.int8))
    status = np.array([status_of(score, gold is not None) for score, gold in zip(scores, golds, strict=True)])
    # Even odds keep what is not scored from deciding any range.
    values = [score if is_valid else 0.5 for score, is_valid in zip(scores, (status == ANSWERED).tolist(), strict=True)]
    return ScoredRecords(np.array(values), status, scores.__getitem__)


def _without_strays(scores: ScoredRecords) -> ScoredRecords:
    strays = is_stray(scores.values)
    return ScoredRecords(
        np.where(strays, 0.5, scores.values),
        np.where(strays, UNMATCHED, scores.status),
        lambda record: text_of(float(scores.values[record])) if strays[record] else scores.text_of(record),
    )


def _refuse_confidence(scores: Floats, classes: int, inputs: Sequence[Input]) -> None:
    """The confidence in the likeliest class is never under an even share, of 1 or of 100."""
    whole = 100 if is_stray(scores).any() else 1
    if not len(scores) or scores.min() < whole / classes or is_stray(scores / whole).any():
        return
    for source in inputs:
        taken = {column.casefold() for column in source.columns.values()}
        if name := next((name for name in _OF_ANSWERS if name not in taken and source.every_column.has(name)), None):
            cause = (
                f"{source.columns[_PROB]} is never under {whole / classes:.2g}, "
                f"so it could be the confidence in {name}, and not the chance of the positive class"
            )
            remedy = (
                f"If it is that confidence, give --pred {name}, without --positive. "
                f"If it is the chance of the positive class, give --as {'probability' if whole == 1 else 'score'}."
            )
            raise InputError(cause, remedy, file=source.name)


SCORER = ProbabilityScorer
