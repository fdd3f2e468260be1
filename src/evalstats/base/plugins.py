"""What other packages have added, through one group of entry points. Nothing is looked for until it is needed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from evalstats.base.errors import InputError
from evalstats.base.wording import clipped

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "evalstats.plugins"
# Begins the name of a reader's entry point. Any other name is a kind's command.
READER = "log."


@cache
def _entry_points() -> "Sequence[EntryPoint]":
    from importlib.metadata import entry_points

    return sorted(entry_points(group=GROUP), key=lambda entry: entry.name)


def plugin_names(of_readers: bool = False) -> list[str]:
    return list(dict.fromkeys(entry.name for entry in _entry_points() if entry.name.startswith(READER) == of_readers))


def load_plugin(name: str) -> Any:
    first, *others = (entry for entry in _entry_points() if entry.name == name)
    if others:
        raise plugin_error(name, f"both {first.value} and {others[0].value} have this name")
    with blaming(name, passes=()):
        return first.load()


def plugin_error(name: str, why: str) -> InputError:
    return InputError(f"the plug-in {name} is broken: {why}", "Fix it, upgrade it or uninstall it.")


@contextmanager
def blaming(name: str, passes: tuple[type[Exception], ...] = (InputError, MemoryError)) -> Iterator[None]:
    """Turns an exception in a plug-in's code into an error that names the plug-in, unless its type is in `passes`."""
    try:
        yield
    except passes:
        raise
    except (Exception, SystemExit) as error:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        raise plugin_error(name, f"{type(error).__name__}: {clipped(str(error), 200)} ({place})") from error
