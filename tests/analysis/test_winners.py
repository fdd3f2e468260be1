"""Costs, the winner, the grid, and what goes into a paper."""

import json
import random
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import ALL_KINDS, FIXTURES, checks, codes, limits, note, rows_of, run, scored, write_rows

import evalstats
from evalstats import InputError, score
from evalstats.api.stored import report_from
from evalstats.layout.gates import gate_line
from evalstats.render.formats import rendered
from evalstats.stats import winner
from evalstats.stats.core.settings import Settings

MODELS = FIXTURES / "models.csv"


def priced(right, price, n=400):
    return [{"id": item, "score": item < right, "usd": price * (1 + item % 3)} for item in range(n)]


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_cost_is_the_mean_of_its_column_and_changes_nothing_else(kind):
    runs = [[row | {"usd": (seed + 1) * row["w"] + row["group"]} for row in rows_of(kind, seed)] for seed in (0, 1)]
    options = {"cluster": "group", "by": "topic", "resamples": 20}
    plain, report = (scored(kind, *runs, **options, **more) for more in ({}, {"cost": "usd"}))
    own = score(*runs, score="usd", lower_is_better=True, **options)
    for ours, without, alone in zip(*([*it.systems, *it.comparisons] for it in (report, plain, own)), strict=True):
        assert ours.metrics.pop("cost[usd]").point_estimate == approx(alone.metrics["mean"].point_estimate)
        assert ours.metrics == without.metrics
        assert limits(ours.slices["x"]["cost[usd]"]) == approx(limits(alone.slices["x"]["mean"]))
    assert report.headline == plain.headline


def test_a_cost_is_gated_only_when_asked():
    old, new = priced(300, 0.0000012), priced(300, 0.0000024)
    gates = ["change.cost[usd]<=10%", "cost<=0.00001", "diff.cost[*].ci_upper<=0"]
    report = score(old, new, cost="usd", no_regression=True, require=gates)
    assert [gate.passed for gate in report.gates] == [True, False, True, False]
    assert "0.00000240 → 0.00000479: clearly higher" in repr(report)
    assert not report.comparisons[0].broke
    new[0]["usd"] = None
    report = score(old, new, cost="usd", require="cost[usd]<=1")
    assert not report.passed
    assert "1 row without a value for usd" in note(report, "missing_costs")
    assert not score(old, old[1:], cost="usd", require="cost[usd]<=1").passed


@pytest.mark.parametrize(
    ("options", "cell", "message"),
    [
        ({"headline": "cost[usd]"}, 1, "never leads"),
        ({}, "1,250", "row 1.*the cost is"),
        ({}, -1, "from 0 up"),
        ({}, None, "no value for --cost"),
        ({"within": "2%"}, 1, "several systems"),
        ({"wide": "score"}, 1, "same for every system"),
    ],
)
def test_what_is_no_cost_is_refused(options, cell, message):
    with pytest.raises(InputError, match=message):
        score([{"score": True, "usd": cell}], cost="usd", **options)


def test_a_small_gap_keeps_its_digits():
    old = np.random.default_rng(0).uniform(1e-4, 2e-4, 40)
    new = old + np.tile([1e-5, -1e-5], 20) - 3.3e-6
    (gate,) = score(checks(old.tolist()), checks(new.tolist()), lower_is_better=True, no_regression=True).gates
    assert float(gate_line(gate).split("up to ")[1].split()[0]) > 0


def test_logs_offer_their_costs_under_usual_names():
    path = FIXTURES / "harnesses/promptfoo/prompts.json"
    results = json.loads(path.read_text("utf-8"))["results"]["results"]
    report = score(path, cost=["seconds", "tokens", "cost"])
    found = [
        np.mean([it.metrics[f"cost[{name}]"].point_estimate for it in report.systems]) for name in ("seconds", "tokens")
    ]
    assert found == approx(
        [
            np.mean([it["latencyMs"] / 1000 for it in results]),
            np.mean([it["response"]["tokenUsage"]["total"] for it in results]),
        ]
    )
    with pytest.raises(InputError, match="no column tokens"):
        score(FIXTURES / "harnesses/inspect/quiz.json", cost="tokens")


