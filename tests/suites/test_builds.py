"""A suite over many builds: no false pass, no slide, few false alarms, and a baseline that a team can share."""

import json
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from suite_support import CHECK, GOOD, against, build, contents, first, git, passing, suite, without
from support import KINDS, ROOT, checks, codes, note, rows_of, write_rows

import evalstats
from evalstats import InputError
from evalstats.suites.baselines import Baseline

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def keys_of(kind):
    command, own, _ = KINDS[kind]
    if "rubric" in own or "schema" in own:
        pytest.skip("test_suites.py compares these, which need files")
    own = {key.rstrip("_").replace("_", "-"): list(it) if isinstance(it, tuple) else it for key, it in own.items()}
    return {"kind": command, **own}


@pytest.mark.parametrize("kind", KINDS)
def test_in_any_order_a_suite_has_the_commands_numbers_and_lost_rows_fail(kind):
    keys, (command, own, _) = keys_of(kind) | {"no-regression": False}, KINDS[kind]
    old, new = (random.Random(seed).sample(rows := rows_of(kind, seed), len(rows)) for seed in (1, 2))
    first(old, keys)
    found = build(new, keys, save=None).evals["e"].to_dict()
    direct = getattr(evalstats, command)({"baseline": old, "run": new}, resamples=50, **own).to_dict()
    assert found["comparisons"] == direct["comparisons"]
    assert not build(new[::2], keys | {"require": "rows.read>=1"}, save=None).passed


def duels(wins):
    sides = [("ref", "ours") if i % 2 else ("ours", "ref") for i in range(40)]
    rows = [
        {"id": i, "model_a": a, "model_b": b, "winner": "ours" if i < wins else "ref"} for i, (a, b) in enumerate(sides)
    ]
    return [*rows[1:], rows[0]]


def test_preferences_keep_their_side():
    keys = {"kind": "prefer", "against": "ref"}
    assert "against: ref" in suite(duels(36), {"e": CHECK | {"kind": "prefer"}}, save="base").errors["e"]
    first(duels(36), keys)
    saved = contents()
    first(duels(36)[::-1], keys)
    found = build(duels(4)[::-1], keys)
    assert not found.passed
    assert "win_rate of ours" in repr(found).split("What failed")[0]
    assert contents() == saved


def panel(raters, rated=30):
    return [
        {"id": i, "judge": i % 3, **{f"rater{k}": i % 3 if k < 2 or i < rated else None for k in raters}}
        for i in range(30)
    ]


