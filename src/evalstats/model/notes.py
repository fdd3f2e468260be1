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
        return self.code not in _NOT_WARNINGS


class Action(Enum):
    """What a note's reader should do, as the manual's headings say it."""

    FIX_INPUT = "Fix the input"
    GIVE_OPTION = "Give or change an option"
    CHECK_READING = "Check how the file was read"
    READ_ANSWERS = "Look at the answers"
    CHECK_COMPARISON = "Check what was compared or saved"
    GET_MORE = "Get more items or grades"
    MAYBE_GET_MORE = "Get more items, if the intervals are too wide"
    NOTHING = "Do nothing"


class Code(Enum):
    """Each code's action and meaning, from which the docs are made."""

    BROKEN_PLUGIN = Action.FIX_INPUT, "A plug-in's reader of logs is broken, and wasn't used."
    CHECKS_LEFT_OUT = Action.FIX_INPUT, "Some checklist items have no readable check, or no points to earn."
    CUT_OFF_REPLIES = Action.FIX_INPUT, "Some replies ended while the model was still reasoning."
    DAMAGED_RUNS = Action.FIX_INPUT, "Some files of the history can't be read."
    EMPTY_REFERENCES = Action.FIX_INPUT, "Some reference texts are empty."
    HARNESS_ERRORS = Action.FIX_INPUT, "`--rows cases` leaves out the cases that ended in an error."
    IDS_NEVER_MEET = Action.FIX_INPUT, "No retrieved id is in its query's gold. Check how ids are spelt."
    LEFT_OUT_WORST_CASE = Action.FIX_INPUT, "Gives the headline if every answer that was left out had failed."
    METRIC_NOT_IN_RUBRIC = Action.FIX_INPUT, "Rows of metrics that the rubric lacks were skipped."
    MISSING_ANSWERS = Action.FIX_INPUT, "Some answers are absent, null, NaN or blank."
    MISSING_COSTS = Action.FIX_INPUT, "Some rows have no cost."
    NO_GOLD = Action.FIX_INPUT, "Rows without gold were skipped."
    ORDER_DIFFERS = Action.FIX_INPUT, "`--no-id` paired rows by position, but a shared column is in another order."
    PARTIAL_RUN = Action.FIX_INPUT, "The run is incomplete, so gates fail without `--allow-partial`."
    RUBRIC_METRIC_ABSENT = Action.FIX_INPUT, "The rubric has metrics that the file lacks."
    UNFINISHED_REPLIES = Action.FIX_INPUT, "Some replies were filtered, cancelled or cut off, and count as missing."
    UNKNOWN_FORMAT = Action.FIX_INPUT, "The schema has an unknown format, which wasn't checked."
    VALUES_ALIKE = Action.FIX_INPUT, "Some systems or groups have names that differ only in case or punctuation."

    AMBIGUOUS_DATES = Action.GIVE_OPTION, "A date could be read with the day or the month first, so it matched nothing."
    DEGENERATE_INTERVAL = Action.GIVE_OPTION, "The chosen `--method` gave an interval of no width."
    DIFFERS_IN_FORM = Action.GIVE_OPTION, "Some answers are wrong only in form, and an option would accept them."
    DIRECTION = Action.GIVE_OPTION, "Nothing says whether higher or lower is better."
    DISCORDANCE_ASSUMED = Action.GIVE_OPTION, "`power` had no `--discordance`, so it assumed unrelated mistakes."
    DUPLICATES_IGNORED = Action.GIVE_OPTION, "Some result sets match only because duplicate rows are ignored."
    GOLD_IN_PROSE = Action.GIVE_OPTION, "Some wrong answers hold gold among other words. Try `--find` or `--extract`."
    HARNESS_FIGURE = Action.GIVE_OPTION, "Inspect's own figure is not the mean of the scores."
    INFERRED_RUBRIC = Action.GIVE_OPTION, "No rubric gave the scale or the pass threshold, so it was inferred."
    LOOKS_LIKE_A_SCALE = Action.GIVE_OPTION, "The numbers look like grades. `--range` gives the ends of their scale."
    OPTION_REPEATED = Action.GIVE_OPTION, "An option was given twice, and its last value counts."
    OWN_ID_RETURNED = Action.GIVE_OPTION, "Some queries return their own id. `--ignore-self` drops it."
    RARE_FAULTS = Action.GIVE_OPTION, "So few items can miss a rare, large fault. `--method strict` allows for that."
    READ_AS_LABELS = Action.GIVE_OPTION, "The grades were read as labels, so a near miss earns nothing."
    RELATED_BATTLES = Action.GIVE_OPTION, "Prompts seem to be judged in both orders, but no column pairs those rows."
    THRESHOLD_CHOSEN = Action.GIVE_OPTION, "Gives the threshold that `--target` chose, to use on other rows."

    COLUMNS_AS_FIELDS = Action.CHECK_READING, "The columns shared with the gold file were scored as a record's fields."
    DETECTED = Action.CHECK_READING, "Gold, a rubric or a log called for an option. `--no-detect` turns that off."
    ENCODING = Action.CHECK_READING, "The file isn't UTF-8, and was read as Windows-1252."
    FILES_PASSED_OVER = Action.CHECK_READING, "Some files in a folder were not read."
    JOINED_BY_KEY = Action.CHECK_READING, "The files share no ids, so another column matched their rows."
    LABELS_MERGED = Action.CHECK_READING, "Several spellings in gold were read as one label."
    PAIRED_BY_POSITION = Action.CHECK_READING, "Rows were matched by position, because a file has no ids."
    STRUCT_NULLS = Action.CHECK_READING, "Null fields of a Parquet or Arrow struct were read as absent."
    TITLE_ROWS = Action.CHECK_READING, "Rows above the header were read as a title."
    TOTAL_ROWS = Action.CHECK_READING, "Rows under the table were read as totals."

    BOTH_EMPTY = Action.READ_ANSWERS, "Some result sets match only because both are empty."
    DECIDING_TIES = Action.READ_ANSWERS, "Some top results have equal scores, so their ids decided their order."
    FURTHER_GRADES = Action.READ_ANSWERS, "The judge gave grades that the human never gave."
    INVENTED_LABELS = Action.READ_ANSWERS, "Some answers have labels that gold never has."
    POSITION_BIAS = Action.READ_ANSWERS, "The side on which a system is shown affects whether it wins."
    REPEATED_RESULTS = Action.READ_ANSWERS, "An id was retrieved twice for a query. The repeat earns nothing."
    SCORES_REVERSED = Action.READ_ANSWERS, "Negative items outscore positive ones, so the classes may be swapped."
    TARGET_OUT_OF_REACH = Action.READ_ANSWERS, "No threshold meets `--target`."
    UNMATCHED_ANSWERS = Action.READ_ANSWERS, "Some answers fit no label, scale or verdict, or don't parse."

    ACCEPTED = Action.CHECK_COMPARISON, "What `--accept` let through, and why."
    EVALS_GONE = Action.CHECK_COMPARISON, "The baseline has evals that the suite no longer has."
    EVIDENCE_LOST = Action.CHECK_COMPARISON, "The second run has fewer answers, attempts or ratings, or other checks."
    GATES_NOT_TESTED = Action.CHECK_COMPARISON, "An eval has no baseline, so its comparison gates were not tested."
    ITEMS_ADDED = Action.CHECK_COMPARISON, "Items added since the baseline were not compared."
    ITEMS_EDITED = Action.CHECK_COMPARISON, "Some items' input, gold or weight has changed since the first run."
    KNOWN_FLAKY = Action.CHECK_COMPARISON, "Some of the items that broke are flaky in the history."
    MAY_BE_LUCK = Action.CHECK_COMPARISON, "The suite has so many gates that luck could have failed this one."
    NEW_EVAL = Action.CHECK_COMPARISON, "An eval is not in the baseline."
    NOT_COMPARED = Action.CHECK_COMPARISON, "An eval was not compared with the baseline."
    NOT_SAVED = Action.CHECK_COMPARISON, "No baseline was saved, because the suite failed."
    REFERENCE_MOVED = Action.CHECK_COMPARISON, "A clear gain or an accepted drop replaced an eval's reference run."
    SAVED = Action.CHECK_COMPARISON, "The run was saved as the baseline."
    SLICES_DIFFER = Action.CHECK_COMPARISON, "Items that changed slice were left out of the slices' differences."
    UNSHARED_ITEMS = Action.CHECK_COMPARISON, "Items that only one run scored were not compared."

    CORRECTION_UNDEFINED = Action.GET_MORE, "The judge's pass rate can't be corrected from these grades."
    LONG_TAIL = Action.GET_MORE, "Many labels have under 5 items, which makes macro averages unreliable."
    SAMPLING_BIAS = Action.GET_MORE, "The graded rows aren't a random sample, so uncorrected rates describe only them."
    SINGLE_RATINGS = Action.GET_MORE, "Items with one rating can't show agreement, and were skipped."
    SKEWED = Action.GET_MORE, "A few extreme numbers carry the mean, so its interval may be too narrow."
    TIED_VOTES = Action.GET_MORE, "The raters' vote is tied on some items, so they have no majority."
    TOO_FEW_ITEMS = Action.GET_MORE, "With so few items, no gap would show reliably."
    UNDEFINED = Action.GET_MORE, "A metric has no items to rest on, and so no value."
    UNGRADED_STRATUM = Action.GET_MORE, "One of the judge's verdicts has no row that a human graded."
    UNJUDGED_RESULTS = Action.GET_MORE, "Some top results have no grade in gold, and count as irrelevant."

    NO_INTERVAL = Action.MAYBE_GET_MORE, "A metric lacks an interval, because its items are too few or all alike."
    SMALL_SAMPLE = Action.MAYBE_GET_MORE, "There are under 30 items or 10 clusters."
    THIN_LABELS = Action.MAYBE_GET_MORE, "Some labels have under 10 gold items."

    FILTERED = Action.NOTHING, "`--where`, `--split` or a weight of 0 left rows out."
    HARNESS = Action.NOTHING, "The file was recognised as an eval tool's log."
    IDS_START_AGAIN = Action.NOTHING, "Tasks share ids, so the task was made part of the id."
    PLAIN_TEXT = Action.NOTHING, "Each line of a file, or each file of a folder, was read as an item."
    RECORDED = Action.NOTHING, "The run was added to the history."
    ROWS_GATHERED = Action.NOTHING, "The ratings of each item were gathered into one row."
    SAMPLING_NOT_GIVEN = Action.NOTHING, "Only the judge graded some rows. `--sampling` would use those too."
    UNEVEN_ATTEMPTS = Action.NOTHING, "Items have different numbers of attempts. Each item weighs the same."

    def __init__(self, action: Action, meaning: str) -> None:
        self.action = action
        self.meaning = meaning

    @property
    def key(self) -> str:
        """As a `Note` and the JSON report have it."""
        return self.name.lower()

    def note(self, message: str) -> Note:
        return Note(self.key, message)


_NOT_WARNINGS = {code.key for code in Code if code.action in (Action.MAYBE_GET_MORE, Action.NOTHING)}
