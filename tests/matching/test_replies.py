"""From a reply to an answer. All replies here are made up."""

import json
import re
from dataclasses import dataclass

import pytest
from pytest import approx
from support import RUBRIC, codes, note, pairs, points

import evalstats
from evalstats import InputError, classify, judge, ordinal, score, sets, structured
from evalstats.analysis.evaluate import evaluate
from evalstats.base import limits
from evalstats.base.bounded import BoundedPattern
from evalstats.base.chat_markup import HARMLESS, after_reasoning
from evalstats.kinds.contract.kind import GoldAndPred
from evalstats.kinds.contract.row_kind import Outcome, Rate, RowKind
from evalstats.kinds.registry import scorer_of
from evalstats.layout.blocks import Medium
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.shared_options import SharedOptions
from evalstats.model.statuses import ANSWERED, MISSING
from evalstats.render.sections import lay_out

ANSWER = r"Answer: (\w)"
GRADES = ("human", "judge")


def accuracy(gold, pred, **options):
    return points(classify(pairs(gold, pred), resamples=10, **options))["accuracy"]


def scores(values, name="score"):
    return [{name: value} for value in values]


def first_line(report):
    return lay_out(report, Medium(80, 20, False)).lead[0].text


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("\n<THINK>a</THINK>\nb", "b"),
        ("<think>a</think><thinking>c</thinking>b", "b"),
        ("<think>a </reasoning> c</think>b", "b"),
        ("a</think>b", "b"),
        ("[THINK]a[/THINK]b", "b"),
        ("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b", "b"),
        ("<think>a</think>", ""),
        ("<think>a</think><think>b", None),
        ("b <reasoning>a</reasoning>", "b <reasoning>a</reasoning>"),
        ('{"tag": "</think>"}', '{"tag": "</think>"}'),
        ('{"a": 1}</think>{"a": 2}', '{"a": 2}'),
    ],
)
def test_reasoning(reply, answer):
    assert after_reasoning(reply) == answer


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern",
    [
        *(r"\w+", r"\W+", r"[^\W\d]+", r"[\w-]+", r"\b.", r".\B", r"(?a)\w+", r"[]\w]+", r"\\w", r"(?i)STRASSE"),
        *(r"x{e}", r"x{e<=1}", r"x{1,2}", r"x{,2}y", r"x{}", r"[[:alpha:]]", r"\N{DIGIT ONE}", "(?x) # [ \n x{e} [y]"),
    ],
)
def test_patterns_mean_what_they_do_to_re(pattern):
    text = r"x{e} x{e}y x{} xxy a] [ 1 m² हिंदी e-mail_‿ straße \w x{e<=1}"
    assert [match.text for match in BoundedPattern(pattern, "--extract").matches(text)] == re.findall(pattern, text)


def test_a_slow_pattern_names_its_row(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError, match="row 2: --extract takes more than"):
        classify(pairs("a a", ["a", "a" * 60 + "!"]), extract="^(a|aa)+$")


def test_reasoning_is_set_aside_by_every_kind():
    assert accuracy("b b", ["<think>Answer: a</think>Answer: b", "Answer: b</think>none"], extract=ANSWER) == 0.5
    assert points(score(scores(["<think>pass</think>fail", "pass"])))["pass_rate"] == 0.5
    assert points(sets(pairs([[1]] * 2, ["<think>\n[1]\n</think>[2]", "<think>\n[2]</think>[1]"])))["set_match"] == 0.5
    report = structured(pairs([{"a": 1}], ['<think>{"a": 1}</think>{"a": 2}']))
    assert points(report)["exact_match"] == 0
    assert next(iter(report.mistakes()))["wrong"] == ["a"]
    assert evalstats.exact_match(['<think>{"a": 1}</think>{"a": 2}'], [{"a": 1}]).count == 0
    replies = ['<think>{"n": 9}</think>{"n": 2}', '<think>{"n": 9}', '{"n": 4, "why": "</think>"}']
    assert points(score(scores(replies, "reply"), score="reply.n"))["mean"] == 3


