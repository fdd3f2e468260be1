"""What a scorer saw in one row, for the explorer to show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Compared(NamedTuple):
    """A field, an argument or a call's name: gold's beside the answer's. A side that lacks it is empty."""

    name: str
    # Every value that gold accepts.
    gold: Sequence[Any]
    answer: Sequence[Any]
    is_wrong: bool
    # It begins a call or a list's entry, to which the lines after it belong.
    is_heading: bool = False
    is_optional: bool = False


@dataclass(frozen=True)
class Inspection:
    compared: Sequence[Compared] = ()
    # What was taken out of the reply, where the kind does that itself.
    read: Any = None
    # Short sentences on what the compared values don't show.
    remarks: Sequence[str] = ()
    # What the row adds to the counts in the report's tables, by `count_name`. Those counts link to their rows.
    counts: Mapping[str, int] = field(default_factory=dict)
    # For a kind with several labels to an item: gold's and the answer's, each as often as it occurs.
    labels: tuple[Sequence[str], Sequence[str]] | None = None


def count_name(*words: str) -> str:
    """
    >>> count_name("wrong", "address.city")
    'wrong: address.city'
    """
    return ": ".join(words)
