import json
import socket
from dataclasses import make_dataclass
from types import SimpleNamespace

import pytest
from pydantic import BaseModel
from pytest import approx
from support import FIXTURES, pairs, points

from evalstats import InputError, exact_match, schema_compliance, structured
from evalstats.base.json_text import parse_cell


@pytest.mark.parametrize(
    ("text", "value", "is_strict"),
    [
        (' {"k": 1}\n', {"k": 1}, True),
        ("null", None, True),
        ('```json\n{"k": "}"}\n```', {"k": "}"}, False),
        ("```\n42\n```", 42, False),
        ('I used {braces} first. {"k": 1} and again {"k": 1}', {"k": 1}, False),
        ('As in [1]:\n```json\n{"k": 1}\n```', {"k": 1}, False),
        ("[1, 2]\n\nEND", [1, 2], False),
    ],
)
def test_json_is_found_in_text(text, value, is_strict):
    assert parse_cell(text) == (value, is_strict)


@pytest.mark.parametrize(
    "text",
    [
        '{"k": [1], "m"',
        '[{"k": 1}, {"k":',
        "{'k': {\"m\": 1}}",
        '{"k": [1],}',
        '{"k": Infinity}',
        "plain words",
        '[note, {"k": 1}, {"m":',
        '{"s": "a\n}", "t": {"k": 1}, "u',
        "[" * 201 + "]" * 201,
        "[" * 100_000,
        "{x} " * 20_000,
        {"k": float("nan")},
    ],
    ids=range(12),
)
def test_nothing_is_repaired(text):
    assert parse_cell(text) is None


def test_the_fixture_says_why_rows_fail():
    report = structured(FIXTURES / "extractions.jsonl", schema=FIXTURES / "order.schema.json")
    expected = {
        "exact_match": 7,
        "schema_compliance": 8,
        "composite_accuracy": 10,
        "parse_rate": 11,
        "strict_parse_rate": 9,
    }
    assert {name: 12 * points(report)[name] for name in expected} == approx(expected)
    details = report.systems[0].details
    assert details["fields"]["ship.city"] == {"wrong": 1, "absent": 1, "unparsed": 1}
    assert details["violations"][0] == {"path": "quantity", "rule": "type: integer", "count": 2}
    assert details["invented"] == [{"path": "currency", "count": 1}]
    assert [entry["absent"] for entry in report.mistakes()] == [[], ["ship.city"], [], [], []]


@pytest.mark.parametrize(
    ("gold", "pred", "options", "matches"),
    [
        (2, 2.0, {}, True),
        (1, True, {}, False),
        ([0], [False], {}, False),
        (2, "2", {}, False),
        ("Rome", "ROME", {}, False),
        ("Rome", "ROME", {"ignore_case": True}, True),
        (1.0, 1.1, {"tolerance": 0.1}, True),
        (1.0, 1.11, {"tolerance": 0.1}, False),
        ([1, 2], [2, 1], {}, False),
        ([1, [2, 3]], [[3, 2], 1], {"ignore_order": True}, True),
        ([[-1, -2], 5], [5, [-2, -1]], {"ignore_order": True}, True),
        ([1, 1, 2], [1, 2, 2], {"ignore_order": True}, False),
        ([1.0, 1.2], [1.1, 0.9], {"ignore_order": True, "tolerance": 0.1}, True),
    ],
)
def test_when_values_match(gold, pred, options, matches):
    assert points(structured(pairs([{"k": gold}], [{"k": pred}]), resamples=10, **options))["field[k]"] == matches


def test_fields_count_where_gold_has_them():
    rows = pairs(
        [{"a": None, "b": {"c": 1, "d": 2}}, {"a": 1}, [], {}], [{"b": {"c": 1, "d": 3}}, {"a": 1}, [], {"z": 1}]
    )
    metrics = structured(rows, resamples=10).systems[0].metrics
    fields = {name: (result.count, result.n) for name, result in metrics.items() if name.startswith("field")}
    assert fields == {"field[$]": (1, 2), "field[a]": (1, 2), "field[b.c]": (1, 1), "field[b.d]": (0, 1)}
    assert metrics["composite_accuracy"].point_estimate == approx((1 / 3 + 2) / 4)
    chosen = structured(rows, fields="b.c", resamples=10)
    assert [chosen.systems[0].metrics[name].n for name in ("exact_match", "parse_rate")] == [1, 4]
    with pytest.raises(InputError, match="no gold value has the field e"):
        structured(rows, fields="a,e")


