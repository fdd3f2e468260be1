"""One pass over a stream, in which every distinct row is reduced once and becomes a few small integers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import key_of, name_in, text_of
from evalstats.base.errors import InputError, about_file
from evalstats.base.hiding import HIDDEN, Hider
from evalstats.base.numbers import count_of
from evalstats.base.wording import listed, quoted
from evalstats.dataset.columns.batches import Batch
from evalstats.dataset.columns.binding import (
    CLUSTER,
    COUNT,
    ITEM_INPUT,
    RUN,
    STRATUM,
    SYSTEM,
    SYSTEM_ROLES,
    WEIGHT,
    cost_roles,
    filter_roles,
    slice_roles,
)
from evalstats.dataset.columns.codes import Codebook, RecordBook, RowEncoder
from evalstats.dataset.columns.finding import Column
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.encode.rereading import Checksum, Rereader
from evalstats.dataset.encode.runs import Origin, Run
from evalstats.dataset.encode.stream import LeftOut, Stream, costs_in, weights_in
from evalstats.kinds.contract.replies import gold_key_of, reply_reducer
from evalstats.kinds.contract.scorer import Input
from evalstats.model.roles import Purpose, Role

NO_VALUE = "(none)"

Encoder = Callable[[Batch], Ints | Floats]


@dataclass(frozen=True)
class Encoded:
    """One input's rows. The codes are its own: `books` says what they stand for."""

    run: Run
    # By the name of a run's array, and for slices by their role.
    books: dict[str | Role, Codebook]
    systems: Ints | None


def encoded(stream: Stream, name: str, will_pair: bool, checksums: Sequence[Checksum] = ()) -> Encoded:
    books: dict[str | Role, Codebook] = defaultdict(Codebook)
    encoders, id_roles = _encoders(stream, books, will_pair), stream.binding.id_roles
    parts: dict[str, list[Any]] = defaultdict(list)
    starts, id_texts, size = list[int](), list[str](), 0
    line_blocks, files = list[Sequence[int] | Ints](), list[str | None]()
    attempts: list[tuple[int, Any]] = []
    for batch in stream.batches():
        starts.append(size)
        line_blocks.append(batch.lines if isinstance(batch.lines, range) else np.array(batch.lines))
        files.append(getattr(batch.lines[0], "file", None))
        for array, encoder in encoders.items():
            parts[array].append(encoder(batch))
        if id_roles:
            texts = batch.ids(id_roles)
            parts["ids"].append(np.fromiter(map(hash, texts), np.int64, len(texts)))
            if stream.binding.is_keyed_by_text:
                lines = zip(batch.lines, texts, strict=True)
                texts = [f"{stream.table.unit} {line}" if line else text for line, text in lines]
            id_texts += texts if will_pair or stream.gold else ()
        if batch.continues is not None and batch.continues.any():
            attempts.append((size, batch.continues))
        size += len(batch.lines)
    arrays: dict[str, Any] = {array: np.concatenate(parts.pop(array)) for array in list(parts)}
    _check_size(stream, arrays["counts"].sum(dtype=float) if "counts" in arrays else size)
    if attempts:
        arrays["continues"] = np.zeros(size, dtype=bool)
        for start, continues in attempts:
            arrays["continues"][start : start + len(continues)] = continues
    table, systems = stream.table, arrays.pop("systems", None)
    rereader, columns = Rereader(stream, checksums), _columns_by_option(stream)
    origin = Origin(rereader, table.name, table.unit, columns, starts, line_blocks, files, id_texts)
    return Encoded(Run(name, origin, **arrays), books, systems)


def _check_size(stream: Stream, items: float) -> None:
    left_out = Counter[LeftOut]() if items else stream.all_left_out
    if left_out[LeftOut.WEIGHT]:
        raise stream.table.error("every weight is 0", "Check the --weight column.")
    if left_out[LeftOut.DROP]:
        raise stream.table.error("the sheets drop every item", "Check their drop column.")
    if left_out[LeftOut.SPLIT]:
        raise stream.table.error(f"no item is in the {stream.options.split} half", "Add items, or leave --split out.")
    if left_out[LeftOut.WHERE]:
        raise stream.table.error("--where leaves no rows", f"Check the values; {_first_values(stream)}.")
    if not 0 < items < limits.ITEMS:
        raise stream.table.error(
            f"the counts add up to {items:.3g}", "Check the --count column; the limit is 2^53 items."
        )


def bound_columns(stream: Stream) -> dict[Role, Column]:
    added = stream.sheets.added_columns if stream.sheets else {}
    return added | (stream.gold.binding.columns if stream.gold else {}) | stream.binding.columns


def input_of(stream: Stream) -> Input:
    columns = {role: str(bound_columns(stream)[role]) for role in stream.binding.kind_roles}
    return Input(
        stream.table.name, columns, InputColumns(stream.table.columns, stream.table), stream.table.profile.pinned
    )


