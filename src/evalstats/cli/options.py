"""The command line's options and their help, from the declarations."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption

from evalstats.model.notes import Code, Note
from evalstats.model.options import Option

_WIDTH = 77


def typer_option(option: Option) -> TyperOption:
    names = [*filter(None, [option.short_flag]), option.flag, option.name]
    if not option.form.words:
        return TyperOption(
            param_decls=names, is_flag=True, default=False, help=option.help, rich_help_panel=option.panel
        )
    choices = list(option.form.choices)
    # Every value is kept, so that one given twice can't be dropped in silence.
    return TyperOption(
        param_decls=names,
        multiple=True,
        nargs=option.form.words,
        metavar=option.metavar,
        help=option.help,
        rich_help_panel=option.panel,
        autocompletion=(lambda *_: choices) if choices else None,
    )


def files_argument(metavar: str, help: str) -> TyperArgument:
    return TyperArgument(param_decls=["files"], nargs=-1, metavar=metavar, help=help, show_default=False)


def given_options(declared: Sequence[Option], typed: Mapping[str, Any]) -> tuple[dict[str, Any], list[Note]]:
    """The options that were typed, and a note on each of which only the last value counts."""
    given, notes = {}, []
    for option in declared:
        if not (values := typed[option.name]):
            continue
        takes_one = option.form.words and not option.form.is_repeatable
        given[option.name] = values[-1] if takes_one else values
        if takes_one and len(set(values)) > 1:
            texts = [value if isinstance(value, str) else " ".join(value) for value in values]
            message = (
                f"{option.flag} was given more than once ({', '.join(texts)}); only the last, {texts[-1]}, counts."
            )
            if option.name == "pred":
                message += " To compare columns of answers, give each with --wide."
            notes.append(Code.OPTION_REPEATED.note(message))
    return given, notes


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
