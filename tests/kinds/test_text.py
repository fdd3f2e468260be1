"""Generated text against sacreBLEU, rouge-score and jiwer, and plain text files."""

import random
import unicodedata

import jiwer
import numpy as np
import pytest
import sacrebleu
from pytest import approx
from rouge_score.rouge_scorer import RougeScorer
from support import codes, pairs, points, write_rows

from evalstats import InputError, classify, score, text
from evalstats.kinds.text.tokens import tokenizer_for

WORDS = ["the", "The", "cats", "cat", "sat", "sitting", "on", "a", "mat,", "mat.", "don't", "3.5", "café", "(no)", "-"]
ROUGES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def texts(seed, fewest=0, gaps=" "):
    rng = random.Random(seed)
    return [
        "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(rng.randint(fewest, 14))).strip() for _ in range(60)
    ]


def found(gold, pred, **options):
    return points(text(pairs(gold, pred), resamples=10, **options))


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("options", [{}, {"tokenize": "intl"}, {"tokenize": "char"}, {"lowercase": True}])
def test_bleu_and_chrf_are_sacrebleus(count, options):
    answers, references = texts(0), [texts(seed + 1, 1) for seed in range(count)]
    expected = {
        "bleu": sacrebleu.BLEU(**options).corpus_score(answers, references).score,
        "chrf": sacrebleu.CHRF(lowercase="lowercase" in options).corpus_score(answers, references).score,
    }
    assert found([*map(list, zip(*references, strict=True))], answers, metrics="bleu,chrf", **options) == approx(
        expected
    )


@pytest.mark.parametrize("answer", ["a b", "a x b y c", "x y z w", "a b c d e f g h"])
def test_bleu_where_an_order_has_no_match(answer):
    assert found(["a b c d e"], [answer])["bleu"] == approx(sacrebleu.corpus_bleu([answer], [["a b c d e"]]).score)


@pytest.mark.parametrize(("count", "stem"), [(1, False), (2, True)])
def test_rouge_is_rouge_scores(count, stem):
    answers, scorer = texts(0, gaps="    \n"), RougeScorer(ROUGES, use_stemmer=stem)
    references = [*map(list, zip(*(texts(seed + 1, 1, "    \n") for seed in range(count)), strict=True))]
    each = [*map(scorer.score_multi, references, answers)]
    expected = {name: np.mean([it[name].fmeasure for it in each]) for name in ROUGES}
    assert found(references, answers, metrics=ROUGES, stem=stem) == approx(expected)


def test_error_rates_are_jiwers():
    gold, answers = texts(1, 1), texts(2)
    expected = {"wer": jiwer.wer(gold, answers), "cer": jiwer.cer(gold, answers)}
    assert found(gold, answers, metrics="wer,cer") == approx(expected)


def test_bleus_interval_is_as_wide_as_the_bootstraps():
    rng, gold = random.Random(0), [line for seed in range(5) for line in texts(seed, 5)]
    answers = [" ".join(word for word in line.split() if rng.random() < 0.8) for line in gold]
    theirs = sacrebleu.BLEU().corpus_score(answers, [gold], n_bootstrap=500)
    ours = text(pairs(gold, answers), metrics="bleu", resamples=1000).metrics["bleu"]
    assert (ours.ci_upper - ours.ci_lower) / 2 == approx(theirs._ci, rel=0.2)


def test_normalising_is_applied_and_recorded():
    report = text(pairs(["Hello, World!"], ["hello world"]), metrics="wer", lowercase=True, no_punctuation=True)
    assert points(report) == {"wer": 0}
    assert "lowercase, no punctuation" in " ".join(repr(report).split())


def test_canonically_equal_text_is_equal():
    composed = "un café très noir, 한국어"
    rows = pairs([composed], [unicodedata.normalize("NFD", composed)])
    assert points(text(rows, metrics="wer,cer,chrf,rouge1")) == {"wer": 0, "cer": 0, "chrf": 100, "rouge1": 1}


@pytest.mark.parametrize(
    ("gold", "pred"),
    [
        ("waited—nobody", "waited nobody"),
        ("a - b -- c", "a b c"),
        ("well-known", "well known"),
        ("don't", "dont"),
        ("好——走", "好走"),
    ],
)
def test_a_dash_parts_words(gold, pred):
    assert points(text(pairs([gold], [pred]), metrics="wer,cer", no_punctuation=True)) == {"wer": 0, "cer": 0}


