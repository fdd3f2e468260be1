"""What the log readers share: the table that they fill, checked access to a log's parts, and names."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice, repeat
from typing import Any, TypeVar

import msgspec

from evalstats.base.cells import VERDICTS, is_missing, key_of, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import without_credentials_in
from evalstats.base.numbers import number_of
from evalstats.base.wording import clipped, listed
from evalstats.inputs.harnesses.directions import HIGHER, UNKNOWN, looked_up
from evalstats.inputs.log_reader import LogReader, NamedScores
from evalstats.inputs.table import (
    BLOCK_ROWS,
    SPENT_BEFORE_ERROR,
    OneObject,
    Profile,
    ReadRows,
    Row,
    RowBlock,
    RowTable,
    Table,
)
from evalstats.model.notes import Code
from evalstats.model.roles import LoggedScore, is_name_of_a_score

Shape = TypeVar("Shape")

SYSTEM = "system"
_OUR_COLUMNS = ("id", "gold", "pred", "input", SYSTEM)
_LONGEST_ID = 60
NO_SAMPLES = "the log has no samples"


class Log(RowTable):
    """The plain rows that `read` makes of the records in `origin`."""

    def __init__(self, origin: Table, harness: str, read: ReadRows, profile: Profile) -> None:
        super().__init__(origin.name, read, origin.unit, replace(profile, is_log=True))
        # The notes are shared and not copied, since reading the origin may add to them.
        self.notes = origin.notes
        self._withheld: dict[str, tuple[str, str]] = {}
        self._message = f"{self.name}:"
        self.remark(f"read as {harness}.")

    def remark(self, sentence: str) -> None:
        """Adds to the one note that says how the log was read."""
        self._message += f" {sentence}"
        self.notify(Code.HARNESS.note(self._message))

    def name_scores(self, default: str, others: Sequence[str]) -> None:
        also = f" Other columns: {listed(others, 12)}." if others else ""
        self.remark(f"The default score is {default}.{also}")

    def withhold(self, column: str, option: str) -> None:
        """Refuse a column of the original that would give every system the scores of one."""
        cause = f"each score in this log is a system of its own, so {column} is not read as a column"
        self.refuse(column, cause, f"Pick the score with {option} instead.")

    def refuse(self, column: str, cause: str, remedy: str) -> None:
        self.columns[column] = None
        self._withheld[column] = (cause, remedy)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        for key in keys:
            if key in self._withheld:
                raise self.error(*self._withheld[key])
        return super().blocks(keys)


def without_results(row: Row, results: Iterable[str], spent: Iterable[str] = ()) -> Row:
    """The row of a sample that errored, in which tools leave a false, a 0 or a time that would count as a score.

    `results` are paths, in which * stands for each entry of a list. `spent` are keys that --cost still reads.

    >>> without_results({"id": 1, "checks": [{"name": "a", "ok": False}], "ms": 0}, ["checks.*.ok"], ["ms"])
    {'id': 1, 'checks': [{'name': 'a', 'ok': None}], 'ms': None, 'spent_before_error': {'ms': 0}}
    """
    costs = {key: row[key] for key in spent if key in row}
    for path in (*results, *costs):
        row = _blanked(row, [path] if path in row else path.split("."))
    return row | {SPENT_BEFORE_ERROR: costs}


def _blanked(value: Any, steps: Sequence[str]) -> Any:
    """An object keeps its keys, so that a pattern still finds the scores that are missing."""
    if isinstance(value, dict):
        return {key: item if steps and key != steps[0] else _blanked(item, steps[1:]) for key, item in value.items()}
    if isinstance(value, list) and steps and steps[0] == "*":
        return [_blanked(item, steps[1:]) for item in value]
    return value if steps else None


def default_columns(*roles: str, **others: object) -> dict[str, str]:
    """The columns named after these roles, as their defaults. Each of the `others` says whether the log has it."""
    return {role: role for role in (*roles, *filter(others.get, others))}


def validated(record: Any, shape: type[Shape], origin: Table | None = None, line: int | None = None) -> Shape:
    """The parts of a record that a reader relies on, with their types checked."""
    try:
        return msgspec.convert(record, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _malformed(str(error).replace("`", ""), origin, line) from None


def _malformed(fault: str, origin: Table | None, line: int | None) -> InputError:
    cause = f"the log is not as its harness writes it ({clipped(fault, 160)})"
    remedy = "Export it again, or save the scores as plain rows."
    return origin.error(cause, remedy, line) if origin else InputError(cause, remedy)


def only_item(value: Any) -> Any:
    """The only item of a list, however deep; anything else as it is."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def short_id(text: str) -> str:
    text = without_credentials_in(text)
    if len(text) <= _LONGEST_ID and text == text.strip():
        return text
    return f"{clipped(text, _LONGEST_ID - 9)} {checksum(text)}"


def system_names(systems: Sequence[tuple[str, ...]]) -> list[str]:
    """A different name for each system, from those of its parts in which the systems differ."""
    varies = [len(set(part)) > 1 for part in zip(*systems, strict=True)]
    names = []
    for parts in systems:
        telling = compress(parts, varies) if any(varies) else parts
        names.append("/".join(clipped(" ".join(part.split()), 40) for part in telling if part))
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"{name} #{position}".strip() for position, name in enumerate(names, 1)]


