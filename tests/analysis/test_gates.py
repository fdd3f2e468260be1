"""A gate must never pass by accident."""

import re

import pytest
from support import FIXTURES, RUBRIC, checks, pairs

import evalstats
from evalstats import InputError, classify, judge, ordinal, score, tags
from evalstats.layout.gates import gate_line
from evalstats.render.formats import rendered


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
    assert score(bad, good, fail_under=0.9).passed
    assert not score(good, bad, fail_under=0.9).passed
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
    assert "has no gold in 2 of its 3 rows" in report.gates[0].reason


def test_a_rubric_metric_without_scores_fails_unless_others_were_picked():
    assert [gate.passed for gate in ordinal([{"q": 5}], rubric=RUBRIC, fail_under=0.9).gates] == [True, False]
    assert ordinal([{"q": 5}], rubric=RUBRIC, score="q", fail_under=0.9).passed


def test_a_percentage_without_its_sign_fails_either_way():
    for gate in score(checks([1]), require=["pass_rate>=80", "pass_rate<=80"]).gates:
        assert not gate.passed
        assert "write 80%" in gate.reason


def line(report, index=0):
    return gate_line(report.gates[index])


def test_no_regression():
    same = score(checks([1] * 130), checks([1] * 130), no_regression=True)
    assert same.passed
    assert "nothing changed; a drop of up to 2.9 points could have gone unseen" in line(same)
    assert score(checks([1] * 30), checks([1] * 27 + [0] * 3), no_regression=True).passed
    assert not score(checks([1] * 30), checks([1] * 20 + [0] * 10), no_regression=True).passed
    assert not score(checks([1] * 30), checks([1] * 20), no_regression=True).passed
    with pytest.raises(InputError, match="needs exactly two"):
        score(checks([1]), no_regression=True)


def score_as_times(*runs, **options):
    return score(*([{"id": row["id"], "ms": row["score"]} for row in rows] for rows in runs), score="ms", **options)


def test_no_regression_must_know_which_way_is_better():
    fast, slow = (checks([factor * (100 + index) for index in range(30)]) for factor in (1, 1.2))
    score = score_as_times
    assert "--lower-is-better" in line(report := score(fast, slow, no_regression=True))
    assert not report.passed
    assert score(fast, slow, no_regression=True, higher_is_better=True).passed
    assert not score(fast, slow, no_regression=True, lower_is_better=True).passed
    assert score(slow, fast, no_regression=True, lower_is_better=True).passed


@pytest.mark.parametrize(
    ("copies", "gate", "options"),
    [
        (2, "diff.pass_rate.ci_lower>=-0.02", {}),
        (2, "diff.mean.ci_lower>=-0.02", {"range": (0, 1)}),
        (1, "pass_rate.ci_lower>=0.98", {}),
        (1, "pass_rate.ci_lower>=0.98", {"cluster": "id"}),
    ],
)
def test_a_gate_out_of_reach_names_the_number_that_it_takes(copies, gate, options):
    def run(size):
        return score(*[checks([1] * size)] * copies, require=gate, **options)

    needed = int(re.search(r"at least (\d+)", line(run(130)))[1])
    assert run(needed).passed
    assert not run(needed - 1).passed
    assert ("--no-regression" in line(run(130))) == (copies == 2)
    assert "even" not in line(score(*[checks([1] * 900), checks([1, 0] * 450)][-copies:], require=gate, **options))


def test_budgets_of_breaks_and_fixes():
    report = score(checks([1] * 8 + [0]), checks([1] * 6 + [0, 0, 1]), require=["broke<=1", "fixed>=1"])
    assert [(gate.value, gate.passed) for gate in report.gates] == [(2, False), (1, True)]
    assert not score(checks([1] * 9), checks([1] * 7), require="broke<=0").passed
    with pytest.raises(InputError, match="same items"):
        score(checks([1]), checks([1]), require="broke<=1", unpaired=True)


def test_every_label():
    report = classify(FIXTURES / "preds.jsonl", require=["recall[*]>=0.7", "recall[*]>=0.5"])
    assert line(report).endswith("recall[docs]: the value is 0.5; failing: recall[docs], recall[question]")
    assert report.gates[1].passed


