"""What an editor and a type checker see of the library."""

import re
import shutil
import subprocess
import sys

from support import ROOT

from tools.type_stub import stub_text

PACKAGE = ROOT / "src/evalstats"
RIGHT = """\
import evalstats
report = evalstats.classify("a", "b", fail_under=0.8, by="lang", where={"plan": "pro"}, find="choice")
value: float | None = report.metrics["accuracy"].point_estimate
of_one: float | None = report.metrics["new"]["accuracy"].ci_lower
p_value: float | None = report.comparisons[0].metrics["accuracy"].p_value
reason: str | None = report.gates[0].reason
"""
WRONG = """\
evalstats.clasify("a")
evalstats.classify("a", fail_undr=0.8)
evalstats.classify("a", rubric="r.yaml")
evalstats.classify("a", invalid="ignore")
evalstats.sample("a", n="many")
report.metrics["accuracy"].estimate
report.comparisons[0].metrics["accuracy"].verdict == "best"
report.gates[0].pased
"""


def test_the_stub_is_current():
    assert (PACKAGE / "__init__.pyi").read_text("utf-8") == stub_text(), "run: make reference"


def test_a_type_checker_refuses_each_slip_and_nothing_else(tmp_path):
    # The stub and the results alone, since checking all of the package would take half a minute.
    shutil.copytree(PACKAGE / "model", tmp_path / "evalstats/model")
    shutil.copy(PACKAGE / "__init__.pyi", tmp_path / "evalstats")
    (tmp_path / "use.py").write_text(RIGHT + WRONG)
    flags = ["--strict", "--no-site-packages", "--follow-imports=silent", "--ignore-missing-imports"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, "use.py"], cwd=tmp_path, capture_output=True, text=True
    )
    refused = {int(line) for line in re.findall(r"use.py:(\d+): error", done.stdout)}
    assert refused == set(range(RIGHT.count("\n") + 1, (RIGHT + WRONG).count("\n") + 1))
