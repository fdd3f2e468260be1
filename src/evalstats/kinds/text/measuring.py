"""The statistics of answers and their references, and the metrics that are made of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from evalstats.base import progress
from evalstats.base.arrays import Floats, Ints
from evalstats.kinds.contract.row_kind import CorpusFormula, ErrorRate, Formula, Mean
from evalstats.kinds.text.tokens import Splitter

# An answer and its references.
Segment = tuple[str, tuple[str, ...]]
Words = Sequence[str]

_BLOCK_CHARACTERS = 200_000
_BLEU_ORDER, _CHRF_ORDER = 4, 6
_WIDTHS = {"bleu": 1 + 2 * _BLEU_ORDER, "chrf": 3 * _CHRF_ORDER, "wer": 2, "cer": 2}
_MEANINGS = {
    "chrf": "The overlap of character sequences with the references, over the whole corpus.",
    "bleu": "The overlap of sequences of up to four words with the references, over the whole corpus.",
    "rouge1": "The mean overlap, as F1, of an answer's words with its reference's.",
    "rouge2": "The mean overlap, as F1, of an answer's pairs of words with its reference's.",
    "rougeL": "The mean F1 of the longest sequence of words that an answer and its reference share, gaps allowed.",
    "rougeLsum": "The same as rougeL, but line by line.",
    "wer": "The words that are wrong, missing or extra, over all the references' words.",
    "cer": "The characters that are wrong, missing or extra, over all the references' characters.",
}
# chrF weighs recall twice as much as precision.
_BETA_SQUARED = 4
_REVERSED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _statistics_of(name: str) -> list[Any]:
    return [(name, place) for place in range(_WIDTHS.get(name, 1))]


class _Pairs:
    """Each answer beside each of its references."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.answers = [answer for answer, _ in segments]
        self.references = [text for _, own in segments for text in own]
        self.segment = np.repeat(np.arange(len(segments)), [len(own) for _, own in segments])
        self.firsts = np.searchsorted(self.segment, np.arange(len(segments)))

    def split(self, split: Callable[[str], Any]) -> tuple[list[Any], list[Any]]:
        answers = list(map(split, self.answers))
        return [answers[place] for place in self.segment.tolist()], list(map(split, self.references))

    def best(self, *item_scores: Floats | Ints) -> Ints:
        """Each segment's pair with the highest score; the later scores settle a tie, and then the order."""
        return np.lexsort([*(-item_score for item_score in item_scores[::-1]), self.segment])[self.firsts]


def _lengths(texts: Sequence[Sequence[Any]]) -> Ints:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _numbered(texts: Sequence[Sequence[str]]) -> Ints:
    if isinstance(texts[0], str):
        return np.frombuffer("".join(map(str, texts)).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    numbers = defaultdict[str, int](count().__next__)
    return np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.int64)


def _overlaps(answers: list[Any], references: list[Any], order: int) -> tuple[Floats, Floats, Floats]:
    """For each order and pair: the matches, the answer's n-grams and the reference's."""
    lengths, pairs = _lengths(texts := answers + references), np.arange(len(answers))
    matched = _matches(_numbered(texts), lengths, np.tile(pairs, 2), np.repeat([0, 1], len(pairs)), order)
    given, expected = np.split(_totals(lengths, order), 2, axis=1)
    return matched, given, expected


