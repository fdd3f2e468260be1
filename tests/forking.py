"""Runs the command in a fork of a process that has done its imports, which are most of a small run's time."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_OURS = (
    "cli.app",
    "cli.commands",
    "api.commands",
    "render.terminal",
    "render.html",
    "suites.running",
    "suggest.search",
)
# Each fork imports the program that started the tests, which is pytest.
_FORKS.set_forkserver_preload(["pytest", "jsonschema", "typer.rich_utils", *(f"evalstats.{name}" for name in _OURS)])


def forked(arguments, cwd, environment):
    """The exit status, and what was written to standard output and to standard error."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path in streams:
            path.touch()
        child = _FORKS.Process(target=_command, args=(arguments, cwd, streams, environment))
        child.start()
        child.join()
        return child.exitcode, streams[1].read_bytes(), streams[2].read_bytes()


def _command(arguments, cwd, streams, environment):
    from evalstats.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    sys.argv, sys.stdin = ["evalstats", *arguments], os.fdopen(0)
    main()
