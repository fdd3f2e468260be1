import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from suite_support import CHECK, suite
from support import FIXTURES, limits, note, points, write_rows

from evalstats import InputError, judge, score

OLD, NEW = (FIXTURES / f"judged-{name}.jsonl" for name in ("old", "new"))
RANDOM = {"sampling": "random", "higher_is_better": True, "resamples": 500}
RATE = "corrected_pass_rate"


def rows(judged, human, graded=100, **columns):
    """People grade the first rows, or those whose places are listed."""
    places = range(graded) if isinstance(graded, int) else graded
    return [
        {"id": at, "judge": judged[at], "human": human[at] if at in places else None}
        | {name: column[at] for name, column in columns.items()}
        for at in range(len(judged))
    ]


def numbers(seed=0, gain=0.0, favour=0.0):
    """The judge's grades and the people's, for an old and a new system."""
    rng = np.random.default_rng(seed)
    human = rng.normal(size=400) + rng.normal(0, 0.6, size=(2, 400)) + np.array([[0], [gain]])
    return human + rng.normal(0, 0.2, size=(2, 400)) + np.array([[0], [favour]]), human


def verdicts(**design):
    return tuple((side > 0).tolist() for side in numbers(**design))


def pair(judged, human, graded=(100, 100), **options):
    return score(*map(rows, judged, human, graded), **RANDOM | options)


def difference(report):
    return report.comparisons[0].metrics[report.headline[0]]


def text(report):
    return " ".join(repr(report).split())


def test_a_judge_that_favours_the_new_system_does_not_decide():
    report = score(OLD, NEW, sampling="random", no_regression=True)
    assert {name: result.verdict for name, result in report.comparisons[0].metrics.items()} == {
        RATE: "inconclusive",
        "pass_rate": "better",
    }
    assert [gate.expression for gate in report.gates] == [f"no regression in {RATE}"]
    assert "People graded 100 of 300 items for each system. The judge alone would say judged-new is better" in text(
        report
    )
    assert "judged better 48" in text(report)


def test_a_drop_that_the_judge_hides_fails_the_gate():
    report = pair(*verdicts(gain=-0.6, favour=0.6), no_regression=True)
    assert report.comparisons[0].metrics["pass_rate"].verdict == "inconclusive"
    assert "clearly worse" in report.gates[0].reason


def test_the_difference_is_the_regression_of_the_peoples_on_the_judges():
    judged, human = numbers(gain=0.2, favour=0.5)
    by_judge, by_people = judged[1] - judged[0], (human[1] - human[0])[:100]
    fit = sm.OLS(by_people, sm.add_constant(by_judge[:100])).fit(cov_type="HC2")
    at = np.array([1, by_judge.mean()])
    error = (at @ fit.cov_params() @ at + fit.params[1] ** 2 * by_judge.var() / 400) ** 0.5
    found = difference(pair(judged, human))
    assert found.point_estimate == approx(fit.params @ at, abs=error / 5)
    assert (found.ci_upper - found.ci_lower) / 2 == approx(1.98 * error, rel=0.1)
    assert found.second - found.first == approx(found.point_estimate)


def test_swapping_the_systems_mirrors_the_difference():
    judged, human = verdicts(gain=0.3)
    one, other = difference(pair(judged, human)), difference(pair(judged[::-1], human[::-1]))
    assert (one.point_estimate, *limits(one), one.p_value) == approx(
        (-other.point_estimate, -other.ci_upper, -other.ci_lower, other.p_value)
    )


@pytest.mark.parametrize("grades", [verdicts(gain=0.3), numbers(gain=0.3)])
def test_a_judge_that_gets_changes_backwards_leaves_the_peoples_own_test(grades):
    _, human = grades
    alone = difference(score(*([{"score": grade} for grade in side[:100]] for side in human)))
    found = difference(pair(human[::-1], human))
    assert (found.point_estimate, *limits(found), found.p_value) == approx(
        (alone.point_estimate, *limits(alone), alone.p_value)
    )


