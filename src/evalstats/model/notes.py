"""Caveats for a report's reader.

A note only informs: the headline is right as it stands. A doubt that could make it wrong is decided, or stops the run.
"""

from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True)
class Note:
    """A caveat. Programs may rely on `code`; `message` is for people."""

    code: str
    message: str

    @property
    def is_warning(self) -> bool:
        """Whether someone who reads only the answer needs it too."""
        return self.code not in _BY_THE_WAY


class Code(Enum):
    """Each code's meaning, from which the docs are made."""

    ACCEPTED = "What `--accept` let through, and why."
    AMBIGUOUS_DATES = "A date could be more than one day, so it matched none. Say whether day or month comes first."
    BOTH_EMPTY = "Some result sets match only because both are empty, as a wrong query's may be too."
    BROKEN_PLUGIN = "A reader of logs from another package is broken, so it wasn't asked about this file."
    CHECKS_LEFT_OUT = "Some items of a checklist have no readable check, or no points to earn, and a metric lacks them."
    COLUMNS_AS_FIELDS = "The columns that the answers share with their gold file were scored as a record's fields."
    CORRECTION_UNDEFINED = "The judge's pass rate can't be corrected from these grades."
    CUT_OFF_REPLIES = "Some replies ended while the model was still reasoning, so they have no answer."
    DAMAGED_RUNS = "Files of the history that can't be read were passed over."
    DECIDING_TIES = "Top results of different grades have equal scores, so their ids decided their order."
    DEGENERATE_INTERVAL = "The chosen `--method` gave an interval of no width, which means nothing."
    DETECTED = "An option was applied because gold, a rubric or a log called for it; `--no-detect` turns that off."
    DIFFERS_IN_FORM = "Some answers are wrong only in form. The note names the options that would accept them."
    DIRECTION = "Nothing says whether more is better, so a change is only called higher or lower."
    DISCORDANCE_ASSUMED = "Without `--discordance`, `power` assumed that the two runs err independently."
    DUPLICATES_IGNORED = "Some result sets match only because duplicate rows are ignored."
    EMPTY_REFERENCES = "Some references are empty text, and were scored as that."
    ENCODING = "The file isn't UTF-8, and was read as Windows-1252."
    EVALS_GONE = "The baseline has evals that the suite no longer has."
    EVIDENCE_LOST = "The second run has fewer answers, attempts or ratings than the first, or other checks."
    FILES_PASSED_OVER = "Some files in a folder were not read."
    FILTERED = "`--where`, or a weight of 0, left rows out."
    FURTHER_GRADES = "The judge gave grades that the human never gave, which count as disagreements."
    GATES_NOT_TESTED = "An eval's comparison gates were not tested, because it has no baseline."
    GOLD_IN_PROSE = "Some wrong answers hold gold among other words; `--find` or `--extract` takes an answer out."
    HARNESS = "The file was recognised as the log of a harness."
    HARNESS_ERRORS = "With `--rows cases`, the cases that ended in an error are not among the rows."
    HARNESS_FIGURE = "Inspect's own figure is not the mean of the scores. The note says how to reproduce it."
    IDS_NEVER_MEET = "No retrieved id is in its query's gold, so the two sides may spell ids differently."
    IDS_START_AGAIN = "The same ids occur in several tasks, so the task was made part of the id."
    INFERRED_RUBRIC = "A scale or a pass threshold was inferred from the scores, because no rubric gave it."
    INVENTED_LABELS = "Some answers have labels that gold never has, which count as wrong."
    ITEMS_ADDED = "Items that were added since the baseline stayed out of the comparison."
    ITEMS_EDITED = "Some items have another input, other gold or another weight than in the first run."
    JOINED_BY_KEY = "The files share no ids, so their rows were matched by another column."
    KNOWN_FLAKY = "Some of the items that broke are flaky in the history."
    LABELS_MERGED = "Several spellings in gold were read as one label."
    LEFT_OUT_WORST_CASE = "Says what the headline would be if every answer that was left out had failed."
    LOOKS_LIKE_A_SCALE = "The numbers look like grades on a scale, whose ends `--range` can give."
    LONG_TAIL = "Many labels have under 5 items, so the macro averages depend on the size of the set."
    MAY_BE_LUCK = "A suite has so many `no-regression` gates that luck could have failed this one."
    METRIC_NOT_IN_RUBRIC = "Rows of metrics that the rubric lacks were skipped."
    MISSING_COSTS = "Some rows have no cost, and are left out of its mean."
    MISSING_ANSWERS = "Some answers are absent, null, NaN or blank."
    NEW_EVAL = "An eval is not in the baseline, so it has no comparison."
    NO_GOLD = "Rows without gold were skipped."
    NO_INTERVAL = "A metric lacks an interval or one of its limits, because its items are too few or all alike."
    NOT_COMPARED = "An eval was not compared with the baseline. The note says why."
    NOT_SAVED = "No baseline was saved, because the suite failed."
    OPTION_REPEATED = "An option was given more than once, and only its last value counts."
    ORDER_DIFFERS = "With `--no-id`, rows were paired by position though a shared column is in another order."
    OWN_ID_RETURNED = "Some queries return a result with their own id; `--ignore-self` drops it."
    PAIRED_BY_POSITION = "Rows were paired, or joined to gold, by position, because not every input has ids."
    PLAIN_TEXT = "A file without a header was read as an item on each line, or a folder as an item in each file."
    PARTIAL_RUN = "The run is incomplete, so gates fail without `--allow-partial`."
    POSITION_BIAS = "The side on which a system is shown affects whether it wins."
    RARE_FAULTS = "So few items can miss a rare, large fault; `--method strict` allows for that."
    READ_AS_LABELS = "The grades were read as unordered labels, so a near miss earns nothing."
    RECORDED = "The run was added to the history."
    REFERENCE_MOVED = "An eval's reference moved, after a clear gain or an accepted drop."
    RELATED_BATTLES = "Each prompt seems to be judged in both orders, and no column says which rows belong together."
    REPEATED_RESULTS = "An id was retrieved more than once for a query. The repeat earns nothing."
    ROWS_GATHERED = "The ratings of each item were gathered into one row."
    RUBRIC_METRIC_ABSENT = "The rubric has metrics that the file lacks."
    SAMPLING_BIAS = "The graded rows were not drawn at random, so the uncorrected rates describe only those rows."
    SAMPLING_NOT_GIVEN = "Only the judge graded some rows; `--sampling` uses them to estimate the true figure."
    SAVED = "The run was saved as the baseline."
    SCORES_REVERSED = "Negative items tend to score higher than positive ones, so the classes may be swapped."
    SINGLE_RATINGS = "Items with one rating can't show agreement, and were skipped."
    SKEWED = "A few extreme numbers carry the mean, so its interval may be too narrow."
    SLICES_DIFFER = "Items that are in another slice on each side stayed out of the slices' differences."
    SMALL_SAMPLE = "There are under 30 items or 10 clusters, so the intervals are wide."
    STRUCT_NULLS = "Null fields of a Parquet or Arrow struct were read as absent."
    TARGET_OUT_OF_REACH = "No threshold meets `--target`."
    THIN_LABELS = "Some labels have under 10 gold items, so their own scores say little."
    THRESHOLD_CHOSEN = "Gives the threshold that `--target` chose, to use on other rows."
    TIED_VOTES = "The raters' vote is tied on some items, so those have no majority to hold the judge against."
    TITLE_ROWS = "Rows above the header were read as a title."
    TOO_FEW_ITEMS = "With so few items, no gap would show reliably."
    TOTAL_ROWS = "Rows under the table were read as totals, and not as data."
    UNDEFINED = "A metric has no value, because there are no items for it to rest on."
    UNEVEN_ATTEMPTS = "Items have different numbers of attempts, and each item weighs the same."
    UNFINISHED_REPLIES = (
        "Replies that were filtered, cancelled or cut off, or ended for an unknown reason, count as missing."
    )
    UNGRADED_STRATUM = "No human graded any row with one of the judge's verdicts, so the corrected rate is vague."
    UNJUDGED_RESULTS = "Some top results have no grade in gold, and count as irrelevant."
    UNKNOWN_FORMAT = "The schema has a format that is unknown, and was not checked."
    UNMATCHED_ANSWERS = "Some answers fit no label, scale or verdict, or don't parse."
    UNSHARED_ITEMS = "Some items are scored on one side only, and stayed out of the difference."
    VALUES_ALIKE = "Some names of systems or groups differ only in case or punctuation, and were kept apart."

    @property
    def key(self) -> str:
        """As a `Note` and the JSON report have it."""
        return self.name.lower()

    def note(self, message: str) -> Note:
        return Note(self.key, message)


# These say how the input was understood, or what else could be asked. Any other note is a warning.
_BY_THE_WAY = {
    code.key
    for code in (
        Code.FILTERED,
        Code.HARNESS,
        Code.IDS_START_AGAIN,
        Code.NO_INTERVAL,
        Code.PLAIN_TEXT,
        Code.RECORDED,
        Code.ROWS_GATHERED,
        Code.SAMPLING_NOT_GIVEN,
        Code.SMALL_SAMPLE,
        Code.THIN_LABELS,
        Code.UNEVEN_ATTEMPTS,
    )
}
