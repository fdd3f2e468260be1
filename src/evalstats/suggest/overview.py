"""What `evalstats FILE` says: it finds the lists or sheets that may hold the rows, and ranks the commands that work."""

import shlex
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError
from evalstats.base.hiding import names_a_credential
from evalstats.base.wording import clipped, counted, listed
from evalstats.inputs.folder import is_folder
from evalstats.inputs.source import Source, is_path
from evalstats.inputs.table import OneObject
from evalstats.layout.blocks import visible
from evalstats.model.notes import Code
from evalstats.render.brief import brief_object
from evalstats.suggest.document import MOST_NAMED, Figure, document_in, figures_in, places_of_rows
from evalstats.suggest.items import costs_in
from evalstats.suggest.proposing import Basis, Proposer, Suggestion
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Options, Run, can_be_read_again

_MOST_PLACES, _MOST_SUGGESTIONS = 5, 4
SCHEMA_VERSION = 1
_MOST_COLUMNS, _LONGEST_NAME = 25, 300


@dataclass(frozen=True)
class Overview:
    # That of the first suggestion, or else of the most rows.
    proposer: Proposer
    suggestions: list[Suggestion]

    def to_dict(self) -> dict[str, Any]:
        sample = self.proposer.sample
        return {
            "schema_version": SCHEMA_VERSION,
            "file": sample.table.name,
            "rows": sample.size,
            "columns": _columns_of(self.proposer),
            "suggestions": [
                {
                    "command": suggestion.command.line,
                    "answer": _answer_of(suggestion),
                    "head_only": not suggestion.proposer.is_whole,
                    "reproduces": suggestion.reproduces,
                }
                for suggestion in self.suggestions
            ],
        }

    def __str__(self) -> str:
        table = self.proposer.sample.table
        lines = [_wrapped(f"{table.name} {_contents_of(self.proposer)}.")]
        lines += [_wrapped(note.message) for note in table.notes.values() if note.code == Code.HARNESS.key]
        for suggestion in self.suggestions:
            answer = _answer_of(suggestion)
            if suggestion.reproduces:
                answer += f" The command reproduces the file's own {suggestion.reproduces}."
            lines += ["", _wrapped(answer), f"  {visible(suggestion.command.line)}"]
        return "\n".join(lines)


def search(inputs: Mapping[str, Any], given: Options, run: Run) -> Overview:
    proposers = _proposers(inputs, given, run)
    found: list[Suggestion] = []
    for proposer in proposers:
        if not any(_overlap(proposer.rows, earlier.proposer.rows) for earlier in found):
            found += proposer.suggestions()
    if not found:
        return Overview(max(proposers, key=lambda proposer: proposer.sample.size), [])
    found = [suggestion for suggestion in found if suggestion.basis is not Basis.GUESS] or found
    found.sort(key=lambda suggestion: (suggestion.reproduces is None, suggestion.is_idle, suggestion.basis))
    distinct = {suggestion.command.line: suggestion for suggestion in found}
    return Overview(found[0].proposer, list(distinct.values())[:_MOST_SUGGESTIONS])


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


def overview(inputs: Mapping[str, Any], given: Options, run: Run) -> Overview:
    if not all(map(can_be_read_again, [*inputs.values(), given.get("gold_file")])):
        raise InputError("a pipe can be read only once, so no command can be tried on it", "Save it to a file first.")
    found = search(inputs, given, run)
    if not found.suggestions and len(inputs) == 2 and not given.get("gold_file"):
        (name, answers), (_, gold) = inputs.items()
        with_gold = search({name: answers}, given | {"gold_file": gold}, run)
        found = with_gold if with_gold.suggestions else found
    if not found.suggestions:
        if found.proposer.items.has_a_list_for_each_column:
            remedy = 'Save an object for each item, such as {"gold": 1, "pred": 0}, or a CSV file with those columns.'
            raise InputError("it seems to hold a list for each column", remedy, file=found.proposer.sample.table.name)
        found.proposer.raise_refusal()
        lack, remedy = _what_is_missing(found.proposer)
        raise InputError(f"it {_contents_of(found.proposer)}, {lack}", remedy, file=found.proposer.sample.table.name)
    return found


def _what_is_missing(proposer: Proposer) -> tuple[str, str]:
    sides = proposer.sides
    if proposer.is_summary:
        return "and holds only totals", "Save a row for each item, with its grade or with gold and the answer."
    if proposer.has_prose:
        remedy = f"Give {sides.gold} as --gold, {sides.answers[0]} as --pred and a pattern as --extract to a command."
        return "but its replies are prose, and no way was found to take the answer out", remedy
    if sides.gold and sides.answers:
        remedy = f"To see why, give {sides.gold} as --gold and {sides.answers[0]} as --pred to a command."
        return "and no command can compare its answers with gold", f"{remedy} evalstats --help lists them."
    if sides.gold:
        return "but no answers and no grade", "If a column holds them, give it to a command as --pred or --score."
    remedy = "Give the right answers with --gold-file FILE, or add a column such as correct or score."
    remedy += " If a column holds them already, give it to a command as --gold or --score."
    if costs := costs_in(proposer.sample):
        remedy += f" A cost such as {costs[0]} is no grade, and goes beside one as --cost."
    return "but no gold and no grade", remedy


def _answer_of(suggestion: Suggestion) -> str:
    answer = str(brief_object(suggestion.report)["answer"])
    if suggestion.proposer.is_whole:
        return answer
    rows = suggestion.proposer.items.first_rows
    which = f"{len(rows)} rows" if rows == list(range(len(rows))) else "rows of each system"
    return f"In the first {which} only: {answer}"


def _columns_of(proposer: Proposer) -> list[str]:
    sample = proposer.sample
    own = (name for name in sample.table.columns if name != sample.table.profile.system_column or name.isidentifier())
    return [name for name in own if not sample.hider.pattern_for(name) and not names_a_credential(name)]


def _contents_of(proposer: Proposer) -> str:
    if proposer.sample.table.profile.is_plain_text:
        return f"has {counted(proposer.sample.size, 'line')} of text"
    size, columns = proposer.sample.size, [clipped(name, _LONGEST_NAME) for name in _columns_of(proposer)]
    return f"has {counted(size, 'row')}, with the columns {listed(columns, _MOST_COLUMNS)}"


def _wrapped(text: str) -> str:
    return textwrap.fill(visible(text), 80, break_on_hyphens=False, break_long_words=False)
