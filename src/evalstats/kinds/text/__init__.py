"""Generated text against references: translations, summaries and transcripts."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evalstats.base import limits
from evalstats.base.cells import container_in, is_missing, text_of
from evalstats.base.errors import InputError, suggestion
from evalstats.base.wording import clipped, counted
from evalstats.kinds.contract.kind import Description, Detected, GoldAndPred, Reading
from evalstats.kinds.contract.row_kind import Formula, Mean, Outcome, RowKind
from evalstats.layout.words import Words
from evalstats.matching.replies.options import ReplyOptions
from evalstats.model.notes import Code
from evalstats.model.options import COMMA_LIST, Form, Option, flag, one_of, option
from evalstats.model.report import Report
from evalstats.model.results import System
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED

if TYPE_CHECKING:
    from evalstats.kinds.text.measuring import Measurer

METRICS = ("chrf", "bleu", "rouge1", "rouge2", "rougeL", "rougeLsum", "wer", "cer")
# sacreBLEU's others download a model.
TOKENIZERS = ("13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none")


def _metrics(value: Any, declared: Option) -> tuple[str, ...]:
    known, names = {name.lower(): name for name in METRICS}, COMMA_LIST.read(value, declared) or ("",)
    if (name := next((name for name in names if name.lower() not in known), None)) is not None:
        raise InputError(f"--metrics has no {name!r}", f"{suggestion(name, METRICS)}Choose from {', '.join(METRICS)}.")
    return tuple(dict.fromkeys(known[name.lower()] for name in names))


def _references(cell: Any) -> tuple[str, ...]:
    """None at all where there is no gold. Empty text is a reference only if there is no other."""
    held = container_in(cell)
    is_list = isinstance(held, list) and (
        held is cell or {type(reference) for reference in held if not is_missing(reference)} == {str}
    )
    entries = held if is_list and held is not None else [cell]
    if any(isinstance(entry, list | dict) for entry in entries):
        remedy = "Give a text or a list of them, or reach inside it with a dotted path."
        raise InputError(f"gold is {clipped(text_of(cell))}, not a text", remedy)
    if len(entries) > limits.REFERENCES:
        raise InputError(f"an item has over {limits.REFERENCES} references, which is the limit", "Keep some of them.")
    texts = tuple(text_of(entry) for entry in entries if not is_missing(entry))
    return ("",) if not texts and any(isinstance(entry, str) for entry in entries) else texts


@dataclass(frozen=True, kw_only=True)
class Text(ReplyOptions, GoldAndPred, RowKind):
    """Score generated text against references, as sacreBLEU, rouge-score and jiwer do.

    >>> from evalstats import text
    >>> rows = [{"gold": "the cat sat down", "pred": "the cat sat up"}]
    >>> text(rows, metrics="wer").metrics["wer"].point_estimate
    0.25
    """

    examples = ("output.en --gold-file reference.en", "speech.jsonl --metrics wer --lowercase --no-punctuation")
    gold_names = ("references", "ref", "refs", "reference_text", "reference_summary")
    pred_names = ("hypothesis", "hyp", "candidate", "translation", "summary", "transcript", "generated_text")
    takes_several_gold_files = True
    unmatched_means = "no single text was found"

    metrics: tuple[str, ...] = option(
        f"Which of {', '.join(METRICS)}; the first leads. By default chrf,bleu,rougeL.",
        "A,B",
        Form(_metrics),
        ("chrf", "bleu", "rougeL"),
    )
    tokenize: str | None = option(
        f"Split words by sacreBLEU's {', '.join(TOKENIZERS)}; or unicode, each metric's usual way for any script.",
        "NAME",
        one_of(*TOKENIZERS, "unicode"),
    )
    stem: bool = flag("For ROUGE, reduce English words to their stems.")
    lowercase: bool = flag("Ignore case, as ROUGE always does.")
    no_punctuation: bool = flag("Remove punctuation first; a dash parts words.")

    def __post_init__(self) -> None:
        if self.stem and not any(name.startswith("rouge") for name in self.metrics):
            raise InputError("--stem is for ROUGE, which isn't among the metrics", "Add it to --metrics.")

    @property
    def reading(self) -> Reading:
        return Reading(lists_may_be_attempts=True, reads_special_tokens=True, always_detects=True)

    def detected(self, gold: Iterable[Any]) -> Iterable[Detected]:
        from evalstats.kinds.text.tokens import tokenizer_for

        references: list[str] = []
        for cell in gold if self.tokenize is None else ():
            # Scoring says where such a cell is.
            with suppress(InputError):
                references += _references(cell)
        if tokenizer := tokenizer_for(references, self.metrics):
            count = sum(not text.isascii() for text in references)
            because = f"Of {counted(len(references), 'reference')}, {count:,} have letters that English lacks"
            yield Detected("tokenize", tokenizer, because)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"metrics": list(self.metrics)}

    @cached_property
    def _measurer(self) -> "Measurer":
        from evalstats.kinds.text.measuring import Measurer
        from evalstats.kinds.text.tokens import Splitter

        return Measurer(self.metrics, Splitter(self.tokenize, self.stem, self.lowercase, self.no_punctuation))

    def outcome(self, gold: Any, pred: Any) -> Outcome:
        if not (references := _references(gold)):
            return Outcome(UNASKED)
        status = UNMATCHED if isinstance(pred, list | dict) else MISSING if is_missing(pred) else ANSWERED
        answer = text_of(pred) if status == ANSWERED else ""
        if max(map(len, (answer, *references))) > limits.TEXT_CHARACTERS:
            cause = f"a text has over {limits.TEXT_CHARACTERS:,} characters, which is the limit"
            raise InputError(cause, "Split it into several items.")
        # Silence is the right transcript of silence.
        status = ANSWERED if references == ("",) and isinstance(pred, str) else status
        return Outcome(status, kept=(answer, references))

    def statistics_of_all(self, kept: Sequence[Any]) -> Mapping[Any, Any]:
        return self._measurer.statistics(kept)

    def metrics_of(self, statistics: Collection[Any]) -> Sequence[Mean | Formula]:
        return self._measurer.declared()

    def gold_key(self, cell: Any) -> str | None:
        texts = sorted(unicodedata.normalize("NFC", " ".join(text.split())) for text in _references(cell))
        return repr(texts) if texts else None

    def explain(self, gold: Any, pred: Any) -> dict[str, Any]:
        return self._measurer.differences("" if isinstance(pred, list | dict) else text_of(pred), _references(gold))

    def describe(self, totals: Counter[Any]) -> Description:
        notes = []
        if count := totals["empty reference"]:
            message = f"In {counted(count, 'row')} the reference is empty text, against which any word is a mistake."
            notes.append(Code.EMPTY_REFERENCES.note(f"{message} To skip a row, make its gold null, or use --where."))
        return Description(notes)


class TextWords(Words):
    def examples_title(self, report: Report, system: System) -> str:
        return "The worst answers"

    def signature(self, report: Report) -> list[str]:
        settings = report.settings
        tokenize = settings["tokenize"] or ("13a" if "bleu" in settings["metrics"] else None)
        splitting = f"tokenize {tokenize}" if tokenize else "default word splitting"
        parts = [splitting, "lowercase" if settings["lowercase"] else "mixed case"]
        parts += ["no punctuation"] if settings["no_punctuation"] else []
        parts += ["stems"] if settings["stem"] else []
        return [", ".join(parts)]


WORDS = TextWords(item_score="an item's own score")
