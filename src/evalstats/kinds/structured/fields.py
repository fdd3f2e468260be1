"""One answer against its gold, field by field, and in the lists of --match entry by entry."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalstats.base.cells import text_of
from evalstats.base.errors import InputError
from evalstats.base.paths import value_at
from evalstats.base.wording import listed, quoted
from evalstats.matching.values.assignment import Pair, assigned, grouped
from evalstats.matching.values.equality import ABSENT, Matching, canonical_text
from evalstats.matching.values.meanings import ANY_ENTRY, WHOLE_VALUE, below, plain_path
from evalstats.model.inspection import Compared

RIGHT, WRONG, LACKING = "right", "wrong", "absent"


class Entries(NamedTuple):
    """The counts of one list."""

    path: str
    right: int
    expected: int
    given: int


@dataclass(slots=True)
class Findings:
    # Each field of gold, and how the answer fared on it.
    fields: list[tuple[str, str]] = field(default_factory=list)
    invented: list[str] = field(default_factory=list)
    lists: list[Entries] = field(default_factory=list)
    # How many fields are right. A matched list that has entries counts by those, and not as a field itself.
    right: int = 0
    # All that costs: gold's value, the answer's, and the path.
    failures: list[tuple[Any, Any, str]] = field(default_factory=list)
    # The entries of gold that the answer hasn't right, and the reverse.
    missing: list[Any] = field(default_factory=list)
    extra: list[Any] = field(default_factory=list)

    @property
    def share(self) -> float:
        return self.right / (self.right + len(self.failures)) if self.failures else float(bool(self.fields))


def _is_within(path: str, outer: str) -> bool:
    return outer in (path, WHOLE_VALUE) or path.startswith(f"{outer}.")


def _at_path(value: Any, path: str) -> Any:
    return value if path == WHOLE_VALUE else value_at(value, path, ABSENT)


class FieldChecker:
    def __init__(self, matching: Matching, picks: Iterable[str] | None, match: Iterable[str], no_extra: bool) -> None:
        self._matching, self._no_extra = matching, no_extra
        self.picks = None if picks is None else sorted(set(picks))
        # For each list of --match, the key that pairs its entries, if any.
        self.keys: dict[str, str] = {}
        for path, _, key in (text.partition("=") for text in match):
            if self.keys.setdefault(plain_path(path), key.strip()) != key.strip():
                raise InputError(f"--match pairs {path} in two ways", "Keep one of them.")
        self._checks_every_leaf = self.picks is None and not self.keys
        # Picks that hold a matched list, or lie in its entries, are found by walking gold; others by their path.
        self._walked_picks = [
            pick
            for pick in self.picks or ()
            if self.is_of_entries(pick) or any(_is_within(path, pick) for path in self.keys)
        ]

    def is_of_entries(self, path: str) -> bool:
        return any(_is_within(path, below(outer, ANY_ENTRY)) for outer in self.keys)

    def refuse_unknown_paths(self, fields: Collection[str], lists: Collection[str]) -> None:
        """Given those that all of gold has."""
        if unknown := [path for path in self.keys if path not in lists]:
            among = " among --fields" if self.picks else ""
            remedy = "Check its spelling in --match. For a list in a list, match both: orders and orders.*.items."
            raise InputError(f"no gold value has the list {listed(unknown)}{among}", remedy)
        walked = {pick for pick in self._walked_picks if any(_is_within(path, pick) for path in fields)}
        if unknown := sorted(set(self.picks or ()) - set(fields) - walked):
            raise InputError(f"no gold value has the field {listed(unknown)}", "Check its spelling in --fields.")

    def findings(self, gold: Any, answer: Any) -> Findings:
        found = Findings()
        if type(gold) is dict and gold and WHOLE_VALUE not in self.keys:
            self._check_object(gold, answer, "", found)
        else:
            self._check(gold, answer, WHOLE_VALUE, found)
        for path in self.picks or ():
            if path not in self._walked_picks and (item := _at_path(gold, path)) is not ABSENT:
                given = _at_path(answer, path)
                self._check_leaf(item, self._filled(item, given, isinstance(answer, dict | list)), path, found)
        return found

    def _filled(self, gold: Any, answer: Any, may_be_left_out: bool) -> Any:
        """Under --null-is-absent: null where gold has it, and otherwise absent."""
        if self._matching.null_is_absent and may_be_left_out and (answer is None or answer is ABSENT):
            return None if gold is None else ABSENT
        return answer

    def _check(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        if path in self.keys and self._has_picks(path):
            self._check_list(gold, answer, path, found)
        elif type(gold) is dict and gold:
            self._check_object(gold, answer, f"{path}.", found)
        elif self.picks is None or any(_is_within(path, pick) for pick in self._walked_picks):
            self._check_leaf(gold, answer, path, found)

    def _has_picks(self, path: str) -> bool:
        return self.picks is None or any(
            _is_within(path, pick) or _is_within(pick, path) for pick in self._walked_picks
        )

    def _check_leaf(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        if self._matching.same(gold, answer):
            found.fields.append((path, RIGHT))
            found.right += 1
        else:
            found.fields.append((path, LACKING if answer is ABSENT else WRONG))
            found.failures.append((gold, answer, path))

    def _check_object(self, gold: dict[str, Any], answer: Any, prefix: str, found: Findings) -> None:
        is_object, null_is_absent = type(answer) is dict, self._matching.null_is_absent
        answer = answer if is_object else {}
        for key, item in gold.items():
            given = answer.get(key, ABSENT)
            check = self._check_leaf if self._checks_every_leaf and type(item) is not dict else self._check
            check(item, self._filled(item, given, is_object) if null_is_absent else given, prefix + key, found)
        if answer.keys() != gold.keys():
            invented = [key for key in answer if key not in gold and not (null_is_absent and answer[key] is None)]
            found.invented += [prefix + key for key in invented]
            if self._no_extra:
                found.failures += [(ABSENT, answer[key], prefix + key) for key in invented]

    def _check_list(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        if gold is not None and not isinstance(gold, list):
            raise InputError(f"gold at {path} is not a list: {quoted(text_of(gold))}", "Fix it, or check --match.")
        golds, answers = gold or [], answer if isinstance(answer, list) else []
        inside, partners = below(path, ANY_ENTRY), dict(self._pairs(golds, answers, path))
        right, failures, missing, extra = set(), len(found.failures), len(found.missing), len(found.extra)
        wrong = []
        for place, entry in enumerate(golds):
            before = len(found.failures)
            self._check(entry, answers[partners[place]] if place in partners else ABSENT, inside, found)
            if place in partners and len(found.failures) == before:
                right.add(partners[place])
                continue
            wrong.append(entry)
            if len(found.failures) == before:
                # It has none of --fields, and is missed all the same.
                found.failures.append((entry, ABSENT, inside))
        # These hold the entries of any list further in.
        found.missing[missing:] = wrong
        found.extra[extra:] = [entry for place, entry in enumerate(answers) if place not in right]
        found.lists.append(Entries(path, len(right), len(golds), len(answers)))
        paired = set(partners.values())
        for entry in (entry for place, entry in enumerate(answers) if place not in paired):
            self._count_inner_lists(entry, inside, found)
            if golds:
                found.failures.append((ABSENT, entry, inside))
        if golds:
            is_right = len(found.failures) == failures
            found.fields.append((path, RIGHT if is_right else LACKING if answer is ABSENT else WRONG))
        else:
            self._check_leaf(gold, answer, path, found)

    def _count_inner_lists(self, value: Any, path: str, found: Findings) -> None:
        """The entries in an extra entry are extra too."""
        if isinstance(value, dict):
            for key, item in value.items():
                self._count_inner_lists(item, below(path, key), found)
        elif isinstance(value, list) and path in self.keys:
            found.lists.append(Entries(path, 0, 0, len(value)))
            for item in value:
                self._count_inner_lists(item, below(path, ANY_ENTRY), found)

    def _pairs(self, golds: Sequence[Any], answers: Sequence[Any], path: str) -> list[Pair]:
        def worth(gold: int, answer: int) -> tuple[bool, int]:
            found = Findings()
            self._check(golds[gold], answers[answer], below(path, ANY_ENTRY), found)
            return not found.failures, found.right

        def best(gold_places: list[int], answer_places: list[int]) -> list[Pair]:
            if len(answer_places) > 1:
                # Of pairings that are as good, the one taken must not depend on the answer's order.
                answer_places.sort(key=lambda place: canonical_text(answers[place]))
                gold_places.sort(key=lambda place: canonical_text(golds[place]))
            return assigned(gold_places, answer_places, worth)

        if key := self.keys[path]:
            names = [[value_at(entry, key, ABSENT) for entry in side] for side in (golds, answers)]
            if any(name is ABSENT for name in names[0]):
                cause = f"an entry of gold at {path} has no {key}"
                raise InputError(cause, f"Give each entry one, or pair them as fits best: --match {path}.")
            return [pair for group in self._grouped(*names) for pair in best(*group)]
        if self._matching.tolerance:
            return best(list(range(len(golds))), list(range(len(answers))))
        # Equal entries are best paired with each other, which leaves few to assign. Near ones may not be.
        equal = self._grouped(golds, answers)
        pairs = [pair for group in equal for pair in zip(*group, strict=False)]
        gold_rest = [place for own, other in equal for place in own[len(other) :]]
        return pairs + best(gold_rest, [place for other, own in equal for place in own[len(other) :]])

    def _grouped(self, golds: Sequence[Any], answers: Sequence[Any]) -> list[tuple[list[int], list[int]]]:
        return grouped([*map(self._matching.key, golds)], [*map(self._matching.key, answers)])


def _side(value: Any) -> list[Any]:
    return [] if value is ABSENT else [value]


class RecordingChecker(FieldChecker):
    """Keeps the values that the checker compares. Scoring doesn't, since it would be slower."""

    def __init__(self, matching: Matching, picks: Iterable[str] | None, match: Iterable[str], no_extra: bool) -> None:
        super().__init__(matching, picks, match, no_extra)
        self._entries = {below(path, ANY_ENTRY) for path in self.keys}
        # Each line with the findings that it is part of, since pairings that are only tried are checked too.
        self._lines: list[tuple[Findings, Compared]] = []
        self._failed_leaves: list[tuple[Any, Any, str]] = []

    def compared(self, gold: Any, answer: Any) -> list[Compared]:
        found = self.findings(gold, answer)
        lines = [line for findings, line in self._lines if findings is found]
        leaves = set(map(id, self._failed_leaves))
        # Extra entries and keys.
        others = [failure for failure in found.failures if id(failure) not in leaves]
        return lines + [Compared(path, _side(expected), _side(given), True) for expected, given, path in others]

    def _check(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        if path in self._entries and isinstance(gold, dict):
            given = [] if answer is ABSENT else ["entry"]
            self._lines.append((found, Compared(path, ["entry"], given, False, is_heading=True)))
        super()._check(gold, answer, path, found)

    def _check_leaf(self, gold: Any, answer: Any, path: str, found: Findings) -> None:
        super()._check_leaf(gold, answer, path, found)
        is_wrong = found.fields[-1][1] != RIGHT
        if is_wrong:
            self._failed_leaves.append(found.failures[-1])
        self._lines.append((found, Compared(path, [gold], _side(answer), is_wrong)))
