"""A time limit for work that can't be interrupted, such as a library's compiled code or arithmetic on huge numbers.

The work is done in a second process, which lasts between calls and ends itself when one takes too long.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Result = TypeVar("Result")
# It finds modules where this process does.
_START = "import sys; sys.path[:] = sys.argv[1:]; from evalstats.base.bounded import serve; serve()"
_lock = threading.Lock()
# By the process that started each, since a forked one must not share its parent's.
_workers: dict[int, "subprocess.Popen[bytes]"] = {}


class OutOfTimeError(Exception):
    """Or out of memory. The caller's InputError gets the row's line, as any other does."""


def bounded(seconds: float, function: Callable[..., Result], *arguments: Any) -> Result:
    """`function` must stand at the top of its module. Importing that doesn't count towards the limit."""
    with _lock:
        # One that died while idle, as under a shortage of memory, says nothing about this call.
        if (worker := _workers.get(os.getpid())) is None or worker.poll() is not None:
            _stop()
            command, pipe = [sys.executable, "-c", _START, *sys.path], subprocess.PIPE
            worker = _workers[os.getpid()] = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((seconds, function, arguments), worker.stdin)
            worker.stdin.flush()
            result, error = pickle.load(worker.stdout)
        except BaseException as failure:
            _stop()
            if isinstance(failure, EOFError | OSError):
                raise OutOfTimeError from None
            raise
    if error:
        raise error
    return cast(Result, result)


@atexit.register
def _stop() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        worker.communicate()


def serve() -> None:
    """Until the other process closes the pipe, which ends this one with an error that nobody sees."""
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while True:
        seconds, function, arguments = pickle.load(requests)
        # This watchdog is no Python code, so it runs even while the work holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            reply: tuple[Any, Exception | None] = function(*arguments), None
        except Exception as error:
            reply = None, error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()
