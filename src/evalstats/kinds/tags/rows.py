"""The tags in a row's two cells, and which of them were found, missed and added."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from evalstats.base.cells import check_entries, collection_in, is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.json_text import parse_cell
from evalstats.base.numbers import number_of
from evalstats.base.wording import clipped
from evalstats.kinds.tags import Tags
from evalstats.matching.labels import Labeller
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED, is_not_found

_TYPE_KEYS = ("type", "label", "entity_type", "entity_group", "tag", "category")
_TEXT_KEYS = ("text", "value", "word", "mention", "entity", "name")
_START_KEYS = ("start", "start_char", "start_offset", "begin")
_END_KEYS = ("end", "end_char", "end_offset")
# The other controls of a Label Studio form.
_BESIDE_SPANS = ("textarea", "rating", "number")

# A token's place in its entity (Begin, Inside, End, Single or Outside), and the entity's type.
Token = tuple[str, str]
_TAG = re.compile(r"([BIESLU])(?:[-_](.*\S))?", re.IGNORECASE)
# BILOU is BIOES in other letters.
_PLACES = {"L": "E", "U": "S"}
_OUTSIDE = ("O", "")
_UNTYPED = "entity"

LabelCounts = tuple[tuple[str, int], ...]


class Tag(NamedTuple):
    """A label; or with a text, a span or both, an entity of that type."""

    label: str
    text: str | None = None
    span: tuple[int, int] | None = None

    def __str__(self) -> str:
        details = [*([self.text] if self.text else []), *(["{}-{}".format(*self.span)] if self.span else [])]
        return f"{self.label}: {' at '.join(details)}" if details else self.label


# Tags by what tells them apart.
TagSet = dict[Hashable, Tag]


def _value_in(cell: Any, is_reply: bool) -> Any:
    """The list or object that a cell is; in a reply, also one in a fence or in prose."""
    if (whole := collection_in(cell)) is not None:
        return whole
    parsed = parse_cell(cell) if is_reply and not is_not_found(cell) else None
    return parsed.value if parsed else None


def _tags_in(value: Any) -> list[Tag] | None:
    """None when it has none of the shapes.

    >>> [*map(str, _tags_in({"city": ["Oslo"]}) + _tags_in([{"label": "firm", "start": 0, "end": 4}]))]
    ['city: Oslo', 'firm: 0-4']
    >>> [*map(str, _tags_in(["ux"]))]
    ['ux']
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


def _tokens_in(value: Any) -> list[Token] | None:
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


def _marks_ends(tokens: list[Token]) -> bool:
    return any(place in "ES" for place, _ in tokens)


def _lenient(tokens: list[Token]) -> Iterator[Tag]:
    """conlleval's rule: any tag that doesn't continue an entity begins one.

    >>> [*map(str, _lenient(_tokens_in("I-x I-x B-x O E-y")))]
    ['x: 0-2', 'x: 2-3', 'y: 4-5']
    """
    start = 0
    for index, ((last_place, last_type), (place, type_)) in enumerate(pairwise([_OUTSIDE, *tokens, _OUTSIDE])):
        if not (last_place in "BI" and place in "IE" and type_ == last_type):
            if last_place != "O":
                yield Tag(last_type, span=(start, index))
            start = index


def _strict(tokens: list[Token], needs_ends: bool) -> Iterator[Tag]:
    """Only entities that begin as one should, and in BIOES end so too."""
    for tag in _lenient(tokens):
        assert tag.span is not None
        (first, _), (last, _) = tokens[tag.span[0]], tokens[tag.span[1] - 1]
        if first in "BS" and (last in "ES" or not needs_ends):
            yield tag


class Record(NamedTuple):
    status: int
    # By gold's spelling of the label.
    found: LabelCounts = ()
    missed: LabelCounts = ()
    # By the label's key.
    extra: LabelCounts = ()
    # For --bio strict: whether gold shows itself to be BIOES, and the row's record if any other gold does.
    marks_ends: bool = False
    with_ends: "Record | None" = None


class Row(NamedTuple):
    status: int
    gold: TagSet
    answer: TagSet
    marks_ends: bool = False

    @property
    def missed(self) -> list[Tag]:
        return [tag for key, tag in self.gold.items() if key not in self.answer]

    @property
    def extra(self) -> list[Tag]:
        return [tag for key, tag in self.answer.items() if key not in self.gold]


