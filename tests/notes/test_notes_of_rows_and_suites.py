"""Each note on rows, comparisons and suites leaves the headline right. All rows are made up."""

import json
from pathlib import Path

import pytest
from suite_support import CHECK, build, first, passing, suite
from support import FIXTURES, checks, codes, pairs, run, write_rows

import evalstats
from evalstats import classify, prefer, score

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

THREE_OF_FOUR = checks([1, 1, 1, 0])
LABELLED = [{"id": n, **row} for n, row in enumerate(pairs("a b a b", "a b a a"))]


def informs(report, code, headline, difference=None):
    own = report.evals["e"] if hasattr(report, "evals") else report
    assert code in codes(report) | codes(own)
    assert own.systems[-1].metrics[own.headline[0]].point_estimate == pytest.approx(headline)
    if difference is not None:
        assert own.comparisons[0].metrics[own.headline[0]].point_estimate == pytest.approx(difference)


def test_detected():
    informs(classify(pairs("A B", ["The answer is A.", "I pick (A)."])), "detected", 0.5)


def test_missing_answers():
    informs(score(checks([1, 1, 1, None])), "missing_answers", 0.75)


def test_no_gold():
    informs(classify([*LABELLED, {"id": 9, "pred": "a"}]), "no_gold", 0.75)


def test_filtered():
    informs(score(THREE_OF_FOUR, where="id>1"), "filtered", 0.5)


def test_left_out_worst_case():
    informs(score(checks([1, 0, None]), invalid="skip"), "left_out_worst_case", 0.5)


def test_missing_costs():
    informs(score([{"score": 1, "usd": 2}, {"score": 0}], cost="usd"), "missing_costs", 0.5)


def test_partial_run():
    log = json.loads((FIXTURES / "harnesses/promptfoo/prompts.json").read_text())
    log["results"]["results"] = [row for row in log["results"]["results"] if row["promptIdx"] == 0 and row["success"]]
    Path("log.json").write_text(json.dumps(log))
    informs(score("log.json"), "partial_run", 1)


def test_small_sample():
    informs(score(THREE_OF_FOUR), "small_sample", 0.75)


def test_undefined():
    informs(score(checks([[1, 0], [1]]), k=2), "undefined", 0.75)


def test_uneven_attempts():
    informs(score(checks([[1, 0], [1]])), "uneven_attempts", 0.75)


def test_no_interval():
    informs(score(checks([40, 40])), "no_interval", 40)


def test_degenerate_interval():
    informs(classify(pairs("a b", "a b"), method="percentile"), "degenerate_interval", 1)


def test_direction():
    informs(score([{"took": 30}], [{"took": 40}], score="took"), "direction", 40, 10)


def test_rare_faults():
    informs(score(checks([0.5, 0.7]), checks([0.6, 0.8]), no_regression=True), "rare_faults", 0.7, 0.1)


def test_unshared_items():
    informs(score(THREE_OF_FOUR, checks([1, 0])), "unshared_items", 0.5, -0.5)


def test_evidence_lost():
    informs(score(checks([[1, 1], [1, 0]]), checks([[1], [0]])), "evidence_lost", 0.5, -0.25)


def test_slices_differ():
    old, new = ([row | {"lang": lang if row["id"] else "en"} for row in THREE_OF_FOUR] for lang in ("es", "fr"))
    informs(score(old, new, by="lang"), "slices_differ", 0.75, 0)


def test_paired_by_position():
    informs(score([{"score": 1}, {"score": 0}], [{"score": 1}, {"score": 1}]), "paired_by_position", 1, 0.5)


def test_joined_by_key():
    rows, gold = [{"question": "Why?", "pred": "a"}, {"question": "How?", "pred": "a"}], ["How?", "Why?"]
    informs(classify(rows, gold_file=pairs(gold, "b a", ("question", "gold"))), "joined_by_key", 0.5)


def test_order_differs():
    rows = [{"title": title, "score": title == "Why?"} for title in ("Why?", "How?", "Who?", "When?")]
    informs(score(rows, rows[::-1], no_id=True), "order_differs", 0.25, 0)


def test_ids_start_again():
    rows = [{"id": 1, "task": "a", "score": 1}, {"id": 1, "task": "b", "score": 1}, {"id": 2, "task": "b", "score": 0}]
    informs(score(rows, average_over="task"), "ids_start_again", 0.75)


def test_files_passed_over():
    Path("runs").mkdir()
    write_rows(Path("runs/a.jsonl"), THREE_OF_FOUR)
    Path("runs/notes.md").write_text("mine")
    informs(score("runs"), "files_passed_over", 0.75)


