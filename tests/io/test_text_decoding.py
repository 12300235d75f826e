"""Decoding of UTF-8, UTF-16 and Windows-1252."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pyela._io.text_decoding import decode_text

TEMPLATES = ["{},a\n1,2\n", "x;y\n{};1\n", "k,t\n" + "{0},1.5\n" * 40, "a,1\n" * 4000 + "{},2\n"]


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        ("utf-8", ""),
        ("utf-8", "\ufeff"),
        ("cp1252", ""),
        ("utf-16-le", "\ufeff"),
        ("utf-16-be", "\ufeff"),
    ],
)
def test_decode_text_returns_text_and_encoding(encoding, mark):
    for template in TEMPLATES:
        for word in ["coupé", "µs", "°C", "Größe", "€", "±", "m²", "½", "×", "“x”", "1\u00a0000"]:
            text = template.format(word)
            assert decode_text((mark + text).encode(encoding)) == (text, encoding)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@example("")
@example("# coding: cp1252\né")
@example("+/v8,é")
def test_decode_text_reads_valid_utf8_as_utf8(text):
    assert decode_text(text.encode()) == (text, "utf-8")


def test_decode_text_rejects_other_bytes():
    with pytest.raises(ValueError, match="not text in UTF-8, UTF-16 or Windows-1252"):
        decode_text(b"a,b\n\x81\x8d,1\n")
