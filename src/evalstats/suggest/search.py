"""Finds the lists or sheets that may hold the rows, and ranks the commands that work on them."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.inputs.folder import is_folder
from evalstats.inputs.source import Source, is_path
from evalstats.inputs.table import OneObject
from evalstats.suggest.document import MOST_NAMED, Figure, document_in, figures_in, places_of_rows
from evalstats.suggest.proposing import Basis, Proposer, Suggestion
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Options, Run

_MOST_PLACES, _MOST_SUGGESTIONS = 5, 4


@dataclass(frozen=True)
class Search:
    # That of the first suggestion, or else of the most rows.
    proposer: Proposer
    suggestions: list[Suggestion]


def search(inputs: Mapping[str, Any], given: Options, run: Run) -> Search:
    proposers = _proposers(inputs, given, run)
    found: list[Suggestion] = []
    for proposer in proposers:
        if not any(_overlap(proposer.rows, earlier.proposer.rows) for earlier in found):
            found += proposer.suggestions()
    if not found:
        return Search(max(proposers, key=lambda proposer: proposer.sample.size), [])
    found = [suggestion for suggestion in found if suggestion.basis is not Basis.GUESS] or found
    found.sort(key=lambda suggestion: (suggestion.reproduces is None, suggestion.is_idle, suggestion.basis))
    distinct = {suggestion.command.line: suggestion for suggestion in found}
    return Search(found[0].proposer, list(distinct.values())[:_MOST_SUGGESTIONS])


def _overlap(rows: str, scored: str) -> bool:
    """Whether a list is one of several that are scored as systems, or holds those, and would pool their totals."""
    lists = scored.split(",")
    return len(lists) > 1 and (rows in lists or all(path.startswith(rows) for path in lists))


def _proposers(inputs: Mapping[str, Any], given: Options, run: Run) -> list[Proposer]:
    """One for each list or sheet that may hold the rows, and one for the rows that a command takes by itself."""
    first, error, usual = next(iter(inputs.values())), None, None
    try:
        usual = Sample.of(first, given)
    except InputError as raised:
        error = raised
    is_searched = is_path(first) and not is_folder(first) and not (usual and _is_nothing_but_rows(usual))
    places, figures = _inside(Source(first)) if is_searched else ([], [])
    choices: list[tuple[Options, Sample]] = []
    for place in [] if given.get("rows") or given.get("sheet") else places[:_MOST_PLACES]:
        with suppress(InputError):
            choices.append((given | place, Sample.of(first, given | place)))
    if usual and not any(_have_the_same_rows(usual, sample) for _, sample in choices):
        choices.append((given, usual))
    elif usual and len(choices) == 1:
        choices = [(given, usual)]
    proposers = []
    for options, sample in choices:
        try:
            others = [Sample.of(data, options) for data in list(inputs.values())[1:]]
            proposers.append(Proposer(inputs, options, [sample, *others], figures, run))
        except InputError as raised:
            error = raised
    if error and not proposers:
        raise error
    return proposers


def _inside(source: Source) -> tuple[list[Options], list[Figure]]:
    """The options that pick each of a file's lists or sheets, and the scores that it states."""
    document = document_in(source)
    if isinstance(document, dict) and {"schema_version", "command", "systems"} <= document.keys():
        remedy = f"Print it with: {shlex.join(['evalstats', 'show', source.name])}"
        raise InputError("it is a report of evalstats, and holds no rows", remedy, file=source.name)
    return _sheets_in(source) or [{"rows": path} for path in places_of_rows(document)], figures_in(document)


def _is_nothing_but_rows(sample: Sample) -> bool:
    """A short array may be of runs, each with its own rows."""
    table = sample.table
    is_streamed = table.unit == "line" and not isinstance(table, OneObject)
    return table.profile.is_log or is_streamed or (table.is_array and sample.size > MOST_NAMED)


def _have_the_same_rows(one: Sample, other: Sample) -> bool:
    return one.size == other.size and one.table.first_row() == other.table.first_row()


def _sheets_in(source: Source) -> list[Options]:
    if not source.magic.startswith((b"PK", b"\xd0\xcf")):
        return []
    from evalstats.inputs.spreadsheet import sheet_names

    return [{"sheet": name} for name in sheet_names(source) if name.isprintable()]
