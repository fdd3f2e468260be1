"""A command's help: two examples, its own options, and then the names of those that every kind has."""

import textwrap
from collections.abc import Sequence
from typing import Any

from typer.core import TyperCommand, TyperOption

_WIDTH = 77


def with_examples(summary: str, *examples: str) -> str:
    return "\n".join([f"{summary}\n\nExamples:", *(f"  evalstats {line}" for line in examples)])


class KindCommand(TyperCommand):
    """--help-all explains the shared options too."""

    def __init__(self, name: str, params: list[Any], **settings: Any) -> None:
        whole = TyperOption(
            param_decls=["--help-all", "help_all"],
            is_flag=True,
            default=False,
            is_eager=True,
            expose_value=False,
            callback=self._explain_all,
            help="Explain the shared options too.",
        )
        super().__init__(name, params=[*params, whole], **settings)
        self._explains_all = False

    def _explain_all(self, context: Any, _: Any, is_wanted: bool) -> None:
        if is_wanted:
            self._explains_all = True
            context.get_help()
            context.exit()

    def format_help(self, ctx: Any, formatter: Any) -> None:
        shared = [param for param in self.params if isinstance(param, TyperOption) and param.rich_help_panel]
        for option in shared:
            option.hidden = not self._explains_all
        super().format_help(ctx, formatter)
        if not self._explains_all:
            print(" Shared options, which --help-all explains:")
            for panel in dict.fromkeys(option.rich_help_panel for option in shared):
                print(_listing(panel, [option for option in shared if option.rich_help_panel == panel]))


def _listing(panel: str | None, options: Sequence[TyperOption]) -> str:
    # An option and its value stay on one line.
    names = ("\0".join(filter(None, ["/".join(option.opts), option.metavar])) for option in options)
    lines = textwrap.fill(
        f"{panel}: {', '.join(names)}", _WIDTH, initial_indent="   ", subsequent_indent="     ", break_on_hyphens=False
    )
    return lines.replace("\0", " ")
