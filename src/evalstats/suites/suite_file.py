"""A suite, from a file or from keywords: the keys that an eval may have, all checked before anything is scored."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from evalstats.analysis.evaluate import Evaluation, evaluate
from evalstats.analysis.gates.conditions import parse_condition
from evalstats.api.commands import options_of
from evalstats.base.config_files import ConfigFile, KeyPath, Unquoted, load_config_file
from evalstats.base.errors import InputError, suggestion
from evalstats.base.numbers import number_in
from evalstats.base.wording import listed, quoted
from evalstats.dataset.naming import named_inputs
from evalstats.dataset.saved import SavedTable
from evalstats.inputs.table import Table
from evalstats.kinds import KINDS, plugin_commands
from evalstats.kinds.registry import as_keys, kind_named, scorer_of
from evalstats.model.options import TEXT, TEXTS, Form, Option, one_of
from evalstats.model.results import GateResult
from evalstats.model.shared_options import SharedOptions
from evalstats.stats.core.settings import Settings

VERSION = 1
# It also names a file of the baseline.
NAME = r"\w[\w.-]{0,59}"
KIND = Option("kind", None, "The command that scores this eval.", "KIND", one_of(*KINDS), None, None)
INPUT = Option(
    "input", None, "The file or folder to score.", "FILE", Form(is_repeatable=True, is_input=True), None, None, True
)


_WAS = Option("was", None, "The name that the eval had in the baseline.", "NAME", TEXT, None, None)
_KEEP = Option(
    "keep", None, "Further columns that the baseline stores, to be shown.", "COLUMN", TEXTS, None, None, True
)
_TOP_KEYS = ("version", "defaults", "evals", "false-alarms", "$schema")
_MOST_FALSE_ALARMS = 0.5
_SHAPE = "Write evals:, under it each eval's name, and under that its kind:, input: and options."


def kinds_among(written: Iterable[Any]) -> list[str]:
    """Our own kinds, and the plug-ins that a suite names. No other is loaded, so a broken one spoils only its own."""
    others = [kind for kind in written if isinstance(kind, str) and kind not in KINDS]
    return [*KINDS, *(kind for kind in plugin_commands() if kind in others)] if others else [*KINDS]


def keys_of(kind: str) -> dict[str, Option]:
    return {
        option.key: option
        for option in (
            KIND if kind in KINDS else replace(KIND, form=one_of(kind)),
            INPUT,
            _WAS,
            _KEEP,
            *options_of(kind),
        )
    }


def as_typed(value: Any, option: Option) -> Any:
    """A key's value as the command line would hand it on, or None for null."""
    form, key = option.form, option.key
    word = value.lower() if isinstance(value, Unquoted) else None
    if word in ("null", "~"):
        return None
    if word == "" or value in ([], {}):
        raise InputError(f"{key} has no value", "Give it one, or remove the key; null cancels a default.")
    if not form.words:
        if word not in ("true", "false"):
            raise InputError(f"{key} is {_shown(value)}", "Write true or false, without quotes.")
        return word == "true"
    if isinstance(value, dict) and form.takes_mapping:
        return {name: _texts(item, option) for name, item in value.items()}
    if form.words > 1 and not (isinstance(value, list) and len(value) == form.words):
        shape = ", ".join((option.metavar or "").split())
        raise InputError(f"{key} takes {form.words} values", f"Write it as {key}: [{shape}].")
    if form.is_repeatable or (option.holds_several and isinstance(value, list)):
        return _texts(value, option)
    text = _text(value, option)
    if form.choices and text not in form.choices:
        remedy = f"{suggestion(text, form.choices)}Use one of {', '.join(form.choices)}."
        raise InputError(f"{key} can't be {quoted(text)}", remedy)
    return text


def _texts(value: Any, option: Option) -> list[str]:
    return [_text(item, option) for item in (value if isinstance(value, list) else [value])]


def _text(value: Any, option: Option) -> str:
    if not isinstance(value, str):
        remedy = f"Give {option.metavar}, in quotes if it has brackets, braces or a colon."
        raise InputError(f"{option.key} holds {_shown(value)} where one value belongs", remedy)
    return str(value)


def _shown(value: Any) -> str:
    return f"the text {quoted(value)}" if isinstance(value, str) else "a list" if isinstance(value, list) else "keys"


