"""`evalstats FILE` on made-up files of the shapes that people's own scripts write."""

import json
import shlex

import openpyxl
import pytest
from support import run, write_rows

from evalstats import InputError, score

ITEMS = range(20)


def graded(right, **more):
    return [{"question": f"What is {item} squared?", "correct": item < right, **more} for item in ITEMS]


@pytest.fixture
def saved(tmp_path):
    def save(content, name=None):
        name = name or ("a.jsonl" if isinstance(content, list) else "a.json")
        if name.endswith(".jsonl"):
            write_rows(tmp_path / name, content)
        else:
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    return save


@pytest.fixture
def suggested(tmp_path):
    def suggest(*arguments):
        status, printed, said = run(*arguments, "--json", cwd=tmp_path)
        assert status == 0, said
        return json.loads(printed)["suggestions"]

    return suggest


def headlines(command, folder):
    """Of a command as it is pasted: each system's first headline number."""
    status, printed, said = run(*shlex.split(command)[1:], "--json", cwd=folder)
    assert status == 0, said
    report = json.loads(printed)
    return [system["metrics"][report["headline"][0]]["point_estimate"] for system in report["systems"]]


FIRST = {
    "a grade before grading again": (
        [{"expected": f"Part {i}", "actual": f"Part {i}", "result": "PASS" if i < 17 else "FAIL"} for i in ITEMS],
        "score a.jsonl --score result", [0.85],
    ),
    "bookkeeping and costs": (
        [{"query_id": i, "num_correct": i % 3, "latency_ms": 90 + i, "usage": {"total_tokens": 7},
          "judge_score": 3 + i % 2} for i in ITEMS],
        "score a.jsonl --score judge_score --cost latency_ms --cost usage.total_tokens", [3.5],
    ),
    "a call that went through is no grade": (
        [{"success": True, "status": "success", "metrics": {"coverage": i % 2 / 2}} for i in ITEMS],
        "score a.jsonl --score metrics.coverage", [0.25],
    ),
    "the stated score leads": (
        {"mean_tone": 0.475, "rows": [{"score": 1 + i % 5, "tone": i / 20} for i in ITEMS]},
        "score a.json --score tone --score score", [0.475],
    ),
    "grading again reproduces the stated score": (
        {"accuracy": 75.0, "rows": [{"gold": "abcd"[i % 4], "pred": "abcc"[i % 4], "quality": i % 3} for i in ITEMS]},
        "classify a.json", [0.75],
    ),
    "a column of systems": (
        graded(15, agent="react") + graded(10, agent="plan"), "score a.jsonl --system agent", [0.75, 0.5],
    ),
    "a setting that is no system": (
        [row | {"method": "ab"[i % 2]} for i, row in enumerate(graded(15))], "score a.jsonl", [0.75],
    ),
    "systems on different items": (
        [{"id": i, "model": "ab"[i % 2], "correct": i < 5} for i in ITEMS],
        "score a.jsonl --system model --unpaired", [0.3, 0.2],
    ),
    "two columns of systems": (
        [row for model in "ab" for prompt, right in (("v1", 5), ("v2", 9))
         for row in graded(right, model=model, prompt=prompt)],
        "score a.jsonl --where prompt=v1 --system model", [0.25, 0.25],
    ),
    "a row for each metric": (
        [{"id": i, "metric": name, "score": value} for i in ITEMS for name, value in (("tone", 2), ("facts", 4))],
        "score a.jsonl --where metric=tone", [2],
    ),
    "lists of one shape": (
        {"plain": graded(12), "steps": graded(18, note="")}, "score a.json --rows plain,steps", [0.6, 0.9],
    ),
    "lists under systems": (
        {"gpt-4.1": {"accuracy": 0.6, "rows": graded(12)}, "gpt-4.5": {"accuracy": 0.9, "rows": graded(18)}},
        "score a.json --rows gpt-4.1.rows,gpt-4.5.rows", [0.6, 0.9],
    ),
    "an array of runs": (
        json.dumps([{"model": "x", "rows": graded(12)}, {"model": "y", "rows": graded(18)}]),
        "score a.json --rows '[model=x].rows,[model=y].rows'", [0.6, 0.9],
    ),
    "objects of one shape": (
        [{"left": {"overall": 4 + i % 2}, "other": {"overall": 3}} for i in ITEMS],
        "score a.jsonl --wide left.overall --wide other.overall", [4.5, 3],
    ),
    "a baseline's column": (
        [{"correct": i < 18, "baseline_correct": i < 12} for i in ITEMS],
        "score a.jsonl --wide baseline_correct --wide correct", [0.6, 0.9],
    ),
    "aspects are no systems": (
        [{"tone_score": 1 + i % 2, "style_score": 3 + i % 2} for i in ITEMS],
        "score a.jsonl --score tone_score --score style_score", [1.5],
    ),
    "answers of two systems": (
        [{"gold": "ab"[i % 2], "rag": {"answer": "ab"[i % 2]}, "baseline": {"answer": "a"}} for i in ITEMS],
        "classify a.jsonl --wide baseline.answer --wide rag.answer", [0.5, 1],
    ),
    "a choice of A or B is no preference": (
        [{"answer": "AB"[i % 2], "choice": "ABBB"[i % 4]} for i in ITEMS],
        "classify a.jsonl --gold answer --pred choice", [0.75],
    ),
    "a judge's remark makes gold no human's grade": (
        [{"gold": "ab"[i % 2], "pred": "abbb"[i % 4], "judge_note": "x"} for i in ITEMS], "classify a.jsonl", [0.75],
    ),
    "percentages": ([{"Treffer": f"{50 + i}%"} for i in ITEMS], "score a.jsonl --score Treffer", [0.595]),
    "ticks and crosses": (
        [{"Result": "✅" if i < 15 else "❌"} for i in ITEMS],
        "score a.jsonl --map '✅=pass' --map '❌=fail' --score Result", [0.75],
    ),
    "predicted numbers": (
        [{"actual_price": 10.5 * i, "predicted_price": 10.5 * i + 2} for i in ITEMS],
        "regress a.jsonl --gold actual_price --pred predicted_price", [2],
    ),
    "a score beside the true class": ([{"label": int(i > 9), "score": i / 20} for i in ITEMS], "probs a.jsonl", [1]),
    "long texts": (
        [{"reference": f"Ferry {i} leaves from the north pier at ten.",
          "generated": f"Ferry {i} leaves from the north pier at ten."} for i in ITEMS],
        "text a.jsonl --pred generated", [100],
    ),
    "a grade of nothing comes last": (
        [{"gold": "ab"[i % 2], "pred": "ab"[i % 2], "exact_match": False} for i in ITEMS], "classify a.jsonl", [1],
    ),
    "no better than a constant comes last": (
        [{"gold": int(i > 14), "pred": 0, "prob": i / 50} for i in ITEMS], "probs a.jsonl", [1],
    ),
    "correct holds the right choice": (
        [{"id": i, "correct": i % 4, "predicted": min(i % 4, 2)} for i in ITEMS],
        "classify a.jsonl --gold correct", [0.75],
    ),
    "correct holds verdicts beside choices": (
        [{"id": i, "correct": int(i < 15), "predicted": i % 4} for i in ITEMS], "score a.jsonl", [0.75],
    ),
    "names that a shell would run": (
        [{"-it's $(x) `y` score": i % 5} for i in ITEMS],
        "score a.jsonl --score '-it'\"'\"'s $(x) `y` score'", [2],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("content", "command", "numbers"), FIRST.values(), ids=FIRST)
def test_the_first_command_gives_the_authors_number(saved, suggested, tmp_path, content, command, numbers):
    first = suggested(saved(content))[0]["command"]
    assert first == f"evalstats {command}"
    assert headlines(first, tmp_path) == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("content", "lack"),
    [
        ([{"query_id": i, "attempts": 1 + i % 3, "seconds": i, "answer": "x"} for i in ITEMS], "no gold and no grade"),
        ([{"text": f"t{i}", "label": i % 3, "label_id": i % 3} for i in ITEMS], "no answers and no grade"),
        ([{"model": "a", "f1": 0.5}, {"model": "b", "f1": 0.7}], "only totals"),
        ({"with_rag": {"f1": 0.5}, "without": {"f1": 0.25}}, "only totals"),
    ],
)
def test_it_says_what_is_missing(saved, tmp_path, content, lack):
    status, printed, said = run(saved(content), "--json", cwd=tmp_path)
    assert (status, printed) == (2, "")
    assert lack in said


