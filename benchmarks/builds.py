"""How often a suite fails by luck, how soon it finds a slide, and what a history finds.

python -m benchmarks.builds reruns this, and writes the tables in docs/internals/coverage.md.
"""

from functools import cache

import numpy as np

from evalstats.analysis.gates.regressions import Regression, within_budget
from evalstats.model.metric import Metric
from evalstats.stats import trends
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Design
from evalstats.stats.differences.difference import RatioPairs, ratio_difference
from tools.pages import markdown_table, write_section

ITEMS, FLAKY, SAVES, TRIALS = 200, 0.3, 30, 1000
RATE = Metric("pass_rate")


def chances(rng, flaky=FLAKY):
    """Of each item's passing. The flaky ones come last, and the others nearly all pass."""
    steady = ITEMS - round(ITEMS * flaky)
    return np.concatenate([np.arange(steady) < 0.9 * steady, rng.uniform(0.2, 0.8, ITEMS - steady)])


def run_of(rng, chances, points_lost=0):
    return (rng.random(ITEMS) < chances) & (np.arange(ITEMS) >= points_lost * ITEMS / 100)


@cache
def _difference(lost, gained, items=ITEMS):
    sums = np.array([[1, 0, 1], [1, 1, 1], [0, 1, 1], [1, 1, 1]], dtype=float)
    pairs = RatioPairs(np.array([lost, gained, items - lost - gained]), sums, Design())
    return ratio_difference(pairs, Ratio(RATE, 0, 1), Settings())


def difference(old, new):
    return _difference(int((old & ~new).sum()), int((new & ~old).sum()), len(old))


class Baseline:
    """What --baseline B --save B keeps of one eval."""

    def __init__(self, run, has_reference=True):
        self.last, self.reference, self.is_moving, self.has_reference = run, run, False, has_reference

    def test(self, run):
        older = self.has_reference and self.reference is not self.last
        return Regression(
            RATE, difference(self.last, run), reference=difference(self.reference, run) if older else None
        )

    def save(self, run, test):
        self.reference = run if self.is_moving else self.reference
        self.last, self.is_moving = run, test.has_gained and not self.is_moving


def failures(rng, losses, evals=1, budget=None, has_reference=True):
    """For each run of a suite whose first eval has lost these points in turn, whether it failed."""
    every = [chances(rng) for _ in range(evals)]
    baselines = [Baseline(run_of(rng, own), has_reference) for own in every]
    for lost in losses:
        runs = [run_of(rng, own, lost * (place == 0)) for place, own in enumerate(every)]
        tests = [baseline.test(run) for baseline, run in zip(baselines, runs, strict=True)]
        tests = within_budget(tests, budget) if budget else tests
        yield (has_failed := any(test.is_worse and not test.is_excused for test in tests))
        for baseline, run, test in zip(baselines, runs, tests, strict=True) if not has_failed else ():
            baseline.save(run, test)


def gate_figures(trials, **suite):
    """False alarms a run, the points that a slide loses before it fails, and how often one drop of 10 points does."""
    rng = np.random.default_rng(0)
    alarms = np.mean([[*failures(rng, [0] * SAVES, **suite)] for _ in range(trials)])
    slides = (failures(rng, range(1, SAVES + 1), **suite) for _ in range(trials))
    lost = np.mean([next((run for run, has_failed in enumerate(slide, 1) if has_failed), SAVES) for slide in slides])
    return alarms, lost, np.mean([[*failures(rng, [0] * 5 + [10], **suite)][-1] for _ in range(trials)])


def slice_figures(trials, slices=5):
    """How often a comparison fails by luck without slices and with them; then the same where one slice has lost half.

    Every item is flaky, which is the worst case for luck. In the second pair, the other slices gain what it loses.
    """
    rng, size, found = np.random.default_rng(0), ITEMS // slices, []
    for lost in (0, 0.5):
        own = np.full(ITEMS, 0.75)
        moved = own + np.where(np.arange(ITEMS) < size, -lost, lost / (slices - 1))
        failed = np.zeros(2)
        for _ in range(trials):
            old, new = run_of(rng, own), run_of(rng, moved)
            parts = {str(at): difference(old[at : at + size], new[at : at + size]) for at in range(0, ITEMS, size)}
            test = Regression(RATE, difference(old, new), slices=parts)
            failed += test.has_dropped, test.is_worse
        found += list(failed / trials)
    return found


