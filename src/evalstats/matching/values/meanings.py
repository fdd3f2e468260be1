"""--compare: amounts, dates and names brought to one spelling, before values are matched."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evalstats.base.cells import normalised, text_of
from evalstats.base.dates import ORDERS, dates_in
from evalstats.base.errors import InputError
from evalstats.base.numbers import amount_in, number_in
from evalstats.base.wording import listed

WAYS = ("number", "date", "text", *ORDERS)
WHOLE_VALUE, ANY_ENTRY = "$", "*"
# Past this a float can't tell one whole number from the next.
_LARGEST_EXACT = 2**53


def below(path: str, step: str) -> str:
    return step if path == WHOLE_VALUE else f"{path}.{step}"


def plain_path(path: str) -> str:
    return path.strip().removeprefix(f"{WHOLE_VALUE}.")


def ways_by_path(compare: Iterable[tuple[str, str]]) -> dict[str, str]:
    ways: dict[str, str] = {}
    for path, way in compare:
        if way not in WAYS:
            raise InputError(f"--compare {path}={way} is unknown", f"After the = use one of {', '.join(WAYS)}.")
        if ways.setdefault(plain_path(path), way) != way:
            raise InputError(f"--compare gives {path} two ways", "Keep one of them.")
    return ways


def refuse_unknown_paths(ways: Iterable[str], met: Collection[str]) -> None:
    if unknown := [path for path in ways if path not in met]:
        remedy = "Check its spelling in --compare; a list's entries are *, as in items.*.price."
        raise InputError(f"no gold value has the field {listed(unknown)}", remedy)


def canonical_form(value: Any, way: str) -> Any:
    """The one spelling of what a value means. A value that can't be read that way stays as it is."""
    if way == "text" and type(value) in (str, int, float):
        return " ".join(normalised(text_of(value)).split())
    if not isinstance(value, str):
        return value
    if way == "number":
        # In a field that is declared a number, a bare 3,5 is not two of them.
        amount = number_in(value) if (found := amount_in(value)) is None else found
        return amount if amount is not None and abs(amount) < _LARGEST_EXACT else value
    dates = dates_in(value, way if way in ORDERS else None)
    return dates[0] if len(dates) == 1 else value


@dataclass
class Respelling:
    """Respells one side of a row, and remembers what it met."""

    ways: Mapping[str, str]
    # Those of the paths of `ways` that the values have.
    met: set[str] = field(default_factory=set)
    # Each date that could be several days, after the path that made it a date.
    doubts: set[tuple[str, str]] = field(default_factory=set)

    def of(self, value: Any, path: str = WHOLE_VALUE, owner: str = "", rule: str = "") -> Any:
        """A path may be given with its `owner` before it. Its rule holds for all that is below it."""
        if not self.ways:
            return value
        if own := [name for name in (f"{owner}.{path}", path) if name in self.ways]:
            self.met.update(own)
            rule = own[0]
        return self._inside(value, path, owner, rule)

    def _inside(self, value: Any, path: str, owner: str, rule: str) -> Any:
        if isinstance(value, dict):
            return {key: self.of(item, below(path, key), owner, rule) for key, item in value.items()}
        if isinstance(value, list):
            return [self.of(item, below(path, ANY_ENTRY), owner, rule) for item in value]
        if not rule:
            return value
        if self.ways[rule] == "date" and isinstance(value, str) and len(dates_in(value)) > 1:
            self.doubts.add((rule, value))
        return canonical_form(value, self.ways[rule])
