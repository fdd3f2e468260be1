"""Arrow tables and DuckDB relations score as their rows do, and anything else is refused."""

import io

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import points

from evalstats import InputError, classify, score

ROWS = [{"id": k, "gold": "ab"[k % 2], "reply": {"label": "aab"[k % 3]}} for k in range(9000)]
TABLE = pa.Table.from_pylist(ROWS)
FORMS = {
    "table": lambda: TABLE,
    "chunks": lambda: pa.concat_tables([TABLE[:5], TABLE[5:5], TABLE[5:]]),
    "batch": lambda: TABLE.to_batches()[0],
    "reader": TABLE.to_reader,
    "relation": lambda: duckdb.from_arrow(TABLE).order("id"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_has_the_scores_and_mistakes_of_its_rows(form):
    report, expected = (classify(data, pred="reply.label", resamples=10) for data in (FORMS[form](), ROWS))
    assert points(report) == points(expected)
    assert list(report.mistakes()) == list(expected.mistakes())


def test_relations_can_be_named_systems_and_gold():
    answers = duckdb.sql("select range as id, 'a' as pred from range(4)")
    gold = duckdb.sql("select range as id, if(range = 0, 'b', 'a') as gold from range(4)")
    report = classify({"old": answers, "new": answers}, gold_file=gold, resamples=10)
    assert [system.metrics["accuracy"].point_estimate for system in report.systems] == [0.75, 0.75]


def test_a_narrow_float_is_the_decimal_that_was_stored():
    assert points(score(duckdb.sql("select 0.7::float as score")))["mean"] == 0.7


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TABLE[:0], "there are no rows"),
        (lambda: pa.table([["a"], ["a"], ["b"]], names=["gold", "pred", "pred"]), "the same name"),
        (lambda: duckdb.sql("select ('x' || range)::int as gold, 1 as pred from range(2)"), "can't be read"),
    ],
)
def test_a_faulty_table_gets_its_cause(make, message):
    with pytest.raises(InputError, match=message):
        classify(make())


OTHER_THINGS = [None, 7, 0.5, b"a.csv", object(), list, len, {1}, [1], np.array(1), np.ones((2, 2)), io.StringIO("a")]
OTHER_THINGS += [pd.Series([1]), pa.array([1]), pa.chunked_array([[1]]), pd.DataFrame, duckdb.connect(), "a\0.csv"]


@pytest.mark.parametrize("thing", OTHER_THINGS, ids=lambda thing: type(thing).__name__)
def test_anything_else_is_an_input_error(thing):
    with pytest.raises(InputError):
        classify(thing)
    with pytest.raises(InputError):
        classify([{"pred": "a"}], gold_file=thing)
