import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint
from support import ROOT, RUBRIC, codes, limits, note, points

from evalstats import (
    InputError,
    MetricRubric,
    cumulative_proportions,
    load_rubric_config,
    median_ci,
    ordinal,
    ordinal_distribution,
    score,
)

SCORES = [1, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5]


def rubric_file(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "rubric.yaml"
    path.write_text(text, encoding=encoding)
    return path


def test_every_metric():
    metrics = ordinal([{"q": score} for score in SCORES], rubric=RUBRIC).systems[0].metrics
    expected = {
        "pass_rate[q]": 0.75,
        "median[q]": 4,
        "mean[q]": 4,
        "share[q:2]": 0,
        "share[q:5]": 5 / 12,
        "at_least[q:3]": 11 / 12,
    }
    assert {name: metrics[name].point_estimate for name in expected} == approx(expected)
    assert limits(metrics["pass_rate[q]"]) == approx(proportion_confint(9, 12, method="wilson"))
    assert metrics["at_least[q:4]"] == metrics["pass_rate[q]"]
    assert limits(metrics["median[q]"]) == (3, 5)


def test_the_median_is_a_level_and_few_items_span_the_scale():
    median = ordinal([{"q": 2}, {"q": 3}], rubric=RUBRIC).systems[0].metrics["median[q]"]
    assert (median.point_estimate, *limits(median)) == (2, 1, 5)
    assert [type(value) for value in median_ci([2.0, 3.0])] == [int] * 3


def test_nothing_is_rounded_and_cells_are_counted():
    rows = [{"q": 5, "r": None}, {"q": "4.0", "r": 4}, {"q": 3.5, "r": 0}, {"q": 1, "r": True}]
    report = ordinal(rows, rubric=RUBRIC)
    assert vars(report.systems[0].rows) == {"read": 4, "scored": 3, "skipped": 1, "missing": 1, "unmatched": 3}
    assert (points(report)["pass_rate[q]"], points(report)["pass_rate[r]"]) == (approx(2 / 3), 1)
    assert "pass_rate[q] would be 50%" in note(report, "left_out_worst_case")
    assert "pass_rate[r] would be 25%" in note(report, "left_out_worst_case")


def test_long_and_wide_files_agree():
    wide = [{"id": i, "q": score, "r": 6 - score} for i, score in enumerate(SCORES)]
    long = [{"id": row["id"], "Metric": name, "score": row[name]} for row in wide for name in "rq"]
    assert ordinal(long, rubric=RUBRIC).systems[0].metrics == ordinal(wide, rubric=RUBRIC).systems[0].metrics
    stranger = ordinal([*long, {"id": 0, "Metric": "tone", "score": 1}], rubric=RUBRIC)
    assert "tone" in note(stranger, "metric_not_in_rubric")
    assert stranger.systems[0].rows.skipped == 1


def test_picking_columns_and_reading_labels():
    rows = [{"rater": text} for text in ("Grounded", "mixed.", "4")]
    report = ordinal(rows, rubric=ROOT / "rubrics.yaml", score="rater=faithfulness")
    assert points(report)["mean[faithfulness]"] == 4
    with pytest.raises(InputError, match="Did you mean faithfulness"):
        ordinal(rows, rubric=ROOT / "rubrics.yaml", score="rater=faithfullness")


def test_an_inferred_rubric():
    report = ordinal([{"score": score} for score in (2, 4, 5, 6, 6)])
    assert report.settings["rubric"]["score"]["scale"] == [2, 3, 4, 5, 6]
    assert points(report)["pass_rate[score]"] == 0.6
    assert "inferred_rubric" in codes(report)
    with pytest.warns(UserWarning, match="Inferred"):
        assert ordinal_distribution([2, 4, 5, 6, 6]).pass_threshold == 5


def test_the_python_functions():
    found = ordinal_distribution(SCORES, MetricRubric("ordinal", [1, 2, 3, 4, 5], {5: "Best"}, 4), seed=0)
    assert [(level.label, level.count, level.is_passing) for level in found.levels][2:] == [
        ("3", 2, False),
        ("4", 4, True),
        ("Best", 5, True),
    ]
    assert (found.pass_rate_ci_lower, found.pass_rate_ci_upper) == approx(proportion_confint(9, 12, method="wilson"))
    assert (found.median, found.median_ci_lower, found.median_ci_upper) == median_ci(SCORES, seed=0) == (4, 3, 5)
    assert limits(cumulative_proportions(SCORES, [1, 2, 3, 4, 5])[4]) == approx(
        proportion_confint(9, 12, method="beta")
    )
    for stray in (6, 3.5, None):
        with pytest.raises(ValueError, match="off the scale"):
            ordinal_distribution([stray], RUBRIC.metrics["q"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_rubric_files_as_people_save_them(tmp_path, encoding):
    text = "metrics:\r\n  a: &base\r\n    type: binary\r\n    labels: {0: No, 1: Sí}\r\n  b: {<<: *base}\r\n"
    metrics = load_rubric_config(rubric_file(tmp_path, text, encoding)).metrics
    assert metrics["a"] == metrics["b"] == MetricRubric("binary", [0, 1], {0: "No", 1: "Sí"}, 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    scale: [1, 2]\n    scale: [1, 3]\n", "line 4: the key scale is given twice"),
        ("    threshold: 2\n", "line 3: threshold is an unknown key. Did you mean pass_threshold"),
        ("    scale: [1, 2]\n    pass_threshold: 3\n", "line 4: in q, pass_threshold has 3, which is off the scale"),
        ("    scale: [1, 2]\n    labels: {7: High}\n", "labels has 7"),
        ("    scale: [1, 1]\n", "a level twice"),
        ("    scale: 1-5\n", "not a list"),
        ("    type: likert\n", "the type is likert"),
        ("\tscale: [1]\n", "line 3: this is neither JSON nor YAML"),
        ("    scale: &a [*a]\n", "nest"),
    ],
)
def test_a_faulty_rubric_is_named(tmp_path, body, message):
    with pytest.raises(InputError, match=message):
        load_rubric_config(rubric_file(tmp_path, "metrics:\n  q:\n" + body))


def test_an_alias_bomb_is_refused(tmp_path):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))]
    with pytest.raises(InputError, match="10 MiB"):
        load_rubric_config(rubric_file(tmp_path, "\n".join(lines)))


def test_a_number_is_the_same_to_every_command():
    cells = ["4,0", "**5**", "２", 3.0]
    as_levels = ordinal([{"q": cell} for cell in cells], rubric=RUBRIC, resamples=10)
    assert points(as_levels)["mean[q]"] == points(score([{"score": cell} for cell in cells]))["mean"] == 3.5
