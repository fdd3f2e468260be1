"""--review: the sheets are checked against each other and the inputs, and afterwards what they did is counted."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evalstats.base.cells import VERDICTS, is_missing, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted, quoted
from evalstats.dataset.columns.batches import Batch, batches_of
from evalstats.dataset.columns.binding import Binding, lasting_input_column
from evalstats.dataset.encode.encoding import bound_columns
from evalstats.dataset.encode.runs import Dataset, Origin, Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.same_items import ONE_EDIT_IN
from evalstats.dataset.sheets.applying import AppliedSheets
from evalstats.dataset.sheets.draws import (
    AGAIN,
    BY_JUDGE,
    PICKED,
    RANDOM,
    Draw,
    checksum_of_stratum,
    checksum_of_where,
    grade_key,
    rows_drawn_from,
    weights_of,
)
from evalstats.dataset.sheets.entries import (
    GOLD,
    HUMAN,
    Entry,
    by_id,
    disagreement,
    entries_in,
    first_drawn_cells,
    id_in_sheets,
    open_sheet,
    own_columns,
    refuse_misnamed_columns,
    was_written_by_us,
)
from evalstats.dataset.sheets.seen import has_changed
from evalstats.inputs.table import Table
from evalstats.kinds.contract.replies import answers_in, gold_key_of
from evalstats.matching.labels import Labeller
from evalstats.model.options import command_words
from evalstats.model.results import Review
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import OPTIONS_FOR_ROWS, SharedOptions

_DRAW_AGAIN = "Draw the rows to grade with evalstats sample."


class Sheets:
    """All the sheets of one command.

    The gold file or an input may be a sheet too. Its gold is then read as usual, and its other columns here.
    """

    def __init__(self, options: SharedOptions, tables: Sequence[Table]) -> None:
        self.reviews = [open_sheet(data) for data in options.review]
        self.gold = next(filter(was_written_by_us, tables), None)
        self.corrects = True

    def __bool__(self) -> bool:
        return bool(self.reviews or self.gold)

    @property
    def has_drawn_grades(self) -> bool:
        return any(HUMAN in own_columns(sheet.columns) for sheet in self.reviews if was_written_by_us(sheet))

    def can_give(self, role: Role) -> bool:
        """Whether the input need have no column for it. A few corrections are no gold for a whole file."""
        if role.name == HUMAN:
            return any(own_columns(sheet.columns).keys() & {HUMAN, GOLD} for sheet in self.reviews)
        drawn = [sheet for sheet in self.reviews if was_written_by_us(sheet) and not _is_picked(sheet)]
        return role.purpose is Purpose.GOLD and any(GOLD in own_columns(sheet.columns) for sheet in drawn)

    def applied_to(self, streams: Sequence[Stream], names: Sequence[str]) -> list[Stream]:
        for stream in streams:
            if not stream.binding.id_roles:
                cause = "a sheet names items by their id, and these rows have none"
                raise stream.table.error(cause, "Name the column that the sheet's ids are from with --id.")
        last, columns = streams[-1], {column for stream in streams for column in stream.table.columns}
        for sheet in self.reviews:
            refuse_misnamed_columns(sheet, columns, _gold_column(last))
        ids = list(map(str, last.binding.id_columns))
        entries = [_for_this_command(entry, last) for sheet in self.reviews for entry in entries_in(sheet, ids)]
        if last.scorer.reading.gold_grades_replies:
            entries = _with_grades_as_gold(entries, _applied(streams, names, entries))
        _refuse_disagreements(entries, last)
        if self.gold:
            entries = [replace(entry, is_in_gold_file=True) for entry in entries_in(self.gold, ids)] + entries
        filled_in = [entry for entry in entries if entry.is_answered or entry.drop]
        weights = {}
        if sampling := getattr(last.scorer.kind, "sampling", None):
            _refuse_other_sampling(filled_in, sampling, last.options)
        elif not last.options.no_detect and _needs_weights(filled_in, streams):
            weights = _weights(filled_in, entries)
        return [
            replace(stream, sheets=replace(sheets, weights=weights, corrects=self.corrects))
            for stream, sheets in _applied(streams, names, entries)
        ]


def _applied(
    streams: Sequence[Stream], names: Sequence[str], entries: Sequence[Entry]
) -> list[tuple[Stream, AppliedSheets]]:
    return [
        (stream, AppliedSheets(stream.table, stream.binding, Hider(stream.options.hide), by_id(entries), name))
        for stream, name in zip(streams, names, strict=True)
    ]


def _with_grades_as_gold(entries: Sequence[Entry], applied: Sequence[tuple[Stream, AppliedSheets]]) -> list[Entry]:
    """Judges are scored against one grade of one reply, so a grade that hasn't lapsed is gold like any other."""
    current = {
        entry
        for stream, sheets in applied
        for batch in stream.with_columns(sheets.seen_columns).batches(unrolls=False)
        for row, own in enumerate(sheets.entries_of(batch))
        for entry in own
        if sheets.is_about(entry, batch, row)
    }
    return [replace(entry, gold=entry.grade, grade=None) if entry in current else entry for entry in entries]


