"""How each item of a run did, for a history."""

from typing import NamedTuple

import numpy as np

from evalstats.analysis.units.context import Context
from evalstats.analysis.units.systems import ScoredSystem
from evalstats.dataset.columns.batches import shown_id


class ItemOutcomes(NamedTuple):
    ids: list[str]
    # For each part that a headline metric is about, by its name: each item's score, or None where it doesn't count.
    item_scores: dict[str, list[float | None]]
    # The parts whose items pass or fail, and 1 or 0 for the score of a pass.
    passing: dict[str, int]


def item_outcomes(scored: ScoredSystem, context: Context) -> ItemOutcomes:
    run, ledger, stream = scored.run, context.ledger, scored.run.stream
    if stream.options.split == "test":
        return ItemOutcomes([], {}, {})
    own = ledger.own_item_scores(run)
    items = scored.items if own is None else context.item_maker.items(run, own)
    ids = [str(place) for place in range(1, len(items.outcomes) + 1)]
    if stream.binding.id_roles:
        texts = [text for batch in stream.batches() for text in batch.ids(stream.binding.id_roles)]
        rows = run.origin_rows(np.arange(len(run)) if items.rows is None else items.rows)
        ids = [shown_id(texts[row]) for row in rows.tolist()]
    order = sorted(range(len(ids)), key=lambda place: (len(ids[place]), ids[place]))
    item_scores, passing = {}, dict[str, int]()
    for part in (ledger.parts[place] for place in dict.fromkeys(map(ledger.part_of, context.headline))):
        values, counts = (
            items.column(column)[items.outcomes[order]].tolist() for column in (part.item_score, part.counted)
        )
        rounded = (int(value) if value.is_integer() else float(f"{value:.6g}") for value in values)
        item_scores[part.metric.part] = [value if count else None for value, count in zip(rounded, counts, strict=True)]
        passing |= dict.fromkeys([part.metric.part] * part.is_pass_fail, int(part.metric.direction >= 0))
    return ItemOutcomes([ids[place] for place in order], item_scores, passing)
