"""The columns that already hold grades, and the options with which `score` reads them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from evalstats.base.cells import VERDICTS, has_no_value, list_in, normalised, text_of
from evalstats.base.numbers import number_in
from evalstats.suggest import names
from evalstats.suggest.document import Figure
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Options

_MOST_SCORES = 8
# Verdicts that `score` reads only with --map.
_OTHER_VERDICTS = {
    **dict.fromkeys(("✅", "✓", "✔", "y", "right", "match", "✅ pass", "✅ correct", "✓ pass"), "pass"),
    **dict.fromkeys(("❌", "✗", "✘", "n", "mismatch", "❌ fail", "❌ incorrect", "❌ wrong", "✗ fail"), "fail"),
}
# These are about the answer, also beside a word for gold.
_COMPARING = frozenset({"match", "matched", "correct", "similarity", "overlap", "hit", "recall", "f1", "found"})
_OF_THE_WHOLE = names.OVERALL | names.STATUS | {"is", "final", "total", "answer", "judge", "llm"}


class Likelihood(IntEnum):
    """That a column is the grade that its author cares about."""

    # Only its values look like grades.
    UNNAMED = 1
    METRIC = 2
    OVERALL = 3


@dataclass(frozen=True)
class Grade:
    path: str
    likelihood: Likelihood
    is_verdict: bool
    is_constant: bool
    # Where the file states its mean.
    stated_at: str | None

    @property
    def is_stated(self) -> bool:
        return self.stated_at is not None


def grades_in(sample: Sample, figures: Sequence[Figure], taken: Sequence[str]) -> list[Grade]:
    """The likeliest first. The `taken` columns are gold, answers or systems."""
    numbers = {path: _numbers_in(cells) for path, cells in sample.columns.items() if path not in taken}
    numbers = {path: found for path, found in numbers.items() if found and _may_be_a_grade(path)}
    stated, grades = _stated(sample, list(numbers), figures), []
    for path, found in numbers.items():
        fallback = Likelihood.METRIC if path in stated else None
        if likelihood := _likelihood_of(path, found, sample.columns[path]) or fallback:
            is_constant = len(set(found)) == 1
            # That every call went through says nothing of the answers, even where the file counts them.
            stated_at = None if is_constant and likelihood is Likelihood.UNNAMED else stated.get(path)
            grades.append(Grade(path, likelihood, set(found) <= {0, 1}, is_constant, stated_at))
    return sorted(grades, key=_rank)


def _rank(grade: Grade) -> tuple[int, ...]:
    """What the file states comes first. Then a grade of the whole answer, best a verdict, and then the metrics."""
    is_of_one_aspect = not set(names.words_of(grade.path)) <= _OF_THE_WHOLE
    is_idle = grade.is_constant and is_of_one_aspect
    among_overall = (is_of_one_aspect, not grade.is_verdict) if grade.likelihood is Likelihood.OVERALL else ()
    return not grade.is_stated, is_idle, -grade.likelihood, *among_overall


def _number_in(cell: Any) -> float | None:
    number = number_in(cell, takes_percent=True)
    if number is not None or isinstance(cell, list | dict) or len(text_of(cell)) > 20:
        return number
    word = normalised(text_of(cell))
    verdict = VERDICTS.get(_OTHER_VERDICTS.get(word, word))
    return None if verdict is None else float(verdict)


def _numbers_in(cells: Sequence[Any]) -> list[float]:
    """Nothing unless most cells are verdicts or numbers. A list of verdicts is an item's attempts."""
    lists = [list_in(cell) for cell in cells]
    if all(own is not None for own in lists):
        attempts = [_number_in(entry) for own in lists for entry in own or ()]
        return [number for number in attempts if number is not None] if set(attempts) <= {0, 1} else []
    present = [_number_in(cell) for cell in cells if not has_no_value(cell)]
    numbers = [number for number in present if number is not None]
    return numbers if len(numbers) > 0.6 * len(present) else []


def _may_be_a_grade(path: str) -> bool:
    if names.is_bookkeeping(path) or names.ends_in(path, names.PROBABILITY | names.REPLY | names.LABEL):
        return False
    return names.ends_in(path, _COMPARING) or not names.has(path, names.GOLD | names.PREDICTED)


