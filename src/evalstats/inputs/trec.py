"""TREC's runs and judgments, and BEIR's, which have a line for each document, as a row for each query."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from itertools import islice
from math import isnan
from typing import NamedTuple

import msgspec

from evalstats.base import limits
from evalstats.base.cells import text_of
from evalstats.base.decoding import TextBlock
from evalstats.base.numbers import number_of
from evalstats.base.wording import counted, quoted
from evalstats.inputs.source import Source
from evalstats.inputs.table import BLOCK_ROWS, WHOLE_ROW, Row, RowBlock, RowTable, Table

_RUN_FIELDS = ("query", "Q0", "document", "rank", "score", "name")
_QRELS_FIELDS = ("query", "0", "document", "grade")
_BEIR_COLUMNS = ("query-id", "corpus-id", "score")
_LINES_TO_RECOGNISE = 20
_RESULTS_IN_A_BLOCK = 2**14
_RESULT_LINE = re.compile(
    rb"(?P<opening>(?P<query>[^#\s]\S*+)[ \t]++\S++[ \t])"
    rb"(?:[ \t]*+\S++){3}"
    rb"(?P<closing>[ \t]++(?P<name>\S++)[ \t]*+\n)"
)
_NUMBERS = msgspec.json.Decoder(list[float])
# No UTF-8 text has this byte.
_END_OF_LINE = b"\xff"


def from_text(source: Source, head: bytes) -> Table | None:
    """The table when the first line is TREC's, and so are most of the next; a title alone can look like one."""
    top = [fields for _, fields in islice(_split_lines(TextBlock(1, head)), _LINES_TO_RECOGNISE)]
    for is_line, read in ((_is_result, _Run), (_is_judgment, _qrels)):
        if top and is_line(top[0]) and 2 * sum(map(is_line, top)) >= len(top):
            return read(source)
    return None


def from_beir(table: Table) -> Table | None:
    """The table when these rows are BEIR's judgments, whichever form they were saved in."""
    columns = {column.casefold(): column for column in table.columns}
    if not columns.keys() >= set(_BEIR_COLUMNS):
        return None
    judgments = _Judgments(table.name, table.unit)
    judgments.notes = table.notes
    for lines, cells in table.blocks([columns[name] for name in _BEIR_COLUMNS]):
        for line, *fields in zip(lines, *cells, strict=True):
            judgments.add(line, *(text_of(cell).strip() for cell in fields))
    return judgments


def _is_result(fields: list[bytes]) -> bool:
    return len(fields) >= len(_RUN_FIELDS) and None not in map(_score_in, fields[3:5])


def _is_judgment(fields: list[bytes]) -> bool:
    return len(fields) == len(_QRELS_FIELDS) and _score_in(fields[3]) is not None


def _score_in(text: bytes) -> float | None:
    try:
        return None if isnan(score := float(text)) else score
    except ValueError:
        return None


@lru_cache
def _grade_in(text: str) -> float | None:
    grade = number_of(text)
    return int(grade) if grade is not None and grade.is_integer() else grade


def _split_lines(block: TextBlock) -> Iterator[tuple[int, list[bytes]]]:
    for line, fields in enumerate(map(bytes.split, BytesIO(block.data)), block.first_line):
        if fields and not fields[0].startswith(b"#"):
            yield line, fields


def _wrong_width(fields: list[bytes], what: str, names: Sequence[str]) -> tuple[str, str]:
    cause = f"the line has {counted(len(fields), 'field')}, and one of {what} has {len(names)}"
    return cause, f"Write it as: {' '.join(names)}, with no space inside an id."


class _Judgments(RowTable):
    """Rows of `id` and `gold`, which is {document: grade}. A row's line is its query's first."""

    def __init__(self, name: str, unit: str = "line") -> None:
        super().__init__(name, self._numbered_rows, unit)
        self._rows: dict[str, tuple[int, dict[str, float]]] = {}

    def add(self, line: int, query: str, document: str, text: str) -> None:
        if not query or not document:
            raise self.error("the judgment lacks its query or its document", "Fill it in, or remove it.", line)
        if (grade := _grade_in(text)) is None:
            raise self.error(f"the grade {quoted(text)} is not a number", "Give one, such as 0 or 1.", line)
        _, grades = self._rows.setdefault(query, (line, {}))
        if grades.setdefault(document, grade) != grade:
            cause = f"{quoted(document)} already has the grade {grades[document]} for the query {quoted(query)}"
            raise self.error(cause, "Keep one of the two.", line)
        if len(grades) > limits.RANKED_IDS:
            raise self.error(*limits.TOO_MANY_IDS, line)

    def _numbered_rows(self) -> Iterator[tuple[int, Row]]:
        for query, (line, grades) in self._rows.items():
            yield line, {"id": query, "gold": grades}


def _qrels(source: Source) -> Table:
    table = _Judgments(source.name)
    for block in source.text(table.notify):
        for line, fields in _split_lines(block):
            if len(fields) != len(_QRELS_FIELDS):
                raise table.error(*_wrong_width(fields, "TREC's judgments", _QRELS_FIELDS), line)
            table.add(line, fields[0].decode(), fields[2].decode(), fields[3].decode())
    return table


