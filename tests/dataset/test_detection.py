"""Options that gold, a rubric or a log settles. All rows are made up."""

import json
from pathlib import Path

import pytest
from suite_support import build, contents, first
from support import FIXTURES, RUBRIC, codes, note, pairs, points, write_rows

import evalstats
from evalstats import InputError, answers, classify, prefer
from evalstats.kinds.answers import meaning

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

LETTERS = pairs("A B C D", ["The answer is A.", "Answer: B", "I would pick (C).", "D"])
SUMS = pairs(["12", 7, "$1,800"], ["Three boxes of 4 make 12.", "7", "The answer is 1800. That covers all 7 days."])
CALL = {"weather": {"city": ["Oslo", "Kristiania"], "unit": ["", "C"]}}
CASES = [
    ("classify", LETTERS, {}, {"find": "choice"}),
    ("classify", pairs([3, 4], ["So there are 3.", "Answer: 4"]), {}, {"find": "number"}),
    ("answers", LETTERS, {}, {"find": "choice"}),
    ("answers", SUMS, {}, {"find": "number"}),
    ("answers", pairs(["So #### 5"], ["2 + 3 = 5"]), {"extract_gold": r"#### (\d+)"}, {"find": "number"}),
    ("answers", pairs([r"\frac{1}{2}", *"1234"], [r"So \boxed{0.5}", *"1234"]), {}, {"math": True}),
    ("regress", pairs([3, 5], ["About 3.", "Estimate: 5"]), {}, {"find": "number"}),
    (
        "ordinal",
        [{"q": "Rating: 5"}, {"q": "4/5, but for 1 slip"}],
        {"rubric": RUBRIC, "score": "q"},
        {"find": "number"},
    ),
    ("judge", pairs([2, 5], ["Score: 2", "5 out of 5"], ("human", "judge")), {}, {"find": "number"}),
    ("judge", pairs([1, 1], ["Score: 1", "1"], ("human", "judge")), {"scale": "1-5"}, {"find": "number"}),
    (
        "text",
        pairs(["Привет мир дела"] * 2, ["Привет сервера тут"] * 2),
        {"metrics": "rouge1"},
        {"tokenize": "unicode"},
    ),
    ("text", pairs(["今天天气很好我们去散步"], ["今天天气很好我们去跑步"]), {"metrics": "bleu"}, {"tokenize": "zh"}),
    ("tools", pairs([[CALL]], ["[weather(city='Oslo')]"]), {}, {"alternatives": True}),
    (
        "probs",
        [row | {"prob": 0.5 + n / 10} for n, row in enumerate([*LETTERS, *pairs("A", "B")])],
        {"pred": "pred"},
        {"find": "choice"},
    ),
]


@pytest.mark.parametrize(("command", "rows", "given", "detected"), CASES)
def test_it_is_read_as_with_the_option_and_says_so(command, rows, given, detected):
    function = getattr(evalstats, command)
    report, asked = function(rows, **given), function(rows, **given, **detected)
    assert report.settings["detected"] == detected
    assert report.systems == asked.systems
    assert f"--{next(iter(detected))}" in note(report, "detected")
    assert "detected" not in codes(asked)


def test_the_line_counts_the_replies_that_needed_it():
    line = note(classify(LETTERS), "detected")
    assert line.startswith("Gold is all option letters, so --find choice was applied, which 3 of 4 replies needed.")
    assert "which 1 of 2 replies needed" in note(answers(pairs([r"\pi", r"\sqrt{4}"], [r"\pi", "2"])), "detected")


def test_no_detect():
    assert points(classify(LETTERS, no_detect=True))["accuracy"] == 0.25
    assert points(answers(SUMS, no_detect=True))["exact_match"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("command", "rows", "given"),
    [
        ("classify", pairs("A B", "A B"), {}),
        ("classify", pairs("A B other", ["A", "B", "It is B"]), {}),
        ("classify", LETTERS, {"extract": r"\b([A-D])\b"}),
        ("answers", pairs(["12", "Oslo"], ["It is 12", "Oslo"]), {}),
        ("answers", SUMS, {"squad": True}),
        ("judge", pairs([0, 1, 1], [0, 1, "It has 1 flaw"], ("human", "judge")), {}),
        ("text", pairs(["Meet me at the café at noon"], ["Meet me"]), {}),
    ],
)
def test_nothing_is_applied_where_gold_does_not_settle_it(command, rows, given):
    assert "detected" not in codes(getattr(evalstats, command)(rows, **given))


