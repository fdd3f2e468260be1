"""All calls here are made up."""

import json
import random
import re
from itertools import permutations

import pytest
from pytest import approx
from sklearn.metrics import precision_recall_fscore_support
from support import FIXTURES, note, pairs, points, write_rows

from evalstats import InputError, tools
from evalstats.render.formats import rendered

GOLD = [{"name": "f", "arguments": {"a": 1}}]
CHAT = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
ITEM = {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a": 1}'}
BLOCK = {"type": "tool_use", "id": "t", "name": "f", "input": {"a": 1}}
MESSAGE = {"role": "assistant", "content": None, "tool_calls": [CHAT]}


def one(gold, pred, **options):
    return tools(pairs([gold], [pred]), **options)


@pytest.mark.parametrize(
    "pred",
    [
        CHAT,
        json.dumps([CHAT]),
        str([BLOCK]),
        {"choices": [{"message": MESSAGE}]},
        [{"role": "user", "content": "g()"}, MESSAGE, {"role": "tool", "name": "f", "content": "2"}],
        {"error": None, "output": [{"type": "reasoning", "summary": []}, ITEM]},
        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "I'll use f(a=1)."}, BLOCK]},
        {
            "candidates": [
                {
                    "content": {
                        "role": "model",
                        "parts": [{"text": "Hm"}, {"functionCall": {"name": "f", "args": {"a": 1.0}}}],
                    }
                }
            ]
        },
        [{"text": None, "function_call": {"id": None, "name": "f", "args": {"a": 1}}}],
        {"type": "ai", "name": "bot", "content": [BLOCK], "tool_calls": [{"name": "f", "args": {"a": 1}, "id": "t"}]},
        {"f": {"a": 1}},
        [{"f": '{"a": 1}'}],
        ["f(a=1)"],
        "<think>g()?</think> f(a=1)",
        "Sure:\n```python\n[f(a=1)]\n```",
        '<tool_call>\n{"name": "f", "arguments": {"a": 1}}\n</tool_call>',
    ],
)
def test_every_shape_of_one_call(pred):
    assert points(one(GOLD, pred))["exact_match"] == 1


@pytest.mark.parametrize(
    ("pred", "is_right", "missing", "unmatched"),
    [
        (None, False, 1, 0),
        ("Sorry (really), I can't.", True, 0, 0),
        ({"role": "assistant", "content": "Hello", "tool_calls": None}, True, 0, 0),
        ({"error": {"message": "overloaded"}}, False, 1, 0),
        ("<think>Should I", False, 1, 0),
        ("[f(a=1", False, 0, 1),
        ("I will call f(a=1) now.", False, 0, 1),
        ('[{"name": "f", "argu', False, 0, 1),
        ([{"name": "f", "slots": {"a": 1}}], False, 0, 1),
        (7, False, 0, 1),
    ],
)
def test_where_no_call_is_wanted(pred, is_right, missing, unmatched):
    system = one([], pred).systems[0]
    assert (system.metrics["exact_match"].count, system.rows.missing, system.rows.unmatched) == (
        is_right,
        missing,
        unmatched,
    )


def test_python_is_never_run(tmp_path):
    found = points(one(GOLD, f"f(a=open({str(tmp_path / 'made')!r}, 'w'))"))
    assert (found["exact_match"], found["name_match"]) == (0, 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("gold", "pred", "options", "is_right"),
    [
        ("f()", {"name": "f", "arguments": '{"a'}, {}, False),
        ("f(a=1)", "f(a=2, a=1)", {}, False),
        ("f(a=1)", "f(a=1, b=None)", {}, False),
        ("f(a=1)", "f(a=1, b=None)", {"null_is_absent": True}, True),
        ("f(a=1250)", "f(a='$1,250')", {"compare": "f.a=number"}, True),
        ("[f(a=1), f(a=2)]", "[f(a=2), f(a=3)]", {"tolerance": 1}, True),
        ("[f(), g()]", "[g(), f()]", {"ordered": True}, False),
        ("m.f(a=[1, 2], b=['x', ''])", "m_f(a=2)", {"alternatives": True}, True),
        ("f(a=[1, ''])", "f(a='')", {"alternatives": True}, False),
        ("f(a=[1])", "f()", {"alternatives": True}, False),
        ("f(a=['2024-03-01'])", "f(a='1 March 2024')", {"alternatives": True, "compare": "a=date"}, True),
        ("[f(a=[1, 2]), f(a=[1])]", "[f(a=1), f(a=2)]", {"alternatives": True}, True),
        ("f(a=[{'k': [1, 2], 'm': ['', 3]}])", "f(a={'k': 2})", {"alternatives": True}, True),
        (
            "f(a=[[{'k': [1, 2]}, {'k': [1]}]])",
            "f(a=[{'k': 1}, {'k': 2}])",
            {"alternatives": True, "ignore_order": True},
            True,
        ),
    ],
)
def test_when_calls_match(gold, pred, options, is_right):
    assert points(one(gold, pred, **options))["exact_match"] == is_right


