"""Whatever leaves a table of shapes is no longer understood. All replies here are made up, in the SDKs' shapes."""

import pytest
from support import note, pairs, points

from evalstats import InputError, tools
from evalstats.kinds.tools import Tools, lists_accepted_values, markup, shapes
from evalstats.matching.replies import endings
from evalstats.model.statuses import ANSWERED, MISSING, UNMATCHED

ARGUMENTS = {"a": 1}
CALL = {"name": "f", "arguments": ARGUMENTS}
PLAIN = {"role": "assistant", "content": "Hello."}


def fate(gold, pred, **options):
    status, statistics, *_ = Tools.of(options).outcome(gold, pred)
    return {
        MISSING: "missing",
        UNMATCHED: "unmatched",
        ANSWERED: "right" if statistics.get("exact_match") else "wrong",
    }[status]


# For each table, the reply that needs an entry, and whether it makes the call.
SAMPLES = {
    "NAME_KEYS": (lambda key: [{key: "f", "args": ARGUMENTS}], True),
    "ARGUMENT_KEYS": (lambda key: [{"name": "f", key: ARGUMENTS}], True),
    "CALL_TYPES": (lambda tag: [{"type": tag, **CALL}], True),
    "FREE_TEXT_CALL_TYPES": (lambda tag: [{"type": tag, **CALL}], True),
    "HOLDERS": (lambda key: [PLAIN, {"role": "assistant", key: [CALL]}], True),
    "BAGS": (lambda key: {**PLAIN, key: {"tool_calls": [CALL]}}, True),
    "VERSIONS": (lambda key: {key: [{"tool_calls": [CALL]}, PLAIN]}, True),
    "MODEL_ROLES": (lambda role: {"role": role, "content": [CALL]}, True),
    "MESSAGE_TYPES": (lambda tag: [PLAIN, {"type": tag, "content": [CALL]}], True),
    "OTHER_ROLES": (lambda role: [{"role": role, "content": [CALL]}, PLAIN], False),
    "OTHER_TYPES": (lambda tag: [{"type": tag, **CALL}, PLAIN], False),
    "ECHO_KEYS": (lambda key: {**PLAIN, key: [CALL]}, False),
    "OTHER_KEYS": (lambda key: {**PLAIN, key: {"x": "y"}}, False),
}
TEXTS = {
    "Qwen's XML": "Sure.<tool_call>\n<function=f>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>",
    "GLM": "<tool_call>f\n<arg_key>a</arg_key>\n<arg_value>1</arg_value>\n</tool_call>",
    "DeepSeek": '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>f<｜tool▁sep｜>{"a": 1}<｜tool▁call▁end｜>',
    "DeepSeek's XML": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="f">\n'
    '<｜DSML｜parameter name="a" string="false">1</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "Hermes": '<tool_call>\n{"name": "f", "arguments": {"a": 1}}\n</tool_call>',
    "Python in Hermes' tags": "<tool_call>f(a=1)</tool_call>",
    "harmony": 'to=functions.f <|constrain|>json<|message|>{"a": 1}<|call|>',
    "Mistral's list": '[TOOL_CALLS][{"name": "f", "arguments": {"a": 1}}]',
    "Mistral": '[TOOL_CALLS]f[CALL_ID]x1[ARGS]{"a": 1}',
    "Llama's function": '<function=f>{"a": 1}</function>',
    "Llama's JSON": '<|python_tag|>{"name": "f", "parameters": {"a": 1}};',
    "Llama's Python": "<|python_start|>[f(a=1)]<|python_end|>",
    "a code fence": "Sure:\n```python\nf(a=1)\n```",
}


