"""Intervals and verdicts that see what the textbook's see. All data is made up."""

import itertools
import random

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import f1_score
from support import checks, pairs

import evalstats
from evalstats.stats import trends
from evalstats.stats.core.settings import Settings
from evalstats.stats.winner import rank_ranges


def sentences(count, words, luck):
    return [" ".join(f"w{luck.randrange(500)}" for _ in range(words)) for _ in range(count)]


def clipped(texts, share, luck):
    return [" ".join(word for word in text.split() if luck.random() > share) for text in texts]


def numbers(gold, pred):
    return pairs(gold.tolist(), pred.tolist())


@pytest.mark.parametrize("metric", ["chrf", "bleu"])
def test_a_few_lost_words_are_a_regression_and_a_margin_still_allows_for_a_collapse(metric):
    luck = random.Random(0)
    gold = sentences(60, 20, luck)
    old = clipped(gold, 0.2, luck)
    runs = pairs(gold, old), pairs(gold, clipped(old, 0.02, luck))
    usual, strict = (evalstats.text(*runs, metrics=metric, method=method) for method in ("auto", "strict"))
    assert usual.comparisons[0].metrics[metric].verdict == "worse"
    assert strict.comparisons[0].metrics[metric].ci_upper > 0


def test_the_p_value_of_macro_f1_is_close_to_that_of_every_swap():
    gold = np.arange(60) % 3
    old, new = gold.copy(), gold.copy()
    old[:7], new[7:9] = (gold[:7] + 1) % 3, (gold[7:9] + 1) % 3
    swaps = [np.append(swaps, [False] * 51) for swaps in itertools.product([False, True], repeat=9)]
    scores = np.array([f1_score(gold, np.where(is_swapped, new, old), average="macro") for is_swapped in swaps])
    # The other side has the opposite swaps, which stand in the reverse order.
    gaps = np.abs(scores - scores[::-1])
    result = evalstats.classify(numbers(gold, old), numbers(gold, new)).comparisons[0].metrics["f1_macro"]
    # A mid-p: swaps with about the gap that was seen count half.
    mid_p = np.mean([gaps > gaps[0] + shift for shift in (-0.01, 0.01)])
    assert result.p_alone == approx(mid_p, abs=0.02)


def test_a_correlation_near_one_is_about_as_wide_as_fishers():
    gold, noise = np.random.default_rng(0).normal(size=(2, 50))
    result = evalstats.regress(numbers(gold, gold + 0.14 * noise)).metrics["pearson"]
    lower, upper = stats.pearsonr(gold, gold + 0.14 * noise).confidence_interval()
    assert 0.999 <= (result.ci_upper - result.ci_lower) / (upper - lower) <= 1.3


@pytest.mark.parametrize("metric", ["pearson", "spearman"])
def test_two_correlations_near_one_are_told_apart(metric):
    gold, first, second = np.random.default_rng(0).normal(size=(3, 50))
    report = evalstats.regress(numbers(gold, gold + 0.33 * first), numbers(gold, gold + 0.1 * second))
    assert report.comparisons[0].metrics[metric].verdict == "better"


def test_long_transcripts_have_about_the_interval_of_t():
    luck = random.Random(0)
    gold = sentences(30, 1000, luck)
    pred = [clipped([text], luck.uniform(0.05, 0.15), luck)[0] for text in gold]
    rates = [1 - len(text.split()) / 1000 for text in pred]
    lower, upper = stats.ttest_1samp(rates, 0).confidence_interval()
    result = evalstats.text(pairs(gold, pred), metrics="wer").metrics["wer"]
    assert 0.999 <= (result.ci_upper - result.ci_lower) / (upper - lower) <= 1.3


def test_a_few_perfect_sentences_leave_room_for_an_empty_one():
    gold = sentences(20, 10, random.Random(0))
    result = evalstats.text(pairs(gold, gold), metrics="wer").metrics["wer"]
    assert result.ci_upper == approx(stats.binomtest(0, 20).proportion_ci().high, abs=0.01)


