"""Scores against two classes, with scikit-learn as the oracle. All data here is made up."""

import json
from functools import partial

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from support import FIXTURES, codes, limits, note, pairs, points

from evalstats import InputError, probs, score
from evalstats.dataset.columns import codes as memos
from evalstats.kinds.probs import Probs
from evalstats.kinds.probs.card import ProbabilityCard, ScoredRecords
from evalstats.render.formats import rendered
from evalstats.stats.core.measures import picked
from evalstats.stats.core.tally import Tally

rows = partial(pairs, names=("gold", "prob"))
GUARDRAIL = FIXTURES / "guardrail.csv"


def drawn(n=200, decimals=2, skill=1.5, seed=0):
    gold = np.random.default_rng(0).random(n) < 0.4
    return gold, expit(np.random.default_rng(seed + 1).normal(size=n) + skill * (gold - 0.5)).round(decimals)


def report_on(gold, *systems, **options):
    return probs(*(rows(gold.tolist(), scores.tolist()) for scores in systems), **options)


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_the_numbers_are_scikit_learns(decimals):
    gold, chances = drawn(decimals=decimals)
    flagged, (share, mean) = chances >= 0.4, calibration_curve(gold, chances, n_bins=8)
    report = report_on(gold, chances, threshold=0.4, bins=8)
    sizes = [it["rows"] for it in report.systems[0].details["bins"]]
    assert points(report) == approx(
        {
            "auroc": metrics.roc_auc_score(gold, chances),
            "average_precision": metrics.average_precision_score(gold, chances),
            "brier": metrics.brier_score_loss(gold, chances),
            "log_loss": metrics.log_loss(gold, chances),
            "ece": np.average(abs(share - mean), weights=sizes),
            "precision": metrics.precision_score(gold, flagged),
            "recall": metrics.recall_score(gold, flagged),
            "f1": metrics.f1_score(gold, flagged),
            "fpr": flagged[~gold].mean(),
        }
    )
    roc = np.column_stack(metrics.roc_curve(gold, chances, drop_intermediate=False)[:2])
    assert np.array(report.systems[0].details["curves"]["roc"]) == approx(roc, abs=1e-4)


def test_bins_are_closed_on_the_right_with_0_in_the_first():
    bins = probs(rows([0, 1, 0, 1, 1], [0, 0.1, 0.3, 0.7, 1])).systems[0].details["bins"]
    assert [(it["high"], it["rows"]) for it in bins] == [(0.1, 2), (0.3, 1), (0.7, 1), (1, 1)]


@pytest.mark.parametrize(
    ("name", "oracle"), [("auroc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)]
)
def test_an_items_influence_is_the_slope_in_its_weight(name, oracle):
    gold, chances = drawn(20, 1)
    scored = ProbabilityCard(Probs(), ScoredRecords(chances, np.zeros(20)), gold)
    (measure,) = picked(scored.measures(np.zeros(0)), [name])
    units = measure.units(measure.sample(Tally(np.ones(20, dtype=int), scored.sums.features)))
    value = oracle(gold, chances)
    slopes = [(oracle(gold, chances, sample_weight=1 + 1e-6 * step) - value) / 1e-6 for step in np.eye(20)]
    assert measure.influence(units, value) == approx(slopes, abs=1e-6)


def test_large_samples_get_delongs_limits():
    def variance(wins):
        return sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))

    (gold, old), (_, new) = drawn(1500), drawn(1500, skill=1.7, seed=1)
    before, after = ((np.sign(it[gold][:, None] - it[~gold]) + 1) / 2 for it in (old, new))
    report, area = report_on(gold, old, new), before.mean()
    delong = expit(stats.norm.interval(0.95, logit(area), variance(before) ** 0.5 / (area * (1 - area))))
    assert limits(report.systems[0].metrics["auroc"]) == approx(delong, abs=2e-3)
    paired = stats.norm.interval(0.95, after.mean() - area, variance(after - before) ** 0.5)
    assert limits(report.comparisons[0].metrics["auroc"]) == approx(paired, abs=3e-4)


@pytest.mark.parametrize("target", ["recall>=0.9", "precision>=80%", "fpr<=0.05", "fpr<0.1"])
def test_a_target_takes_the_best_threshold_that_meets_it(target):
    gold, chances = drawn(decimals=6)
    fpr, recall, thresholds = (it[1:] for it in metrics.roc_curve(gold, chances, drop_intermediate=False))
    precision = np.array([gold[chances >= it].mean() for it in thresholds])
    meets = {"recall>=0.9": recall >= 0.9, "precision>=80%": precision >= 0.8, "fpr<=0.05": fpr <= 0.05}
    allowed = list(zip(recall, -fpr, strict=True))
    allowed = [it for it, is_met in zip(allowed, meets.get(target, fpr < 0.1), strict=True) if is_met]
    best = max(allowed, key=lambda it: it[::-1] if target.startswith("recall") else it)
    chosen = report_on(gold, chances, target=target)
    assert (points(chosen)["recall"], -points(chosen)["fpr"]) == approx(best)
    given = report_on(gold, chances, threshold=float(note(chosen, "threshold_chosen").split()[-1].rstrip(".")))
    assert points(given) == approx(points(chosen))
    assert chosen.metrics["precision"].ci_lower < given.metrics["precision"].ci_lower
    assert chosen.metrics["fpr"].ci_upper > given.metrics["fpr"].ci_upper
    assert list(chosen.mistakes()) == list(given.mistakes())


