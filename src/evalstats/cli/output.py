"""Runs a command's function, prints its report, and exits as the gates decide."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import typer

from evalstats.base.errors import InputError
from evalstats.base.wording import listed
from evalstats.cli.streams import failure_of
from evalstats.model.report import Report
from evalstats.model.shared_options import PrintOptions
from evalstats.model.suite_report import AnyReport, SuiteReport

GATE_FAILED = 1


def print_and_exit(work: Callable[[], AnyReport], printing: PrintOptions, prints_mistakes: bool) -> None:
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
