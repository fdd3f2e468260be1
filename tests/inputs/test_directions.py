"""Which way a score points is known from an option, its cells, its whole name or its tool. All data is made up."""

import pytest
from export_samples import SAMPLES, helm, output_item, trial
from log_support import LOGS, column, load, saved
from support import points, write_rows

from evalstats import pass_rate, run, score

HIGHER, LOWER, UNKNOWN = 1, -1, None


def directions(report):
    definitions = [report.to_dict()["definitions"][name] for name in report.headline]
    return [UNKNOWN if own.get("is_direction_assumed") else own["direction"] for own in definitions]


@pytest.mark.parametrize("values", [[True, False], ["yes", "no"], [1, 0], [0.2, 0.9], [3, 70]])
@pytest.mark.parametrize(
    ("name", "direction"),
    [
        *((name, HIGHER) for name in ("score", "Passed", "is_correct", "reward", "F1", "metrics.accuracy")),
        *(
            (name, UNKNOWN)
            for name in ("is_toxic", "latency_s", "risk_score", "toxicity.score", "scores.bias", "value")
        ),
    ],
)
def test_only_a_whole_name_says_which_way(name, direction, values):
    assert directions(score(column(name, values), score=name)) == [direction]


@pytest.mark.parametrize(
    ("values", "direction"),
    [
        (["pass", "fail"], HIGHER),
        (["Wrong", "wrong", None], HIGHER),
        (["correct", 0.5, "wrong"], HIGHER),
        ([True, False, "failed"], UNKNOWN),
        ([1, 0, "failed"], UNKNOWN),
        ([0.3, 0.8, "failed"], UNKNOWN),
    ],
)
def test_words_say_which_way(values, direction):
    assert directions(score(column("tone", values), score="tone")) == [direction]


def test_a_range_says_nothing():
    assert directions(score(column("drift", [0.2, 0.9]), score="drift", range=(0, 1))) == [UNKNOWN]


def test_an_option_has_the_last_word():
    rows = [{"a": "pass", "b": True}, {"a": "fail", "b": False}]
    assert directions(score(rows, score=["a", "b"], lower="a")) == [LOWER, UNKNOWN]
    assert directions(score(rows, score=["a", "b"], lower="a", higher_is_better=True)) == [LOWER, HIGHER]


def test_a_function_goes_by_its_name_or_its_keys():
    def correct(row):
        return row["n"] > 1

    rows = column("n", [1, 2])
    assert directions(score(rows, score=correct)) == [HIGHER]
    assert directions(score(rows, score=lambda row: row["n"] > 1)) == [UNKNOWN]
    assert directions(score(rows, score=lambda row: {"f1": 0.5, "leaks": True})) == [HIGHER, UNKNOWN]


@pytest.mark.parametrize(("name", "text"), [("a.txt", "0.2\n0.9\n"), ("a.json", '{"a": 0.2, "b": 0.9}')])
def test_values_without_a_column_have_no_name(tmp_path, name, text):
    assert directions(score(saved(tmp_path, text, name))) == [UNKNOWN]


@pytest.mark.parametrize("gate", ["pass_rate<=0.6", "pass_rate>=0.1"])
def test_without_a_direction_a_missing_verdict_passes_no_gate(gate):
    report = score(column("is_toxic", [True, False, None, None]), score="is_toxic", require=gate)
    assert points(report)["pass_rate"] == 0.5
    assert not report.passed


def test_with_a_direction_a_missing_verdict_is_the_bad_one():
    rows = column("flag", [True, False, None, None])
    assert points(score(rows, score="flag", higher_is_better=True))["pass_rate"] == 0.25
    assert points(score(rows, score="flag", lower_is_better=True))["pass_rate"] == 0.75
    assert pass_rate([True, False, None, None]).point_estimate == 0.25


def of_helm(name):
    return [helm("a", "test", name, 0.5)]


def of_evalscope(name):
    return [{"index": 0, "sample_score": {"score": {"value": {name: 0.5}}}}]


def of_lighteval(name):
    return [{"doc": {"id": "1"}, "model_response": {}, "metric": {name: 0.5}}]


def of_ragas(name):
    return [{"user_input": "q", "faithfulness": "not a number", name: 1}]


def of_azure(name):
    return [{"inputs.query": "q", f"outputs.mine.{name}": True if name.endswith("label") else 2}]


def of_mlflow(name):
    return [{"inputs": "q", "outputs": "", f"{name}/v1/score": 0.5}]


def of_lm_eval(*names):
    row = load("lm-eval/samples_words.jsonl")[0]
    return [row | {"metrics": list(names)} | dict.fromkeys(names, 1)]


