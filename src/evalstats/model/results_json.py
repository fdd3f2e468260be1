"""Results as the JSON report holds them, in both directions."""

import copy
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import msgspec

from evalstats.base.errors import FileLine
from evalstats.model.metric import Metric
from evalstats.model.results import (
    Comparison,
    Confusion,
    ConfusionCell,
    ConfusionMatrixResult,
    GateResult,
    MetricResult,
    System,
)

_DEFAULT_METRIC = vars(Metric(""))
_ALWAYS_DEFINED = ("meaning", "unit", "bounds", "direction")


def _fields_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _without_nulls(found: Mapping[str, Any], *optional: str) -> dict[str, Any]:
    return {key: value for key, value in found.items() if value is not None or key not in optional}


def gate_json(gate: GateResult) -> dict[str, Any]:
    return _without_nulls(_fields_of(gate), "remark", "accepted")


def metric_json(metric: Metric) -> dict[str, Any]:
    found = _fields_of(metric) | {"bounds": metric.bounds and list(map(float, metric.bounds))}
    del found["name"]
    return {key: value for key, value in found.items() if key in _ALWAYS_DEFINED or value != _DEFAULT_METRIC[key]}


def _results_json(results: Mapping[str, MetricResult]) -> dict[str, Any]:
    optional = ("effective_n", "p_unadjusted", "changed")
    return {"metrics": {name: _without_nulls(_fields_of(result), *optional) for name, result in results.items()}}


def _slices_json(holder: System | Comparison) -> dict[str, Any]:
    """`slices` has those of the last column, and `slices_by` stands only where there are several."""
    by_column = {
        column: {value: _results_json(results) for value, results in slices.items()}
        for column, slices in holder.slices_by.items()
    }
    found = {"slices": copy.deepcopy([*by_column.values()][-1])} if by_column else {}
    return found | ({"slices_by": by_column} if len(by_column) > 1 else {})


def _slices_in(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    by_column = stored.get("slices_by") or ({settings["columns"]["by"]: stored["slices"]} if "slices" in stored else {})
    return {
        column: {value: entry["metrics"] for value, entry in slices.items()} for column, slices in by_column.items()
    }


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    found = msgspec.to_builtins(replace(comparison, metrics={}, slices_by={}), enc_hook=float)
    found |= _results_json(comparison.metrics)
    del found["slices_by"]
    return _without_nulls(found, "flaky", "broke_since_reference") | _slices_json(comparison)


def comparison_from(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> Comparison:
    return msgspec.convert({**stored, "slices_by": _slices_in(stored, settings)}, Comparison)


def system_json(system: System) -> dict[str, Any]:
    """`rank` is that of the first headline metric, and `ranks` stands only where there are several."""
    ranks = {name: list(rank) for name, rank in (system.ranks or {}).items()}
    details = system.details | ({"averaged_over": system.averaged_over} if system.averaged_over else {})
    optional = {
        "confusion": system.confusion and _confusion_json(system.confusion),
        "details": copy.deepcopy(details) or None,
        "rank": copy.copy(next(iter(ranks.values()), None)),
        "ranks": ranks if len(ranks) > 1 else None,
        "beaten_by": copy.copy(system.beaten_by),
    }
    found = {"name": system.name, "rows": _fields_of(system.rows), **_results_json(system.metrics)}
    return found | _without_nulls(optional, *optional) | _slices_json(system)


def places_json(system: System) -> dict[str, Any]:
    """Where its rows stand. The JSON keeps this apart from the numbers, which the rows' order doesn't change."""
    mistakes = []
    for cell in system.confusion.cells if system.confusion else ():
        files = [line.file for line in cell.lines if isinstance(line, FileLine)] or None
        if lines := list(map(int, cell.lines)):
            mistakes.append(
                _without_nulls({"gold": cell.gold, "pred": cell.pred, "lines": lines, "files": files}, "files")
            )
    return {"source": system.source, "unit": system.line_unit, "mistakes": mistakes}


def system_from(stored: Mapping[str, Any], places: Mapping[str, Any], report: Mapping[str, Any]) -> System:
    details = dict(stored.get("details", {}))
    reshaped = {
        "confusion": None,
        "averaged_over": details.pop("averaged_over", 0),
        "details": details,
        "slices_by": _slices_in(stored, report["settings"]),
        "ranks": stored.get("ranks") or ({report["headline"][0]: stored["rank"]} if "rank" in stored else None),
        "source": places.get("source", ""),
        "line_unit": places.get("unit", "line"),
    }
    system = msgspec.convert({**stored, **reshaped}, System)
    return replace(system, confusion=_confusion_from(stored["confusion"], places)) if "confusion" in stored else system


def _confusion_json(confusion: Confusion) -> dict[str, Any]:
    grid = msgspec.to_builtins(confusion.grid) if confusion.grid else dict.fromkeys(("matrix", "ci_lower", "ci_upper"))
    cells = [cell for cell in confusion.cells if cell.pred is not None]
    return {
        "labels": list(confusion.labels),
        **grid,
        "unmatched": list(confusion.unmatched),
        "cells": [{"gold": cell.gold, "pred": cell.pred, "count": cell.count} for cell in cells],
    }


def _confusion_from(stored: Mapping[str, Any], places: Mapping[str, Any]) -> Confusion:
    labels, unmatched = stored["labels"], stored["unmatched"]
    lines = {(found["gold"], found["pred"]): _lines_in(found) for found in places.get("mistakes", ())}
    counts = {(cell["gold"], cell["pred"]): cell["count"] for cell in stored["cells"]}
    counts |= {(gold, None): count for gold, count in zip(labels, unmatched, strict=True) if count}
    order = {label: place for place, label in enumerate([*labels, None])}
    keys = sorted(counts, key=lambda key: (order[key[0]], order[key[1]]))
    cells = [ConfusionCell(*key, counts[key], lines.get(key, ())) for key in keys]
    grid = msgspec.convert(stored, ConfusionMatrixResult) if stored["matrix"] else None
    return Confusion(labels, unmatched, cells, grid)


def _lines_in(stored: Mapping[str, Any]) -> list[int]:
    if "files" not in stored:
        return list(stored["lines"])
    return [FileLine.of(line, file) for line, file in zip(stored["lines"], stored["files"], strict=True)]