def _columns_by_option(stream: Stream) -> dict[str, str]:
    bound, binding = bound_columns(stream), stream.binding
    found = {role.name: str(bound[role]) for role in binding.kind_roles}
    if binding.id_roles:
        found["id"] = "+".join(str(bound[role]) for role in binding.id_roles)
    shared = (COUNT, WEIGHT, SYSTEM, *slice_roles(stream.options), CLUSTER, STRATUM, RUN)
    return found | {role.name: str(bound[role]) for role in shared if role in bound}


def slice_columns(stream: Stream) -> list[str]:
    return [str(bound_columns(stream)[role]) for role in slice_roles(stream.options)]


def compact(codes: Ints) -> Ints:
    return codes.astype(np.min_scalar_type(-1 - int(codes.max())))


def _encoders(stream: Stream, books: dict[str | Role, Codebook], will_pair: bool) -> dict[str, Encoder]:
    """For each array of a run, what makes its entries from a batch."""
    table, scorer, roles, columns = stream.table, stream.scorer, stream.binding.kind_roles, bound_columns(stream)

    def numbering(book: str | Role, value: Callable[..., Any], *used: Role) -> Callable[[Batch], Ints]:
        codes = books[book]
        encoder = RowEncoder(lambda *cells: codes[value(*cells)], used, table)
        return lambda batch: compact(encoder(batch))

    with about_file(table.name):
        reducer = reply_reducer(scorer, input_of(stream).columns)
    record_book = books["records"] = RecordBook()
    row_by_row = numbering("records", reducer, *roles)

    # A plain number is its own answer, unless an option says otherwise.
    takes_numbers = not (scorer.replies and scorer.replies.changes_bare_cells)

    def records(batch: Batch) -> Ints:
        # An error is met again row by row, where it gets its line.
        with suppress(InputError):
            if takes_numbers and (found := scorer.records_of_numbers({role: batch.cells[role] for role in roles})):
                return compact(record_book.codes(found))
        return row_by_row(batch)

    encoders: dict[str, Encoder] = {"records": records}
    if COUNT in columns:
        encoders["counts"] = RowEncoder(count_of, [COUNT], table)
    if WEIGHT in columns:
        encoders["weights"] = partial(weights_in, table=table)
    if costs := cost_roles(stream.options):
        encoders["costs"] = partial(costs_in, roles=costs, table=table)
    if slicers := [numbering(role, _slice_name, role) for role in slice_roles(stream.options)]:
        encoders["by"] = lambda batch: np.column_stack([slicer(batch) for slicer in slicers])
    for array, role in (("cluster", CLUSTER), ("stratum", STRATUM), ("seed", RUN)):
        if role in columns:
            encoders[array] = numbering(array, _required(role), role)
    if system_roles := [role for role in SYSTEM_ROLES if role in columns]:
        name_of = _required(SYSTEM) if SYSTEM in columns else key_of
        encoders["systems"] = numbering("systems", lambda *cells: tuple(map(name_of, cells)), *system_roles)
    if ITEM_INPUT in columns:
        encoders["inputs"] = lambda batch: np.fromiter(map(hash, map(text_of, batch.cells[ITEM_INPUT])), np.int64)
    for role in roles if will_pair else ():
        if role.purpose is not Purpose.ANSWER:
            key = partial(gold_key_of, scorer) if role.purpose is Purpose.GOLD else lambda cell: key_of(cell).casefold()
            encoders["gold"] = RowEncoder(_hashing(key), [role], table)
    return encoders


def _slice_name(cell: Any) -> str:
    return name_in(cell) or NO_VALUE


def _required(role: Role) -> Callable[[Any], str]:
    def value(cell: Any) -> str:
        if text := key_of(cell):
            return normalize("NFC", text)
        raise InputError(f"the row has no value for {role.flag}", "Fill it in, or leave the row out with --where.")

    return value


def _hashing(key: Callable[[Any], str | None]) -> Callable[[Any], int]:
    return lambda cell: 0 if (text := key(cell)) is None else hash(text) or 1


def _first_values(stream: Stream) -> str:
    found: dict[Role, dict[str, None]] = {role: {} for role in filter_roles(stream.options)}
    hider = Hider(stream.options.hide)
    for batch in replace(stream, options=replace(stream.options, where=())).batches():
        for role, values in found.items():
            if len(values) < 100:
                rows = (hider.cell({role.given: cell}) for cell in batch.cells.get(role, ()))
                values |= dict.fromkeys(key_of(row.get(role.given, HIDDEN)) for row in rows)
    return "; ".join(f"{role.given} has {listed([*map(quoted, values)], 10)}" for role, values in found.items())
