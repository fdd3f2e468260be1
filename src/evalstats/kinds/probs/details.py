"""What a report keeps of a ranking: a bounded number of thresholds, bins and points."""

from typing import Any

import numpy as np

from evalstats.base.arrays import Floats, Ints
from evalstats.stats.metrics.curve import Curve, curve_of

_POINTS = 200
_RECALLS = (0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)


def _flagged(curve: Curve, threshold: float) -> tuple[float, float]:
    """The positives and the negatives that score this much or more."""
    place = int(np.searchsorted(curve.scores, threshold))
    return float(curve.positives[place:].sum()), float(curve.negatives[place:].sum())


def at_threshold(curve: Curve, threshold: float) -> dict[str, Any]:
    hits, alarms = _flagged(curve, threshold)
    return {"value": threshold, "true_positives": round(hits), "false_positives": round(alarms)}


def thresholds(curve: Curve, in_use: float) -> list[dict[str, Any]]:
    """The highest that reach each of a few recalls, and the one in use; highest first."""
    places = {int(np.count_nonzero(curve.recall >= recall)) - 1 for recall in _RECALLS}
    places.discard(int(np.searchsorted(curve.scores, in_use)))
    return [at_threshold(curve, value) for value in sorted([in_use, *map(curve.threshold_at, places)])[::-1]]


def bins(curve: Curve, count: int) -> list[dict[str, Any]]:
    """Those that hold any rows."""
    return [
        {
            "low": place / count,
            "high": (place + 1) / count,
            "rows": round(rows),
            "positives": round(positives),
            "mean_probability": total / rows,
        }
        for place, (rows, positives, total) in enumerate(curve.binned(count).T.tolist())
        if rows
    ]


def curves(curve: Curve) -> dict[str, list[list[float]]]:
    """From the highest threshold down."""
    recall = curve.recall[::-1]
    return {
        "roc": [[0.0, 0.0], *_thinned(curve.fpr[::-1], recall)],
        "precision_recall": _thinned(recall, curve.precision[::-1]),
    }


def weighted_details(details: dict[str, Any], curve: Curve, bin_count: int) -> dict[str, Any]:
    """The curves with weights, and beside each count of rows the shares that it would otherwise give."""

    def with_rates(cut: dict[str, Any]) -> dict[str, Any]:
        hits, alarms = _flagged(curve, cut["value"])
        return cut | {"rates": rates_of(hits, alarms, curve.all_positives, curve.all_negatives)}

    found: dict[str, Any] = {"threshold": with_rates(details["threshold"])}
    if "curves" in details:
        found |= {"curves": curves(curve), "thresholds": [*map(with_rates, details["thresholds"])]}
    if "bins" in details:
        found["bins"] = weighted_bins(details["bins"], curve, bin_count)
    return found


def weighted_bins(counted: list[dict[str, Any]], curve: Curve, count: int) -> list[dict[str, Any]]:
    sums = [sums for sums in curve.binned(count).T.tolist() if sums[0]]
    return [
        own | {"mean_probability": total / weight, "share_positive": positives / weight}
        for own, (weight, positives, total) in zip(counted, sums, strict=True)
    ]


def curve_from(distinct: Floats, levels: Ints, weights: Floats | Ints) -> Curve:
    """From each record's level, and how much it weighs."""
    by_level = np.bincount(levels, weights).astype(float)
    occurring = np.flatnonzero(by_level)
    return curve_of(distinct, occurring, by_level[occurring])[0]


def rates_of(hits: float, alarms: float, positives: float, negatives: float) -> dict[str, float | None]:
    shares = {"precision": (hits, hits + alarms), "recall": (hits, positives), "fpr": (alarms, negatives)}
    return {name: count / out_of if out_of else None for name, (count, out_of) in shares.items()}


def _thinned(x: Floats, y: Floats) -> list[list[float]]:
    """Points at even steps along the curve, so that a steep stretch keeps its shape."""
    if len(x) > _POINTS:
        travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
        kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _POINTS)))
        x, y = x[kept], y[kept]
    points: list[list[float]] = np.column_stack([x, y]).round(4).tolist()
    return points
