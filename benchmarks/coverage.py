"""Counts how often the default 95% interval holds a known truth, and how often a verdict finds a known gap.

python -m benchmarks.coverage [GROUP ...] reruns those groups (all by default), stores every setting in
benchmarks/coverage.csv, and writes the tables in methods.md and coverage.md under docs/internals.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import csv
import sys
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache

import numpy as np

from benchmarks import (
    answers,
    calls,
    commands,
    groups,
    judges,
    pairs,
    populations,
    preferences,
    probabilities,
    rankings,
    tags,
    weights,
    winners,
)
from benchmarks.findings import overview, summary
from tools.pages import ROOT, write_section

MODULES = (
    populations,
    pairs,
    answers,
    tags,
    rankings,
    calls,
    judges,
    preferences,
    probabilities,
    groups,
    weights,
    winners,
    commands,
)
GROUPS = {name: group for module in MODULES for name, group in module.GROUPS.items()}
TRIALS, FEWEST_STORED, CHECKED_TRIALS = 1000, 400, 10
RESULTS = ROOT / "benchmarks" / "coverage.csv"


def described(setting):
    return " ".join(f"{name}={value}" for name, value in setting.items())


@lru_cache(maxsize=1)
def population(group, *setting):
    return GROUPS[group][0](**dict(setting))


def measure(group, setting, trials=TRIALS):
    """A row for each family that the group's population gives in this setting."""
    rng = np.random.default_rng(zlib.crc32(f"{group} {described(setting)}".encode()))
    trial, outcomes = population(group, *setting.items()), defaultdict(list)
    for _ in range(trials):
        for family, outcome in trial(rng).items():
            outcomes[family].append(outcome)
    start = {"group": group, "setting": described(setting), "n": setting["n"], "trials": trials}
    return [{"family": family, **start, **summarised(found, setting)} for family, found in outcomes.items()]


def checksum(group, setting):
    """Of the first few trials' figures, so that a stored setting shows whether today's code would give it again."""
    rows = measure(group, setting, CHECKED_TRIALS)
    figures = [f"{name} {value:.4g}" for row in rows for name, value in row.items() if isinstance(value, float)]
    return f"{zlib.crc32(' '.join(figures).encode()):08x}"


def summarised(outcomes, setting):
    truths, results, textbook, textbook_verdicts, depend_on_size, rival_verdicts = zip(*outcomes, strict=True)
    row, is_comparison = {}, hasattr(results[0], "verdict")
    if is_comparison:
        found = np.mean([result.verdict != "inconclusive" for result in results])
        row["false_verdicts" if setting.get("gain") == 0 else "power"] = found
        if rival_verdicts[0] is not None:
            row["rival_verdicts"] = np.mean([*map(bool, rival_verdicts)])
    if truths[0] is not None:
        lower = np.array([-np.inf if result.ci_lower is None else result.ci_lower for result in results])
        upper = np.array([np.inf if result.ci_upper is None else result.ci_upper for result in results])
        # Where the product declines to give an interval it makes no claim; such trials are counted apart.
        given, textbook = np.isfinite(lower) | np.isfinite(upper), np.array(textbook)
        points = np.array([result.point_estimate for result in results], dtype=float)
        truths = np.where(depend_on_size, np.nanmean(points), truths)
        row["needed_width"] = np.ptp(np.nanquantile(points - truths, [0.025, 0.975]))
        row |= {"declined": 1 - given.mean(), **_held("", lower[given], upper[given], truths[given])}
        row |= _held("textbook_", *textbook[given].T, truths[given]) if np.isfinite(textbook).any() else {}
        if is_comparison:
            row["gate_passes"] = np.mean([*map(_passes_falsely, results, truths)])
        if is_comparison and np.isfinite(textbook).any():
            is_clear = (
                (textbook[:, 0] > 0) | (textbook[:, 1] < 0) if textbook_verdicts[0] is None else textbook_verdicts
            )
            row["textbook_verdicts"] = np.mean(is_clear)
    return {name: round(float(value), 5) for name, value in row.items() if np.isfinite(value)}


def _passes_falsely(result, truth):
    """A gate on the worse system, whose margin is the true difference."""

    def passes(found):
        limit = found.ci_upper if truth > 0 else found.ci_lower
        return limit is not None and (limit < truth - 1e-12 if truth > 0 else limit > truth + 1e-12)

    return passes(result) and (not hasattr(result, "strict") or passes(result.strict()))


def _held(prefix, lower, upper, truths):
    is_held = (lower - 1e-12 <= truths) & (truths <= upper + 1e-12)
    return {f"{prefix}coverage": is_held.mean(), f"{prefix}width": np.nanmean(upper - lower)}


def stored_rows():
    if not RESULTS.exists():
        return []
    with open(RESULTS, newline="", encoding="utf-8") as file:
        texts = ("family", "group", "setting", "checksum")
        return [{k: v if k in texts else float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]


def store(rows):
    with open(RESULTS, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row), lineterminator="\n")
        writer.writeheader()
        writer.writerows({k: v if isinstance(v, str) else f"{v:g}" for k, v in row.items()} for row in rows)


def write_pages():
    write_section("internals/methods.md", "overview", overview(stored_rows()))
    write_section("internals/coverage.md", "coverage", summary(stored_rows()))


def rerun(group, setting, trials, known):
    """No rows if the setting's checksum is the `known` one."""
    own = checksum(group, setting)
    return [] if own == known else [row | {"checksum": own} for row in measure(group, setting, trials)]


def with_rows(stored, rows):
    """In the study's order, and without settings that it no longer has."""
    by_setting = defaultdict(list)
    for row in stored:
        by_setting[row["group"], row["setting"]].append(row)
    by_setting[rows[0]["group"], rows[0]["setting"]] = rows
    order = ((group, described(setting)) for group, (_, settings) in GROUPS.items() for setting in settings)
    return [row for key in order for row in by_setting[key]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--trials", type=int, default=TRIALS, help="fewer than 400 only prints")
    parser.add_argument("--changed", action="store_true", help="only the settings whose first trials have changed")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    arguments = parser.parse_args()
    known = {(row["group"], row["setting"]): row.get("checksum") for row in stored_rows() if arguments.changed}
    jobs = [
        (group, setting, arguments.trials, known.get((group, described(setting))))
        for group in arguments.groups or GROUPS
        for setting in GROUPS[group][1]
    ]
    rows, is_stored = [], arguments.trials >= FEWEST_STORED
    with ProcessPoolExecutor(arguments.processes) as pool:
        for done, found in enumerate(pool.map(rerun, *zip(*jobs, strict=True)), 1):
            rows += found
            if found and is_stored:
                store(with_rows(stored_rows(), found))
            print(f"\r{done} of {len(jobs)} settings", end="", file=sys.stderr)
    print(f"\n{summary(rows)}")
    if is_stored:
        write_pages()


if __name__ == "__main__":
    main()
