"""Keep the rows of a table that are candidates, and find the hands that point at winners."""

import re

import numpy as np

from bayesot.formats import cells, words
from bayesot.formats.grid import Grid
from bayesot.formats.grouping import Mask
from bayesot.formats.layout import Layout, named
from bayesot.prose import listed
from bayesot.tableaux import Floats, Ints

_END = re.compile(r"\0\[end of tableaux\]", re.IGNORECASE)
_RULE = re.compile(r"[-=_—─]{3,}")
_SUMMARY = re.compile(r"\0(?:grand |sub)?(total|sum|weight)s?:?\0", re.IGNORECASE)
_DITTOS = ('"', "”", "〃")
# How rules and comments begin. A bare # may be a word boundary.
_COMMENTS = ("# ", "// ", "% ")
_OPENINGS = ("---", "===", "___", "———", "───", *_COMMENTS)


def candidate_rows(grid: Grid, layout: Layout) -> Grid:
    """Drop blank rows, rules, comments, totals, repeated headers, and OT-Help's settings."""
    inputs, outputs = grid.labels(layout.input), grid.labels(layout.output)
    joined = grid.joined(layout.input)
    if "]" in joined and _END.search(joined):
        end = next(i for i, label in enumerate(inputs) if _END.match(f"\0{label}"))
        grid.origin.note("OT-Help's settings after [end of tableaux] were not used.")
        return candidate_rows(grid.take(slice(end)), layout)
    if not grid.verbatim and any(ditto in joined for ditto in _DITTOS):
        inputs = np.where([label in _DITTOS for label in inputs], "", inputs)
        grid.put(layout.input, inputs)
    foot = len(grid)
    suspect = ~grid.filled(layout.output)
    candidates = np.flatnonzero(~suspect)
    if not grid.verbatim:
        if (name := grid.names[layout.output]) and name in grid.joined(layout.output):
            suspect |= outputs == name
        foot = _foot(grid, layout)
        suspect[max(foot - 1, 0) :] = True
        if any(opening[0] in joined and opening in joined for opening in _OPENINGS):
            suspect |= np.array([label.startswith(_OPENINGS) for label in inputs])
    # In one style every input has a row to itself, above its candidates.
    headings = not any(inputs[i] and outputs[i] for i in range(len(grid)))
    keep, moved = np.ones(len(grid), bool), {}
    keep[_summaries(grid, layout, foot)] = False
    asides = grid.lines[~keep].tolist()
    header = None
    for i in np.flatnonzero(suspect & keep).tolist():
        row = grid.row(i)
        rest = [cell for j, cell in enumerate(row) if cell and j != layout.input]
        given, output = row[layout.input], row[layout.output]
        if not given and not rest:
            keep[i] = False
        elif not output and not rest and headings:
            keep[i] = False
            below = next((k for k in range(i + 1, len(grid)) if outputs[k] or inputs[k]), i)
            moved[below] = inputs[below] or given
        elif row == grid.names or (not given and not output and header == i - 1):
            keep[i], header = False, i
        elif (i >= foot and not headings) or _is_aside(grid, layout, i, row, candidates):
            keep[i] = False
            asides.append(grid.lines.item(i))
        elif not output:
            raise grid.error(
                "This row has no candidate. Name it (∅ serves for a null output), or delete the "
                "row. If it is a second header, list the same constraints in the same order.",
                i,
                layout.output,
            )
    if asides:
        grid.origin.note(f"These {grid.origin.unit}s hold no candidate: {listed(sorted(asides))}.")
    if keep.all():
        return grid
    inputs = inputs.copy()
    inputs[list(moved)] = list(moved.values())
    grid.put(layout.input, inputs)
    return grid.take(keep)


def _others(row: list[str], layout: Layout) -> list[str]:
    return [cell for j, cell in enumerate(row) if cell and j not in (layout.input, layout.output)]


def _foot(grid: Grid, layout: Layout) -> int:
    """Return where the closing remarks begin: rows without numbers, whose "input" is new."""
    for i in reversed(range(len(grid))):
        row = grid.row(i)
        given, others = row[layout.input], _others(row, layout)
        numbers = any(map(cells.is_number, others)) or any(map(cells.HAND.match, row))
        if any(row) and (numbers or not given or (grid.labels(layout.input) == given).sum() > 1):
            return i + 1
        if len(grid) - i > 100:
            break
    return len(grid)


