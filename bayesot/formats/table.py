"""Tables with a row for each candidate: OTSoft, OT-Help, maxent.ot, hgR and OTWorkplace."""

import unicodedata
from typing import Any

import numpy as np

from bayesot.errors import DataError
from bayesot.formats import cells, prickett, textbook, words
from bayesot.formats.grid import Grid
from bayesot.formats.grouping import Mask, encode, fill_down, find_tableaux, pair
from bayesot.formats.layout import (
    Layout,
    find_constraints,
    find_hand,
    find_labels,
    find_numbers,
    named,
    note_calculations,
)
from bayesot.formats.numbers import Numbers, blank_out_na
from bayesot.formats.rows import candidate_rows, take_hands
from bayesot.tableaux import Floats, Ints, Tableaux

_EMPTY = "There are no candidates below the header. Add a row for each."


def read_table(grid: Grid, layout: Layout | None = None) -> Tableaux:
    """Read named columns. What `layout` leaves open is found from the names and the contents."""
    if all(map(grid.is_blank, range(len(grid.columns)))):
        raise grid.error(_EMPTY)
    grid = textbook.unfold(grid)
    layout = layout or find_labels(grid)
    grid = candidate_rows(prickett.flatten(grid, layout), layout)
    if not len(grid):
        raise grid.error(_EMPTY)
    grid.origin.check_size(len(grid), 1)
    layout.hand = find_hand(grid, layout)
    exact = grid.verbatim and (layout.count is not None or named(grid, words.TOKENS))
    marked = None if exact else take_hands(grid, layout)
    find_numbers(grid, layout, marked)

    stated = grid.filled(layout.input)
    if not stated[0]:
        raise grid.error("The first candidate has no input. Write one beside it.", 0, layout.input)
    inputs, above = grid.labels(layout.input)[stated], np.cumsum(stated) - 1
    if stated.all() or layout.tableau is not None:
        keys = encode(inputs)[above]
    else:  # Only neighbouring rows can compete.
        keys = np.cumsum(np.append(False, inputs[1:] != inputs[:-1]))[above]
    if layout.tableau is not None:
        keys = pair(keys, encode(_filled(grid, layout.tableau)))
    overt = forms = grid.labels(layout.output)
    if layout.parse is not None:
        forms = overt + "\n" + grid.labels(layout.parse)
    find_constraints(grid, layout, keys, forms)
    for labels in layout.groups.values():
        keys = pair(keys, encode(labels))

    names = _constraint_names(grid, layout)
    numeric = [j for j in (layout.count, layout.frequency) if j is not None]
    blank_out_na(grid, layout.constraints, numeric)
    numbers = Numbers(grid, [*numeric, *layout.constraints])
    counts = _counts(grid, layout, numbers)
    violations = np.empty((len(grid), len(names)), order="F")
    for k, j in enumerate(layout.constraints):
        violations[:, k] = numbers.read(j, "violation")

    if _ends_in_harmony(grid, names, violations):
        note_calculations(grid, layout.constraints[-1:])
        names, violations = names[:-1], violations[:, :-1]
    first = find_tableaux(grid, keys, forms, violations, stated, layout.tableau is not None)
    if stated.all() and layout.tableau is None:
        _warn_of_strays(grid, inputs, first)
    if marked is not None:
        counts = _count_hands(grid, counts, marked, first)
    if layout.parse is not None:
        counts = _count_forms(grid, counts, pair(first, encode(overt)), layout.count)
    if layout.frequency is not None:
        counts = counts * _frequencies(grid, layout.frequency, numbers, first)
    order = np.argsort(first, kind="stable") if (np.diff(first) < 0).any() else slice(None)
    heads = np.flatnonzero(first == np.arange(len(first)))
    sizes = np.bincount(first)[heads]
    parses = (
        None
        if layout.parse is None
        else _plain(grid, layout.parse, grid.labels(layout.parse)[order])
    )
    return grid.origin.tableaux(
        grid.lines[order],
        violations[order],
        constraints=names,
        inputs=_plain(grid, layout.input, inputs[above[heads]]),
        offsets=np.append(0, np.cumsum(sizes)),
        candidates=_plain(grid, layout.output, overt[order]),
        counts=counts[order],
        parses=parses,
        groups={
            grid.names[j]: _plain(grid, j, labels[heads]) for j, labels in layout.groups.items()
        },
    )


def label_columns(data: Tableaux) -> dict[str, list[str]]:
    """Return the columns that precede the counts in a table of these data, by header."""
    labels: dict[str, Any] = {}
    # Numbers leave no doubt which rows compete.
    pairs = set(zip(data.tableau.tolist(), data.parses or data.candidates, strict=True))
    if len(set(data.inputs)) < data.n_tableaux or len(pairs) < data.n_candidates:
        labels["tableau"] = np.arange(1, data.n_tableaux + 1).astype(str)
    if clash := data.groups.keys() & {"tableau", "input", "output", "hidden", "count"}:
        raise DataError(f"A table needs the name {min(clash)!r} for itself. Rename that group.")
    labels |= {**data.groups, "input": data.inputs}
    columns = {name: np.array(v, object)[data.tableau].tolist() for name, v in labels.items()}
    columns["output"] = list(data.candidates)
    if data.parses is not None:
        columns["hidden"] = list(data.parses)
    return columns


