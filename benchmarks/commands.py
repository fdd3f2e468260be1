"""Known populations for text, checklists, numbers, several classes, votes and abstentions.

A population is 4,000 made-up rows that the command has scored, and the truth is their score.
"""

from itertools import compress

import numpy as np
from scipy.special import expit

from benchmarks.trials import Pool, alike, grid, settings_from

_ROWS = 4000


def _sentences(rng, noises, skill):
    """Lengths vary, common words repeat, and one answer in 30 is empty or runs on."""
    shares = 1 / np.arange(2, 502)
    words = np.array(["".join(rng.choice(list("aeioustnrlm"), 2 + place % 6)) for place in range(len(shares))])
    for hardness in rng.normal(size=_ROWS):
        gold, other = rng.choice(words, (2, 1 + int(rng.gamma(3, 3))), p=shares / shares.sum())
        is_right = noises.random(len(gold)) < expit(skill + hardness)
        repeats = noises.choice([0, 1, 2], p=[1 / 60, 29 / 30, 1 / 60])
        yield {"gold": " ".join(gold), "pred": " ".join([*np.where(is_right, gold, other)] * repeats)}


def _clipped(rng, noises, skill):
    """The same answers, of which each system loses a few words."""
    for row in _sentences(rng, np.random.default_rng(0), 1):
        words = row["pred"].split()
        is_kept = noises.random(len(words)) > 0.05 * np.exp(3 * (0.5 - skill))
        yield row | {"pred": " ".join(compress(words, is_kept))}


def _transcripts(rng, noises, skill):
    """Hundreds of words each, with an error rate that varies from one recording to the next."""
    for hardness in rng.normal(size=_ROWS // 4):
        gold = rng.integers(1000, size=200 + int(rng.gamma(3, 100)))
        is_right = noises.random(len(gold)) < expit(skill + 1 + hardness / 2)
        yield {"gold": " ".join(map(str, gold)), "pred": " ".join(map(str, np.where(is_right, gold, -1)))}


def _checks(rng, noises, skill):
    """One to eight criteria, of which the last of three or more is a penalty."""
    for hardness in rng.normal(size=_ROWS):
        points = rng.integers(1, 10, rng.integers(1, 9))
        points[-1] *= -1 if len(points) > 2 else 1
        is_met = (noises.random(len(points)) < expit(skill + hardness)) == (points > 0)
        yield {"checks": [{"met": bool(met), "points": int(worth)} for met, worth in zip(is_met, points, strict=True)]}


def _numbers(rng, noises, skill):
    """Errors are a little biased, and larger where the truth is."""
    for truth in rng.normal(size=_ROWS).tolist():
        yield {"gold": truth, "pred": truth + (0.2 + noises.normal() * (1 + truth / 5)) * (1 - expit(skill))}


def _classes(rng, noises, skill):
    for gold in rng.integers(5, size=_ROWS).tolist():
        yield {"gold": gold, "prob": (1.5 * noises.normal(size=5) + (2 + skill) * (np.arange(5) == gold)).tolist()}


def _attempts(rng, noises, skill):
    for hardness in rng.normal(size=_ROWS):
        tries = np.where(noises.random(5) < expit(skill + hardness), "a", noises.choice(["b", "c", "pass"], 5))
        yield {"gold": "a", "pred": tries.tolist()}


# The rows, the command, its options and the metrics to study.
_KINDS = {
    "text": (_sentences, "text", {"metrics": "chrf,bleu,rougeL,wer"}, "chrf bleu rougeL wer"),
    "clipped text": (_clipped, "text", {"metrics": "chrf,bleu"}, "chrf bleu"),
    "transcripts": (_transcripts, "text", {"metrics": "wer"}, "wer"),
    "checklist": (_checks, "checklist", {}, "score all_met check_rate"),
    "regress": (_numbers, "regress", {}, "mae rmse r2 bias pearson spearman"),
    "classes": (_classes, "probs", {"logits": True}, "accuracy top2_accuracy log_loss brier ece"),
    "votes": (
        _attempts,
        "answers",
        {"repeats": True, "vote": True, "abstain": "pass"},
        "majority attempted attempted_accuracy attempted_f1",
    ),
}


def _rows(kind, skill, system):
    return list(_KINDS[kind][0](np.random.default_rng(0), np.random.default_rng(1 + system), skill))


def _trial(n, kind, title, runs):
    _, command, options, names = _KINDS[kind]
    pool = Pool(command, runs, names.split(), **options)

    def trial(rng):
        found = pool.outcomes(rng.integers(len(runs[0]), size=n), settings_from(rng))
        return {f"{title}: {name}": outcome for name, outcome in found.items()}

    return trial


def alone(n, kind, skill):
    return _trial(n, kind, kind, [_rows(kind, skill, 0)])


def paired(n, kind, gain):
    runs = _rows(kind, 0.5, 0), _rows(kind, 0.5 + gain * _STEPS.get(kind, 2) / n**0.5, 1)
    return _trial(n, kind, f"paired {kind}", runs if gain else alike(*runs))


# The gain in skill, times the root of n, at which power is middling.
_STEPS = {"text": 4, "checklist": 4, "regress": 5, "classes": 6, "votes": 4}
_ALONE, _PAIRED = ([kind for kind in _KINDS if kind != left_out] for left_out in ("clipped text", "transcripts"))
GROUPS = {
    "commands": (alone, [*grid(n=[20], kind=_ALONE, skill=(0, 3)), *grid(n=[200], kind=_ALONE, skill=[1])]),
    "paired-commands": (
        paired,
        grid(n=[100], kind=_PAIRED[:2], gain=(0, 1)) + grid(n=[30], kind=[_PAIRED[0], *_PAIRED[2:]], gain=(0, 1)),
    ),
}
