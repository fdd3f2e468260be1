"""`power` as a function."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evalstats.analysis.power import plan
from evalstats.model.notes import Note
from evalstats.model.options import several
from evalstats.model.report import Report
from evalstats.model.shared_options import PowerOptions
from evalstats.render.files import Destinations


def power(
    *,
    rate: float | None = None,
    n: int | None = None,
    gap: float | None = None,
    discordance: float | None = None,
    power: float = PowerOptions.power,
    confidence: float = PowerOptions.confidence,
    output: Any = None,
) -> Report:
    """Plan an eval: how far a score wobbles, and how many items a gap needs.

    >>> power(rate=0.8, n=20).to_dict()["plan"]
    {'range_lower': 0.6, 'range_upper': 0.95}
    """
    question = {"rate": rate, "n": n, "gap": gap, "discordance": discordance, "power": power, "confidence": confidence}
    return run_power(question | {"output": output})


def run_power(given: Mapping[str, Any], notes: Iterable[Note] = ()) -> Report:
    destinations = Destinations(several(given.get("output")), None, [], has_scores=False)
    report = plan(PowerOptions.of(given))
    report = replace(report, notes=[*notes, *report.notes])
    destinations.write(report)
    return report
