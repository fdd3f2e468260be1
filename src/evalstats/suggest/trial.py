"""A command that might be suggested, and the report that it gives."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evalstats.base.errors import InputError
from evalstats.dataset.naming import named_inputs
from evalstats.dataset.reshape.derived import Head
from evalstats.inputs.source import STANDARD_INPUT, is_path
from evalstats.kinds.registry import declared_for, kind_named
from evalstats.model.options import command_words
from evalstats.model.report import Report
from evalstats.model.shared_options import MistakeOptions, OutputOptions, SharedOptions

# Runs a command on named inputs, with options, as its Python function does.
Run = Callable[[str, Mapping[str, Any], Mapping[str, Any]], Report]
Options = dict[str, Any]


@dataclass(frozen=True)
class Command:
    kind: str
    inputs: Mapping[str, Any]
    options: Mapping[str, Any] = field(default_factory=dict)

    def with_options(self, options: Mapping[str, Any]) -> "Command":
        return replace(self, options={**self.options, **options})

    @property
    def line(self) -> str:
        """As it is typed in a POSIX shell."""
        declared = declared_for(kind_named(self.kind), SharedOptions, OutputOptions, MistakeOptions)
        options = self.options
        if not all(map(is_path, SharedOptions.of({"gold_file": options.get("gold_file")}).gold_files)):
            options = {**options, "gold_file": "FILE"}
        return shlex.join(["evalstats", self.kind, *self._files(), *command_words(declared, options)])

    def _files(self) -> list[str]:
        words = []
        for (name, data), usual in zip(self.inputs.items(), named_inputs([*self.inputs.values()]), strict=True):
            word = os.fspath(data) if is_path(data) else "FILE"
            word = f"./{word}" if word.startswith("-") else word
            words.append(word if name == usual else f"{name}={word}")
        return words


def can_be_read_again(data: Any) -> bool:
    """A pipe can't."""
    if not is_path(data):
        return not isinstance(data, Iterator)
    return data != STANDARD_INPUT and (os.path.isfile(data) or os.path.isdir(data) or not os.path.exists(data))


def report_of(command: Command, run: Run, heads: Mapping[str, Any] | None = None) -> Report | None:
    """None unless it runs, and can read most of the answers that are there. `heads` stand in for the inputs."""
    for options in [command.options] if heads is None else _options_for_heads(command.options):
        with suppress(InputError):
            report = run(command.kind, heads or command.inputs, options)
            if _reads_most_answers(report):
                return report
    return None


def _reads_most_answers(report: Report) -> bool:
    # With several scores, a row has an answer for each.
    answers = len(report.headline) if report.command == "score" else 1
    counts = [system.rows for system in report.systems]
    return all(2 * rows.unmatched < answers * rows.read - rows.missing for rows in counts)


def _options_for_heads(options: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The first rows may hold only one system, and those of two files need not be the same items."""
    choices = [options]
    gold = options.get("gold_file")
    if isinstance(gold, str | os.PathLike) and not isinstance(gold, Head):
        choices = [{**options, "gold_file": Head(os.fspath(gold))}, {**options, "invalid": "skip"}]
    return [*choices, *({**own, "unpaired": not own.get("unpaired")} for own in choices)]
