"""A folder's files as one table."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from evalstats.base.cells import key_of
from evalstats.base.errors import FileLine, InputError
from evalstats.base.wording import counted, listed
from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.filters import row_filter
from evalstats.dataset.columns.finding import candidates
from evalstats.dataset.reshape.derived import DerivedTable, free_name
from evalstats.dataset.reshape.keyed import KeyedTable
from evalstats.inputs.folder import data_files, files_in, suffix_of
from evalstats.inputs.source import is_path
from evalstats.inputs.table import WHOLE_ROW, Row, RowBlock, Table
from evalstats.model.filters import facet_in
from evalstats.model.notes import Code, Note
from evalstats.model.shared_options import SharedOptions

_DATE = re.compile(r"[-_ ]?(?<!\d)20\d\d(-?)[01]\d\1[0-3]\d(?:[T_ -]\d\d(?:[-:]?\d\d){1,2}(?:\.\d+)?Z?)?(?!\d)")
# The summaries that lm-evaluation-harness and Inspect write beside their logs.
_SUMMARY = re.compile(r"(results(_20\d\d-.*)?|logs|listing|eval-set)\.json")
_SETTINGS = re.compile(r"(.*[-_.])?(config|settings|args|params|metadata|summary)\.json", re.IGNORECASE)


def pooled_table(
    folder: Any, open_file: Callable[[Path], Table], fits: Callable[[Sequence[str]], bool], options: SharedOptions
) -> Table:
    from evalstats.inputs.harnesses import run_in

    if run := run_in(Path(folder), open_file, fits):
        return run
    name = os.fspath(folder)
    gold = [file for data in options.inputs() if data is not folder for file in data_files(data)]
    gold_paths = {os.path.realpath(path) for path in gold if is_path(path)}
    paths = [
        path for path in data_files(folder) if suffix_of(path) != ".txt" and os.path.realpath(path) not in gold_paths
    ]
    tables = {path: open_file(path) for path in paths if not _SUMMARY.fullmatch(path.name)}
    if not any(table.profile.task or table.profile.item_column or table.profile.scores for table in tables.values()):
        tables = {path: tables.get(path) or open_file(path) for path in paths}
    tables = _without_settings(tables, fits)
    if not tables:
        remedy = "Files are known by endings such as .jsonl, .json and .csv; for lm-eval, run with --log_samples."
        raise InputError("the folder has no file of rows", remedy, file=name)
    pooled = PooledTable(name, {path.relative_to(folder).as_posix(): table for path, table in tables.items()}, options)
    if others := [path.relative_to(folder).as_posix() for path in files_in(folder) if path not in tables]:
        message = f"{name}: {counted(len(tables), 'file')} pooled. Passed over: {listed(others)}."
        pooled.notify(Code.FILES_PASSED_OVER.note(message))
    return pooled


def _without_settings(tables: dict[Path, Table], fits: Callable[[Sequence[str]], bool]) -> dict[Path, Table]:
    for table in tables.values():
        table.find_late_columns()
    kept = {path: table for path, table in tables.items() if not _may_be_settings(path, table, fits)}
    others = {path: table for path, table in tables.items() if path not in kept and not _SETTINGS.fullmatch(path.name)}
    if not kept:
        # Only its name tells an object of settings from one of bare answers.
        return others or tables
    if not all(map(_is_one_row, kept.values())):
        return kept
    # Where each item has a file, one that has only its id and an error is still an item.
    ids = {name for table in kept.values() for name in candidates(ID, table.columns)}
    for path, table in others.items():
        if _is_one_row(table) and not isinstance(table, KeyedTable) and ids & table.columns.keys():
            kept[path] = table
    return kept


def _is_one_row(table: Table) -> bool:
    return len(list(islice(table.rows(), 2))) == 1


def _may_be_settings(path: Path, table: Table, fits: Callable[[Sequence[str]], bool]) -> bool:
    """A file of rows that lacks the columns is not one of these: leaving it out would change the score."""
    if suffix_of(path) != ".json" or table.profile.defaults:
        return False
    if isinstance(table, KeyedTable) and table.is_bare:
        return True
    return not table.is_array and not fits(list(table.columns))


class PooledTable(DerivedTable):
    def __init__(self, name: str, files: Mapping[str, Table], options: SharedOptions) -> None:
        labels = _labels(list(files))
        self._files = sorted(files, key=labels.__getitem__)
        self._tables = [files[file] for file in self._files]
        super().__init__(self._tables[0])
        self.name, self.notes = name, {}
        self.columns = {column: None for table in self._tables for column in table.columns}
        profiles, scope = [table.profile for table in self._tables], free_name("file", self)
        self._added: list[Row] = [{scope: labels[file]} for file in self._files]
        if all(profile.task for profile in profiles):
            scope = free_name("task", self)
            for added, profile in zip(self._added, profiles, strict=True):
                added[scope] = profile.task
            if not options.repeats and not options.filters.keys() & self._added[0].keys() - {scope}:
                self._refuse_second_runs()
        id_scope = self._with_parts_of_paths(labels, scope, options)
        self.columns |= dict.fromkeys(self._added[0])
        self.profile = replace(
            self.profile,
            defaults={role: column for profile in reversed(profiles) for role, column in profile.defaults.items()},
            system_column=self._shared_system_column(options),
            declared=dict(set.intersection(*(set(profile.declared.items()) for profile in profiles))),
            has_attempts=any(profile.has_attempts for profile in profiles),
            partial=next(
                (f"{table.name}: {table.profile.partial}" for table in self._tables if table.profile.partial), None
            ),
            task=None,
            scores={name: score for profile in profiles for name, score in profile.scores.items()},
            id_scope=id_scope,
        )
        self._gather_notes()

    def _with_parts_of_paths(self, labels: Mapping[str, str], scope: str, options: SharedOptions) -> str | None:
        """Adds the columns folder and stem where an option names them. Returns what is left of the path for the id."""
        of_runs = {options.system, options.runs}
        named = {*of_runs, options.average_over, options.cluster, *options.id, *options.filters}
        named |= {facet_in(part.strip()).column for text in options.by for part in text.split(",")}
        parts = [part for part in ("folder", "stem") if part not in self.columns]
        for added, file in zip(self._added, self._files, strict=True) if named & set(parts) else ():
            path = PurePosixPath(labels[file].removesuffix(".gz"))
            values = {"folder": path.parent.as_posix(), "stem": path.stem}
            added |= {name: values[name] for name in parts}
        if not of_runs & set(parts) or all(table.profile.task for table in self._tables):
            return scope
        return next((part for part in parts if part not in of_runs), None)

    def _refuse_second_runs(self) -> None:
        first: dict[str | None, str] = {}
        for file, table in zip(self._files, self._tables, strict=True):
            if first.setdefault(task := table.profile.task, file) != file:
                cause = f"{first[task]} and {file} are both runs of {task}, and a folder is one system"
                raise self.error(cause, "Give each run a folder of its own, or use --repeats if they are attempts.")

    def _shared_system_column(self, options: SharedOptions) -> str | None:
        """Logs with one score each are one system, whatever each calls it. Several scores are never pooled."""
        column = next((table.profile.system_column for table in self._tables if table.profile.system_column), None)
        if column is None:
            return None
        is_kept = row_filter(options.filters, self.columns)
        systems: dict[str, set[str]] = defaultdict(set)
        for file, table, added in zip(self._files, self._tables, self._added, strict=True):
            for _, row in table.rows():
                if is_kept(row | added):
                    systems[file].add(key_of(row.get(column)))
        file, most = max(systems.items(), key=lambda item: len(item[1]), default=("", set()))
        if len(most) > 1 and any(names != most for names in systems.values()):
            cause = f"its files have different scores, and {file} has several: {listed(sorted(most))}"
            remedy = f"Keep one for each file with --where, as in --where metric=NAME or --where {column}=NAME."
            raise self.error(cause, remedy)
        return column if len(most) > 1 else None

    def require(self, key: str) -> None:
        for table in self._tables:
            if key in self.columns and key not in table.columns and key not in self._added[0]:
                cause = f"there is no column {key}, as in the folder's other files"
                raise table.error(cause, "Give the files the same columns, or move this one out.")

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        for table, added in zip(self._tables, self._added, strict=True):
            stored = [key for key in keys if key in table.columns or key == WHOLE_ROW]
            for lines, columns in table.blocks(stored):
                found = dict(zip(stored, columns, strict=True))
                if WHOLE_ROW in found:
                    found[WHOLE_ROW] = [row | added for row in found[WHOLE_ROW]]
                cells = [found[key] if key in found else [added.get(key)] * len(lines) for key in keys]
                yield RowBlock([FileLine.of(line, table.name) for line in lines], cells)
        self._gather_notes()

    def _gather_notes(self) -> None:
        by_code: dict[str, dict[str, Note]] = defaultdict(dict)
        for file, table in zip(self._files, self._tables, strict=True):
            for code, note in table.notes.items():
                by_code[code][file] = note
        for notes in by_code.values():
            first, *others = notes
            rest = f" The like holds for {listed(others, 3)}." if others else ""
            self.notify(replace(notes[first], message=notes[first].message + rest))


def _labels(files: Sequence[str]) -> dict[str, str]:
    """Each file's name without its date, so that runs of different days pair; unless only dates tell them apart."""
    undated = {file: _DATE.sub("", file).lstrip("-_ /") for file in files}
    return undated if len(set(undated.values())) == len(files) else {file: file for file in files}
