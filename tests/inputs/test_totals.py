"""Totals under a table, and items that only look like one. All data here is made up."""

import random
from statistics import fmean

import pytest

from evalstats import InputError
from evalstats.inputs.detect import open_table
from evalstats.inputs.table import Request

TASKS = "task,score|sort,0.9|search,0.8|parse,0.4"
CLIPS = "clip,score|a.wav,50%|b.wav,20%|c.wav,20%"
CHECKS = "check,score|date,1|name,1|street,0"
WIDE = "id,text,tokens,score|q1,Why?,120,0.5|q2,How?,80,0.25|q3,Who?,70,0.6"


@pytest.fixture
def count_rows(tmp_path):
    def count(text):
        (tmp_path / "run.csv").write_text(text.replace("|", "\n") + "\n", "utf-8")
        return len(list(open_table(tmp_path / "run.csv", "", Request(lambda names: "score" in names)).rows()))

    return count


@pytest.mark.parametrize(
    ("items", "last"),
    [
        *(
            (TASKS, f"{name},0.7")
            for name in ("Averages", "MEAN:", "Overall (n=3)", "Mittelwert", "平均", "Mean WER", "")
        ),
        *((CLIPS, f"{name},30%") for name in ("Averages", "Whole corpus", "Keskiarvo")),
        (TASKS, "Grand total,2.1"),
        (TASKS, "Total,2.1|Average,70%"),
        (TASKS, "Average,0.71"),
        ("task,score|sort,0.21|search,0.52|parse,0.48", "Average,0.40"),
        (CHECKS, "Total,2"),
        (CHECKS, "Average,0.67"),
        (CHECKS, "Accuracy,66.7%"),
        (CHECKS, "Average,1|Total,2"),
        ("id,score|q1,pass|q2,pass|q3,fail", "Pass rate,67%"),
        ("id,score|q1,1|q2,1|q3,1", "Average,1"),
        ("id,score|1,0.2|2,0.3|3,0.4", "Average,0.3"),
        ("id;score|a;0,5|b;1,25|c;2", "Summe;3,75"),
        (WIDE, "Yhteensä,,270,0.45"),
        (WIDE, "Yhteensä,270,0.45"),
        (WIDE, "Total,,270"),
        (WIDE, "Total,,270,0.48"),
        (WIDE, ",,90,0.45"),
    ],
)
def test_a_total_is_no_row(count_rows, items, last):
    assert count_rows(f"{items}|{last}") == 3


@pytest.mark.parametrize(
    ("items", "last"),
    [
        (TASKS, "average,0.1"),
        (TASKS, "total,0.5"),
        (TASKS, "average,"),
        (CLIPS, "d.wav,30%"),
        (WIDE, "q4,When?,90,0.45"),
        (WIDE, "bonus,When?,90,0.45"),
        (CHECKS, "total,0"),
        (CHECKS, "city,1"),
        (CHECKS, "test_sum,1"),
        (CHECKS, "total price,1"),
        ("task,score|sort,3|search,3|parse,3", "merge,3"),
        ("task,score|sort,2|search,3|parse,4", "merge,3"),
        ("id,score|q1,0|q2,0|q3,0", "bonus,0"),
        ("id,score|a,1|b,0|c,0.5", "d,1.5"),
        ("field,gold,score|vendor,Acme,1|city,Oslo,1|day,Monday,0", "total,12.5,0"),
        ("gold,score|1,1|1,2|2,3", "4,6"),
    ],
)
def test_an_item_is_kept(count_rows, items, last):
    assert count_rows(f"{items}|{last}") == 4


@pytest.mark.parametrize(
    ("items", "last"),
    [
        (CHECKS, "total,1"),
        ("task,score|sort,1|search,1|parse,1", "mean,1"),
        (TASKS, "merge,0.7"),
        ("task,score|sort,1000|search,1500|parse,3500", "merge,2000"),
        (TASKS, "Total,57"),
        (CLIPS, "Average,41%"),
        (TASKS, "Mean,0.7|Std,0.26"),
    ],
)
def test_a_row_that_could_be_either_is_refused(count_rows, items, last):
    with pytest.raises(InputError, match=r"line 5: .* could be a total or an item"):
        count_rows(f"{items}|{last}")


def test_a_doubtful_row_is_an_item_once_it_is_the_first(count_rows):
    assert count_rows("check,score|total,1|date,1|name,1|street,0") == 4


def test_an_item_that_scores_the_mean_above_a_total_is_kept(count_rows):
    assert count_rows(f"{TASKS}|merge,0.7|Average,0.7") == 4


def test_a_short_row_that_is_no_total_is_still_refused(count_rows):
    with pytest.raises(InputError, match="line 5: the row has 3 cells"):
        count_rows(f"{WIDE}|q4,90,0.45")


@pytest.mark.parametrize("size", [20, 23, 24, 25, 31, 1023, 2500])
def test_a_total_takes_in_every_batch(count_rows, size):
    rng = random.Random(size)
    scores = [rng.randrange(100) / 100 for _ in range(size)]
    rows = "|".join(f"q{index},{score}" for index, score in enumerate(scores))
    assert count_rows(f"id,score|{rows}|Yhteensä,{sum(scores):.2f}|Keskiarvo,{fmean(scores):.4f}") == size


@pytest.mark.parametrize("values", [(1,), (0, 1), (0, 0.5, 1), (1, 2, 3, 4, 5), tuple(n / 10 for n in range(11))])
def test_no_random_item_is_dropped(count_rows, values):
    rng, lost = random.Random(0), []
    for _ in range(60):
        names = rng.sample(["sort", "search", "parse", "merge", "zip", "walk", "reverse", "fold"], rng.randrange(2, 9))
        text = "task,score|" + "|".join(f"{name},{rng.choice(values)}" for name in names)
        try:
            if count_rows(text) < len(names):
                lost.append(text)
        except InputError:
            continue
    assert lost == []
