"""Suites: the file, the baseline, the one report, and every way in which a gate could pass falsely."""

import csv
import io
import json
import os
import pickle
import re
import shutil
from pathlib import Path
from unittest.mock import ANY
from xml.etree import ElementTree

import pytest
import yaml
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt
from suite_support import GOOD, INTENT, against, contents, suite, without
from support import FIXTURES, KINDS, ROOT, checks, codes, note, pairs, rows_of, run, write_rows

import evalstats
from evalstats import InputError
from evalstats.render.formats import rendered
from evalstats.render.markdown import escaped
from evalstats.suites.suite_file import load_suite
from tools.reference import suite_schema

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

BAD = [row | {"pred": "b"} if row["id"] < 16 else row for row in GOOD]


def loaded(text):
    Path("evals.yaml").write_text(text)
    return load_suite("evals.yaml").evals


START = "evals:\n  a:\n    kind: score\n    input: run.jsonl\n"


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (START + "    requrie: mean>1", 5, "Did you mean require?"),
        (START + "    no_regression: true", 5, "Did you mean no-regression?"),
        (START + "    labels: a,b", 5, "kind score has no key labels"),
        (START + '    no-regression: "false"', 5, "true or false"),
        (START + "    no-regression: no", 5, "true or false"),
        (START + "    no-regression: 0", 5, "true or false"),
        (START + "    require:", 5, "no value"),
        (START + "    require: mean is 3\n    by: x", 5, "can't be read"),
        (START + "    fail-under: high", 5, "can't be read"),
        (START + "    invalid: skipp", 5, "Did you mean skip?"),
        (START + "    resamples: 1.5", 5, "whole number"),
        (START + "    confidence: 95\n    by: x", 5, "between 0 and 1"),
        (START + "    cluster: [a, b]", 5, "one value"),
        (START + "    by: {a: b}", 5, "one value"),
        (START + "    range: 10", 5, "[LOW, HIGH]"),
        (START + "    extract: '('", 5, "extract: "),
        (START + "    id: x\n    no-id: true", 6, "contradict"),
        (START + "    score: !!python/object/apply:os.getcwd []", 5, "no value"),
        (START + "  A: {kind: score, input: x}", 5, "only in case"),
        (START + "  ../b: {kind: score, input: x}", 5, "name"),
        (START + "defaults:\n  rubrik: x", 6, "Did you mean rubric?"),
        (START + "defaults:\n  exact: yes", 6, "true or false"),
        (START + "false-alarms: 5", 5, "false-alarms: 5%"),
        (START + "version: 2", 5, "Upgrade"),
        (START + "default: {}", 5, "Did you mean defaults?"),
        (START.replace("score", "scroe"), 3, "Did you mean score?"),
        (START.replace("run.jsonl", "'-'"), 4, "standard input"),
        ("evals:\n  a:\n    kind: score", 2, "no input"),
        ("evals:\n  a:\n    knid: score", 3, "Did you mean kind?"),
        ("evals: []", 1, "no keys"),
    ],
)
def test_a_wrong_key_or_value(text, line, says):
    with pytest.raises(InputError, match=re.escape(says)) as caught:
        loaded(text)
    assert (caught.value.file, caught.value.line) == ("evals.yaml", line)


def test_values_stay_as_written_and_defaults_go_where_they_fit():
    a, b = loaded("""
        defaults: {exact: true, by: lang, require: rows.missing<=0, input: x.csv}
        evals:
          a: {kind: classify, labels: [007, 1.10, No], where: {v: 1.10}, require: accuracy>0.5, no-id: False}
          b: {kind: score, by: null, require: null, range: [0, 1e3], seed: ~}
    """)
    assert a.options == {
        "exact": True,
        "by": ["lang"],
        "labels": ["007", "1.10", "No"],
        "where": {"v": ["1.10"]},
        "no_id": False,
        "require": ["rows.missing<=0", "accuracy>0.5"],
    }
    assert b.options == {"by": None, "require": None, "range": ["0", "1e3"], "seed": None}


def test_every_path_starts_at_the_suite():
    shutil.copytree(FIXTURES, "ci")
    keys = "{kind: structured, input: extractions.jsonl, schema: order.schema.json, mistakes: m.jsonl, output: r.md}"
    Path("ci/s.yaml").write_text(f"evals:\n  a: {keys}")
    alone = evalstats.structured("ci/extractions.jsonl", schema="ci/order.schema.json")
    assert evalstats.run("ci/s.yaml").evals["a"].systems == alone.systems
    assert Path("ci/m.jsonl").read_text().count("\n") == 5
    assert "exact_match" in Path("ci/r.md").read_text()