def test_gold_keeps_its_reasoning():
    assert accuracy(["<think>a</think>b"], ["b"]) == 0


def test_notes_count_rows_of_each_system():
    rows = [
        {"m": "x", "n": 3, "gold": "B", "pred": "Answer: A. No, Answer: B"},
        {"m": "x", "n": 2, "gold": "A", "pred": "<think>Answer: A"},
        {"m": "x", "n": 5, "gold": "A", "pred": "Answer: A, yes, Answer: a"},
        {"m": "x", "n": 10, "gold": "B", "pred": "Answer: B"},
        {"m": "y", "n": 9, "gold": "A", "pred": "Answer: A"},
        {"m": "y", "n": 1, "gold": "B", "pred": "Answer: B"},
    ]
    report = classify(rows, extract=ANSWER, count="n", system="m", unpaired=True, resamples=10)
    assert (points(report)["accuracy"], report.systems[0].rows.missing) == (0.75, 2)
    assert note(report, "cut_off_replies").startswith("x: 2 replies were cut off while reasoning (row 2)")
    assert note(report, "unmatched_answers").startswith("x: 3 unmatched answers (row 1)")
    assert points(classify(rows[:4], extract=ANSWER, count="n", pick="last", resamples=10))["accuracy"] == 0.9


def test_the_option_that_rescues_most_is_named():
    rows = pairs("A B B 7 A", ["Answer: A", "I pick B", "I pick B", "It is 7", "no idea"]) + pairs("A " * 5, "A " * 5)
    report = classify(rows, resamples=10)
    assert "--find choice would read 3 unmatched answers" in note(report, "unmatched_answers")
    assert classify(rows, find="choice", resamples=10).systems[0].rows.unmatched == 5 - 3
    with pytest.raises(InputError, match="Give --find number"):
        score(scores(["Rating: 4", "Rating: 2"]))


def test_no_option_is_named_that_would_do_harm():
    reports = [
        classify(pairs(["very good", "very good", "1"], ["very good", "very good", "it is 1"]), resamples=10),
        score(scores(["pass", "it fails 3 checks"])),
        judge(pairs("good bad", ["good", "there are 3 faults here"], GRADES), resamples=10),
    ]
    for report in reports:
        assert "unmatched_answers" in codes(report)
        assert "--find" not in note(report, "unmatched_answers")


def test_wrappers():
    assert accuracy("A B C D", ["(A)", "**[B]**", "$C$.", r"$\boxed{D}$"]) == 1
    assert accuracy(["(A)", "A"], ["(A)", "(A)"]) == 0.5
    assert accuracy(["(A)", "(B)"], ["Answer: (A)", "B"], find="choice") == 1
    assert accuracy("A", ["(A)"], exact=True) == 0
    assert accuracy("yes", ["(A)"], map="a=yes") == 1
    assert points(ordinal(scores(["[[4]]", "(2)"], "q"), rubric=RUBRIC, resamples=10))["mean[q]"] == 3
    assert points(score(scores(["(pass)", "fail"])))["pass_rate"] == 0.5
    assert score(scores(["(1)", "2"])).systems[0].rows.unmatched == 1


