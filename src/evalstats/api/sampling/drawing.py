"""The items that `sample` can draw, and which of them it does.

Items are shuffled by a hash of their id, so every run of a set gives the same draw.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, NoReturn

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import VERDICTS, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.names import is_named_as_output
from evalstats.base.numbers import number_in
from evalstats.dataset.columns.binding import ITEM_INPUT, shown_input_column, slice_roles
from evalstats.dataset.columns.finding import Column, ColumnError
from evalstats.dataset.encode.runs import Dataset, Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.hidden_columns import check_hidden
from evalstats.dataset.reading import read
from evalstats.dataset.same_items import item_input
from evalstats.dataset.sheets.applying import AppliedSheets
from evalstats.dataset.sheets.draws import (
    AGAIN,
    BY_JUDGE,
    RANDOM,
    Draw,
    checksum_of_stratum,
    checksum_of_where,
    grade_key,
)
from evalstats.dataset.sheets.entries import HUMAN, Entry, by_id, entries_in, open_sheet
from evalstats.kinds.contract.kind import GOLD
from evalstats.kinds.contract.replies import without_remarks
from evalstats.kinds.contract.scorer import Records, Reducer, Scorer
from evalstats.kinds.sample_options import SampleOptions
from evalstats.matching.labels import Labeller
from evalstats.model.roles import Columns, Purpose, Role
from evalstats.model.shared_options import OPTIONS_FOR_ROWS, SharedOptions

JUDGE = Role(Purpose.ANSWER, "judge")
_MESSAGE_COLUMN = re.compile(
    r"(?i)(?:(?:user|customer|input)[_ -]?)?(?:message|text|ticket|utterance|request|query|question)"
)


class _GradeReader(Scorer[SampleOptions]):
    """Takes a row to the key of the judge's grade, as `judge` will."""

    def roles(self, columns: Columns) -> list[Role]:
        needed_id = Role(Purpose.SHOWN, "id", next(reversed(self.kind.id), None))
        return [replace(JUDGE, given=self.kind.judge, required=self.kind.show_judge), needed_id]

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        labeller = Labeller()

        def key(cell: Any, *_: Any) -> str | None:
            return grade_key(labeller, cell) if JUDGE in columns else None

        return key

    def score(self, records: Records) -> NoReturn:
        raise TypeError("a sample has no human grades to score yet")


class Replies(NamedTuple):
    """One system's rows. Each list has an entry for each of them."""

    run: Run
    ids: list[str]
    # Hashes; None for a row without an input.
    inputs: list[int | None]
    # Whether an earlier sheet has done its item, and whether it has done so for this very reply.
    has_entry: list[bool]
    is_done: list[bool]


class Grades(NamedTuple):
    # What most of the judge's grades are: "verdict", "number" or "label".
    read_as: str
    # For each record, its grade; None for one that is not of that sort.
    names: list[str | None]