@pytest.mark.parametrize("gold", ["just words", {"k": float("nan")}])
def test_gold_must_be_json(gold):
    with pytest.raises(InputError, match="row 1: gold is not JSON"):
        structured(pairs([gold], [{"k": 1}]))


@pytest.mark.parametrize(
    "draft", [None, "http://json-schema.org/draft-04/schema#", "https://json-schema.org/draft-07/schema"]
)
def test_multiples_are_decimal_through_references(draft):
    schema = {"properties": {"cost": {"multipleOf": 0.01}, "next": {"$ref": "#"}}} | (
        {"$schema": draft} if draft else {}
    )
    assert schema_compliance([{"cost": 4.35, "next": {"cost": 0.29}}, {"cost": 0.295}], schema).count == 1


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2031-02-03T04:05:06Z", "soon"),
        ("uri", "https://example.org/a", "a b"),
        ("iri", "https://example.org/é", "é b"),
        ("duration", "P3D", "3 days"),
        ("hostname", "example.org", "-a-"),
        ("email", "a@example.org", "a"),
    ],
)
def test_formats_are_checked(name, good, bad):
    rows, schema = [{"pred": {"k": good}}, {"pred": {"k": bad}}], {"properties": {"k": {"format": name}}}
    assert [entry["pred"]["k"] for entry in structured(rows, schema=schema).mistakes()] == [bad]
    assert points(structured(rows, schema=schema, no_formats=True))["schema_compliance"] == 1


@pytest.mark.parametrize("base", [{}, {"$id": "https://example.org/schemas/main.json"}])
def test_a_reference_to_a_file_beside_the_schema(tmp_path, base):
    (tmp_path / "parts.yaml").write_text("$defs:\n  small: {maximum: 1e1}\n")
    (tmp_path / "main.json").write_text(
        json.dumps({**base, "items": {"$ref": "parts.yaml#/$defs/small"}}, indent="\t"), "utf-16"
    )
    assert schema_compliance([[10], [11]], tmp_path / "main.json").count == 1


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "text"}, "broken at type"),
        ({"pattern": "("}, "broken at pattern"),
        ({"items": {"items": {"$ref": "#/$defs/gone"}}}, "gone can't be resolved"),
        ({"properties": {"k": {"$ref": "https://example.org/s.json"}}}, "nothing is ever fetched"),
        ({"$ref": "#"}, "never ends"),
        ({"$schema": "https://example.org/draft"}, "unknown"),
        ([], "not a JSON Schema"),
    ],
)
def test_a_broken_schema_is_refused_before_any_row(schema, message, monkeypatch):
    monkeypatch.delattr(socket, "socket")
    with pytest.raises(InputError, match=message):
        structured("no such file", schema=schema)


def test_pydantic_models():
    class Pet(BaseModel):
        name: str
        legs: tuple[int, ...]

    assert exact_match([Pet(name="Rex", legs=(2, 2))], [{"name": "Rex", "legs": [2, 2]}]).count == 1
    assert schema_compliance([Pet(name="Rex", legs=()), {"name": 3}], Pet).count == 1


def test_dataclasses_and_plain_objects_are_their_attributes():
    record = make_dataclass("Record", ["a", "b"])
    outputs = [record(1, [5]), record(2, [5]), SimpleNamespace(a=1, b=[5]), SimpleNamespace(a=2, b=[5])]
    assert exact_match(outputs, [record(2, [5])] * 4).count == 2


def test_a_schema_file_is_read_as_json_where_it_is_json(tmp_path):
    path = tmp_path / "schema.json"
    path.write_text(json.dumps({"properties": {"k" * 2000: {"const": "\U0001f600"}}}, indent="\t"))
    assert schema_compliance([{"k" * 2000: text} for text in ("\U0001f600", "x")], path).count == 1
    for text, message in (
        ('{\n\t"type": 1\n}', "line 2: the schema is broken"),
        ('{"a": 1,\n"a": 2}', "line 2: the key a"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            schema_compliance([1], path)


@pytest.mark.parametrize(("text", "number"), [("3,5", 3.5), ("**4**", 4), ("1,250", 1250), ("３.５", 3.5)])
def test_a_field_compared_as_a_number_is_read_as_any_score_is(text, number):
    report = structured([{"gold": {"a": number}, "pred": {"a": text}}], compare={"a": "number"})
    assert report.metrics["exact_match"].count == 1
