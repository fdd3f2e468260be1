"""Commands to suggest, each of which has been tried on the head of the input."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from evalstats.analysis.evaluate import evaluate
from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.dataset.columns.binding import ID, has_columns
from evalstats.dataset.columns.finding import ColumnError, candidates, find
from evalstats.dataset.columns.likely import likely_paths
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.reshape.head import HEAD_ROWS, Head
from evalstats.inputs.harnesses.log import is_score
from evalstats.inputs.source import STANDARD_INPUT, is_path
from evalstats.inputs.table import Row, Table
from evalstats.kinds import KINDS
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.registry import kind_named, scorer_of
from evalstats.model.options import command_words
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import MistakeOptions, OutputOptions, SharedOptions

_ROWS_SEARCHED, _MOST_TRIALS, _MOST_SCORES = 20, 12, 6
# What a trial leaves out: gates, and what the first rows may have too few values for.
_UNTRIED = (
    "require",
    "fail_under",
    "no_regression",
    "headline",
    "by",
    "cluster",
    "average_over",
    "k",
    "resamples",
    "within",
    "why",
)
# Many kinds can read one gold, so what it looks like decides which are meant.
_KINDS_OF_GOLD = {
    "labels": ("classify", "probs", "judge", "tools"),
    "texts": ("answers", "judge", "tools"),
    "accepted texts": ("answers",),
    "lists": ("tools", "tags", "rank", "sets"),
    "tables": ("sets",),
    "objects": ("tools", "structured", "tags", "rank", "sets"),
}
_LIKELIEST_FIRST = ("tools", "classify", "answers", "tags", "rank", "sets")
_FURTHER_OPTIONS: Mapping[str, Sequence[Mapping[str, Any]]] = {
    "raters": [{"level": "ordinal"}],
    "tags": [{"bio": "lenient"}],
    "prefer": [{"repeats": True}, {"no_id": True}],
}
_SYSTEM_COLUMNS = ("system", "model", "model_name", "prompt", "variant")


@dataclass(frozen=True)
class Attempt:
    command: str
    inputs: Mapping[str, Any]
    given: Mapping[str, Any]

    def with_options(self, options: Mapping[str, Any]) -> "Attempt":
        return Attempt(self.command, self.inputs, {**self.given, **options})

    def works(self) -> bool:
        """Whether it runs on each input's head, and can read most of the answers that are there."""
        given = {name: value for name, value in self.given.items() if name not in (*_UNTRIED, "unpaired")}
        with suppress(InputError):
            scorer, options = scorer_of(kind_named(self.command).of(given)), SharedOptions.of(given | {"resamples": 10})
            heads = ({name: _head_of(data)} for name, data in self.inputs.items())
            systems = [
                system for head in heads for system in evaluate(self.command, head, scorer, options).report.systems
            ]
            return all(2 * it.rows.unmatched < it.rows.read - it.rows.missing for it in systems)
        return False

    @property
    def line(self) -> str:
        groups = (kind_named(self.command), SharedOptions, OutputOptions, MistakeOptions)
        files = [os.fspath(data) if is_path(data) else "FILE" for data in self.inputs.values()]
        words = command_words([option for group in groups for option in group.declared()], self.given)
        return shlex.join(["evalstats", self.command, *files, *words])


def _head_of(data: Any) -> Any:
    if is_path(data):
        return Head(os.fspath(data))
    return data[:HEAD_ROWS] if isinstance(data, list) else data


def hints(error: ColumnError, failed: Attempt) -> str:
    """Sentences to follow the error's remedy, each after a space."""
    table, error.table = error.table, None
    if table is None or not error.roles:
        return ""
    rows = [row for _, row in islice(table.rows(), _ROWS_SEARCHED)]
    likely = {(role.option or role.name): likely_paths(role, rows) for role in error.roles}
    choices = (dict(zip(likely, paths, strict=True)) for paths in product(*likely.values()))
    distinct = (choice for choice in choices if len(set(choice.values())) == len(choice))
    if any(isinstance(data, str) and data == STANDARD_INPUT for data in failed.inputs.values()):
        # It can't be read again, so nothing can be tried.
        paths = [path for found in likely.values() for path in found]
        return f" Paths inside the rows: {listed(paths)}." if paths else ""
    if working := [it for it in islice(distinct, _MOST_TRIALS) if failed.with_options(it).works()]:
        paths = list(dict.fromkeys(path for choice in working for path in choice.values()))
        return f" Paths that work: {listed(paths, _MOST_TRIALS)}. Try: {failed.with_options(working[0]).line}"
    if len(rows) == 1 and (
        large := [key for key, it in rows[0].items() if isinstance(it, dict) and len(it) > _ROWS_SEARCHED]
    ):
        return f" The file is one object. If {' or '.join(large[:3])} holds the items, name it with --rows."
    if any(role.given for role in error.roles):
        return ""
    shared = {name: failed.given[name] for name in ("rows", "sheet") if failed.given.get(name)}
    others = [it.line for it in working_commands(table, failed.inputs, shared) if it.command != failed.command]
    return f" These columns fit another command: {' or '.join(others)}" if others else ""