def log_of(reader: LogReader, origin: Table) -> Log:
    """The log that the reader's `rows` make of each record."""
    if reader.scores:
        return _log_with_scores(reader, reader.scores, origin)

    def rows() -> Iterator[tuple[int, Row]]:
        for line, record in origin.rows():
            try:
                found = list(reader.rows(record))
            except InputError as error:
                raise origin.error(error.cause, error.remedy, line) from None
            yield from enumerate(found, 1) if isinstance(origin, OneObject) else zip(repeat(line), found)

    head = {key for _, row in islice(rows(), BLOCK_ROWS) for key in row}
    return Log(origin, reader.name, rows, _profile_of(reader, origin, head))


def _profile_of(reader: LogReader, origin: Table, keys: set[str]) -> Profile:
    defaults = default_columns(*(role for role in ("id", "gold", "pred", "score") if role in keys))
    partial = reader.why_partial(origin.first_row() or {})
    return Profile(defaults, SYSTEM if SYSTEM in keys else None, reader.has_attempts, partial)


def meaning_of_score(scores: NamedScores, column: str) -> LoggedScore | None:
    path = re.fullmatch(scores.own_path, column)
    return looked_up(path[1] if path else column, scores.directions)


def has(*keys: str) -> Callable[[Row], bool]:
    return lambda record: record.keys() >= set(keys)


def _log_with_scores(reader: LogReader, named: NamedScores, origin: Table) -> Log:
    first_pass = _FirstPass(reader, named, origin)
    columns = {name: f"{name} score" if name in _OUR_COLUMNS else name for name in first_pass.scores}

    def rows() -> Iterator[tuple[int, Row]]:
        seen, shared = Counter[tuple[str, str]](), named.columns_of_file(origin.name)
        for line, row in _scored_rows(reader, origin):
            # Unless they are attempts, rows that share an id are numbered.
            if "id" in row and not reader.has_attempts:
                seen[key := (key_of(row.get(SYSTEM)), row["id"])] += 1
                row["id"] += f" #{seen[key]}" if seen[key] > 1 else ""
            if named.has_failed(row):
                row = without_results(row, ["scores", *named.results], named.spent)
            scores = row.pop("scores")
            yield line, shared | row | {column: scores.get(name) for name, column in columns.items()}

    scores = {columns[name]: score for name, score in first_pass.scores.items()}
    where = {
        column: next((value for value in values if value in first_pass.values[column]), values[0])
        for column, values in named.keeps.items()
    }
    profile = replace(
        _profile_of(reader, origin, first_pass.keys),
        has_attempts=reader.has_attempts and first_pass.repeats_ids,
        item_column="input" if "input" in first_pass.keys else None,
        scores=scores,
        meaning_of=lambda column, _: scores.get(column) or meaning_of_score(named, column),
        declared=named.declared,
        where=where,
    )
    log = Log(origin, f"{reader.name}. {named.remark}".rstrip(". "), rows, profile)
    if first_pass.left_out:
        log.remark(f"Left out, being no verdict or number: {listed(first_pass.left_out)}.")
    if kept := [f"{column}={value}" for column, value in where.items() if len(first_pass.values[column]) > 1]:
        log.remark(f"Unless you say otherwise, it is read with --where {' --where '.join(kept)}.")
    return log


def _scored_rows(reader: LogReader, origin: Table) -> Iterator[tuple[int, Row]]:
    for line, record in origin.rows():
        try:
            found = [row | {"scores": dict(row["scores"])} for row in reader.rows(record)]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise _malformed(f"it lacks {error}" if type(error) is KeyError else str(error), origin, line) from None
        for place, row in enumerate(found, 1):
            row |= {"id": short_id(text_of(row["id"]))} if "id" in row else {}
            yield place if isinstance(origin, OneObject) else line, row


class _FirstPass:
    """A first pass, since a score may be absent from the first rows."""

    def __init__(self, reader: LogReader, named: NamedScores, origin: Table) -> None:
        types: dict[str, set[str]] = defaultdict(set)
        self.values: dict[str, set[str]] = defaultdict(set)
        self.keys, items = set[str](), Counter[tuple[str, ...]]()
        for _, row in _scored_rows(reader, origin):
            self.keys |= {key for key in _OUR_COLUMNS if not is_missing(row.get(key))}
            items[tuple(key_of(row.get(column)) for column in ("id", SYSTEM, *named.keeps))] += 1
            for column in named.keeps:
                self.values[column].add(key_of(row.get(column)))
            for name, value in row["scores"].items():
                types[name].add(_type_of(value))
        self.repeats_ids = items.total() > len(items)
        self.left_out = [
            name for name, found in types.items() if "other" in found and not found & {"number", "verdict"}
        ]
        self.scores = {name: _logged(named, name, found) for name, found in types.items() if name not in self.left_out}
        if not self.scores:
            raise origin.error(NO_SAMPLES, f"It is {reader.name}, but has no verdict or number for an item.")


def _logged(named: NamedScores, name: str, types: set[str]) -> LoggedScore:
    is_higher = is_name_of_a_score(name) or (named.verdicts_are_passes and "number" not in types)
    score = named.every_score or meaning_of_score(named, name) or (HIGHER if is_higher else UNKNOWN)
    return score._replace(is_number=named.averages_numbers and "verdict" not in types)


def _type_of(value: Any) -> str:
    if number_of(value) is not None:
        return "number"
    word = text_of(value).strip().lower()
    return "missing" if word in ("", "nan") else "verdict" if word in VERDICTS else "other"


def is_score(value: Any) -> bool:
    return _type_of(value) in ("number", "verdict")
