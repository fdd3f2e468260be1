"""Tags against scikit-learn and seqeval."""

import json
import random

import pytest
from pytest import approx
from seqeval.metrics import classification_report
from seqeval.scheme import BILOU, IOB2, IOBES
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer
from support import FIXTURES, limits, note, pairs, points, write_rows

import evalstats
from evalstats import InputError
from evalstats.base.limits import LIST_ENTRIES

OSLO = {"type": "city", "text": "Oslo"}


def tags(*data, **options):
    return evalstats.tags(*data, resamples=50, **options)


def counts(gold, pred, **options):
    """The tags found, in gold, and given."""
    found = tags(pairs(gold, pred), **options).metrics
    return found["recall_micro"].count, found["recall_micro"].n, found["precision_micro"].n


@pytest.mark.parametrize("seed", range(3))
def test_labels_equal_scikit_learn(seed):
    rng = random.Random(seed)
    gold, pred = ([rng.choices("abcde", k=rng.randrange(4)) for _ in range(40)] for _ in range(2))
    sides = [MultiLabelBinarizer(classes=list("abcde")).fit_transform(side) for side in (gold, pred)]
    expected = {f"f1_{how}": metrics.f1_score(*sides, average=how) for how in ("micro", "macro", "weighted")} | {
        "precision_micro": metrics.precision_score(*sides, average="micro"),
        "recall_micro": metrics.recall_score(*sides, average="micro"),
        "f1_item": metrics.f1_score(*sides, average="samples", zero_division=1),
        "exact_match": metrics.accuracy_score(*sides),
        "hamming_loss": metrics.hamming_loss(*sides),
    }
    for stem, values in zip(
        ("precision", "recall", "f1"), metrics.precision_recall_fscore_support(*sides), strict=False
    ):
        expected |= {f"{stem}[{label}]": value for label, value in zip("abcde", values, strict=True)}
    assert points(tags(pairs(gold, pred))) == approx(expected)


@pytest.mark.parametrize(
    ("letters", "scheme"), [("BI", None), ("BIES", None), ("BI", IOB2), ("BIES", IOBES), ("BILU", BILOU)]
)
def test_sequences_equal_seqeval(letters, scheme):
    rng, choices = random.Random(0), ["O", *(f"{letter}-{label}" for letter in letters for label in ("x", "y-z"))]
    gold = [rng.choices(choices, k=rng.randrange(1, 7)) for _ in range(300)]
    pred = [[tag if rng.random() < 0.7 else rng.choice(choices) for tag in row] for row in gold]
    expected = classification_report(gold, pred, output_dict=True, mode=scheme and "strict", scheme=scheme)
    report = tags(pairs(gold, pred), bio="strict" if scheme else "lenient")
    names = {f"f1_{how}": f"{how} avg" for how in ("micro", "macro", "weighted")} | {"f1[x]": "x", "f1[y-z]": "y-z"}
    assert {name: points(report)[name] for name in names} == approx(
        {name: expected[key]["f1-score"] for name, key in names.items()}
    )
    assert sum(len(entry["missing"]) for entry in report.mistakes()) == (
        report.metrics["recall_micro"].n - report.metrics["recall_micro"].count
    )


@pytest.mark.parametrize(
    ("gold", "pred", "expected"),
    [
        ("['ux', 'bug']", "['ux' 'UX.']", (1, 2, 1)),
        ([1, 2], '<think>[2]</think>```json\n["1"]\n```', (1, 2, 1)),
        ({"city": ["Oslo", "Rome"], "firm": None}, {"City": ["oslo"], "firm": ["Rome"]}, (1, 2, 2)),
        ({"city": ["Oslo"]}, [{"label": "city", "entity": "Oslo"}], (1, 1, 1)),
        ([{**OSLO, "start": at, "end": at + 4} for at in (0, 9)], [{"type": "city", "start": 0, "end": 4}], (1, 2, 1)),
        ([{**OSLO, "start": at, "end": at + 4} for at in (0, 9)], [OSLO], (1, 1, 1)),
        ([{**OSLO, "start": 0, "end": 4}], [{**OSLO, "start": 1, "end": 5}], (0, 1, 1)),
    ],
)
def test_shapes(gold, pred, expected):
    assert counts([gold], [pred]) == expected


def test_options_for_labels():
    assert counts([["a", "b"]], [["A", "bee"]], map={"bee": "b"}) == (2, 2, 2)
    assert counts([["a"]], [["A"]], exact=True) == (0, 1, 1)
    assert counts(["B-City I-city O"], ["B-town I-CITY O"], bio="strict", map={"town": "city"}) == (1, 1, 1)
    assert points(tags(pairs([["a"]], [[]]), labels="a,b,c,d"))["hamming_loss"] == 0.25
    with pytest.raises(InputError, match="not in --labels"):
        tags(pairs([["z"]], [[]]), labels="a")


