import pytest
from pytest import approx
from support import codes, points

from evalstats import InputError, checklist

MARKS = [(True, True), (True, False), (False, False), (True, "n/a")]
FORMS = {
    "lists": (lambda a, b: {"checks": [a, b], "kinds": ["a", "b"]}, {"names": "kinds"}),
    "an object": (lambda a, b: {"checks": {"a": a, "b": b}}, {}),
    "objects": (
        lambda a, b: {"rubric": [{"criterion": "a", "criteria_met": a}, {"criterion": "b", "criteria_met": b}]},
        {},
    ),
    "paths": (lambda a, b: {"checks": [{"name": "a", "x": {"y": a}}, {"name": "b", "x": {"y": b}}]}, {"met": "x.y"}),
    "columns": (lambda a, b: {"a": a, "b": b}, {"checks": ["a", "b"]}),
}


def graded(*items):
    return [{"checks": [{"met": met, "points": worth} for met, worth in item]} for item in items]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same(form):
    row, options = FORMS[form]
    expected = {"score": 2.5 / 4, "all_met": 0.5, "check_rate": 4 / 7, "check[a]": 0.75, "check[b]": 1 / 3}
    assert points(checklist([row(*marks) for marks in MARKS], **options)) == approx(expected)


def test_a_penalty_is_taken_off_and_spoils_a_perfect_item():
    rows = graded([(True, 4), (False, -2)], [(True, 4), (True, -2)], [(False, 1), (True, -2)])
    assert points(checklist(rows)) == approx({"score": (1 + 0.5 - 2) / 3, "all_met": 1 / 3, "check_rate": 0.5})


@pytest.mark.parametrize(("failure", "status"), [(None, "missing"), ("timeout", "unmatched")])
def test_a_graders_failure_never_raises_the_score(failure, status):
    report = checklist(graded([(True, 1), (failure, 1)], [(True, 4), (failure, -2)]))
    assert (points(report)["score"], points(report)["all_met"]) == (0.5, 0)
    assert getattr(report.systems[0].rows, status) == 2
    assert [it["ungraded"] for it in report.mistakes()] == [["check 2"]] * 2


def test_an_item_to_which_nothing_applies_is_skipped():
    rows = checklist([{"checks": ["n/a"]}, {"checks": [True]}]).systems[0].rows
    assert (rows.scored, rows.skipped) == (1, 1)


def test_criteria_that_occur_once_make_no_table():
    def rows(count):
        return [{"id": item, "checks": {f"own {item}": True, "shared": item > 0}} for item in range(count)]

    assert "own 1" not in repr(checklist(rows(5)))
    assert "shared" in repr(checklist(rows(5)))
    assert [name for name in checklist(rows(150), rows(150)).systems[0].metrics if "[" in name] == ["check[shared]"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"checks": [True], "instruction_id_list": ["a", "b"]}, "1 checks? and 2 names"),
        ({"checks": [{"met": True, "passed": False}]}, "--met"),
        ({"checks": [{"met": True, "points": 1}, {"met": True}]}, "under points, where a number belongs"),
    ],
)
def test_refusals(row, message):
    with pytest.raises(InputError, match=message):
        checklist([row])


@pytest.mark.parametrize("now", [{}, [], {"a": True}, {"a": "n/a", "b": "n/a"}, None])
def test_losing_checks_never_passes_for_no_regression(now):
    old = [{"id": item, "checks": {"a": True, "b": item % 2 == 0}} for item in range(40)]
    new = [row | {"checks": now} if row["id"] > 1 else row for row in old]
    assert not checklist(old, new, no_regression=True).passed


@pytest.mark.parametrize("now", [{"a": False, "b": "n/a"}, {"a": False, "b": False, "c": True}, [False, False]])
@pytest.mark.parametrize("attempts", [1, 2])
def test_a_score_that_other_criteria_raise_or_keep_passes_no_gate(now, attempts):
    old = [{"id": item, "checks": {"a": item < 9, "b": False}} for item in range(40)] * attempts
    new = [row | {"checks": now} if row["id"] >= 9 else row for row in old]
    (gate,) = checklist(old, new, no_regression=True, repeats=attempts > 1).gates
    assert "criteria that apply have changed for 31 items" in gate.reason


