"""A plain run opens its input at most three times."""

import gzip
import json
import sys

import pandas as pd
import pytest
from support import write_rows

import evalstats
from evalstats.base import decoding
from evalstats.inputs import source

CALL = json.dumps([{"name": "find", "arguments": {"city": "Oslo"}}])
CELLS = {
    "labels": ("classify", "bug", "bug"),
    "labels with spaces": ("classify", "feature request", "feature request"),
    "letters in prose": ("classify", "B", "The answer is B."),
    "answers": ("answers", "Paris", "paris"),
    "numbers in prose": ("answers", "12", "So it is 12."),
    "text": ("text", "the cat sat", "a cat sat"),
    "tools": ("tools", CALL, CALL),
    "regress": ("regress", 1.5, 2.5),
    "score": ("score", "", ""),
}
WRITERS = {
    "jsonl": write_rows,
    "json": lambda path, rows: path.write_text(json.dumps(rows)),
    "csv": lambda path, rows: pd.DataFrame(rows).to_csv(path, index=False),
    "gz": lambda path, rows: path.write_bytes(gzip.compress(pd.DataFrame(rows).to_csv(index=False).encode(), 0)),
    "parquet": lambda path, rows: pd.DataFrame(rows).to_parquet(path),
    "xlsx": lambda path, rows: pd.DataFrame(rows).to_excel(path, index=False),
}
# An audit hook sees every way of opening a file, and can't be removed.
OPENS = {}


def count_open(event, arguments):
    if event == "open" and str(arguments[0]) in OPENS:
        OPENS[str(arguments[0])] += 1


@pytest.fixture(scope="module", autouse=True)
def counting():
    sys.addaudithook(count_open)


@pytest.fixture(autouse=True)
def small_start(monkeypatch):
    """So that a file of 40 kB is a large one, with the proportions of a real run."""
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", 2**11)
    monkeypatch.setattr(source, "_START_BYTES", 2**14)


def opens_of(path, command):
    OPENS[str(path)] = 0
    str(getattr(evalstats, command)(path, resamples=10))
    return OPENS.pop(str(path))


def rows_of(case):
    _, gold, pred = CELLS[case]
    return [{"id": k, "gold": gold, "pred": pred, "score": k % 2, "about": "x" * 100} for k in range(400)]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize("case", CELLS)
def test_each_kind_opens_its_input_at_most_three_times(tmp_path, case, form):
    WRITERS[form](path := tmp_path / f"a.{form}", rows_of(case))
    assert 2 <= opens_of(path, CELLS[case][0]) <= 3


@pytest.mark.parametrize("form", WRITERS)
def test_each_form_is_opened_at_most_three_times(tmp_path, form):
    WRITERS[form](path := tmp_path / f"a.{form}", rows_of("labels"))
    assert 2 <= opens_of(path, "classify") <= 3


def test_a_total_takes_one_more_pass(tmp_path):
    rows = [{"id": f"q{k}", "score": k % 2, "about": "x" * 100} for k in range(400)]
    WRITERS["csv"](path := tmp_path / "a.csv", [*rows, {"id": "Total", "score": 200}])
    assert opens_of(path, "score") == 3


def test_a_small_file_is_opened_once(tmp_path):
    assert opens_of(write_rows(tmp_path / "a.jsonl", rows_of("text")[:20]), "text") == 1


def test_the_start_and_the_rest_join_up(tmp_path):
    text = "".join(f"é{k}\n" for k in range(9000)).encode()
    (tmp_path / "a").write_bytes(text)
    for keeps_start in (True, False):
        assert b"".join(block.data for block in source.Source(tmp_path / "a", keeps_start).text(print)) == text