def _filled(grid: Grid, j: int) -> cells.Labels:
    return fill_down(grid.labels(j), grid.filled(j))


def _plain(grid: Grid, j: int, labels: cells.Labels) -> list[str]:
    given = labels.tolist()
    escaped = not grid.verbatim and "'" in grid.joined(j)
    return [cells.unescape(label) for label in given] if escaped else given


def _constraint_names(grid: Grid, layout: Layout) -> list[str]:
    if not layout.constraints:
        raise grid.error("There are no constraints. Add a named column of violations for each.")
    grid.origin.check_size(len(grid), len(layout.constraints))
    columns = [*layout.groups, *layout.constraints]
    seen: dict[str, int] = {}
    for j, name in zip(columns, cells.respell((grid.names[j] for j in columns), {}), strict=True):
        if seen.setdefault(name, j) != j:
            raise grid.error(
                f"In the header, columns {seen[name] + 1} and {j + 1} are both named {name!r}. "
                "Rename one of them."
            )
    return [grid.names[j] for j in layout.constraints]


def _ends_in_harmony(grid: Grid, names: list[str], violations: Floats) -> bool:
    """Tell whether a last column called harmony is a weighted sum of the others, as rounded."""
    last, others = violations[:, -1], violations[:, :-1]
    if words.key(names[-1]) not in words.HARMONY or names[-1] in grid.constraints:
        return False
    if not others.size or not np.isfinite(violations).all():
        return False
    weights, _, rank, _ = np.linalg.lstsq(others, last)
    # A few rows of small whole numbers are such a sum by chance.
    telling = (last % 1).any() or (last < 0).any() or len(np.unique(others, axis=0)) > rank + 1
    return bool(telling and abs(weights).sum() > 1.01 and abs(others @ weights - last).max() < 0.06)


def _counts(grid: Grid, layout: Layout, numbers: Numbers) -> Floats:
    if layout.count is None:
        return np.zeros(len(grid))
    counts, key = numbers.read(layout.count, "count"), words.key(grid.names[layout.count])
    if key == "rank":
        grid.origin.note("Each candidate of rank 1 was counted as one token.")
        return (counts == 1) * 1.0
    signed = any("%" in str(cell) for cell in grid.readings(layout.count))
    if (key in words.PERCENT or "%" in key) and not signed and counts.max() > 1:
        grid.origin.note("Percentages were read as proportions, not as tokens.")
        return counts / 100
    return counts


def _warn_of_strays(grid: Grid, inputs: cells.Labels, first: Ints) -> None:
    """Point out a row that a slip in its input has cut off. Inputs may differ by case alone."""

    def loosely(i: int) -> str:
        return unicodedata.normalize("NFKC", inputs[i].casefold()).rstrip(".,")

    alone = np.flatnonzero(np.bincount(first)[first] == 1).tolist()
    for i in alone if len(alone) <= len(first) / 2 else ():
        for k in {max(i - 1, 0), min(i + 1, len(first) - 1)}:
            if inputs[k] != inputs[i] and loosely(k) == loosely(i) != "":
                grid.origin.note(
                    f"The input {inputs[i]!r} at {grid.origin.unit} {grid.lines[i]} has only one "
                    f"candidate. If it is meant to be {inputs[k]!r}, spell it so.",
                    warn=not grid.verbatim,
                )
                return


def _count_hands(grid: Grid, counts: Floats, marked: Mask, first: Ints) -> Floats:
    """Let a hand stand for one token, in tableaux that have no counts."""
    counted = np.bincount(first, counts != 0)[first] > 0
    if (marked & ~counted).any():
        grid.origin.note("A candidate with a pointing hand and no count was counted as one token.")
    if (clash := marked & counted & (counts == 0)).any():
        raise grid.error(
            "The hand points at a candidate with no tokens, while a rival has some. "
            "Correct the counts, or remove the hand.",
            int(clash.argmax()),
        )
    return np.where(counted, counts, marked)


def _count_forms(grid: Grid, counts: Floats, forms: Ints, column: int | None) -> Floats:
    """Keep a form's count on its first parse only, though hgR repeats it on each."""
    values = _shared(grid, counts, forms, column, "parses of one overt form")
    return np.where(
        np.isin(np.arange(len(forms)), np.unique(forms, return_index=True)[1]), values, 0
    )


def _frequencies(grid: Grid, column: int, numbers: Numbers, first: Ints) -> Floats:
    grid.origin.note(f"Each tableau's probabilities were multiplied by {grid.names[column]!r}.")
    return _shared(grid, numbers.read(column, "count"), first, column, "rows of one tableau")


def _shared(grid: Grid, values: Floats, sets: Ints, column: int | None, what: str) -> Floats:
    """Return for each row the one value, zeros aside, that the rows of its set have."""
    given = np.flatnonzero(values)
    shared = np.zeros(sets.max() + 1)
    found, at = np.unique(sets[given], return_index=True)
    shared[found] = values[given[at]]
    if (clash := given[values[given] != shared[sets[given]]]).size:
        i = int(clash[0])
        raise grid.error(
            f"The {what} have different values, {shared[sets[i]]:g} and {values[i]:g}. "
            "Give the same value on each row, or on the first alone.",
            i,
            column,
        )
    return shared[sets]