def test_patterns_and_renames():
    assert accuracy("A B", ["is (A)", "Answer: B"], extract=rf"is \((\w)\)|{ANSWER}") == 1
    assert accuracy("b", ["a\nb"], extract="(.*)", pick="last") == 1
    assert accuracy(["2+3\n# 5", "# 6"], ["5", "7"], extract_gold="# (.*)") == 0.5
    assert accuracy("a b", "a b", map=["a=b", "b=a"], labels="a,b") == 1
    assert score(scores(["Score: 4", "3", "5"]), extract=r"Score: (\d)").systems[0].rows.unmatched == 2
    assert points(score(scores([["Good", "Bad"], ["Good"]]), map=["good=pass", "bad=fail"]))["pass_rate"] == 0.75


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extract_gold": "#(.)"}, 'row 1: --extract-gold finds nothing in "a"'),
        ({"extract_gold": "("}, "is not a regular expression"),
        ({"pick": "last"}, "no matches to pick from"),
        ({"extract": "a", "find": "choice"}, "Give one of them"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        classify(pairs("a x", "a x"), **options)


def test_a_kind_needs_only_to_mix_the_options_in():
    @dataclass(frozen=True, kw_only=True)
    class Accepted(ReplyOptions, GoldAndPred, RowKind):
        gold_key = repr

        def metrics_of(self, statistics):
            return [Rate("accepted")]

        def outcome(self, gold, pred):
            return Outcome(MISSING) if pred is None else Outcome(ANSWERED, {"accepted": pred in gold})

    rows = pairs([["#1", "#2"]] * 4, ["1, no: 2", "so 3", "no idea", "<think>1"])
    report = evaluate(
        "accepted", {"a": rows}, scorer_of(Accepted(find="number", extract_gold="#(.)")), SharedOptions()
    ).report
    counts = report.systems[0].rows
    assert (points(report)["accepted"], counts.unmatched, counts.missing) == (0.25, 1, 1)
    assert report.settings["find"] == "number"
    assert "cut_off_replies" in codes(report)


def test_a_grade_that_the_human_never_gave_is_a_disagreement():
    report = judge(pairs("A B A B A", ["(A)", "B", "Tie", "both are bad", "I pick A"], GRADES), no_detect=True)
    assert (points(report)["agreement"], report.systems[0].rows.unmatched) == (0.5, 1)
    assert points(report)["kappa"] == approx((0.5 - 0.25) / (1 - 0.25))
    assert '"tie"' in note(report, "further_grades")


@pytest.mark.parametrize("systems", [1, 2, 3])
def test_the_first_line_tells_of_answers_left_out(systems, tmp_path):
    runs = {name: scores([0.1, 0.2, 0.4, None if name == "a" else 0.3]) for name in "abc"[:systems]}
    report = score(runs, output=tmp_path / "r.json")
    assert first_line(report).startswith("Left out as missing or unreadable: 1 of 4 answers")
    assert first_line(evalstats.show(tmp_path / "r.json")) == first_line(report)


def test_the_first_line_is_about_the_headline():
    rows = pairs("a b a", ["a", "?", "?"])
    assert first_line(classify(rows, resamples=10)).startswith("Half or more")
    assert "2 of 3 answers" in first_line(classify(rows, invalid="skip", resamples=10))
    rows = [{"ok": True, "ms": ms} for ms in (5, 7, None)]
    assert "3 of 3 pass" in first_line(score(rows, score=["ok", "ms"], headline="pass_rate"))


def test_json_of_the_expected_type_wins():
    reply = 'Of ["a", "b"] I take {"n": 2}'
    assert points(structured(pairs([{"n": 2}], [reply])))["exact_match"] == 1
    assert points(structured([{"pred": reply}], schema={"type": "object"}))["schema_compliance"] == 1
    assert points(sets(pairs([[[1]]], ['{"query": 1}\n[[1]]'])))["set_match"] == 1


def test_python_syntax_is_read_except_as_a_models_json():
    assert (
        points(sets(pairs(["[(1, 'a'), (2, None)]"] * 2, ['[[2, null], [1, "a"]]', "[(1, 'a')]"])))["set_match"] == 0.5
    )
    found = points(structured(pairs(["{'a': True}"] * 2, ['{"a": true}', "{'a': True}"])))
    assert found["exact_match"] == found["parse_rate"] == 0.5


def test_a_schemas_notes_and_files(tmp_path):
    part, schema = tmp_path / "part.json", tmp_path / "schema.json"
    part.write_text('{"format": "phone"}')
    schema.write_text(json.dumps({"$ref": "part.json"}))
    assert any("phone" in found.message for found in structured([{"pred": "{}"}], schema=schema).notes)
    with pytest.raises(InputError, match=r"part\.json"):
        structured([{"pred": "{}"}], schema=schema, output=part)
    assert part.read_text() == '{"format": "phone"}'


def test_a_closing_tag_in_fenced_json_is_data():
    value = {"label": "x", "quote": "ends with </think>"}
    fenced = f"```json\n{json.dumps(value)}\n```"
    assert points(structured([{"gold": value, "pred": fenced}]))["exact_match"] == 1
    assert points(classify([{"gold": fenced, "pred": "x"}], gold="gold.label"))["accuracy"] == 1
    assert after_reasoning('```json\n{"label": "y"}\n```</think>{"label": "z"}') == '{"label": "z"}'


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel>thought\nRome?<channel|>Paris<turn|>",
        "Rome?<channel|>Paris",
        "<|channel|>final<|message|>Paris<|return|>",
        "<|start|>assistant<|channel|>analysis<|message|>Rome?<|end|><|start|>assistant<|channel|>final<|message|>Paris",
        "Rome?<|end|><|start|>assistant<|channel|>final <|constrain|>text<|message|>Paris<|return|>",
        "<|channel|>analysis to=python<|message|>1<|call|><|start|>assistant<|channel|>final<|message|>Paris",
        "analysisRome, or not.assistantfinalParis",
        "assistantfinalParis",
        "<|START_RESPONSE|>Paris<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
        *(f"Paris{token}\n" for token in HARMLESS),
    ],
)
def test_a_templates_own_marks_are_set_aside(reply):
    assert points(evalstats.answers(pairs(["Paris"], [reply])))["exact_match"] == accuracy(["Paris"], [reply]) == 1


