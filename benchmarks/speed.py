"""Measures the CPU time of evalstats beside what people would write instead, as ratios within one run.

python -m benchmarks.speed [NAME ...] runs the named parts. A run of all of them writes the table in
docs/internals/benchmarks.md.
"""

import compileall
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import scipy
from scipy import stats
from sklearn.metrics import f1_score

from benchmarks import workloads
from evalstats import classification_metrics
from tools.pages import ROOT, markdown_table, write_section

EVALSTATS = str(Path(sys.executable).with_name("evalstats"))
MILLION = 1_000_000
# A child inherits its parent's peak memory, so each is started from a fresh, small interpreter.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
LOOP = "the loop"


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float | None = None


def call(function):
    start = time.process_time()
    function()
    return Cost(time.process_time() - start)


def process(*command):
    output = subprocess.run([sys.executable, "-c", LAUNCHER, *map(str, command)], stdout=subprocess.PIPE, check=True)
    seconds, peak = map(float, output.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def quickest(rounds, *measurements):
    """The best of several rounds for each, taken in turn so that a busy moment hits both sides."""
    costs = [[measure() for measure in measurements] for _ in range(rounds)]
    return [min(column, key=lambda cost: cost.seconds) for column in zip(*costs, strict=True)]


def row(work, beside, ours, theirs, at_most=None, faster=None, mebibytes=None):
    ratio = ours.seconds / theirs.seconds
    measured, target = (
        (f"{1 / ratio:,.0f}× faster", f"{faster}× faster") if faster else (f"{ratio:.2f}×", f"{at_most}×")
    )
    is_met = ratio <= (1 / faster if faster else at_most)
    if mebibytes:
        measured, target = f"{measured}, {ours.mebibytes:.0f} MiB", f"{target}, {mebibytes:,} MiB"
        is_met = is_met and ours.mebibytes <= mebibytes
    return [work, beside, f"{ours.seconds:.3g} / {theirs.seconds:.3g}", measured, target, "yes" if is_met else "**no**"]


def library(folder):
    def ours(rows):
        gold, predicted = workloads.label_pairs(rows, 5)
        return partial(call, partial(classification_metrics, y_pred=predicted, y_true=gold, seed=0))

    def scipys(rows, statistic, **options):
        data = workloads.label_pairs(rows, 5)
        return partial(call, partial(stats.bootstrap, data, statistic, paired=True, n_resamples=10_000, **options))

    by_hand = scipys(10_000, workloads.vectorised_macro_f1, vectorized=True, batch=100)
    small, medium, large, vectorised = quickest(7, ours(1000), ours(10_000), ours(MILLION), by_hand)
    glued = scipys(1000, partial(f1_score, average="macro"), vectorized=False)()
    work = "`classification_metrics`, 1,000 rows, 5 labels"
    yield row(work, "`scipy.stats.bootstrap` with scikit-learn's macro-F1", small, glued, faster=300)
    yield row("the same, 10,000 rows", "SciPy's BCa with a hand-vectorised macro-F1", medium, vectorised, faster=50)
    yield row("the same, a million rows", "itself at 10,000 rows", large, medium, at_most=3)


def beside_the_loop(folder, *commands):
    """The cost of a bare json.loads loop over a million rows, and then that of each command."""
    loop = partial(
        process, sys.executable, "-c", workloads.COUNTING_LOOP, workloads.write_labels(folder / "loop.jsonl", MILLION)
    )
    return quickest(5, loop, *(partial(process, EVALSTATS, *command) for command in commands))


def files(folder):
    old, new = (workloads.write_labels(folder / f"{seed}.jsonl", MILLION, seed=seed) for seed in (0, 1))
    array, floats = (
        workloads.write_array(folder / "array.json", old),
        workloads.write_floats(folder / "floats.jsonl", MILLION),
    )
    commands = [["classify", old], ["classify", array], ["score", floats], ["classify", old, new]]
    loop, lines, items, numbers, both = beside_the_loop(folder, *commands)
    yield row("`classify`, a million JSONL rows with ids", LOOP, lines, loop, at_most=0.45, mebibytes=150)
    size = round(array.stat().st_size / 2**20)
    yield row(f"the same as a JSON array of {size} MiB", LOOP, items, loop, at_most=1, mebibytes=3 * size)
    yield row("`score`, a million distinct floats", LOOP, numbers, loop, at_most=2, mebibytes=500)
    separately = Cost(2 * lines.seconds)
    yield row(
        "`classify`, two files of a million rows", "scoring each alone", both, separately, at_most=3, mebibytes=1024
    )


def labels(folder):
    old, new, most = (
        workloads.write_labels(folder / f"{seed}.jsonl", 50_000, [f"n{label}" for label in range(size)], seed)
        for seed, size in enumerate((1000, 1000, 10_000))
    )
    loop, one, paired, many = beside_the_loop(folder, ["classify", old], ["classify", old, new], ["classify", most])
    yield row("`classify`, 1,000 labels, 50,000 rows", LOOP, one, loop, at_most=0.6)
    yield row("two such files, paired", LOOP, paired, loop, at_most=1.5)
    yield row("10,000 labels", LOOP, many, loop, at_most=2)


def groups(folder):
    for work, options, groups, size, is_pass_fail in [
        ("a leaderboard of 100 systems, 1,000 checks each", ["--system", "group"], 100, 1000, True),
        ("the same with 1,000 numbers each", ["--system", "group"], 100, 1000, False),
        ("1,000 slices of 100 numbers", ["--no-id", "--by", "group"], 1000, 100, False),
    ]:
        path = workloads.write_groups(folder / "groups.jsonl", groups, size, is_pass_fail)
        costs = quickest(3, *(partial(process, EVALSTATS, "score", path, *given) for given in (options, ["--no-id"])))
        yield row(work, "the same rows as one", *costs, at_most=3)


def scale(folder):
    paths = [workloads.write_labels(folder / f"{rows}.jsonl", rows) for rows in (10 * MILLION, MILLION)]
    large, small = quickest(2, *(partial(process, EVALSTATS, "classify", path) for path in paths))
    yield row("`classify`, ten million rows", "itself at a million", large, small, at_most=11, mebibytes=400)


def startup(folder):
    ours = partial(process, EVALSTATS, "classify", workloads.write_labels(folder / "twenty.jsonl", 20))
    costs = quickest(9, ours, partial(process, sys.executable, "-c", workloads.IMPORTS))
    yield row("`classify`, 20 rows", "importing numpy, scipy.special, typer and rich.table", *costs, at_most=1.5)


def structured(folder):
    rows, schema = workloads.write_structured(folder / "structured.jsonl", 100_000), folder / "schema.json"
    schema.write_text(json.dumps(workloads.SCHEMA))
    ours = partial(process, EVALSTATS, "structured", rows, "--schema", schema)
    costs = quickest(2, ours, partial(process, sys.executable, "-c", workloads.VALIDATING_LOOP, rows, schema))
    work = "`structured` with a schema and gold, 100,000 rows"
    yield row(work, "a bare loop of `json.loads` and a prepared validator", *costs, at_most=1.5)


def prefer(folder):
    loop, ours = beside_the_loop(folder, ["prefer", workloads.write_battles(folder / "battles.jsonl", MILLION, 100)])
    yield row("`prefer`, a million battles among 100 systems", LOOP, ours, loop, at_most=1)


def probs(folder):
    loop, ours = beside_the_loop(folder, ["probs", workloads.write_probabilities(folder / "probs.jsonl", MILLION)])
    yield row("`probs`, a million distinct scores", LOOP, ours, loop, at_most=1.5)


def why(folder):
    loop, ours = beside_the_loop(folder, ["score", workloads.write_traffic(folder / "traffic.jsonl", 100_000), "--why"])
    yield row("`score --why`, 100,000 rows with 15 columns and a text", LOOP, ours, loop, at_most=3)


def text(folder):
    reference, old, new = workloads.write_translations(folder, 20_000)
    ours = partial(process, EVALSTATS, "text", "--gold-file", reference, "--metrics", "bleu,chrf")
    # Its JSON fails on the results of --paired-bs.
    options = "--quiet", "-f", "text", "-m", "bleu", "chrf", "-i"
    theirs = partial(process, sys.executable, "-m", "sacrebleu", reference, *options)
    costs = quickest(2, partial(ours, old), partial(theirs, old))
    yield row("`text`, BLEU and chrF of 20,000 lines", "sacreBLEU, without intervals", *costs, at_most=0.6)
    costs = quickest(1, partial(ours, old, new), partial(theirs, old, new, "--paired-bs"))
    yield row("two such systems", "sacreBLEU's `--paired-bs`", *costs, at_most=0.5)


def sets(folder):
    exact = partial(process, EVALSTATS, "sets", workloads.write_result_set(folder / "result.jsonl", 10_000))
    costs = quickest(3, partial(exact, "--tolerance", 0.01), exact)
    yield row("`sets --tolerance`, one result of 10,000 rows with repeats", "the run without it", *costs, at_most=3)


def rank(folder):
    run, qrels = workloads.write_trec(folder, 2000, 1000)
    ours, theirs = quickest(
        3,
        partial(process, EVALSTATS, "rank", run, "--gold-file", qrels),
        partial(process, sys.executable, "-c", workloads.PYTREC_EVAL, run, qrels),
    )
    work, beside = "`rank`, 2,000 queries × 1,000 results", "pytrec_eval, without intervals; half its memory"
    yield row(work, beside, ours, theirs, at_most=1, mebibytes=int(theirs.mebibytes / 2))


PARTS = {
    part.__name__: part
    for part in (library, files, labels, groups, scale, startup, structured, text, sets, rank, probs, prefer, why)
}


def main():
    # As pip does when it installs; an editable install would otherwise compile on every start.
    compileall.compile_dir(ROOT / "src", quiet=1)
    rows = []
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for found in PARTS[name](Path(folder)):
                print(" | ".join(found), flush=True)
                rows.append(found)
    if not sys.argv[1:]:
        table = markdown_table(["work", "beside", "seconds", "measured", "target", "met"], rows)
        versions = f"Python {platform.python_version()}, NumPy {np.__version__}, SciPy {scipy.__version__}"
        machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores"
        write_section("internals/benchmarks.md", "speed", f"{table}\n\nMeasured on {machine}; {versions}.")


if __name__ == "__main__":
    main()
