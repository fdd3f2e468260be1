"""--review: corrections and drops belong to the item, and tags to the reply. All data here is made up."""

import json
from pathlib import Path

import pytest
from pytest import approx
from sheet_support import sheet
from suite_support import INTENT, contents, suite
from support import KINDS, points, rows_of, run, scored, write_rows

import evalstats
from evalstats import InputError, classify

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def tickets(wrong=(), size=20):
    return [
        {"id": f"t{n}", "text": f"ticket {n}", "gold": "ab"[n % 2], "pred": "ab"[(n + (n in wrong)) % 2]}
        for n in range(size)
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_review_gives_what_an_edited_file_would(kind):
    rows = rows_of(kind)
    gold = next((name for name in ("gold", "human") if name in rows[0]), None)
    corrections = [{"id": "i1", "gold": rows[0][gold]}] if gold else []
    edited = [row | {gold: rows[0][gold]} if row["id"] == "i1" and gold else row for row in rows if row["id"] != "i4"]
    report = scored(kind, rows, review=[*corrections, {"id": "i4", "drop": "yes"}])
    assert points(report) == approx(points(scored(kind, edited)), nan_ok=True)
    assert report.systems[0].rows.read == len(rows)
    assert (report.review.corrected, report.review.dropped) == (len(corrections), 1)
    name = report.headline[0]
    assert report.review.without["data"][name] == scored(kind, rows).metrics[name]


def test_corrections_hold_for_every_system_and_the_report_says_what_they_did():
    # Only the new system's mistakes were looked at, and each time gold was made to agree with it.
    review = sheet("id,gold\nt0,b\nt1,a\nt2,b\nt5,b\n")
    report = classify({"old": tickets(), "new": tickets(wrong=(0, 1, 2))}, review=review)
    assert report.comparisons[0].metrics["accuracy"].point_estimate == approx(0.15)
    assert report.review.difference_without["accuracy"].point_estimate == approx(-0.15)
    said = " ".join(repr(report).split())
    assert "The review corrected the gold of 3 items. Without that, accuracy is 100% → 85%, -15.0 points" in said


def test_a_leaderboard_shows_each_system_without_the_review():
    systems = {"x": tickets(), "y": tickets(wrong=(0,)), "z": tickets(wrong=(0, 1))}
    printed = repr(classify(systems, review=sheet("id,drop\nt0,yes\n")))
    assert ["z", "0.947", "0.900"] in [line.split() for line in printed.splitlines()]


def test_a_dropped_row_need_not_be_readable():
    rows = [{"id": n, "gold": "x" if n == 3 else n, "pred": n} for n in range(9)]
    report = evalstats.regress(rows, review=sheet("id,drop\n3,x\n"))
    assert report.metrics["mae"].n == 8
    assert "Without that, the rows can't be scored" in " ".join(repr(report).split())


def test_tags_are_counted_among_the_reviewed_items_commonest_first():
    first = sheet('id,tags,note\nt1,"vague, Sarcasm",\nt2,sarcasm;sarcasm,\nt3,,fine\n')
    second = sheet("ID;Tag;Drop\n[id]t4;sarcasm;TRUE\nt1;vague;\n", "s.csv")
    report = classify(tickets(), review=[first, second])
    assert list(report.review.tags.items()) == [("sarcasm", {"data": 3}), ("vague", {"data": 1})]
    assert report.review.reviewed == {"data": 4}
    assert ["sarcasm", "3", "(75%)"] in [line.split() for line in repr(report).splitlines()]


def test_a_tag_lapses_with_its_reply_and_a_correction_does_not():
    review = sheet("id,pred,gold,tags\nt0,b,c,guessed\nt1,a,,guessed\n")
    report = classify({"old": tickets(wrong=(0, 1)), "new": tickets(wrong=(1,))}, review=review)
    assert report.review.tags == {"guessed": {"old": 2, "new": 1}}
    alone = classify(tickets(wrong=(1,)), review=review).review
    assert (alone.tags, alone.lapsed, alone.corrected) == ({"guessed": {"data": 1}}, 1, 1)


@pytest.mark.parametrize(
    ("seen", "now", "holds"),
    [
        ("'=SUM(A1)", "=SUM(A1)", True),
        ("One.  Two.\n    Three", "One. Two. \r\n\tThree", True),
        ("if x:\ny", "if x:\n  y", False),
        ("yes", "Yes", False),
        ("2025-03-01", "2025-07-01", False),
        ("2025-03-01 00:00:00", "2025-03-01", True),
        ('{"role": "assistant", "content": "Hi"}', {"role": "assistant", "content": "Hi", "model": "b"}, True),
        ('{"car": {"model": "a"}}', {"car": {"model": "b"}}, False),
        ('{"explanation": "Kind."}', {"explanation": "Rude."}, False),
        ("TRUE", True, True),
        ('{"text": "Hi"}', {"text": "Hi", "judge_reason": "kept from the graders"}, True),
        ('{"text": "Hi"}', {"text": "Hi", "refund": 20}, False),
        ('{"total": 20}', {"total": 21}, False),
        ("It ships today.", "It ships today. Or never.", False),
        ("", "Now there is a reply.", False),
        ("41", 42, False),
    ],
)
def test_what_counts_as_the_same_reply(seen, now, holds):
    rows = [{"id": 1, "output": now, "passed": False, "latency": 2.5, "model": "new"}]
    review = [{"id": 1, "output": seen, "latency": 1.5, "model": "old", "tags": "odd"}]
    assert bool(evalstats.score(rows, review=review).review.tags) is holds


def test_a_sheet_can_name_the_system_of_a_long_file():
    rows = [row | {"model": model} for model in "xy" for row in tickets()]
    review = sheet("id,system,tags,drop\nt1,y,rude,\nt2,,,yes\n")
    report = classify(rows, system="model", review=review)
    assert report.review.tags == {"rude": {"x": 0, "y": 1}}
    assert [system.rows.skipped for system in report.systems] == [1, 1]


def test_an_id_that_a_filter_leaves_out_is_known():
    report = classify(tickets(), where="gold=a", review=sheet("id,drop\nt1,yes\nt2,yes\n"))
    assert (report.review.dropped, report.metrics["accuracy"].n) == (1, 9)


def test_an_id_of_several_columns_can_be_written_as_reports_write_it():
    rows = [row | {"task": task} for task in "xy" for row in tickets()]
    for text in ("task,id,drop\ny,t1,yes\n", "id,drop\ny/t1,yes\n"):
        assert classify(rows, id=["task", "id"], review=sheet(text)).metrics["accuracy"].n == 39


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["id,gold\nt1,a\nt99,a\n"], r"r0.csv, line 3: the id \"t99\" is not in"),
        (["id,gold\nt1,a\n", "id,gold\nt2,a\nt1,c\n"], r"r1.csv, line 3: gold .* disagrees with r0.csv, line 2"),
        (["id,drop\nt1,yes\nt1,no\n"], r"line 3: drop .* disagrees with r0.csv, line 2"),
        (["id,drop\nt1,maybe\n"], r"line 2: drop is \"maybe\""),
        (["id,gold\n,a\n"], "line 2: the row has no id"),
        (["id,gold,dorp\nt1,,yes\n"], "Did you mean drop"),
        (["id,topic\nt1,a\n"], "this is no sheet"),
        (["id,correct_label,note\nt1,a,\n"], "Did you mean gold"),
        (["name,gold\nt1,a\n"], "one column called id"),
        (["id,human\nt1,pass\n"], "line 2: it has a person's grade"),
        (["id,text,gold\nt1,another question,a\n"], "line 2: text is not what"),
        (["id,gold,drawn\nt1,a,v1 random\n"], "line 2: the cell under drawn"),
        (["id,gold,drawn\nt1,a,v2 new\n"], "format version 2"),
        (["id,drop\n" + "".join(f"t{n},yes\n" for n in range(20))], "drop every item"),
    ],
)
def test_refusals(texts, message):
    with pytest.raises(InputError, match=message):
        classify(tickets(), review=[sheet(text, f"r{place}.csv") for place, text in enumerate(texts)])