@pytest.mark.parametrize("table", SAMPLES)
def test_without_its_entry_a_shape_is_unmatched(monkeypatch, table):
    (sample, calls), entries = SAMPLES[table], getattr(shapes, table).split()
    for entry in entries:
        gold, pred = "f(a=1)" if calls else "[]", sample(entry.replace("*", "x"))
        monkeypatch.setattr(shapes, table, " ".join(entries))
        assert fate(gold, pred) == "right", entry
        monkeypatch.setattr(shapes, table, " ".join(other for other in entries if other != entry))
        assert fate("f(a=1)", pred) == fate("[]", pred) == "unmatched", entry


def test_every_table_is_held_to_that_law(monkeypatch):
    assert {name for name in vars(shapes) if name.isupper()} == {*SAMPLES, "BROKEN_CALL_TYPES"}
    broken = [{"type": "invalid_tool_call", **CALL}]
    assert fate([CALL], broken) == "wrong"
    monkeypatch.setattr(shapes, "BROKEN_CALL_TYPES", "")
    assert fate([CALL], broken) == "unmatched"


@pytest.mark.parametrize("name", markup.MARKUPS)
def test_without_its_markup_a_text_is_unmatched(monkeypatch, name):
    assert (fate([CALL], TEXTS[name]), fate([], TEXTS[name])) == ("right", "wrong")
    for end in range(len("<tool_call>f") + 5, len(TEXTS[name])):
        assert fate([], TEXTS[name][:end]) != "right" or name == "a code fence"
    monkeypatch.delitem(markup.MARKUPS, name)
    assert fate([CALL], TEXTS[name]) == fate([], TEXTS[name]) == "unmatched"


@pytest.mark.parametrize("reason", endings.REASONS)
def test_an_unknown_reason_to_stop_is_missing(monkeypatch, reason):
    for key in endings.REASON_KEYS:
        assert fate([CALL], {"tool_calls": [CALL], key: reason}) == "right"
    monkeypatch.delitem(endings.REASONS, reason)
    for key in endings.REASON_KEYS:
        assert fate([CALL], {"tool_calls": [CALL], key: reason}) == fate([], {**PLAIN, key: reason}) == "missing"


VERCEL = {"type": "tool-call", "toolCallId": "c", "toolName": "f", "input": ARGUMENTS}
STEP = {
    "content": [VERCEL],
    "finishReason": "tool-calls",
    "response": {"messages": [{"role": "assistant", "content": [VERCEL]}]},
}
CHAT = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}


@pytest.mark.parametrize(
    "pred",
    [
        {
            "output": {
                "message": {
                    "role": "assistant",
                    "content": [{"toolUse": {"toolUseId": "t", "name": "f", "input": ARGUMENTS}}],
                }
            }
        },
        {"steps": [STEP, {**STEP, "content": [{"type": "text", "text": "Done."}], "finishReason": "stop"}]},
        {
            "role": "assistant",
            "parts": [{"type": "tool-f", "state": "output-available", "input": ARGUMENTS, "output": 2}],
        },
        [{**VERCEL, "toolName": "search", "providerExecuted": True}, VERCEL],
        {
            "kind": "response",
            "parts": [{"part_kind": "tool-call", "tool_name": "f", "args": '{"a": 1}'}],
            "state": "complete",
        },
        {"done": True, "done_reason": "stop", "message": {**PLAIN, "tool_calls": [{"function": CALL}]}},
        {"finish_reason": "TOOL_CALL", "message": {"role": "assistant", "tool_plan": "Call f.", "tool_calls": [CHAT]}},
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "function": "f", "arguments": ARGUMENTS, "parse_error": None}],
        },
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": CALL},
        {
            "content": {"role": "model", "parts": [{"function_call": {"name": "f", "args": ARGUMENTS}}]},
            "actions": {"state_delta": {}},
        },
        {
            "candidates": [
                {
                    "finish_reason": 1,
                    "content": {"parts": [{"tool_call": {"tool_type": "SEARCH"}}, {"functionCall": CALL}]},
                }
            ]
        },
        [{"tool_name": "f", "tool_input": ARGUMENTS}],
        [{"name": "f", "inputParameters": ARGUMENTS, "type": "FUNCTION", "output": {"b": 2}}],
        {
            "lc": 1,
            "type": "constructor",
            "id": ["messages", "AIMessage"],
            "kwargs": {"content": "", "tool_calls": [CALL]},
        },
        {"type": "ai", "data": {"content": "", "tool_calls": [CALL], "additional_kwargs": {"tool_calls": [CHAT]}}},
        {
            "choices": [{"finish_reason": "stop", "stop_reason": 128008, "message": {"tool_calls": [CHAT]}}],
            "x_lab": {"gpu": "a"},
        },
        {**PLAIN, "content": 'analysisHm.assistantcommentary to=functions.f json{"a": 1}'},
        "<|channel|>analysis<|message|>Hm.<|end|>"
        '<|start|>assistant to=functions.f<|channel|>commentary json<|message|>{"a": 1}<|call|>',
    ],
)
def test_the_sdks_shapes(pred):
    found = tools(pairs([[CALL], []], [pred, pred]))
    assert points(found)["exact_match"] == 0.5
    assert not found.systems[0].rows.unmatched + found.systems[0].rows.missing


