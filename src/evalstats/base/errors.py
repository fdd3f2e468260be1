"""The one error that bad input raises, and the place that it names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class FileLine(int):
    """A line of one of a folder's files, which says which."""

    file: str

    @classmethod
    def of(cls, line: int, file: str) -> "FileLine":
        found = cls(line)
        found.file = file
        return found

    def __str__(self) -> str:
        return f"{int(self)} of {self.file}"

    def __eq__(self, other: object) -> bool:
        is_same_file = not isinstance(other, FileLine) or self.file == other.file
        return is_same_file and int.__eq__(self, other) is True

    __hash__ = int.__hash__


class InputError(ValueError):
    """Input or options that can't be scored: where, why, and what to do about it.

    >>> str(InputError("the line is cut off", "Remove it.", file="run.jsonl", line=21))
    'run.jsonl, line 21: the line is cut off. Remove it.'
    """

    def __init__(
        self, cause: str, remedy: str = "", *, file: str | None = None, line: int | None = None, unit: str = "line"
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy
        self.file, self.line = (line.file, int(line)) if isinstance(line, FileLine) else (file, line)
        self._unit = unit

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"{self._unit} {self.line}" if self.line else None]))
        return f"{place + ': ' if place else ''}{self.cause}. {self.remedy}".rstrip()


class RepeatedIdError(InputError):
    """An id that stands for more than one item, unless a further column tells them apart."""

    # The columns that were taken for the id.
    ids: Sequence[str] = ()

    @classmethod
    def of(cls, error: InputError, ids: Iterable[object]) -> "RepeatedIdError":
        found = cls(error.cause, error.remedy, file=error.file, line=error.line, unit=error._unit)
        found.ids = list(map(str, ids))
        return found


class WhichRowsError(InputError):
    """A file has several lists or sheets, any of which could hold the rows."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    import difflib

    by_fold = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_fold, n=1)
    return f"Did you mean {by_fold[nearest[0]]}? " if nearest else ""


@contextmanager
def about_file(name: str) -> Iterator[None]:
    """Names the file in any InputError that names none."""
    try:
        yield
    except InputError as error:
        error.file = error.file or name
        raise
