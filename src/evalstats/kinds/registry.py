"""A kind's three pieces, each loaded when it is needed: its options, its scorer and its words."""

import re
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalstats.kinds import KINDS
from evalstats.model.options import Form, Option, Options
from evalstats.model.shared_options import MistakeOptions, SharedOptions

if TYPE_CHECKING:
    from evalstats.kinds.contract.kind import Kind
    from evalstats.kinds.contract.scorer import Scorer
    from evalstats.layout.words import Words


def kind_named(command: str) -> "type[Kind]":
    if command not in KINDS:
        from evalstats.kinds.plugin import plugin_kind

        return plugin_kind(command)
    kind: type[Kind] = getattr(import_module(f"evalstats.kinds.{command}"), command.capitalize())
    return kind


def declared_for(kind: "type[Kind]", *groups: type[Options]) -> list[Option]:
    """Its own options and those of these groups, as it takes them."""
    found = [option for group in (kind, *groups) for option in group.declared()]
    if not kind.takes_several_gold_files:
        return found
    several = Form(is_repeatable=True, is_input=True)
    return [replace(option, form=several) if option.name == "gold_file" else option for option in found]


def scorer_of(kind: "Kind") -> "Scorer[Any]":
    scorer: Scorer[Any] = import_module(kind.scoring_module or f"{kind.__module__}.scoring").SCORER(kind)
    return scorer


def words_for(command: str) -> "Words":
    from evalstats.layout.words import Words

    if command not in KINDS:
        return Words()
    words: Words = import_module(f"evalstats.kinds.{command}").WORDS
    return words


# A message refers to an option by its flag. What follows the flag may be its value.
_REFERENCE = re.compile(r"(?<![\w\"'-])--(?P<key>[a-z][a-z-]*+)(?=(?: (?P<next>\S+))?)")
# The words that follow a flag in our messages where its value doesn't.
_NO_VALUE = re.compile(
    r"(?:and|or|for|of|to|in|on|if|with|both|also|now|is|was|has|does|can|can't|could|would|left|kept|found|contradict"
    r"|(?:add|name|need|pick|take|make|give|rename|hold|use|find|leave|pair|value|column)s?|reaches)[.,;:]?$"
)


def as_keys(text: str) -> str:
    """A message with its options spelt as the keys of a suite. Every other word stays as it is.

    >>> as_keys("Give --invalid skip or --allow-partial, then --save DIR. Pick another --headline or --id COLUMN.")
    'Give invalid: skip or allow-partial: true, then --save DIR. Pick another `headline` or id: COLUMN.'
    """

    def spelt(reference: re.Match[str]) -> str:
        key, following = reference["key"], reference["next"]
        if (option := _options_of_evals().get(key)) is None:
            return reference[0]
        if not option.form.words:
            return f"{key}: true"
        return f"`{key}`" if following is None or _NO_VALUE.match(following) else f"{key}:"

    return _REFERENCE.sub(spelt, text)


@cache
def _options_of_evals() -> dict[str, Option]:
    groups: list[type[Options]] = [SharedOptions, MistakeOptions, *map(kind_named, KINDS)]
    # `run` has an --explore of its own.
    return {option.key: option for group in groups for option in group.declared() if option.key != "explore"}
