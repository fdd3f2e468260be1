"""Stores a suite's run as the next baseline, and says what that changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalstats.api.suites.baselines import Acceptance, Baseline, Snapshot
from evalstats.api.suites.file import Eval
from evalstats.api.suites.scoring import Scored
from evalstats.api.suites.since import next_snapshot
from evalstats.base.wording import counted, listed
from evalstats.layout.gates import gate_line
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.shared_options import SharedOptions, SuiteOptions


@dataclass(frozen=True)
class Draft:
    """What a save would store of one eval."""

    snapshot: Snapshot
    # Why a drop, a partial run or another break with the last save was let through.
    reason: str | None
    notes: list[Note]


def draft_of(scored: Scored, report: Report, options: SuiteOptions) -> Draft:
    since, name, reason = scored.since, scored.it.name, None
    has_dropped = since is not None and any(test.is_worse and not test.is_excused for test in since.tests)
    if options.accept:
        is_broken = scored.evaluation.shortfalls or (since and (since.obstacle or since.shortfalls))
        reason = options.accept if has_dropped or is_broken or any(it.accepted for it in report.gates) else None
    sentences = since.changes() if since else []
    # The sentences say what no-regression found, but nothing of a cost or of any other gate.
    required = SharedOptions.of(scored.it.options).require
    failed = [f"{gate_line(it)}." for it in report.gates if it.accepted and it.expression in map(str.strip, required)]
    accepted = Acceptance(reason, [*sentences, *failed]) if reason else None
    snapshot, moved = next_snapshot(scored.it, scored.evaluation, since, accepted)
    changes, notes = " ".join(sentences), []
    if reason:
        notes.append(Code.ACCEPTED.note(f'{name}: accepted as "{reason}". {changes}'.strip()))
    if moved:
        notes.append(Code.REFERENCE_MOVED.note(f"{name}: this run is now the reference for {listed(moved)}."))
    return Draft(snapshot, reason, notes)


def save_drafts(
    target: Baseline, drafts: Mapping[str, Draft], evals: Sequence[Eval], options: SuiteOptions
) -> list[Note]:
    picked = [it for it in evals if it.name in options.only or not options.only]
    snapshots = {it.name: drafts[it.name].snapshot if it.name in drafts else None for it in picked}
    # One that --only left out is not new to the next run, which must not pass for want of its rows.
    snapshots |= {it.name: None for it in evals if it not in picked and not {it.name, it.was} & target.entries.keys()}
    renamed = {it.was for it in picked}
    kept = {name for it in evals for name in (it.name, *[it.was] * (it not in picked))}
    # An eval that has left the suite may come back, and must then be held to what it was.
    is_pruning = options.accept and not options.only
    removed = [name for name in target.entries if name not in kept and (name in renamed or is_pruning)]
    if not target.save(snapshots, removed):
        return [Code.SAVED.note(f"The baseline in {target.folder} already holds this run, so no file changed.")]
    size = counted(sum(draft.snapshot.entry.rows for draft in drafts.values()), "row")
    message = f"Saved {counted(len(drafts), 'eval')} ({size}) as the baseline in {target.folder}."
    before = {name: it.rows for name, it in target.entries.items() if it and name in (*snapshots, *removed)}
    now = {name: drafts[name].snapshot.entry.rows if name in drafts else 0 for name in before if name not in renamed}
    shrunk = [f"{name} had {before[name]:,} and now has {rows:,}" for name, rows in now.items() if rows < before[name]]
    message += f" Rows were removed: {listed(shrunk)}." if shrunk else ""
    return [*(note for draft in drafts.values() for note in draft.notes), Code.SAVED.note(message)]
