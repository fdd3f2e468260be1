"""Counts what sheets did to today's runs, and refuses those that don't fit the rows."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalstats.base.cells import VERDICTS, is_missing, key_of, normalised, text_of
from evalstats.base.wording import counted, quoted
from evalstats.dataset.columns.batches import Batch, batches_of
from evalstats.dataset.columns.binding import SYSTEM_ROLES, Binding, lasting_input_column
from evalstats.dataset.encode.runs import Dataset, Origin, Run
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.rereading import Rereader
from evalstats.dataset.same_items import ONE_EDIT_IN
from evalstats.dataset.sheets.applying import AppliedSheets, gold_role_in
from evalstats.dataset.sheets.draws import BY_JUDGE, checksum_of_stratum, rows_drawn_from
from evalstats.dataset.sheets.entries import Entry, disagreement, id_in_sheets
from evalstats.dataset.sheets.seen import has_changed
from evalstats.kinds.contract.replies import answers_in, gold_key_of
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.options import command_words
from evalstats.model.review import Review
from evalstats.model.roles import Purpose


class _Row(NamedTuple):
    """A row that the sheets have entries for, as it is without them."""

    run: Run
    stream: Stream
    sheets: AppliedSheets
    batch: Batch
    place: int
    id: str
    entries: Sequence[Entry]
    # Those that are about its reply.
    of_reply: Sequence[Entry]


def review_of(dataset: Dataset, sources: Mapping[Origin, Rereader]) -> Review:
    streams = {run.origin: sources[run.origin].stream for run in dataset.runs}
    todays = dict.fromkeys(run.origin for run in dataset.todays_runs)
    rows = [row for origin in todays for row in _rows(streams[origin], origin, dataset)]
    last, met = streams[dataset.runs[-1].origin], {entry for row in rows for entry in row.entries}
    assert last.sheets is not None
    entries = [entry for own in last.sheets.entries.values() for entry in own]
    _refuse_unknown_ids([entry for entry in entries if entry not in met], list(streams.values()))
    for row in rows:
        _refuse_another_item(row)
        _refuse_unclear_grades(row, dataset)
    if getattr(last.scorer.kind, "sampling", None):
        _refuse_broken_sample(rows, dataset.todays_runs)
        _refuse_another_judge(rows)

    of_replies = {entry for row in rows for entry in row.of_reply}
    dropped = {row.id for row in rows if any(entry.drop for entry in row.entries)}
    kept = [row for row in rows if row.id not in dropped]
    # Whoever filled in a drawn sheet without a single tag wasn't looking for faults.
    tagging = {entry.sheet for entry in entries if entry.tags}
    looks = {entry for entry in of_replies if not entry.was_drawn or (entry.sheet in tagging and not entry.is_blank)}
    looked_at = [row for row in rows if not looks.isdisjoint(row.of_reply)]
    return Review(
        list(dict.fromkeys(entry.sheet.name for entry in entries)),
        len({row.id for row in kept if _is_corrected(row)}),
        len({row.id for row in kept if _is_labelled(row)}),
        len(dropped),
        sum(bool(entry.tags) or entry.grade is not None for entry in met - of_replies),
        len({row.id for row in kept if _is_still_to_do(row)}),
        {run.name: len({row.id for row in looked_at if row.run is run}) for run in dataset.todays_runs},
        # They are findings, and the test half gives none.
        {} if last.options.split == "test" else _tag_counts(rows, dataset.todays_runs),
    )


def _rows(stream: Stream, origin: Origin, dataset: Dataset) -> Iterator[_Row]:
    sheets, runs = stream.sheets, {run.system: run for run in dataset.runs if run.origin is origin}
    assert sheets is not None
    unreviewed = replace(stream, binding=stream.binding.with_columns(sheets.seen_columns), sheets=None)
    for batch in unreviewed.batches(unrolls=False):
        ids = batch.ids(stream.binding.id_roles)
        for place, entries in enumerate(sheets.entries_of(batch)):
            if not entries:
                continue
            system = tuple(key_of(batch.cells[role][place]) for role in SYSTEM_ROLES if role in batch.cells)
            if (run := runs.get(system, runs.get(()))) is not None:
                of_reply = [entry for entry in entries if sheets.is_about(entry, batch, place)]
                yield _Row(run, stream, sheets, batch, place, ids[place], entries, of_reply)


def _own_gold(row: _Row) -> object:
    role = gold_role_in(row.stream.binding.kind_roles)
    return row.batch.cells[role][row.place] if role in row.batch.cells and role else None


def _is_corrected(row: _Row) -> bool:
    if is_missing(own := _own_gold(row)):
        return False
    given = (entry.gold for entry in row.entries if entry.gold is not None and not entry.is_in_gold_file)
    return any(_gold_key(row, gold) != _gold_key(row, own) for gold in given)


def _gold_key(row: _Row, gold: object) -> str:
    return gold_key_of(row.stream.scorer, gold) or text_of(gold)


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
        counts[max(sorted(spellings[key]), key=spellings[key].__getitem__)] = {
            run.name: by_system[run.name] for run in runs
        }
    return counts


def _refuse_unknown_ids(entries: Sequence[Entry], streams: Sequence[Stream]) -> None:
    """These entries met no row of today's that is scored. Their items may have been filtered out."""
    unknown = {entry.id: entry for entry in reversed(entries) if not entry.is_in_gold_file}
    tables = [side for stream in streams for side in (stream, stream.gold) if side and side.binding.id_roles]
    for side in tables if unknown else ():
        ids_alone = Binding({role: side.binding.columns[role] for role in side.binding.id_roles}, [])
        for batch in batches_of(side.table, ids_alone):
            for item in (*batch.ids(side.binding.id_roles), *batch.ids(side.binding.roles(Purpose.ID))):
                unknown.pop(id_in_sheets(item), None)
    if first := next((entry for entry in entries if entry is unknown.get(entry.id)), None):
        others = f", and neither are {len(unknown) - 1:,} more of the sheets' ids" * (len(unknown) > 1)
        cause = f"the id {quoted(first.id)} is not in {streams[-1].table.name}{others}"
        raise first.error(cause, "Correct the id, or remove the row if the item has left the set.")


