"""The engine and the closed forms, against SciPy, statsmodels and published values."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest
from support import checks, limits

import evalstats
from evalstats.model.metric import Metric
from evalstats.stats import planning
from evalstats.stats.core import draws
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.spread import Spread
from evalstats.stats.core.tally import Tally, matrix_of_columns
from evalstats.stats.differences.verdicts import holm
from evalstats.stats.intervals import bootstrap, means, shares
from evalstats.stats.intervals.estimate import mean_statistic
from evalstats.stats.metrics import attempts, confusion, correction, percentiles

SETTINGS = Settings(seed=0)


def tally_of(values):
    return Tally.of(matrix_of_columns(values, np.ones(len(values))), np.ones(len(values)))


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
@pytest.mark.parametrize(("count", "n"), [(0, 1), (0, 20), (13, 16), (16, 20), (20, 20), (4321, 10_000)])
def test_shares_match_statsmodels(count, n, confidence):
    for ours, name in ((shares.wilson, "wilson"), (shares.clopper_pearson, "beta")):
        found = ours(count, n, Settings(confidence_level=confidence))
        assert found == approx(proportion_confint(count, n, 1 - confidence, name), abs=1e-9)
        assert (found[0] == 0, found[1] == 1) == (count == 0, count == n)


@pytest.mark.parametrize("method", ["bca", "percentile"])
def test_a_skewed_mean_matches_scipy(method):
    values = np.random.default_rng(1).lognormal(size=60).round(1)
    tally = tally_of(values)
    ours = bootstrap.limits(tally, mean_statistic(tally, None), Settings(40_000, seed=0, method=method))[0]
    theirs = stats.bootstrap((values,), np.mean, n_resamples=40_000, method=method, rng=0).confidence_interval
    assert ours == approx(theirs, abs=0.02)


@pytest.mark.parametrize("count", [0, 1, 12, 19, 20])
def test_the_guard_of_a_share_is_clopper_pearson(count):
    tally = tally_of([1] * count + [0] * (20 - count))
    found = bootstrap._guard_limits(tally, mean_statistic(tally, (0, 1)), Settings(100_000, seed=0))[0]
    assert found == approx(proportion_confint(count, 20, method="beta"), abs=0.004)


def test_draws_of_rare_and_common_outcomes_are_one_multinomial():
    counts = np.array([1, 1, 2, 3, 4, 9, 80])
    tally = Tally.of(matrix_of_columns(*np.eye(7)), counts)
    drawn = np.concatenate(list(draws.bootstrap_sums(tally, 100_000, SETTINGS.generator(0))), axis=1)
    assert (drawn.sum(axis=0) == 100).all()
    assert drawn.mean(axis=1) == approx(counts, rel=0.02)
    assert np.cov(drawn) == approx(stats.multinomial(100, counts / 100).cov(), abs=0.08, rel=0.02)


@pytest.mark.parametrize(("size", "tolerance"), [(20, 4e-3), (600, 5e-4)])
def test_the_closed_form_of_a_mean_is_what_resampling_gives(size, tolerance):
    values = np.random.default_rng(2).beta(5, 0.6, size=size)
    tally = tally_of(values)
    resampled = bootstrap._guard_limits(tally, mean_statistic(tally, (0, 1)), Settings(30_000, seed=0))[0]
    assert means.limits(tally, (0, 1), SETTINGS) == approx(resampled, abs=tolerance)


def test_an_unbounded_mean_without_skew_has_students_interval():
    values = [3.1, 4.7, 5.2, 5.7, 7.3]
    lower, upper = limits(evalstats.score(checks(values)).systems[0].metrics["mean"])
    assert (lower, upper) == approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_the_swap_test_matches_full_enumeration():
    old, new = [2.0, 3.5, 1.0, 4.0, 6.0, 2.5, 3.0, 5.0], [2.5, 5.0, 1.0, 3.5, 8.0, 4.0, 3.5, 7.0]
    changes = np.subtract(new, old)
    sums = np.abs([changes @ signs for signs in product((-1, 1), repeat=8)])
    exact = (np.mean(sums >= changes.sum()) + np.mean(sums > changes.sum())) / 2
    found = evalstats.score(checks(old), checks(new), method="bca").comparisons[0].metrics["mean"]
    assert found.p_value == approx(exact)


@pytest.mark.parametrize(
    ("table", "p_value", "interval"),
    # From Fagerland, Lydersen and Laake (2014).
    [((1, 7, 1, 12), 0.0390625, (-0.517, -0.026))],
)
def test_paired_shares_match_reference_values(table, p_value, interval):
    old, new = (checks(np.repeat(side, table).tolist()) for side in ([1, 1, 0, 0], [1, 0, 1, 0]))
    found = evalstats.score(old, new).comparisons[0].metrics["pass_rate"]
    assert found.p_value == approx(p_value, abs=1e-6)
    assert limits(found) == approx(interval, abs=1e-3)


def test_unpaired_shares_match_statsmodels():
    report = evalstats.score(checks([1] * 15 + [0] * 5), checks([1] * 17 + [0] * 3), unpaired=True)
    found = report.comparisons[0].metrics["pass_rate"]
    assert limits(found) == approx((-0.151711, 0.339504), abs=1e-6)
    assert limits(found) == approx(confint_proportions_2indep(17, 20, 15, 20, method="newcomb"))
    table = stats.hypergeom(40, 32, 20)
    assert found.p_value == approx(2 * (table.cdf(14) + 0.6 * table.pmf(15)))
    assert shares.fisher_p_value(10**6, 4e6, 10**6 + 2000, 4e6) == approx(
        proportions_ztest([1e6, 1e6 + 2000], [4e6] * 2)[1], rel=1e-4
    )


def test_clusters_are_a_little_wider_than_in_r_survey():
    rows = [
        {"site": site, "score": i < right} for site, right in enumerate([10, 9, 10, 4, 8, 10, 6, 7]) for i in range(10)
    ]
    found = evalstats.score(rows, cluster="site").systems[0].metrics["pass_rate"]
    assert 0.53 < found.ci_lower < 0.553470
    assert 0.946047 < found.ci_upper < 0.96
    assert 8 < found.effective_n < found.n == 80


def test_a_perfect_clustered_score_rests_on_the_clusters():
    found = evalstats.score([{"site": i % 6, "score": 1} for i in range(600)], cluster="site").systems[0].metrics
    assert limits(found["pass_rate"]) == approx(proportion_confint(6, 6, method="beta"))


@pytest.mark.parametrize(
    ("grades", "expected", "tolerance"),
    [
        ((178, 1, 1, 358, 4060, 7224), (0.3600, 0.349, 0.372), 6e-4),
        ((180, 20, 60, 140, 400, 600), (0.166667, 0.056351, 0.262733), 1e-6),
    ],
)
def test_rogan_gladen_matches_reference_values(grades, expected, tolerance):
    found = corrected_rate(grades, "by-human", SETTINGS)
    assert (found.point_estimate, *limits(found)) == approx(expected, abs=tolerance)


@pytest.mark.parametrize("grades", [(5, 5, 5, 5, 50, 50), (950, 50, 500, 500, 10, 990), (5, 5, 0, 0, 50, 50)])
def test_rogan_gladen_is_undefined_where_it_explains_nothing(grades):
    assert corrected_rate(grades, "by-human", SETTINGS).point_estimate is None


def test_a_stratum_without_human_grades_spans_everything():
    found = corrected_rate((1000, 0, 1000, 0, 48_000, 50_000), "random", SETTINGS)
    assert limits(found) == approx((0.24, 0.76), abs=0.01)


def test_pass_at_k_matches_enumeration():
    for passes, k in product(range(6), range(1, 6)):
        subsets = list(combinations([True] * passes + [False] * (5 - passes), k))
        for estimator, rule in ((attempts.any_of_k, any), (attempts.all_of_k, all)):
            assert estimator(np.array([passes]), np.array([5]), k) == approx(np.mean(list(map(rule, subsets))))


@pytest.mark.parametrize(("n", "ranks"), [(5, (0, 6)), (6, (1, 6)), (20, (6, 15)), (100, (40, 61))])
def test_order_statistics(n, ranks):
    assert percentiles.order_statistic_ranks(n, 0.5, SETTINGS) == ranks


def test_holm_matches_statsmodels():
    p_values = np.random.default_rng(3).random(20) ** 4
    assert holm(p_values.tolist()) == approx(multipletests(p_values, method="holm")[1])


def test_planning():
    assert planning.items_needed(0.03, 1 / 9, 0.8, SETTINGS) == 967
    chances = stats.binom.pmf(np.arange(21), 20, 0.8)
    apart = np.abs(np.subtract.outer(np.arange(21), np.arange(21))) >= 2
    plan = evalstats.power(rate=0.8, n=20, gap=0.1).plan
    assert plan == approx({"range_lower": 0.6, "range_upper": 0.95, "chance_gap": chances @ apart @ chances})
    gap = evalstats.power(n=500, discordance=0.2).plan["detectable_gap"]
    assert evalstats.power(gap=gap, discordance=0.2).plan == {"items_needed": 500}
    assert evalstats.power(rate=1, n=10, gap=0.1).plan == {"range_lower": 1, "range_upper": 1, "chance_gap": 0}


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"gap": 0.1},
        {"rate": 80, "n": 20},
        {"rate": 0.5, "n": 0},
        {"gap": 0.3, "discordance": 0.1},
        {"rate": math.nan, "n": 5},
    ],
)
def test_power_refuses_half_a_question(question):
    with pytest.raises(evalstats.InputError):
        evalstats.power(**question)


@pytest.mark.parametrize(("lost", "gained", "n"), [(0, 0, 130), (1, 3, 20), (0, 5, 100), (16, 6, 161), (0, 9, 9)])
def test_tango_against_a_numerical_likelihood(lost, gained, n):
    def score(gap):
        def misfit(share):
            chances = np.array([share, share + gap, 1 - 2 * share - gap])
            return -special.xlogy([lost, gained, n - lost - gained], chances).sum()

        share = optimize.minimize_scalar(misfit, bounds=(max(0, -gap), (1 - gap) / 2), options={"xatol": 1e-12}).x
        return (gained - lost - n * gap) / math.sqrt(n * (2 * share + gap - gap**2))

    lower, upper = shares.tango(lost, gained, n, SETTINGS)
    assert score(lower) == approx(1.96, abs=1e-3)
    assert upper == 1 or score(upper) == approx(-1.96, abs=1e-3)


def test_cr2_against_its_matrix_form():
    sizes, hits = np.array([231.0, 60, 12, 5, 1]), np.array([200.0, 31, 12, 1, 1])
    group, n = np.repeat(np.arange(5), sizes.astype(int)), sizes.sum()
    values, residual_maker = (
        np.concatenate([np.arange(size) < k for size, k in zip(sizes, hits, strict=True)]),
        np.eye(int(n)) - 1 / n,
    )
    columns = []
    for rows in (group == index for index in range(5)):
        roots, vectors = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        columns.append(residual_maker[:, rows] @ (vectors / np.sqrt(roots)) @ vectors.T.sum(axis=1) / n)
    weights = np.column_stack(columns)
    roots, found = np.linalg.eigvalsh(weights.T @ weights), Spread.of_ratio(np.ones(5), hits, sizes)
    assert (found.error, found.degrees) == approx(
        (np.linalg.norm(values @ weights), roots.sum() ** 2 / (roots**2).sum())
    )


@pytest.mark.parametrize(("gap", "discordance"), [(0.03, 0.11), (0.1, 0.2), (0.2, 0.25), (0.3, 0.5)])
def test_the_items_needed_do_reach_the_power(gap, discordance):
    n = planning.items_needed(gap, discordance, 0.8, SETTINGS)
    chances = [(discordance - gap) / 2, (discordance + gap) / 2, 1 - discordance]
    draws = np.random.default_rng(0).multinomial(n, chances, 2000)
    assert 0.78 < np.mean([shares.mid_p_mcnemar(lost, gained) < 0.05 for lost, gained, _ in draws]) < 0.9


def test_the_sparse_jackknife_is_the_plain_one():
    rng, sums = np.random.default_rng(4), confusion.LabelSums(30)
    gold, predicted = rng.integers(30, size=(2, 70))
    family = sums.family({Metric("f1"): confusion.macro_f1, Metric("mcc"): confusion.mcc}, np.arange(30))
    # Pairs of rows, as clusters are, and some answers that are no label.
    features = sums.features(gold, np.where(predicted < 15, gold, predicted % 25 - 1))[:, family.columns]
    tally = Tally.of(features[::2] + features[1::2] / 3, np.ones(35))
    assert family.statistic.jackknife(tally) == approx(replace(family.statistic, left_out=None).jackknife(tally))


def corrected_rate(grades, sampling, settings):
    measure = correction.CorrectedRate(Metric("rate"), range(6), 0, sampling == "by-human")
    return measure.estimate(Tally(np.array(grades, dtype=int), matrix_of_columns(*np.eye(6))), settings)