def test_the_schema_for_editors():
    assert (ROOT / "src/evalstats/suite.schema.json").read_text("utf-8") == suite_schema(), "run: make reference"
    Draft202012Validator.check_schema(schema := json.loads(suite_schema()))
    is_valid = Draft202012Validator(schema).is_valid
    documented = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/guide/suites.md").read_text("utf-8"))[1]
    for text in (
        documented,
        (FIXTURES / "evals.yaml").read_text(),
        (ROOT / "tests/stored/v1-suite/evals.yaml").read_text(),
    ):
        assert is_valid(yaml.safe_load(text))
        assert loaded(text)
    for wrong in ("requrie: x", "labels: a", "no-regression: 'false'", "resamples: 1.5", "invalid: x", "range: 1"):
        assert not is_valid(yaml.safe_load(f"{START}    {wrong}"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_baseline_compares_as_two_files_do(kind):
    command, own, _ = KINDS[kind]
    own = {key: list(value) if isinstance(value, tuple) else value for key, value in own.items()}
    if "rubric" in own:
        own["rubric"] = "rubric.json"
        metric = {"type": "ordinal", "scale": [1, 2, 3, 4, 5], "pass_threshold": 4}
        Path("rubric.json").write_text(json.dumps({"metrics": {"q": metric, "r": metric}}))
    if isinstance(own.get("schema"), dict):
        Path("schema.json").write_text(json.dumps(own["schema"]))
        own["schema"] = "schema.json"
    own |= {"by": "topic", "cluster": "group"}
    evals, old, new = {"e": {"kind": command, "input": "run.jsonl"}}, rows_of(kind, 1), rows_of(kind, 2)
    evals["e"] |= {key.rstrip("_").replace("_", "-"): value for key, value in own.items()}
    suite(old, evals, save="base")
    found = suite(new, evals, baseline="base").evals["e"].to_dict()
    direct = getattr(evalstats, command)({"baseline": old, "run": new}, resamples=50, **own).to_dict()
    assert (found["systems"], found["comparisons"]) == (direct["systems"], direct["comparisons"])


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"repeats": True}, "attempts.jsonl"),
        ({"where": "scorer=match"}, "harnesses/inspect/epochs.eval"),
        ({"where": "metric=acc"}, "harnesses/lm-eval/samples_choice.jsonl"),
        ({"system": "model", "where": "model=small", "score": "passed"}, "checks.csv"),
        (
            {"kind": "classify", "gold-file": str(FIXTURES / "harnesses/batch/gold.csv")},
            "harnesses/batch/anthropic.jsonl",
        ),
    ],
)
def test_a_run_is_the_same_as_its_own_baseline(keys, path):
    evals = {"e": {"kind": "score", "input": str(FIXTURES / path), **keys}}
    alone = suite(None, evals, save="base").evals["e"]
    report = suite(None, evals, baseline="base").evals["e"]
    assert [system.metrics for system in report.systems] == [alone.metrics] * 2
    assert (report.comparisons[0].fixed_count, report.comparisons[0].broke_count) == (0, 0)


def test_lists_of_attempts_stay_lists():
    report = against(checks([[1, 1], [1, 0]]), checks([[1, 1], [0, 0]]), kind="score").evals["intent"]
    assert [system.metrics["pass_rate"].point_estimate for system in report.systems] == [0.75, 0.5]
    assert contents()["intent.jsonl"] == b'{"id": 0, "score": [1, 1]}\n{"id": 1, "score": [1, 0]}\n'


def test_gold_from_a_file_is_saved_apart_from_answers_of_the_same_name():
    write_rows(Path("gold.jsonl"), [{"id": n, "label": "ab"[n % 2]} for n in range(4)])
    rows = [{"id": n, "label": "a", "set": "test"} for n in range(3)]
    keys = {"gold-file": "gold.jsonl", "gold": "label", "pred": "label", "where": "set=test"}
    report = against(rows, rows, **keys).evals["intent"]
    assert [(it.metrics["accuracy"].count, it.metrics["accuracy"].n) for it in report.systems] == [(2, 4)] * 2


def test_a_baseline_holds_what_was_read_in_a_stable_order():
    suite(GOOD, save="base")
    first = contents()
    saved = [json.loads(line) for line in first["intent.jsonl"].splitlines()]
    assert without("#input", saved) == without("text", without("lang", GOOD))
    suite(GOOD[::-1], save="base")
    assert contents() == first
    for ending in b"", b"\r\n", b"\r\n\r\n":
        for name, data in first.items():
            Path("base", name).write_bytes(data.rstrip().replace(b"\n", b"\r\n") + ending)
        assert suite(BAD, baseline="base").evals["intent"].comparisons[0].broke == [str(n) for n in range(0, 16, 2)]


