"""Time limits for work that a user's input can make endless: a call into a library, or a regular expression."""

import atexit
import faulthandler
import os
import pickle
import re
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from evalstats.base import limits
from evalstats.base.errors import InputError

Result = TypeVar("Result")
# It finds modules where this process does.
_START = "import sys; sys.path[:] = sys.argv[1:]; from evalstats.base.bounded import serve; serve()"
_lock = threading.Lock()
# By the process that started each, since a forked one must not share its parent's.
_workers: dict[int, "subprocess.Popen[bytes]"] = {}


class OutOfTimeError(Exception):
    """Or out of memory. The caller's InputError gets the row's line, as any other does."""


def bounded(seconds: float, function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls `function` in a second process, which lasts between calls and ends itself when one takes too long.

    The function must be defined at the top level of its module. Importing that doesn't count towards the limit.
    """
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


_TOKEN = r"\\N\{[^}]*+\}|\\.|\(\?#[^)]*+\)|\[\^?+\]?+(?:\\.|[^\]\\])*+\]|\{(?![0-9]*+,?[0-9]*+\})"
_IN_A_SET = re.compile(r"\\.|\[", re.DOTALL)
_ASKS_FOR_ASCII = re.compile(r"\(\?[imsx]*a")
# To the regex package, combining marks are part of a word and ² is not. To `re` it is the other way round.
_WORD = r"\p{L}\p{N}_"
_NOT_WORD = r"\p{M}\p{Z}\p{S}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}‿⁀⁔︳︴﹍﹎﹏＿"
_EDGE = rf"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))"
_WORD_ESCAPES = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", r"\b": _EDGE, r"\B": f"(?!{_EDGE})"}
_WORD_ESCAPES_IN_A_SET = {r"\w": _WORD, r"\W": _NOT_WORD}


def _translated(pattern: str, is_verbose: bool) -> str:
    """For the regex package, which would also take {e} for fuzzy matching and [[:a:]] for a POSIX class."""
    is_ascii = _ASKS_FOR_ASCII.search(pattern)
    outside = {"{": r"\{"} | ({} if is_ascii else _WORD_ESCAPES)
    inside = {"[": r"\["} | ({} if is_ascii else _WORD_ESCAPES_IN_A_SET)

    def translate(token: re.Match[str]) -> str:
        if token[0].startswith("["):
            return "[" + _IN_A_SET.sub(lambda member: inside.get(member[0], member[0]), token[0][1:])
        return outside.get(token[0], token[0])

    return re.sub(_TOKEN + (r"|#[^\n]*+" if is_verbose else ""), translate, pattern, flags=re.DOTALL)


class Match(NamedTuple):
    # The first group that took part, or else all that matched.
    text: str
    start: int
    # What matched before that group.
    lead: str


def _answer_in(match: Any) -> Match:
    group = next((place for place, text in enumerate(match.groups(), 1) if text is not None), 0)
    return Match(match[group], match.start(group), match.string[match.start() : match.start(group)])


class BoundedPattern:
    """A user's regular expression, with the meaning that `re` gives it and a time limit, which `re` lacks."""

    def __init__(self, pattern: str, flag: str) -> None:
        import regex

        self._flag = flag
        try:
            # `re` warns of sets that it may one day read otherwise.
            with warnings.catch_warnings(action="ignore"):
                is_verbose = bool(re.compile(pattern).flags & re.VERBOSE)
            self._pattern = regex.compile(_translated(pattern, is_verbose), regex.VERSION0)
        except (re.error, regex.error, RecursionError, OverflowError) as error:
            raise InputError(f"{flag} {pattern} is not a regular expression ({error})", "Fix it.") from None

    def matches(self, text: str) -> list[Match]:
        try:
            return [_answer_in(match) for match in self._pattern.finditer(text, timeout=limits.PATTERN_SECONDS)]
        except (TimeoutError, MemoryError):
            cause = f"{self._flag} takes more than {limits.PATTERN_SECONDS} seconds on this row, which is the limit"
            raise InputError(cause, r"Avoid a repeat inside a repeat, as in (\w+\s?)+, and a leading .*") from None
