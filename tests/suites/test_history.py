"""Histories: what is stored, what is found in it, and every format."""

import csv
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from suite_support import CHECK, build, first, git, passing, suite
from support import FIXTURES, ROOT, checks, codes, note, run

import evalstats
from evalstats import InputError, history
from evalstats.render.formats import rendered
from evalstats.stats import trends

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def recorded(runs, keys=()):
    for place, rows in enumerate(runs):
        suite(rows, {"e": CHECK | {"no-regression": False} | dict(keys)}, history="h", label=f"v{place}")
    return history("h")


def findings(report):
    return [(it.shape, it.last, it.size) for trend in report.evals["e"].trends.values() for it in trend.findings]


def test_a_step_has_its_run_and_its_items():
    report = recorded([passing(180)] * 4 + [passing(150)] * 3)
    assert findings(report) == [("step", 4, approx(-0.15))]
    assert report.evals["e"].broken == dict.fromkeys(map(str, range(150, 180)), 4)
    assert "30 items since run 5 (v4)" in repr(report)


def test_a_drift():
    assert findings(recorded([passing(180 - 4 * k) for k in range(6)])) == [("drift", 5, approx(-0.1))]


@pytest.mark.parametrize("keys", [{}, {"kind": "classify", "headline": "f1_macro"}])
def test_harder_items_and_one_flip_are_no_change(keys):
    runs = [passing(90, 100)] * 4 + [passing(90, 160)] * 3 + [passing(89, 160)]
    labelled = [
        [row | {"gold": row["id"] % 2, "pred": (row["id"] + 1 - row["score"]) % 2} for row in rows] for rows in runs
    ]
    assert findings(recorded(labelled, keys)) == []


def test_run_levels_are_the_two_way_fit():
    rng = np.random.default_rng(0)
    table = np.where(rng.random((6, 20)) < 0.3, np.nan, rng.normal(size=(6, 20)))
    table = table[:, np.isfinite(table).any(axis=0)]
    runs, items = np.nonzero(np.isfinite(table))
    fitted = (
        sm.OLS(table[runs, items], np.hstack([np.eye(6)[runs], np.eye(table.shape[1])[items][:, 1:]])).fit().params[:6]
    )
    assert np.diff(trends.run_levels(table)) == approx(np.diff(fitted), abs=1e-5)


def test_flaky_items_are_marked_when_they_break():
    recorded([checks([k % 2, 1, k != 2, 1]) for k in range(6)])
    assert history("h").evals["e"].flaky == {"0": 5}
    first(checks([1] * 4))
    found = build(checks([0, 0, 0, 1]), save=None, history="h")
    assert found.evals["e"].comparisons[0].flaky == ["0"]
    assert "0 (flaky)" in rendered(found, "markdown", show_all=True)
    assert "1 to be flaky" in note(found.evals["e"], "known_flaky")


def test_every_run_is_stored_through_failures_errors_and_renames():
    first(passing(180))
    assert not build(passing(100), history="h").passed
    assert build(passing(100), history="h", accept="cheaper").passed
    build(None, {"input": "absent"}, history="h")
    suite(None, {"f": CHECK | {"was": "e"}}, baseline="base", history="h")
    (own,) = (report := history("h")).evals.values()
    points = own.trends["pass_rate"].points
    assert [(it.run, it.passed, it.accepted) for it in points] == [
        (0, False, None),
        (1, True, "cheaper"),
        (3, True, None),
    ]
    assert own.errors == [2]
    assert "◆" in repr(report)
    assert list(report.evals) == ["f"]


def test_the_label_is_the_commit():
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    suite(passing(5), {"e": CHECK | {"no-regression": False}}, history="h")
    assert len(label := history("h").runs[0].label) >= 7
    assert int(label, 16) >= 0


def test_damaged_files_are_named_and_passed_over():
    recorded([passing(5, 9)] * 2)
    whole = (path := min(Path("h").iterdir())).read_text()
    for damaged in (
        whole[:50],
        "[]",
        whole.replace('"ids":[', '"ids":["x",'),
        whole.replace('"version":1', '"version":2'),
    ):
        path.write_text(damaged)
        assert len((report := history("h")).runs) == 1
        assert path.name in note(report, "damaged_runs")
    with pytest.raises(InputError, match="no run of a history"):
        history("nowhere")
    with pytest.raises(InputError, match="folder of its own"):
        suite(None, save="h", history="h")


def test_every_format():
    shutil.copytree(FIXTURES / "history", "h")
    status, printed, _ = run("history", "h", "-o", "h.json", "-o", "h.html", cwd=Path.cwd())
    report = history("h")
    assert status == 0
    assert max(map(len, printed.splitlines())) <= 80
    assert not codes(report)
    assert evalstats.show("h.json").to_dict() == json.loads(Path("h.json").read_text()) == report.to_dict()
    assert 'class="band"' in Path("h.html").read_text()
    assert "stepped down" in report.to_markdown()
    rows = list(csv.DictReader(io.StringIO(rendered(report, "csv"))))
    assert len(rows) == len(report.to_pandas())
    assert [row["finding"] for row in rows].count("step") == 1
    assert ElementTree.fromstring(rendered(report, "junit").encode()).get("failures") == "1"


def test_version_1_opens():
    assert history(ROOT / "tests/stored/v1-history").evals["e"].trends["pass_rate"].points[0].n == 40