def test_two_spellings_of_one_label_agree():
    assert classify(tickets(), review=sheet("id,gold\nt1,a\nt1,A\n")).review.corrected == 1


def test_a_review_needs_ids_and_gold_needs_a_kind_that_has_it():
    with pytest.raises(InputError, match="these rows have none"):
        classify([{"gold": "a", "pred": "a"}], review=sheet("id,drop\n1,yes\n"))
    with pytest.raises(InputError, match="this command reads none"):
        evalstats.score([{"id": 1, "passed": True}], review=sheet("id,gold\n1,a\n"))


def test_a_few_corrections_do_not_stand_in_for_a_gold_column():
    with pytest.raises(InputError, match="no gold column"):
        classify([{"id": 1, "right": "a", "pred": "a"}], review=sheet("id,gold\n1,a\n"))


def test_a_sheet_is_never_overwritten_by_a_report():
    with pytest.raises(InputError, match="this is an input"):
        classify(tickets(), review=sheet("id,drop\nt1,yes\n"), output="r.csv")


def test_a_stored_report_keeps_its_review():
    review = sheet("id,gold,tags\nt1,a,odd\n")
    report = classify({"old": tickets(), "new": tickets(wrong=(1,))}, review=review, output="report.json")
    assert evalstats.show("report.json").review == report.review


