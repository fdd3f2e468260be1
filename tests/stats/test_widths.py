"""Each method's width against an oracle. With many items all sound methods agree, so the tolerance can be small."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from support import limits

import evalstats

N = 1500


def rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(np.ndarray.tolist, columns.values()), strict=True)]


def width(result):
    return result.ci_upper - result.ci_lower


def by_bootstrap(statistic, groups=None):
    """The width for a statistic of row numbers, from 400 resamples of rows or of whole groups."""
    rng = np.random.default_rng(0)
    members = np.arange(N)[:, None] if groups is None else np.argsort(groups).reshape(groups.max() + 1, -1)
    values = [statistic(members[rng.integers(len(members), size=len(members))].ravel()) for _ in range(400)]
    return 2 * stats.norm.isf(0.025) * np.std(values, axis=0)


def related_scores():
    """Gold, and two systems' scores that follow it. Items of a group go together."""
    rng, group = np.random.default_rng(1), np.arange(N) // 5
    gold = rng.normal(size=N) + rng.normal(size=N // 5)[group]
    old = gold + rng.normal(size=N) + rng.normal(size=N // 5)[group]
    return group, gold, old, (gold + old) / 2 + rng.normal(size=N) + rng.normal(size=N // 5)[group]


GROUP, GOLD, OLD, NEW = related_scores()


def f1_macro(gold, pred):
    return np.mean([2 * np.sum((gold == k) & (pred == k)) / (np.sum(gold == k) + np.sum(pred == k)) for k in range(3)])


def auroc(gold, prob):
    return (stats.rankdata(prob)[gold].mean() - (gold.sum() + 1) / 2) / (~gold).sum()


def labels(values):
    return np.digitize(values, [-0.7, 0.7])


# By metric: the command, its two columns and what they hold, and the oracle.
AGAINST_GOLD = {
    "f1_macro": ("classify", "gold", "pred", labels, labels, f1_macro),
    "precision[1]": ("classify", "gold", "pred", labels, labels, lambda gold, pred: np.mean(gold[pred == 1] == 1)),
    "auroc": ("probs", "gold", "prob", lambda it: it > 0, expit, auroc),
    "brier": ("probs", "gold", "prob", lambda it: it > 0, expit, lambda gold, prob: np.mean((gold - prob) ** 2)),
    "pearson": ("judge", "human", "judge", np.array, np.array, lambda *sides: np.corrcoef(*sides)[0, 1]),
    "spearman": ("judge", "human", "judge", np.array, np.array, lambda *sides: stats.spearmanr(*sides).statistic),
    "mae": ("judge", "human", "judge", np.array, np.array, lambda human, judge: np.abs(human - judge).mean()),
}


@pytest.mark.parametrize("name", AGAINST_GOLD)
@pytest.mark.parametrize("is_clustered", [False, True], ids=["items", "clusters"])
def test_one_system_and_a_pair_against_the_bootstrap(name, is_clustered):
    command, gold_column, column, as_gold, as_answer, oracle = AGAINST_GOLD[name]
    gold, old, new = as_gold(GOLD), as_answer(OLD), as_answer(NEW)
    runs = [rows(group=GROUP, **{gold_column: gold, column: answers}) for answers in (old, new)]
    report = getattr(evalstats, command)(*runs, cluster="group" if is_clustered else None, resamples=2000)
    groups = GROUP if is_clustered else None

    def first_and_gap(at):
        first = oracle(gold[at], old[at])
        return first, oracle(gold[at], new[at]) - first

    alone, paired = by_bootstrap(first_and_gap, groups)
    assert width(report.systems[0].metrics[name]) == approx(alone, rel=0.16)
    assert width(report.comparisons[0].metrics[name]) == approx(paired, rel=0.13)


def test_paired_average_precision_against_the_bootstrap():
    gold = GOLD > 0
    report = evalstats.probs(rows(gold=gold, prob=OLD), rows(gold=gold, prob=NEW))
    score = metrics.average_precision_score
    expected = by_bootstrap(lambda at: score(gold[at], NEW[at]) - score(gold[at], OLD[at]))
    assert width(report.comparisons[0].metrics["average_precision"]) == approx(expected, rel=0.13)


def test_separate_samples_get_welchs_width():
    report = evalstats.score(rows(score=OLD), rows(score=2 * NEW[:400]), unpaired=True)
    expected = stats.ttest_ind(2 * NEW[:400], OLD, equal_var=False).confidence_interval()
    assert limits(report.comparisons[0].metrics["mean"]) == approx(expected, abs=0.01)


def test_an_average_over_groups_has_the_stratified_width():
    part = (np.arange(N) < 200).astype(int)
    runs = [rows(score=values, part=part) for values in (OLD, NEW)]
    report = evalstats.score(*runs, average_over="part")
    for result, values in (
        (report.systems[0].metrics["mean"], OLD),
        (report.comparisons[0].metrics["mean"], NEW - OLD),
    ):
        error = math.hypot(stats.sem(values[:200]), stats.sem(values[200:])) / 2
        assert width(result) == approx(2 * 1.97 * error, rel=0.01)


@pytest.mark.parametrize(("cluster", "order"), [("within", 2), ("across", 1)])
def test_groups_that_share_clusters_may_err_together(cluster, order):
    """Independent errors add as squares, and errors that can all go one way add as they are."""
    places = np.arange(N)
    data = rows(score=OLD, part=places % 2, within=places % 100, across=places // 10)
    options = {"percentiles": 50, "cluster": cluster}
    parts = [evalstats.score(data, where={"part": part}, **options).metrics["p50"] for part in (0, 1)]
    whole = evalstats.score(data, average_over="part", **options).metrics["p50"]
    reaches = [part.ci_upper - part.point_estimate for part in parts]
    assert whole.ci_upper - whole.point_estimate == approx(np.linalg.norm(reaches, order) / 2)


def test_noise_in_many_bins_makes_no_calibrated_system_worse():
    """Both are calibrated. The one that uses every bin has far more noise in its calibration error."""
    rng, held = np.random.default_rng(2), 0
    for _ in range(20):
        prob = rng.random(600)
        gold = rng.random(600) < prob
        report = evalstats.probs(rows(gold=gold, prob=np.full(600, 0.5)), rows(gold=gold, prob=prob), bins=50)
        lower, upper = limits(report.comparisons[0].metrics["ece"])
        held += lower <= 0 <= upper
    assert held >= 19


def test_ratings_in_few_clusters_have_the_cluster_robust_width():
    rng, clusters, names = np.random.default_rng(3), 5, np.array(["x", "y", "z"])
    first, cluster = np.tile([0, 0, 1], 1000), np.arange(3000) // 600
    second, strengths = np.tile([1, 2, 2], 1000), rng.normal(scale=0.6, size=(clusters, 3))
    won = rng.random(3000) < expit(strengths[cluster, second] - strengths[cluster, first])
    data = rows(model_a=names[first], model_b=names[second], winner=np.where(won, "b", "a"), prompt=cluster)
    # The strengths add up to 0, so z's is minus the others'.
    coding = np.array([[1, 0], [0, 1], [-1, -1]])
    model = sm.Logit(won, coding[second] - coding[first])
    errors = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": cluster}).bse * 400 / math.log(10)
    report = evalstats.prefer(data, cluster="prompt")
    widths = [width(report.metrics[f"rating[{name}]"]) for name in "xy"]
    assert widths == approx(2 * stats.t.isf(0.025, clusters - 1) * errors, rel=0.02)


def test_a_perfect_run_with_a_long_tail_is_no_surer_than_its_accuracy():
    gold = [label for label in range(10) for _ in range(26 if label == 0 else 2)]
    metrics = evalstats.classify([{"gold": label, "pred": label} for label in gold]).metrics
    assert metrics["f1_macro"].method == "guarded-jackknife"
    assert metrics["f1_macro"].ci_lower <= stats.binomtest(44, 44).proportion_ci().low


def test_an_error_rate_leaves_room_for_an_empty_answer():
    rows = [{"gold": f"a b c {item}", "pred": f"a b c {item}"} for item in range(20)]
    result = evalstats.text(rows, metrics="wer").metrics["wer"]
    assert (result.ci_lower, result.ci_upper) == approx((0, stats.binomtest(0, 20).proportion_ci().high), abs=0.005)
