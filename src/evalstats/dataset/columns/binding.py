"""Decides which of a table's columns plays each role."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstats.dataset.columns.finding import Column, ColumnError, candidates, find, named
from evalstats.inputs.table import Table
from evalstats.model.roles import INPUT_NAMES, VAGUE_INPUT_NAMES, Purpose, Role
from evalstats.model.shared_options import SharedOptions

ID = Role(Purpose.ID, "id")
COUNT = Role(Purpose.COUNT, "count")
WEIGHT = Role(Purpose.WEIGHT, "weight")
CLUSTER = Role(Purpose.CLUSTER, "cluster")
STRATUM = Role(Purpose.STRATUM, "average_over", option="average-over")
RUN = Role(Purpose.RUN, "runs")
SYSTEM = Role(Purpose.SYSTEM, "system")
LOGGED_SYSTEM = Role(Purpose.LOGGED_SYSTEM, "system")
SYSTEM_ROLES = (SYSTEM, LOGGED_SYSTEM)
ITEM_INPUT = Role(Purpose.INPUT, "item_input", option="item-input")
WHOLE_ROW = Role(Purpose.WHOLE_ROW, "row")
# The value of --item-input that says that no column is to be taken for the input.
NO_INPUT = "none"


@dataclass(frozen=True)
class Binding:
    columns: dict[Role, Column]
    # The kind's own roles that have a column, here or in the gold file.
    kind_roles: list[Role]
    # Columns that could each be the id, when none was chosen.
    possible_ids: Sequence[str] = ()
    # Whether rows were matched by some text that nobody named as an id. It may be a prompt, so reports give lines.
    is_keyed_by_text: bool = False

    def roles(self, *purposes: Purpose) -> list[Role]:
        return [role for purpose in purposes for role in self.columns if role.purpose is purpose]

    @property
    def id_roles(self) -> list[Role]:
        return self.roles(Purpose.ID, Purpose.KEY) if self.roles(Purpose.ID) else []

    @property
    def id_columns(self) -> list[Column]:
        return [self.columns[role] for role in self.roles(Purpose.ID)]

    @property
    def gold_role(self) -> Role | None:
        return next((role for role in self.kind_roles if role.purpose is Purpose.GOLD), None)

    @property
    def grade_role(self) -> Role | None:
        """That of a person's grade of the reply. In `judge` it is the gold."""
        return next((role for role in self.kind_roles if role.name == "human"), None)

    def with_columns(self, columns: Mapping[Role, Column]) -> "Binding":
        return replace(self, columns={**self.columns, **columns})

    def keyed_by(self, column: str, is_text: bool) -> "Binding":
        """With this column in place of any ids."""
        others = {role: column for role, column in self.columns.items() if role.purpose is not Purpose.ID}
        return replace(self, columns=others | {replace(ID, given=column): Column(column)}, is_keyed_by_text=is_text)


def slice_roles(options: SharedOptions) -> list[Role]:
    return [Role(Purpose.SLICE, "by", name, place=place) for place, name in enumerate(dict.fromkeys(options.by))]


def cost_roles(options: SharedOptions) -> list[Role]:
    return [Role(Purpose.COST, "cost", name, place=place) for place, name in enumerate(dict.fromkeys(options.cost))]


def filter_roles(options: SharedOptions) -> list[Role]:
    return [Role(Purpose.FILTER, "where", name, place=place) for place, name in enumerate(options.filters)]


def _given(options: SharedOptions, *roles: Role) -> list[Role]:
    return [
        replace(role, given=getattr(options, role.name)) for role in roles if getattr(options, role.name) is not None
    ]


def _grouping_roles(options: SharedOptions) -> list[Role]:
    """The roles whose column may be in a gold file instead."""
    return [*slice_roles(options), *_given(options, CLUSTER, STRATUM, WEIGHT), *filter_roles(options)]


def taken_columns(table: Table, options: SharedOptions) -> list[str]:
    """Those that hold something other than answers."""
    roles = [*_grouping_roles(options), *_given(options, COUNT, SYSTEM, RUN), *cost_roles(options)]
    ids = options.id or candidates(ID, table.columns)
    return [*ids, *filter(None, [table.profile.system_column, table.profile.id_scope, *(role.given for role in roles)])]


def possible_columns(roles: Sequence[Role], table: Table) -> list[str]:
    """Those that these roles name, or could be found in."""
    return [name for role in roles for name in ([role.given] if role.given else candidates(role, table.columns))]


