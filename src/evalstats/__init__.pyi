# Written by `make reference` from the declared options. Don't edit it.
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from evalstats.api.check_functions import composite_accuracy as composite_accuracy
from evalstats.api.check_functions import exact_match as exact_match
from evalstats.api.check_functions import field_level_accuracy as field_level_accuracy
from evalstats.api.check_functions import judge_agreement as judge_agreement
from evalstats.api.check_functions import pass_rate as pass_rate
from evalstats.api.check_functions import result_set_match as result_set_match
from evalstats.api.check_functions import schema_compliance as schema_compliance
from evalstats.api.label_functions import classification_metrics as classification_metrics
from evalstats.api.label_functions import confusion_matrix_with_ci as confusion_matrix_with_ci
from evalstats.api.label_functions import per_class_metrics as per_class_metrics
from evalstats.api.planning import power as power
from evalstats.api.rubric_functions import OrdinalDistribution as OrdinalDistribution
from evalstats.api.rubric_functions import OrdinalLevel as OrdinalLevel
from evalstats.api.rubric_functions import binarize as binarize
from evalstats.api.rubric_functions import cumulative_proportions as cumulative_proportions
from evalstats.api.rubric_functions import median_ci as median_ci
from evalstats.api.rubric_functions import ordinal_distribution as ordinal_distribution
from evalstats.api.sampling import Drawn
from evalstats.api.stored import show as show
from evalstats.base.errors import InputError as InputError
from evalstats.base.version import __version__ as __version__
from evalstats.model.history import HistoryReport as HistoryReport
from evalstats.model.report import Report as Report
from evalstats.model.results import ConfusionMatrixResult as ConfusionMatrixResult
from evalstats.model.results import MetricResult as MetricResult
from evalstats.model.rubric import MetricRubric as MetricRubric
from evalstats.model.rubric import RubricConfig as RubricConfig
from evalstats.model.rubric import load_rubric_config as load_rubric_config
from evalstats.model.suite_report import SuiteReport as SuiteReport
from evalstats.suites.history import history as history
from evalstats.suites.running import run as run

class _Shared(TypedDict, total=False):
    id: str | Iterable[str] | None
    no_id: bool | None
    item_input: str | None
    gold_file: Any
    review: Any
    split: Literal["dev", "test"] | None
    where: str | Iterable[str] | Mapping[Any, Any] | None
    count: str | None
    weight: str | None
    invalid: Literal["wrong", "skip", "error"] | None
    no_detect: bool | None
    hide: str | Iterable[str] | None
    sheet: str | None
    rows: str | None
    headline: str | None
    system: str | None
    wide: str | Iterable[str] | None
    against: str | None
    unpaired: bool | None
    by: str | Iterable[str] | None
    why: bool | None
    average_over: str | None
    cluster: str | None
    repeats: bool | None
    k: str | int | Iterable[int] | None
    runs: str | None
    cost: str | Iterable[str] | None
    within: float | str | None
    require: str | Iterable[str] | None
    fail_under: float | str | None
    no_regression: bool | None
    allow_partial: bool | None
    confidence: float | None
    resamples: int | None
    seed: int | None
    method: Literal["auto", "strict", "bca", "percentile"] | None
    output: Any
    mistakes: Any
    explore: Any

class _Classify(_Shared, total=False):
    gold: str | None
    pred: str | None
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None
    abstain: str | Iterable[str] | None
    vote: bool | None
    labels: str | Iterable[object] | None
    exact: bool | None

def classify(*data: Any, **options: Unpack[_Classify]) -> Report:
    """Score predicted labels against gold."""