ENGLISH = ["The ferry leaves at noon.", "We met at the pier."]


# The last word or character of each differs in the answer.
@pytest.mark.parametrize(
    ("gold", "pred", "value", "words"),
    [
        ("今天天气很好", "今天天气很坏", "zh", 6),
        ("今日はいい天気", "今日はいい天国", "char", 7),
        ("ขอบใจมาก", "ขอบใจมาส", "char", 8),
        ("오늘 날씨가 아주 좋다", "오늘 날씨가 아주 춥다", "unicode", 4),
        ("Привет, как твои дела", "Привет, как твои дети", "unicode", 4),
        ("σήμερα ο καιρός καλός", "σήμερα ο καιρός κακός", "unicode", 4),
        ("الطقس اليوم جميل جدا", "الطقس اليوم جميل حقا", "unicode", 4),
        ("आज मौसम बहुत अच्छा", "आज मौसम बहुत अच्छी", "unicode", 4),
        ("cet été déjà passé", "cet été déjà passe", "unicode", 4),
    ],
)
def test_the_tokeniser_for_a_script(gold, pred, value, words):
    assert tokenizer_for([gold], ["rouge1"]) == value
    report = text(pairs([gold], [pred]), metrics="rouge1,wer,bleu", tokenize=value)
    assert points(report)["rouge1"] == approx(1 - 1 / words)
    assert points(report)["wer"] == approx(1 / words)
    theirs = sacrebleu.BLEU(tokenize=value.replace("unicode", "13a")).corpus_score([pred], [[gold]])
    assert points(report)["bleu"] == approx(theirs.score)
    assert "unsplit_text" not in codes(report)


@pytest.mark.parametrize(
    ("references", "metrics", "value"),
    [
        ([*ENGLISH, "The café in Zürich is shut."], ["rougeL"], None),
        ([*ENGLISH, "They flew to 北京 on Monday."], ["rougeL", "bleu"], None),
        (["Nice café"], ["rougeL"], None),
        (["добрый день"], ["bleu", "wer"], None),
        (["今天天气很好"], ["chrf", "cer"], None),
        ([], ["rougeL"], None),
        (["Wir gehen heute über die Brücke nach Hause."], ["rougeL"], "unicode"),
        (["我用 Python 写了一个程序"], ["bleu"], "zh"),
        ([*ENGLISH * 5, "добрый день"], ["rougeL"], "unicode"),
        ([*ENGLISH * 5, "今日はいい天気"], ["wer"], "unicode"),
    ],
)
def test_when_a_tokeniser_is_needed(references, metrics, value):
    assert tokenizer_for(references, metrics) == value


def test_unicode_changes_nothing_in_english():
    rows, metrics = pairs(ENGLISH, ["The ferry left at noon_today!", "We met (at) a pier."]), "bleu,rouge2,rougeL,wer"
    assert points(text(rows, metrics=metrics, tokenize="unicode")) == points(text(rows, metrics=metrics))


def test_mistakes_come_worst_first_with_their_words():
    report = text(pairs(["a b c d"] * 4, ["a b c x", "a b c d", None, "a y z d"]), metrics="wer")
    assert points(report) == {"wer": 7 / 16}
    assert report.systems[0].rows.missing == 1
    differences = [(it["missing"], it["extra"]) for it in report.mistakes()]
    assert differences == [(["a b c d"], []), (["b c"], ["y z"]), (["d"], ["x"])]


@pytest.mark.parametrize(
    ("gold", "options", "message"),
    [
        ("a", {"metrics": "blue"}, "bleu"),
        ("a", {"metrics": "wer", "stem": True}, "for ROUGE"),
        ({"text": "a"}, {}, "not a text"),
        ("a" * 200_001, {}, "limit"),
    ],
    ids=range(4),
)
def test_refusals(gold, options, message):
    with pytest.raises(InputError, match=message):
        text([{"gold": gold, "pred": "a"}], **options)


def saved(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / f"{name}.txt" for name in files]


@pytest.mark.parametrize(
    "content", ['"Yes, go\n\nc d\n', '"Yes, go\r\n\r\nc d', '"Yes, go\n\nc d\n'.encode("utf-16")], ids=range(3)
)
def test_each_line_is_an_item(tmp_path, content):
    answers, gold = saved(tmp_path, answers=content, gold='"Yes, go\na, b\nc d\n')
    assert points(text(answers, gold_file=gold, metrics="wer")) == {"wer": approx(1 / 3)}


