"""`power` as a function."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evalstats.analysis.evaluate import base_settings
from evalstats.base.errors import InputError
from evalstats.model.notes import Code, Note
from evalstats.model.options import several
from evalstats.model.report import Report
from evalstats.model.shared_options import PowerOptions
from evalstats.render.files import Destinations
from evalstats.stats import planning
from evalstats.stats.core.settings import Settings

_MOST_ITEMS = 10**9
_USAGE = (
    "Give --rate and --n for how far a score wobbles (with --gap, how often chance makes that gap); "
    "--gap with --rate, or with --discordance (the share of items on which two runs differ), for the items needed; "
    "or --discordance and --n for the gap that those items can show."
)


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


def plan(options: PowerOptions) -> Report:
    rate, n, gap, discordance, power = options.rate, options.n, options.gap, options.discordance, options.power
    settings, notes = Settings(confidence_level=options.confidence, seed=0), []
    if discordance is None and n is None and rate is not None and gap is not None and 0 <= rate <= 1 and 0 < gap <= 1:
        other = rate + gap if rate + gap <= 1 else max(rate - gap, 0)
        discordance = max(rate * (1 - other) + other * (1 - rate), gap)
        message = (
            "Without --discordance the two runs are taken to err independently. Most agree more, and need fewer items."
        )
        notes.append(Code.DISCORDANCE_ASSUMED.note(message))
    given = {"rate": rate, "n": n, "gap": gap, "discordance": discordance}
    for name, share in (("rate", rate), ("gap", gap), ("discordance", discordance), ("power", power)):
        if share is not None and not (0 <= share <= 1 if name == "rate" else 1e-9 <= share <= 1):
            raise InputError(f"--{name} is {share:g}", "Give a share between 0 and 1, such as 0.1 for 10 points.")
    if not 0.5 <= power < 1:
        raise InputError(f"--power is {power:g}", "Give a chance from 0.5 to below 1; 0.8 is usual.")
    if n is not None and not (1 <= n <= _MOST_ITEMS and n == int(n)):
        raise InputError(f"--n is {n}", "Give a number of items from 1 to a billion.")
    if gap is not None and discordance is not None and gap > discordance:
        cause = "--gap is larger than --discordance"
        raise InputError(cause, "Two runs that are a gap apart differ on at least that share of the items.")

    found: dict[str, float | None] = {}
    if rate is not None and n is not None:
        found["range_lower"], found["range_upper"] = planning.score_range(rate, int(n), settings)
        if gap is not None:
            found["chance_gap"] = planning.chance_gap(rate, int(n), gap)
    if discordance is not None and gap is not None:
        found["items_needed"] = planning.items_needed(gap, discordance, power, settings)
    if discordance is not None and n is not None:
        found["detectable_gap"] = detectable = planning.detectable_gap(int(n), discordance, power, settings)
        if detectable > discordance:
            message = "Runs that differ on so few items can't be that far apart, so no gap would show reliably."
            notes.append(Code.TOO_FEW_ITEMS.note(message))
    if not found:
        raise InputError("these options don't ask a whole question", _USAGE)
    inputs = {name: value for name, value in given.items() if value is not None}
    return Report("power", {**base_settings(settings), **inputs, "power": power}, [], notes=notes, plan=found)
