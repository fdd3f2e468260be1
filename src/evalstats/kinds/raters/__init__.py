"""Any number of raters of the same items, with gaps."""

from dataclasses import dataclass

from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, counted, listed
from evalstats.kinds.contract.kind import Kind, Reading
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, TableBlock
from evalstats.layout.words import Words
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.metric import name_of
from evalstats.model.options import SEVERAL, column, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import RELIABLE_ALPHA, TENTATIVE_ALPHA, System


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


class RaterWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        raters, alpha = counted(len(system.details["raters"]), "rater"), system.metrics["alpha"]
        if alpha.ci_lower is None or alpha.ci_upper is None:
            return []
        if alpha.ci_lower >= RELIABLE_ALPHA:
            answer = f"The {raters} agree well enough to rely on"
        elif alpha.ci_upper < TENTATIVE_ALPHA:
            answer = f"The {raters} agree too little to rely on a single rating"
        elif alpha.ci_upper < RELIABLE_ALPHA:
            answer = f"The {raters} agree well enough for tentative conclusions at best"
        else:
            answer = f"These items can't tell whether the {raters} agree well enough to rely on"
        scale = f"{report.settings['level']} alpha is 0 by chance and 1 at best, and {RELIABLE_ALPHA} is the usual bar"
        return [f"{answer}: {scale}."]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        blocks: list[Block] = [tables.metric_table(report, system), _rater_table(report, system, medium)]
        if disputes := system.details["disputes"]:
            rows = [[clipped(listed(dispute["ratings"], 12)), f"{dispute['items']:,}"] for dispute in disputes]
            caption = "--mistakes FILE lists the items, most disputed first."
            blocks.append(TableBlock("Most disputed", [Header("ratings"), Header("items", True)], rows, caption))
        return blocks

    def examples_title(self, report: Report, system: System) -> str:
        return "Items on which the raters differ most"


def _rater_table(report: Report, system: System, medium: Medium) -> TableBlock:
    results, items = system.metrics, system.details["raters"]
    are_numbers = name_of("mae", next(iter(items))) in results
    stems = ("mae", "bias") if are_numbers else ("pair_agreement",)

    def agreement(rater: str) -> float:
        name = name_of(stems[0], rater)
        return report._metrics[name].sign * (results[name].point_estimate or 0)

    def cells(stem: str, rater: str) -> list[Cell]:
        return tables.result_cells(tables.shown(report, results, name_of(stem, rater)))[:2]

    raters, caption = tables.first_few(sorted(items, key=agreement), medium, "furthest", "raters")
    interval = tables.result_columns(report, [])[1]
    columns = [Header("rater"), Header("items", True)]
    for stem in stems:
        columns += [Header(stem, True), interval]
    rows = [[rater, f"{items[rater]:,}", *(cell for stem in stems for cell in cells(stem, rater))] for rater in raters]
    meaning = "mae is the distance from the others' mean; a bias above 0 rates higher. " if are_numbers else ""
    return TableBlock("Each rater against the rest, furthest first", columns, rows, (meaning + caption).strip())


WORDS = RaterWords({"pair_agreement": "pairs of ratings agree"}, item_score="the raters' disagreement")
