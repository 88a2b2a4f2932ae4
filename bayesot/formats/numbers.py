"""Columns of numbers, under the decimal mark that the table itself shows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesot.formats import cells
from bayesot.formats.grid import Grid
from bayesot.tableaux import Floats

_OTHER = {".": ",", ",": "."}
_TRUTH = {"true": 1.0, "yes": 1.0, "✓": 1.0, "✔": 1.0, "false": 0.0, "no": 0.0}


class Numbers:
    """Reads the given columns of a grid. Any one of them may show what 1,250 means in another."""

    def __init__(self, grid: Grid, columns: Iterable[int]) -> None:
        self.grid = grid
        self.marks = {mark for j in columns for mark in _shown(grid, j)}

    def read(self, j: int, what: str) -> Floats:
        """Return column `j`, each cell of which is a `what`, or name the first cell that is not."""
        values = self._convert(j, what)
        if what == "count" and (bad := (values < 0) | np.isinf(values)).any():
            i = int(bad.argmax())
            raise self.grid.error(
                f"There is a count of {values[i]:g}. It must be a finite number, zero or more.",
                i,
                j,
            )
        return values

    def _convert(self, j: int, what: str) -> Floats:
        column = self.grid.columns[j]
        if column.dtype != object:
            return np.where(np.isnan(column), 0.0, column)
        readings = self.grid.readings(j)
        marks = self._settle(j, what)
        value = {cell: _value(cell, reading, marks, what) for cell, reading in readings.items()}
        values = np.fromiter(map(value.__getitem__, column.tolist()), np.float64, len(column))
        if np.isnan(values).any():
            i = int(np.isnan(values).argmax())
            raise self.grid.error(_complaint(column[i], readings[column[i]], what), i, j)
        return values

    def _settle(self, j: int, what: str) -> tuple[str, str]:
        """Return the mark that is decimal in a cell such as 1,250, and the mark that groups."""
        shown = "".join(self.marks)
        if shown in _OTHER:
            decimal, grouping = shown, _OTHER[shown]
        elif shown:
            decimal = grouping = ""
        else:
            decimal = "," if self.grid.delimiter == ";" else "."
            grouping = "," if self.grid.delimiter == "," and what == "count" else ""
        # Among whole counts, three decimals are as likely to be thousands.
        if what == "count" and self.grid.delimiter != "," and not _shown(self.grid, j):
            decimal = ""
        return decimal, grouping


def blank_out_na(grid: Grid, violations: list[int], others: list[int]) -> None:
    """Undo R's rewriting of blanks as NA. Beside a real zero or blank, NA may mean "unknown"."""
    if not any("NA" in grid.readings(j) for j in violations):
        return
    for j in violations:
        if any(cells.reading(cell).point == 0 for cell in set(grid.columns[j].tolist())):
            return
    for j in violations + others:
        if "NA" in grid.readings(j):
            grid.put(j, np.where(grid.columns[j] == "NA", "", grid.columns[j]))
    grid.origin.note("NA stands wherever a zero would, and was read as zero.", warn=True)


def _shown(grid: Grid, j: int) -> set[str]:
    """Return the decimal marks that a column proves, by cells that read in one way only."""
    return {
        "," if math.isnan(point) else "."
        for point, comma in grid.readings(j).values()
        if math.isnan(point) != math.isnan(comma)
    }


def _value(cell: Any, reading: cells.Reading, marks: tuple[str, str], what: str) -> float:
    point, comma = reading
    if isinstance(cell, str):
        written = cell.strip(cells.PADDING).lower()
        if what == "count" and cells.HAND.fullmatch(written):
            return 1.0
        if written in (_TRUTH if what == "count" else ("true", "false")):
            return _TRUTH[written]
        if written.endswith("%") if what == "violation" else cells.is_stars(written):
            return math.nan
    if point == comma or math.isnan(comma):
        return point
    if math.isnan(point):
        return comma
    decimal, grouping = marks
    small, large = sorted(reading, key=abs)
    used = "." if "." in cell else ","
    return small if used == decimal else large if used == grouping else math.nan


def _complaint(cell: Any, reading: cells.Reading, what: str) -> str:
    written = cells.text(cell).strip()
    if abs(reading.point - reading.comma) > 0:
        small, large = sorted(reading, key=abs)
        return (
            f"{written!r} could be {large:g} or {small:g}. Write it without a thousands "
            "separator, or with a fourth decimal."
        )
    if what == "count" and cells.is_stars(written):
        return (
            f"{written!r} stands where a count belongs. Put a column of counts, even a blank one, "
            "between the candidates and the constraints."
        )
    remedy = {
        "violation": "Write a number, asterisks, or nothing for zero. If the column is no "
        "constraint, name it 'notes'.",
        "count": "Write a number, or nothing for zero.",
    }.get(what, "Write a number.")
    return f"The {what} {written[:60]!r} is not a number. {remedy}"
