"""Finds a rubric's scores in wide or long rows, puts each on its scale, and gives the scale's metrics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import VERDICTS, is_missing, key_of, normalised, text_of
from evalstats.base.errors import InputError, suggestion
from evalstats.base.numbers import number_or_text
from evalstats.base.wording import clipped, listed
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer
from evalstats.kinds.ordinal import Ordinal
from evalstats.matching.replies.finders import unwrapped
from evalstats.matching.replies.options import rating_and_top
from evalstats.model.metric import Metric
from evalstats.model.notes import Code, Note
from evalstats.model.roles import Columns, Purpose, Role, is_name_of_a_score
from evalstats.model.rubric import MetricRubric
from evalstats.model.statuses import ANSWERED, MISSING, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.sums import Sums
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.metrics.percentiles import median_family

# A number, normalised text, or None when missing.
Score = float | str | None
NO_LEVEL = -1


@dataclass(frozen=True)
class Scale:
    """A rubric metric with nothing left to infer."""

    name: str
    levels: Sequence[float]
    labels: Mapping[float, str]
    threshold: float
    inferred: Sequence[str]
    is_direction_assumed: bool

    @classmethod
    def of(cls, name: str, rubric: MetricRubric | None, scores: Sequence[Score]) -> "Scale":
        is_direction_assumed = rubric is None and not is_name_of_a_score(name)
        rubric = rubric or MetricRubric("ordinal")
        labels, threshold = rubric.labels or {}, rubric.pass_threshold
        levels = rubric.scale
        if levels is None:
            named = [*labels, *([] if threshold is None else [threshold])]
            whole = [int(score) for score in (*scores, *named) if isinstance(score, int | float) and score % 1 == 0]
            if not whole or max(whole) - min(whole) >= limits.LEVELS:
                cause = f"no scale can be inferred for {name}: it needs whole numbers, at most {limits.LEVELS:,} levels"
                raise InputError(cause, "Give --rubric FILE with its scale and labels, or average numbers with score.")
            levels = sorted({*range(min(whole), max(whole) + 1), *named})
        if threshold is None:
            threshold = next((level for level in levels if 2 * level > levels[0] + levels[-1]), levels[-1])
        inferred = [part for part in ("scale", "pass_threshold") if getattr(rubric, part) is None]
        return cls(name, levels, labels, threshold, inferred, is_direction_assumed)

    @cached_property
    def index(self) -> dict[Score, int]:
        """The place on the scale of each level, and of each label that names only one."""
        keys = {level: normalised(label) for level, label in self.labels.items()}
        found: dict[Score, int] = {word: int(passes) for word, passes in VERDICTS.items() if self.levels == [0, 1]}
        for place, level in enumerate(self.levels):
            found[level] = place
            if level in keys and list(keys.values()).count(keys[level]) == 1:
                found[keys[level]] = place
        return found

    def label(self, level: float) -> str:
        return self.labels.get(level, text_of(level))


class LevelSums:
    """The sums of one scale, from each record's place on it."""

    def __init__(self, scale: Scale, places: Ints, sums: Sums, part: int) -> None:
        self._scale, size = scale, len(scale.levels)
        rows = np.flatnonzero(places != NO_LEVEL)
        at_level = matrix_of(rows, places[rows], 1.0, (len(places), size))
        self.items = sums.add(places != NO_LEVEL, part)
        self._total = sums.add(at_level @ np.array(scale.levels, dtype=float), part)
        self._at = sums.add_several(at_level, part)
        self._at_least = sums.add_several(at_level @ matrix_of(*np.tril_indices(size), 1.0, (size, size)), part)
        meaning, is_guessed = "The share of scores at or above the pass threshold.", "pass_threshold" in scale.inferred
        self._metric = partial(Metric, part=scale.name, is_direction_assumed=scale.is_direction_assumed)
        metric = self._metric(f"pass_rate[{scale.name}]", meaning, is_guessed=is_guessed)
        self.pass_rate = Ratio(metric, int(self._at_least[scale.levels.index(scale.threshold)]), self.items)

    def measures(self) -> Iterator[Measure]:
        scale, name = self._scale, self._scale.name
        bounds = (float(scale.levels[0]), float(scale.levels[-1]))
        yield self.pass_rate
        meaning = "The middle score; of two middle ones, the lower."
        median = self._metric(f"median[{name}]", meaning, "level", bounds, is_stepwise=True)
        yield median_family(median, scale.levels, self._at, self.items)
        mean = self._metric(f"mean[{name}]", "The mean score.", "number", bounds)
        # The mean of zeros and ones is their pass rate, and takes its interval.
        yield Ratio(mean, self._total, self.items, "wilson" if scale.levels == [0, 1] else "mean")
        for level, column in zip(scale.levels, self._at.tolist(), strict=True):
            # More items at a middle level is neither better nor worse.
            direction = int(level == bounds[1]) - int(level == bounds[0])
            yield self._of_level("share", level, "The share of scores at this level.", direction, column)
        for level, column in zip(scale.levels, self._at_least.tolist(), strict=True):
            yield self._of_level("at_least", level, "The share of scores at this level or above.", 1, column)

    def _of_level(self, stem: str, level: float, meaning: str, direction: int, column: int) -> Ratio:
        name = self._scale.name
        metric = self._metric(f"{stem}[{name}:{text_of(level)}]", meaning, direction=direction, is_detail=True)
        return Ratio(metric, column, self.items)