@pytest.mark.parametrize("first", ["[Music] plays", "{name} left", "<b>Hello</b> there", "12 men", ""])
def test_a_first_line_is_text_however_it_starts(tmp_path, first):
    answers, gold = saved(tmp_path, answers=f"{first}\nc d\n", gold=f"{first}\nc d\n")
    report = text(answers, gold_file=gold, metrics="wer")
    assert (points(report), report.systems[0].rows.scored) == ({"wer": 0}, 2)


def test_unequal_lengths_are_an_error_with_both(tmp_path):
    answers, gold = saved(tmp_path, answers="a b\nc d\n", gold="a b\nc d\ne f\n")
    with pytest.raises(InputError, match=r"(?s)\b2\b.*\b3\b|\b3\b.*\b2\b"):
        text(answers, gold_file=gold)


def test_a_header_keeps_its_meaning(tmp_path):
    bare, headed, gold, verdicts = saved(tmp_path, a="x\ny\n", b="pred\nx\ny\n", g="x\nx\n", v="1\n0\n1\n1\n")
    assert [points(classify(it, gold_file=gold))["accuracy"] for it in (bare, headed)] == [0.5, 0.5]
    assert points(score(verdicts)) == {"pass_rate": 0.75}


def test_gold_files_are_references(tmp_path):
    answers, *golds = saved(tmp_path, answers="a b\nc d\n", one="a b\nx x\n", other="y y\nc d\n")
    assert points(text(answers, gold_file=golds, metrics="wer")) == {"wer": 0}
    with pytest.raises(InputError, match="gold-file"):
        classify(answers, gold_file=golds)


def test_gold_files_with_ids_may_be_in_any_order(tmp_path):
    one = write_rows(tmp_path / "one.jsonl", [{"id": 1, "gold": "a b"}, {"id": 2, "gold": "x x"}])
    other = write_rows(tmp_path / "other.jsonl", [{"id": 2, "gold": "c d"}, {"id": 1, "gold": "y y"}])
    rows = [{"id": 1, "pred": "a b"}, {"id": 2, "pred": "c d"}]
    assert points(text(rows, gold_file=[one, other], metrics="wer")) == {"wer": 0}


def test_folders_pair_by_name(tmp_path):
    saved(tmp_path / "answers", b="c d\ne x\n", a="a b")
    saved(tmp_path / "gold", a="a b\n", b="c d\ne f\n", c="g h\n")
    report = text(tmp_path / "answers", gold_file=tmp_path / "gold", metrics="wer")
    assert (points(report), report.systems[0].rows.missing) == ({"wer": 3 / 8}, 1)


@pytest.mark.parametrize(
    ("gate", "passes"),
    [("wer<=10", False), ("bleu>=90%", False), ("chrf>=0.95", False), ("wer<=300%", True), ("chrf>=10", True)],
)
def test_a_gate_in_the_wrong_unit_fails(gate, passes):
    assert text(pairs(["a b c d e"], ["a b c d x"]), metrics="chrf,bleu,wer", require=gate).passed == passes


@pytest.mark.parametrize("gold", ["['a b c', None]", '["a b c", null]', ["a b c", None]])
def test_a_null_among_references_is_none(gold):
    assert found([gold], ["a b c"], metrics="wer") == {"wer": 0}


def test_one_item_with_all_the_words():
    assert found(["", "a b"], ["uh", "a b"], metrics="wer") == {"wer": 0.5}


@pytest.mark.parametrize("content", ["Paris, France\nRome, Italy\nOslo, Norway\n", "Hi\nWell, output\nBye\n"])
def test_prose_with_commas_is_no_table(tmp_path, content):
    answers, gold = saved(tmp_path, answers=content, gold=content)
    assert text(answers, gold_file=gold).systems[0].rows.scored == 3


@pytest.mark.parametrize("content", ["pass\nfail\nfail\n", "pass\npass\n", "correct\nwrong\n"])
def test_a_first_line_that_could_be_a_verdict_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"line 1: .* could be a header or an item"):
        score(*saved(tmp_path, a=content))


@pytest.mark.parametrize("content", ["pass\n1\n0\n", "correct\nyes\nno\n", "score\npass\nfail\n"])
def test_a_first_line_above_other_verdicts_is_a_header(tmp_path, content):
    assert points(score(*saved(tmp_path, a=content)))["pass_rate"] == 0.5
