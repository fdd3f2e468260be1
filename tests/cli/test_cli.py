"""The installed command: streams, exit statuses and the terminal."""

import gzip
import inspect
import io
import json
import os
import signal
import subprocess
import sys

import pytest
from support import EVALSTATS, FIXTURES, run

import evalstats
from evalstats.api import planning
from evalstats.base import progress
from evalstats.cli import main, progress_bar
from tools.reference import all_commands

PREDS = FIXTURES / "preds.jsonl"


def test_version_and_help():
    assert run("--version") == (0, f"evalstats {evalstats.__version__}\n", "")
    assert "just give two files" in " ".join(run("--help")[1].split())


def test_each_command_has_its_functions_options():
    for name, command in all_commands().items():
        parameters = set(inspect.signature(getattr(evalstats, name)).parameters)
        own = {parameter.name for parameter in command.params} - {"files", "format", "json", "all", "brief", "help_all"}
        assert own == parameters - {"data", "others", "report", "suite", "folder"}
        assert command.help.count("  evalstats") == 2


def test_a_pipe_with_a_second_pass_and_no_temporary_file_left(tmp_path):
    status, out, _ = run("classify", "--mistakes", "-", stdin=gzip.compress(PREDS.read_bytes()), TMPDIR=str(tmp_path))
    assert (status, [json.loads(line)["line"] for line in out.splitlines()]) == (0, [9, 10, 11, 20])
    assert not list(tmp_path.iterdir())


def test_a_failed_gate_still_writes_every_file(tmp_path):
    names = ["r.json", "r.md", "r.csv", "r.html", "r.xml"]
    outputs = [argument for name in names for argument in ("-o", name)]
    status, out, err = run("classify", PREDS, "--fail-under", "90%", "--json", *outputs, cwd=tmp_path)
    assert status == 1
    assert "gate failed: accuracy>=90%" in err
    assert "note: " in err
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)
    assert (tmp_path / "r.json").read_text() == out


@pytest.mark.parametrize(
    "arguments",
    [["absent.jsonl"], [PREDS, "-o", "r.pdf"], [PREDS, "--pred", "\x1b[2J"], [PREDS, "--json", "--format", "csv"]],
)
def test_bad_input_is_one_line_and_status_2(arguments):
    status, out, err = run("classify", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "\x1b" not in err


def test_a_bug_is_status_70(monkeypatch, capsys):
    monkeypatch.setattr(planning, "run_power", lambda *_: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["evalstats", "power"])
    monkeypatch.setattr(main, "gc", type("Quiet", (), {"set_threshold": print, "freeze": print}))
    with pytest.raises(SystemExit, match="70"):
        main.main()
    assert "a bug in evalstats" in capsys.readouterr().err


@pytest.mark.parametrize(("threshold", "status"), [("0.5", 0), ("0.9", 1)])
def test_a_closed_pipe_is_quiet(threshold, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [EVALSTATS, "classify", PREDS, "--fail-under", threshold], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_ctrl_c_is_quiet(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(
        [EVALSTATS, "classify", "-o", "r.json"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        # A test run in the background would hand down "ignore".
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    )
    # More than a pipe holds, so the command is reading by the time that this returns.
    process.stdin.write(b"\n" * 2**20)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.communicate(), process.returncode, list(tmp_path.iterdir())) == ((b"", b""), 130, [])


def test_colour_only_when_wanted_and_ascii_when_needed():
    assert "\x1b[" in run("classify", PREDS, FORCE_COLOR="1", NO_COLOR="", TERM="xterm-256color")[1]
    assert "\x1b" not in run("classify", PREDS, FORCE_COLOR="1", NO_COLOR="1")[1]
    text = run("classify", PREDS, PYTHONIOENCODING="ascii")[1]
    assert text.isascii()
    assert "question -> bug" in text
    assert "\\u" not in text


def test_shell_completion():
    _, out, _ = run(_EVALSTATS_COMPLETE="complete_bash", COMP_WORDS="evalstats classify --clu", COMP_CWORD="2")
    assert out.split() == ["--cluster"]


@pytest.mark.parametrize(
    ("is_terminal", "quiet_seconds", "is_shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_the_progress_bar(monkeypatch, is_terminal, quiet_seconds, is_shown):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress_bar, "_QUIET_SECONDS", quiet_seconds)
    with progress_bar.progress_bar():
        progress.announce("Reading [x]", 0.5)
    assert ("Reading [x]" in stream.getvalue()) == is_shown