@pytest.mark.parametrize(
    ("before", "after", "keys"),
    [
        ([{"id": i // 5, "score": i % 5 < 4} for i in range(150)], passing(30, 30), {"repeats": True}),
        (checks([[1, 0, 1]] * 9), checks([[1, 1]] * 9), {}),
        (panel([0, 1, 2]), panel([0, 1, 2], 25), {"kind": "raters", "level": "nominal"}),
        (panel([0, 1, 2]), panel([0, 1, 3]), {"kind": "raters", "level": "nominal"}),
        (panel([0, 1, 2]), panel([0, 1, 2], 25), {"kind": "judge", "human": "rater*"}),
        (passing(150), passing(20, 20), {"unpaired": True}),
    ],
)
def test_less_evidence_is_a_partial_run(before, after, keys):
    first(before, keys)
    found = build(after, keys, save=None)
    assert not found.errors
    assert not found.passed
    assert "allow-partial: true" in found.evals["e"].gates[0].reason
    assert "evidence_lost" in codes(found.evals["e"])
    assert build(before, keys).passed
    assert build(after, keys, accept="cheaper").passed
    assert build(after, keys).passed


def test_rows_without_ids_are_lined_up_as_two_files_are():
    rows = without("id", GOOD)
    assert against(rows, rows[::-1]).evals["intent"].comparisons[0].is_unchanged
    shutil.rmtree("base")
    rows = [row | {"text": "again"} for row in rows[:2]] + rows[2:]
    assert "text in another order" in against(rows, rows[::-1]).errors["intent"]


def test_a_rename_must_be_declared():
    suite(passing(180), {"e": CHECK, "other": CHECK | {"no-regression": False}}, save="base")
    saved, other = contents(), {"other": CHECK | {"no-regression": False}}
    assert "was: e" in suite(passing(100), {"f": CHECK} | other, baseline="base", save="base").errors["f"]
    for arguments in ({"baseline": "base"}, {"save": "base"}, {"save": "base", "accept": "mine"}):
        with pytest.raises(InputError, match="shares no eval"):
            suite(None, {"f": CHECK}, **arguments)
    renamed = {"f": CHECK | {"was": "e"}} | other
    assert not suite(None, renamed, baseline="base", save="base").passed
    assert contents() == saved
    assert suite(passing(180), renamed, baseline="base", save="base").passed
    assert contents()["f.jsonl"] == saved["e.jsonl"]
    assert "e.jsonl" not in contents()
    assert suite(None, renamed, baseline="base").passed


@pytest.mark.parametrize("saving", [{}, {"baseline": None}])
def test_a_slide_fails_against_the_reference(saving):
    first(passing(180))
    assert build(passing(176), **saving).passed
    reason = build(passing(172)).evals["e"].gates[0].reason
    assert "worse than the reference, by 4.0 points" in reason
    assert "an older run, at 90%" in reason
    assert "worse than the last save" in build(passing(150)).evals["e"].gates[0].reason


def test_a_reference_goes_along_to_another_folder_and_takes_in_new_items():
    first(passing(180))
    assert build([*passing(178), *({"id": f"n{i}", "score": 1} for i in range(9))], save="next").passed
    assert build(
        [*passing(178), *({"id": f"n{i}", "score": i > 1} for i in range(9))], baseline="next", save="next"
    ).passed
    found = build([*passing(178), *({"id": f"n{i}", "score": i > 3} for i in range(9))], baseline="next", save=None)
    assert "worse than the reference" in found.evals["e"].gates[0].reason


def test_the_reference_moves_to_the_save_after_a_gain():
    first(passing(150))
    assert "reference_moved" not in codes(build(passing(190)))
    assert "reference_moved" in codes(build(passing(186)))
    assert len(contents()) == 3
    assert build(passing(182)).passed
    assert "4.0 points" in build(passing(178)).evals["e"].gates[0].reason


def test_a_gain_in_one_score_moves_no_other_reference():
    def rows(right, ms):
        return [row | {"ms": ms + row["id"] % 7} for row in passing(right)]

    both = {"score": ["score", "ms"], "lower": "ms"}
    first(rows(180, 90))
    assert "can't be compared" in note(build(rows(178, 90), both, accept="timed"), "accepted")
    assert build(rows(178, 50), both).passed
    assert "mean[ms]" in note(build(rows(178, 50), both), "reference_moved")
    assert "worse than the reference" in build(rows(174, 50), both).evals["e"].gates[0].reason


def test_accepting_shows_and_stores_the_change():
    first(passing(180))
    assert not build(passing(100), {"fail-under": 0.6}, accept="cheaper").passed
    found = build(passing(100), {"require": "broke<=5"}, accept="cheaper", output="r.json")
    assert found.passed
    assert [gate.accepted for gate in found.evals["e"].gates] == ["cheaper"] * 2
    assert "ACCEPTED" in repr(evalstats.show("r.json"))
    assert "90% to 50% (-40.0 points" in note(found, "accepted")
    stored = json.loads(contents()["e.eval.json"])["accepted"]
    assert stored["reason"] == "cheaper"
    assert "90% to 50%" in stored["changes"][0]
    saved = contents()
    assert "no file changed" in note(build(passing(100), accept="again"), "saved")
    assert contents() == saved
    with pytest.raises(InputError, match="without --save"):
        build(None, save=None, accept="why")


def test_a_save_is_tested_against_what_it_would_replace():
    first(passing(180))
    saved = contents()
    assert "clearly worse" in build(passing(100), baseline=None).evals["e"].gates[0].reason
    shutil.copytree("base", "other")
    assert build(passing(100), baseline="other", save="other", accept="cheaper").passed
    assert "the baseline that it would replace" in build(passing(100), baseline="other").errors["e"]
    assert contents() == saved
    assert build(passing(100), baseline=None, accept="cheaper").passed
    assert build(passing(100)).passed


def test_a_drop_that_was_saved_without_the_gate_still_fails_with_it():
    first(passing(180))
    assert build(passing(100), {"no-regression": False}).passed
    assert "worse than the reference" in build(passing(100)).evals["e"].gates[0].reason


def test_an_eval_that_leaves_and_comes_back_is_held_to_what_it_was():
    other = {"other": {"kind": "score", "input": "run.jsonl"}}
    suite(passing(180), {"e": CHECK} | other, save="base")
    assert suite(None, other, save="base").passed
    assert not suite(passing(100), {"e": CHECK} | other, save="base").passed


def test_a_baseline_without_an_eval_needs_accepting():
    first(passing(180))
    for path in Path("base").glob("e.*"):
        path.unlink()
    for arguments in ({"save": None}, {"baseline": None}):
        with pytest.raises(InputError, match="holds no eval"):
            build(passing(0), **arguments)
    assert build(passing(0), accept="a fresh start").passed


def labelled(corrected=0, wrong=()):
    return [
        {"id": n, "gold": "c" if n < corrected else "ab"[n % 2], "pred": "c" if n in wrong else "ab"[n % 2]}
        for n in range(200)
    ]


def test_both_runs_are_scored_on_corrected_gold_up_to_one_item_in_twenty():
    keys = {"kind": "classify"}
    first(labelled(), keys)
    found = build(labelled(10, wrong=range(4)), keys, save=None).evals["e"]
    assert found.passed
    assert [system.metrics["accuracy"].count for system in found.systems] == [190, 194]
    assert found.comparisons[0].fixed == ["0", "1", "2", "3"]
    found = build(labelled(11), keys | {"allow-partial": True, "fail-under": 0.9}, save=None).evals["e"]
    assert [gate.passed for gate in found.gates] == [False, True]
    assert "--accept" in found.gates[0].reason
    assert "has changed for 11 items" in build(labelled(11), keys | {"no-regression": False}).errors["e"]


def test_edits_add_up_until_a_run_is_accepted():
    keys = {"kind": "classify"}
    first(labelled(), keys)
    assert build(labelled(6), keys).passed
    assert "with the 6 that were edited" in build(labelled(12), keys).evals["e"].gates[0].reason
    assert build(labelled(12), keys, accept="a new guideline").passed
    assert build(labelled(18), keys).passed


def asked(text, reworded=200):
    return [
        row | {"question": (text if row["id"] < reworded else "Who is {}?").format(row["id"])} for row in passing(180)
    ]


def test_another_input_is_another_item():
    first(asked("Who is {}?"))
    assert b"Who is" not in contents()["e.jsonl"]
    assert build(asked("Where is {}?", 10), save=None).evals["e"].comparisons[0].n == 190
    assert not build(asked("Where is {}?", 11), save=None).passed
    assert "item-input: none" in build(asked("Where is {}?")).errors["e"]
    for rows, keys in (
        (asked("Where is {}?"), {"item-input": "none"}),
        (asked("Be brief. Who  is {}?\nAnswer:"), {}),
        (passing(180), {}),
    ):
        assert build(rows, keys, save=None).evals["e"].comparisons[0].n == 200


def test_points_that_changed_need_accepting():
    def rows(met):
        return [
            {"id": n, "checks": {"a": {"met": met, "points": 5 * met}, "b": {"met": True, "points": 1}}}
            for n in range(9)
        ]

    keys = {"kind": "checklist", "allow-partial": True}
    first(rows(True), keys)
    assert "the points of the criteria have changed" in build(rows(False), keys).evals["e"].gates[0].reason


def test_a_narrower_filter_loses_items():
    rows = [row | {"half": row["id"] // 100} for row in passing(180)]
    first(rows, {"by": "half"})
    assert "leaves out 100 rows" in build(rows, {"where": "half=0"}).evals["e"].gates[0].reason


def test_a_sample_cannot_shrink_by_steps():
    keys = {"unpaired": True}
    first(passing(200), keys)
    assert build(passing(120, 120), keys).passed
    assert "under half of the reference's 200" in build(passing(70, 70), keys).evals["e"].gates[0].reason


def test_a_row_of_the_summary_is_about_one_set_of_items():
    first(passing(180))
    found = build([*passing(180), *checks([0] * 100, 200)], save=None)
    assert re.search(r"pass_rate +0.900 +0.000 +unchanged.*\n +on all items +0.600", repr(found))


def test_a_failure_against_the_reference_lists_what_broke_since_then():
    first(passing(180))
    build(passing(176))
    found = build(passing(172))
    assert found.evals["e"].comparisons[0].broke_since_reference == [str(n) for n in range(172, 180)]
    assert re.search(r"Since the reference\s+- broke 8: 172, 173", repr(found))


def test_nothing_breaks_that_passed_only_in_a_rejected_run():
    first(passing(180))
    for rows in (passing(180), checks([0] * 100 + [1] * 100), *[passing(180)] * 2, *[passing(179)] * 3):
        build(rows, history="past")
    assert list(evalstats.history("past").evals["e"].broken) == ["179"]


def test_a_crash_that_allow_partial_lets_through_costs_the_reference_nothing():
    lenient = {"allow-partial": True}
    first(passing(180))
    assert build(passing(180)[:5], lenient).passed
    assert build(passing(180)[:5], lenient).passed
    assert "worse than the reference" in build(passing(20), lenient).evals["e"].gates[0].reason
    assert build(passing(180), lenient).passed
    assert len(contents()) == 3


def test_the_reference_follows_no_gain_of_a_partial_run():
    lenient, rows = {"allow-partial": True}, passing(180)
    first([*passing(0)[:30], *rows[30:]])
    assert build(rows[:30], lenient).passed
    assert build(rows[:30], lenient).passed
    assert "worse than the reference" in build(passing(30), lenient).evals["e"].gates[0].reason


def test_a_new_criterion_is_accepted_and_moves_the_reference():
    def rows(**more):
        return [{"id": item, "checks": {"safe": item >= 4, **more}} for item in range(40)]

    keys = {"kind": "checklist"}
    first(rows(), keys)
    assert not build(rows(short=True), keys, save=None).passed
    found = build(rows(short=True), keys, accept="stricter")
    assert "would have failed: e" in repr(found)
    assert "reference_moved" in codes(found)
    assert len(contents()) == 3


def test_accepting_a_new_column_shows_the_drop_and_stores_a_gate_that_failed():
    def rows(right, usd):
        return [row | {"usd": usd} for row in passing(right)]

    keys = {"cost": "usd", "require": "change.cost[usd]<=10%"}
    first(rows(180, 1))
    assert "90% to 35%" in note(build(rows(70, 1), keys, accept="priced"), "accepted")
    assert build(rows(70, 1), keys).passed
    assert build(rows(70, 5), keys, accept="dearer").passed
    (change,) = json.loads(contents()["e.eval.json"])["accepted"]["changes"]
    assert "change.cost[usd]<=10%: the value is 400%" in change


def test_a_pass_that_could_not_have_failed_says_so():
    first(passing(4, 4))
    assert "e: With only 4 items, no result could have been clear" in build(passing(0, 4)).to_markdown()


def test_a_history_learns_of_a_drop_that_a_branch_accepted():
    first(passing(180))
    build(passing(180), history="past")
    build(passing(100), accept="cheaper")
    for _ in range(2):
        build(passing(100), history="past")
    points = evalstats.history("past").evals["e"].trends["pass_rate"].points
    assert [point.accepted for point in points] == [None, "cheaper", None]


def test_a_merge_conflict_is_named():
    first(passing(180))
    path = Path("base/e.eval.json")
    path.write_text(path.read_text().replace('  "rows"', '<<<<<<< HEAD\n  "rows"'))
    with pytest.raises(InputError, match="merge conflict"):
        build(passing(180))


def test_a_budget_of_false_alarms():
    evals = {"e": CHECK} | {f"f{k}": CHECK | {"input": "flaky.jsonl"} for k in range(9)}
    write_rows(Path("flaky.jsonl"), passing(180))
    suite(passing(180), evals, save="base")
    write_rows(Path("flaky.jsonl"), checks([8 <= i < 188 for i in range(200)]))
    found = suite(passing(174), evals, baseline="base")
    assert not found.passed
    assert "up to 22% of runs" in note(found, "may_be_luck")
    Path("evals.yaml").write_text("false-alarms: 5%\n" + Path("evals.yaml").read_text())
    assert "can be luck" in evalstats.run(baseline="base").evals["e"].gates[0].remark
    for rows in (passing(160), passing(174)[:-1]):
        write_rows(Path("run.jsonl"), rows)
        assert not evalstats.run(baseline="base").passed


def test_branches_that_save_different_evals_merge():
    evals = {"a": CHECK, "b": CHECK}
    git("init", "-b", "main")
    suite(passing(150), evals, save="base")
    for branch, right in (("main", None), ("a", 151), ("b", 152)):
        if right:
            git("checkout", "-b", branch, "main")
            suite(passing(right), evals, save="base", only=branch)
        git("add", "base")
        git("commit", "-m", branch)
    git("merge", "a", "--no-edit")
    assert [it.systems[0].metrics["pass_rate"].count for it in suite(None, evals, baseline="base").evals.values()] == [
        151,
        152,
    ]


def test_saves_at_once_leave_a_whole_baseline():
    for right in range(4):
        write_rows(Path(f"{right}.jsonl"), passing(150 + right))
        Path(f"{right}.yaml").write_text(
            json.dumps({"evals": dict.fromkeys("abc", CHECK | {"input": f"{right}.jsonl"})})
        )
    evalstats.run("0.yaml", save="base")

    def save(right):
        with suppress(InputError):
            return evalstats.run(f"{right % 4}.yaml", save="base").passed

    with ThreadPoolExecutor(4) as pool:
        assert any(pool.map(save, range(8)))
    found = evalstats.run("3.yaml", baseline="base")
    assert found.passed
    assert len({it.systems[0].metrics["pass_rate"].count for it in found.evals.values()}) == 1


def test_a_save_that_came_in_meanwhile_is_not_lost(monkeypatch):
    first(passing(150))
    save = Baseline.save

    def after_another(*arguments):
        monkeypatch.setattr(Baseline, "save", save)
        build(passing(190))
        return save(*arguments)

    monkeypatch.setattr(Baseline, "save", after_another)
    with pytest.raises(InputError, match="another run saved e"):
        build(passing(151))
    assert contents()["e.jsonl"].count(b'"score": 1') == 190


def test_kept_text_stands_side_by_side():
    old, new = (
        [row | {"answer": f"{word} {row['id']}"} for row in passing(right, 20)]
        for word, right in (("Was", 20), ("Is", 10))
    )
    first(old, {"keep": "answer"})
    found = build(new, {"keep": "answer"})
    assert "| Was 12 | Is 12 |" in found.to_markdown()
    assert next(found.evals["e"].mistakes())["before"]["kept"] == {"answer": "Was 10"}
    assert "no column anser for --keep" in build(old, {"keep": "anser"}).errors["e"]


def test_messages_name_keys_and_not_flags():
    first(passing(9, 10))
    texts = [repr(build(passing(5, 6), save=None)), repr(build([{"id": 1, "score": 1}] * 2))]
    assert set(re.findall(r"--[a-z]+", " ".join(texts))) <= {"--save", "--accept", "--only", "--all"}
    assert "repeats: true" in texts[1]


def test_version_1_is_kept_until_it_changes_and_version_2_opens():
    shutil.copytree(ROOT / "tests/stored/v1-suite", "old")
    before = evalstats.run("old/evals.yaml", baseline="old/baseline")
    assert evalstats.run("old/evals.yaml", save="old/baseline", only="intent").passed
    after = evalstats.run("old/evals.yaml", baseline="old/baseline")
    assert after.evals["speed"].comparisons == before.evals["speed"].comparisons
    assert json.loads(contents("old/baseline")["baseline.json"])["version"] == 2
    stored = ROOT / "tests/stored/v2-suite"
    assert (
        "worse than the reference"
        in evalstats.run(stored / "evals.yaml", baseline=stored / "baseline").evals["e"].gates[0].reason
    )


def by_language(is_right, language_of=lambda item: "es" if item < 100 else "en"):
    return [{"id": item, "lang": language_of(item), "passed": is_right(item)} for item in range(1000)]


def test_a_slice_cannot_slide_behind_a_steady_whole():
    def after(steps):
        return by_language(lambda item: item >= 4 * steps if item < 100 else item < 500 + 4 * steps)

    first(after(0), {"by": "lang"})
    reports = [build(after(steps), {"by": "lang"}) for steps in (1, 2, 3)]
    assert [report.passed for report in reports] == [True, True, False]
    assert "where lang=es, it is clearly worse than the reference" in reports[-1].evals["e"].gates[0].reason


def test_the_reference_does_not_follow_a_gain_while_a_slice_slides():
    def after(steps):
        return by_language(lambda item: item >= 3 * steps if item < 100 else item < 500 + 40 * steps)

    first(after(0), {"by": "lang"})
    assert not all(build(after(steps), {"by": "lang"}).passed for steps in range(1, 7))


@pytest.mark.parametrize("renamed", ["es-ES", None, "en"])
def test_renaming_a_slice_does_not_hide_its_collapse(renamed):
    old = by_language(lambda item: item < 500)
    new = by_language(lambda item: 100 <= item < 600, lambda item: renamed if item < 100 else "en")
    assert evalstats.score(old, new, no_regression=True).passed
    assert not evalstats.score(old, new, by="lang", no_regression=True).passed


def test_a_gate_on_a_slice_fails_when_its_items_have_moved_away():
    old = by_language(lambda item: True)
    new = by_language(lambda item: not 10 <= item < 100, lambda item: "es" if item < 10 else "en")
    (gate,) = evalstats.score(old, new, by="lang", require="diff.pass_rate{lang=es}>=-0.02").gates
    assert "90 items of this slice moved" in gate.reason


@pytest.mark.parametrize("option", ["weight", "count"])
def test_a_few_heavy_items_cannot_be_reworded_out_of_a_comparison(option):
    old = [{"id": item, "question": f"q{item}", "passed": True, "w": 500 if item < 10 else 1} for item in range(200)]
    new = [row | {"question": f"{row['question']} please", "passed": False} for row in old[:10]] + old[10:]
    assert not evalstats.score(old, new, no_regression=True, **{option: "w"}).passed


def test_other_inputs_show_under_another_column_name():
    def rows(column, text):
        return [{"id": item, column: f"{text}{item}", "passed": True} for item in range(50)]

    first(rows("question", "hard"))
    assert not build(rows("prompt", "easy")).passed
    assert build(rows("prompt", "hard")).passed


def test_a_new_column_of_inputs_does_not_displace_the_one_that_both_runs_have():
    old = [{"id": item, "prompt": f"Please say {item} twice", "passed": True} for item in range(50)]
    new = [row | {"question": f"q{row['id']}"} for row in old]
    first(old)
    assert build(new).passed
    assert evalstats.score(old, new, no_regression=True).passed


def chat(system, item):
    return [{"role": "system", "content": system}, {"role": "user", "content": f"é{item}?"}]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda item: f"Text: t{item}\nBe brief.\nQ: q{item}", lambda item: f"Text: t{item}\nOne word.\nQ: q{item}"),
        (lambda item: chat("Be nice", item)[1:], lambda item: chat("Be nice", item)),
        (lambda item: chat("Be nice", item), lambda item: json.dumps(chat("Be kind", item))),
        (lambda item: chat("", item), lambda item: [*chat("", item), {"role": "assistant", "content": f"a{item}"}]),
        (lambda item: {"a": item, "b": -item}, lambda item: {"b": -item, "a": item}),
        (lambda item: "v1", lambda item: "v2"),
    ],
)
def test_an_edit_around_the_item_leaves_it_the_same_item(before, after):
    old, new = ([{"id": item, "input": text(item), "passed": True} for item in range(30)] for text in (before, after))
    assert evalstats.score(old, new).comparisons[0].n == 30


def test_levels_without_a_rubric_have_no_known_direction():
    old, new = ([{"id": item, "toxicity": low + item % 2} for item in range(40)] for low in (1, 4))
    report = evalstats.ordinal(old, new, score="toxicity", headline="mean", no_regression=True)
    assert report.comparisons[0].metrics["mean[toxicity]"].verdict == "higher"
    assert not report.passed


@pytest.mark.parametrize(
    ("column", "graded", "now"),
    [("output", "12", "ERROR"), ("output", "12", "13"), ("clinical_note", "fine", "ERROR"), ("comment", "a", "b")],
)
def test_grades_of_other_replies_are_refused_whatever_the_column_is_called(column, graded, now):
    judged = [{"id": item, column: now, "judge": item > 1} for item in range(10)]
    sheet = [{"id": item, column: graded, "human": item > 1} for item in range(10)]
    with pytest.raises(InputError, match=f"{column} is not what"):
        evalstats.judge(judged, gold_file=sheet)
