"""What every input format becomes: a table that can be read, in blocks, as often as needed."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from evalstats.base.errors import InputError
from evalstats.model.notes import Note
from evalstats.model.roles import LoggedScore

# Asked for in place of a key, it gives each row whole, as a dict.
WHOLE_ROW = "\0row"
BLOCK_ROWS = 1024
_FIRST_ROWS = 20
# In the row of a sample that errored: the time and tokens that it took, which are a cost but no score.
SPENT_BEFORE_ERROR = "spent_before_error"

Row = dict[str, Any]
# Gives each row with its line, from the start, whenever it is called.
ReadRows = Callable[[], Iterable[tuple[int, Any]]]


class RowBlock(NamedTuple):
    """Consecutive rows: each one's line, and a list of cells for each key asked for. An absent cell is None."""

    lines: Sequence[int]
    cells: list[list[Any]]


@dataclass(frozen=True)
class Request:
    """What the caller looks for, so that a format can tell which header, sheet or list holds the rows."""

    fits: Callable[[Sequence[str]], bool]
    sheet: str | None = None
    rows: str | None = None
    # Which of those two options a format has acted on.
    used: set[str] = field(default_factory=set)
    # The checksum of each file that was opened, by its absolute path.
    checksums: dict[str, int] = field(default_factory=dict)
    # Whether the keys of the object that a file holds are ids.
    is_keyed: Callable[[dict[str, Any]], bool] = lambda _: False
    # Whether a null field of a Parquet struct is a value.
    keeps_nulls: bool = False
    # Whether TREC's and BEIR's files are to give a row for each query.
    reads_rankings: bool = False
    # What to call the one column of plain text; None where that wouldn't be enough.
    bare_column: str | None = None


@dataclass(frozen=True)
class Profile:
    """What a harness's log, or a reshaped table, knows of its rows beyond their cells."""

    # The column to use for an option that was not given.
    defaults: Mapping[str, str] = field(default_factory=dict)
    # The column that tells its systems apart, which are never pooled.
    system_column: str | None = None
    # Whether rows that share an id are attempts at one item.
    has_attempts: bool = False
    # Why the run is incomplete, as a sentence.
    partial: str | None = None
    # The short name of the benchmark task that the rows belong to.
    task: str | None = None
    # A column whose value fingerprints an item's content, where ids are mere positions.
    item_column: str | None = None
    # The column within whose values ids are unique.
    id_scope: str | None = None
    # Whether a harness wrote it, whose names for costs are known.
    is_log: bool = False
    # Whether it is lines of text, which can only go by their position.
    is_plain_text: bool = False
    # How many rows in a row were made of each of the file's.
    copies: int = 1
    # The columns that `score` reports unless --score picks others.
    scores: Mapping[str, LoggedScore] = field(default_factory=dict)
    # What its tool says of any column. It gets the rows that are scored too, since a column may hold several metrics.
    meaning_of: Callable[[str, Iterable[Row]], LoggedScore | None] | None = None
    # The columns that the log itself declares for "cluster" and "average_over", by those options' names.
    declared: Mapping[str, str] = field(default_factory=dict)
    # The value to keep in each of these columns, unless --where names the column.
    where: Mapping[str, str] = field(default_factory=dict)
    # Of a baseline: the kind's settings that it keeps, and the columns that it keeps only to be shown.
    pinned: Mapping[str, Any] = field(default_factory=dict)
    kept: Sequence[str] = ()
    # Of a baseline: the column of inputs whose checksums it holds.
    checksummed_input: str | None = None
    # Whether a log's systems come in the order in which the user listed them.
    orders_systems: bool = False
    # For each function of a row: the column of its result, or by their keys those of a dict's values.
    computed: Mapping[Callable[..., Any], str | dict[str, str]] = field(default_factory=dict)

    def with_default(self, role: str, column: str) -> "Profile":
        return replace(self, defaults={**self.defaults, role: column})


@dataclass(frozen=True)
class Suggestion(Note):
    """A note that has nothing to say once all these options are given."""

    options: Sequence[str]


class Table(ABC):
    # What messages call a row's number.
    unit = "line"
    is_json = False
    # Whether the file is a JSON array, and so nothing but rows.
    is_array = False
    # Whether its columns are known before its rows are read.
    has_header = False

    def __init__(self, name: str, profile: Profile | None = None) -> None:
        self.name, self.profile = name, profile or Profile()
        # Every key seen so far, in order; without a header, reading may add to it.
        self.columns: dict[str, None] = {}
        self.notes: dict[str, Note] = {}

    @abstractmethod
    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        """Read from the start. No block is empty."""

    def rows(self) -> Iterator[tuple[int, Row]]:
        for block in self.blocks([WHOLE_ROW]):
            yield from zip(block.lines, block.cells[0], strict=True)

    @cached_property
    def first_rows(self) -> list[Row]:
        """A few rows of the first block, which are kept so that a look at them costs no read."""
        return next((block.cells[0][:_FIRST_ROWS] for block in self.blocks([WHOLE_ROW])), [])

    def first_row(self) -> Row | None:
        return self.first_rows[0] if self.first_rows else None

    def find_late_columns(self) -> None:
        """Look through every row's keys, unless `columns` is complete already."""
        if not self.has_header:
            deque(self.blocks([]), maxlen=0)
            self.has_header = True

    def notify(self, note: Note) -> None:
        self.notes[note.code] = note

    def error(self, cause: str, remedy: str, line: int | None = None) -> InputError:
        return InputError(cause, remedy, file=self.name, line=line, unit=self.unit)

    def require(self, key: str) -> None:  # noqa: B027
        """Refuse a column that only some of the files behind this table have."""

    def block_of(self, lines: Sequence[int], rows: list[Any], keys: Sequence[str]) -> RowBlock:
        """The block for rows that are already dicts."""
        if set(map(type, rows)) != {dict}:
            line = next(line for line, row in zip(lines, rows, strict=True) if type(row) is not dict)
            raise self.error("the row is not an object", 'Write each row as {"column": value, …}.', line)
        self.columns.update(dict.fromkeys(chain.from_iterable(rows)))
        return RowBlock(lines, [rows if key == WHOLE_ROW else [row.get(key) for row in rows] for key in keys])


class RowTable(Table):
    def __init__(self, name: str, read: ReadRows, unit: str = "row", profile: Profile | None = None) -> None:
        super().__init__(name, profile)
        self._read, self.unit = read, unit

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        numbered = iter(self._read())
        while batch := list(islice(numbered, BLOCK_ROWS)):
            yield self.block_of([line for line, _ in batch], [row for _, row in batch], keys)


def list_table(name: str, rows: Sequence[Any], unit: str = "row") -> RowTable:
    return RowTable(name, lambda: enumerate(rows, 1), unit)


class OneObject(RowTable):
    """A file that is a single JSON object, as its only row."""

    def __init__(self, name: str, document: Row) -> None:
        super().__init__(name, lambda: [(1, document)], unit="line")
