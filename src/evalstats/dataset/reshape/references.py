"""Several gold files as one, whose gold is the list of what each has."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalstats.base.errors import about_file
from evalstats.base.wording import counted, listed, quoted
from evalstats.dataset.columns.batches import batches_of, shown_id
from evalstats.dataset.columns.binding import bind_gold
from evalstats.dataset.reshape.derived import DerivedTable, free_name
from evalstats.inputs.table import RowBlock, Table
from evalstats.model.roles import Role
from evalstats.model.shared_options import SharedOptions


class ReferencesTable(DerivedTable):
    """It has the rows and the other columns of the first."""

    def __init__(self, tables: Sequence[Table], role: Role, options: SharedOptions) -> None:
        super().__init__(tables[0])
        (ids, self._golds), *others = (_gold_in(table, role, options) for table in tables)
        for table, (own_ids, golds) in zip(tables[1:], others, strict=True):
            if len(golds) != len(self._golds):
                cause = f"it has {counted(len(golds), 'item')} and {self.name} has {len(self._golds):,}"
                raise table.error(cause, "Each gold file needs the same items.")
            if ids and own_ids:
                by_id = dict(zip(own_ids, golds, strict=True))
                for item in (text for text in ids if text not in by_id):
                    raise table.error(
                        f"it lacks the id {quoted(shown_id(item))}", "Each gold file needs the same items."
                    )
                golds = [by_id[item] for item in ids]
            self._golds = [[*first, *more] for first, more in zip(self._golds, golds, strict=True)]
        self.name, self.key = listed([table.name for table in tables]), role.given or free_name("references", self)
        self.columns[self.key], self.profile = None, self.profile.with_default(role.name, self.key)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        return self.blocks_with(keys, {self.key: self._golds})


def _gold_in(table: Table, role: Role, options: SharedOptions) -> tuple[list[str], list[list[Any]]]:
    with about_file(table.name):
        binding = bind_gold(table, role, options, None)
    ids, golds = list[str](), list[list[Any]]()
    for batch in batches_of(table, binding):
        ids += batch.ids(binding.id_roles) if binding.id_roles else ()
        golds += (cell if isinstance(cell, list) else [cell] for cell in batch.cells[role])
    return ids, golds
