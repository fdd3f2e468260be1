"""--weight, against scikit-learn and statsmodels. What holds for every kind is in test_laws. All rows are made up."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn import metrics
from support import codes, limits, note, points, write_rows

import evalstats
from evalstats import InputError


def two_systems(size=3000):
    """Their columns. Heavy rows are easier, and five rows in a row share their luck."""
    rng = np.random.default_rng(0)
    weight, gold = np.exp(rng.choice(np.linspace(-2, 2, 40), size)), rng.choice(3, size, p=[0.55, 0.3, 0.15])
    ease = 0.9 + 0.5 * np.log(weight) + (rng.normal(size=size) + rng.normal(size=size // 5).repeat(5)) / 2**0.5
    for gain in (0, 0.3):
        skill = ease + gain + 0.5 * rng.normal(size=size)
        yield {
            "w": weight,
            "group": np.arange(size) // 5,
            "ok": skill > 0,
            "grade": np.clip(np.round(3 + skill), 1, 5),
            "ms": np.exp(-0.4 * skill),
            "gold": gold,
            "pred": np.where(skill > 0, gold, (gold + rng.integers(1, 3, size)) % 3),
            "prob": 1 / (1 + np.exp(-skill - 1.5 * rng.normal(size=size))),
        }


def rows_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(np.ndarray.tolist, columns.values()), strict=True)]


OLD, NEW = two_systems()
ROWS = [{"id": i, "score": i % 10 < (9 if i < 100 else 4), "w": 9.5 if i < 100 else 0.5} for i in range(200)]


def test_estimates_are_scikit_learns():
    weights, rows = {"sample_weight": OLD["w"]}, rows_of(OLD)
    labels = points(evalstats.classify(rows, weight="w"))
    assert labels["f1_macro"] == approx(metrics.f1_score(OLD["gold"], OLD["pred"], average="macro", **weights))
    assert labels["mcc"] == approx(metrics.matthews_corrcoef(OLD["gold"], OLD["pred"], **weights))
    report = evalstats.probs(rows, gold="ok", weight="w", threshold=0.5)
    for name, oracle in (("auroc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)):
        assert points(report)[name] == approx(oracle(OLD["ok"], OLD["prob"], **weights))
    details = report.systems[0].details
    assert details["threshold"]["rates"]["recall"] == approx(points(report)["recall"])
    assert np.trapezoid(*np.array(details["curves"]["roc"]).T[::-1]) == approx(points(report)["auroc"], abs=2e-3)
    median = points(evalstats.score(rows, score="ms", percentiles=50, weight="w"))["p50"]
    assert median == np.quantile(OLD["ms"], 0.5, weights=OLD["w"], method="inverted_cdf")


@pytest.mark.parametrize("cluster", [None, "group"])
@pytest.mark.parametrize("column", ["ok", "ms"])
def test_widths_are_the_sandwichs(column, cluster):
    report = evalstats.score(rows_of(OLD), rows_of(NEW), score=column, weight="w", cluster=cluster)
    how = {"cov_type": "cluster", "cov_kwds": {"groups": OLD["group"]}} if cluster else {"cov_type": "HC1"}
    for holder, values in (
        (report.systems[0], 1.0 * OLD[column]),
        (report.comparisons[0], 1.0 * NEW[column] - OLD[column]),
    ):
        lower, upper = sm.WLS(values, np.ones(3000), OLD["w"]).fit(**how).conf_int()[0]
        assert limits(holder.metrics[report.headline[0]]) == approx((lower, upper), abs=0.12 * (upper - lower))


def test_the_words_count_rows_and_give_the_effective_n():
    report = evalstats.score(ROWS, weight="w")
    result, text = report.metrics["pass_rate"], " ".join(repr(report).split())
    assert (result.point_estimate, result.count, result.n, result.effective_n) == approx(
        (0.875, 130, 200, 1000**2 / 9050)
    )
    assert '130 of 200 pass "score"; weighted, 87.5%' in text
    assert "effective n of 110 of 200" in text


def test_a_weight_of_0_skips_its_row():
    report = evalstats.score([*ROWS, {"id": "x", "score": "unreadable", "w": 0}], weight="w")
    assert report.metrics == evalstats.score(ROWS, weight="w").metrics
    assert "filtered" in codes(report)
    assert (report.systems[0].rows.read, report.systems[0].rows.skipped) == (201, 1)
    with pytest.raises(InputError, match="every weight is 0"):
        evalstats.score([{"score": 1, "w": 0}], weight="w")
    with pytest.raises(InputError, match="every weight of b is 0"):
        evalstats.score([{"score": 1, "w": w, "m": m} for w, m in enumerate("ba")], weight="w", system="m")


@pytest.mark.parametrize("weight", [-1, None, "", "heavy", True, float("inf"), [1], "5%"])
def test_a_bad_weight_names_its_line(weight, tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [{"score": 1, "w": 1}, {"score": 0, "w": weight}])
    with pytest.raises(InputError, match="line 2: the weight is"):
        evalstats.score(path, weight="w")


def test_an_item_has_one_weight():
    other = [ROWS[0] | {"w": 3}, *ROWS[1:]]
    with pytest.raises(InputError, match="have different weights"):
        evalstats.score(ROWS + other, weight="w", repeats=True)
    with pytest.raises(InputError, match="the weight differs on 1 item"):
        evalstats.score(ROWS, other, weight="w")
    assert evalstats.score(ROWS, [row | {"w": row["w"] * 3} for row in ROWS], weight="w").comparisons[0].is_unchanged


def test_weights_in_a_gold_file(tmp_path):
    gold = write_rows(tmp_path / "gold.jsonl", [{"id": i, "gold": "a", "w": w} for i, w in enumerate([1, 3, 4, 0])])
    answers = [{"id": i, "pred": pred} for i, pred in ((0, "a"), (1, "b"), (9, "a"))]
    report = evalstats.classify(answers, gold_file=gold, weight="w")
    assert (points(report)["accuracy"], report.systems[0].rows.skipped) == (approx(1 / 8), 2)
    write_rows(gold, [{"id": i, "gold": "a"} for i in range(3)])
    with pytest.raises(InputError, match="no value for --weight"):
        evalstats.classify([row | {"w": 1} for row in answers], gold_file=gold, weight="w")


def test_a_baseline_is_scored_with_todays_weights(tmp_path):
    (suite := tmp_path / "evals.yaml").write_text("evals: {e: {kind: score, input: a.jsonl, weight: w}}")
    write_rows(tmp_path / "a.jsonl", ROWS)
    evalstats.run(suite, save=tmp_path / "b")
    write_rows(tmp_path / "a.jsonl", [row | {"w": 0.5} if row["id"] < 30 else row for row in ROWS])
    report = evalstats.run(suite, baseline=tmp_path / "b").evals["e"]
    assert report.comparisons[0].is_unchanged
    assert "today's weights" in note(report, "items_edited")
    assert points(report, 0) == approx(points(report, 1))


def test_separate_weighted_samples_are_no_plain_counts():
    """A few heavy rows carry each rate, so a gap of 40 points is no clearer than on so few items."""
    old, new = ([{"score": n < right or n >= 5, "w": 1000 if n < 5 else 1} for n in range(200)] for right in (4, 2))
    found = evalstats.score(old, new, weight="w", unpaired=True).comparisons[0].metrics["pass_rate"]
    assert found.method == "square-and-add"
    assert found.verdict == "inconclusive"


def test_a_judges_corrected_figures():
    graded = np.arange(3000) < 600
    for name, human, judge in (("pass_rate", OLD["ok"], NEW["ok"]), ("mean", OLD["grade"], OLD["prob"])):
        rows = rows_of({"w": OLD["w"], "human": np.where(graded, human, None), "judge": judge})
        result = evalstats.judge(rows, weight="w", sampling="random").metrics[f"corrected_{name}"]
        fit = sm.WLS(1.0 * human[graded], sm.add_constant(1.0 * judge[graded]), OLD["w"][graded]).fit()
        assert (result.point_estimate, result.n) == approx(
            (fit.params @ [1, np.average(judge, weights=OLD["w"])], 3000)
        )


def test_a_chosen_threshold_is_refused():
    with pytest.raises(InputError, match="--target has no sound interval with --weight"):
        evalstats.probs(rows_of(OLD), gold="ok", weight="w", target="recall>=0.9")
