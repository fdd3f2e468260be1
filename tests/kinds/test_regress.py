import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics
from support import limits, pairs, points

from evalstats import InputError, regress
from evalstats.render.formats import rendered

RNG = np.random.default_rng(0)
TRUE = RNG.normal(size=400).round(1)
GIVEN = (0.8 * TRUE + 0.1 + RNG.normal(0, 0.5, 400)).round(2)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_the_numbers_are_scikit_learns(offset):
    true, given = TRUE + offset, GIVEN + offset
    assert points(regress(pairs(true.tolist(), given.tolist()))) == approx(
        {
            "mae": metrics.mean_absolute_error(true, given),
            "rmse": metrics.mean_squared_error(true, given) ** 0.5,
            "r2": metrics.r2_score(true, given),
            "bias": (given - true).mean(),
            "pearson": stats.pearsonr(true, given)[0],
            "spearman": stats.spearmanr(true, given)[0],
        }
    )


def test_the_limits_of_r2_are_near_the_bootstraps():
    def r2(true, given, axis):
        return 1 - ((given - true) ** 2).mean(axis) / true.var(axis)

    theirs = stats.bootstrap((TRUE, GIVEN), r2, paired=True, n_resamples=2000, random_state=0).confidence_interval
    assert limits(regress(pairs(TRUE.tolist(), GIVEN.tolist())).metrics["r2"]) == approx(tuple(theirs), abs=0.01)


def test_a_prediction_that_is_no_number_is_left_out_and_fails_gates():
    rows = pairs([1, 2, 3, 4, None], [2, 5, "many", None, 9])
    report = regress(rows, require="mae<=5")
    counts = report.systems[0].rows
    assert (points(report)["mae"], counts.unmatched, counts.missing, counts.scored) == (2, 1, 1, 2)
    assert not report.passed
    assert regress(rows, require="mae<=5", invalid="skip").passed


def test_the_largest_errors_come_first_and_the_page_has_a_plot():
    report = regress(pairs([1, 2, 3], [2, 9, 3]))
    assert [it["pred"] for it in report.mistakes()] == [9, 2]
    assert "Predicted against true" in rendered(report, "html")


def test_constant_gold_has_no_r2_and_text_is_refused():
    assert points(regress(pairs([2, 2, 2], [1, 2, 3])))["r2"] is None
    with pytest.raises(InputError, match="not a number"):
        regress(pairs(["tall"], [1]))


@pytest.mark.parametrize("given", ["many", None])
def test_no_readable_prediction_is_one_message(given):
    with pytest.raises(InputError, match="no score can be read: pred"):
        regress(pairs([1, 2], [given] * 2))


def test_gold_that_stands_for_no_value_is_skipped():
    assert regress(pairs([1, "NA", "null"], [1, 2, 3])).systems[0].rows.skipped == 2


def test_a_comparison_says_whose_metric_is_undefined():
    report = regress({"flat": pairs([1, 2, 3], [1, 1, 1]), "new": pairs([1, 2, 3], [1, 2, 4])}, headline="pearson")
    assert repr(report).startswith("pearson can't be compared: it is undefined for flat.")


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: [[x]], lambda x: f"[{x}]", lambda x: np.array([x])])
def test_a_list_of_one_number_is_that_number(wrap):
    assert points(regress(pairs(map(wrap, [3, 5, 8]), map(wrap, [2.5, 5.5, 7.5]))))["mae"] == 0.5


def test_a_list_of_two_numbers_is_unmatched():
    assert regress(pairs([3, 5], [3, [5, 6]])).systems[0].rows.unmatched == 1
