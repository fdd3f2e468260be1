"""What the usual report leaves out, and --brief."""

import json

import pytest
from jsonschema import Draft202012Validator
from support import ALL_KINDS, FIXTURES, KINDS, ROOT, checks, pairs, rows_of, run, scored, write_rows

import evalstats
from evalstats.api.stored import report_from
from evalstats.render.formats import rendered

BRIEF = Draft202012Validator(json.loads((ROOT / "src/evalstats/brief.schema.json").read_text("utf-8")))
OLD, NEW = FIXTURES / "preds.jsonl", FIXTURES / "preds-new.jsonl"


def brief(report):
    found = json.loads(rendered(report, "json", is_brief=True))
    BRIEF.validate(found)
    return found


def is_part_of(part, whole):
    if isinstance(part, dict):
        return all(is_part_of(value, whole[key]) for key, value in part.items())
    return all(map(is_part_of, part, whole)) and len(part) == len(whole) if isinstance(part, list) else part == whole


def test_a_comparison_has_one_line_for_what_did_not_clearly_change():
    report = evalstats.classify(OLD, NEW, resamples=100)
    text, whole = repr(report), rendered(report, "table", show_all=True)
    assert len(text.splitlines()) <= 22
    assert "No clear change in 18 other metrics" in text
    assert all(name not in text and name in whole and name in rendered(report, "csv") for name in ("mcc", "f1[bug]"))


def test_whatever_clearly_changed_is_shown():
    gold = ["a"] * 200 + ["b"] * 12 + ["c"] * 20
    old, new = pairs(gold, ["c"] * 12 + gold[12:]), pairs(gold, ["a"] * 212 + ["c"] * 20)
    report = evalstats.classify(old, new, resamples=100)
    verdicts = {name: it.verdict for name, it in report.comparisons[0].metrics.items()}
    shown = {line.split()[0] for line in repr(report).splitlines() if line} & verdicts.keys()
    assert verdicts["accuracy"] == "inconclusive"
    assert "recall[b]" in shown
    assert shown == {"accuracy"} | {name for name, verdict in verdicts.items() if verdict != "inconclusive"}


def test_a_row_waits_only_while_it_repeats_another():
    assert "f1_micro" not in repr(report := evalstats.classify(OLD, resamples=100))
    assert "f1_micro" in rendered(report, "table", show_all=True)
    assert "f1_micro" in repr(evalstats.classify(pairs("a b a", "a b ?"), resamples=100))
    assert "pass@1" not in repr(evalstats.score(FIXTURES / "attempts.jsonl", repeats=True))


def test_tools_with_one_call_each_wait():
    calls = [[{"name": f"tool{item}", "arguments": {}}] for item in range(40)] + [
        [{"name": "usual", "arguments": {}}]
    ] * 30
    report = evalstats.tools(pairs(calls, calls))
    assert "tool7" not in repr(report)
    assert "usual" in repr(report)
    assert "40 of 41" in repr(report)
    assert "tool7" in rendered(report, "table", show_all=True)


@pytest.mark.parametrize("form", ["table", "markdown", "html"])
def test_one_word_for_one_verdict(form):
    text = rendered(evalstats.classify(OLD, NEW, by="topic", resamples=100), form, show_all=True)
    assert "inconclusive" in text
    assert "unclear" not in text


def test_a_passing_eval_is_one_row_of_the_comment(tmp_path):
    write_rows(tmp_path / "run.jsonl", checks([1, 1, 1, None]))
    evals = {"fine": {"fail-under": 0.5}, "bad": {"fail-under": 0.9}}
    suite = {"evals": {name: {"kind": "score", "input": "run.jsonl", **gate} for name, gate in evals.items()}}
    (tmp_path / "evals.yaml").write_text(json.dumps(suite))
    report = evalstats.run(tmp_path / "evals.yaml")
    (row,) = (line for line in report.to_markdown().splitlines() if "fine" in line)
    assert "1 missing" in row
    assert report.to_markdown().count("<details>") == 1
    assert rendered(report, "markdown", show_all=True).count("<details>") == 2
    assert [(name, it["passed"]) for name, it in brief(report)["evals"].items()] == [("fine", True), ("bad", False)]
    text = rendered(report, "table", is_brief=True)
    assert "FAIL bad" in text
    assert "fine: 1 missing answer" in text
    assert "95% CI" not in text


@pytest.mark.parametrize("systems", [1, 2, 3])
@pytest.mark.parametrize("kind", [it for it in ALL_KINDS if it in KINDS])
def test_the_brief_object_is_a_part_of_the_whole(kind, systems):
    report = scored(kind, *(rows_of(kind, seed) for seed in range(systems)), require="rows.missing<=0")
    found = brief(report)
    assert found.pop("brief")
    assert found.pop("passed") == report.passed
    assert found.pop("answer")
    assert all(note in report.to_dict()["notes"] for note in found.pop("warnings"))
    assert is_part_of(found, report.to_dict())
    assert found["systems"][0]["metrics"].keys() == set(report.headline)


def test_brief_keeps_warnings_and_drops_advice():
    report = evalstats.score(checks([1, 0, None]), fail_under=0.9)
    text = rendered(report, "table", is_brief=True)
    assert all(part in text for part in ("1 of 3", "FAIL", "1 missing answer"))
    assert "half as wide" not in text
    assert [it["code"] for it in brief(report)["warnings"]] == ["missing_answers"]
    assert "1 skipped" in rendered(evalstats.score(checks([1, 0]), where="id=0"), "table", is_brief=True)


def test_every_other_report_can_be_brief():
    assert brief(evalstats.history(FIXTURES / "history"))["answer"].startswith("1 of 2 evals got worse")
    assert brief(evalstats.power(gap=0.1, discordance=0.2))["plan"]["items_needed"] > 0
    found = brief(evalstats.score(FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl", why=True))
    assert found["why"]["findings"][0]["where"] == ["tokens>3800"]
    with pytest.raises(evalstats.InputError, match="--brief"):
        report_from(found)


def test_brief_changes_only_what_is_printed(tmp_path):
    status, out, _ = run("classify", OLD, "--brief", "--json", "--fail-under", 0.9, "-o", tmp_path / "r.json")
    assert (status, out.count("\n"), json.loads(out)["passed"]) == (1, 1, False)
    assert "mcc" in evalstats.show(tmp_path / "r.json").metrics
    assert run("classify", OLD, "--brief", "--all")[0] == 2


def test_help_opens_with_examples_and_the_commands_own_options():
    usual, whole = run("tags", "--help")[1], run("tags", "--help-all")[1]
    assert usual.count(" evalstats tags ") == 3
    assert usual.index("Examples") < usual.index("--bio ") < usual.index("--seed")
    assert "The resampling's seed" in whole
    assert "The resampling's seed" not in usual


def test_a_failed_gate_gives_a_drop_and_its_limits_without_signs():
    reason = evalstats.score(checks([1] * 40), checks([1] * 28 + [0] * 12), no_regression=True).gates[0].reason
    assert reason.startswith("it is clearly worse, by 30.0 points (95% CI 18.1 to 45.4")
