"""Whatever the damage, the readers, the gate parser and the JSON extractor raise only our own error."""

import json
import random
from contextlib import suppress

import pytest
from file_forms import FORMS, RUNS, rows_in
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES, KINDS, ROOT, rows_of, scored

import evalstats
from evalstats import InputError
from evalstats.analysis.gates.conditions import parse_condition
from evalstats.base.json_text import parse_cell
from evalstats.render.formats import rendered

INSERTS = [
    b"",
    b'"',
    b"\n",
    b"\r",
    b",",
    b";",
    b"\t",
    b"{",
    b"}",
    b"[",
    b"]",
    b"\\",
    b"\0",
    b"\xff",
    b"NaN",
    b"1e999",
    b"&a ",
    b"*a",
    b": ",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab.$", max_size=2), inner, max_size=3),
    max_leaves=6,
)


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(INSERTS) + (data[at + rng.choice([0, 1, 9]) :] if rng.random() < 0.9 else b"")
    return data


@pytest.mark.parametrize("form", FORMS)
def test_damaged_files(form, tmp_path):
    rng, refused = random.Random(form), 0
    for name, (command, options) in RUNS.items():
        content = FORMS[form](rows_in(name)[:6])
        for _ in range(4):
            (tmp_path / "run").write_bytes(damaged(content if isinstance(content, bytes) else content.encode(), rng))
            try:
                rows = getattr(evalstats, command)(tmp_path / "run", resamples=5, **options).systems[0].rows
                assert rows.read == rows.scored + rows.skipped
            except InputError as error:
                refused += 1
                assert error.file
    assert refused or "long" in form


@pytest.mark.parametrize("path", [ROOT / "rubrics.yaml", FIXTURES / "order.schema.json"])
def test_damaged_rubrics_and_schemas(path, tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(150):
        (tmp_path / "config").write_bytes(damaged(path.read_bytes(), rng))
        try:
            if path.suffix == ".yaml":
                evalstats.load_rubric_config(tmp_path / "config")
            else:
                evalstats.schema_compliance([{"item": 1, "price": 0.5}], tmp_path / "config")
        except InputError:
            refused += 1
    assert 0 < refused < 150


@given(st.sampled_from(list(KINDS)), st.lists(JSON, min_size=2, max_size=2), st.integers(0, 99))
def test_any_value_in_any_cell(kind, values, seed):
    rows, rng = rows_of(kind, size=3), random.Random(seed)
    for value in values:
        rng.choice(rows)[rng.choice(list(rows[0]))] = value
    with suppress(InputError):
        report = scored(kind, rows, by="topic", resamples=5)
        assert json.loads(rendered(report, "json").encode())["systems"]
        assert rendered(report, "table").encode()
        assert len(list(report.mistakes())) <= report.systems[0].rows.read


@given(
    st.lists(
        st.sampled_from(["diff.", "a", "[", "]", ".n", ">", "=", "<", "-", "1", ".", "e9", "%", " ", "\n", "٣"])
    ).map("".join)
    | st.text()
)
def test_gate_expressions(expression):
    with suppress(InputError):
        gate = parse_condition(expression)
        assert gate.operator in expression
        assert abs(gate.threshold) < 1e100


@given(JSON, st.text('ab \n"`', max_size=5), st.integers(0, 60))
def test_the_extractor(value, prose, cut):
    text = json.dumps({"k": value})
    is_json = json.dumps(json.loads(text, parse_constant=str)) == text
    found = parse_cell(f"{prose} {text} {prose}")
    if is_json and '"' not in prose:
        assert found.value == json.loads(text)
    if 0 < cut < len(text):
        assert parse_cell(text[:cut]) is None
