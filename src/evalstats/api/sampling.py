"""`sample`: draws rows for people to grade, and says how to score the judge against them."""

import itertools
import os
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from evalstats.api.commands import refuse_unknown
from evalstats.base.arrays import Ints
from evalstats.base.cells import VERDICTS, container_in, unfenced
from evalstats.base.errors import InputError, about_file
from evalstats.base.hiding import Hider, is_credential
from evalstats.base.numbers import number_in
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.batches import batches_of, marked_id
from evalstats.dataset.columns.binding import WHOLE_ROW, slice_roles
from evalstats.dataset.columns.finding import Column, find
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.hidden_columns import check_hidden
from evalstats.dataset.naming import named_inputs
from evalstats.dataset.reading import read
from evalstats.inputs.source import is_path
from evalstats.kinds.contract.replies import without_remarks
from evalstats.kinds.contract.scorer import Records, Reducer, Scorer
from evalstats.kinds.judge.sample_options import SampleOptions
from evalstats.layout.blocks import visible
from evalstats.matching.labels import Labeller
from evalstats.model.options import command_words
from evalstats.model.roles import Columns, Purpose, Role
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import is_not_found
from evalstats.render.files import refuse_unwritable
from evalstats.render.grading_sheet import HUMAN, Line, rows_in, write_sheet

_JUDGE = Role(Purpose.ANSWER, "judge")
# Columns that would give the judge's grade away.
_TELLING = re.compile(r"judge|verdict|reason|rationale|explanation|critique", re.IGNORECASE)
# The options that `judge` needs too, to read the same rows in the same way.
_PASSED_ON = ("judge", "id", "where", "sheet", "rows", "extract", "find", "pick", "map")


@dataclass(frozen=True, repr=False)
class Drawn:
    # How many rows were drawn from each stratum; without strata, from "".
    counts: dict[str, int]
    # What to run once the rows are graded.
    command: str
    remarks: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"schema_version": 1, **asdict(self)}

    def __repr__(self) -> str:
        lines = [textwrap.fill(visible(remark), 80, break_on_hyphens=False) for remark in self.remarks]
        return "\n".join([*lines, "", f"Fill in the {HUMAN} column, then run:", visible(self.command)])


def sample(data: Any, **options: Any) -> Drawn:
    """Draw rows for people to grade, and write them to the CSV file `output`. The keywords are the command's options.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sample("fixtures/judge.jsonl", n=20, stratify="judge", output=f"{folder}/to-label.csv").counts
    {'fail': 10, 'pass': 10}
    """
    refuse_unknown(options, SampleOptions.declared())
    own = SampleOptions.of(options)
    refuse_unwritable(Path(own.output), [data])
    by = (own.stratify,) if own.stratify else ()
    shared = SharedOptions(id=own.id, where=own.where, sheet=own.sheet, rows=own.rows, by=by, hide=own.hide)
    dataset, sources = read(named_inputs([data]), _GradeReader(own), shared)
    run, stream = dataset.runs[0], sources[dataset.runs[0].origin].stream
    check_hidden([stream], may_be_absent=False)
    if len(dataset.runs) > 1 or dataset.has_attempts:
        raise run.origin.error("it has several rows for an item", "Keep one system or attempt with --where.")
    if run.ids is None or not run.ids.all():
        raise run.origin.error(
            "every row needs an id, to join its grade back", "Add an id column, or name it with --id."
        )

    read_as, grades = _grades(without_remarks(dataset.records)[0], dataset.counts)
    rows = np.flatnonzero(np.array([grade is not None for grade in grades])[run.records])
    columns = stream.binding.columns
    is_by_judge = [columns[role] for role in slice_roles(stream.options)] == [columns[_JUDGE]]
    values, codes = [""], np.zeros(len(run), dtype=int)
    if is_by_judge:
        values, codes = [grade or "" for grade in grades], run.records
    elif run.by is not None:
        values, codes = next(iter(dataset.slices.values())), run.by[:, 0]
    names, strata = np.unique(np.array(values, dtype=object)[codes[rows]], return_inverse=True)
    with about_file(run.origin.name):
        places = _draw(strata, own)
        shown, hidden = _columns_to_show(stream, own)
    hidden += _write(stream, rows[places], shown, own)

    counts = dict(zip(names.tolist(), np.bincount(strata[places]).tolist(), strict=True))
    how = f": {listed([f'{count:,} {quoted(name)}' for name, count in counts.items()], 8)}" if by else " at random"
    remarks = [f"{os.fspath(own.output)}: {len(places):,} of {counted(len(rows), 'row')}{how}."]
    remarks += [f"Hidden from the graders: {listed(hidden, 12)}."] if hidden else []
    remarks += [f"--where left out {counted(run.left_out, 'row')}."] if run.left_out else []
    if lost := len(run) - len(rows):
        remarks.append(f"Left out {counted(lost, 'row')} with no readable grade from the judge; --extract can help.")
    words = ["--as", "number"] if read_as == "number" else []
    if read_as != "label" and (not by or (is_by_judge and read_as == "verdict")):
        words += ["--sampling", "by-judge" if by else "random"]
    elif by:
        words += [] if is_by_judge else ["--by", *by]
        remarks.append("Equal strata are no random sample: the results will describe the graded rows only.")
    return Drawn(counts, _judge_command(data, own, words), [*remarks, *(note.message for note in dataset.notes)])


