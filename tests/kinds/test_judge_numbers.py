"""A judge's numeric grades, and panels of raters."""

import krippendorff
import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score, mean_absolute_error
from support import FIXTURES, codes, note, pairs, points

from evalstats import InputError, judge
from evalstats.base import limits
from evalstats.render.formats import rendered
from evalstats.stats.metrics.correlation import Kendall, Spearman


def graded(human, judged):
    return pairs(human, judged, ("human", "judge"))


def panel(*rows):
    return [dict(zip(("a", "b", "c", "judge"), row, strict=True)) for row in rows]


def words(report):
    return " ".join(repr(report).split())


@pytest.mark.parametrize(("decimals", "offset"), [(0, 0), (1, 0), (9, 0), (1, 10**9)])
def test_numbers_equal_scipy(decimals, offset):
    rng = np.random.default_rng(decimals)
    human = rng.normal(size=150).round(decimals) + offset
    judged = (human + rng.normal(0.3, size=150)).round(decimals) + 0.5
    report = judge(graded(human, judged))
    assert report.headline == ["spearman"]
    assert points(report) == approx(
        {
            "spearman": stats.spearmanr(human, judged)[0],
            "pearson": stats.pearsonr(human, judged)[0],
            "kendall": stats.kendalltau(human, judged)[0],
            "mae": mean_absolute_error(human, judged),
            "bias": np.mean(judged - human),
        }
    )


@pytest.mark.parametrize(("measure", "oracle"), [(Spearman, stats.spearmanr), (Kendall, stats.kendalltau)])
def test_influence_is_what_one_more_item_does(measure, oracle):
    rng = np.random.default_rng(0)
    x, y = np.unique(rng.integers(5, size=(2, 30)), axis=1)
    counts = rng.integers(100, 400, size=len(x))
    value, gradient = measure.with_gradient(x, y, counts / counts.sum())
    moved = [oracle(x.repeat(counts + one), y.repeat(counts + one))[0] - value for one in np.eye(len(x), dtype=int)]
    assert gradient - np.average(gradient, weights=counts) == approx(np.array(moved) * counts.sum(), abs=0.01)


def test_a_grade_between_two_levels_counts():
    report = judge(graded([4, 1, 5, 2], [4, 4.7, 1.2, 2.5]), scale="1-5", resamples=20)
    assert report.headline == ["agreement"]
    found = points(report)
    assert (found["mae"], found["within_one"], found["agreement"]) == approx((2, 0.5, 0.25))
    assert found["kappa"] == approx(cohen_kappa_score([4, 1, 5, 2], [4, 5, 1, 3]))


@pytest.mark.parametrize(
    ("human", "judged", "options", "read_as"),
    [
        ([1, 2, 3], [1, 2, 2], {}, "label"),
        ([1, 2, 3], [1, 2, 2], {"as_": "number"}, "number"),
        ([1, 2, 3], [1, 2, 2.5], {}, "number"),
        ([1.1, 1.2, 2.1], [1.1, 1.2, 1.2], {"as_": "label"}, "label"),
        ([1, 0, 1], [1, 0, 0.5], {}, "verdict"),
        ([1, 0, 1], [0.9, 0.2, 0.5], {}, "number"),
    ],
)
def test_how_grades_are_read(human, judged, options, read_as):
    assert judge(graded(human, judged), resamples=20, **options).settings["as"] == read_as


def test_numbers_are_not_held_to_the_limit_on_labels(monkeypatch):
    monkeypatch.setattr(limits, "GOLD_LABELS", 50)
    grades = np.arange(60) / 7
    assert points(judge(graded(grades, -grades)))["kendall"] == -1
    with pytest.raises(InputError, match="50 gold labels"):
        judge(graded(range(60), range(60)))


def test_a_constant_judge_has_no_correlation_and_passes_no_gate():
    report = judge(graded([0.1, 0.5, 0.9, 0.7], [0.3] * 4), fail_under=-1)
    assert [points(report)[name] for name in ("spearman", "pearson", "kendall")] == [None] * 3
    assert not report.passed


def test_the_largest_errors_come_first_and_the_page_has_a_dot_for_each_item():
    report = judge(graded([1, 2, 3, 4], [1.5, 2, 5, 3]))
    assert [entry["line"] for entry in report.mistakes()] == [3, 4, 1]
    assert rendered(report, "html").count('<circle transform="translate') == 4


def test_grades_on_another_scale_are_called_so():
    report = judge(graded([1, 2, 4, 5], [0.1, 0.3, 0.7, 0.9]))
    assert "use different scales" in words(report)
    assert "too low" not in words(report)


