"""The options that say which rows are one system and one item, and what each cost."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from evalstats.base.arrays import Ints
from evalstats.base.cells import container_in
from evalstats.base.numbers import number_of
from evalstats.dataset.columns.binding import ID
from evalstats.dataset.columns.finding import candidates
from evalstats.dataset.reshape.derived import HEAD_ROWS
from evalstats.dataset.reshape.keyed import KeyedTable
from evalstats.suggest import names
from evalstats.suggest.sample import Sample
from evalstats.suggest.trial import Options

_MOST_SYSTEMS, _MOST_OF_A_SORT = 100, 3
# Words that a column of systems may have beside the one that says so.
_FILLERS = frozenset({"name", "id", "used", "type", "version", "size", "path"})
_OF_NO_SYSTEM = names.REPLY | names.PREDICTED | names.GOLD | {"judge", "grader"}
_OF_A_COLUMN = names.PREDICTED | names.GOLD | names.LABEL | names.OVERALL | names.GRADES
_METRIC_NAMES = [{word} for word in names.METRIC_NAME]


class Items:
    """Looks at all rows, since the head of a file that is sorted by system holds only one."""

    def __init__(self, sample: Sample) -> None:
        self._sample, profile = sample, sample.table.profile
        columns = [path for path, cells in sample.columns.items() if container_in(cells[0]) is None]
        self._ids = candidates(ID, columns)
        self._settings = [] if profile.system_column else [path for path in columns if self._may_name_systems(path)]
        self._tasks = [path for path in columns if names.ends_in(path, names.TASK)][:_MOST_OF_A_SORT]
        metrics = [path for path in columns if set(names.words_of(path)) - _FILLERS in _METRIC_NAMES]
        # With a row for each item and metric, one metric is scored at a time.
        self.metrics = [] if profile.is_log else [path for path in metrics if len(sample.distinct(path)) > 1][:1]
        others = [path for path in columns if path not in (*self._ids, *self._settings)]
        inputs = [path for path in others if names.ends_in(path, names.INPUT) and len(sample.distinct(path)) > 1]
        keys = [path for path in others if names.is_id(path) and not names.has(path, names.ATTEMPT - {"sample"})]
        self._keys = [*self._ids, *keys[:_MOST_OF_A_SORT], *inputs[:_MOST_OF_A_SORT]]

    def _may_name_systems(self, path: str) -> bool:
        words = [word for word in names.words_of(path) if word not in _FILLERS] or names.words_of(path)
        is_named = bool(words) and words[-1] in names.SYSTEM | names.SETTING
        if not (is_named or names.words_of(path)[-2:] in names.SETTING_PAIRS) or names.has(path, _OF_NO_SYSTEM):
            return False
        # A column called prompt holds either the name of a template or an item's text.
        most_spaces = 3 if names.ends_in(path, names.INPUT) else 10
        return all(value.count(" ") <= most_spaces and value.isprintable() for value in self._sample.distinct(path))

    @cached_property
    def _hashes(self) -> dict[str, Ints]:
        own = filter(None, [self._sample.table.profile.system_column])
        paths = list(dict.fromkeys([*self._keys, *self._settings, *self._tasks, *self.metrics, *own]))
        blocks = [
            [np.fromiter(map(hash, map(str, cells)), np.int64, len(cells)) for cells in block]
            for block in (self._sample.values(paths) if paths else ())
        ]
        return dict(zip(paths, map(np.concatenate, zip(*blocks, strict=True)), strict=False))

    def _count(self, *paths: str) -> int:
        """How many different rows there are in these columns."""
        mixed = np.sort(self._mixed(paths))
        return 1 + int(np.count_nonzero(mixed[1:] != mixed[:-1]))

    def _mixed(self, paths: Sequence[str]) -> Ints:
        """For each row, one hash of these columns."""
        hashes = self._hashes
        mixed = np.zeros(self._sample.size, np.int64)
        for path in paths:
            mixed = mixed * 1_000_003 + hashes[path]
        return mixed

    @cached_property
    def first_rows(self) -> list[int]:
        """The positions of the rows to try: an equal share for each system, of the items that come first."""
        systems = self._mixed([*self.systems, *filter(None, [self._sample.table.profile.system_column])])
        distinct = np.unique(systems)
        order = np.arange(len(systems))
        if len(self._ids) == 1 and len(distinct) > 1:
            _, first_seen, items = np.unique(self._hashes[self._ids[0]], return_index=True, return_inverse=True)
            order = np.argsort(first_seen[items], kind="stable")
        share, systems = max(1, HEAD_ROWS // max(1, len(distinct))), systems[order]
        return sorted(int(row) for system in distinct[:HEAD_ROWS] for row in order[systems == system][:share])

    def rows_matching(self, other: "Items") -> list[int]:
        """The positions of the rows that have the items of the other's first rows; none without a key in common."""
        pairs = [*zip(self._ids, other._ids, strict=False), *((key, key) for key in self._keys if key in other._keys)]
        for own, theirs in pairs:
            wanted = other._hashes[theirs][other.first_rows]
            if 0 < len(found := np.flatnonzero(np.isin(self._hashes[own], wanted))) <= HEAD_ROWS:
                return [int(row) for row in found]
        return []

    def _shares_items(self, setting: str) -> bool:
        """Whether most items come with several of its values."""
        keys = [key for key in self._keys if self._count(key) > 1 and not self._is_a_category(key)]
        return any(self._count(key, setting) >= 1.5 * self._count(key) for key in keys)

    def _is_a_category(self, key: str) -> bool:
        return key not in self._ids and self._count(key) * max(20, self._sample.size**0.5) < self._sample.size

    @cached_property
    def systems(self) -> list[str]:
        """The columns that tell systems apart, and not only what those before them tell."""
        found: list[str] = []
        for path in sorted(self._settings, key=lambda path: not names.has(path, names.SYSTEM)):
            count = self._count(path)
            if self._count(*found) == self._count(*found, path) or count > min(_MOST_SYSTEMS, self._sample.size / 2):
                continue
            if names.has(path, names.SYSTEM) or self._shares_items(path):
                found.append(path)
        return found

    @property
    def is_summary(self) -> bool:
        """Whether each row is a whole system or a metric, and not an item."""
        sample = self._sample
        if isinstance(sample.table, KeyedTable) and sample.size <= 20:
            # As {"loss": 0.4, "bleu": 31}, or an object of such numbers for each system.
            keys, *cells = sample.columns.values()
            are_numbers = all(type(cell) in (int, float) for own in cells for cell in own)
            return are_numbers and not all(str(key)[-1:].isdigit() for key in keys)
        if self._keys or sample.table.profile.is_log:
            return False
        return any(1 < self._count(path) == sample.size for path in [*self._settings, *self.metrics])

    @cached_property
    def has_a_list_for_each_column(self) -> bool:
        """As {"predictions": [...], "labels": [...]}, which could pass for two items with many attempts."""
        sample = self._sample
        if not isinstance(sample.table, KeyedTable) or not sample.columns:
            return False
        keys = {str(key) for (cells,) in sample.values(list(sample.columns)[:1]) for key in cells}
        if len(keys) == sample.size or (len(keys) > 3 and all(key[-1:].isdigit() for key in keys)):
            return False
        are_named = any(names.has(key, _OF_A_COLUMN) and len(names.words_of(key)) <= 2 for key in keys)
        return sample.size > len(keys) * max(len(keys), 5) or (are_named and len(keys) <= 10)

    def options(self, others: Sequence["Items"]) -> Iterator[Options]:
        """Ways to read the rows, the likeliest first. `others` are those of further files."""
        system = next(iter(self.systems), None)
        split: Options = {"system": system} if system else {}
        if further := [*self.systems[1:], *self.metrics]:
            split["where"] = [f"{path}={self._sample.distinct(path)[0]}" for path in further]
        ways = list(self._ways_to_tell_items())
        system = system or self._sample.table.profile.system_column
        if not (system or others):
            yield from (split | way for way in ways)
            return
        # --no-id would pair rows that their ids, or their order, show to be different items.
        if self._could_be_paired(system, others):
            yield from (split | way for way in ways if "no_id" not in way)
        yield from (split | way | {"unpaired": True} for way in ways)

    def _ways_to_tell_items(self) -> Iterator[Options]:
        profile = self._sample.table.profile
        systems = [*self.systems, *self.metrics, *filter(None, [profile.system_column])]

        def is_unique(*paths: str) -> bool:
            return self._count(*paths, *systems) == self._sample.size

        if profile.is_log or profile.has_attempts or profile.id_scope:
            yield from ({}, {"repeats": True})
        elif len(self._ids) == 1 and not is_unique(*self._ids):
            yield from ({"id": [task, *self._ids]} for task in self._tasks if is_unique(task, *self._ids))
            yield from ({"repeats": True}, {"no_id": True})
        else:
            keys = [{"id": key} for key in self._keys if is_unique(key) and [key] != self._ids][:2]
            # Position pairs the rows that were tried, and says nothing of the rest.
            by_key_first = systems and not self._sample.is_small and len(self._ids) != 1
            yield from [*keys, {}] if by_key_first else [{}, *keys]
            yield {"no_id": True}

    def _could_be_paired(self, system: str | None, others: Sequence["Items"]) -> bool:
        if len(self._ids) == 1:
            own = self._ids[0]
            if system and self._count(own, system) == self._count(own):
                return False
            theirs = (other._hashes[own] for other in others if own in other._hashes)
            return self._sample.is_small or all(np.isin(ids, self._hashes[own]).any() for ids in theirs)
        if system and not self._keys:
            return len(set(np.unique(self._hashes[system], return_counts=True)[1].tolist())) == 1
        return bool(self._keys) or all(other._sample.size == self._sample.size for other in others)


def costs_in(sample: Sample) -> list[str]:
    """At most one column each of money, time and tokens: a total, where there is one."""
    profile = sample.table.profile
    # A harness logs many times and counts, of which its own report shows none.
    paths = [path for path in sample.columns if names.is_cost(path) and (not profile.is_log or path in profile.scores)]
    # Such as baseline_ms, these are of only one of the systems in a row.
    paths = [path for path in paths if not names.has(path, names.SYSTEM_NAME - {"model"})]
    paths = [path for path in paths if _are_amounts(list(map(number_of, sample.columns[path])))]
    paths.sort(key=lambda path: (not names.has(path, {"total", "e2e"}), len(names.words_of(path))))
    sorts = (names.MONEY, names.TIME, names.TOKENS)
    firsts = (next((path for path in paths if names.has(path, sort)), None) for sort in sorts)
    return list(dict.fromkeys(filter(None, firsts)))


def _are_amounts(numbers: Sequence[float | None]) -> bool:
    """A time of a billion or more is a date."""
    return any(numbers) and all(number is not None and 0 <= number < 1e9 for number in numbers)
