"""Items that repeat one input under other ids are a cluster, where their outcomes go together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.analysis.units.items import ItemMaker
from evalstats.analysis.units.ledger import Ledger
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.names import OF_GRADING, OF_RUN, OF_SCORE, has_word, is_named_as_answer, is_named_as_id
from evalstats.base.numbers import verdict_or_number
from evalstats.base.wording import counted
from evalstats.dataset.columns.binding import WHOLE_ROW
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.model.notes import Code
from evalstats.model.roles import Purpose
from evalstats.stats.core.spread import go_together
from evalstats.stats.differences.verdicts import least_p

# How often unrelated repeats are taken for clusters, which would blunt a comparison.
LEVEL = 0.02
_NO_INPUT = hash("")
_MAY_DESCRIBE_THE_ITEM = (Purpose.SLICE, Purpose.FILTER, Purpose.STRATUM)
_OF_MATERIAL = re.compile(r"(image|img|photo|audio|video|file|doc|document|passage|context|table|page)s?")
_OF_ATTEMPT = re.compile(r"(attempt|trial|sample|seed|epoch|repeat|request|trace|token|created)s?")


def with_repeats_as_clusters(dataset: Dataset, ledger: Ledger) -> Dataset | None:
    """None where nothing calls for that. If one run does, all get the same clusters."""
    options, column = ledger.records.options, dataset.runs[-1].stream.input_column
    if options.no_detect or options.cluster or options.count or not _clustered(dataset, ledger):
        return None
    # One question about many images or passages is many items. Finding that out takes another pass.
    todays = [_with_whole_inputs(run) for run in dataset.todays_runs]
    if not (found := _clustered(replace(dataset, runs=[*dataset.runs[: -len(todays)], *todays]), ledger)):
        return None
    runs, do_scores_vary = found
    count = len(np.unique(np.asarray(runs[-1].cluster)))
    finding = f"{column} has only {counted(count, 'different value')}, and items that share one score alike"
    if options.no_regression and len(runs) > 1 and do_scores_vary and least_p(count) >= 1 - options.confidence:
        remedy = f"If the items differ in other ways, give --item-input none. If they are repeats, --cluster {column}."
        raise InputError(f"{finding}. As so few clusters, they could never fail --no-regression", remedy)
    note = Code.DETECTED.note(f"{finding}, so --cluster {column} was applied. --no-detect turns that off.")
    return replace(dataset, runs=runs, notes=[note, *dataset.notes])


def _clustered(dataset: Dataset, ledger: Ledger) -> tuple[list[Run], bool] | None:
    """If repeats score alike: the runs with clusters, and whether their scores vary at all."""
    if not any(map(_has_repeats, dataset.todays_runs)):
        return None
    clusters = _clusters(dataset.runs, is_paired=len(dataset.runs) > 1 and not ledger.records.options.unpaired)
    runs = [replace(run, cluster=cluster) for run, cluster in zip(dataset.runs, clusters, strict=True)]
    maker = ItemMaker(ledger, dataset.has_attempts)
    scores = [found for run in runs for found in _scores(run, maker)]
    # Beside scores that vary, those that don't say nothing. By themselves, they are repeats that all agree.
    varying = [(groups, values) for groups, values in scores if np.ptp(values)]
    tested = varying or scores
    if any(go_together(groups, values, LEVEL / len(tested)) for groups, values in tested):
        return runs, bool(varying)
    return None


def _with_whole_inputs(run: Run) -> Run:
    """The run with inputs that are equal only where gold and every other part of the item are equal too."""
    if run.inputs is None:
        return run
    stream, hashes = run.stream, list[int]()
    binding = stream.binding
    taken = {column.key for role, column in binding.columns.items() if role.purpose not in _MAY_DESCRIBE_THE_ITEM}
    gold_roles = [role for role in binding.kind_roles if role.purpose is Purpose.GOLD]
    gold_roles = [] if stream.scorer.reading.gold_grades_replies else gold_roles
    for batch in stream.batches(with_rows=True):
        for place, row in enumerate(batch.cells[WHOLE_ROW]):
            parts = [
                cell for name, cell in sorted((row or {}).items()) if name not in taken and _is_of_item(name, cell)
            ]
            parts += [batch.cells[role][place] for role in gold_roles]
            hashes.append(hash(tuple(map(text_of, parts))))
    others = np.array(hashes, dtype=np.int64)[run.origin_rows(np.arange(len(run)))]
    return replace(run, inputs=np.where(run.inputs == _NO_INPUT, _NO_INPUT, run.inputs ^ others))


def _is_of_item(name: str, cell: Any) -> bool:
    """In doubt it is, since needless clusters would hide a regression."""
    is_of_run = is_named_as_answer(name) or any(has_word(name, words) for words in (OF_SCORE, OF_GRADING, OF_RUN))
    if is_of_run or has_word(name, _OF_ATTEMPT):
        return False
    if is_named_as_id(name) or verdict_or_number(cell) is not None:
        return has_word(name, _OF_MATERIAL)
    return True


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