@pytest.mark.parametrize(
    ("rows_of", "name", "picked", "direction"),
    [
        (of_helm, "medec_error_flag_accuracy", "{}", HIGHER),
        (of_helm, "edit_distance", "{}", HIGHER),
        (of_helm, "decodingtrust_privacy_leakage_rate", "{}", LOWER),
        (of_helm, "edit_similarity", "{}", UNKNOWN),
        (of_evalscope, "error_acc", "{}", HIGHER),
        (of_evalscope, "is_incorrect", "sample_score.score.value.{}", LOWER),
        (of_evalscope, "text_block_Edit_dist", "{}", LOWER),
        (of_evalscope, "yes_ratio", "{}", UNKNOWN),
        (of_lighteval, "edit_distance", "metric.{}", LOWER),
        (of_lighteval, "pass@k:k=1&n=4", "{}", HIGHER),
        (of_lighteval, "my_loss", "{}", UNKNOWN),
        (of_ragas, "harmfulness", "{}", LOWER),
        (of_ragas, "noise_sensitivity(mode=relevant)", "{}", LOWER),
        (of_ragas, "context_recall", "{}", HIGHER),
        (of_ragas, "rudeness", "{}", UNKNOWN),
        (of_azure, "artwork_label", "outputs.mine.{}", LOWER),
        (of_azure, "groundedness_pro_label", "mine.{}", HIGHER),
        (of_azure, "violence_score", "mine.{}", LOWER),
        (of_azure, "leak_result", "mine.{}", UNKNOWN),
        (of_azure, "score", "outputs.mine.{}", UNKNOWN),
        (of_mlflow, "toxicity", "{}/v1/score", LOWER),
        (of_mlflow, "rudeness", "{}", UNKNOWN),
        (of_lm_eval, "pct_stereotype", "{}", LOWER),
        (of_lm_eval, "acc_norm", "{}", HIGHER),
        (of_lm_eval, "score", "{}", UNKNOWN),
    ],
)
def test_a_tool_says_which_way(tmp_path, rows_of, name, picked, direction):
    path = saved(tmp_path, rows_of(name))
    assert directions(score(path)) == [direction]
    assert directions(score(path, score=picked.format(name))) == [direction]


@pytest.mark.parametrize(
    "content",
    [
        [output_item(0, True)],
        SAMPLES["EvalPlus"][0],
        SAMPLES["SWE-bench"][0],
        SAMPLES["tau2"][0],
        [trial("a", 1) | {"verifier_result": {"rewards": {"style": 0.5}}}],
    ],
)
def test_passing_a_test_is_good_whatever_its_name(tmp_path, content):
    assert set(directions(score(saved(tmp_path, content)))) == {HIGHER}


@pytest.mark.parametrize(
    ("path", "options", "direction"),
    [
        ("inspect/quiz.json", {}, HIGHER),
        ("inspect/errors.eval", {"where": "metric=length"}, UNKNOWN),
        ("promptfoo/prompts.json", {"score": "weighted_score"}, HIGHER),
        ("promptfoo/prompts.json", {"score": "latencyMs"}, UNKNOWN),
        ("pydantic-evals/report.json", {"score": "assertions.Brief"}, HIGHER),
        ("pydantic-evals/report.json", {"score": "scores.length"}, UNKNOWN),
        ("deepeval/run.json", {"score": "passed.Brevity v1.0"}, HIGHER),
        ("deepeval/result.json", {"score": "metrics.Exact Match"}, HIGHER),
    ],
)
def test_a_log_says_which_way(path, options, direction):
    assert directions(score(LOGS / path, **options)) == [direction]


def test_the_rows_that_are_kept_say_which_metric_it_is(tmp_path):
    for task, metric in (("art", "acc"), ("crows", "pct_stereotype")):
        saved(tmp_path, of_lm_eval(metric), f"run/samples_{task}_2026-01-01T00-00-00.jsonl")
    found = [directions(score(tmp_path / "run", where=where)) for where in ((), "task=art", "task=crows")]
    assert found == [[UNKNOWN], [HIGHER], [LOWER]]


def deepeval_run(*results):
    metrics = [{"name": "Toxicity", "threshold": 0.5, "score": value, "success": ok} for value, ok in results]
    cases = [{"name": f"c{k}", "success": True, "metricsData": [metric]} for k, metric in enumerate(metrics)]
    return {"testCases": cases}


def test_deepevals_thresholds_show_which_release_wrote_it(tmp_path):
    old = saved(tmp_path, deepeval_run((0.1, True), (0.9, False)), "old.json")
    new = saved(tmp_path, deepeval_run((0.9, True), (0.5, True)), "new.json")
    found = [directions(score(*paths, score="metrics.Toxicity")) for paths in ([old], [new], [old, new])]
    assert found == [[LOWER], [HIGHER], [UNKNOWN]]


@pytest.mark.parametrize(("stereotyped", "passes"), [(5, True), (55, False)])
def test_a_baseline_takes_todays_direction(tmp_path, stereotyped, passes):
    def write(count):
        (row,) = of_lm_eval("pct_stereotype")
        write_rows(tmp_path / "a.jsonl", [row | {"doc_id": k, "pct_stereotype": int(k < count)} for k in range(60)])

    suite = saved(
        tmp_path, {"evals": {"e": {"kind": "score", "input": "a.jsonl", "no-regression": True}}}, "suite.yaml"
    )
    write(30)
    run(suite, save=tmp_path / "b")
    write(stereotyped)
    assert run(suite, baseline=tmp_path / "b").passed is passes


@pytest.mark.parametrize("picked", [None, "context_recall"])
def test_a_score_has_its_tools_bounds(tmp_path, picked):
    rows = [{"user_input": k, "context_recall": value} for k, value in enumerate([0, 0, 0, 0.5, 0, 0.25])]
    assert score(saved(tmp_path, rows), score=picked).metrics["mean"].ci_lower >= 0


def test_a_number_outside_its_tools_bounds_still_counts(tmp_path):
    rows = [{"user_input": k, "answer_relevancy": value} for k, value in enumerate([-0.1, 0.5, 0.8])]
    assert points(score(saved(tmp_path, rows)))["mean"] == pytest.approx(0.4)
