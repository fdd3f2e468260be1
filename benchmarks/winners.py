"""The best of several systems: what to expect of it, and whether the true best stays among those that could be."""

from functools import cache
from itertools import combinations

import numpy as np

from benchmarks.trials import Outcome, grid
from evalstats.model.results import MetricResult
from evalstats.stats import winner
from evalstats.stats.core.settings import Settings
from evalstats.stats.differences.verdicts import least_p
from evalstats.stats.intervals import shares

_SETTINGS = Settings(seed=0)


@cache
def _pair(lost, gained, n):
    return np.ptp(shares.tango(lost, gained, n, _SETTINGS)) / 2 / _SETTINGS.z, shares.mid_p_mcnemar(lost, gained)


def winners(n, systems, lead):
    """Checks that pass 75% of the time, with items that are easy or hard for all. The first system has the lead."""
    rates = 0.75 + lead * (np.arange(systems) == 0)

    def trial(rng):
        ease = rng.beta(3, 1, n)
        passes = rng.random((systems, n)) < 1 - (1 - ease) * (1 - rates[:, None]) / 0.25
        counts, only = passes.sum(axis=1), passes.astype(int) @ ~passes.T
        order, errors, out = np.argsort(-counts, kind="stable"), np.zeros((systems, systems)), set()
        for one, other in combinations(order.tolist(), 2):
            error, p_value = _pair(only[other, one], only[one, other], n)
            errors[one, other] = errors[other, one] = error
            out |= {other} if winner.rules_out(p_value, systems, _SETTINGS) else set()
        kept, count = [it for it in order.tolist() if it not in out], counts[order[0]]
        own, wider = (
            MetricResult(count / n, *shares.wilson(count, n, settings))
            for settings in (_SETTINGS, winner.for_each_of(len(kept), _SETTINGS))
        )
        own_error = (own.ci_upper - own.ci_lower) / 2 / _SETTINGS.z
        luck = winner.flattery(counts[kept] / n, errors[np.ix_(kept, kept)], own_error, _SETTINGS)
        return {
            "the winner's score": Outcome(
                rates[order[0]], winner.adjusted(own, wider, luck, 1), (own.ci_lower, own.ci_upper)
            ),
            # As an interval that holds 1 when the true best is among them.
            "those that could be the best": Outcome(
                1.0, MetricResult(1.0, 1.0 if 0 in kept else 0.0, float(0 in kept))
            ),
        }

    return trial


def ranks(n, systems, spread):
    """Pass rates that are evenly spread around 60%. Equal systems are ranked as they are numbered."""
    rates = 0.6 + spread * np.linspace(0.5, -0.5, systems)
    p_value = np.vectorize(cache(shares.mid_p_mcnemar))

    def trial(rng):
        passes = rng.random((systems, n)) < rates[:, None]
        only = passes.astype(int) @ ~passes.T
        p_values = np.where(least_p_values[only + only.T] / 2 < 0.05, p_value(only, only.T), np.nan)
        best, worst = winner.rank_ranges(only - only.T, p_values, _SETTINGS)[place := rng.integers(systems)]
        return {"a system's rank": Outcome(place + 1, MetricResult((best + worst) / 2, best, worst))}

    least_p_values = np.array([least_p(changed) for changed in range(n + 1)])
    return trial


GROUPS = {
    "winner": (winners, grid(n=(50, 200), systems=(3, 30), lead=(0, 0.03, 0.1))),
    "ranks": (ranks, grid(n=(11, 200), systems=(3, 30), spread=(0, 0.6))),
}