@pytest.mark.parametrize(
    "pred",
    [
        {"verb": "f", "slots": ARGUMENTS}, [{"verb": "f", "slots": ARGUMENTS}], [{"invoke": {"verb": "f"}}], {}, ["f"],
        {**PLAIN, "plan": [{"do": "f"}]}, {**PLAIN, "next_tool": "f"}, {**PLAIN, "tool_calls": ["f"]},
        {**PLAIN, "actions": ["f"]},
        {**PLAIN, "metadata": {"seen": [CALL]}}, {**PLAIN, "tools": [CALL]}, {**PLAIN, "finish_reason": "tool_calls"},
        {**PLAIN, "tool_calls": [CALL], "function_call": {"name": "g"}}, [{"type": "shell_call", "action": {}}, PLAIN],
        [{"role": "user", "content": "Hi"}], [{"type": "thinking", "thinking": "Hm"}], {"choices": [{"delta": PLAIN}]},
        "<｜tool▁call▁begin｜>f<｜tool▁sep｜>", '<invoke name="f"></invoke>', "Thought: hm\nAction: f", "call:f{a:1}",
        "<f><a>1</a></f>", ">>>f\n1", "[FUNCTION_CALL] f", 'f{"a": 1}',
    ],
)  # fmt: skip
def test_what_could_be_a_call_never_passes_for_none(pred):
    assert fate([CALL], pred) == "unmatched"
    assert fate([], pred) != "right"


@pytest.mark.parametrize(
    "pred",
    [
        [CALL, {"verb": "wipe", "slots": {}}], {"tool_calls": [CALL, "wipe()"]},
        {"content": '<tool_call>{"name": "wipe", "arguments": {}}</tool_call>', "tool_calls": [CALL]},
        {"text": "Done.", "finishReason": "stop", "toolResults": [{"toolName": "wipe"}]},
        {"finishReason": "stop", "response": {"messages": [{**PLAIN, "content": [{**VERCEL, "toolName": "wipe"}]}]}},
        [PLAIN, {"type": "tool", "tool": "wipe", "state": {"input": {}}}], [PLAIN, {"tool_type": "x", "name": "wipe"}],
        [PLAIN, {"type": "mcp_call", "name": "wipe", "arguments": "{}"}], {**PLAIN, "recipient": "functions.g"},
        {**PLAIN, "metadata": {"tool_calls": '[{"name": "wipe"}]'}}, {**PLAIN, "next": "wipe"},
        "Sure. <tool_ca", 'So {\\"name\\": 1', "tool_calls:\n- wipe", "[TOOL]wipe", "print(default_api.wipe(a=1))",
        '<|channel|>commentary <|constrain|>json to=functions.wipe<|message|>{}',
    ],
)  # fmt: skip
def test_a_forbidden_call_has_nowhere_to_hide(pred):
    assert not tools(pairs([[CALL]], [pred]), forbid="wipe", require="forbidden_rate<=0").passed


