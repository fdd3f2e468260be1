"""What a person sees of a row: the item and the reply, and nothing that a judge or a scorer wrote.

The same rules tell later whether a cell is still what was seen, once it has been through a sheet and a spreadsheet.
"""

import re
import unicodedata
from typing import Any

from evalstats.base.cells import VERDICTS, container_in, is_missing, normalised, text_of, unfenced
from evalstats.base.dates import moment_in
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.base.names import (
    OF_ITEM,
    OF_RUN,
    OF_SCORE,
    has_word,
    is_named_as_grading,
    is_named_as_id,
    is_named_as_output,
)
from evalstats.base.numbers import number_in, verdict_or_number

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
# What a sheet writes in place of a character that it can't hold.
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4})")
# A spreadsheet cuts a cell at 32,767 characters.
_LONGEST_CELL = 30_000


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


def has_changed(name: str, seen: Any, now: Any, hider: Hider, may_be_wrapped: bool = False) -> bool:
    """A question `may_be_wrapped` in a run's prompt, and is still the same."""
    if is_missing(seen) or seen == HIDDEN:
        return False
    if _is_measurement(seen) and (is_missing(now) or _is_measurement(now)):
        # Scores and times are measured anew in each run, and a spreadsheet respells them.
        return is_named_as_output(name) and _is_another_number(seen, now)
    # A sheet leaves the judge's own keys out of an object.
    old_parts, new_parts = container_in(seen), container_in(now)
    if isinstance(old_parts, dict) and isinstance(new_parts, dict):
        keys = (key for key in old_parts.keys() & new_parts.keys() if not is_named_as_grading(key))
        return any(has_changed(key, old_parts[key], new_parts[key], hider, may_be_wrapped) for key in keys)
    if isinstance(old_parts, list) and isinstance(new_parts, list) and len(old_parts) == len(new_parts):
        pairs = zip(old_parts, new_parts, strict=True)
        return any(has_changed(name, old, new, hider, may_be_wrapped) for old, new in pairs)
    if HIDDEN in text_of(seen):
        now = hider.cell(now, name)
    old, new = _bare_text(seen), _bare_text(now)
    return (old not in new and new not in old) if may_be_wrapped else old[:_LONGEST_CELL] != new[:_LONGEST_CELL]


def is_another_reply(name: str, seen: Any, now: Any, hider: Hider) -> bool:
    """Unlike in other columns, an empty cell is a reply too, and its numbers, case and indentation all count."""
    return seen != HIDDEN and _differs(seen, hider.cell(now, name))


def _differs(seen: Any, now: Any) -> bool:
    if is_missing(seen) or is_missing(now):
        return is_missing(seen) != is_missing(now)
    old, new = (container_in(unfenced(cell) if isinstance(cell, str) else cell) for cell in (seen, now))
    if isinstance(old, dict) and isinstance(new, dict):
        # What sample keeps from graders was never seen, and what describes the request differs in each run.
        keys = [key for key in old.keys() | new.keys() if not is_about_the_request(key, new)]
        return any(
            _differs(old.get(key), new.get(key)) for key in keys if key in old or not is_written_by_a_grader(key)
        )
    if isinstance(old, list) and isinstance(new, list):
        old, new = ([item for item in items if not is_an_instruction(item)] for items in (old, new))
        return len(old) != len(new) or any(map(_differs, old, new))
    if None not in map(verdict_or_number, (seen, now)):
        return _is_another_number(seen, now)
    is_same_moment = (moment := moment_in(text_of(seen))) is not None and moment == moment_in(text_of(now))
    return not is_same_moment and _lines_and_words(seen) != _lines_and_words(now)


def _lines_and_words(cell: Any) -> str:
    """Each line's indentation and words."""
    text = _ESCAPE.sub("", text_of(cell).strip().lstrip("'").strip())
    lines = ("".join(filter(str.isprintable, line.expandtabs(4))) for line in text.splitlines())
    spaced = (" " * (len(line) - len(line.lstrip())) + " ".join(line.split()) for line in lines if line.strip())
    return unicodedata.normalize("NFC", "\n".join(spaced))[:_LONGEST_CELL]


def _is_another_number(seen: Any, now: Any) -> bool:
    old, new = verdict_or_number(seen), verdict_or_number(now)
    return None not in (old, new) and old != new


def _is_measurement(cell: Any) -> bool:
    return verdict_or_number(cell) is not None or bool(moment_in(text_of(cell)))


def _bare_text(cell: Any) -> str:
    """What is left of a text after a trip through a spreadsheet."""
    text = _ESCAPE.sub("", unicodedata.normalize("NFKC", text_of(cell))).casefold().lstrip("'")
    return "".join(filter(str.isprintable, "".join(text.split())))
