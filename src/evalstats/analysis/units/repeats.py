"""Items that repeat one input under other ids are a cluster, where their outcomes go together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats.analysis.units.items import ItemMaker
from evalstats.analysis.units.ledger import Ledger
from evalstats.base.arrays import Floats, Ints
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.model.notes import Code
from evalstats.stats.core.spread import go_together
from evalstats.stats.differences.verdicts import least_p

# How often unrelated repeats are taken for clusters, which would blunt a comparison.
LEVEL = 0.02
_NO_INPUT = hash("")


def with_repeats_as_clusters(dataset: Dataset, ledger: Ledger, column: str) -> Dataset | None:
    """None where nothing calls for that. If one run does, all get the same clusters."""
    runs, options = dataset.runs, ledger.records.options
    if options.no_detect or options.cluster or options.count or not any(map(_has_repeats, runs)):
        return None
    clusters = _clusters(runs, is_paired=len(runs) > 1 and not options.unpaired)
    runs = [replace(run, cluster=cluster) for run, cluster in zip(runs, clusters, strict=True)]
    maker = ItemMaker(ledger, dataset.has_attempts)
    scores = [found for run in runs for found in _scores(run, maker)]
    # Beside scores that vary, those that don't say nothing. By themselves, they are repeats that all agree.
    varying = [(groups, item_scores) for groups, item_scores in scores if np.ptp(item_scores)]
    telling = varying or scores
    if not any(go_together(groups, item_scores, LEVEL / len(telling)) for groups, item_scores in telling):
        return None
    count = len(np.unique(clusters[-1]))
    finding = f"{column} has only {counted(count, 'different value')}, and items that share one score alike"
    if options.no_regression and len(runs) > 1 and varying and least_p(count) >= 1 - options.confidence:
        remedy = f"If the items differ in other ways, give --item-input none. If they are repeats, --cluster {column}."
        raise InputError(f"{finding}. As so few clusters, they could never fail --no-regression", remedy)
    note = Code.DETECTED.note(f"{finding}, so --cluster {column} was applied. --no-detect turns that off.")
    return replace(dataset, runs=runs, notes=[note, *dataset.notes])


def _has_repeats(run: Run) -> bool:
    return run.inputs is not None and 1 < len(np.unique(run.inputs)) < len(run)


def _clusters(runs: Sequence[Run], is_paired: bool) -> Sequence[Ints]:
    """For each run, its rows' clusters. An item has that of its first row with an input, or else one of its own."""
    # The last run comes first, since a baseline has only checksums of its inputs.
    runs = runs[::-1]
    starts = np.cumsum([0, *map(len, runs)])
    inputs = np.concatenate([np.full(len(run), _NO_INPUT) if run.inputs is None else run.inputs for run in runs])
    rows = np.arange(len(inputs))
    ids = np.concatenate([np.zeros(len(run), dtype=np.int64) if run.ids is None else run.ids for run in runs])
    if not is_paired:
        # Separate samples may use one id for different items.
        ids = np.where(ids == 0, 0, ids + np.searchsorted(starts, rows, side="right"))
    order = np.argsort(inputs == _NO_INPUT, kind="stable")
    leading = np.empty_like(rows)
    leading[order] = np.where(ids[order] == 0, order, order[_first_places(ids[order])])
    clusters = np.where(inputs[leading] == _NO_INPUT, leading, _first_places(inputs)[leading])
    return np.split(np.unique(clusters, return_inverse=True)[1], starts[1:-1])[::-1]


def _first_places(values: Ints) -> Ints:
    """For each value, where it first occurs. Unlike a hash, that is the same in every process."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts[places])


def _scores(run: Run, maker: ItemMaker) -> Iterator[tuple[Ints, Floats]]:
    """For each part, the clusters and the scores of the items that count."""
    items = maker.items(run)
    assert items.cluster is not None
    for part in maker.parts:
        item_scores, sizes = (items.column(column)[items.outcomes] for column in (part.item_score, part.counted))
        if (counts := sizes > 0).any():
            yield items.cluster[counts], item_scores[counts] / sizes[counts]
