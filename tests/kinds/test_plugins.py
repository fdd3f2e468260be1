"""The manual's plug-in, installed by pip, beside some broken ones. All words here are made up."""

import json
import re
import subprocess
import sys

import pytest
from pytest import approx
from support import FIXTURES, ROOT, pairs, run, write_rows

from evalstats import extend

PAGE = (ROOT / "docs/reference/plugins.md").read_text("utf-8")
WORDS = pairs(["seize", "weird", "rhythm", "Oslo"], ["sieze", "weird", None, "oslo"])
FAULTS = """
from evalstats.extend import *

class Good(Kind):
    metrics = [Rate("ok")]
    def statistics(self, gold, pred): return {"ok": 1}

class Raises(Good):
    def statistics(self, gold, pred): return {"ok": 1 / (pred != "weird") > 0}

class Misspelt(Good):
    def statistics(self, gold, pred): return {"okay": 1}

class Outside(Good):
    metrics = [Mean("ok", bounds=(-1, 0))]

class Fraction(Good):
    def statistics(self, gold, pred): return {"ok": 0.5}

class Empty(Good):
    metrics = []

class Clashes(Good):
    by: str = option("Already taken.", "")

class Scalar(Good):
    metrics = [Formula("f", of=["ok"], function=lambda ok: max(ok, 1))]

PICKY = LogReader("a log", lambda log: log["absent"], list)
"""
BROKEN = {
    "raises": "line 2: the plug-in Raises is broken: ZeroDivisionError",
    "misspelt": "the statistic ok is None",
    "outside": "ok can't be 1",
    "fraction": "ok can't be 0.5",
    "empty": "metrics must list",
    "clashes": "its option by",
    "scalar": "the plug-in Scalar is broken: ValueError",
    "absent": "ModuleNotFoundError",
    "picky": "no subclass",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    package, site = tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    for name, language in (("spelling.py", "python"), ("pyproject.toml", "toml")):
        (package / name).write_text(re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1])
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([*install, package], check=True)
    (site / "faults.py").write_text(FAULTS)
    entries = {name: f"faults:{name.title()}" for name in BROKEN} | {"absent": "nowhere:A", "picky": "faults:PICKY"}
    entries |= {"score": "nowhere:A", "log.a-picky": "faults:PICKY"}
    (info := site / "faults-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: faults\nVersion: 1\n")
    (info / "entry_points.txt").write_text("\n".join(["[evalstats.plugins]", *map(" = ".join, entries.items())]))
    return site


@pytest.fixture
def command(site, tmp_path):
    write_rows(tmp_path / "words.jsonl", WORDS)
    return lambda *words: run(*words, cwd=tmp_path, PYTHONPATH=str(site))


def test_it_is_a_command_with_options_gates_and_formats(command, tmp_path):
    words = "spelling words.jsonl --ignore-case --require errors<=0.3 --json -o r.html -o r.json --mistakes m.jsonl"
    status, out, _ = command(*words.split())
    found = json.loads(out)["systems"][0]["metrics"]
    assert (status, found["errors"]["point_estimate"], found["perfect"]["count"]) == (1, approx(8 / 20), 2)
    assert found["errors"]["ci_lower"] == 0
    assert [json.loads(line)["gold"] for line in (tmp_path / "m.jsonl").open()] == ["rhythm", "seize"]
    assert "errors 0.40" in run("show", "r.json", cwd=tmp_path)[1]


def test_its_logs_are_read_and_paired(command, tmp_path):
    for name, ending in (("old", ""), ("new", "e")):
        dictated = {"a" * size: "a" * size + ending for size in range(1, 13)}
        (tmp_path / f"{name}.json").write_text(json.dumps({"dictated": dictated}))
    status, out, _ = command("spelling", "old.json", "new.json", "--no-regression")
    assert status == 1
    assert "new is worse than old" in out
    assert "broke 12" in out
    assert "read as a dictation" in out
    assert "log.a-picky is broken: KeyError" in " ".join(out.split())


def test_it_has_help_a_function_and_a_suites_keys(command, site, tmp_path):
    assert re.search(r"spelling +Words against", listing := command("--help")[1])
    assert "It is broken" in listing
    assert "--ignore-case" in command("spelling", "--help")[1]
    (tmp_path / "evals.yaml").write_text(
        "defaults: {ignore-case: true}\nevals: {words: {kind: spelling, input: words.jsonl, no-regression: true}}"
    )
    program = (
        "import evalstats; evalstats.run(save='b'); report = evalstats.run(baseline='b').evals['words'];"
        "print(report.passed, evalstats.spelling('words.jsonl').metrics['perfect'].count, report.settings['options'])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env={"PYTHONPATH": site}, capture_output=True)
    assert done.stdout.decode().strip() == "True 1 {'ignore_case': True}", done.stderr


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_one_is_one_message(command, name):
    status, out, error = command(name, "words.jsonl")
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert BROKEN[name] in error


def test_built_in_commands_look_for_none(site):
    program = (
        "import sys; from evalstats.cli.main import main; from evalstats.base import plugins\n"
        "try: main()\nfinally: print(plugins._entry_points.cache_info().misses, 'faults' in sys.modules)"
    )
    words = [sys.executable, "-c", program, "score", FIXTURES / "attempts.jsonl", "--repeats"]
    done = subprocess.run(words, env={"PYTHONPATH": site}, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "0 False")


def test_the_page_names_all_that_is_public():
    assert extend.__all__ == ["Formula", "InputError", "Kind", "LogReader", "Mean", "Rate", "option"]
    assert all(re.search(rf"`(\w+: TYPE = )?{name}\b", PAGE) for name in extend.__all__)
