"""Inspect logs: one JSON document, or an .eval zip file with a header and a member for each sample."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import comb
from statistics import fmean, median, mode
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct, field

from evalstats.base.cells import is_missing, key_of, text_of
from evalstats.base.numbers import number_of, verdict_or_number
from evalstats.base.paths import value_at
from evalstats.base.wording import counted, listed, quoted
from evalstats.inputs.harnesses.batches import Part
from evalstats.inputs.harnesses.directions import HIGHER, HIGHER_SHARE, INSPECT, UNKNOWN, looked_up, shared_by
from evalstats.inputs.harnesses.log import (
    NO_SAMPLES,
    SYSTEM,
    Log,
    default_columns,
    only_item,
    system_names,
    validated,
    without_results,
)
from evalstats.inputs.json_document import parse
from evalstats.inputs.log_reader import Form, LogReader
from evalstats.inputs.table import Profile, Row, Suggestion, Table, list_table
from evalstats.model.notes import Code
from evalstats.model.roles import LoggedScore, is_name_of_a_score

if TYPE_CHECKING:
    from evalstats.inputs.archive import Archive

# The second is all that a run has until it ends.
_HEADERS = ("header.json", "_journal/start.json")
# Nearly all of a log's bulk.
_TRANSCRIPT = {"messages", "events", "events_data", "timelines", "transcript", "attachments", "error_retries"}
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "no": 0.0}
_MEAN, _REDUCED = "mean", "reduced_score"
_SCORE_COLUMNS = ("score", _REDUCED, "logged_score", "value")
# What a sample that errored doesn't have. logged_score stays, as the one way to Inspect's figure under score_on_error.
_RESULTS = ("pred", "completion", "output", "score", _REDUCED, "value", "scores", "score_metadata")
_SPENT = ("total_time", "working_time", "model_usage", "role_usage")
_ENDINGS = {"cancelled": "was cancelled", "error": "stopped on an error", "started": "had not finished"}
_SPREADS = ("stderr", "std", "var", "ci", "ci_wilson", "bootstrap_stderr", "bootstrap_std")
_MOST_SENTENCES = 3
# Makes one score of a sample's epochs.
_Reducer = Callable[[Sequence[float]], float | None]


class _Dataset(Struct):
    sample_ids: list[Any] | None = None


class _Config(Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None


class _Scorer(Struct):
    metrics: Any = None


class _Task(Struct):
    task: str
    dataset: _Dataset = field(default_factory=_Dataset)
    config: _Config = field(default_factory=_Config)
    metrics: Any = None
    scorers: list[_Scorer] | None = None


class _Metric(Struct):
    name: str
    value: Any = None
    group: str | None = None
    params: dict[str, Any] = {}

    @property
    def function(self) -> str:
        """What was computed: grouped() wraps a metric, and names each of its values after a group."""
        return str(value_at(self.params, "metric.name") or self.group or self.name).rpartition("/")[2]

    @property
    def grouped_by(self) -> str | None:
        return f"metadata.{key}" if (key := self.params.get("group_key")) else None

    @property
    def averaged_over(self) -> str | None:
        """Otherwise the figure for all groups is that of their samples together."""
        return self.grouped_by if self.params.get("all") == "groups" and not self.is_of_one_group else None

    @property
    def is_of_one_group(self) -> bool:
        return bool(self.grouped_by) and self.name != self.params.get("all_label", "all")


class _Figures(Struct):
    """Inspect's metrics for one scorer, or for one key of its values."""

    name: str
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Metric] = {}

    @property
    def headline(self) -> _Metric | None:
        centres = [metric for metric in self.metrics.values() if metric.function not in _SPREADS]
        return min(centres, key=lambda metric: metric.is_of_one_group, default=None)


class _Results(Struct):
    total_samples: int = 0
    scores: list[_Figures] = []


class _Header(Struct):
    eval: _Task
    status: str = "started"
    results: _Results | None = None
    invalidated: bool = False
    samples: list[Any] | None = None


class _Message(Struct):
    content: str | list[Part] = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(part.text or "" for part in self.content if part.type == "text")


class _Choice(Struct):
    message: _Message


class _Output(Struct):
    choices: list[_Choice] = []
    completion: str = ""

    @property
    def text(self) -> str | None:
        # Older logs have only the choices.
        return self.completion or (self.choices[0].message.text if self.choices else None)


