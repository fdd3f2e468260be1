"""Reads the inputs into a Dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.errors import InputError, RepeatedIdError
from evalstats.base.hiding import Hider
from evalstats.base.wording import counted
from evalstats.dataset.columns.binding import cost_roles, input_column, slice_roles
from evalstats.dataset.columns.codes import Codebook
from evalstats.dataset.columns.finding import column_list
from evalstats.dataset.deciding import Decision, OpenInputs
from evalstats.dataset.detection import STORED_AS, from_gold, from_groups, refuse_another_reading, starts_with_prose
from evalstats.dataset.encode.encoding import Encoded, compact, encoded, input_of, slice_columns
from evalstats.dataset.encode.runs import Dataset, Run, SinceBaseline
from evalstats.dataset.encode.stream import LeftOut, Stream
from evalstats.dataset.hidden_columns import refuse_hidden_roles
from evalstats.dataset.identity import identified, in_given_order
from evalstats.dataset.joining import BoundTable, GoldFile
from evalstats.dataset.review.counting import review_of
from evalstats.dataset.same_items import refuse_other_replies, refuse_other_tasks, with_other_items_apart
from evalstats.dataset.saved import SAVE_AGAIN, SavedTable
from evalstats.dataset.slices import sliced
from evalstats.inputs.table import Suggestion
from evalstats.kinds.contract.replies import RecordWithRemarks, without_remarks
from evalstats.kinds.contract.scorer import Scorer
from evalstats.matching.labels import alike_notes
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import SharedOptions


def read(
    inputs: Mapping[str, Any],
    scorer: Scorer[Any],
    options: SharedOptions,
    baseline: SavedTable | None = None,
) -> Dataset:
    """A baseline is the dataset's first run."""
    opened = OpenInputs(inputs, scorer, options)
    dataset = _with_detected_options(opened, baseline)
    if opened.scorer.replies and opened.scorer.replies.has_idle_pick:
        raise InputError("--pick has no matches to pick from", "Give --extract REGEX or --find, or leave it out.")
    dataset = _on_todays_gold(opened, baseline, dataset)
    review, uncorrected = review_of(dataset) if opened.sheets else None, None
    if review and (review.corrected or review.dropped):
        opened.sheets.corrects = False
        # A row may have been dropped because it can't be read.
        with suppress(InputError):
            uncorrected = _on_todays_gold(opened, baseline, _dataset(opened, baseline))
    return replace(dataset, detected=opened.detected, review=review, uncorrected=uncorrected)


def _with_detected_options(opened: OpenInputs, baseline: SavedTable | None) -> Dataset:
    if opened.options.no_detect:
        return _with_unique_ids(opened, baseline)
    reading, replies = opened.scorer.reading, opened.scorer.replies
    was_detected = baseline is not None and STORED_AS in baseline.heading.pinned
    # Going through all of gold takes a pass, which a file of bare labels has no need of.
    asks_first = reading.always_detects or was_detected or bool(replies and replies.has_idle_pick)
    if not asks_first and opened.options.gold_file is None:
        asks_first = any(map(starts_with_prose, _streams(opened.decided(), opened)))
    if asks_first or reading.prompt_names or opened.declares_groups:
        streams = _streams(opened.decided(), opened)
        opened.apply([*(from_gold(streams) if asks_first else ()), *from_groups(streams, baseline)])
        if baseline:
            refuse_another_reading(baseline, opened.detected, streams[0])
    dataset = _with_unique_ids(opened, baseline)
    if not asks_first and any(remarked.is_prose for remarked in without_remarks(dataset.records)[1].values()):
        tables = [side.table for side in opened.decided().answers.values()]
        # In the order of the inputs, which --against doesn't change.
        streams = sorted(dataset.todays_streams, key=lambda stream: tables.index(stream.table))
        if detected := from_gold(streams):
            opened.apply(detected)
            return _dataset(opened, baseline)
    return dataset


