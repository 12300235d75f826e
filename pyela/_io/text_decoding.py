"""Decoding of the text files that editors and spreadsheets save."""

import codecs
import math
from typing import NamedTuple

lazy import charset_normalizer


class DecodedText(NamedTuple):
    """A file's ``text``, without a byte-order mark, and its ``encoding``.

    ``encoding`` is "utf-8" (also for ASCII), "cp1252", "utf-16-le" or "utf-16-be". None of these
    codecs writes a byte-order mark, so ``line.encode(encoding)`` can be appended to the file.
    """

    text: str
    encoding: str


def decode_text(content: bytes) -> DecodedText:
    """Decode UTF-8, Windows-1252, or UTF-16 with a byte-order mark.

    Valid UTF-8 is always read as UTF-8. Content that ends within a character is not valid, so the
    caller must remove a partly written last line. Raises ``ValueError`` if no encoding applies.
    """
    # The library scores samples as prose, which misjudges tables with symbols such as "±" or "€".
    # A sample of one byte and no threshold leave the choice to the strict decoders.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
    ).best()
    if match is None:
        raise ValueError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    encoding = codecs.lookup(match.encoding).name
    if encoding == "utf-16":
        encoding += "-le" if content.startswith(codecs.BOM_UTF16_LE) else "-be"
    return DecodedText(str(match), encoding)