def test_a_target_out_of_reach_fails_its_gates():
    report = probs(rows([1, 0], [0.2, 0.8]), target="precision>=0.9", require="fpr<=1")
    assert "target_out_of_reach" in codes(report)
    assert points(report)["fpr"] is None
    assert not report.passed


@pytest.mark.parametrize("options", [{}, {"target": "recall>=1"}, {"repeats": True}])
def test_each_system_is_split_on_its_own_scale(options):
    old, new = (
        [row | {"id": "abcdef"[place]} for place, row in enumerate(rows([0, 0, 0, 1, 1, 1], scores))]
        for scores in ([1, 2, 9, 5, 6, 7], [900, 200, 300, 500, 600, 700])
    )
    comparison = probs(old, new, **options).comparisons[0]
    assert (comparison.fixed, comparison.broke) == (["c"], ["a"])
    assert [entry["id"] for entry in probs(new, **options).mistakes()] == ["a"]
    assert "brier" not in comparison.metrics


def test_confidence_in_an_answer():
    data = [
        {"gold": gold, "pred": pred, "confidence": confidence}
        for gold, pred, confidence in [
            ("a", "<think>b</think>A.", "90%"),
            ("b", "c", 0.6),
            ("c", "c", 0.4),
            ("d", "", 1),
        ]
    ]
    report = probs(data, pred="pred")
    assert (points(report)["auroc"], report.systems[0].rows.missing) == (0.5, 1)
    assert points(report)["brier"] == approx((0.01 + 0.36 + 0.36) / 3)


def test_every_row_is_accounted_for():
    report = probs(rows([1, "no", None, 1, 0, 1], [0.9, 0.2, 0.5, None, "high", 0.1]), fail_under=0)
    counts = report.systems[0].rows
    assert (counts.scored, counts.skipped, counts.missing, counts.unmatched) == (3, 3, 1, 1)
    assert [entry["line"] for entry in report.mistakes()] == [4, 5, 6]
    assert not report.passed


def test_plain_probabilities_get_no_note():
    gold, chances = drawn()
    assert not codes(report_on(gold, chances))


@pytest.mark.parametrize(
    ("gold", "options", "says"),
    [
        ("1 1", {}, "only one class"),
        ("1 spam", {}, 'row 2.*"spam".*--positive'),
        ("ham spam", {"positive": "spma"}, 'no gold is "spma".*"ham", "spam"'),
        ("1 0", {"gold": "gold", "pred": "gold"}, "agree with itself"),
        ("1 0", {"target": "recall<=0.9"}, "no bound"),
        ("1 0", {"target": "recall>=95"}, "no bound"),
        ("1 0", {"target": "recall>=0.9", "threshold": 0.5}, "both"),
        ("1 0", {"target": "recall>=0.9", "cluster": "gold"}, "--target has no sound interval"),
        ("1 0", {"target": "recall>=0.9", "by": "gold", "require": "recall{*}>=0.9"}, "no sound recall"),
        ("1 0", {"threshold": "nan"}, "finite"),
        ("1 0", {"bins": 1001}, "limit"),
    ],
)
def test_refusals(gold, options, says):
    with pytest.raises(InputError, match=says):
        probs(rows(gold, [0.2, 0.7]), **options)


@pytest.mark.parametrize("systems", [1, 2, 3])
@pytest.mark.parametrize(
    "options", [{"by": "gold", "threshold": 2}, {"average_over": "gold"}, {"cluster": "prob"}, {"target": "fpr<=1"}]
)
def test_two_tied_items_render_in_every_format(systems, options):
    report = probs(*[rows([1, 0], [1, 1])] * systems, **options)
    assert points(report)["brier"] == 0.5
    for form in ("table", "csv", "json", *(["html"] if "by" in options else [])):
        assert "nan" not in rendered(report, form).lower()


def test_a_page_draws_a_bounded_number_of_points():
    assert len(json.dumps(report_on(*drawn(20_000, 12)).systems[0].details)) < 10_000
    page = rendered(probs(GUARDRAIL, positive="unsafe", wide=["prob", "retrained"]), "html")
    assert (page.count('<svg class="chart"'), page.count('<polyline class="curve')) == (3, 6)


