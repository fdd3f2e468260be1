"""Keyed objects, wide columns, folders and shared keys. All data here is made up."""

import json
import pickle
import shlex
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import FIXTURES, KINDS, checks, codes, note, pairs, points, rows_of, run, scored, write_rows

from evalstats import InputError, classify, judge, score, sets, structured

HARNESSES = FIXTURES / "harnesses"


@pytest.fixture
def saved(tmp_path):
    def save(name, value):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".jsonl"):
            return write_rows(path, value)
        path.write_text(value if isinstance(value, str) else json.dumps(value))
        return path

    return save


def samples(task, scores, metric="acc"):
    fixed = {"target": "a", "arguments": [], "resps": [], "filtered_resps": ["a"], "metrics": [metric]}
    return [{"doc_id": i, "doc": {"q": f"{task}{i}"}, **fixed, metric: value} for i, value in enumerate(scores)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_shape_gives_the_numbers_of_plain_rows(kind, saved):
    rows = rows_of(kind)
    keyed = {row["id"]: {key: cell for key, cell in row.items() if key != "id"} for row in rows}
    split = {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}
    saved("run/a.jsonl", rows[:9])
    expected = pytest.approx(points(scored(kind, rows)))
    for path in saved("keyed.json", keyed), saved("split.json", split), saved("run/b.json", rows[9:]).parent:
        assert points(scored(kind, path)) == expected
    assert points(scored(kind, saved("inner.json", {"n": 3, "items": keyed}), rows="items")) == expected


def test_bare_values(saved):
    gold = saved("g.json", {"q1": "a", "q2": "b", "q3": "c"})
    assert points(classify(saved("p.json", {"q2": "b", "q1": "a"}), gold_file=gold))["accuracy"] == pytest.approx(2 / 3)
    attempts = saved("p.json", {"q1": ["a", "b"], "q2": ["b"], "q3": []})
    assert points(classify(attempts, gold_file=gold))["accuracy"] == pytest.approx(0.5)
    assert points(score(saved("s.json", {"a": [True, False, False, False], "b": [True]})))["pass_rate"] == 0.625
    gold = saved("g.json", {"q1": {"n": 1}, "q2": {"n": 2}})
    assert len(list(structured(saved("p.json", {"q2": {"n": 2}, "q1": {"n": 5}}), gold_file=gold).mistakes())) == 1
    gold = saved("g.json", {"q1": [1, 2], "q2": [3]})
    assert [it["id"] for it in sets(saved("p.json", {"q1": [2, 1], "q2": [4]}), gold_file=gold).mistakes()] == ["q2"]


def test_lists_of_rows_are_attempts_only_when_said(saved):
    path = saved("a.json", {"dev": [{"score": 1}, {"score": 0}], "test": [{"score": 1}]})
    with pytest.raises(InputError, match="--repeats"):
        score(path)
    assert points(score(path, repeats=True))["pass_rate"] == 0.75


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "b": 0, "a": 0}', '"a" is a key more than once'),
        ('{"columns": ["score"], "data": [[1], [1, 0]]}', "row 2: the row is not a list of 1 cell"),
        ('{"a": {"x": 1}, "b": {"x": 2}}', "The columns are: id, x"),
    ],
)
def test_bad_shapes(text, message, saved):
    with pytest.raises(InputError, match=message):
        score(saved("a.json", text))


def test_wide_columns_are_old_and_new_in_the_order_of_the_file(saved):
    path = saved("a.csv", "gold,old,new,n\na,a,b,30\nb,b,b,10\n")
    report = classify(path, wide="*", count="n", require="diff.accuracy>=0")
    assert [system.name for system in report.systems] == ["old", "new"]
    assert report.comparisons[0].metrics["accuracy"].point_estimate == -0.75
    assert not report.passed
    assert "paired_by_position" not in codes(report)
    assert classify(path, wide=["new", "old"], count="n", require="diff.accuracy>=0").passed
    assert [(it["line"], it["pred"]) for it in report.mistakes()] == [(2, "b")]


def test_wide_with_gold_by_position_and_for_judges():
    rows = [{"by": {"x": "pass", "y": "fail"}}, {"by": {"x": "fail", "y": "fail"}}]
    report = judge(rows, wide="by.*", gold_file=[{"human": "pass"}, {"human": "fail"}])
    assert [(it["line"], it["pred"], it["change"]) for it in report.mistakes()] == [(1, "fail", "broke")]
    for options in {"pred": "gold"}, {"system": "gold"}, {"wide": "absent"}:
        with pytest.raises(InputError, match="--wide"):
            classify(pairs("a", "a"), **{"wide": "pred", **options})


