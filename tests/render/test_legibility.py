"""What a reader sees: digits, captions and examples."""

import pytest
from support import FIXTURES

import evalstats
from evalstats.layout.numbers import Shown
from evalstats.model.metric import Metric
from evalstats.model.results import MetricResult
from evalstats.render.formats import rendered
from evalstats.render.terminal import terminal_text


def words(report):
    return " ".join(terminal_text(report).split())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.8, 0.101, 0.9999001), "0.800 0.101–1.000"),
        ((0.9999001, 0.9, 1.0), "0.9999 0.900–1.000"),
        ((0.9992, 0.9, 0.9996), "0.999 0.900–1.000"),
        ((-0.004, -1.0, 1.0), "-0.004 -1.000 to 1.000"),
    ],
)
def test_digits(values, expected):
    point, lower, upper = values
    result = MetricResult(point_estimate=point, ci_lower=lower, ci_upper=upper, n=5, method="", confidence_level=0.95)
    shown = Shown(result, Metric("share"))
    assert f"{shown.estimate()} {shown.interval()}" == expected


def test_a_constant_answer_has_the_digits_of_its_row():
    rows = [{"gold": f"l{index % 20}", "pred": f"l{index % 20 if index % 3 else 0}"} for index in range(200)]
    assert " 200 0.005 " in words(evalstats.classify(rows, resamples=50))


def test_columns_close_up_before_a_name_is_broken():
    name = "a_slice_with_a_long_name_of_just_this_many_characters"
    rows = [{"passed": index % 2, "topic": name} for index in range(10)]
    text = terminal_text(evalstats.score(rows, by="topic"))
    assert name in text
    assert max(map(len, text.splitlines())) <= 80


def test_the_legend_explains_attempts_and_direction():
    attempts = [{"id": index // 2, "passed": index % 3 > 0} for index in range(20)]
    assert "pass^K: all K do." in words(evalstats.score(attempts, repeats=True))
    assert "Lower is better for hamming_loss." in words(evalstats.tags(FIXTURES / "tickets.jsonl", resamples=50))


def test_the_reasons_for_failing_account_for_every_wrong_answer():
    rows = [{"gold": "Paris", "pred": pred} for pred in ("Paris", "Rome", None, None)]
    assert "share no word with gold 1 are missing or unmatched 2" in words(evalstats.answers(rows))
    assert "are missing or unmatched" not in words(evalstats.answers(rows, invalid="skip"))


def test_long_names_and_ids_in_a_comparison():
    rows = [
        {"id": f"why, oh why {index}?", "model": model, "passed": model == "the_new_model"}
        for index in range(5)
        for model in ("the_old_model", "the_new_model")
    ]
    text = words(evalstats.score(rows, system="model"))
    assert "First is the_old_model, and second is the_new_model." in text
    assert 'fixed 5: "why, oh why 0?", "why, oh why 1?", "why, oh why 2?" and 2 more' in text


def test_a_tie_at_the_top_names_the_other_rivals():
    passes = {"a": 5, "b": 5, "c": 4}
    rows = [{"id": index, "model": it, "passed": index < passes[it]} for it in passes for index in range(10)]
    assert ": a, b. c could also be the best." in words(evalstats.score(rows, system="model"))


def test_examples_show_the_input_under_its_own_name_and_no_stray_number():
    rows = [
        {"gold": index % 2, "prob": 0.7, "other": "0.123456789012345", "question": f"why {index}"} for index in range(6)
    ]
    page = rendered(evalstats.probs(rows), "html")
    assert ">question</th>" in page
    assert ">why 0</td>" in page
    assert "0.123456789012345" not in page


def test_a_page_of_battles_speaks_of_neither_mistakes_nor_a_rows_share():
    page = rendered(evalstats.prefer(FIXTURES / "arena.csv", cluster="prompt"), "html")
    assert "Battles that the lower-rated system won" in page
    assert "of the row" not in page
