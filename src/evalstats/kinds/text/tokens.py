"""How each metric splits a text into words."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property, lru_cache

import regex

from evalstats.base.cells import UNSPACED
from evalstats.base.errors import InputError

_PUNCTUATION = regex.compile(r"\p{P}+")
_ASCII_WORD = regex.compile(r"[a-z0-9]+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SHORTEST_STEMMED = 4
_DASH, _SPACES = regex.compile(rf"(?<![{UNSPACED}\p{{Pd}}])\p{{Pd}}"), regex.compile(r"[^\S\n]+")
_UNSPACED_LETTER = regex.compile(rf"[{UNSPACED}]\p{{M}}*+")
# Persian has a joining mark inside its words.
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*+")
_HAN = regex.compile(r"\p{Han}")
_ENGLISH = frozenset({"the", "and", "of", "with", "that", "this", "it", "you", "she", "they", "are", "were", "from"})
# Of references or their words: fewer foreign ones than this are strays.
_STRAY_SHARE = 0.02


def tokenizer_for(references: Iterable[str], metrics: Collection[str]) -> str | None:
    """The --tokenize with which these metrics split the references into words; None if they do so by default.

    No value that it gives needs another package.

    >>> [tokenizer_for([text], ["bleu", "rougeL"]) for text in ("今天天气很好", "добрый день", "Meet me at the café")]
    ['zh', 'unicode', None]
    """
    if set(metrics) <= {"chrf", "cer"}:
        return None
    rows, words, accented = Counter[str](), Counter[str](), set[str]()
    for text in filter(None, references):
        own = _words_of(text.lower())
        foreign = [word for word in own if not word.isascii()]
        rows[_script_of(own, foreign)] += 1
        words.update(all=len(own), foreign=len(foreign), english=sum(word in _ENGLISH for word in own))
        accented.update(foreign[:2] if len(accented) < 2 else ())
    unspaced = rows["han"] + rows["other unspaced"]
    if 2 * unspaced > rows.total():
        return "char" if rows["other unspaced"] > _STRAY_SHARE * unspaced else "zh"
    if unspaced > _STRAY_SHARE * rows.total():
        return "unicode"
    # Where words have spaces between them, only ROUGE loses letters.
    if not any(name.startswith("rouge") for name in metrics):
        return None
    is_english = 4 * words["english"] > words["foreign"]
    has_accents = len(accented) > 1 and words["foreign"] > _STRAY_SHARE * words["all"] and not is_english
    return "unicode" if has_accents or rows["foreign"] > _STRAY_SHARE * rows.total() else None


def _script_of(words: list[str], foreign: list[str]) -> str:
    """Of most of a text's words. Two characters of a script without spaces count as one word."""
    unspaced = [word for word in foreign if _UNSPACED.match(word)]
    if unspaced and len(unspaced) >= 2 * (len(words) - len(unspaced)) - 1:
        return "han" if all(map(_HAN.match, unspaced)) else "other unspaced"
    return "foreign" if 2 * (len(foreign) - len(unspaced)) > len(words) else "latin"


def _spaced_out(text: str) -> str:
    return text if text.isascii() else _UNSPACED_LETTER.sub(r" \g<0> ", text)


def _words_of(text: str) -> list[str]:
    words: list[str] = (_ASCII_WORD if text.isascii() else _WORD).findall(_spaced_out(text))
    return words


@cache
def _sacrebleus(name: str) -> Callable[[str], str]:
    from sacrebleu.metrics import BLEU

    try:
        tokenizer: Callable[[str], str] = BLEU(tokenize=name).tokenizer
    except (ImportError, RuntimeError):
        remedy = f"Install it: pip install 'sacrebleu[{name[:2]}]'."
        raise InputError(f"--tokenize {name} needs MeCab", remedy) from None
    return tokenizer


class Splitter:
    def __init__(self, tokenize: str | None, stem: bool, lowercase: bool, no_punctuation: bool) -> None:
        self._tokenize, self._stems, self._lowercase, self._no_punctuation = tokenize, stem, lowercase, no_punctuation

    def cleaned(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text.lower() if self._lowercase else text)
        return _SPACES.sub(" ", _PUNCTUATION.sub("", _DASH.sub(" ", text))) if self._no_punctuation else text

    def for_bleu(self, text: str) -> list[str]:
        if self._tokenize == "unicode":
            return _sacrebleus("13a")(_spaced_out(text).rstrip()).split()
        return _sacrebleus(self._tokenize or "13a")(text.rstrip()).split()

    def for_errors(self, text: str) -> list[str]:
        if self._tokenize == "unicode":
            return _spaced_out(text).split()
        return self.for_bleu(text) if self._tokenize else text.split()

    def for_rouge(self, text: str) -> list[str]:
        if self._tokenize == "unicode":
            words = _words_of(text.lower())
        elif self._tokenize:
            words = [word for word in self.for_bleu(text.lower()) if not _PUNCTUATION.fullmatch(word)]
        else:
            words = _ASCII_WORD.findall(text.lower())
        if not self._stems:
            return words
        return [self._stem(word) if len(word) >= _SHORTEST_STEMMED else word for word in words]

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        from nltk.stem.porter import PorterStemmer

        return lru_cache(maxsize=2**16)(PorterStemmer().stem)