def test_within_takes_the_cheapest_that_is_sure():
    systems = {
        "big": priced(360, 9),
        "dear": priced(300, 10),
        "mid": priced(352, 3),
        "low": priced(340, 1),
        "toy": priced(200, 0.1),
    }
    report = score(systems, cost="usd", within="6%")
    assert report.choice.system == "mid"
    assert [it.system for it in report.choice.might_be] == ["low"]
    assert {it.name: it.beaten_by for it in report.systems if it.beaten_by} == {"dear": ["big", "mid", "low"]}
    needed = report.choice.might_be[0].items_needed
    more = {
        name: priced(round(sum(row["score"] for row in rows) * needed / 400), rows[0]["usd"], needed)
        for name, rows in systems.items()
    }
    assert score(more, cost="usd", within=0.06).choice.system == "low"
    assert score({"a": priced(9, 1, 10), "b": priced(9, 2, 10)}, cost="usd", within="1%").choice.system is None
    with pytest.raises(InputError, match="Write it as 6%"):
        score(systems, cost="usd", within=6)
    assert report_from(json.loads(rendered(report, "json"))) == report


def test_the_luck_of_equals_is_the_expected_maximum():
    found = winner.flattery(np.zeros(10), np.sqrt(2) * (1 - np.eye(10)), 1.0, Settings(seed=0))
    assert found == approx(stats.norm.expect(lambda x: 10 * x * stats.norm.cdf(x) ** 9), abs=0.04)


def test_the_winner_of_equals_is_marked_down_and_a_clear_one_is_not():
    rng = random.Random(0)
    equals = {f"p{k}": checks([rng.random() < 0.75 for _ in range(200)]) for k in range(20)}
    report = score(equals)
    own, best = report.metrics[report.best.system]["pass_rate"], report.best
    assert best.adjusted.ci_lower < 0.75 < best.adjusted.point_estimate < own.point_estimate - 0.025
    assert len(best.could_be) > 15
    assert len(repr(report).split("\n\n")[0].splitlines()) <= 5
    report = score(equals | {"good": checks([1] * 196 + [0] * 4)})
    assert report.best.could_be == ["good"]
    assert report.best.adjusted.point_estimate == 0.98
    assert "lucky" not in repr(report)


def test_among_many_systems_on_few_items_a_far_worse_one_is_out():
    rng = np.random.default_rng(0)
    systems = {f"s{k}": checks((rng.uniform(0.2, 1, 11) * (17 if k == 0 else 1)).tolist()) for k in range(91)}
    report = score(systems, lower_is_better=True)
    assert "s0" not in report.best.could_be
    assert report.systems[0].ranks["mean"][0] == 2


def test_a_grid_is_one_table_that_fits():
    report = score(MODELS, system="model", by="task", average_over="task", cost="usd")
    text = repr(report)
    assert text.count("\nox-mini") == 1
    assert "Pairs" not in text
    assert "Pairs" in rendered(report, "table", True)
    assert "ids_start_again" in codes(report)
    assert len(report.comparisons) == 10
    for leader in report.leaders[1:]:
        alone = score(MODELS, system="model", where={"task": leader.slice}).best
        assert leader.system == alone.system
        assert set(leader.could_be) >= set(alone.could_be)
    rows = [
        {"m": m, "t": f"a_long_task_name_{t}", "id": i, "score": i < t}
        for m in "abc"
        for t in range(12)
        for i in range(12)
    ]
    assert max(map(len, repr(score(rows, system="m", by="t")).splitlines())) <= 80


def test_each_system_is_named_only_for_what_it_is_best_at():
    options = {"score": ["passed", "usd"], "lower": "usd", "id": ["task", "id"]}
    first = " ".join(repr(score(MODELS, system="model", **options)).split("\n1,500")[0].split())
    assert first == "Of 5 systems, ox-large has the best pass_rate[passed]; ox-mini clearly has the best mean[usd]."


@pytest.mark.parametrize(
    ("path", "system", "task"), [("{t}/{m}.jsonl", "stem", "folder"), ("{m}/{t}.jsonl", "folder", "stem")]
)
def test_a_tree_of_files(tmp_path, path, system, task):
    for m, right in (("a", 9), ("b", 5), ("c", 1)):
        for t in ("sums", "quiz"):
            (file := tmp_path / path.format(m=m, t=t)).parent.mkdir(exist_ok=True)
            write_rows(file, checks([item < right + (t == "quiz") for item in range(10)]))
    report = score(tmp_path, system=system, by=task, average_over=task)
    assert report.metrics["a"]["pass_rate"].point_estimate == approx(0.95)
    assert report.comparisons[0].n == 20
    assert [(it.slice, it.system) for it in report.leaders] == [(None, "a"), ("quiz", "a"), ("sums", "a")]


def test_one_systems_repeated_ids_are_still_refused():
    with pytest.raises(InputError, match="--system COLUMN"):
        score(MODELS, where="task=coding", by="model")


