import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.multitest import multipletests
from support import FIXTURES, RUBRIC, checks, codes, note, pairs, write_rows

from evalstats import InputError, classify, ordinal, score
from evalstats.dataset.naming import named_inputs
from evalstats.render.formats import rendered


def test_the_fixtures_like_a_test_diff():
    report = classify(FIXTURES / "preds.jsonl", FIXTURES / "preds-new.jsonl", by="topic", resamples=500)
    comparison = report.comparisons[0]
    assert (comparison.fixed, comparison.broke) == (["T-109", "T-110", "T-111", "T-120"], ["T-113"])
    assert comparison.metrics["recall[docs]"].point_estimate == 0.5
    assert comparison.slices["account"]["accuracy"].point_estimate == approx(1 / 6)
    assert "takes about" not in repr(report)
    broke = [entry for entry in report.mistakes() if entry["change"] == "broke"]
    assert [(entry["id"], entry["before"]["pred"], entry["pred"]) for entry in broke] == [("T-113", "Question", "docs")]


def test_ids_compare_as_text_and_may_span_columns():
    old = [{"task": 1, "seed": "a", "score": 0}, {"task": 1.0, "seed": "b", "score": 1}]
    new = [{"task": "1", "seed": "b", "score": 1}, {"task": " 1", "seed": "a", "score": 1}]
    assert score(old, new, id=["task", "seed"]).comparisons[0].fixed == ["1/a"]


def test_pairing_by_position_is_announced():
    report = classify(pairs("x y", "x x"), pairs("X y.", "x y"), resamples=10)
    assert report.comparisons[0].fixed == ["2"]
    assert "paired_by_position" in codes(report)


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        (pairs("x y z", "x y z"), pairs("x y", "x y"), {}, "has 3 rows and system 2 has 2"),
        (pairs("x y", "x y"), pairs("y x", "x y"), {}, "gold differs on 2 items, first on system 1 row 1"),
        ([{"id": 7, "gold": "x", "pred": "x"}], [{"id": 7, "gold": "y", "pred": "x"}], {}, 'the id "7"'),
        ([{"id": 7, "gold": "x", "pred": "x"}], [{"id": 8, "gold": "x", "pred": "x"}], {}, "--unpaired"),
        (
            [{"id": 7, "gold": "x", "pred": "x"}] * 2,
            pairs("x", "x"),
            {},
            '"7" is on rows 1, 2.*--repeats.*--system.*--no-id',
        ),
        ([{"id": 7, "gold": "x", "pred": "x"}, *pairs("x", "x")], pairs("x x", "x x"), {}, "row 2: the row has no id"),
        ([{"gold": "x", "pred": "x", "n": 2}], [{"gold": "x", "pred": "x", "n": 2}], {"count": "n"}, "by position"),
        (
            [{"id": 1, "gold": "x", "pred": "x", "n": 2}],
            [{"id": 1, "gold": "x", "pred": "x", "n": 3}],
            {"count": "n"},
            "count differs",
        ),
        (
            [{"gold": "x", "pred": "x", "c": 1}],
            [{"gold": "x", "pred": "x", "c": 2}],
            {"cluster": "c"},
            "cluster differs",
        ),
        ([{"doc_id": 1, "task_id": 1, "gold": "x", "pred": "x"}], pairs("x", "x"), {}, "any of doc_id, task_id"),
    ],
)
def test_pairs_are_never_misaligned(old, new, options, message):
    with pytest.raises(InputError, match=message):
        classify(old, new, resamples=10, **options)


def test_items_on_one_side_stay_out():
    report = score(checks([0, 0, 1, 1]), checks([1, 1, 1], start=2))
    assert (report.comparisons[0].n, report.comparisons[0].metrics["pass_rate"].point_estimate) == (2, 0)
    assert 'system 2 lacks 2 items of system 1 ("0", "1")' in note(report, "unshared_items")


def test_an_answer_left_out_takes_its_partner_out_of_that_metric_only():
    report = ordinal(
        [{"q": 1, "r": 1}, {"q": 5, "r": 1}], [{"q": None, "r": 5}, {"q": 5, "r": 5}], rubric=RUBRIC, resamples=50
    )
    found = {name: (result.point_estimate, result.n) for name, result in report.comparisons[0].metrics.items()}
    assert (found["mean[q]"], found["mean[r]"]) == ((0, 1), (4, 2))
    assert "unshared_items" in codes(report)


def test_a_large_leaderboard_of_means_can_still_tell_systems_apart():
    rng = np.random.default_rng(0)
    rows = [{"m": m, "id": i, "score": 3 * (m == 0) + rng.normal()} for m in range(26) for i in range(60)]
    report = score(rows, system="m", resamples=200)
    results = [comparison.metrics["mean"] for comparison in report.comparisons]
    assert [r.p_value for r in results] == approx(multipletests([r.p_unadjusted for r in results], method="holm")[1])
    assert report.systems[0].ranks == {"mean": (1, 1)}
    assert len(repr(report).splitlines()) < 60


