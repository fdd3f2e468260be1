"""The coverage study's rows as the manual's tables, with every target that was missed."""

from collections import defaultdict
from statistics import mean, median

from tools.pages import markdown_table

LOWEST_SETTING, LOWEST_MEAN, MOST_FALSE_VERDICTS, MOST_GATE_PASSES = 0.92, 0.94, 0.055, 0.04
LOWEST_POWER = 0.9

# The overview's lines, and the groups of settings in each.
TOPICS = {
    "pass rates, and their average over tasks": "wilson task-average",
    "up to 10 labels": "classification",
    "77 to 1,000 labels": "long-tail many-labels",
    "averages over small groups": "small-groups",
    "means and percentiles": "composite rubric numbers scores percentiles",
    "clusters and attempts": "clustered attempts",
    "answers, tags, rankings and tool calls": "answers tags rankings calls",
    "text, checklists, numbers, several classes and votes": "commands",
    "judges and raters": "corrected correlations alpha panel-gap corrected-mean weighed-agreement",
    "one system or two under a judge": "judged",
    "probabilities": "probs chosen-threshold",
    "preferences": "duels ratings position",
    "sampling weights": "weights weights-in-clusters corrected-weights weighted-battles",
    "two systems: rates": "paired-rates paired-task-average",
    "two systems: labels": "paired-macro",
    "two systems: means and percentiles": "paired-levels paired-sparse paired-scores paired-percentiles",
    "two systems: long tails and rare collapses": "paired-long-tails paired-collapses hidden-collapses",
    "two systems: clusters and attempts": "paired-attempts paired-clusters repeats",
    "two systems: answers, tags, rankings and tool calls": "paired-answers paired-tags paired-rankings paired-calls",
    "two systems: judges, probabilities and preferences": (
        "paired-correlations paired-alpha paired-probs paired-chosen paired-battles"
    ),
    "two systems: text, checklists, numbers, several classes and votes": "paired-commands",
    "two systems: sampling weights": "paired-weights",
    "two systems: `change.`": "change change-in-rates",
    "the best of several, and ranks": "winner ranks",
    "two systems, unpaired": "unpaired-rates unpaired-means",
    "any of a report's slices or labels": "all-slices all-labels",
}


def overview(rows):
    lines = []
    for topic, groups in TOPICS.items():
        own = [row for row in rows if row["group"] in groups.split()]
        missed = {id(row) for *_, failing in shortfalls(own) for _, row in failing}
        on_target = f"{len(own) - len(missed)} of {len(own)}"
        lines.append(
            [topic, span(own, "coverage", min), slack(own), power(own), span(own, "false_verdicts", max), on_target]
        )
    return markdown_table(
        ["", "coverage", "width ÷ needed", "power ÷ textbook's", "false verdicts", "cases on target"], lines
    )


def summary(rows):
    families = defaultdict(list)
    for row in rows:
        families[row["family"]].append(row)
    comparisons = {name: found for name, found in families.items() if {"power", "false_verdicts"} & found[0].keys()}
    alone = [
        [
            name,
            len(found),
            span(found, "coverage", min),
            slack(found),
            span(found, "textbook_coverage", min),
            width_ratio(found),
        ]
        for name, found in families.items()
        if name not in comparisons
    ]
    compared = [
        [
            name,
            len(found),
            span(found, "coverage", min),
            slack(found),
            width_ratio(found),
            span(found, "power", min),
            power(found),
            span(found, "false_verdicts", max),
            span(found, "gate_passes", max),
        ]
        for name, found in comparisons.items()
    ]
    parts = [
        alone
        and markdown_table(
            ["one system", "settings", "coverage", "width ÷ needed", "textbook's coverage", "width ÷ textbook's"], alone
        ),
        compared
        and markdown_table(
            [
                "comparison",
                "settings",
                "coverage",
                "width ÷ needed",
                "width ÷ textbook's",
                "power",
                "power ÷ textbook's",
                "false verdicts",
                "false passes",
            ],
            compared,
        ),
        "\n".join(f"- {name}: {'; '.join(missed)}." for name, found in families.items() if (missed := misses(found))),
    ]
    return "\n\n".join(filter(None, parts))


def span(rows, column, worst):
    values = [row[column] for row in rows if column in row]
    return f"{mean(values):.1%} ({worst(values):.1%})" if values else ""


def slack(rows):
    """The median, since what is needed comes near 0 where nearly every sample gives the same estimate."""
    ratios = [row["width"] / row["needed_width"] for row in rows if row.get("needed_width") and "width" in row]
    return f"{median(ratios):.2f}" if ratios else ""


def width_ratio(rows):
    """Only where the textbook's interval holds too, since a narrow one that doesn't is no rival."""
    sound = [row for row in rows if row.get("textbook_coverage", 0) >= LOWEST_SETTING and row["textbook_width"]]
    return f"{mean(row['width'] / row['textbook_width'] for row in sound):.2f}" if sound else ""


def power_ratios(rows):
    """Against the best textbook test that holds its level, where that has a power of 0.3 to 0.9."""
    nulls = {
        (row["family"], row["setting"].replace("gain=0", "gain=1")): row for row in rows if "false_verdicts" in row
    }
    found = []
    for row in (row for row in rows if "power" in row and row["n"] >= 20):
        null, most = (
            nulls.get((row["family"], row["setting"]), {}),
            MOST_FALSE_VERDICTS + noise(MOST_FALSE_VERDICTS, row),
        )
        tests = [test for test in ("textbook_verdicts", "rival_verdicts") if null.get(test, 1) <= most]
        if 0.3 <= (best := max((row.get(test, 0) for test in tests), default=0)) <= 0.9:
            found.append((row["power"] / best, row))
    return found


def power(rows):
    ratios = [ratio for ratio, _ in power_ratios(rows)]
    return f"{mean(ratios):.2f} ({min(ratios):.2f})" if ratios else ""


def noise(rate, row):
    """Two standard errors of a rate over the row's trials."""
    return 2 * (rate * (1 - rate) / row["trials"]) ** 0.5


def shortfalls(rows):
    """Each target that a single setting can miss: its name, the figure's format, which is worst, and those that do."""

    def above(column, limit):
        return [(row[column], row) for row in rows if row.get(column, 0) > limit + noise(limit, row)]

    thin = [(row["coverage"], row) for row in rows if row.get("coverage", 1) < LOWEST_SETTING]
    weak = [(ratio, row) for ratio, row in power_ratios(rows) if ratio < LOWEST_POWER]
    return [
        ("coverage", ".1%", min, thin),
        ("power ratio", ".2f", min, weak),
        ("false verdicts", ".1%", max, above("false_verdicts", MOST_FALSE_VERDICTS)),
        ("false passes", ".1%", max, above("gate_passes", MOST_GATE_PASSES)),
        ("no interval in", ".0%", max, above("declined", 0.05)),
    ]


def misses(rows):
    found = []
    for what, shown, worst, failing in shortfalls(rows):
        if failing:
            value, row = worst(failing, key=lambda pair: pair[0])
            others = f", the worst of {len(failing)}" if len(failing) > 1 else ""
            found.append(f"{what} {value:{shown}} at `{row['setting']}`{others}")
    covered = [row["coverage"] for row in rows if "coverage" in row]
    if covered and mean(covered) < LOWEST_MEAN:
        found.append(f"mean coverage {mean(covered):.1%}")
    return found