def test_a_star_is_always_the_wildcard():
    assert not classify(pairs("* a", "* b"), require="recall[*]>=1").passed
    rows = [{"op": op, "score": op != "/"} for op in "+*/" * 3]
    assert not score(rows, by="op", require="pass_rate{*}>=0.9").passed


def test_most_gold_lost_is_a_partial_run():
    rows = [{"id": n, "gold": "a" if n < 4 else None, "pred": "a"} for n in range(10)]
    assert "no gold in 6 of its 10 rows" in line(classify(rows, fail_under=0.9))
    assert classify(rows[:8], fail_under=0.9).passed
    assert classify(rows, gold_file=rows[:4], fail_under=0.9).passed
    assert evalstats.judge(rows, fail_under=0.9).passed


def test_skipping_cannot_hide_a_run_of_blanks():
    def run(blanks):
        return checks([None if n in blanks else 1 for n in range(200)])

    options = {"invalid": "skip", "no_regression": True}
    assert score(run(range(20)), run(range(20, 45)), **options).passed
    assert "leaves out 60 of 200 answers" in line(score(run(range(20)), run(range(60)), **options))


SIDES = [
    {"id": n, "model": model, "score": n < right} for model, right in (("new", 40), ("old", 90)) for n in range(100)
]


@pytest.mark.parametrize("rows", [SIDES, SIDES[::-1]])
@pytest.mark.parametrize("gate", [{"no_regression": True}, {"require": "diff.pass_rate>=0"}, {"require": "broke<=0"}])
def test_the_order_of_rows_never_decides_a_gate(rows, gate):
    with pytest.raises(InputError, match="--against old"):
        score(rows, system="model", **gate)
    assert not score(rows, system="model", against="old", **gate).passed
    assert not score(rows, system="model", where=["model=old", "model=new"], **gate).passed
    assert score(rows, system="model", against="new", **gate).passed


def test_against_names_a_system():
    with pytest.raises(InputError, match="Did you mean old"):
        score(SIDES, system="model", against="olde")
    assert score(SIDES, system="model", against="new", fail_under=0.8).passed


