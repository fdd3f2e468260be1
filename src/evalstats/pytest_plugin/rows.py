"""An eval's rows, made of what its tests recorded, and the folder that they can be written to."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalstats.base.cells import is_missing, key_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted, listed, natural_key, quoted
from evalstats.dataset.columns.binding import Binding
from evalstats.dataset.columns.finding import find, named
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.deciding import OpenInputs
from evalstats.inputs.table import Row, Table, list_table
from evalstats.kinds.contract.scorer import Scorer
from evalstats.kinds.registry import kind_named, scorer_of
from evalstats.model.roles import Purpose
from evalstats.model.shared_options import SharedOptions
from evalstats.pytest_plugin.recording import Case, Ending
from evalstats.render.files import refuse_unwritable_folder, replace_file
from evalstats.suites.baselines import Baseline
from evalstats.suites.comparing import SavedEval
from evalstats.suites.suite_file import EvalSpec

# The column of an eval without a kind.
VERDICT = "passed"
_VERDICTS = {Ending.PASSED: True, Ending.WRONG: False}
# Without one of these, a row would be left out of the count, or refused.
_NEEDED = (
    *(Purpose.GOLD, Purpose.KEY, Purpose.FILTER, Purpose.COUNT, Purpose.WEIGHT),
    *(Purpose.CLUSTER, Purpose.STRATUM, Purpose.SYSTEM, Purpose.RUN),
)


def positions_error(where: str, example: str) -> InputError:
    cause = f"ids such as {quoted(example)} are only positions, and would mean other items once a case is added"
    remedy = 'Give each case an id of its own, with ids= in parametrize, or set eval_row["id"] first in the test.'
    return InputError(cause, remedy, file=where or None)


def rows_of(spec: EvalSpec, cases: Collection[Case], baseline: str | None) -> tuple[list[Row], str]:
    """In the order of the tests' ids. With them, a clause on what had to be filled in, if anything."""
    ordered = sorted(cases, key=lambda case: (natural_key(case.id), case.id))
    rows = list(map(_row, ordered))
    unanswered = [row for row, case in zip(rows, ordered, strict=True) if case.ending is Ending.NO_ANSWER]
    answered = [row for row, case in zip(rows, ordered, strict=True) if case.ending is not Ending.NO_ANSWER]
    if not answered:
        raise InputError("none of its tests gave an answer", "See their errors above.")
    return rows, _make_missing(unanswered, answered, spec, _saved_rows(spec, baseline)) if unanswered else ""


def _saved_rows(spec: EvalSpec, baseline: str | None) -> dict[str, Row]:
    """By id."""
    # The comparison says what is wrong with a baseline.
    with suppress(InputError):
        if baseline and (saved := SavedEval.of(spec, Baseline.in_or_empty(baseline))):
            return {key_of(row.get("id")): row for _, row in saved.table(saved.entry.sha256).rows()}
    return {}


def lost_rows(spec: EvalSpec, rows: Sequence[Row], baseline: str) -> int:
    """How many of the baseline's rows these lack. Without ids, only their number tells."""
    if not (saved := SavedEval.of(spec, Baseline.in_or_empty(baseline))):
        return 0
    heading, table = saved.entry.heading, saved.baseline.table(saved.name, saved.entry, saved.entry.sha256)
    before = [row for _, row in table.rows()]
    if spec.options.get("gold_file"):
        # Its items are saved also where they have no test.
        before = [row for row in before if len(_lacking(row, heading.answers.values())) < len(heading.answers)]
    return (_id_counts(before, heading.ids) - _id_counts(rows, heading.ids)).total()


def _id_counts(rows: Sequence[Row], names: Sequence[str]) -> Counter[tuple[str, ...]]:
    keys = {key for row in rows for key in row}
    columns = list(filter(None, (named(name, keys) for name in names)))
    return Counter(tuple(key_of(column.value_in(row.get(column.key))) for column in columns) for row in rows)


def _row(case: Case) -> Row:
    row = json.loads(case.row_json)
    if is_missing(own_id := row.pop("id", None)):
        if case.id_is_position:
            raise positions_error("", case.id)
        own_id = case.id
    if case.has_kind:
        return {"id": own_id, **row}
    if VERDICT in row:
        cause = f"{quoted(case.id)} sets {VERDICT} in eval_row, and without a kind its assertions are its verdict"
        raise InputError(cause, 'Assert on it, or give the marker kind="score".')
    return {"id": own_id, **row, VERDICT: _VERDICTS.get(case.ending)}