def test_a_failure_of_the_grader_or_more_attempts_make_no_partial_run():
    old = [{"id": item, "checks": {"a": True, "b": True, "c": "n/a"}} for item in range(40)]
    new = [old[0] | {"checks": None}, old[1] | {"checks": {"a": True, "b": None}}, *old[2:]]
    assert checklist(old, new, no_regression=True).passed
    assert checklist(new, old, no_regression=True).passed
    assert checklist(old, old * 2, no_regression=True, repeats=True).passed
    assert not checklist(old * 2, old, no_regression=True, repeats=True).passed


@pytest.mark.parametrize(
    ("rows", "gate"),
    [
        (graded([(True, 1)], [(True, -3)]), "score>=0.9"),
        ([{"checks": {"a": True}}, {"checks": None}], "check_rate>=0.9"),
        ([{"checks": {"a": True}}, {"checks": "timeout"}], "check[*]>=0.9"),
    ],
)
def test_a_metric_that_lacks_a_bad_item_says_so_and_fails_its_gates(rows, gate):
    report = checklist(rows, require=gate)
    assert "checks_left_out" in codes(report)
    assert not report.passed


@pytest.mark.parametrize(
    "check",
    [
        lambda name, worth: {"rubric": {"criterion": name, "points": worth}, "criteria_met": True},
        lambda name, worth: {"Name": name, "Met": True, "Points": worth},
    ],
)
def test_points_are_found_further_down_and_in_any_case(check):
    found = points(checklist([{"checks": [check("a", 5), check("b", -10)]}]))
    assert (found["score"], found["check[b]"]) == (-1, 0)


def test_points_beside_the_checks_are_refused():
    with pytest.raises(InputError, match="inside each check"):
        checklist([{"checks": [True, False], "points": [5, -10]}], points="points")


def test_a_checks_own_key_beats_one_further_down():
    rows = [{"checks": [{"name": "polite", "met": True, "earlier": {"passed": False}}]}]
    assert checklist(rows).metrics["score"].point_estimate == 1


def lacking(absent, items=20, last=dict):
    whole = {"greets": True, "solves": True}
    return [{"checks": {"greets": True, **last()} if item < absent else whole} for item in range(items)]


@pytest.mark.parametrize(("absent", "expected"), [(0, 1), (2, 0.95), (3, 1)])
def test_a_criterion_that_nearly_all_have_is_missing_where_absent(absent, expected):
    assert points(checklist(lacking(absent)))["score"] == approx(expected)


def test_an_absent_criterion_scores_as_a_null_one():
    assert checklist(lacking(2)).metrics == checklist(lacking(2, last=lambda: {"solves": None})).metrics


def test_an_absent_criterion_is_named_in_the_mistakes():
    assert [entry["ungraded"] for entry in checklist(lacking(1)).mistakes()] == [["solves"]]


def test_a_criterion_that_does_not_apply_is_not_missing():
    assert points(checklist(lacking(2, last=lambda: {"solves": "n/a"})))["score"] == 1


@pytest.mark.parametrize(("worth", "met", "expected"), [(3, True, 9.25 / 10), (-1, False, 9 / 10)])
def test_an_absent_criterion_has_its_usual_points(worth, met, expected):
    checks = [{"name": "a", "met": True, "points": 1}, {"name": "b", "met": met, "points": worth}]
    assert points(checklist([{"checks": checks}] * 9 + [{"checks": checks[:1]}]))["score"] == approx(expected)


def test_an_item_that_names_its_checks_lacks_none():
    rows = [{"checks": [True, True], "kinds": ["a", "b"]}] * 19 + [{"checks": [True], "kinds": ["a"]}]
    assert points(checklist(rows, names="kinds"))["score"] == 1
