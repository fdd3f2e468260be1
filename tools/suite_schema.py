"""Makes suite.schema.json, for editors, from the declared options."""

from evalstats.kinds import KINDS
from evalstats.model.options import NUMBER, WHOLE_NUMBER
from evalstats.suites.suite_file import VERSION, keys_of

_SCALAR = ["string", "number", "boolean"]


def json_schema():
    own = {kind: {key: _schema_of(option) for key, option in keys_of(kind).items()} for kind in KINDS}
    first, *others = own.values()
    shared = {key: schema for key, schema in first.items() if all(keys.get(key) == schema for keys in others)}
    kinds = {
        kind: {
            "properties": {key: schema for key, schema in keys.items() if key not in shared},
            # What these hold is said once, for an eval of any kind.
            "patternProperties": {f"^({'|'.join(shared)})$": True},
            "additionalProperties": False,
        }
        for kind, keys in own.items()
    }
    forms = {}
    for key, schema in (item for keys in own.values() for item in keys.items() if item[0] not in shared):
        forms[key] = [*(form for form in forms.get(key, []) if form != schema), schema]
    of_any_kind = {
        "type": "object",
        "properties": {key: {"$ref": f"#/$defs/{key}"} for key in shared} | {k: {"anyOf": v} for k, v in forms.items()},
        "additionalProperties": False,
    }
    by_kind = [
        {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": schema}
        for kind, schema in kinds.items()
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"evalstats suite, version {VERSION}",
        "type": "object",
        "required": ["evals"],
        "properties": {
            "$schema": {"type": "string"},
            "version": {"description": "The format's version.", "const": VERSION},
            "false-alarms": {
                "description": "The share of runs that luck may fail, by all no-regression gates together, as 5%.",
                "type": ["string", "number"],
            },
            "defaults": {"description": "For every eval whose kind has the key.", "$ref": "#/$defs/any-eval"},
            "evals": {
                "description": "Each eval by its name.",
                "type": "object",
                "minProperties": 1,
                "additionalProperties": {"$ref": "#/$defs/any-eval", "allOf": by_kind},
            },
        },
        "additionalProperties": False,
        "$defs": {"any-eval": of_any_kind, **shared},
    }


def _schema_of(option):
    form, about = option.form, {"description": option.help}
    if form.choices:
        return about | {"enum": [*form.choices, None]}
    if form.words > 1:
        return about | {"type": ["array", "null"], "minItems": form.words, "maxItems": form.words}
    types = {NUMBER.read: ["number"], WHOLE_NUMBER.read: ["integer"]}.get(form.read, _SCALAR)
    types = ["boolean"] if not form.words else ["string"] if form.is_path else types
    if not (form.is_repeatable or option.holds_several):
        return about | {"type": [*types, "null"]}
    holders = ["array", "object"] if form.takes_mapping else ["array"]
    return about | {"type": [*types, *holders, "null"], "items": {"type": types}}
