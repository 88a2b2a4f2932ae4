"""Keep the rows of a table that are candidates, and find the hands that point at winners."""

import re

import numpy as np

from bayesot.formats import cells, words
from bayesot.formats.grid import Grid
from bayesot.formats.grouping import Mask
from bayesot.formats.layout import Layout
from bayesot.formats.origin import listed

_END = re.compile(r"\n\[end of tableaux\]", re.IGNORECASE)
_RULE = re.compile(r"[-=_—─]{3,}")
_ASIDE = re.compile(r"\n(?:[-=_—─]{3}|(?:#|//|%) )")
_HAND = re.compile(rf"[{cells.HANDS}]")


def candidate_rows(grid: Grid, layout: Layout) -> Grid:
    """Drop blank rows, rules, comments, totals, repeated headers, and OT-Help's settings."""
    inputs, outputs = grid.labels(layout.input), grid.labels(layout.output)
    joined = "\n" + "\n".join(inputs.tolist())
    if _END.search(joined):
        end = next(i for i, label in enumerate(inputs) if _END.match(f"\n{label}"))
        grid.origin.note("OT-Help's settings after [end of tableaux] were not used.")
        return candidate_rows(grid.take(slice(end)), layout)
    suspect = outputs == ""
    if not grid.verbatim:
        suspect |= outputs == grid.names[layout.output]
        suspect[-1:] = True
        if _ASIDE.search(joined):
            suspect |= np.array([bool(_ASIDE.match(f"\n{label}")) for label in inputs])
    # In one style every input has a row to itself, above its candidates.
    headings = not ((inputs != "") & ~suspect).any() and (inputs[-1:] == "").all()
    keep, asides, inputs = np.ones(len(grid), bool), [], inputs.copy()
    header = None
    for i in np.flatnonzero(suspect).tolist():
        row = grid.row(i)
        rest = [cell for j, cell in enumerate(row) if cell and j != layout.input]
        given, output = row[layout.input], row[layout.output]
        if not given and not rest:
            keep[i] = False
        elif not output and not rest and headings:
            keep[i] = False
            below = next((k for k in range(i + 1, len(grid)) if outputs[k] or inputs[k]), i)
            inputs[below] = inputs[below] or given
        elif row == grid.names or (not given and not output and header == i - 1):
            keep[i], header = False, i
        elif _is_aside(grid, layout, i, row):
            keep[i] = False
            asides.append(int(grid.lines[i]))
        elif not output:
            raise grid.error(
                "This row has no candidate. Name it (∅ serves for a null output), or delete the "
                "row. If it is a second header, list the same constraints in the same order.",
                i,
                layout.output,
            )
    if asides:
        grid.origin.note(f"These {grid.origin.unit}s hold no candidate: {listed(asides)}.")
    if keep.all():
        return grid
    grid.columns[layout.input] = inputs
    return grid.take(keep)


def _is_aside(grid: Grid, layout: Layout, i: int, row: list[str]) -> bool:
    given, output = row[layout.input], row[layout.output]
    others = [cell for j, cell in enumerate(row) if cell and j not in (layout.input, layout.output)]
    wordy = not any(map(cells.is_number, others))
    if all(_RULE.fullmatch(cell) for cell in row if cell) and (others or not output):
        return True
    if wordy and _ASIDE.match(f"\n{given}") and not given.endswith("#"):
        return True
    if not output:
        if words.key(next(filter(None, row))) in words.SUMMARY:
            return True
        # A remark cannot stand inside a tableau: there it would be an input without a candidate.
        inputs, outputs = grid.labels(layout.input), grid.labels(layout.output)
        below = next((k for k in range(i + 1, len(grid)) if outputs[k]), None)
        return wordy and (below is None or (not others and inputs[below] != ""))
    return words.key(output) in words.SUMMARY[:4] and _is_total(grid, layout, i, given)


def _is_total(grid: Grid, layout: Layout, i: int, given: str) -> bool:
    """Tell whether a last row called "total" is the sum of the counts, and no candidate."""
    if given or i < 3 or layout.output + 1 == len(grid.columns):
        return False
    values = [np.fmin(*cells.reading(cell)) for cell in grid.columns[layout.output + 1].tolist()]
    return bool(values[i] > 0 and np.isclose(values[i], np.nansum(values[:i])))


def take_hands(grid: Grid, layout: Layout) -> Mask | None:
    """Remove pointing hands from the labels, and return the rows that had one."""
    marked = np.zeros(len(grid), bool)
    for j in (layout.hand, layout.input, layout.output):
        if j is None or not _HAND.search("".join((labels := grid.labels(j)).tolist())):
            continue
        for i, label in enumerate(labels):
            hand = cells.HAND.match(label)
            # A hand in the column of inputs stands alone; one by a candidate does not.
            alone = hand is not None and hand.end() == len(label)
            if hand and (j == layout.hand or alone == (j == layout.input)):
                marked[i], labels[i] = True, label[hand.end() :]
    return marked if marked.any() else None
