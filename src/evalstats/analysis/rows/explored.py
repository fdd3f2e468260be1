"""The items as the explorer shows them: whole, with what became of every answer."""

import json
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from evalstats.analysis.compare.pairing import Pairing
from evalstats.analysis.rows.aligned import AlignedRows, Marked, SystemItems
from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import text_of
from evalstats.base.errors import FileLine
from evalstats.base.names import OF_ITEM, has_word, is_named_as_answer
from evalstats.dataset.same_items import INPUT_CHECKSUMS
from evalstats.dataset.saved import CHECKSUMS
from evalstats.inputs.table import Row
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import MISSING, NO_ATTEMPT, UNMATCHED

_OUTCOMES = ("skipped", "missing", "unmatched", "wrong", "right")
_ITEMS_SEEN = 200


def explored(aligned: AlignedRows, pairing: Pairing | None, marked: Marked, most_bytes: int) -> dict[str, Any]:
    explorer = _Explorer(aligned, pairing, marked)
    kept, size = dict[int, dict[str, Any]](), 0
    for number in explorer.by_interest()[: limits.EXPLORED_ITEMS].tolist():
        item = explorer.item(number)
        if (
            size + (own := len(json.dumps(item, ensure_ascii=False, default=str).encode(errors="replace")))
            <= most_bytes
        ):
            kept[number], size = item, size + own
        elif size > 0.99 * most_bytes:
            break
    items, part = [kept[number] for number in sorted(kept)], aligned.context.ledger.parts[explorer.place]
    is_left_out = np.isin(np.arange(aligned.size), list(kept), invert=True)
    return {
        "systems": [system.run.name for system in aligned.systems],
        "namedBy": aligned.named_by,
        "unit": aligned.systems[-1].run.origin.unit,
        "hasCounts": aligned.systems[-1].run.counts is not None,
        "isPair": pairing is not None,
        "hasVerdicts": part.is_pass_fail or part.own_merit is not None,
        "sign": part.metric.sign,
        "input": _input_column(items[:_ITEMS_SEEN], explorer.gold_name),
        "gold": explorer.gold_name,
        "answers": list(explorer.answer_names.values()),
        "slices": [[column, list(names)] for column, names in aligned.context.slice_names.items()],
        "leftOut": int(is_left_out.sum()),
        "leftOutOfInterest": int((is_left_out & (explorer.interest > 0)).sum()),
        "items": items,
    }


def _input_column(items: list[dict[str, Any]], gold: str | None) -> str | None:
    """One that is called so, or else the one with the most text."""
    sizes = Counter[str]()
    for item in items:
        for name, cell in item["row"].items():
            if name != gold and (" " in text_of(cell) or not text_of(cell).isascii()):
                sizes[name] += len(text_of(cell))
    return max(sizes, key=lambda name: (has_word(name, OF_ITEM) and "context" not in name, sizes[name]), default=None)


class _System:
    def __init__(self, own: SystemItems, size: int, place: int) -> None:
        ledger, records, self.own = own.context.ledger, own.run.records, own
        self._order = np.argsort(own.items, kind="stable")
        self._starts = np.searchsorted(own.items[self._order], np.arange(size + 1))
        has = [(ledger.status == status).any(axis=1)[records] for status in (MISSING, UNMATCHED)]
        is_skipped = ~(ledger.is_scored | ledger.has_invalid)[records]
        self.outcomes: Ints = np.select([is_skipped, *has, own.is_wrong], list(range(4)), 4)
        totals, sizes = own.sums(ledger.parts[place].mean)
        self.scores: Floats = totals / np.where(sizes > 0, sizes, np.nan)

    def rows_of(self, item: int) -> list[int]:
        return list(self._order[self._starts[item] : self._starts[item + 1]].tolist())


