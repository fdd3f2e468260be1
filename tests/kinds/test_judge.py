import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score
from support import FIXTURES, codes, note, pairs, points

from evalstats import InputError, judge, judge_agreement


def graded(human, judged):
    return pairs(human, judged, ("human", "judge"))


def test_the_fixture_in_numbers_and_words():
    report = judge(FIXTURES / "judge.jsonl")
    expected = {"agreement": 31 / 40, "tpr": 27 / 28, "tnr": 1 / 3, "human_pass_rate": 0.7, "judge_pass_rate": 0.875}
    assert {name: points(report)[name] for name in expected} == approx(expected)
    assert "sampling_not_given" in codes(report)
    assert "corrected_pass_rate" not in points(report)
    text = " ".join(repr(report).split())
    assert "catches 4 of 12 bad answers" in text
    assert "raises the pass rate from 70% to 87.5%" in text
    flipped = points(judge(FIXTURES / "judge.jsonl", positive="fail"))
    assert (flipped["tpr"], flipped["tnr"], flipped["baseline_agreement"]) == approx((1 / 3, 27 / 28, 0.7))


@pytest.mark.parametrize("seed", range(5))
def test_kappas_equal_scikit_learn(seed):
    human, judged = np.random.default_rng(seed).choice([1, 2, 4, 7], size=(2, 40))
    found = points(judge(graded(human, judged), scale="1-7", resamples=20))
    assert found["kappa"] == approx(cohen_kappa_score(human, judged))
    assert found["kappa_quadratic"] == approx(cohen_kappa_score(human, judged, labels=range(1, 8), weights="quadratic"))
    assert found["within_one"] == approx(np.mean(abs(human - judged) <= 1))
    assert judge_agreement(human, judged, 20)["kappa"].point_estimate == approx(found["kappa"])
    assert judge_agreement(human > 2, judged > 2, 20)["kappa"].point_estimate == approx(
        cohen_kappa_score(human > 2, judged > 2)
    )


def test_nothing_to_catch_is_undefined():
    found = points(judge(graded("yes yes", "YES 1")))
    assert (found["agreement"], found["tnr"], found["kappa"]) == (1, None, None)


def test_unreadable_verdicts_are_left_out_and_shown():
    report = judge(graded("pass pass fail fail", ["pass", "does not pass", None, "Fail."]), fail_under=0.5)
    assert vars(report.systems[0].rows) == {"read": 4, "scored": 2, "skipped": 2, "missing": 1, "unmatched": 1}
    assert "would be 50%" in note(report, "left_out_worst_case")
    assert not report.passed
    assert judge(graded([1, 9, 2], [1, 1, 2.5]), scale="1-5").systems[0].rows.unmatched == 1
    with pytest.warns(UserWarning, match="1 item"):
        assert judge_agreement([1, 0, 1], [1, 0, None])["agreement"].n == 2


def test_a_third_grade_that_both_give_is_a_label_and_verdicts_still_agree():
    found = points(judge(graded("correct yes incorrect tie", "pass pass pass tie")))
    assert found["agreement"] == 0.75
    assert "tpr" not in found


UNSURE = graded("correct correct incorrect incorrect unsure", "pass pass fail pass fail")


def test_a_stray_grade_among_verdicts_stops():
    with pytest.raises(InputError, match=r"--map unsure= to leave those out, --map unsure=fail .* or --as label"):
        judge(UNSURE)


@pytest.mark.parametrize(
    ("options", "agreement"), [({"map": "unsure="}, 3 / 4), ({"map": "unsure=fail"}, 4 / 5), ({"as_": "label"}, 3 / 5)]
)
def test_each_reading_of_a_stray_grade_works(options, agreement):
    assert points(judge(UNSURE, **options))["agreement"] == approx(agreement)


def test_grades_in_other_words_than_the_humans_stop():
    with pytest.raises(InputError, match=r"none in common. Give --map"):
        judge(graded("good bad good", "pass fail pass"))
    assert points(judge(graded("good bad good", "pass fail pass"), as_="label"))["agreement"] == 0
    assert points(judge(graded("good bad good", "tie tie tie")))["agreement"] == 0


def test_the_corrected_pass_rate_for_each_sampling():
    def corrected(sampling):
        return judge(FIXTURES / "judge.jsonl", sampling=sampling)

    assert points(corrected("random"))["corrected_pass_rate"] == approx((103 * 27 / 35 + 17 * 1 / 5) / 120)
    assert points(corrected("by-human"))["corrected_pass_rate"] == approx((68 / 80 + 1 / 3 - 1) / (27 / 28 + 1 / 3 - 1))
    assert "TPR, TNR" in note(corrected("by-judge"), "sampling_bias")


@pytest.mark.parametrize("options", [{"cluster": "judge", "sampling": "by-human"}, {"repeats": True}, {"as_": "label"}])
def test_a_correction_without_a_sound_method_is_refused(options):
    with pytest.raises(InputError, match="--sampling"):
        judge(FIXTURES / "judge.jsonl", **{"sampling": "random"} | options)


def test_a_grade_that_the_human_never_gave_is_a_disagreement():
    human, judged = [4, 4, 5, 5, 5, 5], [4, 1, 5, 1, 2, 3]
    assert points(judge(graded(human, judged), resamples=10))["kappa"] == approx(cohen_kappa_score(human, judged))
    assert judge_agreement(["red", "red"], ["red", "blue"], 10)["agreement"].point_estimate == 0.5


def test_a_stratum_that_no_human_graded_is_named():
    report = judge(graded([1] * 30 + [None] * 270, [1] * 30 + [0] * 270), sampling="by-judge")
    assert points(report)["corrected_pass_rate"] == approx(0.55)
    assert "270 rows" in note(report, "ungraded_stratum")