class Measurer:
    def __init__(self, metrics: Sequence[str], splitter: Splitter) -> None:
        self._metrics, self._splitter = metrics, splitter

    def declared(self) -> list[Mean | Formula]:
        return list(map(_declared, self._metrics))

    def statistics(self, segments: Sequence[Segment]) -> dict[Any, Floats]:
        clean, found = self._splitter.cleaned, defaultdict(list)
        for block in _blocks(segments):
            pairs = _Pairs([(clean(answer), tuple(map(clean, references))) for answer, references in block])
            for name in self._metrics:
                for statistic, values in zip(_statistics_of(name), self._measured(name, pairs), strict=True):
                    found[statistic].append(values)
            found["empty reference"].append(np.array([own == ("",) for _, own in block]))
        return {statistic: np.concatenate(parts).astype(float) for statistic, parts in found.items()}

    def _measured(self, name: str, pairs: _Pairs) -> Floats:
        """A row for each of the metric's statistics, and a column for each segment."""
        if name == "bleu":
            return self._bleu_sums(pairs)
        if name == "chrf":
            matched, given, expected = _overlaps(*pairs.split(lambda text: "".join(text.split())), _CHRF_ORDER)
            sums = np.concatenate([matched, given * (expected > 0), expected])
            return sums[:, pairs.best(_chrf(*sums))]
        if name in ("wer", "cer"):
            answers, references = pairs.split(self._splitter.for_errors if name == "wer" else str.strip)
            sums = np.array([[*map(Levenshtein.distance, answers, references)], _lengths(references)], dtype=float)
            return sums[:, pairs.best(-sums[0] / np.maximum(sums[1], 1))]
        matched, sizes = self._rouge(name, pairs)
        return np.asarray(np.maximum.reduceat(2 * matched / np.maximum(sizes, 1), pairs.firsts)[None])

    def _bleu_sums(self, pairs: _Pairs) -> Floats:
        answers, references = (list(map(self._splitter.for_bleu, side)) for side in (pairs.answers, pairs.references))
        given, expected = _lengths(answers), _lengths(references)
        segments = np.append(np.arange(len(answers)), pairs.segment)
        sides = np.append(np.zeros(len(answers), int), 1 + np.arange(len(references)) - pairs.firsts[pairs.segment])
        tokens, order = _numbered(answers + references), _BLEU_ORDER
        matched = _matches(tokens, np.append(given, expected), segments, sides, order)
        nearest = expected[pairs.best(-np.abs(expected - given[pairs.segment]), -expected)]
        return np.concatenate([nearest[None], matched, _totals(given, order)])

    def _rouge(self, name: str, pairs: _Pairs) -> tuple[Floats, Floats]:
        """For each pair, what matches, and the two sides' sizes together."""
        split = self._splitter.for_rouge
        if name == "rougeLsum":
            answers, references = pairs.split(lambda text: [split(line) for line in text.split("\n")])
            sizes = [sum(map(len, answer + reference)) for answer, reference in zip(answers, references, strict=True)]
            return np.array([*map(_union_matches, references, answers)], dtype=float), np.array(sizes, dtype=float)
        answers, references = pairs.split(split)
        if name == "rougeL":
            matched = np.array([*map(LCSseq.similarity, answers, references)], dtype=float)
            return matched, (_lengths(answers) + _lengths(references)).astype(float)
        matched, given, expected = _overlaps(answers, references, int(name[-1]))
        return matched[-1], given[-1] + expected[-1]

    def differences(self, answer: str, references: Sequence[str]) -> dict[str, list[str]]:
        """The stretches of words that the answer lacks, and that it has instead, against its nearest reference."""
        given, *choices = (self._splitter.for_errors(self._splitter.cleaned(text)) for text in (answer, *references))
        expected = min(choices, key=lambda words: Levenshtein.distance(words, given), default=[])
        edits = [edit for edit in LCSseq.opcodes(expected, given) if edit.tag != "equal"]
        missing = [" ".join(expected[edit.src_start : edit.src_end]) for edit in edits]
        extra = [" ".join(given[edit.dest_start : edit.dest_end]) for edit in edits]
        return {"missing": [*filter(None, missing)], "extra": [*filter(None, extra)]}


def _blocks(segments: Sequence[Segment]) -> Iterator[Sequence[Segment]]:
    """Small enough to be sorted within the processor's cache."""
    start = size = 0
    for end, (answer, references) in enumerate(segments, 1):
        size += len(references) * (1 + len(answer)) + sum(map(len, references))
        if size >= _BLOCK_CHARACTERS or end == len(segments):
            progress.announce("Scoring", start / len(segments))
            yield segments[start:end]
            start, size = end, 0