def test_all_of_gold_decides_wherever_it_stands():
    rows = [*LETTERS[:1], *pairs("D", "D") * 3000, *pairs("other", "other")]
    for ordered in (rows, rows[::-1]):
        assert "detected" not in classify(ordered).settings
    assert classify([row | {"set": row["gold"] != "other"} for row in rows], where="set=true").settings["detected"]


def test_both_systems_are_read_alike_and_a_bad_one_is_scored():
    report = classify(pairs("A B C D", "A B C D"), pairs("A B C D", ["I would rather not say."] * 4))
    assert [points(report, place)["accuracy"] for place in (0, 1)] == [1, 0]


def test_pick_alone_is_enough_where_gold_says_what_to_find():
    rows = pairs("B B", ["B\nWhich is red?\nA. sky\nB. rose\nAnswer:\nA"] * 2)
    with pytest.raises(InputError, match="--pick first"):
        classify(rows)
    assert points(classify(rows, pick="first"))["accuracy"] == 1
    with pytest.raises(InputError, match="no matches to pick from"):
        classify(pairs("bug", "bug"), pick="first")


def test_latex_without_the_extra_stops(monkeypatch):
    monkeypatch.setattr(meaning, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"gold is LaTeX.*pip install '\.\[math\]'.*--no-detect"):
        answers(pairs([r"\pi"], ["3"]))


def test_one_column_is_not_gold_and_the_answer():
    with pytest.raises(InputError, match="can only agree with itself"):
        classify(pairs("a b", "a a"), gold="gold", pred="gold")


def test_a_baseline_keeps_the_decision():
    rows, keys = [{"id": n, **LETTERS[n % 4]} for n in range(40)], {"kind": "classify"}
    first(rows, keys)
    assert json.loads(contents()["e.eval.json"])["heading"]["pinned"] == {"detected": {"find": "choice"}}
    mixed = [*rows, {"id": 99, "gold": "other", "pred": "other"}]
    assert "To go on so, give find: choice" in build(mixed, keys).errors["e"]
    assert points(build(mixed, keys | {"find": "choice"}).evals["e"], 1)["accuracy"] == 1


BATTLES = [{"prompt": f"Topic {n // 5}", "winner": "ab"[n // 5 % 3 > 0]} for n in range(60)]


def test_battles_on_one_prompt_are_a_cluster():
    report = prefer(BATTLES)
    assert report.systems == prefer(BATTLES, cluster="prompt").systems
    assert "--cluster prompt" in note(report, "detected")
    for rows, given in ((BATTLES[::5], {}), (BATTLES[:5], {}), (BATTLES, {"no_detect": True})):
        assert "clusters" not in prefer(rows, **given).systems[0].details


def test_a_logs_groups_apply():
    Path("details").mkdir()
    for subtask, results in (("art", [1]), ("law", [0, 0, 0])):
        docs = [{"query": f"{subtask} {n}", "id": f"{subtask}{n}"} for n in range(len(results))]
        rows = [{"doc": doc, "model_response": {}, "metric": {"acc": results[0]}} for doc in docs]
        write_rows(Path(f"details/details_mmlu:{subtask}|0_2026-01-01T00-00-00.000000.jsonl"), rows)
    headlines = [evalstats.score("details", no_detect=off) for off in (False, True)]
    assert [points(report)[report.headline[0]] for report in headlines] == [0.5, 0.25]


def test_a_function_is_not_asked_about_a_sample_that_errored():
    log = json.loads((FIXTURES / "harnesses/promptfoo/prompts.json").read_text())
    for result in log["results"]["results"][:2]:
        result |= {"failureReason": 2, "error": "timeout", "success": False}
    Path("log.json").write_text(json.dumps(log))
    report = evalstats.score("log.json", score=lambda row: True)
    assert sum(system.rows.missing for system in report.systems) >= 2