_KEYWORDS = [
    Parameter(option.name, Parameter.KEYWORD_ONLY, default=option.default) for option in SampleOptions.declared()
]
sample.__signature__ = Signature([Parameter("data", Parameter.POSITIONAL_OR_KEYWORD), *_KEYWORDS])  # type: ignore[attr-defined]


class _GradeReader(Scorer[SampleOptions]):
    """Takes a row to the key of the judge's grade, as `judge` will."""

    def roles(self, columns: Columns) -> list[Role]:
        return [Role(_JUDGE.purpose, _JUDGE.name, self.kind.judge)]

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        labeller = Labeller()

        def key(cell: Any) -> str | None:
            found = labeller.answer(cell)
            return None if found is None or is_not_found(found) else labeller.without_wrapper(found)

        return key

    def score(self, records: Records) -> NoReturn:
        raise TypeError("a sample has no human grades to score yet")


def _grades(keys: Sequence[str | None], counts: Ints) -> tuple[str, list[str | None]]:
    """What most of the grades are, and each one's name; None for one that is not of that sort."""
    present = Counter[str]()
    for key, count in zip(keys, counts.tolist(), strict=True):
        present.update({} if key is None else {key: count})
    verdicts = {key: "pass" if VERDICTS[key] else "fail" for key in present if key in VERDICTS}
    numbers = {key: key for key in present if number_in(key) is not None}
    sizes = [sum(present[key] for key in names) for names in (verdicts, numbers)]
    if 2 * max(sizes) <= present.total():
        return "label", list(keys)
    read_as, names = ("verdict", verdicts) if sizes[0] >= sizes[1] else ("number", numbers)
    return read_as, [names.get(key or "") for key in keys]


def _draw(strata: Ints, options: SampleOptions) -> Ints:
    """Places in `strata`, in a random order. What a small stratum can't give, the others share."""
    sizes, rng = np.bincount(strata), np.random.default_rng(options.seed)
    if not len(strata):
        raise InputError("no row has a grade from the judge", "Check --judge, and --extract if it was given.")
    if len(sizes) > options.n:
        cause = f"--stratify {options.stratify} has {len(sizes):,} values, and --n is only {options.n:,}"
        raise InputError(cause, "Draw more rows, or leave --stratify out.")
    shuffled = rng.permutation(len(strata))
    grouped = shuffled[np.argsort(strata[shuffled], kind="stable")]
    # Every stratum gives its first row, then its second, and so on.
    turns = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rng.permutation(grouped[np.argsort(turns, kind="stable")[: options.n]])