def test_a_slice_that_collapses_fails_and_is_named_first():
    old, new = (
        [{"id": n, "lang": "es" if n < 20 else "en", "score": n // 20 != bad} for n in range(500)] for bad in (1, 0)
    )
    assert score(old, new, no_regression=True).passed
    report = score(old, new, by="lang", no_regression=True)
    assert line(report).startswith("no regression in pass_rate: where lang=es, it is clearly worse, by 100")
    assert "Clearly worse: pass_rate where lang=es (100% → 0%)." in rendered(report, "table", is_brief=True)


def test_a_label_that_is_clearly_worse_is_named_first():
    gold = ["rare"] * 20 + ["usual"] * 200
    old, new = (pairs(gold, ["x" if n // 20 == bad else it for n, it in enumerate(gold)]) for bad in (1, 0))
    assert "recall[rare] (100% → 0%)" in " ".join(rendered(classify(old, new), "table", is_brief=True).split())


def test_an_unknown_direction_is_higher_or_lower_in_every_format():
    old, new = ([{"id": n, "took": factor * (40 + n)} for n in range(30)] for factor in (1, 2))
    report = score(old, new, score="took", no_regression=True)
    assert report.to_dict()["comparisons"][0]["metrics"]["mean"]["verdict"] == "higher"
    assert report.to_dict()["passed"] is False
    assert ",lower," in rendered(score(new, old, score="took"), "csv")


@pytest.mark.parametrize("value", ["false", 0, 1, "yes"])
def test_a_switch_takes_only_a_bool(value):
    with pytest.raises(InputError, match="True or False"):
        score(checks([1]), allow_partial=value)


GRADED = [{"id": n, "reply": f"Parcel {n} is\ton its way.", "judge": n % 2, "reason": "fine"} for n in range(9)]


def test_grades_belong_to_the_replies_that_were_graded():
    sheet = [{"id": n, "reply": f"parcel {n} is on its way.", "reason": "mine", "human": n % 2} for n in range(4)]
    assert evalstats.judge(GRADED, gold_file=sheet).metrics["agreement"].count == 4
    for reply in ("ERROR", None, "Parcel 2 is on its way. Or not."):
        with pytest.raises(InputError, match=r'row 3: reply is not what gold has for the id "2"'):
            evalstats.judge([*GRADED[:2], GRADED[2] | {"reply": reply}], gold_file=sheet)


def test_gold_belongs_to_the_question_and_to_no_run():
    gold = [{"id": 1, "question": "Why?", "model": "old", "output": "Because.", "gold": "a"}]
    row = {"id": 1, "question": "Be brief. Why?", "model": "new", "output": "No idea.", "pred": "a"}
    assert classify([row], gold_file=gold).metrics["accuracy"].count == 1
    with pytest.raises(InputError, match="question is not what"):
        classify([row | {"question": "When?"}], gold_file=gold)


def test_slices():
    rows = [{"gold": gold, "pred": pred, "lang": lang} for gold, pred, lang in ("aae", "bbe", "aas", "bas")]
    gates = ["accuracy{lang=e}>=1", "accuracy{*}>=0.6", "f1_macro{s}>=0.3", "accuracy{lang=e}.ci_lower>=0.9"]
    report = classify(rows, by="lang", require=gates)
    assert [gate.passed for gate in report.gates] == [True, False, True, False]
    assert "lang=s" in line(report, 1)
    assert report.gates[2].value == pytest.approx(1 / 3)
    assert not classify(rows, rows[:2], by="lang", unpaired=True, require="accuracy{lang=s}>=0").passed
    assert classify(rows, rows, by="lang", require="diff.accuracy{*}>=0").passed
    for options, message in (({}, "Add --by lang"), ({"by": "lang"}, "names no slice")):
        with pytest.raises(InputError, match=message):
            classify(rows, require="accuracy{lang=x}>=0", **options)


def test_a_relative_change():
    old, new = (checks([factor * (400 + index) for index in range(50)]) for factor in (1, 1.08))
    gates = ["change.mean<=10%", "change.mean.ci_upper<=7.9%", "change.mean.ci_lower>0"]
    report = score(old, new, require=gates)
    assert [gate.passed for gate in report.gates] == [True, False, True]
    assert "8% (95% CI" in line(report)
    assert report.gates[0].value == pytest.approx(0.08)
    with pytest.raises(InputError, match=r"write change\.mean<=10%"):
        score(old, new, require="diff.mean<=10%")
    assert not score(checks([0] * 9), checks([1] * 9), require="change.pass_rate<=10%").passed


def test_broke_cannot_pass_on_numbers_whose_direction_is_unknown():
    fast, slow = checks(range(100, 130)), checks(range(200, 230))
    score = score_as_times
    report = score(fast, slow, require="broke<=0")
    assert not report.passed
    assert "--lower-is-better" in line(report)
    assert "+ rose 30" in repr(report)
    assert "fixed" not in repr(report)
    assert score(fast, fast, require="broke<=0").passed
    assert score(fast, slow, require="broke<=0", higher_is_better=True).passed
    assert score(fast, slow, require="broke<=0", lower_is_better=True).gates[0].value == 30


def test_without_a_direction_the_unseen_change_may_go_either_way():
    old = checks(range(100, 120))
    report = score_as_times(old, checks([100 + i + (40 if i % 2 else -20) for i in range(20)]), no_regression=True)
    largest = report.comparisons[0].metrics["mean"].ci_upper
    assert f"a change of up to {largest:.0f} " in line(report)


def test_a_relative_change_needs_its_percent_sign():
    old, new = checks(range(100, 130)), checks(range(150, 180))
    report = score(old, new, require="change.mean<=10")
    assert not report.passed
    assert "10 is 1000%; write that, or 10%" in line(report)
    assert score(old, new, require=["change.mean<=1000%", "change.mean<=0.5"]).passed


def test_a_limit_beyond_an_assumed_range_names_the_remedy():
    seconds = checks([0.3, 0.9, 0.6])
    assert "give --range" in line(score(seconds, require="mean<=2"))
    assert score(seconds, require="mean<=2", range=(0, 60)).passed


def _by_language(spanish, name="es"):
    english = [{"id": i, "lang": "en", "score": True} for i in range(20)]
    return english + [{"id": 20 + i, "lang": name, "score": spanish} for i in range(10)]


def test_every_slice_includes_one_whose_answers_were_all_skipped():
    report = score(_by_language(None), by="lang", invalid="skip", require="pass_rate{*}>=0.8")
    assert not report.passed
    assert "lang=es: the value is undefined" in line(report)


@pytest.mark.parametrize("unpaired", [False, True])
def test_every_slice_includes_one_that_the_new_run_calls_otherwise(unpaired):
    old, new = _by_language(True), _by_language(False, "spa")
    options = {"by": "lang", "require": "diff.pass_rate{*}>=-0.1", "unpaired": unpaired}
    assert "lang=es: the value is undefined" in line(score(old, new, **options))
    assert score(old, new, allow_partial=True, **options).passed


def test_advice_counts_items_and_not_their_tags():
    def perfect(items):
        rows = pairs([list("abcdefgh")] * items, [list("abcdefgh")] * items)
        return tags(rows, require="recall_micro.ci_lower>=0.9", resamples=50)

    needed = int(re.search(r"on 4 items: it takes at least (\d+)", line(perfect(4)))[1])
    assert perfect(needed).passed
    assert not perfect(needed - 1).passed


def test_advice_on_a_slice_counts_its_clusters():
    rows = [{"id": i, "lang": "es" if i < 12 else "en", "group": i // 3, "score": True} for i in range(60)]
    report = score(rows, by="lang", cluster="group", require="pass_rate{es}.ci_lower>=0.9")
    assert "would fail this on 4 clusters" in line(report)


def test_another_score_or_slice_weakens_no_gate():
    old = [{"id": i, "a": True, "b": i % 2, "t": i // 20} for i in range(40)]
    new = [{"id": i, "a": i >= 5, "b": i % 2 if i > 9 else 1 - i % 2, "t": i // 20} for i in range(40)]
    report = score(old, new, score=["a", "b"], no_regression=True, higher_is_better=True)
    assert not report.passed
    assert "tests each metric by itself" in line(report)
    assert not score(old, new, score=["a", "b"], by="t", require="diff.pass_rate[a]{t=0}.p_value>=0.05").passed


@pytest.mark.parametrize("gate", ["accuracy{lang=es}>=0.9", "diff.accuracy{*}>=-0.1"])
def test_a_slice_cannot_pass_by_losing_its_rows(gate):
    gold = [{"id": i, "gold": "ab"[i % 2]} for i in range(20)]
    whole = [{"id": i, "lang": "es", "pred": "ab"[i % 2]} for i in range(20)]
    options = {"gold_file": gold, "by": "lang", "require": gate, "resamples": 50}
    report = classify(whole, whole[:5], **options)
    assert not report.passed
    assert "put that column in the gold file" in line(report)
    assert classify(whole[:5], whole, **options).passed


def test_a_drop_of_a_point_and_a_half_needs_its_percent_sign():
    report = score(checks([True] * 10), checks([False] * 10), require="diff.pass_rate>=-1.5")
    assert not report.passed
    assert "write -1.5%" in line(report)


@pytest.mark.parametrize("gate", ["precision[b]<=0.5", "precision[b]<0.5", "precision[b].ci_lower<=0.5"])
def test_a_ceiling_holds_only_on_items(gate):
    """Nothing was called b, so its precision of 0 is a convention and no finding."""
    assert "no items" in classify(pairs("a b", "a a"), require=gate, resamples=10).gates[0].reason
    assert classify(pairs("a b", "b a"), require=gate, resamples=10).passed


def test_a_count_of_no_items_can_be_gated():
    assert classify(pairs("a b", "a a"), require=["precision[b].n<=0", "precision[b].count<1"], resamples=10).passed


@pytest.mark.parametrize(
    "gate", ["rows.scored>=95%", "pass_rate.count>=95%", "pass_rate.n>50%", "fixed>=5%", "broke<=5%"]
)
def test_a_percentage_of_a_count_fails_and_says_why(gate):
    old, new = ([{"id": item, "score": item == right} for item in range(40)] for right in (0, 1))
    assert "this is a count" in score(old, new, require=gate).gates[0].reason
    assert score(old, old, require=["broke<=5%", "rows.missing<=0%"]).passed
