"""Tableaux as papers print them, with the input in the corner above its candidates."""

import re
from dataclasses import replace

import numpy as np

from bayesot.formats import cells, words
from bayesot.formats.grid import Grid
from bayesot.formats.layout import named

CORNER = re.compile(r"(?:input:?\s*)?(/.+/)", re.IGNORECASE)
_LETTER = re.compile(rf"{cells.LETTER.pattern}\s+")


def unfold(grid: Grid) -> Grid:
    """Give the inputs a column of their own. Other tables are unchanged."""
    j = next((j for j, name in enumerate(grid.names) if name), None)
    if j is None or grid.verbatim or not (corner := CORNER.fullmatch(grid.names[j])):
        return grid
    labels, keep = grid.labels(j).copy(), np.ones(len(grid), bool)
    inputs, given = np.full(len(grid), "", object), corner[1]
    pointed = any(hand in grid.joined(k) for k in range(j + 1) for hand in cells.HANDS)
    for i, label in enumerate(labels):
        row = grid.row(i)
        if (corner := CORNER.fullmatch(label)) and any(map(_is_name, row[j + 1 :])):
            if row[j + 1 :] != grid.names[j + 1 :]:
                raise grid.error("Give every tableau the same constraints, in the same order.", i)
            keep[i], given = False, corner[1]
        elif label and not any(row[:j] + row[j + 1 :]) and _is_remark(label, pointed):
            inputs[i], labels[i] = label, ""  # As a remark stands in any other table.
        elif label:
            inputs[i], given = given, ""
            labels[i] = label[letter.end() :] if (letter := _LETTER.match(label)) else label
    names, columns = ["input", "output"], [inputs, labels]
    if not named(grid, words.COUNT + words.SHORT_COUNT[:2]):
        # Without this, the first constraint would stand where a file has its counts.
        names, columns = [*names, "count"], [*columns, np.full(len(grid), np.nan)]
    return replace(
        grid,
        names=grid.names[:j] + names + grid.names[j + 1 :],
        columns=grid.columns[:j] + columns + grid.columns[j + 1 :],
    ).take(keep)


def _is_name(cell: str) -> bool:
    return bool(cell) and not cells.is_number(cell)


def _is_remark(label: str, pointed: bool) -> bool:
    """Judge a row without marks. As a candidate it would win, and so have any hand."""
    listed = cells.HAND.match(label) or _LETTER.match(label)
    return not listed and (pointed or label.count(" ") > 2)
