"""Counts how often the default 95% interval holds a known truth, beside plain BCa and the percentile bootstrap.

python -m benchmarks.coverage [GROUP ...] reruns those groups (all by default), stores every setting in
benchmarks/coverage.csv, and writes the tables in docs/methods.md.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import csv
import sys
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

import numpy as np

from benchmarks.pages import ROOT, markdown_table, write_section
from benchmarks.populations import GROUPS

TRIALS = 1000
RESULTS = ROOT / "benchmarks" / "coverage.csv"
LOWEST_SETTING, LOWEST_MEAN, WIDEST, MOST_FALSE_VERDICTS = 0.90, 0.94, 1.15, 0.055
METHODS = ("default", "bca", "percentile")


def measure(group, setting, trials=TRIALS):
    """A row for each family that the group's population gives in this setting."""
    described = " ".join(f"{name}={value}" for name, value in setting.items())
    rng = np.random.default_rng(zlib.crc32(f"{group} {described}".encode()))
    trial, outcomes = GROUPS[group][0](**setting), defaultdict(list)
    for _ in range(trials):
        for family, outcome in trial(rng).items():
            outcomes[family].append(outcome)
    start = {"group": group, "setting": described, "n": setting["n"], "trials": trials}
    return [{"family": family, **start, **summarised(found, setting)} for family, found in outcomes.items()]


def summarised(outcomes, setting):
    truths, results, bca, percentile = zip(*outcomes, strict=True)
    default = np.array([(result.ci_lower, result.ci_upper) for result in results], dtype=float)
    # Where the product declines to give an interval it makes no claim; such trials are counted apart.
    given = np.isfinite(default).all(axis=1)
    row = {"declined": 1 - given.mean()}
    for method, limits in zip(METHODS, (default, np.array(bca), np.array(percentile)), strict=True):
        (lower, upper), truth = limits[given].T, np.array(truths)[given]
        row[f"{method}_coverage"] = np.mean((lower - 1e-12 <= truth) & (truth <= upper + 1e-12))
        row[f"{method}_width"] = np.nanmean(upper - lower)
    if setting.get("gap") == 0:
        row["false_verdicts"] = np.mean([result.verdict != "inconclusive" for result in results])
    return {name: round(float(value), 5) for name, value in row.items()}


def width_ratio(row):
    """Default over BCa, in the settings where the width is held to a target."""
    is_whole_set = row["family"] != "one label's F1"
    if is_whole_set and row["n"] >= 200 and row["bca_coverage"] >= 0.93 and row["bca_width"]:
        return row["default_width"] / row["bca_width"]
    return None


def by_family(rows):
    families = defaultdict(list)
    for row in rows:
        families[row["family"]].append(row)
    return families


def family_table(rows):
    def coverage(found, method):
        values = [row[f"{method}_coverage"] for row in found]
        return f"{min(values):.3f} / {mean(values):.3f}"

    lines = []
    for family, found in by_family(rows).items():
        ratios = list(filter(None, map(width_ratio, found)))
        widths = " / ".join(f"{mean(row[f'{method}_width'] for row in found):.3f}" for method in METHODS)
        ratio = f"{mean(ratios):.2f} / {max(ratios):.2f}" if ratios else "none"
        lines.append([family, len(found), *(coverage(found, method) for method in METHODS), widths, ratio])
    header = ["family", "settings", "default", "BCa", "percentile", "mean widths", "width ÷ BCa"]
    return markdown_table(header, lines)


def findings(rows):
    """The false verdicts, and every target that was missed."""
    lines = []
    if identical := [row["false_verdicts"] for row in rows if "false_verdicts" in row]:
        verdict = "within" if mean(identical) <= MOST_FALSE_VERDICTS else "above"
        lines.append(
            f"Identical systems got a verdict in {mean(identical):.1%} of all trials, {verdict} the target of "
            f"{MOST_FALSE_VERDICTS:.1%} ({len(identical)} settings; {max(identical):.1%} in the worst)."
        )
    for family, found in by_family(rows).items():
        if low := [row for row in found if row["default_coverage"] < LOWEST_SETTING]:
            where = "; ".join(f"{row['default_coverage']:.3f} at {row['setting']}" for row in low)
            lines.append(f"Below {LOWEST_SETTING:.2f}, {family}: {where}.")
        if (average := mean(row["default_coverage"] for row in found)) < LOWEST_MEAN:
            lines.append(f"Mean below {LOWEST_MEAN}, {family}: {average:.3f}.")
        if wide := [row for row in found if (width_ratio(row) or 0) > WIDEST]:
            worst = max(wide, key=width_ratio)
            lines.append(
                f"Wider than {WIDEST} times BCa, {family}: {len(wide)} of {len(list(filter(width_ratio, found)))} "
                f"settings, at most {width_ratio(worst):.2f} ({worst['setting']})."
            )
        if (worst := max(found, key=lambda row: row["declined"]))["declined"] >= 0.01:
            lines.append(
                f"No interval given, {family}: at most {worst['declined']:.0%} of trials ({worst['setting']})."
            )
    return "\n".join(f"- {line}" for line in lines)


def stored_rows():
    if not RESULTS.exists():
        return []
    with open(RESULTS, newline="", encoding="utf-8") as file:
        texts = ("family", "group", "setting")
        return [{k: v if k in texts else float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]


def store(rows):
    with open(RESULTS, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row), lineterminator="\n")
        writer.writeheader()
        writer.writerows({k: v if isinstance(v, str) else f"{v:g}" for k, v in row.items()} for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--trials", type=int, default=TRIALS, help="fewer than 1,000 only prints")
    arguments = parser.parse_args()
    groups = arguments.groups or list(GROUPS)
    jobs = [(group, setting, arguments.trials) for group in groups for setting in GROUPS[group][1]]
    rows = []
    with ProcessPoolExecutor() as pool:
        for done, found in enumerate(pool.map(measure, *zip(*jobs, strict=True)), 1):
            rows += found
            print(f"\r{done} of {len(jobs)} settings", end="", file=sys.stderr)
    print(f"\n{family_table(rows)}\n\n{findings(rows)}")
    if arguments.trials >= TRIALS:
        rows += [row for row in stored_rows() if row["group"] not in groups]
        rows.sort(key=lambda row: list(GROUPS).index(row["group"]))
        store(rows)
        write_section("methods.md", "coverage", f"{family_table(rows)}\n\n{findings(rows)}")


if __name__ == "__main__":
    main()
