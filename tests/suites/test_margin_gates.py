"""A margin gate is held to the reference, so that nothing slides under it one save at a time. All data is made up."""

import pytest
from suite_support import build, first, passing

pytestmark = pytest.mark.usefixtures("in_a_folder_of_its_own")


def gated(gate, **keys):
    return {"no-regression": False, "require": gate, **keys}


def outcomes(runs, keys):
    first(runs[0], keys)
    return [build(rows, keys).passed for rows in runs[1:]]


@pytest.mark.parametrize(
    "gate", ["diff.pass_rate>=-0.025", "change.pass_rate>=-2.5%", "diff.pass_rate.ci_lower>=-0.038"]
)
def test_steps_within_the_margin_fail_once_they_add_up(gate):
    assert outcomes([passing(right, 1000) for right in (900, 885, 870)], gated(gate)) == [True, False]


def test_the_failure_gives_the_gap_to_the_reference_also_without_a_save():
    keys = gated("diff.pass_rate>=-0.025")
    outcomes([passing(180), passing(176)], keys)
    (gate,) = build(passing(172), keys, save=None).evals["e"].gates
    assert gate.value == pytest.approx((172 - 180) / 200)
    assert "against the reference" in gate.reason


def test_an_accepted_slide_moves_the_reference_though_it_is_no_clear_drop():
    keys = gated("diff.pass_rate>=-0.012")
    assert outcomes([passing(180), passing(178), passing(177)], keys) == [True, False]
    assert build(passing(177), keys, accept="a smaller model").passed
    assert [build(passing(right), keys).passed for right in (175, 174)] == [True, False]


def test_a_slice_cannot_slide_under_its_margin():
    def run(right):
        return [row | {"lang": "es" if row["id"] >= 150 else "en"} for row in passing(right)]

    keys = gated("diff.pass_rate{lang=es}>=-0.05", by="lang")
    assert outcomes([run(190), run(188), run(186)], keys) == [True, False]


def test_a_cost_cannot_creep_up_under_its_margin():
    def run(usd):
        return [row | {"usd": usd} for row in passing(9, 10)]

    keys = gated("change.cost<=10%", cost="usd")
    assert outcomes([run(100), run(108), run(116)], keys) == [True, False]
    assert build(run(116), keys, accept="longer answers").passed
    assert build(run(120), keys).passed


def test_each_score_is_held_to_its_own_reference():
    def run(first_right, second_right):
        return [{"id": item, "ok": item < first_right, "correct": item < second_right} for item in range(100)]

    keys = gated(["diff.pass_rate[ok]>=-0.025", "diff.pass_rate[correct]>=-0.025"], score=["ok", "correct"])
    first(run(90, 90), keys)
    assert build(run(88, 80), keys, accept="harder").passed
    assert [gate.passed for gate in build(run(87, 80), keys).evals["e"].gates] == [False, True]


def test_a_gate_that_asks_for_a_gain_is_about_the_last_step():
    first(passing(180))
    assert build(passing(177)).passed
    assert build(passing(178), gated("diff.pass_rate>0")).passed
