"""--why finds what was put there, and in noise nothing."""

import json
import random

import numpy as np
import pytest
from scipy import stats
from support import ALL_KINDS, FIXTURES, rows_of, scored, write_rows

import evalstats
from evalstats import classify, score
from evalstats.api.stored import report_from
from evalstats.stats.subgroups import Contrast

WORDS = ["how", "do", "i", "my", "the", "card", "refund", "login", "export", "team"]


def traffic(seed=0, n=500, is_weak=lambda row: False, **more):
    rng, luck = random.Random(0), random.Random(seed + 1)
    rows = [
        {
            "id": item,
            "lang": rng.choice(["en", "en", "es", "de"]),
            "tokens": rng.randrange(5000),
            "at": f"2026-03-{rng.randint(1, 28):02}T10:00:00Z",
            "meta": {"plan": rng.choice(["free", "pro"])},
            "steps": [{"ms": rng.randrange(100)} for _ in range(rng.randint(1, 4))],
            "text": " ".join(rng.sample(WORDS, rng.randint(2, 5))),
        }
        for item in range(n)
    ]
    rows = [row | {"score": luck.random() < (0.2 if is_weak(row) else 0.9)} for row in rows]
    return [row | {name: make(row) for name, make in more.items()} for row in rows]


def wheres(report):
    return [finding.where for finding in report.why.findings]


@pytest.mark.parametrize(("inside", "n", "wrong", "size"), [(5, 5, 20, 100), (30, 60, 90, 600), (3, 4, 6, 2000)])
def test_tails_on_checks_are_near_fishers(inside, n, wrong, size):
    found = Contrast(np.array([0.0, 1]), np.array([size - wrong, wrong])).log_p_alone(np.array([n]), np.array([inside]))
    table = stats.hypergeom(size, wrong, n)
    assert np.exp(found[0]) / (table.sf(inside) + table.pmf(inside) / 2) == pytest.approx(1.6, abs=0.8)


def test_tails_on_sparse_changes_match_shuffling():
    rng, values = np.random.default_rng(0), np.repeat([-1.0, -0.3, 0, 0.5, 1], [5, 10, 160, 15, 10])
    sums = rng.permuted(np.tile(values, (100_000, 1)), axis=1)[:, :20].sum(axis=1)
    found = Contrast(values, np.ones(200)).log_p_alone(np.array([20]), np.quantile(sums, [0.998]))
    assert 0.0015 < np.exp(found[0]) < 0.004


@pytest.mark.parametrize(
    ("is_weak", "where"),
    [
        (lambda row: row["tokens"] > 4000, ["tokens>4000"]),
        (lambda row: "refund" in row["text"], ["text~refund"]),
        (lambda row: row["at"] >= "2026-03-22", ["at>=2026-03-22"]),
        (lambda row: len(row["steps"]) == 4, ["len(steps)>3"]),
        (lambda row: len(row["text"]) > 20, ["len(text)>20"]),
        (lambda row: (row["lang"], row["meta"]["plan"]) == ("es", "pro"), ["lang=es", "meta.plan=pro"]),
        (lambda row: 2000 < row["tokens"] <= 3000, ["tokens<=3000", "tokens>2000"]),
    ],
)
def test_a_cause_is_found_once_and_its_where_shows_its_rows(is_weak, where):
    rows = traffic(is_weak=is_weak)
    report = score(rows, why=True)
    (finding,) = report.why.findings
    own = score(rows, where=finding.where).metrics["pass_rate"]
    assert sorted(finding.where) == where
    assert (own.n, own.n - own.count) == (finding.n, finding.wrong)
    assert all(is_weak(rows[int(item)]) and not rows[int(item)]["score"] for item in finding.examples)
    assert score(rows[::-1], why=True).why == report.why
    assert report_from(json.loads(json.dumps(report.to_dict()))).why == report.why
    assert "not proof" in repr(report)


def test_two_causes_are_two_findings_and_a_proxy_is_none():
    def is_weak(row):
        return row["lang"] == "de" or row["tokens"] > 4400

    report = score(traffic(n=800, is_weak=is_weak, locale=lambda row: f"{row['lang']}-{row['id'] % 9}"), why=True)
    assert wheres(report) == [["lang=de"], ["tokens>4400"]]


