"""What there is to say about a corrected pass rate."""

from evalstats.base.wording import counted
from evalstats.model.notes import Code, Note
from evalstats.stats.metrics.correction import Grades


def unchecked_verdict_notes(grades: Grades) -> list[Note]:
    notes = []
    strata = {
        "passed": (grades.pass_pass + grades.fail_pass, grades.judge_only_pass),
        "failed": (grades.pass_fail + grades.fail_fail, grades.judge_only_fail),
    }
    for did, (graded, ungraded) in strata.items():
        if ungraded and not graded:
            message = f"No human graded any of the {counted(ungraded, 'row')} that the judge {did}, so the interval"
            notes.append(Code.UNGRADED_STRATUM.note(f"{message} allows them anything and the estimate assumes half."))
    return notes
