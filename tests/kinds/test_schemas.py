import json

import pytest
from jsonschema.validators import validator_for

from evalstats import InputError, schema_compliance, structured
from evalstats.base.config_files import load_config_file
from evalstats.kinds.structured.schemas import Schema

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def passes(schema, *values):
    checked = Schema(schema)
    return [not checked.violations(value) for value in values]


def note_codes(schema, **options):
    return [note.code for note in Schema(schema, **options).notes]


@pytest.mark.parametrize(
    "wrapped",
    [
        {"name": "f", "strict": True, "schema": COUNT},
        {"name": "f", "description": "Counts.", "input_schema": COUNT},
        {"name": "f", "parameters": COUNT},
        {"type": "function", "name": "f", "parameters": COUNT},
        {"type": "function", "function": {"name": "f", "parameters": COUNT}},
        {"type": "json_schema", "schema": COUNT},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "f", "schema": COUNT}}},
        {"name": "f", "schema": {"$ref": "#/$defs/count", "$defs": {"count": COUNT}}},
        {**COUNT, "name": "no wrapper", "schema": {"type": "string"}},
    ],
)
def test_a_wrapper_is_taken_off(wrapped):
    assert passes(wrapped, {"n": 1}, {"n": "1"}) == [True, False]
    assert note_codes(wrapped) == []


def test_a_fault_inside_a_wrapper_has_its_line(tmp_path):
    (tmp_path / "tool.yaml").write_text("name: f\nparameters:\n  title: F\n  type: text\n")
    with pytest.raises(InputError, match="line 4: the schema is broken at type"):
        Schema(tmp_path / "tool.yaml")


@pytest.mark.parametrize(
    ("schema", "codes"),
    [
        (True, []),
        ({}, []),
        ({"$schema": DRAFT_7}, []),
        ({"title": "Any", "properties": {"a": {"title": "A"}, "b": {"$ref": "#"}}, "required": []}, []),
        ({"format": "phone"}, ["unknown_format"]),
        ({"items": {"type": "string", "format": "phone"}}, ["unknown_format"]),
        ({"pattern": "(?i)yes"}, []),
        ({"format": "date"}, []),
        ({"additionalProperties": False}, []),
        ({"properties": {"format": {"const": {"format": "phone"}}}}, []),
        ({"$schema": "http://json-schema.org/draft-03/schema#", "properties": {"a": {"required": True}}}, []),
    ],
)
def test_notes(schema, codes):
    assert note_codes(schema) == codes


def test_formats_that_are_off_get_no_note():
    assert note_codes({"format": "date", "items": {"format": "phone"}}, check_formats=False) == []


@pytest.mark.parametrize(
    "schema",
    [
        {"name": "string", "age": "integer"},
        {"age": {"type": "integer"}},
        {"title": "string", "description": "string"},
        {"name": "string", "format": "pdf"},
        {"$defs": {"count": COUNT}},
        {"type": "object", "age": {"type": "integer"}},
        {"name": "f", "parameters": {"age": "integer"}},
    ],
)
def test_keys_that_are_no_rules_are_refused(schema):
    with pytest.raises(InputError, match='Put fields under "properties"'):
        Schema(schema)


@pytest.mark.parametrize("draft", [{}, {"$schema": DRAFT_7}])
@pytest.mark.parametrize(
    "rule", [{"type": "string"}, {"enum": ["a"]}, {"$ref": "#/definitions/text"}, {"allOf": [{"type": "string"}]}]
)
@pytest.mark.parametrize("nullable", [True, False])
def test_nullable_allows_null_and_nothing_more(draft, rule, nullable):
    schema = {**draft, "items": {**rule, "nullable": nullable}, "definitions": {"text": {"type": "string"}}}
    assert passes(schema, [None], ["a"], [1]) == [nullable, True, False]


def test_a_nullable_field_is_still_required():
    schema = {"properties": {"a": {"type": "string", "nullable": True}}, "required": ["a"]}
    assert passes(schema, {"a": None}, {}) == [True, False]


