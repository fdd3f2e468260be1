"""An answer's calls beside gold's, paired and marked as they were scored."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalstats.base.cells import is_missing
from evalstats.kinds.tools import Tools, _gold_calls, _is_among
from evalstats.kinds.tools.calls import Call
from evalstats.kinds.tools.checking import CallRow, OneOf
from evalstats.model.inspection import Compared, Inspection, count_name
from evalstats.model.statuses import ANSWERED, MISSING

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


def inspected(kind: Tools, gold: Any, pred: Any) -> Inspection:
    if is_missing(gold):
        return Inspection()
    golds = _gold_calls(gold)
    status, made, seen = kind._answer(golds, pred)
    row = kind._row(golds, made)
    counts = Counter(count_name("tool", call.name) for call in row.golds)
    counts.update(count_name("argument", path) for path, _ in row.arguments())
    if status != ANSWERED:
        remarks = [f"The reply ended in no normal way: {seen}."] if status == MISSING and seen else []
        return Inspection(remarks=remarks, counts=counts)
    remarks = [f"It calls {call.name}, which is forbidden." for call in made if _is_among(call, kind.forbid)]
    if failure := row.checked.failure():
        remarks += [_FAILURES[failure]] if failure in _FAILURES else []
        counts[count_name("failure", failure)] = 1
    return Inspection(list(_lines(row)), None if row.answers else "no call", remarks, counts)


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
    if isinstance(value, OneOf):
        return _plain(value.values)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
