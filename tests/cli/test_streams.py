"""Closed and full standard streams, logs that are added to, and SIGTERM."""

import os
import subprocess
import time

import pytest
from support import EVALSTATS, FIXTURES

PREDS = FIXTURES / "preds.jsonl"
pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's devices")


def shell(line, cwd=None):
    done = subprocess.run(["sh", "-c", f'"$0" {line}', EVALSTATS, PREDS], capture_output=True, text=True, cwd=cwd)
    assert "Traceback" not in done.stderr
    return done.returncode


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--help >/dev/full", 2),
        ("--version >&-", 0),
        ("classify - <&-", 2),
        ("classify --nonsense 2>/dev/full", 2),
        ('classify "$1" >&- 2>&- <&-', 0),
        ('classify "$1" >/dev/full 2>/dev/full', 2),
        ('classify "$1" --json --fail-under 1 2>/dev/full', 1),
    ],
)
def test_status(line, status):
    assert shell(line) == status


def test_help_that_nobody_reads():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([EVALSTATS, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("line", "added"),
    [("--mistakes /dev/stdout >>", '"line"'), ("--mistakes /dev/fd/3 3>>", '"line"'), ("-o log.md >>", "|")],
)
def test_a_log_is_added_to(line, added, tmp_path):
    log = tmp_path / "log.md"
    log.write_text("earlier\n")
    assert shell(f'classify "$1" {line} log.md', tmp_path) == 0
    assert log.read_text().startswith("earlier\n")
    assert added in log.read_text()


def test_sigterm_leaves_no_temporary_file(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([EVALSTATS, "classify", "-"], stdin=subprocess.PIPE, env=environment) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("evalstats-*")):
            process.stdin.write(b"\n" * 2**16)
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 143
    assert not list(tmp_path.iterdir())
