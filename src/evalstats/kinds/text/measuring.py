"""The statistics of answers and their references, and the metrics that are made of them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from evalstats.base import progress
from evalstats.base.arrays import Floats, Ints
from evalstats.kinds.contract.row_kind import CorpusFormula, ErrorRate, Formula, Mean
from evalstats.kinds.text import overlaps
from evalstats.kinds.text.tokens import Splitter

# An answer and its references.
Segment = tuple[str, tuple[str, ...]]

_BLOCK_CHARACTERS = 200_000
_WIDTHS = {"bleu": 1 + 2 * overlaps.BLEU_ORDER, "chrf": 3 * overlaps.CHRF_ORDER, "wer": 2, "cer": 2}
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
    matched = overlaps.matches(_numbered(texts), lengths, np.tile(pairs, 2), np.repeat([0, 1], len(pairs)), order)
    given, expected = np.split(overlaps.totals(lengths, order), 2, axis=1)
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
            return self._bleu(pairs)
        if name == "chrf":
            matched, given, expected = _overlaps(*pairs.split(lambda text: "".join(text.split())), overlaps.CHRF_ORDER)
            sums = np.concatenate([matched, given * (expected > 0), expected])
            return sums[:, pairs.best(overlaps.chrf(list(sums)))]
        if name in ("wer", "cer"):
            answers, references = pairs.split(self._splitter.for_errors if name == "wer" else str.strip)
            sums = np.array([[*map(Levenshtein.distance, answers, references)], _lengths(references)], dtype=float)
            return sums[:, pairs.best(-sums[0] / np.maximum(sums[1], 1))]
        matched, sizes = self._rouge(name, pairs)
        return np.asarray(np.maximum.reduceat(2 * matched / np.maximum(sizes, 1), pairs.firsts)[None])

    def _bleu(self, pairs: _Pairs) -> Floats:
        answers, references = (list(map(self._splitter.for_bleu, side)) for side in (pairs.answers, pairs.references))
        given, expected = _lengths(answers), _lengths(references)
        segments = np.append(np.arange(len(answers)), pairs.segment)
        sides = np.append(np.zeros(len(answers), int), 1 + np.arange(len(references)) - pairs.firsts[pairs.segment])
        tokens, order = _numbered(answers + references), overlaps.BLEU_ORDER
        matched = overlaps.matches(tokens, np.append(given, expected), segments, sides, order)
        nearest = expected[pairs.best(-np.abs(expected - given[pairs.segment]), -expected)]
        return np.concatenate([nearest[None], matched, overlaps.totals(given, order)])

    def _rouge(self, name: str, pairs: _Pairs) -> tuple[Floats, Floats]:
        """For each pair, what matches, and the two sides' sizes together."""
        split = self._splitter.for_rouge
        if name == "rougeLsum":
            answers, references = pairs.split(lambda text: [split(line) for line in text.split("\n")])
            sizes = [sum(map(len, answer + reference)) for answer, reference in zip(answers, references, strict=True)]
            return np.array([*map(overlaps.union_matches, references, answers)], dtype=float), np.array(
                sizes, dtype=float
            )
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
        return Formula(name, meaning, of=own, function=lambda *sums: overlaps.chrf(sums), bounds=(0, 100))
    if name == "bleu":
        function, alone = (lambda *sums: overlaps.bleu(sums)), (lambda *sums: overlaps.bleu(sums, is_one_item=True))
        return CorpusFormula(name, meaning, of=own, function=function, alone=alone, bounds=(0, 100))
    return Mean(name, meaning, of=own[0], bounds=(0, 1))
