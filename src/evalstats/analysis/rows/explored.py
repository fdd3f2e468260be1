"""The items as the explorer shows them: whole, with what became of every answer."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from evalstats.analysis.compare.pairing import Pairing
from evalstats.analysis.rows.aligned import AlignedRows, Marked, SystemItems, ratio_for
from evalstats.analysis.rows.seen import leaking_roles, read_from, reasons_of, visible_part, why_unread
from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import container_in, normalised, text_of
from evalstats.base.errors import FileLine
from evalstats.base.hiding import HIDDEN
from evalstats.base.names import OF_ITEM, has_word, is_named_as_answer, is_named_as_output
from evalstats.dataset.columns.binding import lasting_input_column
from evalstats.dataset.same_items import INPUT_CHECKSUMS
from evalstats.dataset.saved import CHECKSUMS, SavedTable
from evalstats.dataset.sheets.entries import OWN_COLUMNS, SYSTEM
from evalstats.inputs.table import Row
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.inspection import Compared, Inspection, count_name
from evalstats.model.roles import Purpose, Role
from evalstats.model.statuses import MISSING, NO_ATTEMPT, UNMATCHED

_ITEMS_SEEN = 200
_SHEET_COLUMNS = ("id", SYSTEM, *OWN_COLUMNS)


def explored(aligned: AlignedRows, pairing: Pairing | None, marked: Marked, most_bytes: int) -> dict[str, Any]:
    explorer = _Explorer(aligned, pairing, marked)
    kept, size = dict[int, dict[str, Any]](), 0
    for number in explorer.by_interest()[: limits.EXPLORED_ITEMS].tolist():
        item = explorer.item(number)
        item_size = len(json.dumps(item, ensure_ascii=False, default=str).encode(errors="replace"))
        if size + item_size <= most_bytes:
            kept[number], size = item, size + item_size
        elif size > 0.99 * most_bytes:
            break
    items, part = [kept[number] for number in sorted(kept)], aligned.context.ledger.parts[explorer.place]
    is_left_out = np.isin(np.arange(aligned.size), list(kept), invert=True)
    first_table = aligned.systems[0].stream.table
    return {
        "systems": [system.run.name for system in aligned.systems],
        "baselineColumns": list(first_table.columns) if isinstance(first_table, SavedTable) else None,
        "namedBy": aligned.named_by,
        "unit": aligned.systems[-1].run.origin.unit,
        "hasCounts": aligned.systems[-1].run.counts is not None,
        "isPair": pairing is not None,
        "hasVerdicts": part.is_pass_fail or part.own_item_score is not None,
        "sign": part.metric.sign,
        "input": explorer.input_column(items[:_ITEMS_SEEN]),
        "gold": explorer.gold_name,
        "answers": list(explorer.answer_names.values()),
        "labels": explorer.labels,
        "review": explorer.review(items),
        "slices": [[column, list(names)] for column, names in aligned.context.slice_names.items()],
        "leftOut": int(is_left_out.sum()),
        "leftOutOfInterest": int((is_left_out & (explorer.interest > 0)).sum()),
        "items": items,
    }


class _System:
    """What became of each of one system's rows."""

    def __init__(self, own: SystemItems, size: int, place: int) -> None:
        context, records, self.own = own.context, own.run.records, own
        ledger = context.ledger
        self._order = np.argsort(own.items, kind="stable")
        self._starts = np.searchsorted(own.items[self._order], np.arange(size + 1))
        self.outcomes = np.select([~ledger.is_scored[records], own.is_wrong], ["skipped", "wrong"], "right")
        self.needs_a_look = own.is_wrong | ledger.has_invalid[records]
        totals, sizes = own.sums(ledger.parts[place].mean)
        self.scores: Floats = totals / np.where(sizes > 0, sizes, np.nan)
        # What each row adds to the n of each headline metric.
        self.sizes = {metric.name: own.sums(ratio_for(context, metric))[1] for metric in context.headline}

    def rows_of(self, item: int) -> list[int]:
        return list(self._order[self._starts[item] : self._starts[item + 1]].tolist())


