"""Tables of example rows: mistakes, and items that changed."""

import operator
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped
from evalstats.layout.blocks import Header, TableBlock
from evalstats.model.report import Evidence, Report

EXAMPLES, LONGEST_TEXT = 20, 200
_ENTRY_KEYS = ("file", "line", "id", "gold", "pred", "input", "kept", "change", "before", "parsed", "system")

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
            texts = around_difference(_answer(entry["before"], entry), answer, longest)
            found += zip(("before", "now"), texts, strict=True)
        else:
            found.append(("answer", answer))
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
    return TableBlock(
        title, columns, [[clipped(row[place][1], longest) for place in used] for row in rows], caption, anchor
    )
