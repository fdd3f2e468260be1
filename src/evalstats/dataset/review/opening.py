"""Opens the sheets of one command, checks them against each other, and weighs an uneven draw."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalstats.base.cells import is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider
from evalstats.dataset.encode.encoding import bound_columns
from evalstats.dataset.encode.stream import Stream
from evalstats.dataset.sheets.applying import AppliedSheets
from evalstats.dataset.sheets.draws import (
    AGAIN,
    BY_JUDGE,
    PICKED,
    RANDOM,
    Draw,
    checksum_of_where,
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
from evalstats.inputs.table import Table
from evalstats.kinds.contract.replies import gold_key_of
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import SharedOptions

_DRAW_AGAIN = "Draw the rows to grade with evalstats sample."


class Sheets:
    """All the sheets of one command.

    The gold file or an input may be a sheet too. Its gold is then read as usual, and its other columns here.
    """

    def __init__(self, options: SharedOptions, tables: Sequence[Table]) -> None:
        self.reviews = [open_sheet(data) for data in options.review]
        self.scored_sheet = next(filter(was_written_by_us, tables), None)
        self.corrects = True

    def __bool__(self) -> bool:
        return bool(self.reviews or self.scored_sheet)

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
        if self.scored_sheet:
            entries = [replace(entry, is_in_the_rows=True) for entry in entries_in(self.scored_sheet, ids)] + entries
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


def gold_key(gold: object, stream: Stream) -> str:
    return gold_key_of(stream.scorer, gold) or text_of(gold)


def _key_of_gold_in(entry: Entry, stream: Stream) -> str | None:
    if entry.gold is None:
        return None
    try:
        return gold_key(entry.gold, stream)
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