def _refuse_another_item(row: _Row) -> None:
    """Where ids are mere positions, a correction would otherwise move to whichever item takes its place."""
    column = lasting_input_column(row.stream.table, row.stream.binding, row.stream.options)
    role = next((role for role, seen in row.sheets.seen_columns.items() if seen == column), None)
    if role not in row.batch.cells or role is None:
        return
    for entry in (entry for entry in row.entries if entry.gold is not None or entry.drop):
        seen, now = entry.seen.get(role.given or ""), row.batch.cells[role][row.place]
        if has_changed(str(column), seen, now, row.sheets.hider, may_be_wrapped=True):
            cause = f"{column} is not what {row.stream.table.name} has for the id {quoted(entry.id)}"
            raise entry.error(cause, "If it is the same item all the same, clear that cell, or give --item-input none.")


def _refuse_unclear_grades(row: _Row, dataset: Dataset) -> None:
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


def _refuse_broken_sample(rows: Sequence[_Row], runs: Sequence[Run]) -> None:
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
        command = shlex.join(["evalstats", "sample", *_rows_to_sample(rows), *words, "--n", str(count)])
        cause = f"{counted(count, 'graded item has', 'graded items have')} no grade for the reply in {first.run.name}"
        cause += f", first the id {quoted(first.entries[0].id)}, and the others alone are no random sample"
        raise (first.of_reply or first.entries)[0].error(cause, f"Grade those too: {command} -o more.html")
    drawn = [entry for row in rows for entry in row.entries if entry.was_drawn and entry.draw]
    size, items = rows_drawn_from(entry.draw for entry in drawn if entry.draw), _item_count(runs[-1])
    if drawn and ONE_EDIT_IN * (items - size) > size:
        cause = f"these rows were drawn from {size:,}, and {runs[-1].name} has {items:,}, of which they are no sample"
        raise drawn[0].error(cause, "Draw more from today's rows, with evalstats sample --except SHEET.")


def _rows_to_sample(rows: Sequence[_Row]) -> list[str]:
    """The words that give `sample` these files, read as they were here."""
    stream = rows[-1].stream
    given = {
        name: getattr(stream.options, name) for name in ("id", "system", "where", "split", "hide", "sheet", "rows")
    }
    given |= {"cluster": stream.options.cluster} if stream.options.split else {}
    judge = str(stream.binding.columns[stream.binding.roles(Purpose.ANSWER)[0]])
    files = dict.fromkeys(row.stream.table.name for row in rows)
    return [*files, *(["--judge", judge] if judge != "judge" else []), *command_words(stream.options.declared(), given)]


def _refuse_another_judge(rows: Sequence[_Row]) -> None:
    """A draw by one judge's verdicts is no random sample of another's."""
    for row in rows:
        role = row.stream.binding.roles(Purpose.ANSWER)[0]
        answer = answers_in(row.stream.scorer, {role: row.batch.cells[role][row.place]})[role]
        verdict = VERDICTS.get(normalised(unwrapped(normalised(text_of(answer)))))
        for entry in row.entries if verdict is not None else ():
            draw, stratum = entry.draw, checksum_of_stratum("pass" if verdict else "fail")
            if draw and draw.how == BY_JUDGE and draw.stratum != stratum:
                cause = f"these rows were drawn by a judge's verdicts, and {row.run.name} has other verdicts"
                remedy = "Give the sheet to evalstats judge without --sampling, which weighs its rows as drawn."
                raise entry.error(cause, remedy)


def _item_count(run: Run) -> int:
    assert run.ids is not None
    return len(set(run.ids.tolist()))