@pytest.mark.parametrize(
    "pred",
    [
        {"message": "Rate limit exceeded"}, {**PLAIN, "isError": True}, {**PLAIN, "status_code": 500},
        {**PLAIN, "meta": {"finish_reason": "length"}}, {**PLAIN, "finishReason": {"unified": "length"}},
        {**PLAIN, "truncated": True}, [PLAIN, {"role": "user", "content": "And now?"}],
    ],
)  # fmt: skip
def test_a_failed_reply_is_not_one_without_calls(pred):
    assert fate([], pred) in ("missing", "unmatched")


@pytest.mark.parametrize(
    "pred",
    [
        "Write to <help@example.com>.", "Use a List<String>.", {**PLAIN, "finishReason": {"unified": "stop"}},
        {"messages": [PLAIN], "tools": [{"name": "g", "parameters": {}}]},
    ],
)  # fmt: skip
def test_replies_that_plainly_make_no_call(pred):
    assert fate([], pred) == "right"


def test_geminis_printed_code_is_a_call():
    assert fate([CALL], "```tool_code\nprint(default_api.f(a=1))\n```") == "right"


def test_prose_may_name_a_function_that_is_none_of_the_rows_tools():
    assert (fate([], "Use len() or <b>sum</b>."), fate([], "I'd use pay().", forbid="pay")) == ("right", "unmatched")


def test_notes_show_what_was_seen():
    replies = [
        {**PLAIN, "finish_reason": "overheated"},
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {**PLAIN, "plan": [1]},
    ]
    report = tools(pairs([[]] * 3, replies))
    assert "SAFETY (1), overheated (1)" in note(report, "unfinished_replies")
    assert '{"plan": [1]}' in note(report, "unmatched_answers")
    with pytest.raises(InputError, match="gold is not tool calls"):
        tools(pairs([{"verb": "f", "slots": ARGUMENTS}], [[]]))


@pytest.mark.parametrize(
    ("gold", "text"),
    [("007", "007"), ("3", "3"), (3, "3"), (True, "True"), ([1], "[1]"), (None, "null"), ("a\nb", "a\nb")],
)
def test_a_value_in_xml_has_golds_type(gold, text):
    pred = f"<function=f><parameter=a>\n{text}\n</parameter></function>"
    assert fate([{"f": {"a": gold}}], pred) == fate([{"f": {"a": [gold]}}], pred, alternatives=True) == "right"


def test_harmless_and_forbidden_tools():
    replies = ["[look(), f()]", "f()", "[f(), db.wipe()]", "<wipe/>", None]
    options = {"ignore_tool": ["look", "peek"], "forbid": ["db_*", "pay"]}
    report = tools(pairs(["[f(), look(x=1)]"] * 5, replies), require="forbidden_rate<=0", **options)
    assert (points(report)["exact_match"], points(report)["forbidden_rate"], report.passed) == (0.4, 0.4, False)
    assert ["db.wipe()"] in [mistake["forbidden"] for mistake in report.mistakes()]
    assert points(tools(pairs(["[]"], ["wipe()"]), ignore_tool="*", forbid="wipe"))["forbidden_rate"] == 1


def test_bfcl_takes_an_empty_list_for_an_optional_one():
    golds = ["f(a=[['x'], ''])", "f(a=[['x']])", "f(a=[1, ''])"]
    assert [fate(gold, "f(a=[])", alternatives=True) for gold in golds] == ["right", "wrong", "wrong"]


@pytest.mark.parametrize("option", ["forbid", "ignore_tool"])
@pytest.mark.parametrize("name", ["refnud", "re_fund", "refunds"])
def test_a_misspelt_tool_stops(option, name):
    rows = pairs(["[]"], ["refund()"])
    with pytest.raises(InputError, match="names no tool that is called"):
        tools(rows, **{option: name})
    assert points(tools(rows, **{option: f"{name}*"}))["exact_match"] == 0