def has_columns(roles: Sequence[Role], columns: Collection[str]) -> bool:
    """Whether these could be the columns of the rows; an ambiguity is for a later message."""
    try:
        find(roles, columns, {})
    except ColumnError as error:
        return error.is_ambiguity
    return True


def bind_answers(
    table: Table, own: list[Role], options: SharedOptions, gold: Binding | None, in_sheets: Sequence[Role] = ()
) -> Binding:
    """The roles that are `in_sheets` need no column here."""
    elsewhere = gold.columns if gold else {}
    shared = [role for role in _grouping_roles(options) if role not in elsewhere or _has(table, role)]
    shared += [*_given(options, COUNT, SYSTEM, RUN), *cost_roles(options)]
    if table.profile.system_column:
        shared.append(replace(LOGGED_SYSTEM, given=table.profile.system_column))
    here = [replace(role, required=False) if role in in_sheets else role for role in own if role not in elsewhere]
    here = [role for role in here if role not in in_sheets or role.given is None or _has(table, role)]
    # Gold that doesn't say which file an item is in is joined by the id alone.
    scope = table.profile.id_scope if gold is None or len(gold.roles(Purpose.ID)) > 1 else None
    binding = _bound(table, here, shared, options.id, options, scope)
    return replace(binding, kind_roles=[role for role in own if role in (*binding.columns, *elsewhere, *in_sheets)])


def bind_gold(table: Table, role: Role, options: SharedOptions, scope: str | None) -> Binding:
    """`scope` is the column within which the answers' ids are unique, if they are a folder's."""
    shared = [role for role in _grouping_roles(options) if _has(table, role)]
    # A batch's custom_id is plain id in the file that holds its gold.
    has_the_ids = len(options.id) > 1 or all(named(name, table.columns) for name in options.id)
    has_an_own_id = not has_the_ids and len(candidates(ID, table.columns)) == 1
    scope = scope if scope and named(scope, table.columns) else None
    return _bound(table, [replace(role, required=True)], shared, () if has_an_own_id else options.id, options, scope)


def input_column(table: Table, binding: Binding, options: SharedOptions) -> Column | None:
    """The column by which items are told apart. A log's reader knows which that is, if any."""
    if table.profile.is_log and options.item_input is None:
        return Column(table.profile.item_column) if table.profile.item_column else None
    return shown_input_column(table, binding, options)


def shown_input_column(table: Table, binding: Binding, options: SharedOptions) -> Column | None:
    """The column that holds what the system was given, if this table has one."""
    if options.item_input is not None:
        return None if options.item_input == NO_INPUT else named(options.item_input, table.columns)
    taken = {binding.columns[role].key for role in binding.roles(Purpose.GOLD, Purpose.ANSWER, Purpose.SYSTEM)}
    free = [column for column in table.columns if column not in taken]
    for name in (*INPUT_NAMES, *(VAGUE_INPUT_NAMES if binding.gold_role else ())):
        if found := candidates(replace(ITEM_INPUT, usual_names=(name,)), free):
            return Column(found[0])
    return None


def lasting_input_column(table: Table, binding: Binding, options: SharedOptions) -> Column | None:
    """The same, unless it is a whole prompt, which is edited while the item stays."""
    column = shown_input_column(table, binding, options)
    return None if str(column).casefold() in ("prompt", "messages") and not options.item_input else column


def _has(table: Table, role: Role) -> bool:
    return named(role.given or "", table.columns) is not None


def _bound(
    table: Table, own: list[Role], shared: list[Role], ids: Sequence[str], options: SharedOptions, scope: str | None
) -> Binding:
    possible: list[str] = []
    if not ids and not options.no_id:
        possible = [table.profile.defaults["id"]] if "id" in table.profile.defaults else candidates(ID, table.columns)
        ids = [*filter(None, [scope]), *possible] if len(possible) == 1 else ()
    keys = [replace(ID, given=name, place=place) for place, name in enumerate(ids)]
    columns = _found(own, table.columns, table.profile.defaults) | _found([*keys, *shared], table.columns, {})
    for role in own:
        if role in columns:
            table.require(columns[role].key)
    return Binding(columns, own, () if ids else possible)


def _found(roles: Sequence[Role], columns: Collection[str], defaults: Mapping[str, str]) -> dict[Role, Column]:
    return {role: column for role, column in zip(roles, find(roles, columns, defaults), strict=True) if column}
