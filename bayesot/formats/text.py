"""Bytes into text."""

from io import IncrementalNewlineDecoder

from bs4.dammit import UnicodeDammit

from bayesot.formats.origin import Origin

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
    # Tableaux hold too little prose for guesses by language, which take IPA for Korean and "pää"
    # for Chinese. This goes by the byte-order mark, and then by the first encoding that fits.
    found = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252", "latin-1"])
    if not str(found.original_encoding or "utf").startswith("utf"):
        origin.note(
            f"The file has an 8-bit encoding, and was read as Western ({found.original_encoding}). "
            f"If accented letters look wrong, name another, such as cp1250 or mac_roman, {_REMEDY}."
        )
    return found.unicode_markup or ""
