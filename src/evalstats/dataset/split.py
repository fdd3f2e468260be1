"""The two halves of a set: dev, to tune on, and test, to open once."""

import hashlib

from evalstats.base.cells import key_of
from evalstats.base.errors import InputError
from evalstats.dataset.columns.batches import Batch
from evalstats.dataset.columns.binding import CLUSTER, Binding
from evalstats.dataset.join.gold_file import NO_ROW
from evalstats.inputs.table import Table
from evalstats.model.roles import Purpose


def half_of(key: str) -> str:
    """Users rely on an item staying in its half, so this must never change.

    >>> [half_of(key) for key in ("q1", "q2", "q3", "q4")]
    ['test', 'dev', 'dev', 'test']
    """
    return "test" if hashlib.sha256(key.encode(errors="replace")).digest()[0] % 2 else "dev"


def is_in_half(batch: Batch, binding: Binding, half: str, table: Table) -> list[bool]:
    """Related items go together, or tuning on one would help the other."""
    if CLUSTER in batch.cells:
        keys, what = list(map(key_of, batch.cells[CLUSTER])), "value for --cluster"
    elif id_roles := binding.roles(Purpose.ID):
        keys, what = batch.ids(id_roles), "id"
    else:
        cause = "--split goes by each item's id, and the rows have none"
        raise InputError(cause, "Name a column that stays with the item, such as its text, with --id.", file=table.name)
    if not all(keys):
        raise table.error(f"the row has no {what}, which --split goes by", "Give it one.", batch.lines[keys.index("")])
    # Gold that no row answered may have no known cluster, and is missing from either half.
    return [key == NO_ROW or half_of(key) == half for key in keys]
