"""Which columns describe the items, which describe the answers, and which are no lead at all."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, SystemItems
from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import SCALARS, VERDICTS, container_in, has_no_value
from evalstats.base.dates import moment_in
from evalstats.base.names import OF_ITEM, OF_SCORE, has_word, is_named_as_answer, is_named_as_id
from evalstats.base.numbers import numbers_of, verdict_or_number
from evalstats.dataset.columns.codes import Codebook
from evalstats.dataset.columns.filters import amount_of, comparable
from evalstats.dataset.columns.finding import Column
from evalstats.inputs.table import Row
from evalstats.model.filters import Filter, filter_in
from evalstats.model.roles import Gathered, Purpose
from evalstats.stats.subgroups import ranked

# A longer value is a text to look into, and no name of a category.
LONGEST_CATEGORY = 60
_CELLS_SEEN, _STRAYS = 500, 3
_ROWS_SEEN, _DEEPEST, _TURNS = 2_000, 4, 2


@dataclass(frozen=True, eq=False)
class Values:
    """One column's cells, read as categories, numbers, dates or text."""

    column: Column
    cells: list[Any]
    # Whether spellings that differ only in case or punctuation are one value, as labels are.
    is_label: bool = False

    @cached_property
    def coded(self) -> tuple[list[str], Ints]:
        """The distinct values as --where compares them, and each cell's place among them."""
        types, raw, book = set(map(type, self.cells)), Codebook(), Codebook()
        # As dict keys True and 1 are one.
        cells = self.cells if types <= SCALARS and not (bool in types and types & {int, float}) else None
        codes = np.fromiter(map(raw.__getitem__, cells or map(comparable, self.cells)), np.int64, len(self.cells))
        merged = np.array([book[comparable(cell)] for cell in raw])
        return list(map(str, book)), merged[codes]

    @cached_property
    def distinct(self) -> int:
        return len(self.coded[0]) if self.numbers is None else len(np.unique(self.numbers))

    def _all(self, read: Callable[[str], float | None]) -> Floats | None:
        """None unless all can be read but for a few words, such as "unknown", which a != can leave out."""
        texts, codes = self.coded
        values, strays = [], 0
        for text in texts:
            values.append(read(text))
            if values[-1] is None and not has_no_value(text):
                strays += 1
                if strays > min(_STRAYS, len(texts) / 5) or "=" in text:
                    return None
        found = np.array(values, dtype=float)
        return None if np.isnan(found).all() else found[codes]

    def unread(self, read: Floats) -> list[str]:
        """The values of the cells that are NaN in `read`."""
        gaps = np.isnan(read)
        return sorted(self.coded[0][code] for code in np.unique(self.coded[1][gaps]).tolist()) if gaps.any() else []

    def _may_all_be(self, read: Callable[[str], float | None]) -> bool:
        """A quick no for most columns."""
        seen = self._seen[:20]
        return not seen or any(read(comparable(cell)) is not None or has_no_value(cell) for cell in seen)

    @cached_property
    def numbers(self) -> Floats | None:
        if plain := numbers_of(self.cells):
            return np.array(plain)
        return self._all(amount_of) if self._may_all_be(amount_of) else None

    @cached_property
    def seconds(self) -> Floats | None:
        """Of dates that are written as text, from the start of the calendar."""

        def read(text: str) -> float | None:
            moment = moment_in(text) if sum(map(str.isdigit, text[:LONGEST_CATEGORY])) >= 4 else None
            return (moment - datetime.min).total_seconds() if moment else None

        return self._all(read) if self.numbers is None and self._may_all_be(read) else None

    @cached_property
    def verdicts(self) -> Floats | None:
        is_few = (self.numbers is None and not self.is_text) or (self.numbers is not None and self.distinct <= 3)
        return self._all(lambda text: VERDICTS.get(text.lower())) if is_few else None

    @cached_property
    def _seen(self) -> list[Any]:
        present = [cell for cell in self.cells if cell]
        return present[:: len(present) // _CELLS_SEEN + 1]

    @cached_property
    def holds_lists(self) -> bool:
        return any(isinstance(container_in(cell), list) for cell in self._seen)

    @cached_property
    def is_text(self) -> bool:
        """Whether it is to be searched for words, as opposed to codes and short names."""
        if self.holds_lists:
            return True
        texts = [cell for cell in self._seen if isinstance(cell, str)]
        if not any(" " in text or not text.isascii() for text in texts) or self.numbers is not None:
            return False
        is_varied = 5 * len({cell for cell in self.cells if isinstance(cell, str)}) > min(len(self.cells), 150)
        return (is_varied or max(map(len, texts)) > LONGEST_CATEGORY) and self.seconds is None


@dataclass
class SortedColumns:
    # With a cell for each item.
    of_items: list[Values] = field(default_factory=list)
    of_answers: list[Column] = field(default_factory=list)
    restating: list[str] = field(default_factory=list)
    unsearched: int = 0
    # Those of the items that another system lacks, or holds a little differently.
    uneven: set[str] = field(default_factory=set)


def cells_of(rows: Sequence[Row], column: Column) -> list[Any]:
    cells = [row.get(column.key) for row in rows]
    return list(map(column.at_path, cells)) if column.path else cells


def sorted_columns(aligned: AlignedRows, item_scores: Sequence[Floats]) -> SortedColumns:
    """`item_scores` are the items' scores, with NaN for none."""
    last, found = aligned.systems[-1], SortedColumns()
    rows, taken = aligned.of_items([system.rows for system in aligned.systems]), _taken(aligned)
    answers = {str(column) for column in last.columns(Purpose.ANSWER).values()}
    gold = [str(column) for column in last.columns(Purpose.GOLD).values()]
    columns = [column for column in _columns_in(rows, answers) if str(column) not in taken and _works_in_where(column)]
    columns = [column for column in columns if str(column) in gold or not _is_of_a_wide_system(str(column), aligned)]
    found.unsearched = max(len(columns) - limits.SEARCHED_COLUMNS, 0)
    has_labels = bool(aligned.context.ledger.card.labels_in_matrix)
    for column in columns[: limits.SEARCHED_COLUMNS]:
        name = str(column)
        values = Values(column, cells_of(rows, column), has_labels and name in gold)
        if name in answers:
            # Without gold it is the score itself, and a label is in the matrix already.
            if gold and any(_is_prose(system, column) for system in aligned.systems):
                found.of_answers.append(column)
            continue
        if _is_id(values, last):
            continue
        if any(name == cells or name.startswith(f"{cells}.") for cells in gold):
            found.of_items.append(values)
            continue
        sameness, is_logged_score = _sameness(values, aligned), name in last.stream.table.profile.scores
        is_the_items = sameness == "same" and aligned.is_paired
        holds_an_answer = any(answer.startswith((f"{name}.", f"{name}[")) for answer in answers)
        if not is_the_items and any(_restates(values, item_score, is_logged_score) for item_score in item_scores):
            found.restating.append(name)
        elif (
            holds_an_answer
            or sameness == "different"
            or (not sameness and (is_logged_score or is_named_as_answer(name)))
        ):
            found.of_answers.append(column)
        else:
            found.of_items.append(values)
            is_everywhere = all(column.key in system.stream.table.columns for system in aligned.systems)
            if sameness == "near" or not is_everywhere:
                found.uneven.add(name)
    return found


def _taken(aligned: AlignedRows) -> set[str]:
    """The columns that say whose a row is, or how much it counts; and the several that make up one cell."""
    last = aligned.systems[-1]
    columns = last.columns(Purpose.SYSTEM, Purpose.LOGGED_SYSTEM, Purpose.COUNT, Purpose.WEIGHT, Purpose.RUN)
    taken = set(map(str, columns.values()))
    taken |= {name for cells in last.cells.values() for cell in cells if isinstance(cell, Gathered) for name in cell}
    if gathering := last.stream.scorer.gathering(last.stream.table.columns):
        taken |= {role.given or role.name for role in gathering.name_and_value}
    return taken


def _is_of_a_wide_system(name: str, aligned: AlignedRows) -> bool:
    """Beside --wide columns such as old and new stand others such as output_old, and those of systems not picked."""
    if aligned.systems[-1].stream.table.profile.copies == 1:
        return False
    systems = [system.run.name for system in aligned.systems]
    first_word = re.match(r"[^\W_]+[\W_]", systems[0])
    start = first_word[0] if first_word and all(system.startswith(first_word[0]) for system in systems) else ""
    is_alike = bool(start) and name.startswith(start)
    return is_alike or any(
        re.search(rf"(?<![^\W_]){re.escape(system.removeprefix(start))}(?![^\W_])", name) for system in systems
    )


def _columns_in(rows: Sequence[Row], unopened: set[str]) -> list[Column]:
    """Those that the most rows have come first. What is inside a cell is known from a sample."""
    counts = Counter({Column(key): count for key, count in Counter(chain.from_iterable(rows)).items()})
    step, objects = len(rows) // _ROWS_SEEN + 1, set[str]()
    for row in rows[::step]:
        for key, cell in row.items():
            if container_in(cell) is None:
                continue
            paths = set(_paths_in(cell, key, unopened))
            counts.update({Column(key, path.removeprefix(f"{key}.")): step for path in paths - {key}})
            objects |= {key} if key not in paths else set()
    kept = [column for column in counts if column.path or column.key not in objects]
    return sorted(
        kept, key=lambda column: (-round(min(counts[column] / len(rows), 1), 1), bool(column.path), str(column))
    )


def _paths_in(cell: Any, path: str, unopened: set[str], depth: int = 0) -> Iterator[str]:
    held = None if path in unopened or depth == _DEEPEST else container_in(cell)
    if isinstance(held, dict):
        for key, item in held.items():
            yield from _paths_in(item, f"{path}.{key}", unopened, depth + 1)
        return
    yield path
    for place, entry in enumerate(held or ()):
        for key, item in entry.items() if isinstance(entry, dict) else ():
            if not isinstance(item, str) and verdict_or_number(item) is not None:
                yield f"{path}.*.{key}"
            elif key == "content" and place < _TURNS:
                yield f"{path}.{place}.content"


def _works_in_where(column: Column) -> bool:
    filters = (Filter(str(column), operator, "1") for operator in ("=", "<=", "~"))
    return all(filter_in(str(condition)) == condition for condition in filters)


def _is_prose(system: SystemItems, column: Column) -> bool:
    values = Values(column, cells_of(system.rows, column))
    return values.is_text and not values.holds_lists


def _is_id(values: Values, system: SystemItems) -> bool:
    if not (is_named_as_id(str(values.column)) or values.column in system.columns(Purpose.ID).values()):
        return False
    # A question can be its own id, and a user's id is a category.
    return 2 * values.distinct > len(values.cells) and not values.is_text


def _correlation(first: Floats, second: Floats) -> float:
    return abs(float(np.corrcoef(first, second)[0, 1])) if np.ptp(first) and np.ptp(second) else 0.0


def _ranks(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    both = ~np.isnan(first + second)
    ones = np.ones(both.sum())
    return (ranked(first[both], ones), ranked(second[both], ones)) if both.any() else (np.zeros(1), np.zeros(1))


def _restates(values: Values, item_scores: Floats, is_logged_score: bool) -> bool:
    """A cause can tell right from wrong without fail too, so a column must also look like a score."""
    is_named = is_logged_score or has_word(str(values.column), OF_SCORE)
    numbers = values.numbers if values.verdicts is None else values.verdicts
    if numbers is None:
        if not is_named or values.is_text or values.distinct > 20:
            return False
        # Each value stands for the mean score of its items.
        codes, is_scored = values.coded[1], ~np.isnan(item_scores)
        numbers = (np.bincount(codes, np.nan_to_num(item_scores)) / np.maximum(np.bincount(codes, is_scored), 1))[codes]
    # A look at some of the items rules out nearly every column.
    step = len(item_scores) // _ROWS_SEEN + 1
    if step > 1 and 0 < _correlation(*_ranks(numbers[::step], item_scores[::step])) < 0.2:
        return False
    own, scores = _ranks(numbers, item_scores)
    correlation, fewest = _correlation(own, scores), min(len(np.unique(own)), len(np.unique(scores)))
    if fewest > 2 or values.verdicts is not None:
        return correlation > 0.98 or (is_named and fewest == 2 and _is_threshold(own, scores, correlation))
    return is_named and _is_threshold(own, scores, correlation)


def _is_threshold(own: Floats, scores: Floats, correlation: float) -> bool:
    """Whether they go together as closely as their ties allow."""
    most = max(_correlation(np.sort(own), np.sort(scores)[::sign]) for sign in (1, -1))
    return correlation > max(0.98 * most, 0.5)


def _sameness(values: Values, aligned: AlignedRows) -> Literal["same", "near", "different"] | None:
    """How an item's cell in its other rows, of the first system or of other attempts, compares. None without any."""
    column, system = values.column, aligned.systems[0]
    is_other_row = (aligned.holder[system.items] > 0) | (aligned.row[system.items] != np.arange(len(system.run)))
    are_copies = system.stream.table.profile.copies > 1 or system.run.continues is not None
    if are_copies or not is_other_row.any() or column.key not in system.stream.table.columns:
        return None
    own = cells_of([system.rows[row] for row in np.flatnonzero(is_other_row).tolist()], column)
    items = system.items[is_other_row]
    codes = Values(column, own + [values.cells[item] for item in items.tolist()]).coded[1].reshape(2, -1)
    if (codes[0] == codes[1]).all():
        return "same"
    # An edited prompt is still the item's, and so are its tokens, which move with it. What attempts differ in is not.
    if len(np.unique(codes[0] * aligned.size + items)) > len(np.unique(items)) or not aligned.is_paired:
        return "different"
    if has_word(str(column), OF_ITEM):
        return "near"
    if values.numbers is None or is_named_as_answer(str(column)) or (numbers := Values(column, own).numbers) is None:
        return "different"
    return "near" if _correlation(*_ranks(numbers, values.numbers[items])) > 0.95 else "different"
