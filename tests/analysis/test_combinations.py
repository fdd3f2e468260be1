"""What reports say where several features meet."""

import random

import pytest
from support import checks, limits, pairs, write_rows

from evalstats import classify, score, show, tags
from evalstats.render.formats import rendered


def prose(report):
    return " ".join(repr(report).split())


def test_fixes_and_breaks_that_cancel_in_clusters_are_not_nothing():
    old, new = ([{"id": i, "group": i // 2, "score": i % 2 == side} for i in range(40)] for side in (0, 1))
    text = prose(score(old, new, cluster="group", no_regression=True))
    assert "is 50% in both." in text
    assert "broke 20" in text
    assert "nothing changed" not in text
    assert "every item" not in text


def test_one_unchanged_score_of_several_is_not_nothing():
    old, new = ([{"id": i, "ok": i % 2, "ms": (100 + i) * times} for i in range(30)] for times in (1, 2))
    assert "nothing changed" not in prose(score(old, new, score=["ok", "ms"], lower="ms"))


def test_too_few_items_are_too_few_however_many_tags_they_have():
    old, new = (pairs([list("abcdefgh")] * 3, [list(found)] * 3) for found in ("abcdefgh", "ab"))
    assert "With only 3 items, no result could have been clear; it takes at least 6." in prose(tags(old, new))


def test_slices_of_numbers_without_a_direction_are_not_called_weak():
    rows = [{"lang": "ab"[i % 2], "ms": 100 + i} for i in range(10)]
    assert "mean by lang, lowest first" in prose(score(rows, score="ms", by="lang"))
    assert "mean by lang, weakest first" in prose(score(rows, score="ms", by="lang", lower_is_better=True))


def test_a_page_draws_a_percentile_that_has_only_a_lower_limit():
    report = score(checks(range(10, 40)), checks(range(20, 50)), percentiles=95, headline="p95")
    assert "or more" in rendered(report, "html")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("x", "y"):
        write_rows(tmp_path / "run" / f"{name}.jsonl", pairs("a b b", "a a b"))
    return tmp_path / "run"


def test_a_stored_report_keeps_the_files_of_a_folder_s_lines(folder, tmp_path):
    report = classify(folder, resamples=50, output=tmp_path / "report.json")
    stored = show(tmp_path / "report.json")
    assert repr(stored) == repr(report)
    assert stored.systems == report.systems
    assert [line.file for line in stored.systems[0].confusion.cells[1].lines] == sorted(map(str, folder.iterdir()))


def test_an_example_from_a_folder_names_its_file(folder):
    page = rendered(classify(folder, resamples=50), "html")
    assert f">{folder / 'y.jsonl'}<" in page
    assert "j, s, o, n" not in page


def test_scores_pair_by_name_in_whatever_order_a_function_gives_them():
    old, new = [{"id": 1, "all": {"a": True, "b": False}}], [{"id": 1, "all": {"b": False, "a": True}}]
    report = score(old, new, score=lambda row: row["all"])
    assert [system.metrics["pass_rate[a]"].count for system in report.systems] == [1, 1]


def test_many_distinct_numbers_pair_alike_in_a_leaderboard_and_in_any_order():
    rng = random.Random(0)
    values = [[round(rng.random(), 3) for _ in range(300)] for _ in range(3)]
    runs = [checks(own) for own in values]
    pair = score(*runs).comparisons[0]
    gaps = [after - before for before, after in zip(*values[:2], strict=True)]
    assert (pair.fixed_count, pair.broke_count) == (sum(it > 0 for it in gaps), sum(it < 0 for it in gaps))
    assert pair.metrics["mean"].point_estimate == pytest.approx(sum(gaps) / 300)
    alone = score(*runs[:2]).comparisons[0]
    assert limits(pair.metrics["mean"]) == pytest.approx(limits(alone.metrics["mean"]))
    assert score(*(run[::-1] for run in runs[:2])).comparisons[0] == alone
