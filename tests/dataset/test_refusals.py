"""What isn't understood never becomes a number, and what a message suggests works. All rows are made up."""

import csv
import random
import shlex

import pytest
from support import FIXTURES, checks, codes, note, pairs, points, run, write_rows

from evalstats import InputError, judge, prefer, rank, sample, score, tags


@pytest.mark.parametrize("cell", [None, "A", {"why": "x"}])
def test_a_column_without_a_score_is_an_error(cell):
    for systems in ([[{"score": cell}] * 3], [checks([1, 0, 1]), [{"id": k, "score": cell} for k in range(3)]]):
        with pytest.raises(InputError, match="no score can be read"):
            score(*systems)


def test_among_several_an_empty_score_is_undefined_and_fails_its_gates():
    rows = [{"id": k, "a": None, "b": k % 2} for k in range(4)]
    alone = score(rows, score=["a", "b"], require="pass_rate[a]<=1")
    assert points(alone)["pass_rate[a]"] is None
    assert not alone.passed
    assert not score(rows, rows, score=["a", "b"], no_regression=True).passed


@pytest.mark.parametrize("options", [(), ("--score", "meta.score")])
def test_a_suggested_command_reads_the_scores(tmp_path, options):
    path = write_rows(tmp_path / "a.jsonl", [{"t": "x", "meta": {"score": {"why": "Fine.", "value": {"acc": 1}}}}] * 3)
    status, _, said = run("score", path, "--by", "t", *options)
    assert status == 2
    assert "Paths that work: meta.score.value.acc." in said
    words = shlex.split(said.partition("Try: evalstats ")[2])
    assert "--by" in words
    assert "3 of 3 pass" in run(*words)[1]


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("preds.jsonl", "classify"), ("calls.jsonl", "tools"), ("trivia.jsonl", "answers"), ("judge.jsonl", "judge"),
        ("tickets.jsonl", "tags"), ("attempts.jsonl", "score --repeats"),
        ("checks.csv", "score --system model --cost seconds"),
        ("replies.jsonl", "classify"), ("guardrail.csv", "probs --positive unsafe"),
        ("scores.csv", "score --score faithfulness --score helpfulness"),
    ],
)  # fmt: skip
def test_a_file_alone_gets_commands_that_work(file, command):
    status, printed, _ = run(FIXTURES / file)
    lines = [shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  evalstats")]
    assert status == 0
    assert " ".join([lines[0][0], *lines[0][2:]]) == command
    assert all(run(*words)[0] == 0 for words in lines)


def test_a_file_that_nothing_fits(tmp_path):
    status, _, said = run(write_rows(tmp_path / "a.jsonl", [{"a" * 60: "x"}] * 2))
    assert status == 2
    assert "a" * 60 in said
    assert "a" * 60 in run("score", tmp_path / "a.jsonl")[2]


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


@pytest.mark.parametrize(
    "column", [lambda k: f"Question {k // 2 if k < 4 else k}", lambda k: f"topic {k % 4}", lambda k: k % 12]
)
def test_rows_in_another_order_are_not_paired_by_position(column):
    rows = [{"q": column(k), "score": k % 3 > 0} for k in range(60)]
    assert "paired_by_position" in codes(score(rows, rows))
    long = [row | {"m": name} for name, own in (("a", rows), ("b", shuffled(rows))) for row in own]
    for inputs, options in (([rows, shuffled(rows)], {}), ([long], {"system": "m"})):
        with pytest.raises(InputError, match="values of q in different orders"):
            score(*inputs, **options)
    assert "order_differs" in codes(score(rows, shuffled(rows), no_id=True))
    sheet = [{"q": row["q"], "human": row["score"]} for row in shuffled(rows)]
    with pytest.raises(InputError, match="values of q in different orders"):
        judge(rows, judge="score", gold_file=sheet)


def test_a_few_edited_texts_hide_no_other_order():
    rows = [{"q": f"Question {k}", "score": k % 2} for k in range(30)]
    edited = [{"q": "New", "score": 1}, *rows[1:]]
    assert score(rows, edited).comparisons
    with pytest.raises(InputError, match="different orders"):
        score(rows, shuffled(edited))


def test_what_a_run_made_seldom_stops_a_pair():
    rng, stopped = random.Random(0), 0
    for _ in range(60):
        old, new = ([{"score": 1, "ended": rng.choice(["stop"] * 4 + ["length"])} for _ in range(30)] for _ in "ab")
        stopped += "order_differs" in codes(score(old, new, no_id=True, resamples=10))
    assert not stopped


def test_fastchats_and_alpacaevals_winners():
    rows = [
        {"model_1": "x", "model_2": "y", "winner": it} for it in ("model_1", "model_2", "model_2", "tie (inconsistent)")
    ]
    assert points(prefer(rows))["win_rate[y]"] == 0.625
    with pytest.raises(InputError, match="counts the sides from 0"):
        prefer([*rows, rows[0] | {"winner": "model_0"}])
    rows = [{"generator_1": "x", "generator_2": "y", "preference": it} for it in (0, 2, 1.75, 1, None)]
    assert points(prefer(rows))["win_rate[y]"] == points(prefer(rows, range=(1, 2)))["win_rate[y]"] == 0.5625


@pytest.mark.parametrize("pred", [{"q": 0.9, "d": 0.8}, ["q", "d"], '[{"id": "q"}, {"id": "d"}]'])
def test_a_query_that_finds_itself(pred):
    rows = [{"id": "q", "gold": ["d"], "pred": pred}]
    assert points(rank(rows))["mrr"] == 0.5
    assert "--ignore-self" in note(rank(rows), "own_id_returned")
    assert points(rank(rows, ignore_self=True))["mrr"] == 1
    with pytest.raises(InputError, match="needs each query's id"):
        rank(rows, ignore_self=True, no_id=True)


def test_where_takes_a_path_with_a_selector():
    rows = [{"score": k, "tags": [{"name": "lang", "value": "a=b" * k}]} for k in range(2)]
    assert points(score(rows, where="tags[name=lang].value=a=b"))["pass_rate"] == 1


def test_label_studios_spans():
    span = {"start": 0, "end": 4, "text": "Oslo", "labels": ["city"]}
    result = [{"type": "labels", "from_name": "n", "value": span}, {"type": "relation", "from_id": "1"}]
    annotation = {"completed_by": 1, "result": result}
    task = {
        "annotations": [annotation | {"was_cancelled": True}, annotation],
        "predictions": [{"model_version": "1", "result": result}],
    }
    assert points(tags([task]))["f1_micro"] == points(tags(pairs([[span]], [{"city": ["Oslo"]}])))["f1_micro"] == 1
    with pytest.raises(InputError, match="gold is not a list of tags"):
        tags([task | {"annotations": [annotation] * 2}])


def test_a_sheet_hides_what_is_nested_and_takes_any_id(tmp_path):
    ids, sheet = ["a\ud83d", "b\0c", "d"], tmp_path / "s.csv"
    rows = [
        {"id": it, "judge": "pass", "t": "x\0\ud83d", "meta": {"n": 1, "log": [{"judge_reason": "SWAYED"}]}}
        for it in ids
    ]
    drawn = sample(rows, output=sheet)
    assert "SWAYED" not in sheet.read_text()
    assert "meta.log.judge_reason" in repr(drawn)
    header, *lines = csv.reader(sheet.read_text().splitlines())
    with open(sheet, "w", newline="") as file:
        csv.writer(file).writerows([header, *([*line[:-5], "pass", *line[-4:]] for line in lines)])
    assert judge(rows, gold_file=sheet).metrics["agreement"].count == 3


def test_only_an_untouched_sheet_is_overwritten(tmp_path):
    rows, sheet = [{"id": f"r{k}", "judge": "pass", "notes": "", "n": k % 2} for k in range(20)], tmp_path / "s.csv"
    for options in ({"n": 5, "where": "n=0"}, {"n": 7, "seed": 1, "where": "n=1"}):
        sample(rows, output=sheet, **options)
    sheet.write_text(edited := sheet.read_text().replace(",,", ",unsure,", 1))
    with pytest.raises(InputError, match="there already"):
        sample(rows, output=sheet)
    assert sheet.read_text() == edited
