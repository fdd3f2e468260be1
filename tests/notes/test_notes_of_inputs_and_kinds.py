"""Each note of the readers, and of the kinds that compare values, leaves the headline right. The data is made up."""

from math import log2

import pyarrow
from pyarrow import parquet
from pytest import approx
from support import codes, pairs

from evalstats import checklist, classify, probs, rank, raters, score, sets, structured, tags


def check(report, code, headline):
    assert code in codes(report)
    assert report.metrics[report.headline[0]].point_estimate == approx(headline)


def saved(path, text, encoding="utf-8"):
    path.write_text(text, encoding)
    return path


def scored(gold, scores):
    return pairs(gold, scores, ("gold", "prob"))


def test_title_rows(tmp_path):
    check(score(saved(tmp_path / "a.csv", "Run,3\nid,topic,score\nq1,a,1\nq2,a,0\n")), "title_rows", 1 / 2)


def test_total_rows(tmp_path):
    check(score(saved(tmp_path / "a.csv", "id,score\nq1,1\nq2,1\nq3,0\nTotal,2\n")), "total_rows", 2 / 3)


def test_plain_text(tmp_path):
    check(score(saved(tmp_path / "a.txt", "1\n0\n1\n1\n")), "plain_text", 3 / 4)


def test_encoding(tmp_path):
    path = saved(tmp_path / "a.csv", "gold,pred\ncafé,CAFÉ\nthé,café\n", "cp1252")
    check(classify(path, resamples=10), "encoding", 1 / 2)


def test_struct_nulls(tmp_path):
    columns = {"gold": [{"a": 1}, {"b": 2}], "pred": ['{"a": 1}', '{"b": 3}']}
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    check(structured(tmp_path / "a.parquet"), "struct_nulls", 1 / 2)


def test_values_alike():
    check(score(pairs(["tax", "TAX"], [1, 0], ("topic", "score")), by="topic"), "values_alike", 1 / 2)


def test_labels_merged():
    check(classify(pairs("Ham ham. spam", "ham ham ham"), resamples=10), "labels_merged", 2 / 3)


def test_thin_labels():
    check(classify(pairs("a a a b", "a a a a"), resamples=10), "thin_labels", 3 / 4)


def test_long_tail():
    gold = [f"label{index}" for index in range(40)]
    check(classify(pairs(gold, gold[:30] + gold[:10]), resamples=10), "long_tail", 3 / 4)


def test_invented_labels():
    check(tags(pairs([["a"]], [["a", "zebra"]]), resamples=10), "invented_labels", 2 / 3)


def test_checks_left_out():
    check(checklist([{"checks": {"a": True}}, {"checks": None}]), "checks_left_out", 1 / 2)


def test_target_out_of_reach():
    check(probs(scored([1, 0, 0], [0.5, 0.8, 0.2]), target="precision>=0.9"), "target_out_of_reach", 1 / 2)


def test_threshold_chosen():
    check(probs(scored([1, 1, 0, 0], [0.9, 0.3, 0.4, 0.1]), target="recall>=1"), "threshold_chosen", 3 / 4)


def test_scores_reversed():
    check(probs(scored([0, 0, 1, 1], [0.9, 0.3, 0.4, 0.1])), "scores_reversed", 1 / 4)


def test_ids_never_meet():
    check(rank(pairs([["a"]], [["b"]])), "ids_never_meet", 0)


def test_unjudged_results():
    check(rank(pairs([{"a": 1, "b": 0}], [["x", "a"]])), "unjudged_results", 1 / log2(3))


def test_deciding_ties():
    check(rank(pairs([["a"]], [{"a": 1, "b": 1}])), "deciding_ties", 1 / log2(3))


def test_repeated_results():
    check(rank(pairs([["a"]], [["b", "b", "a"]])), "repeated_results", 1 / 2)


def test_single_ratings():
    rows = pairs(["a", "b", "a", "a"], ["a", "b", "b", None], ("rater1", "rater2"))
    # Of six ratings three are a, and one item of three is disputed: 1 - (2/6) / (18/30).
    check(raters(rows, resamples=10), "single_ratings", 4 / 9)


def test_duplicates_ignored():
    check(sets(pairs([[1], [2]], [[1, 1], [3]])), "duplicates_ignored", 1 / 2)


def test_both_empty():
    check(sets(pairs([[], [2]], [[], [3]])), "both_empty", 1 / 2)


def test_unknown_format():
    schema = {"items": {"type": "string", "format": "phone"}}
    check(structured([{"pred": '["555"]'}, {"pred": "[555]"}], schema=schema), "unknown_format", 1 / 2)


def test_differs_in_form():
    check(structured(pairs([{"n": 5}] * 2, [{"n": 5}, {"n": "5"}])), "differs_in_form", 1 / 2)


def test_ambiguous_dates():
    rows = pairs([{"day": "2024-03-01"}] * 2, [{"day": "March 1, 2024"}, {"day": "01/03/2024"}])
    check(structured(rows, compare="day=date"), "ambiguous_dates", 1 / 2)