class _Explorer:
    def __init__(self, aligned: AlignedRows, pairing: Pairing | None, marked: Marked) -> None:
        self._aligned, self._last, self.place = aligned, aligned.systems[-1], aligned.context.deciding_parts[0]
        self._ledger = aligned.context.ledger
        self._systems = [_System(own, aligned.size, self.place) for own in aligned.systems]
        self._changes: dict[int, str] = {}
        for change in ("fixed", "broke") if pairing else ():
            assert pairing is not None
            rows = pairing.second.rows(pairing.second_items[getattr(pairing, change)])
            self._changes |= dict.fromkeys(self._last.items[rows].tolist(), change)
        self._findings = [set(items.tolist()) for items in marked.by_finding]
        self._answer_findings = marked.by_answer_finding
        self._suspects = {item: rank for rank, item in enumerate(marked.suspects, 1)}
        self.answer_names = {role: self._name_of(role) for role in self._last.columns(Purpose.ANSWER)}
        self._gold = next(iter(self._last.columns(Purpose.GOLD)), None)
        self.gold_name = self._name_of(self._gold) if self._gold else None
        if self.gold_name in self.answer_names.values():
            self.gold_name = f"gold {self.gold_name}"
        of_metrics = [name[3:-1] for name in aligned.context.metrics if name.startswith("f1[")]
        self.labels = list(self._ledger.card.labels_in_matrix) or of_metrics

    def _name_of(self, role: Role) -> str:
        """A column that was made of several goes by its role."""
        column = self._last.columns(role.purpose)[role]
        return str(column) if any(column.key in row for row in self._last.rows[:_ITEMS_SEEN]) else role.name

    def input_column(self, items: list[dict[str, Any]]) -> str | None:
        """One that is called so, or else the one with the most text."""
        sizes = Counter[str]()
        for item in items:
            # A baseline lacks the input, so it may stand with today's answer.
            todays = item["answers"][-1][0]["row"] if item["answers"][-1] else {}
            own = {name: cell for name, cell in todays.items() if self._is_only_todays(name) or has_word(name, OF_ITEM)}
            for name, cell in (own | item["row"]).items():
                is_prose = " " in text_of(cell) or not text_of(cell).isascii()
                if is_prose and name != self.gold_name and name not in self._of_answers:
                    sizes[name] += len(text_of(cell))

        def likelihood(name: str) -> tuple[bool, int]:
            return has_word(name, OF_ITEM) and "context" not in name, sizes[name]

        return max(sizes, key=likelihood, default=None)

    def review(self, items: list[dict[str, Any]]) -> dict[str, Any] | None:
        """What a sheet of these items needs; None where no sheet could name them."""
        binding = self._last.stream.binding
        if not binding.id_roles or binding.is_keyed_by_text:
            return None
        first = int(isinstance(self._aligned.systems[0].stream.table, SavedTable))
        rows = (answer["row"] for item in items for own in item["answers"][first:] for answer in own)
        names = dict.fromkeys(name for row in rows for name in row if name.strip().casefold() not in _SHEET_COLUMNS)
        outputs = [name for name in names if is_named_as_output(name) and name in self._of_answers]
        answers = [name for name in self.answer_names.values() if name in names]
        # Other kinds' answers are scores or grades, which can change while the reply stays.
        are_replies = self._gold == GOLD or PRED in self.answer_names
        replies = list(dict.fromkeys([*outputs, *answers])) if are_replies or not outputs else outputs
        # With the item's text, a correction can't pass to another item that gets the id.
        text = str(lasting_input_column(self._last.stream.table, binding, self._last.stream.options))
        has_text = text not in replies and any(text in item["row"] or text in names for item in items)
        return {
            "replies": [text, *replies] if has_text else replies,
            "hasGold": self._gold == GOLD,
            "isOneLabel": bool(self._ledger.card.labels_in_matrix),
            "firstSystem": first,
            "hiddenText": HIDDEN,
        }

    def _is_only_todays(self, name: str) -> bool:
        return name not in self._aligned.systems[0].stream.table.columns

    @cached_property
    def interest(self) -> Ints:
        interest = np.zeros(self._aligned.size, dtype=int)
        for system in self._systems:
            interest[system.own.items[system.needs_a_look]] = 1
        interest[list(self._suspects)] = 2
        for item, change in self._changes.items():
            interest[item] = 4 if change == "broke" else 3
        return interest

    def by_interest(self) -> Ints:
        return np.argsort(-self.interest, kind="stable")

    def item(self, number: int) -> dict[str, Any]:
        aligned = self._aligned
        answers = [
            [self._answer(place, row) for row in system.rows_of(number)] for place, system in enumerate(self._systems)
        ]
        # Gold is that of the last system that has the item.
        first_row = answers[aligned.holder[number]][0]["row"]
        gold = {self.gold_name: first_row[self.gold_name]} if self.gold_name else {}
        shared = self._taken_out([answer["row"] for own in answers for answer in own]) | gold
        optional = {
            "change": self._changes.get(number),
            "findings": [place for place, items in enumerate(self._findings, 1) if number in items],
            "suspect": self._suspects.get(number),
            "hasNoId": aligned.named_by == "id" and not aligned.id_of(number),
        }
        return {"id": aligned.name(number), "row": shared, "answers": answers} | _given(optional)

    def _taken_out(self, rows: list[Row]) -> Row:
        """The cells that all of an item's rows have alike, which then stand once."""
        *others, last = rows
        shared = {
            name: cell
            for name, cell in last.items()
            if name not in self._of_answers
            if all(name in row and text_of(row[name]) == text_of(cell) for row in others)
        }
        for row in rows:
            for name in [*shared, self.gold_name or ""]:
                row.pop(name, None)
        return shared

    @cached_property
    def _of_answers(self) -> set[str]:
        named = filter(is_named_as_answer, self._last.stream.table.columns)
        holding = (column.key for column in self._last.columns(Purpose.ANSWER).values())
        gold = {column.key for column in self._last.columns(Purpose.GOLD).values()}
        return {*named, *holding} - gold | set(self.answer_names.values())

    def _answer(self, place: int, row: int) -> dict[str, Any]:
        system = self._systems[place]
        own, record, outcome = system.own, int(system.own.run.records[row]), str(system.outcomes[row])
        cells = {role: column[row] for role, column in own.cells.items()}
        scorer, ledger = own.stream.scorer, self._ledger
        shown = {role: own.shown(role, cell) for role, cell in cells.items()}
        scored = scorer.inspect(answers_in(scorer, cells))
        seen = visible_part(scored, scorer, own.hider, cells, shown)
        shown |= dict.fromkeys(leaking_roles(scored, own.hider, shown), HIDDEN)
        given = {name: shown.get(role) for role, name in self.answer_names.items() if cells.get(role) is not NO_ATTEMPT}
        whole = {name: cell for name, cell in own.rows[row].items() if name not in self._hidden} | given
        if self._gold and self.gold_name:
            whole[self.gold_name] = shown[self._gold]
        (line,), score = own.run.lines(np.array([row])), system.scores[row]
        is_read = not ledger.is_invalid[record].all()
        optional: dict[str, Any] = {
            "line": f"{line.file}, {own.run.origin.unit} {int(line)}" if isinstance(line, FileLine) else line,
            "slices": None if own.run.by is None else own.run.by[row].tolist(),
            "labels": self._labels_of(record, seen),
            "remarks": [*why_unread(ledger, record, has_row=bool(line)), *seen.remarks],
            "compared": [_as_list(line, outcome == "wrong") for line in seen.compared if is_read],
            "counts": {**seen.counts, **self._counts_of(place, row, record)},
            "listed": _listed_answers(own, row, self.answer_names) if own.context.item_maker.has_attempts else None,
            "sizes": {name: float(sizes[row]) for name, sizes in system.sizes.items() if sizes[row] != 1},
        }
        if outcome == "wrong" and is_read and not (seen.compared or seen.remarks):
            optional["reasons"] = reasons_of(scorer, ledger, own.hider, shown)
        answer = {"outcome": outcome, "score": None if np.isnan(score) else float(score), "row": whole}
        read = seen.read if is_read and seen.read is not None else read_from(scorer, ledger, record, shown)
        if read is not None:
            answer["read"] = text_of(read)
        if own.run.counts is not None:
            answer["rows"] = int(own.run.counts[row])
        return answer | _given(optional)

    def _counts_of(self, place: int, row: int, record: int) -> dict[str, int]:
        statuses = self._ledger.status[record].tolist()
        counts = {"missing": statuses.count(MISSING), "unmatched": statuses.count(UNMATCHED)}
        for number, by_system in enumerate(self._answer_findings, 1):
            counts[count_name("in the answers", str(number))] = int(by_system[place][row])
        return _given(counts)

    def _labels_of(self, record: int, seen: Inspection) -> list[list[str]] | None:
        """Gold's and the answer's, spelt as in the report."""
        if labels := self._ledger.card.labels_of(record):
            return [[] if label is None else [label] for label in labels]
        return None if seen.labels is None else [self._as_reported(side) for side in seen.labels]

    def _as_reported(self, labels: Sequence[str]) -> list[str]:
        names = self._label_spellings
        return [names.get(label) or names.get(normalised(label), label) for label in labels]

    @cached_property
    def _label_spellings(self) -> dict[str, str]:
        spellings = {} if self._ledger.card.settings.get("exact") else {normalised(name): name for name in self.labels}
        return spellings | {name: name for name in self.labels}

    @cached_property
    def _hidden(self) -> set[str]:
        """What says whose an answer is, the other systems' answers in a wide row, and a baseline's checksums."""
        names = {str(column) for column in self._last.columns(Purpose.SYSTEM).values()}
        is_wide = self._last.stream.table.profile.copies > 1
        checksums = {CHECKSUMS, INPUT_CHECKSUMS} - self._last.stream.table.columns.keys()
        return names | {system.run.name for system in self._aligned.systems if is_wide} | checksums


def _listed_answers(own: SystemItems, row: int, names: Mapping[Role, str]) -> list[str]:
    """The columns in which the file has a list of attempts, of which this answer is one."""
    listed = []
    for role, column in own.columns(Purpose.ANSWER).items():
        in_file = column.value_in(own.rows[row].get(column.key))
        if isinstance(container_in(in_file), list) and in_file != own.shown(role, own.cells[role][row]):
            listed.append(names[role])
    return listed


def _as_list(line: Compared, has_marks: bool) -> list[Any]:
    """Values are JSON text, in which 5 and "5" differ, and which a browser can't round."""
    gold, answer = (
        [value if line.is_heading else json.dumps(value, ensure_ascii=False, default=str) for value in side]
        for side in (line.gold, line.answer)
    )
    return [line.name, gold, answer, int(line.is_wrong and has_marks), int(line.is_heading), int(line.is_optional)]


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
