"""Small seeded slices of the studies, which catch a method that has stopped holding its level."""

import re

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from support import note

import evalstats
from benchmarks import builds, coverage, findings
from benchmarks import why as study
from evalstats.analysis.gates.regressions import Regression, within_budget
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
    ("judged", {"n": 100, "shape": "even", "judge": "favours", "gain": 0, "design": "whole clusters"}),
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


def test_ratings_hold_their_coverage_at_twenty_battles():
    for row in coverage.measure("ratings", {"n": 20, "systems": 4, "spread": 4, "ties": 0}, trials=100):
        assert row["coverage"] >= 0.92, row


def test_the_budget_is_holms():
    tests = [Regression(builds.RATE, builds._difference(lost, 10)) for lost in range(10, 32, 2)]
    rejected = multipletests([test.last.p_value / 2 for test in tests], 0.05, "holm")[0]
    assert [not test.is_excused for test in within_budget(tests, 0.05)] == rejected.tolist()
    assert 0 < sum(rejected) < 6


def test_builds_seldom_fail_by_luck():
    alarms, lost, power = builds.gate_figures(150)
    assert alarms <= 0.05
    assert lost <= 6
    assert power > 0.9
    alarms, sliced_alarms, power, sliced_power = builds.slice_figures(600)
    assert sliced_alarms <= alarms + 0.005
    assert power < 0.1 < 0.8 < sliced_power
    assert builds.gate_figures(30, evals=10, budget=0.05)[0] <= 0.06


def test_rare_collapses_seldom_pass_a_margin():
    (row,) = coverage.measure("paired-collapses", {"n": 50, "share": 0.03, "noise": "small"}, trials=200)
    assert row["gate_passes"] <= 0.04
    assert row["coverage"] < 0.9


@pytest.mark.parametrize("correlation", [0.02, 0.12])
def test_one_large_cluster_does_not_blow_the_interval_up(correlation):
    setting = {"n": 12, "rate": 0.6, "sizes": "one large", "correlation": correlation}
    (row,) = coverage.measure("clustered", setting, trials=200)
    assert row["coverage"] >= 0.92
    assert row["width"] < min(1.8 * row["textbook_width"], 0.55)


@pytest.mark.parametrize("case", ["60 clusters of 10", "two runs, with one language flaky"])
def test_noise_seldom_gives_a_lead(case):
    assert study.measure(case, False, 25) <= 0.05 + findings.noise(0.05, {"trials": 25})


@pytest.mark.parametrize("lead", [0, 0.06])
def test_the_adjusted_interval_holds(lead):
    own, _ = coverage.measure("winner", {"n": 100, "systems": 8, "lead": lead}, trials=60)
    assert own["coverage"] >= 0.92


def test_a_history_finds_a_drift_and_not_noise():
    rng = np.random.default_rng(1)
    assert np.mean([bool(builds.findings(rng, [0] * 20, shared_noise=3)) for _ in range(300)]) <= 0.03
    assert np.mean([bool(builds.findings(rng, np.linspace(0, 10, 30))) for _ in range(50)]) >= 0.9
