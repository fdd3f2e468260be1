"""Logs of eval harnesses, recognised by their content and turned into plain rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from evalstats.base.cells import plain
from evalstats.base.errors import InputError
from evalstats.base.plugins import blaming, load_plugin, plugin_error, plugin_names
from evalstats.inputs.harnesses import (
    batches,
    deepeval,
    inspect_ai,
    lm_eval,
    promptfoo,
    pydantic_evals,
)
from evalstats.inputs.harnesses.log import log_of
from evalstats.inputs.log_reader import LogReader
from evalstats.inputs.table import Row, Table
from evalstats.model.notes import Code


class Harness(NamedTuple):
    """A log whose rows depend on each other, which a `LogReader` can't declare."""

    recognises: Callable[[Row], bool]
    read: Callable[[Table], Table]


def _without_failed_results(table: Table) -> Table:
    from evalstats.inputs.harnesses.exports import without_failed_results

    return without_failed_results(table) or table


_LOGS_OF_ROWS: Sequence[Harness | LogReader] = (
    Harness(lm_eval.is_row, lm_eval.from_rows),
    Harness(promptfoo.is_row, promptfoo.from_rows),
    batches.OPENAI,
    batches.ANTHROPIC,
)
# Logs that are JSON rows, by their first. Any other rows may be an export.
ROWS = (*_LOGS_OF_ROWS, Harness(lambda _: True, _without_failed_results))
# Logs that are one JSON object.
OBJECTS: Sequence[Harness | LogReader] = (
    Harness(inspect_ai.is_header, inspect_ai.from_document),
    Harness(promptfoo.is_document, promptfoo.from_document),
    Harness(pydantic_evals.is_document, pydantic_evals.from_document),
    Harness(deepeval.is_document, deepeval.from_document),
    *_LOGS_OF_ROWS,
)


def log_in(table: Table, readers: Iterable[Harness | LogReader]) -> Table | None:
    first = table.first_row()
    for reader in readers if first else ():
        if reader.recognises(first or {}):
            return reader.read(table) if isinstance(reader, Harness) else log_of(reader, table)
    return None


def plugin_log_in(table: Table) -> Table | None:
    """A reader that is broken gets a note, and the next one its turn."""
    for name in plugin_names(of_readers=True):
        try:
            if not isinstance(reader := load_plugin(name), LogReader):
                raise plugin_error(name, "it is no evalstats.extend.LogReader")
            with blaming(name, passes=()):
                is_its_own = reader.recognises(table.first_row() or {})
        except InputError as error:
            table.notify(Code.BROKEN_PLUGIN.note(f"{table.name} was read without a reader of logs, since {error}"))
            continue
        if is_its_own:
            rows = blaming(name)(partial(_plain_rows, reader))
            return log_of(replace(reader, rows=rows, why_partial=blaming(name)(reader.why_partial)), table)
    return None


def _plain_rows(reader: LogReader, record: Row) -> list[Row]:
    return [plain(dict(row)) for row in reader.rows(record)]