def test_a_judge_that_made_no_error_in_the_sample_may_still_make_some():
    old, new = [False] * 4000, [at % 50 == 0 for at in range(4000)]
    found = difference(pair([old, new], [old, new], graded=(150, 150)))
    assert found.ci_lower < 0


@pytest.mark.parametrize("grades", [verdicts(), numbers()])
@pytest.mark.parametrize("options", [{}, {"cluster": "group"}, {"weight": "group"}])
def test_one_file_gets_what_judge_gives(grades, options):
    own = rows(grades[0][0], grades[1][0], group=[1 + at % 40 for at in range(400)])
    report = score(own, **RANDOM, **options)
    ours, theirs = (
        found.metrics[report.headline[0]] for found in (report, judge(own, sampling="random", resamples=500, **options))
    )
    assert (ours.point_estimate, *limits(ours)) == approx((theirs.point_estimate, *limits(theirs)))


@pytest.mark.parametrize(("judge_is_number", "name"), [(True, RATE), (False, "corrected_mean")])
def test_the_headline_follows_the_humans_type(judge_is_number, name):
    judged, human = (side[0] for side in numbers())
    judged, human = (judged, 1 * (human > 0)) if judge_is_number else (1 * (judged > 0), human)
    fit = sm.OLS(human[:100], sm.add_constant(judged[:100])).fit()
    report = score(rows(judged, human), **RANDOM)
    assert report.headline == [name]
    assert points(report)[name] == approx(fit.params @ [1, judged.mean()])


def test_a_range_may_be_the_peoples_alone():
    report = score(rows([True, False] * 20, [5, 4, 5, 1] * 10, graded=12), **RANDOM, range=(1, 5))
    assert points(report) == approx({"corrected_mean": 3.75, "pass_rate": 0.5})


