"""The notes on logs and scores leave the headline right. All data is made up."""

import json

from pytest import approx
from support import FIXTURES, checks, note, points

from evalstats import score
from evalstats.inputs import harnesses

LOGS = FIXTURES / "harnesses"


def test_harness():
    report = score(LOGS / "pydantic-evals/report.json")
    assert "read as a pydantic-evals report. The default score is" in note(report, "harness")
    assert points(report)["pass_rate"] == approx(2 / 6)


def test_harness_errors():
    report = score(LOGS / "pydantic-evals/report.json", rows="cases", score="assertions.EqualsExpected.value")
    assert "--rows cases leaves out 1 case" in note(report, "harness_errors")
    assert points(report)["pass_rate"] == 4 / 5


def test_harness_figure(tmp_path):
    log = json.loads((LOGS / "inspect/quiz.json").read_text())
    log["results"]["scores"][0]["metrics"] = {"my_metric": {"name": "my_metric", "value": 0.9}}
    (tmp_path / "log.json").write_text(json.dumps(log))
    report = score(tmp_path / "log.json")
    assert "my_metric for match is 0.9" in note(report, "harness_figure")
    assert points(report)["pass_rate"] == 1 / 4


def test_broken_plugin(tmp_path, monkeypatch):
    monkeypatch.setattr(harnesses, "plugin_names", lambda of_readers: ["log.mine"])
    monkeypatch.setattr(harnesses, "load_plugin", lambda name: "no reader")
    (tmp_path / "a.json").write_text(json.dumps({"model": "m", "results": checks([1, 0, 1, 1])}))
    report = score(tmp_path / "a.json")
    assert "log.mine" in note(report, "broken_plugin")
    assert points(report)["pass_rate"] == 3 / 4


def test_looks_like_a_scale():
    report = score(checks([2, 4, 4, 5]))
    assert "--range 1 5" in note(report, "looks_like_a_scale")
    assert points(report)["mean"] == 15 / 4


def test_skewed():
    report = score(checks([1, 2, 3, 2, 1, 2, 3, 90]))
    assert "--percentiles" in note(report, "skewed")
    assert points(report)["mean"] == 104 / 8