def inference_note(scale: Scale) -> Note:
    parts = {
        "scale": f"the scale {text_of(scale.levels[0])} to {text_of(scale.levels[-1])}",
        "pass_threshold": f"passing at {text_of(scale.threshold)}",
    }
    guessed = ", ".join(parts[part] for part in scale.inferred)
    message = f"Inferred from the scores of {scale.name}: {guessed}. --rubric FILE can set that."
    return Code.INFERRED_RUBRIC.note(message)


# A metric's name and its score, for each that the row holds; or the name of a metric that the rubric lacks.
Record = tuple[tuple[str, Score], ...] | str
# A score whose metric no option names, and in a long file the column that names it.
_ANY_SCORE, _METRIC = Role(Purpose.ANSWER, "score"), Role(Purpose.KEY, "metric", "metric")
_MOST_METRICS = 1000


def _role_of(metric: str, column: str, option: str = "score") -> Role:
    return Role(Purpose.ANSWER, metric, column, option=option, place=1)


def _without_wrapper(score: Score) -> Score:
    return number_or_text(inner) if isinstance(score, str) and (inner := unwrapped(score)) != score else score


def _without_denominators(scores: dict[int, Score], rubric: MetricRubric | None) -> dict[int, Score]:
    """9/10 is 9 where the scale ends at 10. Without a scale, all such scores must be out of the same number."""
    labels = set(map(normalised, rubric.labels.values())) if rubric and rubric.labels else ()
    texts = {score for score in scores.values() if isinstance(score, str) and score not in labels}
    ratings = {text: found for text in texts if None not in (found := rating_and_top(text))}
    tops = {max(rubric.scale)} if rubric and rubric.scale else {top for _, top in ratings.values()}
    read: dict[Score, Score] = {text: rating for text, (rating, top) in ratings.items() if tops == {top}}
    return {index: read.get(score, score) for index, score in scores.items()} if read else scores


class RubricScorer(Scorer[Ordinal]):
    def __init__(self, options: Ordinal) -> None:
        super().__init__(options)
        self.rubric = options.rubric_metrics
        self._by_fold = {name.strip().casefold(): name for name in self.rubric}

    def _in_rubric(self, name: str) -> str | None:
        return name if name in self.rubric or not self.rubric else self._by_fold.get(name.strip().casefold())

    def roles(self, columns: Columns) -> list[Role]:
        picks = self.kind.score
        wide = [_role_of(name, name) for name in self.rubric if columns.has(name)]
        if wide and not picks:
            return wide
        names_a_metric = len(picks) > 1 or any("=" in pick or pick in self.rubric for pick in picks)
        if columns.has(_METRIC.name) and not names_a_metric:
            return [Role(Purpose.ANSWER, "score", next(iter(picks), None)), _METRIC]
        if not picks and len(self.rubric) > 1:
            return [_role_of(name, name, f"rubric (or --score COLUMN={name})") for name in self.rubric]
        roles = [self._picked(pick, columns) for pick in picks] or [_ANY_SCORE]
        if len(set(roles)) < len(roles):
            raise InputError("--score names one metric twice", "Give each column a metric of its own.")
        return roles

    def _picked(self, pick: str, columns: Columns) -> Role:
        column, equals, metric = pick.rpartition("=")
        if not equals or (columns.has(pick) and (not columns.has(column) or column.count("[") > column.count("]"))):
            column = pick
            only = next(iter(self.rubric)) if len(self.rubric) == len(self.kind.score) == 1 else pick
            metric = self._in_rubric(pick) or self._in_rubric(pick.rpartition(".")[2]) or only
        name = self._in_rubric(metric)
        if name is None:
            remedy = f"{suggestion(metric, self.rubric)}Use --score COLUMN=METRIC with one of {listed([*self.rubric])}."
            raise InputError(f"the rubric has no metric {metric}", remedy)
        return _role_of(name, column)

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        if _METRIC in columns:
            return self._long_record
        names = [
            next(iter(self.rubric), column) if role == _ANY_SCORE else role.name for role, column in columns.items()
        ]
        return lambda *cells: tuple(zip(names, map(number_or_text, cells), strict=True))

    def _long_record(self, score: Any, metric: Any) -> Record:
        name = None if is_missing(metric) else self._in_rubric(key_of(metric))
        if name is None:
            return clipped(key_of(metric)) or "(none)"
        return ((name, number_or_text(score)),)

    def score(self, records: Records) -> "RubricCard":
        return RubricCard(self, records.values)