def test_systems_keep_their_order_and_their_rows():
    report = score(FIXTURES / "checks.csv", system="model", where=["model=small", "model=large", "repo=cache"])
    assert [(system.name, system.rows.read, system.rows.scored) for system in report.systems] == [
        ("small", 48, 8),
        ("large", 48, 8),
    ]
    assert "48 rows" in note(report, "filtered")


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["runs/old.jsonl.gz", "new.csv", "-"], ["old", "new", "stdin"]),
        (["x/v1/out.csv", "x/v2/out.csv"], ["v1/out", "v2/out"]),
        (["out.csv", "out.jsonl"], ["out.csv", "out.jsonl"]),
        (["out.csv", "out.csv"], ["out", "out (2)"]),
    ],
)
def test_names(paths, names):
    assert list(named_inputs(paths)) == names


def test_gold_in_another_file(tmp_path):
    gold = tmp_path / "gold.csv"
    gold.write_text("id,label,topic\n1,x,s\n2,y,s\n3,y,t\n")
    answers = write_rows(
        tmp_path / "run.jsonl", [{"custom_id": i, "output": p} for i, p in ((2, "y"), (9, "x"), (1, "x"))]
    )
    report = classify(answers, gold_file=gold, by="topic", resamples=10)
    assert vars(report.systems[0].rows) == {"read": 4, "scored": 3, "skipped": 1, "missing": 1, "unmatched": 0}
    assert {topic: found["accuracy"].count for topic, found in report.systems[0].slices.items()} == {"t": 0, "s": 2}
    assert [(entry["line"], entry["id"], entry["gold"]) for entry in report.mistakes()] == [(None, "3", "y")]
    assert classify(answers, gold_file=gold, where="topic=s", resamples=10).systems[0].rows.missing == 0


def test_each_system_misses_its_own_gold():
    gold = [{"id": index, "gold": "x"} for index in range(3)]
    rows = [{"m": m, "id": index, "pred": "x"} for m, size in (("full", 3), ("short", 1)) for index in range(size)]
    assert [system.rows.missing for system in classify(rows, gold_file=gold, system="m", resamples=10).systems] == [
        0,
        2,
    ]
    assert classify(rows, gold_file=gold, where="m=short", resamples=10).systems[0].rows.missing == 2


def test_gold_by_position_needs_equal_lengths():
    answers = [{"pred": "x"}, {"pred": "y"}]
    assert "paired_by_position" in codes(classify(answers, gold_file=[{"gold": "x"}] * 2, resamples=10))
    with pytest.raises(InputError, match="2 rows and gold has 3"):
        classify(answers, gold_file=[{"gold": "x"}] * 3)
    with pytest.raises(InputError, match="none of its ids"):
        classify([{"id": "a", "pred": "x"}], gold_file=[{"id": "b", "gold": "x"}])
    with pytest.raises(InputError, match="no fixed order"):
        classify(FIXTURES / "harnesses/batch/anthropic.jsonl", gold_file=[{"gold": "x"}])


def test_a_filter_on_items_beside_a_filter_on_runs():
    gold = [{"id": index, "gold": "x"} for index in range(6)]
    rows = [{"m": m, "id": index, "part": index // 3, "pred": "x"} for m in "ab" for index in range(6)]
    found = classify(rows[1:], gold_file=gold, where={"m": "a", "part": 0}, by="part", cluster="part", resamples=10)
    assert (found.systems[0].rows.scored, found.systems[0].rows.missing) == (3, 1)
    assert list(found.systems[0].slices) == ["(unanswered)", "0"]


def test_an_id_that_was_asked_for_must_be_in_the_gold_file():
    with pytest.raises(InputError, match="no column k for --id"):
        classify([{"k": 1, "pred": "x"}], gold_file=[{"key": 1, "gold": "x"}], id="k")


def test_long_files_pair_whatever_the_case_of_a_metric():
    old, new = ([{"id": 1, "metric": name, "score": value}] for name, value in (("q", 1), ("Q", 5)))
    assert ordinal(old, new, rubric=RUBRIC, resamples=10).comparisons[0].fixed == ["1/q"]


def test_an_item_that_rose_on_one_metric_and_fell_on_another_only_broke():
    comparison = ordinal([{"q": 1, "r": 5}], [{"q": 5, "r": 1}], rubric=RUBRIC, resamples=10).comparisons[0]
    assert (comparison.fixed, comparison.broke) == ([], ["1"])


def test_a_leaderboard_turns_a_pair_around_with_its_limits():
    report = score(checks([1] * 40), checks([1] * 20 + [0] * 20), checks([0] * 40))
    result = report.comparisons[0].metrics["pass_rate"]
    row = next(
        line
        for line in rendered(report, "table", show_all=True).splitlines()
        if line.split()[:4] == ["system", "1", "system", "2"]
    )
    assert f"+0.500  {-result.ci_upper:+.3f} to {-result.ci_lower:+.3f}" in row
    assert row.endswith("better")
