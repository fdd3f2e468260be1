"""Probabilities of several classes."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn import metrics
from support import pairs, points

from evalstats import InputError, probs

RNG = np.random.default_rng(0)
GOLD, NAMES = RNG.integers(4, size=200), ["w", "x", "y", "z"]
LOGITS = RNG.normal(size=(200, 4)) + 1.5 * np.eye(4)[GOLD]
CHANCES = softmax(LOGITS, axis=1)


def rows(gold, cells):
    return pairs(gold, cells, ("gold", "prob"))


@pytest.mark.parametrize(
    ("gold", "cells", "options"),
    [
        (GOLD.tolist(), CHANCES.tolist(), {}),
        (GOLD.tolist(), [*map(str, LOGITS.tolist())], {"logits": True}),
        ([NAMES[it] for it in GOLD], CHANCES.tolist(), {"labels": "w,x,y,z"}),
        ([NAMES[it] for it in GOLD], [dict(zip(NAMES, it, strict=True)) for it in CHANCES.tolist()], {}),
    ],
)
def test_the_numbers_are_scikit_learns(gold, cells, options):
    top, is_right = CHANCES.max(axis=1), CHANCES.argmax(axis=1) == GOLD
    assert points(probs(rows(gold, cells), **options)) == approx(
        {
            "accuracy": is_right.mean(),
            **{f"top{k}_accuracy": metrics.top_k_accuracy_score(GOLD, CHANCES, k=k) for k in (2, 3)},
            "log_loss": metrics.log_loss(GOLD, CHANCES),
            "brier": ((CHANCES - np.eye(4)[GOLD]) ** 2).sum(axis=1).mean(),
            "ece": np.abs(np.bincount((top * 10).astype(int), top - is_right)).sum() / 200,
        }
    )


def test_a_list_of_two_is_the_binary_case():
    gold, chances = (GOLD == 0).tolist(), CHANCES[:, 0].tolist()
    assert points(probs(rows(gold, [[1 - it, it] for it in chances]))) == approx(points(probs(rows(gold, chances))))


def test_what_is_no_distribution_is_unmatched():
    cells = [[0.2, 0.3, 0.5], [0.9, 0.9, 0.9], [0.1, 0.1, 0.1], [0.5, None, 0.5], None]
    counts = probs(rows([2] * 5, cells)).systems[0].rows
    assert (counts.unmatched, counts.missing) == (3, 1)


@pytest.mark.parametrize(
    ("gold", "cells", "options", "message"),
    [
        ([3], [[0.2, 0.3, 0.5]], {}, "count from 0"),
        ([0, 1], [[2.0, 1, 0], [3, 1, 1]], {}, "--logits"),
        ([0, 1], [[0.2, 0.3, 0.5], 0.4], {}, "same form"),
        ([0], [[0.2, 0.3, 0.5]], {"threshold": 0.5}, "two classes"),
    ],
)
def test_refusals(gold, cells, options, message):
    with pytest.raises(InputError, match=message):
        probs(rows(gold, cells), **options)


def test_the_log_loss_of_a_confidence_says_what_it_is():
    report = probs([{"gold": "a", "pred": pred, "prob": 0.7} for pred in "aab"], pred="pred")
    assert "right against wrong" in " ".join(repr(report).split())


def test_the_calibration_table_is_weighted():
    data = [{"gold": gold, "prob": [0.8, 0.1, 0.1], "w": weight} for gold, weight in [(0, 4), (1, 1)] * 10]
    assert probs(data, weight="w").systems[0].details["bins"][0]["share_positive"] == approx(0.8)


def test_a_system_without_probabilities_is_one_message():
    with pytest.raises(InputError, match="no score can be read: prob"):
        probs(rows([0, 1], [[0.2, 0.3, 0.5]] * 2), rows([0, 1], [[7, 2, 1]] * 2))


def test_gold_must_be_among_the_classes_and_map_renames_them():
    data = rows(["cat"], [{"LABEL_0": 0.8, "LABEL_1": 0.1, "LABEL_2": 0.1}])
    assert points(probs(data, map={"LABEL_0": "cat"}))["accuracy"] == 1
    with pytest.raises(InputError, match="--map"):
        probs(data)


def test_spellings_of_a_class_add_up():
    assert points(probs(rows(["A"], [{"A": 0.3, " A": 0.3, "B": 0.35, "C": 0.05}])))["log_loss"] == approx(-np.log(0.6))


def test_two_classes_stay_two_when_a_row_leaves_some_out():
    data = rows(["yes", "no", "no"], [{"yes": 0.9, "no": 0.1}, {"yes": 0.1, "no": 0.88}, {"no": 1.0}])
    assert probs(data).headline == ["auroc"]