def test_folders_of_different_days_pair(saved, tmp_path):
    for name, day, law in ("v1.0", "01", [1, 0, 0, 0]), ("v1.1", "02", [1, 1, 1, 0]):
        saved(f"{name}/m/results_2026-01-{day}T00-00-00.json", {"results": {}})
        saved(f"{name}/m/samples_art_2026-01-{day}T00-00-00.jsonl", samples("art", [1, 1]))
        saved(f"{name}/m/samples_law_2026-01-{day}T00-00-00.jsonl", samples("law", law, "exact_match"))
        saved(f"plain-{name}/a_2026-01-{day}.jsonl", checks([1, 1]))
        saved(f"plain-{name}/b_2026-01-{day}.jsonl", checks(law))
    for prefix, column in ("plain-", "file"), ("", "task"):
        report = score(tmp_path / f"{prefix}v1.0", tmp_path / f"{prefix}v1.1", average_over=column)
        assert [system.name for system in report.systems] == [f"{prefix}v1.0", f"{prefix}v1.1"]
        assert report.comparisons[0].metrics["pass_rate"].point_estimate == pytest.approx(0.25)
    assert "results_2026" in note(report, "files_passed_over")
    saved("v1.0/samples_art_2026-01-09T00-00-00.jsonl", samples("art", [0, 0]))
    with pytest.raises(InputError, match="both runs of art"):
        score(tmp_path / "v1.0")


def test_several_scores_in_a_folder_are_never_pooled(saved):
    folder = saved("run/samples_art_2026-01-01T00-00-00.jsonl", samples("art", [1, 1, 1])).parent
    shutil.copy(HARNESSES / "lm-eval/samples_choice.jsonl", folder / "samples_choice_2026-01-01T00-00-00.jsonl")
    with pytest.raises(InputError, match="--where metric"):
        score(folder)
    assert points(score(folder, where="metric=acc"))["pass_rate"] == 5 / 8


def test_a_folder_names_the_file_and_its_own_line(saved, tmp_path):
    saved("run/a.jsonl", pairs("a b", "a a"))
    path = saved("run/b.csv", "gold,pred\na,b\nb,\n")
    report = classify(path.parent)
    found = [(it["file"][-5:], it["line"]) for it in report.mistakes()]
    assert found == [("jsonl", 2), ("b.csv", 2), ("b.csv", 3)]
    assert f"line 3 of {path}" in note(report, "missing_answers")
    assert pickle.loads(pickle.dumps(report)).to_dict() == json.loads(json.dumps(report.to_dict()))
    with pytest.raises(InputError, match=r"b\.csv, line 3: the answer is missing"):
        classify(path.parent, invalid="error")
    with pytest.raises(InputError, match="would be overwritten"):
        classify(path.parent, output=path)
    with pytest.raises(InputError, match="next run"):
        classify(path.parent, mistakes=tmp_path / "run/wrong.jsonl")
    path.write_text("label,pred\na,b\n")
    with pytest.raises(InputError, match=r"b\.csv: the file changed"):
        list(report.mistakes())
    with pytest.raises(InputError, match=r"b\.csv: there is no column gold"):
        classify(path.parent)


def test_shards_join_gold_by_id(saved):
    saved("run/1.jsonl", [{"id": 2, "pred": "b"}])
    saved("run/config.json", {"model": "m", "seed": 1})
    folder = saved("run/2.jsonl", [{"id": 1, "pred": "a"}]).parent
    report = classify(folder, gold_file=saved("run/gold.csv", "id,gold\n1,a\n2,b\n"))
    assert points(report)["accuracy"] == 1
    assert "config.json, gold.csv" in note(report, "files_passed_over")


@pytest.mark.parametrize(("ours", "theirs"), [("recordId", "recordId"), ("key", "id"), ("question", "question")])
def test_a_shared_key_joins(ours, theirs):
    gold = [{theirs: f"r{label}", "gold": label} for label in "abc"]
    report = classify([{ours: f"r{label}", "pred": label} for label in "cab"], gold_file=gold)
    assert points(report)["accuracy"] == 1
    assert ours in note(report, "joined_by_key")


def test_runs_whose_ids_dont_meet_pair_by_a_key():
    old = [{"id": f"old{i}", "key": f"k{i}", "score": i % 2} for i in range(6)]
    report = score(old, [row | {"id": f"new{i}"} for i, row in enumerate(old[::-1])])
    assert "joined_by_key" in codes(report)
    assert not list(report.mistakes())


