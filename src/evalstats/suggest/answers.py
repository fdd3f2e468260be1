"""The columns of gold and of the answers, the kinds that can compare them, and how to get an answer out of prose."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.base.cells import VERDICTS, container_in, is_missing, key_of, list_in, normalised, text_of
from evalstats.base.numbers import number_of
from evalstats.dataset.columns.finding import candidates
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.model.report import Report
from evalstats.suggest import names
from evalstats.suggest.sample import Sample, likely_paths
from evalstats.suggest.trial import Options

# Many kinds can read one gold, so what it looks like decides which are meant.
_KINDS_OF_GOLD = {
    "labels": ("classify",),
    "measurements": ("regress", "answers"),
    "whole numbers": ("answers", "regress"),
    "short texts": ("answers", "text"),
    "long texts": ("text", "answers"),
    "accepted texts": ("answers",),
    "lists": ("tags", "rank"),
    "rankings": ("rank", "tags"),
    "tables": ("sets", "tags"),
    "objects": ("structured", "rank"),
    "lists of objects": ("sets", "structured", "tags", "rank"),
}
# Words for what is measured or said of gold or an answer, and is not that itself.
_ABOUT = names.EXPLANATION | names.PROBABILITY | names.FLAG | names.COUNTER - {"level", "code"} | {"type", "format"}
_MAY_BE_PREDICTED = frozenset({"score", "rating", "grade", "result", "verdict", "status", "outcome"})
_EITHER_SIDE = (("answer",), ("answers",), ("actual",), ("actual", "answer"))
_RANKED = frozenset({"retrieved", "ranked", "ranking", "top"})
_MOST_LABELS, _WORDS_AROUND, _NEXT_TO_NOTHING = 12, 2, 0.1


@dataclass(frozen=True)
class Sides:
    gold: str | None
    gold_cells: Sequence[Any]
    # The likeliest first.
    answers: Sequence[str]
    probability: str | None

    @property
    def has_labels(self) -> bool:
        return bool(self.gold) and _look_of(self.gold_cells, ()) == "labels"


def sides_in(sample: Sample, gold_sample: Sample | None) -> Sides:
    own = gold_sample or sample
    golds = sorted(filter(_gold_rank, own.columns), key=_gold_rank, reverse=True)
    inside_gold = (f"{golds[0]}.",) if golds else ()
    others = [path for path in sample.columns if path not in golds and not path.startswith(inside_gold)]
    answers = sorted(filter(_answer_rank, sample.columns if gold_sample else others), key=_answer_rank, reverse=True)
    either = [path for path in own.columns if names.words_of(path) in _EITHER_SIDE]
    if not golds and either and (gold_sample or set(answers) - {either[0]}):
        golds = either[:1]
        answers = [path for path in answers if gold_sample or path != golds[0]]
    if not golds and answers and not gold_sample:
        golds = [path for path in others if _is_the_right_choice(sample, path, answers[0])]
    if not golds and gold_sample:
        # A gold file's one column beside its ids, whatever it is called.
        rest = [path for path in own.table.columns if not names.is_id(path) and path not in sample.columns]
        golds = [path for path in rest if len(rest) == 1 and path in own.columns]
    default = own.table.profile.defaults.get("gold")
    gold = default if default in own.columns else next(iter(golds), None)
    cells = own.columns[gold] if gold else []
    # Where gold is no object, the answer is inside the object that a model's reply is.
    is_plain = not any(isinstance(container_in(cell), dict) for cell in cells)
    answers = [path for path in answers if not (is_plain and isinstance(sample.columns[path][0], dict))]
    if cells and list_in(cells[0]) is not None:
        answers += [path for path in others if names.has(path, _RANKED) and list_in(sample.columns[path][0])]
    if gold:
        answers.sort(key=lambda path: (-_overlap(sample.columns[path], cells), -_shared_words(path, gold)))
    if gold and not answers:
        results = [path for path in others if names.ends_in(path, {"result", "results"})]
        answers = [path for path in results if _are_replies(sample.columns[path])]
    if not answers:
        answers = likely_paths(PRED, [sample.hider.cell(sample.table.first_row())])[:1]
    return Sides(gold, cells, answers, _probability_in(sample, gold))


def _is_about_a_side(path: str) -> bool:
    is_graded = any(map(names.is_grade_word, names.words_of(path)[-1:])) and not names.ends_in(path, _MAY_BE_PREDICTED)
    return is_graded or names.is_cost(path) or names.ends_in(path, _ABOUT)


def _gold_rank(path: str) -> int:
    words = names.words_of(path)
    if candidates(GOLD, [path]) or words in (("y",), ("y", "test")):
        return 5
    if _is_about_a_side(path) or names.has(path, names.PREDICTED | names.SYSTEM):
        return 0
    if names.has(path, names.GOLD) or (words[:1] == ("correct",) and len(words) > 1):
        return 2 if names.has(path, names.INPUT | {"source", "sources", "keywords"}) else 4
    is_actual = "actual" in words and not names.has(path, names.REPLY - {"actual"}) and len(words) > 1
    return int(names.ends_in(path, names.LABEL) and len(words) <= 2) or int(is_actual)


def _answer_rank(path: str) -> int:
    if candidates(PRED, [path]):
        return 4
    if _is_about_a_side(path) or names.has(path, names.GOLD):
        return 0
    if names.has(path, names.PREDICTED):
        return 1 if names.has(path, names.INPUT - {"text"}) else 3
    return 2 * (names.ends_in(path, names.REPLY) or names.words_of(path)[:1] == ("actual",))


def _is_the_right_choice(sample: Sample, path: str, answer: str) -> bool:
    """A column called correct is gold where it holds what the answers do, and no verdicts."""
    cells = sample.columns[path]
    is_named = names.words_of(path) in (("correct",), ("right",))
    return is_named and not _are_verdicts(cells) and _overlap(sample.columns[answer], cells)


def _are_replies(cells: Sequence[Any]) -> bool:
    """As against grades, which are numbers or a few words or signs."""
    return not _are_numbers(cells) and not _are_verdicts(cells) and len(set(map(key_of, cells))) > 2


def _are_verdicts(cells: Sequence[Any]) -> bool:
    """Partial credit counts, and so does a stray word."""
    numbers = [number_of(cell) for cell in cells]
    shares = sum(number is not None and 0 <= number <= 1 for number in numbers)
    if any(number is not None and number > 1 for number in numbers):
        return False
    return 2 * max(shares, sum(normalised(text_of(cell)) in VERDICTS for cell in cells)) > len(cells)


def _overlap(answers: Sequence[Any], golds: Sequence[Any]) -> bool:
    """Whether the answers are of gold's sort, as an extracted letter is and a whole reply is not."""
    known = {key_of(cell).casefold() for cell in golds}
    return 3 * sum(key_of(cell).casefold() in known for cell in answers) >= len(answers)