def _is_picked(sheet: Table) -> bool:
    return all(cell.endswith(PICKED) for cell in first_drawn_cells(sheet))


def _gold_column(stream: Stream) -> str | None:
    """A sheet may call gold what the input does."""
    role = stream.binding.gold_role
    return str(column) if role and (column := bound_columns(stream).get(role)) else None


def _for_this_command(entry: Entry, stream: Stream) -> Entry:
    """With its gold and grade as this command can use them."""
    roles, gold, grade = stream.binding.kind_roles, stream.binding.gold_role, stream.binding.grade_role
    has_human = HUMAN in own_columns(entry.sheet.columns)
    if not has_human and GOLD not in own_columns(entry.sheet.columns):
        own = entry.seen.get(_gold_column(stream) or "")
        entry = replace(entry, gold=None if is_missing(own) else own)
    # A sheet without a drawn column may show the input's own gold beside the grade.
    if grade and has_human and GOLD in stream.table.columns:
        entry = replace(entry, gold=None)
    if grade and grade == gold and entry.gold is not None and entry.grade is None:
        entry = replace(entry, gold=None, grade=entry.gold)
    if entry.gold is not None and gold is None:
        raise entry.error("it gives gold, and this command reads none", "A grade of the reply goes under human.")
    if entry.grade is not None and grade is None:
        remedy = "If the rows were drawn at random, give --sampling random to evalstats score. Gold goes under gold."
        raise entry.error("it has a person's grade of the reply, which isn't used with these options", remedy)
    if entry.grade is not None and grade != gold:
        # Later, a grade that can't be read would be blamed on the input's line.
        try:
            stream.scorer.reducer(dict.fromkeys(roles, ""))(*(entry.grade if role == grade else None for role in roles))
        except InputError as error:
            raise entry.error(error.cause, error.remedy) from None
    return entry


def _refuse_disagreements(entries: Sequence[Entry], stream: Stream) -> None:
    first_said: dict[tuple[str, str], tuple[Any, Entry]] = {}
    for entry in entries:
        for what, key in (("gold", _key_of_gold_in(entry, stream)), ("drop", entry.drop)):
            if key is None:
                continue
            first_key, first_entry = first_said.setdefault((entry.id, what), (key, entry))
            if first_key != key:
                raise disagreement(entry, first_entry, what)


def _gold_key(gold: object, stream: Stream) -> str:
    return gold_key_of(stream.scorer, gold) or text_of(gold)


def _key_of_gold_in(entry: Entry, stream: Stream) -> str | None:
    if entry.gold is None:
        return None
    try:
        return _gold_key(entry.gold, stream)
    except InputError as error:
        raise entry.error(error.cause, error.remedy) from None


