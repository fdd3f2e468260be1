"""A log's headline is its own tool's, and a sample that errored has no score. All data is made up."""

import pytest
from export_samples import helm, output_item, trial
from log_support import LOGS, column, load, saved
from pytest import approx
from support import checks, points, write_rows

from evalstats import InputError, classify, score
from evalstats.inputs.detect import open_table
from evalstats.inputs.table import Request


def headline(report):
    return points(report)[report.headline[0]]


def harbor_job(tmp_path, folder, rewards):
    saved(tmp_path, {"n_total_trials": len(rewards), "stats": {}}, f"{folder}/result.json")
    for place, reward in enumerate(rewards):
        saved(tmp_path, trial(f"t{place}", reward), f"{folder}/t{place}/result.json")
    return tmp_path / folder


class TestHarbor:
    @pytest.mark.parametrize("picked", [None, "reward", "verifier_result.rewards.reward"])
    def test_a_crashed_trial_earns_nothing(self, tmp_path, picked):
        report = score(harbor_job(tmp_path, "job", [1, 0.2, None]), score=picked)
        assert headline(report) == approx(0.4)
        assert report.systems[0].rows.missing == 1

    def test_it_can_be_left_out(self, tmp_path):
        assert headline(score(harbor_job(tmp_path, "job", [1, 0.2, None]), invalid="skip")) == approx(0.6)

    def test_a_crash_does_not_lift_a_negative_reward(self, tmp_path):
        assert headline(score(harbor_job(tmp_path, "job", [-0.2, -0.4, None]))) == approx(-0.3)

    def test_a_job_may_lie_deeper(self, tmp_path):
        harbor_job(tmp_path, "out/jobs/monday", [1, 0, 0, 0])
        assert headline(score(tmp_path / "out")) == 0.25

    def test_two_jobs_are_not_pooled(self, tmp_path):
        for day in ("monday", "tuesday"):
            harbor_job(tmp_path, f"jobs/{day}", [1, 0])
        with pytest.raises(InputError, match=r"2 Harbor jobs.*monday .*tuesday"):
            score(tmp_path / "jobs")


def test_lightevals_subtasks_weigh_the_same(tmp_path):
    for subtask, values in (("art", [1, 1]), ("law", [1, 0, 0, 0])):
        rows = [{"doc": {"id": str(k)}, "model_response": {}, "metric": {"em": em}} for k, em in enumerate(values)]
        path = saved(tmp_path, rows, f"run/details_quiz:{subtask}|0_2026-01-01T00-00-00.000001.json")
    table = open_table(path, "x", Request(lambda columns: False))
    assert table.first_row()["subtask"] == "quiz:law|0"
    assert headline(score(tmp_path / "run", **table.profile.declared)) == 0.625


def test_helms_measures_of_rankings_are_scores(tmp_path):
    stats = [helm("a", "valid", name, 0.5) for name in ("RR@10", "NDCG@10", "f1_score@5")]
    saved(tmp_path, stats, "runs/marco/per_instance_stats.json")
    saved(tmp_path, [{"id": "a"}], "runs/marco/instances.json")
    assert score(tmp_path / "runs").headline == ["mean[RR@10]", "mean[NDCG@10]"]


@pytest.mark.parametrize(
    ("cached", "tokens"),
    [
        ({}, 15),
        ({"cache_read_input_tokens": 700, "cache_creation_input_tokens": None}, 715),
        ({"cache_creation_input_tokens": 80}, 95),
    ],
)
def test_cached_tokens_are_tokens(tmp_path, cached, tokens):
    message = {"content": [{"type": "text", "text": "a"}], "usage": {"input_tokens": 10, "output_tokens": 5} | cached}
    path = saved(tmp_path, [{"custom_id": "r", "result": {"type": "succeeded", "message": message}}])
    assert points(classify(path, gold_file=[{"id": "r", "gold": "a"}], cost="tokens"))["cost[tokens]"] == tokens


class TestInspectsReducers:
    @pytest.fixture
    def reduced_by(self, tmp_path):
        def save(*reducers):
            log = load("inspect/quiz.json")
            log["eval"]["config"]["epochs_reducer"] = list(reducers)
            log["samples"] = [
                log["samples"][0] | {"id": item, "epoch": epoch, "scores": {"match": {"value": grade}}}
                for item, grades in enumerate(["CCC", "CCI", "ICI", "IIC"])
                for epoch, grade in enumerate(grades, 1)
            ]
            return saved(tmp_path, log | {"results": None})

        return save

    @pytest.mark.parametrize(
        ("reducer", "figure"),
        [
            ("mean", 7 / 12),
            ("max", 1),
            ("min", 1 / 4),
            ("median", 1 / 2),
            ("mode", 1 / 2),
            ("majority", 1 / 2),
            ("at_least_3", 1 / 4),
            ("pass_at_2", (1 + 1 + 2 / 3 + 2 / 3) / 4),
            ("pass_k_2", (1 + 1 / 3) / 4),
        ],
    )
    def test_the_first_gives_the_headline(self, reduced_by, reducer, figure):
        assert headline(score(reduced_by(reducer, "max"))) == approx(figure)

    @pytest.mark.parametrize(("reducer", "options"), [("my_own", {}), ("max", {"k": 2})])
    def test_the_epochs_own_scores_can_be_asked_for(self, reduced_by, reducer, options):
        with pytest.raises(InputError, match="--score score"):
            score(reduced_by(reducer), **options)
        assert points(score(reduced_by(reducer), score="score", **options))["pass_rate"] == approx(7 / 12)