def test_a_baseline_needs_no_accept_and_a_review_can_be_taken_back():
    assert suite(tickets(), save="base").passed
    before = contents()
    sheet("id,gold,drop\n" + "".join(f"t{n},c,\n" for n in range(5)) + "".join(f"t{n},,yes\n" for n in range(5, 10)))
    reviewed = suite(evals={"intent": INTENT | {"review": "r.csv"}}, baseline="base", save="base")
    pair = reviewed.evals["intent"].comparisons[0]
    assert reviewed.passed
    assert (pair.n, pair.metrics["accuracy"].first) == (15, approx(10 / 15))
    assert contents() == before


def test_a_drop_does_not_excuse_other_items_that_are_gone():
    assert suite(tickets(), save="base").passed
    sheet("id,drop\nt19,yes\n")
    evals = {"intent": INTENT | {"review": "r.csv"}}
    assert suite(tickets(size=19), evals, baseline="base").passed
    assert not suite(tickets(size=18), evals, baseline="base").passed


def test_mistakes_go_by_the_corrected_gold():
    write_rows(Path("a.jsonl"), tickets(wrong=(0, 1)))
    sheet("id,gold,drop\nt0,b,\nt1,,yes\nt2,c,\n")
    _, printed, _ = run("classify", "a.jsonl", "--review", "r.csv", "--mistakes", "-", cwd=".")
    assert [(entry["id"], entry["gold"]) for entry in map(json.loads, printed.splitlines())] == [("t2", "c")]


def test_gold_to_review_has_the_text_and_is_whole_in_json():
    wrong = tickets(wrong=range(150), size=300)
    report = classify({"x": wrong, "y": wrong, "z": tickets(size=300)}, why=True)
    suspects = report.to_dict()["why"]["suspects"]
    assert len(suspects) == 150
    assert suspects[0]["text"] == "ticket 0"
    assert "ticket 0" in repr(report)
    assert "ticket 0" not in report.to_markdown()


def test_a_sheet_may_call_gold_what_the_file_does():
    rows = [{"id": n, "label": "a", "pred": "b"} for n in range(4)]
    assert classify(rows, review=sheet("id,label,tags\n1,b,\n2,,odd\n")).metrics["accuracy"].count == 1


def test_a_correction_outlives_an_edit_to_the_prompt():
    rows = [{"id": 1, "prompt": "Be brief. Is it late?", "gold": "a", "pred": "b"}]
    assert classify(rows, review=sheet("id,prompt,gold\n1,Be kind. Is it late?,b\n")).review.corrected == 1


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("id,tags\nt0,vague\nt1,\n", ["Tags on the 2 reviewed items", "vague 1 (50%)"]),
        ("id,system,tags\nt0,w,vague\nt0,x,vague\nt0,y,\nt0,z,\n", ["Tags on the 4 reviewed replies", "vague 2 (50%)"]),
        ("id,system,tags\nt0,z,vague\n", ["tag z, of 1", "vague 1 (100%)"]),
    ],
)
def test_a_leaderboards_tags_fit_one_column_and_leave_no_system_out(text, lines):
    printed = repr(classify(dict.fromkeys("wxyz", tickets()), review=sheet(text)))
    assert set(lines) <= {" ".join(line.split()) for line in printed.splitlines()}
