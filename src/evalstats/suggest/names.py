"""What the words in columns' names say that they hold. A guess from them is only ever suggested, never applied."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")
_SPELT_AS_ONE = re.compile(r"(?i)(?<![a-z])(?:f1|e2e|ground[ _-]?truths?|rouge[ _-]?(?:lsum|l|1|2))(?![a-z0-9])")
_Words = tuple[str, ...]
_LONGEST_NAME = 12
_OLD = frozenset({"baseline", "base", "old", "before", "original", "control"})
# A system has one of these for an item, where it may have many scores.
_OF_AN_ITEM = frozenset({"correct", "passed", "pass", "solved", "resolved"})


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A grade of the whole answer.
OVERALL = _set(
    "correct correctness pass passed passes score grade overall accuracy acc accurate match matched em reward rating "
    "resolved solved verdict judgement judgment right composite"
)
# These say as often that the call went through.
STATUS = _set("success successful succeeded status ok result outcome completed")
METRIC = _set(
    "f1 precision recall bleu rouge rouge1 rouge2 rougel rougelsum chrf meteor bertscore comet wer cer mrr ndcg hit "
    "similarity sim cosine overlap coverage iou dice relevance relevancy relevant faithful grounded coherence fluency "
    "quality safety clarity validity valid consistency factual factuality helpful hallucination hallucinated toxicity "
    "adherence compliance judge human eval evaluation rr"
)
# They hold grades, whatever those are called.
GRADES = _set("scores metrics grades ratings checks criteria rubric")
GOLD = _set("gold golden expected groundtruth truth true gt reference ref target ideal canonical should")
# Gold, unless the name has a word for the answer too.
LABEL = _set("label labels class solution")
PREDICTED = _set(
    "pred preds predicted prediction predictions generated generation hypothesis hyp parsed extracted guess forecast "
    "choice detected estimated got"
)
REPLY = _set("answer answers output outputs response responses completion reply actual transcript translation summary")
PROBABILITY = _set("prob probs proba probability probabilities confidence")
EXPLANATION = _set("reason reasoning explanation rationale comment comments feedback critique note notes justification")
INPUT = _set("question input query prompt instruction problem task text sentence context contexts")

MONEY = _set("cost usd dollars eur cents")
TIME = _set("latency time seconds secs sec ms duration elapsed runtime e2e")
TOKENS = _set("tokens token")
# Beside a word for a cost, these make it a setting, a moment or a speed.
NO_COST = _set("max limit budget start started end ended created at stamp per requests f1 overlap id")
ID = _set("id ids uid uuid qid idx index key hash unnamed row line number")
COUNTER = _set(
    "count num n len length size words chars step turns retries attempt trial epoch round iteration "
    "seed temperature threshold version year timestamp date weight difficulty rank position max min std code level "
    "second memory mb bytes requests"
)
FLAG = _set("error errors failed failure timeout cached cache skipped truncated triggered used enabled retried flag")

# A column of these always holds systems. One of SETTING does where its values share items.
SYSTEM = _set("model system llm variant")
SETTING = _set(
    "method agent prompt config configuration condition strategy approach pipeline engine provider mode setting arm "
    "experiment retriever version technique template algorithm checkpoint temperature temp effort shot shots penalty "
    "beams quantization budget"
)
# Settings too, though their last word alone is none.
SETTING_PAIRS = frozenset({("top", "p"), ("top", "k"), ("max", "tokens"), ("new", "tokens"), ("chunk", "size")})
METRIC_NAME = _set("metric criterion dimension")
ATTEMPT = _set("attempt trial epoch seed run repeat repetition rep sample iteration round rollout")
TASK = _set("task dataset benchmark subset split suite category subject lang language")
# What people call the systems that they compare.
SYSTEM_NAME = _set(
    "baseline base vanilla plain naive old new before after tuned finetuned ft sft lora dpo rag graphrag cot shot "
    "zeroshot fewshot with without ours original improved optimized control treatment small large v a b model system "
    "gpt claude llama gemini mistral qwen deepseek gemma phi openai sonnet haiku opus hybrid dense bm"
)
# What is graded of an answer, or how grades were combined.
ASPECT = _set(
    "answer context retrieval tool format citation source keyword intent json schema semantic exact strict loose "
    "final total avg average mean weighted raw normalized top at is has llm"
)


@lru_cache(maxsize=2**12)
def words_of(name: str) -> tuple[str, ...]:
    """
    >>> words_of("scores_rag.tokenF1"), words_of("Ground Truth"), words_of("ROUGE-L F1")
    (('scores', 'rag', 'token', 'f1'), ('groundtruth',), ('rougel', 'f1'))
    """
    name = re.sub(r"(?<=[a-z])F1", "_f1", name)
    words, start = [], 0
    for whole in _SPELT_AS_ONE.finditer(name):
        words += [*_WORD.findall(name[start : whole.start()]), re.sub(r"[ _-]|s$", "", whole[0])]
        start = whole.end()
    return tuple(word.lower() for word in [*words, *_WORD.findall(name[start:])])


def has(name: str, words: Set[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def ends_in(name: str, words: Set[str]) -> bool:
    return not words.isdisjoint(words_of(name)[-1:])


def is_metric_word(word: str) -> bool:
    """Most qualities end in -ness: helpfulness, groundedness, conciseness."""
    return word in METRIC or (word.endswith("ness") and word not in ("correctness", "business"))


def is_grade_word(word: str) -> bool:
    return word in OVERALL or word in STATUS or is_metric_word(word)


def is_cost(name: str) -> bool:
    return has(name, MONEY | TIME | TOKENS) and not has(name, NO_COST | OVERALL)


def is_id(name: str) -> bool:
    words = words_of(name)
    return not words or words[-1] in ID | {"no", "nr", "i"} or words[0] == "unnamed"


def is_bookkeeping(name: str) -> bool:
    """
    >>> [is_bookkeeping(name) for name in ("query_id", "No", "num_correct", "max_score", "code_correct", "token_f1")]
    [True, True, True, True, False, False]
    """
    words = words_of(name)
    if is_id(name) or is_cost(name) or not {words[-1], words[-1].removesuffix("s")}.isdisjoint(COUNTER | FLAG):
        return True
    if any(map(is_grade_word, words)):
        return words[0] in ("n", "num", "number", "max", "min") or has(name, FLAG)
    return has(name, ID | COUNTER | FLAG | MONEY | TIME | TOKENS | {"total", "k", "p"})


class Siblings(NamedTuple):
    columns: list[str]
    # Otherwise they may as well be several aspects of one system.
    are_surely_systems: bool


def siblings_among(paths: Sequence[str], every: Collection[str], says_what: Callable[[str], bool]) -> Siblings | None:
    """The likeliest of these columns to hold one thing for several systems, as correct and baseline_correct do.

    `says_what` knows the words for what they hold, which name no system.
    """
    groups: dict[tuple[_Words, _Words], dict[_Words, str]] = defaultdict(dict)
    for path in paths:
        words = words_of(path)[:_LONGEST_NAME]
        for start in range(len(words) + 1):
            for end in range(start, len(words) + 1):
                if _may_name_a_system(system := words[start:end], says_what):
                    groups[words[:start], words[end:]].setdefault(system, path)
    found = []
    for (before, after), group in groups.items():
        if len(group) < 2 or any(_has_beside(system, every, group.values(), _is_gold) for system in group):
            continue
        named = [system for system in group if not SYSTEM_NAME.isdisjoint(system)]
        if not any(map(says_what, before + after)) and len(named) < len(group):
            continue
        is_sure = bool(named) or not _OF_AN_ITEM.isdisjoint(before + after)
        is_sure = is_sure or _have_own_runs(group, every) or _are_objects(group, after, every)
        found.append((not is_sure, min(map(paths.index, group.values())), -len(group), [*group.values()]))
    if not found:
        return None
    is_unsure, _, _, columns = min(found)
    # A baseline is the old system, with which the others are compared.
    in_order = sorted(columns, key=lambda path: (not has(path, _OLD), list(every).index(path)))
    return Siblings(in_order, not is_unsure)


def _may_name_a_system(words: _Words, says_what: Callable[[str], bool]) -> bool:
    """A bare number is a cutoff, as in recall@5."""
    if any(says_what(word) or word in ASPECT for word in words):
        return False
    return not words or not all(map(str.isdigit, words))


def _is_gold(path: str) -> bool:
    return has(path, GOLD)


def _has_beside(system: _Words, every: Collection[str], own: Collection[str], fits: Callable[[str], bool]) -> bool:
    """Whether another column with the system's words in its name fits."""
    others = (path for path in every if path not in own and set(system) <= set(words_of(path)))
    return bool(system) and any(map(fits, others))


def _have_own_runs(group: dict[_Words, str], every: Collection[str]) -> bool:
    def is_of_a_run(path: str) -> bool:
        return has(path, REPLY | PREDICTED) or is_cost(path)

    return all(_has_beside(system, every, group.values(), is_of_a_run) for system in group if system)


def _are_objects(group: dict[_Words, str], after: _Words, every: Collection[str]) -> bool:
    """Objects of one shape, unless each is a criterion: one grade, with its reason."""
    steps = [path.rpartition(".") for path in group.values()]
    if not after or not all(parent for parent, _, _ in steps) or len({key for _, _, key in steps}) > 1:
        return False
    keys = [path.rpartition(".")[2] for path in every if path.startswith(f"{steps[0][0]}.")]
    return not (len(keys) <= 3 and any(has(key, EXPLANATION) for key in keys))
