"""The sums and metrics of battles: a duel of two systems, or an arena of more."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Floats
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, counted, listed, percent
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Records, Scorecard, SystemRows
from evalstats.matching.labels import alike_notes
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code, Note
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.metrics import bradley_terry, duels
from evalstats.stats.metrics.battles import Fitted, Schedule, rating_ranks
from evalstats.stats.samples import estimates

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