def test_the_corrected_mean_is_the_regression_estimate():
    rng = np.random.default_rng(1)
    human = rng.normal(size=300)
    judged = human + rng.normal(1, 1.5, size=300)
    rows = graded([*human[:40], *[None] * 260], judged)
    result = judge(rows, sampling="random").metrics["corrected_mean"]
    fit = sm.OLS(human[:40], sm.add_constant(judged[:40])).fit(cov_type="HC3")
    at = np.array([1, judged.mean()])
    variance = at @ fit.cov_params() @ at + fit.params[1] ** 2 * judged.var() / 300
    assert (result.point_estimate, result.n) == approx((fit.params @ at, 300))
    assert (result.ci_upper - result.ci_lower) / 2 == approx(stats.t.ppf(0.975, 38) * variance**0.5, rel=0.08)
    assert "sampling_not_given" in codes(judge(rows))
    with pytest.raises(InputError, match="--sampling by-judge"):
        judge(rows, sampling="by-judge")


def test_a_panel_votes_and_ties_stand_apart():
    rows = panel(("y", "y", "n", "y"), ("n", "n", "y", "y"), ("y", "", "n", "y"), ("n", None, None, "n"))
    report = judge(rows, human=["a", "b", "c"], map={"y": "pass", "n": "fail"}, resamples=20)
    found = points(report)
    assert (found["agreement"], found["tnr"], report.systems[0].details["tied"]) == approx((2 / 3, 0.5, 1))
    # The last item has one rater, and so is on neither side of the comparison.
    assert (found["rater_agreement"], found["human_agreement"]) == approx((1 / 2, 2 / 9))
    assert found["agreement_gap"] == approx(1 / 2 - 2 / 9)
    assert report.metrics["agreement_gap"].n == 3
    votes = [[1, 0, 1], [1, 0, np.nan], [0, 1, 0]]
    assert found["human_alpha"] == approx(krippendorff.alpha(votes, level_of_measurement="nominal"))
    assert [entry["gold"] for entry in report.mistakes()] == [{"a": "n", "b": "n", "c": "y"}]


def test_a_tie_is_half_a_pass_in_the_corrected_rate():
    rows = panel((1, 1, None, 1), (1, 0, None, 1), (0, 0, None, 0), (None, None, None, 1))
    assert points(judge(rows, human=["a", "b"], sampling="random", resamples=20))["corrected_pass_rate"] == 0.75 * 0.75


def test_a_panel_of_numbers_is_its_mean():
    table = np.genfromtxt(FIXTURES / "panel.csv", delimiter=",", skip_header=1)[:, 2:]
    raters, judged = table[:, :3], table[:, 3]
    found = points(judge(FIXTURES / "panel.csv", human="rater*", resamples=20))
    assert found["spearman"] == approx(stats.spearmanr(np.nanmean(raters, axis=1), judged)[0])
    assert found["human_alpha"] == approx(krippendorff.alpha(raters.T, level_of_measurement="interval"))
    assert found["rater_mae"] == approx(np.nanmean(abs(raters - judged[:, None]), axis=1).mean())
    assert found["human_mae"] == approx(np.nanmean(abs(raters - np.roll(raters, 1, axis=1)), axis=1).mean())


@pytest.mark.parametrize(
    ("noise", "answer"), [(0.01, "raters better than"), (1, "can't tell"), (3, "raters less than")]
)
def test_the_judge_is_held_to_the_raters_own_standard(noise, answer):
    rng = np.random.default_rng(2)
    rows = panel(*(rng.normal(0, 3, size=(200, 1)) + rng.normal(size=(200, 4)) * [1, 1, 1, noise]))
    assert answer in words(judge(rows, human=["a", "b", "c"], resamples=20))


def test_a_panel_in_a_gold_file_serves_two_judges():
    gold = [{"id": i, "h1": i, "h2": i + 1} for i in range(12)]
    runs = [[{"id": i, "judge": sign * i + 0.5} for i in range(12)] for sign in (-1, 1)]
    report = judge(*runs, gold_file=gold, human="h*", resamples=20)
    assert points(report, 1)["mae"] == 0
    assert report.comparisons[0].metrics["spearman"].point_estimate == 2


def test_nothing_but_ties_is_refused():
    with pytest.raises(InputError, match="tied on every item"):
        judge(panel((1, 0, None, 1)), human=["a", "b"])


def test_pairs_must_share_every_rater():
    with pytest.raises(InputError, match="gold differs"):
        judge(panel((1, 1, 1, 1)), panel((0, 1, 1, 1)), human=["a", "b", "c"])


@pytest.mark.parametrize("words", [("fail", "pass"), (False, True)])
def test_a_numeric_judge_is_held_against_verdicts_as_against_zeros_and_ones(words):
    rows = pairs([words[0], words[0], words[1], words[1]], [0.1, 0.4, 0.35, 0.8], ("human", "judge"))
    assert points(judge(rows))["mae"] == approx((0.1 + 0.4 + 0.65 + 0.2) / 4)


def test_the_note_on_whole_numbers_names_their_own_range():
    message = note(judge(pairs([0, 5, 10], [1, 5, 9], ("human", "judge"))), "read_as_labels")
    assert "--scale 0-10" in message
    assert "--as number" in message