class _Score(Struct):
    value: Any = None
    answer: str | None = None
    explanation: Any = None
    metadata: Any = None

    @property
    def by_metric(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {"": self.value}


class _Sample(Struct):
    id: int | str
    epoch: int = 1
    input: str | list[_Message] = ""
    target: Any = None
    output: _Output = field(default_factory=_Output)
    scores: dict[str, _Score] | None = None
    error: Any = None


class _Kept(NamedTuple):
    sample: _Sample
    original: Row


def _is_header(document: Any) -> bool:
    task = document.get("eval") if isinstance(document, dict) else None
    return isinstance(task, dict) and "version" in document and {"task", "model", "dataset", "created"} <= task.keys()


def _read_document(file: Table) -> Table:
    header = validated(file.first_row(), _Header, file)
    origin = list_table(file.name, header.samples or (), "sample")
    return _log(origin, header, [_kept(sample, origin, position) for position, sample in origin.rows()])


def from_archive(archive: "Archive") -> Table | None:
    header_member = next((member for member in _HEADERS if member in archive.members), None)
    if header_member is None or not _is_header(document := _parsed(archive, header_member)):
        return None
    origin = list_table(archive.name, [], "sample")
    # Not summaries.json, which shortens targets and metadata and has no output.
    members = [member for member in archive.members if member.startswith("samples/") and member.endswith(".json")]
    samples = [_kept(_parsed(archive, member), list_table(_place(archive, member), [])) for member in members]
    # Members stand in the order in which they finished; Inspect's own reader sorts them like this.
    samples.sort(key=lambda kept: (kept.sample.epoch, _padded(kept.sample.id)))
    return _log(origin, validated(document, _Header, origin), samples)


def _place(archive: "Archive", member: str) -> str:
    return f"{archive.name}, {member}"


def _parsed(archive: "Archive", member: str) -> Any:
    return parse(archive.read(member), _place(archive, member))


def _padded(sample_id: int | str) -> str:
    return sample_id if isinstance(sample_id, str) else f"{sample_id:020}"


def _kept(record: Any, origin: Table, position: int | None = None) -> _Kept:
    sample = validated(record, _Sample, origin, position)
    return _Kept(sample, {key: cell for key, cell in record.items() if key not in _TRANSCRIPT})


def _log(origin: Table, header: _Header, kept: list[_Kept]) -> Table:
    if not kept:
        raise origin.error(NO_SAMPLES, "Let the run finish, and don't give it --no-log-samples.")
    samples = [sample for sample, _ in kept]
    systems = _systems(samples)
    names = system_names(systems)
    withheld = {"scores"} if len(systems) > 1 else set()
    has_attempts = len({sample.epoch for sample in samples}) > 1
    # The first reducer gives Inspect's headline.
    reducer = (header.eval.config.epochs_reducer or [_MEAN])[0] if has_attempts and systems else _MEAN
    reduce = _reducer_named(reducer)
    reduced = _reduced(samples, reduce) if reduce else {}

    def rows() -> Iterator[tuple[int, Row]]:
        for position, (sample, original) in enumerate(kept, 1):
            shared = {key: cell for key, cell in original.items() if key not in withheld} | _sample_columns(sample)
            scored = []
            for (scorer, metric), name in zip(systems, names, strict=True):
                own = _score_columns(sample, scorer, metric)
                own[_REDUCED] = reduced.get((sample.id, scorer, metric), own["score"])
                scored.append(shared | own | {SYSTEM: name})
            for row in scored or [shared]:
                yield position, without_results(row, _RESULTS, _SPENT) if sample.error else row

    profile = Profile(
        default_columns("id", "gold", "pred", score=systems),
        SYSTEM if systems else None,
        has_attempts=has_attempts,
        partial=_why_partial(header, len(samples)),
        # A task is the same whether it was run from its file or as package/name.
        task=header.eval.task.rpartition("/")[2],
        item_column="input",
        scores={} if reducer == _MEAN else {_REDUCED: UNKNOWN},
        meaning_of=_meaning_of,
        declared=_declared(header, kept),
    )
    log = Log(origin, READER.name, rows, profile)
    for column in withheld:
        log.withhold(column, "--where scorer=NAME or --where metric=KEY")
    _remark_on_differences(log, header, samples, reducer)
    if reducer != _MEAN and reduce is None:
        cause = f"Inspect combined the epochs with {reducer}, which is none of its own reducers"
        log.refuse(_REDUCED, cause, "Give --score score for their mean, and add --k K for pass@K.")
    return log


def _reduced(samples: list[_Sample], reduce: _Reducer) -> dict[tuple[int | str, str, str], float | None]:
    """For each sample, scorer and key."""
    epochs = defaultdict(list)
    for sample in samples:
        for scorer, metric, value in _scores([sample]):
            if not sample.error and (number := _number(value)) is not None:
                epochs[sample.id, scorer, metric].append(number)
    return {key: reduce(scores) for key, scores in epochs.items()}


def _meaning_of(column: str, rows: Iterable[Row]) -> LoggedScore | None:
    if column not in _SCORE_COLUMNS and not column.startswith("scores."):
        return None
    scorers = {
        (row["scorer"], row["metric"], text_of(row["value"]) in _GRADES)
        for row in rows
        if not is_missing(row.get("value")) and "scorer" in row
    }
    return shared_by(_meaning_of_scorer(*scorer) for scorer in scorers)._replace(is_reduced=column == _REDUCED)


def _meaning_of_scorer(scorer: str, key: str | None, is_graded: bool) -> LoggedScore:
    """C and I stand for correct and incorrect, whoever wrote the scorer."""
    if is_graded:
        return HIGHER_SHARE
    name = f"{scorer}.{key}" if key else scorer
    return looked_up(name, INSPECT) or (HIGHER if is_name_of_a_score(name) else UNKNOWN)


def _scores(samples: Iterable[_Sample]) -> Iterator[tuple[str, str, Any]]:
    for sample in samples:
        for scorer, score in (sample.scores or {}).items():
            for metric, value in score.by_metric.items():
                yield scorer, metric, value


def _systems(samples: list[_Sample]) -> list[tuple[str, str]]:
    """Each scorer, or each key of one whose values are dicts."""
    metrics: dict[str, dict[str, None]] = {}
    for scorer, metric, value in _scores(samples):
        keys = metrics.setdefault(scorer, {})
        # NaN in place of a whole dict means "not scored", and is no system.
        if metric or not is_missing(value):
            keys[metric] = None
    if not metrics and any(sample.error for sample in samples):
        # Samples that crashed before any scorer ran still have a score to miss.
        return [("", "")]
    return [(scorer, metric) for scorer, keys in metrics.items() for metric in keys or [""]]


def _sample_columns(sample: _Sample) -> Row:
    return {
        "input": sample.input if isinstance(sample.input, str) else "\n".join(part.text for part in sample.input),
        "gold": only_item(sample.target) if sample.target != [] else None,
        "pred": sample.output.text,
        "completion": sample.output.text,
    }


def _score_columns(sample: _Sample, scorer: str, metric: str) -> Row:
    score = (sample.scores or {}).get(scorer, _Score())
    value = score.by_metric.get(metric)
    # Some scorers give the whole completion back in lower case, which would spoil JSON and exact matches.
    is_extracted = score.answer is not None and score.answer.casefold() != (sample.output.text or "").casefold()
    return {
        **({"pred": score.answer} if is_extracted else {}),
        "score": _number(value),
        "logged_score": _number(value),
        "scorer": scorer,
        "metric": metric or None,
        "value": value,
        "explanation": score.explanation,
        "score_metadata": score.metadata,
    }


def _number(value: Any) -> float | None:
    """As Inspect's value_to_float, except that what has no number does not become 0."""
    if isinstance(value, str):
        return _GRADES.get(value, _WORDS.get(value.lower(), verdict_or_number(value)))
    return verdict_or_number(value)


def _why_partial(header: _Header, logged: int) -> str | None:
    planned = len(header.eval.dataset.sample_ids or ()) * (header.eval.config.epochs or 1)
    if header.results and header.results.total_samples:
        planned = header.results.total_samples
    extent = f"{logged:,} of {planned:,} samples" if planned > logged else counted(logged, "sample")
    if header.status != "success":
        return f"The run {_ENDINGS.get(header.status, 'did not succeed')} after {extent}."
    if logged < planned:
        return f"The log has only {extent}."
    return "Some of the run's samples were marked invalid." if header.invalidated else None


def _declared(header: _Header, kept: list[_Kept]) -> dict[str, str]:
    """The clusters that a task's metrics name, and the groups whose mean is the headline of every scorer."""
    reported = header.results.scores if header.results else []
    metrics = [header.eval.metrics, *(scorer.metrics for scorer in header.eval.scorers or ())]
    parameters = [metric.params for figures in reported for metric in figures.metrics.values()]
    cluster = next(_clusters_in([metrics, parameters]), None)
    groups = {figures.headline.averaged_over for figures in reported if figures.headline}
    columns = {"cluster": cluster and f"metadata.{cluster}", "average_over": groups.pop() if len(groups) == 1 else None}
    # Only columns that every sample has.
    return {
        option: column
        for option, column in columns.items()
        if column and not any(is_missing(value_at(original, column)) for _, original in kept)
    }


def _remark_on_differences(log: Log, header: _Header, samples: list[_Sample], reducer: str) -> None:
    """Say where a number of ours may not be the one that Inspect shows."""
    if reducer != _MEAN:
        log.remark(f"A sample's score is the {reducer} of its epochs, as in Inspect; --score score averages them.")
    if any(sample.error and not sample.scores for sample in samples):
        log.remark("A sample that errored is missing; --invalid skip leaves it out, as Inspect does.")
    odd = {quoted(value): None for *_, value in _scores(samples) if _number(value) is None and not is_missing(value)}
    if odd:
        log.remark(f"Scores such as {listed(list(odd), 3)} stand for no number; --score value reads them as they are.")
    # The figures of a partial log may be of other samples than it holds.
    if header.results and log.profile.system_column and not log.profile.partial:
        own = [figures for figures in header.results.scores if figures.reducer in (None, reducer)]
        _remark_on_figures(log, own, "score" if reducer == _MEAN else _REDUCED)


def _remark_on_figures(log: Log, reported: list[_Figures], default: str) -> None:
    """Compares the header's figures with the rows, and names the options that explain a difference.

    `default` is the column that is scored unless --score names another.
    """
    systems: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for _, row in log.rows():
        systems[row["scorer"], row["metric"] or row["scorer"]].append(row)
    sentences, advice = [], []
    for figures in reported:
        rows = systems.get((figures.scorer or figures.name, figures.name))
        if rows and (difference := _difference(figures, rows, default, log.profile.declared.get("average_over"))):
            sentences.append(difference[0])
            advice.append(difference[1])
    if sentences:
        more = len(sentences) - _MOST_SENTENCES
        rest = f" {more:,} more of its figures differ." if more > 0 else ""
        options = [option for options in advice for option in options] if all(advice) else []
        message = f"{log.name}: {' '.join(sentences[:_MOST_SENTENCES])}{rest}"
        log.notify(Suggestion(Code.HARNESS_FIGURE.key, message, options))


def _difference(figures: _Figures, rows: list[Row], default: str, declared: str | None) -> tuple[str, list[str]] | None:
    """A sentence, and the options that it names."""
    metric = figures.headline
    if metric is None or metric.is_of_one_group or (value := number_of(metric.value)) is None:
        return None
    start = f"Inspect's own {metric.function} for {figures.name} is {value:.4g}"
    over = metric.averaged_over
    for column in default, "logged_score":
        mean = _mean(rows, column, over)
        if mean is not None and math.isclose(mean, value, rel_tol=1e-6, abs_tol=1e-9):
            options = [f"--score {column}"] if column != default else []
            options += [f"--average-over {over}"] if over != declared else []
            unscored = [row for row in rows if row[column] is None]
            # The note on how the log was read already names --invalid skip.
            if not options and all(row.get("error") for row in unscored):
                return None
            options += ["--invalid skip"] if unscored else []
            return f"{start}, which {' '.join(options)} gives.", options
    return f"{start}, which is not the mean of the scores as they are read here.", []


def _mean(rows: list[Row], column: str, over: str | None) -> float | None:
    """Of the groups' means of their samples' means, without what is missing."""
    groups: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row[column] is not None:
            groups[key_of(value_at(row, over)) if over else ""][row["id"]].append(row[column])
    return fmean(fmean(map(fmean, samples.values())) for samples in groups.values()) if groups else None


def _clusters_in(metrics: Any) -> Iterator[str]:
    """Metrics may be listed, keyed by score or wrapped in one another."""
    if isinstance(metrics, dict) and isinstance(metrics.get("cluster"), str):
        yield metrics["cluster"]
    for part in metrics.values() if isinstance(metrics, dict) else metrics if isinstance(metrics, list) else ():
        yield from _clusters_in(part)


def _majority(scores: Sequence[float]) -> float | None:
    return mode(scores) if scores.count(mode(scores)) > len(scores) / 2 else None


_OF_SCORES: dict[str, _Reducer] = {"max": max, "min": min, "median": median, "mode": mode, "majority": _majority}


def _of_counts(name: str, k: int, scores: Sequence[float]) -> float | None:
    right, epochs = sum(score >= 1 for score in scores), len(scores)
    if name == "at_least":
        return float(right >= k)
    if epochs < k:
        return None
    return 1 - comb(epochs - right, k) / comb(epochs, k) if name == "pass_at" else comb(right, k) / comb(epochs, k)


def _reducer_named(name: str) -> _Reducer | None:
    """None for one of the user's own.

    >>> _reducer_named("pass_at_2")([1, 0, 0, 0])
    0.5
    """
    if match := re.fullmatch(r"(at_least|pass_at|pass_k)_([0-9]{1,6})", name):
        return partial(_of_counts, match[1], int(match[2]))
    return _OF_SCORES.get(name)


READER = LogReader("an Inspect log", _is_header, form=Form.DOCUMENT, read=_read_document)
