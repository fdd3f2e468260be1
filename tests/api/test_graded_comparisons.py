"""People's grades from sheets, in a comparison of systems under a judge. All data here is made up."""

import shlex
from pathlib import Path

import pytest
from pytest import approx
from sheet_support import fill, rows_in, sheet
from suite_support import CHECK, suite
from support import run, write_rows

from evalstats import InputError, judge, sample, score

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def replies(model, wrong, size=120):
    """The judge passes everything that starts politely. A reply that is the same for both systems is right."""
    texts = [f"{'Sure! ' * (model == 'new')}It is wrong." if wrong(n) else "It is right." for n in range(size)]
    return [
        {"id": n, "model": model, "question": f"Item {n}?", "reply": text, "judge": not text.startswith("It is w")}
        for n, text in enumerate(texts)
    ]


OLD, NEW = replies("old", lambda n: n % 10 == 0), replies("new", lambda n: n % 2 == 0)
BOTH = {"old": OLD, "new": NEW}


def graded(path):
    return fill(path, human=lambda row: "pass" if "right" in row["reply"] else "fail")


def test_both_systems_are_graded_blind_on_the_same_items():
    for name, rows in BOTH.items():
        write_rows(Path(f"{name}.jsonl"), rows)
    _, printed, _ = run("sample", "old.jsonl", "new.jsonl", "--n", 60, "-o", "s.csv", cwd=".")
    rows = rows_in("s.csv")
    assert list(rows[0])[:4] == ["id", "question", "reply", "human"]
    items = {int(row["id"]) for row in rows}
    assert len(items) == 60
    assert len(rows) == 60 + sum(OLD[n]["reply"] != NEW[n]["reply"] for n in items)
    firsts = {row["id"]: row["reply"] for row in reversed(rows) if int(row["id"]) % 2 == 0}
    assert 5 < sum(reply.startswith("Sure") for reply in firsts.values()) < len(firsts) - 5
    graded("s.csv")
    status, printed, _ = run(*shlex.split(printed.splitlines()[-1])[1:], "--no-regression", cwd=".")
    assert status == 1
    assert "new is worse than old: corrected_pass_rate" in printed


def test_a_sheet_gives_what_a_column_of_grades_would():
    sample(BOTH, n=60, output="s.csv")
    items = {int(row["id"]) for row in rows_in(graded("s.csv"))}
    with_column = {
        name: [row | {"human": "right" in row["reply"] if row["id"] in items else None} for row in rows]
        for name, rows in BOTH.items()
    }

    def difference(data, **options):
        result = score(data, score="judge", **options).comparisons[0].metrics["corrected_pass_rate"]
        return result.point_estimate, result.ci_lower, result.ci_upper

    expected = approx(difference(with_column, human="human", sampling="random"))
    assert difference(BOTH, review="s.csv") == expected
    assert difference(BOTH, human="human", sampling="random", review="s.csv") == expected
    assert difference(OLD + NEW, system="model", review="s.csv") == expected


def test_each_system_drawn_by_itself_gives_the_same_items():
    for name, rows in BOTH.items():
        sample(rows[::-1] if name == "new" else rows, n=30, output=f"{name}.csv")
    assert [row["id"] for row in rows_in("old.csv")] == [row["id"] for row in rows_in("new.csv")]


def test_changed_replies_stop_a_build_until_they_are_graded():
    sample(OLD, n=60, output="s.csv")
    keys = CHECK | {"score": "judge", "sampling": "random", "review": [graded("s.csv")]}
    assert suite(OLD, {"e": keys}, save="base").passed
    error = suite(NEW, {"e": keys}, baseline="base").errors["e"]
    changed = {row["id"] for row in rows_in("s.csv") if int(row["id"]) % 2 == 0}
    assert f"{len(changed)} graded items have no grade for the reply" in error
    assert f"evalstats sample run.jsonl --except s.csv --n {len(changed)}" in error
    sample(NEW, n=len(changed), except_="s.csv", output="t.csv")
    assert {row["id"] for row in rows_in("t.csv")} == changed
    keys["review"].append("t.csv")
    assert "have no grade for the reply" in suite(NEW, {"e": keys}, baseline="base").errors["e"]
    graded("t.csv")
    (gate,) = suite(NEW, {"e": keys}, baseline="base").evals["e"].gates
    assert "clearly worse" in gate.reason