def _refuse_other_sampling(entries: Sequence[Entry], sampling: str, options: SharedOptions) -> None:
    """A sheet that doesn't say how it was drawn is taken at its owner's word."""
    first_drawn = {entry.id for entry in entries if entry.draw is None or entry.draw.how != AGAIN}
    for entry in entries:
        if (draw := entry.draw) is None or not entry.is_answered:
            continue
        if entry.id not in first_drawn:
            cause = "this row was drawn because its reply had changed, and such rows alone are no random sample"
            raise entry.error(cause, "Give the earlier sheets too.")
        if draw.how == PICKED:
            cause = "this row was picked in the explorer, so its grade is no part of a random sample"
            raise entry.error(cause, f"{_DRAW_AGAIN} To score the picked rows, leave --sampling out.")
        if draw.how not in (RANDOM, AGAIN, sampling):
            remedy = "Give --sampling by-judge." if draw.how == BY_JUDGE else f"{_DRAW_AGAIN} Leave --stratify out."
            raise entry.error(f"these rows were drawn {draw.how}, which is not --sampling {sampling}", remedy)
        if draw.where not in (0, checksum_of_where(options.where)):
            cause = "these rows were drawn under another --where, so they are no random sample of those being scored"
            raise entry.error(cause, "Give the conditions that they were drawn with.")


def _needs_weights(entries: Sequence[Entry], streams: Sequence[Stream]) -> bool:
    """Whether the sheets are an uneven draw that decides which rows are scored, and not just a review of some."""
    draws = {entry: entry.draw for entry in entries if entry.draw and entry.draw.how not in (AGAIN, PICKED)}
    # A draw under --where beside another takes more than their share of some rows.
    is_mixed = len({draw.where for draw in draws.values()}) > 1
    if not (uneven := [entry for entry, draw in draws.items() if draw.is_uneven or (is_mixed and draw.where)]):
        return False
    drawn, has_gold = {entry.id for entry in entries if entry.was_drawn}, _has_gold_by_id(streams)
    with_own_gold = {item for item in has_gold if has_gold[item]}
    if with_own_gold - drawn and drawn <= with_own_gold:
        return False
    first = draws[uneven[0]]
    odd = [entry for entry, draw in draws.items() if (draw.how, draw.where) != (first.how, first.where)]
    odd += [entry for entry in entries if entry.is_answered and entry.id in has_gold and entry.id not in drawn]
    if odd or with_own_gold - drawn:
        other = f"the gold at {odd[0].place}" if odd else f"the gold in {streams[-1].table.name}"
        cause = f"these rows were drawn unevenly, and can't be weighed together with {other}, which came another way"
        raise uneven[0].error(cause, "Score each by itself. To count every row the same, give --no-detect.")
    return True


def _has_gold_by_id(streams: Sequence[Stream]) -> dict[str, bool]:
    """By id, whether the item has gold without the sheets of --review."""
    found: dict[str, bool] = {}
    for stream in streams:
        role = stream.binding.gold_role
        for batch in replace(stream).batches(unrolls=False):
            cells = batch.cells[role] if role and role in batch.cells else [None] * len(batch.lines)
            for item, cell in zip(map(id_in_sheets, batch.ids(stream.binding.roles(Purpose.ID))), cells, strict=True):
                found[item] = found.get(item) or not is_missing(cell)
    return found


def _weights(filled_in: Sequence[Entry], every: Sequence[Entry]) -> dict[str, float]:
    """A dropped row takes its share of the stratum with it."""
    strata: dict[int, dict[str, Draw]] = defaultdict(dict)
    for entry in filled_in:
        if entry.draw and entry.was_drawn:
            strata[entry.draw.stratum][entry.id] = entry.draw
    for entry in every:
        if entry.draw and entry.was_drawn and entry.draw.stratum not in strata:
            cause = f"the sheet was drawn {entry.draw.how}, and no row of this one's group is filled in"
            raise entry.error(cause, "Fill in at least this row, or the score would leave that group out.")
    weights: dict[str, float] = {}
    for draws in strata.values():
        size = max(draw.stratum_size for draw in draws.values())
        weights |= dict(zip(draws, weights_of(list(draws.values()), size).tolist(), strict=True))
    return weights


class _Row(NamedTuple):
    """A row that the sheets have entries for, as it is without them."""

    run: Run
    sheets: AppliedSheets
    batch: Batch
    place: int
    id: str
    entries: Sequence[Entry]
    # Those that are about its reply.
    of_reply: Sequence[Entry]


