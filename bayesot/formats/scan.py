"""Cut delimited text into columns with array operations, making no object for a whole number.

Nearly all cells of a table of tableaux are a digit or nothing, so this is what makes reading fast.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesot.formats.grid import check_extent
from bayesot.formats.origin import Origin
from bayesot.tableaux import Floats, Ints

_NEWLINE, _QUOTE, _ZERO = b'\n"0'
_DIGITS = 9
# The first byte of an empty cell is a separator or a quote, and so no digit.
_VALUES = np.append(np.arange(10), np.full(246, np.nan))
Bytes = NDArray[np.uint8]


def scan(text: str, delimiter: str, origin: Origin) -> list[NDArray[Any]] | None:
    """Return the columns, or None if a quote does more than enclose a plain cell.

    A column of whole numbers is an array of floats, with NaN for blanks. Any other holds text.
    """
    # With a line feed at each end, every cell lies between two separators.
    data = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    separators = data == _NEWLINE
    separators |= data == ord(delimiter)
    before = np.flatnonzero(separators)
    ends = before[1:]
    last = np.flatnonzero(data.take(ends) == _NEWLINE)
    lengths = np.diff(last, prepend=-1)
    width, first = int(lengths.max()), last - lengths + 1
    check_extent(origin, len(last), width)
    quotes = text.count('"') if '"' in text else 0
    columns = []
    for j in range(width):
        if len(ends) == width * len(last):
            start, stop = before[j:-1:width] + 1, ends[j::width]
        else:
            # A row that is too short gets an empty cell at its end.
            cell = np.minimum(first + j, last)
            stop = ends[cell]
            start = np.where(lengths > j, before[cell] + 1, stop)
        if quotes:
            quoted = (data[start] == _QUOTE) & (data[stop - 1] == _QUOTE) & (stop - start > 1)
            start, stop = start + quoted, stop - quoted
            quotes -= 2 * int(quoted.sum())
        numbers = _whole_numbers(data, start, stop - start)
        columns.append(_texts(data, start, stop) if numbers is None else numbers)
    return None if quotes else columns


def _whole_numbers(data: Bytes, start: Ints, size: Ints) -> Floats | None:
    longest = size.max()
    if longest > _DIGITS:
        return None
    digits = data.take(start) - np.uint8(_ZERO)
    blank = size == 0
    # With a leading zero, a cell may be a label such as 01, which a number would lose.
    if ((digits > 9) & ~blank).any() or (longest > 1 and ((digits == 0) & (size > 1)).any()):
        return None
    values = _VALUES.take(digits)
    for place in range(1, longest):
        rows = np.flatnonzero(size > place)
        digits = data[start[rows] + place] - np.uint8(_ZERO)
        if (digits > 9).any():
            return None
        values[rows] = 10 * values[rows] + digits
    return values


def _texts(data: Bytes, start: Ints, stop: Ints) -> NDArray[Any]:
    """Copy the cells end to end, each with a line feed, and let one split make the strings."""
    size = stop - start
    given = np.flatnonzero(size)
    start, size = start.take(given), size.take(given) + 1
    ends = np.cumsum(size)
    if size.sum() > len(data) // 16:
        # A mask passes over the whole file, but is quicker for a column that fills much of it.
        runs, inside = np.empty(2 * len(start), np.int64), np.zeros(2 * len(start), bool)
        runs[0], runs[2::2] = start[0], np.diff(start) - size[:-1]
        runs[1::2], inside[1::2] = size, True
        mask = np.repeat(inside, runs)
        joined = data[: len(mask)][mask]
    else:
        joined = data.take(np.repeat(start - ends + size, size) + np.arange(size.sum()))
    joined[ends - 1] = _NEWLINE
    strings = np.fromiter(joined.tobytes().decode().split("\n"), object, len(given))
    if len(given) == len(stop):
        return strings
    column = np.full(len(stop), "", object)
    column[given] = strings
    return column
