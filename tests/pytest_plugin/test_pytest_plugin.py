"""Evals as pytest tests, in sessions of their own. All cases are made up."""

import json
import re
import shutil
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from _pytest.pytester import SysModulesSnapshot
from support import FIXTURES, KINDS, ROOT, rows_of

import evalstats

PLUGIN = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]["pytest11"]["evalstats"]
GATE = 'require="pass_rate>=0.7"'
LABELS = 'kind="classify", require="accuracy>=0.7"'
LABELLED = 'eval_row.update(gold="ab"[n % 2], pred="ab"[n % 2 and n > 3])'
SAVE, BASE, ACCEPT = "--evalstats-save=base", "--evalstats-baseline=base", "--evalstats-accept=meant"
PLAIN, NO_KEY = "def test_plain(): pass", 'pytest.importorskip("no_such_client")'


@pytest.fixture
def session(pytester, monkeypatch):
    def forget_only_the_tests(_):
        # NumPy and SciPy can't be imported twice, and are loaded on use.
        for name in [name for name in sys.modules if name.startswith(("test_made", "conftest"))]:
            del sys.modules[name]

    monkeypatch.setattr(SysModulesSnapshot, "restore", forget_only_the_tests)
    monkeypatch.delitem(sys.modules, "conftest")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, **files):
        for name, text in files.items():
            pytester.makepyfile(**{f"test_made_{name}": f"import pytest\n{text}"})
        (output := pytester.path / "report.json").unlink(missing_ok=True)
        options = ["-p", PLUGIN, "-q", "--assert=plain", "--tb=line", f"--evalstats-output={output}"]
        done = pytester.runpytest_inprocess(*options, *arguments, no_reraise_ctrlc=True)
        report = json.loads(output.read_text()) if output.exists() else None
        text = " ".join(" ".join([*done.outlines, *done.errlines]).split())
        return SimpleNamespace(status=done.ret, text=text, report=report)

    return run


def marked(body="assert n > 1", keywords=GATE, cases="range(10)", name="e", function="def test_it", above=""):
    # Otherwise the numbers would be positions.
    cases += ", ids=str" * cases.startswith("range")
    return f"""
{above}
@pytest.mark.evalstats({name!r}, resamples=50, {keywords})
@pytest.mark.parametrize("n", {cases})
{function}(n, eval_row):
    {body}
"""


def counts(done, name="e"):
    """How many rows were right, scored and missing."""
    report = done.report["evals"][name]
    system = report["systems"][-1]
    headline = system["metrics"][report["headline"][0]]
    return headline["count"], headline["n"], system["rows"]["missing"]