def _shared_words(path: str, gold: str) -> int:
    """predicted_intent goes with expected_intent."""
    return len(set(names.words_of(path)) & set(names.words_of(gold)) - names.REPLY)


def _probability_in(sample: Sample, gold: str | None) -> str | None:
    for words in (names.PROBABILITY, frozenset({"score"})):
        for path, cells in sample.columns.items():
            is_metric = any(map(names.is_metric_word, names.words_of(path)))
            is_named = names.has(path, words) and path != gold and not is_metric
            numbers = [number_of(cell) for cell in cells]
            are_shares = all(number is not None and 0 <= number <= 1 for number in numbers)
            has_classes = words is names.PROBABILITY and container_in(cells[0]) is not None
            if is_named and (has_classes or (are_shares and len(set(numbers)) > 3)):
                return path
    return None


def comparisons(sample: Sample, sides: Sides) -> Iterator[tuple[str, list[Options]]]:
    """Each kind that fits, with the options to try in turn."""
    if not sides.gold:
        return
    named: list[Options] = [{"gold": sides.gold, "pred": path} for path in sides.answers[:1]]
    siblings = names.siblings_among(sides.answers, sample.columns, (names.PREDICTED | names.REPLY).__contains__)
    if siblings and siblings.are_surely_systems:
        named.insert(0, {"gold": sides.gold, "wide": siblings.columns})
    elif not named and (systems := _named_as_systems(sample, sides)):
        named = [{"gold": sides.gold, "wide": systems}]
    answers = sample.columns.get(sides.answers[0], ()) if sides.answers else ()
    look = _look_of(sides.gold_cells, answers)
    if look == "lists" and sides.answers and names.has(sides.answers[0], _RANKED):
        look = "rankings"
    if look == "labels" and answers and not _overlap(answers, sides.gold_cells) and _are_numbers(answers):
        look = "measurements"
    for kind in _KINDS_OF_GOLD[look] if named else ():
        further: list[Options] = [{}, {"bio": "lenient"}] if kind == "tags" else [{}]
        # A list of answers to one gold is an item's attempts.
        if answers and isinstance(answers[0], list) and kind in ("classify", "answers"):
            further.insert(0, {"repeats": True})
        yield kind, [options | more for options in named for more in further]
    if look == "labels" and named and not _overlap(answers, sides.gold_cells):
        yield "answers", named
    if sides.has_labels and sides.probability:
        options = {"gold": sides.gold, "prob": sides.probability}
        yield "probs", [options, *(options | {"positive": label} for label in _rarer_class(sides.gold_cells))]


