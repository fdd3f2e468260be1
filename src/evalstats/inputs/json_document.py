"""A file that is one JSON value: an array of rows, or an object with the rows inside it."""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import msgspec

from evalstats.base import limits
from evalstats.base.cells import text_of, too_deep
from evalstats.base.decoding import LongLineError
from evalstats.base.errors import InputError, WhichRowsError
from evalstats.base.numbers import number_in
from evalstats.base.paths import value_at
from evalstats.base.wording import counted, listed, quoted
from evalstats.inputs.folder import suffix_of
from evalstats.inputs.jsonl import syntax_error
from evalstats.inputs.nesting import array_cuts, first_too_deep
from evalstats.inputs.source import Source
from evalstats.inputs.table import OneObject, Profile, Request, RowBlock, RowTable, Table, list_table
from evalstats.model.notes import Note
from evalstats.model.roles import USUAL_NAMES

_SEARCH_DEPTH, _MOST_TOTALS = 4, 1000
_ROW_A_LINE = (".jsonl", ".ndjson")
# The name of a figure for a whole run. With a number after it, as in count_17, it is more likely an id.
_TOTAL = re.compile(
    r"(?<![a-z0-9])(?:(?:total|count|n|num|acc|accuracy|f1|precision|recall|loss|mean|avg|average|rate|std|stderr|em"
    r"|exact.?match|auc|auroc|mcc|kappa|mae|mse|rmse|r2|wer|cer|chrf|meteor|bertscore|perplexity|ppl|mrr|map|ndcg)"
    r"(?![a-z0-9]|[-_ ][0-9])|bleu|rouge|[a-z]+@[0-9])"
)
_OF_AN_ITEM = {name for role in ("id", "gold", "pred") for name in (role, *USUAL_NAMES[role])}
# The column that says which of the lists a row is from.
_LIST = "(list)"
_SELECTED = re.compile(r".*\[[^\[\]=]+=([^\]]*)\]")


class NotOneValueError(InputError):
    """The text doesn't parse as a single value; it may still be several."""


def too_large(name: str) -> InputError:
    cause = f"the document is larger than the limit of {limits.DOCUMENT_BYTES // 2**30} GiB once unpacked"
    return InputError(cause, "Save the rows as JSONL or CSV, which have no such limit.", file=name)


def read_whole(source: Source, notify: Callable[[Note], None] = lambda _: None) -> bytes:
    if source.is_larger_than(limits.DOCUMENT_BYTES):
        raise too_large(source.name)
    whole = io.BytesIO()
    whole.writelines(block.data for block in source.text(notify, whole_lines=False))
    return whole.getvalue()


def parse(data: bytes, name: str) -> Any:
    """One JSON value, with the NaN that Python writes, within the nesting limit."""
    if (deep := first_too_deep(data)) is not None:
        raise too_deep(name, deep + 1)
    return _decoded(data, name)


def _decoded(data: bytes, name: str) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        found = syntax_error(error, name, None)
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            found.cause = "more follows the first JSON value"
            found.remedy = "Give one array, or an object on each line."
        raise NotOneValueError(found.cause, found.remedy, file=name, line=found.line) from None


class JsonArray(Table):
    """Its rows stay text until they are read, a piece at a time, which takes a fraction of the memory."""

    unit = "row"
    is_array = True

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(name)
        cuts = array_cuts(data)
        self._data, self._cuts = data, [-1, *(cuts or ()), len(data)]
        if cuts is None:
            parse(data, name)

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        first = 1
        for start, end in pairwise(self._cuts):
            if rows := self._rows_between(start, end):
                yield self.block_of(range(first, first + len(rows)), rows, keys)
                first += len(rows)

    def _rows_between(self, start: int, end: int) -> list[Any]:
        text = (b"[" if start >= 0 else b"") + self._data[start + 1 : end] + (b"]" if end < len(self._data) else b"")
        with suppress(NotOneValueError):
            if (rows := _decoded(text, self.name)) or len(self._cuts) == 2:
                return list(rows)
        # Only the whole text can say on which line the fault is.
        parse(self._data, self.name)
        raise self.error("this is not valid JSON", "Fix it.")


