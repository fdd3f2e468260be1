"""Nothing is overwritten, and nothing is disclosed, by default. All values here are made up."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from suite_support import contents, write_suite
from support import FIXTURES, KINDS, ROOT, rows_of, run, write_rows

import evalstats
from evalstats import InputError
from evalstats.base.hiding import Hider

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")

REPORTS = [f"r.{ending}" for ending in ("json", "md", "csv", "xml")]
# What each mark stands in, and the outputs that may hold it.
WHOLE_ROWS = {"x.html", "m.jsonl", "s.csv"}
MAY_HOLD = {"UNSCORED": WHOLE_ROWS, "QUESTION": {*WHOLE_ROWS, "r.html"}, "PRIVATE": set(), "CREDENTIAL": set()}


def planted(rows):
    return [
        row
        | {
            "question": f"QUESTION {row['id']}",
            "system_prompt": f"UNSCORED {'and so on ' * 9}",
            "email": f"PRIVATE{place % 2}",
            "api_key": f"CREDENTIAL{place % 2}",
            "request": {"user": {"email": "PRIVATE"}, "headers": json.dumps({"Authorization": "CREDENTIAL"})},
        }
        for place, row in enumerate(rows)
    ]


def leaks(*printed):
    texts = {str(path): path.read_text() for path in Path().rglob("*.*") if path.stem not in ("old", "run")}
    texts["the terminal"] = " ".join(map(str, printed))
    return [
        (mark, name)
        for mark, allowed in MAY_HOLD.items()
        for name, text in texts.items()
        if mark in text and name not in allowed
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_value_is_only_where_it_may_be(kind):
    command, own, _ = KINDS[kind]
    old, new = (
        write_rows(Path(f"{name}.jsonl"), planted(rows_of(kind, seed))) for seed, name in enumerate(("old", "run"))
    )
    given = {**own, "hide": "email", "why": True, "resamples": 20, "mistakes": "m.jsonl", "explore": "x.html"}
    for inputs in ([new], [old, new]):
        report = getattr(evalstats, command)(*inputs, output=[*REPORTS, "r.html", "r.tex", "r.svg"], **given)
        assert leaks(report) == []
    assert "UNSCORED" in Path("x.html").read_text()

    write_suite(kind, hide="email", why=True, mistakes="m.jsonl")
    new.write_bytes(old.read_bytes())
    evalstats.run(save="base")
    write_rows(new, planted(rows_of(kind, 1, skill=0)))
    suite = evalstats.run(save="base", history="past", output=[*REPORTS, "r.html"], explore="x.html")
    assert not suite.errors
    assert leaks(suite) == []


def test_the_other_commands_keep_it_too():
    write_rows(Path("run.jsonl"), planted(rows_of("judge")))
    write_suite("judge", hide="email")
    printed = [run("run", "--save", "base", "--history", "past", "--all", "-o", "r.json", cwd=".", COLUMNS="200")]
    for arguments in (
        "run.jsonl",
        "show r.json -o r.html",
        "history past -o r.md",
        "sample run.jsonl --hide email -o s.csv",
    ):
        printed.append(run(*arguments.split(), cwd="."))
    assert [status for status, *_ in printed] == [0] * 5
    assert leaks(*printed) == []
    assert "UNSCORED" in Path("s.csv").read_text()


def test_a_page_quotes_the_input_and_a_comment_what_is_kept():
    turns = [{"role": "system", "content": "UNSCORED"}, {"role": "user", "content": "QUESTION"}]
    report = evalstats.classify(
        [{"messages": turns, "gold": "a", "pred": "b"}, {"gold": "b", "pred": "b"}], output="r.html"
    )
    assert "QUESTION" in Path("r.html").read_text()
    assert leaks(report) == []
    write_rows(Path("run.jsonl"), planted(rows_of("checks", skill=1)))
    write_suite("checks", keep=["question", "request"], hide="email")
    evalstats.run(save="base")
    write_rows(Path("run.jsonl"), planted(rows_of("checks", skill=0)))
    comment = evalstats.run(baseline="base").to_markdown()
    assert {mark for mark, _ in leaks(comment)} == {"QUESTION"}
    assert "QUESTION" in comment


@pytest.mark.parametrize("kind", ["structured", "tools"])
def test_a_credential_inside_an_answer_is_hidden_too(kind):
    gold, wrong = ({"name": "log_in", "arguments": {"user": user, "password": f"CREDENTIAL{user}"}} for user in "ab")
    rows = [{"id": n, "gold": gold, "pred": json.dumps(wrong)} for n in range(9)]
    given = {"output": [*REPORTS, "r.html"], "mistakes": "m.jsonl", "explore": "x.html", "why": True}
    for inputs in ([rows], [rows] * 3):
        assert leaks(getattr(evalstats, kind)(*inputs, **given)) == []


@pytest.mark.parametrize(
    "cell",
    [
        {"OPENAI_API_KEY": "X1"},
        {"a": [{"b": {"x-api-key": "X1"}}]},
        {"clientSecret": "X1", "Set-Cookie": ["X1"], "db_password": 91},
        {"headers": [["Authorization", "X1"]]},
        {"headers": [{"name": "Cookie", "value": "X1"}]},
        {"hf_token": "X1" * 9, "openai_key": "sk-" + "X1" * 9, "access_token": "X1"},
        {"request": "{'apiKey': 'X1'}"},
        {"request": '{"api_key": "X1", "cut": "of'},
        {"error": "POST /v1\nAuthorization: Bearer X1\n401", "call": "log_in(password='a X1')"},
        {"url": "https://example.com/v1?api_key=X1&n=2"},
    ],
)
def test_credentials_at_any_depth(cell):
    assert not re.search("X1|91", json.dumps(Hider().rows([cell])))


def test_what_is_no_credential():
    row = {"tokens": 5, "max_tokens": 9, "token": "Oslo", "answer_key": "B", "leaked_secret": True, "secretary": "x"}
    row |= {"usage": {"cache_read_input_tokens": 3, "api_tokens": 4}, "key": "A1" * 9, "sum": "x=1"}
    assert Hider().rows([row]) == [row]


ROW = {"user": {"email": "E", "name": "N"}, "turns": [{"role": "system", "text": "S"}, {"role": "user", "text": "U"}]}


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("email", "NSU"),
        ("USER", "SU"),
        ("user.*", "SU"),
        ("*mail", "NSU"),
        ("turns.0", "ENU"),
        ("turns.-1.text", "ENS"),
        ("turns.text", "EN"),
        ("turns.*.text", "EN"),
        ("turns[role=system].text", "ENU"),
    ],
)
def test_names_paths_and_patterns(pattern, left):
    for row in (ROW, {key: json.dumps(cell) for key, cell in ROW.items()}):
        assert "".join(re.findall("[A-Z]", json.dumps(Hider([pattern]).cell(row)))) == left


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"hide": "emial"}, "Did you mean email"),
        ({"hide": "phone"}, "names no column"),
        ({"hide": "pred"}, "can't hold"),
        ({"hide": "request", "by": "request.user.email"}, "can't hold"),
        ({"by": "api_key"}, "holds credentials"),
    ],
)
def test_what_cannot_be_hidden_is_refused(options, says):
    with pytest.raises(InputError, match=says):
        evalstats.classify(planted(rows_of("classify")), **options)


def test_a_logs_ids_hold_nothing_that_is_hidden():
    log = (FIXTURES / "harnesses/promptfoo/prompts.json").read_text()
    Path("old.json").write_text(log.replace('"word"', '"api_key"').replace('"tea"', '"CREDENTIAL"'))
    assert "CREDENTIAL" not in json.dumps([entry["id"] for entry in evalstats.score("old.json").mistakes()])
    Path("old.json").write_text(log.replace('"tea"', '"PRIVATE"'))
    with pytest.raises(InputError, match="ids are made of that column"):
        evalstats.score("old.json", hide="word")


def test_a_suites_hidden_columns_add_up_and_are_never_stored():
    write_rows(Path("run.jsonl"), planted(rows_of("classify")))
    own = {"kind": "classify", "input": "run.jsonl", "hide": "system_prompt", "mistakes": "m.jsonl"}
    Path("evals.yaml").write_text(yaml.safe_dump({"defaults": {"hide": ["email", "phone"]}, "evals": {"e": own}}))
    assert not evalstats.run().errors
    assert not re.search("PRIVATE|UNSCORED", Path("m.jsonl").read_text())
    for keys in ({"keep": "email"}, {"cluster": "email"}, {"keep": "api_key"}):
        write_suite("classify", hide="email", **keys)
        assert "a baseline stores" in evalstats.run(save="base").errors["e"]


OUTPUTS = [
    *(["-o", f"o.{ending}"] for ending in ["json", "md", "csv", "html", "xml", "tex", "svg"]),
    ["--mistakes", "o.jsonl"],
    ["--explore", "o.html"],
]


@pytest.mark.parametrize("words", OUTPUTS, ids=" ".join)
def test_an_output_replaces_only_an_empty_file_or_its_own_kind(words):
    path, given = Path(words[1]), {words[0].replace("-o", "output", 1).strip("-"): words[1], "resamples": 20}
    path.write_text("\n")
    for _ in range(2):
        evalstats.classify(FIXTURES / "preds.jsonl", **given)
    other_format = evalstats.classify(FIXTURES / "preds.jsonl").to_markdown() if path.suffix != ".md" else "# Notes"
    for text in ('{"id": 1, "gold": "a", "pred": "a"}\n', "id,human\n1,pass\n", "<svg/>", "\0", other_format):
        path.write_text(text)
        with pytest.raises(InputError, match="would be overwritten"):
            evalstats.classify("absent.jsonl", **given)
        assert path.read_text() == text


def test_a_stored_report_of_any_release_can_be_replaced():
    for stored in [*(ROOT / "tests/stored").glob("v1-*.json"), ROOT / "tests/stored/v1-suite/report.json"]:
        evalstats.power(rate=0.8, n=20, output=shutil.copy(stored, "r.json"))
        assert evalstats.show("r.json").command == "power"


@pytest.mark.parametrize(
    "arguments",
    [
        {"history": "file/past"},
        {"history": "file"},
        {"output": "file.md"},
        {"output": "r.svg"},
        {"output": "n" * 300 + ".md"},
    ],
)
def test_every_destination_is_checked_before_a_save(arguments):
    write_suite("checks", output="own.md")
    write_rows(Path("run.jsonl"), rows_of("checks", skill=0))
    evalstats.run(save="base")
    saved, own = contents(), Path("own.md").read_text()
    write_rows(Path("run.jsonl"), rows_of("checks", skill=1))
    for name in ("file", "file.md"):
        Path(name).write_text("mine")
    with pytest.raises(InputError):
        evalstats.run(save="base", **arguments)
    assert (contents(), Path("own.md").read_text()) == (saved, own)


@pytest.mark.parametrize(
    "row",
    [
        {"azure_openai_key": "CREDENTIAL0a1b2c3d4e5f"},
        {"api_key_used": "CREDENTIAL"},
        {"url": "postgres://user:CREDENTIAL@host/db"},
        {"config": "model: x\napi_key: CREDENTIAL-1\n"},
        {"code": 'api_key = "CREDENTIAL"'},
        {"log": 'note: "api_key=CREDENTIAL"'},
        {"request": "{'password':'CREDENTIAL'}"},
        {"name": "Authorization", "value": "CREDENTIAL"},
        {"meta": {"header": {"key": "Cookie", "value": "CREDENTIAL"}}},
        {"meta": {"call": {"url": "/v1?api_key=CREDENTIAL"}}},
    ],
)
def test_a_credential_is_hidden_however_it_is_written(row):
    assert "CREDENTIAL" not in json.dumps(Hider().rows([row]))


@pytest.mark.parametrize("text", ["Best cookie: chocolate chip", "The secret: patience", "See http://host:80/a@b"])
def test_prose_that_only_mentions_one_is_left_alone(text):
    assert Hider().cell(text) == text


def test_a_text_that_rows_were_matched_by_is_not_shown_as_their_id():
    old = [{"prompt": f"UNSCORED {item}", "passed": True} for item in range(9)]
    report = evalstats.score(old, [*old[1:], old[0] | {"passed": False}])
    assert report.comparisons[0].broke == ["row 9"]
    assert "UNSCORED" not in json.dumps(report.to_dict())


def test_a_note_on_unmatched_answers_quotes_nothing_hidden():
    rows = [{"gold": "a", "pred": pred} for pred in ("a", "a", {"api_key": "CREDENTIAL", "email": "PRIVATE"})]
    assert not re.search(
        "credential|private", json.dumps(evalstats.classify(rows, hide="email").to_dict()), re.IGNORECASE
    )


@pytest.mark.parametrize("options", [{"where": "email=x"}, {"weight": "email"}, {"cost": "email"}])
def test_an_error_quotes_nothing_hidden(options):
    with pytest.raises(InputError) as error:
        evalstats.score([{"passed": True, "email": "PRIVATE"}], hide="email", **options)
    assert "PRIVATE" not in str(error.value)


def test_a_sheet_with_a_hidden_credential_is_still_of_the_same_replies():
    judged = [{"id": item, "output": f'login(password="p{item}")', "judge": item > 1} for item in range(10)]
    sheet = [{"id": item, "output": 'login(password="[hidden]")', "human": item > 1} for item in range(10)]
    assert evalstats.judge(judged, gold_file=sheet).systems[0].rows.scored == 10


@pytest.mark.parametrize(
    "text",
    [
        "<parameter=password>PRIVATE</parameter>",
        '<parameter name="email">PRIVATE</parameter>',
        "Calling f(email=['PRIVATE', 'PRIVATE'])",
        "Sent {'email': PRIVATE} twice",
    ],
)
def test_a_hidden_argument_is_hidden_in_a_call_that_is_text(text):
    assert "PRIVATE" not in Hider(["email"]).cell(text)
