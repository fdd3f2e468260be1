"""An eval's run against what a baseline holds of it, and what the baseline is to hold next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalstats.analysis.compare.coverage import Reason, Shortfall
from evalstats.analysis.evaluate import Evaluation
from evalstats.analysis.gates.regressions import Regression, objection_to
from evalstats.api.suites.baselines import Acceptance, Baseline, Entry, Snapshot, checksum_of
from evalstats.api.suites.file import Eval
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, listed, sentence
from evalstats.dataset.detection import STORED_AS
from evalstats.dataset.saved import SAVE_AGAIN, SavedTable, saved_form, under_heading_of, with_answers_of
from evalstats.kinds.registry import words_for
from evalstats.layout.numbers import Shown

_NO_GATES = {"no_regression": False, "why": False} | dict.fromkeys(("require", "fail_under", "cost", "within"))
# What can grow unseen, a little with each save, and is therefore counted against the reference too.
_CREEPING = (Reason.LEFT_OUT, Reason.SHRUNK)
# After these are accepted, the reference's answers are those of another test.
_ANOTHER_TEST = (Reason.OTHER_CHECKS, Reason.OTHER_POINTS, *_CREEPING)


@dataclass(frozen=True)
class Stored:
    """What a baseline holds of an eval, under its name or the one that it had."""

    it: Eval
    baseline: Baseline
    name: str
    entry: Entry

    @classmethod
    def of(cls, it: Eval, baseline: Baseline) -> "Stored | None":
        name = it.was if it.was and it.name not in baseline.entries else it.name
        return cls(it, baseline, name, entry) if (entry := baseline.entry_of(name)) else None

    def table(self, checksum: str) -> SavedTable:
        if self.entry.kind != self.it.kind:
            raise InputError(f"its kind is {self.it.kind}, and was {self.entry.kind} in the baseline", SAVE_AGAIN)
        return self.baseline.table(self.name, self.entry, checksum)

    def compared(self, checksum: str, with_slices: bool = False) -> Evaluation:
        return self.it.evaluated(self.table(checksum), _NO_GATES if with_slices else _NO_GATES | {"by": None})

    def since(self, last: Evaluation, allow_partial: bool, obstacle: str = "") -> "Since":
        """With each headline metric tested against its reference too."""
        checksums = {test.metric.name: self.entry.reference_of(test.metric.name) for test in last.regressions}
        others = {*checksums.values()} - {self.entry.sha256}
        older = {checksum: self.compared(checksum, with_slices=not obstacle) for checksum in others}
        tests, shortfalls = [], list(last.shortfalls)
        for test in last.regressions:
            if reference := older.get(checksums[test.metric.name]):
                pair = reference.report.comparisons[0]
                crept = [
                    shortfall._replace(clause=shortfall.clause.replace("the baseline", "the reference"))
                    for shortfall in reference.shortfalls
                    if shortfall.reason in _CREEPING
                ]
                shortfalls += crept
                test = replace(
                    test,
                    reference=pair.metrics.get(test.metric.name),
                    reference_slices=next(
                        (own.slices for own in reference.regressions if own.metric.name == test.metric.name), {}
                    ),
                    broke_since_reference=pair.broke or (),
                    objection=test.objection or objection_to(crept, allow_partial),
                )
            tests.append(test)
        return Since(self, last, tests, obstacle, list(dict.fromkeys(shortfalls)), older | {self.entry.sha256: last})


@dataclass(frozen=True)
class Since:
    stored: Stored
    # None where the two can't be compared.
    evaluation: Evaluation | None
    tests: list[Regression]
    # Why they can't, or why only the headline can, as when the last save lacks a column for today's slices.
    obstacle: str = ""
    shortfalls: Sequence[Shortfall] = ()
    # Against the last save and each reference, by the checksum of its rows.
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict)

    def changes(self) -> list[str]:
        """Sentences for whoever reviews a save; none where nothing changed."""
        if self.evaluation is None:
            return [f"It can't be compared with the last save: {self.obstacle}."]
        report, pair = self.evaluation.report, self.evaluation.report.comparisons[0]
        found = [
            _change(words_for(report.command).title(report, it.metric.name), it)
            for it in self.tests
            if it.last.point_estimate or it.is_worse
        ]
        if pair.fixed_count or pair.broke_count:
            found.append(f"{counted(pair.broke_count or 0, 'item')} got worse, and {pair.fixed_count:,} better.")
        if self.obstacle:
            found.append(f"Only the headline can be compared with the last save: {self.obstacle}.")
        return found + [sentence(shortfall.clause) for shortfall in self.shortfalls]


def _change(subject: str, test: Regression) -> str:
    shown = Shown(test.last, test.metric)
    values = f"{shown.in_prose(test.last.first)} to {shown.in_prose(test.last.second)}"
    verdict = "changed" if test.metric.is_direction_assumed else "worse"
    how = f", clearly {verdict}" if test.has_dropped else f", clearly {verdict} than the reference" * test.has_slid
    how += f", clearly {verdict} where {listed(test.worse_slices)}" if test.worse_slices and not how else ""
    return f"{subject} went from {values} ({shown.gap(test.last.point_estimate or 0)}{shown.gap_unit}{how})."


def _pinned_in(evaluation: Evaluation) -> dict[str, str]:
    settings = evaluation.report.settings
    names = (*evaluation.source.stream.scorer.reading.pinned, STORED_AS)
    return {name: settings[name] for name in names if name in settings}


def next_snapshot(
    it: Eval, today: Evaluation, since: Since | None, accepted: Acceptance | None
) -> tuple[Snapshot, list[str]]:
    """And the metrics whose reference has moved to this run."""
    compared = since and since.evaluation
    heading, data = saved_form(today.source, it.keep, _pinned_in(compared or today))
    rows = {(checksum := checksum_of(data)): data}
    entry = Entry(it.kind, data.count(b"\n"), checksum, heading, accepted=accepted)
    if since is None or since.stored.entry.kind != it.kind:
        return Snapshot(entry, rows), []
    old, tests = since.stored.entry, {test.metric.name: test for test in since.tests}
    references, moving, moved = {}, [], []
    is_another_test = accepted and any(shortfall.reason in _ANOTHER_TEST for shortfall in since.shortfalls)
    for name in today.report.headline:
        test = tests.get(name)
        is_worse = test is not None and test.is_worse and not test.is_excused
        # A run that was picked for being better is a lucky one, against which later runs would fail. The next isn't.
        # The reference must not follow a gain of the whole while a slice slides down.
        is_doubtful = is_worse or since.shortfalls or (test and test.may_be_sliding)
        follows_a_gain = name in old.moving and not is_doubtful
        if is_another_test or follows_a_gain or (is_worse and accepted):
            references[name] = checksum
            if old.reference_of(name) != checksum:
                moved.append(name)
            continue
        if test and test.has_gained:
            moving.append(name)
        # What allow-partial alone let through may be a crash, which must not cost the reference anything.
        kept = _reference_rows(since, name, SavedTable(it.name, heading, data), keeps_absent=not accepted)
        references[name] = checksum_of(kept)
        rows[references[name]] = kept
    references = references if len(rows) > 1 else {}
    edited = 0 if accepted else old.edited + (compared.edited if compared else 0)
    entry = replace(entry, references=references, moving=moving, accepted=accepted or old.accepted, edited=edited)
    return Snapshot(entry, rows), moved


def _reference_rows(since: Since, metric: str, today: SavedTable, keeps_absent: bool) -> bytes:
    stored, checksum = since.stored, since.stored.entry.reference_of(metric)
    evaluation = since.evaluations.get(checksum)
    if evaluation and evaluation.baseline:
        if stored.it.options.get("unpaired"):
            return under_heading_of(evaluation.baseline, today)
        return with_answers_of(evaluation.baseline, today, follows_renames=True, keeps_absent=keeps_absent)
    try:
        old = stored.table(checksum)
    except InputError:
        # It is damaged, and saving again is the remedy that the error gave.
        return today.data
    # Without a comparison, only ids can say which of its rows are today's items.
    return with_answers_of(old, today, follows_renames=False, keeps_absent=False) if today.heading.ids else today.data
