"""The declared note codes are exactly those that the source emits."""

import re

from support import ROOT

from evalstats.model.notes import Code, Note

SOURCE = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))


def test_no_code_is_declared_in_vain_or_twice():
    assert set(re.findall(r"\bCode\.([A-Z_]+)", SOURCE)) == {code.name for code in Code} == set(Code.__members__)


def test_no_note_goes_round_the_codes():
    assert not re.search(r'\bNote\(\s*"', SOURCE)


def test_every_note_is_shown_to_leave_the_headline_right():
    """Each has a test of its name in this folder, which raises it beside a headline that was worked by hand."""
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests/notes").glob("test_notes_of_*.py"))
    assert [code.key for code in Code if f"def test_{code.key}(" not in tests] == []


def test_only_notes_that_need_no_action_are_not_warnings():
    assert {code.key for code in Code if not code.note("").is_warning} == {
        "filtered",
        "harness",
        "ids_start_again",
        "no_interval",
        "plain_text",
        "recorded",
        "rows_gathered",
        "sampling_not_given",
        "small_sample",
        "thin_labels",
        "uneven_attempts",
    }


def test_a_stored_note_whose_code_is_gone_is_a_warning():
    assert Note("number_in_prose", "").is_warning
