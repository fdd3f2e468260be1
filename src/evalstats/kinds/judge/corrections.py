"""What follows from how the human's rows were chosen: notes, and agreement over all rows."""

from evalstats.base.arrays import Floats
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


# Each takes the shares of all rows, by the human's verdict and then the judge's.
def agreement(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return pass_pass + fail_fail


def passes_found(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return pass_pass / (pass_pass + pass_fail)


def fails_found(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    return fail_fail / (fail_pass + fail_fail)


def kappa(pass_pass: Floats, pass_fail: Floats, fail_pass: Floats, fail_fail: Floats) -> Floats:
    human, judge = pass_pass + pass_fail, pass_pass + fail_pass
    return 1 - (pass_fail + fail_pass) / (human * (1 - judge) + judge * (1 - human))