def test_the_json_for_programs(saved, tmp_path):
    printed = run(saved({"accuracy": 0.85, "rows": graded(17)}), "--json", cwd=tmp_path)[1]
    answer = run("score", "a.json", "--brief", "--json", cwd=tmp_path)[1]
    suggestion = {"command": "evalstats score a.json", "answer": json.loads(answer)["answer"]}
    assert json.loads(printed) == {
        "schema_version": 1,
        "file": "a.json",
        "rows": 20,
        "columns": ["question", "correct"],
        "suggestions": [suggestion | {"head_only": False, "reproduces": "accuracy"}],
    }


def test_a_large_file_is_tried_on_its_head_and_searched_whole_for_systems(saved, suggested, tmp_path):
    rows = [
        {"id": i, "model": name, "passed": i % step > 0} for name, step in (("a", 2), ("b", 4)) for i in range(1200)
    ]
    first = suggested(saved(rows))[0]
    assert first["head_only"]
    assert first["answer"].startswith("In the first rows of each system only: b is better than a")
    assert headlines(first["command"], tmp_path) == [0.5, 0.75]


def test_large_files_in_different_orders_are_still_paired(saved, suggested):
    rows = [{"id": i, "passed": i % 2 > 0} for i in range(2100)]
    files = saved(rows, "old.jsonl"), saved(rows[::-1], "new.jsonl")
    assert suggested(*files)[0]["command"] == "evalstats score old.jsonl new.jsonl"


