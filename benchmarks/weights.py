"""Known populations that are sampled unevenly, scored through the library as a user's rows would be."""

from functools import cache

import numpy as np
from scipy.special import expit

import evalstats
from benchmarks.trials import RESAMPLES, Outcome, Pool, alike, grid, settings_from

LARGE, POOL = 60_000, 4000
# For each segment of the traffic: its share of the sample, and what one of its rows weighs.
MIXES = {
    "two segments": ([0.5, 0.5], [9.5, 0.5]),
    "a few heavy rows": ([0.1, 0.3, 0.6], [20, 3, 1]),
    "lognormal": (np.full(40, 1 / 40), np.exp(np.linspace(-2, 2, 40))),
}
SCORES = {"pass_rate[ok]": "pass rate", "mean[ms]": "mean without bounds", "p50[ms]": "median"}
# The command, its options, and the metrics that are studied.
COMMANDS = [
    ("score", {"score": ["ok", "ms"], "percentiles": 50}, SCORES),
    ("score", {"score": "grade", "range": (1, 5)}, {"mean": "mean"}),
    ("classify", {}, {"f1_macro": "macro F1", "precision[0]": "a label's precision"}),
    ("probs", {"gold": "ok"}, {"auroc": "AUROC", "average_precision": "average precision"}),
    ("judge", {"human": "grade", "judge": "prob"}, {"spearman": "Spearman", "pearson": "Pearson"}),
]


def drawn(rng, n, mix, heavy, size=1, gain=0.0, weighs="items"):
    """Two systems' columns. Heavy rows are easier or harder, and `size` items in a row share their luck."""
    shares, weights = MIXES[mix]
    weight = np.asarray(weights, dtype=float)[rng.choice(len(shares), n, p=shares)]
    if weighs == "clusters":
        weight = weight[::size].repeat(size)
    ease = 0.9 + {"easier": 0.5, "harder": -0.5}[heavy] * np.log(weight / np.median(weights))
    luck = rng.normal(size=n) if size == 1 else (rng.normal(size=n) + rng.normal(size=n // size).repeat(size)) / 2**0.5
    gold, systems = rng.choice(3, n, p=[0.55, 0.3, 0.15]), []
    for shift in (0, gain):
        skill = ease + luck + shift + 0.5 * rng.normal(size=n)
        systems.append(
            {
                "w": weight,
                "group": np.arange(n) // size,
                "ok": skill > 0,
                "grade": np.clip(np.round(3 + skill), 1, 5),
                "ms": np.exp(-0.4 * skill),
                "gold": gold,
                "pred": np.where(skill > 0, gold, (gold + rng.integers(1, 3, n)) % 3),
                "prob": expit(skill + 1.5 * rng.normal(size=n)),
            }
        )
    return systems


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*(it.tolist() for it in columns.values()), strict=True)]


@cache
def truths(mix, heavy):
    """Of a large sample."""
    columns = drawn(np.random.default_rng(0), LARGE, mix, heavy)[0]
    return {
        name: np.average(columns[of], weights=columns["w"]) for name, of in (("pass rate", "ok"), ("mean", "grade"))
    }


def _trial(n, title, runs, commands, size=1):
    pools = [(Pool(command, runs, names, weight="w", **options), names) for command, options, names in commands]
    cluster = np.arange(n) // size if size > 1 else None

    def trial(rng):
        picks, found = (size * rng.integers(len(runs[0]) // size, size=(n // size, 1)) + np.arange(size)).ravel(), {}
        for pool, names in pools:
            outcomes = pool.outcomes(picks, settings_from(rng), cluster)
            found |= {f"{title}: {names[name]}": outcome for name, outcome in outcomes.items()}
        return found

    return trial


def alone(n, mix, heavy, size=1, weighs="items"):
    rows = rows_of(drawn(np.random.default_rng(0), POOL, mix, heavy, size, weighs=weighs)[0])
    commands = COMMANDS if weighs == "items" else COMMANDS[:2]
    return _trial(n, "weighted, in clusters" if size > 1 else "weighted", [rows], commands, size)


def paired(n, mix, heavy, gain):
    runs = [*map(rows_of, drawn(np.random.default_rng(0), POOL, mix, heavy, gain=gain * 4 / np.sqrt(n)))]
    return _trial(n, "paired, weighted", runs if gain else alike(*runs), COMMANDS[:3])


def corrected(n, mix, heavy):
    """The human grades n rows at random, of ten times as many."""
    truth = truths(mix, heavy)

    def trial(rng):
        columns, found = drawn(rng, 10 * n, mix, heavy)[0], {}
        verdicts = columns["ok"] ^ (rng.random(10 * n) < 0.15)
        for name, human, judge, of in (
            ("corrected_pass_rate", columns["ok"], verdicts, "pass rate"),
            ("corrected_mean", columns["grade"], columns["prob"], "mean"),
        ):
            rows = rows_of(
                {"w": columns["w"], "human": np.append(human[:n].astype(object), [None] * 9 * n), "judge": judge}
            )
            report = evalstats.judge(rows, weight="w", sampling="random", resamples=RESAMPLES)
            if report.metrics[name].point_estimate is not None:
                found[f"weighted: corrected {of}"] = Outcome(truth[of], report.metrics[name])
        return found

    return trial


def battles(n, mix, heavy):
    """One system is stronger on the heavy rows, or weaker."""

    def rows(rng, n):
        columns, first = drawn(rng, n, mix, heavy)[0], rng.integers(3, size=n)
        second = (first + rng.integers(1, 3, n)) % 3
        won = np.where(second == 0, columns["ok"], np.where(first == 0, ~columns["ok"], rng.random(n) < 0.5))
        return rows_of({"w": columns["w"], "first": first, "second": second, "winner": np.where(won, "b", "a")})

    truth = evalstats.prefer(rows(np.random.default_rng(0), LARGE), weight="w").metrics["rating[0]"].point_estimate
    return lambda rng: {
        "weighted: rating": Outcome(truth, evalstats.prefer(rows(rng, n), weight="w").metrics["rating[0]"])
    }


HEAVY = ("easier", "harder")
GROUPS = {
    "weights": (alone, grid(n=[50], mix=MIXES, heavy=HEAVY) + grid(n=[200], mix=MIXES, heavy=["easier"])),
    "weights-in-clusters": (alone, grid(n=[200], mix=MIXES, heavy=["harder"], size=[10], weighs=("items", "clusters"))),
    "paired-weights": (paired, grid(n=[100], mix=MIXES, heavy=["easier"], gain=(0, 1))),
    "corrected-weights": (corrected, grid(n=[60], mix=MIXES, heavy=HEAVY)),
    "weighted-battles": (battles, grid(n=(60, 300), mix=MIXES, heavy=["harder"])),
}
