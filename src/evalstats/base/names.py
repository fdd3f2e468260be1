"""What a name says: the words in a column's name, and patterns with *."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ID = re.compile(r"(id|uid|uuid|qid|idx|index|key|hash|unnamed|row|line)")
OF_ITEM = re.compile(r"(input|prompt|question|query|context|expected|reference|ref|gold|target|ideal|doc)s?")
_OF_OUTPUT = re.compile(r"(output|response|resp|completion|reply|answer|generation|pred|prediction|predicted)s?")
OF_ANSWER = re.compile(
    rf"{_OF_OUTPUT.pattern}|(reason|reasoning|explanation"
    r"|rationale|critique|feedback|judge|latency|duration|elapsed|seconds|ms|cost|finish|stop|error|usage|status)s?"
)
OF_SCORE = re.compile(
    r"(score|pass|passed|correct|reward|grade|verdict|success|resolved|result|outcome|status|metric|acc|accuracy|match"
    r"|ok|fail|failed|wrong|rating|loss|winner)s?"
)
OF_GRADING = re.compile(r"(reason|reasoning|explanation|rationale|critique|feedback|judge|grader|note|comment)s?")
_GRADER = re.compile(r"(judge|grader|human|rater|annotator|reviewer)s?")
_REMARK = re.compile(r"(reason|reasoning|explanation|rationale|critique|feedback|note)s?")
OF_RUN = re.compile(r"(model|system|run|provider|version|time|timestamp|date)s?")


@lru_cache(maxsize=2**12)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _NAME_PARTS.findall(name))


def has_word(name: str, words: re.Pattern[str]) -> bool:
    """
    >>> has_word("meta.judgeReason", OF_ANSWER), has_word("season", OF_ANSWER)
    (True, False)
    """
    return any(map(words.fullmatch, words_of(name)))


def is_named_as_grading(name: str) -> bool:
    """Whether it surely holds what a grader wrote, and not what was graded.

    >>> [is_named_as_grading(name) for name in ("notes", "judge_comment", "clinical_note", "judge_input")]
    [True, True, False, False]
    """
    return bool(_REMARK.fullmatch(name.strip().casefold())) or (has_word(name, _GRADER) and not has_word(name, OF_ITEM))


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID.fullmatch(words[-1])) if words else not name.strip("#_ ")


def is_named_as_answer(name: str) -> bool:
    return has_word(name, OF_ANSWER) and not has_word(name, OF_ITEM)


def is_named_as_output(name: str) -> bool:
    """The model's own text, as opposed to what was said or measured of it."""
    words = words_of(name)
    return bool(words and _OF_OUTPUT.fullmatch(words[-1])) and not has_word(name, OF_ITEM)


def fits_pattern(name: str, pattern: str) -> bool:
    """
    >>> fits_pattern("recall[Bug]", "recall[*]"), fits_pattern("v1", "v?")
    (True, False)
    """
    return fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]").replace("?", "[?]"))
