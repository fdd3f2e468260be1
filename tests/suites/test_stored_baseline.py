"""Every release must open the made-up baseline in tests/stored/v2-edited, and heed each of its keys."""

import json
import shutil

import pytest
from support import ROOT, write_rows

import evalstats


@pytest.fixture
def against_stored(tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/v2-edited", tmp_path / "suite")

    def run(change):
        rows = map(json.loads, (folder / "run.jsonl").read_text().splitlines())
        write_rows(folder / "run.jsonl", [row | change(row) for row in rows])
        return evalstats.run(folder / "evals.yaml", baseline=folder / "baseline")

    return run


def test_the_same_run_is_unchanged_in_every_item(against_stored):
    (pair,) = against_stored(lambda row: {}).evals["sums"].comparisons
    assert (pair.n, pair.is_unchanged, pair.metrics["exact_match"].first) == (20, True, 0.8)


def test_an_edited_input_shows_and_adds_to_the_earlier_edit(against_stored):
    (gate,) = against_stored(lambda row: {"question": "Five and six?"} if row["id"] == 5 else {}).evals["sums"].gates
    assert "the input has changed for 1 item, which with the 1 that were edited" in gate.reason


def test_the_option_that_was_detected_is_still_expected(against_stored):
    report = against_stored(lambda row: {"gold": f"word{row['id']}"})
    assert "the baseline was read as with find: number" in report.errors["sums"]
