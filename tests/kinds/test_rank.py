"""Rankings, against pytrec_eval and values worked by hand. All data here is made up."""

import gzip
import json
import random
from math import log2

import pytest
import pytrec_eval
from pytest import approx
from support import FIXTURES, codes, note, pairs, points, run

from evalstats import InputError, classify, rank
from evalstats.base import limits

CUTOFFS = (1, 3, 10, 50)
STEMS = {"ndcg": "ndcg_cut", "recall": "recall", "precision": "P", "hit": "success"}
ORACLE_NAMES = {f"{ours}@{k}": f"{theirs}_{k}" for ours, theirs in STEMS.items() for k in CUTOFFS}
ORACLE_NAMES |= {"mrr": "recip_rank", "map": "map", "precision": "set_P", "recall": "set_recall", "f1": "set_F"}
RUN, QRELS = "q1 Q0 a 1 2 s\nq1 Q0 b 2 1 s\n", "q1 0 b 1\nq1 0 c 0\n"


def made_up(seed, queries=25, documents=40):
    """With ties, grades of 0 and below, and queries that only one side has."""
    rng, ids = random.Random(seed), [f"{prefix}{n}" for n in range(documents // 4) for prefix in ("d", "D", "é", "")]
    qrels = {
        f"q{query}": {name: rng.choice([-1, 0, 0, 1, 1, 2, 3]) for name in rng.sample(ids, rng.randint(1, 20))}
        | {"never-found": rng.randint(0, 1)}
        for query in range(queries - 2)
    }
    steps = rng.choice([2, 10, 1000])
    results = {
        f"q{query}": {name: rng.randint(-steps, steps) / 4 for name in rng.sample(ids, rng.randint(1, documents))}
        for query in range(2, queries)
    }
    return results, qrels


def oracle(results, qrels, level=1):
    """As trec_eval -c: over all judged queries."""
    found = pytrec_eval.RelevanceEvaluator(qrels, set(ORACLE_NAMES.values()), level).evaluate(results).values()
    return {ours: sum(query[theirs] for query in found) / len(qrels) for ours, theirs in ORACLE_NAMES.items()}


def lines_of(by_query, form):
    return [form.format(query, name, value) for query, values in by_query.items() for name, value in values.items()]


def from_files(folder, results=RUN, qrels=QRELS, **options):
    for name, text in (("run", results), ("qrels", qrels)):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return rank(folder / "run", gold_file=folder / "qrels", **options)


def one(gold, pred, **options):
    return rank(pairs([gold], [pred]), **options)


@pytest.mark.parametrize("seed", range(6))
def test_trec_files_give_pytrec_evals_numbers(seed, tmp_path):
    results, qrels = made_up(seed)
    files = lines_of(results, "{} Q0 {} 0 {} s\n"), lines_of(qrels, "{} 0 {} {}\n")
    for lines in files if seed % 2 else ():
        random.Random(seed).shuffle(lines)
    report = from_files(tmp_path, *map("".join, files), at=CUTOFFS, relevant_from=1 + seed % 3)
    assert points(report) == approx(oracle(results, qrels, 1 + seed % 3))
    rows = report.systems[0].rows
    assert (rows.read, rows.scored, rows.skipped, rows.missing) == (25, 23, 2, 2)


def test_queries_that_span_blocks(tmp_path):
    results, qrels = made_up(0, queries=14, documents=4000)
    lines = lines_of(results, "{}\tQ0\t{}\t0\t  {}\ts\n")
    lines[9000:9000] = ["# q3 Q0 d1 0 999 s\n", "\n"]
    lines.append(lines.pop(0))
    report = from_files(tmp_path, "".join(lines), "".join(lines_of(qrels, "{} 0 {} {}\n")), at=CUTOFFS)
    assert points(report) == approx(oracle(results, qrels))
    with pytest.raises(InputError, match=f"line {len(lines) + 1}: the line has 3 fields"):
        from_files(tmp_path, "".join(lines) + "q1 Q0 a")


@pytest.mark.parametrize("seed", range(3))
def test_beirs_files_and_plain_lists_do_too(seed, tmp_path):
    results, qrels = made_up(seed)
    expected = approx(oracle(results, qrels))
    tsv = "".join(["query-id\tcorpus-id\tscore\n", *lines_of(qrels, "{}\t{}\t{}\n")])
    jsonl = "".join(lines_of(qrels, '{{"query-id": "{}", "corpus-id": "{}", "score": {}}}\n'))
    for gold in (tsv, tsv.replace("query-id", "Query-ID"), jsonl, json.dumps(qrels)):
        assert points(from_files(tmp_path, json.dumps(results), gold, at=CUTOFFS)) == expected
    lists = {query: sorted(it, key=lambda name: (it[name], name), reverse=True) for query, it in results.items()}
    assert points(from_files(tmp_path, json.dumps(lists), tsv, at=CUTOFFS)) == expected


@pytest.mark.parametrize(
    "results",
    [
        "# a remark\n\nq1 Q0 b 2 1 s and more\nq1 Q0 a 1 2 s\n",
        "\ufeff q1  0  a  9  +2.  s \r\nq1\t0\tb\t1\t-inf\ts",
        "q1 Q0 a 1 1e-3 s\nq1 Q0 b 2 .0001 s\n",
        RUN.encode("utf-16"),
        gzip.compress(RUN.encode(), mtime=0),
    ],
    ids=["remarks", "spacing", "numbers", "utf-16", "gzip"],
)
def test_a_run_as_people_save_it(results, tmp_path):
    found = points(from_files(tmp_path, results))
    assert (found["mrr"], found["precision"]) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("results", "qrels", "message"),
    [
        (RUN + "q1 Q0 c 3 0.5", QRELS, "run, line 3: the line has 5 fields"),
        (RUN + "q1 Q0 c 3 s\nq1 Q0 d 4 5 6 s\n", QRELS, "run, line 3: the line has 5 fields"),
        (RUN + "q1 Q0 c 3 0,5 s\n", QRELS, 'line 3: the score "0,5" is not a number'),
        (RUN + "q1 Q0 c 3 nan s\n", QRELS, 'line 3: the score "nan" is not a number'),
        (RUN + "q1 Q0 my file 3 0.5 s\n", QRELS, 'line 3: the rank "file" is not a number'),
        (RUN + RUN.replace(" s", " t"), QRELS, "several run names"),
        (RUN, QRELS + "q1 0 b 2\n", 'qrels, line 3: "b" already has the grade 1'),
        (RUN, QRELS + "q1 0 d\n", "qrels, line 3: the line has 3 fields"),
        (RUN, QRELS + "q1 0 d high\n", 'line 3: the grade "high" is not a number'),
        (RUN, "query-id\tcorpus-id\tscore\nq1\t\t1\n", "line 2: the judgment lacks"),
        (QRELS, RUN, "no gold column"),
    ],
)
def test_a_fault_in_a_file_is_named(results, qrels, message, tmp_path):
    with pytest.raises(InputError, match=message):
        from_files(tmp_path, results, qrels)


def test_other_files_are_not_taken_for_trecs(tmp_path):
    (path := tmp_path / "a.csv").write_text('Results of run 3\ngold,pred\n[a],"[b, a]"\n[a],[a]\n')
    assert points(rank(path))["mrr"] == 0.75
    path.write_text("query-id\tcorpus-id\tscore\nq\ta\ta\nq\tb\tc\n")
    assert points(classify(path, gold="corpus-id", pred="score"))["accuracy"] == 0.5


@pytest.mark.parametrize(
    "pred",
    [
        [7, 12],
        ["7", 12.0],
        '["7", "12"]',
        "[7, 12]",
        "{7: 0.9, 12: 0.1}",
        {"12": "0.1", "7": "0.9"},
        [{"id": 7, "score": 0}, {"doc_id": "12", "score": 1}],
        [{"id": None, "metadata": {"doc_id": 7}}, {"_id": "12"}],
        "<think>[12]</think>```json\n[7, 12]\n```",
    ],
    ids=str,
)
def test_shapes_of_an_answer(pred):
    assert points(one([12], pred))["mrr"] == 0.5


@pytest.mark.parametrize(
    "pred", ["a", "[3] > [1]", 3, [["a", 1]], [None], [True], [{"text": "a"}], {"a": "x"}, {"a": float("nan")}], ids=str
)
def test_any_other_answer_is_unmatched(pred):
    report = one(["a", 3], pred)
    assert report.systems[0].rows.unmatched == 1
    assert set(points(report).values()) == {0}


@pytest.mark.parametrize("gold", ["a", 3, [["a"]], [{"id": "a", "grade": 0}], {"a": "high"}, {"a": None}, {"a": 1e200}])
def test_any_other_gold_is_an_error(gold):
    with pytest.raises(InputError, match="row 2: gold"):
        rank(pairs([["a"], gold], [["a"], ["a"]]))


def test_empty_gold_is_skipped_and_an_empty_list_is_an_answer():
    report = rank(pairs([[], {}, None, ["a"], ["a"], ["a"]], [["a"], ["a"], ["a"], [], None, ["a"]]))
    rows = report.systems[0].rows
    assert (rows.skipped, rows.missing, points(report)["map"]) == (3, 1, approx(1 / 3))


def test_a_repeat_takes_a_place_and_earns_nothing(tmp_path):
    listed = one({"a": 3, "b": 1}, ["b", "b", "a", "a"])
    scored = from_files(
        tmp_path, "q Q0 a 1 1 s\nq Q0 b 1 4 s\nq Q0 a 1 2 s\nq Q0 b 1 3 s\n", "q 0 a 3\nq 0 b 1\nq 0 b 1\n"
    )
    for report in (listed, scored):
        found = points(report)
        assert found["ndcg@10"] == approx((1 + 3 / 2) / (3 + 1 / log2(3)))
        assert (found["precision"], found["map"]) == approx((0.5, (1 + 2 / 3) / 2))
        assert "In 1 query" in note(report, "repeated_results")


def test_only_ties_that_matter_are_counted():
    answers = [{"a": 1, "x": 1}, {"a": 1, "b": 1}, {"a": 2, "x": 1, "y": 1}, {"a": 2, "b": 1, "x": 1}]
    answers.append({"y": 2, "a": 1, "x": 1})
    assert "In 2 queries" in note(rank(pairs([["a", "b"]] * 5, answers), at=1), "deciding_ties")


def test_notes_on_judgments():
    assert "2 of 4 results in the top 10" in note(one({"a": 1, "b": 0, "c": -1}, list("abcd")), "unjudged_results")
    assert "unjudged_results" not in codes(one(["a"], list("abcd")))


@pytest.mark.parametrize(
    ("gold", "result"), [("doc1", "doc1#2"), ("doc1", "DOC1"), ("faq.md", "faq"), ("faq.md", "faq.md_chunk_3")]
)
def test_ids_that_are_spelt_apart_are_refused(gold, result):
    with pytest.raises(InputError, match="Spell ids alike"):
        one([gold], [result])


def test_a_run_that_finds_other_chunks_is_scored():
    assert points(one(["doc1#1"], ["doc1#2", "doc12"]))["mrr"] == 0


def test_a_query_under_two_run_names_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'line 3: .*"s" and "t"'):
        from_files(tmp_path, RUN + "q1 Q0 c 1 1 t\n")


