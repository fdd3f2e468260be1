"""Shapes that people's own scripts write, on made-up data."""

import json

import pytest
from support import points, run, write_rows

from evalstats import InputError, classify, score, structured, text
from evalstats.dataset.naming import named_arguments

GOLD = "id,vendor,total,zip\n1,Acme,12.50,007\n2,Bolt,90,120\n3,Cog,,130\n"
ANSWERS = [
    {"id": 3, "vendor": "Cog", "total": None, "zip": 130, "seconds": 2},
    {"id": 2, "vendor": "Nut", "total": 90, "zip": 120, "seconds": 4},
    {"id": 1, "vendor": "Acme", "total": 12.5, "zip": 7, "seconds": 3},
]


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "g.csv").write_text(GOLD)
    return tmp_path / "g.csv"


def fields(report, system=0):
    return {name[6:-1]: value for name, value in points(report, system).items() if name.startswith("field[")}


def test_shared_columns_are_fields(gold):
    report = structured(ANSWERS, gold_file=gold)
    assert fields(report) == pytest.approx({"vendor": 2 / 3, "total": 1, "zip": 2 / 3})
    assert sorted(row["id"] for row in report.mistakes()) == ["1", "2"]


def test_a_field_that_one_system_lacks_is_wrong_there(gold):
    without = [{name: cell for name, cell in row.items() if name != "zip"} for row in ANSWERS]
    assert fields(structured(ANSWERS, without, gold_file=gold), system=1)["zip"] == 0


def test_a_slice_of_a_field_goes_by_gold(gold):
    slices = structured(ANSWERS, gold_file=gold, by="vendor").systems[0].slices
    assert {name: own["exact_match"].count for name, own in slices.items()} == {"Acme": 0, "Bolt": 0, "Cog": 1}


def test_hidden_columns_and_credentials_are_no_fields():
    rows = [{"id": 1, "total": 3, "email": "a@example.com", "api_key": "abc"}]
    assert fields(structured(rows, gold_file=rows, hide="email")) == {"total": 1}


def test_records_need_a_key():
    rows = [{"file": "a.jpg", "total": 3}]
    with pytest.raises(InputError, match="Name the key with --id"):
        structured(rows, gold_file=rows)
    assert fields(structured(rows, gold_file=rows, id="file")) == {"total": 1}


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"labels": "a", "predictions": "a"}, ("labels", "predictions")),
        ({"labels": "a", "answer": "a"}, ("labels", "answer")),
        ({"label": "a", "labels": "a, b", "pred": "a", "outputs": "b"}, ("label", "pred")),
        ({"answer": "a", "labels": "a, b", "pred": "a"}, ("answer", "pred")),
    ],
)
def test_a_plural_is_the_last_choice(row, columns):
    found = classify([row]).settings["columns"]
    assert (found["gold"], found["pred"]) == columns


def folder_of(path, texts):
    path.mkdir()
    for name, content in texts.items():
        (path / f"{name}.txt").write_text(content)
    return path


@pytest.mark.parametrize(
    ("answer", "reference"), [("{}_output", "{}_reference"), ("{}.gpt-4", "{}"), ("pred_{}", "gt_{}"), ("{}_a", "{}_a")]
)
def test_folders_pair_without_what_all_their_names_have(tmp_path, answer, reference):
    texts = {"001": "the night ferry", "002": "a red kettle", "003": "two left shoes"}
    gold = folder_of(tmp_path / "gold", {reference.format(item): own for item, own in texts.items()})
    answers = folder_of(tmp_path / "answers", {answer.format(item): texts[item] for item in ("002", "003")})
    report = text(answers, gold_file=gold, invalid="skip")
    assert (points(report)["chrf"], report.systems[0].rows.missing) == (100, 1)


def test_folders_of_other_items_do_not_pair(tmp_path):
    first, second = (folder_of(tmp_path / name, {f"{name}_1": "x", f"{name}_2": "y"}) for name in ("train", "test"))
    with pytest.raises(InputError, match="none of its ids"):
        text(first, gold_file=second)


def test_a_name_before_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    for name in ("a.csv", "b.csv", "x=a.csv"):
        (tmp_path / name).touch()
    assert named_arguments(["org/lr=0.1=a.csv", "b.csv"]) == {"org/lr=0.1": "a.csv", "b": "b.csv"}
    assert named_arguments(["x=a.csv"]) == {"x=a": "x=a.csv"}
    assert named_arguments(["runs/lr=a.csv"]) == {"lr=a": "runs/lr=a.csv"}
    assert list(named_arguments(["/dev/fd/63", "/dev/fd/62"])) == ["system 1", "system 2"]
    with pytest.raises(InputError, match="the same name"):
        named_arguments(["b=a.csv", "b.csv"])


def test_a_named_file_is_never_written_over(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [{"passed": False}])
    status = run("score", "old=a.jsonl", "--mistakes", "a.jsonl", cwd=tmp_path)[0]
    assert (status, json.loads(path.read_text())) == (2, {"passed": False})


def test_lists_are_systems_in_the_order_given(tmp_path):
    lists = {name: [{"id": i, "passed": i < right} for i in range(20)] for name, right in (("a", 20), ("b", 5))}
    (path := tmp_path / "a.json").write_text(json.dumps({"runs": lists, "x,y": lists["a"]}))
    assert not score(path, rows="runs.a,runs.b", no_regression=True).passed
    assert score(path, rows="runs.b,runs.a", no_regression=True).passed
    assert [system.name for system in score(path, rows="runs.b,runs.a").systems] == ["b", "a"]
    assert points(score(path, rows="x,y"))["pass_rate"] == 1
    with pytest.raises(InputError, match=r"no list of rows at runs\.c"):
        score(path, rows="runs.a,runs.c")
