"""The conditions of --where, the forms of --by, and paths that sum or count."""

import datetime

import pandas
import pytest
from support import checks, points, write_rows

import evalstats
from evalstats import InputError, score

ROWS = [
    {"id": 0, "n": 1, "at": "2026-03-08T23:30:00-02:00", "text": "Refund, please", "lang": "en", "score": 1},
    {"id": 1, "n": "5", "at": "2026-03-08T12:00:00Z", "text": "was refunded", "lang": "es", "score": 0},
    {"id": 2, "n": 9.5, "at": "March 1, 2026", "text": "我要REFUND吗", "lang": "es", "score": 1},
    {"id": 3, "n": None, "at": "", "text": "my credit\ncard", "lang": None, "score": 0},
    {"id": 4, "n": "NA", "at": 1774000000, "text": ["a refund"], "lang": "de", "score": 1},
]


def kept(*where):
    report = score([row | {"score": 0} for row in ROWS], where=where, as_="verdict")
    assert report.systems[0].rows.read == len(ROWS)
    return [int(entry["id"]) for entry in report.mistakes()]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (["n>=5"], [1, 2]),
        (["n > 5"], [2]),
        (["n<5"], [0]),
        (["n>1", "n<=9.5", "n!=5"], [2]),
        (["lang!=es"], [0, 3, 4]),
        (["lang=es", "lang=de", "lang!=es"], [4]),
        (["text~refund"], [0, 2, 4]),
        (["text~Credit card"], [3]),
        (["text~refund", "text~please"], [0]),
        (["at<=2026-03-08"], [1, 2]),
        (["at>2026-03-08T11:00"], [0, 1, 4]),
        (["len(text)<=1"], [4]),
        (["len(text)>12"], [0, 3]),
    ],
)
def test_conditions(where, ids):
    assert kept(*where) == ids


@pytest.mark.parametrize(
    ("where", "message"),
    [("lang>3", "row 1.*needs a number"), ("n>big", "neither a number"), ("text~?", "no word"), ("n", "of the form")],
)
def test_a_condition_that_cannot_be_tested_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        kept(where)


def test_a_real_column_wins():
    names = {"a>b": "x", "n:4": "p", "a,b": "q", "len(a)": "r", "meta": {"n:2": "s", "n": 1}}
    rows = [row | names | {"a": "long", "b": 1, "n": row["id"]} for row in checks([1, 0, 1, 1])]
    report = score(rows, where="a>b=x", by=["n:4", "a,b", "len(a)", "meta.n:2"])
    assert [list(it) for it in report.systems[0].slices_by.values()] == [["p"], ["q"], ["r"], ["s"]]
    assert report.settings["where"] == {"a>b": ["x"]}


def test_ranges_are_those_of_pandas_and_keep_their_order():
    numbers = [(item * 37) % 200 for item in range(200)]
    rows = [{"id": item, "n": n, "score": n < 60 or n > 180} for item, n in enumerate(numbers)]
    expected = pandas.DataFrame(rows).groupby(pandas.qcut(numbers, 4), observed=True).score.mean()
    report = score(rows, by="n:4", require="pass_rate{0 to 49}>=1")
    found = {name: it["pass_rate"].point_estimate for name, it in report.systems[0].slices.items()}
    assert list(found) == ["0 to 49", "50 to 99", "100 to 149", "150 to 199"]
    assert report.passed
    assert list(found.values()) == pytest.approx(expected.tolist())
    text = repr(score(rows, rows[::-1], by="n:4"))
    assert text.index("50 to 99") < text.index("100 to 149") < text.index("150 to 199")


def test_one_common_number_uses_up_one_range():
    rows = [{"n": max(n, 0), "score": 1} for n in range(-70, 31)] + [{"score": 1}]
    assert list(score(rows, by="n:4").systems[0].slices) == ["0", "1 to 10", "11 to 20", "21 to 30", "(none)"]


def test_periods_and_crossed_columns():
    days = [datetime.date(2026, 12, 25) + datetime.timedelta(days=day) for day in range(12)]
    rows = [{"at": str(day), "lang": ["a, b", "c"][day.day % 2], "score": day.year == 2026} for day in days]
    found = score(rows, by=["at:week", "at:month", "lang,at:month"]).systems[0].slices_by
    assert list(found["at:week"]) == ["2026-W52", "2026-W53", "2027-W01"]
    assert [it["pass_rate"].n for it in found["at:month"].values()] == [7, 5]
    assert list(found["lang,at:month"]) == ['"a, b", 2026-12', '"a, b", 2027-01', "c, 2026-12", "c, 2027-01"]
    with pytest.raises(InputError, match=r"row 2.*03/04/2026"):
        score([rows[0], rows[1] | {"at": "03/04/2026"}], by="at:week")
    with pytest.raises(InputError, match="2 to 1,000"):
        score(rows, by="at:1")


def test_a_path_sums_and_counts_a_list():
    steps = [[{"tokens": 5, "failed": True}, {"tokens": 7}], [{"tokens": 30, "failed": False}], []]
    rows = [{"steps": own, "ok": True} for own in steps]
    assert points(score(rows, score="steps.*.tokens"))["mean"] == 14
    assert points(score(rows, score="len(steps)"))["mean"] == 1
    assert score(rows, score="ok", where="steps.*.failed>0").systems[0].rows.scored == 1
    odd = [*rows, {"steps": [{"tokens": "many"}, {"tokens": 1}]}]
    assert score(odd, score="steps.*.tokens").systems[0].rows.missing == 1
    with pytest.raises(InputError, match="no column fits"):
        evalstats.raters([{"ratings": [1, 2]}, {"ratings": [2, 2]}], rater="ratings.*")


def test_a_baseline_takes_conditions_and_ranges(tmp_path):
    rows = [{"id": item, "n": item, "lang": "ab"[item % 2], "pred": "x"} for item in range(40)]
    write_rows(tmp_path / "a.jsonl", rows[:-1])
    write_rows(tmp_path / "gold.jsonl", [{"id": item, "gold": "x"} for item in range(40)])
    keys = "kind: classify, input: a.jsonl, gold-file: gold.jsonl, where: [n>=10], by: ['n:2', 'lang,n:2']"
    (tmp_path / "evals.yaml").write_text(f"evals:\n  e: {{{keys}}}\n")
    alone = evalstats.run(tmp_path / "evals.yaml", save=tmp_path / "b").evals["e"]
    pair = evalstats.run(tmp_path / "evals.yaml", baseline=tmp_path / "b").evals["e"].comparisons[0]
    assert pair.n == alone.systems[0].rows.scored == 30
    assert pair.is_unchanged
    assert list(pair.slices_by["n:2"]) == list(alone.systems[0].slices_by["n:2"])
