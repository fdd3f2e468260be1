"""Verdicts find real gaps, never contradict their interval or p-value, and say why they hold back."""

import random

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import KINDS, RUBRIC, checks, codes, limits, pairs, rows_of, scored

from evalstats import classify, ordinal, score
from evalstats.model.results import each_slice

BEFORE = [0.3 + 0.02 * index for index in range(20)]


def text_of(report):
    return " ".join(repr(report).split())


def difference(old, new, **options):
    report = score(checks(old), checks(new), **options)
    return report.comparisons[0].metrics[report.headline[0]]


@pytest.mark.parametrize("options", [{}, {"range": (0, 1)}])
def test_twenty_of_twenty_rise(options):
    after = [value + 0.1 for value in BEFORE]
    result, strict = difference(BEFORE, after, **options), difference(BEFORE, after, method="strict", **options)
    assert result.verdict == "better"
    assert 0.05 < result.ci_lower < 0.1 < result.ci_upper < 0.15
    assert strict.verdict == "inconclusive"
    assert strict.ci_lower < -0.04
    assert strict.p_value > 0.05


def test_many_changes_get_nearly_the_paired_t_interval():
    rng = np.random.default_rng(0)
    old = rng.normal(500, 100, 400)
    new = old + rng.normal(1, 10, 400)
    test, result = stats.ttest_rel(new, old), difference(old.tolist(), new.tolist())
    assert limits(result) == approx(test.confidence_interval(), abs=0.02)
    assert result.p_value == approx(test.pvalue, rel=0.2)


def test_a_rubric_gain_is_found():
    old, new = ([{"q": level} for level in levels] for levels in ([3] * 30, [4] * 14 + [3] * 16))
    assert ordinal(old, new, rubric=RUBRIC, score="q").comparisons[0].metrics["mean[q]"].verdict == "better"


@pytest.mark.parametrize("size", [20, 200])
def test_four_fixes_stay_inconclusive_and_five_do_not(size):
    four, five = (difference([0] * fixes + [1] * (size - fixes), [1] * size) for fixes in (4, 5))
    assert four.verdict == "inconclusive"
    assert four.ci_lower < 0
    assert five.verdict == "better"
    assert five.ci_lower > 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["auto", "strict", "bca"])
def test_verdict_interval_and_p_agree(kind, method):
    designs = [{}, {"cluster": "group"}, {"unpaired": True}, {"by": "topic"}, {"average_over": "topic"}]
    for seed, design in enumerate(designs):
        rng = random.Random(seed)
        runs = [rows_of(kind, index, 24, skill=rng.choice([0, 0.5, 1])) for index in range(2 + seed % 3 // 2)]
        for comparison in scored(kind, *runs, method=method, **design).comparisons:
            for results in [comparison.metrics, *dict(each_slice(comparison.slices_by)).values()]:
                for name, result in results.items():
                    excludes_zero = (result.ci_lower or 0) > 0 or (result.ci_upper or 0) < 0
                    own_p = result.p_value if result.p_unadjusted is None else result.p_unadjusted
                    assert excludes_zero == (own_p is not None and own_p < 0.05), name
                    if result.verdict:
                        assert (result.verdict != "inconclusive") == (excludes_zero and not result.is_held_back), name


def test_one_lucky_slice_among_many_is_held_back():
    old = [{"id": index, "topic": index // 20, "score": index % 20 >= 6} for index in range(400)]
    new = [
        {**row, "score": row["topic"] == 0 or (row["score"] != (row["id"] % 20 in (3, 4, 5, 6, 7, 8)))} for row in old
    ]
    report = score(old, new, by="topic")
    lucky = report.comparisons[0].slices["0"]["pass_rate"]
    assert lucky.p_unadjusted < 0.05 < lucky.p_value == approx(20 * lucky.p_unadjusted)
    assert lucky.verdict == "inconclusive"
    assert "inconclusive*" in repr(report)
    assert "clear by itself" in text_of(report)


def test_when_no_result_could_have_been_clear():
    assert "With only 3 items, no result could have been clear" in text_of(score(checks([0] * 3), checks([1] * 3)))
    old, new = ([{"id": index, "site": index % 5, "score": value} for index in range(500)] for value in (0, 1))
    assert "With only 5 clusters, no result" in text_of(score(old, new, cluster="site"))
    report = score(checks([1, 1]), checks([0, 0]), unpaired=True)
    assert report.comparisons[0].metrics["pass_rate"].verdict == "inconclusive"
    assert "no result could" in text_of(report)


@pytest.mark.parametrize("rate", [0.5, 0.9])
@pytest.mark.parametrize("size", [2, 3, 5, 12])
def test_equal_separate_samples_are_seldom_told_apart(size, rate):
    runs = [checks([1] * hits + [0] * (size - hits)) for hits in range(size + 1)]
    chances = stats.binom.pmf(np.arange(size + 1), size, rate)
    report = score(*runs, unpaired=True)
    places = [(one, other) for one in range(size + 1) for other in range(one + 1, size + 1)]
    clear = [pair.metrics["pass_rate"].p_unadjusted < 0.05 for pair in report.comparisons]
    assert (
        2 * sum(chances[one] * chances[other] for (one, other), hit in zip(places, clear, strict=True) if hit) <= 0.055
    )


@pytest.mark.parametrize(
    "design", [{}, {"cluster": "site"}, {"repeats": True, "id": "site"}, {"cluster": "site", "average_over": "half"}]
)
@pytest.mark.parametrize("sizes", [[10] * 20, [231, 90, 40, 20, 9, 5, 3, 2, 1, 1], [2] * 5])
@pytest.mark.parametrize("numbers", [{}, {"range": (0, 1)}])
def test_a_miss_never_raises_the_lower_limit(design, sizes, numbers):
    rows = [{"site": site, "half": site % 2, "score": 1} for site, size in enumerate(sizes) for _ in range(size)]

    def lower(missed):
        report = score([{**row, "score": int(index != missed)} for index, row in enumerate(rows)], **design, **numbers)
        return report.metrics[report.headline[0]].ci_lower

    assert max(lower(0), lower(len(rows) - 1)) <= lower(None) + 1e-12


def test_scores_from_0_to_1_are_bounded_and_costs_are_not():
    report = score(checks([0.9] * 20))
    assert report.metrics["mean"].ci_lower < 0.8
    assert score(checks([0.0004, 0.0005, 0.0006])).to_dict()["definitions"]["mean"]["bounds"] is None


def test_identical_runs_say_so():
    rows = pairs("a b a b", "a b b b")
    assert "nothing changed" in repr(classify(rows, rows)).splitlines()[0]
    assert "no_interval" not in codes(score(checks([5, 7, 9]), checks([5, 7, 9])))


def test_slower_is_higher_and_not_better():
    old, new = ([{"ms": factor * (100 + index)} for index in range(30)] for factor in (1, 1.2))
    words = {"higher": {}, "worse": {"lower_is_better": True}, "better": {"higher_is_better": True}}
    for word, options in words.items():
        assert text_of(score(old, new, score="ms", **options)).startswith(
            f"system 2 is {word} than system 1: mean of ms"
        )
    assert "better" not in text_of(score(old, new, old, score="ms")).partition("Notes")[0]


def test_no_sentence_promises_an_impossible_gap():
    report = score(checks([1, 0, 1, 0, 1, 1]), checks([0, 1, 1, 0, 1, 0]))
    assert report.comparisons[0].planning["pass_rate"]["detectable_gap"] is None
    assert "too small" in text_of(report)
