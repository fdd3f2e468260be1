"""The classification metrics of Python sequences, whose labels are taken as they are."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from evalstats.api.sequences import as_list, check_lengths, estimates
from evalstats.base import limits
from evalstats.base.arrays import Ints
from evalstats.base.cells import is_missing, plain
from evalstats.base.errors import InputError
from evalstats.kinds.classify.labels import matrix_with_limits
from evalstats.kinds.classify.scoring import LabelCard
from evalstats.model.results import ConfusionMatrixResult, MetricResult
from evalstats.stats.core.settings import Settings
from evalstats.stats.metrics.confusion import NO_LABEL

_WIDEST_INTEGER_RANGE = 2048
_SUMMARY = ("accuracy", "precision_macro", "recall_macro", "f1_macro", "f1_micro", "f1_weighted", "mcc")


def classification_metrics(
    y_pred: Iterable[Any],
    y_true: Iterable[Any],
    labels: Iterable[Any] | None = None,
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> dict[str, MetricResult]:
    """Accuracy, macro precision and recall, macro, micro and weighted F1, and MCC, each with its interval.

    Predictions come first, unlike in scikit-learn, so pass both by keyword. `labels=None` means every
    label on either side. A prediction outside `labels`, or one that is None or NaN, is wrong.

    >>> metrics = classification_metrics(y_pred=["a", "b", "b", "b"], y_true=["a", "a", "b", "b"], seed=0)
    >>> metrics["accuracy"].point_estimate, round(metrics["f1_macro"].point_estimate, 3)
    (0.75, 0.733)
    """
    settings = Settings(n_resamples, confidence_level, seed, method)
    _, scored, counts = _scored_as_they_are(y_pred, y_true, labels)
    results = estimates(scored, counts, settings, lambda metric: metric.name in _SUMMARY)
    return {name: results[name] for name in _SUMMARY}


def per_class_metrics(
    y_pred: Iterable[Any],
    y_true: Iterable[Any],
    labels: Iterable[Any] | None = None,
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> dict[Any, dict[str, MetricResult]]:
    """Each label's `precision`, `recall` and `f1`; 0/0 is 0.

    >>> per_class_metrics(y_pred=["a", "b", "b"], y_true=["a", "a", "b"])["a"]["recall"].point_estimate
    0.5
    """
    settings = Settings(n_resamples, confidence_level, seed, method)
    ordered, scored, counts = _scored_as_they_are(y_pred, y_true, labels)
    results = estimates(scored, counts, settings, lambda metric: metric.is_detail)
    stems = ("precision", "recall", "f1")
    return {
        label: {stem: results[f"{stem}[{name}]"] for stem in stems}
        for label, name in zip(ordered, scored.names, strict=True)
    }


def confusion_matrix_with_ci(
    y_pred: Iterable[Any],
    y_true: Iterable[Any],
    labels: Iterable[Any] | None = None,
    n_resamples: int = 10_000,
    confidence_level: float = 0.95,
    seed: int | None = None,
    method: str = "auto",
) -> ConfusionMatrixResult:
    """The confusion matrix, a row per gold label, with limits for each count.

    Labels stand in the order given, or else commonest in gold first.

    >>> confusion_matrix_with_ci(y_pred=["a", "b", "b"], y_true=["a", "a", "b"], labels=["a", "b"]).matrix
    [[1, 1], [0, 1]]
    """
    settings = Settings(n_resamples, confidence_level, seed, method)
    ordered, scored, counts = _scored_as_they_are(y_pred, y_true, labels)
    return matrix_with_limits(ordered, scored.gold, scored.predicted, counts, settings)


def _scored_as_they_are(
    y_pred: Iterable[Any], y_true: Iterable[Any], labels: Iterable[Any] | None
) -> tuple[list[Any], LabelCard, Ints]:
    """The label policy of these functions, which is scikit-learn's: any value on either side is a label, unchanged.

    Returns the labels, the distinct pairs scored as `classify` scores them, and how often each occurs.
    """
    pairs = _count_pairs(y_pred, y_true)
    support: Counter[Any] = Counter()
    for (gold, predicted), count in pairs.items():
        if _is_absent(gold):
            raise InputError("y_true holds None or NaN", "Leave out the items that have no gold.")
        support[gold] += count
        if not _is_absent(predicted):
            support[predicted] += 0
    if labels is None:
        ordered = sorted(support, key=lambda label: (-support[label], str(label), repr(label)))
    else:
        ordered = as_list(labels, "labels")
    if not all(isinstance(label, Hashable) for label in ordered):
        raise InputError("labels holds a list, an array or a dict", "Give single labels.")
    index = {label: position for position, label in enumerate(ordered)}
    if len(index) < len(ordered):
        raise InputError("labels names a label twice", "List each once.")
    if strays := [label for label, count in support.items() if count and label not in index]:
        raise InputError(f"the gold label {strays[0]!r} is not in labels", "Add it.")
    if len(+support) > limits.GOLD_LABELS:
        raise InputError(f"there are more than {limits.GOLD_LABELS:,} gold labels, which is the limit")
    gold_index = np.array([index[gold] for gold, _ in pairs])
    predicted_index = np.array([index.get(predicted, NO_LABEL) for _, predicted in pairs])
    shown = [label.item() if isinstance(label, np.generic) else label for label in ordered]
    # 1 and "1" are two labels, so their places stand in for their names.
    names, answers = list(map(str, range(len(ordered)))), [str(predicted) for _, predicted in pairs]
    return shown, LabelCard(names, gold_index, predicted_index, answers), np.array(list(pairs.values()))


def _is_absent(label: Any) -> bool:
    return not isinstance(label, str) and is_missing(plain(label))


def _count_pairs(y_pred: Iterable[Any], y_true: Iterable[Any]) -> dict[tuple[Hashable, Hashable], int]:
    gold, predicted = _integers(y_true), _integers(y_pred)
    if gold is not None and predicted is not None:
        check_lengths(y_pred=len(predicted), y_true=len(gold))
        low = min(int(gold.min()), int(predicted.min()))
        span = max(int(gold.max()), int(predicted.max())) - low + 1
        if span <= _WIDEST_INTEGER_RANGE and abs(low) < 2**31:
            counts = np.bincount(
                gold.astype(np.int64, copy=False) * span + (predicted.astype(np.int64) - low * (span + 1))
            )
            return {(low + at // span, low + at % span): int(counts[at]) for at in np.flatnonzero(counts).tolist()}
    golds, predictions = as_list(y_true, "y_true"), as_list(y_pred, "y_pred")
    check_lengths(y_pred=len(predictions), y_true=len(golds))
    try:
        return Counter(zip(golds, predictions, strict=True))
    except TypeError:
        raise InputError("a label is a list, an array or a dict", "Give one label for each item.") from None


def _integers(values: Any) -> Ints | None:
    """The values as an array, when they already are one of integers, which can be counted without a loop."""
    if getattr(getattr(values, "dtype", None), "kind", None) not in ("i", "u"):
        return None
    array = np.asarray(values)
    return array if array.ndim == 1 and array.size and array.dtype.kind in "iu" else None
