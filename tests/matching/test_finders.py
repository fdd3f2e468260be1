"""What --find takes from prose: the right answer, or none. All replies here are made up."""

import pytest
from support import note, pairs

from evalstats import answers
from evalstats.kinds.classify import Classify
from evalstats.matching.replies.finders import MARKERS, boxes_in
from evalstats.model.statuses import is_not_found


def found(finder, reply):
    """None for a reply that is unmatched, or is left as it stands."""
    answer = Classify(find=finder).reader.answer(reply).cell
    return None if is_not_found(answer) or answer is reply else answer


STATED = {
    "English": "The answer is B.", "Chinese": "所以答案应该是Ｂ。", "Japanese": "正解はBです。",
    "Korean": "정답은 B입니다.",
    "Spanish": "La respuesta correcta es la B.", "Portuguese": "A resposta é a letra B.", "French": "Réponse : B",
    "German": "Die Antwort lautet B.", "Italian": "La risposta è B.", "Dutch": "Het antwoord is B.",
    "Polish": "Odpowiedź to B.", "Russian": "Правильный ответ — B.", "Turkish": "Doğru cevap B.",
    "Indonesian": "Jawabannya adalah B.", "Vietnamese": "Đáp án là B.", "Thai": "คำตอบคือ B", "Hindi": "उत्तर: B",
    "Bengali": "উত্তর হলো B", "Arabic": "الإجابة الصحيحة هي B", "Swahili": "Jibu ni B.",
}  # fmt: skip


