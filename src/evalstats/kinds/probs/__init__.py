"""Scores or probabilities against each item's true class: the options, and what a report says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from evalstats.base import limits
from evalstats.base.errors import InputError
from evalstats.base.numbers import Inequality, inequality_in, number_of
from evalstats.base.wording import counted, percent, quoted
from evalstats.kinds.contract.kind import Detected, Kind, finder_for
from evalstats.layout.blocks import Block, Cell, Chart, Header, Medium, TableBlock, Text
from evalstats.layout.numbers import UNDEFINED
from evalstats.layout.tables import first_few, metric_table, shown
from evalstats.layout.words import Words
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.options import COMMA_LIST, NUMBER, WHOLE_NUMBER, column, flag, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import System

# The rates that can be a target, and the way in which each must be bounded.
_TARGETS = {"recall": ">", "precision": ">", "fpr": "<"}
Points = list[tuple[float, float]]

# A chart has this many colours.
_MOST_CURVES = 6
_DIAGONAL = ((0.0, 0.0), (1.0, 1.0))
_SOURCES = {
    "given": "At the threshold {}",
    "target": "At the threshold {}, chosen for {}",
    "even_odds": "At a threshold of {}",
    "best_split": "At {}, the threshold that best splits these rows",
}


@dataclass(frozen=True, kw_only=True)
class Probs(ReplyOptions, Kind):
    """Score probabilities, or any scores that rank items, against gold of two classes or of several.

    With `pred`, the score is the confidence in that answer, and the classes are right and wrong.
    `as_` is the command's --as.

    >>> from evalstats import probs
    >>> rows = [{"gold": gold, "prob": prob} for gold, prob in [(0, 0.1), (0, 0.4), (1, 0.35), (1, 0.8)]]
    >>> probs(rows).metrics["auroc"].point_estimate
    0.75
    """

    examples = (
        "guardrail.csv --positive unsafe --target 'recall>=0.95'",
        "answers.jsonl --pred answer --prob confidence",
    )

    keeps_percent: ClassVar[bool] = True

    gold: str | None = column("The item's class; with --pred, the right answer.")
    prob: str | None = column(
        "A score that is higher for the positive class; or a list or an object with each class's."
    )
    logits: bool = flag("The scores are logits: a softmax makes them add up to 1, and a single one is log odds.")
    as_: str | None = option(
        "Where the numbers leave it open: each is a probability, or a score that only ranks the items.",
        "WHAT",
        one_of("probability", "score"),
    )
    labels: tuple[str, ...] | None = option(
        "The classes of a list, in order; otherwise 0, 1 and so on.", "A,B,C", COMMA_LIST
    )
    pred: str | None = column("The model's answer, when the score is its confidence in that answer.")
    positive: str | None = option("The class that high scores stand for; by default 1, true, yes or pass.", "LABEL")
    threshold: float | None = option("Flag scores of this or more, and report precision, recall and more.", "X", NUMBER)
    target: str | None = option(
        "Choose the threshold that meets a bound on recall, precision or fpr, such as 'recall>=0.95'.", "BOUND"
    )
    bins: int = option("How many bins of equal width the calibration error has.", "N", WHOLE_NUMBER, 10)

    def __post_init__(self) -> None:
        if self.threshold is not None and self.target is not None:
            raise InputError("--threshold and --target both set the threshold", "Give one of them.")
        if self.threshold is not None and number_of(str(self.threshold)) is None:
            raise InputError(f"--threshold {self.threshold} is not a finite number", "Write it as --threshold 0.5.")
        if self.pred is not None and self.positive is not None:
            raise InputError("with --pred, the positive class is a right answer", "Leave out --positive or --pred.")
        if self.bins not in range(1, limits.BINS + 1):
            raise InputError(f"--bins is {self.bins}", f"Give a whole number from 1 to the limit of {limits.BINS:,}.")
        if self.logits and self.pred is not None:
            raise InputError("with --pred, --logits could mean log odds or a log-probability", "Give a probability.")
        if self.logits and self.as_ == "score":
            raise InputError("--logits makes probabilities of the scores", "Leave out --logits or --as score.")
        self.parsed_target()

    def parsed_target(self) -> Inequality | None:
        if self.target is None:
            return None
        found = inequality_in(str(self.target))
        if not found or _TARGETS.get(found.name) != found.operator[0] or not 0 <= found.threshold <= 1:
            remedy = "Write it in quotes as 'recall>=0.95', 'precision>=0.9' or 'fpr<=1%'."
            raise InputError(f"--target {self.target} is no bound that a threshold can be chosen for", remedy)
        return found

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        return () if self.pred is None or self.says_where_the_answer_is else finder_for(gold)


class ProbsWords(Words):
    def remarks(self, report: Report, system: System) -> list[str]:
        if "classes" in report.settings:
            return []
        classes, cut, remarks = system.details["classes"], system.details["threshold"], []
        positive, negative = _nouns(report)
        if report.headline[0] == "auroc":
            remarks.append(f"That is how often {positive}s outscore {negative}s; guessing gets 0.5.")
        where = _SOURCES[cut["source"]].format(_number(cut["value"]), report.settings.get("target"))
        hits = f"{cut['true_positives']:,} of {counted(classes['positive'], positive)}"
        alarms = f"{cut['false_positives']:,} of {counted(classes['negative'], negative)}"
        return [*remarks, f"{where}, it {'keeps' if _is_confidence(report) else 'flags'} {hits} and {alarms}."]

    def blocks(self, report: Report, system: System, medium: Medium) -> list[Block]:
        results, table = system.metrics, metric_table(report, system)
        caption = table.caption
        if "ece" not in results:
            caption += " Only probabilities, from 0 to 1, have brier, log_loss and ece."
        elif results["ece"].ci_lower == 0 and results["ece"].point_estimate:
            caption += f" The ece of {shown(report, results, 'ece').estimate()} may be noise alone."
        if "pred" in report.settings["columns"] and "log_loss" in results:
            caption += " log_loss and brier are of right against wrong, and not over all classes."
        blocks: list[Block] = [replace(table, caption=caption.strip())]
        blocks += self.pictures(report) if medium.is_page else []
        blocks += [_threshold_table(report, system)] if "thresholds" in system.details else []
        if "bins" in system.details and (medium.has_every_table or results["ece"].ci_lower or "ece" in report.headline):
            blocks.append(_bin_table(report, system, medium))
        return blocks

    def pictures(self, report: Report) -> list[Block]:
        if "classes" in report.settings:
            return [_reliability(report, report.systems[:_MOST_CURVES])]
        systems = [system for system in report.systems if "curves" in system.details]
        which = ""
        if len(systems) > _MOST_CURVES:
            which = f" These are the {_MOST_CURVES} systems with the highest auroc."
            systems = sorted(systems, key=lambda system: -(system.metrics["auroc"].point_estimate or 0))[:_MOST_CURVES]
        if not systems:
            return []
        charts = [_roc(systems), _precision_recall(systems)]
        charts += [_reliability(report, systems)] if "bins" in systems[0].details else []
        return [replace(chart, caption=chart.caption + which) for chart in charts]


def _is_confidence(report: Report) -> bool:
    return "pred" in report.settings["columns"] or "classes" in report.settings


def _nouns(report: Report) -> tuple[str, str]:
    if _is_confidence(report):
        return "right answer", "wrong answer"
    if "positive" in report.settings:
        return f"{quoted(report.settings['positive'])} row", "other row"
    return "positive", "negative"


def _number(value: float) -> str:
    """In full, since it is meant to be given to --threshold."""
    return repr(value).removesuffix(".0")


def rates_of(hits: float, alarms: float, positives: float, negatives: float) -> dict[str, float | None]:
    shares = {"precision": (hits, hits + alarms), "recall": (hits, positives), "fpr": (alarms, negatives)}
    return {name: count / out_of if out_of else None for name, (count, out_of) in shares.items()}


def _rates(system: System, cut: dict[str, Any]) -> dict[str, Any]:
    """Those with weights, where there are any."""
    classes = system.details["classes"]
    counts = cut["true_positives"], cut["false_positives"], classes["positive"], classes["negative"]
    return cut.get("rates") or rates_of(*counts)


def _share_positive(of_bin: dict[str, Any]) -> float:
    return float(of_bin.get("share_positive", of_bin["positives"] / of_bin["rows"]))


def _threshold_table(report: Report, system: System) -> TableBlock:
    def cells(cut: dict[str, Any]) -> list[Cell]:
        hits, alarms = cut["true_positives"], cut["false_positives"]
        is_in_use = cut["value"] == system.details["threshold"]["value"]
        rates = (UNDEFINED if rate is None else percent(rate) for rate in _rates(system, cut).values())
        texts = [_number(cut["value"]), f"{hits + alarms:,}", *rates, "*" if is_in_use else ""]
        return [Text(text, "strong" if is_in_use else "plain") for text in texts]

    taken = "kept" if _is_confidence(report) else "flagged"
    titles = ("threshold", f"rows {taken}", "precision", "recall", "fpr")
    columns = [*(Header(title, True) for title in titles), Header("")]
    positive, negative = _nouns(report)
    caption = (
        f"A row is {taken} when it scores the threshold or more. Recall is the share of {positive}s that are {taken}, "
        f"and fpr that of {negative}s. * marks the threshold that --mistakes uses."
    )
    if "recall" not in system.metrics:
        caption += " --threshold X or --target 'recall>=0.95' gives rates with intervals."
    return TableBlock("Thresholds", columns, [cells(cut) for cut in system.details["thresholds"]], caption)


def _bin_table(report: Report, system: System, medium: Medium) -> TableBlock:
    by_size = sorted(system.details["bins"], key=lambda band: -band["rows"])
    fullest, caption = first_few(by_size, medium, "fullest", "bins")
    rows = []
    for band in sorted(fullest, key=lambda band: band["low"]):
        shares = map(percent, (band["mean_probability"], _share_positive(band)))
        rows.append([f"{band['low']:.3g} to {band['high']:.3g}", f"{band['rows']:,}", *shares])
    said, found = _calibration_titles(report)
    columns = [Header("bin"), *(Header(title, True) for title in ("rows", said, found))]
    caption = f"The scores can be taken at face value where the last two columns agree. {caption}"
    return TableBlock("Calibration", columns, rows, caption.strip())


def _calibration_titles(report: Report) -> tuple[str, str]:
    return ("mean confidence", "share right") if _is_confidence(report) else ("mean probability", "share positive")


def _axis(title: str) -> Header:
    return Header(title, axis=("0", "1"))


def _threshold_dots(systems: Sequence[System], is_roc: bool) -> list[tuple[float, float, float]]:
    """Where the threshold in use lies on a single system's curve."""
    rates = _rates(systems[0], systems[0].details["threshold"])
    if len(systems) > 1 or rates["precision"] is None:
        return []
    return [(rates["fpr"], rates["recall"], 0.3) if is_roc else (rates["recall"], rates["precision"], 0.3)]