def _named_as_systems(sample: Sample, sides: Sides) -> list[str]:
    """Where no column is named as an answer: base and tuned beside gold."""
    paths = [path for path in sample.columns if path != sides.gold and not names.is_bookkeeping(path)]
    paths = [path for path in paths if not names.has(path, names.SYSTEM | names.INPUT)]
    named = {path for path in paths if names.has(path, names.SYSTEM_NAME - {"a", "b"})}
    found = [path for path in paths if path in named or _overlap(sample.columns[path], sides.gold_cells)]
    return found if len(found) > 1 and not _are_numbers(sides.gold_cells) else []


def _are_numbers(cells: Sequence[Any]) -> bool:
    return sum(number_of(cell) is not None for cell in cells) > 0.9 * len(cells)


def _rarer_class(golds: Sequence[Any]) -> list[str]:
    """The rarer of two classes is nearly always the one that is looked for."""
    counts = Counter(map(text_of, golds))
    return [min(counts, key=counts.__getitem__)] if len(counts) == 2 and all(map(str.isprintable, counts)) else []


def _look_of(golds: Sequence[Any], answers: Sequence[Any]) -> str:
    containers = [found for cell in golds if (found := container_in(cell)) is not None]
    if 2 * len(containers) <= len(golds):
        return _look_of_plain(golds, answers)
    entries = [entry for found in containers for entry in (found if isinstance(found, list) else [found])]
    if any(isinstance(entry, dict) for entry in entries):
        return "objects" if isinstance(containers[0], dict) else "lists of objects"
    if any(isinstance(entry, list) for entry in entries):
        return "tables"
    if any("[" in text_of(cell) for cell in answers) or not entries:
        return "lists"
    return "long texts" if _are_long(entries) else "accepted texts"


def _look_of_plain(golds: Sequence[Any], answers: Sequence[Any]) -> str:
    texts = list(map(key_of, golds))
    if _are_numbers(golds) and any((number_of(cell) or 0) % 1 for cell in (*golds, *answers)):
        return "measurements"
    are_letters = all(len(text) == 1 and text.isalpha() for text in texts)
    if _are_long(golds):
        return "long texts"
    if are_letters or len(set(texts)) <= max(2, len(texts) * 0.6):
        return "labels"
    return "whole numbers" if _are_numbers(golds) else "short texts"


def _are_long(cells: Sequence[Any]) -> bool:
    """Too long to be matched exactly."""
    return sum(len(text_of(cell)) for cell in cells) > 30 * len(cells)


def has_prose(sample: Sample, sides: Sides) -> bool:
    """Whether many replies have more words than any gold. All rows count, since one system may be the only talker."""
    most_words = max(len(text_of(cell).split()) for cell in sides.gold_cells) + _WORDS_AROUND
    wordy = 0
    for block in sample.values(sides.answers):
        for cells in block:
            wordy += sum(isinstance(cell, str) and len(cell.split(maxsplit=most_words)) >= most_words for cell in cells)
    return 20 * wordy > sample.size


def scores_next_to_nothing(report: Report) -> bool:
    """For any one system."""
    results = (system.metrics.get(report.headline[0]) for system in report.systems)
    return any(result is not None and (result.point_estimate or 0) < _NEXT_TO_NOTHING for result in results)


def extractions(gold_sample: Sample, sides: Sides) -> Iterator[Options]:
    """The strictest first."""
    labels = _labels_in(gold_sample, sides.gold) if sides.gold and sides.has_labels else []
    either = "|".join(map(re.escape, labels))
    if labels:
        yield {"extract": rf"(?i)\[({either})\]|^({either})\W*$"}
    yield {"find": "boxed"}
    if all(number_of(cell) is not None for cell in sides.gold_cells):
        yield {"find": "number"}
    elif all(len(key_of(cell)) == 1 for cell in sides.gold_cells):
        yield {"find": "choice"}
    elif labels:
        yield {"extract": rf"(?i)\b({either})\b"}


def _labels_in(sample: Sample, gold: str) -> Sequence[str]:
    """Of all rows, which may be sorted by label. The longest come first, since one may begin with another."""
    labels: set[str] = set()
    for (cells,) in sample.values([gold]):
        labels.update(key_of(cell).lower() for cell in cells if not is_missing(cell))
        if len(labels) > _MOST_LABELS:
            return []
    return sorted(labels, key=lambda label: (-len(label), label)) if all(map(str.isprintable, labels)) else []
