"""Each note on replies, rubrics and judges leaves the headline right. All rows here are made up."""

from pytest import approx
from support import RUBRIC, codes, pairs, points

from evalstats import classify, judge, ordinal


def graded(human, judged):
    return pairs(human, judged, ("human", "judge"))


def check(report, code, headline):
    assert code in codes(report)
    assert points(report)[report.headline[0]] == approx(headline)


def test_cut_off_replies():
    check(classify(pairs("a b", ["a", "<think>It may be b"])), "cut_off_replies", 1 / 2)


def test_unmatched_answers():
    check(classify(pairs("a b b", ["a", "b", "no idea"])), "unmatched_answers", 2 / 3)


def test_inferred_rubric():
    # The scale is 1 to 5, so 4 passes.
    check(ordinal([{"score": score} for score in (1, 3, 4, 5)]), "inferred_rubric", 2 / 4)


def test_rubric_metric_absent():
    check(ordinal([{"q": 5}, {"q": 1}], rubric=RUBRIC), "rubric_metric_absent", 1 / 2)


def test_metric_not_in_rubric():
    rows = [{"metric": metric, "score": score} for metric, score in (("q", 5), ("q", 1), ("tone", 5))]
    check(ordinal(rows, rubric=RUBRIC), "metric_not_in_rubric", 1 / 2)


def test_sampling_not_given():
    check(judge(graded(["pass", "fail", None], "pass pass pass")), "sampling_not_given", 1 / 2)


def test_sampling_bias():
    rows = graded(["pass", "fail", "fail", None], "pass pass fail pass")
    check(judge(rows, sampling="by-judge"), "sampling_bias", 3 / 4 * 1 / 2 + 1 / 4)


def test_ungraded_stratum():
    check(judge(graded(["pass", "fail", None], "pass pass fail"), sampling="random"), "ungraded_stratum", 1 / 2)


def test_correction_undefined():
    check(judge(graded(["pass", "fail", None], "pass pass pass"), sampling="by-human"), "correction_undefined", 1 / 2)


def test_tied_votes():
    votes = [("pass", "pass"), ("fail", "fail"), ("pass", "fail")]
    rows = [{"a": first, "b": second, "judge": "pass"} for first, second in votes]
    check(judge(rows, human=["a", "b"]), "tied_votes", 1 / 2)


def test_further_grades():
    check(judge(graded("A B A", "A B tie")), "further_grades", 2 / 3)


def test_read_as_labels():
    check(judge(graded([1, 3, 5], [1, 4, 5])), "read_as_labels", 2 / 3)
