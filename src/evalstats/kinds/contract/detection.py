"""The --find that gold calls for, which several kinds share."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from evalstats.base.cells import is_missing, normalised, text_of
from evalstats.base.numbers import number_of
from evalstats.kinds.contract.kind import Detected
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.roles import Gathered

_LETTER = re.compile("[a-j]")


def finder_for(gold: Iterable[Any], read_number: Callable[[str], Any] = number_of) -> list[Detected]:
    """
    >>> [found.value for gold in ("ABC", [1, "2.5"], ["A", 1]) for found in finder_for(gold)]
    ['choice', 'number']
    """
    sorts, seen = set[str](), set[str]()
    for cell in gold:
        parts = cell.values() if isinstance(cell, Gathered) else cell if isinstance(cell, list) else [cell]
        for text in {text_of(part) for part in parts if not is_missing(part)} - seen:
            seen.add(text)
            is_letter = _LETTER.fullmatch(normalised(unwrapped(text.strip())))
            sorts.add("choice" if is_letter else "other" if read_number(text) is None else "number")
        if "other" in sorts or len(sorts) > 1:
            return []
    return [
        Detected("find", sort, f"Gold is all {'option letters' if sort == 'choice' else 'numbers'}") for sort in sorts
    ]