def test_rows_gathered():
    rows = [{"id": item, "who": who, "score": "xy"[item]} for item in range(2) for who in "ab"]
    informs(evalstats.raters(rows, rater_in="who", score="score"), "rows_gathered", 1)


def test_own_id_returned():
    report = evalstats.rank([{"id": "q", "gold": ["d"], "pred": ["q", "d"]}], headline="mrr")
    informs(report, "own_id_returned", 0.5)


def test_gold_in_prose():
    rows = pairs("Oslo Lima", ["Oslo", "Not Lima"])
    rows = [row | {"prob": prob} for row, prob in zip(rows, (0.9, 0.2), strict=True)]
    informs(evalstats.probs(rows, pred="pred"), "gold_in_prose", 1)


SWAPPED = [{"model_a": a, "model_b": b, "winner": "a"} for a, b in [("old", "new"), ("new", "old")] * 10]


def test_position_bias():
    informs(prefer(SWAPPED), "position_bias", 0.5)


def test_related_battles():
    informs(prefer(SWAPPED), "related_battles", 0.5)


def test_option_repeated():
    write_rows(Path("a.jsonl"), THREE_OF_FOUR)
    report = json.loads(run("score", "a.jsonl", "--seed", "1", "--seed", "2", "--json", cwd=".")[1])
    assert "option_repeated" in [note["code"] for note in report["notes"]]
    assert report["systems"][0]["metrics"]["pass_rate"]["point_estimate"] == 0.75


def test_discordance_assumed():
    report = evalstats.power(rate=0.8, gap=0.1)
    assert "discordance_assumed" in codes(report)
    # Runs at 80% and 90% that err independently differ on 0.8 * 0.1 + 0.2 * 0.9 of the items.
    assert report.plan["items_needed"] == evalstats.power(gap=0.1, discordance=0.26).plan["items_needed"]


def test_too_few_items():
    report = evalstats.power(rate=0.5, n=2)
    assert (report.plan["range_lower"], report.plan["range_upper"]) == (0, 1)
    assert "too_few_items" in codes(evalstats.power(n=2, discordance=0.1))


def test_saved():
    informs(build(passing(150), baseline=None), "saved", 0.75)


def test_gates_not_tested():
    informs(build(passing(150), baseline=None), "gates_not_tested", 0.75)


def test_recorded():
    informs(build(passing(150), baseline=None, history="past"), "recorded", 0.75)


def test_not_compared():
    informs(build(passing(150), {"input": ["run.jsonl"] * 2}, baseline=None), "not_compared", 0.75, 0)


def test_new_eval():
    suite(passing(150), {"old": CHECK}, save="base")
    informs(suite(None, {"old": CHECK, "e": CHECK}, baseline="base"), "new_eval", 0.75)


def test_evals_gone():
    suite(passing(150), {"old": CHECK, "e": CHECK}, save="base")
    informs(build(None), "evals_gone", 0.75, 0)


def test_not_saved():
    first(passing(150))
    informs(build(passing(100)), "not_saved", 0.5, -0.25)


def test_accepted():
    first(passing(150))
    informs(build(passing(100), accept="cheaper"), "accepted", 0.5, -0.25)


def test_reference_moved():
    first(passing(150))
    build(passing(149))
    informs(build(passing(100), accept="cheaper"), "reference_moved", 0.5, -0.245)


def test_items_added():
    first(passing(150))
    informs(build(passing(150, 300)), "items_added", 0.5, 0)


def test_items_edited():
    rows, keys = [{"id": n, "gold": "a", "pred": "a"} for n in range(20)], {"kind": "classify"}
    first(rows, keys)
    informs(build([rows[0] | {"gold": "b"}, *rows[1:]], keys), "items_edited", 0.95, 0)


def test_may_be_luck():
    evals = {"e": CHECK} | {f"f{k}": CHECK | {"input": "flaky.jsonl"} for k in range(9)}
    write_rows(Path("flaky.jsonl"), passing(180))
    suite(passing(180), evals, save="base")
    write_rows(Path("flaky.jsonl"), checks([8 <= n < 188 for n in range(200)]))
    informs(suite(passing(174), evals, baseline="base"), "may_be_luck", 0.87, -0.03)


def test_known_flaky():
    first(passing(150))
    for right in (149, 150, 149, 150):
        build(passing(right), history="past")
    informs(build(passing(149), history="past"), "known_flaky", 0.745, -0.005)


def test_damaged_runs():
    build(passing(150), baseline=None, history="past")
    Path("past/cut.json").write_text("{")
    report = evalstats.history("past")
    assert "damaged_runs" in codes(report)
    assert [point.point_estimate for point in report.evals["e"].trends["pass_rate"].points] == [0.75]
