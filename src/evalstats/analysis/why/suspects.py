"""Gold to review: items on which most systems give one and the same wrong answer."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from evalstats.analysis.rows.aligned import AlignedRows, SystemItems
from evalstats.base.cells import normalised, text_of
from evalstats.kinds.contract.replies import answers_in
from evalstats.model.roles import Purpose
from evalstats.model.statuses import ANSWERED
from evalstats.model.why import Suspect

FEWEST_SYSTEMS = 3


def suspects(aligned: AlignedRows) -> dict[int, Suspect] | None:
    """By their item, likeliest first. None where there is nothing to agree on."""
    context, last = aligned.context, aligned.systems[-1]
    place = context.deciding_parts[0]
    gold, part = next(iter(last.columns(Purpose.GOLD)), None), context.ledger.parts[place]
    if len(aligned.systems) < FEWEST_SYSTEMS or not aligned.is_paired or not (gold or part.is_pass_fail):
        return None
    # For each item: the systems that answered, those that are right, and for each wrong answer its votes.
    answered, right = np.zeros((2, aligned.size))
    votes, shown = defaultdict[int, Counter[str]](Counter), dict[tuple[int, str], Any]()
    for system in aligned.systems:
        is_answered = context.ledger.status[system.run.records, place] == ANSWERED
        # A system's attempts share its one vote.
        shares = system.counts / np.bincount(system.items, system.counts)[system.items] * is_answered
        answered += np.bincount(system.items, shares, aligned.size)
        right += np.bincount(system.items, shares * ~system.is_wrong, aligned.size)
        for row in np.flatnonzero(system.is_wrong & is_answered).tolist():
            item, answer = int(system.items[row]), _answer(system, row) if gold and not part.own_merit else None
            key = normalised(text_of(answer))
            votes[item][key] += shares[row]
            shown.setdefault((item, key), answer)
    found = []
    golds = aligned.of_items([system.cells[gold] for system in aligned.systems]) if gold else [None] * aligned.size
    for item, own in votes.items():
        key, count = min(own.items(), key=lambda vote: (-round(vote[1], 9), vote[0]))
        count, systems, name = round(count, 9), round(answered[item]), aligned.name(item)
        if count >= 2 and (2 * count > systems if gold else not right[item]):
            suspect = Suspect(
                name, systems, gold and last.shown(gold, golds[item]), shown[item, key], round(count) if gold else None
            )
            found.append(((-count, round(right[item], 9), len(name), name), item, suspect))
    return {item: suspect for _, item, suspect in sorted(found, key=lambda entry: entry[0])}


def _answer(system: SystemItems, row: int) -> Any:
    """As it was read: a label, or what was taken out of the reply."""
    if labels := system.context.ledger.card.labels_of(int(system.run.records[row])):
        return labels[1]
    role = next(iter(system.columns(Purpose.ANSWER)))
    return system.shown(role, answers_in(system.stream.scorer, {role: system.cells[role][row]})[role])