def test_the_reference_run_keeps_its_own_grades():
    sample(OLD, n=60, output="s.csv")
    keys = CHECK | {"score": "judge", "sampling": "random", "review": [graded("s.csv")]}
    for step in range(8):
        rows = replies("new", lambda n, step=step: n % 10 == 0 or n < 4 * step)
        drawn = {row["id"] for row in rows_in("s.csv")}
        text = "".join(
            f"{row['id']},{row['reply']},{'right' in row['reply']}\n" for row in rows if str(row["id"]) in drawn
        )
        keys["review"] = [sheet(f"id,reply,human\n{text}")]
        report = suite(rows, {"e": keys}, save="base")
        if not report.passed:
            break
    assert "the reference" in report.evals["e"].gates[0].reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,reply,human,drawn\n1,It is right.,pass,v1 picked\n", "line 2: this row was picked"),
        ("id,reply,human\n1,It is right.,so-so\n", "r.csv, line 2: the human's grade"),
        ("id,human\n1,pass\n", "line 2: it doesn't say which system's reply"),
        ("id,question,human\n1,Item 1?,pass\n", "line 2: it doesn't say which system's reply"),
        ("id,reply,human\n1,It is right.,pass\n1,It is right.,no\n", "line 3: the grade .* disagrees with"),
        ("id,system,human\n1,old,pass\n", "no grade for the reply in new"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        score(BOTH, score="judge", sampling="random", review=sheet(text))


def test_a_sheet_by_hand_can_name_the_system():
    text = "".join(f"{n},{name},{'right' in rows[n]['reply']}\n" for n in range(60) for name, rows in BOTH.items())
    report = score(BOTH, score="judge", sampling="random", review=sheet(f"id,system,human\n{text}"))
    assert report.comparisons[0].metrics["corrected_pass_rate"].point_estimate == approx(-0.4, abs=0.03)


def test_a_draw_from_some_rows_is_no_sample_of_all():
    sample(OLD, n=20, where="judge=true", output="s.csv")
    with pytest.raises(InputError, match="under another --where"):
        score(OLD, score="judge", review=graded("s.csv"))
    sample(OLD[:60], n=20, output="t.csv")
    with pytest.raises(InputError, match="drawn from 60 items, and data now has 120"):
        score(OLD, score="judge", review=graded("t.csv"))


def test_a_judge_keeps_its_grades_when_it_changes_and_loses_them_with_the_reply():
    sample(OLD, n=60, show_judge=True, output="s.csv")
    graded("s.csv")
    assert judge([row | {"judge": True} for row in OLD], review="s.csv").metrics["agreement"].n == 60
    report = judge([row | {"model": "old"} for row in NEW], review="s.csv")
    assert report.metrics["agreement"].n == 60 - report.review.lapsed < 60


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (BOTH, {"stratify": "judge"}, "on a random sample"),
        (BOTH, {"show": "question"}, "no reply to grade"),
        ({name: [{"id": 1, "reply": name}] for name in BOTH}, {}, "graders would give gold"),
    ],
)
def test_what_cannot_be_drawn_for_a_comparison(inputs, options, message):
    with pytest.raises(InputError, match=message):
        sample(inputs, output="s.csv", **options)


def test_a_sheet_that_went_through_a_data_frame_gives_the_same():
    sample(BOTH, n=30, output="s.csv")
    header, *lines = Path(graded("s.csv")).read_text().splitlines()
    respelt = sheet("\n".join([header.title(), *(line.replace(",", ".0,", 1) for line in lines)]))
    assert score(BOTH, score="judge", review=respelt).metrics == score(BOTH, score="judge", review="s.csv").metrics


def test_a_random_draw_has_the_rows_that_the_judge_failed_on():
    rows = [row | {"judge": None} if row["id"] < 20 else row for row in OLD]
    assert "no readable grade in 20 rows" in repr(sample(rows, n=120, output="s.csv"))
    assert len(rows_in("s.csv")) == 120
    assert sum(sample(rows, n=120, stratify="judge", output="t.csv").counts.values()) == 100


def chat(system, text):
    turns = [("system", f"You are {system}."), ("user", "Hello?"), ("assistant", text)]
    return [{"role": role, "content": content} for role, content in turns]