@dataclass(frozen=True)
class EvalSpec:
    name: str
    kind: str
    inputs: list[str]
    # By their Python names, as the command's function takes them.
    options: dict[str, Any]
    # The name that it had, and the further columns that its baseline stores.
    was: str | None = None
    keep: Sequence[str] = ()
    # Rows in memory, in place of the inputs.
    table: Table | None = None
    # What went wrong while those rows were made. Nothing accepts these.
    failed_gates: Sequence[GateResult] = ()

    def evaluated(self, saved: SavedTable | None, changed: Mapping[str, Any]) -> Evaluation:
        given = {**self.options, **changed}
        scorer, options = scorer_of(kind_named(self.kind).of(given)), SharedOptions.of(given)
        inputs = {self.name: self.table} if self.table else named_inputs(self.inputs)
        return evaluate(self.kind, inputs, scorer, options, saved, may_stand_alone=True)

    def paths(self, is_input: bool) -> list[str]:
        """What its options name to be read, or to be written."""
        declared = [
            option for option in keys_of(self.kind).values() if option.form.is_path and option.form.is_input == is_input
        ]
        values = [self.options.get(option.name) or [] for option in declared]
        return [path for value in values for path in (value if isinstance(value, list) else [value])]


@dataclass(frozen=True)
class Suite:
    evals: list[EvalSpec]
    # The share of runs that luck may fail, by all the no-regression gates together.
    false_alarms: float | None
    folder: str
    file: str | None = None
    # Spells the options in a message as this suite's author writes them.
    spelt: Callable[[str], str] = as_keys
    # Otherwise an eval that only the baseline has may still exist.
    lists_every_eval: bool = True


def load_suite(path: str | os.PathLike[str]) -> Suite:
    try:
        return _suite(path)
    except InputError as error:
        error.cause, error.remedy = as_keys(error.cause), as_keys(error.remedy)
        raise


def eval_of_keywords(name: str, keywords: Mapping[str, Any], folder: str) -> EvalSpec:
    """An eval without inputs, whose keys have _ for - and whose values are JSON's. Paths start at the folder."""
    # A name that ends in a slash has the folder as its parent.
    file, kinds = ConfigFile(os.path.join(folder, "")), kinds_among([keywords.get("kind")])
    keys = {option.name: key for kind in kinds for key, option in keys_of(kind).items()}
    own = {keys.get(keyword, keyword): _as_written(value) for keyword, value in keywords.items()}
    return _eval(file, name, own, {}, kinds)


