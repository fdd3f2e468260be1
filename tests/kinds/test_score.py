import numpy as np
import pytest
from pytest import approx
from support import checks, codes, limits, note, points

from evalstats import InputError, pass_rate, score


def test_verdicts_are_whole_values():
    report = score(checks(["Pass", "YES", 1.0, "incorrect", "not passing", None, False, "0"]))
    rows = report.systems[0].rows
    assert (points(report)["pass_rate"], rows.missing, rows.unmatched) == (3 / 8, 1, 1)
    with pytest.raises(ValueError, match="not a verdict"):
        pass_rate([1, 0.5])


def test_numbers_leave_out_what_is_no_number():
    report = score(checks([2, "4", "50%", "inf", "nan", "1_0"]))
    assert points(report)["mean"] == approx(6.5 / 3)
    assert report.systems[0].rows.skipped == 3
    assert "as bad as 0.5, the worst seen" in note(report, "left_out_worst_case")
    assert score(checks([2, 11]), range=(0, 10)).systems[0].rows.unmatched == 1


def test_verdict_or_number_is_decided_once_for_all_files():
    report = score(checks([1, 0]), checks([1, 0.5]))
    assert report.headline == ["mean"]
    assert report.settings["as"] == "number"
    assert points(score(checks([1, 0.5]), as_="verdict")) == {"pass_rate": 0.5}
    assert points(score(checks([1, 0]), as_="number")) == {"mean": 0.5}


def test_equal_numbers_have_an_interval_only_within_known_bounds():
    unbounded = score(checks([0.1] * 30))
    assert limits(unbounded.systems[0].metrics["mean"]) == (None, None)
    assert "no_interval" in codes(unbounded)
    lower, upper = limits(score(checks([0.1] * 30), range=(0, 1)).systems[0].metrics["mean"])
    assert lower < 0.1 < upper


def test_many_distinct_numbers_name_their_closed_form():
    values = 1e9 + np.random.default_rng(0).normal(size=2000)
    found = score(checks(values.tolist())).systems[0].metrics["mean"]
    assert found.method == "guarded-hall-t"
    assert found.ci_upper - found.ci_lower == approx(2 * 1.96 * values.std() / 2000**0.5, rel=0.01)


def test_a_long_tail_is_noted():
    assert "skewed" in codes(score(checks([1, 2, 3, 2, 1, 2, 3, 90])))
    assert "skewed" not in codes(score(checks([1, 2, 3, 2, 1, 2, 3, 4])))


def test_lower_is_better():
    report = score(
        checks(range(10, 30)), checks([value - 3 - value % 2 for value in range(10, 30)]), lower_is_better=True
    )
    assert report.comparisons[0].metrics["mean"].verdict == "better"
    assert report.comparisons[0].fixed_count == 20
    assert points(score(checks([False, None]), lower_is_better=True))["pass_rate"] == 0.5
    with pytest.raises(InputError, match="lower is better"):
        score(checks([1]), lower_is_better=True, fail_under=0.5)


def test_attempts_as_rows_lists_or_counts():
    passes = np.repeat(range(5), [14, 12, 10, 4, 10]).tolist()
    lists = [[attempt < count for attempt in range(4)] for count in passes]
    as_rows = [{"id": item, "score": verdict} for item, verdicts in enumerate(lists) for verdict in verdicts]
    as_counts = [{"id": i, "score": v, "n": n if v else 4 - n} for i, n in enumerate(passes) for v in (True, False)]
    report = score(as_rows, repeats=True)
    expected = {"pass^1": 0.42, "pass^2": 0.273333, "pass^3": 0.22, "pass^4": 0.2, "pass@2": 0.566667}
    assert {name: points(report)[name] for name in expected} == approx(expected, abs=1e-6)
    assert report.systems[0].details["attempts"] == {"items": 50, "flipping": 26}
    for same in (
        score(checks(lists)),
        score([{"score": str(row)} for row in lists]),
        score(as_counts, count="n", repeats=True),
    ):
        assert same.systems[0].metrics == report.systems[0].metrics


def test_each_item_weighs_the_same_and_too_large_a_k_is_undefined():
    report = score(checks([[1, 1, 1], [0]]), k="1,2")
    assert (points(report)["pass_rate"], points(report)["pass@2"]) == (0.5, None)
    assert {"uneven_attempts", "undefined"} <= codes(report)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (checks([1, 0]), {"k": 2}),
        (checks([[0.5, 2]]), {"k": 2}),
        ([{"score": 1}], {"repeats": True}),
        (checks([1]), {"unpaired": True}),
        (checks([1]), {"gold_file": checks([1])}),
        (checks([1]), {"sheet": "A"}),
        (checks([[1]]), {"k": "0"}),
        ([{"id": 1, "score": 1, "c": c} for c in "xy"], {"repeats": True, "cluster": "c"}),
    ],
)
def test_an_option_that_cannot_apply_is_refused(rows, options):
    with pytest.raises(InputError):
        score(rows, **options)


def test_equal_numbers_beside_a_missing_one():
    assert points(score(checks([5, 5, None]), checks([3, 4, 5])))["mean"] == 5


def test_a_count_of_lists_is_ambiguous():
    with pytest.raises(InputError, match="items or attempts"):
        score([{"score": [0, 0], "n": 9}], count="n")


def test_filtered_attempts_are_counted_like_the_rest():
    rows = [{"score": [1, 0, 1], "set": name} for name in "xy"]
    assert score(rows, where="set=x", k=np.int64(2)).systems[0].rows.read == 6


def test_decimal_commas_in_text_and_a_stray_among_verdicts():
    report = score(checks(["0,5", "0,250", "1,250"]))
    assert points(report)["mean"] == 0.375
    assert '"1,250"' in note(report, "unmatched_answers")
    with pytest.raises(InputError, match="first at 6"):
        score(checks([1, 0, 1, 1, 1, 11]))


@pytest.mark.parametrize("text", ["-1,250.5", "-1.250,5", "-1 250,5", "-1\u202f250,5", "-1'250.5"])
def test_thousands_that_can_be_read_in_only_one_way(text):
    assert points(score(checks([text, "2.5"])))["mean"] == -624
