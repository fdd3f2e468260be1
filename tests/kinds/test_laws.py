"""What must hold for every kind of data, with every shared option."""

import json
import pickle
import random

import pytest
from pytest import approx
from report_support import FORMATS, VALIDATOR
from support import ALL_KINDS, KINDS, rows_of, scored

from evalstats.api.stored import report_from
from evalstats.kinds import KINDS as REGISTRY
from evalstats.model.results import each_slice
from evalstats.render.formats import rendered

DESIGNS = {"plain": {}, "by": {"by": "topic"}, "cluster": {"cluster": "group"}, "repeats": {"repeats": True}}
DESIGNS["all"] = {"by": ["topic", "third"], "cluster": "group", "repeats": True}
DESIGNS["averaged"] = {"average_over": "third", "by": "topic"}
DESIGNS["averaged clusters"] = {"average_over": "topic", "cluster": "group", "repeats": True}
DESIGNS["weighted"] = {"weight": "w", "by": "topic"}
DESIGNS["all weighted"] = {**DESIGNS["averaged clusters"], "weight": "w"}

every_kind = pytest.mark.parametrize("kind", ALL_KINDS)
# The others refuse gold of one class.
every_kind_of_any_gold = pytest.mark.parametrize("kind", [kind for kind in ALL_KINDS if kind != "probs"])
every_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def run_of(kind, design, seed=0, **options):
    rows = rows_of(kind, seed, **options)
    return rows + rows_of(kind, seed + 100, **options) if design.get("repeats") else rows


def numbers(report):
    found = report.to_dict()
    return found["systems"], found["comparisons"]


def best_of(metric):
    return metric.extent[metric.direction > 0]


def floor_at(metric, value):
    """The gate that a metric is no worse than this."""
    return {"require": f"{metric.name}<={value}"} if metric.direction < 0 else {"fail_under": value}


def check_report(report):
    found = json.loads(rendered(report, "json"))
    VALIDATOR.validate(found)
    for system in found["systems"]:
        assert system["rows"]["read"] == system["rows"]["scored"] + system["rows"]["skipped"]
    for holder in [*report.systems, *report.comparisons]:
        for results in [holder.metrics, *dict(each_slice(holder.slices_by)).values()]:
            for name, result in results.items():
                metric = report._metrics[name]
                low, high = metric.extent
                low, high = (low, high) if holder in report.systems else (low - high, high - low)
                # Without bounds, items that are all alike show nothing of how others could differ.
                if result.point_estimate is not None and (metric.bounds or result.ci_lower is not None):
                    assert low <= result.ci_lower <= result.point_estimate <= result.ci_upper <= high, name
                    assert result.ci_lower < result.ci_upper or metric.is_stepwise, name
    table = rendered(report, "table")
    assert max(map(len, table.splitlines())) <= 80
    assert repr(pickle.loads(pickle.dumps(report))) == table


@every_kind
@every_design
def test_row_order_changes_nothing(kind, design):
    runs = [run_of(kind, design, seed) for seed in (0, 1)]
    shuffled = [random.Random(seed).sample(rows, len(rows)) for seed, rows in enumerate(runs)]
    report = scored(kind, *runs, **design)
    assert numbers(scored(kind, *shuffled, **design)) == numbers(report)
    check_report(report)


@every_kind
@every_design
def test_a_count_of_two_is_a_repeated_row(kind, design):
    rows = [{**row, "n": 1 + index % 2} for index, row in enumerate(run_of(kind, design))]
    options = {**design, "no_id": not design.get("repeats")}
    report = scored(kind, rows, count="n", **options)
    assert numbers(report) == numbers(scored(kind, rows + rows[1::2], **options))
    check_report(report)


@every_kind
@every_design
def test_gold_against_itself_is_perfect_but_not_certain(kind, design):
    report = scored(kind, run_of(kind, design, skill=1), **design)
    for name in report.headline:
        metric, result = report._metrics[name], report.systems[0].metrics[name]
        assert result.point_estimate == approx(best_of(metric), abs=1e-12)
        assert result.ci_lower < result.ci_upper if metric.bounds else result.ci_lower is None
    assert not list(report.mistakes())
    check_report(report)


@every_kind
@every_design
def test_a_run_against_its_copy(kind, design):
    comparison = scored(kind, run_of(kind, design), run_of(kind, design), **design).comparisons[0]
    for result in comparison.metrics.values():
        assert (result.point_estimate, result.p_value or 1) == (0, 1)
        assert result.verdict in ("inconclusive", None)
    assert comparison.fixed == comparison.broke == []


