"""The one rule that chooses a reply's answer. Readers only list its candidates: letters, numbers, boxes or JSON."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple


class Standing(IntEnum):
    """How a reply presents a candidate, weakest first."""

    # Can't be chosen, but makes the reply ambiguous if the chosen value differs from it.
    RIVAL = auto()
    MENTIONED = auto()
    # The reply's form points to it: the result of a worked sum, "B is correct", JSON in a fence.
    IMPLIED = auto()
    # Alone on the first line.
    OPENING = auto()
    # After a marker, such as "Answer:".
    MARKED = auto()


class Candidate(NamedTuple):
    value: Any
    standing: Standing
    # False for "B or D" and "5√3". The value is then the text that was seen.
    is_clear: bool = True


class Doubt(Enum):
    """Why no candidate was chosen."""

    NOTHING = auto()
    SEVERAL = auto()
    DISAGREEMENT = auto()


def choose(
    candidates: Sequence[Candidate],
    pick: str | None = None,
    fits: Callable[[Any], bool] = lambda _: True,
    key: Callable[[Any], Hashable] = lambda value: value,
) -> Candidate | Doubt:
    """Candidates come in the reply's order. `fits` knows the labels or the scale, and `key` which values are equal.

    >>> opening, marked = Candidate("B", Standing.OPENING), Candidate("A", Standing.MARKED)
    >>> choose([opening, marked]).name, choose([opening, marked], "first").value
    ('DISAGREEMENT', 'B')
    """
    stated = [candidate for candidate in candidates if candidate.standing >= Standing.OPENING]
    # A stated answer counts even if it doesn't fit, so that no passing mention stands in for it.
    others = [candidate for candidate in candidates if candidate.standing < Standing.OPENING and fits(candidate.value)]
    rivals = [candidate for candidate in others if candidate.standing is Standing.RIVAL]
    contenders = stated or [candidate for candidate in others if candidate.standing is not Standing.RIVAL]
    if not contenders:
        return Doubt.SEVERAL if len({key(rival.value) for rival in rivals}) > 1 else Doubt.NOTHING
    if pick:
        chosen = contenders[0 if pick == "first" else -1]
    elif stated:
        chosen = stated[-1]
        if stated[0].standing is Standing.OPENING and key(stated[0].value) != key(chosen.value):
            return Doubt.DISAGREEMENT
    else:
        strongest = max(candidate.standing for candidate in contenders)
        *equals, chosen = (candidate for candidate in contenders if candidate.standing is strongest)
        rivals += equals
    return Doubt.SEVERAL if any(key(rival.value) != key(chosen.value) for rival in rivals) else chosen