def _likelihood_of(path: str, numbers: Sequence[float], cells: Sequence[Any]) -> Likelihood | None:
    words, is_verdict = names.words_of(path), set(numbers) <= {0, 1}
    has_metric = any(map(names.is_metric_word, words))
    if names.has(path, names.OVERALL):
        return Likelihood.METRIC if has_metric and "judge" not in words else Likelihood.OVERALL
    if names.ends_in(path, names.STATUS) and is_verdict:
        says_pass = names.has(text_of(cells[0]), names.OVERALL | {"fail", "incorrect", "wrong"})
        if says_pass or len(set(numbers)) > 1:
            return Likelihood.OVERALL
        return None if words[-1] == "status" else Likelihood.UNNAMED
    is_share = all(0 <= number <= 1 for number in numbers)
    is_on_a_scale = all(0 <= number <= 10 and number % 0.5 == 0 for number in numbers) and not _counts_up(numbers)
    if has_metric or (names.has(path, names.GRADES) and (is_share or is_on_a_scale)):
        return Likelihood.METRIC
    # Small whole numbers under a plural are a count.
    is_on_a_scale = is_on_a_scale and not (words[-1].endswith("s") and words[-1] != "stars")
    is_percent = names.has(path, {"pct", "percent", "percentage"})
    return Likelihood.UNNAMED if (is_share or is_on_a_scale or is_percent) and len(set(numbers)) > 1 else None


def _counts_up(numbers: Sequence[float]) -> bool:
    return len(numbers) > 2 and all(number == numbers[0] + place for place, number in enumerate(numbers))


def _stated(sample: Sample, paths: Sequence[str], figures: Sequence[Figure]) -> dict[str, str]:
    """The columns whose mean over all rows is one of the figures, each with that figure's path."""
    if not figures or not paths:
        return {}
    totals, counts = dict.fromkeys(paths, 0.0), dict.fromkeys(paths, 0)
    for block in sample.values(paths):
        for path, cells in zip(paths, block, strict=True):
            numbers = [number for number in map(_number_in, cells) if number is not None]
            totals[path] += math.fsum(numbers)
            counts[path] += len(numbers)
    means = {path: totals[path] / counts[path] for path in paths if counts[path]}
    return {path: figure.path for path, mean in means.items() for figure in figures[::-1] if figure.states(path, mean)}


def score_options(sample: Sample, grades: Sequence[Grade]) -> Iterator[list[Options]]:
    """For each way to read the grades, the options to try in turn."""
    named = [grade for grade in grades if grade.is_stated or grade.likelihood > Likelihood.UNNAMED]
    # Beside a grade that is named as one, other numbers are too often something else.
    paths = [grade.path for grade in grades if grade in named or not named or _is_alike(sample, grade, named)]
    if not paths:
        return
    together = [{"score": _without_copies(sample, paths)[:_MOST_SCORES]}, {"score": paths[:1]}]
    siblings = names.siblings_among(
        paths, sample.columns, lambda word: names.is_grade_word(word) or word in names.GRADES
    )
    ways: list[list[Options]] = [together]
    if siblings and (siblings.are_surely_systems or names.has(siblings.columns[0], names.OVERALL)):
        leads = siblings.are_surely_systems and not (grades[0].is_stated and grades[0].path not in siblings.columns)
        ways.insert(0 if leads else 1, [{"wide": siblings.columns}])
    for way in ways:
        yield [options | _mapping(sample, options.get("score") or options["wide"]) for options in way]


def _without_copies(sample: Sample, paths: Sequence[str]) -> list[str]:
    """A status often only spells out a verdict that is there already, and details.tone.score says what tone does."""
    statuses = [path for path in paths[1:] if names.ends_in(path, names.STATUS)]
    others = [_numbers_in(sample.columns[path]) for path in paths if path not in statuses]
    kept = [path for path in paths if path not in statuses or _numbers_in(sample.columns[path]) not in others]
    return [path for path in kept if path == paths[0] or set(path.split(".")[1:-1]).isdisjoint(kept)]


def _is_alike(sample: Sample, grade: Grade, named: Sequence[Grade]) -> bool:
    """Whether it shares its scale, 0 to 1 or 1 to 5, with several named grades in the same object."""

    def scale_of(other: Grade) -> str | None:
        numbers = _numbers_in(sample.columns[other.path])
        if other.is_verdict or other.path.rpartition(".")[0] != grade.path.rpartition(".")[0]:
            return None
        if all(0 <= number <= 1 for number in numbers):
            return "0 to 1"
        return "1 to 5" if set(numbers) <= {1, 2, 3, 4, 5} else None

    scale = scale_of(grade)
    return scale is not None and sum(scale_of(other) == scale for other in named) > 1


def _mapping(sample: Sample, paths: Sequence[str]) -> Options:
    values = dict.fromkeys(value for path in paths for value in sample.distinct(path))
    verdicts = {value: _OTHER_VERDICTS.get(normalised(value)) for value in values if len(value) <= 20}
    pairs = [f"{value}={verdict}" for value, verdict in verdicts.items() if verdict and value.isprintable()]
    return {"map": pairs} if pairs else {}
