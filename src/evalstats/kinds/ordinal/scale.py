"""One metric of a rubric: its scale, and the sums and metrics of scores on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Ints
from evalstats.base.cells import VERDICTS, normalised, text_of
from evalstats.base.errors import InputError
from evalstats.model.metric import Metric
from evalstats.model.notes import Code, Note
from evalstats.model.rubric import MetricRubric
from evalstats.model.score_names import is_name_of_a_score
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
    return Code.INFERRED_RUBRIC.note(
        f"Inferred from the scores of {scale.name}: {guessed}. --rubric FILE can set that."
    )
