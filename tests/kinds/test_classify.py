import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint
from support import FIXTURES, codes, limits, note, pairs, points

from evalstats import InputError, classification_metrics, classify, confusion_matrix_with_ci, per_class_metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def sklearn_values(gold, pred, labels):
    def averaged(score, average):
        return score(gold, pred, labels=labels, average=average, zero_division=0)

    return {
        "accuracy": sk.accuracy_score(gold, pred),
        "precision_macro": averaged(sk.precision_score, "macro"),
        "recall_macro": averaged(sk.recall_score, "macro"),
        **{f"f1_{average}": averaged(sk.f1_score, average) for average in ("macro", "micro", "weighted")},
        "mcc": sk.matthews_corrcoef(gold, pred),
    }


def random_labels(seed, size=None, labels=None):
    rng = np.random.default_rng(seed)
    size, labels = size or int(rng.integers(1, 80)), labels or int(rng.integers(1, 9))
    gold = rng.integers(labels, size=size) - 2
    return gold, np.where(rng.random(size) < 0.6, gold, rng.integers(labels, size=size) - 2)


@pytest.mark.parametrize("seed", range(25))
def test_functions_equal_scikit_learn(seed):
    gold, pred = random_labels(seed)
    found = classification_metrics(y_pred=pred, y_true=gold, n_resamples=50, seed=0)
    assert {name: result.point_estimate for name, result in found.items()} == approx(sklearn_values(gold, pred, None))
    assert found == classification_metrics(pred.tolist(), gold.tolist(), None, 50, 0.95, 0)

    by_label = per_class_metrics(y_pred=pred, y_true=gold)
    expected = sk.precision_recall_fscore_support(gold, pred, labels=list(by_label), average=None, zero_division=0)
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [results[name].point_estimate for results in by_label.values()] == approx(values)
    matrix = confusion_matrix_with_ci(y_pred=pred, y_true=gold)
    assert matrix.matrix == sk.confusion_matrix(gold, pred, labels=matrix.labels).tolist()
    assert matrix.ci_upper[0][0] == approx(
        len(gold) * proportion_confint(matrix.matrix[0][0], len(gold), method="beta")[1]
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_command_equals_scikit_learn_with_stray_answers(seed):
    gold, pred = random_labels(seed, 60, 4)
    pred[::7] = 99
    found = points(classify(pairs(gold.tolist(), pred.tolist()), resamples=50))
    expected = sklearn_values(gold, pred, np.unique(gold))
    assert {name: found[name] for name in expected} == approx(expected)
    assert found["kappa"] == approx(sk.cohen_kappa_score(gold, pred))
    lazy = np.full(60, stats.mode(gold).mode)
    assert found["baseline_accuracy"] == approx(sk.accuracy_score(gold, lazy))
    assert found["baseline_f1_macro"] == approx(sk.f1_score(gold, lazy, average="macro"))


def test_bca_agrees_with_scipy():
    gold, pred = random_labels(0, 300, 3)

    def accuracy_and_macro_f1(gold, pred, axis):
        f1 = [
            2 * ((gold == k) & (pred == k)).sum(axis) / ((gold == k).sum(axis) + (pred == k).sum(axis))
            for k in (-2, -1, 0)
        ]
        return np.stack([(gold == pred).mean(axis), np.mean(f1, axis=0)])

    theirs = stats.bootstrap((gold, pred), accuracy_and_macro_f1, paired=True, n_resamples=20_000, rng=0)
    ours = classification_metrics(y_pred=pred, y_true=gold, n_resamples=20_000, seed=0, method="bca")
    for name, expected in zip(("accuracy", "f1_macro"), np.transpose(theirs.confidence_interval), strict=True):
        assert limits(ours[name]) == approx(expected, abs=0.004)


def test_the_fixture():
    report = classify(FIXTURES / "preds.jsonl")
    confusion = report.to_dict()["systems"][0]["confusion"]
    assert confusion["labels"] == ["bug", "question", "feature", "docs"]
    assert confusion["matrix"] == [[8, 0, 1, 0], [2, 3, 0, 0], [0, 0, 4, 0], [0, 1, 0, 1]]
    names = ("accuracy", "baseline_accuracy", "f1_macro", "baseline_f1_macro")
    assert [round(points(report)[name], 2) for name in names] == [0.8, 0.45, 0.77, 0.16]
    assert report.systems[0].metrics["f1_micro"] == report.systems[0].metrics["accuracy"]
    assert [(entry["line"], entry["id"]) for entry in report.mistakes()] == [
        (n, f"T-{100 + n}") for n in (9, 10, 11, 20)
    ]


def test_a_perfect_score_is_not_certain():
    rows = pairs("x y " * 10, "x y " * 10)
    for name in ("accuracy", "f1_macro", "mcc"):
        lower, upper = limits(classify(rows).systems[0].metrics[name])
        assert 0.5 < lower < 0.9
        assert upper == 1
    textbook = classify(rows, method="bca", require="accuracy.ci_lower>=0.9")
    assert "degenerate_interval" in codes(textbook)
    assert not textbook.passed


def test_counts_beyond_64_bit_products():
    rows = [{"gold": g, "pred": p, "n": (9 if g == p else 1) * 10**11} for g in "xy" for p in "xy"]
    found = classify(rows, count="n").systems[0].metrics["mcc"]
    assert (found.point_estimate, found.n) == (approx(0.8), 2 * 10**12)
    assert 0.79999 < found.ci_lower < 0.8 < found.ci_upper < 0.80001


@pytest.mark.parametrize(
    ("gold", "pred"),
    [("spam", " SPAM!\n"), ("spam", '*"Spam".*'), ("spam", "`spam`"), ("é", "e\u0301"), ("straße", "STRASSE"),
     (2, "2.0"), ("2", 2.0), (True, "TRUE"), ("None", "none"), ("?", " ? "), ("ok", "“ＯＫ”")],
)  # fmt: skip
def test_spellings_of_one_label(gold, pred):
    assert points(classify(pairs([gold], [pred]), resamples=10))["accuracy"] == 1


@pytest.mark.parametrize(
    ("gold", "pred"),
    [
        ("F", "F#"),
        ("B", "B*"),
        ("-3", "3"),
        ("01", "1"),
        (1, True),
        (False, 0),
        ("?", "!"),
        ("*", "***"),
        ("1.1", "1.10"),
        (".5", "5"),
    ],
)
def test_labels_that_stay_apart(gold, pred):
    assert points(classify(pairs([gold, pred], [pred, gold]), resamples=10))["accuracy"] == 0


def test_true_and_one_stay_apart_across_blocks():
    report = classify(pairs([1] * 3000, [1] * 2048 + [True] * 952), resamples=10)
    assert report.systems[0].rows.unmatched == 952


def test_merged_gold_is_named_and_shown_as_most_often_spelt():
    report = classify(pairs("Ham Ham ham. egg", "ham ham ham egg"), resamples=10)
    assert report.systems[0].confusion.labels == ["Ham", "egg"]
    assert '"Ham" = "ham."' in note(report, "labels_merged")
    assert points(classify(pairs("Ham ham", "ham ham"), exact=True, resamples=10))["accuracy"] == 0.5


def test_extract_and_map():
    rows = pairs([0, 1, 1], ["So, answer: NO", "answer: yes, surely", "yes"])
    report = classify(rows, extract=r"answer: (\w+)", map=["0=no", "1=yes"], resamples=10)
    assert (points(report)["accuracy"], report.systems[0].rows.unmatched) == (approx(2 / 3), 1)
    assert points(classify(pairs(["<=50K"], ["low"]), map="<=50K=low", resamples=10))["accuracy"] == 1


def test_a_given_label_set():
    report = classify(pairs("x x y", "x z y"), labels="z,y,x,w", resamples=10)
    assert report.systems[0].confusion.labels == list("zyxw")
    assert report.systems[0].rows.unmatched == 0
    assert points(report)["f1_macro"] == approx(sk.f1_score(list("xxy"), list("xzy"), average="macro"))
    with pytest.raises(InputError, match=r'row 3: the gold label "y" is not in --labels'):
        classify(pairs("x x y", "x x x"), labels="x")


def test_every_row_is_accounted_for():
    rows = pairs(["x", "x", "y", "y", "y", None, "x"], ["x", " ", float("nan"), "I can't", "y", "x", "x"])
    rows[-1]["split"] = "train"
    rows = [{"split": "test", **row} for row in rows]
    report = classify(rows, where="split=test", resamples=10)
    assert vars(report.systems[0].rows) == {"read": 7, "scored": 5, "skipped": 2, "missing": 2, "unmatched": 1}
    assert points(report)["accuracy"] == 0.4
    assert report.systems[0].confusion.unmatched == [2, 1]
    assert "rows 2, 3" in note(report, "missing_answers")
    assert "row 6" in note(report, "no_gold")
    skipped = classify(rows, where="split=test", invalid="skip", resamples=10)
    assert (points(skipped)["accuracy"], skipped.systems[0].rows.skipped) == (1, 5)
    with pytest.raises(InputError, match="row 2: the answer is missing"):
        classify(rows, invalid="error")


def test_a_count_of_zero_brings_no_label():
    rows = [{"gold": "x", "pred": "x", "n": 3}, {"gold": "y", "pred": "y", "n": 0}]
    assert classify(rows, count="n", resamples=10).systems[0].confusion.labels == ["x"]


@pytest.mark.parametrize("count", [-1, 0.5, None, "many", "1.000", True])
def test_a_count_must_be_whole(count):
    with pytest.raises(InputError, match="row 1: the count"):
        classify([{"gold": "x", "pred": "x", "n": count}], count="n")


def test_many_labels_have_cells_and_no_matrix():
    labels = [f"n{index}" for index in range(150)]
    report = classify(pairs(labels * 2, labels + labels[1:] + labels[:1]), resamples=100)
    confusion = report.to_dict()["systems"][0]["confusion"]
    assert confusion["matrix"] is None
    assert len(confusion["cells"]) == 300
    assert "long_tail" in codes(report)
    assert len(repr(report).splitlines()) < 80


@pytest.mark.parametrize("answers", [[True, 1, 1.0, True], [1, True, True, 1.0]])
def test_true_is_not_one_within_a_column(answers):
    assert classify(pairs([1] * 4, answers), resamples=10).systems[0].rows.unmatched == 2
