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
        return ""
    shown, result = tables.shown(report, review.difference_without, name), review.difference_without[name]
    gap = f"{shown.gap(result.point_estimate or 0)}{shown.gap_unit}"
    limits = f" ({limits})" if (limits := shown.limits_in_prose(as_gap=True)) else ""
    return f"Without that, {name} is {shown.in_prose(result.first)} → {shown.in_prose(result.second)}, {gap}{limits}."


def blocks(report: Report, review: Review, medium: Medium) -> list[Block]:
    found: list[Block] = [_tag_table(review, medium)] if review.tags else []
    if len(review.without) > 2:
        found.append(_table_without(report, review, medium))
    return found


def _tag_table(review: Review, medium: Medium) -> TableBlock:
    # A leaderboard's hundred systems have no room side by side.
    systems = sorted(review.reviewed, key=lambda system: -review.reviewed[system])[:3]
    systems = [system for system in review.reviewed if system in systems and review.reviewed[system]]
    commonest, caption = tables.first_few(list(review.tags.items()), medium, "commonest", "tags")
    rows: list[list[Cell]] = [
        [tag, *(f"{counts[system]:,} ({percent(counts[system] / review.reviewed[system], 0)})" for system in systems)]
        for tag, counts in commonest
    ]
    if len(review.reviewed) == 1:
        title, headers = f"Tags on the {counted(review.reviewed[systems[0]], 'reviewed item')}", ["items"]
    else:
        title, headers = (
            "Tags on the reviewed items",
            [f"{system}, of {review.reviewed[system]:,}" for system in systems],
        )
    return TableBlock(title, [Header("tag"), *(Header(header, True) for header in headers)], rows, caption)


def _table_without(report: Report, review: Review, medium: Medium) -> TableBlock:
    name, results = report.headline[0], {system.name: system.metrics for system in report.systems}
    sign = report._metrics[name].sign
    systems = sorted(review.without, key=lambda system: -sign * (results[system][name].point_estimate or 0))
    best, caption = tables.first_few(systems, medium, "best", "systems")
    rows: list[list[Cell]] = [
        [system, *(tables.shown(report, own[system], name).estimate() for own in (results, review.without))]
        for system in best
    ]
    columns = [Header("system"), Header("with", True), Header("without", True)]
    return TableBlock(f"{name} with and without the review", columns, rows, caption)
