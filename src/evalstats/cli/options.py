"""The options that commands share, each declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer


def option(text: str, panel: str | None = None, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def column(text: str, panel: str | None = None, *names: str) -> Any:
    return option(text, panel, *names, metavar="COLUMN")


_ROWS, _COMPARE, _GATES, _OUTPUT, _INTERVALS = "Rows", "Comparing and grouping", "Gates", "Output", "Intervals"

Gold = Annotated[str | None, column("The right answer; a dotted path reaches inside JSON.")]
Pred = Annotated[str | None, column("The model's answer, such as choices.0.text.")]
Extract = Annotated[str | None, option("Take the answer out of prose: group 1, else the match.", metavar="REGEX")]
Map = Annotated[list[str] | None, option("Rename a label on both sides; repeatable.", None, "--map", metavar="FROM=TO")]
Tolerance = Annotated[float, option("Numbers this far apart, or less, are equal.", metavar="X")]
Confidence = Annotated[float, option("The confidence level; 0.95 by default.", _INTERVALS, metavar="X")]
Format = Annotated[
    Literal["table", "json", "markdown", "csv"] | None,
    option("What to print: table (the default), json, markdown or csv.", _OUTPUT, "--format", metavar="FORMAT"),
]
Json = Annotated[bool, option("Short for --format json.", _OUTPUT, "--json")]
Output = Annotated[
    list[str] | None,
    option(
        "Also write a .json, .md, .csv, .html or .xml (JUnit) report; repeatable.",
        _OUTPUT,
        "-o",
        "--output",
        metavar="FILE",
    ),
]


def _shared(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="One file is a report, two are a comparison (old, new), more are a leaderboard. - is standard input.",
            metavar="[FILES]...",
            show_default=False,
        ),
    ] = None,
    id: Annotated[
        list[str] | None, column("The item's key; repeat it for a key in several columns.", _ROWS, "--id")
    ] = None,
    no_id: Annotated[bool, option("Ignore ids and go by position.", _ROWS, "--no-id")] = False,
    gold_file: Annotated[
        str | None, option("Gold or human values are in this file, joined by id.", _ROWS, metavar="FILE")
    ] = None,
    where: Annotated[
        list[str] | None, option("Keep only these rows; repeatable.", _ROWS, metavar="COLUMN=VALUE")
    ] = None,
    count: Annotated[str | None, column("Each row stands for this many items, as after a GROUP BY.", _ROWS)] = None,
    invalid: Annotated[
        Literal["wrong", "skip", "error"],
        option("What a missing or unmatched answer does: wrong (the default), skip or error.", _ROWS, metavar="POLICY"),
    ] = "wrong",
    sheet: Annotated[str | None, option("The workbook's sheet that holds the rows.", _ROWS, metavar="NAME")] = None,
    rows: Annotated[
        str | None, option("The list inside a JSON object that holds the rows.", _ROWS, metavar="PATH")
    ] = None,
    system: Annotated[str | None, column("Split one long file into systems, and compare them.", _COMPARE)] = None,
    unpaired: Annotated[bool, option("The runs were made on different items.", _COMPARE, "--unpaired")] = False,
    by: Annotated[str | None, column("Also report each slice, weakest first.", _COMPARE)] = None,
    cluster: Annotated[str | None, column("Items in a cluster are related; intervals allow for it.", _COMPARE)] = None,
    repeats: Annotated[bool, option("Rows that share an id are attempts at one item.", _COMPARE, "--repeats")] = False,
    k: Annotated[
        str | None, option("With attempts, the K of pass@K and pass^K.", _COMPARE, "--k", metavar="1,2,4")
    ] = None,
    require: Annotated[
        list[str] | None,
        option(
            "Exit with 1 unless this holds, as 'rows.missing<=0' or 'METRIC.ci_lower>=0.7'; repeatable.",
            _GATES,
            metavar="EXPR",
        ),
    ] = None,
    fail_under: Annotated[str | None, option("Short for: the headline metric >= X.", _GATES, metavar="X")] = None,
    allow_partial: Annotated[
        bool, option("Let gates pass on a cancelled run, or when one side lacks items.", _GATES, "--allow-partial")
    ] = False,
    format: Format = None,
    json: Json = False,
    output: Output = None,
    mistakes: Annotated[
        str | None,
        option(
            "Write the wrong rows (in a comparison, the changed items) as JSONL; - prints them.",
            _OUTPUT,
            metavar="FILE",
        ),
    ] = None,
    show_all: Annotated[bool, option("Show every label, field, slice and pair.", _OUTPUT, "--all")] = False,
    confidence: Confidence = 0.95,
    resamples: Annotated[int, option("Bootstrap resamples; 10,000 by default.", _INTERVALS, metavar="N")] = 10_000,
    seed: Annotated[int, option("The resampling's seed; 0 by default.", _INTERVALS, metavar="N")] = 0,
    method: Annotated[
        Literal["auto", "bca", "percentile"],
        option(
            "auto (the default: BCa with a small-sample guard), or the textbook bca or percentile.",
            _INTERVALS,
            metavar="NAME",
        ),
    ] = "auto",
) -> None:
    """Only its signature is used."""


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the shared options in the place of a command's **shared, where Typer will find them."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    files, *shared = inspect.signature(_shared).parameters.values()
    command.__signature__ = inspect.Signature([files, *own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in [files, *own, *shared]}
    return command
