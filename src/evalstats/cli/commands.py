"""Each command, from its declared options and the library's function."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand

from evalstats.base.errors import InputError
from evalstats.cli.options import KindCommand, files_argument, given_options, typer_option, with_examples
from evalstats.cli.output import print_and_exit
from evalstats.cli.startup import put_off_unused_imports
from evalstats.kinds.registry import declared_for, kind_named
from evalstats.model.notes import Note
from evalstats.model.options import Option, Options
from evalstats.model.report import Report
from evalstats.model.shared_options import (
    HistoryOptions,
    JsonOption,
    MistakeOptions,
    OutputOptions,
    PowerOptions,
    PrintOptions,
    ReportOutputOptions,
    SharedOptions,
    SuiteOptions,
)
from evalstats.model.suite_report import AnyReport, SuiteReport

# Takes the files, the options and the notes on them.
_Action = Callable[[Sequence[str], dict[str, Any], list[Note]], AnyReport]


def command_named(name: str, summary: str) -> TyperCommand:
    if name == "run":
        examples = ("--save evals/main", "evals.yaml --baseline evals/main -o comment.md -o junit.xml")
        files = files_argument("[SUITE]", "A YAML file that lists the evals; evals.yaml by default.")
        return _command(
            name, summary, examples, files, (SuiteOptions, PrintOptions, ReportOutputOptions), _run, "evals.yaml"
        )
    if name == "history":
        examples = ("evals/history", "evals/history --only triage -o history.html")
        files = files_argument("DIR", "The folder that run --history wrote.")
        return _command(
            name, summary, examples, files, (HistoryOptions, PrintOptions, ReportOutputOptions), _history, ""
        )
    if name == "sample":
        from evalstats.kinds.sample_options import SampleOptions

        examples = ("logs.jsonl --n 100 -o to-label.csv", "old.jsonl new.jsonl -o review.html")
        files = files_argument("FILES...", "Logs, or rows that a judge graded. Several are systems to compare.")
        return _typer_command(
            name, summary, examples, files, [*SampleOptions.declared(), *JsonOption.declared()], _sample
        )
    if name == "power":
        examples = ("--rate 0.8 --n 20 --gap 0.1", "--gap 0.03 --discordance 0.11")
        return _command(name, summary, examples, None, (PowerOptions, PrintOptions, ReportOutputOptions), _power)
    if name == "show":
        examples = ("report.json", "report.json -o report.html")
        files = files_argument("REPORT", "What -o FILE.json or --json wrote. - is standard input.")
        return _command(name, summary, examples, files, (PrintOptions, OutputOptions), _show)
    about_files = (
        "One file is a report, two are a comparison (old, new), more are a leaderboard. NAME=FILE names a system, "
        "and - is standard input."
    )
    kind, files = kind_named(name), files_argument("[FILES]...", about_files)
    groups = declared_for(kind, SharedOptions, PrintOptions, OutputOptions, MistakeOptions)
    return _command(
        name, summary, kind.examples or ("run.jsonl", "old.jsonl new.jsonl"), files, groups, partial(_score, name)
    )


def overview_command() -> TyperCommand:
    summary = "Say what a file holds, and how to score it."
    examples = ("results.json", "old.csv new.csv", "answers.jsonl --gold-file gold.csv")
    files = files_argument("[FILES]...", "More files, to compare with the first.")
    shared = [option for option in SharedOptions.declared() if option.name in ("gold_file", "hide", "sheet", "rows")]
    declared = [replace(option, panel=None) for option in [*shared, *JsonOption.declared()]]
    return _typer_command("", summary, examples, files, declared, _overview)


def _overview(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> None:
    from evalstats.api.commands import run_without_hints
    from evalstats.dataset.naming import named_arguments
    from evalstats.suggest.overview import overview

    as_json = given.pop("json", False)
    found = overview(named_arguments(files), given, run_without_hints)
    typer.echo(json.dumps(found.to_dict()) if as_json else str(found))
    _tell(notes)


def _score(command: str, files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> Report:
    from evalstats.api.commands import run_command
    from evalstats.dataset.naming import named_arguments

    return run_command(command, [named_arguments(files)], given, notes)


def _run(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> SuiteReport:
    from evalstats.suites.running import run_suite

    if len(files) > 1:
        raise InputError("run takes one suite", "List every eval in one file; --only NAME picks among them.")
    return run_suite(files[0], given, notes)


def _history(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> AnyReport:
    from evalstats.suites.history import history

    if len(files) > 1 or not files[0]:
        raise InputError("history takes one folder", "Give the one that run --history wrote.")
    _tell(notes)
    return history(files[0], **given)


def _power(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> Report:
    from evalstats.api.planning import run_power

    return run_power(given, notes)


def _sample(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> None:
    from evalstats.api.sampling import sample
    from evalstats.dataset.naming import named_arguments

    if not files:
        raise InputError("no file was given", "Give one, or see: evalstats sample --help")
    as_json = given.pop("json", False)
    drawn = sample(named_arguments(files), **given)
    typer.echo(json.dumps(drawn.to_dict()) if as_json else drawn)
    _tell(notes)


def _tell(notes: list[Note]) -> None:
    """Where there is no new report to hold them."""
    for note in notes:
        typer.echo(f"note: {note.message}", err=True)


def _show(files: Sequence[str], given: dict[str, Any], notes: list[Note]) -> AnyReport:
    from evalstats.api.stored import show

    if len(files) > 1:
        raise InputError("show opens one report", "To compare runs, score their files together.")
    _tell(notes)
    return show(files[0], **given)


def _command(
    name: str,
    summary: str,
    examples: Sequence[str],
    files: TyperArgument | None,
    groups: Sequence[type[Options] | Option],
    action: _Action,
    default_file: str = "-",
) -> TyperCommand:
    def score_and_print(paths: Sequence[str], given: dict[str, Any], notes: list[Note]) -> None:
        printing = PrintOptions.of(given)
        given = {name: value for name, value in given.items() if name not in vars(printing)}
        prints_mistakes = given.get("mistakes") == "-"
        if prints_mistakes:
            del given["mistakes"]
        if files and not paths and default_file == "-" and (sys.stdin is None or sys.stdin.isatty()):
            raise InputError("no file was given", f"Give one, or see: evalstats {name} --help")
        print_and_exit(lambda: action(paths or [default_file], given, notes), printing, prints_mistakes)

    declared = [option for group in groups for option in ([group] if isinstance(group, Option) else group.declared())]
    return _typer_command(name, summary, examples, files, declared, score_and_print)


def _typer_command(
    name: str, summary: str, examples: Sequence[str], files: TyperArgument | None, declared: list[Option], act: Any
) -> TyperCommand:
    def callback(**typed: Any) -> None:
        put_off_unused_imports()
        act(typed.get("files") or (), *given_options(declared, typed))

    parameters: list[Any] = [*filter(None, [files]), *map(typer_option, declared)]
    text = with_examples(summary, *(f"{name} {example}".lstrip() for example in examples))
    build = KindCommand if SharedOptions.declared()[0] in declared else TyperCommand
    return build(name, callback=callback, params=parameters, help=text, short_help=summary, rich_markup_mode="rich")
