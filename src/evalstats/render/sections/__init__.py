"""Lays a Report out as a Document: the answer, then the evidence, then the caveats."""

from dataclasses import replace

from evalstats.base.wording import counted
from evalstats.layout.blocks import Block, Document, Lines, Medium, Paragraph, Text
from evalstats.layout.gates import gate_line
from evalstats.model.notes import Code, Note
from evalstats.model.report import Report
from evalstats.model.results import GateResult
from evalstats.model.suite_report import AnyReport, SuiteReport
from evalstats.render.sections import common, comparison, leaderboard, plan, review, system, why
from evalstats.render.sections.links import gate_view
from evalstats.render.sections.signature import signature

_NOTES_OF_A_KIND = 5


def lay_out(report: AnyReport, medium: Medium) -> Document:
    if isinstance(report, SuiteReport):
        from evalstats.render.sections import suite

        return suite.document(report, medium, lay_out)
    if not isinstance(report, Report):
        from evalstats.render.sections import history

        return history.document(report, medium)
    sections = {0: plan.section, 1: system.section, 2: comparison.section}
    lead, blocks = sections.get(len(report.systems), leaderboard.section)(report, medium)
    if report.review:
        lead = [*lead, *review.lead(report, report.review)]
        tags, without = review.tag_blocks(report.review, medium), review.blocks_without(report, report.review, medium)
        blocks = [*tags, *blocks, *without]
    leads = why.blocks(report, report.why) if report.why else []
    suspects = why.suspects(report.why, medium) if report.why else []
    if warnings := common.reading_warnings(report):
        lead = [Paragraph(" ".join([*warnings, "See the notes."]), "warn"), *lead]
    title = f"evalstats {report.command}"
    if medium.is_brief:
        # The dim paragraphs account for the rows.
        has_skipped = any(system.rows.skipped for system in report.systems)
        lead = [paragraph for paragraph in lead if paragraph.tone != "dim" or has_skipped]
        return Document(title, lead, [*_gates(report), *leads, *suspects, *_notes(report, medium)], "")
    blocks = [*_gates(report), *leads, *blocks, *suspects, *_notes(report, medium)]
    return Document(title, lead, blocks, signature(report))


def _gates(report: Report) -> list[Block]:
    def item(gate: GateResult) -> tuple[Text, str]:
        mark = (
            Text("ACCEPTED", "warn") if gate.accepted else Text("PASS", "good") if gate.passed else Text("FAIL", "bad")
        )
        return replace(mark, rows=gate_view(report, gate)), gate_line(gate)

    return [Lines("Gates", [item(gate) for gate in report.gates])] if report.gates else []


def _is_about_hidden_rows(note: Note, report: Report) -> bool:
    if note.code == Code.NO_INTERVAL.key:
        main = [name for name, metric in report._metrics.items() if not metric.is_detail or name in report.headline]
        return all(
            system.metrics[name].ci_lower is not None
            for system in report.systems
            for name in main
            if name in system.metrics
        )
    return note.code == Code.THIN_LABELS.key and len(report.systems) > 1


def _notes(report: Report, medium: Medium) -> list[Block]:
    messages, notes = [], common.notes_for(report.notes, medium)
    notes = [note for note in notes if medium.has_every_table or not _is_about_hidden_rows(note, report)]
    for code in dict.fromkeys(note.code for note in notes):
        alike = [note.message for note in notes if note.code == code]
        # Fifty systems can each have a note of one kind.
        shown = alike if medium.rows is None else alike[:_NOTES_OF_A_KIND]
        more = len(alike) - len(shown)
        messages += [*shown, *([f"{counted(more, 'more note')} like that; --all shows them."] if more else [])]
    return common.numbered_notes(messages)