def _roc(systems: Sequence[System]) -> Chart:
    curves = [(system.name, [(x, y) for x, y in system.details["curves"]["roc"]]) for system in systems]
    dots, caption = _threshold_dots(systems, is_roc=True), "Top left is best. The dotted line is guessing."
    caption += f" The dot is the threshold {_number(systems[0].details['threshold']['value'])}." if dots else ""
    return Chart("ROC curve", _axis("false positive rate"), _axis("recall"), curves, dots, _DIAGONAL, caption)


def _steps(points: Sequence[Sequence[float]]) -> Points:
    """A straight line between two thresholds would promise a precision that none gives."""
    starts = [0.0, *(recall for recall, _ in points)]
    return [(x, precision) for start, (end, precision) in zip(starts, points, strict=False) for x in (start, end)]


def _precision_recall(systems: Sequence[System]) -> Chart:
    curves = [(system.name, _steps(system.details["curves"]["precision_recall"])) for system in systems]
    # With every row flagged, precision is the share of positives. With --pred each system has its own.
    guesses = {points[-1][1] for _, points in curves}
    reference = [(x, guess) for guess in guesses for x in (0.0, 1.0)] if len(guesses) == 1 else []
    caption = "Top right is best." + (" The dotted line is guessing." if reference else "")
    dots = _threshold_dots(systems, is_roc=False)
    return Chart("Precision and recall", _axis("recall"), _axis("precision"), curves, dots, reference, caption)


def _reliability(report: Report, systems: Sequence[System]) -> Chart:
    def points(system: System) -> Points:
        return [(band["mean_probability"], _share_positive(band)) for band in system.details["bins"]]

    dots, caption = [], "The dotted line is perfect calibration; below it, the probabilities are too high."
    if len(systems) == 1:
        sizes = [band["rows"] for band in systems[0].details["bins"]]
        dots = [(x, y, size / max(sizes)) for (x, y), size in zip(points(systems[0]), sizes, strict=True)]
        caption += " A larger dot has more rows."
    x, y = map(_axis, _calibration_titles(report))
    return Chart("Reliability", x, y, [(system.name, points(system)) for system in systems], dots, _DIAGONAL, caption)


WORDS = ProbsWords(
    {"accuracy": "have the true class on top"},
    item_score="the share on the right side of the threshold",
    item_score_unit="share",
)
