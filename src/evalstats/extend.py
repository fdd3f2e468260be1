"""What another package needs to add a kind, or a reader of logs. These names keep working in every later release."""

from typing import Any

from evalstats.base.errors import InputError
from evalstats.inputs.log_reader import LogReader
from evalstats.kinds.contract.row_kind import Formula, Mean, Rate
from evalstats.kinds.plugin import PluginKind as Kind
from evalstats.model import options as _options

__all__ = ["Formula", "InputError", "Kind", "LogReader", "Mean", "Rate", "option"]


def option(help: str, default: bool | int | float | str = False) -> Any:
    """One of a kind's options. The default's type is the option's; False makes a flag."""
    if default is True:
        raise ValueError("a flag's default is False")
    if default is False:
        return _options.flag(help)
    metavar, form = {int: ("N", _options.WHOLE_NUMBER), float: ("X", _options.NUMBER), str: ("TEXT", _options.TEXT)}[
        type(default)
    ]
    return _options.option(help, metavar, form, default)