@every_kind
@pytest.mark.parametrize(
    "design",
    [{}, DESIGNS["all"], DESIGNS["averaged"], DESIGNS["weighted"], {"unpaired": True, "by": "topic"}],
    ids=["plain", "all", "averaged", "weighted", "unpaired"],
)
def test_swapping_two_runs_flips_the_sign(kind, design):
    old, new = run_of(kind, design, 0, size=90, skill=0.1), run_of(kind, design, 1, size=90, skill=0.95)
    report = scored(kind, old, new, **design)
    forward, backward = report.comparisons[0], scored(kind, new, old, **design).comparisons[0]
    for name, one in forward.metrics.items():
        other = backward.metrics[name]
        assert (one.point_estimate, one.ci_lower, one.p_value) == approx(
            (-other.point_estimate, other.ci_upper and -other.ci_upper, other.p_value)
        )
        assert one.point_estimate == approx(
            report.systems[1].metrics[name].point_estimate - report.systems[0].metrics[name].point_estimate
        )
    assert (forward.metrics[report.headline[0]].verdict, backward.metrics[report.headline[0]].verdict) == (
        "better",
        "worse",
    )
    assert forward.fixed == backward.broke
    check_report(report)


@every_kind
@pytest.mark.parametrize("design", [{}, DESIGNS["all"], {"unpaired": True}], ids=["plain", "all", "unpaired"])
def test_a_leaderboard(kind, design):
    usual = scored(kind, rows_of(kind))
    # A perfect run has no interval of its own where the metric has no bounds.
    best = 1 if usual._metrics[usual.headline[0]].bounds else 0.9
    skills = {"weak": 0, "strong": best, "twin": best}
    rows = [
        {**row, "model": name} for name, skill in skills.items() for row in run_of(kind, design, size=60, skill=skill)
    ]
    report = scored(kind, rows, system="model", **design)
    assert {s["name"]: s["rank"] for s in report.to_dict()["systems"]} == {
        "weak": [3, 3],
        "strong": [1, 2],
        "twin": [1, 2],
    }
    check_report(report)


@every_kind
def test_a_slice_is_the_same_as_a_filter(kind):
    report = scored(kind, rows_of(kind), by="topic")
    for topic, results in report.systems[0].slices.items():
        alone = scored(kind, rows_of(kind), where={"topic": topic}).systems[0].metrics
        assert results == {name: alone[name] for name in report.headline}


@every_kind
def test_copies_of_an_item_are_no_new_evidence(kind):
    def width(report):
        result = report.systems[0].metrics[report.headline[0]]
        return result.ci_upper - result.ci_lower

    rows = rows_of(kind)
    once = width(scored(kind, rows))
    assert width(scored(kind, rows * 9, no_id=True)) < 0.5 * once
    assert width(scored(kind, rows * 9, repeats=True)) > 0.85 * once
    assert width(scored(kind, rows * 9, no_id=True, cluster="id")) > 0.85 * once


@every_kind
def test_a_lost_answer_is_counted_and_listed(kind):
    rows = rows_of(kind, skill=1)
    rows[4] = {key: value if key in ("id", "gold", "human") else None for key, value in rows[4].items()}
    usual = scored(kind, rows)
    gate = floor_at(leading := usual._metrics[usual.headline[0]], best_of(leading))
    report = scored(kind, rows, **gate)
    assert report.systems[0].rows.missing == len(report.headline)
    assert not report.passed
    assert [(entry["line"], entry["id"], entry["row"]) for entry in report.mistakes()] == [(5, "i4", rows[4])]
    assert scored(kind, rows, **gate, invalid="skip").passed


@every_kind_of_any_gold
@pytest.mark.parametrize("method", ["auto", "bca", "percentile"])
@pytest.mark.parametrize("systems", [1, 2, 3])
def test_a_single_item_reports_in_every_format(kind, method, systems):
    report = scored(
        kind, *(rows_of(kind, seed, size=1) for seed in range(systems)), method=method, by="topic", resamples=20
    )
    VALIDATOR.validate(json.loads(rendered(report, "json")))
    for form in ("table", "markdown", "csv", "junit", *(["html"] if method == "auto" else [])):
        assert "nan" not in rendered(report, form).lower()


def test_every_registered_kind_is_under_these_laws():
    assert {command for command, _, _ in KINDS.values()} == set(REGISTRY)