def review_of(dataset: Dataset) -> Review:
    """Counts what the sheets did to today's runs, and refuses those that don't fit the rows."""
    streams = {run.origin: run.stream for run in dataset.runs}
    todays = dict.fromkeys(run.origin for run in dataset.todays_runs)
    rows = [row for origin in todays for row in _rows(origin, dataset)]
    last, matched = dataset.runs[-1].stream, {entry for row in rows for entry in row.entries}
    assert last.sheets is not None
    entries = [entry for own in last.sheets.entries.values() for entry in own]
    _refuse_unknown_ids([entry for entry in entries if entry not in matched], list(streams.values()))
    for row in rows:
        _refuse_another_item(row)
        _refuse_unclear_grades(row, dataset)
    if getattr(last.scorer.kind, "sampling", None):
        _refuse_incomplete_sample(rows, dataset.todays_runs)
        _refuse_skipped_rows(rows)
        _refuse_another_judge(rows)

    of_replies = {entry for row in rows for entry in row.of_reply}
    dropped = {row.id for row in rows if any(entry.drop for entry in row.entries)}
    kept = [row for row in rows if row.id not in dropped]
    # Whoever filled in a drawn sheet without a single tag wasn't looking for faults.
    sheets_with_tags = {entry.sheet for entry in entries if entry.tags}
    reviews = {
        entry for entry in of_replies if not entry.was_drawn or (entry.sheet in sheets_with_tags and not entry.is_blank)
    }
    reviewed = [row for row in rows if not reviews.isdisjoint(row.of_reply)]
    return Review(
        sheets=list(dict.fromkeys(entry.sheet.name for entry in entries)),
        corrected=len({row.id for row in kept if _is_corrected(row)}),
        labelled=len({row.id for row in kept if _is_labelled(row)}),
        dropped=len(dropped),
        lapsed=sum(bool(entry.tags) or entry.grade is not None for entry in matched - of_replies),
        blank=len({row.id for row in kept if _is_still_to_do(row)}),
        reviewed={run.name: len({row.id for row in reviewed if row.run is run}) for run in dataset.todays_runs},
        # Tags are findings, and the test half gives none.
        tags={} if last.options.split == "test" else _tag_counts(rows, dataset.todays_runs),
    )


def _rows(origin: Origin, dataset: Dataset) -> Iterator[_Row]:
    stream = origin.rereader.stream
    sheets, runs = stream.sheets, {run.system: run for run in dataset.runs if run.origin is origin}
    assert sheets is not None
    unreviewed = replace(stream, binding=stream.binding.with_columns(sheets.seen_columns), sheets=None)
    for batch in unreviewed.batches(unrolls=False):
        ids = batch.ids(stream.binding.id_roles)
        for place, entries in enumerate(sheets.entries_of(batch)):
            if not entries:
                continue
            if (run := runs.get(batch.system_of(place), runs.get(()))) is not None:
                of_reply = [entry for entry in entries if sheets.is_about(entry, batch, place)]
                yield _Row(run, sheets, batch, place, ids[place], entries, of_reply)


def _own_gold(row: _Row) -> object:
    role = row.run.stream.binding.gold_role
    return row.batch.cells[role][row.place] if role and role in row.batch.cells else None


def _is_corrected(row: _Row) -> bool:
    if is_missing(own := _own_gold(row)):
        return False
    given = (entry.gold for entry in row.entries if entry.gold is not None and not entry.is_in_gold_file)
    return any(_gold_key(gold, row.run.stream) != _gold_key(own, row.run.stream) for gold in given)


def _is_labelled(row: _Row) -> bool:
    if any(entry.grade is not None and not entry.is_in_gold_file for entry in row.of_reply):
        return True
    return is_missing(_own_gold(row)) and any(entry.gold is not None for entry in row.entries)


def _is_still_to_do(row: _Row) -> bool:
    is_done = any(entry.gold is not None for entry in row.entries) or any(entry.is_answered for entry in row.of_reply)
    return any(entry.was_drawn for entry in row.of_reply) and not is_done and is_missing(_own_gold(row))


