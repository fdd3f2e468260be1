"""What follows an error about columns or rows: a command that works."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

from evalstats.base.errors import InputError, WhichRowsError
from evalstats.base.hiding import Hider
from evalstats.base.wording import listed
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.reshape.derived import HEAD_ROWS, Head
from evalstats.inputs.source import is_path
from evalstats.model.shared_options import SharedOptions
from evalstats.suggest.overview import search
from evalstats.suggest.sample import likely_paths
from evalstats.suggest.trial import Command, Run, can_be_read_again, report_of

_ROWS_SEARCHED, _MOST_TRIALS = 20, 12
# What a trial leaves out: files to write, gates, and what the first rows may have too few values for.
_UNTRIED = (
    *("output", "mistakes", "explore"),
    *("require", "fail_under", "no_regression", "within"),
    *("headline", "by", "cluster", "average_over", "k", "why"),
)
# The options that say where the rows are, and what must not be shown of them.
_ABOUT_INPUTS = ("rows", "sheet", "gold_file", "hide")


def hint(error: ColumnError | WhichRowsError, failed: Command, run: Run) -> str:
    """Sentences to follow the error's remedy, after a space."""
    shared = SharedOptions.of(failed.options)
    can_try = all(map(can_be_read_again, [*failed.inputs.values(), *shared.gold_files]))
    if isinstance(error, ColumnError):
        table, error.table = error.table, None
        if table is None or not error.roles:
            return ""
        rows = Hider(shared.hide).rows([row for _, row in islice(table.rows(), _ROWS_SEARCHED)])
        likely = {role.option or role.name: likely_paths(role, rows) for role in error.roles}
        if not can_try:
            paths = [path for found in likely.values() for path in found]
            return f" Paths inside the rows: {listed(paths)}." if paths else ""
        if (found := _with_paths(likely, failed, run)) or any(role.given for role in error.roles):
            return found
    with suppress(InputError):
        return _from_search(failed, run) if can_try else ""
    return ""


def _with_paths(likely: Mapping[str, list[str]], failed: Command, run: Run) -> str:
    choices = (dict(zip(likely, paths, strict=True)) for paths in product(*likely.values()))
    distinct = (choice for choice in choices if len(set(choice.values())) == len(choice))
    working = [choice for choice in islice(distinct, _MOST_TRIALS) if _works(failed.with_options(choice), run)]
    if not working:
        return ""
    paths = list(dict.fromkeys(path for choice in working for path in choice.values()))
    return f" Paths that work: {listed(paths, _MOST_TRIALS)}. Try: {failed.with_options(working[0]).line}"


def _from_search(failed: Command, run: Run) -> str:
    given = {name: failed.options[name] for name in _ABOUT_INPUTS if failed.options.get(name) is not None}
    commands = [suggestion.command for suggestion in search(failed.inputs, given, run).suggestions]
    for command in commands:
        if command.kind == failed.kind:
            with_own_options = command.with_options(failed.options)
            return f" Try: {(with_own_options if _works(with_own_options, run) else command).line}"
    return f" These columns fit another command: {commands[0].line}" if commands else ""


def _works(command: Command, run: Run) -> bool:
    options = {name: value for name, value in command.options.items() if name not in _UNTRIED}
    heads = {name: _head_of(data) for name, data in command.inputs.items()}
    return report_of(Command(command.kind, command.inputs, options | {"resamples": 10}), run, heads) is not None


def _head_of(data: Any) -> Any:
    if is_path(data):
        return Head(os.fspath(data))
    return data[:HEAD_ROWS] if isinstance(data, list) else data
