"""Makes evalstats/__init__.pyi, for editors and type checkers, from the declared options."""

import inspect
import json
from dataclasses import fields
from typing import Any, get_args, get_origin

import evalstats
from evalstats.api.sampling import SampleOptions
from evalstats.kinds import KINDS
from evalstats.kinds.registry import kind_named
from evalstats.model.options import COMMA_LIST
from evalstats.model.shared_options import MistakeOptions, OutputOptions, SharedOptions

_START = """\
# Written by `make reference` from the declared options. Don't edit it.
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

"""


def stub_text():
    modules = evalstats._MODULE_OF | {"__version__": "base.version"}
    imports = [
        f"from evalstats.{module} import {name} as {name}" for name, module in modules.items() if name != "sample"
    ]
    blocks = ["\n".join(sorted([*imports, "from evalstats.api.sampling import Drawn"]))]
    blocks.append(_keywords("_Shared", "TypedDict", SharedOptions, OutputOptions, MistakeOptions))
    for command in KINDS:
        kind = kind_named(command)
        blocks.append(_keywords(f"_{kind.__name__}", "_Shared", kind))
        blocks.append(_function(f"{command}(*data: Any, **options: Unpack[_{kind.__name__}]) -> Report", kind))
    blocks.append(_keywords("_Sample", "TypedDict", SampleOptions))
    blocks.append(_function("sample(data: Any, *others: Any, **options: Unpack[_Sample]) -> Drawn", evalstats.sample))
    return _START + "\n\n".join(blocks) + "\n"


def _function(signature, documented):
    first_sentence = inspect.getdoc(documented).partition("\n")[0].partition(". ")[0].removesuffix(".")
    return f'def {signature}:\n    """{first_sentence}."""'


def _keywords(name, base, *groups):
    lines = [f"class {name}({base}, total=False):"]
    for group in groups:
        types = {field.name: field.type for field in fields(group)}
        lines += [f"    {option.name}: {_accepted(option, types[option.name])}" for option in group.declared()]
    return "\n".join(lines)


def _accepted(option, held):
    """What a caller may give, from the type that the option holds once it is read."""
    form, members = option.form, [held] if get_origin(held) is tuple else get_args(held) or [held]
    item = next((get_args(member)[0] for member in members if get_origin(member) is tuple), None)
    if Any in (held, item):
        return "Any"
    if form.choices:
        accepted = f"Literal{json.dumps(form.choices)}"
    elif form.takes_mapping:
        accepted = "str | Iterable[str] | Mapping[Any, Any]"
    elif form.words > 1:
        accepted = f"Iterable[{item.__name__}]"
    elif form is COMMA_LIST:
        accepted = "str | Iterable[object]"
    elif item:
        accepted = f"{'' if item is str else 'str | '}{item.__name__} | Iterable[{item.__name__}]"
    else:
        accepted = inspect.formatannotation(held).removesuffix(" | None").replace("collections.abc.", "")
    return f"{accepted} | None"