def _as_written(value: Any) -> Any:
    """As a suite's file would hold it."""
    if isinstance(value, dict):
        return {key: _as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    return value if isinstance(value, str) else Unquoted(json.dumps(value))


def refuse_unfit_name(name: str, earlier: Iterable[str]) -> None:
    if not re.fullmatch(NAME, name):
        remedy = "Use up to 60 letters, digits, dots, - and _, since it also names a file of the baseline."
        raise InputError(f"{quoted(name)} can't be an eval's name", remedy)
    for other in (other for other in earlier if other != name and other.casefold() == name.casefold()):
        raise InputError(f"the names {other} and {name} differ only in case", "Rename one.")


def false_alarms_in(written: Any) -> float | None:
    share = number_in(written, takes_percent=True)
    if written is not None and not (share and 0 < share <= _MOST_FALSE_ALARMS):
        raise InputError("false-alarms is no share from 0 to 50%", "Write it as false-alarms: 5%.")
    return share


def _suite(path: str | os.PathLike[str]) -> Suite:
    if not os.path.exists(path):
        raise InputError("there is no such suite", f"Name the suite's file, or make one. {_SHAPE}", file=str(path))
    file = load_config_file(path, keeps_text=True)
    top = _mapping(file, file.value, ())
    if (version := top.get("version", str(VERSION))) != str(VERSION):
        cause = f"the suite has format version {quoted(version)}, and this evalstats reads {VERSION}"
        raise file.error(cause, f"Upgrade evalstats, or write version: {VERSION}.", ("version",))
    _refuse_unknown(file, top, _TOP_KEYS, (), "a suite")
    defaults = _mapping(file, top["defaults"], ("defaults",)) if top.get("defaults") else {}
    evals = _mapping(file, top.get("evals"), ("evals",))
    kinds = kinds_among(own.get("kind") for own in (defaults, *evals.values()) if isinstance(own, dict))
    _check_defaults(file, defaults, kinds)
    found = dict[str, EvalSpec]()
    for name, own in evals.items():
        here = ("evals", name)
        with _at(file, here):
            refuse_unfit_name(name, found)
        found[name] = _eval(file, name, _mapping(file, own, here), defaults, kinds)
        if not found[name].inputs:
            raise file.error(f"the eval {name} has no input", "Add input: with the file to score.", here)
    with _at(file, ("false-alarms",)):
        return Suite([*found.values()], false_alarms_in(top.get("false-alarms")), os.path.dirname(path), file.name)


@contextmanager
def _at(file: ConfigFile, path: KeyPath) -> Iterator[None]:
    """Gives an error the line of this key."""
    try:
        yield
    except InputError as error:
        raise file.error(error.cause, error.remedy, path) from None


def _mapping(file: ConfigFile, value: Any, path: KeyPath) -> dict[str, Any]:
    if not isinstance(value, dict) or not value:
        raise file.error(f"{path[-1] if path else 'the file'} holds no keys", _SHAPE, path)
    return value


def _refuse_unknown(file: ConfigFile, keys: Collection[str], known: Collection[str], path: KeyPath, whose: str) -> None:
    for key in keys:
        if key not in known:
            remedy = suggestion(key, known).rstrip() or f"The keys are {listed([*known], 60)}."
            raise file.error(f"{whose} has no key {key}", remedy, (*path, key))


def _check_defaults(file: ConfigFile, defaults: Mapping[str, Any], kinds: Sequence[str]) -> None:
    """Also those that no eval uses yet. One key can take another form in each kind, and has to fit one of them."""
    every = [keys_of(kind) for kind in kinds] if defaults else []
    _refuse_unknown(file, defaults, {key: None for keys in every for key in keys}, ("defaults",), "an eval of any kind")
    for key, value in defaults.items():
        options, errors = [keys[key] for keys in every if key in keys], []
        for option in options:
            try:
                _value(file, value, option, ("defaults", key))
            except InputError as error:
                errors.append(error)
        if len(errors) == len(options):
            raise errors[0]


def _value(file: ConfigFile, written: Any, option: Option, path: KeyPath) -> Any:
    with _at(file, path):
        if (value := as_typed(written, option)) is not None:
            option.form.read(value, option)
    if value is None or not option.form.is_path:
        return value
    paths = value if isinstance(value, list) else [value]
    if any(path in ("-", "") or "\0" in path for path in paths):
        raise file.error(f"{option.key} must name a file", "A suite has no standard input or output.", path)
    paths = [os.path.join(os.path.dirname(file.name), path) for path in paths]
    return paths if isinstance(value, list) else paths[0]


def _eval(
    file: ConfigFile, name: str, own: Mapping[str, Any], defaults: Mapping[str, Any], kinds: Sequence[str]
) -> EvalSpec:
    here, written = ("evals", name), {**defaults, **own}
    places = {key: (*here, key) if key in own else ("defaults", key) for key in written}
    kind = (
        _value(file, written["kind"], replace(KIND, form=one_of(*kinds)), places["kind"]) if "kind" in written else None
    )
    if kind is None:
        _refuse_unknown(file, own, {key: None for kind in KINDS for key in keys_of(kind)}, here, "an eval")
        raise file.error(f"the eval {name} has no kind", f"Add kind: with one of {', '.join(KINDS)}.", here)
    keys = keys_of(kind)
    _refuse_unknown(file, own, keys, here, f"an eval of the kind {kind}")
    values = {key: _value(file, written[key], keys[key], places[key]) for key in written if key in keys}
    # An eval's own gates and hidden columns must not switch the shared ones off in silence.
    for key in ("require", "hide"):
        if own.get(key) and values[key] and key in defaults:
            shared = _value(file, defaults[key], keys[key], ("defaults", key)) or []
            values[key] = list(dict.fromkeys([*shared, *values[key]]))
    options = {keys[key].name: value for key, value in values.items() if key not in ("kind", "input", "was", "keep")}
    if error := _objection(kind, options):
        # The key at fault is the last one without which the objection goes away.
        for key in reversed(values):
            rest = {option: value for option, value in options.items() if option != keys[key].name}
            if str(_objection(kind, rest)) != str(error):
                raise file.error(error.cause, error.remedy, places[key])
        raise file.error(error.cause, error.remedy, here)
    return EvalSpec(name, kind, values.get("input") or [], options, values.get("was"), values.get("keep") or ())


def _objection(kind: str, given: Mapping[str, Any]) -> InputError | None:
    """What the command would say of these options before it reads a row."""
    try:
        options = SharedOptions.of(given)
        Settings(options.resamples, options.confidence, options.seed, options.method)
        for gate in (*options.require, *([] if options.fail_under is None else [f"headline>={options.fail_under}"])):
            parse_condition(gate)
        scorer_of(kind_named(kind).of(given))
    except InputError as error:
        # A fault in another file, such as a rubric, stops only the eval that reads it.
        return None if error.file else error
    return None