def test_rates_equal_scikit_learns():
    rng, every = random.Random(0), [{name: {"a": value}} for name in "fg" for value in range(3)]
    sides = [[rng.sample(every, rng.randrange(5)) for _ in range(60)] for _ in "gp"]
    marks = [[[call in calls for call in every] for calls in side] for side in sides]
    found = points(tools(pairs(*sides)))
    expected = precision_recall_fscore_support(*marks, average="micro")[:3]
    assert (found["call_precision"], found["call_recall"], found["call_f1"]) == approx(expected)


def test_pairing_equals_brute_force():
    rng = random.Random(1)
    cases = [[[rng.randrange(7) for _ in range(4)] for _ in "gp"] for _ in range(80)]
    most = sum(
        max(sum(abs(a - b) <= 1 for a, b in zip(gold, order, strict=True)) for order in permutations(pred))
        for gold, pred in cases
    )
    rows = [{"gold": [{"f": {"a": a}} for a in gold], "pred": [{"f": {"a": a}} for a in pred]} for gold, pred in cases]
    assert tools(rows, tolerance=1).metrics["call_recall"].count == most


def test_in_order_an_extra_call_spoils_no_other():
    found = points(one("[f(), g(), h()]", "[h(), f(), g()]", ordered=True))
    assert (found["call_recall"], found["name_match"], found["recall[h]"]) == (approx(2 / 3), 0, 0)


def test_the_fixture():
    report = tools(FIXTURES / "calls.jsonl")
    counts = {name: (result.count, result.n) for name, result in report.metrics.items()}
    assert (counts["exact_match"], counts["recall[track]"], counts["field[refund.order]"]) == ((7, 12), (3, 5), (3, 3))
    assert {"gold": "track", "pred": "refund", "count": 1} in report.systems[0].details["taken_for"]
    wrong = next(entry for entry in report.mistakes() if entry["id"] == "call-6")
    assert (wrong["missing"], wrong["invented"]) == (["refund(order=58)"], ["refund.amount"])
    assert "1 answer failed only in form, and would match with --ignore-case" in note(report, "differs_in_form")


def openai_result(body):
    return {"response": {"status_code": 200 if body else 500, "body": body}}


def anthropic_result(content):
    return {"result": {"type": "succeeded", "message": {"content": content}} if content else {"type": "expired"}}


@pytest.mark.parametrize(
    ("result", "call", "text"),
    [
        (
            openai_result,
            {"choices": [{"message": MESSAGE}]},
            {"choices": [{"message": {"role": "assistant", "content": "Hi"}}]},
        ),
        (openai_result, {"output": [ITEM]}, {"output": []}),
        (anthropic_result, [BLOCK], [{"type": "text", "text": "Hi"}]),
    ],
)
def test_batch_output_in_which_a_lost_request_is_missing(tmp_path, result, call, text):
    rows = [{"custom_id": str(place), **result(reply)} for place, reply in enumerate([call, text, None])]
    gold = [{"id": place, "expected_tool_calls": calls} for place, calls in enumerate([GOLD, [], [], []])]
    report = tools(write_rows(tmp_path / "out.jsonl", rows), gold_file=write_rows(tmp_path / "gold.jsonl", gold))
    assert (points(report)["exact_match"], report.systems[0].rows.missing) == (0.5, 2)


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ("the weather tool", {}, "row 1: gold is not tool calls"),
        ("f(a=x)", {}, "row 1: gold's arguments"),
        (GOLD, {"alternatives": True}, "row 1: .* not a list of accepted values"),
        (GOLD, {"compare": "b=date"}, "no gold value has the field b"),
        (GOLD * 501, {}, "row 1: .* past the limit of 500"),
    ],
)
def test_refusals(gold, options, message):
    with pytest.raises(InputError, match=message):
        one(gold, [{"f": {"a": 2}}] * 501, **options)