def test_every_file_is_known_before_any_row(tmp_path):
    (tmp_path / "parts").mkdir()
    files = {
        "main.json": {"properties": {"a": {"$ref": "parts/a.json"}, "b": {"$ref": "parts/a.json#/items"}}},
        "parts/a.json": {"items": {"$ref": "b.json"}},
        "parts/b.json": COUNT,
    }
    for name, schema in files.items():
        (tmp_path / name).write_text(json.dumps(schema))
    assert Schema(tmp_path / "main.json").files == [str(tmp_path / name) for name in files]
    assert Schema(COUNT).files == []


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\d{3}$", "123", "123\n"),
        (r"^\d{3}$", "123", "１２３"),
        (r"^\p{L}+$", "Åse", "C3"),
        (r"^\p{L}\-\_[\w-.]+$", "é-_a-.", "p{L}-_a"),
        (r"^\\d-$", "\\d-", "1-"),
        (r"^.$", "\U0001f600", "ab"),
        (r"^.$", "\ud83d", ""),
        (r"\A(?P<word>yes)\Z", "yes", "AyesZ"),
    ],
    ids=range(8),
)
def test_patterns_in_every_keyword(pattern, good, bad):
    assert passes({"pattern": pattern}, good, bad) == [True, False]
    by_key = {"patternProperties": {pattern: {"type": "integer"}}}
    objects = {good: 1}, {good: "x"}, {bad: "x"}
    assert passes(by_key, *objects) == [True, False, True]
    assert passes({**by_key, "additionalProperties": False}, *objects) == [True, False, False]
    closed = {"anyOf": [{"$ref": "#/$defs/keys"}], "$defs": {"keys": by_key}, "unevaluatedProperties": False}
    assert passes(closed, *objects) == [True, False, False]


def test_only_subschemas_that_apply_evaluate_a_key():
    schema = {
        "if": {"required": ["a"], "properties": {"a": True}},
        "then": {"properties": {"b": True}},
        "else": {"properties": {"c": True}},
        "dependentSchemas": {"b": {"properties": {"d": True}}},
        "unevaluatedProperties": False,
    }
    assert passes(schema, *map(dict.fromkeys, ("abd", "c", "ac", "ad", "b"))) == [True, True, False, False, False]


def test_patterns_under_another_schema_keyword(tmp_path):
    digit = {"$schema": DRAFT_7, "items": [{"pattern": r"^\d$"}]}
    (tmp_path / "digit.json").write_text(json.dumps(digit))
    (tmp_path / "main.json").write_text('{"$ref": "digit.json"}')
    for schema in (tmp_path / "main.json", {"$schema": DRAFT_7, "allOf": [digit]}):
        assert passes(schema, ["1"], ["1\n"]) == [True, False]


def test_a_broken_key_pattern_is_refused_in_an_old_draft():
    with pytest.raises(InputError, match="is broken"):
        Schema({"$schema": "http://json-schema.org/draft-04/schema#", "items": {"patternProperties": {"(": {}}}})


@pytest.mark.parametrize("step", ["nan", "inf"])
def test_a_step_is_finite(step):
    with pytest.raises(InputError, match=f"multipleOf is {step}"):
        Schema({"multipleOf": float(step)})


def test_email():
    good = ["a.b+c@example.org", "o'x@localhost", '"a b"@example.org', "a@[192.0.2.1]", "a@[IPv6:2001:db8::1]"]
    bad = ["mail @ me", "a@", "@b.org", "a..b@c.org", "a@b..org", "a@-b.org", "a@b.org\n", "A <a@b.org>", "a@[1.2]"]
    for name in ("email", "idn-email"):
        assert all(passes({"format": name}, *good, 5))
        assert not any(passes({"format": name}, *bad))
    assert [passes({"format": name}, "å@ø.example") for name in ("email", "idn-email")] == [[False], [True]]


