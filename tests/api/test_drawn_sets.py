"""Sets drawn from logs, and how they are weighed. All data here is made up."""

import random
import shlex
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sheet_support import fill, rows_in, sheet
from suite_support import INTENT, suite
from support import FIXTURES, ROOT, run, write_rows

from evalstats import InputError, classify, judge, sample
from evalstats.dataset.sheets.draws import RANDOM, Draw, weights_of

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

# The common answer is always right, and the rare one never.
LOGS = [{"id": n, "text": f"Where is parcel {n}?", "pred": "a" if n < 180 else "b"} for n in range(200)]


def truth(row):
    return "a" if int(row["id"]) < 180 else "c"


def ids_in(path):
    return [row["id"] for row in rows_in(path)]


def test_logs_get_a_gold_column_and_the_printed_command_scores_it():
    write_rows(Path("logs.jsonl"), LOGS)
    _, printed, _ = run("sample", "logs.jsonl", "--n", 20, "--stratify", "pred", "-o", "s.csv", cwd=".")
    assert list(rows_in("s.csv")[0]) == ["id", "text", "pred", "gold", "drop", "tags", "note", "drawn"]
    fill("s.csv", gold=truth)
    status, printed, _ = run(*shlex.split(printed.splitlines()[-1])[1:], "--fail-under", "0.89", cwd=".")
    assert status == 0
    assert "Scores are weighted by the draw" in " ".join(printed.split())


@pytest.mark.parametrize("option", ["gold_file", "review"])
def test_an_uneven_draw_is_weighed_also_when_it_is_unfinished(option):
    sample(LOGS, n=20, stratify="pred", output="s.csv")
    skipped = ids_in("s.csv")[:3]
    fill("s.csv", gold=lambda row: "" if row["id"] in skipped else truth(row))
    report = classify(LOGS, **{option: "s.csv"})
    assert (report.metrics["accuracy"].point_estimate, report.review.blank) == (approx(0.9), 3)
    assert classify(LOGS, **{option: "s.csv"}, no_detect=True).metrics["accuracy"].point_estimate < 0.7


def test_the_weights_hold_for_another_system_that_answers_only_the_set():
    sample(LOGS, n=20, stratify="pred", output="s.csv")
    fill("s.csv", gold=truth)
    answers = [{"id": item, "pred": "c"} for item in ids_in("s.csv")]
    assert classify(answers, gold_file="s.csv").metrics["accuracy"].point_estimate == approx(0.1)


def test_dropped_rows_take_their_share_of_the_traffic_with_them():
    sample(LOGS, n=20, stratify="pred", output="s.csv")
    junk = [item for item in ids_in("s.csv") if int(item) < 180][:5]
    fill("s.csv", gold=lambda row: "" if row["id"] in junk else truth(row), drop=lambda row: "x" * (row["id"] in junk))
    assert classify(LOGS, gold_file="s.csv").metrics["accuracy"].point_estimate == approx(90 / 110)


def test_a_second_sheet_adds_to_the_first():
    sample(LOGS, n=30, stratify="pred", output="s.csv")
    drawn = sample(LOGS, n=30, stratify="pred", except_=fill("s.csv", gold=truth), output="t.csv")
    assert drawn.counts == {"a": 25, "b": 5}
    assert drawn.command.endswith("--review s.csv --review t.csv")
    accuracy = classify(LOGS, review=["s.csv", fill("t.csv", gold=truth)]).metrics["accuracy"]
    assert (accuracy.point_estimate, accuracy.n) == (approx(0.9), 60)


def test_a_blank_row_is_not_done_unless_nobody_has_started():
    sample(LOGS, n=10, output="s.csv")
    first = ids_in("s.csv")
    sample(LOGS, n=10, except_="s.csv", output="t.csv")
    assert set(first).isdisjoint(ids_in("t.csv"))
    fill("s.csv", gold=lambda row: "a" * (row["id"] != first[0]))
    sample(LOGS, n=10, except_="s.csv", output="t.csv")
    assert set(first) & set(ids_in("t.csv")) == {first[0]}


@pytest.mark.parametrize("name", ["text", "user_message"])
def test_an_input_is_drawn_once_and_not_again_from_other_logs(name):
    logs = [{"id": n, name: f"Parcel {n % 5}?" if n % 2 else f"parcel  {n % 5}?", "pred": "a"} for n in range(40)]
    sample(logs, n=3, output="s.csv")
    sample([row | {"id": row["id"] + 100} for row in logs], except_="s.csv", output="t.csv")
    texts = [row[name][-2] for path in ("s.csv", "t.csv") for row in rows_in(path)]
    assert sorted(texts) == list("01234")


