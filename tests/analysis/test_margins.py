"""Gates on a margin, sparse changes, `change.`, and few unequal clusters, against oracles."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from statsmodels.stats.proportion import proportion_confint
from support import checks, codes, limits, note, pairs

from evalstats import classify, score
from evalstats.layout.gates import gate_line
from evalstats.stats.core.settings import Settings
from evalstats.stats.differences.changes import reach_down
from evalstats.stats.differences.swapping import swap_p_value
from evalstats.stats.intervals import shares

Z = Settings().z


def rao_lower(values, counts, worst):
    values, counts = np.array(values, dtype=float), np.array(counts)
    n = counts.sum()
    mean = counts @ values / n
    return mean - reach_down(counts, (values - mean) / n, np.full(len(values), 1 / n), (mean - worst) / n, 1 / n, Z)


@pytest.mark.parametrize("passes", [1, 12, 19, 20])
def test_raos_limit_on_checks_is_wilsons(passes):
    values, counts = ([1], [20]) if passes == 20 else ([0, 1], [20 - passes, passes])
    assert rao_lower(values, counts, 0) == approx(proportion_confint(passes, 20, method="wilson")[0], abs=1e-7)


@pytest.mark.parametrize(("lost", "gained"), [(0, 6), (1, 7), (9, 2)])
def test_raos_limit_on_paired_checks_is_tangos(lost, gained):
    values, counts = np.array([-1, 0, 1]), np.array([lost, 30 - lost - gained, gained])
    found = rao_lower(values[counts > 0], counts[counts > 0], -1)
    assert found == approx(shares.tango(lost, gained, 30, Settings())[0], abs=1e-7)


def test_raos_limit_against_a_numerical_likelihood():
    values, counts = np.array([-1, -0.1, 0, 0.3]), np.array([0, 4, 20, 6])
    limit = rao_lower(values[1:], counts[1:], -1)
    likeliest = optimize.minimize(
        lambda chances: -counts[1:] @ np.log(chances[1:]),
        np.full(4, 0.25),
        bounds=[(1e-9, 1)] * 4,
        constraints=optimize.LinearConstraint([np.ones(4), values], [1, limit], [1, limit]),
        tol=1e-12,
    ).x
    assert ((counts - 30 * likeliest) ** 2 / (30 * likeliest)).sum() == approx(Z**2, rel=1e-3)


@pytest.mark.parametrize("size", [9, 16])
def test_swapping_matches_scipy(size):
    changes = np.random.default_rng(size).normal(0.5, 1, size)
    exact = stats.permutation_test((changes,), np.sum, permutation_type="samples", n_resamples=np.inf, vectorized=True)
    # SciPy counts the sum that was seen whole.
    assert swap_p_value(np.ones(size), changes) == approx(exact.pvalue - 2.0**-size, rel=0.03)


def fine_scores(n=50, scale=1):
    rng = np.random.default_rng(0)
    old = rng.uniform(0.6, 0.9, n)
    return [
        [row | {"lang": "ab"[row["id"] % 2]} for row in checks((scale * side).tolist())]
        for side in (old, old + rng.normal(0, 0.01, n))
    ]


@pytest.mark.parametrize(
    ("gate", "options"),
    [
        ("diff.mean.ci_lower>=-0.02", {}),
        ("diff.mean.ci_upper<=0.02", {}),
        ("change.mean.ci_lower>=-3%", {}),
        ("diff.mean{*}.ci_lower>=-0.02", {"by": "lang"}),
        ("diff.mean.ci_lower>=-0.02", {"average_over": "lang"}),
    ],
)
def test_a_margin_allows_for_items_that_collapse(gate, options):
    # If 3% of items fell by 0.75, one set of 50 in five would hold none of them.
    few = score(*fine_scores(), range=(0, 1), require=gate, **options)
    assert not few.passed
    assert "collapse" in gate_line(few.gates[0])
    assert score(*fine_scores(1500), range=(0, 1), require=gate, **options).passed


def test_the_table_and_the_verdict_keep_their_power():
    report = score(*fine_scores(), range=(0, 1), require="diff.mean.ci_lower>=-0.2")
    shown, gate = report.comparisons[0].metrics["mean"], report.gates[0]
    assert gate.passed
    assert gate.value < -0.06 < -0.01 < shown.ci_lower
    assert f"{gate.value:.4g}" in gate_line(gate)
    assert f"the table's {shown.ci_lower:.4g}" in gate_line(gate)


@pytest.mark.parametrize("n", [20, 2000])
@pytest.mark.parametrize("gate", ["diff.mean.ci_upper<=50", "change.mean.ci_upper<=10%"])
def test_a_margin_without_bounds_promises_nothing(gate, n):
    (found,) = score(*fine_scores(n, scale=900), require=gate).gates
    assert found.passed
    assert "no guarantee" in gate_line(found)


@pytest.mark.parametrize("steps", [[1] * 6, [1, 1, 1, 1, 2, 3]])
def test_six_gains_are_clear_on_a_scale_too(steps):
    old = [2] * 50
    new = np.add(old, steps + [0] * 44).tolist()
    found = score(checks(old), checks(new), range=(1, 5), higher_is_better=True).comparisons[0].metrics["mean"]
    assert found.verdict == "better"
    assert found.ci_lower > 0


def test_a_change_has_fiellers_interval():
    rng = np.random.default_rng(1)
    old = rng.lognormal(6, 0.5, 40)
    new = 1.1 * old * rng.lognormal(0, 0.2, 40)
    gates = ["change.mean.ci_lower>=0%", "change.mean.ci_upper<=50%"]
    for gate in score(checks(old.tolist()), checks(new.tolist()), require=gates).gates:
        assert stats.ttest_1samp(new - (1 + gate.value) * old, 0).pvalue == approx(0.05)


def test_thin_labels_say_what_their_interval_is_for():
    gold = [str(label) for label, size in enumerate([9, 3, 1, 1]) for _ in range(size)]
    assert "other sets of this size" in note(classify(pairs(gold, gold)), "long_tail")


def test_grades_point_to_their_range():
    grades = checks([1, 5, 4, 5])
    assert "--range 1 5" in note(score(grades), "looks_like_a_scale")
    ranged = score(grades, range=(1, 5))
    lower, upper = limits(ranged.systems[0].metrics["mean"])
    assert 1 < lower < upper < 5
    assert "looks_like_a_scale" not in codes(ranged)
    assert "looks_like_a_scale" not in codes(score(checks([120, 340, 95, 410])))
