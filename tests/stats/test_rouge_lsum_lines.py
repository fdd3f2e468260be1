"""rougeLsum walks all of an answer's lines at once. The texts are made up."""

import random

from pytest import approx
from rouge_score.rouge_scorer import RougeScorer
from support import pairs

import evalstats


def text(luck, lines, vocabulary):
    return "\n".join(
        " ".join(f"w{luck.randrange(vocabulary)}" for _ in range(luck.randrange(1, 12))) for _ in range(lines)
    )


def test_it_agrees_with_rouge_score_where_many_subsequences_tie():
    luck, scorer = random.Random(0), RougeScorer(["rougeLsum"])
    gold, pred = ([text(luck, luck.randrange(1, 8), 2 + item % 20) for item in range(100)] for _ in range(2))
    expected = sum(scorer.score(*pair)["rougeLsum"].fmeasure for pair in zip(gold, pred, strict=True)) / 100
    assert evalstats.text(pairs(gold, pred), metrics="rougeLsum").metrics["rougeLsum"].point_estimate == approx(
        expected
    )


def test_thousands_of_lines_in_another_order_match_whole():
    gold = text(random.Random(0), 3000, 2000)
    rows = pairs([gold], ["\n".join(reversed(gold.split("\n")))])
    assert evalstats.text(rows, metrics="rougeLsum").metrics["rougeLsum"].point_estimate == 1