class Entries(RowTable):
    """An object that is keyed by id, as rows of `key` and `value`."""

    def __init__(self, document: dict[str, Any], data: bytes, name: str) -> None:
        super().__init__(name, lambda: enumerate(({"key": key, "value": document[key]} for key in document), 1))
        self.document = document
        # A parser keeps the last of equal keys, and would drop the other rows without a word.
        json.loads(data, object_pairs_hook=self._refuse_repeated_keys)

    def _refuse_repeated_keys(self, pairs: list[tuple[str, Any]]) -> None:
        if len(pairs) > len(self.document) and dict(pairs).keys() == self.document.keys():
            cause = f"the id {quoted(Counter(key for key, _ in pairs).most_common(1)[0][0])} is a key more than once"
            raise self.error(cause, "Give each id one key, with a list for its attempts.")


def object_table(document: dict[str, Any], data: bytes, name: str, request: Request) -> Table:
    """The rows inside an object, or the object as the only row."""
    if request.rows is not None:
        return table_at(document, data, name, request)
    lists = dict(_lists_of_objects(document, "", _SEARCH_DEPTH))
    if _is_split(document) and not request.fits(list(document)):
        return _split_table(document, name)
    fitting = [path for path, rows in lists.items() if request.fits(keys_of(rows))]
    if len(fitting) != 1 and not _are_totals(document) and request.is_keyed(document):
        return Entries(document, data, name)
    if not fitting and (request.fits(list(document)) or not lists):
        if len(data) > limits.LINE_BYTES:
            raise LongLineError(name, 1)
        if request.fits(list(document)) and suffix_of(Path(name)) not in _ROW_A_LINE and _may_be_columns(document):
            remedy = "If its keys are columns, save an object for each row. If it is one row, put [ ] around it."
            raise InputError("the object could be one row, or a column under each key", remedy, file=name)
        return OneObject(name, document)
    choices = fitting or list(lists)
    if len(choices) > 1:
        remedy = "Pick one with --rows PATH. If each list holds the attempts at one item, use --repeats."
        raise WhichRowsError(f"the rows could be in any of {listed(choices, 25)}", remedy, file=name)
    return list_table(name, lists[choices[0]])


def refuse_totals(table: Table) -> Table:
    """For a file that is given alone. In a folder, such an object may be one item, or a summary to pass over."""
    is_one_object = isinstance(table, OneObject) and suffix_of(Path(table.name)) not in _ROW_A_LINE
    if is_one_object and _are_totals(table.first_row() or {}):
        remedy = (
            "Save a row for each item, with its grade or with gold and the answer. If it is one, put [ ] around it."
        )
        raise InputError("it holds only totals, and no items", remedy, file=table.name)
    return table


def _are_totals(document: dict[str, Any]) -> bool:
    """
    >>> _are_totals({"eval/BLEU": 31.2, "rougeL": 0.4}), _are_totals({"q1": 0.8, "q2": 0.7})
    (True, False)
    """
    if len(document) > _MOST_TOTALS:
        return False
    if any(isinstance(value, list | dict) or key.lower() in _OF_AN_ITEM for key, value in document.items()):
        return False
    numbers = [key for key, value in document.items() if number_in(value, takes_percent=True) is not None]
    totals = [key for key in numbers if _TOTAL.search(key.lower())]
    return bool(totals) and 2 * len(totals) >= len(numbers)


