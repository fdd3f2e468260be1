"""The reshaping stage: whatever shape an input has, it leaves here with a row for each answer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evalstats.base.errors import InputError, about_file
from evalstats.dataset.columns.binding import has_columns, taken_columns
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.reshape.derived import ComputedTable, Head, HeadTable, with_logged_costs
from evalstats.dataset.reshape.gathered import Gatherer
from evalstats.dataset.reshape.gold import ReferencesTable
from evalstats.dataset.reshape.keyed import KeyedTable, Wanted
from evalstats.dataset.reshape.pooled import pooled_table
from evalstats.dataset.reshape.wide import WideTable
from evalstats.dataset.sheets.entries import HUMAN
from evalstats.dataset.slices import with_slicings
from evalstats.inputs.detect import open_table
from evalstats.inputs.folder import is_folder, text_files
from evalstats.inputs.json_document import Entries, refuse_totals
from evalstats.inputs.plain_text import from_files
from evalstats.inputs.table import Request, Table
from evalstats.kinds.contract.scorer import Scorer
from evalstats.model.roles import Purpose, Role
from evalstats.model.shared_options import SharedOptions


class Shaper:
    def __init__(self, scorer: Scorer[Any], options: SharedOptions, inputs: Sequence[Any] = ()) -> None:
        self._scorer, self._options = scorer, options
        self._inputs = [*inputs, *options.inputs()]
        # Which of --sheet and --rows an input had a use for.
        self.used_options: set[str] = set()
        self.checksums: dict[str, int] = {}
        self._tables: list[Table] = []

    @property
    def options(self) -> SharedOptions:
        """With what --by means in the inputs that have been opened."""
        return with_slicings(self._options, self._tables)

    def gold(self, role: Role) -> Table:
        if self._options.gold_files[1:] and not self._scorer.kind.takes_several_gold_files:
            raise InputError("this command takes one --gold-file", "Put all gold in one.")
        gatherer = Gatherer(self._scorer, self._options, is_gold_file=True)
        fits = gatherer.fitting(lambda names: has_columns([role], names))
        table, *others = (self._opened(data, "gold", fits, role) for data in self._options.gold_files)
        table = ReferencesTable([table, *others], role, self.options) if others else table
        return Gatherer(self._scorer, self.options, is_gold_file=True).gathered(table)

    def answers(self, data: Any, name: str) -> Table:
        fits = Gatherer(self._scorer, self._options, is_gold_file=False).fitting(self._fits)
        table = self._opened(data, name, fits, self._bare_role())
        scorer, options = self._scorer, self.options
        table = Gatherer(scorer, options, is_gold_file=False).gathered(table)
        if scorer.reading.functions:
            table = ComputedTable(table, scorer.reading.functions, options.filters)
        if options.wide:
            with about_file(table.name):
                roles = scorer.roles(InputColumns(table.columns, table))
                table = WideTable(table, options.wide, roles, taken_columns(table, options))
        return table

    def _opened(self, data: Any, name: str, fits: Callable[[Sequence[str]], bool], bare_role: Role | None) -> Table:
        scorer, options = self._scorer, self._options
        wanted = Wanted(fits, bare_role, scorer.reading.cells_may_be_objects, options.repeats)
        request = Request(
            fits,
            sheet=options.sheet,
            rows=options.rows,
            used=self.used_options,
            checksums=self.checksums,
            is_keyed=wanted.is_keyed,
            keeps_nulls=scorer.reading.keeps_nulls,
            reads_rankings=scorer.reading.reads_rankings,
            bare_column=bare_role.name if bare_role and bare_role.given is None and fits([bare_role.name]) else None,
        )

        def open_one(data: Any) -> Table:
            table = with_logged_costs(open_table(data, name, request), options.cost)
            return KeyedTable(table, wanted) if isinstance(table, Entries) else table

        if isinstance(data, Head) and data.table:
            table = data.table
            self.used_options |= {"rows", "sheet"}
        elif not is_folder(data):
            table = refuse_totals(open_one(data))
        elif request.bare_column and (files := text_files(data, self._inputs)):
            table = from_files(Path(data), files, request.bare_column)
        else:
            table = pooled_table(data, open_one, fits, options)
        self._tables.append(HeadTable(table) if isinstance(data, Head) else table)
        return self._tables[-1]

    def _bare_role(self) -> Role | None:
        try:
            answers = [role for role in self._scorer.roles(InputColumns(())) if role.purpose is Purpose.ANSWER]
        except ColumnError:
            return None
        return answers[0] if len(answers) == 1 and not self._scorer.reading.functions else None

    def _fits(self, names: Sequence[str]) -> bool:
        options, columns = self._options, InputColumns(names)
        try:
            roles = self._scorer.roles(columns)
            if options.wide:
                roles = [role for role in roles if role.purpose is not Purpose.ANSWER]
                roles += [Role(Purpose.ANSWER, "wide", name) for pick in options.wide for name in columns.picked(pick)]
        except ColumnError as error:
            return error.is_ambiguity
        if options.gold_file is not None or options.review:
            roles = [role for role in roles if role.purpose is not Purpose.GOLD and role.name != HUMAN]
        return has_columns(roles, names)
