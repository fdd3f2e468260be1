"""Counts what sheets did to the rows that were read, and refuses those that don't fit them."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalstats.base.cells import VERDICTS, is_missing, normalised, text_of
from evalstats.base.wording import counted, quoted
from evalstats.dataset.columns.batches import Batch, batches_of
from evalstats.dataset.columns.binding import Binding, lasting_input_column
from evalstats.dataset.encode.runs import Dataset, Origin, Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.review.opening import gold_key
from evalstats.dataset.same_items import ONE_EDIT_IN
from evalstats.dataset.sheets.applying import AppliedSheets
from evalstats.dataset.sheets.draws import (
    BY_JUDGE,
    checksum_of_stratum,
    grade_key,
    rows_drawn_from,
)
from evalstats.dataset.sheets.entries import (
    Entry,
    disagreement,
    id_in_sheets,
)
from evalstats.dataset.sheets.seen import has_changed
from evalstats.kinds.contract.replies import answers_in
from evalstats.matching.labels import Labeller
from evalstats.model.options import command_words
from evalstats.model.results import Review
from evalstats.model.roles import Purpose
from evalstats.model.shared_options import OPTIONS_FOR_ROWS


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
    given = (entry.gold for entry in row.entries if entry.gold is not None and not entry.is_in_the_rows)
    return any(gold_key(gold, row.run.stream) != gold_key(own, row.run.stream) for gold in given)


def _is_labelled(row: _Row) -> bool:
    if any(entry.grade is not None and not entry.is_in_the_rows for entry in row.of_reply):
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
    unknown = {entry.id: entry for entry in reversed(entries) if not entry.is_in_the_rows}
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
        if entry.is_in_the_rows and entry.grade is not None and entry not in row.of_reply:
            cause = f"the reply is not what {row.run.stream.table.name} has, so this grade was given to something else"
            raise entry.error(cause, "Grade this run's rows, or give the sheet as --review to use the other grades.")
    graded = [entry for entry in row.of_reply if entry.grade is not None and not entry.is_in_the_rows]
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
        and not any(entry.drop or entry.gold is not None or entry.is_in_the_rows for entry in row.entries)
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
