"""An export of named scores, as a declaration, and the table that is made of one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalstats.base.cells import VERDICTS, is_missing, key_of, text_of
from evalstats.base.numbers import number_of
from evalstats.base.wording import listed
from evalstats.inputs.harnesses.directions import HIGHER, UNKNOWN, Directions, looked_up
from evalstats.inputs.harnesses.log import SYSTEM, Log, no_samples, offering, short_id, strange_log, without_results
from evalstats.inputs.table import OneObject, Profile, Row, Table
from evalstats.model.roles import LoggedScore
from evalstats.model.score_names import is_name_of_a_score

_OUR_COLUMNS = ("id", "gold", "pred", "input", SYSTEM)


@dataclass(frozen=True)
class Export:
    """As a `LogReader`, but each row has its scores by name under `scores`, and `score` reports them all."""

    name: str
    recognises: Callable[[Row], bool]
    rows: Callable[[Row], Iterable[Row]]
    # Otherwise rows that share an id are numbered.
    has_attempts: bool = False
    why_partial: Callable[[Row], str | None] = lambda _: None
    # Whether its tool averages numbers and leaves the missing out, also where they are all 0 or 1.
    averages_numbers: bool = False
    directions: Directions = field(default_factory=dict)
    # What holds for each of its scores, whatever its name.
    every_score: LoggedScore | None = None
    # Whether true means "passed" in every score, whatever its name.
    verdicts_are_passes: bool = False
    # Fits the paths under which the tool itself stores scores. Its group is the name in `directions`.
    own_path: str = "(?!)"
    # For each column, values of which only the first that occurs is scored, unless --where says otherwise.
    keeps: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether a row's sample ended in an error, and what `without_results` then takes out of it.
    has_failed: Callable[[Row], bool] = lambda _: False
    results: Sequence[str] = ()
    spent: Sequence[str] = ()
    # The cells that a file's name gives to all of its rows.
    columns_of_file: Callable[[str], Row] = lambda _: {}
    # As in `Profile`.
    declared: Mapping[str, str] = field(default_factory=dict)
    # How its own figure is reached, where that could differ.
    remark: str = ""

    def meaning_of(self, column: str) -> LoggedScore | None:
        path = re.fullmatch(self.own_path, column)
        return looked_up(path[1] if path else column, self.directions)


def has(*keys: str) -> Callable[[Row], bool]:
    return lambda record: record.keys() >= set(keys)


def export_of(export: Export, origin: Table) -> Log:
    survey = _Survey(export, origin)
    columns = {name: f"{name} score" if name in _OUR_COLUMNS else name for name in survey.scores}

    def rows() -> Iterator[tuple[int, Row]]:
        seen, shared = Counter[tuple[str, str]](), export.columns_of_file(origin.name)
        for line, row in _rows(export, origin):
            if "id" in row and not export.has_attempts:
                seen[key := (key_of(row.get(SYSTEM)), row["id"])] += 1
                row["id"] += f" #{seen[key]}" if seen[key] > 1 else ""
            if export.has_failed(row):
                row = without_results(row, ["scores", *export.results], export.spent)
            scores = row.pop("scores")
            yield line, shared | row | {column: scores.get(name) for name, column in columns.items()}

    scores = {columns[name]: score for name, score in survey.scores.items()}
    where = {
        column: next((it for it in values if it in survey.values[column]), values[0])
        for column, values in export.keeps.items()
    }
    profile = Profile(
        offering(*filter(survey.keys.__contains__, ("id", "gold", "pred"))),
        SYSTEM if SYSTEM in survey.keys else None,
        export.has_attempts and survey.repeats_ids,
        export.why_partial(origin.first_row() or {}),
        item_column="input" if "input" in survey.keys else None,
        scores=scores,
        meaning_of=lambda column, _: scores.get(column) or export.meaning_of(column),
        declared=export.declared,
        where=where,
    )
    log = Log(origin, f"{export.name}. {export.remark}".rstrip(". "), rows, profile)
    if survey.left_out:
        log.remark(f"Left out, being no verdict or number: {listed(survey.left_out)}.")
    if kept := [f"{column}={value}" for column, value in where.items() if len(survey.values[column]) > 1]:
        log.remark(f"Unless you say otherwise, it is read with --where {' --where '.join(kept)}.")
    return log


def _rows(export: Export, origin: Table) -> Iterator[tuple[int, Row]]:
    for line, record in origin.rows():
        try:
            found = [row | {"scores": dict(row["scores"])} for row in export.rows(record)]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise strange_log(f"it lacks {error}" if type(error) is KeyError else str(error), origin, line) from None
        for place, row in enumerate(found, 1):
            row |= {"id": short_id(text_of(row["id"]))} if "id" in row else {}
            yield place if isinstance(origin, OneObject) else line, row


class _Survey:
    """A first pass, since a score may be absent from the first rows."""

    def __init__(self, export: Export, origin: Table) -> None:
        sorts: dict[str, set[str]] = defaultdict(set)
        self.values: dict[str, set[str]] = defaultdict(set)
        self.keys, items = set[str](), Counter[tuple[str, ...]]()
        for _, row in _rows(export, origin):
            self.keys |= {key for key in _OUR_COLUMNS if not is_missing(row.get(key))}
            items[tuple(key_of(row.get(column)) for column in ("id", SYSTEM, *export.keeps))] += 1
            for column in export.keeps:
                self.values[column].add(key_of(row.get(column)))
            for name, value in row["scores"].items():
                sorts[name].add(_sort_of(value))
        self.repeats_ids = items.total() > len(items)
        self.left_out = [
            name for name, found in sorts.items() if "other" in found and not found & {"number", "verdict"}
        ]
        self.scores = {name: _logged(export, name, found) for name, found in sorts.items() if name not in self.left_out}
        if not self.scores:
            raise no_samples(origin, f"It is {export.name}, but has no verdict or number for an item.")


def _logged(export: Export, name: str, sorts: set[str]) -> LoggedScore:
    is_higher = is_name_of_a_score(name) or (export.verdicts_are_passes and "number" not in sorts)
    score = export.every_score or export.meaning_of(name) or (HIGHER if is_higher else UNKNOWN)
    return score._replace(is_number=export.averages_numbers and "verdict" not in sorts)


def _sort_of(value: Any) -> str:
    if number_of(value) is not None:
        return "number"
    word = text_of(value).strip().lower()
    return "missing" if word in ("", "nan") else "verdict" if word in VERDICTS else "other"


def is_score(value: Any) -> bool:
    return _sort_of(value) in ("number", "verdict")
