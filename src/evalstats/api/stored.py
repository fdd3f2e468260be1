"""Stored JSON reports, opened again."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from typing import Any

import msgspec

from evalstats.base.errors import InputError, about_file
from evalstats.base.wording import clipped
from evalstats.inputs import json_document
from evalstats.inputs.source import Source
from evalstats.model.history import HistoryReport
from evalstats.model.metric import Metric, baseline_of
from evalstats.model.notes import Note
from evalstats.model.options import several
from evalstats.model.report import SCHEMA_VERSION, Report
from evalstats.model.results import Choice, GateResult, Leader, Review, Why
from evalstats.model.results_json import comparison_from, system_from
from evalstats.model.suite_report import AnyReport, SuiteReport
from evalstats.render.files import Destinations
from evalstats.render.formats import rendered

_AGAIN = "Give a file that -o FILE.json or --json wrote, or score the input again."


def show(report: str | os.PathLike[str], *, output: Any = None) -> AnyReport:
    """Open a stored JSON report, and write it to each `output` in the format that its extension names.

    >>> show("fixtures/report.json").metrics["accuracy"].count
    16
    """
    destinations, source = Destinations(several(output), None, [report]), Source(report)
    try:
        document = json_document.parse(json_document.read_whole(source, lambda _: None), source.name)
    except json_document.NotOneValueError as error:
        raise InputError(f"this is no stored report: {error.cause}", _AGAIN, file=error.file, line=error.line) from None
    with about_file(source.name):
        loaded = report_from(document)
    destinations.write(loaded)
    return loaded


def report_from(document: Any) -> AnyReport:
    if not isinstance(document, dict) or "schema_version" not in document:
        raise InputError("this is no stored report", _AGAIN)
    if document.get("brief") is True:
        raise InputError("this is what --brief printed, and no whole report", _AGAIN)
    version = document["schema_version"]
    if type(version) is int and version > SCHEMA_VERSION:
        cause = f"the report has format version {version}, and this evalstats reads up to {SCHEMA_VERSION}"
        raise InputError(cause, "Upgrade evalstats.")
    is_suite, is_history = (document.get("command") == command for command in ("run", "history"))
    if not is_history:
        _check_against_schema(document, is_suite)
    try:
        report = _history(document) if is_history else _suite(document) if is_suite else _report(document)
        # The schema can't say that the parts fit each other, and the page needs all of them.
        for form in ("html", "json"):
            rendered(report, form)
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        msgspec.ValidationError,
    ) as error:
        raise _damaged(f"its parts don't fit together ({clipped(repr(error))})") from None
    return report


def _damaged(how: str) -> InputError:
    return InputError(f"the report is damaged: {how}", _AGAIN)


def _check_against_schema(document: dict[str, Any], is_suite: bool) -> None:
    from jsonschema import Draft202012Validator

    schema = json.loads(files("evalstats").joinpath("report.schema.json").read_text(encoding="utf-8"))
    validator = Draft202012Validator(schema).evolve(schema=schema["$defs"]["suite"] if is_suite else schema)
    if error := next(validator.iter_errors(document), None):
        raise _damaged(f"at {error.json_path}, {clipped(error.message, 100)}")


def _history(stored: dict[str, Any]) -> HistoryReport:
    return replace(msgspec.convert(stored, HistoryReport), _stored=stored)


def _suite(stored: dict[str, Any]) -> SuiteReport:
    evals = {name: _report(own) for name, own in stored["evals"].items()}
    suite = SuiteReport(evals, stored.get("errors", {}), msgspec.convert(stored.get("notes", []), list[Note]), stored)
    if suite.passed != stored["passed"] or not (evals or suite.errors):
        raise ValueError("passed doesn't agree with the evals")
    return suite


def _report(stored: dict[str, Any]) -> Report:
    places = stored.get("places", [{}] * len(stored["systems"]))
    systems = [system_from(system, own, stored) for system, own in zip(stored["systems"], places, strict=True)]
    if "definitions" in stored:
        metrics = {name: _metric(name, found) for name, found in stored["definitions"].items()}
    else:
        metrics = {name: _undefined_metric(name, stored) for system in systems for name in system.metrics}
    comparisons = [comparison_from(found, stored["settings"]) for found in stored["comparisons"]]
    return Report(
        stored["command"],
        stored["settings"],
        stored["headline"],
        systems,
        comparisons,
        msgspec.convert(stored["gates"], list[GateResult]),
        msgspec.convert(stored["notes"], list[Note]),
        stored.get("plan"),
        why=msgspec.convert(stored.get("why"), Why | None),
        review=msgspec.convert(stored.get("review"), Review | None),
        leaders=msgspec.convert(stored.get("leaders", []), list[Leader]),
        choice=msgspec.convert(stored.get("choice"), Choice | None),
        _metrics=metrics,
        _stored=stored,
    )


def _metric(name: str, stored: Mapping[str, Any]) -> Metric:
    return msgspec.convert({**stored, "name": name}, Metric)


def _undefined_metric(name: str, stored: Mapping[str, Any]) -> Metric:
    """The first reports have no definitions. Their metrics are a closed set, so the names say enough."""
    settings, (stem, _, inside) = stored["settings"], name.removesuffix("]").partition("[")
    if stem.startswith("baseline_"):
        return baseline_of(stem.removeprefix("baseline_"))
    if stem in ("mcc", "kappa", "kappa_quadratic"):
        return Metric(name, unit="number", bounds=(-1.0, 1.0))
    if stem in ("human_pass_rate", "judge_pass_rate", "corrected_pass_rate"):
        return Metric(name, direction=0, is_reference=stem != "judge_pass_rate")
    if stored["command"] == "ordinal":
        is_detail = stem in ("share", "at_least")
        part = inside.rpartition(":")[0] if is_detail else inside
        if stem not in ("mean", "median"):
            return Metric(name, part=part, is_detail=is_detail)
        scale, unit = settings["rubric"][part]["scale"], "level" if stem == "median" else "number"
        return _metric(name, {"unit": unit, "bounds": [scale[0], scale[-1]], "part": part})
    direction = -1 if settings.get("lower_is_better") else 1
    if stem == "mean":
        return _metric(name, {"unit": "number", "bounds": settings.get("range"), "direction": direction})
    return Metric(name, direction=direction, is_detail=bool(inside))
