"""--average-over, and metrics to which one row adds several things."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import limits, pairs

import evalstats
from evalstats import InputError
from evalstats.model.metric import Metric
from evalstats.stats.core.measures import Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import Tally, matrix_of_columns
from evalstats.stats.intervals.estimate import estimate_ratio


def tasks(**values):
    return [
        {"id": f"{task}{index}", "task": task, "score": value}
        for task, own in values.items()
        for index, value in enumerate(own)
    ]


def test_rates_get_price_and_bonetts_interval():
    counts = {"a": (90, 100), "b": (10, 40), "c": (20, 20)}
    rows = tasks(**{task: [1] * hits + [0] * (size - hits) for task, (hits, size) in counts.items()})
    result = evalstats.score(rows, average_over="task").metrics["pass_rate"]
    adjusted = [((hits + 2 / 3) / (size + 4 / 3), size + 4 / 3) for hits, size in counts.values()]
    centre = sum(rate for rate, _ in adjusted) / 3
    half = 1.96 * math.sqrt(sum(rate * (1 - rate) / size for rate, size in adjusted)) / 3
    assert result.point_estimate == approx((0.9 + 0.25 + 1) / 3)
    assert result.count is None
    assert limits(result) == approx((centre - half, centre + half), abs=0.002)


def test_means_get_welchs_interval():
    rng = np.random.default_rng(0)
    one, other = rng.normal(100, 5, 12), rng.normal(900, 20, 30)
    result = evalstats.score(tasks(a=one.tolist(), b=other.tolist()), average_over="task").metrics["mean"]
    assert limits(result) == approx(np.array(stats.ttest_ind(one, -other, equal_var=False).confidence_interval()) / 2)


def test_a_small_task_can_decide_a_comparison():
    old, new = tasks(big=[1] * 110 + [0] * 90, small=[0] * 20), tasks(big=[1] * 90 + [0] * 110, small=[1] * 20)
    assert evalstats.score(old, new).comparisons[0].metrics["pass_rate"].point_estimate == 0
    result = evalstats.score(old, new, average_over="task").comparisons[0].metrics["pass_rate"]
    assert (result.point_estimate, result.verdict) == (approx(0.45), "better")


def test_what_cannot_be_averaged():
    with pytest.raises(InputError, match=r"row 2.*no value for --average-over"):
        evalstats.score([{"score": 1, "task": "a"}, {"score": 1}], average_over="task")
    with pytest.raises(InputError, match="no sound interval"):
        evalstats.judge("fixtures/judge.jsonl", sampling="random", average_over="id")
    gold = [{"id": index, "gold": "a"} for index in range(2)]
    with pytest.raises(InputError, match="Put that column in gold"):
        evalstats.classify([{"id": 0, "pred": "a", "task": "t"}], gold_file=gold, average_over="task")


def test_a_row_that_adds_ten_is_one_unit():
    tally = Tally.of(matrix_of_columns([10, 0], [10, 10]), [10, 10])
    result = estimate_ratio(tally, Ratio(Metric("recall"), 0, 1), Settings())
    assert result.n == 200
    assert 0.2 < result.ci_lower < 0.3


def test_a_stray_prediction_in_the_command_and_in_the_function():
    gold, pred = ["a", "a", "b", "b"], ["a", "zzz", "b", "b"]
    assert evalstats.classify(pairs(gold, pred)).metrics["f1_macro"].point_estimate == approx(5 / 6)
    assert evalstats.classification_metrics(pred, gold)["f1_macro"].point_estimate == approx(5 / 9)


def test_a_group_with_one_label_has_an_mcc_of_zero():
    rows = [row | {"task": task} for task, gold in (("x", "a b a b"), ("y", "a a a a")) for row in pairs(gold, gold)]
    report = evalstats.classify(rows, average_over="task", no_id=True)
    assert report.metrics["mcc"].point_estimate == 0.5
