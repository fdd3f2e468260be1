import pytest
from pytest import approx
from support import points

from evalstats import InputError, score, structured
from evalstats.base import limits
from evalstats.base.cells import container_in
from evalstats.base.json_text import parse_cell
from evalstats.base.paths import value_at

ITEMS = [{"name": "v1.5", "n": 1, "of": {"k": 2}}, {"name": "b", "n": 2.0}, {"name": "b", "n": 3}, "stray"]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("m[name=v1.5].n", 1),
        ("m[name='v1.5'].of.k", 2),
        ("m[n=2].name", "b"),
        ("m[of.k=2].n", 1),
        ("m[name=c].n", None),
        ("m[name=b].n", None),
        ("m[name=].n", None),
        ("k[a=b]", "a real key"),
        ("m.-2.n", 3),
    ],
)
def test_an_item_by_its_key(path, value):
    assert value_at({"m": ITEMS, "k[a=b]": "a real key"}, path) == value


def test_a_column_by_an_item_s_key():
    style = {"name": "style", "score": 0.25}
    cells = [[{"name": "facts", "score": 9}, style], repr([style]), 'See [1]: [{"name": "style", "score": 1}]']
    assert points(score([{"Marks": cell} for cell in cells], score="marks[name=style].score"))["mean"] == 0.5


def test_a_path_into_fences_prose_and_python():
    replies = [
        '```json\n{"v": 0.1}\n```',
        'From ["a"] I get {"v": 0.2}',
        "{'v': 0.3, 'w': None}",
        '{"v": 0.6, "w": NaN}',
    ]
    assert points(score([{"reply": reply} for reply in replies], score="reply.v"))["mean"] == approx(0.3)


@pytest.mark.parametrize(
    ("text", "expected", "value"),
    [
        ('Say {"k": 0}.\n```\n{"k": 2}\n```\n```JSON\n{"k": 1}\n```', None, {"k": 1}),
        ('An open [ first.\n```json\n{"k": "```"}\n```', None, {"k": "```"}),
        ('Like {"k": 0}:\n```json\n[1]\n```', dict, [1]),
        ('```json\n[0]\n```\n```json\n{"k": 1} // done\n```', dict, {"k": 1}),
        ('```json\n{"k": ...}\n```\nSo {"k": 1}', dict, {"k": 1}),
        ('Both [1, 2] give {"k": 1}', dict, {"k": 1}),
        ('Given {"k": 1} I pick ["a"]', list, ["a"]),
        ('Not {} but {"k": 1}', dict, {"k": 1}),
        ('As [1] says, ["a"]', list, ["a"]),
        ('As [1] says, {"k": 1}', None, {"k": 1}),
        ('Answer: [] since ["a"] is wrong', list, []),
        ("It is [1].", dict, [1]),
    ],
)
def test_which_value_is_the_answer(text, expected, value):
    assert parse_cell(text, expected) == (value, False)


@pytest.mark.parametrize("text", ['Like {"k": 0}:\n```json\n{"k": 1, "m', "```json\n12"])
def test_a_cut_off_fence_has_no_stand_in(text):
    assert parse_cell(text) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("['ux', \"it's\", 'a\\nb', 'c d']", ["ux", "it's", "a\nb", "c d"]),
        (" [{'a': -1.5, 'b': None, 3: (True,)}] ", [{"a": -1.5, "b": None, "3": [True]}]),
        ("['ux' 'billing'\n 'api']", ["ux", "billing", "api"]),
        ("[ 1. -2.  nan]", [1, -2, None]),
        ("[np.float64(0.5), np.True_, array(['a'], dtype=object)]", [0.5, True, ["a"]]),
        ("{'b', 'a'}", ["b", "a"]),
        ("[]", []),
    ],
)
def test_printed_values(text, value):
    assert container_in(text) == value


@pytest.mark.parametrize(
    "text",
    [
        *("[1 2 ... 9]", "[1, ...]", "[see above]", "[len('a')]", "[1 + 1]", "[1], [2] x", "{**a}", "['a]", "[\0]"),
        *("[" * 300 + "]" * 300, "[" + "-" * 100_000 + "1]", "[" + "a." * 50_000 + "a]", "[0x" + "f" * 9999 + "]"),
    ],
    ids=range(13),
)
def test_other_text_is_no_value(text):
    assert container_in(text) is None


def test_a_printed_value_has_a_limit():
    with pytest.raises(InputError, match="longer than the limit"):
        container_in(repr(["a" * limits.PRINTED_CHARACTERS]))


def test_printed_lists_are_attempts():
    cells = ["[True, False]", "['pass' 'fail']", "[pass, fail]", "[np.int64(1), np.int64(0)]"]
    assert points(score([{"score": cell} for cell in cells]))["pass_rate"] == 0.5


def test_a_reply_in_python_is_not_json():
    assert points(structured([{"gold": {"a": 1}, "pred": "{'a': 1}"}], resamples=10))["parse_rate"] == 0