def _columns_to_show(stream: Stream, options: SampleOptions) -> tuple[list[Column], list[str]]:
    """And the names of those that are hidden without having been asked to be."""
    table, judge = stream.table, stream.binding.columns[_JUDGE]
    ids = [stream.binding.columns[role] for role in stream.binding.id_roles]
    picker = InputColumns(table.columns, table)
    roles = [Role(Purpose.ANSWER, "show", name) for pick in options.show for name in picker.in_file_order(pick)]
    wanted = [*filter(None, find(roles, table.columns, {}))] or [Column(key) for key in table.columns]
    wanted = [name for name in dict.fromkeys([*wanted, *[judge] * options.show_judge]) if name not in ids]

    hider, first = Hider(options.hide), table.first_row() or {}

    def is_hidden(column: Column) -> bool:
        cell = column.value_in(first.get(column.key))
        if hider.pattern_for(str(column)) or is_credential(column.path or column.key, cell):
            return True
        if str(column).strip().casefold() in (HUMAN, *(name.casefold() for name in _id_names(stream, options))):
            return True
        is_telling = column in (judge, Column(judge.key)) or bool(_TELLING.search(str(column)))
        return is_telling and not options.show_judge and str(column) not in options.show

    return [name for name in wanted if not is_hidden(name)], [str(name) for name in wanted if is_hidden(name)]


def _id_names(stream: Stream, options: SampleOptions) -> list[str]:
    """An id that was found by itself is called id, under which name `judge` finds it again."""
    names = [str(stream.binding.columns[role]) for role in stream.binding.id_roles]
    return names if options.id else [*names[:-1], "id"]


def _write(stream: Stream, rows: Ints, shown: Sequence[Column], options: SampleOptions) -> list[str]:
    """Returns the paths inside cells that were hidden."""
    path, id_roles, hidden = Path(options.output), stream.binding.id_roles, dict[str, None]()
    hider = Hider(options.hide)
    judge = None if options.show_judge else str(stream.binding.columns[_JUDGE])

    def line_of(ids: Sequence[str], row: dict[str, Any]) -> Line:
        row = hider.cell(row)
        cells = (name.value_in(row.get(name.key)) for name in shown)
        return Line(
            ids,
            [
                _without_judge_keys(cell, str(name), judge, hidden) if judge else cell
                for name, cell in zip(shown, cells, strict=True)
            ],
        )

    in_sheet = {row[len(id_roles) - 1] for row in rows_in(path) or () if len(row) >= len(id_roles)}
    drawn: dict[int, Line | None] = dict.fromkeys(rows.tolist())
    earlier, place = [], itertools.count()
    # An earlier draw may have had another --where.
    for batch in batches_of(stream.table, stream.binding, with_rows=True) if in_sheet else ():
        for *ids, row in zip(*(batch.ids([role]) for role in id_roles), batch.cells[WHOLE_ROW], strict=True):
            earlier += [line_of(ids, row)] if ids[-1] in in_sheet or marked_id(ids[-1]) in in_sheet else []
    for batch in stream.batches(with_rows=True):
        for *ids, row in zip(*(batch.ids([role]) for role in id_roles), batch.cells[WHOLE_ROW], strict=True):
            if (at := next(place)) in drawn:
                drawn[at] = line_of(ids, row)
    write_sheet(path, [*_id_names(stream, options), *map(str, shown)], [*filter(None, drawn.values())], earlier)
    return list(hidden)


def _without_judge_keys(cell: Any, path: str, judge: str, hidden: dict[str, None]) -> Any:
    """Without the keys, at any depth, that would give the judge's grade away."""
    if (value := container_in(unfenced(cell) if isinstance(cell, str) else cell)) is None:
        return cell
    if isinstance(value, list):
        return cell if (items := [_without_judge_keys(item, path, judge, hidden) for item in value]) == value else items
    telling = [key for key in value if _TELLING.search(key) or f"{path}.{key}" == judge]
    hidden.update(dict.fromkeys(f"{path}.{key}" for key in telling))
    kept = {
        key: _without_judge_keys(item, f"{path}.{key}", judge, hidden)
        for key, item in value.items()
        if key not in telling
    }
    return cell if kept == value else kept


def _judge_command(data: Any, options: SampleOptions, further: Sequence[str]) -> str:
    words = ["evalstats", "judge", os.fspath(data) if is_path(data) else "FILE"]
    words += ["--gold-file", os.fspath(options.output), *further]
    passed_on = {name: value for name in _PASSED_ON if (value := getattr(options, name))}
    passed_on["map"] = ["=".join(pair) for pair in options.map]
    return shlex.join([*words, *command_words(SampleOptions.declared(), passed_on)])