@every_kind
@pytest.mark.parametrize("systems", [1, 2, 3])
def test_any_metric_can_lead(kind, systems):
    runs = [rows_of(kind, seed, size=18) for seed in range(systems)]
    usual = scored(kind, *runs, resamples=50)
    details = [name for name, metric in usual._metrics.items() if metric.is_detail]
    for name in [name for name in usual._metrics if name not in details[:-1]]:
        floor = {"require": f"{name}>=0.5"} if usual._metrics[name].direction < 0 else {"fail_under": 0.5}
        report = scored(kind, *runs, headline=name, by="topic", resamples=50, **floor)
        assert report.headline == [name]
        assert report.gates[0].expression == f"{name}>=0.5"
        assert report.systems[0].metrics == usual.systems[0].metrics
        assert all(list(results) == [name] for results in report.systems[0].slices.values())
        assert all(name in comparison.metrics for comparison in report.comparisons)
        assert name in repr(report)


@every_kind
def test_an_average_is_the_mean_of_the_filters(kind):
    rows = [row for index, row in enumerate(rows_of(kind, size=60)) if row["topic"] == "x" or index < 24]
    report, alone = scored(kind, rows, average_over="topic"), [scored(kind, rows, where={"topic": t}) for t in "xy"]
    for name, result in report.metrics.items():
        if not report._metrics[name].baseline_of and not report._metrics[name].is_detail:
            assert result.point_estimate == approx(sum(one.metrics[name].point_estimate for one in alone) / 2), name


@every_kind
@pytest.mark.parametrize("systems", [1, 2, 3])
def test_a_stored_report_is_the_same_report(kind, systems):
    runs = [run_of(kind, DESIGNS["all"], seed, size=18) for seed in range(systems)]
    report = scored(kind, *runs, **DESIGNS["all"], require="rows.missing>0")
    loaded = report_from(json.loads(rendered(report, "json")))
    unpickled = pickle.loads(pickle.dumps(report))
    for form in set(FORMATS) - {"html"}:
        assert rendered(loaded, form, show_all=True) == rendered(unpickled, form, show_all=True)


@every_kind_of_any_gold
@pytest.mark.parametrize("design", [{"by": "topic"}, DESIGNS["averaged clusters"]], ids=["by", "averaged"])
@pytest.mark.parametrize("systems", [1, 2, 3])
@pytest.mark.parametrize("answer", [0, 1], ids=["all right", "all wrong"])
def test_rows_that_are_all_alike_render_in_every_format(kind, design, systems, answer):
    rows = [{**row, **ALL_KINDS[kind][2](0, answer)} for row in rows_of(kind, size=7)]
    report = scored(kind, *[rows] * systems, **design, resamples=20)
    for form in FORMATS:
        assert "nan" not in rendered(report, form).lower()


@every_kind
def test_mistakes_fixes_and_breaks_follow_the_metrics_direction(kind):
    perfect, flawed = rows_of(kind, skill=1), rows_of(kind, skill=1)
    flawed[3] |= ALL_KINDS[kind][2](0, 2)
    assert [entry["id"] for entry in scored(kind, flawed).mistakes()] == ["i3"]
    comparison = scored(kind, perfect, flawed).comparisons[0]
    assert (comparison.fixed, comparison.broke) == ([], ["i3"])


@every_kind
def test_weights_move_estimates_as_counts_would_and_leave_counts_alone(kind):
    rows = [row | {"n": int(2 * row["w"]), "tiny": row["w"] / 1e9, "same": 7} for row in rows_of(kind)]
    weighted, counted, plain = (scored(kind, rows, **given) for given in ({"weight": "w"}, {"count": "n"}, {}))
    rescaled = scored(kind, rows, weight="tiny")
    for name, result in weighted.metrics.items():
        # Alpha allows for the sample's size.
        assert result.point_estimate == approx(
            counted.metrics[name].point_estimate, abs=0.02 if name == "alpha" else 1e-9
        )
        assert (result.point_estimate, result.n) == approx(
            (rescaled.metrics[name].point_estimate, rescaled.metrics[name].n)
        )
        if not weighted._metrics[name].baseline_of:
            assert (result.n, result.count) == (plain.metrics[name].n, plain.metrics[name].count), name
    one, other = (report.metrics[report.headline[0]] for report in (weighted, counted))
    assert one.ci_upper - one.ci_lower > 1.5 * (other.ci_upper - other.ci_lower)
    assert scored(kind, rows, weight="same").metrics == plain.metrics
    assert "weighted by w" in repr(weighted)
