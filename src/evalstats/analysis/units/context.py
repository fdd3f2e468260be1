"""What all systems of a report are scored with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalstats.analysis.units.items import ItemMaker, attempts_made
from evalstats.analysis.units.ledger import Ledger
from evalstats.base.arrays import Floats
from evalstats.base.errors import InputError, suggestion
from evalstats.base.wording import listed
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.model.metric import Metric, names_meant
from evalstats.model.shared_options import SharedOptions
from evalstats.stats.core.measures import Measure, Ratio, picked
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally

_USUAL_KS = (1, 2, 3, 4, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Context:
    ledger: Ledger
    item_maker: ItemMaker
    settings: Settings
    # Those of all rows pooled.
    all_measures: list[Measure]
    metrics: dict[str, Metric]
    headline: list[Metric]
    # Those of the kind's headline that no row has anything for.
    absent_headline: list[str]
    # For each --by column, its values.
    slice_names: Mapping[str, Sequence[str]]
    # The fewest and the most attempts at an item.
    attempts: tuple[int, int]
    # The names of the metrics that are a count out of so many independent items.
    plain_rates: set[str]
    slices_in_order: Sequence[str]
    # The values of --runs.
    seeds: Sequence[str]
    # Metrics that gates test in slices.
    gated_in_slices: Sequence[str] = ()

    @property
    def headline_names(self) -> list[str]:
        return [metric.name for metric in self.headline]

    @property
    def slice_metrics(self) -> list[str]:
        return list(dict.fromkeys([*self.headline_names, *self.gated_in_slices]))

    @cached_property
    def fixed_ratios(self) -> dict[str, Ratio]:
        """Those that are the same two sums in any sample, unlike a baseline, which follows its commonest label."""
        return {
            measure.metric.name: measure
            for measure in self.all_measures
            if isinstance(measure, Ratio) and not measure.metric.baseline_of
        }

    @cached_property
    def deciding_parts(self) -> list[int]:
        return self.ledger.deciding_parts(self.headline)

    def is_plain_rate(self, metric: Metric) -> bool:
        return metric.name in self.plain_rates

    def measures(self, totals: Floats, names: Collection[str]) -> list[Measure]:
        return picked(self.item_maker.measures(totals), names)

    def slices(self, run: Run, column: str) -> dict[str, Run]:
        assert run.by is not None
        parts = run.split(run.by[:, list(self.slice_names).index(column)])
        return {self.slice_names[column][code]: part for code, part in parts.items()}

    def every_slice(self, run: Run) -> dict[str, Run]:
        """By COLUMN=VALUE, as gates name them."""
        return {f"{by}={value}": part for by in self.slice_names for value, part in self.slices(run, by).items()}


def context_of(dataset: Dataset, ledger: Ledger, options: SharedOptions, settings: Settings) -> Context:
    attempts, ks = _attempt_counts(dataset, ledger, options.k or ())
    item_maker = ItemMaker(ledger, dataset.has_attempts, ks)
    measures = list(item_maker.measures(ledger.features.T @ dataset.counts))
    metrics = {metric.name: metric for measure in measures for metric in measure.metrics}
    names = ledger.card.headline if options.headline is None else _headline_names(options.headline, metrics)
    are_plain = not ledger.records.are_related and ledger.records.weights is None
    return Context(
        ledger,
        item_maker,
        settings,
        measures,
        metrics,
        headline=[metrics[name] for name in names if name in metrics],
        absent_headline=[name for name in names if name not in metrics],
        slice_names=dataset.slices,
        attempts=attempts,
        plain_rates=_rates(measures, ledger, settings) if are_plain else set(),
        slices_in_order=dataset.slices_in_order,
        seeds=dataset.seeds,
    )


def _rates(measures: Sequence[Measure], ledger: Ledger, settings: Settings) -> set[str]:
    largest = Tally(np.ones(len(ledger.status), dtype=int), ledger.features).largest
    shares = (
        measure
        for measure in measures
        if isinstance(measure, Ratio) and measure.has_closed_form(settings) and not measure.transform
    )
    return {share.metric.name for share in shares if largest[share.denominator] <= 1}


def _headline_names(given: str, metrics: Mapping[str, Metric]) -> list[str]:
    """A bare name, such as mean, leads with that metric of every part."""
    names = names_meant(given, metrics)
    if len(names) > 1 and metrics[names[0]].is_detail:
        raise InputError(f"--headline {given} could be any of {listed(names)}", "Name one of them.")
    if not names and given.startswith("cost"):
        raise InputError(
            "a cost never leads a report", "To lead with it, give its column to evalstats score as --score."
        )
    if not names:
        remedy = f"{suggestion(given, metrics)}The names are {listed([*metrics], 12)}."
        raise InputError(f"--headline {given} names no metric of this report", remedy)
    return names


def _attempt_counts(dataset: Dataset, ledger: Ledger, given: Sequence[int]) -> tuple[tuple[int, int], list[int]]:
    """The fewest and the most attempts at an item, and the K of pass@K and pass^K."""
    checks = [part for part in ledger.parts if part.is_pass_fail]
    if given and not (dataset.has_attempts and checks):
        remedy = "Give --repeats, on rows that pass or fail and share an id."
        raise InputError("--k needs several pass/fail attempts at each item", remedy)
    if not dataset.has_attempts:
        return (1, 1), []
    made = np.concatenate([attempts_made(run, ledger.features, (checks or ledger.parts)[0]) for run in dataset.runs])
    fewest, most = (int(made.min()), int(made.max())) if len(made) else (1, 1)
    return (fewest, most), list(given) or sorted({fewest, *(k for k in _USUAL_KS if k < fewest)})