@dataclass(frozen=True)
class Population:
    """The items that can be drawn: each one's stratum and input, and what earlier sheets have done."""

    dataset: Dataset
    options: SampleOptions

    @classmethod
    def of(cls, inputs: Mapping[str, Any], options: SampleOptions) -> "Population":
        by = (options.stratify,) if options.stratify else ()
        given = {name: getattr(options, name) for name in (*OPTIONS_FOR_ROWS, "item_input")}
        try:
            dataset = read(inputs, _GradeReader(options), SharedOptions(by=by, no_detect=True, **given))
        except ColumnError as error:
            if not options.id and [role.name for role in error.roles] == ["id"]:
                error.remedy += " If the rows have no ids, give the column that holds each item's text."
            raise
        check_hidden(dataset.todays_streams, may_be_absent=False)
        for run in dataset.runs:
            if run.ids is None or not run.ids.all():
                raise run.origin.error("every row needs an id, to join its grade back", "Fill in the id column.")
            if len(np.unique(run.ids)) < len(run):
                raise run.origin.error("it has several attempts at an item", "Keep one of them with --where.")
        return cls(dataset, options)

    @property
    def stream(self) -> Stream:
        return self.dataset.runs[-1].stream

    @cached_property
    def judge(self) -> Column | None:
        """A column called pred is a judge's only if there is something else for it to have graded."""
        column = self.stream.binding.columns.get(JUDGE)
        if column is None or self.options.judge or self.options.show_judge or not is_named_as_output(str(column)):
            return column
        # In a harness's log, pred is always the model's answer.
        has_reply = not self.stream.table.profile.is_log and any(
            is_named_as_output(name) for name in self.stream.table.columns if name != column.key
        )
        return column if has_reply and self.grades.read_as == "verdict" else None

    @cached_property
    def grades(self) -> Grades:
        keys, present = without_remarks(self.dataset.records)[0], Counter[str]()
        for key, count in zip(keys, self.dataset.counts.tolist(), strict=True):
            if key is not None:
                present[key] += count
        verdicts = {key: "pass" if VERDICTS[key] else "fail" for key in present if key in VERDICTS}
        numbers = {key: key for key in present if number_in(key) is not None}
        verdict_count, number_count = (sum(present[key] for key in names) for names in (verdicts, numbers))
        if 2 * max(verdict_count, number_count) <= present.total():
            return Grades("label", list(keys))
        read_as, names = ("verdict", verdicts) if verdict_count >= number_count else ("number", numbers)
        return Grades(read_as, [names.get(key or "") for key in keys])

    @property
    def unread_grades(self) -> int:
        return int(self.dataset.counts @ [grade is None for grade in self.grades.names])

    @cached_property
    def is_by_judge(self) -> bool:
        return [self.stream.binding.columns[role] for role in slice_roles(self.stream.options)] == [self.judge]

    def strata(self, run: Run) -> list[str]:
        values, codes = [""], np.zeros(len(run), dtype=int)
        if self.is_by_judge:
            values, codes = [grade or "" for grade in self.grades.names], run.records
        elif run.by is not None:
            values, codes = next(iter(self.dataset.slices.values())), run.by[:, 0]
        return [values[code] for code in codes.tolist()]

    @cached_property
    def input_column(self) -> Column | None:
        """Under a judge each row counts by itself, since each has a reply of its own."""
        binding = replace(self.stream.binding, kind_roles=[GOLD])
        column = shown_input_column(self.stream.table, binding, self.stream.options)
        if column is None and self.options.item_input is None:
            column = next((Column(name) for name in self.stream.table.columns if _MESSAGE_COLUMN.fullmatch(name)), None)
        return None if self.judge else column

    @cached_property
    def done_entries(self) -> list[Entry]:
        """A sheet that nobody has started on has been handed out, and counts whole."""
        found = []
        for data in self.options.except_:
            entries = list(entries_in(open_sheet(data), list(map(str, self.stream.binding.id_columns))))
            found += [entry for entry in entries if entry.is_answered or entry.drop] or entries
        return found

    @property
    def done_inputs(self) -> set[int | None]:
        """The sheets may be from other logs, in which the same input had another id."""
        return {_hash_of(entry.seen.get(str(self.input_column))) for entry in self.done_entries}

    @cached_property
    def systems(self) -> list[Replies]:
        origins = dict.fromkeys(run.origin for run in self.dataset.runs)
        every = {origin: list(self._rows(origin.rereader.stream)) for origin in origins}
        systems = []
        for run in self.dataset.runs:
            rows: Ints = run.origin_rows(np.arange(len(run)))
            columns = zip(*(every[run.origin][row] for row in rows.tolist()), strict=True)
            systems.append(Replies(run, *map(list, columns)))
        return systems

    def _rows(self, stream: Stream) -> Iterator[tuple[str, int | None, bool, bool]]:
        binding = replace(stream.binding, kind_roles=[Role(Purpose.ANSWER, HUMAN)])
        sheets = AppliedSheets(stream.table, binding, Hider(self.options.hide), by_id(self.done_entries), "")
        columns = sheets.seen_columns | ({ITEM_INPUT: self.input_column} if self.input_column else {})
        for batch in stream.with_columns(columns).batches():
            inputs: Sequence[Any] = batch.cells[ITEM_INPUT] if self.input_column else [None] * len(batch.lines)
            rows = zip(batch.ids(binding.id_roles), inputs, sheets.entries_of(batch), strict=True)
            for row, (item, cell, entries) in enumerate(rows):
                is_done = any(not self.judge or entry.drop or sheets.is_about(entry, batch, row) for entry in entries)
                yield item, _hash_of(cell), bool(entries), is_done


def _hash_of(cell: Any) -> int | None:
    """The same for inputs that differ only in case or spacing."""
    words = text_of(item_input(cell)).casefold().split()
    return hash(tuple(words)) if words else None


