"""Scores Python sequences with a kind, for the public metric functions."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import plain_cells
from evalstats.base.errors import InputError
from evalstats.base.wording import counted
from evalstats.dataset.columns.picking import InputColumns
from evalstats.kinds.contract.replies import reply_reducer, without_remarks
from evalstats.kinds.contract.scorer import Input, Records, Scorecard, Scorer
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult
from evalstats.model.roles import Role
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally
from evalstats.stats.intervals.estimate import estimate


def as_list(values: Iterable[Any], name: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__") or hasattr(values, "columns"):
        raise InputError(f"{name} is a {type(values).__name__}", "Give a list, an array or a Series.")
    for method in ("tolist", "to_list"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def check_lengths(**lengths: int) -> None:
    if len(set(lengths.values())) > 1:
        sizes = " and ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"the lengths differ: {sizes}", "Give one of each for every item.")
    if not any(lengths.values()):
        raise InputError("there are no items", "Give at least one.")


def scored_items(scorer: Scorer[Any], *sequences: tuple[Role, Iterable[Any]]) -> tuple[Scorecard, Ints]:
    """The records of sequences that each play a role, and how many items show each."""
    columns = {role: plain_cells(as_list(values, role.name)) for role, values in sequences}
    check_lengths(**{role.name: len(cells) for role, cells in columns.items()})
    names = {role: role.name for role in columns}
    records = Counter(map(reply_reducer(scorer, names), *columns.values()))
    counts, inputs = np.array(list(records.values())), [Input("", names, InputColumns(()), {})]
    return scorer.score(Records(without_remarks(list(records))[0], counts, inputs)), counts


def estimates(
    scored: Scorecard, counts: Ints, settings: Settings, wanted: Callable[[Metric], bool] = lambda _: True
) -> dict[str, MetricResult]:
    """Items that can't be scored raise a warning."""
    tally = Tally.of(scored.sums.features, counts)
    size = round(tally.totals[scored.parts[0].counted])
    if not size:
        raise InputError("no item can be scored", "Check that the gold values are there.")
    if left_out := counts.sum() - size:
        message = (
            f"Left out {counted(left_out, 'item')} that can't be scored, because gold or a readable grade is missing."
        )
        warnings.warn(message, UserWarning, stacklevel=3)
    return estimate(
        tally, (measure for measure in scored.measures(tally.totals) if wanted(measure.metrics[0])), settings
    )
