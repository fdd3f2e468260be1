"""The command line, built from the registry of kinds and the declared options."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from evalstats.base.errors import InputError
from evalstats.base.version import __version__
from evalstats.kinds import COMMANDS, plugin_commands


class _Commands(TyperGroup):
    """Lists every command by its summary, and builds only the one that is named."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            from evalstats.cli.commands import command_named

            self.add_command(command_named(args[0], COMMANDS[args[0]].summary))
        elif args[0] in plugin_commands():
            from evalstats.cli.commands import command_named

            self.add_command(command_named(args[0], _summary_of(args[0])))
        elif os.path.exists(args[0]) or os.path.exists(args[0].partition("=")[2]):
            from evalstats.cli.commands import overview_command

            return "FILE", overview_command(), args
        return super().resolve_command(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        for name in plugin_commands():
            try:
                summary = _summary_of(name)
            except InputError:
                summary = f"It is broken; evalstats {name} says how."
            self.add_command(TyperCommand(name, help=summary, rich_help_panel="Added by other packages"))
        return super().list_commands(ctx)


def _summary_of(plugin: str) -> str:
    from evalstats.kinds.registry import kind_named

    # A bracket would start markup.
    return (kind_named(plugin).__doc__ or "").strip().partition("\n")[0].replace("[", "\\[")


_app = typer.Typer(cls=_Commands, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"evalstats {__version__}")
        raise typer.Exit


@_app.callback(epilog="Exit status: 0 done, 1 a gate failed, 2 bad input, 70 a bug, 130 interrupted.")
def root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Score LLM and ML evals, with intervals that hold and every row accounted for.

    Pick the command by what your file holds, or let evalstats FILE find it. One file is a report. To compare, just give two files: old, then new. Three or more make a leaderboard.

    Reads JSONL, JSON, CSV, TSV, Excel, Parquet, JUnit XML, batch output, and the logs of Inspect, lm-evaluation-harness, promptfoo, SWE-bench, Ragas and many more.

    Examples:
      evalstats classify old.jsonl new.jsonl
      evalstats score checks.csv --by topic --fail-under 0.8 -o report.html
    """  # noqa: E501


def root_command() -> Any:
    group: Any = typer.main.get_command(_app)
    for name, listing in COMMANDS.items():
        group.add_command(TyperCommand(name, help=listing.summary, rich_help_panel=listing.group))
    return group