def _on_todays_gold(opened: OpenInputs, baseline: SavedTable | None, dataset: Dataset) -> Dataset:
    if baseline is None or opened.options.unpaired:
        return dataset
    old, new = dataset.runs
    # Without ids, other gold more likely means that the rows have moved, which pairing refuses.
    if old.gold is None or new.gold is None or old.ids is None or old.is_positional:
        return dataset
    partners, is_shared = old.rows_in(new)
    gold = np.where(is_shared, new.gold[partners], 0)
    corrected = np.unique(old.ids[(gold != old.gold) & (gold != 0) & (old.gold != 0)])
    if not len(corrected):
        return dataset
    # A checklist's gold names its checks, and answers to other checks can't be scored again.
    if not opened.scorer.reading.has_checks:
        dataset = _dataset(opened, baseline.with_gold_of(old.stream, new.stream, set(corrected.tolist())))
        dataset = replace(dataset, baseline=SinceBaseline(baseline.edited_before, corrected))
    return replace(dataset, runs=[replace(dataset.runs[0], gold=None), dataset.runs[1]])


def _with_unique_ids(opened: OpenInputs, baseline: SavedTable | None) -> Dataset:
    options = opened.options
    try:
        return _dataset(opened, baseline)
    except RepeatedIdError as error:
        # A benchmark's ids often start again in each task. With one system, --by could as well name its runs.
        has_systems = not opened.is_one_input or options.system or options.wide
        tasks = [options.average_over, *(options.by if has_systems else ())]
        for task in (name for name in tasks if name and name not in error.ids):
            opened.options = replace(options, id=(task, *error.ids))
            with suppress(InputError):
                dataset = _dataset(opened, baseline)
                message = f"The ids start again in each {task}, so rows with one id and another {task} are other items."
                return replace(dataset, notes=[Code.IDS_START_AGAIN.note(message), *dataset.notes])
        raise


def _dataset(opened: OpenInputs, baseline: SavedTable | None) -> Dataset:
    options = opened.options
    decision, known = opened.decided(), opened.known_columns
    tables = _read(decision, opened, baseline)
    # The one reason to read again: a key that first appeared below the head has a better claim to a role.
    if opened.known_columns > known and (better := opened.decided()) != decision:
        decision, tables = better, _read(better, opened, baseline)
    notes = [*decision.notes, *(decision.gold.table.notes.values() if decision.gold else ())]
    notes += [note for table in tables for note in _unapplied_hints(table.run.stream)]
    if baseline:
        tables.insert(0, _read_baseline(baseline, tables))
    opened.refuse_unused_options()
    streams, runs = [table.run.stream for table in tables], list[Run]()
    by_roles = slice_roles(opened.options)
    wholes, values = _with_shared_codes(tables, by_roles)
    by_values = [values[role] for role in by_roles]
    wholes, slices, in_order = sliced(wholes, slice_columns(streams[0]), by_values, opened.options)
    for whole, table in zip(wholes, tables, strict=True):
        runs += _systems_of(whole, table, opened.is_one_input, notes)

    has_attempts = options.repeats or any(run.continues is not None for run in runs)
    has_attempts |= any(stream.table.profile.has_attempts for stream in streams)
    runs, has_given_order = in_given_order(runs, streams, options)
    runs, identity_notes = identified(runs, has_attempts, options)
    reworded: Ints = np.zeros(0, dtype=np.int64)
    if len(runs) > 1 and not options.unpaired:
        runs, reworded = with_other_items_apart(runs, baseline is not None)

    groups = [
        *(("--by", names) for name, names in slices.items() if name not in in_order),
        ("--cluster", [] if Hider(options.hide).pattern_for(options.cluster or "") else values["cluster"]),
        ("--average-over", values["stratum"]),
    ]
    notes += [note for flag, names in groups for note in alike_notes(f"{flag} values", names)]
    is_old_and_new = len(runs) == 2 == sum(stream.table.profile.copies for stream in streams)
    is_old_and_new |= len(runs) == 2 and options.against == runs[0].name
    dataset = Dataset(
        runs,
        values["records"],
        list(map(input_of, streams)),
        slices,
        has_attempts,
        gold_file=decision.gold.table.name if decision.gold else None,
        notes=notes + identity_notes,
        is_old_and_new=is_old_and_new,
        slices_in_order=in_order,
        costs=[str(streams[-1].binding.columns[role]) for role in cost_roles(options)],
        seeds=values["seed"],
        has_given_order=has_given_order,
        reworded=reworded,
        baseline=SinceBaseline(baseline.edited_before) if baseline else None,
    )
    return _read_per_system(dataset, opened.scorer)


