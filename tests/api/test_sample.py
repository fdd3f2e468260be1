"""Rows drawn for grading, and their way back through a spreadsheet."""

import csv
import json
import re
import shlex
from datetime import date

import openpyxl
import pytest
from pytest import approx
from support import run, write_rows

from evalstats import InputError, judge, sample

ODD_IDS = ["007", "7", "12345678901234567890", "12345678901234567891", "1-2", "MARCH1", "2024-03-01", "1e5", "=1+1"]
ODD_IDS += ["-3", "+4", "@a", "'007", "TRUE", "1.10", "1,5", "é 1", "50%"]
ROWS = [{"id": n, "text": f"t{n}", "judge": "Fail." if n % 10 == 0 else "PASS", "judge_why": "…"} for n in range(50)]


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def as_a_spreadsheet_takes(text):
    assert not text.startswith(("=", "@", "+")), "a formula would run"
    if re.fullmatch(r"[-+]?[0-9.]+(e[0-9]+)?", text):
        return json.loads(f"{float(text):.15g}")
    return date(2024, 3, 1) if re.fullmatch(r"[0-9]+(-[0-9]+)+|MARCH1", text) else text.removeprefix("'")


def test_the_round_trip(tmp_path):
    verdicts = {key: ["pass", "fail"][place % 2] for place, key in enumerate(ODD_IDS)}
    write_rows(tmp_path / "v.jsonl", [{"id": key, "reply": f"={it}", "judge": it} for key, it in verdicts.items()])
    status, printed, _ = run("sample", "v.jsonl", "--n", 18, "--stratify", "judge", "-o", "s.csv", cwd=tmp_path)
    command = shlex.split(printed.splitlines()[-1])
    assert (status, command[-2:]) == (0, ["--sampling", "by-judge"])
    rows = [[as_a_spreadsheet_takes(it["id"]), it["reply"], it["reply"][2:]] for it in read(tmp_path / "s.csv")]
    book = openpyxl.Workbook()
    for row in [["id", "reply", "human"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "s.xlsx")
    assert judge(tmp_path / "v.jsonl", gold_file=tmp_path / "s.xlsx", resamples=20).metrics["agreement"].count == 18
    with open(tmp_path / "s.csv", "w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["id", "reply", "human"], *rows])
    found = json.loads(run(*command[1:], "--json", cwd=tmp_path)[1])["systems"][0]["metrics"]
    assert found["corrected_pass_rate"]["point_estimate"] == approx(0.5)


def test_strata_are_equal_as_far_as_they_can_be_and_the_judge_is_hidden(tmp_path):
    path = tmp_path / "s.csv"
    assert sample(ROWS, n=8, stratify="judge", output=path).counts == {"fail": 4, "pass": 4}
    assert sample(ROWS, n=20, stratify="judge", output=path).counts == {"fail": 5, "pass": 15}
    rows = read(path)
    assert list(rows[0]) == ["id", "text", "human", "drop", "tags", "note", "drawn"]
    assert len({row["id"] for row in rows}) == 20
    assert all(row["text"] == f"t{row['id']}" and not row["human"] for row in rows)
    sample(ROWS, show="text", show_judge=True, output=tmp_path / "t.csv")
    assert list(read(tmp_path / "t.csv")[0])[:4] == ["id", "text", "judge", "human"]


def test_the_seed_decides_the_draw(tmp_path):
    def drawn(seed):
        sample(ROWS, n=10, seed=seed, output=tmp_path / "s.csv")
        return read(tmp_path / "s.csv")

    assert drawn(1) == drawn(1) != drawn(2)


@pytest.mark.parametrize(
    ("grade", "options", "ending"),
    [
        (lambda n: n % 2, {}, "--sampling random"),
        (lambda n: n % 5, {}, "--as number --sampling random"),
        (lambda n: n % 5, {"stratify": "judge"}, "s.csv --as number"),
        (lambda n: n % 2, {"stratify": "topic"}, "s.csv --by topic"),
        (lambda n: "abc"[n % 3], {"where": "topic=1"}, "s.csv --where topic=1"),
        (lambda n: f"So: {n % 2}", {"extract": "[01]"}, "--sampling random --extract '[01]'"),
    ],
)
def test_the_command_claims_only_a_sampling_that_holds(tmp_path, grade, options, ending):
    rows = [{"id": n, "topic": n % 3, "judge": grade(n)} for n in range(30)]
    assert sample(rows, n=10, output=tmp_path / "s.csv", **options).command.endswith(ending)


@pytest.mark.parametrize("text", ["id,text,human\n1,t1,pass\n", "id,text,human,ann\n1,t1,,pass\n", "id;human\n1;no\n"])
def test_grades_are_never_overwritten(tmp_path, text):
    (path := tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match="may hold grades"):
        sample(ROWS, output=path)
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"judge": 1}], {}, "no id column"),
        ([{"id": 1, "judge": None}], {}, "no row has a grade"),
        (ROWS, {"n": 0}, "--n is 0"),
        (ROWS, {"n": 5, "stratify": "text"}, "50 values"),
        (ROWS, {"output": "s.json"}, "CSV"),
    ],
)
def test_refusals(tmp_path, rows, options, message):
    with pytest.raises(InputError, match=message):
        sample(rows, **{"output": tmp_path / "s.csv", **options})


@pytest.mark.parametrize("header", ["ï»¿id", "item"])
def test_drawn_rows_are_never_joined_by_position(tmp_path, header):
    rows = [{"id": key, "judge": ["pass", "fail"][place % 2]} for place, key in enumerate(ODD_IDS)]
    verdicts = {f"[id]{row['id']}": row["judge"] for row in rows}
    book = openpyxl.Workbook()
    for row in [[header, "human"], *reversed(verdicts.items())]:
        book.active.append(row)
    book.save(tmp_path / "s.xlsx")
    if header == "item":
        with pytest.raises(InputError, match="drawn by evalstats sample"):
            judge(rows, gold_file=tmp_path / "s.xlsx")
    else:
        assert judge(rows, gold_file=tmp_path / "s.xlsx").metrics["agreement"].count == len(rows)
