"""Pairwise preferences: which of two systems gave the better answer."""

from dataclasses import dataclass

from evalstats.base.errors import InputError
from evalstats.kinds.contract.kind import Kind, Reading, check_range
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.options import TWO_NUMBERS, column, one_of, option


@dataclass(frozen=True, kw_only=True)
class Prefer(GoldlessReplyOptions, Kind):
    """The win rate of one system against another, or the Bradley-Terry ratings of several.

    >>> from evalstats import prefer
    >>> rows = [{"model_a": "old", "model_b": "new", "winner": winner} for winner in ("b", "new", "tie", "a")]
    >>> prefer(rows).metrics["win_rate[new]"].point_estimate
    0.625
    """

    examples = ("duels.csv --repeats", "votes.csv --first left --second right --cluster prompt")

    winner: str | None = column("The side that won (a, b, left, right), the winner's name, or tie.")
    first: str | None = column("The system that was shown first.")
    second: str | None = column("The system that was shown second.")
    range: tuple[float, ...] | None = option(
        "The winner is a number in this range; high favours the second.", "LOW HIGH", TWO_NUMBERS
    )
    winner_is: str | None = option(
        "Read the winner as side or name, when a system is named like a side.", "TYPE", one_of("side", "name")
    )

    def __post_init__(self) -> None:
        check_range(self.range, "1 2")
        if self.range and self.winner_is:
            raise InputError("--range and --winner-is both say what the winner column holds", "Give one of them.")

    @property
    def reading(self) -> Reading:
        remedy = (
            "If those are votes on one battle, by several voters or with the sides swapped, use --repeats; if they are "
            "several pairs on one prompt, --no-id --cluster COLUMN; if they are unrelated, --no-id."
        )
        return Reading(
            repeated_id_remedy=remedy,
            names_systems=True,
            prompt_names=("prompt_id", "prompt", "question", "instruction"),
            pinned=("win_rate_of",),
        )
