"""What graders may see of a row: the item and the reply, and nothing that a judge or a scorer wrote."""

import re
from typing import Any

from evalstats.base.cells import VERDICTS, container_in, is_missing, normalised, text_of, unfenced
from evalstats.base.names import (
    OF_ITEM,
    OF_RUN,
    OF_SCORE,
    has_word,
    is_named_as_id,
    is_named_as_output,
)
from evalstats.base.numbers import number_in

_GRADER = re.compile(r"(judge|judgement|judgment|grader|grading|scorer|evaluator)s?")
# Beside a reply these are a grader's. Inside one, they are as likely the model's.
_OF_A_GRADER = re.compile(
    r"(verdict|score|grade|feedback|reason|reasoning|rationale|explanation|critique|justification|why|failure|error"
    r"|eval|evaluation|assessment|analysis|metric|rating|reward|rater|annotator|reviewer)s?"
)
_REMARKS = ("note", "notes", "comment", "comments")
_OF_ACTIONS = re.compile(r"(message|conversation|transcript|trajectory|trace|turn|step|call|action)s?")
_OF_MATERIAL = re.compile(
    r"(text|ticket|task|problem|instruction|document|passage|source|article|history|image|option|choice|criteria"
    r"|rubric|policy|retrieved)s?"
)
_OF_METADATA = re.compile(r"(meta|metadata|extra|info|attribute|properties|annotation)s?")
_SPEAKERS = ("system", "developer", "user", "assistant", "model", "tool")
_OF_A_REQUEST = re.compile(r"(created|usage|cost|latency|cached|fingerprint|tier|logprob)s?")
_INSTRUCTIONS = ("system", "developer")


def is_written_by_a_grader(name: str) -> bool:
    """Going by a column's or a key's name.

    >>> [is_written_by_a_grader(name) for name in ("llmjudge", "score_reason", "feedback", "underscore", "status")]
    [True, True, True, False, False]
    """
    return has_word(name, _OF_A_GRADER) or _names_a_grader(name)


def _names_a_grader(name: str) -> bool:
    return has_word(name, _GRADER) or "judge" in name.casefold()


def may_be_the_reply(name: str) -> bool:
    return (is_named_as_output(name) or has_word(name, _OF_ACTIONS)) and not is_written_by_a_grader(name)


def is_of_the_item(name: str) -> bool:
    return (has_word(name, OF_ITEM) or has_word(name, _OF_MATERIAL)) and not is_written_by_a_grader(name)


def is_metadata(name: str) -> bool:
    return has_word(name, _OF_METADATA) and not may_be_the_reply(name)


def is_about_the_request(key: str, holder: dict[str, Any]) -> bool:
    """As the model's name and the request's id are. In the model's own JSON, a key of any name is the reply."""
    is_of_run = has_word(key, OF_RUN) or has_word(key, _OF_A_REQUEST) or is_named_as_id(key) or is_metadata(key)
    return is_of_run and _is_an_envelope(holder)


def _is_an_envelope(value: dict[str, Any]) -> bool:
    """Whether it is what an API wraps a reply in. A model's own JSON may have a role or choices too."""
    choices = value.get("choices")
    return (
        (value.get("role") in _SPEAKERS and not {"content", "parts", "tool_calls"}.isdisjoint(value))
        or (isinstance(choices, list) and any(_has_any(choice, "message", "text", "delta") for choice in choices))
        or any(_has_any(value.get(key), "total", "total_tokens", "input_tokens") for key in ("usage", "tokenUsage"))
        or _has_any(value.get("function"), "arguments")
        or not {"stop_reason", "finish_reason"}.isdisjoint(value)
    )


def _has_any(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and any(key in value for key in keys)


def is_an_instruction(turn: Any) -> bool:
    return isinstance(turn, dict) and turn.get("role") in _INSTRUCTIONS


def could_sway(name: str, cells: list[Any]) -> bool:
    """From some of a column's cells. A score can have any name, so every column of numbers or verdicts could be one.

    >>> could_sway("faithfulness", [0.8, None]), could_sway("result", ["It ships today."]), could_sway("answer", [4])
    (True, False, False)
    """
    if is_written_by_a_grader(name) or name.strip().casefold() in _REMARKS:
        return True
    present = [cell for cell in cells if not is_missing(cell)]
    # The last word says what it holds: context_recall is no context.
    last_word = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)[-1]
    if is_named_as_output(name) or has_word(last_word, OF_ITEM) or name.casefold().startswith("expected"):
        return False
    is_prose = any(isinstance(cell, str) and " " in cell.strip() for cell in present)
    return (has_word(name, OF_SCORE) and not is_prose) or (bool(present) and all(map(_is_score, present)))


def _is_score(cell: Any) -> bool:
    return number_in(cell) is not None or normalised(text_of(cell)) in VERDICTS


class Blinder:
    """Takes out of cells, at any depth, what could sway a grader, and remembers its paths."""

    def __init__(self, judge: str | None, hides_instructions: bool) -> None:
        self._judge, self._hides_instructions = judge, hides_instructions
        self.hidden: dict[str, None] = {}

    def cell(self, cell: Any, path: str) -> Any:
        if (value := container_in(unfenced(cell) if isinstance(cell, str) else cell)) is None:
            return cell
        if isinstance(value, list):
            shown = [item for item in value if not (self._hides_instructions and is_an_instruction(item))]
            self.hidden |= {f"the system prompt in {path}": None} if len(shown) < len(value) else {}
            items = [self.cell(item, path) for item in shown]
            return cell if items == value else items
        kept = {}
        for key, item in value.items():
            if self._is_hidden(str(key), value, path):
                self.hidden[f"{path}.{key}"] = None
            else:
                kept[key] = self.cell(item, f"{path}.{key}")
        return cell if kept == value else kept

    def _is_hidden(self, key: str, holder: dict[str, Any], path: str) -> bool:
        if f"{path}.{key}" == self._judge or _names_a_grader(key) or is_about_the_request(key, holder):
            return True
        is_in_reply = may_be_the_reply(path.partition(".")[0])
        if not is_in_reply and any(map(is_metadata, path.split("."))):
            return could_sway(key, [holder[key]])
        holds_the_judge = self._judge is not None and self._judge.rpartition(".")[0] == path
        return is_written_by_a_grader(key) and (holds_the_judge or not is_in_reply)