def test_it_keeps_the_names_of_two_files(saved, suggested):
    files = f"before={saved(graded(12), 'a.jsonl')}", saved(graded(18), "b.jsonl")
    assert suggested(*files)[0]["command"] == "evalstats score before=a.jsonl b.jsonl"


@pytest.mark.parametrize("option", [["--gold-file"], []])
def test_gold_in_another_file(saved, suggested, tmp_path, option):
    answers = saved([{"id": i, "pred": "abbb"[i % 4]} for i in ITEMS])
    gold = saved([{"id": i, "category": "ab"[i % 2]} for i in ITEMS], "g.jsonl")
    first = suggested(answers, *option, gold)[0]["command"]
    assert first == "evalstats classify a.jsonl --gold category --gold-file g.jsonl"
    assert headlines(first, tmp_path) == [0.75]


def test_each_sheet_is_searched(suggested, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["setting", "value"])
    workbook.active.append(["top p", "high"])
    sheet = workbook.create_sheet("My run")
    for row in [["case", "helpfulness"], ["a", 4], ["b", 5]]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    command = "evalstats score a.xlsx --score helpfulness --sheet 'My run'"
    assert suggested("a.xlsx")[0]["command"] == command
    assert suggested("a.xlsx", "--sheet", "My run")[0]["command"] == command


def test_what_is_hidden_is_neither_named_nor_shown(saved, tmp_path):
    secrets = {"api_key": "sk-0123456789abcdefGH", "auth": {"password": 1}, "patient_rating": 3}
    file = saved([row | secrets | {"patient_model": f"Ann{i % 2}"} for i, row in enumerate(graded(12))])
    status, printed, _ = run(file, "--hide", "patient*", cwd=tmp_path)
    assert status == 0
    assert "evalstats score a.jsonl --hide 'patient*'\n" in printed
    assert [word for word in ("sk-", "api_key", "password", "patient_", "Ann") if word in printed] == []


def test_a_pipe_is_refused_and_not_waited_for():
    status, _, said = run("/dev/stdin", stdin=b'{"correct": true}\n')
    assert status == 2
    assert "Save it to a file" in said


def test_an_error_about_rows_ends_in_a_command_with_the_users_gate(saved, tmp_path):
    path = tmp_path / saved({"plain": graded(12), "steps": graded(18)})
    with pytest.raises(InputError) as raised:
        score(path, fail_under=0.5)
    command = str(raised.value).partition("Try: ")[2]
    assert command.endswith("--rows plain,steps --fail-under 0.5")
    assert headlines(command, tmp_path) == [0.6, 0.9]