class RowReader:
    def __init__(self, options: Tags) -> None:
        self._bio = options.bio
        self.labeller = labeller = Labeller(options.exact)
        self._renames = {labeller.key(old): new for old, new in options.map}
        self.given = labeller.given(None if options.labels is None else [*map(self._renamed, options.labels)])

    def record(self, gold: Any, pred: Any) -> Record:
        record = self._counted(self.row(gold, pred))
        if self._bio != "strict" or record.marks_ends:
            return record
        return record._replace(with_ends=self._counted(self.row(gold, pred, needs_ends=True)))

    def _counted(self, row: Row) -> Record:
        found = (tag.label for key, tag in row.gold.items() if key in row.answer)
        missed, extra = (tag.label for tag in row.missed), (self.labeller.key(tag.label) for tag in row.extra)
        counts = _counts(found), _counts(missed), _counts(extra)
        return Record(row.status, *counts, row.marks_ends)

    def row(self, gold: Any, pred: Any, needs_ends: bool = False) -> Row:
        """`needs_ends` reads tag sequences as BIOES, also where they have no E or S."""
        if is_missing(gold):
            return Row(UNASKED, {}, {})
        row = self._of_sequences(gold, pred, needs_ends) if self._bio else self._of_lists(gold, pred)
        for tag in row.gold.values():
            self.labeller.check_given(self.labeller.gold(tag.label) or "", self.given)
        return row._replace(status=MISSING) if is_missing(pred) else row

    def _of_lists(self, gold: Any, pred: Any) -> Row:
        expected, given = _gold_tags(gold), _tags_in(_value_in(pred, is_reply=True))
        detail = None if given is None else _shared_detail([*expected, *given])
        if given is None or detail is None:
            return Row(UNMATCHED, self._set_of(expected, _shared_detail(expected)), {})
        return Row(ANSWERED, self._set_of(expected, detail), self._set_of(given, detail))

    def _of_sequences(self, gold: Any, pred: Any, needs_ends: bool) -> Row:
        expected, given = self._tokens(gold, is_reply=False), self._tokens(pred, is_reply=True)
        if expected is None:
            remedy = 'Give a tag for each token, such as ["B-city", "I-city", "O"], or leave out --bio.'
            raise InputError(f"gold is not a sequence of BIO tags: {clipped(text_of(gold))}", remedy)
        gold_marks_ends = _marks_ends(expected)
        tags = self._entities(expected, needs_ends or gold_marks_ends)
        if given is None or len(given) != len(expected):
            return Row(UNMATCHED, tags, {}, gold_marks_ends)
        answer = self._entities(given, needs_ends or gold_marks_ends or _marks_ends(given))
        return Row(ANSWERED, tags, answer, gold_marks_ends)

    def _tokens(self, cell: Any, is_reply: bool) -> list[Token] | None:
        value = _value_in(cell, is_reply)
        tokens = _tokens_in(cell if value is None else value)
        if tokens is None:
            return None
        # B-City I-city is one entity, so a type is spelt in one way throughout.
        spellings: dict[str, str] = {}
        labels = {label: self._renamed(label) for label in dict.fromkeys(label for _, label in tokens)}
        labels = {label: spellings.setdefault(self.labeller.key(new), new) for label, new in labels.items()}
        return [(place, labels[label]) for place, label in tokens]

    def _entities(self, tokens: list[Token], needs_ends: bool) -> TagSet:
        tags = _strict(tokens, needs_ends) if self._bio == "strict" else _lenient(tokens)
        return {(self.labeller.key(tag.label), tag.span): tag for tag in tags}

    def _renamed(self, label: str) -> str:
        return self.labeller.spelling(self._renames.get(self.labeller.key(label), label))

    def _set_of(self, tags: list[Tag], detail: str | None) -> TagSet:
        key, found = self.labeller.key, TagSet()
        for label, text, span in tags:
            label = self._renamed(label)
            which = span if detail == "span" else text and key(text)
            found.setdefault((key(label), which), Tag(label, text, span))
        return found


def _counts(labels: Iterable[str]) -> LabelCounts:
    return tuple(sorted(Counter(labels).items()))


def _shared_detail(tags: list[Tag]) -> str | None:
    """What all of them can be compared by; None when there is nothing."""
    if all(tag.span for tag in tags):
        return "span"
    if all(tag.text for tag in tags):
        return "text"
    return None if any(tag.span or tag.text for tag in tags) else "label"


def _gold_tags(cell: Any) -> list[Tag]:
    value = _value_in(cell, is_reply=False)
    tags, shown = _tags_in(value), clipped(text_of(cell))
    if tags is None or _shared_detail(tags) is None:
        remedy = (
            'Give labels as ["a", "b"], or entities as {"city": ["Oslo"]} or as objects with a type, '
            "and all with a text or all with a start and an end. A dotted path reaches inside JSON."
        )
        raise InputError(f"gold is not a list of tags: {shown}", remedy)
    # Read as sets, the next two would score nearly 1 whatever the answers.
    labels = {tag.label for tag in tags if not (tag.text or tag.span)}
    if len(labels) < len(tags) and labels and labels <= {"0", "1"}:
        raise InputError(f"gold looks like a 0 or 1 for each label: {shown}", "List the labels that the item has.")
    if "O" in labels and any(label[1:2] == "-" for label in labels) and _tokens_in(value):
        raise InputError(f"gold looks like a tag for each token: {shown}", "Give --bio lenient or --bio strict.")
    return tags