def _is_aside(grid: Grid, layout: Layout, i: int, row: list[str], candidates: Ints) -> bool:
    """Tell whether row `i` is no candidate. `candidates` lists the rows that name one."""
    given, output = row[layout.input], row[layout.output]
    others = _others(row, layout)
    wordy = not any(map(cells.is_number, others))
    if all(_RULE.fullmatch(cell) for cell in row if cell) and (others or not output):
        return True
    # Punctuation may carry a comment into the next cell, but nobody writes one with tabs.
    prose = wordy and (not output or grid.delimiter in (",", ";"))
    if prose and given.startswith(_COMMENTS) and not given.endswith("#"):
        return True
    if not output:
        if words.key(next(filter(None, row))) in words.SUMMARY:
            return True
        # A remark cannot stand inside a tableau: there it would be an input without a candidate.
        below = grid.labels(layout.input)[candidates[np.searchsorted(candidates, i) :][:1]]
        return wordy and (not below.size or (not others and below[0] != ""))
    return False


def _summaries(grid: Grid, layout: Layout, foot: int) -> list[int]:
    """Return the rows that have "total" or "weights" for a candidate, and are none."""
    if grid.verbatim or not _SUMMARY.search(grid.joined(layout.output)):
        return []
    count = next(iter(named(grid, words.COUNT)), layout.output + 1)
    if count == len(grid.columns):
        return []
    columns = [count, *(j for j in range(layout.output + 1, len(grid.columns)) if j != count)]
    values = np.column_stack([_numbers(grid, j) for j in columns])
    # For this tableau and for all so far: each column's sum, and its sum weighted by the counts.
    sums = np.zeros((2, 2, len(columns)))
    found, given, rows = [], "", 0
    labels = zip(grid.labels(layout.input), grid.labels(layout.output), values, strict=True)
    for i, (stated, output, row) in enumerate(labels):
        if stated and stated != given:
            given, rows, sums[0] = stated, 0, 0
        word = _SUMMARY.match(f"\0{output}\0")
        if word and word[1].lower() not in given.lower():
            if word[1].lower() == "weight":
                summary = not stated and np.isnan(row[0])
            else:
                summary = rows > 1 and _adds_up(row, sums[0])
                # A closing total may have other figures beside it, such as a log-likelihood.
                closing = i == foot - 1 and not stated and word[1].lower() == "total"
                used = slice(1 if closing else None)
                summary = summary or (i > 2 and _adds_up(row[used], sums[1, :, used]))
            if summary:
                found.append(i)
                continue
        if output:
            row = np.where(np.isfinite(row), row, 0)
            rows, sums = rows + 1, sums + np.array([row, row[0] * row])
    return found


def _numbers(grid: Grid, j: int) -> Floats:
    """Return a column's numbers, with NaN for blanks and words."""
    if grid.columns[j].dtype != object:
        return grid.columns[j]
    value = {cell: np.fmin(*reading) for cell, reading in grid.readings(j).items()}
    return np.where(grid.filled(j), [value[cell] for cell in grid.columns[j].tolist()], np.nan)


def _adds_up(row: Floats, sums: Floats) -> bool:
    """Tell whether a row's count is the sum of the counts, and most of its other numbers sums."""
    agrees = np.isclose(sums, row, 0.02 if (sums[0, 0] % 1) else 1e-9)  # Rates are rounded.
    others = agrees.any(axis=0)[1:][~np.isnan(row[1:])]
    return bool(row[0] > 0 and agrees[0, 0] and 4 * others.sum() >= 3 * len(others))


def take_hands(grid: Grid, layout: Layout) -> Mask | None:
    """Remove pointing hands from the labels, and return the rows that had one."""
    marked = np.zeros(len(grid), bool)
    for j in (layout.hand, layout.input, layout.output):
        if j is None or not any(map(grid.joined(j).__contains__, cells.HANDS)):
            continue
        labels = grid.labels(j).copy()
        for i, label in enumerate(labels):
            hand = cells.HAND.match(label)
            # A hand in the column of inputs stands alone; one by a candidate does not.
            alone = hand is not None and hand.end() == len(label)
            if hand and (j == layout.hand or alone == (j == layout.input)):
                marked[i], labels[i] = True, label[hand.end() :]
        grid.put(j, labels)
    return marked if marked.any() else None
