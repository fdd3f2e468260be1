"""Caveats for a report's reader. They only tell: nothing is decided by a note."""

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
    COLUMN_NAMES_DIFFER = "Some result sets differ only in their column names; `--ignore-names` accepts those."
    CONFIDENCE_WITHOUT_PRED = "A confidence was read as the chance of the positive class. It may need `--pred`."
    CORRECTION_UNDEFINED = "The judge's pass rate can't be corrected from these grades."
    COUNTS_LIKE_WEIGHTS = "Rows that each have an id have large and varied counts, which may be meant for `--weight`."
    CUT_OFF_REPLIES = "Some replies ended while the model was still reasoning, so they have no answer."
    DAMAGED_RUNS = "Files of the history that can't be read were passed over."
    DECIDING_TIES = "Top results of different grades have equal scores, so their ids decided their order."
    DECIMAL_COMMA = "A number such as `1,250` was read as a decimal, because the file has semicolons."
    DEGENERATE_INTERVAL = "The chosen `--method` gave an interval of no width, which means nothing."
    DIFFERS_IN_FORM = "Some answers are wrong only in form. The note names the options that would accept them."
    DIRECTION = "Nothing says whether more is better, so a change is only called higher or lower."
    DISCORDANCE_ASSUMED = "Without `--discordance`, `power` assumed that the two runs err independently."
    DUPLICATES_IGNORED = "Some result sets match only because duplicate rows are ignored."
    EMPTY_REFERENCES = "Some references are empty text, and were scored as that."
    EMPTY_GOLD = "Gold is `[]` in some rows, so only an empty answer is right there."
    EMPTY_SCORE = "One of several scores has no value that can be read, so it is undefined."
    ENCODING = "The file isn't UTF-8, and was read as Windows-1252."
    ERROR_ROWS = "Some rows of a sheet hold only errors such as `#N/A`, and were read as missing values."
    EVALS_GONE = "The baseline has evals that the suite no longer has."
    EVALS_LEFT_OUT = "`--only` left some of the suite's evals out."
    EVIDENCE_LOST = "The second run has fewer answers, attempts or ratings than the first, or other checks."
    FEW_CLUSTERS = "There are under 10 clusters, so more clusters would help more than more items."
    FEW_HUMAN_FAILS = "The human failed too few items to show how well the judge catches bad answers."
    FEW_HUMAN_PASSES = "The human passed too few items to show how well the judge passes good answers."
    FILES_PASSED_OVER = "Some files in a folder were not read."
    FILTERED = "`--where` left rows out."
    FIRST_LINE_AS_HEADER = "The first line of a text file names a column, so it was read as a header."
    FURTHER_GRADES = "The judge gave grades that the human never gave, which count as disagreements."
    GAP_AS_RATING = "A rating such as `NA` may stand for no rating; `--map` can say so."
    GATES_NOT_TESTED = "An eval's comparison gates were not tested, because it has no baseline."
    GOLD_IN_PROSE = "Some wrong answers hold gold among other words; `--find` or `--extract` takes an answer out."
    GOLD_LISTS_ALTERNATIVES = "Gold seems to list the accepted values of each argument, which needs `--alternatives`."
    GRADES_ROUNDED = "Some grades lie between two levels, and agreement takes the nearest level."
    HALF_SCORED_ITEMS = "Items that were scored for only one of two systems stayed out of their difference."
    HARNESS = "The file was recognised as the log of a harness."
    HARNESS_CLUSTERS = "The Inspect task declares related samples, which needs `--cluster`."
    HARNESS_COLUMNS = "Says which of a log's results is the default score, and which others there are."
    HARNESS_ERRORS = "The log has samples, cases or metrics that ended in an error."
    HARNESS_EVALUATORS = "A pydantic-evals evaluator raised an error, so its result is missing."
    HARNESS_FIGURE = "Inspect's own figure is not the mean of the scores. The note says how to reproduce it."
    HARNESS_LENGTHS = "In a RULER log, -1 marks a context length that a document lacks, and is not scored."
    HARNESS_METRICS = "The log's metrics that are not a mean over documents were left out."
    HARNESS_NAMESAKES = "Some tests in a promptfoo CSV look alike, so they are paired in order."
    HARNESS_REDUCER = "Inspect combined the epochs in another way; here they are averaged."
    HARNESS_REPEATS = "promptfoo tests with the same variables and assertions were read as attempts at one item."
    HARNESS_SCORES = "Some of Inspect's scores are text that stands for no number, and count as missing."
    HARNESS_TARGETS = "Some of Inspect's targets are lists, each read as one value and not as a choice."
    ID_AMBIGUOUS = "Several columns could be the id, so none was used; `--id` picks one."
    IDS_NEVER_MEET = "No retrieved id is in its query's gold, so the two sides may spell ids differently."
    IDS_START_AGAIN = "The same ids occur in several tasks, so the task was made part of the id."
    ILL_FORMED_GOLD = "Gold has entities that `--bio strict` sets aside."
    INFERRED_RUBRIC = "A scale or a pass threshold was inferred from the scores, because no rubric gave it."
    INVENTED_LABELS = "Some answers have labels that gold never has, which count as wrong."
    ITEMS_ADDED = "Items that were added since the baseline stayed out of the comparison."
    ITEMS_EDITED = "Some items have another input, other gold or another weight than in the first run."
    JOINED_BY_KEY = "The files share no ids, so their rows were matched by another column."
    JOINED_BY_POSITION = "The answers were joined to the gold file by position, because one side has no ids."
    JUDGE_ONLY_ROWS = "The corrected figure also uses the rows that only the judge graded."
    KEYED_BY_ID = "Each key of a JSON object was read as an id."
    KNOWN_FLAKY = "Some of the items that broke are flaky in the history."
    LABELS_MERGED = "Several spellings in gold were read as one label."
    LEFT_OUT_WORST_CASE = "Says what the headline would be if every answer that was left out had failed."
    LIST_OF_OBJECTS = "A list that is partly right scored as wholly wrong; `--match` scores its entries."
    LOOKS_LIKE_A_SCALE = "The numbers look like grades on a scale, whose ends `--range` can give."
    LATEX_GOLD = "Much of the gold is LaTeX, and was compared as text. `--math` compares by meaning."
    LONG_TAIL = "Many labels have under 5 items, so the macro averages depend on the size of the set."
    MATCHES_DIFFER = "The first and the last match in some replies differ; `--pick` chooses between them."
    MANY_SLICES = "A `--by` column has so many values that ranges, periods or `--why` would say more."
    MAY_BE_LUCK = "A suite has so many `no-regression` gates that luck could have failed this one."
    METHOD_NOT_USED = "`--method` changed nothing, because these metrics are not resampled."
    METRIC_NOT_IN_RUBRIC = "Rows of metrics that the rubric lacks were skipped."
    MISSING_COSTS = "Some rows have no cost, and are left out of its mean."
    MISSING_ANSWERS = "Some answers are absent, null, NaN or blank."
    NEW_EVAL = "An eval is not in the baseline, so it has no comparison."
    NO_GOLD = "Rows without gold were skipped."
    NO_INTERVAL = "A metric has no interval, because its items are too few or all alike."
    NOT_COMPARED = "An eval was not compared with the baseline. The note says why."
    NOT_SAVED = "No baseline was saved, because the suite failed."
    NOTHING_RELEVANT = "Some queries have no grade that reaches `--relevant-from`, so they score 0."
    NULL_IS_NO_CALL = "Empty answers counted as rightly making no call, though they may be failed requests."
    NUMBER_IN_PROSE = "Some wrong answers end in the right number; `--find number` compares only that."
    OPEN_INTERVAL = "A percentile's interval lacks a limit. The note says how many items that takes."
    OPTION_REPEATED = "An option was given more than once, and only its last value counts."
    ORDER_DIFFERS = "With `--no-id`, rows were paired by position though a shared column is in another order."
    ORDER_IGNORED = "Some result sets match with their rows in another order; `--ordered` rejects those."
    OWN_ID_RETURNED = "Some queries return a result with their own id; `--ignore-self` drops it."
    PAIRED_BY_POSITION = "Rows were paired by position, because not every input has ids."
    PLAIN_TEXT = "A file without a header was read as an item on each line, or a folder as an item in each file."
    PARTIAL_RUN = "The run is incomplete, so gates fail without `--allow-partial`."
    POSITION_BIAS = "The side on which a system is shown affects whether it wins."
    PYTHON_PATTERN = "A pattern in the schema is not ECMA-262, and was read as Python's."
    RANGE_ASSUMED = "The numbers were taken as scores from 0 to 1; `--range` gives other bounds."
    RARE_FAULTS = "So few items can miss a rare, large fault; `--method strict` allows for that."
    READ_AS_LABELS = "The grades were read as unordered labels, so a near miss earns nothing."
    RECORDED = "The run was added to the history."
    REFERENCE_MOVED = "An eval's reference moved, after a clear gain or an accepted drop."
    RELATED_BATTLES = "Some battles seem to share a prompt, which needs `--repeats` or `--cluster`."
    REPEATED_HEADER = "The header stands again further down, and was not read as a row."
    REPEATED_RESULTS = "An id was retrieved more than once for a query. The repeat earns nothing."
    ROWS_CHOSEN = "The JSON has several lists, and the one with the columns was read; `--rows` picks another."
    ROWS_GATHERED = "The ratings of each item were gathered into one row."
    RUBRIC_METRIC_ABSENT = "The rubric has metrics that the file lacks."
    SAME_COLUMN = "One column was read as both gold and the answer, so every answer matches."
    SAMPLING_BIAS = "The graded rows were not drawn at random, so the uncorrected rates describe only those rows."
    SAMPLING_NOT_GIVEN = "Only the judge graded some rows; `--sampling` uses them to estimate the true figure."
    SAVED = "The run was saved as the baseline."
    SCALES_DIFFER = "The human and the judge seem to use different scales, so `mae` and `bias` mean little."
    SCHEMA_EMPTY = "The schema constrains nothing, so any JSON complies."
    SCORES_REVERSED = "Negative items tend to score higher than positive ones, so the classes may be swapped."
    SEVERAL_NEGATIVE_CLASSES = "Gold has more than two classes, and all but the positive one count as negative."
    SEVERAL_RUN_NAMES = "A TREC file has several run names, and was read as one run."
    SHEET_CHOSEN = "The workbook has several sheets, and the one with the columns was read."
    SINGLE_RATINGS = "Items with one rating can't show agreement, and were skipped."
    SINGLE_ROW = "The file is one JSON object, and was read as one row."
    SIZE_OF_GROUPS = "Under `--average-over`, some metrics depend on the size of the groups."
    SKEWED = "A few extreme numbers carry the mean, so its interval may be too narrow."
    SLICES_DIFFER = "Items that are in another slice on each side stayed out of the slices' differences."
    SMALL_SAMPLE = "There are under 30 items, so the intervals are wide."
    STRAY_NUMBERS = "Nearly all numbers are from 0 to 1, and the few others may be errors."
    STRUCT_NULLS = "Null fields of a Parquet struct were read as absent."
    SYSTEMS_LEFT_OUT = "`--where` left out rows that belong to other systems."
    TARGET_MET_BY_CHOICE = "The threshold was chosen to meet `--target` on these rows. For new rows, go by the limit."
    TARGET_OUT_OF_REACH = "No threshold meets `--target`."
    THIN_LABELS = "Some labels have under 10 gold items, so their own scores say little."
    THRESHOLD_CHOSEN = "Gives the threshold that `--target` chose, to use on other rows."
    TIED_VOTES = "The raters' vote is tied on some items, so those have no majority to hold the judge against."
    TITLE_ROWS = "Rows above the header were read as a title."
    TOOL_NEVER_CALLED = "No call has a name that `--ignore-tool` gives, or one is only like a name of `--forbid`."
    TOO_FEW_ATTEMPTS = "Some item has fewer attempts than a K of `--k`."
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
    UNSPLIT_TEXT = "Some text is in a script that the tokeniser can't split into words."
    UNMATCHED_ANSWERS = "Some answers fit no label, scale or verdict, or don't parse."
    UNNAMED_SIDES = "No columns name the two systems, so a is the first and b the second in every row."
    UNREAD_AS_FORBIDDEN = "Replies that failed or can't be read count in `forbidden_rate`."
    UNSHARED_ITEMS = "Some items are on one side only, and stayed out of the difference."
    UNUSED_LABELS = "Some of `--labels` are in neither gold nor the answers, and stayed out of the averages."
    VALUES_ALIKE = "Some names of systems or groups differ only in case or punctuation, and were kept apart."
    VERDICTS_AS_NUMBERS = "Verdicts in a column of numbers counted as 1 or 0."
    WEIGHT_ZERO = "Rows of weight 0 were skipped."
    ZERO_DIVISION = "A metric came to 0/0, and was taken as 0."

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
        *(Code.HARNESS, Code.HARNESS_COLUMNS, Code.HARNESS_METRICS, Code.HARNESS_REPEATS, Code.KEYED_BY_ID),
        *(Code.PLAIN_TEXT, Code.ROWS_CHOSEN, Code.ROWS_GATHERED, Code.SHEET_CHOSEN, Code.IDS_START_AGAIN),
        *(Code.FILTERED, Code.SYSTEMS_LEFT_OUT, Code.JUDGE_ONLY_ROWS, Code.METHOD_NOT_USED, Code.RECORDED),
        *(Code.SMALL_SAMPLE, Code.THIN_LABELS, Code.MANY_SLICES, Code.SAMPLING_NOT_GIVEN, Code.UNEVEN_ATTEMPTS),
        Code.NO_INTERVAL,
    )
}
