"""Exports give their own tool's figures with no option. All are made up, in the shapes of real files."""

import pytest
from export_samples import SAMPLES, SWE, trial
from log_support import saved
from pytest import approx
from support import codes, note, points, write_rows

from evalstats import InputError, run, score
from evalstats.inputs import harnesses

REFUSED = [
    {"n_total_trials": 2, "stats": {}},
    {"no_generation": ["a"], "resolved": ["b"]},
    {"accuracy": 0.8, "total": 50},
]


def headline(report):
    return {name: points(report)[name] for name in report.headline}


@pytest.mark.parametrize("name", SAMPLES)
def test_an_export_needs_no_option_and_pairs_with_itself(tmp_path, name):
    content, expected = SAMPLES[name]
    path = saved(tmp_path, content)
    assert headline(score(path)) == approx(expected)
    assert score(path, path).comparisons[0].is_unchanged
    suite = {"evals": {"e": {"kind": "score", "input": str(path), "allow-partial": True}}}
    run(saved(tmp_path, suite, "suite.yaml"), save=tmp_path / "b")
    assert run(tmp_path / "suite.yaml", baseline=tmp_path / "b").passed


@pytest.mark.parametrize("name", SAMPLES)
def test_without_its_reader_an_export_is_refused(tmp_path, monkeypatch, name):
    path, refusals = saved(tmp_path, SAMPLES[name][0]), 0
    for reader in harnesses.READERS:
        others = [other for other in harnesses.READERS if other.recognises is not reader.recognises]
        with monkeypatch.context() as patch:
            patch.setattr(harnesses, "READERS", others)
            try:
                assert headline(score(path)) == approx(SAMPLES[name][1])
            except InputError:
                refusals += 1
    assert refusals


@pytest.mark.parametrize("content", [*REFUSED, SWE | {"total_instances": 6}, [{"index": 0, "sample_score": 1}]])
def test_a_summary_or_a_damaged_export_is_no_score(tmp_path, content):
    with pytest.raises(InputError):
        score(saved(tmp_path, content))


def test_what_an_export_says_of_its_rows(tmp_path):
    assert "partial_run" in codes(score(saved(tmp_path, SWE), by="repo"))
    assert score(saved(tmp_path, SAMPLES["Bedrock"][0])).settings["lower_is_better"]
    assert score(saved(tmp_path, SAMPLES["Azure"][0])).settings["lower"] == ["violence_score"]
    path = saved(tmp_path, SAMPLES["HELM"][0])
    assert score(path).systems[0].rows.skipped == 2
    assert "split=test" in note(score(path), "harness")
    assert points(score(path, where="split=valid", score="exact_match"))["pass_rate"] == 0


def test_a_baseline_misses_a_grader_that_is_gone(tmp_path):
    rows = SAMPLES["OpenAI"][0]
    suite = saved(tmp_path, {"evals": {"e": {"kind": "score", "input": "a.jsonl"}}}, "suite.yaml")
    write_rows(tmp_path / "a.jsonl", [row | {"grades": row["grades"] | {"C": 1}} for row in rows])
    run(suite, save=tmp_path / "b")
    write_rows(tmp_path / "a.jsonl", rows)
    assert "lacks the column C" in run(suite, baseline=tmp_path / "b").errors["e"]


def test_a_harbor_job(tmp_path):
    saved(tmp_path, {"n_total_trials": 4, "stats": {}}, "job/result.json")
    for place, (task, reward) in enumerate(zip("aab", (1, 0, 1), strict=True)):
        saved(tmp_path, trial(task, reward), f"job/{place}/result.json")
        saved(tmp_path, [{"step": 1}], f"job/{place}/agent/trajectory.json")
    report = score(tmp_path / "job")
    assert points(report)["pass_rate"] == 0.75
    assert "3 of its 4 trials" in note(report, "partial_run")


def test_junit(tmp_path):
    cases = [
        ("a", ""),
        ("b", ""),
        ("b", "<failure/>"),
        ("c", "<skipped/>"),
        ("d", "<error/>"),
        ("e", "<flakyFailure/>"),
        ("f", "<odd/>"),
    ]
    xml = "".join(f'<testcase classname="t" name="{name}">{inside}</testcase>' for name, inside in cases)
    report = score(saved(tmp_path, f'<?xml version="1.0"?><testsuite name="pytest">{xml}</testsuite>', "a.xml"))
    rows = report.systems[0].rows
    assert (points(report)["pass_rate"], rows.skipped, rows.missing, rows.unmatched) == (0.4, 1, 1, 1)
    # Other runners give different tests one name.
    assert points(score(saved(tmp_path, f"<testsuite>{xml}</testsuite>", "x/a.xml").parent))["pass_rate"] == 0.5
    for text, cause in (
        ("<testsuite>\n<a", "line 2"),
        ("<?xml version='1.0'?><a/>", "no JUnit"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><testsuite/>', "entities"),
    ):
        with pytest.raises(InputError, match=cause):
            score(saved(tmp_path, text, "a.xml"))


def test_a_suite_that_could_not_start_counts_against_the_report(tmp_path):
    suites = '<testsuite name="a"><testcase name="x"/></testsuite><testsuite name="b"><error/></testsuite>'
    report = score(saved(tmp_path, f'<testsuites>{suites}<testcase name="y" result="failed"/></testsuites>', "a.xml"))
    assert points(report)["pass_rate"] == approx(1 / 3)


def test_what_a_run_left_undone_is_no_pass(tmp_path):
    runs = [{"task_id": "a", "reward": 1}]
    tau2 = {"info": {"num_trials": 2}, "tasks": [{"id": "a"}, {"id": "b"}], "simulations": runs}
    assert "1 of the 4 simulations" in note(score(saved(tmp_path, tau2)), "partial_run")
    tasks = {name: [{"base_status": it, "plus_status": it}] for name, it in (("a", "pass"), ("b", "melted"))}
    rows = score(saved(tmp_path, {"date": "", "hash": "", "eval": tasks | {"c": []}})).systems[0].rows
    # Each row has two scores.
    assert (rows.missing, rows.unmatched) == (2, 2)