def test_the_spread_between_runs():
    rows = [
        {"id": item, "seed": seed, "score": item < right} for seed, right in enumerate([5, 7, 9]) for item in range(10)
    ]
    report = score(rows, runs="seed")
    assert report.systems[0].details["runs"]["pass_rate"] == {
        "values": {"0": 0.5, "1": 0.7, "2": 0.9},
        "sd": approx(0.2),
    }
    assert report.metrics == score(rows, repeats=True).metrics
    assert "deviation of 0.200" in " ".join(repr(report).split())
    assert r"$\pm$ 20.0" in rendered(score(rows, rows, runs="seed"), "tex")
    with pytest.raises(InputError, match="twice in one run"):
        score([*rows, rows[0]], runs="seed")


ODD = ["a & b_%#$", "[x]*{y}", "\\input{z}~^<|>"]


@pytest.fixture
def papers(tmp_path):
    score(
        dict(zip(ODD, [priced(300, 3), priced(298, 1), priced(200, 2)], strict=True)),
        cost="usd",
        output=tmp_path / "r.json",
    )
    assert run("show", "r.json", "-o", "t.tex", "-o", "f.svg", cwd=tmp_path)[0] == 0
    return tmp_path


def test_a_stored_report_gives_a_table_and_a_figure(papers):
    table = (papers / "t.tex").read_text("utf-8")
    assert r"a \& b\_\%\#\$ & \textbf{\underline{75.0}}" in table
    assert r"\textbf{74.5}" in table
    assert "& 50.0" in table
    assert r"\input" not in table
    assert "95\\% confidence" in table
    assert "Bold marks" in table
    texts = [it.text for it in ElementTree.parse(papers / "f.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert set(ODD) <= set(texts)
    assert (papers / "f.svg").read_text("utf-8").count("fill:#fff") == 1
    with pytest.raises(InputError, match="one eval"):
        evalstats.run(FIXTURES / "evals.yaml", output=papers / "suite.tex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_table_compiles(papers):
    (papers / "d.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"
    )
    assert (
        subprocess.run(["pdflatex", "-interaction=batchmode", "d.tex"], cwd=papers, capture_output=True).returncode == 0
    )


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_report_has_a_table_and_a_figure(kind):
    for count in (1, 2, 3):
        report = scored(
            kind, *(rows_of(kind, seed) for seed in range(count)), resamples=20, by="topic" if count > 1 else None
        )
        assert ElementTree.fromstring(rendered(report, "svg")).find("{*}circle") is not None
        assert r"\bottomrule" in rendered(report, "tex")


def test_a_score_named_like_an_option_is_no_method():
    data = [{"ok": item % 2, "weight": item, "cluster": item % 3} for item in range(9)]
    text = rendered(score(data, score=["ok", "weight", "cluster"]), "tex")
    assert "weighted by" not in text
    assert "clusters by" not in text


def test_a_system_that_lacks_a_task_cannot_lead_the_average():
    passes = {"a": {"easy": 95, "hard": 20}, "b": {"easy": 93, "hard": 18}, "c": {"easy": 70}}
    data = [
        {"model": model, "task": task, "id": item, "score": item < count, "usd": 1 + (model != "c")}
        for model, tasks in passes.items()
        for task, count in tasks.items()
        for item in range(100)
    ]
    report = score(data, system="model", by="task", average_over="task", cost="usd", within="50%")
    assert report.best.system == "a"
    assert "c" not in (*report.best.could_be, report.choice.system)
    assert repr(report).startswith("Some values of task have no rows of c")
    assert "no rows of c" in rendered(report, "tex")
    assert "not all scored on the same items" in repr(score(data, system="model", id=["task", "id"]))


def test_nothing_is_chosen_on_costs_that_are_missing():
    dear, vague = ([{"id": item, "score": 1, "usd": usd} for item, usd in enumerate(it)] for it in ([2, 2], [1, None]))
    with pytest.raises(InputError, match="1 row without a value"):
        score(dear, vague, cost="usd", within="3%")


def test_a_leaderboard_has_the_same_last_digits_whatever_its_ids():
    def differences(name):
        rng = random.Random(0)
        runs = [[{"id": f"{name}{item}", "score": rng.expovariate(1)} for item in range(300)] for _ in range(3)]
        return [pair.metrics for pair in score(*runs).comparisons]

    assert differences("a") == differences("b")


def test_a_gate_on_several_costs_fails_if_any_does():
    rows = [{"score": 1, "usd": 0.5, "ms": 900}] * 3
    for costs in (["usd", "ms"], ["ms", "usd"]):
        assert "cost[ms]" in evalstats.score(rows, cost=costs, require="cost[*]<=1").gates[0].reason


def test_a_row_that_is_skipped_has_no_cost():
    rows = [{"gold": "a", "pred": "a", "usd": 1}, {"gold": None, "pred": "a", "usd": 100}]
    assert evalstats.classify(rows, cost="usd").metrics["cost[usd]"].point_estimate == 1
