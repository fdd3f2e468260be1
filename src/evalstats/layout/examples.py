"""Tables of example rows: mistakes, and items that changed."""

import operator
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped
from evalstats.layout.blocks import Cell, Header, TableBlock, Text
from evalstats.model.report import Evidence, Report

EXAMPLES, LONGEST_TEXT = 20, 200
_ENTRY_KEYS = {"file", "line", "id", "gold", "pred", "input", "kept", "change", "before", "parsed", "system"}
_ENTRY_KEYS |= {"read", "read_before"}
_MOST_LINES = 8

Entry = dict[str, Any]


def looked_up(report: Report, fetch: Callable[[Evidence], list[Entry]]) -> list[Entry]:
    """Example rows, or none when the report was stored, or the input has changed since it was scored."""
    try:
        return fetch(report._evidence)
    except InputError:
        return []


def _answer(value: Any, entry: Entry) -> str:
    # Without gold, a dict is a rubric's scores; beside gold it is JSON, in which quotes matter.
    if isinstance(value, dict) and value and "parsed" not in entry and entry["gold"] is None:
        return ", ".join(f"{key}: {text_of(item) or 'null'}" for key, item in value.items())
    return text_of(value) or "(missing)"


def _why(entry: Entry) -> str:
    reasons = {key: value for key, value in entry.items() if key not in _ENTRY_KEYS and value}
    found = "; ".join(f"{key}: {', '.join(map(text_of, items))}" for key, items in reasons.items())
    return found if entry.get("parsed", True) else "doesn't parse"


def with_its_end(text: str, longest: int) -> str:
    r"""A reply's answer is often its last words, so a long one loses its middle.

    >>> with_its_end("Try 2, then 3, then 5, then 7, then 11. [Yes]", 24)
    'Try 2, … 11. [Yes]'
    """
    lines = text.split("\n")
    if len(text) <= longest and len(lines) <= _MOST_LINES:
        return text
    start = "\n".join(lines[: _MOST_LINES // 2 - 1])[: longest // 3]
    end = "\n".join(lines[-_MOST_LINES // 2 :])[-(longest - longest // 3 - len(" … ")) :]
    # A part of a number would read as another number, so each cut moves to a space.
    if not text[len(start)].isspace() and len(words := start.rsplit(maxsplit=1)) > 1:
        start = words[0]
    if not text[-len(end) - 1].isspace() and len(words := end.split(maxsplit=1)) > 1:
        end = words[1]
    return f"{start.rstrip()} … {end.lstrip()}"


def _read(entry: Entry, key: str, reply: str) -> str:
    """Nothing where the reply is its own answer."""
    read = text_of(entry.get(key))
    return "" if read == reply else read


def around_difference(before: str, after: str, longest: int) -> tuple[str, str]:
    """Both texts, cut so that the first place where they differ shows.

    >>> around_difference("Adding it all up, the total is 41.", "Adding it all up, the total is 42.", 24)
    ('… is 41.', '… is 42.')
    """
    same = sum(1 for _ in takewhile(bool, map(operator.eq, before, after)))
    if before != after and same > longest * 2 // 3 and max(len(before), len(after)) > longest:
        start = same - longest // 4
        start = before.find(" ", start, same) + 1 or start
        before, after = (f"… {text[start:]}" for text in (before, after))
    return clipped(before, longest), clipped(after, longest)


def _two_replies(before: str, after: str, longest: int) -> tuple[str, str]:
    """With their ends, unless the two would then look alike."""
    old, new = with_its_end(before, longest), with_its_end(after, longest)
    return around_difference(before, after, longest) if old == new and before != after else (old, new)


def example_table(
    title: str,
    unit: str,
    entries: Sequence[Entry],
    caption: str = "",
    anchor: str | None = None,
    is_page: bool = True,
) -> TableBlock:
    """A comment goes to everyone who can see the build, so only a page quotes the item's input unasked."""
    longest = LONGEST_TEXT if is_page else LONGEST_TEXT // 2
    kept = entries[0].get("kept", {})
    changed = [name for name in kept if any(len(set(map(text_of, entry["kept"][name]))) > 1 for entry in entries)]

    def cells(entry: Entry) -> list[tuple[str, str]]:
        found = [("file", entry.get("file", "")), (unit, text_of(entry["line"] and int(entry["line"])))]
        found += [("id", text_of(entry["id"])), ("gold", text_of(entry["gold"]))]
        answer = _answer(entry["pred"], entry)
        if "before" in entry:
            old = _answer(entry["before"], entry)
            before, now = _two_replies(old, answer, longest)
            found += [("before", before), ("before, read as", _read(entry, "read_before", old))]
            found += [("now", now), ("now, read as", _read(entry, "read", answer))]
        else:
            found += [("answer", with_its_end(answer, longest)), ("read as", _read(entry, "read", answer))]
        found.append(("why", _why(entry)))
        for name in kept:
            before, now = map(text_of, entry["kept"][name])
            texts = around_difference(before, now, longest)
            found += zip((f"{name} before", f"{name} now"), texts, strict=True) if name in changed else [(name, now)]
        inputs = entry.get("input", {}) if is_page else {}
        return found + [(name, text_of(cell)) for name, cell in inputs.items() if name not in kept]

    rows = [cells(entry) for entry in entries]
    used = [place for place in range(len(rows[0])) if any(row[place][1] for row in rows)]
    columns = [Header(clipped(name), is_number=name == unit) for name, _ in (rows[0][place] for place in used)]
    texts = [[clipped(row[place][1], longest) for place in used] for row in rows]
    body: list[list[Cell]] = [[Text(text, is_quote=True) if is_page else text for text in row] for row in texts]
    return TableBlock(title, columns, body, caption, anchor)
