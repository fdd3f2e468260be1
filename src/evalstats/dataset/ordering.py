"""Which system is the old one. The order of the rows may decide that for a report, and never for a gate."""

from collections.abc import Sequence

from evalstats.base.cells import normalised
from evalstats.base.errors import InputError, suggestion
from evalstats.base.wording import listed
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.saved import SavedTable
from evalstats.model.shared_options import SharedOptions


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
