"""Any number of raters of the same items, with gaps."""

from dataclasses import dataclass

from evalstats.base.errors import InputError
from evalstats.kinds.contract.kind import Kind, Reading
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.options import SEVERAL, column, one_of, option


@dataclass(frozen=True, kw_only=True)
class Raters(GoldlessReplyOptions, Kind):
    """How well raters agree: Krippendorff's alpha, the pairs that agree, and each rater against the rest.

    >>> from evalstats import raters
    >>> rows = [{"ann": "a", "bo": "a"}, {"ann": "b", "bo": "b"}, {"ann": "a", "bo": "b"}]
    >>> raters(rows, rater=["ann", "bo"]).metrics["pair_agreement"].count
    2
    """

    examples = ("grades.csv --rater 'rater*' --level ordinal", "ratings.jsonl --rater-in annotator --score grade")

    rater: tuple[str, ...] = column("One rater's ratings; repeatable, or a pattern with *.", SEVERAL)
    rater_in: str | None = column("With a row for each rating, who gave it.")
    score: str | None = column("With a row for each rating, the rating.")
    level: str | None = option(
        "The ratings are nominal (labels), ordinal (ranks) or interval (amounts).",
        "LEVEL",
        one_of("nominal", "ordinal", "interval"),
    )

    def __post_init__(self) -> None:
        if self.rater and (self.rater_in or self.score):
            other = "--score" if self.score else "--rater-in"
            raise InputError(f"--rater is for a column for each rater, and {other} for a row each", "Give one of them.")

    @property
    def reading(self) -> Reading:
        return Reading(has_ratings=True)
