"""Each note of text and tools leaves the headline right."""

from support import codes, pairs, points

from evalstats import text, tools


def test_empty_references():
    report = text(pairs(["", "a b c d"], ["uh", "a b c d"]), metrics="wer")
    assert "empty_references" in codes(report)
    # One extra word, over four words of reference.
    assert points(report)["wer"] == 0.25


def test_unfinished_replies():
    replies = [{"role": "assistant", "content": "Hi", "finish_reason": reason} for reason in ("stop", "length")]
    report = tools(pairs([[], []], replies))
    assert "unfinished_replies" in codes(report)
    assert points(report)["exact_match"] == 0.5