def test_ids_and_the_score_again_are_no_findings():
    again = {
        "correct": lambda row: "yes" if row["score"] else "no",
        "raw_score": lambda row: row["score"] / 2 + row["id"] % 7 / 20,
        "result": lambda row: "good" if row["score"] else "bad",
        "row_index": lambda row: row["id"],
    }
    report = score(traffic(is_weak=lambda row: row["id"] > 400, **again), score="score", why=True)
    assert report.why.restating == ["correct", "raw_score", "result"]
    assert not report.why.findings
    assert "nothing stands out" in repr(report)
    perfect = [row | {"score": row["lang"] != "es"} for row in traffic()]
    assert wheres(score(perfect, why=True)) == [["lang=es"]]


def test_a_change_is_located_and_the_answers_stand_apart():
    report = score(FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl", why=True)
    (finding,) = report.why.findings
    own = score(FIXTURES / "help-old.jsonl", FIXTURES / "help-new.jsonl", where=finding.where).comparisons[0]
    assert (finding.n, finding.broke, finding.fixed) == (own.n, own.broke_count, own.fixed_count)
    assert finding.where == ["tokens>3800"]
    assert finding.value == pytest.approx(own.metrics["pass_rate"].point_estimate)
    answers = {it.column: it for it in report.why.answers}
    assert answers.keys() == {"reason", "len(output)"}
    assert answers["len(output)"].value < answers["len(output)"].other


def test_what_is_hard_for_both_is_no_change():
    def is_weak(row):
        return row["lang"] == "es"

    for options in ({}, {"unpaired": True}):
        assert not wheres(score(traffic(1, is_weak=is_weak), traffic(2, is_weak=is_weak), why=True, **options))
        assert wheres(score(traffic(1), traffic(2, is_weak=is_weak), why=True, **options)) == [["lang=es"]]


def test_gold_and_its_file_are_searched():
    gold = [{"id": item, "gold": "ab"[item % 2], "topic": f"t{item % 7}"} for item in range(400)]
    for weak, where in ((lambda it: it["gold"] == "b", "gold=b"), (lambda it: it["topic"] == "t3", "topic=t3")):
        answers = [{"id": it["id"], "pred": "c" if weak(it) and it["id"] % 5 else it["gold"]} for it in gold]
        assert wheres(classify(answers, gold_file=gold, why=True, resamples=50)) == [[where]]


def test_a_suite_says_where_it_broke(tmp_path):
    (tmp_path / "evals.yaml").write_text("evals:\n  e: {kind: score, input: a.jsonl, why: true}\n")
    write_rows(tmp_path / "a.jsonl", traffic(1))
    evalstats.run(tmp_path / "evals.yaml", save=tmp_path / "b")
    write_rows(tmp_path / "a.jsonl", traffic(2, is_weak=lambda row: row["lang"] == "de"))
    suite = evalstats.run(tmp_path / "evals.yaml", baseline=tmp_path / "b")
    assert wheres(suite.evals["e"]) == [["lang=de"]]
    assert "lang=de" in suite.to_markdown()


def test_suspects_are_where_systems_agree_against_gold():
    answers = {"split": "bcbc", "all": "BbBb", "most": "bbba", "right": "aaab", "mute": [None] * 4}
    rows = [{"id": name, "gold": "a", **dict(zip("wxyz", own, strict=True))} for name, own in answers.items()]
    why = classify(rows, wide=list("wxyz"), labels="a,b,c", why=True, resamples=50).why
    assert [(it.id, it.answer, it.agreeing) for it in why.suspects] == [("all", "b", 4), ("most", "b", 3)]
    verdicts = [{"id": item, **{name: item > place for place, name in enumerate("xyz")}} for item in range(4)]
    assert [it.id for it in score(verdicts, wide=list("xyz"), why=True).why.suspects] == ["0"]
    assert score(verdicts, wide=list("xy"), why=True).why.suspect_count is None


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_every_kind_finds_where_it_goes_wrong(kind):
    good, bad = (rows_of(kind, 1, 240, skill) for skill in (1, 0))
    mixed = [worse if worse["third"] == "t1" else better for better, worse in zip(good, bad, strict=True)]
    for inputs, options in (([mixed], {}), ([good, mixed], {"cluster": "group"}), ([mixed] * 3, {"weight": "w"})):
        report = scored(kind, *inputs, why=True, resamples=20, **options)
        assert any("third=t1" in where for where in wheres(report))
        assert "third=t1" in repr(report)


def test_gaps_and_stray_words_in_numbers():
    rows = traffic(is_weak=lambda row: row["tokens"] > 4000)
    assert wheres(score([row | {"tokens": None} if row["tokens"] > 4000 else row for row in rows], why=True)) == [
        ["tokens="]
    ]
    rows[0]["tokens"] = "unknown"
    (finding,) = score(rows, why=True).why.findings
    assert finding.where == ["tokens>4000", "tokens!=unknown"]
    assert score(rows, where=finding.where).metrics["pass_rate"].n == finding.n


def test_golds_spellings_are_one_finding():
    rows = [{"gold": ["Bug", "bug", "ok", "ok"][item % 4], "pred": "ok"} for item in range(80)]
    assert wheres(classify(rows, why=True, resamples=20)) == [["gold=Bug", "gold=bug"]]


def test_what_a_run_wrote_is_among_the_answers_in_any_design():
    old = [row | {"score": True} for row in traffic()]
    new = [row if row["score"] else row | {"error": "RateLimit"} for row in traffic(2)]
    for runs, change in (([old, new], "broke"), ([new] * 3, None)):
        report = score(*[[row | {"n": place} for row in own] for place, own in enumerate(runs)], why=True)
        found = [*report.why.answers, *report.why.findings]
        assert [it.where for it in found] == [["error=RateLimit"]]
        assert getattr(found[0], "change", None) == change
    fixed = score(FIXTURES / "help-new.jsonl", FIXTURES / "help-old.jsonl", why=True)
    assert "were fixed, the length of output is typically 83 characters. Before, it was 20" in " ".join(
        repr(fixed).split()
    )
    tries = [
        {"id": item, "prompt_style": style, "score": style != "terse" or item < 9}
        for item in range(50)
        for style in ("terse", "cot")
    ]
    assert [it.where for it in score(tries, repeats=True, why=True).why.answers] == [["prompt_style=terse"]]


def test_a_column_that_both_runs_share_is_a_cause_however_well_it_fits():
    old = [row | {"score": True, "has_image": row["id"] % 5 == 0} for row in traffic()]
    assert wheres(score(old, [row | {"score": not row["has_image"]} for row in old], why=True)) == [["has_image=true"]]


def test_a_finding_says_whose_values_it_goes_by():
    new = traffic(2, is_weak=lambda row: row["tokens"] > 4000)
    report = score({"old": traffic(1), "new": [row | {"tokens": row["tokens"] + 1000} for row in new]}, why=True)
    assert [(it.where, it.system) for it in report.why.findings] == [(["tokens>5000"], "new")]


def test_a_wide_rows_other_answers_are_no_findings():
    rows = traffic(is_weak=lambda row: row["lang"] == "es", after=lambda row: row["score"])
    rows = [row | {"before": True, "score": None, "out_after": f"v{int(row['after'])}"} for row in rows]
    assert wheres(score(rows, wide=["before", "after"], why=True)) == [["lang=es"]]


def test_leads_in_the_answers_alone_say_that_no_items_stand_out():
    rows = [
        {"id": item, "score": item % 2, "output": "a long and whole reply" if item % 2 else "no"} for item in range(80)
    ]
    rows[0]["output"], rows[1]["output"] = rows[1]["output"], rows[0]["output"]
    report = score(rows, why=True)
    assert report.why.answers
    assert not report.why.findings
    assert "No group of items stands out" in " ".join(repr(report).split())


def test_a_findings_value_is_weighted():
    rows = [{"lang": "es" if n < 100 else "en", "score": n >= 80, "w": 4 if 80 <= n < 100 else 1} for n in range(400)]
    finding = evalstats.score(rows, weight="w", why=True).why.findings[0]
    assert finding.where == ["lang=es"]
    assert finding.value == pytest.approx(0.5)


def test_a_findings_p_allows_for_every_search():
    rows = [{"lang": "es" if n < 100 else "en", "a": n >= 30, "b": n >= 30} for n in range(400)]
    alone, of_two = (
        evalstats.score(
            [{key: row[key] for key in ("lang", *names)} for row in rows],
            score=list(names),
            higher_is_better=True,
            why=True,
        ).why.findings[0]
        for names in ("a", "ab")
    )
    assert of_two.p_value / alone.p_value == pytest.approx(2)


def test_a_condition_that_adds_little_is_left_out():
    """Spanish is the cause. Its few free items do a little better, by less than would be found on its own."""
    cells = [("es", "paid", 12, 40), ("es", "free", 0, 10), ("en", "paid", 5, 200), ("en", "free", 5, 200)]
    rows = [{"lang": lang, "plan": plan, "score": n >= wrong} for lang, plan, wrong, size in cells for n in range(size)]
    assert evalstats.score(rows, why=True).why.findings[0].where == ["lang=es"]
