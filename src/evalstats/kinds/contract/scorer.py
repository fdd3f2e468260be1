"""From a kind's rows to its records, and from all records to what each scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.kinds.contract.kind import Description, Kind
from evalstats.matching.replies.options import GoldlessReplyOptions
from evalstats.model.inspection import Inspection
from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.roles import Columns, Gathering, Role
from evalstats.model.shared_options import SharedOptions
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import Tally

Reducer = Callable[..., Hashable]
OwnKind = TypeVar("OwnKind", bound=Kind)


@dataclass(frozen=True)
class Part:
    """One of the answers in a row, by which the row is counted, is a mistake, is fixed or breaks.

    Most kinds have one. A rubric has one for each of its metrics, and `score` for each column.
    """

    # How good the answers are on average; as a share, they pass or fail. Unless it is reported, its name is empty.
    mean: Ratio
    # For each record, what became of the answer.
    status: Ints
    # Why an answer is unmatched, to follow a colon; and its text, where the record remembers that.
    unmatched_means: str
    text_of: Callable[[int], str | None] = lambda _: None
    # False where there is no wrong value to give, so that invalid answers add nothing to the sums.
    invalid_is_wrong: bool = True
    # Whether a system without any readable answer has the wrong column, rather than a score of 0.
    needs_an_answer: bool = False
    lists_worst_first: bool = False
    # A sum that says how nearly an answer passes, where a pair is to be fixed or broken by degrees.
    partial_credit: int | None = None
    # Where an answer is good or bad by its system's other answers, as at a threshold chosen for each system: from how
    # often a system shows each record, each record's score. The sum `item_score` is then left empty.
    own_item_score: Callable[[Ints], Floats | Bools] | None = None
    # Records whose answer, valid or not, is no part of the headline.
    is_aside: Bools | np.bool_ = np.False_
    # Records whose answer counts, though it could as well have been misread.
    is_doubtful: Bools | np.bool_ = np.False_

    @property
    def metric(self) -> Metric:
        return self.mean.metric

    @property
    def item_score(self) -> int:
        """The sum to which a record adds how good its answer is."""
        return self.mean.numerator

    @property
    def counted(self) -> int:
        """The sum to which a record adds 1 if its answer counts."""
        return self.mean.denominator

    @property
    def is_pass_fail(self) -> bool:
        return self.mean.is_share


@dataclass(frozen=True)
class SystemRows:
    """One system's rows, for describing them."""

    # How many scored rows show each record, and what they weigh together.
    counts: Ints
    weights: Floats
    # The sums over all rows, without their weights.
    totals: Floats
    # The independent units, from which its metrics were estimated.
    sample: Tally
    # With clusters or attempts, how many rows there are to each of those.
    rows_per_unit: float
    # The first few lines of each group of records; a negative group is left out.
    first_lines: Callable[[Ints], dict[int, list[int]]]

    def count(self, is_marked: ArrayLike) -> int:
        return int(np.dot(self.counts, is_marked))

    def first_places(self, is_marked: Bools) -> str:
        """Where the first few rows with these records are, for a note."""
        return listed(self.first_lines(np.where(is_marked, 0, -1)).get(0, []))


class Scorecard(ABC):
    """What each distinct record counts for, decided once all files have been read."""

    parts: Sequence[Part]
    # The metrics that lead, unless --headline names another. One that no measure gives fails its gates.
    headline: Sequence[str]
    # The metrics that stand first in the report, where that isn't the order of the measures.
    first_metrics: Sequence[str] = ()
    # With --vote, for each record: the same for answers that are equal, and None for one that doesn't vote.
    votes: Sequence[str | None] | None = None
    # What says which way is better, where a metric's direction is only assumed.
    direction_options = "--higher-is-better, --lower-is-better or --lower COLUMN"
    # The labels of its confusion matrix, if it has one.
    labels_in_matrix: Sequence[str] = ()

    def __init__(self) -> None:
        self.sums = Sums()
        # Whatever shaped the numbers, for the report's settings.
        self.settings: dict[str, Any] = {}
        self.notes: list[Note] = []
        # The metrics that no gate may test under these options: why not, and the remedy.
        self.unfit_for_gates: dict[str, tuple[str, str]] = {}

    @abstractmethod
    def measures(self, totals: Floats) -> Iterable[Measure]:
        """Every metric of a sample with these sums. Details come last, since a slice reads only as far as it must."""

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        return Description()

    def labels_of(self, record: int) -> tuple[str, str | None] | None:
        """A record's row and column in that matrix."""
        return None

    def explain(self, cells: Mapping[Role, Any]) -> dict[str, Any]:
        """What to add to a wrong row in the list of mistakes."""
        return {}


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
