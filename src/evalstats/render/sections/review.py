"""What sheets changed, the headline without that, and the count of each tag."""

from evalstats.base.wording import counted, listed, percent
from evalstats.layout import tables
from evalstats.layout.blocks import Block, Cell, Header, Medium, Paragraph, TableBlock, Tone
from evalstats.model.report import Report
from evalstats.model.results import Review


def lead(report: Report, review: Review) -> list[Paragraph]:
    changes = [
        *([f"corrected the gold of {counted(review.corrected, 'item')}"] if review.corrected else []),
        *([f"dropped {counted(review.dropped, 'item')}"] if review.dropped else []),
    ]
    paragraphs = []
    if changes:
        paragraphs.append(Paragraph(f"The review {' and '.join(changes)}. {_without(report, review)}".rstrip()))
    sentences = [
        *(
            [f"{listed(review.sheets, 3)} gave labels to {counted(review.labelled, 'item')}."]
            if review.labelled
            else []
        ),
        *([f"{counted(review.blank, 'drawn item is', 'drawn items are')} still blank."] if review.blank else []),
    ]
    if review.lapsed:
        rows = counted(review.lapsed, "row of the sheets is", "rows of the sheets are")
        sentences.append(f"{rows} about other replies than these, so those grades and tags weren't used.")
    tone: Tone = "plain" if review.blank or review.lapsed else "dim"
    return [*paragraphs, *([Paragraph(" ".join(sentences), tone)] if sentences else [])]


def _without(report: Report, review: Review) -> str:
    name = report.headline[0]
    if not review.without:
        return "Without that, the rows can't be scored."
    if len(review.without) == 1:
        (results,) = review.without.values()
        return f"Without that, {name} is {tables.shown(report, results, name).with_interval()}."
    if not review.difference_without:
        return f"The full report has a table of each system's {name} without that."
    shown, result = tables.shown(report, review.difference_without, name), review.difference_without[name]
    gap = f"{shown.gap(result.point_estimate or 0)}{shown.gap_unit}"
    limits = f" ({limits})" if (limits := shown.limits_in_prose(as_gap=True)) else ""
    return f"Without that, {name} is {shown.in_prose(result.first)} → {shown.in_prose(result.second)}, {gap}{limits}."


def tag_blocks(review: Review, medium: Medium) -> list[Block]:
    if not review.tags:
        return []
    sizes = {system: size for system, size in review.reviewed.items() if size}
    are_alike = all(len({counts[system] for system in sizes}) == 1 for counts in (sizes, *review.tags.values()))
    remark = ""
    # Each column adds up these systems.
    if are_alike and len(sizes) == len(review.reviewed):
        system = next(iter(sizes))
        title, columns = f"Tags on the {counted(sizes[system], 'reviewed item')}", {"items": [system]}
    elif len(sizes) <= 2:
        title, columns = "Tags on the reviewed items", {f"{name}, of {size:,}": [name] for name, size in sizes.items()}
    else:
        title, columns = f"Tags on the {sum(sizes.values()):,} reviewed replies", {"replies": list(sizes)}
        remark = " The JSON report has each system's counts."

    def cell(counts: dict[str, int], systems: list[str]) -> str:
        count, size = (sum(own[system] for system in systems) for own in (counts, sizes))
        return f"{count:,} ({percent(count / size, 0)})"

    commonest, caption = tables.first_few(list(review.tags.items()), medium, "commonest", "tags")
    rows: list[list[Cell]] = [[tag, *(cell(counts, own) for own in columns.values())] for tag, counts in commonest]
    headers = [Header("tag"), *(Header(header, True) for header in columns)]
    return [TableBlock(title, headers, rows, (caption + remark).strip())]


def blocks_without(report: Report, review: Review, medium: Medium) -> list[Block]:
    """For a leaderboard. One or two systems have a sentence."""
    if len(review.without) <= 2:
        return []
    name, results = report.headline[0], {system.name: system.metrics for system in report.systems}
    sign = report._metrics[name].sign
    systems = sorted(review.without, key=lambda system: -sign * (results[system][name].point_estimate or 0))
    best, caption = tables.first_few(systems, medium, "best", "systems")
    rows: list[list[Cell]] = [
        [system, *(tables.shown(report, own[system], name).estimate() for own in (results, review.without))]
        for system in best
    ]
    columns = [Header("system"), Header("with", True), Header("without", True)]
    return [TableBlock(f"{name} with and without the review", columns, rows, caption)]