def _read_per_system(dataset: Dataset, scorer: Scorer[Any]) -> Dataset:
    """What a row means can depend on its own system's other rows, and never on another system's."""
    if type(scorer).corrections is Scorer.corrections:
        return dataset
    records, bare, runs = list(dataset.records), without_remarks(dataset.records)[0], []
    for run in dataset.runs:
        own, codes = np.flatnonzero(run.record_counts(len(bare))).tolist(), np.arange(len(bare))
        corrections = scorer.corrections([bare[code] for code in own])
        for code in own:
            if bare[code] in corrections:
                old, new = records[code], corrections[bare[code]]
                codes[code] = len(records)
                records.append(old._replace(record=new) if isinstance(old, RecordWithRemarks) else new)
        runs.append(replace(run, records=codes[run.records]))
    return replace(dataset, records=records).with_runs(runs)


def _streams(decision: Decision, opened: OpenInputs) -> list[Stream]:
    gold = GoldFile(*decision.gold, opened.scorer) if decision.gold else None
    streams = [
        Stream(table, binding, opened.scorer, opened.options, gold) for table, binding in decision.answers.values()
    ]
    return opened.sheets.applied_to(streams, list(decision.answers)) if opened.sheets else streams


def _read(decision: Decision, opened: OpenInputs, baseline: SavedTable | None) -> list[Encoded]:
    options, streams, found = opened.options, _streams(decision, opened), []
    shared_input = baseline.heading.input if baseline else _shared_input_column(streams)
    for name, stream in zip(decision.answers, streams, strict=True):
        _refuse_one_column_as_both(stream)
        refuse_hidden_roles(stream)
        has_rival = baseline or len(decision.answers) > 1 or options.system or stream.table.profile.system_column
        will_pair = not options.unpaired and bool(has_rival)
        # The wide columns of one row share its input.
        needs_input = will_pair and not (options.wide and len(decision.answers) == 1)
        needs_input |= bool(options.item_input) or not (options.no_detect or options.cluster)
        to_read = stream.with_input(shared_input) if needs_input else stream
        found.append(encoded(to_read, name, will_pair, opened.checksums[name]))
        refuse_other_replies(stream)
    return found


def _shared_input_column(streams: Sequence[Stream]) -> str | None:
    found = (input_column(stream.table, stream.binding, stream.options) for stream in streams)
    names = (str(column) for column in found if column)
    return next((name for name in names if all(name in stream.table.columns for stream in streams)), None)


def _refuse_one_column_as_both(stream: Stream) -> None:
    binding, replies = stream.binding, stream.scorer.replies
    # Two patterns can take gold and the answer out of one transcript.
    if replies and replies.options.gold_pattern:
        return
    for gold, answer in product(binding.roles(Purpose.GOLD), binding.roles(Purpose.ANSWER)):
        if (column := binding.columns[gold]) == binding.columns[answer]:
            cause = f"{gold.flag} and {answer.flag} are both {column}, which can only agree with itself"
            remedy = f"If it holds gold, give {answer.flag} another column. If it holds the answers, give {gold.flag}"
            raise stream.table.error(
                cause, f"{remedy} another, or --gold-file FILE. {column_list(stream.table.columns)}"
            )