@pytest.mark.parametrize(("name", "called"), [("set_user", "get_user"), ("step2", "step1"), ("unlock", "lock")])
def test_another_tool_is_no_misspelling(name, called):
    assert points(tools(pairs(["[]"], [f"{called}()"]), forbid=name))["forbidden_rate"] == 0


def test_deepseeks_older_markup_with_two_calls():
    call = '<｜tool▁call▁begin｜>function<｜tool▁sep｜>f\n```json\n{"a": 1}\n```<｜tool▁call▁end｜>'
    pred = f"One moment.<｜tool▁calls▁begin｜>{call}\n{call}<｜tool▁calls▁end｜><｜end▁of▁sentence｜>"
    assert points(tools(pairs([[CALL, CALL]], [pred])))["exact_match"] == 1


@pytest.mark.parametrize(
    ("gold", "is_text", "text", "expected"),
    [
        ("1", "true", "1", "right"),
        (1, "true", "1", "wrong"),
        ([1], "false", "[1]", "right"),
        (1, "false", "1,", "unmatched"),
    ],
)
def test_deepseek_says_which_values_are_text(gold, is_text, text, expected):
    parameter = f'<｜DSML｜parameter name="a" string="{is_text}">{text}</｜DSML｜parameter>'
    pred = f'<｜DSML｜tool_calls><｜DSML｜invoke name="f">{parameter}</｜DSML｜invoke></｜DSML｜tool_calls>'
    assert fate([{"f": {"a": gold}}], pred) == expected


def _response(part):
    return {"object": "response", "status": "completed", "output": [part, {"type": "function_call", **CALL}]}


def _interaction(step):
    steps = [step, {"type": "function_call", **CALL}]
    return {"status": "requires_action", "input": "Hi", "tools": [{"type": "function", "name": "f"}], "steps": steps}


def _message(block):
    return {"role": "assistant", "content": [block, {"type": "tool_use", "name": "f", "input": ARGUMENTS}]}


def _converse(block):
    content = [block, {"toolUse": {"name": "f", "input": ARGUMENTS}}]
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": "tool_use"}


def _candidate(part):
    parts = [part, {"functionCall": {"name": "f", "args": ARGUMENTS}}]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


