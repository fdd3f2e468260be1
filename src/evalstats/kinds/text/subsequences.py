"""ROUGE-Lsum: the words that lie on a longest common subsequence with any line of the answer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

Words = Sequence[str]

_REVERSED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def union_matches(reference: Sequence[Words], answer: Sequence[Words]) -> int:
    """From the words of each line. None counts more often than the answer has it."""
    lines, found = _AnswerLines(answer), Counter[str]()
    for words in reference:
        found.update(lines.common_words(words))
    return (found & Counter(chain.from_iterable(answer))).total()


class _AnswerLines:
    """All lines side by side in one integer: a bit for each word, and a spare one that ends each line's carries."""

    def __init__(self, lines: Sequence[Words]) -> None:
        self._places, self._ends, place = defaultdict[str, int](int), 0, 0
        for line in lines:
            for word in line:
                self._places[word] |= 1 << place
                place += 1
            self._ends |= 1 << place
            place += 1
        self._bytes = place // 8 + 1
        self._words = (1 << place) - 1 - self._ends

    def _reversed(self, bits: int) -> int:
        return int.from_bytes(bits.to_bytes(self._bytes, "little").translate(_REVERSED_BYTES), "big")

    def common_words(self, reference: Words) -> Iterator[str]:
        """Those in a longest subsequence with any line: of several, the one that rouge-score takes.

        A row of the usual table has a 0 bit wherever the length grows along it. The carries of the sum that makes the
        next row show where that row is longer.
        """
        row, steps = self._words, []
        for word in filter(self._places.__contains__, reference):
            shared = row & self._places[word]
            total = row + shared
            steps.append((word, total ^ row ^ shared))
            row = (total | (row - shared)) & self._words
        # Back from each line's end, left until a match or a cell that the row above equals. With the bits reversed,
        # a sum's carries do that walk in all lines at once.
        columns = self._reversed(self._ends)
        for word, is_longer in reversed(steps):
            matches = self._reversed(self._places[word] << 1)
            passable = self._reversed(is_longer) & ~matches
            columns = (columns + passable) & ~passable
            if matched := columns & matches:
                columns = (columns ^ matched) | (matched << 1)
                yield word
