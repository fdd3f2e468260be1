"""What --why found, in sentences."""

import shlex
from collections.abc import Mapping, Sequence

from evalstats.base.cells import text_of
from evalstats.base.wording import clipped, counted, listed, percent, quoted
from evalstats.kinds.registry import words_for
from evalstats.layout.blocks import Block, Cell, Header, Lines, Medium, Paragraph, TableBlock, Text
from evalstats.layout.examples import LONGEST_TEXT
from evalstats.layout.numbers import Shown
from evalstats.layout.tables import counting
from evalstats.model.filters import filter_in
from evalstats.model.inspection import count_name
from evalstats.model.metric import Metric
from evalstats.model.report import Report
from evalstats.model.results import AnswerFinding, Finding, MetricResult, Why
from evalstats.render.sections.comparison import change_words

_SUSPECTS, _TEXT_IN_A_TERMINAL = 10, 40
_SINGULARS = {"characters": "character", "entries": "entry"}


def blocks(report: Report, why: Why) -> list[Block]:
    is_comparison, found = len(report.systems) == 2, list[Block]()
    if why.findings:
        title = "Where it changed" if is_comparison else "Where it stands out"
        items = [
            (Text(f"{number}.", "dim", rows=counting(finding.n, finding=str(number))), _sentence(report, why, finding))
            for number, finding in enumerate(why.findings, 1)
        ]
        found.append(Lines(title, items))
    if why.answers:
        items = [_of_answers(report, why, finding, number) for number, finding in enumerate(why.answers, 1)]
        found.append(Lines("In the answers", items))
    return [*found, Paragraph(_scope(why), "dim" if found else "plain")]


def _scope(why: Why) -> str:
    searched = f"{counted(len(why.searched), 'column')} ({listed([clipped(column, 30) for column in why.searched])})"
    text = f"In a search of {searched}, nothing stands out beyond luck."
    if why.findings or why.answers:
        text = f"These are leads, and not proof of a cause. The search covered {searched}."
        text += "" if why.findings else " No group of items stands out."
    elif not why.searched:
        text = "There is no other column to search, so nothing stands out."
    if why.restating:
        text += f" Left out, as only restating the score: {listed(why.restating)}."
    return text + (f" {counted(why.unsearched, 'more column')} went past the limit." if why.unsearched else "")


def _in_words(where: Sequence[str], length_units: Mapping[str, str]) -> str:
    """Other spellings, and the words that are left out of a range, go without saying.

    >>> _in_words(["text~refund", "len(text)>90", "lang=", "gold=Bug", "gold=bug"], {"len(text)": "characters"})
    'text has the word "refund" and the length of text is over 90 characters and lang is empty and gold is "Bug"'
    """
    parts: dict[tuple[str, str], str] = {}
    for found in filter(None, map(filter_in, where)):
        if found.operator == "!=":
            continue
        value, shown = found.value, quoted(found.value) if found.value else "empty"
        amount = _with_unit(value, found.column, length_units)
        how = {">": f"is over {amount}", "<=": f"is {amount} or less", "<": f"is before {value}"}
        how |= {">=": f"is {value} or later", "=": f"is {shown}", "~": f"has the word {shown}"}
        key = found.column, found.operator + (value if found.operator == "~" else "")
        parts.setdefault(key, f"{_named(found.column)} {how[found.operator]}")
    return " and ".join(parts.values())


def _named(column: str) -> str:
    return f"the length of {column[4:-1]}" if column.startswith("len(") else column


def _with_unit(number: str, column: str, length_units: Mapping[str, str]) -> str:
    """Only a length has a unit that is known. Another column's is in its name, if anywhere."""
    unit = length_units.get(column, "")
    return f"{number} {_SINGULARS.get(unit, unit) if number == '1' else unit}".strip()


