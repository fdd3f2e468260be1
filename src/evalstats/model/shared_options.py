"""The options that commands share, each declared once."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalstats.base.errors import InputError, suggestion
from evalstats.base.wording import listed
from evalstats.model.filters import FILTERS, Filter, Slicing
from evalstats.model.options import (
    COMMA_LIST,
    INPUT,
    NUMBER,
    OUTPUT,
    SEVERAL,
    TEXTS,
    WHOLE_NUMBER,
    Form,
    Option,
    Options,
    column,
    flag,
    one_of,
    option,
)

METHODS = ("auto", "strict", "bca", "percentile")
# Those that `sample` shares with the commands that score its sheet, so that both read the same rows.
OPTIONS_FOR_ROWS = ("id", "system", "where", "split", "cluster", "hide", "sheet", "rows")
_ROWS, _GROUPS, _GATES, _OUTPUT, _INTERVALS = "Rows", "Comparing and grouping", "Gates", "Output", "Intervals"
_SEED = Form(WHOLE_NUMBER.read, takes_none=True)
_OUTPUTS = Form(SEVERAL.read, is_repeatable=True, is_output=True)


def _sheets(value: Any, _: Option) -> tuple[Any, ...]:
    """A list of dicts, like a data frame, is one sheet."""
    is_several = isinstance(value, list | tuple) and not any(isinstance(item, Mapping) for item in value)
    return tuple(value) if is_several else (value,)


SHEETS = Form(_sheets, is_repeatable=True, is_input=True)


def split_option(help: str, panel: str | None = None) -> Any:
    return option(help, "HALF", one_of("dev", "test"), panel=panel)


def confidence_option() -> Any:
    return option("The confidence level; 0.95 by default.", "X", NUMBER, 0.95, _INTERVALS)


def _explore_option() -> Any:
    return option("Write the report with all its rows as one page, to filter and read.", "FILE", OUTPUT, panel=_OUTPUT)


def _attempt_counts(value: Any, declared: Option) -> tuple[int, ...]:
    texts = [text.strip() for text in COMMA_LIST.read(value, declared)]
    if not all(text.isascii() and text.isdigit() and len(text) < 7 and int(text) for text in texts):
        raise InputError(f"--k {','.join(texts)} is not a list of whole numbers from 1", "Write it as 1,2,4.")
    return tuple(sorted(set(map(int, texts))))


@dataclass(frozen=True, kw_only=True)
class SharedOptions(Options):
    """What shapes the numbers of every kind."""

    id: tuple[str, ...] = column("The item's key; repeat it for a key in several columns.", SEVERAL, _ROWS)
    no_id: bool = flag("Ignore ids and go by position.", _ROWS)
    item_input: str | None = column(
        "The text that the system was given, by which items are told apart; none goes by ids alone.", panel=_ROWS
    )
    gold_file: Any = option("Gold or human values are in this file, joined by id.", "FILE", INPUT, panel=_ROWS)
    review: tuple[Any, ...] = option(
        "Apply a sheet's gold, drops and grades, and count its tags; repeatable.", "SHEET", SHEETS, panel=_ROWS
    )
    split: str | None = split_option("Score half of the items: dev, to tune on, or test, for numbers only.", _ROWS)
    where: tuple[Filter, ...] = option(
        "Keep only these rows, as lang=es, 'tokens>3000' or 'text~refund'; repeatable.",
        "CONDITION",
        FILTERS,
        panel=_ROWS,
    )
    count: str | None = column("Each row stands for this many items, as after a GROUP BY.", panel=_ROWS)
    weight: str | None = column(
        "How much of the whole each row stands for, where rows were sampled unevenly.", panel=_ROWS
    )
    invalid: str = option(
        "What a missing or unmatched answer does: wrong (the default), skip or error.",
        "POLICY",
        one_of("wrong", "skip", "error"),
        "wrong",
        _ROWS,
    )
    no_detect: bool = flag("Apply no option that wasn't given, whatever gold or a log calls for.", _ROWS)
    hide: tuple[str, ...] = column(
        "Keep this column out of every output and of --why; repeatable, a path, or a pattern with *.", TEXTS, _ROWS
    )
    sheet: str | None = option("The workbook's sheet that holds the rows.", "NAME", panel=_ROWS)
    rows: str | None = option(
        "The list, or object keyed by id, that holds the rows in JSON; lists A,B are systems.", "PATH", panel=_ROWS
    )

    headline: str | None = option(
        "The metric that leads the report, its slices, a leaderboard and --fail-under.", "METRIC", panel=_GROUPS
    )
    system: str | None = column("Split one long file into systems, and compare them.", panel=_GROUPS)
    wide: tuple[str, ...] = column(
        "This column holds one system's answers; repeatable, or a pattern with *.", SEVERAL, _GROUPS
    )
    against: str | None = option("The old system, which the other is compared with.", "NAME", panel=_GROUPS)
    unpaired: bool = flag("The runs were made on different items.", _GROUPS)
    by: tuple[str, ...] = column(
        "Also report each slice, as by lang, tokens:4, at:week or lang,plan; repeatable.", SEVERAL, _GROUPS
    )
    # Once the columns are known, what each --by means. `by` then holds the columns that they are made of.
    slicings: tuple[Slicing, ...] = ()
    why: bool = flag("Search the other columns for where the score is worse, or where it changed.", _GROUPS)
    average_over: str | None = column("Average over this column's values, which all weigh the same.", panel=_GROUPS)
    cluster: str | None = column("Items in a cluster are related; intervals allow for it.", panel=_GROUPS)
    repeats: bool = flag("Rows that share an id are attempts at one item.", _GROUPS)
    k: tuple[int, ...] | None = option(
        "With attempts, the K of pass@K and pass^K.", "1,2,4", Form(_attempt_counts), panel=_GROUPS
    )

    runs: str | None = column("Each value is a whole run, such as a seed. Implies --repeats.", panel=_GROUPS)
    cost: tuple[str, ...] = column("Each item's dollars, tokens or seconds; repeatable.", SEVERAL, _GROUPS)
    within: float | str | None = option(
        "Name the cheapest system that is surely this near the best, as 2%.", "MARGIN", panel=_GROUPS
    )

    require: tuple[str, ...] = option(
        "Exit with 1 unless this holds, as 'rows.missing<=0' or 'METRIC.ci_lower>=0.7'; repeatable.",
        "EXPR",
        SEVERAL,
        panel=_GATES,
    )
    fail_under: float | str | None = option("Short for: the headline metric >= X.", "X", panel=_GATES)
    no_regression: bool = flag("Exit with 1 if a headline metric is clearly worse in the second system.", _GATES)
    allow_partial: bool = flag("Let gates pass on a cancelled run, or when one side lacks items.", _GATES)

    confidence: float = confidence_option()
    resamples: int = option("Bootstrap resamples; 10,000 by default.", "N", WHOLE_NUMBER, 10_000, _INTERVALS)
    seed: int | None = option("The resampling's seed; 0 by default.", "N", _SEED, 0, _INTERVALS)
    method: str = option(
        "auto (the default); strict, which allows for faults too rare to show; or the textbook bca or percentile.",
        "NAME",
        one_of(*METHODS),
        "auto",
        _INTERVALS,
    )

    def __post_init__(self) -> None:
        if self.no_id and self.id:
            raise InputError("--id and --no-id contradict each other", "Give one of them.")
        if self.within is not None and not self.cost:
            raise InputError("--within picks the cheapest system, and there is no cost", "Give --cost COLUMN.")
        if self.cost and self.wide:
            remedy = "Give each system a file of its own, or a row for each answer and --system COLUMN."
            raise InputError("with --wide, a row's cost would be the same for every system", remedy)
        if self.why and self.split == "test":
            raise unseen_half("--why")
        if self.runs is not None:
            object.__setattr__(self, "repeats", True)

    @property
    def gold_files(self) -> list[Any]:
        """A list of paths is several, and a list of dicts is one."""
        given = self.gold_file
        if isinstance(given, list | tuple) and given and all(isinstance(path, str | os.PathLike) for path in given):
            return list(given)
        return [] if given is None else [given]

    def inputs(self) -> list[Any]:
        return [*self.gold_files, *self.review]

    @property
    def filters(self) -> dict[str, list[Filter]]:
        """By their column."""
        filters: dict[str, list[Filter]] = {}
        for condition in self.where:
            filters.setdefault(condition.column, []).append(condition)
        return filters

    def for_report(self) -> dict[str, Any]:
        equal = {
            name: [condition.value for condition in own if condition.operator == "="]
            for name, own in self.filters.items()
        }
        where = {name: values for name, values in equal.items() if values}
        conditions = [str(condition) for condition in self.where if condition.operator != "="]
        optional = {
            "where": where,
            "conditions": conditions,
            "split": self.split,
            "unpaired": self.unpaired,
            "allow_partial": self.allow_partial,
        }
        return {"invalid": self.invalid} | {name: value for name, value in optional.items() if value}


def unseen_half(what: str) -> InputError:
    cause = f"the test half gives numbers only, so that nothing gets tuned to its items, and {what} would show them"
    return InputError(cause, "Look at the rows with --split dev.")


@dataclass(frozen=True, kw_only=True)
class PrintOptions(Options):
    """What the command line prints."""

    format: str | None = option(
        "What to print: table (the default), json, markdown or csv.",
        "FORMAT",
        one_of("table", "json", "markdown", "csv"),
        panel=_OUTPUT,
    )
    json: bool = flag("Short for --format json.", _OUTPUT)
    all: bool = flag("Show every metric, label, field, slice and pair.", _OUTPUT)
    brief: bool = flag("Print only the answer, the gates and any warning; with --json, as a small object.", _OUTPUT)

    def __post_init__(self) -> None:
        if self.json and self.format not in (None, "json"):
            cause = "--json and --format contradict each other"
            raise InputError(cause, "Give one; -o FILE writes another format too.")
        if self.brief and (self.all or self.format == "csv"):
            raise InputError(f"--brief and {'--all' if self.all else 'CSV'} contradict each other", "Give one of them.")

    @property
    def form(self) -> str:
        return "json" if self.json else self.format or "table"


@dataclass(frozen=True, kw_only=True)
class JsonOption(Options):
    """For the commands that print no report."""

    json: bool = flag("Print JSON, for a program.")


def _output_option(further: str) -> Any:
    text = f"Also write a .json, .md, .csv, .html or .xml (JUnit) report{further}; repeatable."
    return option(text, "FILE", _OUTPUTS, panel=_OUTPUT, short_flag="-o")


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: tuple[Any, ...] = _output_option(", a .tex table or an .svg plot")


@dataclass(frozen=True, kw_only=True)
class ReportOutputOptions(Options):
    """For the commands that have no table of systems to draw."""

    output: tuple[Any, ...] = _output_option("")


@dataclass(frozen=True, kw_only=True)
class MistakeOptions(Options):
    mistakes: Any = option(
        "Write the wrong rows (in a comparison, the changed items) as JSONL; - prints them.",
        "FILE",
        OUTPUT,
        panel=_OUTPUT,
    )
    explore: Any = _explore_option()


@dataclass(frozen=True, kw_only=True)
class HistoryOptions(Options):
    only: tuple[str, ...] = option("Show only this eval; repeatable.", "NAME", SEVERAL)


@dataclass(frozen=True, kw_only=True)
class SuiteOptions(Options):
    baseline: Any = option("Compare each eval, item by item, with the baseline in this folder.", "DIR")
    save: Any = option("Test the run against this folder's baseline, and store it there if it passes.", "DIR")
    only: tuple[str, ...] = option("Run only this eval; repeatable.", "NAME", SEVERAL)
    accept: str | None = option(
        "Save despite failed comparison gates, edited items or a partial run, and store why.", "REASON"
    )
    history: Any = option("Add this run to the history in this folder, passed or not.", "DIR")
    label: str | None = option("What the history calls this run; the git commit by default.", "TEXT")
    explore: Any = _explore_option()

    def __post_init__(self) -> None:
        # As from a shell variable that isn't set.
        for name in ("baseline", "save", "history", "accept"):
            if isinstance(value := getattr(self, name), str) and not value.strip():
                raise InputError(
                    f"--{name} has an empty value", f"Give it a {'reason' if name == 'accept' else 'folder'}."
                )
        for name, needed in (("accept", "save"), ("label", "history")):
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise InputError(f"--{name} does nothing without --{needed}", f"Give --{needed} DIR too.")


@dataclass(frozen=True, kw_only=True)
class PowerOptions(Options):
    rate: float | None = option("The true pass rate or accuracy.", "X", NUMBER)
    n: int | None = option("The number of items.", "N", WHOLE_NUMBER)
    gap: float | None = option("The difference that matters; 0.1 is 10 points.", "X", NUMBER)
    discordance: float | None = option("The share of items on which two runs differ.", "X", NUMBER)
    power: float = option("The chance of finding the gap; 0.8 by default.", "X", NUMBER, 0.8)
    confidence: float = confidence_option()


def picked_by_only(names: Sequence[str], only: Sequence[str], whose: str) -> list[str]:
    for name in (name for name in only if name not in names):
        remedy = f"{suggestion(str(name), names)}The evals are {listed(names, 20)}."
        raise InputError(f"--only {name} names no eval of the {whose}", remedy)
    return [name for name in names if name in only or not only]
