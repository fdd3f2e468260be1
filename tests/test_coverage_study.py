"""A small seeded slice of the coverage study."""

import pytest

from benchmarks import coverage
from benchmarks.pages import ROOT
from benchmarks.populations import GROUPS

SLICE = [
    ("classification", {"n": 20, "labels": 4, "shape": "skewed", "rate": 0.95}),
    ("paired-macro", {"n": 20, "labels": 2, "shape": "even", "rate": 0.8, "gap": 0}),
    ("paired-share", {"n": 50, "rate": 0.8, "gap": 0}),
    ("rubric", {"n": 20, "rate": 0.95, "shape": "polar"}),
    ("composite", {"n": 20, "rate": 0.95, "correlation": 0.5}),
    ("numbers", {"n": 1000, "shape": "exponential"}),
    ("clustered", {"n": 50, "rate": 0.95, "size": 10, "correlation": 0.4}),
    ("paired-clusters", {"n": 200, "rate": 0.8, "size": 10, "gap": 0}),
    ("attempts", {"n": 20, "rate": 0.95, "correlation": 0.6}),
    *(
        ("corrected", {"n": 20, "rate": 0.8, "sampling": how, "tnr": 0.85})
        for how in ("random", "by-judge", "by-human")
    ),
]


@pytest.mark.parametrize(("group", "setting"), SLICE)
def test_intervals_hold(group, setting):
    for row in coverage.measure(group, setting, trials=150):
        assert row["default_coverage"] >= 0.9 and row["declined"] < 0.05, row
        assert row.get("false_verdicts", 0) <= 0.07


def test_the_long_tail_holds_where_bca_does_not():
    rows = coverage.measure("long-tail", {"n": 770, "labels": 77, "shape": "skewed", "rate": 0.6}, trials=40)
    macro_f1 = next(row for row in rows if row["family"] == "77 labels: macro F1")
    assert macro_f1["bca_coverage"] < 0.9 <= macro_f1["default_coverage"]


def test_the_docs_show_the_stored_study():
    rows = coverage.stored_rows()
    assert len({(row["group"], row["setting"]) for row in rows}) == sum(
        len(settings) for _, settings in GROUPS.values()
    )
    assert f"{coverage.family_table(rows)}\n\n{coverage.findings(rows)}" in (ROOT / "docs/methods.md").read_text(
        "utf-8"
    )