def test_both_sides_are_scored_with_todays_options():
    wordy = [row | {"pred": f"Answer: {row['pred']}"} for row in GOOD]
    report = against(wordy, wordy, {"extract": r"Answer: (\w)"}, extract="Answer").evals["intent"]
    assert [system.metrics["accuracy"].count for system in report.systems] == [20, 20]


def test_added_and_relabelled_items_are_not_partial():
    before = [GOOD[0] | {"gold": "obsolete"}, *GOOD[1:]]
    found = against(before, [*GOOD, GOOD[1] | {"id": 99}])
    report = found.evals["intent"]
    assert found.passed
    assert report.comparisons[0].n == 20
    assert report.systems[1].rows.scored == 21
    assert 'Gold has changed for 1 item ("0")' in note(report, "items_edited")
    assert 'has 1 item that the baseline lacks ("99")' in note(report, "items_added")
    assert report.systems[1].metrics["f1_macro"].point_estimate == 1
    assert "recall[obsolete]" not in report.systems[1].metrics


@pytest.mark.parametrize("after", [GOOD[2:], [*without("gold", GOOD[:2]), *GOOD[2:]]])
def test_lost_items_make_a_run_partial(after):
    report = against(GOOD, after).evals["intent"]
    assert "2 items of the baseline" in report.gates[0].reason
    assert report.comparisons[0].n == 18
    assert suite(None, {"intent": INTENT | {"allow-partial": True}}, baseline="base").passed


SCORES = [{"id": n, "checks": {"a": True, "b": True}} for n in range(5)]


@pytest.mark.parametrize(
    ("before", "after", "keys", "changed", "says"),
    [
        (GOOD, GOOD, {}, {"by": "lang"}, "baseline has no column lang"),
        (GOOD, GOOD, {}, {"pred": "lang"}, "baseline has no column lang"),
        (GOOD, GOOD, {}, {"kind": "judge"}, "was classify"),
        (GOOD, without("id", GOOD), {}, {}, "only the baseline has ids"),
        (without("id", GOOD), GOOD, {}, {}, "only run.jsonl has ids"),
        (without("id", GOOD), without("text", without("id", GOOD[::-1])), {"no-id": True}, {}, "gold differs"),
        (without("id", GOOD), without("id", GOOD[:18]), {}, {}, "no ids to pair"),
        (GOOD, [row | {"id": f"x{row['id']}"} for row in GOOD], {}, {}, "no scored item in common"),
        (GOOD, GOOD, {}, {"system": "lang"}, "several systems"),
        (
            SCORES,
            [{"id": n, "checks": {"a": True}} for n in range(5)],
            {"kind": "score", "score": "checks.*"},
            {},
            "lacks the column checks.b",
        ),
    ],
)
def test_what_cannot_be_compared_is_an_error(before, after, keys, changed, says):
    found = against(before, after, changed, **keys)
    assert not found.passed
    assert says in found.errors["intent"]


def test_a_comparison_gate_needs_something_to_compare_with():
    assert "nothing to compare with" in suite(GOOD).errors["intent"]
    assert "gates_not_tested" in codes(suite(save="base").evals["intent"])
    grown = suite(None, {"intent": INTENT, "new": INTENT | {"require": ["broke<=0", "accuracy>0.5"]}}, baseline="base")
    assert grown.passed
    assert [gate.expression for gate in grown.evals["new"].gates] == ["accuracy>0.5"]
    assert "new: This eval is new" in grown.to_markdown()
    assert "<skipped" in rendered(grown, "junit")
    assert suite(GOOD, {"intent": INTENT, "gone": INTENT}, save="base").passed
    assert suite(None, {"intent": INTENT, "other": INTENT | {"kind": "answers"}}, baseline="base").passed
    with pytest.raises(InputError, match="no baseline here"):
        suite(baseline="nowhere", save="nowhere")
    with pytest.raises(InputError, match="empty value"):
        suite(baseline="")


