import krippendorff
import numpy as np
import pytest
from pytest import approx
from support import note, points

from evalstats import InputError, raters


def wide(*rows):
    return [{"id": item, **{f"rater{n}": cell for n, cell in enumerate(row, 1)}} for item, row in enumerate(rows)]


def long(*rows, **further):
    cells = [(item, n, cell) for item, row in enumerate(rows) for n, cell in enumerate(row, 1) if cell == cell]
    return [{"id": item, "annotator": f"rater{n}", "rating": cell, **further} for item, n, cell in cells]


def table_of(seed, items=40, width=5):
    rng = np.random.default_rng(seed)
    table = np.array([0, 1, 2, 5, 9.5])[(rng.integers(4, size=(items, 1)) + rng.integers(2, size=(items, width)))]
    table[:, 1:][rng.random((items, width - 1)) < 0.4] = np.nan
    return table


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(2))
def test_alpha_equals_krippendorff_in_both_shapes(level, seed):
    table = table_of(seed)
    report = raters(wide(*table), level=level, resamples=50)
    assert points(report)["alpha"] == approx(krippendorff.alpha(table.T, level_of_measurement=level))
    assert raters(long(*table)[::-1], level=level, resamples=50).metrics == report.metrics


def test_many_distinct_items_need_no_resampling():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2100, 1)) + rng.normal(size=(2100, 2))
    result = raters(wide(*table)).metrics["alpha"]
    # With two raters alpha is the correlation, whose standard error is (1 − r²) / √n.
    assert result.method == "guarded-jackknife"
    # The pseudo-item, whose ratings are as far apart as any, adds a fifth.
    assert 1 < (result.ci_upper - result.ci_lower) / (2 * 1.96 * 0.75 / 2100**0.5) < 1.25


def test_pairs_and_each_rater_against_the_rest():
    report = raters(wide((1, 1, 4), (2, 2, 2), (3, None, 5), (None, 1, None)), level="interval", resamples=20)
    found = points(report)
    assert (report.metrics["pair_agreement"].count, report.metrics["pair_agreement"].n) == (4, 7)
    assert (found["pair_agreement[rater3]"], found["bias[rater3]"], found["mae[rater1]"]) == approx(
        (0.4, 5 / 3, 3.5 / 3)
    )
    assert "1 item" in note(report, "single_ratings")
    assert report.systems[0].rows.skipped == 1


def test_the_most_disputed_items_come_first():
    report = raters(wide("aab", "aaa", "abc"), resamples=20)
    assert [entry["id"] for entry in report.mistakes()] == ["2", "0"]
    assert report.systems[0].details["disputes"][0] == {"ratings": ["a", "b", "c"], "items": 1}


def test_spellings_and_renamed_labels():
    assert points(raters(wide(("PASS", True), ("no", "Fail.")), resamples=20))["alpha"] == 1
    report = raters(wide(("poor", 1), ("good", 3)), map={"poor": 1, "good": 3}, level="ordinal", resamples=20)
    assert points(report)["alpha"] == 1


def test_a_rating_that_is_no_number_is_announced_and_holds_a_gate():
    report = raters(wide((1, 1), (2.5, 2.5), (3, "good")), fail_under=0, resamples=20)
    assert report.settings["level"] == "interval"
    assert "good" in note(report, "unmatched_answers")
    assert not report.passed


def test_whole_numbers_need_a_level():
    with pytest.raises(InputError, match=r"--level ordinal.*--level interval.*--level nominal"):
        raters(wide((1, 2), (3, 3)))


@pytest.mark.parametrize("gap", ["NA", "n/a", "#N/A", "NaN", "<NA>", "NULL"])
@pytest.mark.parametrize(("low", "high", "level"), [("a", "b", None), (1, 5, "ordinal")])
@pytest.mark.parametrize("form", [wide, long])
def test_a_word_for_a_gap_is_no_rating(gap, low, high, level, form):
    rows = form((low, low, gap), (high, gap, high), (low, high, high), (gap, gap, gap))
    expected = krippendorff.alpha([[0, 1, 0], [0, np.nan, 1], [np.nan, 1, 1]], level_of_measurement="nominal")
    assert points(raters(rows, level=level, resamples=20))["alpha"] == approx(expected)


def test_a_renamed_gap_is_a_label():
    assert raters(wide(("a", "a"), ("NA", "NA")), map="NA=other", resamples=20).metrics["pair_agreement"].n == 2


def test_a_dash_is_refused_until_it_is_explained():
    with pytest.raises(InputError, match="--map=-="):
        raters(wide(("a", "a"), ("-", "b")))


@pytest.mark.parametrize(
    ("label", "options", "pairs"), [("a", {"map": "-="}, 1), ("a", {"map": "-=minus"}, 2), ("+", {}, 2)]
)
def test_what_explains_a_dash(label, options, pairs):
    assert raters(wide((label, label), ("-", label)), resamples=20, **options).metrics["pair_agreement"].n == pairs


def test_rows_are_filtered_before_they_are_gathered():
    rows = long((1, 1, 2), (2, 2, 1), criterion="tone") + long((1, 2, 1), (2, 1, 1), criterion="facts")
    report = raters(rows, where={"criterion": "tone", "annotator": ["rater1", "rater2"]}, resamples=20)
    assert points(report)["alpha"] == 1
    assert "8 rows" in note(report, "filtered")
    assert len(raters(rows, system="criterion", resamples=20).systems) == 2
    assert raters(rows, id=["id", "criterion"], by="criterion", resamples=20).metrics["alpha"].n == 4


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (long((1, 2)) * 2, {}, 'row 3: "rater1" rates "0" a second time'),
        (long((1, 2)), {"by": "annotator"}, "differ in annotator"),
        (long((1, 2)), {"no_id": True}, "ids must say"),
        (wide((1, 2)), {"rater": "rater1"}, "no item has two ratings"),
        (wide((1, 2)), {"rater": ["rater1", "rater3"]}, "no column rater3"),
        (wide((1, 2)), {"wide": "rater*"}, "--wide"),
        (wide((1, 2)), {"rater": "a", "rater_in": "b"}, "--rater-in"),
        (wide("ab"), {"level": "ordinal"}, "needs numbers"),
        (wide(*[(n, n) for n in range(102)]), {"level": "ordinal"}, "101 different"),
        (long(range(1001)), {}, "1,000 raters"),
        ([{"a": 1, "b": 2}], {}, "no raters were found"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(InputError, match=message):
        raters(rows, **options)


@pytest.mark.parametrize("spelling", ["<think>2?</think>{}", "({})", "{},0"])
def test_a_rating_is_read_as_any_reply_is(spelling):
    rows = [{"ann": spelling.format(grade), "bo": grade} for grade in (3, 4, 4)]
    assert raters(rows, rater=["ann", "bo"]).metrics["alpha"].point_estimate == 1


def test_a_rating_that_was_cut_off_is_reported_and_fails_a_gate():
    rows = [{"ann": grade, "bo": grade, "cy": grade} for grade in "xy"] + [{"ann": "<think>x", "bo": "x", "cy": "x"}]
    report = raters(rows, rater=["ann", "bo", "cy"], fail_under=0.5)
    assert not report.passed
    assert "unmatched_answers" in {note.code for note in report.notes}


def test_raters_who_never_disagree_need_no_level():
    rows = [{"rater1": item % 5, "rater2": item % 5} for item in range(20)]
    assert raters(rows).metrics["alpha"].point_estimate == 1