def test_copies_in_a_cluster_add_nothing():
    judged, human = (np.repeat(side[:, :100], 4, axis=1) for side in numbers())
    runs = [rows(*sides, graded=160, group=np.arange(400) // 4) for sides in zip(judged, human, strict=True)]
    clustered = difference(score(*runs, **RANDOM, cluster="group"))
    assert limits(clustered) == approx(limits(difference(pair(judged[:, ::4], human[:, ::4], graded=(40, 40)))))


@pytest.mark.parametrize("grades", [verdicts(), numbers()])
@pytest.mark.parametrize("direction", [{}, {"higher_is_better": True}])
def test_losing_the_judges_worst_scores_does_not_flatter(grades, direction):
    judged, human = grades[0][0], grades[1][0]
    whole, holed = (
        score(rows(own, human), sampling="random", **direction)
        for own in (judged, [None if grade <= 0 else grade for grade in judged])
    )
    name = whole.headline[0]
    assert points(holed)[name] == approx(points(whole)[name], abs=0.1)


@pytest.mark.parametrize(("is_lower_better", "rate"), [(False, 0.25), (True, 0.75)])
def test_rows_that_nobody_graded_count_as_the_worst(is_lower_better, rate):
    grades = [True, False] * 10 + [None] * 20
    report = score(rows(grades, grades), sampling="random", lower_is_better=is_lower_better, resamples=20)
    assert points(report)[RATE] == approx(rate)


def test_a_gate_on_the_judges_own_mean_fails_where_that_leaves_scores_out():
    judged, human = (side[0].tolist() for side in numbers())
    report = score(rows([None, *judged[1:]], human), **RANDOM, require=["mean>=-9", "corrected_mean>=-9"])
    assert [gate.passed for gate in report.gates] == [False, True]


def test_grades_of_one_system_only_stay_out_of_a_paired_difference():
    grades = verdicts(gain=0.3)
    assert limits(difference(pair(*grades, graded=(100, 200)))) == approx(limits(difference(pair(*grades))))


def test_grades_of_other_items_give_an_unpaired_difference():
    report = pair(*verdicts(), graded=(100, range(100, 200)))
    assert difference(report).point_estimate == approx(points(report, 1)[RATE] - points(report, 0)[RATE])
    assert "the difference is unpaired" in text(report)


@pytest.mark.parametrize("gate", [{"no_regression": True}, {"require": f"diff.{RATE}.ci_lower>=-0.9"}])
def test_lost_grades_fail_a_gate(gate):
    assert pair(*verdicts(), **gate).passed
    assert "lost ratings of 20 items" in pair(*verdicts(), graded=(100, 80), **gate).gates[0].reason


@pytest.mark.parametrize("graded", [0, 9])
@pytest.mark.parametrize("grades", [verdicts(), numbers()])
def test_too_few_grades_fail_every_gate(graded, grades):
    report = pair(*grades, graded=(graded, graded), no_regression=True, fail_under=0)
    assert [gate.passed for gate in report.gates] == [False, False]
    assert "needs at least 10" in note(report, "correction_undefined")
    assert f"People graded {graded} of 400" in text(report)


def test_a_slice_is_corrected_by_its_own_grades():
    judged, human = verdicts()
    own = rows(judged[0], human[0], half=["a", "b"] * 200)
    sliced = score(own, **RANDOM, by="half").systems[0].slices["a"][RATE]
    assert sliced.point_estimate == approx(points(score(own[::2], **RANDOM))[RATE])


def test_a_leaderboard_goes_by_the_people():
    judged, human = verdicts(gain=-0.8, favour=2)
    runs = {"a": rows(judged[0], human[0]), "b": rows(judged[1], human[1]), "c": rows([False] * 400, [False] * 400)}
    report = score([row | {"model": name} for name, own in runs.items() for row in own], **RANDOM, system="model")
    assert report.leaders[0].system == "a"
    assert "The judge alone would put b first" in text(report)


def test_a_baseline_keeps_the_peoples_grades(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    judged, human = verdicts(gain=-0.6, favour=0.6)
    evals = {"e": CHECK | {"sampling": "random", "higher-is-better": True}}
    assert suite(rows(judged[0], human[0]), evals, save="base").passed
    assert "clearly worse" in suite(rows(judged[1], human[1]), evals, baseline="base").evals["e"].gates[0].reason
    assert "lost ratings" in suite(rows(judged[0], human[0], 50), evals, baseline="base").evals["e"].gates[0].reason


def test_an_unreadable_human_grade_is_an_error_with_its_line(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", rows([1] * 12, ["pass"] * 11 + ["meh"]))
    with pytest.raises(InputError, match=r'12.*"meh" is no verdict'):
        score(path, **RANDOM)
    assert points(score(path, **RANDOM, map="meh=fail"))[RATE] == approx(11 / 12)


SOME = rows([1, 0] * 10, [1, 0] * 10, other=[0.5] * 20)


@pytest.mark.parametrize(
    ("runs", "options", "says"),
    [
        ([SOME], {"human": "human", "score": "judge"}, "give --sampling random"),
        ([SOME], {"sampling": "random", "score": ["judge", "other"]}, "corrects one score"),
        ([SOME], {"sampling": "random", "score": "judge", "human": "judge"}, "the same column"),
        ([SOME * 2], {"sampling": "random", "repeats": True}, "with attempts"),
        ([SOME, SOME], {"sampling": "by-judge"}, "only for one system"),
        ([SOME], {"sampling": "by-judge", "score": "other"}, "only for one system's pass/fail"),
        ([rows([1, 0, 1], [4, 5, "pass"])], {"sampling": "random"}, "some are verdicts"),
        ([[{"judge": 1, "label": 1}]], {"sampling": "random"}, "no human column"),
    ],
)
def test_what_has_no_sound_reading_is_refused(runs, options, says):
    with pytest.raises(InputError, match=says):
        score(*runs, **options)
