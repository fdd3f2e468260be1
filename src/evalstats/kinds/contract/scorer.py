"""From a kind's rows to its records, and from all records to their scorecard."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from evalstats.base.arrays import Floats, Ints
from evalstats.base.errors import InputError
from evalstats.kinds.contract.kind import Kind
from evalstats.kinds.contract.scorecard import Scorecard
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.inspection import Inspection
from evalstats.model.roles import Columns, Gathering, Role
from evalstats.model.shared_options import SharedOptions

Reducer = Callable[..., Hashable]
OwnKind = TypeVar("OwnKind", bound=Kind)


class Input(NamedTuple):
    name: str
    # The column of each of the kind's roles that has one.
    columns: Mapping[Role, str]
    every_column: Columns
    # Of a baseline, the settings that `Reading.pinned` names.
    pinned: Mapping[str, Any]


@dataclass(frozen=True)
class Records:
    """The distinct records of all inputs, and what else may decide how they are scored."""

    values: Sequence[Any]
    # How many rows show each.
    counts: Ints
    inputs: Sequence[Input] = ()
    options: SharedOptions = field(default_factory=SharedOptions)
    has_attempts: bool = False
    # With sampling weights, what the rows that show each weigh together.
    weights: Floats | None = None
    # Over all systems and attempts. It takes a sort, and is seldom wanted.
    most_rows_of_an_item: Callable[[], int] = lambda: 1
    # The names of the runs, if there are several.
    rivals: Sequence[str] = ()

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        return zip(self.values, self.counts.tolist(), strict=True)

    @property
    def are_related(self) -> bool:
        return bool(self.has_attempts or self.options.cluster or self.options.average_over)

    def refuse_related(self, option: str) -> None:
        """For an option whose method assumes independent items."""
        if self.are_related:
            cause = f"{option} has no sound interval with clusters, attempts or --average-over"
            remedy = "Use it on independent items, or leave it out."
            raise InputError(cause, f"{remedy} Items that repeat an input are clusters, unless you give --no-detect.")


class Scorer(ABC, Generic[OwnKind]):
    """No result depends on what it has seen, since it is also asked about columns that turn out to be others."""

    def __init__(self, kind: OwnKind) -> None:
        self.kind, self.reading = kind, kind.reading
        self.replies = kind.reader if isinstance(kind, GoldlessReplyOptions) else None

    @abstractmethod
    def roles(self, columns: Columns) -> list[Role]: ...

    def evidence_in(self, record: Any) -> Iterable[Hashable]:
        """Where each of a record's answers or ratings comes from. A run that lacks any of another's is partial."""
        return (None,)

    def gathering(self, columns: Collection[str]) -> Gathering | None:
        """For an input with these columns, the role whose cell is made of several."""
        return None

    @abstractmethod
    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        """Maps a row's cells, one for each role that has a column, to a small record.

        It gets answers that have been taken out of their replies, runs once for each distinct row, and raises
        InputError for a row that can't be scored.
        """

    def records_of_numbers(self, cells: Mapping[Role, list[Any]]) -> Sequence[Hashable] | None:
        """The reducer's records for a block of rows, where there is a quicker way to those of plain numbers.

        Numbers seldom repeat, so the reducer would run for every row.
        """
        return None

    def corrections(self, records: Sequence[Any]) -> Mapping[Any, Hashable]:
        """Given one system's distinct records: those that its other rows show to mean something else."""
        return {}

    def gold_key(self, cell: Any) -> str | None:
        """Equal for equal gold, to check that paired files agree on it."""
        return None

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        """What the explorer shows of a row. Like the reducer, it gets answers that are out of their replies."""
        return Inspection()

    @abstractmethod
    def score(self, records: Records) -> Scorecard: ...
