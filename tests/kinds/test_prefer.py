"""Preferences, against choix, statsmodels and SciPy. All battles here are made up."""

import json
import math
import random

import choix
import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from report_support import FORMATS, VALIDATOR
from scipy import optimize, stats
from scipy.special import expit, log_expit
from statsmodels.stats.proportion import proportion_confint
from support import FIXTURES, codes, limits, note, points

from evalstats import InputError, prefer
from evalstats.api.stored import report_from
from evalstats.render.formats import rendered

SCALE = 400 / math.log(10)


def battles(*triples):
    return [dict(zip(("model_a", "model_b", "winner"), triple, strict=True)) for triple in triples]


def duel(wins, losses, ties=0):
    return battles(*[("old", "new", winner) for winner in ["b"] * wins + ["a"] * losses + ["tie"] * ties])


def arena(strengths, size, seed=0):
    rng = random.Random(seed)
    pairs = [rng.sample(range(len(strengths)), 2) for _ in range(size)]
    return battles(
        *[(f"s{a}", f"s{b}", "ab"[rng.random() < float(expit(strengths[b] - strengths[a]))]) for a, b in pairs]
    )


def design(rows, size):
    """For a logistic regression of the second side's win, in which the strengths add up to 0."""
    contrasts = np.vstack([np.eye(size - 1), -np.ones(size - 1)])
    x = np.array([contrasts[int(row["model_b"][1:])] - contrasts[int(row["model_a"][1:])] for row in rows])
    return x, np.array([row["winner"] == "b" for row in rows], dtype=float), contrasts


def ratings(report, size):
    return [report.metrics[f"rating[s{place}]"] for place in range(size)]


def details(report, key):
    return report.systems[0].details[key]


@pytest.mark.parametrize(
    ("winner", "expected"),
    [
        *((word, 0) for word in ("a", "A", "left", "model_a", "Response A", "[[A]]", "old", "OLD")),
        *((word, 1) for word in ("b", "right", "Model_B", " new ", "<think>a?</think>B")),
        *((word, 0.5) for word in ("tie", "tie (bothbad)", "Draw", "both_bad")),
    ],
)
def test_ways_to_name_the_winner(winner, expected):
    assert points(prefer(battles(("old", "new", winner))))["win_rate"] == expected


def test_win_rate_follows_the_second_side_of_the_first_row():
    rows = battles(("old", "new", "b"), ("new", "old", "a"), ("new", "old", "b"), ("old", "new", "tie"))
    found = points(prefer(rows))
    assert [found[name] for name in ("win_rate", "win_rate[new]", "win_rate[old]")] == [0.625, 0.625, 0.375]
    assert found["tie_rate"] == 0.25
    assert points(prefer(rows[1:] + rows[:1]))["win_rate"] == 0.375
    for gate in ({"fail_under": 0.5}, {"require": "win*>=0"}, {"headline": "win_rate", "fail_under": 0.5}):
        with pytest.raises(InputError, match="--against old"):
            prefer(rows, **gate)
    assert prefer(rows, require="win_rate[new]>=0.5").passed
    assert prefer(rows[1:] + rows[:1], against="old", fail_under=0.5).gates[0].value == 0.625
    with pytest.raises(InputError, match="names no system"):
        prefer(rows, against="older")


def test_a_number_in_a_range_is_a_share_of_a_win():
    report = prefer([{"preference": value} for value in (1, 1.5, "1.75", 2, 2.5)], range=(1, 2))
    assert (points(report)["win_rate"], points(report)["tie_rate"]) == (0.5625, 0.25)
    assert report.systems[0].rows.unmatched == 1


def test_without_ties_the_interval_is_wilsons_and_p_is_mid_p():
    report = prefer(duel(30, 12))
    assert limits(report.metrics["win_rate"]) == approx(proportion_confint(30, 42, method="wilson"))
    mid_p = 2 * stats.binom.cdf(12, 42, 0.5) - stats.binom.pmf(12, 42, 0.5)
    assert details(report, "duel")["p_value"] == approx(mid_p)
    assert "new is preferred to old" in repr(report)
    assert "old is preferred to new" in repr(prefer(duel(12, 30)))