def tree(keyword, reference):
    return {keyword: [{"properties": {"of": reference, "op": {"const": op}}, "type": "object"} for op in "abcd"]}


def nested(depth, leaf):
    for _ in range(depth):
        leaf = {"of": leaf, "op": "d"}
    return leaf


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
def test_branching_recursion_at_depth(keyword):
    outputs = [nested(195, {"op": "a"}), nested(195, {"op": "z"})]
    assert passes(tree(keyword, {"$ref": "#"}), *outputs) == [True, False]
    assert schema_compliance(map(json.dumps, outputs), tree(keyword, {"$ref": "#"})).count == 1


def test_a_violation_keeps_its_path_through_references():
    schema = Schema({"properties": {"kids": {"items": {"$ref": "#"}}, "n": {"type": "integer"}}})
    value = {"n": "x", "kids": [{"n": "x"}, {"kids": [{"n": "x"}]}]}
    assert schema.violations(value) == tuple((path, "type: integer") for path in ("kids.*.kids.*.n", "kids.*.n", "n"))


def test_dynamic_recursion_is_bounded_and_names_the_row():
    schema = {"$dynamicAnchor": "node", **tree("anyOf", {"$dynamicRef": "#node"})}
    with pytest.raises(InputError, match="row 2: the schema checks one part of this answer more than 1,000 times"):
        structured([{"pred": nested(depth, {})} for depth in (2, 7)], schema=schema)


def test_a_circle_that_only_some_answers_reach():
    loop = {"$ref": "#/properties/a"}
    with pytest.raises(InputError, match="never ends"):
        Schema({"properties": {"a": loop}}).violations({"a": 1})


def test_yaml_tags_and_bases(tmp_path):
    path = tmp_path / "values.yaml"
    path.write_text("[!!str 1, !!str null, !!int '7', !!float 2, 0x10, 0o17, '0x10', 010, 0xg, yes]")
    assert load_config_file(path).value == ["1", "null", 7, 2, 16, 15, "0x10", 10, "0xg", "yes"]
    path.write_text("a: 1\nb: !!int many")
    with pytest.raises(InputError, match='line 2: "many" is no !!int'):
        load_config_file(path)


def test_a_file_may_wrap_its_schema_twice(tmp_path):
    path = tmp_path / "tool.json"
    path.write_text('{"type": "function", "function": {"name": "x", "parameters": {"required": ["n"]}}}')
    assert Schema(path).violations({})
    assert not Schema(path).violations({"n": 1})


@pytest.mark.parametrize("text", ['{"type": "object",\n/* strict */ "maxProperties": 0}', '{"enum":\n[2, // rare\n1]}'])
def test_a_comment_is_no_part_of_a_key_or_value(tmp_path, text):
    (path := tmp_path / "schema.json").write_text(text)
    with pytest.raises(InputError, match="line 2: JSON has no comments"):
        structured([{"pred": {"a": 1}}], schema=path)


@pytest.mark.parametrize("dialect", [DRAFT_7, "https://json-schema.org/draft/2020-12/schema"])
def test_plain_subschemas_are_judged_as_jsonschema_does(dialect):
    values = [None, True, 1, 1.0, 1.5, "1", [], {}]
    values += [*([value] for value in values), *({"n": value} for value in values), [1, "1"]]
    values += [[[1, "1"]], [[1]], [{"n": "1"}], [{"n": 1}], {"n": {"n": "1"}}]
    nested = [{"properties": {"n": {"type": "integer"}}}, {"items": {"type": "integer"}}]
    for name in ("null", "boolean", "integer", "number", "string", "array", "object"):
        for further in ({}, {"title": "N"}, {"enum": [1]}, {"minimum": 1.2}, {"required": ["n"]}, {"not": {}}, *nested):
            inner = {"type": name} | further
            schema = {"$schema": dialect, "properties": {"n": inner}, "items": inner}
            assert passes(schema, *values) == [*map(validator_for(schema)(schema).is_valid, values)]