def test_an_invented_label_is_wrong_and_no_class():
    report = tags(pairs([["a", "b"]], [["a", "b", "zebra"]]))
    found = points(report)
    assert (found["f1_micro"], found["f1_macro"], found["exact_match"], found["hamming_loss"]) == approx(
        (0.8, 1, 0, 0.5)
    )
    assert "f1[zebra]" not in found
    assert "zebra" in note(report, "invented_labels")


@pytest.mark.parametrize(
    ("gold", "pred", "options"),
    [
        *((["a"], pred, {}) for pred in ("a", 3, [["a"]], [OSLO], {"tags": ["a"]}, {"a": True}, '["a", "b')),
        ([OSLO], OSLO, {}),
        ([OSLO], [{"type": "city", "start": 0, "end": 4}], {}),
        (["B-x", "O"], ["B-x"], {"bio": "lenient"}),
        (["B-x", "O"], ["B-x", "what"], {"bio": "lenient"}),
    ],
)
def test_an_answer_of_the_wrong_shape_is_unmatched(gold, pred, options):
    report = tags(pairs([gold], [pred]), **options)
    assert (report.systems[0].rows.unmatched, points(report)["f1_micro"]) == (1, 0)


@pytest.mark.parametrize(
    ("gold", "cause", "options"),
    [
        ("a, b", "not a list", {}),
        ([{"type": "city"}], "not a list", {}),
        ([0, 1, 0], "0 or 1", {}),
        (["O", "B-x"], "--bio", {}),
        ([0, 3], "BIO", {"bio": "strict"}),
        (["a"] * (LIST_ENTRIES + 1), "limit", {}),
    ],
)
def test_bad_gold_names_its_line(tmp_path, gold, cause, options):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        tags(write_rows(tmp_path / "a.jsonl", pairs([[], gold], [[], []])), **options)


def test_no_tags_anywhere():
    report = tags(pairs([[], []], [[], None]), fail_under=0.1)
    found = points(report)
    assert (found["f1_micro"], found["f1_macro"], found["f1_item"], found["exact_match"]) == (None, None, 0.5, 0.5)
    assert not report.passed
    assert "n/a" in repr(report)


def test_an_item_is_the_unit():
    ten = list("abcdefghij")
    report = tags(pairs([ten] * 20, [ten, []] * 10))
    assert limits(report.metrics["recall_micro"]) == approx((0.27, 0.73), abs=0.03)
    assert "20 items" in note(report, "small_sample")


def test_runs_with_rows_of_equal_length():
    def difference(changed, pred):
        old = [{"id": index, "gold": ten, "pred": ten[: 6 + index % 3]} for index in range(40)]
        return tags(old, [{**row, "pred": pred} for row in old[:changed]] + old[changed:]).comparisons[0]

    ten = list("abcdefghij")
    same, nearly, worse = difference(0, []), difference(1, ten[:5]), difference(20, ten[:2])
    for name in ("f1_micro", "recall_micro", "f1_macro"):
        for result in (same.metrics[name], nearly.metrics[name]):
            assert result.verdict == "inconclusive"
            assert -0.12 < result.ci_lower < -0.02 < 0.02 < result.ci_upper < 0.12
        assert worse.metrics[name].verdict == "worse"
    assert nearly.broke == ["0"]


def test_objects_under_ids_are_answers(tmp_path):
    for name, cities in (("gold", ["Oslo", "Rome"]), ("pred", ["Oslo"])):
        (tmp_path / f"{name}.json").write_text(json.dumps({key: {"city": cities} for key in ("q1", "q2")}))
    assert points(tags(tmp_path / "pred.json", gold_file=tmp_path / "gold.json"))["recall[city]"] == 0.5


def test_usual_columns():
    assert points(tags([{"true_labels": ["a"], "predicted_labels": ["a"]}]))["f1_micro"] == 1
    with pytest.raises(InputError, match="could be any of"):
        tags([{"tags": ["smoke"], "expected": ["a"], "pred": ["a"]}])


def test_the_fixture_lists_what_was_missed_and_extra():
    found = {entry["id"]: (entry["missing"], entry["extra"]) for entry in tags(FIXTURES / "tickets.jsonl").mistakes()}
    assert found == {
        "t4": (["bug"], []),
        "t5": ([], ["ux"]),
        "t7": (["bug"], ["defect"]),
        "t9": (["billing"], []),
        "t11": (["login"], []),
    }
