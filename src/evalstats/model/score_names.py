"""The names by which a column is known to hold a score, for which higher is better."""

import re

_SCORES = re.compile(
    r"(?:is_)?(?:pass|passed|correct|success|successful|resolved|solved|ok)"
    r"|score|reward|rating|grade|quality|correctness|accuracy|acc|pass_rate|exact_match|em"
    r"|f1|f1_score|precision|recall|bleu|chrf|meteor|rouge_?(?:1|2|l|lsum)|mrr|ndcg"
)
# Keys that hold scores, or a score's number, and say nothing of what is measured.
_WRAPPERS = re.compile(r"(?:named_?)?scores|metrics?|results?|rewards|grades|checks|eval|evaluation|value|[0-9]+")


def is_name_of_a_score(column: str) -> bool:
    """Every step of a path counts, since the score of a toxicity check is no good thing.

    >>> [is_name_of_a_score(name) for name in ("Exact match", "metrics.f1", "toxicity.score", "risk_score")]
    [True, True, False, False]
    """
    steps = re.sub(r"[ -]", "_", column.strip().casefold()).split(".")
    names = [step for step in steps if not _WRAPPERS.fullmatch(step)]
    return bool(names) and all(map(_SCORES.fullmatch, names))
