"""The formats of a report, and the schema of its JSON."""

import json
from importlib.resources import files

from jsonschema import Draft202012Validator

VALIDATOR = Draft202012Validator(json.loads(files("evalstats").joinpath("report.schema.json").read_text()))
FORMATS = ("table", "markdown", "csv", "junit", "html", "json")