class _Explorer:
    def __init__(self, aligned: AlignedRows, pairing: Pairing | None, marked: Marked) -> None:
        self._aligned, self._last, self.place = aligned, aligned.systems[-1], aligned.context.deciding_parts[0]
        self._systems = [_System(own, aligned.size, self.place) for own in aligned.systems]
        self._changes: dict[int, str] = {}
        for change in ("fixed", "broke") if pairing else ():
            assert pairing is not None
            rows = pairing.second.rows(pairing.second_items[getattr(pairing, change)])
            self._changes |= dict.fromkeys(self._last.items[rows].tolist(), change)
        self._findings = [set(items.tolist()) for items in marked.by_finding]
        self._suspects = {item: rank for rank, item in enumerate(marked.suspects, 1)}
        self.answer_names = {role: self._name_of(role) for role in self._last.columns(Purpose.ANSWER)}
        self._gold = next(iter(self._last.columns(Purpose.GOLD)), None)
        self.gold_name = self._name_of(self._gold) if self._gold else None
        if self.gold_name in self.answer_names.values():
            self.gold_name = f"gold {self.gold_name}"

    def _name_of(self, role: Role) -> str:
        """A column that was made of several goes by its role."""
        column = self._last.columns(role.purpose)[role]
        return str(column) if any(column.key in row for row in self._last.rows[:_ITEMS_SEEN]) else role.name

    @cached_property
    def interest(self) -> Ints:
        interest = np.zeros(self._aligned.size, dtype=int)
        for system in self._systems:
            interest[system.own.items[(system.outcomes > 0) & (system.outcomes < 4)]] = 1
        interest[list(self._suspects)] = 2
        for item, change in self._changes.items():
            interest[item] = 4 if change == "broke" else 3
        return interest

    def by_interest(self) -> Ints:
        return np.argsort(-self.interest, kind="stable")

    def item(self, number: int) -> dict[str, Any]:
        aligned = self._aligned
        answers = [[self._answer(system, row) for row in system.rows_of(number)] for system in self._systems]
        holder, row = aligned.systems[aligned.holder[number]], int(aligned.row[number])
        shared = self._taken_out([answer["row"] for own in answers for answer in own])
        if self._gold and self.gold_name:
            shared[self.gold_name] = holder.shown(self._gold, holder.cells[self._gold][row])
        optional = {
            "change": self._changes.get(number),
            "findings": [place for place, items in enumerate(self._findings, 1) if number in items],
            "suspect": self._suspects.get(number),
        }
        return {"id": aligned.name(number), "row": shared, "answers": answers} | _given(optional)

    def _taken_out(self, rows: list[Row]) -> Row:
        """The item's own cells, which then stand once. A baseline's row lacks most of them."""
        *others, last = rows
        shared = {
            name: cell
            for name, cell in last.items()
            if name == self.gold_name or name not in self._of_answers
            if all(text_of(row.get(name, cell)) == text_of(cell) for row in others)
        }
        for row in rows:
            for name in shared:
                row.pop(name, None)
        return shared

    @cached_property
    def _of_answers(self) -> set[str]:
        named = filter(is_named_as_answer, self._last.stream.table.columns)
        holding = (column.key for column in self._last.columns(Purpose.ANSWER).values())
        gold = {column.key for column in self._last.columns(Purpose.GOLD).values()}
        return {*named, *holding} - gold | set(self.answer_names.values())

    def _answer(self, system: _System, row: int) -> dict[str, Any]:
        own, card = system.own, self._aligned.context.ledger.card
        cells = {role: column[row] for role, column in own.cells.items()}
        roles = [role for role in self.answer_names if cells.get(role) is not NO_ATTEMPT]
        given = {self.answer_names[role]: own.shown(role, cells.get(role)) for role in roles}
        whole = {name: cell for name, cell in own.rows[row].items() if name not in self._hidden} | given
        (line,), outcome, score = own.run.lines(np.array([row])), _OUTCOMES[system.outcomes[row]], system.scores[row]
        optional: dict[str, Any] = {
            "line": f"{line.file}, {own.run.origin.unit} {int(line)}" if isinstance(line, FileLine) else line,
            "slices": None if own.run.by is None else own.run.by[row].tolist(),
            "labels": card.labels_of(int(own.run.records[row])),
        }
        if outcome == "wrong":
            reasons = own.hider.cell(card.explain(answers_in(own.stream.scorer, cells)))
            optional["why"] = {name: found for name, found in reasons.items() if found and name != "parsed"}
        return {"outcome": outcome, "score": None if np.isnan(score) else float(score), "row": whole} | _given(optional)

    @cached_property
    def _hidden(self) -> set[str]:
        """What says whose an answer is, the other systems' answers in a wide row, and a baseline's checksums."""
        names = {str(column) for column in self._last.columns(Purpose.SYSTEM).values()}
        is_wide = self._last.stream.table.profile.copies > 1
        checksums = {CHECKSUMS, INPUT_CHECKSUMS} - self._last.stream.table.columns.keys()
        return names | {system.run.name for system in self._aligned.systems if is_wide} | checksums


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
