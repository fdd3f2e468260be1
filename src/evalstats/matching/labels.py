"""Gold and answers to labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from evalstats.base import limits
from evalstats.base.cells import is_missing, normalised, text_of, without_point_zero
from evalstats.base.errors import InputError
from evalstats.base.wording import clipped, listed, quoted
from evalstats.matching.replies.finders import unwrapped
from evalstats.model.notes import Code, Note
from evalstats.model.options import flag
from evalstats.model.statuses import is_not_found

_LONGEST_KEY = 200
_Place = TypeVar("_Place")


def exact_option() -> Any:
    return flag("Don't normalise case, spaces, quotes or punctuation.")


class Labeller:
    """Turns cells into keys that are equal for one label."""

    def __init__(self, exact: bool = False) -> None:
        self._exact = exact
        self._cached_key = lru_cache(maxsize=2**15)(self._key)
        self._gold_keys: set[str] = set()
        self.settings: dict[str, Any] = {"exact": True} if exact else {}

    def key(self, text: str) -> str:
        return self._cached_key(text) if len(text) <= _LONGEST_KEY else self._key(text)

    def _key(self, text: str) -> str:
        key = text if self._exact else normalised(text)
        # Prose needn't be remembered whole to be told apart.
        return key if len(key) <= _LONGEST_KEY else f"{key[:_LONGEST_KEY]}{hash(key)}"

    def spelling(self, text: str) -> str:
        """A label as it is to be shown."""
        return text if self._exact else without_point_zero(text.strip())

    def given(self, labels: Sequence[str] | None) -> dict[str, str]:
        """The spellings of --labels, by their keys."""
        given = {self.key(spelling): spelling for spelling in map(self.spelling, labels or ())}
        if labels is not None and not 0 < len(given) == len(labels):
            cause = "--labels is empty or names a label twice"
            raise InputError(cause, "List each once; --exact tells apart labels that differ in case or punctuation.")
        return given

    def check_given(self, spelling: str, given: Mapping[str, str]) -> None:
        if given and self.key(spelling) not in given:
            cause = f"the gold label {quoted(spelling)} is not in --labels"
            raise InputError(cause, "Add it, or rename it with --map.")

    def spelled(self, cell: Any) -> str | None:
        """Gold's spelling; None when there is no gold."""
        if is_missing(cell):
            return None
        if isinstance(cell, list | dict):
            remedy = "Reach inside it with a dotted path, or use tags, structured or sets. A file needs a row per item."
            raise InputError(f"gold is {clipped(text_of(cell))}, not a single label", remedy)
        return self.spelling(text_of(cell))

    def gold(self, cell: Any) -> str | None:
        """The same, for a label that counts towards the limit."""
        if (spelling := self.spelled(cell)) is None:
            return None
        self._gold_keys.add(self.key(spelling))
        if len(self._gold_keys) > limits.GOLD_LABELS:
            remedy = "Is this the right column? For free-form answers, record pass or fail and use score."
            raise InputError(f"there are more than {limits.GOLD_LABELS:,} gold labels, which is the limit", remedy)
        return spelling

    def gold_key(self, cell: Any) -> str | None:
        spelling = self.gold(cell)
        return None if spelling is None else self.key(spelling)

    def answer(self, cell: Any) -> str | None:
        """A prediction's key; None when it is missing."""
        if is_missing(cell):
            return None
        return text_of(cell) if is_not_found(cell) else self.key(self.spelling(text_of(cell)))

    def without_wrapper(self, key: str) -> str:
        return key if self._exact or (inner := unwrapped(key)) == key else self.key(inner)

    def place_of(self, answer: str | None, index_of: Callable[[str], _Place | None]) -> _Place | None:
        """The label that an answer fits: as it stands, or else without its wrapper."""
        if answer is None:
            return None
        place = index_of(answer)
        return index_of(self.without_wrapper(answer)) if place is None else place

    def index(self, labels: Iterable[str], takes_bare_letters: bool) -> dict[str, int]:
        """Each label's place. --find choice gives A, also where gold is written (A)."""
        places = {key: place for place, key in enumerate(labels)}
        bare = {self.without_wrapper(key): place for key, place in places.items()} if takes_bare_letters else {}
        return bare | places

    def label_set(self, spellings: Iterable[tuple[str, int]]) -> tuple[dict[str, str], list[Note]]:
        """Each gold label's key and commonest spelling, commonest label first; and a note on merged spellings."""
        by_key: dict[str, Counter[str]] = defaultdict(Counter)
        for spelling, count in spellings:
            by_key[self.key(spelling)][spelling] += count
        ranked = {key: sorted(counts, key=lambda text: (-counts[text], text)) for key, counts in by_key.items()}
        order = sorted(by_key, key=lambda key: (-by_key[key].total(), ranked[key][0]))
        merged = [" = ".join(map(quoted, ranked[key][:4])) for key in order if len(ranked[key]) > 1]
        notes = [Code.LABELS_MERGED.note(f"Gold spellings read as one label: {listed(merged)}.")] if merged else []
        return {key: ranked[key][0] for key in order}, notes


def alike_notes(what: str, values: Sequence[str]) -> list[Note]:
    spellings = Counter(map(normalised, values))
    alike = [quoted(value) for value in values if spellings[normalised(value)] > 1]
    message = f"These {what} differ only in case or punctuation, and were kept apart: {listed(alike)}."
    return [Code.VALUES_ALIKE.note(message)] if alike else []
