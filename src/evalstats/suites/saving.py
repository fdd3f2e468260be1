"""Stores a suite's run as the next baseline, and says what that changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalstats.analysis.compare.coverage import Reason
from evalstats.analysis.evaluate import Evaluation
from evalstats.analysis.gates.conditions import parse_condition
from evalstats.base.errors import InputError
from evalstats.base.wording import counted, listed
from evalstats.dataset.detection import STORED_AS
from evalstats.dataset.saved import Heading, SavedTable, saved_form, under_heading_of, with_answers_of
from evalstats.layout.gates import gate_line
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.shared_options import SharedOptions, SuiteOptions
from evalstats.suites.baselines import Acceptance, Baseline, EvalFiles, EvalManifest, checksum_of
from evalstats.suites.comparing import CREEPING, BaselineComparison, EvalResult, headlines_behind, margin_gates
from evalstats.suites.suite_file import EvalSpec

# After these are accepted, the reference's answers are those of another test.
_ANOTHER_TEST = (Reason.OTHER_CHECKS, Reason.OTHER_POINTS, *CREEPING)


@dataclass(frozen=True)
class PlannedSave:
    """What a save would store of one eval."""

    snapshot: EvalFiles
    # Why a drop, a partial run or another break with the last save was let through.
    reason: str | None
    notes: list[Note]


def planned_save(scored: EvalResult, report: Report, options: SuiteOptions) -> PlannedSave:
    since, name, reason = scored.since, scored.spec.name, None
    has_dropped = since is not None and any(test.is_worse and not test.is_excused for test in since.tests)
    if options.accept:
        is_broken = scored.evaluation.shortfalls or (since and (since.obstacle or since.shortfalls))
        reason = options.accept if has_dropped or is_broken or any(gate.accepted for gate in report.gates) else None
    sentences = since.changes() if since else []
    # The sentences say what no-regression found, but nothing of a cost or of any other gate.
    required = SharedOptions.of(scored.spec.options).require
    failed = [
        f"{gate_line(gate)}." for gate in report.gates if gate.accepted and gate.expression in map(str.strip, required)
    ]
    accepted = Acceptance(reason, [*sentences, *failed]) if reason else None
    margins = margin_gates(scored.spec)
    broken = [gate.expression for gate in scored.report(None).gates if not gate.passed and gate.expression in margins]
    past_margin = [metric for gate in broken for metric in headlines_behind(gate, report)]
    snapshot, moved = _next_files(scored.spec, scored.evaluation, since, accepted, past_margin)
    changes, notes = " ".join(sentences), []
    if reason:
        notes.append(Code.ACCEPTED.note(f'{name}: accepted as "{reason}". {changes}'.strip()))
    if moved:
        notes.append(Code.REFERENCE_MOVED.note(f"{name}: this run is now the reference for {listed(moved)}."))
    return PlannedSave(snapshot, reason, notes)


def _pinned_in(evaluation: Evaluation) -> dict[str, str]:
    settings = evaluation.report.settings
    names = (*evaluation.source.stream.scorer.reading.pinned, STORED_AS)
    return {name: settings[name] for name in names if name in settings}


def _next_files(
    spec: EvalSpec,
    today: Evaluation,
    since: BaselineComparison | None,
    accepted: Acceptance | None,
    past_margin: Sequence[str],
) -> tuple[EvalFiles, list[str]]:
    """And the metrics whose reference has moved to this run."""
    compared = since and since.evaluation
    heading, data = saved_form(today.source, spec.keep, _pinned_in(compared or today))
    rows = {(checksum := checksum_of(data)): data}
    entry = EvalManifest(spec.kind, data.count(b"\n"), checksum, heading, accepted=accepted)
    if since is None or since.stored.entry.kind != spec.kind:
        return EvalFiles(entry, rows), []
    old, tests = since.stored.entry, {test.metric.name: test for test in since.tests}
    references, moving, moved = {}, [], []
    is_another_test = accepted and any(shortfall.reason in _ANOTHER_TEST for shortfall in since.shortfalls)
    # A second partial run lacks nothing of the first.
    lacks_older_items = any(
        shortfall.reason is Reason.ABSENT for older in since.evaluations.values() for shortfall in older.shortfalls
    )
    todays_rows = SavedTable(spec.name, _with_gated_costs(heading, spec, today.report), data)
    for name in today.report.headline:
        test = tests.get(name)
        is_worse = name in past_margin or (test is not None and test.is_worse and not test.is_excused)
        # A run that was picked for being better is a lucky one, against which later runs would fail. The next isn't.
        # The reference must not follow a gain of the whole while a slice slides down.
        is_doubtful = is_worse or since.shortfalls or lacks_older_items or (test and test.may_be_sliding)
        follows_a_gain = name in old.moving and not is_doubtful
        if is_another_test or follows_a_gain or (is_worse and accepted):
            references[name] = checksum
            if old.reference_of(name) != checksum:
                moved.append(name)
            continue
        if test and test.has_gained:
            moving.append(name)
        # What allow-partial alone let through may be a crash, which must not cost the reference anything.
        kept = _reference_rows(since, name, todays_rows, keeps_absent=not accepted)
        references[name] = checksum_of(kept)
        rows[references[name]] = kept
    references = references if len(rows) > 1 else {}
    edited = 0 if accepted else old.edited + (compared.edited if compared else 0)
    entry = replace(entry, references=references, moving=moving, accepted=accepted or old.accepted, edited=edited)
    return EvalFiles(entry, rows), moved


def _with_gated_costs(heading: Heading, spec: EvalSpec, report: Report) -> Heading:
    """A reference has its own values in the kept columns, and needs its own costs where a margin is held to them."""
    gated = (name for gate in margin_gates(spec) for name in parse_condition(gate).names_among(report._metrics))
    costs = [column for name in gated for column in heading.columns if name == f"cost[{column}]"]
    return replace(heading, kept=[*heading.kept, *costs])


def _reference_rows(since: BaselineComparison, metric: str, today: SavedTable, keeps_absent: bool) -> bytes:
    stored, checksum = since.stored, since.stored.entry.reference_of(metric)
    evaluation = since.evaluations.get(checksum)
    if evaluation and evaluation.baseline:
        if stored.spec.options.get("unpaired"):
            return under_heading_of(evaluation.baseline, today)
        return with_answers_of(evaluation.baseline, today, follows_renames=True, keeps_absent=keeps_absent)
    try:
        old = stored.table(checksum)
    except InputError:
        # It is damaged, and saving again is the remedy that the error gave.
        return today.data
    # Without a comparison, only ids can say which of its rows are today's items.
    return with_answers_of(old, today, follows_renames=False, keeps_absent=False) if today.heading.ids else today.data


def save_evals(
    target: Baseline, drafts: Mapping[str, PlannedSave], evals: Sequence[EvalSpec], options: SuiteOptions
) -> list[Note]:
    picked = [spec for spec in evals if spec.name in options.only or not options.only]
    snapshots = {spec.name: drafts[spec.name].snapshot if spec.name in drafts else None for spec in picked}
    # One that --only left out is not new to the next run, which must not pass for want of its rows.
    snapshots |= {
        spec.name: None for spec in evals if spec not in picked and not {spec.name, spec.was} & target.entries.keys()
    }
    renamed = {spec.was for spec in picked}
    kept = {spec.name for spec in evals} | {spec.was for spec in evals if spec not in picked}
    # An eval that has left the suite may come back, and must then be held to what it was.
    is_pruning = options.accept and not options.only
    removed = [name for name in target.entries if name not in kept and (name in renamed or is_pruning)]
    if not target.save(snapshots, removed):
        return [Code.SAVED.note(f"The baseline in {target.folder} already holds this run, so no file changed.")]
    size = counted(sum(draft.snapshot.entry.rows for draft in drafts.values()), "row")
    message = f"Saved {counted(len(drafts), 'eval')} ({size}) as the baseline in {target.folder}."
    before = {name: entry.rows for name, entry in target.entries.items() if entry and name in (*snapshots, *removed)}
    now = {name: drafts[name].snapshot.entry.rows if name in drafts else 0 for name in before if name not in renamed}
    shrunk = [f"{name} had {before[name]:,} and now has {rows:,}" for name, rows in now.items() if rows < before[name]]
    message += f" Rows were removed: {listed(shrunk)}." if shrunk else ""
    return [*(note for draft in drafts.values() for note in draft.notes), Code.SAVED.note(message)]
