"""Tableaux to and from pandas data frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesot.errors import DataError, ModelError, locate
from bayesot.formats import cells, words
from bayesot.formats.grid import Grid
from bayesot.formats.layout import find_labels, named
from bayesot.formats.numbers import Numbers
from bayesot.formats.origin import Origin
from bayesot.formats.table import label_columns, read_table
from bayesot.prose import listed
from bayesot.tableaux import Tableaux, check_size, factorize


def from_frame(
    frame: pd.DataFrame,
    violations: pd.DataFrame | Tableaux | None = None,
    *,
    input: str | None = None,
    output: str | None = None,
    count: str | None = None,
    groups: str | Sequence[str] | None = None,
    constraints: Sequence[str] | None = None,
) -> Tableaux:
    """Build tableaux from a data frame. Columns are recognised as in a file, unless named here.

    Parameters
    ----------
    frame : DataFrame
        One row for each candidate; or, with `violations`, one row for each trial, whose output is
        the response. Trials with the same input and groups are pooled into one tableau.
    violations : DataFrame or Tableaux, optional
        One row for each candidate, with each input once. Its counts are not used.
    input, output, count : str, optional
        The names of these columns.
    groups : str or sequence of str, optional
        The columns that hold factors, such as the speaker.
    constraints : sequence of str, optional
        The columns of violations. All other columns that have no use are then left out.
    """
    if violations is None:
        return _candidates(
            _grid(frame, "The data frame"), input, output, count, groups, constraints
        )
    if not isinstance(violations, Tableaux):
        grid = _grid(violations, "The table of violations")
        given = [name if name in grid.names else None for name in (input, output)]
        if not named(grid, words.COUNT + words.SHORT_COUNT[:2]):
            # Without this, the first constraint would stand where a file has its counts.
            grid.names.append("count")
            grid.columns.append(np.zeros(len(grid)))
        violations = _candidates(grid, given[0], given[1], None, None, constraints)
    return _trials(_grid(frame, "The table of trials"), violations, input, output, count, groups)


def to_frame(data: Tableaux) -> pd.DataFrame:
    """Return one row for each candidate, as `from_frame` takes it."""
    labels = pd.DataFrame(label_columns(data))
    for name in data.groups:
        labels[name] = labels[name].astype("category")
    labels["count"] = data.counts if data.proportions else data.counts.astype(np.int64)
    marks = pd.DataFrame(data.violations, columns=list(data.constraints), copy=True)
    frame = pd.concat([labels, marks], axis=1)
    # A constraint may be called "Frequency" or "Notes", which would otherwise mean something else.
    frame.attrs["constraints"] = data.constraints
    return frame


def _grid(frame: pd.DataFrame, name: str) -> Grid:
    if not isinstance(frame, pd.DataFrame):
        raise ModelError(f"{name} is a {type(frame).__name__}. Give a pandas DataFrame.")
    rows = frame.index.to_flat_index().to_numpy()
    if levels := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [cells.text(column).strip() for column in frame.columns]
    # This is pandas' name for a blank header.
    names = ["" if name.startswith("Unnamed: ") else name for name in names]
    series = [column for _, column in frame.items()]
    grid = Grid(Origin(name, "row"), list(map(_cells, series)), rows, names, verbatim=True)
    grid.categories = {j for j, column in enumerate(series) if column.dtype == "category"}
    grid.constraints = set(frame.attrs.get("constraints", ())) & set(names)
    return grid


def _cells(column: pd.Series) -> NDArray[Any]:
    if pd.api.types.is_float_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":
        return column.to_numpy()
    return np.where(column.isna(), "", column.astype(object))


def _position(grid: Grid, name: str | None) -> int | None:
    return None if name is None else locate([name], grid.names, "column")[0]


def _candidates(
    grid: Grid,
    input: str | None,
    output: str | None,
    count: str | None,
    groups: str | Sequence[str] | None,
    constraints: Sequence[str] | None,
) -> Tableaux:
    layout = find_labels(grid, _position(grid, input), _position(grid, output))
    layout.count = _position(grid, count)
    if groups is not None:
        grid.categories = set(locate(groups, grid.names, "column"))
    if constraints is not None:
        layout.constraints = locate(constraints, grid.names, "column")
        grid.constraints = {grid.names[j] for j in layout.constraints}
    data = read_table(grid, layout)
    if groups is not None and (missing := [j for j in grid.categories if j not in layout.groups]):
        raise grid.error(
            "A group needs a label for each tableau, and the same one for all its candidates.",
            j=missing[0],
        )
    grid.origin.warn()
    if groups is None:
        return data
    return replace(
        data, groups={grid.names[j]: data.groups[grid.names[j]] for j in sorted(grid.categories)}
    )


def _trials(
    grid: Grid,
    table: Tableaux,
    input: str | None,
    output: str | None,
    count: str | None,
    groups: str | Sequence[str] | None,
) -> Tableaux:
    if not len(grid):
        raise grid.error("There are no trials. Add a row for each.")
    i, o = _position(grid, input), _position(grid, output)
    i = next(iter(named(grid, words.INPUT)), None) if i is None else i
    o = next(iter(named(grid, words.RESPONSE + words.OUTPUT)), None) if o is None else o
    if i is None or o is None:
        raise grid.error(
            f"It is not clear which of {listed(grid.names)} hold the input and the response. "
            "Name them with input= and output=."
        )
    c = _position(grid, count)
    if c is None:
        c = next((j for j in named(grid, ("count", "counts", "n", "tokens")) if j != o), None)
    weights = np.ones(len(grid)) if c is None else Numbers(grid, [c]).read(c, "count")
    others = [j for j, name in enumerate(grid.names) if name and j not in (i, o, c)]
    if groups is None:
        columns = [j for j in others if _is_factor(grid, j)]
    else:
        columns = locate(groups, grid.names, "column")
    # A group that the table has too, such as a condition, selects the violations.
    columns += [j for j in others if grid.names[j] in table.groups and j not in columns]
    factors = {grid.names[j]: grid.labels(j).tolist() for j in columns}
    shared = [name for name in table.groups if name in factors]
    rows = _join(grid, i, o, table, shared, [factors[name] for name in shared])

    tableau = table.tableau[rows]
    if factors:
        settings = factorize(zip(*factors.values(), strict=True))[1]
        _, heads, pooled = np.unique(
            settings * table.n_tableaux + tableau, return_index=True, return_inverse=True
        )
        check_size(int(table.sizes[tableau[heads]].sum()), len(table.constraints))
        data = table.take(tableau[heads])
        rows = data.offsets[pooled] + rows - table.offsets[tableau]
        factors = {name: [labels[k] for k in heads] for name, labels in factors.items()}
    else:
        data = table
    unused = [grid.names[j] for j in others if j not in columns]
    notes = [f"These columns of the trials were not used: {listed(unused)}."] if unused else []
    return replace(
        data,
        counts=np.bincount(rows, weights, data.n_candidates),
        groups={**data.groups, **{name: tuple(labels) for name, labels in factors.items()}},
        notes=(*data.notes, *notes),
    )


def _is_factor(grid: Grid, j: int) -> bool:
    key = words.key(grid.names[j])
    labelled = j in grid.categories or words.GROUP.fullmatch(key) or grid.is_text(j)
    return bool(labelled) and key not in words.NOTES


def _join(
    grid: Grid, i: int, o: int, table: Tableaux, shared: list[str], levels: list[list[str]]
) -> NDArray[np.int64]:
    """Return for each trial the row of the table that holds its response."""
    spellings: dict[str, str] = {}
    inputs = cells.respell(table.inputs, spellings)
    heads = list(zip(inputs, *(table.groups[name] for name in shared), strict=True))
    if len(set(heads)) < len(heads):
        twice = next(head[0] for k, head in enumerate(heads) if head in heads[:k])
        raise DataError(f"The table of violations has the input {twice!r} twice. List it once.")
    rows: dict[tuple[tuple[str, ...], str], int] = {}
    outputs = cells.respell(table.candidates, spellings)
    for row, (t, form) in enumerate(zip(table.tableau.tolist(), outputs, strict=True)):
        if rows.setdefault((heads[t], form), row) != table.forms[row]:
            raise DataError(f"{table.describe(row)} is listed twice. Name the two differently.")
    asked = zip(cells.respell(grid.labels(i), spellings), *levels, strict=True)
    trials = list(zip(asked, cells.respell(grid.labels(o), spellings), strict=True))
    found = np.array([rows.get(trial, -1) for trial in trials])
    if (found < 0).any():
        k = int(found.argmin())
        head, response = trials[k]
        what = ", ".join(map(repr, head))
        if head in heads:
            what = f"{response!r} as a candidate of {head[0]!r}"
        raise grid.error(
            f"The table of violations does not have {what}. Add it there, correct the spelling, "
            "or drop the trial.",
            k,
        )
    return found