@pytest.mark.parametrize("language", MARKERS)
def test_a_stated_letter_beats_a_marked_one(language):
    assert found("choice", f"(D) xyz.\n{STATED[language]}") == "B"


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("**Answer:** (b)", "B"), ("The correct answer is option C, as A fails.", "C"), (r"So $\boxed{\text{A}}$", "A"),
        ("The answer is A because of this.", "A"), ("B is correct.", "B"), ("C. Paris", "C"), ("故选：C", "C"),
        ("The answer is B, not D.", "B"), ("The answer is B, A is a trap.", "B"), ("Answer: C) A and B", "C"),
        ("Answer: C. A is correct, and so on.", "C"), ("I think (C). A guess, though.", "C"), ("答案：【D】", "D"),
        ("La respuesta es A porque sí.", "A"), ("Answer: (B) Vitamin D", "B"), ("错误答案是A，正确答案是C", "C"),
        ("B. False", "B"), ("B) Vitamin C", "B"), ("D. Both A and B", "D"), ("The answer is (C) I, II", "C"),
        ("Answer: (D) F = ma", "D"), ("**Final Answer**\n\nB", "B"), ("{'answer': 'B'}", "B"), ("所以选B", "B"),
        ("【答案】B", "B"), ("If the answer is A, it fails. So the answer is C.", "C"),
        *((reply, None) for reply in (
            "Pick the answer:\nA) one\nB) two", "Incorrect answer: A", "I don't think the answer is A.", "不正解はA",
            "Die falsche Antwort ist A.", "答案A不正确", "We can, all things considered, rule out (A).",
            '{"answer": ["B", "D"]}', "The answer is B or maybe D", "answer: b, d", "The answer is $B$ and $D$",
            "The answer is option B and option D", "答案是B选项和D选项", "The answer is a **prime**.",
            "The answer is f(x).", "The answer is E. coli", "I don't think B is correct.", "Answer: (B), (D)",
            "Answer: I don't know", "The answer is a prime.", "The answer is A or B.", "The answer is not (A).",
            "A) one\nB) two", "Answer: Brazil", "ANSWER: B,D", "Answer: B, D.", "Answer: B and D are right",
            "答案：B、D",
            "Answer: A. No. Answer: (B) & (C)", "(A) is wrong, so (B).", "(A) ei. Vastaus on C.", "(D) 不符合题意。",
            "(B) es incorrecta.", "A and B is correct", "A is correct. C is correct.", "答案不是B", "Answer: B D",
            "(B) väärin, joten A on oikein", "Answer: BD",
        )),
    ],
)  # fmt: skip
def test_choices(reply, letter):
    assert found("choice", reply) == letter


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("It is 1,234,567.", "1234567"), ("x = −.5", "-.5"), ("5 m2 of H2O", "5"), ("About 1e-3 kg", "1e-3"),
        ("I give it 4/5", "4/5"), ("4 out of 5", "4/5"), (r"It is $-\frac{1}{2}$.", "-1/2"), ("Note: 3,5.", "3,5"),
        (r"It is $3\dfrac{1}{2}$.", "3 1/2"), ("It takes 1 1/2 hours", "1 1/2"), ("It is 10^{2}", "100"),
        ("At 10:30", "10:30"), ("It is –5", "-5"), (r"It leaves -\$40.", "-40"), ("结果是-5", "-5"), ("是负5。", "-5"),
        (r"So $7\,250$.", "7250"), (r"\boxed{10,\!080}", "10080"), ("7\u202f250 €", "7250"), ("12 m^2.", "12"),
        (r"$12\,\text{cm}^{2}$", "12"), ("9.8 m/s²", "9.8"), ("2.5 × 10^-3.", "0.0025"), ("Use 3½ cups.", "3 1/2"),
        (r"3 \times 10^{8}", "300000000"), ("$4.5 million", "4500000"), ("共3万人", "30000"), ("-**$7**", "-7"),
        ("**Answer:** **18**", "18"), ("#### 72", "72"), ("3 + 4 = 7", "7"), ("So 60%.", "60"), ("It is 21°C", "21"),
        ("$15/hour", "15"), ("a 5-year plan", "5"), ("the 3rd", "3"), ("<answer>42</answer>", "42"), ("٤٢", "42"),
        ('{"answer": 12}', "12"), ("Total:\n- 5 apples", "5"), ("1.250,5", "1250.5"), ("Rs.500", "500"), ("[[4]]", "4"),
        ("7 says GPT-4", "7"), (r"x \approx 3.14", "3.14"), ("from 3 to 4", "4"), ("1,00,000 people", "100000"),
        ("It is negative 3", "-3"), ("Rating: 4 (good)", "4"), (r"\(x = 90^\circ\)", "90"), ("2**10", "1024"),
        ("Of 3, HK$50", "50"), ("Of 3, RM50", "50"), ("零下5度", "-5"), ("It's $15/hour", "15"), ("So $18!", "18"),
        ("9*2=<<9*2=18>>18", "18"), (r"x &= 18 \\", "18"), ("> **18**", "18"), ("__18__", "18"), ("12N", "12"),
        ("It is 5 Ω", "5"), ("共3千米", "3"),
        *((reply, None) for reply in (
            "Of 3, NOK250", "$5 M", "5 k", "5천", "5 लाख", "5 ล้าน", "5 milyon", "5 ribu", "5 Mrd", "5 tỷ", "meno 5",
            "5 below zero", "70.000 Euro", "3分の2", "3분의 2", "2的5次方", "2 to the 5th power", "2 hours, 30 minutes",
            "2 Stunden 30 Minuten", "2 kg 500 g", "between 3 and 5", "3 : 4", "It is 18 [1]",
            "5√3", r"5\sqrt{3}", r"\sqrt{3}", "6π", r"6 \pi", "x = ±7", r"\pm 7", "It is 5!", "3 + 4i", "2x", "x^2",
            "x - 5", "x-5", "Take 1,2,3", "Pages 3–5", "(3, 4)", r"\frac{x}{2}", r"\frac{3}{x}", "sqrt(2)", "log 3",
            "0.333...", r"0.\overline{3}", "x > 5", "x ≥ 5", "5k", "$5m", "4 millones", "3万5千", "2 million 500",
            "5 feet 3 inches", "5'3\"", "2 and a half", "3 squared", "3 or 4", "2024-01-05", "1/2/2024", "|-5|",
            "-(5)", "2(5)", "5 * n", "3分之2", "1_000", "5‰", "7 ⊕ 2", "10^x", "e^3", "1/0", "3 to 4", "5/x",
            "3, 7, 5", "It is $5!$", "So $5! \\cdot 2$.", "$$5!$$",
            "The answer is $ 5! $.", "It is $10!$ ways", r"(-\infty, 12)",
        )),
    ],
)  # fmt: skip
def test_numbers(reply, number):
    # With a word before it, since a number that stands alone is left as it is.
    assert found("number", f"Well.\n{reply}") == number


def test_an_earlier_number_never_stands_in_and_the_note_shows_what_was_seen():
    report = answers(pairs([3, 4], ["With 3 sides, it is 5√3.", "It is 4."]), find="number")
    assert report.metrics["exact_match"].count == 1
    assert "5√3" in note(report, "unmatched_answers")


def test_boxes():
    assert [box.content for box in boxes_in(r"\boxed{1}, \boxed{\{a\}^{2}}")] == ["1", r"\{a\}^{2}"]
    assert boxes_in(r"\boxed{1}, \boxed{\frac{1}{") == []
