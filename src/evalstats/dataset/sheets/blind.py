"""What graders may see of a row: the item and the reply, and nothing that a judge or a scorer wrote."""

import re
from typing import Any

from evalstats.base.cells import VERDICTS, container_in, is_missing, normalised, text_of, unfenced
from evalstats.base.names import OF_ITEM, OF_SCORE, has_word, is_named_as_output
from evalstats.base.numbers import number_in

_OF_A_GRADER = re.compile(
    r"(judge|judgement|judgment|grader|scorer|evaluator|verdict|score|grade|grading|feedback|reason|reasoning|rationale"
    r"|explanation|critique|justification)s?"
)
# Beside a reply these are a grader's too. Inside one, they are as likely the model's.
_OF_A_REMARK = re.compile(r"(eval|evaluation|assessment|analysis|metric|rating|reward|rater|annotator|reviewer)s?")
_REMARKS = ("note", "notes", "comment", "comments")


def is_a_graders_key(name: str) -> bool:
    """
    >>> [is_a_graders_key(name) for name in ("llmjudge", "score_reason", "feedback", "underscore", "status")]
    [True, True, True, False, False]
    """
    return has_word(name, _OF_A_GRADER) or "judge" in name.casefold()


def is_item_or_reply(name: str) -> bool:
    return (has_word(name, OF_ITEM) or is_named_as_output(name)) and not is_a_graders_key(name)


def could_sway(name: str, cells: list[Any]) -> bool:
    """From some of a column's cells. A score can have any name, so every column of numbers or verdicts could be one.

    >>> could_sway("faithfulness", [0.8, None]), could_sway("result", ["It ships today."]), could_sway("answer", [4])
    (True, False, False)
    """
    if is_a_graders_key(name) or name.strip().casefold() in _REMARKS:
        return True
    present = [cell for cell in cells if not is_missing(cell)]
    if is_item_or_reply(name) and not has_word(name, OF_SCORE) and not _are_scores_of(name, present):
        return False
    is_prose = any(isinstance(cell, str) and " " in cell.strip() for cell in present)
    is_named_as_result = has_word(name, OF_SCORE) and not is_prose and not name.casefold().startswith("expected")
    return has_word(name, _OF_A_REMARK) or is_named_as_result or (bool(present) and all(map(_is_score, present)))


def _are_scores_of(name: str, cells: list[Any]) -> bool:
    """As context_recall is, and unlike the context itself."""
    last_word = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)[-1]
    return not is_item_or_reply(last_word) and all(map(_is_score, cells))


def _is_score(cell: Any) -> bool:
    return number_in(cell) is not None or normalised(text_of(cell)) in VERDICTS


class Blinder:
    """Takes the keys that could sway a grader out of cells, at any depth, and remembers their paths."""

    def __init__(self, judge: str | None) -> None:
        self._judge = judge
        self.hidden: dict[str, None] = {}

    def cell(self, cell: Any, path: str, is_in_reply: bool = False) -> Any:
        if (value := container_in(unfenced(cell) if isinstance(cell, str) else cell)) is None:
            return cell
        is_in_reply = is_in_reply or is_item_or_reply(path.rpartition(".")[2])
        if isinstance(value, list):
            items = [self.cell(item, path, is_in_reply) for item in value]
            return cell if items == value else items
        kept = {}
        for key, item in value.items():
            if self._is_hidden(f"{path}.{key}", str(key), item, is_in_reply):
                self.hidden[f"{path}.{key}"] = None
            else:
                kept[key] = self.cell(item, f"{path}.{key}", is_in_reply)
        return cell if kept == value else kept

    def _is_hidden(self, path: str, key: str, item: Any, is_in_reply: bool) -> bool:
        if path == self._judge:
            return True
        if is_in_reply:
            # Without a judge, a score in a reply is the model's own answer.
            return self._judge is not None and is_a_graders_key(key)
        return key not in ("content", "text", "value") and could_sway(key, [item])
