"""From a row's cells to a battle, and from the battles to the metrics of a duel of two systems or an arena of more."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Floats
from evalstats.base.cells import is_missing, name_in, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in
from evalstats.base.wording import clipped, counted, listed, percent, quoted
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.kinds.prefer import Prefer
from evalstats.matching.labels import alike_notes
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Columns, Purpose, Role
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import ANSWERED, MISSING, UNMATCHED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.metrics import bradley_terry, duels
from evalstats.stats.metrics.battles import Fitted, Schedule, rating_ranks
from evalstats.stats.samples import estimates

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

_TIE_RATE = Metric("tie_rate", "The share of battles that were tied.", direction=0)
_POSITION = Metric(
    "first_position_rate",
    "How often the side shown first would win, ties as half, had each pair met equally often in both orders.",
    direction=0,
)
_WIN_RATE = "The share of battles that {} won, with ties as half."
_RATING = "The Bradley-Terry rating of {}: 400 points are odds of ten to one, and the mean is 1,000."
_UNMATCHED = "a battle needs two different systems, and a winner that is one of them, a tie, or a number within --range"
# Below this many battles, orders often balance by chance.
_TELLING_BALANCE = 10


class Battle(NamedTuple):
    status: int
    first: str = ""
    second: str = ""
    # The second side's: 1 for a win, ½ for a tie.
    points: float = 0.0
    # The winner as written, unless it was a number in range or the name of one of the two.
    text: str = ""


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


def battle_card(records: Records) -> Scorecard:
    answered = [battle for battle in records.values if battle.status == ANSWERED]
    names = sorted({battle.first for battle in answered} | {battle.second for battle in answered})
    if len(names) > limits.CONTESTANTS:
        cause = f"the battles are among {len(names):,} systems, and the limit is {limits.CONTESTANTS:,}"
        raise InputError(cause, "Check that --first and --second hold systems' names, and not their answers.")
    if (against := records.options.against) not in (None, *names, *records.rivals):
        raise InputError(f"--against {against} names no system", f"The systems are {listed(names, 12)}.")
    if len(names) <= 2:
        return _Duel(records, names)
    return _Arena(records, names)


class _BattleCard(Scorecard):
    """What a duel and an arena share: ties, and the order in which the sides stood."""

    def __init__(self, records: Sequence[Battle], names: list[str]) -> None:
        super().__init__()
        self._names = names
        status, firsts, seconds, points, self._texts = zip(*records, strict=True)
        places = {name: place for place, name in enumerate(names)}
        self._status, self._points = np.array(status), np.array(points)
        self._first, self._second = (np.array([places.get(name, 0) for name in side]) for side in (firsts, seconds))
        self._counts = self._status == ANSWERED
        self._battles = self.sums.add(self._counts)
        self._ties = self.sums.add(self._counts & (self._points == 0.5))

        rows, size = np.flatnonzero(self._counts), max(len(names), 1)
        matchups, columns = np.unique((self._first * size + self._second)[rows], return_inverse=True)
        self._schedule = Schedule(size, matchups // size, matchups % size)
        shape = (len(records), len(matchups))
        by_matchup = (matrix_of(rows, columns, values, shape) for values in (1.0, self._points[rows]))
        self._matchup_sums = self.sums.add_range(*by_matchup)
        met = self._schedule.table(np.ones(len(matchups)))
        self._is_swapped = bool((met * met.T).any())
        self.notes += alike_notes("systems", names)

    def _part(self, mean: Ratio) -> Part:
        return Part(mean, self._status, _UNMATCHED, self._texts.__getitem__, invalid_is_wrong=False)

    def _position(self) -> Fitted:
        return Fitted(_POSITION, self._matchup_sums, self._battles, self._schedule, "position")

    def _shared_measures(self) -> Iterator[Measure]:
        yield Ratio(_TIE_RATE, self._ties, self._battles)
        if self._is_swapped:
            yield self._position()

    def _order_notes(self, rows: SystemRows, settings: Settings) -> list[Note]:
        if not self._is_swapped:
            return []
        notes, result = [], estimates(rows.sample, [self._position()], settings)[_POSITION.name]
        lower, upper = result.ci_lower, result.ci_upper
        if lower is not None and upper is not None and not lower <= 0.5 <= upper:
            rate = result.point_estimate or 0.0
            message = (
                f"Position bias: whichever system is shown {'first' if rate > 0.5 else 'second'} wins "
                f"{percent(max(rate, 1 - rate))} of the time. "
            )
            message += (
                "Both orders are equally common here, so it hides gaps but favours no system."
                if self._is_balanced(rows)
                else "That favours the systems that stood there more often; judge every battle in both orders."
            )
            notes.append(Code.POSITION_BIAS.note(message))
        is_telling = rows.sample.design.has_single_rows and rows.totals[self._battles] >= _TELLING_BALANCE
        if is_telling and self._is_balanced(rows):
            message = (
                "Both orders are equally common, as if each prompt was judged twice. If so the intervals are too "
                "narrow: give --id COLUMN --repeats, or --cluster COLUMN."
            )
            notes.append(Code.RELATED_BATTLES.note(message))
        return notes

    def _is_balanced(self, rows: SystemRows) -> bool:
        met = self._schedule.table(rows.totals[self._matchup_sums].reshape(2, -1)[0])
        return np.array_equal(met, met.T)


class _Duel(_BattleCard):
    def __init__(self, counted: Records, names: list[str]) -> None:
        super().__init__(records := counted.values, names)
        sides = ((battle.first, battle.second) for battle in records if {battle.first, battle.second} == {*names})
        opponent, subject = next(sides, ("", ""))
        pinned = [source.pinned.get("win_rate_of") for source in counted.inputs]
        against = counted.options.against
        is_turned = against == subject if against in names else opponent in names and opponent in pinned
        self._opponent, self._subject = (subject, opponent) if is_turned else (opponent, subject)
        if self._is_swapped and against not in names:
            choices = " or ".join(f"--against {shlex.quote(name)}" for name in names)
            cause = "must know whose wins to count, since the systems change sides"
            self.unfit_for_gates["win_rate"] = cause, f"Name the old system with {choices}."
        is_second = np.array([battle.second == self._subject for battle in records])
        self._won = np.where(is_second, self._points, 1 - self._points)
        points = {
            self._subject: self.sums.add(self._counts * self._won),
            self._opponent: self.sums.add(self._counts * (1 - self._won)),
        }
        metric = Metric("win_rate", _WIN_RATE.format(self._subject))
        self._win_rate = duels.win_rate(metric, points[self._subject], self._battles)
        own = {name: Metric(name_of("win_rate", name), _WIN_RATE.format(name), is_detail=True) for name in names}
        self._own_rates = [duels.win_rate(own[name], points[name], self._battles) for name in names]
        self.headline, self.parts = [metric.name], [self._part(self._win_rate)]
        self.settings["win_rate_of"] = self._subject

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield self._win_rate
        yield from self._shared_measures()
        yield from self._own_rates

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        lead = duels.lead(rows.sample, self._win_rate, settings)
        duel = {
            "first": self._opponent,
            "second": self._subject,
            "wins": rows.count(self._won > 0.5),
            "losses": rows.count(self._won < 0.5),
            "ties": rows.count(self._won == 0.5),
            "verdict": lead.verdict,
            "p_value": lead.p_value,
        }
        return Description(self._order_notes(rows, settings), {"duel": duel})


class _Arena(_BattleCard):
    def __init__(self, records: Records, names: list[str]) -> None:
        super().__init__(records.values, names)
        schedule, sums = self._schedule, self._matchup_sums
        tables = [np.zeros((len(names), len(names))) for _ in range(2)]
        weights = records.counts if records.weights is None else records.weights
        for table, values in zip(tables, (weights * self._counts, weights * self._points), strict=True):
            np.add.at(table, (self._first, self._second), values)
        battles, points = schedule.head_to_head(np.array([table[schedule.first, schedule.second] for table in tables]))
        self._refuse_unlinked(battles)
        # Rounded, so that the rows' order can't decide between equals.
        strengths = bradley_terry.fit(battles, points).values.round(6)
        is_upset = (strengths[self._second] - strengths[self._first]) * (self._points - 0.5) < 0
        self.parts = [self._part(Ratio(Metric(""), self.sums.add(self._counts & ~is_upset), self._battles, "mean"))]
        rows, shape = np.arange(len(self._counts)), (len(self._counts), len(names))
        fought = self.sums.add_range(
            sum(matrix_of(rows, side, self._counts, shape) for side in (self._first, self._second))
        )
        self._ratings = [
            Fitted(_rating(names[place]), sums, fought[place], schedule, "ratings", place)
            for place in np.argsort(-strengths, kind="stable").tolist()
        ]
        self.headline = [self._ratings[0].metric.name]
        self._check_options(records.options)

    def _refuse_unlinked(self, battles: Floats) -> None:
        groups = bradley_terry.groups_that_met(battles)
        if len(groups) > 1:
            shown = [f"({listed([clipped(self._names[place]) for place in group])})" for group in groups]
            cause = f"{counted(len(groups), 'group')} of systems never met, so no scale holds them all: {listed(shown)}"
            raise InputError(cause, "Add battles between the groups, or rate one group at a time with --where.")

    def _check_options(self, options: SharedOptions) -> None:
        if options.average_over:
            cause = "--average-over has no sound method for the ratings of three or more systems"
            raise InputError(cause, "Use --by for a rating in each group.")
        if options.headline is None and (options.fail_under is not None or options.no_regression):
            flag = "--no-regression" if options.no_regression else "--fail-under"
            cause = f"{flag} would test whichever of the {len(self._names):,} systems happens to lead"
            raise InputError(cause, f"Name one, as in --headline '{self.headline[0]}'.")

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield from self._shared_measures()
        yield from self._ratings

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        sample = self._schedule.battles_in(rows.sample, self._matchup_sums)
        battles, points = self._schedule.head_to_head(sample.totals)
        if absent := [self._names[place] for place in np.flatnonzero(~battles.any(axis=1))]:
            cause = f"only another run has battles of {listed(absent)}, so the runs' ratings aren't on one scale"
            raise InputError(cause, "To rate all systems together, put the battles in one file, without --system.")
        self._refuse_unlinked(battles)
        fought = battles
        if rows.sample.row_totals is not None:
            fought, _ = self._schedule.head_to_head(rows.sample.row_totals[self._matchup_sums])
        # An item's attempts add up to one battle, so a pair that holds part of one shares an id with another pair.
        if sample.design.averaged and not np.allclose(fought, fought.round(), rtol=0, atol=1e-6):
            cause = "--repeats takes rows with one id for votes on one battle, but some are of different pairs"
            raise InputError(cause, "For several pairs on one prompt, use --no-id --cluster COLUMN instead.")
        assert sample.ratings
        order = np.argsort(-sample.ratings.values.round(6), kind="stable")
        ranks, grid = rating_ranks(sample.ratings, settings), np.ix_(order, order)
        rates = np.where(battles > 0, points / np.where(battles > 0, battles, 1), None)  # type: ignore[call-overload]
        standings = {
            "names": [self._names[place] for place in order],
            "ranks": [list(ranks[place]) for place in order],
            "win_rates": rates[grid].tolist(),
            "battles": fought[grid].round().astype(np.int64).tolist(),
        }
        return Description(self._order_notes(rows, settings), {"standings": standings})


def _rating(name: str) -> Metric:
    return Metric(name_of("rating", name), _RATING.format(name), "number", None, is_detail=True)


SCORER = BattleScorer