def test_sample_prints_json(saved, tmp_path):
    file = saved([{"id": i, "judge": "pass"} for i in ITEMS])
    drawn = json.loads(run("sample", file, "--n", 5, "-o", "l.csv", "--json", cwd=tmp_path)[1])
    assert drawn == {
        "schema_version": 1,
        "counts": {"": 5},
        "command": "evalstats judge a.jsonl --gold-file l.csv --sampling random",
        "remarks": ["l.csv: 5 of 20 rows at random.", "Graders see only the ids.", "Hidden from the graders: judge."],
    }


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("golds", "prose", "short"),
    [
        (["yes"] * 10 + ["no"] * 10, "There is no doubt, so I say [{}]", "[{}]"),
        (["yes", "no"] * 10, "There is no doubt, so I say [{}]", "{}"),
        (["cat", "dog"] * 10, "It looks like a {} to me.", "{}"),
        (list(ITEMS), "Adding them up, the answer is {}", "{}"),
    ],
)
def test_the_answer_is_taken_out_of_prose(saved, suggested, tmp_path, golds, prose, short, order):
    old = [{"id": i, "model": "old", "gold": golds[i], "reply": prose.format(golds[i])} for i in ITEMS]
    new = [{"id": i, "model": "new", "gold": golds[i], "reply": short.format(golds[i])} for i in ITEMS]
    first = suggested(saved((old + new)[::order]))[0]["command"]
    assert headlines(first, tmp_path) == [1, 1]


def test_prose_that_cannot_be_read_is_not_scored(saved, tmp_path):
    rows = [{"gold": ["cat", "dog"][i % 2], "reply": "It is some sort of animal."} for i in ITEMS]
    assert "replies are prose" in run(saved(rows), cwd=tmp_path)[2]


@pytest.mark.parametrize("keys", [("predictions", "labels"), ("y_true", "y_pred"), ("ours", "theirs")])
@pytest.mark.parametrize("size", [8, 300])
def test_lists_that_are_columns_are_not_taken_for_attempts(saved, tmp_path, keys, size):
    file = saved({key: [i % 2 for i in range(size)] for key in keys})
    assert "Save an object for each item" in run(file, cwd=tmp_path)[2]


@pytest.mark.parametrize("setting", ["temperature", "top_p", "max_tokens", "reasoning_effort", "num_shots"])
def test_a_setting_is_not_pooled_as_attempts(saved, suggested, setting):
    rows = [
        {"id": i, "model": model, setting: value, "correct": (model == "a") == (value == 0)}
        for i in ITEMS
        for model in "ab"
        for value in (0, 0.7)
    ]
    assert suggested(saved(rows))[0]["command"] == f"evalstats score a.jsonl --where {setting}=0 --system model"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("id,correct,email\n1,1,a\n2,0,b\n", ["--hide", "emial"], "Did you mean email?"),
        ("id,gold,pred,email\n1,a,a,a\n2,b,a,b\n", ["--hide", "emial"], "Did you mean email?"),
        ("id,correct\n1,1\n2,0\n", ["--rows", "zz"], "--rows was given"),
        ("id,score,score\n1,1,2\n2,2,3\n", [], "two columns are named score"),
        ("problem,grade\nx,A\ny,B\nz,C\n", [], "--map"),
    ],
)
def test_the_trials_own_error_is_shown(saved, tmp_path, content, options, cause):
    assert cause in run(saved(content, "a.csv"), *options, cwd=tmp_path)[2]


def test_a_result_beside_gold_is_the_answer(saved, suggested, tmp_path):
    answers = saved([{"id": i, "result": f"[ring(times={min(i, 14)})]"} for i in ITEMS])
    gold = saved([{"id": i, "ground_truth": [{"ring": {"times": [i]}}]} for i in ITEMS], "g.jsonl")
    assert headlines(suggested(answers, "--gold-file", gold)[0]["command"], tmp_path) == [0.75]


def test_gold_in_another_order_is_not_said_to_be_missing(saved, suggested):
    answers = saved([{"id": i, "pred": "ab"[i % 2]} for i in range(2100)])
    gold = saved([{"id": i, "label": "ab"[i % 2]} for i in reversed(range(2100))], "g.jsonl")
    assert "200 of 200" in suggested(answers, "--gold-file", gold)[0]["answer"]
