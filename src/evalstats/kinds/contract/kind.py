"""A kind's options, and how its files are read.

A command's `--help` loads its kind, so neither this module nor a kind's first one imports NumPy.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from evalstats.base.cells import is_missing, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import LARGEST, number_of
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.notes import Note
from evalstats.model.options import Options, column, flag
from evalstats.model.results import Confusion
from evalstats.model.roles import USUAL_NAMES, Columns, Gathered, Purpose, Role

GOLD, PRED = Role(Purpose.GOLD, "gold"), Role(Purpose.ANSWER, "pred")
_LETTER = re.compile("[a-j]")


class CheckPoints(NamedTuple):
    """Among a record's evidence: the points of one of its checks."""

    check: str | int
    points: float


class Detected(NamedTuple):
    """An option that wasn't given, and that the input settles."""

    option: str
    value: Any
    # The start of a sentence that says why.
    because: str

    @property
    def words(self) -> str:
        flag = f"--{self.option.replace('_', '-')}"
        return flag if self.value is True else f"{flag} {self.value}"


@dataclass
class Description:
    """What a kind has to say about one system, beside its metrics."""

    notes: list[Note] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    confusion: Confusion | None = None
    # For a metric, by its name before any bracket: how many invalid answers it leaves out. Its gates then fail.
    left_out: dict[str, int] = field(default_factory=dict)
    # How many answers are right only thanks to an option, by that option's name.
    needing: dict[str, int] = field(default_factory=dict)


class AnswerEditor(Protocol):
    def edited(self, answer: Any, item_id: str | None) -> Any: ...

    def notes(self, input_name: str) -> list[Note]:
        """On the answers so far."""


@dataclass(frozen=True)
class Reading:
    """How a kind's files and cells are read."""

    # Whether a list in an answer's column holds several attempts.
    lists_are_attempts: bool = False
    # Whether it does so only with --repeats. Text in brackets is then still one answer.
    lists_may_be_attempts: bool = False
    # Whether an object or a list can be one answer. Under an id it is then no row, and no list of attempts.
    cells_may_be_objects: bool = False
    # Whether the columns that answers share with their gold file are one answer, where neither has a column for it.
    rows_may_be_records: bool = False
    # Whether a null field of a Parquet struct is a value, and not an absent key.
    keeps_nulls: bool = False
    # Whether files with a line for each query and document, as TREC's, are read as a row for each query.
    reads_rankings: bool = False
    # The answer's cell where no reply came, or it was cut off; for a kind to which null is an answer.
    no_reply: Any = None
    # Whether special tokens can be part of an answer, and are the kind's to judge.
    reads_special_tokens: bool = False
    # Makes an editor for one pass over the rows, where an answer depends on its row's id.
    editor: Callable[[], AnswerEditor] | None = None
    # Whether a row can hold several people's ratings, which `Scorer.evidence_in` names.
    has_ratings: bool = False
    # Whether it holds several checks, which that names too.
    has_checks: bool = False
    # Whether what `detected` finds can change how a bare answer scores. If not, it is asked only where there is prose.
    always_detects: bool = False
    # Columns whose rows are related, and so a cluster, if they hold the same value.
    prompt_names: Sequence[str] = ()
    # Whether gold is a person's grade of the reply, which only some rows need have.
    gold_grades_replies: bool = False
    # Whether the rows themselves name systems, one of which --against can pick.
    names_systems: bool = False
    # The card's settings that follow the order of the rows, and which a baseline therefore keeps.
    pinned: Sequence[str] = ()
    # Functions of a row, whose results are to be columns.
    functions: Sequence[Callable[..., Any]] = ()
    # Files that its options led it to read.
    files: Sequence[str] = ()
    # What to do about an id on several rows, where the usual advice would mislead.
    repeated_id_remedy: str | None = None


@dataclass(frozen=True, kw_only=True)
class Kind(Options):
    """A kind's fields are its own options, and its docstring is that of its library function."""

    examples: ClassVar[Sequence[str]] = ()
    # Whether --gold-file can be repeated, with one more accepted answer in each.
    takes_several_gold_files: ClassVar[bool] = False
    # Where its SCORER is, if not in `scoring` in its own package.
    scoring_module: ClassVar[str | None] = None

    @property
    def reading(self) -> Reading:
        return Reading()

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        """The options that these cells of gold call for, unless the user has said otherwise."""
        return ()


@dataclass(frozen=True, kw_only=True)
class GoldAndPred(Options):
    # Column names that are as usual for this kind as those that all kinds share.
    gold_names: ClassVar[Sequence[str]] = ()
    pred_names: ClassVar[Sequence[str]] = ()

    gold: str | None = column("The right answer; a dotted path reaches inside JSON.")
    pred: str | None = column("The model's answer, such as choices.0.text.")

    def roles(self, columns: Columns) -> list[Role]:
        return self.gold_and_pred()

    def gold_and_pred(self, needs_gold: bool = True) -> list[Role]:
        return [
            Role(Purpose.GOLD, "gold", self.gold, needs_gold, usual_names=(*self.gold_names, *USUAL_NAMES["gold"])),
            Role(Purpose.ANSWER, "pred", self.pred, usual_names=(*self.pred_names, *USUAL_NAMES["pred"])),
        ]


@dataclass(frozen=True, kw_only=True)
class VoteOptions(Options):
    vote: bool = flag("With --repeats, also score the answer that most attempts give.")


def check_range(ends: Sequence[float] | None, example: str) -> None:
    if ends is not None and (len(ends) != 2 or not -LARGEST < ends[0] < ends[1] < LARGEST):
        raise InputError("--range needs a low and a higher number", f"Write it as --range {example}.")


def finder_for(gold: Iterable[Any], read_number: Callable[[str], Any] = number_of) -> list[Detected]:
    """The --find that gold calls for, which several kinds share.

    >>> [found.value for gold in ("ABC", [1, "2.5"], ["A", 1]) for found in finder_for(gold)]
    ['choice', 'number']
    """
    sorts, seen = set[str](), set[str]()
    for cell in gold:
        parts = cell.values() if isinstance(cell, Gathered) else cell if isinstance(cell, list) else [cell]
        for text in {text_of(part) for part in parts if not is_missing(part)} - seen:
            seen.add(text)
            is_letter = _LETTER.fullmatch(normalised(unwrapped(text.strip())))
            sorts.add("choice" if is_letter else "other" if read_number(text) is None else "number")
        if "other" in sorts or len(sorts) > 1:
            return []
    return [
        Detected("find", sort, f"Gold is all {'option letters' if sort == 'choice' else 'numbers'}") for sort in sorts
    ]
