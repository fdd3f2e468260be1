"""A gate must never pass by accident."""

import pytest
from support import FIXTURES, RUBRIC, checks, pairs

from evalstats import InputError, classify, judge, ordinal, score


@pytest.mark.parametrize(
    ("expression", "passed"),
    [
        ("accuracy>=0.8", True),
        ("accuracy > 80%", False),
        ("accuracy==.8", True),
        ("accuracy.ci_lower>=0.6", False),
        ("Recall[DOCS] <= 50%", True),
        ("accuracy.count>=16", True),
        ("rows.missing<=0", True),
        ("mcc!=0", True),
    ],
)
def test_expressions(expression, passed):
    assert classify(FIXTURES / "preds.jsonl", require=expression, resamples=50).passed is passed


def test_labels_may_hold_operators_and_dots():
    rows = pairs([">=5.n", "a]b"], [">=5.n", ">=5.n"])
    report = classify(rows, require=["recall[>=5.n]>=1", "recall[a]b].n==1"], resamples=10)
    assert [gate.value for gate in report.gates] == [1, 1]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("pass_rte>=1", "Did you mean pass_rate"),
        ("pass_rate", "can't be read"),
        ("pass_rate=>1", "no metric"),
        ("pass_rate>=nan", "can't be read"),
        ("pass_rate.lower>=1", "ci_lower"),
        ("pass_rate.p_value<1", "lacks"),
        ("diff.pass_rate>0", "exactly two"),
        ("rows.read.n>0", "lacks"),
    ],
)
def test_usage_errors(expression, message):
    with pytest.raises(InputError, match=message):
        score(checks([1]), require=expression)


def test_a_difference_holds_at_its_edge():
    assert score(checks([1] * 15 + [0] * 5), checks([1] * 17 + [0] * 3), require="diff.pass_rate>=0.1").passed


def test_two_files_test_the_second_and_otherwise_every_system():
    bad, good = checks([0, 1]), checks([1, 1])
    assert score(bad, good, fail_under=0.9).passed and not score(good, bad, fail_under=0.9).passed
    assert score(bad, good, good, fail_under=0.9).gates[0].system == "system 1"
    long = [{**row, "m": name} for name, rows in (("bad", bad), ("good", good)) for row in rows]
    assert "bad" in score(long, system="m", fail_under=0.9).gates[0].reason


def test_an_undefined_value_fails():
    assert not judge([{"human": 1, "judge": 1}], require="tnr>=0").passed
    assert not score(checks([2, 2]), require="mean.ci_upper<=3").passed


def test_answers_left_out_fail_only_their_own_metric():
    rows = [{"q": 5, "r": 5}, {"q": None, "r": 5}]
    assert [gate.passed for gate in ordinal(rows, rubric=RUBRIC, fail_under=0.9).gates] == [False, True]
    assert not score(checks([2, None]), checks([2, 3]), require="diff.mean>=0").passed


def test_partial_runs():
    old, new = checks([1, 1, 0]), checks([1, 1])
    cancelled = FIXTURES / "harnesses/inspect/stopped.eval"
    for data, gate in (((old, new), "diff.pass_rate>=0"), ((old, new), "pass_rate>=0"), ((cancelled,), "rows.read>=1")):
        assert "--allow-partial" in score(*data, require=gate).gates[0].reason
        assert score(*data, require=gate, allow_partial=True).passed


def test_no_gate_on_a_guessed_threshold():
    with pytest.raises(InputError, match="inferred"):
        ordinal(checks([1, 2, 2]), fail_under=0.5)
    assert ordinal(checks([1, 2, 2]), require="mean[score]>=1.5").passed


def test_gold_on_one_side_only_is_a_partial_run():
    report = classify(pairs("x x x", "x x x"), pairs(["x", None, None], "x y y"), fail_under=0.9, resamples=10)
    assert "gold is on one side only for 2 items" in report.gates[0].reason


def test_a_rubric_metric_without_scores_fails_unless_others_were_picked():
    assert [gate.passed for gate in ordinal([{"q": 5}], rubric=RUBRIC, fail_under=0.9).gates] == [True, False]
    assert ordinal([{"q": 5}], rubric=RUBRIC, score="q", fail_under=0.9).passed


def test_a_percentage_without_its_sign_fails_either_way():
    for gate in score(checks([1]), require=["pass_rate>=80", "pass_rate<=80"]).gates:
        assert not gate.passed and "write 80%" in gate.reason
