"""The declaration of a log reader, for built-in readers and for plug-ins."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto

from evalstats.inputs.table import Row, Table
from evalstats.model.roles import LoggedScore


class Form(Enum):
    """The inputs that a built-in reader is asked about."""

    # A file that is one JSON object.
    DOCUMENT = auto()
    # That, or JSON rows.
    JSON = auto()
    # Rows in any form. They are read as plain rows if they have the columns that the command needs.
    TABLE = auto()


@dataclass(frozen=True)
class NamedScores:
    """For a reader whose rows have several scores by name, under the key `scores`. The score command reports all."""

    # Whether the tool averages numbers and leaves the missing out, also where they are all 0 or 1.
    averages_numbers: bool = False
    directions: Mapping[LoggedScore, str] = field(default_factory=dict)
    # What holds for every score, whatever its name.
    every_score: LoggedScore | None = None
    # Whether true means "passed" in every score, whatever its name.
    verdicts_are_passes: bool = False
    # Matches the paths under which the tool itself stores scores. Its group is the name in `directions`.
    own_path: str = "(?!)"
    # For each column, values of which only the first that occurs is scored, unless --where says otherwise.
    keeps: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether a row's sample ended in an error, and what `without_results` then takes out of the row.
    has_failed: Callable[[Row], bool] = lambda _: False
    results: Sequence[str] = ()
    spent: Sequence[str] = ()
    # The cells that a file's name gives to all of its rows.
    columns_of_file: Callable[[str], Row] = lambda _: {}
    # As in `Profile`.
    declared: Mapping[str, str] = field(default_factory=dict)
    # How the tool computes its own figure, where that could differ from ours.
    remark: str = ""


@dataclass(frozen=True)
class LogReader:
    """Reads a log that is one JSON object, or that has a record on each line.

    `recognises` gets that object or the first record, and `rows` gets each in turn and gives its plain rows. Their
    keys id, gold, pred and score need no option, and system tells apart several systems in one log.
    """

    # Follows "read as" in a note.
    name: str
    recognises: Callable[[Row], bool]
    rows: Callable[[Row], Iterable[Row]] = lambda record: [record]
    # Whether rows that share an id are attempts at one item.
    has_attempts: bool = False
    # Gets the same record as `recognises`. A sentence that says why the run is incomplete, if it is.
    why_partial: Callable[[Row], str | None] = lambda _: None
    # The rest is for built-in readers.
    _: KW_ONLY
    form: Form = Form.TABLE
    scores: NamedScores | None = None
    # In place of `rows`, for a log whose records depend on each other.
    read: Callable[[Table], Table] | None = None
