"""The rows behind a report's numbers: its mistakes, and the items that changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evalstats.analysis.compare.pairing import Pairing
from evalstats.analysis.rows.aligned import AlignedRows, Marked
from evalstats.analysis.rows.seen import example_reading, leaking_roles
from evalstats.analysis.units.context import Context
from evalstats.base.arrays import Ints
from evalstats.base.cells import text_of
from evalstats.base.errors import FileLine
from evalstats.base.hiding import HIDDEN
from evalstats.base.paths import value_at
from evalstats.dataset.columns.binding import shown_input_column
from evalstats.dataset.encode.runs import Run
from evalstats.dataset.same_items import item_input
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.report import Evidence
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import NO_ATTEMPT
from evalstats.stats.core.tally import dense_column


@dataclass(frozen=True)
class RowEvidence(Evidence):
    runs: Sequence[Run]
    context: Context
    pairing: Pairing | None
    marked: Marked = field(default_factory=Marked)

    def aligned(self, flag: str) -> AlignedRows:
        return AlignedRows(self.runs, self.context, flag)

    def explored(self, most_bytes: int) -> dict[str, Any]:
        from evalstats.analysis.rows.explored import explored

        return explored(self.aligned("--explore"), self.pairing, self.marked, most_bytes)

    def _wrong_rows(self, run: Run) -> Ints:
        return np.flatnonzero(self.context.ledger.is_wrong(self.context.deciding_parts, run)[run.records])

    def mistakes(self) -> Iterator[dict[str, Any]]:
        if self.pairing:
            yield from self._changes(self.pairing)
            return
        for run in self.runs:
            system = {"system": run.name} if len(self.runs) > 1 else {}
            for entry in self._worst_first(run, self._wrong_rows(run)):
                yield entry | system

    def examples(self, most: int, lines: Sequence[int] = ()) -> list[dict[str, Any]]:
        run = self.runs[0]
        rows = self._wrong_rows(run)
        if lines:
            rows = rows[np.isin(run.origin.all_lines()[run.origin_rows(rows)], lines)]
            # A folder's files have the same lines.
            rows = rows[[line in lines for line in run.lines(rows)]]
        return [self._example(run, entry) for entry in self._worst_first(run, rows, most, is_example=True)]

    def _worst_first(
        self, run: Run, rows: Ints, most: int | None = None, is_example: bool = False
    ) -> Iterator[dict[str, Any]]:
        """In the file's order, unless the kind says how bad each mistake is."""
        part = self.context.ledger.parts[self.context.deciding_parts[0]]
        if not part.lists_worst_first:
            return self._entries(run, rows[:most], is_example)
        item_score = part.metric.direction * dense_column(self.context.ledger.features, part.item_score)
        rows = rows[np.argsort(item_score[run.records[rows]], kind="stable")[:most]]
        entries = dict(zip(sorted(rows.tolist()), self._entries(run, np.sort(rows), is_example), strict=True))
        return (entries[row] for row in rows.tolist())

    def changes(self, most: int) -> list[dict[str, Any]]:
        entries = self._changes(self.pairing, most, is_example=True) if self.pairing else ()
        return [self._example(self.runs[1], entry) for entry in entries]

    def _example(self, run: Run, entry: dict[str, Any]) -> dict[str, Any]:
        """What a report may quote of a row: what was scored, its input, and the columns that a baseline keeps."""
        stream, row = run.stream, entry["row"] or {}
        example = {key: value for key, value in entry.items() if key not in ("row", "before")}
        if column := shown_input_column(stream.table, stream.binding, stream.options):
            example["input"] = {str(column): item_input(column.value_in(row.get(column.key)))}
        if before := entry.get("before"):
            kept = before.get("kept", {}).items()
            example["before"], example["read_before"] = before["pred"], before["read"]
            example["kept"] = {name: (old, value_at(row, name, into_text=True)) for name, old in kept}
        return example

    def _changes(self, pairing: Pairing, most: int | None = None, is_example: bool = False) -> Iterator[dict[str, Any]]:
        first, second = pairing.first, pairing.second
        assert first.run.ids is not None and second.run.ids is not None
        changes: dict[int, str] = {}
        for change, pairs in (("fixed", pairing.fixed), ("broke", pairing.broke)):
            rows = np.sort(second.rows(pairing.second_items[pairs]))[:most]
            changes |= dict.fromkeys(second.run.ids[rows].tolist(), change)
        before_rows, after_rows = (
            np.flatnonzero(np.isin(ids, list(changes))) for ids in (first.run.ids, second.run.ids)
        )
        before: dict[int, dict[str, Any]] = {}
        kept = first.run.stream.table.profile.kept
        old_entries = self._entries(first.run, before_rows, is_example)
        for item, entry in zip(first.run.ids[before_rows].tolist(), old_entries, strict=True):
            shown = {"kept": {name: entry["row"].get(name) for name in kept}} if kept else {}
            before.setdefault(
                item, {key: entry[key] for key in ("file", "line", "pred", "read", "row") if key in entry} | shown
            )
        new_entries = self._entries(second.run, after_rows, is_example)
        for item, entry in zip(second.run.ids[after_rows].tolist(), new_entries, strict=True):
            now, earlier = entry["row"] or {}, before[item]["row"] or {}
            differing = {
                name: cell for name, cell in earlier.items() if name in now and text_of(cell) != text_of(now[name])
            }
            old = before[item] | {"row": differing}
            yield entry | {"id": entry["id"] or str(item), "change": changes[item], "before": old}

    def _entries(self, run: Run, rows: Ints, is_example: bool) -> Iterator[dict[str, Any]]:
        """The entries for these rows of a run, which must be in order. An example also says what was read."""
        for row, record in zip(run.rereader.rows(run.origin_rows(rows)), run.records[rows].tolist(), strict=True):
            given = {role: cell for role, cell in row.cells.items() if role.purpose is Purpose.ANSWER}
            answers = {role.name: cell for role, cell in given.items() if cell is not NO_ATTEMPT}
            entry = {
                **({"file": row.line.file} if isinstance(row.line, FileLine) else {}),
                "line": row.line,
                "id": row.id,
                "gold": next((cell for role, cell in row.cells.items() if role.purpose is Purpose.GOLD), None),
                "pred": next(iter(answers.values())) if len(given) == 1 else answers,
                **self.context.ledger.card.explain(answers_in(run.stream.scorer, row.cells)),
            }
            shown = {
                key: run.rereader.hider.cell(value, run.origin.columns.get(key, "")) for key, value in entry.items()
            }
            if is_example:
                shown = self._with_reading(shown, run, row.cells, record)
            yield shown | {"row": row.whole}

    def _with_reading(self, entry: dict[str, Any], run: Run, cells: Mapping[Role, Any], record: int) -> dict[str, Any]:
        hider, columns = run.rereader.hider, run.origin.columns
        shown = {role: hider.cell(cell, columns.get(role.name, "")) for role, cell in cells.items()}
        if leaking_roles(run.stream.scorer.inspect(answers_in(run.stream.scorer, cells)), hider, shown):
            # Its reasons quote the calls too.
            blank = {key: value if key in ("file", "line", "id", "parsed") else None for key, value in entry.items()}
            return blank | {"gold": HIDDEN, "pred": HIDDEN, "read": None}
        return entry | {"read": example_reading(run.stream.scorer, self.context.ledger, record, shown)}
