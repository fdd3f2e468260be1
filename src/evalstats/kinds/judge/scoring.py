"""Reads a judge's grades and a human's, and decides whether they are verdicts, labels, levels or numbers."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from evalstats.base import limits
from evalstats.base.cells import VERDICTS, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in, number_of
from evalstats.base.wording import listed, quoted
from evalstats.kinds.contract.scorer import Records, Reducer, Scorecard, Scorer
from evalstats.kinds.judge import Judge
from evalstats.kinds.judge.grades import GradeCard, VerdictCard
from evalstats.kinds.judge.numbers import LevelCard, NumberCard
from evalstats.kinds.judge.sides import Record, Sides
from evalstats.matching.labels import Labeller
from evalstats.matching.replies.finders import unwrapped
from evalstats.matching.replies.options import rating_and_top
from evalstats.model.notes import Code
from evalstats.model.roles import Columns, Gathered, Gathering, Purpose, Role
from evalstats.model.statuses import NOT_FOUND, is_not_found

# Up to three short words, as in "tie" or "both are bad". More than that is prose, with a grade somewhere in it.
_GRADE = re.compile(r"[^\s:]{1,30}(?: [^\s:]{1,30}){0,2}")


class GradeScorer(Scorer[Judge]):
    """`takes_labels_as_they_are` is `judge_agreement`'s policy: nothing is normalised, and any grade is a label."""

    def __init__(self, options: Judge, takes_labels_as_they_are: bool = False) -> None:
        super().__init__(options)
        self.positive = None if options.positive is None else text_of(options.positive)
        if self.positive is not None and self.positive.casefold() not in VERDICTS:
            raise InputError(f"--positive {self.positive} is no verdict", "Use pass or fail.")
        if options.as_ == "label" and options.scale is not None:
            raise InputError("--as label and --scale contradict each other", "Give one of them.")
        self._panel = options.human if self.reading.has_ratings else ()
        human = None if self._panel else next(iter(options.human), None)
        self._roles = [Role(Purpose.GOLD, "human", human), Role(Purpose.ANSWER, "judge", options.judge)]
        self.labeller = Labeller(exact=takes_labels_as_they_are)
        self._finds_letters = options.find == "choice"
        self.scale = options.levels
        self.sampling, self._read_as = options.sampling, options.as_
        self._takes_any_label = takes_labels_as_they_are

    def roles(self, columns: Columns) -> list[Role]:
        return self._roles

    def gathering(self, columns: Collection[str]) -> Gathering | None:
        return Gathering(self._roles[0], self._panel) if self._panel else None

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return lambda human, judge: (self._spellings(human), self.labeller.answer(judge))

    def evidence_in(self, record: Record) -> list[None]:
        # One human's grade is gold, whose loss has a fact of its own.
        return [None] * (len(record[0]) if self._panel else 1)

    def _spellings(self, cell: Any) -> tuple[str, ...]:
        if isinstance(cell, Gathered):
            return tuple(sorted(spelling for item in cell.values() for spelling in self._spellings(item)))
        # Numbers count towards the limit on labels only if they turn out to be labels.
        spelling = self.labeller.gold(cell) if number_of(cell) is None else self.labeller.spelling(text_of(cell))
        return () if spelling is None else (spelling,)

    def gold_key(self, cell: Any) -> str | None:
        keys = map(self.labeller.key, self._spellings(cell))
        return "\n".join(sorted(str(VERDICTS.get(key, key)) for key in keys)) or None

    def score(self, counted: Records) -> Scorecard:
        spellings, answers = Counter[str](), Counter[str | None]()
        for (humans, _), count in counted:
            for human in humans:
                spellings[human] += count
        records = self._without_denominators(counted.values, spellings)
        for (_, answer), count in zip(records, counted.counts.tolist(), strict=True):
            answers[answer] += count
        if self.scale or self._read_as == "number" or self._are_numbers(spellings, answers):
            scored = self._scored_numbers(records)
        else:
            scored = self._scored_labels(records, spellings)
        if self.sampling and (self.sampling != "random" or counted.has_attempts or counted.options.average_over):
            counted.refuse_related(f"--sampling {self.sampling}")
        scored.settings = self.labeller.settings | scored.settings
        return scored

    def _without_denominators(self, records: Sequence[Record], spellings: Collection[str]) -> Sequence[Record]:
        """9/10 is 9 where the scale ends at 10. Without --scale, the human's grades must reach over half way to it."""
        texts = {answer for _, answer in records if answer and ("/" in answer or answer.endswith("%"))}
        if not texts or self._takes_any_label or self._read_as == "label":
            return records
        highest = max((number for number in map(number_in, spellings) if number is not None), default=0)
        read: dict[str | None, str] = {}
        for text in texts - set(map(self.labeller.key, spellings)):
            rating, top = rating_and_top(text)
            if rating is not None and top is not None:
                fits = top == self.scale[-1] if self.scale else highest <= top < 2 * highest
                read[text] = text_of(rating) if fits else NOT_FOUND + text if highest else text
        return [(humans, read.get(answer, answer)) for humans, answer in records]

    def _are_numbers(self, spellings: Counter[str], answers: Counter[str | None]) -> bool:
        """Whether the human's grades are verdicts or mostly numbers, and some grade isn't a whole one."""
        if self._read_as or self._takes_any_label or self.positive:
            return False
        verdicts = {spelling: VERDICTS.get(self.labeller.key(spelling)) for spelling in spellings}
        numbers = {spelling: number_in(spelling) for spelling in spellings} if None in verdicts.values() else verdicts
        if (
            2 * sum(spellings[spelling] for spelling, number in numbers.items() if number is not None)
            <= spellings.total()
        ):
            return False
        if any((number or 0) % 1 for number in numbers.values()):
            return True
        fractions = sum(count for answer, count in answers.items() if (number_in(answer) or 0) % 1)
        # Among verdicts of 0 and 1, a stray 0.5 is an unreadable verdict.
        return fractions > (answers.total() / 2 if set(numbers.values()) <= {0, 1} else 0)

    def _scored_numbers(self, records: Sequence[Record]) -> Scorecard:
        if self.positive or self.sampling not in (None, "random"):
            option = "--positive" if self.positive else f"--sampling {self.sampling}"
            why = "--scale was given" if self.scale else "the grades are numbers"
            remedy = "Rename values with --map 4=pass; for a mean, only --sampling random has a sound interval."
            raise InputError(f"{option} needs pass/fail verdicts, but {why}", remedy)
        if self.scale and self._read_as is None:
            return LevelCard(records, self.labeller, self.scale, self.sampling)
        return NumberCard(records, self.labeller, self.scale, self.sampling)

    def _scored_labels(self, records: Sequence[Record], spellings: Counter[str]) -> Scorecard:
        for spelling in spellings:
            self.labeller.gold(spelling)
        labels, notes = self.labeller.label_set(spellings.items())
        others = [quoted(spelling) for key, spelling in labels.items() if key.casefold() not in VERDICTS]
        if not others and self._read_as is None:
            return VerdictCard(records, self.labeller, self.positive, self.sampling)
        if self.positive or self.sampling:
            why = f"the human's values include {listed(others)}" if others else "--as label was given"
            option = "--sampling" if self.sampling else "--positive"
            remedy = "Rename values with --map 4=pass" + (", or give --as number." if self.sampling else ".")
            raise InputError(f"{option} needs pass/fail verdicts, but {why}", remedy)
        is_guessing = self._read_as is None and not self._takes_any_label
        has_scores = any(_is_number(key) for key in labels.keys() - VERDICTS.keys())
        if is_guessing and not has_scores:
            self._refuse_stray_grades(records, spellings)
        if not self._takes_any_label and not has_scores:
            records = self._with_one_word_per_verdict(records, labels)
            labels, notes = self.labeller.label_set(
                (self._word_for(spelling, labels), count) for spelling, count in spellings.items()
            )
        further = self._further_labels(records, self.labeller.index(labels, self._finds_letters))
        index = self.labeller.index([*labels, *further], self._finds_letters)
        sides = Sides(records, self.labeller, index.get)
        scored = GradeCard(sides, [*labels.values(), *further], "none of the human's labels fits")
        scored.notes += notes
        if words := [key for key in further if not _is_number(key)]:
            if is_guessing and len(words) > 1 and not (sides.judge < len(labels)).any():
                raise _no_shared_grade(words, [*labels.values()])
            message = f"Grades that the human never gave count as disagreements: {listed([*map(quoted, words)])}."
            scored.notes.append(
                Code.FURTHER_GRADES.note(f"{message} If one means a grade of theirs, --map renames it.")
            )
        labels |= {key: key for key in further if _is_number(key)}
        if not self._read_as and len(labels) > 2 and all(map(_is_number, labels)):
            scored.notes.append(Code.READ_AS_LABELS.note(_on_scores([number_of(key) or 0.0 for key in labels])))
        return scored

    def _refuse_stray_grades(self, records: Sequence[Record], spellings: Counter[str]) -> None:
        """Among verdicts, an "unsure" that the judge never gives could be no grade, a verdict or a third label."""
        strays = {text: count for text, count in spellings.items() if self.labeller.key(text) not in VERDICTS}
        answers = {self.labeller.without_wrapper(answer) for _, answer in records if answer}
        count = sum(strays.values())
        if 2 * count >= spellings.total() or not answers.isdisjoint(map(self.labeller.key, strays)):
            return
        stray = max(sorted(strays), key=strays.__getitem__)
        cause = (
            f"the human's grades are verdicts but for {count:,}, such as {quoted(stray)}, that the judge never gives"
        )
        left_out, failed = (shlex.quote(f"{stray}={name}") for name in ("", "fail"))
        remedy = f"Give --map {left_out} to leave those out, --map {failed} to count them as fails, or --as label."
        raise InputError(cause, remedy)

    def _word_for(self, grade: str, labels: Mapping[str, str]) -> str:
        """Beside a third label, "correct" is still "pass". The human's commonest word for a verdict stands for all."""
        verdict = VERDICTS.get(self.labeller.key(grade))
        return (
            grade if verdict is None else next((labels[key] for key in labels if VERDICTS.get(key) is verdict), grade)
        )

    def _with_one_word_per_verdict(self, records: Sequence[Record], labels: Mapping[str, str]) -> list[Record]:
        word_for = cache(lambda grade: self._word_for(grade, labels))
        return [
            (tuple(map(word_for, humans)), self.labeller.key(word_for(answer)) if answer in VERDICTS else answer)
            for humans, answer in records
        ]

    def _further_labels(self, records: Sequence[Record], labels: Mapping[str, int]) -> list[str]:
        """Grades that the human never gave but that are plainly grades, so disagreements and not unreadable."""
        answers = {answer for _, answer in records if answer is not None} - labels.keys()
        if not self._takes_any_label:
            answers = {key for key in map(self.labeller.without_wrapper, answers) if _is_new_grade(key, labels)}
        if len(answers) > limits.GOLD_LABELS:
            cause = f"the judge gives more than {limits.GOLD_LABELS:,} different grades, which is the limit"
            raise InputError(cause, "Compare verdicts, labels or the levels of a scale.")
        return sorted(answers)


def _no_shared_grade(judges: Sequence[str], humans: Sequence[str]) -> InputError:
    cause = f"the judge's grades ({listed(judges)}) and the human's ({listed(humans)}) have none in common"
    return InputError(cause, "Give --map FROM=TO for each that means one of the human's, or --as label if none does.")


def _on_scores(grades: Sequence[float]) -> str:
    return (
        f"The grades were read as unordered labels. If they are scores, --scale {min(grades):g}-{max(grades):g} "
        "credits near misses; if the judge has a scale of its own, --as number compares the order."
    )


def _is_new_grade(key: str, labels: Mapping[str, int]) -> bool:
    """In "I pick A" the grade is one of the human's, and wants extracting."""
    if is_not_found(key) or key in labels or not _GRADE.fullmatch(key):
        return False
    return not any(unwrapped(normalised(word)) in labels for word in key.split())


def _is_number(text: str) -> bool:
    return number_of(text) is not None


SCORER = GradeScorer
