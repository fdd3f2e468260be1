"""Every fixture, saved again in every way that people save files, gives the same numbers."""

from functools import cache

import duckdb
import pandas as pd
import polars as pl
import pytest
from file_forms import FORMS, RUNS, flat, rows_in
from support import FIXTURES, ROOT

import evalstats


def numbers(name, data):
    command, options = RUNS[name]
    system = getattr(evalstats, command)(data, resamples=50, **options).systems[0]
    return system.rows, system.metrics, system.slices, system.details


@cache
def usual_numbers(name):
    return numbers(name, FIXTURES / name)


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("form", FORMS)
def test_the_same_numbers_in_every_form(name, form, tmp_path):
    content = FORMS[form](rows_in(name))
    # The name says nothing of the form, and isn't a pattern either.
    path = tmp_path / "run[1].txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert numbers(name, path) == usual_numbers(name)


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
    assert numbers(name, convert(rows_in(name))) == usual_numbers(name)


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
