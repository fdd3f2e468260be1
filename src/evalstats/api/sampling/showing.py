"""The sheet for the drawn items: which columns graders see, and the answers that they are offered."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from evalstats.api.sampling.drawing import Drawing, Population, Replies, shuffle_key
from evalstats.base.cells import is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.hiding import Hider, is_credential
from evalstats.base.names import OF_RUN, has_word, is_named_as_id, is_named_as_output
from evalstats.base.numbers import number_in
from evalstats.base.wording import in_natural_order
from evalstats.dataset.columns.batches import ID_SEPARATOR, batches_of, id_texts
from evalstats.dataset.columns.binding import WHOLE_ROW, lasting_input_column
from evalstats.dataset.columns.finding import Column, find
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.sheets.blind import Blinder, could_sway, is_metadata, is_of_the_item, may_be_the_reply
from evalstats.dataset.sheets.entries import DRAWN, GOLD, HUMAN, id_in_sheets, own_columns
from evalstats.dataset.sheets.seen import is_another_reply
from evalstats.inputs.table import Row
from evalstats.model.roles import Purpose, Role
from evalstats.render.grading_sheet import BlankSheet, Line, cell_text, rows_in

_MOST_CHOICES, _LONGEST_CHOICE = 30, 40
_ROWS_SEEN = 2000


class SheetMaker:
    def __init__(self, population: Population, drawing: Drawing) -> None:
        self._population, self._drawing, self._options = population, drawing, population.options
        self._stream, self._hider = population.stream, Hider(population.options.hide)
        judge = None if population.judge is None else str(population.judge)
        self._blinder = Blinder(judge, hides_instructions=len(population.systems) > 1)
        self._rows = [self._drawn_rows(system) for system in population.systems]
        wanted = self._wanted_columns()
        self._shown = [column for column in wanted if not self._is_hidden(column)]
        self._hidden = [str(column) for column in wanted if column not in self._shown]

    @property
    def hidden(self) -> list[str]:
        """The columns, and once the sheet is made the paths inside cells, that graders don't get."""
        return [*self._hidden, *self._blinder.hidden]

    def sheet(self) -> BlankSheet:
        if len(self._rows) > 1 and not any(self._differs_by_system(column) for column in self._shown):
            cause = "no column that graders would see differs between the systems, so there is no reply to grade"
            raise InputError(cause, "Name the item's and the reply's columns with --show.")
        lines = [
            Line(item.split(ID_SEPARATOR), cells, draw.cell(id_in_sheets(item.split(ID_SEPARATOR)[-1])))
            for item, draw in self._drawing.items.items()
            for cells in self._replies_to(item)
        ]
        name, answer = Path(self._options.output).with_suffix(".csv").name, HUMAN if self._population.judge else GOLD
        return BlankSheet(name, self._id_names, list(map(_heading_of, self._shown)), answer, self._choices(), lines)

    def _drawn_rows(self, system: Replies) -> dict[str, Row]:
        rows = [row for row, item in enumerate(system.ids) if item in self._drawing.items]
        found = system.run.rereader.rows(system.run.origin_rows(np.array(rows, dtype=np.int64)))
        return {system.ids[row]: own.whole or {} for row, own in zip(rows, found, strict=True)}

    def _replies_to(self, item: str) -> list[list[Any]]:
        """Each different reply that has no grade yet, in an order that says nothing of whose it is."""
        systems = zip(self._rows, self._done_items, strict=True)
        replies = [self._cells(rows[item]) for rows, done in systems if item not in done]
        distinct: list[list[Any]] = []
        for cells in sorted(replies, key=lambda cells: shuffle_key(text_of(cells), item)):
            if all(self._are_different(cells, other) for other in distinct):
                distinct.append(cells)
        return distinct

    def _are_different(self, cells: list[Any], others: list[Any]) -> bool:
        return any(is_another_reply("", cell, other, Hider()) for cell, other in zip(cells, others, strict=True))

    @cached_property
    def _done_items(self) -> list[set[str]]:
        return [set(compress(system.ids, system.is_done)) for system in self._population.systems]

    def _cells(self, row: Row) -> list[Any]:
        cells = [column.value_in(row.get(column.key)) for column in self._shown]
        if self._options.show_judge:
            return cells
        return [self._blinder.cell(cell, str(column)) for column, cell in zip(self._shown, cells, strict=True)]

    @property
    def _id_names(self) -> list[str]:
        """An id that was found by itself is called id, under which name the other commands find it again."""
        names = list(map(str, self._stream.binding.id_columns))
        return names if self._options.id else [*names[:-1], "id"]

    def _wanted_columns(self) -> list[Column]:
        table, options = self._stream.table, self._options
        picker = InputColumns(table.columns, table)
        roles = [Role(Purpose.ANSWER, "show", name) for pick in options.show for name in picker.in_file_order(pick)]
        wanted = [*filter(None, find(roles, table.columns, {}))] or [Column(key) for key in table.columns]
        wanted += [self._population.judge] if options.show_judge and self._population.judge else []
        return [column for column in dict.fromkeys(wanted) if column not in self._stream.binding.id_columns]

    def _values(self, column: Column) -> list[list[Any]]:
        """For each system, its cells in the drawn rows."""
        return [[column.value_in(rows[item].get(column.key)) for item in self._drawing.items] for rows in self._rows]

    def _differs_by_system(self, column: Column) -> bool:
        return len(set(map(text_of, self._values(column)))) > 1

    def _is_hidden(self, column: Column) -> bool:
        name, options, judge = str(column), self._options, self._population.judge
        first = column.value_in((self._stream.table.first_row() or {}).get(column.key))
        if self._hider.pattern_for(name) or is_credential(column.path or column.key, first):
            return True
        if name.strip().casefold() in (HUMAN, *(own.casefold() for own in self._id_names)):
            return True
        if name in options.show or options.show_judge:
            return False
        values = self._values(column)
        if len(values) > 1 and self._names_the_system(column, values):
            return True
        if judge is not None and column in (judge, Column(judge.key)):
            return True
        is_unknown = not options.show and self._known_columns is not None and name not in self._known_columns
        return is_unknown or could_sway(name, [cell for cells in values for cell in cells])

    @cached_property
    def _known_columns(self) -> set[str] | None:
        """Where the item and the reply go by usual names, any other column could be the judge's or the scorer's."""
        table = self._stream.table
        if table.profile.is_log and {"input", "pred"} <= table.columns.keys():
            return {"input", "gold", "pred"}
        items, replies = ({*filter(fits, table.columns)} for fits in (is_of_the_item, may_be_the_reply))
        if self._population.judge is None or not (items and replies):
            return None
        return {*items, *replies, *([] if self._population.is_by_judge else [self._options.stratify or ""])}

    def _names_the_system(self, column: Column, values: Sequence[Sequence[Any]]) -> bool:
        name = str(column)
        if may_be_the_reply(name):
            return False
        texts = [set(map(text_of, cells)) for cells in values]
        is_a_setting = all(len(own) == 1 for own in texts) and len(values[0]) > 1 and not is_missing(values[0][0])
        # Beside the question, a prompt adds only the system's own template.
        question = lasting_input_column(self._stream.table, self._stream.binding, self._stream.options)
        is_a_template = "prompt" in name.casefold() and question not in (None, column)
        is_of_run = is_named_as_id(name) or has_word(name, OF_RUN) or is_metadata(name)
        return self._differs_by_system(column) and (is_a_setting or is_a_template or is_of_run)

    def _choices(self) -> list[str]:
        if self._options.labels:
            return list(self._options.labels)
        if self._population.judge:
            read_as, grades = self._population.grades
            return ["pass", "fail"] if read_as == "verdict" else _as_choices(filter(None, grades))
        column = next((column for column in self._shown if is_named_as_output(str(column))), None)
        rows = (row for _, row in islice(self._stream.table.rows(), _ROWS_SEEN))
        cells = [column.value_in(row.get(column.key)) for row in chain(rows, self._rows[-1].values())] if column else []
        answers = [text_of(cell).strip() for cell in cells if not isinstance(cell, list | dict)]
        # Labels recur, and free answers don't.
        return _as_choices(answers) if 2 * len(set(answers)) <= len(answers) - len(self._rows[-1]) else []

    def refuse_to_overwrite(self, path: Path) -> None:
        """Unless it is an earlier draw from the same rows, in which no cell was edited."""
        old = rows_in(path)
        if old == [] or (old and self._is_unedited(*old)):
            return
        cause = "it is there already, and may hold grades or other work"
        raise InputError(cause, "Name another file, or remove this one.", file=str(path))

    def _is_unedited(self, header: list[str], *rows: list[str]) -> bool:
        names, own = [*map(cell_text, [*self._id_names, *map(_heading_of, self._shown)])], own_columns(header)
        if header[: len(names)] != names or not set(header[len(names) :]) <= set(own.values()):
            return False
        filled_in = [place for place, name in enumerate(header) if place >= len(names) and name != DRAWN]
        if any(len(row) != len(header) or any(row[place] for place in filled_in) for row in rows):
            return False
        size = len(self._id_names)
        written = {(ID_SEPARATOR.join(id_texts(row[:size])), *row[size : len(names)]) for row in rows}
        return written <= set(self._written_rows_of({texts[0] for texts in written}))

    def _written_rows_of(self, items: Collection[str]) -> Iterator[tuple[str, ...]]:
        """An earlier draw may have had another --where."""
        for stream in self._population.dataset.todays_streams:
            for batch in batches_of(stream.table, stream.binding, with_rows=True):
                for item, row in zip(batch.ids(stream.binding.id_roles), batch.cells[WHOLE_ROW], strict=True):
                    if item in items:
                        yield item, *map(cell_text, self._cells(self._hider.cell(row)))


def _heading_of(column: Column) -> str:
    """The file's own gold or tags must not pass for a grader's."""
    return f"{column} (in the file)" if own_columns([str(column)]) else str(column)


def _as_choices(answers: Iterable[str]) -> list[str]:
    """In order, if there are few enough for a key each. A judge's fractions are no levels of a scale."""
    distinct = set(answers) - {""}
    is_fit = all(len(answer) <= _LONGEST_CHOICE and not (number_in(answer) or 0) % 1 for answer in distinct)
    return in_natural_order(distinct) if is_fit and len(distinct) <= _MOST_CHOICES else []
