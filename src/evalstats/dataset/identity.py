"""Which rows are one item, and in which order the systems stand."""

from collections.abc import Sequence

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import normalised
from evalstats.base.errors import InputError, RepeatedIdError, suggestion
from evalstats.base.wording import counted, listed, places, quoted
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.saved import SavedTable
from evalstats.model.notes import Code, Note
from evalstats.model.shared_options import SharedOptions

_USE_IDS = "Give the rows an id column, and name it with --id."


def identified(runs: list[Run], has_attempts: bool, options: SharedOptions) -> tuple[list[Run], list[Note]]:
    """The runs, with an id on every row if attempts or pairs need one."""
    is_paired = len(runs) > 1 and not options.unpaired
    needs_ids = is_paired or has_attempts
    notes = []
    for run in runs:
        origin, stream = run.origin, run.stream
        shares_ids = options.repeats or stream.table.profile.has_attempts
        if (possible := stream.binding.possible_ids) and (needs_ids or stream.gold):
            raise origin.error(f"the id could be any of {listed(possible)}", "Pick with --id, or --no-id.")
        if stream.is_joined_by_position and not stream.table.profile.is_plain_text:
            message = f"{origin.name} was joined to its gold by position, since they don't both have ids."
            notes.append(Code.PAIRED_BY_POSITION.note(message))
        if run.ids is None:
            if shares_ids and run.continues is None:
                raise origin.error("attempts need ids to say which rows are one item", _USE_IDS)
        elif needs_ids and not run.ids.all():
            line = run.lines(np.flatnonzero(run.ids == 0)[:1])[0]
            raise origin.error("the row has no id", "Give it one, or go by position with --no-id.", line)
        elif shares_ids:
            _refuse_split_items(run, run.ids)
        else:
            _refuse_repeats(run, run.ids)
    # The wide columns of one table are paired by the rows that they stand in.
    share_rows = bool(options.wide) and len({run.origin for run in runs}) == 1
    if is_paired and not share_rows and any(run.ids is None for run in runs):
        runs = _by_position(runs, options)
        among = " among those that --where kept" if options.where else ""
        if not all(run.stream.table.profile.is_plain_text for run in runs):
            message = f"Rows were paired by position{among}, since not every input has ids."
            notes.append(Code.PAIRED_BY_POSITION.note(message))
    return [run.by_position() if needs_ids and run.ids is None else run for run in runs], notes


def _id_at(run: Run, row: int) -> str:
    return quoted(next(run.rereader.rows(run.origin_rows(np.array([row])))).id)


def _refuse_repeats(run: Run, ids: Ints) -> None:
    is_first = slice(None) if run.continues is None else ~run.continues
    ordered = np.sort(ids[is_first])
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not repeated.any():
        return
    rows = np.arange(len(run))[is_first]
    first = rows[np.isin(ids[rows], repeated[repeated != 0])][0]
    rows = rows[ids[rows] == ids[first]]
    cause = f"the id {_id_at(run, first)} is on {places(run.origin.unit, run.lines(rows[:3]), len(rows))}"
    remedy = run.stream.scorer.reading.repeated_id_remedy or (
        "If those are attempts at one item, use --repeats; if they are different systems, --system COLUMN or "
        "--where COLUMN=VALUE; if ids start again in each task, a second --id COLUMN; if they mean nothing, --no-id."
    )
    raise RepeatedIdError.of(run.origin.error(cause, remedy), run.stream.binding.id_columns)


def _refuse_split_items(run: Run, ids: Ints) -> None:
    weights = None if run.weights is None else np.nan_to_num(run.weights)
    for groups, what, flag in (
        (run.cluster, "are in different clusters", "--cluster"),
        (run.stratum, "are in different groups", "--average-over"),
        (weights, "have different weights", "--weight"),
    ):
        if groups is None:
            continue
        _, first, item_of_row = np.unique(ids, return_index=True, return_inverse=True)
        if len(strays := np.flatnonzero(groups != groups[first[item_of_row]])):
            cause = f"the attempts at {_id_at(run, strays[0])} {what}"
            remedy = f"{flag} takes one value for each item; check it and --id."
            error = run.origin.error(cause, remedy, run.lines(strays[:1])[0])
            raise RepeatedIdError.of(error, run.stream.binding.id_columns) if groups is run.stratum else error
    if run.seed is not None:
        cells, firsts = np.unique(np.column_stack([ids, run.seed]), axis=0, return_index=True)
        if len(cells) < len(run) and run.continues is None:
            row = np.setdiff1d(np.arange(len(run)), firsts)[:1]
            cause = f"the id {_id_at(run, row[0])} comes twice in one run"
            error = run.origin.error(cause, "With --runs, an item has one row in each. Check --id.", run.lines(row)[0])
            raise RepeatedIdError.of(error, run.stream.binding.id_columns)


def _by_position(runs: list[Run], options: SharedOptions) -> list[Run]:
    if options.count:
        cause = "rows that stand for counts of items can't be paired by position"
        raise InputError(cause, "Compare them with --unpaired, or give each row an id.")
    if options.repeats and any(run.ids is not None for run in runs):
        raise InputError("only some inputs have ids, so attempts can't be paired", _USE_IDS)
    runs = [run.by_position() for run in runs]
    sizes = [int(run.ids[-1]) for run in runs if run.ids is not None]
    for run, size in zip(runs, sizes, strict=True):
        if size != sizes[0]:
            cause = (
                f"{runs[0].name} has {counted(sizes[0], 'row')} and {run.name} has {size:,}, with no ids to pair them"
            )
            raise InputError(cause, f"{_USE_IDS} For runs on different items, use --unpaired.")
    return runs


def in_given_order(runs: list[Run], streams: Sequence[Stream], options: SharedOptions) -> tuple[list[Run], bool]:
    """The runs, and whether the command or a log says what their order is."""
    names, stream = [run.name for run in runs], streams[-1]
    # A baseline is the old run, whatever else is said.
    is_compared_with_baseline = isinstance(streams[0].table, SavedTable)
    if options.against in names and len(runs) > 1 and not is_compared_with_baseline:
        return sorted(runs, key=lambda run: run.name != options.against), True
    if options.against is not None and not stream.scorer.reading.names_systems:
        if len(runs) == 1 or is_compared_with_baseline:
            raise InputError("--against needs two systems", "Give a second file, or --system COLUMN.")
        remedy = f"{suggestion(options.against, names)}The systems are {listed(names, 12)}."
        raise InputError(f"--against {options.against} names no system", remedy)
    if options.wide or len(runs) == len(streams):
        return runs, True
    column = options.system or stream.table.profile.system_column or ""
    kept = [normalised(condition.value) for condition in options.filters.get(column, ()) if condition.operator == "="]
    if all(normalised(name) in kept for name in names):
        return sorted(runs, key=lambda run: kept.index(normalised(run.name))), True
    return runs, not options.system and stream.table.profile.orders_systems