def table_at(document: Any, data: bytes, name: str, request: Request) -> Table:
    """The rows that --rows names."""
    request.used.add("rows")
    rows = value_at(document, request.rows or "")
    if isinstance(rows, dict):
        return _split_table(rows, name) if _is_split(rows) else Entries(rows, data, name)
    if isinstance(rows, list):
        return list_table(name, rows)
    if systems := _systems_table(document, request.rows or "", name):
        return systems
    remedy = "Write [KEY=VALUE].PATH for a list in the array's item that has this value."
    if isinstance(document, dict):
        places = [path for path, _ in _lists_of_objects(document, "", _SEARCH_DEPTH)]
        places += [key for key, value in document.items() if isinstance(value, dict)]
        remedy = f"The lists of objects, and the objects, are: {listed(places, 25) or 'none'}."
    raise InputError(f"there is no list at --rows {request.rows}", remedy, file=name)


def _may_be_columns(document: dict[str, Any]) -> bool:
    """Lists of one length, or objects keyed by row number as pandas writes them."""
    columns = document.values()
    are_lists = all(isinstance(column, list) for column in columns)
    are_numbered = all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns)
    return (are_lists or are_numbered) and len(lengths := set(map(len, columns))) == 1 and min(lengths) > 1


def _is_split(value: dict[str, Any]) -> bool:
    """Whether it has its columns' names apart from its rows, as pandas' orient="split" and many SQL clients write."""
    columns, rows = value.get("columns"), value.get("data")
    return isinstance(columns, list) and isinstance(rows, list) and not any(isinstance(row, dict) for row in rows)


def _split_table(value: dict[str, Any], name: str) -> Table:
    columns, rows, index = list(map(text_of, value["columns"])), value["data"], value.get("index")
    if len(set(columns)) < len(columns):
        raise InputError("two columns have the same name", "Rename or remove one of them.", file=name)
    has_index = isinstance(index, list) and len(index) == len(rows)

    def numbered() -> Iterator[tuple[int, Any]]:
        for place, row in enumerate(rows):
            if not isinstance(row, list) or len(row) != len(columns):
                cause = f"the row is not a list of {counted(len(columns), 'cell')}"
                raise InputError(cause, "Give it one for each of the columns.", file=name, line=place + 1, unit="row")
            label = {"index": value["index"][place]} if has_index else {}
            yield place + 1, label | dict(zip(columns, row, strict=True))

    return RowTable(name, numbered)


def keys_of(rows: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(row for row in rows if isinstance(row, dict))))


def _lists_of_objects(value: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, list) and item and isinstance(item[0], dict):
            yield prefix + key, item
        elif isinstance(item, dict) and depth:
            yield from _lists_of_objects(item, f"{prefix}{key}.", depth - 1)


def _systems_table(document: Any, paths: str, name: str) -> Table | None:
    """For --rows A,B. None where that is only one path."""
    lists = {path: value_at(document, path) for path in map(str.strip, paths.split(","))}
    if len(lists) < 2:
        return None
    for path, rows in lists.items():
        if not isinstance(rows, list) or not rows:
            raise InputError(f"there is no list of rows at {path}", "Give --rows a list for each system.", file=name)

    def numbered() -> Iterator[tuple[int, Any]]:
        for system, rows in zip(_system_names(list(lists)), lists.values(), strict=True):
            for place, row in enumerate(rows, 1):
                yield place, row | {_LIST: system} if isinstance(row, dict) else row

    return RowTable(name, numbered, profile=Profile(system_column=_LIST, orders_systems=True))


def _system_names(paths: Sequence[str]) -> list[str]:
    """What tells each path from the others.

    >>> _system_names(["runs.plain.rows", "runs.steps.rows"]), _system_names(["[model=a].rows", "[model=b].rows"])
    (['plain', 'steps'], ['a', 'b'])
    """
    # A dot before a digit is part of a version, as in gpt-4.1.
    steps = [re.split(r"\.(?![0-9])", path) for path in paths]
    shared = set(steps[0]).intersection(*steps)
    names = [".".join(step for step in own if step not in shared) for own in steps]
    names = [selected[1] if (selected := _SELECTED.fullmatch(name)) else name for name in names]
    return names if all(names) and len(set(names)) == len(names) else list(paths)
