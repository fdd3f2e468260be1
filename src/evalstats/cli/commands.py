"""Each command: built from its declared options, it calls the library, prints, and exits as the gates decide."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand

from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.cli.options import KindCommand, files_argument, given_options, typer_option, with_examples
from evalstats.cli.streams import failure_of
from evalstats.kinds.registry import declared_for, kind_named
from evalstats.model.notes import Note
from evalstats.model.options import Option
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
GATE_FAILED = 1
# SciPy copies all of NumPy's names, which loads these. They take a seventh of a run on a small file.
_UNUSED_PARTS_OF_NUMPY = ("f2py", "testing", "polynomial", "ma")


def command_named(name: str, summary: str) -> TyperCommand:
    printing = [*PrintOptions.declared(), *ReportOutputOptions.declared()]
    if name == "run":
        examples = ("--save evals/main", "evals.yaml --baseline evals/main -o comment.md -o junit.xml")
        files = files_argument("[SUITE]", "A YAML file that lists the evals; evals.yaml by default.")
        return _command(name, summary, examples, files, [*SuiteOptions.declared(), *printing], _run, "evals.yaml")
    if name == "history":
        examples = ("evals/history", "evals/history --only triage -o history.html")
        files = files_argument("DIR", "The folder that run --history wrote.")
        return _command(name, summary, examples, files, [*HistoryOptions.declared(), *printing], _history, "")
    if name == "sample":
        from evalstats.kinds.sample_options import SampleOptions

        examples = ("logs.jsonl --n 100 -o to-label.csv", "old.jsonl new.jsonl -o review.html")
        files = files_argument("FILES...", "Logs, or rows that a judge graded. Several are systems to compare.")
        declared = [*SampleOptions.declared(), *JsonOption.declared()]
        return _typer_command(name, summary, examples, files, declared, _sample)
    if name == "power":
        examples = ("--rate 0.8 --n 20 --gap 0.1", "--gap 0.03 --discordance 0.11")
        return _command(name, summary, examples, None, [*PowerOptions.declared(), *printing], _power)
    if name == "show":
        examples = ("report.json", "report.json -o report.html")
        files = files_argument("REPORT", "What -o FILE.json or --json wrote. - is standard input.")
        return _command(name, summary, examples, files, [*PrintOptions.declared(), *OutputOptions.declared()], _show)
    about_files = (
        "One file is a report, two are a comparison (old, new), more are a leaderboard. NAME=FILE names a system, "
        "and - is standard input."
    )
    kind, files = kind_named(name), files_argument("[FILES]...", about_files)
    declared = declared_for(kind, SharedOptions, PrintOptions, OutputOptions, MistakeOptions)
    own_examples = kind.examples or ("run.jsonl", "old.jsonl new.jsonl")
    return _command(name, summary, own_examples, files, declared, partial(_score, name))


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
    declared: list[Option],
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
        _print_and_exit(lambda: action(paths or [default_file], given, notes), printing, prints_mistakes)

    return _typer_command(name, summary, examples, files, declared, score_and_print)


def _typer_command(
    name: str, summary: str, examples: Sequence[str], files: TyperArgument | None, declared: list[Option], act: Any
) -> TyperCommand:
    def callback(**typed: Any) -> None:
        _put_off_unused_imports()
        act(typed.get("files") or (), *given_options(declared, typed))

    parameters: list[Any] = [*filter(None, [files]), *map(typer_option, declared)]
    text = with_examples(summary, *(f"{name} {example}".lstrip() for example in examples))
    build = KindCommand if SharedOptions.declared()[0] in declared else TyperCommand
    return build(name, callback=callback, params=parameters, help=text, short_help=summary, rich_markup_mode="rich")


def _print_and_exit(work: Callable[[], AnyReport], printing: PrintOptions, prints_mistakes: bool) -> None:
    from evalstats.cli.progress_bar import progress_bar
    from evalstats.layout.blocks import visible
    from evalstats.render.exports import mistake_lines
    from evalstats.render.formats import rendered

    with progress_bar():
        report = work()
    if isinstance(report, SuiteReport) and report.errors:
        # As with any bad input, standard output stays empty, so that no program takes a part for the whole.
        _print([rendered(report, "table", printing.all, sys.stderr, printing.brief)], True, sys.stderr)
        raise InputError(f"{listed([*report.errors])} couldn't be scored", 'See "What failed" above.')
    is_table = printing.form == "table" and not prints_mistakes
    if prints_mistakes and isinstance(report, Report):
        _print(mistake_lines(report), False)
    else:
        _print([rendered(report, printing.form, printing.all, sys.stdout, printing.brief)], is_table)
    if not is_table:
        for line in _remarks(report, printing.brief):
            _print([visible(line) + "\n"], True, sys.stderr)
    raise typer.Exit(GATE_FAILED if isinstance(report, Report | SuiteReport) and not report.passed else 0)


def _remarks(report: AnyReport, is_brief: bool) -> list[str]:
    """The notes and the failed gates."""
    from evalstats.layout.gates import gate_line

    lines = [f"note: {note.message}" for note in report.notes if note.is_warning or not is_brief]
    if isinstance(report, SuiteReport):
        return lines + [f"{name}: {line}" for name, own in report.evals.items() for line in _remarks(own, is_brief)]
    if isinstance(report, Report):
        return lines + [f"gate failed: {gate_line(gate)}" for gate in report.gates if not gate.passed]
    return lines


def _print(parts: Iterable[str], is_for_people: bool, stream: Any = None) -> None:
    stream = stream or sys.stdout
    for part in parts:
        stream.buffer.write(part.encode(stream.encoding if is_for_people else "utf-8", "backslashreplace"))
        if failure_of(stream):
            break
    stream.flush()


def _put_off_unused_imports() -> None:
    """Spares a command the parts of NumPy that SciPy imports and evalstats never uses.

    Each still loads if anything uses it. The library leaves its caller's NumPy alone.
    """
    import numpy

    for name in _UNUSED_PARTS_OF_NUMPY:
        if name not in vars(numpy) and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