FORMS = {
    "tool_calls": lambda system, n: [{"name": "refund", "arguments": {"amount": n, "reason": "late"}}],
    "messages": lambda system, n: chat(system, f"Reply {n}."),
    "response": lambda system, n: {"model": system, "id": system, "choices": [{"text": f"Reply {n}."}]},
    "output": lambda system, n: {"decision": "refund", "explanation": f"Reason {n}."},
    "prediction": lambda system, n: {"role": "cook", "attributes": {"price": n}},
    "completion": lambda system, n: {"role": "cook", "choices": ["a"], "date": f"day {n}"},
    "answer": lambda system, n: f"2025-0{n}-01",
    "code": lambda system, n: f"if x:\n{' ' * n}y",
    "summary": lambda system, n: "Some text." if n == 1 else "",
}


@pytest.mark.parametrize("column", FORMS)
def test_any_form_of_reply_is_graded_blind_and_lapses(column):
    def rows(system, version):
        cells = (FORMS[column](system, version if n % 2 else 1) for n in range(24))
        return [{"id": n, "question": f"Item {n}?", column: cell, "judge": "pass"} for n, cell in enumerate(cells)]

    both = {"ALPHA": rows("ALPHA", 1), "BETA": rows("BETA", 2)}
    sample(both, output="s.csv")
    assert len(rows_in("s.csv")) == 24 + 12
    assert "ALPHA" not in Path("s.csv").read_text()
    first = next(row[column] for row in rows_in("s.csv") if row["id"] == "0")
    fill("s.csv", human=lambda row: row[column] == first)
    assert score(both, score="judge", review="s.csv").comparisons[0].metrics["corrected_pass_rate"].verdict == "worse"
    sample(both["ALPHA"], output="t.csv")
    with pytest.raises(InputError, match="12 graded items have no grade"):
        score(both["BETA"], score="judge", review=fill("t.csv", human=lambda _: "pass"))
    assert judge(both["ALPHA"], gold_file="t.csv").metrics["agreement"].n == 24
    with pytest.raises(InputError, match="given to something else"):
        judge(both["BETA"], gold_file="t.csv")


def test_replies_that_were_graded_again_are_no_sample_by_themselves():
    sample(OLD, n=60, output="s.csv")
    sample(NEW, n=20, except_=graded("s.csv"), output="t.csv")
    with pytest.raises(InputError, match="Give the earlier sheets too"):
        score(NEW, score="judge", review=graded("t.csv"))


def test_a_draw_by_one_judges_verdicts_is_none_by_anothers():
    sample(OLD, n=20, stratify="judge", output="s.csv")
    lenient = [row | {"judge": True} for row in OLD]
    with pytest.raises(InputError, match="has other verdicts"):
        judge(lenient, gold_file=graded("s.csv"), sampling="by-judge")
    with pytest.raises(InputError, match="has other verdicts"):
        judge([row | {"judge": row["judge"] or None} for row in OLD], gold_file="s.csv", sampling="by-judge")
    assert judge(lenient, gold_file="s.csv").metrics["human_pass_rate"].point_estimate == approx(0.9)


def test_the_command_that_an_error_offers_draws_the_changed_replies():
    for name, rows in BOTH.items():
        write_rows(
            Path(f"{name}.jsonl"), [{"key": row["id"], "reply": row["reply"], "nice": row["judge"]} for row in rows]
        )
    sample("old.jsonl", n=30, id="key", judge="nice", output="s.csv")
    options = {"id": "key", "score": "nice", "sampling": "random"}
    with pytest.raises(InputError) as raised:
        score("old.jsonl", "new.jsonl", review=graded("s.csv"), **options)
    words = shlex.split(raised.value.remedy.partition("evalstats ")[2])
    assert run(*words[:-1], "t.csv", cwd=".")[0] == 0
    assert score("old.jsonl", "new.jsonl", review=["s.csv", graded("t.csv")], **options).review.blank == 0


@pytest.mark.parametrize("command", [judge, score])
def test_a_grader_may_stop_early_but_not_pick_rows(command):
    sample(NEW, n=60, output="s.csv")
    first = [row["id"] for row in rows_in("s.csv")][:40]
    fill("s.csv", human=lambda row: "pass" * (row["id"] in first[1:]))
    assert command(NEW, review="s.csv", sampling="random").review.blank == 21
    fill("s.csv", human=lambda row: "pass" * ("right" in row["reply"]))
    with pytest.raises(InputError, match="graders skipped"):
        command(NEW, review="s.csv", sampling="random")