def test_several_systems_have_no_baseline():
    rows = [row | {"model": model} for model in "mn" for row in GOOD]
    assert (
        "would compare the input's systems"
        in suite(rows, {"e": INTENT | {"system": "model", "against": "m"}}, save="base").errors["e"]
    )
    assert "not_compared" in codes(suite(GOOD, {"e": INTENT | {"input": ["run.jsonl"] * 2}}, save="base").evals["e"])
    assert "saved without this eval's rows" in suite(None, {"e": INTENT}, baseline="base").errors["e"]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("intent.jsonl", lambda data: b"".join(data.splitlines(keepends=True)[:-1])),
        ("intent.jsonl", lambda data: data.replace(b'"pred": "a"', b'"pred": "b"')),
        ("intent.jsonl", None),
        ("baseline.json", lambda data: data[:-20]),
        ("intent.eval.json", lambda data: data.replace(b'"pred"', b'"gold"')),
        ("intent.eval.json", None),
        ("baseline.json", lambda data: data.replace(b'"version": 2', b'"version": 3')),
        ("baseline.json", lambda data: b"[]"),
        ("baseline.json", None),
    ],
)
def test_a_damaged_baseline_never_passes(name, damage):
    suite(GOOD, save="base")
    path = Path("base", name)
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises((InputError, AssertionError), match="baseline"):
        suite(baseline="base").assert_passed()


def test_only_a_whole_run_that_passes_is_saved():
    suite(GOOD, save="base")
    before, ungated = contents(), {"intent": INTENT | {"no-regression": False}}
    stopped = {"intent": {"kind": "score", "input": str(FIXTURES / "harnesses/inspect/stopped.eval")}}
    for found in (
        suite(BAD, baseline="base", save="base"),
        suite(BAD, {"intent": INTENT | {"fail-under": 0.9}}, save="base"),
        suite(GOOD[1:], ungated, baseline="base", save="base"),
        suite(None, stopped, save="base"),
        suite([*GOOD, GOOD[0] | {"id": None}], save="base"),
        suite(GOOD, {"intent": INTENT, "b": INTENT | {"input": "absent"}}, save="base"),
    ):
        assert not found.passed
        assert "not_saved" in codes(found)
        assert contents() == before
    moved = suite([GOOD[0] | {"pred": "b"}, *GOOD[1:]], baseline="base", save="base")
    assert moved.passed
    assert contents() != before
    assert "1 broke, 0 fixed" in moved.to_markdown()


def test_saving_harms_nothing_else():
    two = {"a": INTENT, "b": INTENT}
    suite(GOOD, two, save="base", only="a")
    assert "saved without" in suite(None, two, baseline="base").errors["b"]
    Path("base/b.jsonl").write_text("mine")
    with pytest.raises(InputError, match="no part of a baseline"):
        suite(None, two, save="base")
    Path("base/b.jsonl").rename("base/mine.jsonl")
    kept = contents()["a.jsonl"]
    suite(BAD, two, save="base", only="b")
    assert contents()["a.jsonl"] == kept
    assert not suite(None, two, baseline="base").evals["a"].passed
    assert "a had 20 and now has 0" in note(suite(None, {"b": INTENT}, save="base", accept="a is obsolete"), "saved")
    assert set(contents()) == {"baseline.json", "b.eval.json", "b.jsonl", "mine.jsonl"}
    for evals, arguments in (
        ({"b": INTENT | {"input": "base/b.jsonl"}}, {"save": "base"}),
        ({"b": INTENT | {"input": "base"}}, {"save": "base/inner"}),
        (None, {"baseline": "base", "output": "base/baseline.json"}),
        (None, {"save": "base", "output": "base/baseline.json"}),
        ({name: INTENT | {"mistakes": "m.jsonl"} for name in "ab"}, {}),
    ):
        with pytest.raises(InputError, match=r"input|two outputs"):
            suite(None, evals or {"b": INTENT}, **arguments)


@pytest.mark.parametrize("steps", range(5))
def test_an_interrupted_save_leaves_the_old_baseline_or_the_new(steps, monkeypatch):
    two, replace, done = {"a": INTENT, "b": INTENT}, os.replace, []
    suite(GOOD, two, save="base")

    def interrupted(*paths):
        if len(done) == steps:
            raise KeyboardInterrupt
        done.append(replace(*paths))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupted)
        suite(BAD, two, save="base", accept="cheaper")
    counts = [it.systems[0].metrics["accuracy"].count for it in suite(None, two, baseline="base").evals.values()]
    assert counts == ([12, 12] if steps else [20, 20])
    # As a kill leaves it, which no handler cleans up after.
    Path("base/.evalstats-drafts").mkdir()
    suite(BAD, two, save="base", accept="cheaper")
    assert set(contents()) == {"baseline.json", "a.eval.json", "a.jsonl", "b.eval.json", "b.jsonl"}


