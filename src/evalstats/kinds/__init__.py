"""The kinds of data. Each one's command, function, help and reference follow from its line here."""

from typing import NamedTuple


class Listing(NamedTuple):
    """Where --help lists a command, and what it says of it."""

    group: str
    summary: str


ANSWERS = "Your file holds answers, and the right ones (gold)"
SCORES = "Your file holds scores"
GRADERS = "Your file holds grades from judges or people"

# Each command is also its package's name and, capitalised, its class's.
KINDS = {
    "classify": Listing(ANSWERS, "Labels against gold: accuracy, F1, MCC, and where the mistakes go."),
    "ordinal": Listing(SCORES, "When each grade is a level of a rubric, such as 1 to 5: pass rate, median and mean."),
    "structured": Listing(ANSWERS, "A model's JSON: does it parse, fit the schema, and match gold field by field?"),
    "sets": Listing(ANSWERS, "Result sets, such as SQL rows, matched in any order."),
    "answers": Listing(ANSWERS, "Short answers, as text or numbers: exact match and token F1."),
    "text": Listing(ANSWERS, "Translations, summaries and transcripts: chrF, BLEU, ROUGE and word error rate."),
    "regress": Listing(ANSWERS, "Predicted numbers against the true ones: MAE, RMSE, R² and correlations."),
    "tags": Listing(ANSWERS, "Several labels or entities to an item: precision, recall and F1."),
    "rank": Listing(ANSWERS, "Retrieved ids against the relevant ones: nDCG, recall, MRR and MAP."),
    "tools": Listing(ANSWERS, "Tool calls against gold: the right tools, with the right arguments?"),
    "judge": Listing(GRADERS, "An LLM judge against human grades: can you trust it?"),
    "prefer": Listing(GRADERS, "Pairwise preferences: a win rate and a verdict, or ratings of many systems."),
    "probs": Listing(SCORES, "Scores or probabilities against the true class: AUROC, thresholds, calibration."),
    "raters": Listing(GRADERS, "Several raters of the same items: how well do they agree?"),
    "checklist": Listing(SCORES, "When each item has a list of criteria, each met or not, with or without points."),
    "score": Listing(SCORES, "When each row passed or failed, or has any other number, and for harness logs."),
}


_OTHERS = "Suites, stored reports and planning"
COMMANDS = {
    **KINDS,
    "sample": Listing(GRADERS, "Draw rows for people to label or grade, in a sheet or a page."),
    "run": Listing(_OTHERS, "Score a suite of evals, compare each with a stored baseline, and write one report."),
    "history": Listing(_OTHERS, "Each eval over the stored runs: drifts, steps, and flaky or broken items."),
    "show": Listing(_OTHERS, "Print a stored JSON report, or write it in another format."),
    "power": Listing(_OTHERS, "Plan an eval: how far a score wobbles, and how many items a gap needs."),
}


def plugin_commands() -> list[str]:
    """Those that other packages add. None can take the place of one of ours."""
    from evalstats.base.plugins import plugin_names

    return [name for name in plugin_names() if name not in COMMANDS]
