"""The columns of amounts that a row carries beside its answer: its weight and its costs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evalstats.base.arrays import Floats
from evalstats.base.cells import has_no_value, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import ambiguous_separator, amount_in, number_in, number_of, numbers_of
from evalstats.base.wording import quoted
from evalstats.dataset.columns.batches import Batch, each_cell
from evalstats.dataset.columns.binding import WEIGHT
from evalstats.dataset.join.gold_file import NO_GOLD_ROW
from evalstats.inputs.table import Table
from evalstats.model.roles import Role


def weights_in(batch: Batch, table: Table) -> Floats:
    """NaN for a row whose weight would be in the gold file, which lacks the row."""
    numbers = numbers_of(cells := batch.cells[WEIGHT])
    return np.array(numbers if numbers and min(numbers) >= 0 else each_cell(_weight_of, cells, batch.lines, table))


def _weight_of(cell: Any) -> float:
    weight = math.nan if cell == NO_GOLD_ROW else number_of(cell)
    if weight is None or weight < 0:
        cause = f"the weight is {'missing' if is_missing(cell) else quoted(text_of(cell))}"
        raise InputError(cause, "--weight takes a plain number above 0 for each row, or 0 to skip the row.")
    return weight


def costs_in(batch: Batch, roles: Sequence[Role], table: Table) -> Floats:
    """A column for each role, with NaN for a missing cost."""
    columns = []
    for cells in (batch.cells[role] for role in roles):
        numbers = numbers_of(cells)
        columns.append(numbers if numbers and min(numbers) >= 0 else each_cell(_cost_of, cells, batch.lines, table))
    return np.array(columns, dtype=float).T


def _cost_of(cell: Any) -> float:
    cost = math.nan if has_no_value(cell) else number_in(cell)
    if cost is None and not ambiguous_separator(text_of(cell)):
        cost = amount_in(cell)
    if cost is None or cost < 0:
        raise InputError(
            f"the cost is {quoted(text_of(cell))}", "--cost takes a plain number from 0 up, without a unit."
        )
    return cost
