"""Text is the same whatever its encoding, and wherever its blocks end."""

import io

import pytest

from evalstats import InputError
from evalstats.base import decoding

TEXT = "gold,pred\n" + "a,b\n" * 5 + "café,“thé”\nc,d\n€,É\n"


@pytest.fixture(params=[1, 7, 1000], autouse=True)
def block_size(request, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_CHARACTERS", request.param)


def decoded(data, whole_lines=True):
    notes = []
    blocks = decoding.text_blocks(io.BufferedReader(io.BytesIO(data)), "a", notes.append, whole_lines)
    return b"".join(block.data for block in blocks).decode(), notes


@pytest.mark.parametrize("whole_lines", [True, False])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_is_read_without_a_note(encoding, whole_lines):
    assert decoded(TEXT.replace("\n", "\r\n").encode(encoding), whole_lines) == (TEXT, [])


@pytest.mark.parametrize("whole_lines", [True, False])
def test_windows_text_gets_one_note_with_its_first_line(whole_lines):
    note = "a is not UTF-8 (line 7), so it was read as Windows-1252."
    assert decoded(TEXT.encode("cp1252"), whole_lines) == (TEXT, [note])


def test_files_that_were_joined_lose_their_byte_order_marks():
    assert decoded(TEXT.encode("utf-8-sig") * 3) == (TEXT * 3, [])


def test_the_text_does_not_choose_its_own_encoding():
    text = '<?xml version="1.0" encoding="koi8-r"?>\né\n'
    assert decoded(text.encode("cp1252"))[0] == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT.encode() + TEXT.encode("cp1252"), "line 16: the file mixes"),
        (TEXT.encode("cp1252") + TEXT.encode(), "line 7: the file mixes"),
        (TEXT.encode()[:-2], "line 9: the file mixes"),
        (b"a\nb\x81\n", "line 2: the text is in no known encoding"),
        (TEXT.encode("utf-16")[:-1], "UTF-16 text is damaged"),
    ],
    ids=range(5),
)
def test_text_that_could_be_misread_is_refused(caplog, data, message):
    with pytest.raises(InputError, match=message):
        decoded(data)
    assert not caplog.records
