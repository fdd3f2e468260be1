"""Known populations of battles: two systems head to head, and arenas of several."""

from itertools import permutations

import numpy as np
from scipy.special import expit

from benchmarks.trials import Outcome, comparisons, grid, t_limits
from evalstats.kinds.contract.scorer import Records
from evalstats.kinds.prefer.scoring import Battle, battle_card
from evalstats.model.statuses import ANSWERED
from evalstats.stats.core.measures import picked
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Design, Tally, matrix_of, side_by_side
from evalstats.stats.intervals.estimate import estimate
from evalstats.stats.metrics import duels
from evalstats.stats.metrics.battles import MEAN_RATING, POINTS_PER_LOG_ODDS

SETTINGS = Settings(seed=0)


class Arena:
    """Draws battles among systems whose strengths are log odds; `bias` is added for the side that stands first."""

    def __init__(self, strengths, ties=0.0, bias=0.0, votes=1, is_lopsided=False):
        self.strengths, self.ties, self.bias, self.votes = np.asarray(strengths), ties, bias, votes
        self.matchups = np.array(list(permutations(range(len(strengths)), 2)))
        # Lopsided: the stronger system stands first four times in five.
        weights = np.where(is_lopsided & (self.matchups[:, 0] > self.matchups[:, 1]), 4.0, 1.0)
        self.shares = weights / weights.sum()
        records = [Battle(ANSWERED, f"{a}", f"{b}", points) for a, b in self.matchups for points in (0, 0.5, 1)]
        self.scored = battle_card(Records(records, np.ones(len(records), dtype=int)))

    def measures(self, *names):
        return picked(self.scored.measures(None), names)

    def records(self, matchups, luck):
        """Ties take equally from wins and losses, so the mean of the points is the model's chance."""
        first, second = self.matchups[matchups].T
        chances = expit(self.strengths[second] - self.strengths[first] - self.bias)
        half_tie = self.ties * np.minimum(chances, 1 - chances)
        return 3 * matchups + (luck < chances - half_tie) + (luck < chances + half_tie)

    def draw(self, rng, n):
        """A matchup for each unit, and the luck of each of its votes, of which most are one and the same."""
        matchups = rng.choice(len(self.matchups), n // self.votes, p=self.shares)
        return matchups, shaken(rng, np.repeat(rng.random((len(matchups), 1)), self.votes, axis=1), 0.3)

    def sums(self, matchups, luck):
        records, features = self.records(np.repeat(matchups, self.votes), luck.ravel()), self.scored.sums.features
        units = np.repeat(np.arange(len(matchups)), self.votes)
        return matrix_of(units, records, 1.0, (len(matchups), features.shape[0])) @ features

    def tally(self, *sums):
        design = Design(clustered=self.votes > 1, items_per_unit=self.votes)
        return Tally.of(side_by_side(*sums), np.ones(sums[0].shape[0]), design)


def shaken(rng, luck, share):
    return np.where(rng.random(luck.shape) < share, rng.random(luck.shape), luck)


def duel(n, rate, ties, votes=1, gain=None):
    """`gain` is 0 for equal systems, as the study marks them."""
    arena = Arena([0, np.log(rate / (1 - rate))], ties, votes=votes)
    (measure,) = arena.measures("win_rate")

    def trial(rng):
        sums = arena.sums(*arena.draw(rng, n))
        tally, (points, battles) = arena.tally(sums), sums[:, [measure.numerator, measure.denominator]].toarray().T
        lower, upper = t_limits(points, battles)
        lead = Outcome(2 * rate - 1, duels.lead(tally, measure, SETTINGS), (2 * lower - 1, 2 * upper - 1))
        return {"win rate, as wins less losses": lead}

    return trial


def ratings(n, systems, spread, ties, votes=1):
    arena = Arena(np.linspace(-spread / 2, spread / 2, systems), ties, votes=votes)
    places = {"the best": systems - 1, "a middling": systems // 2}
    measures = arena.measures(*(f"rating[{place}]" for place in places.values()))
    truths = MEAN_RATING + POINTS_PER_LOG_ODDS * arena.strengths

    def trial(rng):
        results = estimate(arena.tally(arena.sums(*arena.draw(rng, n))), measures, SETTINGS)
        return {f"rating of {who} system": Outcome(truths[it], results[f"rating[{it}]"]) for who, it in places.items()}

    return trial


def position(n, systems, gap, bias, votes=1):
    arena = Arena(gap * np.arange(systems), 0.3, bias, votes, is_lopsided=True)
    first, second = arena.strengths[arena.matchups].T
    truth, measures = expit(first - second + bias).mean(), arena.measures("first_position_rate")

    def trial(rng):
        results = estimate(arena.tally(arena.sums(*arena.draw(rng, n))), measures, SETTINGS)
        return {"first position's rate": Outcome(truth, results["first_position_rate"])}

    return trial


def paired(n, systems, gain, votes=1):
    """A second judge of the same battles, who may like the last system more."""
    strengths = np.linspace(0, 1, systems)
    moved = strengths + gain * 5 / np.sqrt(n / systems) * (np.arange(systems) == systems - 1)
    before, after = (Arena(values, 0.3, votes=votes) for values in (strengths, moved))
    name, truth = f"rating[{systems - 1}]", POINTS_PER_LOG_ODDS * (moved - strengths)[-1] * (1 - 1 / systems)
    if systems == 2:
        name, truth = "win_rate", expit(moved[1]) - expit(strengths[1])
    measures = before.measures(name)

    def trial(rng):
        matchups, luck = before.draw(rng, n)
        pairs = before.tally(before.sums(matchups, luck), after.sums(matchups, shaken(rng, luck, 0.5)))
        family = "paired win rates" if systems == 2 else "paired ratings"
        return {family: comparisons(pairs, measures, SETTINGS, {name: truth})[name]}

    return trial


GROUPS = {
    "duels": (
        duel,
        grid(n=(20, 200), ties=(0, 0.8), rate=(0.5,), gain=(0,))
        + grid(n=(20, 200), ties=(0.3,), rate=(0.65, 0.95))
        + grid(n=(100,), ties=(0.3,), rate=(0.5,), votes=(5,), gain=(0,))
        + grid(n=(100,), ties=(0.3,), rate=(0.9,), votes=(5,)),
    ),
    "ratings": (
        ratings,
        grid(n=(20, 200), systems=(4,), spread=(1,), ties=(0.8,))
        + grid(n=(20, 200), systems=(4,), spread=(4,), ties=(0,))
        + grid(n=(50,), systems=(10,), spread=(2,), ties=(0.3,))
        + grid(n=(100,), systems=(4,), spread=(1, 4), ties=(0.3,), votes=(5,)),
    ),
    "position": (
        position,
        grid(n=(20, 200), systems=(2,), gap=(1.5,), bias=(0, 1))
        + grid(n=(50,), systems=(6,), gap=(0.5,), bias=(0,))
        + grid(n=(150,), systems=(2,), gap=(1.5,), bias=(0,), votes=(5,)),
    ),
    "paired-battles": (
        paired,
        grid(n=(20, 200), systems=(2, 4), gain=(0, 1)) + grid(n=(100,), systems=(4,), gain=(0,), votes=(5,)),
    ),
}