def _read_baseline(table: SavedTable, today: Sequence[Encoded]) -> Encoded:
    if len(today) > 1 or len(today[0].books["systems"]) > 1:
        cause = "it has several systems, and had one in the baseline"
        raise InputError(cause, f"Pick one with where: or a single input. {SAVE_AGAIN}")
    current = today[0].run.stream
    stream, options = table.stream_beside(current), current.options
    if not options.unpaired and not options.id:
        refuse_other_tasks([BoundTable(side.table, side.binding) for side in (stream, current)])
    names = {today[0].run.name, *(value[0] for value in today[0].books["systems"])}  # type: ignore[index]
    return encoded(stream, "saved baseline" if "baseline" in names else "baseline", not options.unpaired)


def _unapplied_hints(stream: Stream) -> list[Note]:
    given = {f"{role.flag} {column}" for role, column in stream.binding.columns.items()}
    given.add(f"--invalid {stream.options.invalid}")
    return [
        Note(note.code, note.message)
        for note in stream.table.notes.values()
        if not (isinstance(note, Suggestion) and note.options and given >= set(note.options))
    ]


def _with_shared_codes(
    tables: Sequence[Encoded], slices: Sequence[Role]
) -> tuple[list[Run], dict[str | Role, list[Any]]]:
    """The inputs' rows under codes that they all share, and the values that those stand for."""
    shared: dict[str | Role, Codebook] = {"records": tables[0].books["records"]}
    groups: list[str | Role] = ["cluster", "stratum", "seed", *slices]
    for book in groups:
        # In an order of their own, so that the rows' order can't reach the last bit of a sum.
        names = sorted({str(name) for table in tables for name in table.books[book]})
        shared[book] = Codebook(zip(names, range(len(names)), strict=True))

    def recoded(table: Encoded, book: str | Role, codes: Ints) -> Ints:
        own = table.books[book]
        return codes if own is shared[book] else compact(np.array([shared[book][value] for value in own]))[codes]

    runs = []
    for table in tables:
        run = table.run
        present = [name for name in ("records", "cluster", "stratum", "seed") if getattr(run, name) is not None]
        arrays: dict[str, Any] = {name: recoded(table, name, getattr(run, name)) for name in present}
        if run.by is not None:
            arrays["by"] = np.column_stack([recoded(table, role, run.by[:, role.place]) for role in slices])
        runs.append(replace(run, **arrays))
    return runs, {book: list(codes) for book, codes in shared.items()}


def _systems_of(whole: Run, table: Encoded, is_only_input: bool, notes: list[Note]) -> list[Run]:
    stream = table.run.stream
    values: list[Any] = list(table.books["systems"])
    gone = {system: counts for system, counts in stream.left_out.items() if system not in values}
    unweighed = [system for system, counts in gone.items() if counts[LeftOut.WEIGHT]]
    if table.systems is None or (len(values) + len(unweighed) == 1 and not stream.options.system):
        return [replace(whole, left_out=stream.all_left_out)]
    # A harness's own column stays out of the name when it is the same throughout.
    parts = 1 if stream.options.system and len({value[-1] for value in values}) == 1 else 2
    runs = []
    for code, run in whole.split(table.systems).items():
        name = "/".join([*([] if is_only_input else [whole.name]), *values[code][:parts]])
        runs.append(replace(run, name=name, system=values[code], left_out=stream.left_out[values[code]]))
    if unweighed:
        raise stream.table.error(
            f"every weight of {'/'.join(min(unweighed))} is 0", "Leave that system out with --where."
        )
    for reason, count in sum(gone.values(), Counter[LeftOut]()).items():
        rows = f"{counted(count, 'row')} of {stream.table.name}"
        notes.append(Code.FILTERED.note(f"{reason.value} also left out {rows} that belong to other systems."))
    return runs