def _sentence(report: Report, why: Why, finding: Finding) -> str:
    words = words_for(report.command)
    metric = report._metrics.get(finding.metric or "", Metric("", unit=words.item_score_unit, bounds=None))
    details = report.systems[-1].details
    how = "weighted " if "weights" in details else "pooled " if report.systems[-1].averaged_over else ""
    subject = how + metric.name if metric.name else words.item_score
    spread = MetricResult(finding.value, finding.value, finding.elsewhere)
    shown, items = Shown(spread, metric), counted(finding.n, "item")

    def value(number: float | None) -> str:
        return percent(number or 0) if metric.unit == "share" else shown.number(number)

    if finding.first is not None:
        claim = f"{subject} {'fell' if finding.value < 0 else 'rose'} from {value(finding.first)} to "
        gap = shown.gap(abs(finding.elsewhere), signed=False) + shown.gap_unit
        moved = f"{'fell' if finding.elsewhere < 0 else 'rose'} by {gap}" if finding.elsewhere else "did not change"
        claim += f"{value(finding.second)}"
        broke, fixed = _did(report, "broke", finding.broke or 0), _did(report, "fixed", finding.fixed or 0)
        counts = f". Of these {items}, {finding.broke or 0:,} {broke} and {finding.fixed or 0:,} {fixed}"
        claim += f", on {items}" if finding.broke is None else counts
        claim += f". On the other items it {moved}"
    else:
        counts = f"on {items}" if finding.wrong is None else f"({finding.wrong:,} of {finding.n:,} wrong)"
        whose = " over all systems" if len(report.systems) > 2 else ""
        claim = f"{subject}{whose} is {value(finding.value)} {counts}"
        claim += f". On the other items it is {value(finding.elsewhere)}"
    options = " ".join(f"--where {shlex.quote(condition)}" for condition in finding.where)
    examples = listed([quoted(item) if " " in item else item for item in finding.examples])
    if finding.system:
        options += f" on {finding.system} alone"
    if any(
        condition.startswith(f"{name}=") for name in report.settings.get("where", ()) for condition in finding.where
    ):
        options += ", in place of the values that you gave"
    where = _in_words(finding.where, why.length_units)
    return f"Where {where}, {claim}. See {why.named_by}s {examples}, or all with {options}"


def _did(report: Report, change: str, count: int) -> str:
    """What so many items did, as "broke" or "were fixed"."""
    word = change_words(report)[change]
    is_passive = word.startswith(("fixed", "judged"))
    return f"{'was' if count == 1 else 'were'} {word}" if is_passive else word


def _of_answers(report: Report, why: Why, finding: AnswerFinding, number: int) -> tuple[Text, str]:
    is_counted = report.systems[-1].metrics[report.headline[0]].count is not None
    bad, good = ("wrong answers", "right ones") if is_counted else ("worst answers", "others")
    if finding.change:
        bad = f"answers that {_did(report, finding.change, finding.n)}"
    sides = [(finding.value, finding.n), (finding.other, finding.other_n)]
    (value, n), (other, other_n) = sides[::-1] if finding.change == "fixed" else sides
    if finding.shows == "number":
        typical, usual = (_with_unit(_rounded(median), finding.column, why.length_units) for median in (value, other))
        contrast = f"Before, it was {usual}" if finding.change else f"In the {good} it is {usual}"
        count, claim = n, f"In the {n:,} {bad}, {_named(finding.column)} is typically {typical}"
    else:
        how_many = f"{other:,.0f}" if other else "none"
        contrast = f"That is so in {how_many} of the {other_n:,} {good}"
        contrast = f"Before, that was so in {how_many} of them" if finding.change else contrast
        count, claim = int(value), f"In {value:,.0f} of the {n:,} {bad}, {_in_words(finding.where, why.length_units)}"
    end = "" if claim.endswith('."') else "."
    view = counting(count, counted=count_name("in the answers", str(number))) if count else None
    return Text("-", "dim", rows=view), f"{claim}{end} {contrast}."


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def suspects(why: Why, medium: Medium) -> list[Block]:
    if why.suspect_count is None:
        return []
    if not why.suspects:
        return [Paragraph("There is no item on which the systems fail alike, so no gold to review.", "dim")]
    shown = why.suspects if medium.rows is None else why.suspects[: medium.rows if medium.is_page else _SUSPECTS]
    rows: list[list[Cell]] = [
        [Text(clipped(suspect.id), rows={"show": "suspect", "open": suspect.id})] for suspect in shown
    ]
    more = f"The first {len(shown):,} of {why.suspect_count:,}. " if why.suspect_count > len(shown) else ""
    title, columns = "Items that no system passes", [Header(why.named_by), Header("failing", True)]
    caption = "Such an item may be hard, or its check may be wrong."
    if shown[0].agreeing is not None:
        title, columns = (
            "Gold to review, likeliest first",
            [columns[0], *map(Header, ("gold", "most say")), Header("systems", True)],
        )
        caption = "Most systems agree against gold here, so it may be wrong, or the item may be a trap."
    for row, suspect in zip(rows, shown, strict=True):
        if suspect.agreeing is None:
            row.append(f"{suspect.systems:,}")
        else:
            answer = "the opposite" if suspect.answer is None else clipped(text_of(suspect.answer))
            row += [clipped(text_of(suspect.gold)), answer, f"{suspect.agreeing} of {suspect.systems}"]
    # A comment is read by people who may have no access to the items.
    if any(suspect.text for suspect in shown) and not medium.is_comment:
        longest = LONGEST_TEXT if medium.is_page else _TEXT_IN_A_TERMINAL
        columns.append(Header("text"))
        for row, suspect in zip(rows, shown, strict=True):
            row.append(Text(clipped(" ".join((suspect.text or "").split()), longest), is_quote=medium.is_page))
    return [TableBlock(title, columns, rows, more + caption)]
