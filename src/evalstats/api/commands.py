"""Each command as a function with the same options, returning the Report that the command prints."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from evalstats.analysis.evaluate import evaluate
from evalstats.base.errors import InputError, WhichRowsError, suggestion
from evalstats.dataset.columns.finding import ColumnError
from evalstats.dataset.naming import named_inputs
from evalstats.kinds.registry import declared_for, kind_named, scorer_of
from evalstats.model.notes import Note
from evalstats.model.options import Option
from evalstats.model.report import Report
from evalstats.model.shared_options import MistakeOptions, OutputOptions, SharedOptions
from evalstats.render.files import Destinations

_ABOUT_DATA = """

Each input is a path, an iterable of dicts, a pandas or Polars frame, an Arrow table or a DuckDB relation.
One dict of inputs names the systems.
The keywords are the command's options, with _ for -:
"""


def options_of(command: str) -> list[Option]:
    return declared_for(kind_named(command), SharedOptions, OutputOptions, MistakeOptions)


def refuse_unknown(given: Mapping[str, Any], declared: Sequence[Option]) -> None:
    known = [option.name for option in declared]
    for name in given.keys() - known:
        raise TypeError(f"there is no option {name}. {suggestion(name, known)}".rstrip())


def destinations_of(given: Mapping[str, Any], read: Sequence[Any]) -> Destinations:
    rows = MistakeOptions.of(given)
    return Destinations(OutputOptions.of(given).output, rows.mistakes, read, rows.explore)


def run_command(command: str, data: Sequence[Any], given: Mapping[str, Any], notes: Iterable[Note] = ()) -> Report:
    """Score the inputs, and write the files that the options ask for."""
    refuse_unknown(given, options_of(command))
    inputs = named_inputs(data)
    try:
        return run_without_hints(command, inputs, given, notes)
    except (ColumnError, WhichRowsError) as error:
        from evalstats.suggest.hints import hint
        from evalstats.suggest.trial import Command

        error.remedy += hint(error, Command(command, inputs, given), run_without_hints)
        raise


def run_without_hints(
    command: str, inputs: Mapping[str, Any], given: Mapping[str, Any], notes: Iterable[Note] = ()
) -> Report:
    """Suggestions are tried with this, so that one that fails doesn't look for more."""
    kind, options = kind_named(command).of(given), SharedOptions.of(given)
    read = [*inputs.values(), *options.inputs(), *kind.inputs()]
    if sum(isinstance(item, str) and item == "-" for item in read) > 1:
        raise InputError("standard input can be read only once", "Save the other input to a file.")
    scorer = scorer_of(kind)
    destinations = destinations_of(given, [*read, *scorer.reading.files])
    report = evaluate(command, inputs, scorer, options).report
    report = replace(report, notes=[*notes, *report.notes])
    destinations.write(report)
    return report


@cache
def function_for(command: str) -> Callable[..., Report]:
    """The public function of a kind, with the signature and the help that its options give it."""

    def function(*data: Any, **options: Any) -> Report:
        return run_command(command, data, options)

    declared, parameter = options_of(command), inspect.Parameter
    keywords = [parameter(option.name, parameter.KEYWORD_ONLY, default=option.default) for option in declared]
    signature = inspect.Signature([parameter("data", parameter.VAR_POSITIONAL), *keywords], return_annotation=Report)
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = command
    function.__module__ = "evalstats"
    option_lines = "".join(f"\n{option.name}: {option.help}" for option in declared)
    function.__doc__ = f"{inspect.getdoc(kind_named(command))}{_ABOUT_DATA}{option_lines}"
    return function