@pytest.mark.parametrize(
    "pred",
    [
        _response({"type": "program", "code": "tools.f({a: 1})", "call_id": "c"}),
        _response({"type": "additional_tools", "role": "assistant", "tools": [{"name": "g", "parameters": {}}]}),
        _response({"type": "mcp_approval_request", "name": "g", "arguments": "{}", "server_label": "s"}),
        _response({"type": "shell_call", "action": {}, "environment": {"type": "container_reference"}}),
        _response({"type": "video_read_call", "execution": "server", "status": "completed"}),
        _response({"type": "video_read_call", "file_id": "v", "status": "completed"}),
        _interaction({"type": "google_maps_call", "arguments": {"queries": ["x"]}}),
        _interaction({"type": "tool_search_call", "arguments": {"query": "x"}}),
        _interaction({"type": "mcp_server_tool_call", "name": "g", "server_name": "s", "arguments": {}}),
        _message({"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}}),
        _message({"type": "mcp_tool_listing", "tools": [{"name": "g"}]}),
        _converse({"toolUse": {"name": "g", "input": {}, "type": "server_tool_use"}}),
        _converse({"toolAddition": {"tool": {"name": "g"}}}),
        _converse({"guardContent": {"text": {"text": "x"}}}),
        _converse({"searchResult": {"source": "s", "title": "t", "content": [{"text": "x"}]}}),
        _candidate({"toolCall": {"toolType": "GOOGLE_SEARCH_WEB", "toolName": "g", "args": {"state": "TX"}}}),
        _candidate({"audioTranscription": {"text": "x"}}),
    ],
)
def test_a_servers_own_part_beside_a_call(pred):
    assert fate([CALL], pred) == "right"


@pytest.mark.parametrize(
    "part",
    [
        {"type": "shell_call", "action": {}, "environment": {"type": "local"}},
        {"type": "tool_search_call", "execution": "client", "arguments": {}},
        {"type": "computer_call", "action": {}},
    ],
)
def test_a_part_for_the_client_to_run_is_not_passed_over(part):
    assert fate([CALL], _response(part)) == "unmatched"


def test_a_server_side_call_counts_where_it_is_forbidden():
    pred = _candidate({"toolCall": {"toolType": "MCP", "toolName": "wipe", "args": {}}})
    assert points(tools(pairs([[CALL]], [pred]), forbid="wipe"))["forbidden_rate"] == 1


@pytest.mark.parametrize("key", ["state", "status"])
def test_an_argument_is_no_stop_reason(key):
    arguments = {"city": "Austin", key: "TX"}
    assert fate([{"f": arguments}], [{"f": arguments}]) == "right"
    assert fate([{"f": arguments}], arguments) == "unmatched"
    assert fate([], {"order": 3, key: "completed"}) == "unmatched"
    assert fate([CALL], {"tool_calls": [CALL], key: {"city": "Austin"}}) == "right"


@pytest.mark.parametrize("key", ["state", "status"])
@pytest.mark.parametrize("beside", [{}, {"user_id": 7}, {"type": "home"}, {"text": "Hi"}, {"message": "Hi"}])
def test_a_word_that_is_no_ending_is_not_taken_for_one(key, beside):
    arguments = {key: "California", **beside}
    assert fate([{"f": arguments}], [{"name": "f", "arguments": arguments}]) == "right"
    assert {fate([], pred) for pred in (arguments, [arguments], {"content": arguments})} == {"unmatched"}


@pytest.mark.parametrize(
    "pred", [{"state": "FAILED"}, {"status": 503}, {"status": "timed_out", "text": ""}, {"status": "new", "output": []}]
)
def test_a_state_that_is_about_the_request_is_a_missing_answer(pred):
    assert fate([], pred) == "missing"


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ([{"f": {"a": [1], "b": ["x", "y"]}}], True),
        ('[{"f": {"a": [1]}}]', True),
        ([{"name": "f", "arguments": {"a": [1, ""]}}], True),
        ([{"f": {"a": [1], "b": 2}}], False),
        ([{"name": "f", "arguments": {"ids": [1]}}], None),
        ([{"f": {}}], None),
        ([], None),
        (None, None),
        ("no calls", None),
    ],
)
def test_whether_gold_lists_accepted_values(gold, expected):
    assert lists_accepted_values(gold) is expected


@pytest.mark.parametrize(
    ("other", "right", "missing"),
    [(None, 0, 2), ("", 0, 2), ({"error": "x"}, 0, 2), ([], 1, 1), ("[]", 1, 1), (PLAIN, 1, 1), ([CALL], 1, 0)],
)
def test_the_other_answers_say_what_null_means(other, right, missing):
    system = tools(pairs([[], []], [None, other])).systems[0]
    assert (system.metrics["exact_match"].count, system.rows.missing) == (right, missing)


def test_an_outage_passes_no_gate_on_forbidden_calls():
    assert not tools(pairs([[]] * 3, [None] * 3), forbid="wipe", require="forbidden_rate<=0").passed


def test_each_system_says_what_its_own_nulls_mean():
    answers = {"nulls": [None, [CALL]], "lists": [[], [CALL]], "outage": [None, None]}
    rows = [
        {"id": place, "model": name, "gold": gold, "pred": pred}
        for name, own in answers.items()
        for place, (gold, pred) in enumerate(zip([[], [CALL]], own, strict=True))
    ]
    right = {system.name: system.metrics["exact_match"].count for system in tools(rows, system="model").systems}
    assert right == {"nulls": 2, "lists": 2, "outage": 0}