class TestSamplesThatErrored:
    @pytest.mark.parametrize(
        ("path", "picked"),
        [
            *(("promptfoo/export.json", name) for name in ("success", "latencyMs", "cost", "gradingResult.pass")),
            ("promptfoo/version2.json", "pass"),
            ("promptfoo/export.csv", "Status"),
            *(("inspect/scored_errors.json", name) for name in ("total_time", "reduced_score")),
            *(("deepeval/run.json", name) for name in ("success", "metricsData.1.success")),
            ("deepeval/result.json", "metrics_data.1.success"),
        ],
    )
    def test_they_are_missing_in_any_column(self, path, picked):
        assert score(LOGS / path, score=picked).systems[-1].rows.missing == 1

    def test_an_outage_passes_no_gate(self, tmp_path):
        rows = [row | {"failureReason": 2, "success": False} for row in load("promptfoo/prompts.jsonl")]
        with pytest.raises(InputError, match="no score can be read"):
            score(write_rows(tmp_path / "a.jsonl", rows), score="success")

    @pytest.mark.parametrize(("cost", "unit"), [("latencyMs", 1), ("seconds", 1000)])
    def test_their_cost_counts(self, cost, unit):
        results = load("promptfoo/export.json")["results"]["results"]
        times = [result["latencyMs"] for result in results if result["provider"]["id"] == "flaky"]
        report = score(LOGS / "promptfoo/export.json", where="provider=flaky", cost=cost)
        assert points(report)[f"cost[{cost}]"] == approx(sum(times) / len(times) / unit)

    @pytest.mark.parametrize(
        ("content", "picked"),
        [
            ([trial("a", 1), trial("b", 1, reward_valid=False)], "verifier_result.rewards.reward"),
            ([output_item(0, True), output_item(1, False) | {"sample": {"error": "down"}}], "results.0.passed"),
            (
                [
                    {"index": k, "sample_score": {"score": {"value": {"acc": 1 - k}, "status": status}}}
                    for k, status in enumerate(["success", "failed"])
                ],
                "sample_score.score.value.acc",
            ),
            (
                {
                    "info": {},
                    "tasks": [],
                    "simulations": [
                        {"task_id": reason, "termination_reason": reason, "reward_info": {"reward": 1}}
                        for reason in ("user_stop", "infrastructure_error")
                    ],
                },
                "reward_info.reward",
            ),
        ],
    )
    def test_in_an_export_too(self, tmp_path, content, picked):
        path = saved(tmp_path, content)
        assert [score(path, score=name).systems[0].rows.missing for name in (None, picked)] == [1, 1]


class TestStrayNumbers:
    SHARES = tuple(k / 10 for k in range(10))

    @pytest.mark.parametrize(
        ("name", "strays"), [("score", [99]), ("score", [85]), ("score", [-1]), ("drift", [-999]), ("drift", [99] * 20)]
    )
    def test_an_error_code_stops(self, name, strays):
        with pytest.raises(InputError, match=r"first at 11.*--range 0 1.*--as number"):
            score(column(name, [*self.SHARES, *strays]), score=name)

    @pytest.mark.parametrize(("options", "mean"), [({"range": (0, 1)}, 0.45), ({"as_": "number"}, 103.5 / 11)])
    def test_an_option_settles_it(self, options, mean):
        assert headline(score(checks([*self.SHARES, 99]), **options)) == approx(mean)

    @pytest.mark.parametrize(
        ("name", "values"),
        [
            ("seconds", [*SHARES, 30]),
            ("seconds", [*SHARES, 1.4, 99]),
            ("reward", [*SHARES, -0.3]),
            ("score", [*SHARES, 1.0000002]),
            ("rating", [1] * 10 + [9]),
            ("score", [0] * 10 + [99]),
        ],
    )
    def test_slow_calls_and_bad_runs_are_scored(self, name, values):
        assert headline(score(column(name, values), score=name)) == approx(sum(values) / len(values))


@pytest.mark.parametrize(
    ("name", "values", "mean"),
    [
        ("seconds", [3, 5, "failed"], 4),
        ("seconds", [0.3, 0.5, "failed"], 0.4),
        ("score", [0.3, 0.6, "failed"], 0.3),
        ("drift", [0.5, True, False], 0.5),
    ],
)
def test_a_verdict_is_a_number_only_among_scores_from_0_to_1(name, values, mean):
    assert headline(score(column(name, values), score=name)) == approx(mean)
