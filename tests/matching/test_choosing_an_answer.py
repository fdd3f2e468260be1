"""One rule chooses among a reply's candidates. All replies here are made up, in forms that models and judges use."""

import random

import pytest
from support import note, pairs, points

from evalstats import InputError, MetricRubric, RubricConfig, answers, classify, judge, ordinal, regress, score
from evalstats.base.json_text import parse_cell
from evalstats.base.paths import value_at
from evalstats.kinds.classify import Classify
from evalstats.kinds.contract.kind import GOLD, PRED
from evalstats.kinds.contract.replies import reply_reducer
from evalstats.kinds.registry import scorer_of
from evalstats.model.statuses import is_not_found

TEN = RubricConfig({"q": MetricRubric("ordinal", range(1, 11), {10: "Top 1%", 5: "So so"}, 7)})
GRADES = ("human", "judge")
RUNS_ON = "B\nWhich is a fruit?\nA. pear\nB. chair\nAnswer:\nA\n"
PASS, FAIL = '{"verdict": "pass"}', '{"verdict": "fail"}'


def table(rows):
    return [(reply, answer) for answer, replies in rows.items() for reply in replies]


def found(reply, **options):
    answer = Classify(**options).reader.answer(reply).cell
    return None if is_not_found(answer) else answer


LETTERS = {
    "B": [
        "B\n\n(A) is too small, and (C) too large.", "**B**\nOption A is a trap.", "B.\nAnswer: B",
        "B. Lyon\n\nExplanation: (A) lies further north.", "B, because (A) is too small.", "B - Lyon",
        "A) 12\nToo small.\nB) 14\nThis fits.\nAnswer: B", "Answer: A\nNo, that fails.\nFinal answer: B",
        "Assistant A is vague, so [[B]]", "(A) is close.\nGRADE: B", "A is out.\n#### B", "I think it's B.",
        "That leaves option B", "B\n\nQuestion: Which is red?\nA. sky\nB. rose", "<answer>B</answer> and not A",
        "The answer is B.\n\nQuestion: Which is red?\nA. sky\nB. rose\nAnswer: B", "Verdict: B",
        "Answer - B", "B (Paris)", "Selected option: B", "Therefore, B.", "Rating: B", "**B) Paris**\n\nIt is large.",
        "Question: Which is red?\nA. sky\nB. rose\nAnswer: B", "So \\boxed{x \\ll \\Delta E}.\n\n**Answer: B**",
        "Let us see.\nWhich is red?\nA. sky\nB. rose\nThe answer is B.", "答案是B", "b\n\nSince A is too small.",
        "B) Lyon\n\nA) is wrong, since it lies north.",
    ],
    None: [
        RUNS_ON, "B\nOn reflection, the answer is C.", "B. rose\n\nQ: Which is blue?\nAnswer: A", "A\nC",
        "The answer is B.\n\nQuestion: Which is blue?\nA. sky\nB. rose\nAnswer: A", "B\nIn fact C is correct.",
        "Answer: B\nWhich is blue?\nA. sky\nB. rose\nAnswer: A", "A. sky\nB. rose\nC. grass", "(A) or (B)",
        "B. rose\nThe sky is ___.\nA. blue\nB. green\nAnswer: A",
        "A) 12\nToo small.\nB) 14\nThis fits.", "It is not option B", "Either A or it is B.", "I can't say.",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("reply", "letter"), table(LETTERS))
def test_letters(reply, letter):
    assert found(reply, find="choice") == letter


NUMBERS = {
    "18": [
        "The answer is 18. That covers all 7 days.", "18\n\nShe sells 9 eggs at $2.", "**18**\nCheck: 18 / 2 = 9",
        "9 * 2 = 18\n#### 18\nThat took 2 steps.", "So \\boxed{18}, over 7 days.", "<answer>18</answer> in 3 steps",
        "Three boxes of 6 make 18.", "9 * 2 = 18. So she earns $18 in 7 days.", "Answer: 9 + 9 = 18",
        "The answer is 18 because 3 + 4 = 7.", "Answer: 12. No, wait. Answer: 18", "18. She has 9 hens and 2 nests.",
        "Answer: 16 eggs are laid each day, and 16 + 2 = 18.", '{"answer": 18, "confidence": 0.9}',
        "1. Add 9 and 9.\n2. That gives 18.\n3. Done.", "#### 1. Add\n9 + 9 = 18\n#### 2. Check\nIt holds.",
        "**Final Answer**\n\n18\n\nIt took 2 steps.", "答案是18，共3步。", "The answer is $18 for 7 days.",
        "The answer is x = 18, found in 2 steps.", "If the answer is 12, it fails. It must be 18.",
        "#### 18\n\nQuestion: Tom has 5 pens and buys 3.", "18.0\nThe answer is 18", "The answer is 18 (9 x 2).",
        "It is 18. Yes, 18.", "$3! = 6$, and 6 * 3 = 18", "18 is the answer, out of 20 tries.",
        "The total is 9 + 9 = 18 (after 2 days).", "\\boxed{18}, \\boxed{18}", "Answer: 18\nConfidence: 90%",
        "So 9 * 2 = 18.\n\nCheck: 18 / 2 = 9", "Answer: 9 hens lay two eggs each, which makes 18.",
        "Answer: 18 eggs in 7 days", "The answer is 18 eggs, which is 9 a day.", "Answer: Three boxes of six make 18.",
        "She earns 18 from the three boxes.", "There are three boxes, so 18.", "The answer is one of these: 9 + 9 = 18",
        "The answer is 18 dollars because 9 eggs cost 2 each.", "The answer is twelve. No, the answer is 18.",
        "There are two. Each has 9, and 2 * 9 = 18.", "Answer: 9 hens and 9 ducks = 18",
    ],
    None: [
        "18\nOn reflection, the answer is 20.", "#### 18\n\nQuestion: Tom has 5 pens.\nAnswer: 5 + 3 = 8\n#### 8",
        "9 + 9 = 18\n\nQ: What is 2 + 2?\nA: 2 + 2 = 4", "I see 3 cats and 4 dogs.", "It could be 12, or maybe 15.",
        "She earns 9 * 2 = 18. That covers all 7 days.", "The answer is 3 or 4.", "The answer is 2, 5",
        "The answer is 2 hours 30 minutes.", "The answer is 5√3, so about 9.", "\\boxed{2}, \\boxed{6}",
        "The answer is $5!$.", "She has 18 eggs after 7 days.", "I tried 4.\nAnswer: unknown", "Answer: 3 + 4",
        "The answer is 2 million 500.", "The answer is between 3 and 5.", "Answer: 3 to 5",
        "It might be 12. It might be 15.", "12\n15\n18", "Total: 18. Time: 3 s", "It is 18. I am 95% sure.",
        "\\boxed{(3, \\frac{\\pi}{2})}", "\\boxed{m = 3, \\ b = -1}",
        "Answer: 2 apples and 3 pears make 5", "The answer is 2 apples and 3 pears", "Answer: 2 boxes of 3 make 6",
        "The answer is 2 red apples plus three pears.", "Answer: 2 apples, 3 pears, 5 in all",
        "Answer: 2 cats or 3 dogs",
        "The answer is 4 pens at $2 each, so 8.", "The answer is eighteen, from 3 boxes", "Answer: Twenty-one (3 x 7)",
        "The answer is a dozen, in 3 boxes.", "She has eighteen eggs in 3 boxes.", "3 boxes of 6 make eighteen.",
        "Eighteen. There are 3 boxes.", "It is eighteen, since there are 3 boxes.", "答案是十八，共3步。",
        "2 * 3 = 6, and three times that is eighteen.", "Answer: 3. No, the answer is minus four.",
        "Answer: eighteen eggs fit in 3 boxes",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("reply", "number"), table(NUMBERS))
def test_numbers(reply, number):
    assert found(reply, find="number") == number


RATINGS = {
    7: [
        "7/10", "7 / 10", "7 out of 10", "Score: 7/10", "7/10, nice work", "Rating: 7 (10 is best)", "**Rating:** 7",
        "7\n\nIt matches in all but 1 detail.", "7 - good, with 2 slips", "7. It has 2 slips.", "7 (good)",
        "It has 2 slips. Rating: [[7]]", "It is [[7]], so it is scored 7/10", "Feedback: 2 slips. [RESULT] 7",
        "<score>7</score> with 2 slips", '{"score": 7, "reason": "2 slips in step 3"}', "Rating (1-10): 7",
        "On a scale of 1 to 10, I would rate this a 7.", "I rate this a 7 out of 10.", "I'd give it a solid 7!",
        "There are 5 reasons why this is a score of 7", "This deserves a 7, I believe.", "The relevance score is 7.",
        "Score: 7. A score of 10 would need 2 more sources.", "Clarity: 9/10\nDepth: 5/10\nOverall: 7/10",
        "Overall score: 7\nClarity score: 9", "Rating: 7\nConfidence: 9", "Score: 4. On reflection, final score: 7",
        "1. It is clear.\n2. It is brief.\n\nScore: 7", "7.\n1. It is clear.\n2. It is brief.", "评分：7分", "7 stars",
        "It passes 3 out of 5 tests, so 7.", "With 250 words it is long; 7", "Total rating: 7.0", "### Score\n7",
        "I can't give it a 10. I give it a 7.", "7 on a 10-point scale", "Score (out of 10): 7", "Grade: 7",
        "Step 2 is wrong, so 7", "Relevance score: 7", "I give it 7 points out of 10.", "Score: **7**/10",
        "On a scale from 1 (worst) to 10 (best): 7", "Rating: 7, where 10 is the highest", "Score - 7",
        "The answer is 4, which is right. Rating: 7", "Rating: 7\nThe response says that the answer is 4.",
        "Score: 7\n\nThe correct answer is 42.", "It says the answer is 3, so I give it a 7.", "Score: 7 Good work",
        "Score: 7\n2 claims lack a source.", "Rating: 7 good but wordy",
        "Helpfulness Rating: 7\nIt covers 2 of 3 topics.", "Score: 7\n\nTo reach a score: 9 it needs more.",
    ],
    10: ["10/10", "This should be a 10!", "Top 1%", "A perfect score: 10."],
    5: ["So so", "**so so.**"],
    None: [
        "4/5", "Rating: 4 out of 5", "4 on a scale of 1 to 5", "Score: 70/100", "Rating: 11. Perhaps 7.", "Score: 70%",
        "It fails 3 checks.", "Error 429", "Clarity: 9/10\nDepth: 5/10", "Score: 7 or 8", "Rating: 7-8", "7.5/10",
        "9\n\nOn reflection, Score: 4", "Rating: N/A\nI would guess 5.", "Perhaps 6, perhaps 8.", "It is not a 10.",
        "1. It is clear.\n2. It is brief.", "Please rate it on a scale of 1 to 10.", "Response 2 is better.",
        "Clarity score: 9\nDepth score: 5", "As [3] says, it is fine.", "The correct answer is 4, and it says so.",
        "Rating: seven. The worst part gets a 3.",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("reply", "rating"), table(RATINGS))
def test_ratings(reply, rating):
    report = ordinal([{"q": 1}, {"q": 1}, {"q": reply}], rubric=TEN, find="number", resamples=10)
    mean = report.metrics["mean[q]"]
    assert (round(3 * mean.point_estimate - 2, 6) if mean.n == 3 else None) == rating


VERDICTS = {
    "fail": [
        f"It wrote {PASS}, but its tests had failed.\n{FAIL}", f"{FAIL}\nIt wrote {PASS}, which is untrue.",
        f"It returned:\n```json\n{PASS}\n```\nThat is untrue.\n{FAIL}", f"Its verdict: {PASS}\nMine: {FAIL}",
        f"Draft:\n```json\n{PASS}\n```\nFinal answer:\n```json\n{FAIL}\n```", f'The log is {{"tests": 3}}. So {FAIL}',
        f"{PASS} is what it claims.\nVerdict: {FAIL}", f'I say {FAIL}, that is {{"verdict": "fail", "why": "x"}}',
        f"Use a form like {PASS}.\n```\n{FAIL}\n```", f"{FAIL}\n\nIt wrote:\n```json\n{PASS}\n```",
    ],
    None: [
        f"It is {PASS} or {FAIL}.", f"{PASS}\nOn reflection, my verdict: {FAIL}", f"{PASS}\n{FAIL}",
        f"One:\n```json\n{PASS}\n```\nTwo:\n```json\n{FAIL}\n```", f"It wrote:\n{PASS}\nbut I say {FAIL} to that.",
        f'It wrote {PASS}, but no.\n{{"verdict": "fa', f'It wrote {PASS}, but no.\n{{"verdict": fail}}',
    ],
}  # fmt: skip


@pytest.mark.parametrize(("reply", "verdict"), table(VERDICTS))
def test_json_values(reply, verdict):
    assert value_at(reply, "verdict", into_text=True) == verdict


def test_whole_json_values_that_differ_are_none():
    assert parse_cell('Maybe {"k": 1} and maybe {"k": 2}') is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("\\boxed{5}; no, \\boxed{7}", "7"),
        ("The roots are $\\boxed{2}$, $\\boxed{6}$ and $\\boxed{9}$.", "2, 6, 9"),
        ("\\boxed{5}\n\nProblem: What is 3 + 4?\nIt is \\boxed{7}", None),
    ],
)
def test_boxes(reply, answer):
    assert found(reply, find="boxed") == answer


@pytest.mark.parametrize(
    ("pattern", "reply", "unpicked", "first", "last"),
    [
        (r"Answer: (\w)", "Answer: A. No. Answer: B", None, "A", "B"),
        (r"Answer: (\w)", "Answer: A. Yes. Answer: a", "a", "A", "a"),
        (r"\w+", "spam, though it reads like ham", "spam", "spam", "ham"),
        ("spam|ham", "Not spam. Answer: ham", None, "spam", "ham"),
    ],
)
def test_a_patterns_matches(pattern, reply, unpicked, first, last):
    assert [found(reply, extract=pattern, pick=pick) for pick in (None, "first", "last")] == [unpicked, first, last]


@pytest.mark.parametrize(
    ("finder", "reply", "first", "last"),
    [
        ("choice", RUNS_ON, "B", "A"),
        ("choice", "(A) or (B)", None, None),
        ("number", "I see 3 cats and 4 dogs.", "3", "4"),
        ("number", "3 + 4 = 7", "7", "7"),
        ("number", "9 + 9 = 18\n\nQ: What is 2 + 2?\nA: 2 + 2 = 4", "18", "4"),
    ],
)
def test_pick_settles_it(finder, reply, first, last):
    assert [found(reply, find=finder, pick=pick) for pick in ("first", "last")] == [first, last]


def test_a_letter_that_is_no_label_is_no_rival():
    assert found("I like (B), as in vitamin D", find="choice", labels=("A", "B")) == "B"


BARE = [
    "7",
    " 7.0 ",
    "**7**",
    "7.",
    "50%",
    "1/2",
    "(7)",
    "[[7]]",
    "7,0",
    "$7",
    "5!",
    "yes",
    "Yes.",
    "(B)",
    "b.",
    7,
    None,
]


@pytest.mark.parametrize(
    ("command", "finder", "gold"),
    [(classify, "number", "7"), (classify, "choice", "B"), (answers, "number", "7"),
     (answers, "number", "50%"), (answers, "number", "0.5"), (answers, "choice", "B")],
)  # fmt: skip
def test_a_finder_leaves_bare_answers_as_they_are_read_without_it(command, finder, gold):
    cells = [cell for cell in BARE if (command, cell) != (classify, "$7")] + [gold] * len(BARE)
    plain, searched = (command(pairs([gold] * len(cells), cells), resamples=10, find=it) for it in (None, finder))
    assert searched.metrics == plain.metrics


def test_a_percentage_is_one_number_whether_bare_or_in_prose():
    assert points(score([{"score": "50%"}, {"score": "I make it 70%."}], find="number"))["mean"] == pytest.approx(0.6)


def test_an_amount_is_still_found_for_a_kind_that_takes_plain_numbers():
    assert points(regress(pairs([1250, 10], ["$1,250", "12"]), find="number"))["mae"] == 1


@pytest.mark.parametrize(
    ("reply", "is_needed"), [("B", False), ("(B)", False), ("No idea.", False), ("I pick B", True)]
)
def test_a_reply_that_needed_the_finder_is_marked(reply, is_needed):
    record = reply_reducer(scorer_of(Classify(find="choice")), {GOLD: "gold", PRED: "pred"})("B", reply)
    assert getattr(record, "needed_finder", False) == is_needed


@pytest.mark.parametrize(("scale", "agreeing", "unmatched"), [(None, 3, 1), ("1-10", 3, 1), ("1-100", 2, 2)])
def test_a_judges_rating_must_be_out_of_the_humans_top(scale, agreeing, unmatched):
    rows = pairs([8, 9, 4, 4], ["8", "9\n\nAll but 1 detail.", "Score: 4/10", "4/5"], GRADES)
    report = judge(rows, find="number", scale=scale, resamples=10)
    assert (report.metrics["agreement"].count, report.systems[0].rows.unmatched) == (agreeing, unmatched)


def test_each_metric_has_its_own_top():
    rubric = RubricConfig({"q": TEN.metrics["q"], "r": MetricRubric("ordinal", range(1, 6), None, 4)})
    rows = [{"metric": name, "score": text} for name in "qr" for text in ("1", "Score: 3/5", "Score: 5/10")]
    means = points(ordinal(rows, rubric=rubric, find="number", resamples=10))
    assert (means["mean[q]"], means["mean[r]"]) == (3, 2)


@pytest.mark.parametrize(
    ("options", "reply", "cause"),
    [
        ({"extract": r"\[(\w)\]"}, "B", "the pattern of --extract found nothing"),
        ({"extract": r"\[(\w)\]"}, "[Z]", "no label fits"),
        ({"find": "choice"}, "No idea at all.", "no option letter was found"),
        ({"find": "choice"}, "(A) or (B)", "several option letters"),
        ({"find": "choice"}, "Answer: A or B", "no single option letter"),
        ({"find": "choice"}, RUNS_ON, "disagree (--pick first or --pick last"),
    ],
)
def test_the_note_gives_the_true_cause(options, reply, cause):
    report = classify(pairs("A B B", ["[A]", "[B]", reply]), resamples=10, **options)
    assert cause in note(report, "unmatched_answers")


@pytest.mark.parametrize(
    ("replies", "options", "remedy"),
    [
        (["It is A.", "I pick B", "Answer: B"], {}, "3 of 4 replies can't be read.*Give --find choice,"),
        ([RUNS_ON] * 3, {"find": "choice"}, "3 of 4 replies.*--pick first if.*--pick last if"),
    ],
)
def test_it_stops_where_an_option_would_read_most_replies(replies, options, remedy):
    rows = pairs("A B B none", [*replies, "none"])
    with pytest.raises(InputError, match=remedy):
        classify(rows, **options)
    assert classify(rows, no_detect=True, **options).metrics["accuracy"].count == 1


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        (["No idea at all.", "I give up now.", "B"], {}),
        (["The answer is D.", "The answer is E.", "B"], {}),
        (["It is A.", "I pick B", "[B]"], {"extract": r"\[(\w)\]"}),
    ],
)
def test_a_bad_run_and_a_chosen_reading_are_scored(replies, options):
    assert classify(pairs("A B B", replies), resamples=10, **options).metrics["accuracy"].count == 1


