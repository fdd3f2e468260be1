"""A Report in Python, stored and opened again, and its way back to the rows."""

import json
import os
import pickle
import warnings

import pandas as pd
import pytest
from support import FIXTURES, ROOT, checks, pairs, run, write_rows

import evalstats
from evalstats import InputError
from evalstats.render.formats import rendered

PREDS = FIXTURES / "preds.jsonl"
STORED = sorted((ROOT / "tests/stored").glob("v1-*.json"))


def test_a_dict_names_the_systems():
    report = evalstats.score({"before": checks([0, 1]), "after": pd.DataFrame(checks([1, 1]))}, require="pass_rate>=1")
    assert report.passed
    assert {name: found["pass_rate"].count for name, found in report.metrics.items()} == {
        "before": 1,
        "after": 2,
    }
    with pytest.raises(InputError, match="make a data frame"):
        evalstats.score({"score": [1, 0]})


def test_to_pandas_and_to_markdown(tmp_path):
    report = evalstats.classify(PREDS, by="topic", output=[tmp_path / "r.csv", tmp_path / "r.md"])
    frame, written = report.to_pandas(), pd.read_csv(tmp_path / "r.csv")
    assert list(frame.columns) == list(written.columns)
    assert frame.metric.tolist() == written.metric.tolist()
    assert frame.ci_lower.tolist() == pytest.approx(written.ci_lower.tolist())
    assert report.to_markdown() == (tmp_path / "r.md").read_text("utf-8")


def test_a_failed_gate_fails_a_test_and_a_plain_assert():
    failed = evalstats.classify(PREDS, require=["accuracy>=0.9", "mcc>=0"])
    with pytest.raises(AssertionError, match=r"1 of 2 gates failed\nFAIL accuracy>=0.9: the value is 0.8"):
        failed.assert_passed()
    assert not failed
    with pytest.raises(AssertionError, match="no gate"):
        evalstats.classify(PREDS).assert_passed()
    with warnings.catch_warnings(action="error"):
        passed = evalstats.classify(PREDS, fail_under=0.5)
        passed.assert_passed()
        assert passed


def test_reports_and_functions_pickle():
    report = evalstats.score(checks([1, 0]), score=lambda row: row["score"])
    copy = pickle.loads(pickle.dumps(report))
    assert copy == report
    assert pickle.loads(pickle.dumps(evalstats.score)) is evalstats.score
    with pytest.raises(InputError, match="holds no rows"):
        copy.mistakes()


def test_a_changed_file_has_no_mistakes_to_list(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", pairs("a b", "b b"))
    report, before = evalstats.classify(path), path.stat()
    write_rows(path, pairs("a b", "b b"))
    assert [entry["line"] for entry in report.mistakes()] == [1]
    write_rows(path, pairs("a b", "a a"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="changed"):
        next(report.mistakes())


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_rows_in_memory_are_listed_as_they_were_scored(make):
    rows = make(pairs("a b", "b b"))
    report = evalstats.classify(rows)
    if make is list:
        rows[0]["pred"] = "a"
    else:
        rows.loc[0, "pred"] = "a"
    assert [entry["pred"] for entry in report.mistakes()] == ["b"]


def test_mistakes_after_a_change_of_directory(tmp_path, monkeypatch):
    report = evalstats.classify("fixtures/preds.jsonl")
    monkeypatch.chdir(tmp_path)
    assert len(list(report.mistakes())) == 4


def test_two_slicings_in_every_format():
    rows = [{"score": index % 3 > 0, "lang": "es" if index % 2 else "en", "size": index // 6} for index in range(12)]
    report = evalstats.score(rows, rows, by=["lang", "size"])
    for holder in (report.to_dict()["systems"][0], report.to_dict()["comparisons"][0]):
        assert {column: set(slices) for column, slices in holder["slices_by"].items()} == {
            "lang": {"en", "es"},
            "size": {"0", "1"},
        }
        assert holder["slices"] == holder["slices_by"]["size"]
    assert "lang=es" in rendered(report, "csv")
    assert all(f"by {column}" in repr(report) for column in ("lang", "size"))
    assert "slices_by" not in evalstats.score(rows, by="lang").to_dict()["systems"][0]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_reports_of_the_first_release_open_whole(path, tmp_path):
    stored = json.loads(path.read_text("utf-8"))
    report = evalstats.show(path, output=[tmp_path / f"r.{form}" for form in ("json", "html", "md", "csv", "xml")])
    written = json.loads((tmp_path / "r.json").read_text("utf-8"))
    assert {key: written[key] for key in stored} == stored
    assert repr(evalstats.show(tmp_path / "r.json")) == repr(report)


def test_a_first_release_report_keeps_its_units_and_directions():
    text = " ".join(repr(evalstats.show(ROOT / "tests/stored/v1-leaderboard.json")).split())
    assert text.startswith("small ")
    assert "%)" not in text.partition("rows read")[0]
    assert "(no label)" in repr(evalstats.show(ROOT / "tests/stored/v1-classify.json"))


def test_show_prints_what_the_command_printed(tmp_path):
    first = run("classify", PREDS, "--fail-under", "0.9", "-o", tmp_path / "r.json")
    assert run("show", tmp_path / "r.json") == first
    assert first[0] == 1
    assert "would be overwritten" in run("show", tmp_path / "r.json", "-o", tmp_path / "r.json")[2]


def test_keys_of_a_later_release_are_kept(tmp_path):
    stored = evalstats.classify(PREDS).to_dict()
    stored["new"], stored["systems"][0]["metrics"]["mcc"]["newer"] = [1], 2
    (tmp_path / "r.json").write_text(json.dumps(stored))
    assert evalstats.show(tmp_path / "r.json").to_dict() == stored


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "no stored report"),
        (lambda text: "[]", "no stored report"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 2'), "Upgrade"),
        (lambda text: text.replace('"read": 20', '"read": "20"'), "damaged.*rows.read"),
        (lambda text: text.replace('"headline": ["accuracy"]', '"headline": ["other"]'), "damaged"),
        (lambda text: text.replace('"point_estimate": 0.8', '"point_estimate": NaN'), "damaged"),
    ],
)
def test_a_damaged_report(tmp_path, damage, message):
    (tmp_path / "r.json").write_text(damage(json.dumps(evalstats.classify(PREDS).to_dict())))
    with pytest.raises(InputError, match=message):
        evalstats.show(tmp_path / "r.json")
