"""Logs of eval harnesses, recognised by their content and turned into plain rows."""

from typing import Any

from evalstats.inputs.archive import Archive
from evalstats.inputs.table import Row, Table


def from_rows(table: Table, first_row: Row) -> Table | None:
    """The harness's table when these rows are a harness's."""
    return None


def from_document(document: dict[str, Any], name: str) -> Table | None:
    return None


def from_archive(archive: Archive) -> Table | None:
    return None
