"""Work that can't be interrupted has a time limit, and leaves no process behind."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from support import EVALSTATS, write_rows

from evalstats import InputError, structured
from evalstats.base import limits
from evalstats.base.bounded import OutOfTimeError, bounded

ENDLESS = "a" * 60 + "!"


def test_results_and_errors_come_back_also_after_a_timeout():
    assert bounded(5, divmod, 7, 2) == (3, 1)
    with pytest.raises(OutOfTimeError):
        bounded(0.05, pow, 9, 9**9)
    with pytest.raises(ZeroDivisionError):
        bounded(5, divmod, 7, 0)
    assert bounded(5, print, "no part of the reply") is None


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs waitid")
def test_a_worker_that_died_while_idle_is_started_again():
    worker = bounded(5, os.getpid)
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert bounded(5, divmod, 7, 2) == (3, 1)


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"pattern": "^(a+)+$"}, ENDLESS),
        ({"pattern": "^(?P<python>a+)+$"}, ENDLESS),
        ({"patternProperties": {"^(a|a)+$": False}}, {ENDLESS: 1}),
    ],
)
def test_an_endless_pattern_names_its_row(schema, answer, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.1)
    path = write_rows(tmp_path / "a.jsonl", [{"pred": json.dumps(it)} for it in ("aa", "b", answer)])
    with pytest.raises(InputError, match=r"a.jsonl, line 3: the schema's pattern .* takes more than"):
        structured(path, schema=schema)


@pytest.mark.skipif(not os.path.exists("/proc") or not shutil.which("pgrep"), reason="needs Linux and pgrep")
def test_a_stuck_run_obeys_sigterm(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"pattern": "^(a+)+$"}))
    write_rows(tmp_path / "a.jsonl", [{"pred": json.dumps(ENDLESS)}])
    run = subprocess.Popen([EVALSTATS, "structured", "a.jsonl", "--schema", "s.json"], cwd=tmp_path)
    workers = []
    while not workers and run.poll() is None:
        time.sleep(0.2)
        workers = subprocess.run(["pgrep", "-P", str(run.pid)], capture_output=True, text=True).stdout.split()
    run.terminate()
    assert run.wait() == 128 + signal.SIGTERM
    assert not os.path.exists(f"/proc/{workers[0]}")