@pytest.mark.parametrize(("items", "labels", "wrong"), [(20, 4, 4), (20, 8, 4), (200, 3, 2), (400, 40, 2)])
def test_mistakes_rule_out_a_perfect_macro_f1(items, labels, wrong):
    gold = np.arange(items) % labels
    pred = np.where(np.arange(items) < wrong, (gold + 1) % labels, gold)
    assert evalstats.classify(numbers(gold, pred), seed=0).metrics["f1_macro"].ci_upper < 1 - 0.02 * wrong / items


def test_a_weighted_mean_in_clusters_is_near_the_cluster_robust_t():
    rng = np.random.default_rng(0)
    grades = np.clip(np.round(3.3 + 0.7 * rng.normal(size=(20, 1)) + rng.normal(size=(20, 10))), 1, 5)
    weights = rng.lognormal(size=(20, 10))
    rows = [{"score": grade, "w": weights[place], "c": place[0]} for place, grade in np.ndenumerate(grades)]
    result = evalstats.score(rows, weight="w", cluster="c", range=(1, 5)).metrics["mean"]
    residuals = (weights * (grades - np.average(grades, weights=weights))).sum(axis=1) / weights.sum()
    width = 2 * stats.t.ppf(0.975, 19) * np.sqrt(residuals @ residuals * 20 / 19)
    assert 1 <= (result.ci_upper - result.ci_lower) / width <= 1.3


def test_a_rank_allows_for_that_systems_own_pairs():
    scores = np.array([3.0, 2, 1, 0])
    p_values = np.full((4, 4), 0.5)
    np.fill_diagonal(p_values, np.nan)
    # Under 0.05 / 3, and over 0.05 / 6.
    p_values[0, 3] = p_values[3, 0] = 0.012
    assert rank_ranges(scores[:, None] - scores, p_values, Settings()) == [(1, 3), (1, 4), (1, 4), (2, 4)]


def test_many_systems_on_few_items_have_different_ranks():
    rows = [{"id": item, "model": f"m{model}", "score": item < model % 12} for model in range(24) for item in range(11)]
    ranks = {system.name: system.ranks["pass_rate"] for system in evalstats.score(rows, system="model").systems}
    # Mid-p McNemar is 2^-k for k changes one way. Two systems have each k, and the 14 with k over 4 could be clear.
    # Holm's steps pass those down to 2^-7 < 0.05 / 6, and stop at 2^-6 > 0.05 / 4. So ten are clearly worse.
    assert ranks["m11"] == (1, 14)


@pytest.mark.parametrize(("gain", "is_warned"), [(0.02, True), (0.3, False)])
def test_a_verdict_says_when_a_few_collapses_would_undo_it(gain, is_warned):
    old = [0.4 + item / 500 for item in range(50)]
    report = evalstats.score(checks(old), checks([value + gain for value in old]), range=(0, 1))
    assert ("1 item in 50 falling from the top to the bottom" in " ".join(str(report).split())) == is_warned


def test_harmless_edits_that_stay_are_seldom_a_step():
    rng, found = np.random.default_rng(0), 0
    for _ in range(200):
        table = [rng.random(200) < 0.75]
        for _ in range(29):
            table.append(np.where(rng.random(200) < 0.1, rng.random(200) < 0.75, table[-1]))
        table = np.array(table, dtype=float)
        found += bool(trends.changes_in(table.mean(axis=1), table, trends.rerun_variance(table), trends.LEVEL))
    assert found <= 12


def test_an_average_over_equal_tasks_has_mcnemars_p_value():
    old, new = (
        [{"id": item, "task": item % 10, "score": item not in failing} for item in range(50)]
        for failing in (range(8), [8])
    )
    result = evalstats.score(old, new, average_over="task").comparisons[0].metrics["pass_rate"]
    assert result.p_value == approx(2 * stats.binom.cdf(1, 9, 0.5) - stats.binom.pmf(1, 9, 0.5))
