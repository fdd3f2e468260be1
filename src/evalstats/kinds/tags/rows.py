"""A row's two cells, as the tags that were found, missed and added."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from evalstats.base.cells import is_missing, text_of
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped
from evalstats.kinds.tags import Tags
from evalstats.kinds.tags.cells import Tag, Token, lenient, marks_ends, strict, tags_in, tokens_in, value_in
from evalstats.matching.labels import Labeller
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

# Tags by what tells them apart.
TagSet = dict[Hashable, Tag]
LabelCounts = tuple[tuple[str, int], ...]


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
        expected, given = _gold_tags(gold), tags_in(value_in(pred, is_reply=True))
        detail = None if given is None else _shared_detail([*expected, *given])
        if given is None or detail is None:
            return Row(UNMATCHED, self._set_of(expected, _shared_detail(expected)), {})
        return Row(ANSWERED, self._set_of(expected, detail), self._set_of(given, detail))

    def _of_sequences(self, gold: Any, pred: Any, needs_ends: bool) -> Row:
        expected, given = self._tokens(gold, is_reply=False), self._tokens(pred, is_reply=True)
        if expected is None:
            remedy = 'Give a tag for each token, such as ["B-city", "I-city", "O"], or leave out --bio.'
            raise InputError(f"gold is not a sequence of BIO tags: {clipped(text_of(gold))}", remedy)
        gold_marks_ends = marks_ends(expected)
        tags = self._entities(expected, needs_ends or gold_marks_ends)
        if given is None or len(given) != len(expected):
            return Row(UNMATCHED, tags, {}, gold_marks_ends)
        answer = self._entities(given, needs_ends or gold_marks_ends or marks_ends(given))
        return Row(ANSWERED, tags, answer, gold_marks_ends)

    def _tokens(self, cell: Any, is_reply: bool) -> list[Token] | None:
        value = value_in(cell, is_reply)
        tokens = tokens_in(cell if value is None else value)
        if tokens is None:
            return None
        # B-City I-city is one entity, so a type is spelt in one way throughout.
        spellings: dict[str, str] = {}
        labels = {label: self._renamed(label) for label in dict.fromkeys(label for _, label in tokens)}
        labels = {label: spellings.setdefault(self.labeller.key(new), new) for label, new in labels.items()}
        return [(place, labels[label]) for place, label in tokens]

    def _entities(self, tokens: list[Token], needs_ends: bool) -> TagSet:
        tags = strict(tokens, needs_ends) if self._bio == "strict" else lenient(tokens)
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
    value = value_in(cell, is_reply=False)
    tags, shown = tags_in(value), clipped(text_of(cell))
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
    if "O" in labels and any(label[1:2] == "-" for label in labels) and tokens_in(value):
        raise InputError(f"gold looks like a tag for each token: {shown}", "Give --bio lenient or --bio strict.")
    return tags