def _tag_counts(rows: Sequence[_Row], runs: Sequence[Run]) -> dict[str, dict[str, int]]:
    """Tags that differ only in case are one, under their commonest spelling."""
    items: dict[str, set[tuple[str, str]]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for tag in (tag for entry in row.of_reply for tag in entry.tags):
            items[tag.casefold()].add((row.run.name, row.id))
            spellings[tag.casefold()][tag] += 1
    counts = {}
    for key in sorted(items, key=lambda key: (-len(items[key]), key)):
        by_system = Counter(system for system, _ in items[key])
        spelling = max(sorted(spellings[key]), key=spellings[key].__getitem__)
        counts[spelling] = {run.name: by_system[run.name] for run in runs}
    return counts


def _refuse_unknown_ids(entries: Sequence[Entry], streams: Sequence[Stream]) -> None:
    """These entries matched no row of today's that is scored. Their items may have been filtered out."""
    unknown = {entry.id: entry for entry in reversed(entries) if not entry.is_in_gold_file}
    tables = [side for stream in streams for side in (stream, stream.gold) if side and side.binding.id_roles]
    for side in tables if unknown else ():
        ids_alone = Binding({role: side.binding.columns[role] for role in side.binding.id_roles}, [])
        for batch in batches_of(side.table, ids_alone):
            for item in (*batch.ids(side.binding.id_roles), *batch.ids(side.binding.roles(Purpose.ID))):
                unknown.pop(id_in_sheets(item), None)
    if first := next((entry for entry in entries if entry is unknown.get(entry.id)), None):
        others = f", and neither are {len(unknown) - 1:,} more of the sheets' ids" if len(unknown) > 1 else ""
        cause = f"the id {quoted(first.id)} is not in {streams[-1].table.name}{others}"
        raise first.error(cause, "Correct the id, or remove the row if the item has left the set.")


def _refuse_another_item(row: _Row) -> None:
    """Where ids are mere positions, a correction would otherwise move to whichever item takes its place."""
    column = lasting_input_column(row.run.stream.table, row.run.stream.binding, row.run.stream.options)
    role = next((role for role, seen in row.sheets.seen_columns.items() if seen == column), None)
    if role not in row.batch.cells or role is None:
        return
    for entry in (entry for entry in row.entries if entry.gold is not None or entry.drop):
        seen, now = entry.seen.get(role.given or ""), row.batch.cells[role][row.place]
        if has_changed(str(column), seen, now, row.sheets.hider, may_be_wrapped=True):
            cause = f"{column} is not what {row.run.stream.table.name} has for the id {quoted(entry.id)}"
            raise entry.error(cause, "If only its wording changed, clear that cell, or give --item-input none.")


def _refuse_unclear_grades(row: _Row, dataset: Dataset) -> None:
    for entry in row.entries:
        # In a gold file a grade can't lapse, since it is joined by the id alone.
        if entry.is_in_gold_file and entry.grade is not None and entry not in row.of_reply:
            cause = f"the reply is not what {row.run.stream.table.name} has, so this grade was given to something else"
            raise entry.error(cause, "Grade this run's rows, or give the sheet as --review to use the other grades.")
    graded = [entry for entry in row.of_reply if entry.grade is not None and not entry.is_in_gold_file]
    for entry in graded:
        if _grade_key(entry) != _grade_key(graded[0]):
            raise disagreement(entry, graded[0], "the grade")
        if len(dataset.runs) == 1 or row.sheets.shows_reply(entry):
            continue
        # A name can't show that the reply is no longer the one that the baseline had.
        if dataset.baseline or not entry.system:
            remedy = "Give the sheet the reply's column, as evalstats sample does"
            remedy += "." if dataset.baseline else ", or a column called system."
            raise entry.error("it doesn't say which system's reply was graded", remedy)


def _grade_key(entry: Entry) -> object:
    key = normalised(text_of(entry.grade))
    return VERDICTS.get(key, key)


def _refuse_incomplete_sample(rows: Sequence[_Row], runs: Sequence[Run]) -> None:
    """The replies that stayed the same are no random sample, and would hide any change."""
    ungraded = [
        row
        for row in rows
        if any(entry.grade is not None for entry in row.entries)
        and not any(entry.grade is not None for entry in row.of_reply)
        and not any(entry.drop or entry.gold is not None or entry.is_in_gold_file for entry in row.entries)
    ]
    if ungraded:
        first, count = ungraded[0], len({row.id for row in ungraded})
        sheets = dict.fromkeys(entry.sheet.name for row in rows for entry in row.entries)
        words = [word for sheet in sheets for word in ("--except", sheet)]
        command = shlex.join(["evalstats", "sample", *_arguments_for_sample(rows), *words, "--n", str(count)])
        cause = f"{counted(count, 'graded item has', 'graded items have')} no grade for the reply in {first.run.name}"
        cause += f", first the id {quoted(first.entries[0].id)}, and the others alone are no random sample"
        raise (first.of_reply or first.entries)[0].error(cause, f"Grade those too: {command} -o more.html")
    drawn = [entry for row in rows for entry in row.entries if entry.was_drawn and entry.draw]
    size, items = rows_drawn_from(entry.draw for entry in drawn if entry.draw), _item_count(runs[-1])
    if drawn and ONE_EDIT_IN * (items - size) > size:
        cause = f"this sheet was drawn from {size:,} items, and {runs[-1].name} now has {items:,}"
        raise drawn[0].error(cause, "To sample the new items too, run evalstats sample with --except SHEET.")


def _refuse_skipped_rows(rows: Sequence[_Row]) -> None:
    """A sheet is in random order, so a grader may stop anywhere. One who skips rows picks the sample."""
    graded = [entry for row in rows for entry in row.of_reply if entry.was_drawn and entry.is_answered]
    last_lines = {entry.sheet: entry.line for entry in sorted(graded, key=lambda entry: entry.line)}
    to_do = (row for row in rows if _is_still_to_do(row) and not any(entry.drop for entry in row.entries))
    blank = dict.fromkeys(entry for row in to_do for entry in row.of_reply if entry.was_drawn)
    skipped = [entry for entry in blank if entry.line < last_lines.get(entry.sheet, 0)]
    if ONE_EDIT_IN * len(skipped) > len(set(graded)):
        cause = f"graders skipped {counted(len(skipped), 'row')}, such as this one, so the rest may be no random sample"
        remedy = "Grade the skipped rows. If they were skipped by pure chance, delete them from the sheet."
        raise min(skipped, key=lambda entry: entry.line).error(cause, remedy)


def _arguments_for_sample(rows: Sequence[_Row]) -> list[str]:
    """The words that give `sample` these files, read as they were here."""
    stream = rows[-1].run.stream
    given = {name: getattr(stream.options, name) for name in OPTIONS_FOR_ROWS}
    judge = str(stream.binding.columns[stream.binding.roles(Purpose.ANSWER)[0]])
    files = dict.fromkeys(row.run.stream.table.name for row in rows)
    return [*files, *(["--judge", judge] if judge != "judge" else []), *command_words(stream.options.declared(), given)]


def _refuse_another_judge(rows: Sequence[_Row]) -> None:
    """A draw by one judge's verdicts is no random sample of another's."""
    strata: dict[bool | None, int] = {True: checksum_of_stratum("pass"), False: checksum_of_stratum("fail")}
    labeller = Labeller()
    for row in rows:
        role = row.run.stream.binding.roles(Purpose.ANSWER)[0]
        answer = answers_in(row.run.stream.scorer, {role: row.batch.cells[role][row.place]})[role]
        stratum = strata.get(VERDICTS.get(grade_key(labeller, answer) or ""))
        for entry in row.entries:
            draw = entry.draw
            if draw and draw.how == BY_JUDGE and draw.stratum in strata.values() and draw.stratum != stratum:
                cause = f"these rows were drawn by a judge's verdicts, and {row.run.name} has other verdicts"
                remedy = "Give the sheet to evalstats judge without --sampling, which weighs its rows as drawn."
                raise entry.error(cause, remedy)


def _item_count(run: Run) -> int:
    assert run.ids is not None
    return len(set(run.ids.tolist()))
