"""Which of two systems gave the better answer: the options, and what a report says."""

from dataclasses import dataclass, replace

from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, counted, listed, percent
from evalstats.kinds.contract.kind import Kind, Reading, check_range
from evalstats.layout import numbers, tables
from evalstats.layout.blocks import Block, Cell, Header, Heat, Medium, TableBlock
from evalstats.layout.words import Words
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.metric import name_of
from evalstats.model.options import TWO_NUMBERS, column, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import System

_NAME_WIDTH, _CELL_WIDTH = 24, 6
_MOST_IN_MATRIX = 20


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


class PreferWords(Words):
    def subject(self, report: Report, name: str) -> str:
        return f"win_rate of {report.settings['win_rate_of']}" if name == "win_rate" else name

    title = subject

    def sentence(self, report: Report, system: System, name: str) -> str:
        value, battles = tables.shown(report, system.metrics, name).with_interval(), system.metrics[name].n
        if name == "win_rate":
            return f"{_verdict(system)}: {self.subject(report, name)} {value}."
        standings = system.details.get("standings")
        if standings and name == name_of("rating", leader := standings["names"][0]):
            return f"{leader} leads {len(standings['names']):,} systems, rated {value}."
        return f"{name} {value} over {counted(battles, 'battle')}."

    def remarks(self, report: Report, system: System) -> list[str]:
        if duel := system.details.get("duel"):
            p_text = numbers.p_in_prose(duel["p_value"], report.settings["confidence_level"])
            test = f" ({p_text})" if p_text else ""
            counts = f"won {duel['wins']:,}, lost {duel['losses']:,} and tied {duel['ties']:,}"
            return [f"{duel['second']} {counts}, and a tie counts half{test}."]
        names, ranks = (system.details["standings"][key] for key in ("names", "ranks"))
        if ranks[0][1] == 1:
            return [f"{names[0]} is clearly ahead of all the others."]
        rivals = [name for name, (best, _) in zip(names[1:], ranks[1:], strict=True) if best == 1]
        return [f"{listed(rivals, 3)} could be first too." if rivals else f"{names[0]} is not clearly ahead of all."]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        if duel := system.details.get("duel"):
            rates = {name: system.metrics[name_of("win_rate", name)] for name in (duel["second"], duel["first"])}
            table = tables.ranked_table(report, "win_rate", "system", rates, 0.5)
            return [replace(table, title="Win rates"), _metric_table(report, system)]
        # The ratings have a table of their own.
        others = _metric_table(replace(report, headline=["tie_rate"]), system)
        return [_ratings(report, system, medium), _matrix(system, medium), others]

    def examples_title(self, report: Report, system: System) -> str:
        if duel := system.details.get("duel"):
            return f"Battles that {duel['second']} didn't win"
        return "Battles that the lower-rated system won"


def _metric_table(report: Report, system: System) -> TableBlock:
    table = tables.metric_table(report, system)
    caption = "first_position_rate is how often the side shown first wins; 0.5 is no bias."
    return replace(table, caption=caption) if "first_position_rate" in system.metrics else table


def _verdict(system: System) -> str:
    duel = system.details["duel"]
    first, second = duel["first"], duel["second"]
    return {
        "better": f"{second} is preferred to {first}",
        "worse": f"{first} is preferred to {second}",
        "inconclusive": f"no clear preference between {first} and {second}",
    }[duel["verdict"]]


def _ratings(report: Report, system: System, medium: Medium) -> TableBlock:
    standings = system.details["standings"]
    names, caption = tables.first_few(standings["names"], medium, "best", "systems")
    results = {name: system.metrics[name_of("rating", name)] for name in names}
    table = tables.ranked_table(report, name_of("rating", names[0]), "system", results)
    ranks = [str(best) if best == worst else f"{best}–{worst}" for best, worst in standings["ranks"]]
    rows = [[rank, *row] for rank, row in zip(ranks, table.rows, strict=False)]
    caption += " A lead of 100 points wins 64% of the time. "
    caption += tables.RANK_LEGEND
    return TableBlock("Ratings", [Header("rank", True), *table.columns], rows, caption.strip())


def _matrix(system: System, medium: Medium) -> TableBlock:
    standings = system.details["standings"]
    names = standings["names"]
    size = min(len(names), _MOST_IN_MATRIX, max((medium.width - _NAME_WIDTH - _CELL_WIDTH) // _CELL_WIDTH, 3))
    rows: list[list[Cell]] = []
    for place, name in enumerate(names[:size]):
        cells = map(_cell, standings["win_rates"][place][:size], standings["battles"][place])
        rows.append([f"({place + 1}) {name if medium.is_page else clipped(name, _NAME_WIDTH)}", *cells])
    columns = [Header("system"), *(Header(f"({place + 1})", True) for place in range(size))]
    caption = "A tie counts half, and a blank pair never met."
    caption += " The votes on one battle are averaged." if "attempts" in system.details else ""
    caption += " Under each rate is its number of battles." if medium.is_page else ""
    caption += f" The {size} best of {len(names):,} systems; the JSON report has them all." if size < len(names) else ""
    return TableBlock("How often each row beat each column", columns, rows, caption)


def _cell(rate: float | None, battles: int) -> Heat:
    if rate is None:
        return Heat("", 0.0, "good", "")
    return Heat(percent(rate, 0), abs(2 * rate - 1), "good" if rate >= 0.5 else "bad", f"of {battles:,}")


WORDS = PreferWords(item_score="the share of battles that go as the ratings say", item_score_unit="share")
