"""Bytes into text."""

from io import IncrementalNewlineDecoder

from charset_normalizer import from_bytes

from bayesot.formats.origin import Origin

# Tableaux hold too little prose for guesses by language, which take IPA for Korean and "pää" for
# Chinese. So of the encodings that can decode the file, the strictest wins.
_STRICTNESS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "latin_1": 2}
_STRICTNESS |= {"utf_16_le": 3, "utf_16_be": 3}
_REMEDY = "with encoding=NAME (on the command line, --encoding NAME)"


def decode(raw: bytes, origin: Origin, encoding: str | None = None) -> str:
    """Return a file's text, with every line ending in a line feed."""
    try:
        text = _detect(raw, origin) if encoding is None else raw.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise origin.error(f"Cannot decode the file: {error}. Name another {_REMEDY}.") from None
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    if not text or text.isspace():
        raise origin.error("The file is empty. Save the data in it, or name another file.")
    if "\0" in text:
        raise origin.error(
            "This is not text: it holds a NUL byte. Save the table as text or as a workbook, "
            f"or name its encoding {_REMEDY}.",
            text.count("\n", 0, text.index("\0")) + 1,
        )
    return text


def _detect(raw: bytes, origin: Origin) -> str:
    matches = from_bytes(
        raw,
        cp_isolation=list(_STRICTNESS),
        steps=1,
        chunk_size=32,
        threshold=2,
        preemptive_behaviour=False,
    )
    best = min(matches, key=lambda match: _STRICTNESS[match.encoding], default=None)
    if best is None:
        raise UnicodeError("it is neither text in a usual encoding nor a workbook")
    if best.encoding in ("cp1252", "latin_1"):
        origin.note(
            f"The file has an 8-bit encoding, and was read as Western ({best.encoding}). If "
            f"accented letters look wrong, name another, such as cp1250 or mac_roman, {_REMEDY}."
        )
    return str(best)
