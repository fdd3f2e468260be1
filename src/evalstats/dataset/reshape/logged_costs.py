"""A log's cost, tokens and time under the same three names, whatever its harness calls them."""

from collections.abc import Iterator, Sequence

from evalstats.base.numbers import number_of
from evalstats.base.paths import value_at
from evalstats.dataset.columns.finding import named
from evalstats.dataset.reshape.derived import DerivedTable
from evalstats.inputs.table import SPENT_BEFORE_ERROR, WHOLE_ROW, Row, RowBlock, Table

# Anthropic counts these apart from input_tokens, and leaves them out where nothing was cached.
_CACHED_TOKENS = ("result.message.usage.cache_read_input_tokens", "result.message.usage.cache_creation_input_tokens")
# The first that a row has is taken. Paths joined by + are added up, and model_usage has an entry for each model.
_PATHS = {
    "cost": ("agent_cost", "agent_result.cost_usd", "model_usage.*.total_cost", "metrics.cost", "tokenCost"),
    "tokens": (
        "model_usage.*.total_tokens",
        "response.tokenUsage.total",
        "response.body.usage.total_tokens",
        "+".join(["result.message.usage.input_tokens", "result.message.usage.output_tokens", *_CACHED_TOKENS]),
        "agent_result.n_input_tokens+agent_result.n_output_tokens",
        "metrics.input_tokens+metrics.output_tokens",
    ),
    "seconds": ("total_time", "latencyMs", "task_duration", "completionTime", "duration", "time"),
}
_PER_UNIT = {"latencyMs": 1000}


def with_logged_costs(table: Table, wanted: Sequence[str]) -> Table:
    if not wanted or not table.profile.is_log:
        return table
    table.find_late_columns()
    names = [name for name in wanted if name in _PATHS and not named(name, table.columns)]
    names = [name for name in names if any(_amount(row, name) is not None for _, row in table.rows())]
    own = [column.key for name in wanted if (column := named(name, table.columns))]
    restored = own if SPENT_BEFORE_ERROR in table.columns else []
    return _CostTable(table, names, restored) if names or restored else table


def _as_logged(row: Row) -> Row:
    """A sample that errored has no score, and has cost something all the same."""
    return row | spent if isinstance(spent := row.get(SPENT_BEFORE_ERROR), dict) else row


def _amount(row: Row, name: str) -> float | None:
    row = _as_logged(row)
    if isinstance(usage := row.get("model_usage"), dict) and usage:
        row = row | {"model_usage": list(usage.values())}
    for paths in _PATHS[name]:
        parts = {path: number_of(value_at(row, path, into_text=True)) for path in paths.split("+")}
        if all(part is not None or path in _CACHED_TOKENS for path, part in parts.items()):
            return sum(filter(None, parts.values())) / _PER_UNIT.get(paths, 1)
    return None


class _CostTable(DerivedTable):
    """`names` are our own for costs, and `restored` the log's."""

    def __init__(self, origin: Table, names: Sequence[str], restored: Sequence[str]) -> None:
        super().__init__(origin)
        self._names, self._restored = names, restored
        self.columns |= dict.fromkeys(names)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        stored = list(dict.fromkeys([*(key for key in keys if key not in self._names), WHOLE_ROW]))
        for lines, columns in self.origin.blocks(stored):
            cells = dict(zip(stored, columns, strict=True))
            cells |= {name: [_amount(row, name) for row in cells[WHOLE_ROW]] for name in self._names}
            cells |= {key: [_as_logged(row).get(key) for row in cells[WHOLE_ROW]] for key in self._restored}
            yield RowBlock(lines, [cells[key] for key in keys])