def rows_in(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def baseline():
    return {path.name: path.read_bytes() for path in Path("base").glob("*")}


def with_plugin(module):
    pytest.importorskip(module)
    return ["-p", module, "-W", "ignore::pytest.PytestAssertRewriteWarning"]


def test_without_the_marker_nothing_heavy_is_loaded(session, pytester):
    pytester.makeconftest("""
        import sys
        def pytest_unconfigure():
            print("loaded:", sorted({"numpy", "rich", "typer", "yaml", "msgspec"} & sys.modules.keys()))
    """)
    pytester.makepyfile("def test_plain(): pass")
    done = pytester.runpytest_subprocess("-p", PLUGIN, "--evalstats-history=nowhere")
    assert done.ret == 0
    assert "loaded: []" in done.outlines
    assert "evalstats: no eval ran, so --evalstats-history did nothing." in done.outlines


@pytest.mark.parametrize(("least", "status"), [(0.8, 0), (0.81, 1)])
def test_assertions_are_verdicts_and_the_gate_decides(session, least, status):
    body = 'assert n != 0\n    if n == 1: pytest.fail("the secret")'
    done = session("-x", a=marked(body, f"fail_under={least}"))
    assert done.status == status
    assert "8 of 10" in done.text
    assert "the secret" not in done.text


@pytest.mark.parametrize(
    ("keywords", "option"), [("", "-q"), ('require="rows.missing<=0"', "-q"), (GATE, "--runxfail")]
)
def test_without_a_gate_on_the_verdicts_a_failed_assertion_fails(session, keywords, option):
    done = session(option, a=marked(keywords=keywords))
    assert done.status == 1
    assert counts(done) == (8, 10, 0)


def test_a_plain_test_that_fails_beside_passing_gates_fails_the_session_and_its_save(session):
    done = session(SAVE, a=marked() + "def test_plain(): assert False")
    assert (done.status, done.report["passed"]) == (1, True)
    assert baseline() == {}


BREAKS = """
@pytest.fixture(autouse=True)
def client(n):
    assert ({when!r}, n) != ("setup", 9)
    yield
    assert ({when!r}, n) != ("teardown", 9)
"""


@pytest.mark.parametrize("when", ["setup", "call", "teardown"])
@pytest.mark.parametrize(("keywords", "body"), [(GATE, "assert n > 1"), (LABELS, LABELLED)])
def test_an_exception_is_a_missing_answer_and_an_error(session, when, keywords, body):
    body += f"\n    if {when == 'call'} and n == 9: raise OSError"
    done = session(a=marked(body, keywords, above=BREAKS.format(when=when)))
    assert (done.status, done.report["passed"]) == (1, False)
    assert counts(done) == (7, 10, 1)


def test_with_a_kind_a_failed_assertion_is_an_error_like_any_other(session):
    done = session(a=marked(f"{LABELLED}\n    assert n != 9", LABELS))
    assert done.status == 1
    assert counts(done) == (7, 10, 1)


def test_every_kind_counts_a_test_that_stopped_before_or_after_it_filled_its_row(session, pytester):
    metric = {"type": "ordinal", "scale": [1, 2, 3, 4, 5], "pass_threshold": 4}
    pytester.makefile(".json", rubric=json.dumps({"metrics": {"q": metric, "r": metric}}))
    files = {"rubric": "rubric.json", "schema": "schema.json"}
    pytester.makefile(".json", schema=json.dumps(KINDS["structured"][1]["schema"]))
    source = ""
    for name, (command, own, _) in KINDS.items():
        keywords = {"kind": command, **{key: files.get(key, value) for key, value in own.items()}}
        body = f"assert n != 0\n    eval_row.update({rows_of(name, size=6)}[n])\n    assert n != 1"
        source += marked(body, f"**{keywords}", "range(6)", name, f"def test_{name}")
    done = session(a=source)
    for name, (command, own, _) in KINDS.items():
        rows = rows_of(name, size=6)
        for row in rows[:2]:
            row |= dict.fromkeys(row.keys() - {"id", "gold", "human"})
        expected = getattr(evalstats, command)(rows, resamples=50, **own).to_dict()["systems"][0]["rows"]
        assert (name, done.report["evals"][name]["systems"][0]["rows"]) == (name, expected)


def test_an_expected_failure_counts_against_the_score(session):
    cases = "[pytest.param(0, marks=pytest.mark.xfail), pytest.param(2, marks=pytest.mark.xfail(run=False)), 3, 4]"
    assert counts(session(a=marked(cases=cases))) == (2, 4, 1)


def test_gold_that_was_filled_in_is_never_saved(session):
    done = session(SAVE, ACCEPT, a=marked(f"if n == 9: pytest.xfail()\n    {LABELLED}", LABELS))
    assert done.status == 1
    assert "1 test stopped before setting gold" in done.text
    assert "An xfail left 1 test" in done.text
    assert baseline() == {}


def test_beside_a_baseline_a_test_that_set_no_gold_has_its_saved_gold_and_broke(session):
    session(SAVE, a=marked(LABELLED, LABELS))
    done = session("--evalstats-baseline=base", a=marked(f"assert n != 9\n    {LABELLED}", LABELS))
    assert done.report["evals"]["e"]["comparisons"][0]["broke"] == ["9"]


def test_a_skip_makes_the_run_partial_until_that_is_allowed(session):
    body = "if n < 2: pytest.skip()"
    refused, allowed = session(a=marked(body)), session(a=marked(body, f"{GATE}, allow_partial=True"))
    assert (refused.status, allowed.status) == (1, 0)
    assert "allow_partial=True accepts that" in refused.text
    assert "pytest skipped 2 tests" in allowed.text


def test_an_eval_that_is_all_skipped_fails_unless_that_is_allowed_or_it_is_deselected(session):
    assert session(a=marked("pytest.skip()")).status == 1
    assert session("-m", "not evalstats", b="def test_plain(): pass").status == 0
    assert session(a=marked("pytest.skip()", f"{GATE}, allow_partial=True")).status == 0


IN_CLASSES = """
pytestmark = pytest.mark.evalstats("e", resamples=50, allow_partial=True, require="pass_rate>=0.5")
class TestOne:
    @pytest.mark.parametrize("n", ["a", "b"])
    def test_it(self, n): pass
class TestTwo:
    @pytest.mark.slow
    def test_other(self): pass
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["-k", "One"],
        ["-m", "not slow"],
        ["--deselect", "test_made_a.py::TestTwo"],
        ["test_made_a.py::TestOne"],
        ["test_made_a.py::TestOne::test_it[a]", "test_made_a.py::TestTwo"],
    ],
)
def test_a_run_that_is_cut_down_is_never_stored(session, arguments):
    done = session(*arguments, SAVE, ACCEPT, "--evalstats-history=runs", a=IN_CLASSES)
    assert done.status == 1
    assert "only 2 of its 3 tests ran" in done.text
    assert [*Path().glob("base/*"), *Path().glob("runs/*")] == []


@pytest.mark.parametrize(
    ("option", "stop", "status"),
    [
        ("-x", "raise OSError", 1),
        ("--sw", "raise OSError", 2),
        ("-q", "raise KeyboardInterrupt", 2),
        ("-q", 'pytest.exit("enough", returncode=0)', 1),
    ],
)
def test_a_run_that_stops_early_is_partial(session, option, stop, status):
    done = session(option, a=marked(f"if n == 8: {stop}"), b=marked(name="later"))
    assert done.status == status
    assert "is partial" in done.report["evals"]["e"]["gates"][0]["reason"]
    assert done.report["errors"] == {"later": "none of its tests ran."}


def test_last_failed_may_have_passed_over_an_evals_other_files(session):
    session(a=marked("raise OSError", cases="[0]"), b=marked(cases="[5, 6]"))
    assert session("--lf", SAVE, ACCEPT, a=marked("pass", cases="[0]")).status == 1
    assert baseline() == {}


def test_a_file_that_cannot_be_collected_may_have_held_more(session):
    assert session(a=marked(), b="import nowhere").report is None
    assert not session("--continue-on-collection-errors").report["passed"]


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only", "--setup-plan"])
def test_a_session_that_calls_no_test_scores_nothing(session, option):
    done = session(option, SAVE, a=marked())
    assert (done.status, done.report, baseline()) == (0, None, {})


def test_a_drop_fails_against_the_baseline_until_it_is_accepted(session):
    def run(wrong, *arguments, file="a"):
        return session(*arguments, **{file: marked(f"assert n >= {wrong}", "no_regression=True", "range(20)")})

    assert run(1, SAVE).status == 0
    Path("test_made_a.py").unlink()
    done = run(12, "--evalstats-baseline=base", file="moved")
    assert done.status == 1
    assert done.report["evals"]["e"]["comparisons"][0]["broke"] == [str(n) for n in range(1, 12)]
    assert "--evalstats-accept REASON saves" in run(12, SAVE, file="moved").text
    assert run(12, SAVE, ACCEPT, "--evalstats-history=runs", file="moved").status == 0
    assert sum(row["passed"] for row in rows_in("base/e.jsonl")) == 8
    assert len([*Path("runs").iterdir()]) == 1


def test_an_eval_that_was_not_collected_stays_in_the_baseline(session):
    session(SAVE, a=marked())
    before = baseline()
    assert session(SAVE, "test_made_b.py", b=marked(name="other")).status == 0
    assert session(SAVE, ACCEPT, "test_made_b.py::test_it").status == 0
    assert before.items() < baseline().items()


@pytest.mark.parametrize(
    ("source", "arguments", "status"),
    [
        (NO_KEY, [BASE], 1),
        (NO_KEY, [BASE, "test_made_a.py", "test_made_b.py"], 1),
        (NO_KEY, [SAVE, ACCEPT], 1),
        (marked("pytest.skip()", "allow_partial=True"), [SAVE, ACCEPT], 1),
        (PLAIN, [BASE], 1),
        (PLAIN, [BASE, "."], 1),
        (PLAIN, [SAVE], 1),
        (marked(), [BASE, "-m", "not evalstats"], 1),
        (marked(), [BASE, "-k", "made_b"], 0),
        (marked(), [BASE, "test_made_b.py"], 0),
        (marked(), [SAVE, ACCEPT, "--ignore-glob=*_a.py"], 0),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_an_eval_of_the_baseline_must_run_unless_the_user_chose_others(session, source, arguments, status):
    session(SAVE, a=marked(), b=marked(name="other"))
    before = baseline()
    done = session(*arguments, a=source)
    assert (done.status, "e" in done.report.get("errors", {})) == (status, bool(status))
    assert baseline() == before


def test_a_first_save_without_any_eval_fails(session):
    assert session(SAVE, a=NO_KEY, b=PLAIN).status == 1


def test_an_accepted_save_of_a_whole_session_drops_an_eval(session):
    session(SAVE, a=marked(), b=marked(name="other"))
    assert session(SAVE, ACCEPT, a=PLAIN).status == 0
    assert sorted(baseline()) == ["baseline.json", "other.eval.json", "other.jsonl"]


@pytest.mark.parametrize(
    ("source", "arguments", "is_dropped"),
    [
        (PLAIN, ["--ignore=test_made_b.py"], False),
        (PLAIN, ["test_made_a.py"], False),
        (NO_KEY, [], False),
        (PLAIN, [], True),
        (PLAIN, ["test_made_a.py", "-o", "testpaths=test_made_a.py"], True),
    ],
)
def test_only_a_session_that_read_every_file_drops_rows(session, source, arguments, is_dropped):
    session(SAVE, a=marked(), b=marked(cases="[20, 21]"))
    # As many rows are new as are lost.
    done = session(SAVE, ACCEPT, *arguments, a=marked(cases="range(12)"), b=source)
    assert (done.status == 0, done.report["passed"]) == (is_dropped, is_dropped)
    assert ("20" not in {row["id"] for row in rows_in("base/e.jsonl")}) == is_dropped


@pytest.mark.parametrize("keywords", ['id="about.n"', "no_id=True", 'kind="classify", gold_file="gold.csv"'])
def test_a_session_that_names_a_file_and_loses_no_row_is_saved(session, keywords):
    Path("gold.csv").write_text("id,gold\n0,a\n1,b\n2,a")
    session(SAVE, a=marked('eval_row.update(about={"n": n}, pred="a")', keywords, "range(2)"))
    assert session(SAVE, "test_made_a.py").status == 0


def test_a_gate_with_nothing_to_compare_with_fails_after_the_tests_have_run(session):
    done = session(a=marked("pass", "no_regression=True"), b=PLAIN)
    assert done.status == 1
    assert "11 passed" in done.text
    assert "Give --evalstats-baseline DIR" in done.text


def test_accept_is_not_offered_where_it_cannot_help(session):
    done = session(SAVE, a=marked(keywords="fail_under=0.9"))
    assert "Nothing was saved" in done.text
    assert "accept" not in done.text.partition("Nothing was saved")[2]


@pytest.mark.parametrize(("body", "arguments"), [("pass", ["-k", "1"]), ("if n: pytest.skip()", [])])
def test_the_rows_of_a_partial_run_leave_those_of_a_whole_one(session, body, arguments):
    session("--evalstats-rows=rows", a=marked())
    done = session("--evalstats-rows=rows", *arguments, a=marked(body))
    assert (len(rows_in("rows/e.jsonl")), len(rows_in("rows/e.partial.jsonl"))) == (10, 1)
    assert "e.partial.jsonl" in done.text


def test_pytests_own_junit_file_has_the_same_pass_rate(session):
    session("--junitxml=junit.xml", a=marked("assert n > 1\n    if n == 2: pytest.xfail()"))
    rate = evalstats.score("junit.xml").systems[0].metrics["pass_rate"]
    assert (rate.point_estimate, rate.n) == (0.7, 10)


def test_a_renamed_eval_does_not_escape_its_comparison(session):
    session(SAVE, a=marked(keywords="no_regression=True"))
    done = session(SAVE, a=marked(keywords="no_regression=True", name="f"))
    assert done.status == 1
    assert 'was="OLD_NAME"' in done.text
    assert session(SAVE, a=marked(keywords='no_regression=True, was="e"', name="f")).status == 0


@pytest.mark.parametrize(
    ("cases", "is_refused"),
    [
        ('[{"q": 1}, {"q": 2}]', True),
        ('["a", "b", "a"]', True),
        ('[{"q": 1}, {"q": 1}], ids=lambda case: case["q"]', True),
        ('[pytest.param({}, id="x"), {}]', True),
        ('[{}, {}], ids=["x", "x"]', True),
        ("(range(5, 8))", True),
        ("[*range(3)]", True),
        ("[pytest.param(n) for n in (2, 1)]", True),
        ("[101, 102]", False),
        ('[0, 1], ids=["x", "y"]', False),
        ('["n0", "n1"]', False),
        ('[{"q": "n0"}, {"q": "n1"}], ids=lambda case: case["q"]', False),
        ('[pytest.param({}, id="a0"), pytest.param({}, id="a1")]', False),
    ],
)
def test_ids_that_are_only_positions_are_refused_beside_a_baseline(session, cases, is_refused):
    done = session(SAVE, a=marked("pass", cases=cases))
    assert ("are only positions" in done.text, baseline() == {}) == (is_refused, is_refused)


def test_the_count_from_enumerate_is_a_position(session):
    source = '@pytest.mark.evalstats("e")\n@pytest.mark.parametrize("n,q", [*enumerate("ab")])\ndef test_it(n, q): pass'
    assert "are only positions" in session(SAVE, a=source).text


def test_a_second_function_with_the_same_cases_is_told_how_to_keep_the_ids(session):
    session(SAVE, a=marked())
    assert "two functions come to share an id" in session(BASE, a=marked() + marked(function="def test_more")).text
    assert session(BASE, a=marked() + marked(function="def test_more", cases='[2], ids=["more-2"]')).status == 0


def test_positions_do_without_a_baseline_or_where_the_row_has_an_id(session):
    cases = '[{"q": "x"}, {"q": "y"}]'
    assert session(a=marked("pass", cases=cases).replace(", eval_row", "")).status == 0
    assert session("--evalstats-history=runs").status == pytest.ExitCode.USAGE_ERROR
    session(SAVE, a=marked('eval_row["id"] = n["q"]', cases=cases))
    assert [row["id"] for row in rows_in("base/e.jsonl")] == ["x", "y"]


def test_ids_are_unique_across_functions_and_files(session):
    first = marked("pass", cases='["café", "b"]') + marked("pass", cases='["b", "c"]', function="def test_more")
    session("--evalstats-rows=rows", a=first, b=marked("pass", cases='["c"]', function="def test_more"))
    assert [row["id"] for row in rows_in("rows/e.jsonl")] == [
        *("café", "test_it[b]", "test_made_a.py::test_more[c]", "test_made_b.py::test_more[c]", "test_more[b]")
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (marked(keywords="no_regresion=True"), "has no keyword no_regresion. Did you mean no_regression?"),
        (marked(keywords='kind="clasify"'), "Did you mean classify?"),
        (marked(keywords='require="accuracy"'), "the gate accuracy can't be read"),
        (marked(keywords='allow_partial="yes"'), "Write True or False"),
        (marked(keywords='score="seconds"'), "score needs a kind"),
        (marked(keywords='kind="score", score=len'), "score holds a builtin_function_or_method"),
        (marked(keywords='input="run.jsonl"'), "has no keyword input"),
        (marked(name="a/b"), "can't be an eval's name"),
        (marked() + marked(keywords="", function="def test_more"), "has other keywords here"),
        (marked(above='@pytest.mark.evalstats("f")'), "several evalstats markers"),
        ("@pytest.mark.evalstats\ndef test_it(): pass", "takes the eval's name"),
    ],
    ids=lambda text: text if "\n" not in text else "",
)
def test_a_slip_in_the_marker_stops_the_session_before_any_test(session, source, message):
    done = session(a=source)
    assert done.status == pytest.ExitCode.USAGE_ERROR
    assert message in done.text
    assert "no tests ran" in done.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--evalstats-baseline=nowhere"], "store one first with --evalstats-save nowhere"),
        ([ACCEPT], "--evalstats-accept does nothing without --evalstats-save"),
        (["--evalstats-rows=base", SAVE], "two outputs would go to this file"),
        (["--evalstats-rows=."], "is not one that --evalstats-rows wrote"),
        (["-o", "evalstats_false_alarms=often"], "evalstats_false_alarms = 5%"),
    ],
)
def test_a_slip_in_a_flag_does_too(session, flags, message):
    Path("e.jsonl").write_text("my cases")
    done = session(*flags, a=marked())
    assert done.status == pytest.ExitCode.USAGE_ERROR
    assert message in done.text


@pytest.mark.parametrize(
    ("source", "message"),
    [("def test_it(eval_row): pass", "belongs to no eval"), (marked('eval_row["passed"] = False'), "sets passed")],
    ids=["unmarked", "own verdict"],
)
def test_a_row_is_never_dropped_in_silence(session, source, message):
    done = session(a=source)
    assert done.status == 1
    assert message in done.text


def test_paths_in_the_marker_start_at_the_rootdir(session, pytester, monkeypatch):
    pytester.makeini("[pytest]")
    pytester.makefile(".csv", gold="id,gold\n0,a\n1,b")
    pytester.makepyfile(
        test_made_a="import pytest"
        + marked('eval_row["pred"] = "a"', 'kind="classify", gold_file="gold.csv"', "[0, 1]")
    )
    monkeypatch.chdir(pytester.mkdir("below"))
    assert counts(session("..")) == (1, 2, 0)


def test_the_rows_are_plain_and_private_and_score_the_same_elsewhere(session):
    body = (
        f"{LABELLED}\n    import dataclasses, numpy"
        '\n    eval_row.update(ms=numpy.float32(n), tags={"y", "x"}, email="a@example.com")'
        '\n    eval_row.update(usage=dataclasses.make_dataclass("Usage", ["tokens"])(numpy.int64(7)))'
    )
    source = marked(body, f'{LABELS}, hide="email"', "range(9, -1, -1)")
    session("--evalstats-rows=rows", a=source)
    done = session("--evalstats-rows=rows", "--junitxml=junit.xml", "-rA")
    first = {"id": "0", "gold": "a", "pred": "a", "ms": 0.0, "tags": ["x", "y"], "usage": {"tokens": 7}}
    assert rows_in("rows/e.jsonl")[0] == first
    assert "tokens" not in done.text + Path("junit.xml").read_text()
    assert done.report["evals"]["e"]["systems"] == evalstats.classify("rows/e.jsonl", resamples=50).to_dict()["systems"]


def test_a_failing_report_names_no_option_that_pytest_lacks(session):
    session(SAVE, a=marked(LABELLED, LABELS))
    done = session(SAVE, a=marked(LABELLED.replace("3", "7"), LABELS, "range(9)"))
    assert set(re.findall(r"--[a-z]\w+|\w+-\w+: true", done.text)) == {"--evalstats"}


def test_the_guide_shows_what_pytest_prints(session, pytester):
    page = (ROOT / "docs/guide/pytest.md").read_text("utf-8")
    shutil.copytree(FIXTURES, "fixtures", ignore=lambda _, names: set(names) - {"preds.jsonl"})
    pytester.makepyfile(test_made_triage="\n".join(re.findall(r"(?s)```python\n(.*?)```", page)))
    for command, shown in re.findall(r"(?s)```console\n\$ pytest (.*?)\n(.*?)```", page):
        printed = session(*command.split()).text
        assert [part for part in shown.split("…") if " ".join(part.split()) not in printed] == []


def test_subtests_and_task_groups_give_verdicts(session):
    body = "with subtests.test(): assert n != 0\n    if n == 1: raise ExceptionGroup('', [AssertionError()])"
    pytest.importorskip("_pytest.subtests")
    done = session(a=marked(body).replace("eval_row", "subtests"))
    assert (done.status, counts(done)) == (0, (8, 10, 0))


@pytest.mark.parametrize(("module", "mark"), [("pytest_asyncio.plugin", "asyncio"), ("anyio.pytest_plugin", "anyio")])
def test_async_tests(session, module, mark):
    above = f'@pytest.fixture\ndef anyio_backend(): return "asyncio"\n@pytest.mark.{mark}'
    options = ["-o", "asyncio_default_fixture_loop_scope=function"]
    done = session(*with_plugin(module), *options, SAVE, a=marked(function="async def test_it", above=above))
    assert (done.status, counts(done)) == (0, (8, 10, 0))


def test_an_async_test_that_nothing_runs_has_no_verdict(session):
    done = session(a=marked(cases="range(2, 9)") + marked(cases="[0]", function="async def test_more"))
    assert (done.status, counts(done)) == (1, (7, 8, 1))


def test_of_reruns_the_first_counts(session):
    body = "tries.append(n)\n    if tries.count(n) == 1 and n < 2: raise [OSError, AssertionError][n]"
    done = session(*with_plugin("pytest_rerunfailures"), "--reruns=2", a=marked(body, above="tries = []"))
    assert (done.status, counts(done)) == (1, (8, 10, 1))
    assert "1 rerun" in done.text


def test_a_timeout_is_an_error_and_no_verdict(session):
    body = "if n == 0: import signal; signal.raise_signal(signal.SIGALRM)"
    done = session(
        *with_plugin("pytest_timeout"), "--timeout=60", "--timeout-disable-debugger-detection", a=marked(body)
    )
    assert (done.status, counts(done)) == (1, (9, 10, 1))


def test_workers_save_the_same_bytes(session):
    session(
        SAVE,
        a=marked(LABELLED, LABELS, above='@pytest.mark.xdist_group("g")') + marked(name="f", function="def test_f"),
    )
    done = session(*with_plugin("xdist.plugin"), "-n2", "--dist=loadgroup", SAVE)
    assert done.status == 0
    assert "already holds this run" in done.text


def test_a_crashed_worker_makes_the_run_partial(session):
    source = marked("if n == 5: import os; os._exit(1)", "allow_partial=True")
    done = session(*with_plugin("xdist.plugin"), "-n1", "--max-worker-restart=0", SAVE, ACCEPT, a=source)
    assert "a worker crashed" in done.text
    assert (done.status, done.report["passed"], baseline()) == (1, False, {})


def test_workers_tell_of_a_skipped_file(session):
    session(SAVE, a=marked(), b=marked(name="other"))
    done = session(*with_plugin("xdist.plugin"), "-n1", SAVE, ACCEPT, a=NO_KEY)
    assert "pytest skipped test_made_a.py" in done.report["errors"]["e"]
