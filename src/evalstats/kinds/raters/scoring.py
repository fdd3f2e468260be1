"""The sums and metrics of several raters' ratings."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from evalstats.base import limits
from evalstats.base.arrays import Floats, Ints
from evalstats.base.cells import VERDICTS, text_of
from evalstats.base.errors import InputError
from evalstats.base.numbers import number_in
from evalstats.base.wording import counted, listed
from evalstats.kinds.contract.kind import Description
from evalstats.kinds.contract.scorer import Part, Records, Reducer, Scorecard, Scorer, SystemRows
from evalstats.kinds.raters import Raters
from evalstats.matching.labels import Labeller
from evalstats.model.metric import Metric, name_of
from evalstats.model.notes import Code
from evalstats.model.roles import Columns, Gathered, Gathering, Purpose, Role
from evalstats.model.statuses import ANSWERED, MISSING, NOT_FOUND, UNASKED, UNMATCHED
from evalstats.stats.core.measures import Measure, Ratio
from evalstats.stats.core.settings import Settings
from evalstats.stats.core.tally import matrix_of
from evalstats.stats.metrics.alpha import Alpha, Ratings

_RATINGS = Role(Purpose.ANSWER, "rater")
_WHO = "(?:rater|annotator|labell?er|grader|reviewer|worker|coder|human)"
_ONE_RATER = re.compile(rf"{_WHO}[ _-]?(?:[0-9]+|[a-z])", re.IGNORECASE)
_RATER_IN = re.compile(rf"{_WHO}(?:[ _-]?(?:id|name))?", re.IGNORECASE)
# Not "none", which is as often a label.
_NO_RATING = ("na", "n/a", "n.a", "#n/a", "<na>", "nan", "null")
_DISPUTES_KEPT = 5
_ALPHA = Metric("alpha", "Krippendorff's alpha: 1 is full agreement, and 0 what chance gives.", "number", (-1.0, 1.0))
_PAIRS = Metric(
    "pair_agreement", "Of all pairs of ratings of one item, the share that are the same.", n_counts_items=False
)

# Each rater who rated the item, and the rating's key.
Record = tuple[tuple[str, str], ...]


class RatingScorer(Scorer[Raters]):
    def __init__(self, options: Raters) -> None:
        super().__init__(options)
        self._labeller = Labeller()

    def roles(self, columns: Columns) -> list[Role]:
        return [_RATINGS]

    def gathering(self, columns: Collection[str]) -> Gathering:
        options = self.kind
        usual = [] if options.rater_in or options.score else sorted(filter(_ONE_RATER.fullmatch, columns))
        if options.rater or usual:
            return Gathering(_RATINGS, options.rater or usual)
        names = [options.rater_in] if options.rater_in else list(filter(_RATER_IN.fullmatch, columns))
        if len(names) != 1:
            remedy = "Name a column for each with --rater, or for a row each give --rater-in COLUMN --score COLUMN."
            raise InputError("no raters were found", f"The columns are: {listed([*columns], 25)}. {remedy}")
        name, score = Role(Purpose.ANSWER, "rater-in", names[0]), Role(Purpose.ANSWER, "score", options.score)
        return Gathering(_RATINGS, name_and_value=(name, score))

    def reducer(self, columns: Mapping[Role, str]) -> Reducer:
        return self._record

    def _record(self, cell: Gathered) -> Record:
        keys = ((rater, self._key(rating)) for rater, rating in cell.items())
        return tuple(sorted((rater, key) for rater, key in keys if key is not None))

    def evidence_in(self, record: Record) -> list[str]:
        return [rater for rater, _ in record]

    def _key(self, rating: Any) -> str | None:
        key = self._labeller.answer(rating)
        if key in _NO_RATING:
            return None
        return f"{NOT_FOUND}{key}" if isinstance(rating, list | dict) else key

    def score(self, every: Records) -> Scorecard:
        records = every.values
        if max(map(len, records)) < 2:
            raise InputError("no item has two ratings", "Name at least two raters, and check --id.")
        keys = Counter[str]()
        for record, count in every:
            for _, key in record:
                keys[key] += count
        numbers = {key: number for key in keys if (number := self._labeller.place_of(key, number_in)) is not None}
        are_numbers = 2 * sum(keys[key] for key in numbers) > keys.total()
        are_amounts = are_numbers and any(number % 1 for number in numbers.values())
        level = self.kind.level or ("interval" if are_amounts else "nominal")
        if level != "nominal" and not numbers:
            raise InputError(f"--level {level} needs numbers", "Give each label its number, as in --map poor=1.")
        values = _label_places(keys, numbers, self._labeller) if level == "nominal" else numbers
        most = {"nominal": limits.GOLD_LABELS, "ordinal": limits.ORDINAL_RATINGS}.get(level)
        if most and len(set(values.values())) > most:
            cause = f"there are more than {most:,} different ratings, which is the limit at the {level} level"
            raise InputError(cause, "Check the columns; for amounts, use --level interval.")
        could_be_grades = not self.kind.level and level == "nominal" and are_numbers and len(set(numbers.values())) > 2
        # Where the raters never disagree, every level gives the same alpha.
        if could_be_grades and any(len({key for _, key in record}) > 1 for record in records):
            remedy = (
                "For grades, where 4 is nearer to 5 than 1 is, give --level ordinal. "
                "For amounts, give --level interval. For codes of labels, give --level nominal."
            )
            raise InputError("the ratings are whole numbers, which could be grades or labels", remedy)
        if level == "nominal" and "-" in keys and "+" not in keys:
            remedy = "If it is no rating, give --map=-= to blank it. If it is a label, name it: --map=-=minus."
            raise InputError(f'"-" stands for {counted(keys["-"], "rating")}, and could mark a gap', remedy)
        return _RatingCard(records, values, level)


def _label_places(keys: Collection[str], numbers: Mapping[str, float], labeller: Labeller) -> dict[str, float]:
    """(B) is the label B, and 4,0 the label 4."""
    labels = {key: labeller.without_wrapper(key) for key in keys if not key.startswith(NOT_FOUND)}
    if VERDICTS.keys() >= set(labels.values()):
        return {key: VERDICTS[label] for key, label in labels.items()}
    labels |= {key: text_of(number) for key, number in numbers.items() if "," in key}
    places = {label: place for place, label in enumerate(sorted(set(labels.values())))}
    return {key: places[label] for key, label in labels.items()}


class _RatingCard(Scorecard):
    headline = ("alpha",)

    def __init__(self, records: Sequence[Record], values: Mapping[str, float], level: str) -> None:
        super().__init__()
        self._records, self._values, self.settings = records, values, {"level": level}
        sizes = np.array(list(map(len, records)))
        is_unmatched = np.array([any(key not in values for _, key in record) for record in records])
        status = np.select([sizes == 0, is_unmatched, sizes == 1], [MISSING, UNMATCHED, UNASKED], ANSWERED)
        counts, self._is_single = status == ANSWERED, status == UNASKED
        given = [rating for index in np.flatnonzero(counts).tolist() for rating in records[index]]
        items = np.repeat(np.arange(len(records)), sizes * counts)
        ratings = Ratings(items, np.array([values[key] for _, key in given], float), len(records))
        others, sums = ratings.per_item[items] - 1, self.sums

        self._alpha, self._single = Alpha(_ALPHA, ratings, level, sums), sums.add(self._is_single)
        self._pairs = Ratio(
            _PAIRS, sums.add(ratings.summed(ratings.agreeing) / 2), sums.add(ratings.summed(others) / 2)
        )
        self._severity = (
            ratings.mean_over_pairs(others - ratings.agreeing) if level == "nominal" else ratings.mean_distance
        )
        dispute = Metric("", bounds=(0.0, float(self._severity.max())), direction=-1)
        mean = Ratio(dispute, sums.add(self._severity), self._alpha.items, "mean")
        unmatched_means = "a rating is no single label" if level == "nominal" else "a rating is not a number"
        self.parts = [
            Part(mean, status, unmatched_means, self._unmatched_text, invalid_is_wrong=False, lists_worst_first=True)
        ]

        self._raters = sorted({rater for rater, _ in given})
        places = {rater: place for place, rater in enumerate(self._raters)}
        raters = [places[rater] for rater, _ in given]

        def by_rater(by_rating: Floats | float) -> Ints:
            return sums.add_several(matrix_of(items, raters, by_rating, (len(records), len(places) or 1)))

        self._rated, self._own_pairs, self._agreeing = by_rater(1.0), by_rater(others), by_rater(ratings.agreeing)
        self._span = float(np.ptp(ratings.distinct)) if level != "nominal" and len(given) else 0.0
        if self._span:
            leads = ratings.values - (ratings.summed(ratings.values)[items] - ratings.values) / others
            self._leads, self._distances = by_rater(leads), by_rater(np.abs(leads))

    def measures(self, totals: Floats) -> Iterator[Measure]:
        yield self._alpha.family(totals)
        yield self._pairs
        for place, rater in enumerate(self._raters):
            meaning = "Of the pairs of ratings that this rater is in, the share that are the same."
            metric = Metric(name_of("pair_agreement", rater), meaning, is_detail=True, n_counts_items=False)
            yield Ratio(metric, self._agreeing[place], self._own_pairs[place])
            if span := self._span:
                meaning = "How far this rater is from the mean of the others, on average."
                metric = Metric(name_of("mae", rater), meaning, "number", (0.0, span), -1, is_detail=True)
                yield Ratio(metric, self._distances[place], self._rated[place], "mean")
                meaning = "This rater's rating less the mean of the others, on average."
                metric = Metric(name_of("bias", rater), meaning, "number", (-span, span), 0, is_detail=True)
                yield Ratio(metric, self._leads[place], self._rated[place], "mean")

    def _unmatched_text(self, record: int) -> str | None:
        return next((key for _, key in self._records[record] if key not in self._values), None)

    def describe(self, rows: SystemRows, settings: Settings) -> Description:
        rated = {rater: round(rows.totals[column]) for rater, column in zip(self._raters, self._rated, strict=True)}
        rated = {rater: items for rater, items in rated.items() if items}
        details = {"raters": rated, "disputes": self._disputes(rows)}
        if not (single := rows.totals[self._single]):
            return Description([], details)
        lines = rows.first_places(self._is_single)
        message = f"{counted(single, 'item')} with a single rating (first at {lines}) can't show agreement. Skipped."
        return Description([Code.SINGLE_RATINGS.note(message)], details)

    def _disputes(self, rows: SystemRows) -> list[dict[str, Any]]:
        """The sets of ratings that are furthest apart, and how many items have each."""
        items, severities = Counter[tuple[str, ...]](), {}
        for index in np.flatnonzero((self._severity > 0) & (rows.counts > 0)).tolist():
            keys = tuple(sorted((key for _, key in self._records[index]), key=lambda key: (self._values[key], key)))
            items[keys] += int(rows.counts[index])
            severities[keys] = self._severity[index]
        worst = sorted(items, key=lambda keys: (-severities[keys], -items[keys], keys))[:_DISPUTES_KEPT]
        return [{"ratings": list(keys), "items": items[keys]} for keys in worst]


SCORER = RatingScorer