@pytest.fixture
def mixed():
    evals = {"fine": {"kind": "score", "input": "run.jsonl", "score": "id"}, "intent": INTENT | {"keep": "text"}}
    suite(GOOD, evals, save="base")
    return suite(BAD, evals | {"lost": INTENT | {"input": "absent.jsonl"}}, baseline="base", output="r.json")


def test_the_comment(mixed):
    text = mixed.to_markdown()
    assert re.findall(r"(?m)^\| (\S+) \| (fine|intent|lost) \|", text) == [
        ("**ERROR**", "lost"),
        ("**FAIL**", "intent"),
        ("–", "fine"),
    ]
    top, intent = text.split("<details>")
    assert "-0.400 | **worse** | 8 broke, 0 fixed | 0/1" in top
    assert "there is no such file" in top
    assert "ticket 14 from @\u20601user" in intent
    assert MarkdownIt("commonmark").enable("table").render(intent).count("<table>") >= 3
    assert escaped("pass@1") == "pass@1"


def test_the_other_formats(mixed):
    root = ElementTree.fromstring(rendered(mixed, "junit").encode())
    assert [case.get("name") for case in root.iter("testcase")] == [
        "lost: scored",
        "intent: no regression in accuracy",
        "fine: scored",
    ]
    assert root.attrib == {"tests": "3", "failures": "1", "errors": "1"}
    assert "clearly worse" in next(root.iter("failure")).text
    rows = list(csv.DictReader(io.StringIO(rendered(mixed, "csv"))))
    assert [row["eval"] for row in rows] == list(mixed.to_pandas()["eval"])
    assert rows[0]["metric"] == "error"
    assert max(map(len, repr(mixed).splitlines())) <= 80
    assert evalstats.show("r.json").to_dict() == mixed.to_dict()
    assert pickle.loads(pickle.dumps(mixed)) == mixed
    assert not mixed
    with pytest.raises(AssertionError, match=r"FAIL +intent: no regression"):
        mixed.assert_passed()


def test_each_link_of_the_page_has_one_target():
    page = rendered(suite(BAD, dict.fromkeys("ab", INTENT | {"no-regression": False})), "html")
    targets, links = re.findall(r' id="(.*?)"', page), re.findall(r'href="#(.*?)"', page)
    assert len(targets) == len(set(targets)) == 4
    assert set(links) == set(targets)


def test_status_2_still_writes_the_reports(mixed):
    status, out, err = run("run", "--baseline", "base", "-o", "c.md", cwd=Path.cwd())
    assert (status, out) == (2, "")
    assert "absent.jsonl" in err
    assert Path("c.md").read_text() == mixed.to_markdown()


def test_markdown_fits_a_comment_and_keeps_what_failed():
    gates = [*(f"accuracy>={n / 1501}" for n in range(1500)), "accuracy>1"]
    alone = evalstats.classify(GOOD, require=gates, resamples=50)
    wordy = evalstats.classify(pairs(["é" * 30_000, "b"], ["b", "b"]), fail_under=1, resamples=50)
    passing, failing = (evalstats.classify(GOOD, require=gate, resamples=50) for gate in gates[-2:])
    many = evalstats.SuiteReport({"last": failing} | dict.fromkeys(map(str, range(60)), failing) | {"fine": passing})
    for report in (alone, wordy, many):
        text = report.to_markdown()
        assert len(text.encode()) <= 65_536
        assert "FAIL" in text
        assert text.count("<details>") == text.count("</details>")
        assert report is wordy or "accuracy&gt;1: the value is 1" in text
    assert "| 59 |" in text
    assert "<b>FAIL</b> last" in text
    assert "Shortened" in text


def test_junit_of_single_commands():
    def names(path, **options):
        report = evalstats.score(write_rows(Path(path), [{"a": 1, "b": 0}]), **options)
        return [
            case.get("name") for case in ElementTree.fromstring(rendered(report, "junit").encode()).iter("testcase")
        ]

    found = [*names("x", score="a"), *names("y", score="a"), *names("y", score="b")]
    found += names("y", score="b", require=["pass_rate>0"] * 2)
    assert len(set(found)) == len(found) == 5


def test_version_1_still_opens():
    folder = ROOT / "tests/stored/v1-suite"
    stored = json.loads((folder / "report.json").read_text("utf-8"))
    stored["evals"] = {name: own | {"passed": ANY} for name, own in stored["evals"].items()}
    assert evalstats.show(folder / "report.json").to_dict() == stored
    report = evalstats.run(folder / "evals.yaml", baseline=folder / "baseline")
    assert report.evals["intent"].comparisons[0].broke == ["5"]
    assert report.evals["speed"].comparisons[0].metrics["mean"].point_estimate == pytest.approx(10)
