"""Every fixture, saved again in every way that people save files, gives the same numbers."""

import csv
import gzip
import io
import json

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest
from support import FIXTURES, ROOT

import evalstats

RUNS = {
    "preds.jsonl": ("classify", {"by": "topic"}),
    "preds-new.jsonl": ("classify", {}),
    "scores.csv": ("ordinal", {"rubric": ROOT / "rubrics.yaml"}),
    "extractions.jsonl": ("structured", {"schema": FIXTURES / "order.schema.json"}),
    "queries.jsonl": ("sets", {}),
    "judge.jsonl": ("judge", {"sampling": "random"}),
    "checks.csv": ("score", {"score": "seconds", "where": "model=small", "cluster": "repo"}),
    "attempts.jsonl": ("score", {"repeats": True}),
}


def rows_in(name):
    text = (FIXTURES / name).read_text("utf-8")
    rows = (
        pd.read_csv(FIXTURES / name).to_dict("records") if name.endswith(".csv") else map(json.loads, text.splitlines())
    )
    return [{**row, "remark": "déjà vu"} for row in rows]


def flat(rows):
    return [{key: json.dumps(v) if isinstance(v, dict | list) else v for key, v in row.items()} for row in rows]


def jsonl(rows, **options):
    return "".join(json.dumps(row, ensure_ascii=False, **options) + "\n" for row in rows)


def table(rows, delimiter=",", header=str, cell=lambda value: value, **options):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", **options)
    writer.writerows([map(header, rows[0]), *(map(cell, row.values()) for row in flat(rows))])
    return text.getvalue()


def with_decimal_comma(value):
    return str(value).replace(".", ",") if isinstance(value, float) else value


def workbook(rows, title=False):
    book, data = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Results") if title else book.active
    if title:
        book.active.append(["Read me first"])
    for row in [*([["March run"], []] if title else []), rows[0], *(row.values() for row in flat(rows))]:
        sheet.append(list(row))
    book.save(data)
    return data.getvalue()


FORMS = {
    "jsonl": jsonl,
    "jsonl with a mark and CRLF": lambda rows: jsonl(rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "jsonl with CR": lambda rows: jsonl(rows).replace("\n", "\r"),
    "jsonl with empty lines and no last one": lambda rows: "\n" + jsonl(rows).replace("\n", "\n \n").rstrip(),
    "jsonl joined by cat": lambda rows: jsonl(rows[:3]).rstrip().encode() + b"\n" + jsonl(rows[3:]).encode("utf-8-sig"),
    "jsonl with no breaks": lambda rows: jsonl(rows).replace("}\n", "}"),
    "jsonl in UTF-16": lambda rows: jsonl(rows).encode("utf-16"),
    "jsonl in unmarked UTF-16": lambda rows: jsonl(rows).encode("utf-16-be"),
    "jsonl in Windows-1252": lambda rows: jsonl(rows).encode("cp1252"),
    "jsonl with NaN": lambda rows: jsonl(
        {k: float("nan") if v is None else v for k, v in row.items()} | {"x": float("nan")} for row in rows
    ),
    "jsonl in capitals": lambda rows: jsonl({key.upper(): value for key, value in row.items()} for row in rows),
    "jsonl with long cells": lambda rows: jsonl({**row, 'odd "key"': "x" * 3000} for row in rows),
    "jsonl in gzip": lambda rows: gzip.compress(jsonl(rows).encode()),
    "as jq writes it": lambda rows: jsonl([{**row, "pad": "x" * 3000} for row in rows], indent=2),
    "an array": json.dumps,
    "an indented array in gzipped UTF-16": lambda rows: gzip.compress(json.dumps(rows, indent=1).encode("utf-16")),
    "inside an object": lambda rows: json.dumps(
        {"score": 1, "tools": [{"name": "x"}], "run": {"items": rows}}, indent=2
    ),
    "csv": table,
    "tsv": lambda rows: table(rows, "\t"),
    "csv as Excel saves it": lambda rows: table(rows).replace("\n", "\r\n").encode("utf-8-sig"),
    "csv with CR": lambda rows: table(rows).replace("\n", "\r"),
    "tsv in UTF-16": lambda rows: table(rows, "\t").encode("utf-16"),
    "csv in Windows-1252": lambda rows: table(rows).encode("cp1252"),
    "semicolons and decimal commas": lambda rows: "sep=;\n" + table(rows, ";", cell=with_decimal_comma),
    "a title and empty rows": lambda rows: "[May] Score,,\n,,\n" + table(rows) + ",,\n\n",
    "headers in another case": lambda rows: table(rows, header=lambda name: f" {name.title()} "),
    "everything quoted": lambda rows: table(rows, quoting=csv.QUOTE_ALL),
    "a very long cell": lambda rows: table(
        [{**row, "remark": "x" * 200_000 * (not index)} for index, row in enumerate(rows)]
    ),
    "two files joined": lambda rows: table(rows[:4]) + table(rows[4:]),
    "a total row": lambda rows: table(rows) + "Total,12" + "," * (len(rows[0]) - 2) + "\n",
    "pandas with its index": lambda rows: pd.DataFrame(flat(rows)).to_csv(),
    "csv in gzip": lambda rows: gzip.compress(table(rows).encode()),
    "xlsx": workbook,
    "xlsx with a title and a cover sheet": lambda rows: workbook(rows, title=True),
    "parquet": lambda rows: pd.DataFrame(flat(rows)).to_parquet(),
}


def numbers(name, data):
    command, options = RUNS[name]
    system = getattr(evalstats, command)(data, resamples=50, **options).systems[0]
    return system.rows, system.metrics, system.slices, system.details


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("form", FORMS)
def test_the_same_numbers_in_every_form(name, form, tmp_path):
    content = FORMS[form](rows_in(name))
    # The name says nothing of the form, and isn't a pattern either.
    path = tmp_path / "run[1].txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert numbers(name, path) == numbers(name, FIXTURES / name)


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize(
    "convert",
    [
        iter,
        pd.DataFrame,
        lambda rows: pd.DataFrame(flat(rows)).convert_dtypes().set_index("id"),
        lambda rows: pl.LazyFrame(flat(rows)),
    ],
)
def test_the_same_numbers_from_python(name, convert):
    assert numbers(name, convert(rows_in(name))) == numbers(name, FIXTURES / name)


def test_the_warehouse_recipe_in_the_docs(tmp_path):
    query = (ROOT / "docs/reference/inputs.md").read_text("utf-8").split("```sql\n")[1].split("```")[0]
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.register("predictions", pd.DataFrame(rows_in("preds.jsonl") * 50))
    connection.execute(query.replace("counts.csv", str(tmp_path / "counts.csv")))
    grouped = evalstats.classify(tmp_path / "counts.csv", count="n", by="topic", resamples=50).systems[0]
    whole = evalstats.classify(
        rows_in("preds.jsonl") * 50, no_id=True, no_detect=True, by="topic", resamples=50
    ).systems[0]
    assert (grouped.rows, grouped.metrics, grouped.slices) == (whole.rows, whole.metrics, whole.slices)