def test_answers_and_measurements_are_no_keys():
    old = [{"gold": "a", "pred": pred, "ms": ms, "raw": pred * ms} for pred, ms in zip("abc", (1, 2, 3), strict=True)]
    new = [{"gold": "a", "pred": pred, "ms": ms, "raw": pred * ms} for pred, ms in zip("cba", (3, 1, 2), strict=True)]
    assert "paired_by_position" in codes(classify(old, new))


def test_different_items_are_not_paired(saved):
    for names in ("a.jsonl", "b.jsonl"), [f"samples_{task}_2026-01-01T00-00-00.jsonl" for task in ("art", "law")]:
        paths = saved(names[0], samples("art", [0, 0])), saved(names[1], samples("law", [1, 1]))
        with pytest.raises(InputError, match="--unpaired"):
            score(*paths)
        assert score(*paths, id="id").comparisons
        assert score(*paths, unpaired=True).comparisons
    path = HARNESSES / "inspect/quiz.json"
    log = json.loads(path.read_text())
    log["samples"][0]["input"] = "Reworded."
    with pytest.raises(InputError, match=r"on 1 item.*--item-input none"):
        score(path, saved("new.json", log))
    assert score(path, saved("new.json", log), item_input="none").comparisons[0].is_unchanged


def test_the_error_gives_a_command_that_works(saved):
    path = saved("a b.jsonl", [{"item": {"label": "a"}, "choices": [{"message": {"content": "a"}}]}] * 2)
    with pytest.raises(InputError, match=r"item\.label, choices\.0\.message\.content") as raised:
        classify(path)
    assert run(*shlex.split(str(raised.value).partition("Try: evalstats ")[2]))[0] == 0
    with pytest.raises(InputError, match="columns fit another command: evalstats score"):
        classify(checks([1]))
    with pytest.raises(InputError, match="columns fit another command: evalstats classify"):
        score(pairs("a", "a"))


def test_a_cell_past_the_limit_has_its_line(saved):
    path = saved("a.jsonl", [{"score": "[1]"}, {"score": str(["a"] * 120_000)}])
    for column in "score", "score.0":
        with pytest.raises(InputError, match=r"a\.jsonl, line 2"):
            score(path, score=column)


def test_a_selector_is_shown_as_it_is_typed():
    report = score([{"m": [{"name": "tone", "score": 1}]}], score="m[name=tone].score")
    assert report.settings["columns"]["score"] == "m[name=tone].score"


def test_narrow_floats_and_null_fields(tmp_path):
    columns = {"gold": [0.7], "pred": np.array([0.7], np.float32)}
    for frame in pd.DataFrame(columns), pl.DataFrame(columns), pd.DataFrame(columns).convert_dtypes():
        assert points(classify(frame))["accuracy"] == 1
    rows = [{"a": 1, "b": None}, {"a": 2, "b": 3}]
    pl.DataFrame({"gold": [json.dumps(rows)], "pred": [rows]}).write_parquet(tmp_path / "a.parquet")
    assert not list(sets(tmp_path / "a.parquet").mistakes())


def test_settings_are_no_bare_answers(saved):
    saved("run/run_config.json", {"temperature": 0.2, "seed": 42})
    saved("run/b.json", {"q3": 0.5, "q4": 0.5})
    report = score(saved("run/a.json", {"q1": 0.25, "q2": 0.75}).parent)
    assert points(report)["mean"] == 0.5
    assert "run_config.json" in note(report, "files_passed_over")


def test_an_item_that_failed_is_no_file_of_settings(saved):
    saved("run/config.json", {"id": "run 7", "model": "m"})
    saved("run/model.json", {"name": "m"})
    folder = saved("run/1.json", {"id": 1, "score": 1}).parent
    assert points(score(folder))["pass_rate"] == 1
    saved("run/2.json", {"id": 2, "error": "timeout"})
    with pytest.raises(InputError, match=r"2\.json: there is no column score"):
        score(folder)


def test_items_keyed_inside_one_object_point_to_rows(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(
        json.dumps({"verdicts": {f"q{item}": [True, False] for item in range(30)}, "pass_at_1": 0.5, "id": 1})
    )
    with pytest.raises(InputError, match=r"Try: evalstats score \S+ --rows verdicts$"):
        score(path)
    assert score(path, rows="verdicts").metrics["pass_rate"].n == 30
