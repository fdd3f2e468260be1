"""Tells by its content what form an input has, and opens it."""

import re
from itertools import islice
from typing import Any

from evalstats.base.decoding import LongLineError
from evalstats.base.errors import InputError
from evalstats.inputs import harnesses, json_document
from evalstats.inputs.delimited import delimited_table
from evalstats.inputs.frames import Parquet, python_table
from evalstats.inputs.grid import Grid
from evalstats.inputs.harnesses import inspect_ai, promptfoo, pydantic_evals
from evalstats.inputs.jsonl import BETWEEN_ROWS, JsonLines
from evalstats.inputs.plain_text import from_lines
from evalstats.inputs.source import Source, is_path
from evalstats.inputs.table import OneObject, Request, Table
from evalstats.model.notes import Note

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON_ARRAY = re.compile(rb'\s*+\[\s*+(?:[{\["\]]|\Z)')
# A line of plain text may start with a placeholder, such as {name}.
_JSON_OBJECT = re.compile(rb"\s*+\{(?!\w+\})")
_JSON_BEHIND_A_REMARK = re.compile(rb'(?:\s*+(?:```|//|#).*+\n)++\s*+(?:\[\s*+)?\{\s*+"')
_XML = re.compile(rb"\s*+<(?:\?xml|!--|testsuites?[\s>/])")
# A folder may hold thousands of files, whose starts mustn't all stay in memory.
_STARTS_KEPT = 8
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def open_table(data: Any, name: str, request: Request) -> Table:
    """`data` is a path, a table in memory or an iterable of dicts; `name` is for what has no path."""
    if is_path(data):
        source = Source(data, keeps_start=len(request.checksums) < _STARTS_KEPT)
        request.checksums[source.path] = source.checksum
        table = _file_table(source, request)
    elif isinstance(data, Table):
        table = data
    else:
        table = python_table(data, name, request.keeps_nulls)
    if isinstance(table, Grid):
        table = promptfoo.from_grid(table) or table
    if table.first_row() is None:
        raise table.error("there are no rows", "Check that the run wrote its results to this file.")
    if not table.profile.is_log:
        table = harnesses.as_log(table, request)
        # A table made of another learns its columns here.
        table.first_row()
    if request.reads_rankings:
        from evalstats.inputs import trec

        return trec.from_beir(table) or table
    return table


def _file_table(source: Source, request: Request) -> Table:
    if source.magic == _PARQUET:
        return Parquet(source, request.keeps_nulls)
    if source.magic in (_ZIP, _OLD_EXCEL):
        return _workbook_or_log(source, request)
    head = _head(source)
    if table := _json(source, head, request):
        return table
    if _XML.match(head):
        from evalstats.inputs.harnesses.junit import from_xml

        return from_xml(source)
    if request.reads_rankings:
        from evalstats.inputs import trec

        if table := trec.from_text(source, head):
            return table
    return from_lines(source, head, request) or delimited_table(source, head, request)


def _workbook_or_log(source: Source, request: Request) -> Table:
    from evalstats.inputs.archive import Archive

    with open(source.path, "rb") as file:
        archive = Archive(source.name, file) if source.magic == _ZIP else None
        if archive and (log := inspect_ai.from_archive(archive)):
            return log
        if archive and not _WORKBOOK_MEMBERS & archive.members.keys():
            raise InputError("this zip file is no workbook and no Inspect log", "Unpack it first.", file=source.name)
        from evalstats.inputs.spreadsheet import spreadsheet_table

        return spreadsheet_table(source, request, archive)


def _json(source: Source, head: bytes, request: Request) -> Table | None:
    if _JSON_BEHIND_A_REMARK.match(head):
        cause = "a comment or code fence stands before the JSON"
        raise InputError(cause, "Remove it; JSON has neither.", file=source.name, line=1)
    notes: list[Note] = []
    if _JSON_ARRAY.match(head) and request.rows and request.rows.startswith("["):
        # An array of runs, each with its list of rows.
        data = json_document.read_whole(source, notes.append)
        table: Table = json_document.table_at(json_document.parse(data, source.name), data, source.name, request)
    elif _JSON_ARRAY.match(head):
        table = json_document.JsonArray(json_document.read_whole(source, notes.append), source.name)
    elif _JSON_OBJECT.match(head):
        table = JsonLines(source) if BETWEEN_ROWS.search(head) else _object(source, request, notes)
    else:
        return None
    table.is_json = True
    for note in notes:
        table.notify(note)
    return table


def _object(source: Source, request: Request, notes: list[Note]) -> Table:
    data = json_document.read_whole(source, notes.append)
    try:
        document = json_document.parse(data, source.name)
    except json_document.NotOneValueError:
        return JsonLines(source)
    whole = OneObject(source.name, document)
    if request.rows is None and (log := harnesses.log_in_document(whole, request)):
        return log
    notes += whole.notes.values()
    notes += pydantic_evals.notes_on_cases(document, source.name) if request.rows == "cases" else []
    return json_document.object_table(document, data, source.name, request)


def _head(source: Source) -> bytes:
    """The first lines, enough to see where a first row ends."""
    start = b"".join(block.data for block in islice(source.text(whole_lines=False), 1))
    if start.strip(b"[ \t\n") and _JSON_ARRAY.match(start):
        return start
    try:
        return b"".join(block.data for block in islice(source.text(), 2))
    except LongLineError as error:
        # A whole JSON document may stand on one line.
        if _XML.match(start) or (error.line == 1 and _JSON_OBJECT.match(start)):
            return start
        raise
