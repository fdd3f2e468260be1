"""Reads and fills in sheets as a grader would."""

import csv
from pathlib import Path


def rows_in(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, **columns):
    """Each keyword is a column, and a function from a row to its cell."""
    rows = [row | {name: value(row) for name, value in columns.items()} for row in rows_in(path)]
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def sheet(text, name="r.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name
