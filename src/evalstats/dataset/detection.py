"""Options that gold, a rubric or a log settles, so that the user need not give them.

They are decided from what every system and run has in common, and never from which reading scores higher.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evalstats.base.cells import is_missing, key_of, list_in
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.dataset.columns.binding import CLUSTER
from evalstats.dataset.columns.finding import named
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.saved import SavedTable
from evalstats.kinds.contract.kind import Detected
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.roles import Purpose

# The key of a baseline's pinned settings under which its detected options are.
STORED_AS = "detected"


def starts_with_prose(stream: Stream) -> bool:
    """Whether one of the first replies is prose. Gold is then asked before any row is scored, which saves a pass."""
    replies, options = stream.scorer.replies, stream.options
    # Only the rows that are scored have a say.
    if replies is None or replies.settings or options.where or options.weight or options.count:
        return False
    for role in (role for role in stream.binding.kind_roles if role.is_reply):
        column = stream.binding.columns[role]
        cells = (column.value_in(row.get(column.key)) for row in stream.table.first_rows)
        texts = (cell for cell in cells if isinstance(cell, str) and list_in(cell) is None)
        # Scoring says on which line a faulty cell is.
        with suppress(InputError):
            if any(replies.answer(answers_in(stream.scorer, {role: text})[role]).is_prose for text in texts):
                return True
    return False


def from_gold(streams: Sequence[Stream]) -> list[Detected]:
    """The kind's own options."""
    return list(streams[0].scorer.kind.detected(_gold_of(streams)))


def _gold_of(streams: Sequence[Stream]) -> Iterator[Any]:
    """Read only as far as it is asked for, and most kinds' first cell settles it."""
    for stream in streams[:1] if streams[0].gold else streams:
        for role in (role for role in stream.binding.kind_roles if role.purpose is Purpose.GOLD):
            for batch in replace(stream).batches(unrolls=False):
                for line, cell in zip(batch.lines, batch.cells[role], strict=True):
                    try:
                        gold = answers_in(stream.scorer, {role: cell})[role]
                    except InputError as error:
                        raise stream.table.error(error.cause, error.remedy, line) from None
                    if not is_missing(gold):
                        yield gold


def from_groups(streams: Sequence[Stream], baseline: SavedTable | None) -> list[Detected]:
    """The clusters and groups that every input declares."""
    options, found = streams[0].options, []
    for option, (column, because) in _declared(streams[0]).items():
        is_everywhere = all(_declared(stream).get(option) == (column, because) for stream in streams)
        # Both runs must be scored alike, and a baseline from an earlier release lacks the column.
        is_stored = baseline is None or column in baseline.columns
        is_free = getattr(options, option) is None and not Hider(options.hide).pattern_for(column)
        if is_free and is_everywhere and is_stored and _makes_groups(streams, column, option):
            found.append(Detected(option, column, because))
    return found


def _declared(stream: Stream) -> Mapping[str, tuple[str, str]]:
    """By the option: its column, and why."""
    reasons = {"cluster": "The log declares related samples", "average_over": "The log's tool averages over groups"}
    found = {option: (column, reasons[option]) for option, column in stream.table.profile.declared.items()}
    columns = (named(name, stream.table.columns) for name in stream.scorer.reading.prompt_names)
    if not stream.options.repeats and (column := next(filter(None, columns), None)):
        found["cluster"] = str(column), "Some rows share a prompt"
    return found


def _makes_groups(streams: Sequence[Stream], name: str, option: str) -> bool:
    """Whether every row has a value, there are several, and for clusters, whether any is shared."""
    is_shared = False
    for stream in streams:
        if (column := named(name, stream.table.columns)) is None:
            return False
        batches = stream.with_columns({CLUSTER: column}).batches(unrolls=False)
        values = [key_of(cell) for batch in batches for cell in batch.cells[CLUSTER]]
        if not all(values) or len(set(values)) < 2:
            return False
        is_shared |= len(set(values)) < len(values)
    return is_shared or option != "cluster"


def refuse_another_reading(baseline: SavedTable, detected: Sequence[Detected], stream: Stream) -> None:
    """Without an option that the baseline was read with, both runs could score nothing, and so look alike."""
    given = vars(stream.options) | vars(stream.scorer.kind)
    applied = {found.option for found in detected}
    for option, value in baseline.heading.pinned.get(STORED_AS, {}).items():
        if option not in applied and not given.get(option) and not (option == "find" and given.get("extract")):
            words = Detected(option, value, "").words
            cause = f"the baseline was read as with {words}, which today's rows no longer call for"
            raise stream.table.error(cause, f"To go on so, give {words}. Otherwise give --no-detect.")
