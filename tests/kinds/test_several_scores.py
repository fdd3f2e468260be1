"""score with several columns, patterns, functions of a row, and percentiles."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import checks, limits, note, points, run, write_rows

import evalstats
from evalstats import InputError
from evalstats.render.formats import rendered

TIMED = [{"id": index, "ok": index % 5 > 0, "ms": 10 * (index + 1)} for index in range(200)]


def test_each_column_is_scored_as_it_would_be_alone():
    report = evalstats.score(TIMED, score=["ok", "ms"], lower="ms")
    assert report.headline == ["pass_rate[ok]", "mean[ms]"]
    assert report.metrics["pass_rate[ok]"] == evalstats.score(TIMED, score="ok").metrics["pass_rate"]
    assert report.metrics["mean[ms]"] == evalstats.score(TIMED, score="ms").metrics["mean"]


def test_lower_turns_one_score_around():
    slower = [{**row, "ok": True, "ms": row["ms"] + 50 + row["id"] % 7} for row in TIMED]
    comparison = evalstats.score(TIMED, slower, score=["ok", "ms"], lower="ms").comparisons[0]
    assert [result.verdict for result in comparison.metrics.values()] == ["better", "worse"]
    assert (comparison.fixed_count, comparison.broke_count) == (40, 0)
    with pytest.raises(InputError, match="Did you mean ms"):
        evalstats.score(TIMED, score=["ok", "ms"], lower="mss")


def test_a_gate_must_say_which_score_it_means():
    rows = [{"ms": 900, "usd": 0.001, "ok": True}, {"ms": 990, "usd": 0.002, "ok": True}]
    for gate in ({"require": "mean<=500"}, {"fail_under": 0.5}):
        with pytest.raises(InputError, match=r"mean\[ms\], mean\[usd\]"):
            evalstats.score(rows, score=["ms", "usd"], **gate)
    assert not evalstats.score(rows, score=["ms", "ok"], require="mean<=500").passed


def test_a_lost_answer_costs_only_its_own_score():
    rows = [{"ok": None, "ms": 1}, {"ok": True, "ms": None}, {"ok": True, "ms": 3}]
    assert points(evalstats.score(rows, score=["ok", "ms"])) == {"pass_rate[ok]": approx(2 / 3), "mean[ms]": 2}
    skipping = evalstats.score(rows, score=["ok", "ms"], invalid="skip")
    assert points(skipping) == {"pass_rate[ok]": 1, "mean[ms]": 2}
    assert "for ms" in note(skipping, "missing_answers")
    gates = evalstats.score(rows, score=["ok", "ms"], require=["pass_rate>=0.5", "mean>=0"]).gates
    assert [gate.passed for gate in gates] == [True, False]


def test_patterns():
    rows = [{"id": index, "scores": {"x": index % 2, "y.z": index / 4, "why": {"a": 1}}} for index in range(4)]
    rows[-1]["scores"]["late"] = True
    found = points(evalstats.score(rows, score="scores.*", higher_is_better=True))
    assert found == {"pass_rate[scores.late]": 0.25, "pass_rate[scores.x]": 0.5, "mean[scores.y.z]": 0.375}
    assert evalstats.score(TIMED, score="*", by="ok").headline == ["mean[ms]"]
    assert evalstats.score([{"a*": 1, "ab": 0}], score="a*").headline == ["pass_rate"]
    with pytest.raises(InputError, match="no column fits"):
        evalstats.score(rows, score="marks.*")
    with pytest.raises(InputError, match=r"only some inputs have the score scores\.late"):
        evalstats.score(rows, rows[:3], score="scores.*")


def test_lists_of_attempts_beside_a_single_number():
    report = evalstats.score([{"ok": [True, False], "ms": 10}, {"ok": [True, True], "ms": 30}], score=["ok", "ms"])
    assert (points(report)["pass^2[ok]"], points(report)["mean[ms]"], report.systems[0].rows.missing) == (0.5, 20, 0)
    assert [entry["pred"] for entry in report.mistakes()] == [{"ok": False}]


def test_a_function_is_called_once_for_each_kept_row():
    seen = []

    def graded(row):
        seen.append(row["id"])
        return {"short": np.bool_(row["ms"] < 1000), "seconds": row["ms"] / 1000}

    report = evalstats.score([*TIMED, {"id": -1, "ok": False}], score=graded, where="ok=true", lower="seconds")
    assert points(report) == {"mean[seconds]": approx(1.01), "pass_rate[short]": 79 / 160}
    assert next(report.mistakes())["row"] == TIMED[99]
    assert len(seen) == len(set(seen)) == 160
    assert evalstats.score(TIMED, score=[lambda row: row["ok"], "ms"]).headline == ["pass_rate[score]", "mean[ms]"]


def test_a_function_that_fails_names_the_row():
    with pytest.raises(KeyError) as caught:
        evalstats.score([{"a": 1}, {"b": 1}], score=lambda row: row["a"])
    assert "row 2" in caught.value.__notes__[0]


def test_an_option_given_twice_gets_a_note(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", TIMED)
    status, out, _ = run("score", path, "--score", "ok", "--fail-under", "0.9", "--fail-under", "0.5")
    assert status == 0
    assert "--fail-under was given more than once (0.9, 0.5)" in out
    assert "more than once" not in run("score", path, "--score", "ok", "--seed", "1", "--seed", "1")[1]


@pytest.mark.parametrize("size", [7, 72, 501])
@pytest.mark.parametrize("percent", [5, 50, 95, 99.9])
def test_percentiles_against_numpy_and_scipy(size, percent):
    values = np.random.default_rng(size).lognormal(size=size)
    result = evalstats.score(checks(values.tolist()), percentiles=percent, resamples=10).metrics[f"p{percent}"]
    assert result.point_estimate == np.percentile(values, percent, method="inverted_cdf")
    expected = stats.quantile_test(values, p=percent / 100).confidence_interval()
    assert limits(result) == tuple(None if np.isnan(limit) else limit for limit in expected)


def test_a_limit_that_the_sample_cannot_support():
    report = evalstats.score(TIMED[:20], score="ms", percentiles="50,95", require="p95.ci_upper<=9000")
    assert limits(report.metrics["p95"]) == (170, None)
    assert not report.passed
    assert "72" in note(report, "no_interval")
    assert "170 or more" in repr(report)


def test_paired_percentiles():
    faster = [{**row, "ms": row["ms"] * 0.8} for row in TIMED]
    report = evalstats.score(TIMED, faster, score="ms", percentiles=95, lower_is_better=True, headline="p95")
    result = report.comparisons[0].metrics["p95"]
    assert (result.point_estimate, result.verdict) == (-380, "better")
    assert result.ci_lower < -380 < result.ci_upper


@pytest.mark.parametrize("options", [{"percentiles": "0"}, {"percentiles": "50,x"}, {"percentiles": 50, "score": "ok"}])
def test_bad_percentiles(options):
    with pytest.raises(InputError, match="--percentiles"):
        evalstats.score(TIMED, **{"score": "ms", **options})


@pytest.mark.parametrize("value", [0.19, 0.1, 0.0, -3e-200, 1e99])
def test_equal_means_are_drawn_at_one_place(value):
    report = evalstats.score([{"topic": topic, "score": value} for topic in "abbb"], by="topic", as_="number")
    plots = [
        line.split("`")[1] for line in rendered(report, "markdown").splitlines() if line.startswith(("| a ", "| b "))
    ]
    assert len(plots) == 2
    assert plots[0] == plots[1]
    assert "●" in plots[0]


def test_more_scores_than_an_array_has_axes():
    rows = [{f"s{k}": "yes" if (row + k) % 2 else "no" for k in range(70)} for row in range(4)]
    assert set(points(evalstats.score(rows, score="s*")).values()) == {0.5}