@pytest.mark.parametrize(
    ("gold", "content", "is_right"),
    [
        ([{"roll": {}}], '<think><tool_call>{"name": "roll"}</tool_call></think>I would rather not.', False),
        ([{"roll": {}}], '<think>flip(times=2)?</think><tool_call>{"name": "roll"}</tool_call>', True),
        ([], "<think>roll(sides=6)?</think>No need.", True),
        ([], "<think>Perhaps", False),
    ],
)
def test_reasoning_inside_a_message_is_never_searched_for_calls(gold, content, is_right):
    report = tools([{"gold": gold, "pred": {"role": "assistant", "content": content}}])
    assert report.metrics["exact_match"].count == is_right


def test_the_calls_behind_an_f1_are_not_shown_as_items():
    rows = [{"gold": [{"roll": {}}, {"flip": {}}], "pred": [{"roll": {}}, {"draw": {}}]}] * 111
    text = rendered(tools(rows, headline="call_f1"), "markdown")
    assert "call_f1 50%" in text.replace("\\", "")
    assert "333" not in text


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": ""}}]},
        {"status": "incomplete", "output": [{"type": "reasoning"}]},
        {"role": "assistant", "stop_reason": "max_tokens", "content": [{"type": "text", "text": "I will"}]},
        {"candidates": [{"finishReason": "MAX_TOKENS", "content": {"role": "model", "parts": [{"text": "I will"}]}}]},
        {"type": "ai", "content": "I will", "response_metadata": {"finish_reason": "length"}},
    ],
)
def test_a_reply_that_ran_out_of_tokens_has_not_chosen_to_make_no_call(reply):
    assert one([], reply).systems[0].rows.missing == 1
    finished = re.sub("length|incomplete|max_tokens|MAX_TOKENS", "stop", json.dumps(reply))
    assert points(one([], finished))["exact_match"] == 1


@pytest.mark.parametrize(
    "result",
    [
        openai_result({"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": ""}}]}),
        {"result": {"type": "succeeded", "message": {"role": "assistant", "stop_reason": "max_tokens", "content": []}}},
    ],
)
def test_batch_output_keeps_that_a_reply_ran_out_of_tokens(tmp_path, result):
    gold = write_rows(tmp_path / "gold.jsonl", [{"id": "a", "expected_tool_calls": []}])
    report = tools(write_rows(tmp_path / "out.jsonl", [{"custom_id": "a", **result}]), gold_file=gold)
    assert (points(report)["exact_match"], report.systems[0].rows.missing) == (0, 1)


def test_a_tool_without_an_interval_says_why():
    assert "No interval for" in " ".join(repr(one([GOLD, GOLD], [GOLD])).split())


def test_the_order_of_golds_calls_matters_to_pairing_only_where_it_is_scored():
    calls = [{"f": {"a": 1}}, {"g": {}}]
    old, new = ([{"id": 1, "gold": gold, "pred": calls}] for gold in (calls, calls[::-1]))
    assert tools(old, new).comparisons[0].is_unchanged
    with pytest.raises(InputError, match="gold differs"):
        tools(old, new, ordered=True)


def test_a_tool_may_be_called_error():
    call = {"error": {"code": 7}}
    report = tools(pairs([[call], GOLD], [call, call]))
    assert (points(report)["exact_match"], report.systems[0].rows.missing) == (0.5, 1)