class _Stretch(NamedTuple):
    query: bytes
    name: bytes
    # With spaces between them.
    documents: bytes
    scores: list[float]
    end: int


def _stretch_at(data: bytes, start: int, reach: int) -> _Stretch | None:
    """The lines from here that begin and end alike, as one query's usually do; None if anything is unusual.

    Cutting away what they share, and splitting the rest at once, is several times quicker than going line by line.
    """
    if not (first := _RESULT_LINE.match(data, start)):
        return None
    opening, closing = first["opening"], first["closing"]
    end = data.index(b"\n", max(start, data.rfind(b"\n" + opening, start, start + reach) + 1)) + 1
    if not data.endswith(closing, start, end):
        return None
    middles = data[start + len(opening) : end - len(closing)].split(closing + opening)
    if b"\n" in (text := (b" %b " % _END_OF_LINE).join(middles)):
        return None
    # Each line leaves its document, rank and score, and the mark between it and the next.
    fields, size = text.split(), len(middles)
    if len(fields) != 4 * size - 1 or fields[3::4].count(_END_OF_LINE) != size - 1:
        return None
    try:
        scores = _NUMBERS.decode(b"[%b]" % b",".join(fields[2::4]))
    except msgspec.DecodeError:
        return None
    # A decimal comma makes two numbers of one.
    if len(scores) != size:
        return None
    return _Stretch(first["query"], first["name"], b" ".join(fields[::4]), scores, end)


@dataclass(slots=True)
class _Results:
    """One query's, packed: as Python's objects they would take six times the memory."""

    line: int
    run_name: bytes
    # Each is followed by a space.
    documents: bytearray = field(default_factory=bytearray)
    scores: "array[float]" = field(default_factory=lambda: array("d"))


class _Run(Table):
    """Rows of `id` and `pred`, which is {document: score}. It is read whole, as a query's lines may be anywhere."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.columns = dict.fromkeys(("id", "pred"))
        self._queries: dict[bytes, _Results] = {}
        for block in source.text(self.notify):
            self._add_block(block)

    def _add_block(self, block: TextBlock) -> None:
        start, line, reach = 0, block.first_line, len(block.data)
        while stretch := _stretch_at(block.data, start, reach):
            self._add(line, stretch.query, stretch.name, stretch.documents, stretch.scores)
            # Where queries are short, the end of each mustn't be sought through the whole block.
            reach = 8 * (stretch.end - start)
            start, line = stretch.end, line + len(stretch.scores)
        for number, fields in _split_lines(TextBlock(line, block.data[start:])):
            self._add(number, fields[0], *self._result(fields, number))

    def _result(self, fields: list[bytes], line: int) -> tuple[bytes, bytes, list[float]]:
        if len(fields) < len(_RUN_FIELDS):
            raise self.error(*_wrong_width(fields, "a TREC run", _RUN_FIELDS), line)
        # Further fields are allowed, but not those of an id with a space, which put the rank for the score.
        has_shifted = len(fields) > len(_RUN_FIELDS) and _score_in(fields[3]) is None
        if has_shifted or (score := _score_in(fields[4])) is None:
            what, text = ("rank", fields[3]) if has_shifted else ("score", fields[4])
            remedy = f"Write the line as: {' '.join(_RUN_FIELDS)}, with a decimal point and no space inside an id."
            raise self.error(f"the {what} {quoted(text.decode())} is not a number", remedy, line)
        return fields[5], fields[2], [score]

    def _add(self, line: int, query: bytes, name: bytes, documents: bytes, scores: list[float]) -> None:
        if (results := self._queries.get(query)) is None:
            results = self._queries[query] = _Results(line, name)
        if name != results.run_name:
            names = f"{quoted(results.run_name.decode())} and {quoted(name.decode())}"
            cause = f"the query {quoted(query.decode())} has results under several run names, {names}"
            raise self.error(cause, "Give each run a file of its own. If they are one run, give them one name.", line)
        results.documents += documents + b" "
        results.scores.fromlist(scores)
        if len(results.scores) > limits.RANKED_IDS:
            raise self.error(*limits.TOO_MANY_IDS, results.line)

    def _answer(self, results: _Results) -> dict[str, float] | list[str]:
        documents = results.documents[:-1].decode().split(" ")
        scores = dict(zip(documents, results.scores, strict=True))
        if len(scores) == len(documents):
            return scores
        # Only a list can hold an id twice.
        return [document for _, document in sorted(zip(results.scores, documents, strict=True), reverse=True)]

    def _batches(self) -> Iterator[dict[bytes, _Results]]:
        batch, size = {}, 0
        for query, results in self._queries.items():
            batch[query] = results
            size += len(results.scores)
            if size >= _RESULTS_IN_A_BLOCK or len(batch) == BLOCK_ROWS:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def blocks(self, keys: Sequence[str]) -> Iterator[RowBlock]:
        unpacks = "pred" in keys or WHOLE_ROW in keys
        for batch in self._batches():
            rows = [{"id": query.decode(), "pred": unpacks and self._answer(found)} for query, found in batch.items()]
            yield self.block_of([results.line for results in batch.values()], rows, keys)
