"""Notes on what the intervals can and can't say."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalstats.base.wording import counted, listed
from evalstats.model.notes import Code, Note
from evalstats.model.results import MetricResult, Slices, is_degenerate
from evalstats.stats.core.measures import Measure
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.metrics.percentiles import Percentile, items_for_limits

_SMALL_SAMPLE = 30
_FEW_CLUSTERS = 10


def size_notes(sample: Tally, headline: MetricResult) -> list[Note]:
    if sample.design.clustered and sample.units < _FEW_CLUSTERS:
        message = f"With only {counted(sample.units, 'cluster')}, more clusters would help more than more items."
        return [Code.SMALL_SAMPLE.note(message)]
    # The n of a pooled share counts tags, of which an item has several.
    items = headline.n if sample.design.clustered else min(headline.n, sample.units)
    if sample.design.weighted and (effective := items / sample.design.unevenness) < _SMALL_SAMPLE <= items:
        message = (
            f"The weights are so uneven that these items are worth only {effective:.0f}, and the intervals are wide."
        )
        return [Code.SMALL_SAMPLE.note(f"{message} Sample more where the weights are large.")]
    if 0 < items < _SMALL_SAMPLE:
        message = (
            f"With only {counted(items, 'item')} the intervals are wide; {4 * items} would make them half as wide."
        )
        return [Code.SMALL_SAMPLE.note(message)]
    return []


def by_place(groups: Mapping[str, Mapping[str, MetricResult]]) -> dict[tuple[str, str], MetricResult]:
    """The results of slices or pairs, by their metric and by words that say where each is."""
    return {
        (name, f" in {place}" if place else ""): result
        for place, results in groups.items()
        for name, result in results.items()
    }


def with_slices(whole: Mapping[str, MetricResult], slices_by: Slices[Any]) -> dict[tuple[str, str], MetricResult]:
    slices = {f"{column}={value}": results for column, own in slices_by.items() for value, results in own.items()}
    return by_place({"": whole, **slices})


def interval_notes(
    results: Mapping[tuple[str, str], MetricResult], measures: Iterable[Measure], settings: Settings, prefix: str = ""
) -> list[Note]:
    needed = {it.metric.name: items_for_limits(it.share, settings) for it in measures if isinstance(it, Percentile)}
    undefined, unbounded, degenerate = list[str](), list[str](), list[str]()
    open_ended: dict[str, list[str]] = {}
    for (name, place), result in results.items():
        shown = prefix + name + place
        if result.point_estimate is None:
            undefined.append(shown)
        elif None in (result.ci_lower, result.ci_upper):
            (open_ended.setdefault(name, []) if name in needed else unbounded).append(shown)
        elif is_degenerate(result):
            degenerate.append(shown)
    messages = [
        (Code.UNDEFINED, undefined, "Undefined, because no item counts towards it: {}."),
        (
            Code.NO_INTERVAL,
            unbounded,
            "No interval for {}: the items are too few or all alike, so they can't show how much others would differ.",
        ),
        (
            Code.DEGENERATE_INTERVAL,
            degenerate,
            f"With --method {settings.method} every resample is the same for {{}}, so the interval has no width and "
            "means nothing. --method auto gives one that holds.",
        ),
        *(
            (
                Code.NO_INTERVAL,
                shown,
                f"Too few items to bound {{}} on both sides: that takes {needed[name]:,} independent ones.",
            )
            for name, shown in open_ended.items()
        ),
    ]
    return [code.note(message.format(listed(names))) for code, names, message in messages if names]
