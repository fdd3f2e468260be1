"""The report of `power`."""

from typing import Any

from evalstats.base.wording import counted, percent
from evalstats.layout.blocks import Medium, Paragraph
from evalstats.model.report import Report
from evalstats.render.sections.common import Section


def section(report: Report, medium: Medium) -> Section:
    found: dict[str, Any] = {**report.settings, **(report.plan or {})}
    shown = {name: percent(value) for name, value in found.items() if isinstance(value, int | float)}
    points = {name: text.replace("%", " points") for name, text in shown.items()}
    items = counted(found.get("n", 0), "item")
    sentences = []
    if "range_lower" in found:
        sentences.append(
            f"A system whose true rate is {shown['rate']} scores {shown['range_lower']} to {shown['range_upper']} "
            f"in {shown['confidence_level']} of evals of {items}."
        )
    if "chance_gap" in found:
        sentences.append(
            f"Two such systems, each on {items} of its own, differ by {points['gap']} or more {shown['chance_gap']} "
            "of the time, by chance alone."
        )
    if "discordance" in found:
        test = f"When two runs differ on {shown['discordance']} of the items, a paired test finds"
        how_often = f"{shown.get('power')} of the time"
        if "items_needed" in found:
            needed = counted(found["items_needed"], "item")
            sentences.append(f"You need {needed}. {test} a gap of {points['gap']} with that many, {how_often}.")
        if "detectable_gap" in found:
            sentences.append(f"{items} can show {points['detectable_gap']}. {test} that gap {how_often}.")
    return [Paragraph(sentences[0], "strong"), *map(Paragraph, sentences[1:])], []