def _declared(name: str) -> Mean | Formula:
    meaning, own = _MEANINGS[name], _statistics_of(name)
    if name in ("wer", "cer"):
        return ErrorRate(
            name, meaning, of=own[0], per=own[1], bounds=(0, math.inf), lower_is_better=True, as_percent=True
        )
    if name == "chrf":
        return Formula(name, meaning, of=own, function=_chrf, bounds=(0, 100))
    if name == "bleu":
        alone = partial(_bleu, is_one_item=True)
        return CorpusFormula(name, meaning, of=own, function=_bleu, alone=alone, bounds=(0, 100))
    return Mean(name, meaning, of=own[0], bounds=(0, 1))


def _matches(tokens: Ints, lengths: Ints, segments: Ints, sides: Ints, order: int) -> Floats:
    """For each n up to `order` and each segment, the answer's n-grams that a reference has, each as often at most.

    `tokens` holds texts of these `lengths` end to end. Each is of a segment, and is its answer (side 0) or a reference.
    An n-gram is numbered from the shorter one that it extends, and one that has no match is not extended.
    """
    size, width, vocabulary = int(segments.max()) + 1, int(sides.max()) + 1, int(tokens.max(initial=0)) + 1
    found, starts = np.zeros((order, size)), np.arange(len(tokens))
    ends, side, segment = (np.repeat(own, lengths) for own in (np.cumsum(lengths), sides, segments))
    codes = segment
    for extra in range(order):
        fits = starts + extra < ends[starts]
        starts = starts[fits]
        distinct, codes = np.unique(codes[fits] * vocabulary + tokens[starts + extra], return_inverse=True)
        counts = np.bincount(side[starts] * len(distinct) + codes, minlength=width * len(distinct)).reshape(width, -1)
        shared, segment_of = np.minimum(counts[0], counts[1:].max(axis=0)), np.zeros(len(distinct), dtype=np.int64)
        segment_of[codes] = segment[starts]
        found[extra] = np.bincount(segment_of, shared, size)
        is_matched = shared[codes] > 0
        starts, codes = starts[is_matched], codes[is_matched]
    return found


def _totals(lengths: Ints, order: int) -> Floats:
    """How many n-grams texts of these lengths have, for each n."""
    return np.asarray(np.maximum(lengths - np.arange(order)[:, None], 0), dtype=float)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, 1))


def _bleu(*sums: Floats, is_one_item: bool = False) -> Floats:
    """BLEU, smoothed as sacreBLEU does. From the reference's length, then the matches and totals.

    One item is judged by the orders that it is long enough to have.
    """
    reference, (matched, total) = sums[0], np.split(np.array(sums[1:]), 2)
    has_order = total > 0
    # Each further order without a match counts half as much of one as the last.
    precisions = _ratio(np.where(matched > 0, matched, 0.5 ** np.cumsum(matched <= 0, axis=0)), total)
    mean_log = _ratio(np.log(np.where(has_order, precisions, 1)).sum(axis=0), has_order.sum(axis=0))
    brevity = np.minimum(1 - _ratio(reference, total[0]), 0)
    is_scored = (matched[0] > 0) & (has_order[-1] | is_one_item)
    return np.asarray(np.minimum(100 * np.exp(brevity + mean_log) * is_scored, 100))


def _chrf(*sums: Floats) -> Floats:
    """From the matches, the answer's totals and the reference's, for each order."""
    matched, given, expected = np.split(np.array(sums), 3)
    orders = ((given > 0) & (expected > 0)).sum(axis=0)
    precision, recall = (_ratio(_ratio(matched, total).sum(axis=0), orders) for total in (given, expected))
    return np.minimum(100 * _ratio((1 + _BETA_SQUARED) * precision * recall, _BETA_SQUARED * precision + recall), 100)


def _union_matches(reference: Sequence[Words], answer: Sequence[Words]) -> int:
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
