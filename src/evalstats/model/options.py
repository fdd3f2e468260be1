"""Options as dataclass fields. One declaration feeds the command line, Python's keywords, YAML and the reference."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self, get_args, get_origin

from evalstats.base.cells import plain, text_of
from evalstats.base.errors import InputError


@dataclass(frozen=True)
class Form:
    """How an option's value may be given. `read` takes it as typed, or as Python holds it, to its one type."""

    read: Callable[[Any, "Option"], Any] = lambda value, _: value
    is_repeatable: bool = False
    # How many words follow the flag.
    words: int = 1
    choices: Sequence[str] = ()
    # Names a file that is read.
    is_input: bool = False
    # Otherwise None stands for the default.
    takes_none: bool = False
    # Names a file that is written.
    is_output: bool = False
    # Whether {"a": "b"} may stand for a=b.
    takes_mapping: bool = False

    @property
    def is_path(self) -> bool:
        return self.is_input or self.is_output


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    help: str
    metavar: str | None
    form: Form
    panel: str | None
    short_flag: str | None
    # Whether its field is a tuple, so that YAML may give a list.
    holds_several: bool = False

    @property
    def key(self) -> str:
        """As a YAML file spells it."""
        return self.name.rstrip("_").replace("_", "-")

    @property
    def flag(self) -> str:
        return f"--{self.key}"


def several(value: Any) -> tuple[Any, ...]:
    is_one = isinstance(value, str | os.PathLike) or not isinstance(value, Iterable)
    return () if value is None else (value,) if is_one else tuple(value)


def _converted(convert: Callable[[str], Any], what: str) -> Callable[[Any, Option], Any]:
    def read(value: Any, option: Option) -> Any:
        try:
            return convert(value) if isinstance(value, str) else value
        except ValueError:
            raise InputError(f"{option.flag} {value} is not {what}", f"Give {what}.") from None

    return read


def _comma_list(value: Any, option: Option) -> tuple[str, ...]:
    """Items that hold a comma are quoted, as in CSV."""
    if isinstance(value, str):
        rows = csv.reader(value.splitlines(), skipinitialspace=True)
        return tuple(item.strip() for row in rows for item in row if item.strip())
    return tuple(text_of(plain(item)) for item in several(plain(value) if hasattr(value, "tolist") else value))


def _assignments(value: Any, option: Option) -> tuple[tuple[str, str], ...]:
    """From {"from": "to"}, {"from": ["one", "other"]}, or "FROM=TO" as on the command line."""
    if not isinstance(value, Mapping):
        return tuple(_assignment(str(text), option) for text in several(value))
    choices = ((key, items if isinstance(items, list | tuple | set) else [items]) for key, items in value.items())
    return tuple((text_of(plain(key)), text_of(plain(item))) for key, items in choices for item in items)


def assignment_in(text: str) -> tuple[str, str] | None:
    """Split at the first = that isn't part of a path's [key=value], or of <= or >=, which labels often hold."""
    match = re.fullmatch(r"(?s)((?>\[[^\[\]=]++=[^\]]*+\]|.)+?)(?<![<>!])=(.*)", text)
    return (match[1], match[2]) if match else None


def _assignment(text: str, option: Option) -> tuple[str, str]:
    if pair := assignment_in(text):
        return pair
    cause = f"{option.flag} {text} is not of the form {option.metavar}"
    raise InputError(cause, f"Write it as {option.flag} {option.metavar}.")


def _switch(value: Any, option: Option) -> bool:
    """Text such as "false" is true to Python, and would turn the switch on."""
    if not isinstance(switch := plain(value), bool):
        raise InputError(f"{option.name} is {value!r}", "Give True or False.")
    return switch


def one_of(*choices: str) -> Form:
    def read(value: Any, option: Option) -> str:
        if value not in choices:
            raise InputError(f"{option.flag} {value} is unknown", f"Use one of {', '.join(choices)}.")
        return str(value)

    return Form(read, choices=choices)


TEXT = Form()
INPUT = Form(is_input=True)
OUTPUT = Form(is_output=True)
FLAG = Form(_switch, words=0)
NUMBER = Form(_converted(float, "a number"))
WHOLE_NUMBER = Form(_converted(int, "a whole number"))
TWO_NUMBERS = Form(lambda value, option: tuple(NUMBER.read(item, option) for item in several(value)), words=2)
SEVERAL = Form(lambda value, _: several(value), is_repeatable=True)
TEXTS = Form(lambda value, _: tuple(map(str, several(value))), is_repeatable=True)
COMMA_LIST = Form(_comma_list)
ASSIGNMENTS = Form(_assignments, is_repeatable=True, takes_mapping=True)


def option(
    help: str,
    metavar: str | None = None,
    form: Form = TEXT,
    default: Any = None,
    panel: str | None = None,
    short_flag: str | None = None,
) -> Any:
    """A field of an `Options` class. Its flag is its name."""
    default = () if form.is_repeatable else False if form is FLAG else default
    declared = {"help": help, "metavar": metavar, "form": form, "panel": panel, "short_flag": short_flag}
    return field(default=default, metadata=declared)


def column(help: str, form: Form = TEXT, panel: str | None = None) -> Any:
    return option(help, "COLUMN", form, panel=panel)


def flag(help: str, panel: str | None = None) -> Any:
    return option(help, form=FLAG, panel=panel)


def _is_tuple(annotation: Any) -> bool:
    return any(get_origin(member) is tuple for member in (annotation, *get_args(annotation)))


@dataclass(frozen=True, kw_only=True)
class Options:
    @classmethod
    @cache
    def declared(cls) -> list[Option]:
        return [
            Option(found.name, found.default, **found.metadata, holds_several=_is_tuple(found.type))
            for found in fields(cls)
            if found.metadata
        ]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From whichever of the given values are this class's options."""
        values = {}
        for declared in cls.declared():
            if given.get(declared.name) is not None:
                values[declared.name] = declared.form.read(given[declared.name], declared)
            elif declared.name in given and declared.form.takes_none:
                values[declared.name] = None
        return cls(**values)

    def inputs(self) -> list[Any]:
        """What its options name to be read."""
        return [getattr(self, declared.name) for declared in self.declared() if declared.form.is_input]


def _comma_text(value: Any, texts: Sequence[str]) -> str:
    if not isinstance(value, tuple):
        return texts[0]
    return ",".join('"{}"'.format(text.replace('"', '""')) if {",", '"'} & set(text) else text for text in texts)


def command_words(declared: Sequence[Option], given: Mapping[str, Any]) -> list[str]:
    """The given options as they are typed."""
    words = []
    for option in declared:
        if (value := given.get(option.name)) is None or (value := option.form.read(value, option)) == option.default:
            continue
        texts = ["=".join(item) if isinstance(item, tuple) else str(item) for item in several(value)]
        if option.form.is_repeatable:
            words += [word for text in texts for word in (option.flag, text)]
        else:
            words += [
                option.flag,
                *(texts if option.form.words == 2 else [_comma_text(value, texts)][: option.form.words]),
            ]
    return words
