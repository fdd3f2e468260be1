"""Exports give their own tool's figures with no option. All are made up, in the shapes of real files."""

import json

import pytest
from pytest import approx
from support import codes, note, points, write_rows

from evalstats import InputError, run, score
from evalstats.inputs.harnesses import exports

UUID = "-c0b3dfc1-eb5f-4c0a-8415-d5a546ce9af3"


def trial(task, reward, **more):
    verdict = None if reward is None else {"rewards": {"reward": reward}}
    return {
        "task_name": task,
        "trial_name": f"{task}__x",
        "agent_info": {"name": "a"},
        "verifier_result": verdict,
        **more,
    }


def helm(item, split, name, mean, **more):
    stats = [{"name": {"name": it, "split": split}, "count": 1, "mean": mean} for it in (name, "num_bytes")]
    return {"instance_id": item, "train_trial_index": 0, "stats": stats, **more}


def assessed(request, value):
    judged = [
        {"assessment_name": "ok", "feedback": {"value": value}},
        {"assessment_name": "e", "expectation": {"value": 1}},
    ]
    return {"trace_id": f"tr-{request}", "request": {"q": request}, "assessments": judged}


def output_item(number, passed):
    result = {"name": f"Tone{UUID}", "passed": passed, "score": 3.0}
    own = {"datasource_item_id": number, "datasource_item": {"q": number}, "results": [result]}
    return {"object": "eval.run.output_item", "run_id": "r", **own}


SWE = {
    "total_instances": 5,
    "resolved_ids": ["a-1", "a-2"],
    "unresolved_ids": ["b-1"],
    "error_ids": ["b-2"],
    "incomplete_ids": ["b-3"],
}
SIMULATIONS = [
    {"id": k, "task_id": task, "reward_info": {"reward": reward}}
    for k, (task, reward) in enumerate(zip("aaab", (1, 1, 0, 0), strict=True))
]
STATUSES = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("timeout", "fail")]
# For each: what the file holds, and its headline.
SAMPLES = {
    "SWE-bench": (SWE, {"pass_rate": 0.4}),
    "tau2": ({"info": {}, "tasks": [{"id": "a"}], "simulations": SIMULATIONS}, {"pass_rate": 1 / 3}),
    "EvalPlus": (
        {
            "date": "",
            "hash": "",
            "eval": {str(k): [{"base_status": a, "plus_status": b}] for k, (a, b) in enumerate(STATUSES)},
        },
        {"pass_rate[base]": 0.5, "pass_rate[plus]": 0.25},
    ),
    "old EvalPlus": (
        {"date": "", "hash": "", "eval": {"a": {"base": [["success", []], ["failed", []]], "plus": []}}},
        {"pass_rate": 0.5},
    ),
    "a page of output items": (
        {"object": "list", "data": [output_item(0, True), output_item(1, False)]},
        {"pass_rate": 0.5},
    ),
    "output items": ([output_item(0, True), output_item(1, False)], {"pass_rate": 0.5}),
    "Harbor": ([trial("a", 1), trial("b", None), trial("c", 1, reward_valid=False)], {"pass_rate": 1 / 3}),
    "EvalScope": (
        [{"index": k, "sample_score": {"group_id": k // 2, "score": {"value": {"acc": k > 0}}}} for k in range(4)],
        {"pass_rate": 0.75},
    ),
    "old EvalScope": (
        [{"index": k, "reviewer_spec": {}, "review_id": "", "choices": [{"review": {"result": k}}]} for k in range(2)],
        {"pass_rate": 0.5},
    ),
    "HELM": (
        [
            *(
                helm("a", "test", "f1_score", 0.5),
                helm("a", "test", "exact_match", 1),
                helm("b", "valid", "exact_match", 0),
            ),
            helm("a", "test", "exact_match", 0, perturbation={"name": "typos"}),
        ],
        {"pass_rate[exact_match]": 1, "mean[f1_score]": 0.5},
    ),
    "HELM's predictions": (
        [
            {"instance_id": k, "train_trial_index": 0, "predicted_text": "", "stats": {"exact_match": k}}
            for k in range(2)
        ],
        {"pass_rate": 0.5},
    ),
    "lighteval": (
        [
            {"doc": {"id": str(k)}, "model_response": {}, "metric": {"em": k, "word_perplexity": 3, "bleu": {}}}
            for k in range(2)
        ],
        {"pass_rate": 0.5},
    ),
    "OpenAI": (
        [
            {
                "run_id": "r",
                "data_source_idx": k,
                "item": {},
                "grades": {f"A{UUID}": k, "B": 0.25},
                "passes": {f"A{UUID}": bool(k)},
            }
            for k in range(2)
        ],
        {"pass_rate[A]": 0.5, "mean[B]": 0.25},
    ),
    "Azure": (
        [
            {
                "inputs.query": k,
                "outputs.v.violence": "Low",
                "outputs.v.violence_score": k,
                "outputs.v.violence_threshold": 3,
                "outputs.v.violence_result": "pass",
            }
            for k in range(2)
        ],
        {"mean[violence_score]": 0.5, "pass_rate[violence_result]": 1},
    ),
    "Bedrock": (
        [
            {
                "inputRecord": {"prompt": "Hi"},
                "automatedEvaluationResult": {"scores": [{"metricName": "Builtin.Refusal", "result": it}]},
            }
            for it in (1, 0, None)
        ],
        {"mean": 0.5},
    ),
    "Ragas": (
        [{"user_input": str(it), "response": "7", "faithfulness": it, "context_recall": None} for it in (1, 0, None)],
        {"mean[faithfulness]": 0.5, "mean[context_recall]": None},
    ),
    "MLflow's table": (
        {"columns": ["inputs", "outputs", "tone/v1/score"], "data": [["a", "", 4], ["b", "", None]]},
        {"mean": 4},
    ),
    "MLflow's traces": ([assessed("a", "yes"), assessed("b", "no")], {"pass_rate": 0.5}),
}
REFUSED = [
    {"n_total_trials": 2, "stats": {}},
    {"no_generation": ["a"], "resolved": ["b"]},
    {"accuracy": 0.8, "total": 50},
]


def saved(tmp_path, content, name="a.json"):
    (path := tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def headline(report):
    return {name: points(report)[name] for name in report.headline}


@pytest.mark.parametrize("name", SAMPLES)
def test_an_export_needs_no_option_and_pairs_with_itself(tmp_path, name):
    content, expected = SAMPLES[name]
    path = saved(tmp_path, content)
    assert headline(score(path)) == approx(expected) and score(path, path).comparisons[0].is_unchanged
    suite = {"evals": {"e": {"kind": "score", "input": str(path), "allow-partial": True}}}
    run(saved(tmp_path, suite, "suite.yaml"), save=tmp_path / "b")
    assert run(tmp_path / "suite.yaml", baseline=tmp_path / "b").passed


@pytest.mark.parametrize("name", SAMPLES)
def test_without_its_reader_an_export_is_refused(tmp_path, monkeypatch, name):
    path, refusals = saved(tmp_path, SAMPLES[name][0]), 0
    for reader in (*exports.OBJECTS, *exports.ROWS):
        with monkeypatch.context() as patch:
            for table in ("OBJECTS", "ROWS"):
                patch.setattr(exports, table, [it for it in getattr(exports, table) if it is not reader])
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
    assert score(path).systems[0].rows.skipped == 2 and "split=test" in note(score(path), "harness")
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
    assert points(report)["pass_rate"] == 0.75 and "3 of its 4 trials" in note(report, "partial_run")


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
