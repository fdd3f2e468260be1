"""What a kind makes of its records: what each adds to the sums, and how sums become metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalstats.base.arrays import Bools, Floats, Ints
from evalstats.base.wording import listed
from evalstats.kinds.contract.kind import Description
from evalstats.model.metric import Metric
from evalstats.model.notes import Note
from evalstats.model.roles import Role
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import Tally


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
    # often a system shows each record, each record's merit. The sum `merit` is then left empty.
    own_merit: Callable[[Ints], Floats | Bools] | None = None
    # Records whose answer, valid or not, is no part of the headline.
    is_aside: Bools | np.bool_ = np.False_
    # Records whose answer counts, though it could as well have been misread.
    is_doubtful: Bools | np.bool_ = np.False_

    @property
    def metric(self) -> Metric:
        return self.mean.metric

    @property
    def merit(self) -> int:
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
