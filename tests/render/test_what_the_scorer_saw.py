"""The marks, readings and reasons that the explorer is given. All rows are made up."""

import json
import random
import re

import pytest

import evalstats
from evalstats.layout.examples import with_its_end
from evalstats.render.explorer import explorer_text


def answers_of(report):
    (data,) = json.loads(re.search(r'(?s)id="data">(.*?)</script>', explorer_text(report))[1])
    return [item["answers"][0][0] for item in data["items"]]


def marked(answer):
    return [name for name, _, _, is_wrong, *_ in answer.get("compared", ()) if is_wrong]


def random_value(rng):
    return {name: rng.choice([1, 1.05, "x", "X", None]) for name in "ab" if rng.random() < 0.8}


OPTIONS = [{}, {"ignore_case": True, "tolerance": 0.1, "null_is_absent": True}]


@pytest.mark.parametrize("options", [*OPTIONS, {"ordered": True}], ids=str)
def test_calls_have_a_mark_just_where_they_are_wrong(options):
    rng = random.Random(1)

    def calls():
        return [{"name": rng.choice("fg"), "arguments": random_value(rng)} for _ in range(rng.randrange(3))]

    golds = [calls() for _ in range(150)]
    rows = [{"gold": gold, "pred": rng.choice([calls(), gold[::-1], gold[:1] + calls()])} for gold in golds]
    answers = answers_of(evalstats.tools(rows, resamples=20, **options))
    assert [bool(marked(answer)) for answer in answers] == [answer["outcome"] == "wrong" for answer in answers]
    assert not any("hidden" in remark for answer in answers for remark in answer.get("remarks", ()))


@pytest.mark.parametrize("options", [*OPTIONS, {"match": "list"}, {"no_extra": True}, {"fields": "one.a,n"}], ids=str)
def test_fields_have_a_mark_just_where_they_are_wrong(options):
    rng = random.Random(2)

    def value():
        return {"n": 1, "one": random_value(rng), "list": [random_value(rng) for _ in range(rng.randrange(3))]}

    golds = [value() for _ in range(150)]
    rows = [{"gold": gold, "pred": value() | {key: gold[key] for key in gold if rng.random() < 0.6}} for gold in golds]
    answers = answers_of(evalstats.structured(rows, resamples=20, **options))
    assert [bool(marked(answer)) for answer in answers] == [answer["outcome"] == "wrong" for answer in answers]


def as_call(arguments):
    return {"name": "send", "arguments": arguments}


@pytest.mark.parametrize(
    ("kind", "gold", "pred", "hide"),
    [
        ("tools", as_call({"n": 1, "email": "PRIVATE1"}), "[send(n=1, email='PRIVATE2')]", "email"),
        ("tools", as_call({"n": 1, "password": "PRIVATE1"}), as_call('{"n": 1, "password": "PRIVATE2"}'), ()),
        ("tools", as_call({"to": {"email": "PRIVATE1"}}), as_call({"to": {"email": "PRIVATE2"}}), "arguments.to.email"),
        ("structured", {"n": 1, "api_key": "PRIVATE1"}, 'Here: {"n": 1, "api_key": "PRIVATE2"}', ()),
        ("structured", {"to": [{"email": "PRIVATE1"}]}, {"to": [{"email": "PRIVATE2"}]}, "to.0.email"),
    ],
)
def test_what_is_hidden_stays_out_of_the_marks(kind, gold, pred, hide):
    report = getattr(evalstats, kind)([{"gold": gold, "pred": pred}], hide=hide, resamples=20)
    (answer,) = answers_of(report)
    assert "PRIVATE" not in json.dumps(answer)
    assert marked(answer) == []
    assert answer["remarks"] == ["A part that is hidden here differs from gold."]


@pytest.mark.parametrize(
    "reply",
    [
        "[send(n=2, email=['PRIVATE'])]",
        "[send(n=2, to={'email': ['PRIVATE']})]",
        "<tool_call><function=send><parameter=password>PRIVATE</parameter></function></tool_call>",
    ],
)
def test_a_reply_is_withheld_where_only_parsing_shows_what_to_hide(reply):
    old, new = ([{"gold": as_call({"n": 1}), "pred": pred, "email": "x"}] for pred in ("[send(n=1)]", reply))
    for inputs in ([new], [old, new]):
        assert "PRIVATE" not in explorer_text(evalstats.tools(*inputs, hide="email", resamples=20))


def test_a_pattern_takes_no_secret_out_of_a_reply():
    report = evalstats.answers([{"gold": "x", "pred": "Use password=PRIVATE1"}], extract=r"=(\S+)", resamples=20)
    assert "PRIVATE" not in json.dumps(answers_of(report)).upper()


@pytest.mark.parametrize(
    ("kind", "row", "options", "read"),
    [
        ("classify", {"gold": "Bug", "pred": "bug."}, {}, "Bug"),
        ("answers", {"gold": 18, "pred": "So 3 times 6. Answer: 18"}, {"find": "number"}, "18"),
        ("answers", {"gold": "Oslo", "pred": "<think>Rome?</think>Oslo"}, {}, "Oslo"),
        ("answers", {"gold": r"\frac{1}{2}", "pred": r"Half, so \boxed{0.5}."}, {"math": True}, "0.5"),
        ("tags", {"gold": ["a"], "pred": 'Sure: ["a", "b"]'}, {}, "a, b"),
    ],
)
def test_what_was_read(kind, row, options, read):
    (answer,) = answers_of(getattr(evalstats, kind)([row], resamples=20, **options))
    assert answer["read"] == read


def test_why_an_answer_is_missing():
    gold = [{"id": number, "gold": "a"} for number in range(4)]
    rows = [{"id": 0, "pred": "a"}, {"id": 1, "pred": ""}, {"id": 2, "pred": "<think>Let me see"}]
    assert [answer.get("remarks") for answer in answers_of(evalstats.classify(rows, gold_file=gold))] == [
        None,
        ["Missing: the row holds no answer."],
        ["Missing: the reply was cut off in its reasoning."],
        ["Missing: the file has no row for this item."],
    ]


def test_a_shortened_reply_keeps_its_end_and_cuts_no_word():
    rng = random.Random(3)
    for _ in range(300):
        words = [str(rng.randrange(10**5, 10**6)) for _ in range(rng.randrange(1, 80))]
        text = "".join(word + rng.choice(" \n") for word in words) + "[Yes]"
        short = with_its_end(text, 100)
        assert len(short) <= 100
        assert short.endswith("[Yes]")
        assert set(short.split()) <= {*words, "…", "[Yes]"}