def test_queries_may_each_have_a_run_name(tmp_path):
    assert points(from_files(tmp_path, RUN + "q2 Q0 a 1 1 t\n"))["mrr"] == 0.5


def test_mistakes_say_what_was_missed_and_what_was_extra():
    report = one({"a": 1, "b": 2, "c": 1, "x": 0}, ["x", "a", "a", "c"], at=3)
    (wrong,) = report.mistakes()
    assert (wrong["missing"], wrong["extra"], wrong["relevant_ranks"]) == (["b", "c"], ["x", "a"], [2, 4])
    assert report.systems[0].details["failures"]["found_some"] == 1


def test_usual_names_come_before_those_of_a_generated_answer():
    row = {"response": "Paris", "reference": "Paris", "retrieved_ids": ["b", "a"], "Relevant IDs": ["a"]}
    assert points(rank([row]))["mrr"] == 0.5


def test_paired_files_must_agree_on_gold():
    def rows(gold):
        return [{"id": 1, "gold": gold, "pred": ["a"]}]

    assert rank(rows(["a", "b"]), rows({"b": 1, "a": 1})).comparisons[0].metrics["ndcg@10"].point_estimate == 0
    with pytest.raises(InputError, match="gold"):
        rank(rows({"a": 1}), rows({"a": 2}))