class _Ordinal(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    rubric: Any
    score: str | Iterable[str] | None

def ordinal(*data: Any, **options: Unpack[_Ordinal]) -> Report:
    """Score the levels of a rubric (a path or a RubricConfig): pass rate, distribution, median and mean."""

class _Structured(_Shared, total=False):
    gold: str | None
    pred: str | None
    ignore_case: bool | None
    tolerance: float | None
    ignore_order: bool | None
    compare: str | Iterable[str] | Mapping[Any, Any] | None
    null_is_absent: bool | None
    schema: Any
    fields: str | Iterable[object] | None
    match: str | Iterable[str] | None
    no_extra: bool | None
    no_formats: bool | None

def structured(*data: Any, **options: Unpack[_Structured]) -> Report:
    """Score a model's JSON against gold JSON, a schema (a path, a dict or a Pydantic class), or both."""

class _Sets(_Shared, total=False):
    gold: str | None
    pred: str | None
    duplicates: bool | None
    ordered: bool | None
    ignore_names: bool | None
    tolerance: float | None

def sets(*data: Any, **options: Unpack[_Sets]) -> Report:
    """Score result sets, such as the rows of SQL queries, whatever their order."""

class _Answers(_Shared, total=False):
    gold: str | None
    pred: str | None
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None
    abstain: str | Iterable[str] | None
    vote: bool | None
    math: bool | None
    squad: bool | None
    tolerance: float | str | None

def answers(*data: Any, **options: Unpack[_Answers]) -> Report:
    """Score short answers, as text or numbers, against one or several accepted ones."""

class _Text(_Shared, total=False):
    gold: str | None
    pred: str | None
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None
    metrics: str | Iterable[str] | None
    tokenize: Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none", "unicode"] | None
    stem: bool | None
    lowercase: bool | None
    no_punctuation: bool | None

def text(*data: Any, **options: Unpack[_Text]) -> Report:
    """Score generated text against references, as sacreBLEU, rouge-score and jiwer do."""

class _Regress(_Shared, total=False):
    gold: str | None
    pred: str | None
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None

def regress(*data: Any, **options: Unpack[_Regress]) -> Report:
    """Score predicted numbers against the true ones."""

class _Tags(_Shared, total=False):
    gold: str | None
    pred: str | None
    bio: Literal["lenient", "strict"] | None
    labels: str | Iterable[object] | None
    exact: bool | None
    map: str | Iterable[str] | Mapping[Any, Any] | None

def tags(*data: Any, **options: Unpack[_Tags]) -> Report:
    """Score several labels, or entities, to an item."""

class _Rank(_Shared, total=False):
    gold: str | None
    pred: str | None
    at: str | int | Iterable[int] | None
    relevant_from: float | None
    ignore_self: bool | None

def rank(*data: Any, **options: Unpack[_Rank]) -> Report:
    """Score retrieval: each query's ranked ids against the relevant ones, as trec_eval -c does."""

class _Tools(_Shared, total=False):
    gold: str | None
    pred: str | None
    ignore_case: bool | None
    tolerance: float | None
    ignore_order: bool | None
    compare: str | Iterable[str] | Mapping[Any, Any] | None
    null_is_absent: bool | None
    ordered: bool | None
    alternatives: bool | None
    ignore_tool: str | Iterable[str] | None
    forbid: str | Iterable[str] | None

def tools(*data: Any, **options: Unpack[_Tools]) -> Report:
    """Score tool calls against gold, in any provider's shape or in Python's syntax."""

class _Judge(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None
    human: str | Iterable[str] | None
    judge: str | None
    positive: str | None
    scale: str | Sequence[int] | None
    as_: Literal["number", "label"] | None
    sampling: Literal["random", "by-human", "by-judge"] | None

def judge(*data: Any, **options: Unpack[_Judge]) -> Report:
    """Measure a judge against human grades, and with `sampling` estimate the true pass rate or mean."""

class _Prefer(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    winner: str | None
    first: str | None
    second: str | None
    range: Iterable[float] | None
    winner_is: Literal["side", "name"] | None

def prefer(*data: Any, **options: Unpack[_Prefer]) -> Report:
    """The win rate of one system against another, or the Bradley-Terry ratings of several."""

class _Probs(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    extract_gold: str | None
    gold: str | None
    prob: str | None
    logits: bool | None
    as_: Literal["probability", "score"] | None
    labels: str | Iterable[object] | None
    pred: str | None
    positive: str | None
    threshold: float | None
    target: str | None
    bins: int | None

def probs(*data: Any, **options: Unpack[_Probs]) -> Report:
    """Score probabilities, or any scores that rank items, against gold of two classes or of several."""

class _Raters(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    rater: str | Iterable[str] | None
    rater_in: str | None
    score: str | None
    level: Literal["nominal", "ordinal", "interval"] | None

def raters(*data: Any, **options: Unpack[_Raters]) -> Report:
    """How well raters agree: Krippendorff's alpha, the pairs that agree, and each rater against the rest."""

class _Checklist(_Shared, total=False):
    checks: str | Iterable[str] | None
    names: str | None
    met: str | None
    points: str | None

def checklist(*data: Any, **options: Unpack[_Checklist]) -> Report:
    """Score items that each have several criteria, with or without points."""

class _Score(_Shared, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    abstain: str | Iterable[str] | None
    score: Any
    as_: Literal["verdict", "number"] | None
    range: Iterable[float] | None
    lower_is_better: bool | None
    higher_is_better: bool | None
    lower: str | Iterable[str] | None
    percentiles: str | float | Iterable[float] | None
    human: str | None
    sampling: Literal["random", "by-judge"] | None

def score(*data: Any, **options: Unpack[_Score]) -> Report:
    """The pass rate of checks, or the mean of numbers."""

class _Sample(TypedDict, total=False):
    extract: str | None
    find: Literal["choice", "boxed", "number"] | None
    pick: Literal["first", "last"] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    n: int | None
    output: Any
    except_: Any
    stratify: str | None
    labels: str | Iterable[object] | None
    judge: str | None
    show: str | Iterable[str] | None
    hide: str | Iterable[str] | None
    show_judge: bool | None
    seed: int | None
    id: str | Iterable[str] | None
    item_input: str | None
    system: str | None
    where: str | Iterable[str] | Mapping[Any, Any] | None
    split: Literal["dev", "test"] | None
    cluster: str | None
    sheet: str | None
    rows: str | None

def sample(data: Any, *others: Any, **options: Unpack[_Sample]) -> Drawn:
    """Draw items for people to label or grade, and write them to `output`, a CSV file or a page."""
