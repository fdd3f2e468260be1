"""What a report says about raters."""

from evalstats.base.wording import clipped, counted, listed
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, TableBlock
from evalstats.layout.words import Words
from evalstats.model.metric import name_of
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.stats.metrics.alpha import RELIABLE_ALPHA, TENTATIVE_ALPHA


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
