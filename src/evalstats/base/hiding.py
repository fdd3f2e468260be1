"""What stays out of every output: credentials always, and the columns that --hide names."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import is_
from typing import Any

from evalstats.base.cells import SCALARS, container_in, key_of, unfenced
from evalstats.base.names import fits_pattern, words_of
from evalstats.base.paths import SELECTOR

HIDDEN = "[hidden]"
# How a credential's name ends, without what stands between its words.
_CREDENTIAL = re.compile(
    r"(?:(?:api|access|secret|private|subscription|account|license|signing|encryption|auth|app)key(?:id)?"
    r"|(?:api|access|auth|refresh|bearer|session|security|oauth|csrf)token"
    r"|authorization|authorisation|cookie|password|passwd|passphrase|secret|credential|connectionstring)s?"
    r"(?:value|used|header|string|hash)?$"
)
_PROVIDER = re.compile(
    r"open(?:ai|router)|azure|anthropic|claude|gemini|google|aws|bedrock|cohere|mistral|groq|hf|api|llm"
)
# These name a credential only when they hold something like one. A token can be a word, and a key an answer.
_MAY_BE_CREDENTIAL = ("token", "auth", "jwt", "bearer", "pwd", "key")
_OPAQUE = re.compile(r"(?i:bearer |basic )?(?=.*[0-9A-Z])[\w.+/=~-]{16,}")
_PROVIDERS_KEY = re.compile(r"(?:sk|pk|rk|gsk|xai|hf)[-_]|AIza|AKIA")
# A name and its value in text that is no JSON: a call, an address, a header, or a request that was cut off.
_NAME = re.compile(r"""(?<![\w-])(?<!</)[\w-]{3,40}+(?=\\?["']?[:>]| ?=)""")
_VALUE = re.compile(
    r"""(?:\\?["']?: ?| ?= ?)(?:\\?["']([^"'\\\n]++)|\[([^\[\]]++))"""
    r"""|(?:=|\\?["']: ?|: (?=\S*[0-9_-]))(?!true|false|True|False)([^\s"',&)}]++)"""
    r"""|["']?>([^<]++)(?=</)"""
)
_HEADER_OR_ADDRESS = re.compile(
    r"(?i:authorization|api-key|cookie(?=: \S+=)): ([^\n]++)|://[^\s/:@]*+:([^\s/@]++)(?=@)"
)
_MOST_SPELLINGS = 64


@lru_cache(maxsize=2**12)
def names_a_credential(name: str) -> bool:
    """
    >>> [names_a_credential(name) for name in ("x-api-key", "clientSecret", "total_tokens", "secretary")]
    [True, True, False, False]
    """
    return bool(_CREDENTIAL.search("".join(words_of(name))))


def is_credential(name: str, value: Any) -> bool:
    """A verdict such as leaked_secret is none, nor a count such as api_tokens."""
    last = words_of(name)[-1:]
    if names_a_credential(name):
        return not isinstance(value, bool) and not (last == ("tokens",) and not isinstance(value, list | dict))
    if not last or last[0] not in _MAY_BE_CREDENTIAL or not isinstance(value, str) or not _OPAQUE.fullmatch(value):
        return False
    return last[0] != "key" or bool(_PROVIDERS_KEY.match(value)) or any(map(_PROVIDER.fullmatch, words_of(name)))


def without_credentials_in(text: str, is_hidden: Callable[[str], object] = lambda _: False) -> str:
    """And without the values of the names that are hidden.

    >>> without_credentials_in('city=Oslo, api_key=abc, f(password="x y"), {"Cookie": "a1", "n": "2"')
    'city=Oslo, api_key=[hidden], f(password="[hidden]"), {"Cookie": "[hidden]", "n": "2"'
    """
    if not _may_hold_keys(text):
        return text
    text = _HEADER_OR_ADDRESS.sub(lambda match: match[0].removesuffix(match[1] or match[2]) + HIDDEN, text)
    pieces, shown_from, searched = list[str](), 0, 0
    while name := _NAME.search(text, searched):
        searched = name.end()
        if (_may_name_a_credential(name[0]) or is_hidden(name[0])) and (match := _VALUE.match(text, searched)):
            value, searched = match[match.lastindex or 0], match.end()
            if is_credential(name[0], value) or is_hidden(name[0]):
                pieces += [text[shown_from : searched - len(value)], HIDDEN]
                shown_from = searched
    return "".join([*pieces, text[shown_from:]])


def _may_name_a_credential(name: str) -> bool:
    return names_a_credential(name) or not set(words_of(name)[-1:]).isdisjoint(_MAY_BE_CREDENTIAL)


def _may_hold_keys(text: str) -> bool:
    return "=" in text or ": " in text or '":' in text or '",' in text or "/" in text


class Hider:
    """`patterns` are names, paths and patterns. Each holds at any depth, so `email` also hides `user.email`."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(patterns)
        self._selectors = {(key, value) for pattern in patterns for key, value in SELECTOR.findall(pattern)}
        # Collects what is hidden, while `found` runs.
        self._found: list[tuple[str, Any]] | None = None
        self.pattern_for = lru_cache(maxsize=2**12)(self._pattern_for)

    def _pattern_for(self, path: str) -> str | None:
        fitting = (
            pattern for pattern in self._patterns if fits_pattern(path, pattern) or fits_pattern(path, f"*.{pattern}")
        )
        return next(fitting, None)

    def rows(self, rows: list[Any]) -> list[Any]:
        """Of which some may be None. Most rows hold plain cells, which a look at all of them at once shows."""
        if self._patterns or _may_need_hiding([row for row in rows if row]):
            return [self.cell(row) for row in rows]
        return rows

    def cell(self, cell: Any, path: str = "") -> Any:
        """The same object, if there is nothing to hide in it."""
        return self._inside(cell, [path])

    def found(self, row: dict[str, Any]) -> list[tuple[str, Any]]:
        """What the patterns hide of a row: each pattern, with a value."""
        self._found = found = list[tuple[str, Any]]()
        self.cell(row)
        self._found = None
        return found

    def _hides(self, paths: Sequence[str], value: Any) -> bool:
        patterns = list(filter(None, map(self.pattern_for, paths))) if self._patterns else []
        if self._found is not None:
            self._found += [(pattern, value) for pattern in patterns]
        return bool(patterns)

    def _inside(self, cell: Any, paths: Sequence[str]) -> Any:
        if isinstance(cell, dict):
            return self._in_object(cell, paths)
        if isinstance(cell, list):
            items = self._items(cell, paths)
            kept = [HIDDEN if self._hides(own, item) else self._inside(item, own) for item, own in items]
            is_header = len(cell) == 2 and isinstance(cell[0], str) and is_credential(cell[0], cell[1])
            return [cell[0], HIDDEN] if is_header else cell if all(map(is_, kept, cell)) else kept
        if not isinstance(cell, str):
            return cell
        if (held := container_in(unfenced(cell))) is None:
            return cell if (text := without_credentials_in(cell, self.pattern_for)) == cell else text
        kept = self._inside(held, paths)
        return cell if kept is held else json.dumps(kept, ensure_ascii=False, default=str)

    def _in_object(self, cell: dict[Any, Any], paths: Sequence[str]) -> dict[Any, Any]:
        kept = {}
        # As in a list of headers: {"name": "Authorization", "value": …}.
        label = cell.get("name", cell.get("key"))
        for key, value in cell.items():
            own = [f"{path}.{key}" if path else str(key) for path in paths] if self._patterns else paths
            name = label if key == "value" and isinstance(label, str) else str(key)
            if not self._hides(own, value) and not is_credential(name, value):
                kept[key] = self._inside(value, own)
        return cell if len(kept) == len(cell) and all(map(is_, kept.values(), cell.values())) else kept

    def _items(self, items: list[Any], paths: Sequence[str]) -> Iterator[tuple[Any, Sequence[str]]]:
        """Each with the paths that lead to it: by its place, by a selector, and as if the list weren't there."""
        for place, item in enumerate(items):
            steps = ["", f".{place}", f".{place - len(items)}"] if self._patterns else [""]
            if isinstance(item, dict):
                steps += [f"[{key}={value}]" for key, value in self._selectors if key_of(item.get(key)) == value]
            # In deeply nested lists the spellings would multiply without end.
            yield item, [path + step for path in paths for step in steps][:_MOST_SPELLINGS]


def _may_need_hiding(objects: Sequence[dict[Any, Any]]) -> bool:
    keys = set(map(str, set(chain.from_iterable(objects))))
    may_be_header = "value" in keys and ("name" in keys or "key" in keys)
    if may_be_header or any(map(_may_name_a_credential, keys)):
        return True
    cells = list(chain.from_iterable(held.values() for held in objects))
    types, text = set(map(type, cells)), "".join([cell for cell in cells if type(cell) is str])
    if not types <= SCALARS | {dict} or _may_hold_keys(text) or "{" in text or "[" in text:
        return True
    return dict in types and _may_need_hiding([cell for cell in cells if type(cell) is dict])
