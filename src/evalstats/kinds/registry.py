"""A kind's three pieces, each loaded when it is needed: its options, its scorer and its words."""

import re
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalstats.kinds import KINDS
from evalstats.model.options import Form, Option, Options
from evalstats.model.shared_options import SharedOptions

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
    return [replace(it, form=several) if it.name == "gold_file" else it for it in found]


def scorer_of(kind: "Kind") -> "Scorer[Any]":
    scorer: Scorer[Any] = import_module(kind.scoring_module or f"{kind.__module__}.scoring").SCORER(kind)
    return scorer


def words_for(command: str) -> "Words":
    from evalstats.layout.words import Words

    return import_module(f"evalstats.kinds.{command}.words").WORDS if command in KINDS else Words()


_FLAG = re.compile(
    r"(?<![\w\"'-])--(?!(?:baseline|save|only|accept|history|label|explore|all|brief|help|json)\b(?!-))([a-z][a-z-]*+)"
)
# The words that follow a flag in our messages where its value doesn't.
_NO_VALUE = re.compile(
    r" (?:and|or|for|of|to|in|with|is|was|has|can|could|would|left|adds|names|needs|picks|takes|makes|gives|renames)\b"
)


def as_keys(text: str) -> str:
    """A message as it reads in a suite, where an eval has keys and `run` takes none of their flags.

    >>> as_keys("Give --invalid skip or --allow-partial, then --save DIR. --where left out 2 rows; check --id.")
    'Give invalid: skip or allow-partial: true, then --save DIR. The key where left out 2 rows; check the key id.'
    """

    def key(match: re.Match[str]) -> str:
        before, after = match.string[: match.start()], match.string[match.end() :]
        if match[1] in _switches():
            return f"{match[1]}: true"
        if after.startswith(" ") and not _NO_VALUE.match(after):
            return f"{match[1]}:"
        return f"{'The' if before[-2:] in ('', '. ') else 'the'} key {match[1]}"

    return _FLAG.sub(key, text)


@cache
def _switches() -> set[str]:
    groups: list[type[Options]] = [SharedOptions, *map(kind_named, KINDS)]
    return {option.key for group in groups for option in group.declared() if not option.form.words}