class RubricCard(Scorecard):
    direction_options = "--rubric FILE, in which higher levels are better"

    def __init__(self, scorer: RubricScorer, records: Sequence[Record]) -> None:
        super().__init__()
        strangers = sorted(record for record in records if isinstance(record, str))
        # By metric, then by record.
        self._scores: dict[str, dict[int, Score]] = {}
        for index, record in enumerate(records):
            for name, score in () if isinstance(record, str) else record:
                self._scores.setdefault(name, {})[index] = score
        if not self._scores:
            cause = f"no row is for a metric of the rubric; the file has {listed(strangers)}"
            raise InputError(cause, f"The rubric has {listed([*scorer.rubric])}.")
        if len(self._scores) > _MOST_METRICS and not scorer.rubric:
            raise InputError(f"the metric column has over {_MOST_METRICS:,} names", "Name the metrics in a --rubric.")
        # A long file's metrics come in the order of its rows, which must not matter.
        is_long = all(isinstance(record, str) or len(record) == 1 for record in records)
        found = sorted(self._scores) if is_long else list(self._scores)
        names = [name for name in scorer.rubric if name in self._scores] or found
        self._scores = {name: _without_denominators(self._scores[name], scorer.rubric.get(name)) for name in names}
        self.scales = [
            Scale.of(name, scorer.rubric.get(name), [*map(_without_wrapper, self._scores[name].values())])
            for name in names
        ]
        self._levels: list[LevelSums] = []
        self.parts = [self._part(scale, len(records)) for scale in self.scales]
        self.headline: list[str] = [f"pass_rate[{name}]" for name in names]
        self.settings["rubric"] = {
            scale.name: {
                "scale": list(scale.levels),
                "labels": {text_of(level): scale.label(level) for level in scale.levels},
                "pass_threshold": scale.threshold,
                "inferred": list(scale.inferred),
            }
            for scale in self.scales
        }
        self.notes = [inference_note(scale) for scale in self.scales if scale.inferred]
        if not scorer.kind.score and (unscored := [name for name in scorer.rubric if name not in names]):
            self.headline += [f"pass_rate[{name}]" for name in unscored]
            self.notes.append(Code.RUBRIC_METRIC_ABSENT.note(f"Not scored, though in the rubric: {listed(unscored)}."))
        if strangers:
            message = f"Rows of metrics that are not in the rubric were skipped: {listed(strangers)}."
            self.notes.append(Code.METRIC_NOT_IN_RUBRIC.note(message))

    def _part(self, scale: Scale, records: int) -> Part:
        places, status = np.full(records, NO_LEVEL), np.full(records, UNASKED, dtype=np.int8)
        for index, score in self._scores[scale.name].items():
            score = score if score in scale.index else _without_wrapper(score)
            places[index] = scale.index.get(score, NO_LEVEL)
            status[index] = MISSING if score is None else ANSWERED if score in scale.index else UNMATCHED
        levels = LevelSums(scale, places, self.sums, len(self._levels))
        self._levels.append(levels)
        scores = self._scores[scale.name]
        return Part(levels.pass_rate, status, "off the scale", lambda at: text_of(scores[at]), invalid_is_wrong=False)

    def measures(self, totals: Floats) -> Iterator[Measure]:
        for levels in self._levels:
            yield from levels.measures()


SCORER = RubricScorer
