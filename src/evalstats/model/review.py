"""What the sheets of --review said, and what that changed."""

from dataclasses import dataclass, field

from evalstats.model.results import Difference, MetricResult


@dataclass(frozen=True)
class Review:
    sheets: list[str]
    # How many items got other gold, got gold or a grade where they had none, and were dropped.
    corrected: int
    labelled: int
    dropped: int
    # How many of the sheets' rows have a grade or tags for a reply that no system now gives.
    lapsed: int
    # How many drawn rows nobody has filled in.
    blank: int
    # By system: on how many items someone looked at its reply.
    reviewed: dict[str, int]
    # By tag, commonest first, and then by system: how many of those items have it.
    tags: dict[str, dict[str, int]]
    # By system, its headline metrics without the corrections and drops. Empty where there are none.
    without: dict[str, dict[str, MetricResult]] = field(default_factory=dict)
    # The same for the difference of two systems.
    difference_without: dict[str, Difference] = field(default_factory=dict)
