"""Counts how often --why finds something in noise, and how often it finds a cause that was put there.

python -m benchmarks.why writes the table in docs/guide/why.md.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import zlib
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import evalstats
from tools.pages import markdown_table, write_section

TRIALS = 400
_WORDS = np.array(["refund", *(f"w{number}" for number in range(199))])
_WORD_SHARES = 1 / np.arange(8, 208) / (1 / np.arange(8, 208)).sum()


def traffic(rng, n, clusters=None):
    """Made-up columns. In clusters, the language, the team and the date belong to the cluster."""
    groups = np.arange(n) if clusters is None else clusters
    texts = rng.choice(_WORDS, (n, 8), p=_WORD_SHARES)
    return {
        "id": np.arange(n),
        "lang": rng.choice(["en", "en", "es", "de"], n)[groups],
        "team": rng.choice([f"t{number}" for number in range(30)], n)[groups],
        "at": (np.datetime64("2026-03-01") + rng.integers(60, size=n)).astype(str)[groups],
        "plan": rng.choice(["free", "pro"], n),
        "tokens": rng.integers(200, 5000, n),
        "text": np.array([" ".join(words) for words in texts]),
        "latency": rng.lognormal(size=n),
        "group": groups,
    }


def rows_of(columns, scores, **others):
    columns = columns | {"score": scores} | {"latency": np.random.default_rng(int(scores.sum())).random(len(scores))}
    columns |= others
    return [dict(zip(columns, row, strict=True)) for row in zip(*(it.tolist() for it in columns.values()), strict=True)]


_CAUSES = {
    None: lambda columns: np.zeros(len(columns["id"]), dtype=bool),
    "tokens>": lambda columns: columns["tokens"] > 4200,
    "text~refund": lambda columns: np.char.find(columns["text"], "refund") >= 0,
    "lang=es plan=pro": lambda columns: (columns["lang"] == "es") & (columns["plan"] == "pro"),
}


def checks(rng, cause, n=600, rate=0.85):
    columns = traffic(rng, n)
    return [rows_of(columns, rng.random(n) < np.where(_CAUSES[cause](columns), 0.6, rate))], {}


def numbers(rng, cause, n=600):
    columns = traffic(rng, n)
    return [rows_of(columns, rng.lognormal(3 + 0.6 * _CAUSES[cause](columns)))], {}


def clustered(rng, cause, sizes):
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    columns, rates = traffic(rng, len(clusters), clusters), rng.beta(2.4, 0.6, len(sizes))[clusters]
    passes = rng.random(len(clusters)) < rates * np.where(_CAUSES[cause](columns), 0.7, 1)
    return [rows_of(columns, passes)], {"cluster": "group"}


def attempts(rng, cause, n=300):
    columns, rates = traffic(rng, n), rng.beta(1.6, 0.4, n)
    rates *= np.where(_CAUSES[cause](columns), 0.7, 1)
    items = np.repeat(np.arange(n), rng.integers(2, 6, n))
    columns = {name: values[items] for name, values in columns.items()}
    return [rows_of(columns, rng.random(len(items)) < rates[items])], {"repeats": True}


def paired(rng, cause, n=600, flaky=False, drop=0.0, **options):
    """Items pass or fail for good, but for those that are flaky."""
    columns = traffic(rng, n)
    is_flaky = rng.random(n) < (np.where(columns["lang"] == "es", 0.8, 0.02) if flaky else 0.2)
    rates = np.where(is_flaky, 0.6, rng.random(n) < 0.9)
    falls = np.where(_CAUSES[cause](columns), 0.3, drop / rates.mean())
    return [rows_of(columns, rng.random(n) < own) for own in (rates, rates * (1 - falls))], options


def shifted(rng, cause, n=600):
    """Separate samples, of which the second has more of a hard language."""
    sides = [traffic(rng, n) | {"lang": rng.choice(["es", "en"], n, p=[share, 1 - share])} for share in (0.2, 0.5)]
    return [rows_of(it, rng.random(n) < np.where(it["lang"] == "es", 0.6, 0.9)) for it in sides], {"unpaired": True}


_UNEQUAL = [231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1]
# What is simulated: its function and options, and the cause that is put there.
CASES = {
    "600 checks, 85% pass": (checks, {}, "tokens>"),
    "the same, with a word as the cause": (checks, {}, "text~refund"),
    "1,500 checks, with a pair as the cause": (checks, {"n": 1500}, "lang=es plan=pro"),
    "60 checks": (checks, {"n": 60}, "tokens>"),
    "600 checks, 99% pass": (checks, {"rate": 0.99}, "tokens>"),
    "600 times, with a long tail": (numbers, {}, "tokens>"),
    "60 clusters of 10": (clustered, {"sizes": [10] * 60}, "tokens>"),
    "12 clusters of 1 to 231": (clustered, {"sizes": _UNEQUAL}, "tokens>"),
    "300 items with 2 to 5 attempts": (attempts, {}, "tokens>"),
    "two runs of 600, a fifth flaky": (paired, {}, "tokens>"),
    "two runs, with one language flaky": (paired, {"flaky": True}, "tokens>"),
    "two runs, with a drop of 8 points everywhere": (paired, {"drop": 0.08}, "tokens>"),
    "separate samples, in which a hard language grows": (shifted, {}, None),
}


def measure(case, has_cause, trials=TRIALS):
    """How often anything is found; with a cause, how often the first finding is that one."""
    draw, options, cause = CASES[case]
    rng, found = np.random.default_rng(zlib.crc32(case.encode())), 0
    for _ in range(trials):
        inputs, given = draw(rng, cause if has_cause else None, **options)
        why = evalstats.score(*inputs, why=True, **given).why
        first = " ".join(why.findings[0].where) if why.findings else ""
        found += all(part in first for part in cause.split()) if has_cause else bool(why.findings or why.answers)
    return found / trials


def _line(case):
    return [case, f"{measure(case, False):.1%}", f"{measure(case, True, TRIALS // 4):.0%}" if CASES[case][2] else ""]


def main():
    with ProcessPoolExecutor() as pool:
        table = markdown_table(["rows", "finds something in noise", "finds the cause"], list(pool.map(_line, CASES)))
    print(table)
    write_section("guide/why.md", "why", table)


if __name__ == "__main__":
    main()