def test_a_column_of_distinct_numbers_scores_as_it_does_row_by_row(monkeypatch):
    monkeypatch.setattr(memos, "_MEMO_ENTRIES", 10)
    monkeypatch.setattr("evalstats.stats.intervals.estimate.MANY_OUTCOMES", 10)
    gold, chances = (np.tile(it, 2) for it in drawn(6000, 12))
    plain, dressed = (rows(gold.tolist(), it) for it in (chances.tolist(), [f" {it!r}" for it in chances.tolist()]))
    plain[9000]["prob"] = dressed[9000]["prob"]
    assert probs(plain, dressed).comparisons[0].metrics["auroc"].changed == 0
    assert points(probs(plain))["brier"] == approx(metrics.brier_score_loss(gold, chances))
    assert score(plain, score="prob").metrics == score(dressed, score="prob").metrics


def test_an_answer_in_prose_is_noted_and_can_be_taken_out():
    replies = [("(A)", "The answer is (A).", 0.9), ("(B)", "The answer is (A).", 0.2), ("(B)", "(B)", 0.7)]
    rows = [{"gold": gold, "reply": reply, "prob": prob} for gold, reply, prob in replies]
    assert "1 answer" in note(probs(rows, pred="reply", no_detect=True), "gold_in_prose")
    report = probs([*rows, {"gold": "(A)", "reply": "I can't say.", "prob": 0.5}], pred="reply", find="choice")
    assert points(report)["brier"] == approx((0.1**2 + 0.2**2 + 0.3**2) / 3)
    assert "unmatched_answers" in codes(report)


def test_a_score_can_be_taken_out_of_prose_and_gold_renamed():
    rows = pairs(["bad", "evil", "ok"], ["Risk: 0.9", "Risk: 0.8", "Risk: 0.3"], ("gold", "prob"))
    report = probs(rows, find="number", map={"bad": "evil"}, positive="bad")
    assert points(report)["brier"] == approx((0.1**2 + 0.2**2 + 0.3**2) / 3)


def labelled(scores, column="confidence"):
    answers = zip("aabb", "abba", scores, strict=True)
    return [{"gold": gold, "predicted": answer, column: number} for gold, answer, number in answers]


@pytest.mark.parametrize("column", ["confidence", "score"])
@pytest.mark.parametrize("scores", [(0.9, 0.5, 0.8, 0.6), (90, 50, 80, 60)])
def test_a_confidence_beside_a_label_is_refused(column, scores):
    with pytest.raises(InputError, match=r"--pred predicted.*--as"):
        probs(labelled(scores, column), positive="a")


@pytest.mark.parametrize(
    ("least", "options", "auroc"),
    [
        (0.5, {"pred": "predicted"}, 1),
        (0.5, {"positive": "a", "as_": "probability"}, 0.5),
        (0.4, {"positive": "a"}, 0.5),
    ],
)
def test_an_option_or_a_low_score_settles_what_a_confidence_is(least, options, auroc):
    assert points(probs(labelled((0.9, least, 0.8, 0.6)), **options))["auroc"] == auroc


def test_the_score_is_no_label_beside_itself():
    assert points(probs(pairs([1, 0], [0.9, 0.6]), prob="pred"))["auroc"] == 1


CODED = rows([1, 1, 0, 0, 0], [0.9, 0.7, 0.2, 0.4, 99])


def test_a_code_among_probabilities_is_refused():
    with pytest.raises(InputError, match=r"such as 99 \(first at 5\).*--as probability.*--as score"):
        probs(CODED)


def test_a_few_odd_numbers_among_many_are_refused():
    gold, chances = drawn()
    with pytest.raises(InputError, match="but for 2"):
        report_on(gold, np.append([1.7, -0.3], chances[2:]))


@pytest.mark.parametrize(("reading", "auroc"), [("probability", 1), ("score", 4 / 6)])
def test_each_reading_of_a_stray_number(reading, auroc):
    assert points(probs(CODED, as_=reading))["auroc"] == approx(auroc)


def test_a_stray_number_that_is_left_out_holds_a_gate():
    assert not probs(CODED, as_="probability", fail_under=0).passed


@pytest.mark.parametrize(
    "scores", [(1.00001, 0.5, -1e-7), ([1.00001], [0.5], "[0]"), ([-0.00001, 1.00001], [0.5, 0.5], [1, 0])]
)
def test_a_probability_may_overshoot_or_stand_in_a_list(scores):
    assert points(probs(rows([1, 0, 0], scores)))["brier"] == approx(0.25 / 3)


def test_log_probabilities_near_zero_keep_their_order():
    assert points(probs(rows([1, 0], [-1e-6, -1e-4])))["auroc"] == 1


@pytest.mark.parametrize(("target", "gate"), [("recall>=0.95", "recall>=90%"), ("fpr<=1%", "fpr<=0.01")])
def test_a_gate_that_the_target_meets_by_choice_is_refused(target, gate):
    with pytest.raises(InputError, match="tests nothing"):
        probs(rows([1, 0], [0.2, 0.8]), target=target, require=gate)


def test_a_gate_on_the_targets_limit_is_tested():
    assert not probs(rows([1, 0], [0.8, 0.2]), target="recall>=0.95", require="recall.ci_lower>=0.95").passed