def test_a_popular_input_counts_as_often_as_it_occurs():
    logs = [{"id": n, "text": "Hours?" if n < 90 else f"Parcel {n}?", "pred": "a"} for n in range(100)]
    sample(logs, output="s.csv")
    fill("s.csv", gold=lambda row: "a" if row["text"] == "Hours?" else "b")
    accuracy = classify(logs, gold_file="s.csv").metrics["accuracy"]
    assert (accuracy.point_estimate, accuracy.n) == (approx(0.9), 11)


def test_weights_of_repeated_inputs_give_the_traffics_rate_on_average():
    rng, estimates = np.random.default_rng(0), []
    repeats = np.maximum(1, 300 // np.arange(1, 401))
    is_right, inputs = repeats > 3, np.repeat(np.arange(400), repeats)
    for _ in range(300):
        drawn = list(dict.fromkeys(rng.permutation(inputs).tolist()))[:40]
        weights = weights_of([Draw(RANDOM, repeats=int(repeats[place])) for place in drawn], len(inputs))
        estimates.append(np.average(is_right[drawn], weights=weights))
    assert np.mean(estimates) == approx(np.average(is_right, weights=repeats), abs=0.015)


def test_a_drawn_sheet_over_a_file_with_gold_only_corrects_it():
    rows = [row | {"gold": "a"} for row in LOGS]
    sample(rows, n=20, stratify="pred", output="s.csv")
    assert rows_in("s.csv")[0]["gold (in the file)"] == "a"
    report = classify(rows, review=fill("s.csv", gold=lambda row: row["pred"]))
    assert (report.metrics["accuracy"].count, report.metrics["accuracy"].n) == (190, 200)


def test_draws_that_cannot_be_weighed_together_are_refused():
    sample(LOGS, n=10, stratify="pred", output="s.csv")
    sample(LOGS, n=20, except_="s.csv", output="t.csv")
    picked = sheet(f"id,gold\n{ids_in('t.csv')[0]},a\n")
    for other in (fill("t.csv", gold=truth), picked):
        with pytest.raises(InputError, match="can't be weighed together"):
            classify(LOGS, review=[fill("s.csv", gold=truth), other])
    sample(LOGS, n=5, where="pred=b", except_=["s.csv", "t.csv"], output="u.csv")
    with pytest.raises(InputError, match="can't be weighed together"):
        classify(LOGS, review=["t.csv", fill("u.csv", gold=truth)])
    with pytest.raises(InputError, match="no row of this one's group"):
        classify(LOGS, gold_file=fill("s.csv", gold=lambda row: "a" * (row["pred"] == "a")))


def test_a_row_that_was_sorted_away_from_its_id_is_refused():
    sample(LOGS, n=20, output="s.csv")
    other = rows_in("s.csv")[1]["drawn"]
    with pytest.raises(InputError, match="line 2: the cell under drawn"):
        classify(LOGS, gold_file=fill("s.csv", gold=truth, drawn=lambda _: other))


@pytest.mark.parametrize("key", ["gold-file", "review"])
def test_a_weighed_set_is_held_to_its_baseline(key):
    sample(LOGS, n=40, stratify="pred", output="s.csv")
    evals = {"intent": INTENT | {key: fill("s.csv", gold=truth)}}
    assert suite(LOGS, evals, save="base").passed
    report = suite([row | {"pred": "c"} for row in LOGS], evals, baseline="base")
    difference = report.evals["intent"].comparisons[0].metrics["accuracy"]
    assert (difference.first, difference.second, report.passed) == (approx(0.9), approx(0.1), False)


def test_a_judge_is_weighed_too():
    rows = [{"id": n, "reply": f"r{n}", "topic": "xy"[n >= 180], "judge": "pass"} for n in range(200)]
    sample(rows, n=20, stratify="topic", output="s.csv")
    fill("s.csv", human=lambda row: row["topic"] == "x")
    assert judge(rows, gold_file="s.csv").metrics["agreement"].point_estimate == approx(0.9)
    with pytest.raises(InputError, match="drawn by topic, which is not --sampling random"):
        judge(rows, gold_file="s.csv", sampling="random")


@pytest.mark.parametrize("has_judge", [True, False])
def test_graders_see_nothing_that_a_judge_or_scorer_wrote(has_judge):
    written = {"score": 0.731, "feedback": "SWAYED", "faithfulness": 0.731, "context_recall": 0.731, "is_ok": True}
    written |= {"result": "SWAYED", "evalNotes": "It SWAYED me", "meta": {"lang": "fr", "toxic": 0.731}}
    seen = {"question": "Why?", "context": "Some text.", "expected": 7, "answer": 42, "topic": "billing"}
    written |= {"judge": "pass"} if has_judge else {}
    sample([{"id": n, **seen, **written} for n in range(3)], output="s.csv")
    row = rows_in("s.csv")[0]
    assert list(row)[:-5] == (["id", *seen][:-1] if has_judge else ["id", *seen, "meta"])
    assert has_judge or row["meta"] == '{"lang": "fr"}'


def test_without_a_judge_a_score_inside_the_reply_is_the_models_own():
    sample([{"id": 1, "output": {"score": 4, "reason": "Short."}}], output="s.csv")
    assert rows_in("s.csv")[0]["output"] == '{"score": 4, "reason": "Short."}'


def test_nothing_in_a_sheet_follows_the_judges_verdict():
    rng = random.Random(0)
    rows = [{"id": n, "reply": "Hello there.", "judge": rng.random() < 0.9} for n in range(400)]
    sample(rows, n=60, stratify="judge", output="s.csv")
    drawn = rows_in("s.csv")
    verdicts = [rows[int(row["id"])]["judge"] for row in drawn]
    assert len({row["drawn"] for row in drawn}) == 60
    assert 10 <= sum(verdicts[:30]) <= 20
    assert 15 < sum(one != other for one, other in pairwise(verdicts)) < 45


@pytest.mark.parametrize("option", ["gold_file", "review"])
def test_stored_sheets_open(option):
    stored = ROOT / "tests/stored/v1-sheets"
    report = classify(stored / "logs.jsonl", **{option: stored / "gold.csv"})
    assert report.metrics["accuracy"].point_estimate == approx(16 / 20)
    assert report.review.tags == {"odd": {"logs": 4}}
    graded = judge(stored / "judged.jsonl", human="human", **{option: stored / "before-versions.csv"})
    assert graded.metrics["agreement"].n == 6


def test_a_later_draw_says_how_large_the_groups_now_are():
    sample(LOGS[90:], n=10, stratify="pred", output="s.csv")
    sample(LOGS, n=10, stratify="pred", except_="s.csv", output="t.csv")
    report = classify(LOGS, review=[fill(name, gold=truth) for name in ("s.csv", "t.csv")])
    assert report.metrics["accuracy"].point_estimate == approx(0.9)


def test_the_files_own_weights_count_too():
    logs = [row | {"users": 9 if row["pred"] == "b" else 1} for row in LOGS]
    sample(logs, n=20, stratify="pred", output="s.csv")
    report = classify(logs, gold_file=fill("s.csv", gold=truth), weight="users")
    assert report.metrics["accuracy"].point_estimate == approx(0.5)


def test_labels_are_no_corrections():
    sample(LOGS, n=20, stratify="pred", output="s.csv")
    junk = next(item for item in ids_in("s.csv") if int(item) < 180)
    review = classify(LOGS, review=fill("s.csv", gold=truth, drop=lambda row: "x" * (row["id"] == junk))).review
    assert (review.corrected, review.labelled) == (0, 19)
    assert review.without["data"]["accuracy"].point_estimate == approx(0.9)


def test_a_sheet_that_is_scored_by_itself_is_weighed():
    sample(LOGS, n=20, stratify="pred", output="s.csv")
    assert classify(fill("s.csv", gold=truth)).metrics["accuracy"].point_estimate == approx(0.9)


@pytest.mark.parametrize("log", ["inspect", "promptfoo"])
def test_of_a_harness_log_graders_see_the_input_and_the_answer(log):
    path = min((FIXTURES / "harnesses" / log).glob("*.json"))
    sample(path, judge="score", where="epoch=1" if log == "inspect" else (), output="s.csv")
    assert set(list(rows_in("s.csv")[0])[:-5]) - {"gold (in the file)"} == {"id", "input", "pred"}
