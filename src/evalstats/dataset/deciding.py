"""Opens the inputs, and decides from their heads which column plays each role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalstats.base.errors import InputError, about_file
from evalstats.dataset.columns.binding import Binding, bind_answers, bind_gold, has_columns, taken_columns
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.columns.picking import InputColumns
from evalstats.dataset.encode.rereading import Checksum, checksums_of
from evalstats.dataset.joining import BoundTable, check_order, gold_role, join_on_shared_keys
from evalstats.dataset.reshape.derived import Head
from evalstats.dataset.reshape.gold import as_records
from evalstats.dataset.reshape.shapes import Shaper
from evalstats.dataset.reshape.wide import WIDE_SYSTEM
from evalstats.dataset.review.opening import Sheets
from evalstats.dataset.same_items import refuse_other_tasks
from evalstats.inputs.table import Table
from evalstats.kinds.contract.kind import Detected
from evalstats.kinds.contract.scorer import Scorer
from evalstats.kinds.registry import scorer_of
from evalstats.model.filters import Filter
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Role
from evalstats.model.shared_options import SharedOptions


@dataclass(frozen=True)
class Decision:
    gold: BoundTable | None
    # By the name of each input's system.
    answers: dict[str, BoundTable]
    notes: list[Note]


def _checksums(data: Any, known: Mapping[str, int]) -> list[Checksum]:
    """The rows of a trial are never read again, and a checksum would take a pass over the whole file."""
    return [] if isinstance(data, Head) else checksums_of(data, known)


class OpenInputs:
    """Every input is opened before any is read, since what the ids are can depend on all of them."""

    def __init__(self, inputs: Mapping[str, Any], scorer: Scorer[Any], options: SharedOptions) -> None:
        if options.wide and options.system:
            raise InputError("--wide and --system both say what the systems are", "Give one of them.")
        self.scorer, self._shaper = scorer, Shaper(scorer, options, list(inputs.values()))
        self.detected: list[Detected] = []
        self._decision: Decision | None = None
        self._options_used, self._columns_used = options, 0
        self._gold = None if options.gold_file is None else self._shaper.gold(gold_role(scorer))
        self._answers = {name: self._shaper.answers(data, name) for name, data in inputs.items()}
        known = self._shaper.checksums
        gold_checksums = [checksum for data in options.gold_files for checksum in _checksums(data, known)]
        self.checksums = {name: [*_checksums(data, known), *gold_checksums] for name, data in inputs.items()}
        if self._gold and scorer.reading.rows_may_be_records:
            self._gold, self._answers = as_records(self._gold, self._answers, scorer.roles(InputColumns(())), options)
        own = {column: value for table in self._answers.values() for column, value in table.profile.where.items()}
        kept = [Filter(column, "=", value) for column, value in own.items() if column not in options.filters]
        system = WIDE_SYSTEM if options.wide else options.system
        self.options = replace(self._shaper.options, system=system, where=(*options.where, *kept))
        self.sheets = Sheets(options, self._tables())
        takes_sampling = getattr(scorer.kind, "sampling", "") is None and not scorer.reading.gold_grades_replies
        if takes_sampling and self.sheets.has_drawn_grades and not options.no_detect:
            self.apply([Detected("sampling", "random", "The sheet has people's grades of drawn rows")])

    def apply(self, detected: Sequence[Detected]) -> None:
        if not detected:
            return
        self.detected += detected
        shared = {found.option: found.value for found in detected if found.option in vars(self.options)}
        self.options = replace(self.options, **shared)
        for found in (found for found in detected if found.option not in shared):
            try:
                self.scorer = scorer_of(replace(self.scorer.kind, **{found.option: found.value}))
            except InputError as error:
                cause = f"{found.because[0].lower()}{found.because[1:]}, and {error.cause}"
                raise InputError(cause, f"{error.remedy} To do without it, give --no-detect.") from None

    @property
    def is_one_input(self) -> bool:
        return len(self._answers) == 1

    @property
    def declares_groups(self) -> bool:
        return all(table.profile.declared for table in self._answers.values())

    @property
    def known_columns(self) -> int:
        return sum(len(table.columns) for table in self._tables())

    def _tables(self) -> list[Table]:
        return [*filter(None, [self._gold]), *self._answers.values()]

    def decided(self) -> Decision:
        """Deciding can take a pass over the rows, so it is done again only if the options or the columns changed."""
        if self._decision is None or self._options_used is not self.options or self._columns_used < self.known_columns:
            self._options_used, self._columns_used = self.options, self.known_columns
            self._decision = self._decide()
        return self._decision

    def _decide(self) -> Decision:
        try:
            sides = self._bound()
        except ColumnError:
            # In JSON a key may first appear far down.
            for table in self._tables():
                table.find_late_columns()
            sides = self._bound(gives_hints=True)
        options, start, notes = self.options, int(self._gold is not None), list[Note]()
        is_paired = len(self._answers) > 1 and not options.unpaired
        if is_paired and not options.id:
            refuse_other_tasks(sides[start:])
        if (self._gold or is_paired) and not (options.id or options.no_id):
            sides, notes = join_on_shared_keys(sides)
        notes += check_order(sides[0] if start else None, sides[start:], options)
        return Decision(sides[0] if start else None, dict(zip(self._answers, sides[start:], strict=True)), notes)

    def _bound(self, gives_hints: bool = False) -> Sequence[BoundTable]:
        """Any gold file, and then the answers."""
        sides, gold = [], None
        if self._gold:
            scope = next(iter(self._answers.values())).profile.id_scope
            with about_file(self._gold.name):
                gold = bind_gold(self._gold, gold_role(self.scorer), self.options, scope)
            sides.append(BoundTable(self._gold, gold))
        return [*sides, *(self._with_binding(table, gold, gives_hints) for table in self._answers.values())]

    def _with_binding(self, table: Table, gold: Binding | None, gives_hints: bool) -> BoundTable:
        options, roles = self.options, list[Role]()
        with about_file(table.name):
            try:
                roles = self.scorer.roles(InputColumns(table.columns, table, taken_columns(table, options)))
                in_sheets = list(filter(self.sheets.can_give, roles))
                return BoundTable(table, bind_answers(table, roles, options, gold, in_sheets))
            except ColumnError as error:
                if gives_hints and not error.is_ambiguity and not options.wide:
                    here = [role for role in roles if not (gold and role in gold.columns)]
                    error.table, error.roles = table, [role for role in here if not has_columns([role], table.columns)]
                    error.remedy += f" {note.message}" if (note := table.notes.get(Code.BROKEN_PLUGIN.key)) else ""
                raise

    def refuse_unused_options(self) -> None:
        for option, form in (("sheet", "a workbook"), ("rows", "a JSON object with lists inside")):
            if getattr(self.options, option) is not None and option not in self._shaper.used_options:
                raise InputError(f"--{option} was given, but no input is {form}", "Leave it out.")