def test_cutoffs_decide_the_headline():
    assert [one(["a"], ["a"], at=at).headline for at in ("100,10", [5, 3])] == [["ndcg@10"], ["ndcg@5"]]


@pytest.mark.parametrize(
    "options", [{"at": at} for at in (0, "x", "2.5", "", 10**6, range(1, 22))] + [{"relevant_from": 0}], ids=str
)
def test_bad_options(options):
    with pytest.raises(InputError, match=r"--at|--relevant-from"):
        one(["a"], ["a"], **options)


def test_the_limit_on_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RANKED_IDS", 1)
    for refused in (
        lambda: one(["a"], ["a", "b"]),
        lambda: one({"a": 1, "b": 1}, ["a"]),
        lambda: from_files(tmp_path, qrels="q1 0 a 1\n"),
        lambda: from_files(tmp_path, "q1 Q0 a 1 1 s\n"),
    ):
        with pytest.raises(InputError, match="more ids than the limit"):
            refused()


def test_a_piped_run_and_a_gate():
    arguments = "rank", "-", "--gold-file", FIXTURES / "qrels.txt", "--headline", "hit@1", "--fail-under", "0.5"
    status, output, _ = run(*arguments, stdin=(FIXTURES / "run.txt").read_bytes())
    assert status == 1
    assert "1 of 3 queries have a relevant id first" in output