def findings(rng, losses, flaky=FLAKY, shared_noise=0.0):
    """`shared_noise` is the spread, in points, of what a whole run loses on a provider's bad day."""
    own = chances(rng, flaky)
    table = np.array([run_of(rng, own, lost + abs(rng.normal(0, shared_noise))) for lost in losses], dtype=float)
    return trends.changes_in(trends.run_levels(table), table, trends.rerun_variance(table), trends.LEVEL)


def edited_findings(rng, share):
    """Before each of 30 runs, an edit that does no harm gives this share of the items new outcomes, which stay."""
    outcomes, table = rng.random(ITEMS) < 0.75, []
    for _ in range(30):
        outcomes = np.where(rng.random(ITEMS) < share, rng.random(ITEMS) < 0.75, outcomes)
        table.append(outcomes.astype(float))
    table = np.array(table)
    return trends.changes_in(trends.run_levels(table), table, trends.rerun_variance(table), trends.LEVEL)


def history_figures(trials):
    rng = np.random.default_rng(0)

    def share(losses, is_right=bool, **options):
        return np.mean([is_right(findings(rng, losses, **options)) for _ in range(trials)])

    def ever(_):
        own = chances(rng)
        table = np.array([run_of(rng, own) for _ in range(30)], dtype=float)
        heads = (table[:count] for count in range(trends.FEWEST_RUNS, 31))
        return any(trends.changes_in(it.mean(axis=1), it, trends.rerun_variance(it), trends.LEVEL) for it in heads)

    step = [0] * 20 + [5] * 10
    return {
        "nothing, in 8 runs": share([0] * 8),
        "nothing, in 30 runs": share([0] * 30),
        "nothing, in 365 runs": share([0] * 365),
        "nothing, with 2% of the items flaky": share([0] * 30, flaky=0.02),
        "nothing, with good and bad days": share([0] * 30, shared_noise=4),
        "nothing, and it is looked at after each of 30 runs": np.mean([*map(ever, range(trials))]),
        **{
            f"nothing, but each run's edit redraws {share:.0%} of the items for good": np.mean(
                [bool(edited_findings(rng, share)) for _ in range(trials)]
            )
            for share in (0.02, 0.1)
        },
        "5 points lost over 30 runs": share(np.linspace(0, 5, 30)),
        "10 points lost over 30 runs": share(np.linspace(0, 10, 30)),
        "the same, and it is called a drift": share(
            np.linspace(0, 10, 30), lambda it: any(c.shape == "drift" for c in it)
        ),
        "5 points lost at run 21 of 30": share(step),
        "the same, and the run is right to within one": share(step, lambda it: any(abs(c.last - 20) <= 1 for c in it)),
    }


SUITES = {
    "one eval, against the last save alone": {"has_reference": False},
    "one eval, with its reference": {},
    "ten evals": {"evals": 10},
    "ten evals, `false-alarms: 5%`": {"evals": 10, "budget": 0.05},
}


def main():
    rows = []
    for name, suite in SUITES.items():
        alarms, lost, power = gate_figures(TRIALS, **suite)
        rows.append([name, f"{alarms:.1%}", f"{lost:.1f}", f"{power:.0%}"])
    gates = markdown_table(
        ["suite", "false alarms a run", "points that a slide loses", "a drop of 10 points fails"], rows
    )
    alarms, sliced_alarms, power, sliced_power = (f"{share:.1%}" for share in slice_figures(20 * TRIALS))
    rows = [["without `--by`", alarms, power], ["with five slices", sliced_alarms, sliced_power]]
    slices = markdown_table(["two files", "false alarms", "a slice that loses 50 points fails"], rows)
    found = [[name, f"{share:.1%}"] for name, share in history_figures(TRIALS).items()]
    history = markdown_table(["what happened", "the history finds something"], found)
    print(gates, slices, history, sep="\n")
    write_section("internals/coverage.md", "builds", gates)
    write_section("internals/coverage.md", "gated slices", slices)
    write_section("internals/coverage.md", "histories", history)


if __name__ == "__main__":
    main()
