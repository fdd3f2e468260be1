"""A small seeded slice of the coverage study."""

import re

import pytest
from support import note

import evalstats
from benchmarks import coverage, findings
from tools.pages import ROOT

SLICE = [
    ("classification", {"n": 20, "labels": 4, "shape": "skewed", "rate": 0.95}),
    ("paired-macro", {"n": 20, "labels": 2, "shape": "even", "rate": 0.8, "gain": 0}),
    ("paired-rates", {"n": 50, "changed": 0.1, "gain": 0}),
    ("paired-collapses", {"n": 50, "share": 0.03, "noise": "none"}),
    ("paired-clusters", {"n": 20, "sizes": "unequal", "rate": 0.6, "gain": 0}),
    ("all-slices", {"n": 100, "slices": 20, "gain": 0}),
    ("rubric", {"n": 20, "rate": 0.95, "shape": "polar"}),
    ("composite", {"n": 20, "rate": 0.95, "correlation": 0.5}),
    ("numbers", {"n": 20, "shape": "lognormal"}),
    ("scores", {"n": 20, "zeros": 0.05}),
    ("clustered", {"n": 12, "rate": 0.95, "sizes": "unequal", "correlation": 0.4}),
    ("attempts", {"n": 20, "rate": 0.95, "correlation": 0.6}),
    ("task-average", {"n": 50, "rate": 0.95, "tasks": 12}),
    *(
        ("corrected", {"n": 20, "rate": 0.8, "sampling": how, "tnr": 0.85})
        for how in ("random", "by-judge", "by-human")
    ),
]


@pytest.mark.parametrize(("group", "setting"), SLICE)
def test_intervals_hold(group, setting):
    for row in coverage.measure(group, setting, trials=150):
        assert row.get("coverage", 1) >= 0.9, row
        assert row.get("declined", 0) < 0.05, row
        assert row.get("false_verdicts", 0) <= 0.05 + findings.noise(0.05, row)


@pytest.mark.parametrize(
    ("group", "setting"),
    [
        ("paired-levels", {"n": 50, "changed": 0.3}),
        ("paired-scores", {"n": 30, "noise": 0.05}),
        ("paired-attempts", {"n": 30, "tries": 8, "rate": 0.5}),
        ("paired-clusters", {"n": 30, "sizes": "equal", "rate": 0.6}),
    ],
)
def test_verdicts_find_most_of_what_the_textbook_finds(group, setting):
    (row,) = coverage.measure(group, setting | {"gain": 1}, trials=150)
    assert row["power"] >= 0.8 * row["textbook_verdicts"] > 0.3


def test_the_long_tail_holds_where_bca_does_not():
    rows = coverage.measure("long-tail", {"n": 770, "labels": 77, "shape": "skewed", "rate": 0.6}, trials=40)
    macro_f1 = next(row for row in rows if row["family"] == "77 labels: macro F1")
    assert macro_f1["textbook_coverage"] < 0.9 <= macro_f1["coverage"]


def test_the_docs_show_the_stored_study():
    rows = coverage.stored_rows()
    settings = sum(len(settings) for _, settings in coverage.GROUPS.values())
    assert len({(row["group"], row["setting"]) for row in rows}) == settings
    assert findings.summary(rows) in (ROOT / "docs/internals/coverage.md").read_text("utf-8")
    assert findings.overview(rows) in (ROOT / "docs/internals/methods.md").read_text("utf-8")


def test_the_overview_leaves_no_group_out():
    assert sorted(" ".join(findings.TOPICS.values()).split()) == sorted(coverage.GROUPS)


def test_the_notes_quote_the_stored_study():
    def missed(family, setting=""):
        rows = [row for row in coverage.stored_rows() if re.fullmatch(family, row["family"])]
        return [1 - row["coverage"] for row in rows if setting in row["setting"]]

    scores = [{"id": item, "score": item / 20} for item in range(20)]
    message = note(evalstats.score(scores, scores, no_regression=True), "rare_faults")
    twenty, fifty, _ = missed("paired mean, rare collapses in fine scores", "share=0.03 noise")
    assert f"{twenty:.0%} of the time, and on 50 items {fifty:.0%}" in message


@pytest.mark.parametrize("group", ["paired-rates", "paired-scores", "correlations", "paired-macro", "classification"])
def test_the_stored_study_is_current(group):
    stored = next(row for row in coverage.stored_rows() if row["group"] == group)
    assert coverage.checksum(group, coverage.GROUPS[group][1][0]) == stored["checksum"]
