"""Whether a cell is still what a person saw, once that has been through a sheet and a spreadsheet."""

import re
import unicodedata
from typing import Any

from evalstats.base.cells import container_in, is_missing, text_of, unfenced
from evalstats.base.dates import moment_in
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.base.names import (
    is_named_as_grading,
    is_named_as_output,
)
from evalstats.base.numbers import verdict_or_number
from evalstats.dataset.sheets.blind import is_about_the_request, is_an_instruction, is_written_by_a_grader

# What a sheet writes in place of a character that it can't hold.
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4})")
# A spreadsheet cuts a cell at 32,767 characters.
_LONGEST_CELL = 30_000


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