@dataclass(frozen=True)
class Drawing:
    # By their id, in the sheet's order.
    items: dict[str, Draw]
    # How many were drawn from each stratum.
    counts: dict[str, int]
    # How many items could have been drawn. The other rows were left out, for one of the reasons that follow.
    eligible: int
    repeated: int
    done: int
    unread: int
    unshared: int
    # How many of the drawn items were graded before, with another reply.
    regraded: int


def shuffle_key(item: str, salt: object) -> bytes:
    return hashlib.blake2b(f"{salt} {item}".encode(errors="replace"), digest_size=8).digest()


def draw(population: Population) -> Drawing:
    options, systems, last = population.options, population.systems, population.systems[-1]
    ids, stratum = last.ids, population.strata(last.run)
    shared = set(ids).intersection(*(system.ids for system in systems))
    not_done = {item for system in systems for item, done in zip(system.ids, system.is_done, strict=True) if not done}
    rows = sorted(
        (row for row, item in enumerate(ids) if item in shared), key=lambda row: shuffle_key(ids[row], options.seed)
    )

    groups, done_inputs = _by_input(rows, last.inputs), population.done_inputs - {None}
    sizes = Counter[str]()
    for first, group in groups.items():
        sizes[stratum[first]] += len(group)
    to_do = [
        first
        for first, group in groups.items()
        if all(ids[row] in not_done for row in group) and last.inputs[first] not in done_inputs
    ]
    # These were graded before, with another reply.
    again = [row for row in to_do if last.has_entry[row]]
    # A row that the judge failed on is in none of its verdicts. A random sample without such rows would be none.
    new = [row for row in to_do if not last.has_entry[row] and (stratum[row] or not population.is_by_judge)]
    if not (again or new) or (population.judge and not any(population.grades.names)):
        raise _nothing_to_draw(has_rows=bool(shared), is_all_done=not to_do)

    drawn = [*again, *_in_turns(new, stratum, population)][: options.n]
    how = BY_JUDGE if population.is_by_judge else f"by {options.stratify}" if options.stratify else RANDOM
    items, where = {}, checksum_of_where(options.where)
    # They are shuffled once more, since taking turns would show each row's stratum.
    for row in sorted(drawn, key=lambda row: shuffle_key(ids[row], f"order {options.seed}")):
        own_how = AGAIN if how == RANDOM and last.has_entry[row] else how
        items[ids[row]] = Draw(own_how, checksum_of_stratum(stratum[row]), sizes[stratum[row]], len(groups[row]), where)
    return Drawing(
        items,
        dict(sorted(Counter(stratum[row] for row in drawn).items())),
        eligible=len(again) + len(new),
        repeated=len(rows) - len(groups),
        done=len(groups) - len(to_do),
        unread=len(to_do) - len(again) - len(new),
        unshared=len({item for system in systems for item in system.ids}) - len(shared),
        regraded=min(len(again), options.n),
    )


def _by_input(rows: list[int], inputs: list[int | None]) -> dict[int, list[int]]:
    """The rows of each input, under the first of them. A column that is the same throughout names a prompt."""
    first_of: dict[int | None, int] = {}
    groups, is_constant = defaultdict(list), len(set(inputs)) == 1
    for row in rows:
        groups[row if is_constant or inputs[row] is None else first_of.setdefault(inputs[row], row)].append(row)
    return groups


def _in_turns(rows: list[int], stratum: list[str], population: Population) -> list[int]:
    """Every stratum gives its first row, then its second, and so on. What a small one can't give, the others share."""
    options, strata = population.options, defaultdict(list)
    for row in rows:
        strata[stratum[row]].append(row)
    if len(strata) > options.n:
        cause = f"--stratify {options.stratify} has {len(strata):,} values, and --n is only {options.n:,}"
        raise InputError(cause, "Draw more rows, or leave --stratify out.")
    turns = chain.from_iterable(zip_longest(*(strata[name] for name in sorted(strata))))
    return list(islice((row for row in turns if row is not None), options.n))


def _nothing_to_draw(has_rows: bool, is_all_done: bool) -> InputError:
    if not has_rows:
        return InputError("the systems have no item in common", "Check --id.")
    if is_all_done:
        return InputError("the sheets of --except have done every item", "There is nothing left to draw.")
    return InputError("no row has a grade from the judge", "Check --judge, and --extract if it was given.")
