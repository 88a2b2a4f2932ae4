"""What one cell means: a label, a number, violation marks or a pointing hand."""

import math
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.object_]

PADDING = " \t\n\r\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
# U+F046 is Word's Wingdings hand, as it arrives when pasted.
HANDS = "☞☛👉\uf046→⇒➔➜>"
LETTER = re.compile(r"\(?[a-z][.)]")  # Before a candidate, as in "a."
HAND = re.compile(rf"(?:[a-z]\.\s*)?(?:[{HANDS}]\ufe0f?|->|=>)\s*")

# An apostrophe before these keeps a spreadsheet from running a label, and us from seeing a winner.
# Before anything else it is part of the label: a stress mark or a glottal stop.
_ACTIVE = re.compile(rf"'*(?:[-=+@\s＝＋－＠]|{HAND.pattern})")
_WORD = re.compile(r"(?!inf)[a-z(/\[]", re.IGNORECASE)
_STARS = re.compile(r"[*∗✱＊!\s]+")
_SIGNS = str.maketrans("−–‐－’\xa0\u202f\u2009", "----'   ")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?P<gap>[ '{thousands}])\d{{3}}(?:(?P=gap)\d{{3}})*)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{digits}|inf|infinity)", re.IGNORECASE)


_POINT, _COMMA = _number_pattern(".", ","), _number_pattern(",", ".")
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", " ',"), str.maketrans(",", ".", " '.")


class Reading(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. NaN where neither."""

    point: float
    comma: float


_NO_NUMBER = Reading(math.nan, math.nan)


def text(cell: Any) -> str:
    """Return a cell as a spreadsheet shows it, so that the label 1 does not become 1.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell)


def numeral(value: float) -> str:
    """Write a number exactly, and so that no reader takes its decimals for thousands."""
    written = repr(float(value)).removesuffix(".0")
    return f"{written}0" if written[-4:-3] == "." and abs(value) >= 1 else written


def filled(cell: Any) -> bool:
    """Tell whether a cell holds more than padding."""
    return bool(text(cell).strip(PADDING))


def labels(column: NDArray[Any], verbatim: bool = False) -> tuple[Labels, str]:
    """Return a column as text, and all that text with NUL around each label, for quick searches.

    Padding is removed, and labels that differ only in Unicode form get one spelling.
    """
    given = column.tolist()
    try:
        joined = _join(given)
    except TypeError:
        return labels(np.fromiter(map(text, given), object, len(given)), verbatim)
    padded = any(
        pad in joined and re.search(f"{pad}(?:\0|(?<=\0{pad}))", joined) for pad in PADDING
    )
    composed = verbatim or unicodedata.is_normalized("NFC", joined)
    if not padded and composed:
        return column, joined
    if verbatim:
        given = [label if label.strip(PADDING) else "" for label in given]
    else:
        given = [label.strip(PADDING) for label in given]
    given = given if composed else respell(given, {})
    return np.fromiter(given, object, len(given)), _join(given)


def _join(given: list[str]) -> str:
    return "\0" + "\0".join(given) + "\0"


def respell(names: Any, spellings: dict[str, str]) -> list[str]:
    """Give each name the spelling that its Unicode equivalents had when first seen."""
    return [spellings.setdefault(unicodedata.normalize("NFC", name), name) for name in names]


def escape(label: str) -> str:
    """Keep a label from being taken for a formula or for a winner's mark."""
    return f"'{label}" if _ACTIVE.match(label) else label


def unescape(label: str) -> str:
    """Undo `escape`."""
    return label[1:] if label[:1] == "'" and _ACTIVE.match(label) else label


def is_stars(cell: Any) -> bool:
    """Tell whether a cell holds violation marks."""
    return isinstance(cell, str) and bool(_STARS.fullmatch(cell) and cell.strip(PADDING + "!"))


def is_number(cell: Any) -> bool:
    """Tell whether a cell holds a number or violation marks."""
    point, comma = reading(cell)
    return not (math.isnan(point) and math.isnan(comma)) and filled(cell)


def reading(cell: Any) -> Reading:
    """Return the numbers that a cell could stand for. A blank is zero."""
    if isinstance(cell, (int, float, np.number, np.bool_)):
        value = 0.0 if cell != cell else float(cell)
        return Reading(value, value)
    written = str(cell).strip(PADDING)
    if _WORD.match(written):
        return _NO_NUMBER
    if not written or is_stars(written):
        stars = float(len(re.sub(r"[!\s]", "", written)))
        return Reading(stars, stars)
    written = written.translate(_SIGNS).removesuffix("!").rstrip()
    if written.endswith("%"):
        written = f"{written[:-1].rstrip()}e-2"
    return Reading(
        float(written.translate(_FROM_POINT)) if _POINT.fullmatch(written) else math.nan,
        float(written.translate(_FROM_COMMA)) if _COMMA.fullmatch(written) else math.nan,
    )