def _make_missing(unanswered: Sequence[Row], answered: Sequence[Row], spec: EvalSpec, saved: Mapping[str, Row]) -> str:
    """Takes out what answers they had set. To stay in the count, each needs gold: its saved one, or another row's."""
    table, scorer = list_table(spec.name, answered), scorer_of(kind_named(spec.kind).of(spec.options))
    opened = OpenInputs({spec.name: table}, scorer, SharedOptions.of(spec.options))
    _, binding = opened.decided().answers[spec.name]
    answers = _answer_keys(table, binding, scorer, opened.options)
    needed = {column.key for role, column in binding.columns.items() if role.purpose in _NEEDED or not role.required}
    # A column that few rows have, such as a person's grades, needs no filling.
    needed = {key for key in needed - answers if 2 * sum(is_missing(row.get(key)) for row in answered) < len(answered)}
    stand_in = min(answered, key=lambda row: len(_lacking(row, needed)))
    filled = [_lacking(row, needed) - _lacking(stand_in, needed) for row in unanswered]
    for row, keys in zip(unanswered, filled, strict=True):
        known = stand_in | saved.get(key_of(row["id"]), {})
        row |= dict.fromkeys(sorted(answers)) | {key: known[key] for key in sorted(keys)}
    if not any(filled):
        return ""
    tests, columns = counted(sum(map(bool, filled)), "test"), listed(sorted(set().union(*filled)))
    source = "the baseline, or else from another row" if saved else "another row"
    return f"{tests} stopped before setting {columns}, which was copied from {source}"


def _lacking(row: Row, keys: Collection[str]) -> set[str]:
    return {key for key in keys if is_missing(row.get(key))}


def _answer_keys(table: Table, binding: Binding, scorer: Scorer[Any], options: SharedOptions) -> set[str]:
    table.find_late_columns()
    # The optional ones say who answered, as the two sides of a preference do.
    columns = [binding.columns[role] for role in binding.roles(Purpose.ANSWER) if role.required]
    picks = list(options.wide)
    if (gathering := scorer.gathering(table.columns)) and gathering.role.purpose is Purpose.ANSWER:
        picks += gathering.picks
        columns += filter(None, find(gathering.name_and_value, table.columns, {})[-1:])
    names = (name for pick in picks for name in InputColumns(table.columns, table).picked(pick))
    columns += filter(None, (named(name, table.columns) for name in names))
    return {column.key for column in columns} & table.columns.keys()


class RowsFolder:
    """Lists the files that it wrote, so that it never replaces anyone's cases of the same name."""

    def __init__(self, folder: str) -> None:
        if not folder.strip():
            raise InputError("--evalstats-rows has an empty value", "Give it a folder.")
        self._folder = Path(folder)
        self._list = self._folder / ".evalstats-rows"

    def _written(self) -> set[str]:
        with suppress(OSError, UnicodeError):
            return set(self._list.read_text("utf-8").split())
        return set()

    def checked_files(self, names: Sequence[str]) -> list[Path]:
        """For each eval, that of a whole run and that of a partial one."""
        refuse_unwritable_folder(self._folder)
        files = [self._folder / f"{name}{ending}" for name in names for ending in (".jsonl", ".partial.jsonl")]
        written = self._written()
        for file in (file for file in files if file.exists() and file.name not in written):
            cause = "this file would be overwritten, and is not one that --evalstats-rows wrote"
            raise InputError(cause, "Name another folder, or remove the file.", file=str(file))
        return files

    def write(self, spec: EvalSpec, rows: list[Row], is_partial: bool) -> Path:
        whole, partial = self.checked_files([spec.name])
        file = partial if is_partial else whole
        self._folder.mkdir(parents=True, exist_ok=True)
        replace_file(self._list, [f"{name}\n" for name in sorted({*self._written(), file.name})])
        shown = Hider(SharedOptions.of(spec.options).hide).rows(rows)
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in shown)
        # Half of a surrogate pair becomes its escape in JSON.
        replace_file(file, (line.encode("utf-8", "backslashreplace").decode() for line in lines))
        return file
