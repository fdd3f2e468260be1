"""From a row's cells to a battle: who stood where, and who won."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from evalstats.base.cells import is_missing, name_in, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in
from evalstats.base.wording import clipped, listed, quoted
from evalstats.kinds.contract.scorer import Records, Reducer, Scorecard, Scorer
from evalstats.kinds.prefer import Prefer
from evalstats.kinds.prefer.card import Battle, battle_card
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.roles import Columns, Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, UNMATCHED

# What the two systems are called when no column names them.
_UNNAMED = ("a", "b")
_SIDE_NOUNS = ("model", "system", "response", "output", "answer", "assistant")
_TIES = ("tie", "tied", "draw", "equal", "same", "both", "neither")
_ARENA_TIES = ("tie (bothbad)", "bothbad", "both_bad", "both bad", "tie (inconsistent)")
# The second side's points for each word that means a side or a tie.
_POINTS = dict.fromkeys(_TIES + _ARENA_TIES, 0.5) | {
    word: points
    for points, marks, words in ((0.0, "a1", ("left", "first")), (1.0, "b2", ("right", "second")))
    for word in (marks[0], *words, *(f"{noun}{gap}{mark}" for noun in _SIDE_NOUNS for gap in "_ " for mark in marks))
}
# AlpacaEval's preference runs from 1 to 2, and its first version wrote a draw as 0.
_ALPACA_COLUMNS, _ALPACA_RANGE = ["preference", "generator_1", "generator_2"], (1.0, 2.0)
_NAME_THE_SIDES = "Give --first COLUMN and --second COLUMN, which say who met in each row."
_SAY_WHICH = "Say which with --winner-is side or --winner-is name."


# The same few names come back in every pairing.
_folded = lru_cache(maxsize=2**12)(normalised)
_name_in = lru_cache(maxsize=2**12)(name_in)


def _name(cell: Any) -> str:
    return _name_in(text_of(cell))


class BattleScorer(Scorer[Prefer]):
    def roles(self, columns: Columns) -> list[Role]:
        first = Role(Purpose.ANSWER, "first", self.kind.first, required=False, is_verbatim=True)
        second = Role(Purpose.ANSWER, "second", self.kind.second, required=False, is_verbatim=True)
        return [Role(Purpose.ANSWER, "winner", self.kind.winner), first, second]

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        if len(columns) == 2:
            role, column = list(columns.items())[1]
            raise InputError(f"{column} names the {role.name} side, but no column names the other", _NAME_THE_SIDES)
        if len(set(columns.values())) < len(columns):
            raise InputError("--winner, --first and --second need a column each", "Give three different columns.")
        if list(columns.values()) == _ALPACA_COLUMNS and self.kind.range in (None, _ALPACA_RANGE):
            return self._alpaca_battle
        sides = [_folded(column) for column in list(columns.values())[1:]]
        if [_POINTS.get(side) for side in sides] == [1.0, 0.0]:
            # With --first model_b, the winner "model_b" is still the system in that column.
            places = dict(zip(sides, ("first", "second"), strict=True))
            return lambda winner, *names: self._battle(places.get(_folded(text_of(winner)), winner), *names)
        return self._battle if sides else self._without_sides

    def _alpaca_battle(self, winner: Any, first: Any, second: Any) -> Battle:
        battle, number = self._battle(winner, first, second), number_in(winner)
        if battle.first and number is not None and (number == 0 or 1 <= number <= 2):
            return Battle(ANSWERED, battle.first, battle.second, round(number - 1, 12) if number else 0.5)
        return battle

    def _without_sides(self, winner: Any) -> Battle:
        return Battle(MISSING) if is_missing(winner) else self._by_side(winner, "", "")

    def _battle(self, winner: Any, first_cell: Any, second_cell: Any) -> Battle:
        if is_missing(winner):
            return Battle(MISSING)
        first, second = _name(first_cell), _name(second_cell)
        if not first or not second:
            cause = f"the {'second' if first else 'first'} side has no name"
            raise InputError(cause, "Fill it in, or leave the row out with --where.")
        if first == second:
            return Battle(UNMATCHED, text=f"{clipped(first, 40)} against itself")
        text = _name(winner)
        named = None if self.kind.range or self.kind.winner_is == "side" else _points_by_name(text, first, second)
        if named is None:
            return self._by_side(winner, first, second)
        as_word = _POINTS.get(unwrapped(_folded(text)), named)
        if as_word == 0.5:
            raise InputError(f"the winner {quoted(text)} could be a tie or the system of that name", "Rename it.")
        if as_word != named and not self.kind.winner_is:
            cause = f"the winner {quoted(text)} could be a side, or the system of that name on the other side"
            raise InputError(cause, _SAY_WHICH)
        return Battle(ANSWERED, first, second, named)

    def _by_side(self, winner: Any, first: str, second: str) -> Battle:
        if self.kind.range and (number := number_in(winner)) is not None:
            low, high = self.kind.range
            if low <= number <= high:
                # Rounded, so that the middle of 0.1 to 0.7 is a tie.
                return Battle(ANSWERED, first, second, round((number - low) / (high - low), 12))
        text = _name(winner)
        points = _POINTS.get(unwrapped(_folded(text)))
        if points is None or (self.kind.winner_is == "name" and points != 0.5):
            return Battle(UNMATCHED, first, second, text=clipped(text, 200))
        return Battle(ANSWERED, first, second, points, text)

    def score(self, counted: Records) -> Scorecard:
        records, has_sides = counted.values, any(len(source.columns) == 3 for source in counted.inputs)
        _refuse_counting_from_zero(records)
        answered = [battle for battle in records if battle.status == ANSWERED]
        if not has_sides:
            _refuse_names_without_sides(records, self.kind)
            records = [battle._replace(first=_UNNAMED[0], second=_UNNAMED[1]) for battle in records]
        elif not all(battle.first for battle in answered):
            raise InputError("only some of the inputs have columns that name the sides", _NAME_THE_SIDES)
        elif not self.kind.winner_is:
            _refuse_words_that_are_names(answered)
        scored = battle_card(replace(counted, values=records))
        scored.settings |= {name: value for name in ("range", "winner_is") if (value := getattr(self.kind, name))}
        return scored


def _points_by_name(winner: str, first: str, second: str) -> float | None:
    if winner in (first, second):
        return float(winner == second)
    is_first, is_second = _folded(winner) == _folded(first), _folded(winner) == _folded(second)
    return float(is_second) if is_first != is_second else None


def _refuse_words_that_are_names(battles: Sequence[Battle]) -> None:
    """Where a system called "b" is elsewhere in the file, "b" in a row without it need not mean the second side."""
    names = {_folded(name) for name in {battle.first for battle in battles} | {battle.second for battle in battles}}
    for word in sorted({battle.text for battle in battles if battle.text}):
        if _folded(word) in names:
            raise InputError(f"the winner {quoted(word)} could be a side, or the system of that name", _SAY_WHICH)


def _refuse_counting_from_zero(battles: Sequence[Battle]) -> None:
    for word in sorted({battle.text for battle in battles if battle.status == UNMATCHED and battle.text.endswith("0")}):
        if f"{_folded(word)[:-1]}1" in _POINTS:
            cause = f"the winner {quoted(word)} counts the sides from 0, so {quoted(word[:-1] + '1')} isn't the first"
            raise InputError(cause, f"Say which is which, as in --map '{word}=a' --map '{word[:-1]}1=b'.")


def _refuse_names_without_sides(records: Sequence[Battle], kind: Prefer) -> None:
    """Scoring just the ties of a file whose winners are names would give 50% whoever won."""
    unread = [battle.text for battle in records if battle.status == UNMATCHED]
    if unread and not kind.range and not any(record.status == ANSWERED and record.points != 0.5 for record in records):
        are_numbers = all(number_in(text) is not None for text in unread)
        remedy = "For numbers, give --range LOW HIGH." if are_numbers else _NAME_THE_SIDES
        raise InputError(f"no winner is a side such as a or b; there is {listed([*map(quoted, unread)], 3)}", remedy)


SCORER = BattleScorer
