"""Where in a JSON document the rows may be, and the scores that it states beside them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from evalstats.base.cells import container_in, is_missing
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in
from evalstats.inputs import json_document
from evalstats.inputs.source import Source
from evalstats.suggest import names

_DEPTH, _MOST_KEYS, _MOST_FIGURES, _FEWEST_OF_A_RUN = 4, 200, 500, 8
# More entries than this are items, and not systems or metrics.
MOST_NAMED = 30
_NAMING_KEYS = ("model", "model_name", "system", "variant", "method", "strategy", "config", "metric", "name")


@dataclass(frozen=True)
class Figure:
    """A number that a file states outside its rows."""

    path: str
    value: float

    def is_near(self, value: float) -> bool:
        """Once rounded as it is, and perhaps as a percentage."""
        decimals = min(len(f"{self.value:.10f}".rstrip("0").partition(".")[2]), 6)
        # A whole 1 is no rounded 0.6.
        margin = 0.51 * 10 ** -max(decimals, 0 if self.value > 10 else 2)
        return abs(value - self.value) <= margin or (self.value > 1 and abs(100 * value - self.value) <= margin)

    def states(self, name: str, value: float | None) -> bool:
        """A round number is met by chance, so it must have the same name too."""
        if value is None or not self.is_near(value):
            return False
        own, other = set(names.words_of(self.path)), set(names.words_of(name))
        if any(map(names.is_grade_word, own & other)):
            return True
        is_round = len(f"{self.value:.6f}".replace(".", "").strip("0")) < 3
        is_overall = not names.OVERALL.isdisjoint(own) and not names.OVERALL.isdisjoint(other)
        return not is_round or (is_overall and value not in (0, 1))


def document_in(source: Source) -> Any:
    """None unless the file is one JSON value."""
    with suppress(InputError):
        start = next(source.text(whole_lines=False), None)
        if start and start.data.lstrip()[:1] in (b"{", b"["):
            return json_document.parse(json_document.read_whole(source), source.name)
    return None


def children(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """What is in an object, or in a short list whose objects each have a name; with the path to each."""
    if isinstance(value, dict):
        for key, item in islice(value.items(), _MOST_KEYS):
            if key != "":
                yield f"{path}.{key}" if path else str(key), item
    elif _is_list_of_objects(value) and len(value) <= MOST_NAMED:
        for key in _NAMING_KEYS:
            labels = [item.get(key) if isinstance(item, dict) else None for item in value]
            if all(isinstance(label, str) and "]" not in label for label in labels) and len(set(labels)) == len(value):
                yield from ((f"{path}[{key}={label}]", item) for label, item in zip(labels, value, strict=True))
                return


def places_of_rows(document: Any) -> list[str]:
    """Values for --rows, the likeliest first. Lists of one shape come together, as systems, and then each alone."""
    found = dict(_collections(document, "", _DEPTH))
    by_shape: dict[frozenset[str], list[str]] = {}
    for path, rows in islice(found.items(), _MOST_KEYS):
        if isinstance(rows, list) and "," not in path:
            keys = frozenset(rows[0])
            # One system may log a little more than the others.
            shape = next((known for known in by_shape if len(known & keys) > 0.6 * len(known | keys)), keys)
            by_shape.setdefault(shape, []).append(path)
    together = [paths for paths in by_shape.values() if len(paths) > 1]
    sizes = {",".join(paths): sum(len(found[path]) for path in paths) for paths in together}
    sizes |= {path: len(rows) for path, rows in found.items()}
    return sorted(filter(str.isprintable, sizes), key=lambda path: -sizes[path])


def _collections(value: Any, path: str, depth: int, fewest: int = 1) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) or _is_keyed_by_id(value):
        if len(value) > MOST_NAMED:
            return
        # The entries are runs or items. A short list in one is an item's checks or calls.
        fewest = _FEWEST_OF_A_RUN
    for own, item in children(value, path) if depth else ():
        if (_is_list_of_objects(item) or _is_keyed_by_id(item)) and len(item) >= fewest:
            yield own, item
        yield from _collections(item, own, depth - 1, fewest)


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_keyed_by_id(value: Any) -> bool:
    """A few keys could as well be the names of metrics or categories, unless they are numbered."""
    if not isinstance(value, dict) or len(value) < 3:
        return False
    first, second = islice(value.values(), 2)
    if isinstance(first, dict) and isinstance(second, dict):
        are_numbered = all(key[-1:].isdigit() for key in value)
        return bool(first.keys() & second.keys()) and (are_numbered or len(value) > 20)
    return len(value) > 20 and len({type(item) for item in value.values() if not is_missing(item)} - {int}) <= 1


def figures_in(document: Any) -> list[Figure]:
    return list(islice(_figures(document, "", _DEPTH), _MOST_FIGURES))


def _figures(value: Any, path: str, depth: int) -> Iterator[Figure]:
    # An item's own grade is no figure, and a list is entered only for the runs in it.
    if isinstance(value, list) and not any(map(_has_rows, value[:MOST_NAMED])):
        return
    for own, item in children(value, path) if depth else ():
        if container_in(item) is not None:
            yield from () if _is_keyed_by_id(item) else _figures(item, own, depth - 1)
        elif (number := number_in(item, takes_percent=True)) is not None and not names.is_bookkeeping(own):
            yield Figure(own, number)


def _has_rows(value: Any) -> bool:
    return isinstance(value, dict) and any(map(_is_list_of_objects, value.values()))