def working_commands(table: Table, inputs: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[Attempt]:
    rows = [row for _, row in islice(table.rows(), HEAD_ROWS)]
    # Tried first, since the head of a file that is sorted by system holds only one.
    systems = [
        {"system": column}
        for column in _SYSTEM_COLUMNS
        if column in table.columns
        and not table.profile.system_column
        and 2 * len({text_of(it.get(column)) for it in rows}) <= len(rows)
    ][:1]
    for command in dict.fromkeys([*_LIKELIEST_FIRST, *KINDS]):
        # An export's scores are found only by trying.
        if command == "score" or _suits(command, table, rows):
            own = [{}, *_FURTHER_OPTIONS.get(command, ())]
            further = [*({**system, **it} for system in systems for it in own), *own, {"repeats": True}]
            further += [{"positive": it} for it in _rarest_gold(table, rows)] if command == "probs" else []
            attempts = (Attempt(command, inputs, {**given, **options}) for options in further)
            if found := next(filter(Attempt.works, attempts), None):
                yield found
                # Tool calls would also pass for objects or sets.
                if command == "tools":
                    return


def commands_with_columns(table: Table, inputs: Mapping[str, Any]) -> Iterator[Attempt]:
    """For a file in which no command finds its columns by their names."""
    rows = [row for _, row in islice(table.rows(), _ROWS_SEARCHED)]
    absent = [role for role in (GOLD, PRED) if not has_columns([role], table.columns)]
    sides = {role.name: path for role in absent for path in likely_paths(role, rows)[:1]}
    ids = candidates(ID, table.columns)
    cells = {
        name: [row[name] for row in rows if not is_missing(row.get(name))] for name in table.columns if name not in ids
    }
    scores = [name for name, found in cells.items() if found and all(map(is_score, found))]
    attempts = [Attempt(command, inputs, sides) for command in ("classify", "answers") if sides]
    yield from islice(filter(Attempt.works, attempts), 1)
    paths = (scores or likely_paths(Role(Purpose.ANSWER, "score"), rows))[:_MOST_SCORES]
    yield from filter(Attempt.works, [Attempt("score", inputs, {"score": paths})] if paths else ())


def _rarest_gold(table: Table, rows: Sequence[Row]) -> list[str]:
    """The rarer of two classes is nearly always the one that is looked for."""
    counts = Counter(text_of(row.get(name)) for name in candidates(GOLD, table.columns) for row in rows)
    return [min(counts, key=counts.__getitem__)] if len(counts) == 2 else []


def _suits(command: str, table: Table, rows: Sequence[Row]) -> bool:
    try:
        roles = scorer_of(kind_named(command).of({})).roles(InputColumns(table.columns, table))
        columns = dict(zip(roles, find(roles, table.columns, table.profile.defaults), strict=True))
    except InputError:
        return False
    if command == "ordinal":
        # Without a rubric of the user's, `score` says as much.
        return False
    if command == "judge" and not any(
        "judge" in str(it).lower() or "human" in str(it).lower() for it in columns.values()
    ):
        return False
    cells = {role.purpose: [it.value_in(row.get(it.key)) for row in rows] for role, it in columns.items() if it}
    return Purpose.GOLD not in cells or command in _KINDS_OF_GOLD[_look_of(cells[Purpose.GOLD], cells[Purpose.ANSWER])]


def _look_of(golds: list[Any], answers: list[Any]) -> str:
    containers = [found for cell in golds if (found := container_in(cell)) is not None]
    texts = [text_of(cell) for cell in golds if not is_missing(cell)]
    if 2 * len(containers) <= len(texts):
        are_letters = all(len(text) == 1 and text.isalpha() for text in texts)
        return "labels" if are_letters or len(set(texts)) <= max(2, len(texts) * 0.6) else "texts"
    entries = [entry for found in containers for entry in (found if isinstance(found, list) else [found])]
    if any(isinstance(entry, dict) for entry in entries):
        return "objects"
    if any(isinstance(entry, list) for entry in entries):
        return "tables"
    return "lists" if any("[" in text_of(cell) for cell in answers) or not entries else "accepted texts"
