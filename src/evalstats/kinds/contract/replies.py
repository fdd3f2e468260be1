"""The step from a reply to its answer, which stands before every kind's own reducer."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from evalstats.base.chat_markup import after_reasoning, unknown_token_in, without_harmless_tokens
from evalstats.base.wording import clipped
from evalstats.kinds.contract.kind import GOLD
from evalstats.kinds.contract.scorer import Reducer, Scorer
from evalstats.matching.replies.options import Picked, is_bare
from evalstats.model.roles import Gathered, Purpose, Role
from evalstats.model.statuses import NO_ATTEMPT, NOT_FOUND

_LONGEST_LABEL = 64


class RecordWithRemarks(NamedTuple):
    """A kind's record, with what was noticed of its row's replies. Most rows need none of this."""

    record: Hashable
    is_cut_off: bool
    # It has text in which no answer was looked for, or none was found.
    is_prose: bool
    is_abstention: bool
    # It isn't bare, and --find took an answer out of it.
    needed_finder: bool
    # For each reply that no answer was taken out of: its role's name, and why.
    causes: tuple[tuple[str, str], ...]


def reply_reducer(scorer: Scorer[Any], columns: Mapping[Role, str]) -> Reducer:
    """The kind's reducer, for cells as a file holds them."""
    reduce, roles, reader = scorer.reducer(columns), list(columns), scorer.replies

    pickers = [_picker(scorer, role) for role in roles]

    def remarked(*cells: Any) -> Hashable:
        answers, *facts, causes = zip(*(pick(cell) for pick, cell in zip(pickers, cells, strict=True)), strict=True)
        record, remarks = reduce(*answers), list(map(any, facts))
        if not any(remarks) and not any(causes):
            return record
        named = tuple((role.name, cause) for role, cause in zip(roles, causes, strict=True) if cause)
        return RecordWithRemarks._make([record, *remarks, named])

    if reader and reader.changes_bare_cells:
        return remarked
    places = [place for place, role in enumerate(roles) if role.is_reply]
    is_answer = is_bare if reader else _lacks_markup
    is_rating = is_bare if reader and reader.options.find else _lacks_markup

    def record(*cells: Any) -> Hashable:
        for place in places:
            if _needs_reading(cells[place], is_answer, is_rating):
                return remarked(*cells)
        return reduce(*cells)

    return record


def answers_in(scorer: Scorer[Any], cells: Mapping[Role, Any]) -> dict[Role, Any]:
    return {role: _picked(scorer, role, cell).cell for role, cell in cells.items()}


def gold_key_of(scorer: Scorer[Any], cell: Any) -> str | None:
    return scorer.gold_key(_picked(scorer, GOLD, cell).cell)


def without_remarks(records: list[Any]) -> tuple[list[Any], dict[int, RecordWithRemarks]]:
    if RecordWithRemarks not in set(map(type, records)):
        return records, {}
    remarked = {place: record for place, record in enumerate(records) if type(record) is RecordWithRemarks}
    return [record.record if type(record) is RecordWithRemarks else record for record in records], remarked


def _picker(scorer: Scorer[Any], role: Role) -> Callable[[Any], Picked]:
    """Labels recur far more often than their pairs do."""
    pick = partial(_picked, scorer, role)
    remembered = lru_cache(maxsize=2**14)(pick)
    return lambda cell: remembered(cell) if type(cell) is str and len(cell) <= _LONGEST_LABEL else pick(cell)


def _picked(scorer: Scorer[Any], role: Role, cell: Any) -> Picked:
    reader = scorer.replies
    if reader and role.purpose is Purpose.GOLD:
        return reader.gold(cell)
    if not role.is_reply or cell is NO_ATTEMPT:
        return Picked(cell)
    if isinstance(cell, Gathered):
        cell = Gathered({name: _rating_in(item) for name, item in cell.items()})
    elif isinstance(cell, str) and (cell := after_reasoning(cell)) is None:
        return Picked(scorer.reading.no_reply, is_cut_off=True)
    # A pattern of the user's may be looking for those very tokens.
    elif isinstance(cell, str) and not (reader and reader.options.extract):
        cell = without_harmless_tokens(cell)
        if not scorer.reading.reads_special_tokens and (seen := unknown_token_in(cell)):
            return Picked(NOT_FOUND + clipped(seen), cause="the reply has an unknown special token or an unclosed tag")

    return reader.answer(cell) if reader else Picked(cell)


def _lacks_markup(text: str) -> bool:
    return after_reasoning(text) is text and "<" not in text and not unknown_token_in(text)


def _rating_in(cell: Any) -> Any:
    """One that was cut off can't be read. As a gap, it would be left out without a word."""
    if not isinstance(cell, str):
        return cell
    answer = after_reasoning(cell)
    answer = answer and without_harmless_tokens(answer)
    return NOT_FOUND + clipped(cell) if answer is None or unknown_token_in(answer) else answer


def _needs_reading(cell: Any, is_answer: Callable[[str], bool], is_rating: Callable[[str], bool]) -> bool:
    if isinstance(cell, Gathered):
        return any(isinstance(item, str) and not is_rating(item) for item in cell.values())
    return isinstance(cell, str) and not is_answer(cell)
