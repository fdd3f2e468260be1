"""Several labels, or entities, to an item: the options, and what a report says."""

from dataclasses import dataclass

from evalstats.base.wording import counted
from evalstats.kinds.contract.kind import GoldAndPred, Kind, Reading
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Medium
from evalstats.layout.labels import label_table
from evalstats.layout.words import Words
from evalstats.matching.labels import exact_option
from evalstats.matching.replies.options import map_option
from evalstats.model.options import COMMA_LIST, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import System

_NOUNS = ("labels", "tags", "entities")


@dataclass(frozen=True, kw_only=True)
class Tags(GoldAndPred, Kind):
    """Score several labels, or entities, to an item.

    >>> from evalstats import tags
    >>> tags([{"gold": ["ux", "billing"], "pred": ["UX"]}]).metrics["recall_micro"].point_estimate
    0.5
    """

    examples = ("tickets.jsonl --headline f1_macro", "ner.jsonl --bio lenient")
    gold_names = (
        *_NOUNS,
        "ner_tags",
        "annotations",
        *(f"{side}_{noun}" for side in ("gold", "true", "expected") for noun in _NOUNS),
    )
    pred_names = ("predictions", *(f"{side}_{noun}" for side in ("pred", "predicted") for noun in _NOUNS))

    bio: str | None = option(
        "Cells are BIO or BIOES tags, one for each token: lenient (as conlleval) or strict.",
        "RULE",
        one_of("lenient", "strict"),
    )
    labels: tuple[str, ...] | None = option("The labels or types, in order; otherwise gold's.", "A,B,C", COMMA_LIST)
    exact: bool = exact_option()
    map: tuple[tuple[str, str], ...] = map_option()

    @property
    def reading(self) -> Reading:
        return Reading(cells_may_be_objects=True)


class TagWords(Words):
    def sentence(self, report: Report, system: System, name: str) -> str:
        if name in self.phrases:
            return super().sentence(report, system, name)
        # The n of a pooled metric counts tags.
        items = counted(system.metrics["exact_match"].n, "item")
        return f"{name} {tables.shown(report, system.metrics, name).with_interval()} over {items}."

    def remarks(self, report: Report, system: System) -> list[str]:
        recall, precision = system.metrics["recall_micro"], system.metrics["precision_micro"]
        if recall.count is None:
            return []
        extra = precision.n - recall.count
        return [f"Found {recall.count:,} of {counted(recall.n, 'gold tag')}, and gave {counted(extra, 'wrong one')}."]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        labels = system.details["labels"]
        return [tables.metric_table(report, system), *([label_table(report, system, labels, medium)] if labels else [])]


WORDS = TagWords({"exact_match": "items have just the right tags"})
