"""Runs made-up suites in the current folder."""

import json
import subprocess
from pathlib import Path

import yaml
from support import KINDS, checks, pairs, write_rows

import evalstats

GOOD = [
    {"id": n, "text": f"ticket {n} from @1user", "lang": "xy"[n % 2], **pairs("a b", "a b")[n % 2]} for n in range(20)
]
INTENT = {"kind": "classify", "input": "run.jsonl", "no-regression": True}


def suite(rows=None, evals=None, **arguments):
    """Runs the evals, which are INTENT unless given, after writing the rows to run.jsonl."""
    if rows is not None:
        write_rows(Path("run.jsonl"), rows)
    document = {"defaults": {"resamples": 50}, "evals": evals or {"intent": INTENT}}
    Path("evals.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return evalstats.run(**arguments)


def against(before, after, changed=(), **keys):
    assert suite(before, {"intent": INTENT | keys}, save="base").passed
    return suite(after, {"intent": INTENT | keys | dict(changed)}, baseline="base")


def contents(folder="base"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def without(column, rows):
    return [{key: cell for key, cell in row.items() if key != column} for row in rows]


CHECK = {"kind": "score", "input": "run.jsonl", "no-regression": True}


def passing(right, n=200):
    return checks([1] * right + [0] * (n - right))


def build(rows, keys=(), **arguments):
    return suite(rows, {"e": CHECK | dict(keys)}, **{"baseline": "base", "save": "base", **arguments})


def first(rows, keys=()):
    assert suite(rows, {"e": CHECK | dict(keys)}, save="base").passed


def git(*words):
    done = subprocess.run(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words], capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def write_suite(kind, **keys):
    command, own, _ = KINDS[kind]
    own = {key.rstrip("_"): list(value) if isinstance(value, tuple) else value for key, value in own.items()}
    if "rubric" in own:
        metric = {"type": "ordinal", "scale": [1, 2, 3, 4, 5], "pass_threshold": 4}
        own["rubric"] = {"metrics": {"q": metric, "r": metric}}
    for key in own.keys() & {"rubric", "schema"}:
        Path(f"{key}.json").write_text(json.dumps(own[key]))
        own[key] = f"{key}.json"
    own |= {"higher-is-better": True} if command == "score" else {}
    own |= {"kind": command, "input": "run.jsonl", "no-regression": True, "resamples": 50, **keys}
    Path("evals.yaml").write_text(yaml.safe_dump({"evals": {"e": own}}))