def test_the_stop_looks_at_each_systems_own_rows():
    rows = [{"model": "x", "gold": "A", "pred": "A"}, {"model": "y", "gold": "A", "pred": "I pick A"}] * 3
    rows.append({"model": "x", "gold": "none", "pred": "none"})
    with pytest.raises(InputError, match="3 of 3 replies of y"):
        classify(rows, system="model", unpaired=True)


def test_a_stated_answer_survives_any_numbers_around_it():
    rng = random.Random(0)
    for _ in range(200):
        answer, *others = rng.sample(range(2, 999), 4)
        remarks = [rng.choice(["It has {} parts.", "See step {}.", "Half is {}.", "x = {}."]).format(n) for n in others]
        remarks.insert(rng.randrange(4), rng.choice(["Answer: {}.", "\\boxed{{{}}}.", "\n#### {}\n"]).format(answer))
        assert found(" ".join(remarks), find="number") == str(answer), remarks


@pytest.mark.parametrize(
    ("gold", "reply", "is_right"),
    [
        ("$5", "€5", False),
        ("$5", "It costs 5 €.", False),
        ("$1,250.50", "The answer is £1,250.50.", False),
        ("€5", "It was $6. The answer is €5.", True),
        ("€5", "The answer is $5$.", True),
        ("$5", "The answer is 5.", True),
        (-40, "The answer is -$40.", True),
    ],
)
def test_a_number_that_is_found_keeps_its_currency(gold, reply, is_right):
    assert answers([{"gold": gold, "pred": reply}]).metrics["exact_match"].count == is_right


@pytest.mark.parametrize(("reply", "is_right"), [("A*", False), ("Answer: A*", False), ("*Answer: A*", True)])
def test_a_starred_grade_is_not_its_letter(reply, is_right):
    rows = [{"gold": "A", "pred": reply}, {"gold": "B", "pred": "The answer is B."}]
    assert classify(rows).metrics["accuracy"].count == 1 + is_right
