"""The tags in a cell: labels, entities, values by their type, or a BIO tag for each token."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from evalstats.base.cells import check_entries, collection_in, is_missing, text_of
from evalstats.base.json_text import parse_cell
from evalstats.base.numbers import number_of
from evalstats.model.statuses import is_not_found

_TYPE_KEYS = ("type", "label", "entity_type", "entity_group", "tag", "category")
_TEXT_KEYS = ("text", "value", "word", "mention", "entity", "name")
_START_KEYS = ("start", "start_char", "start_offset", "begin")
# The other controls of a Label Studio form.
_BESIDE_SPANS = ("textarea", "rating", "number")
_END_KEYS = ("end", "end_char", "end_offset")
# A token's place in its entity (Begin, Inside, End, Single or Outside), and the entity's type.
Token = tuple[str, str]

_TAG = re.compile(r"([BIESLU])(?:[-_](.*\S))?", re.IGNORECASE)
# BILOU is BIOES in other letters.
_PLACES = {"L": "E", "U": "S"}
_OUTSIDE = ("O", "")
_UNTYPED = "entity"


class Tag(NamedTuple):
    """A label; or with a text, a span or both, an entity of that type."""

    label: str
    text: str | None = None
    span: tuple[int, int] | None = None

    def __str__(self) -> str:
        details = [*([self.text] if self.text else []), *(["{}-{}".format(*self.span)] if self.span else [])]
        return f"{self.label}: {' at '.join(details)}" if details else self.label


def value_in(cell: Any, is_reply: bool) -> Any:
    """The list or object that a cell is; in a reply, also one in a fence or in prose."""
    if (whole := collection_in(cell)) is not None:
        return whole
    parsed = parse_cell(cell) if is_reply and not is_not_found(cell) else None
    return parsed.value if parsed else None


def tags_in(value: Any) -> list[Tag] | None:
    """None when it has none of the shapes.

    >>> [*map(str, tags_in({"city": ["Oslo"]}) + tags_in([{"label": "firm", "start": 0, "end": 4}]) + tags_in(["ux"]))]
    ['city: Oslo', 'firm: 0-4', 'ux']
    """
    if _is_annotation(value):
        value = [value]
    if isinstance(value, dict):
        return _by_type({label: texts for label, texts in value.items() if not is_missing(texts)})
    if not isinstance(value, list):
        return None
    check_entries(len(value))
    entries = _unnested([entry for entry in value if not is_missing(entry)])
    if all(map(_is_word, entries)):
        return [Tag(text_of(entry)) for entry in entries]
    entities = [entity for entry in entries if isinstance(entry, dict) and (entity := _entity(entry))]
    return entities if len(entities) == len(entries) else None


def _is_annotation(value: Any) -> bool:
    """Label Studio's, or a prediction in the same form."""
    marks = {"completed_by", "was_cancelled", "model_version"}
    return isinstance(value, dict) and isinstance(value.get("result"), list) and not marks.isdisjoint(value)


def _unnested(entries: list[Any]) -> list[Any]:
    """Label Studio keeps a span under `value`, with a list of labels. Of several annotations, none is picked."""
    if entries and all(map(_is_annotation, entries)):
        kept = [entry["result"] for entry in entries if not entry.get("was_cancelled")]
        entries = kept[0] if len(kept) == 1 else entries
    unnested = []
    for entry in entries:
        if isinstance(entry, dict) and "from_name" in entry and entry.get("type") in _BESIDE_SPANS:
            continue
        if isinstance(entry, dict) and entry.get("type") == "relation" and "from_id" in entry:
            continue
        span = entry["value"] if isinstance(entry, dict) and isinstance(entry.get("value"), dict) else entry
        labels = span.get("labels") if isinstance(span, dict) else None
        unnested += [span | {"type": label} for label in labels] if isinstance(labels, list) and labels else [entry]
    return unnested


def _is_word(value: Any) -> bool:
    return type(value) in (str, int, float)


def _by_type(value: dict[str, Any]) -> list[Tag] | None:
    if not all(isinstance(texts, list) and label.strip() for label, texts in value.items()):
        return None
    check_entries(sum(map(len, value.values())))
    found = [(label, text) for label, texts in value.items() for text in texts if not is_missing(text)]
    return [Tag(label, text_of(text)) for label, text in found] if all(_is_word(text) for _, text in found) else None


def _entity(entry: dict[str, Any]) -> Tag | None:
    words = {key.casefold(): value for key, value in entry.items() if _is_word(value) and not is_missing(value)}
    label, text, start, end = (
        next((text_of(words[key]) for key in keys if key in words), None)
        for keys in (_TYPE_KEYS, _TEXT_KEYS, _START_KEYS, _END_KEYS)
    )
    offsets = [int(number) for number in map(number_of, (start, end)) if number is not None and number.is_integer()]
    span = (offsets[0], offsets[1]) if len(offsets) == 2 else None
    return Tag(label, text, span) if label and (text or span) else None


def tokens_in(value: Any) -> list[Token] | None:
    """From a list of tags, or text with spaces between them; None when any is no tag."""
    entries = value.split() if isinstance(value, str) else value
    if not isinstance(entries, list):
        return None
    check_entries(len(entries))
    tokens = []
    for entry in entries:
        if entry in ("O", "o"):
            tokens.append(_OUTSIDE)
        elif isinstance(entry, str) and (match := _TAG.fullmatch(entry.strip())):
            place = match[1].upper()
            tokens.append((_PLACES.get(place, place), match[2] or _UNTYPED))
        else:
            return None
    return tokens


def marks_ends(tokens: list[Token]) -> bool:
    return any(place in "ES" for place, _ in tokens)


def lenient(tokens: list[Token]) -> Iterator[Tag]:
    """conlleval's rule: any tag that doesn't continue an entity begins one.

    >>> [*map(str, lenient(tokens_in("I-x I-x B-x O E-y")))]
    ['x: 0-2', 'x: 2-3', 'y: 4-5']
    """
    start = 0
    for index, ((last_place, last_type), (place, type_)) in enumerate(pairwise([_OUTSIDE, *tokens, _OUTSIDE])):
        if not (last_place in "BI" and place in "IE" and type_ == last_type):
            if last_place != "O":
                yield Tag(last_type, span=(start, index))
            start = index


def strict(tokens: list[Token], needs_ends: bool) -> Iterator[Tag]:
    """Only entities that begin as one should, and in BIOES end so too."""
    for tag in lenient(tokens):
        assert tag.span is not None
        (first, _), (last, _) = tokens[tag.span[0]], tokens[tag.span[1] - 1]
        if first in "BS" and (last in "ES" or not needs_ends):
            yield tag