@pytest.mark.parametrize("options", [{}, {"cluster": "group"}, {"average_over": "group"}])
def test_the_verdict_the_interval_and_p_agree(options):
    verdicts = set()
    for wins, losses, ties in [
        (1, 14, 1),
        (0, 32, 1),
        (4, 0, 20),
        (5, 0, 1),
        (6, 0, 20),
        (9, 2, 1),
        (9, 2, 20),
        (15, 0, 1),
    ]:
        rows = [{**row, "group": index % 8} for index, row in enumerate(duel(wins, losses, ties))]
        report = prefer(rows, **options)
        (lower, upper), found = limits(report.metrics["win_rate"]), details(report, "duel")
        assert found["verdict"] == ("better" if lower > 0.5 else "worse" if upper < 0.5 else "inconclusive")
        assert (found["p_value"] < 0.05) == (found["verdict"] != "inconclusive")
        verdicts.add(found["verdict"])
    assert len(verdicts) == 3


def test_ratings_and_their_errors_are_those_of_choix_and_statsmodels_in_a_large_sample():
    rows = [{**row, "group": index // 10} for index, row in enumerate(arena([0, 0.5, 1, 2], 4000))]
    pairs = [(int(row["model_a"][1]), int(row["model_b"][1]))[:: 1 if row["winner"] == "a" else -1] for row in rows]
    x, y, contrasts = design(rows, 4)
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": [row["group"] for row in rows]}}
    for options, theirs in (({}, {"cov_type": "HC0"}), ({"cluster": "group"}, clustered)):
        found = ratings(prefer(rows, **options), 4)
        assert [it.point_estimate for it in found] == approx(1000 + SCALE * choix.ilsr_pairwise(4, pairs), abs=0.5)
        covariance = contrasts @ sm.Logit(y, x).fit(disp=0, **theirs).cov_params() @ contrasts.T
        assert [it.ci_upper - it.point_estimate for it in found] == approx(
            1.96 * SCALE * np.sqrt(np.diag(covariance)), rel=0.01
        )


def test_an_unbeaten_system_has_firths_rating():
    rows = arena([0, 0.5, 1, 50], 30)
    x, y, contrasts = design(rows, 4)

    def penalised(strengths):
        odds = x @ strengths
        information = x.T * (expit(odds) * expit(-odds)) @ x
        return -log_expit((2 * y - 1) * odds).sum() - np.linalg.slogdet(information)[1] / 2

    best = optimize.minimize(penalised, np.zeros(3)).x
    assert [it.point_estimate for it in ratings(prefer(rows), 4)] == approx(1000 + SCALE * contrasts @ best, abs=0.01)


def test_a_long_chain_of_sweeps():
    report = prefer(
        [{**row, "n": 10**6} for row in battles(*[(f"s{i}", f"s{i + 1}", "b") for i in range(30)])], count="n"
    )
    steps = np.diff([it.point_estimate for it in ratings(report, 31)])
    assert steps == approx([SCALE * math.log((10**6 + 0.5) / 0.5)] * 30, abs=0.01)


def test_standings():
    rows = battles(*[("x", "y", "a"), ("x", "y", "b"), ("x", "y", "tie"), ("x", "y", "a")] * 2, *[("z", "y", "b")] * 40)
    assert details(prefer(rows), "standings") == {
        "names": ["x", "y", "z"],
        "ranks": [[1, 2], [1, 2], [3, 3]],
        "win_rates": [[None, 0.625, None], [0.375, None, 1], [None, 0, None]],
        "battles": [[0, 8, 0], [8, 0, 40], [0, 40, 0]],
    }
    assert [entry["line"] for entry in prefer(rows).mistakes()] == [2, 6]


def test_ranks_allow_for_the_number_of_pairs():
    """Of 190 pairs of equal systems, about ten would seem apart if each were tested alone."""
    # Each range leaves out a true place 5% of the time at most, so four of twenty would be rare.
    assert details(prefer(arena([0] * 20, 3000)), "standings")["ranks"].count([1, 20]) >= 17


def test_strength_is_not_taken_for_position_bias():
    usual, swapped = [("strong", "weak", w) for w in "aaaab"], [("weak", "strong", w) for w in "bbbba"]
    report = prefer(battles(*usual * 90, *swapped * 10))
    assert points(report)["first_position_rate"] == approx(0.5)
    assert "position_bias" not in codes(report)
    assert "first_position_rate" not in prefer(battles(*usual)).metrics


def test_position_bias_is_the_effect_of_order_within_pairs():
    rows = arena([0, 1, 2], 600)
    rows[::3] = [{**row, "winner": "a"} for row in rows[::3]]
    x, y = [], []
    for row in rows:
        low, high = sorted([row["model_a"], row["model_b"]])
        is_first = row["model_a"] == low
        x.append([2 * is_first - 1, *(low + high == pair for pair in ("s0s1", "s0s2", "s1s2"))])
        y.append(float(is_first == (row["winner"] == "a")))
    theirs, report = sm.OLS(y, np.array(x, dtype=float)).fit(cov_type="HC1"), prefer(rows)
    assert points(report)["first_position_rate"] == approx(0.5 + theirs.params[0])
    assert limits(report.metrics["first_position_rate"]) == approx(0.5 + theirs.conf_int()[0], abs=0.001)
    assert "shown first" in note(report, "position_bias")


def test_a_battle_judged_again_is_no_new_evidence():
    rows = [{**row, "id": index} for index, row in enumerate(arena([0, 0.5, 1], 90))]
    again = [{**row, "model_a": row["model_b"], "model_b": row["model_a"]} for row in rows]
    both = rows + [{**row, "winner": "ab"[row["winner"] == "a"]} for row in again]
    with pytest.raises(InputError, match=r"--repeats.*--no-id --cluster"):
        prefer(both)
    once = limits(prefer(rows).metrics["rating[s0]"])
    assert limits(prefer(both, repeats=True).metrics["rating[s0]"]) == approx(once)
    assert limits(prefer(both, no_id=True, cluster="id").metrics["rating[s0]"]) == approx(once, abs=4)
    assert "--repeats" in note(prefer(both, no_id=True), "related_battles")
    with pytest.raises(InputError, match="different pairs"):
        prefer([{**row, "id": row["id"] // 3} for row in rows], repeats=True)


def test_systems_named_like_sides():
    rows = battles(("a", "b", "a"), ("b", "a", "a"))
    with pytest.raises(InputError, match="--winner-is") as error:
        prefer(rows)
    assert error.value.line == 2
    assert [points(prefer(rows, winner_is=how))["win_rate[a]"] for how in ("name", "side")] == [1, 0.5]
    assert points(prefer(rows[:1]))["win_rate[a]"] == 1
    assert points(prefer(battles(("a", "b", "left"), ("b", "a", "right"))))["win_rate[a]"] == 1


@pytest.mark.parametrize("stray", [("new", "new", "a"), ("old", "new", "other"), ("old", "new", 1), ("old", "new", [])])
def test_a_row_that_is_no_battle_is_left_out_aloud_and_stops_a_gate(stray):
    rows = duel(3, 1) + battles(stray)
    report = prefer(rows, fail_under=0.5)
    assert points(report)["win_rate"] == 0.75
    assert report.systems[0].rows.unmatched == 1
    assert not report.passed
    assert prefer(rows, fail_under=0.5, invalid="skip").passed


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([battles(("w", "x", "a"), ("y", "z", "b"))], {}, r"never met.*\(w, x\), \(y, z\)"),
        ([battles(("a", "x", "b"), ("x", "b", "b"))], {}, "--winner-is"),
        ([battles(("tie", "x", "tie"))], {"winner_is": "name"}, "could be a tie"),
        ([battles(("x", None, "a"))], {}, "second side has no name"),
        ([battles(("x", "x", "a"))], {}, "x against itself"),
        ([battles(("x", "y", None))], {}, "missing"),
        ([battles(*[("x", f"y{i}", "a") for i in range(500)])], {}, "the limit is 500"),
        ([[{"model_a": "x", "winner": "a"}]], {}, "no column names the other"),
        ([[{"winner": "x"}, {"winner": "tie"}]], {}, "--first"),
        ([[{"winner": 1}, {"winner": 2}]], {}, "--range"),
        ([duel(1, 0), [{"winner": "a"}]], {}, "only some"),
        ([battles(("x", "y", "a")), battles(("x", "z", "a"))], {}, "one scale"),
        ([duel(1, 0)], {"range": (2, 1)}, "--range"),
        ([arena([0, 1, 2], 20)], {"fail_under": 1000}, "--fail-under.*--headline"),
        ([arena([0, 1, 2], 20)] * 2, {"no_regression": True}, "--no-regression.*--headline"),
        ([arena([0, 1, 2], 20)], {"average_over": "winner"}, "--average-over"),
    ],
)
def test_refusals(inputs, options, message):
    with pytest.raises(InputError, match=message):
        prefer(*inputs, **options)


def test_two_judges_of_one_arena():
    old, new = arena([0, 0.5, 1], 400), arena([3, 0.5, 1], 400)
    report = prefer(old, new, headline="rating[s0]", no_regression=True)
    change, alone = report.comparisons[0].metrics["rating[s0]"], [prefer(it).metrics["rating[s0]"] for it in (old, new)]
    assert change.point_estimate == approx(alone[1].point_estimate - alone[0].point_estimate)
    assert change.ci_lower < 2 * SCALE < change.ci_upper
    assert change.verdict == "better"
    assert report.passed
    assert not prefer(new, old, headline="rating[s0]", no_regression=True).passed


@pytest.mark.parametrize(
    ("runs", "options"),
    [
        *((runs, options) for runs in (1, 2) for options in ({"by": "group"}, {"cluster": "one"})),
        (3, {"repeats": True}),
    ],
)
def test_an_arena_in_every_format_and_any_order(runs, options):
    rows = [{**row, "id": i, "group": i % 9, "one": 1} for i, row in enumerate(arena([0, 0.5, 1, 2], 24))]
    report = prefer(*[rows] * runs, **options)
    stored = json.loads(rendered(report, "json"))
    VALIDATOR.validate(stored)
    assert prefer(*[rows[::-1]] * runs, **options).to_dict()["systems"] == stored["systems"]
    assert repr(report_from(stored)) == repr(report)
    assert max(map(len, repr(report).splitlines())) <= 80
    assert not any("nan" in rendered(report, form).lower() for form in FORMATS)


def test_a_slice_of_an_arena_is_the_same_as_a_filter():
    rows = [{**row, "half": index % 2} for index, row in enumerate(arena([0, 1, 2], 80))]
    sliced = prefer(rows, by="half", headline="rating[s1]").systems[0].slices["0"]
    assert sliced["rating[s1]"] == prefer(rows, where={"half": 0}).metrics["rating[s1]"]


def test_the_fixtures():
    found = details(prefer(FIXTURES / "duels.csv", repeats=True), "duel")
    assert (found["wins"], found["losses"], found["ties"], found["verdict"]) == (57, 18, 5, "better")
    assert "--cluster prompt" in note(prefer(FIXTURES / "arena.csv"), "detected")


def test_the_winner_can_be_taken_out_of_a_judges_reply():
    replies = ["A is terse. [[B]]", "Close, but [[B]]", "Neither wins: [[C]]", "So [[A]].", "I can't tell."]
    rows = [{"model_a": "old", "model_b": "new", "winner": reply} for reply in replies]
    report = prefer(rows, extract=r"\[\[(\w)\]\]", map={"C": "tie"})
    assert points(report)["win_rate[new]"] == 2.5 / 4
    assert "unmatched_answers" in codes(report)


def test_a_winner_that_names_a_column_is_the_system_in_it():
    rows = [{"model_a": "x", "model_b": "y", "winner": "model_a"}] * 9
    usual, swapped = (prefer(rows, first=a, second=b) for a, b in (("model_a", "model_b"), ("model_b", "model_a")))
    assert (points(usual)["win_rate"], points(swapped)["win_rate"]) == (0, 1)