@pytest.mark.parametrize(
    ("reply", "fate"),
    [
        *(
            (text, "missing")
            for text in (
                "<|channel>thought\n[42]",
                "<|channel|>commentary<|message|>[42]",
                "analysisTry [42]",
                "analysisLet’s try [42]",
                "analysisOk. [42]",
                "analysis用户 [42]",
                '<think type="x">[42]',
            )
        ),
        *(
            (text, "unmatched")
            for text in (
                "<|mull|>[42]",
                "<ponder>[42]",
                "thought\n[42]",
                "[42]<｜next｜>",
                "◁x▷[42]",
                "\n<scratch>[42]",
                "So <unused94>[42]",
                "[42]<start_of_turn>",
            )
        ),
        ("<|channel|>commentary to=functions.f<|message|>[42]", "unmatched"),
    ],
)
def test_a_thought_or_an_unknown_token_holds_no_answer(reply, fate):
    reports = [
        evalstats.answers(pairs([42], [reply]), find="number"),
        classify(pairs(["42"], [reply]), find="number", resamples=10),
        sets(pairs([[42]], [reply])),
        structured(pairs([[42]], [reply])),
        evalstats.tags(pairs([[42]], [reply]), resamples=10),
    ]
    for report in reports:
        assert points(report)[report.headline[0]] == 0
        assert getattr(report.systems[0].rows, fate) == 1
    assert points(evalstats.answers(pairs([42, 42], [reply, "[42]"]), pred="pred.0"))["exact_match"] == 0.5


def test_a_token_can_be_a_label_data_or_part_of_a_pattern():
    assert accuracy(["<|yes|>"], ["<|yes|>"]) == accuracy("b", ["<|a|>b<|im_end|>"], extract=r"(\w)<\|im_end") == 1
    assert points(structured(pairs([["<|x|> y"]], ['["<|x|> y"]'])))["exact_match"] == 1


def test_a_path_reaches_past_a_raw_line_break_that_structured_refuses():
    reply = 'Say "so":\n```json\n{"why": "two\nand two",\n "n": 4}\n```'
    assert points(evalstats.answers(pairs([4], [reply]), pred="pred.n"))["exact_match"] == 1
    assert points(structured(pairs([{"n": 4}], [reply])))["parse_rate"] == 0
