"""Spells the options in a message as the marker's keywords and the plug-in's flags."""

import re

from evalstats.kinds import KINDS
from evalstats.kinds.registry import as_keys
from evalstats.pytest_plugin.names import FALSE_ALARMS
from evalstats.suites.suite_file import keys_of

_FLAG_OF_RUN = re.compile(r"(?<![\w\"'-])--(baseline|save|accept|history|output|explore)(?![\w-])")
# A flag and the word after it, without the sentence's punctuation.
_FLAG = re.compile(r"""(?<![\w"'-])--[a-z][a-z-]*+(?: (?P<next>'[^']*+'|\S+?(?=[.,;:)]?(?:\s|$))))?""")
# What the messages about suites write out as keys.
_PHRASES = {
    r"the key was: ([\w.-]*\w)": r'was="\1"',
    r"(?:the key |Write it as )false-alarms: 5%": f"{FALSE_ALARMS} = 5% in pytest's configuration",
    r"\bno-id: true": "no_id=True",
    r"\bunpaired: true": "unpaired=True",
    r"Check --id and the answers, or compare runs on different items with --unpaired\.": (
        "Ids change when a case is renamed, or when two functions come to share an id. Give the old cases their old "
        "ids, and a new function's cases others, with ids= in parametrize."
    ),
    r"with id:,": "with id=,",
    r"with where: or (?:its own|a single) input": "with where=",
    r" --only saves the evals that pass\.": "",
}


def as_keywords(text: str) -> str:
    """
    >>> as_keywords("Give --invalid skip or --allow-partial, then --save DIR. Pick another --headline or --id COLUMN.")
    'Give invalid="skip" or allow_partial=True, then --evalstats-save DIR. Pick another `headline` or id="COLUMN".'
    """
    for phrase, replacement in _PHRASES.items():
        text = re.sub(phrase, replacement, text)
    return _FLAG.sub(_as_keyword, _FLAG_OF_RUN.sub(r"--evalstats-\1", text))


def _as_keyword(match: re.Match[str]) -> str:
    """By way of the key, since `as_keys` knows which flags take a value, and which words are none."""
    spelt, following = as_keys(match[0]), match["next"]
    if spelt.startswith("--"):
        return spelt
    key, _, rest = spelt.partition(" ")
    keyword = key.removesuffix(":").replace("-", "_")
    if key.startswith("`"):
        return f"{keyword} {rest}".rstrip()
    keyword += "_" if keyword == "as" else ""
    if rest != following:
        return f"{keyword}=True {as_keywords(following or '')}".rstrip()
    value = following.strip("'")
    return f'{keyword}="{value}"'


def with_keyword_names(text: str) -> str:
    """For a message about the marker itself, which names keys without a flag's dashes."""
    dashed = {key: option.name for kind in KINDS for key, option in keys_of(kind).items() if "-" in key}
    text = re.sub(r"(?<![\w/.-])[a-z]+(?:-[a-z]+)+(?![\w/-])", lambda word: dashed.get(word[0], word[0]), text)
    return text.replace("has no key ", "has no keyword ").replace("true or false, without quotes", "True or False")


def with_flags_in_captions(table: str) -> str:
    """A report's layout adds these few words of its own, and may break a line between them."""
    table = re.sub(r"--all(?=\s+(?:shows|has)\b)", "-v", table)
    table = re.sub(r"(?<=by )--(?=accept:)|--(?=explore\s+FILE)", "--evalstats-", table)
    return re.sub(r"\bmistakes:\s+FILE", 'mistakes="FILE"', table)
