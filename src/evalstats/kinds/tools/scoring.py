"""What a `RowKind` can't do for tool calls: show an answer's beside gold's, and tell what a null answer means."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalstats.base.cells import is_missing, with_leaves
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.row_scorer import Record, RowScorer
from evalstats.kinds.tools import IS_NULL, SPELLS_NO_CALL, Tools, gold_calls, is_among
from evalstats.kinds.tools.calls import Call
from evalstats.kinds.tools.checking import CallRow, OneOf
from evalstats.model.inspection import Compared, Inspection, count_name
from evalstats.model.roles import Role
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, is_not_found

# Wrong arguments need no sentence, since they are marked.
_FAILURES = {
    "no_call": "It makes no call.",
    "unwanted_call": "It makes a call where none is wanted.",
    "wrong_tool": "It calls a wrong tool.",
    "missing_calls": "It lacks a call.",
    "extra_calls": "It has an extra call.",
    "broken_arguments": "Its arguments can't be read.",
    "order": "Its calls are right, but in another order.",
}


class ToolsScorer(RowScorer):
    kind: Tools

    def inspect(self, cells: Mapping[Role, Any]) -> Inspection:
        if is_missing(cells[GOLD]):
            return Inspection()
        kind, golds = self.kind, gold_calls(cells[GOLD])
        status, made, seen = kind.answer(golds, None if is_not_found(cells[PRED]) else cells[PRED])
        row = kind.row(golds, made)
        counts = Counter(count_name("tool", call.name) for call in row.golds)
        counts.update(count_name("argument", path) for path, _ in row.arguments())
        if status != ANSWERED:
            remarks = [f"The reply ended in no normal way: {seen}."] if status == MISSING and seen else []
            return Inspection(remarks=remarks, counts=counts)
        remarks = [f"It calls {call.name}, which is forbidden." for call in made if is_among(call, kind.forbid)]
        if failure := row.checked.failure():
            remarks += [_FAILURES[failure]] if failure in _FAILURES else []
            counts[count_name("failure", failure)] = 1
        return Inspection(list(_lines(row)), None if row.answers else "no call", remarks, counts)

    def corrections(self, records: Sequence[Record]) -> dict[Record, Record]:
        """A null is a failed request when nothing else was answered, or when no call is written in another way."""
        asked = {record: dict(record.pairs or ()) for record in records if record.status != UNASKED}
        nulls = [record for record, statistics in asked.items() if statistics[IS_NULL]]
        answers = [own for record, own in asked.items() if record.status == ANSWERED and not own[IS_NULL]]
        if answers and not any(statistics[SPELLS_NO_CALL] for statistics in answers):
            return {}
        failed = {"exact_match": 0, "name_match": 0, "forbidden_rate": 1}
        return {null: null._replace(status=MISSING, pairs=tuple((asked[null] | failed).items())) for null in nulls}


def _lines(row: CallRow) -> Iterator[Compared]:
    checked = row.checked
    for place, call in enumerate(checked.golds):
        if place not in checked.partners:
            yield from _call_lines(call, None, set())
            continue
        partner = checked.partners[place]
        wrong = {name for _, _, name in checked.faults(place, partner)}
        # The answer's values as it wrote them, and not as --compare respelt them.
        yield from _call_lines(call, row.answers[partner], wrong)
    paired = set(checked.partners.values())
    for place, call in enumerate(row.answers):
        if place not in paired:
            yield from _call_lines(None, call, set())


def _call_lines(gold: Call | None, answer: Call | None, wrong: set[str]) -> Iterator[Compared]:
    """A call without a partner is wrong as a whole, so its arguments have no mark."""
    is_unpaired = gold is None or answer is None
    yield Compared("call", [gold.name] if gold else [], [answer.name] if answer else [], is_unpaired, is_heading=True)
    expected, given = (call.arguments or {} if call else {} for call in (gold, answer))
    if answer and answer.arguments is None:
        yield Compared("arguments", [], ["(can't be read)"], not is_unpaired)
    for name in expected | given:
        value = expected.get(name)
        accepted = value.values if isinstance(value, OneOf) else [value] if name in expected else []
        is_optional = isinstance(value, OneOf) and value.is_optional
        shown = [_plain(choice) for choice in accepted if not (is_optional and choice == "")]
        yield Compared(name, shown, [given[name]] if name in given else [], name in wrong, is_optional=is_optional)


def _plain(value: Any) -> Any:
    """Inside an argument, accepted values are the list that gold wrote."""
    return with_leaves(value, lambda leaf: _plain(leaf.values) if isinstance(leaf, OneOf) else leaf)


SCORER = ToolsScorer
