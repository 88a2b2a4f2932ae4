"""A rectangle of cells, whether from text, a workbook or a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesot.errors import DataError, LimitError
from bayesot.formats import cells
from bayesot.formats.origin import Origin
from bayesot.tableaux import MAX_CANDIDATES, MAX_CELLS, MAX_CONSTRAINTS


@dataclass
class Grid:
    """Columns of cells, which are text or numbers, and the line that each row came from."""

    origin: Origin
    columns: list[NDArray[Any]]
    lines: NDArray[Any]
    names: list[str] = field(default_factory=list)
    delimiter: str = ""
    # A data frame's labels are exact; those of a file may be padded or escaped.
    verbatim: bool = False
    # What a data frame or its owner says of the columns: which are groups, and which constraints.
    categories: set[int] = field(default_factory=set)
    constraints: set[str] = field(default_factory=set)
    _labels: dict[int, tuple[cells.Labels, str]] = field(default_factory=dict, init=False)
    _readings: dict[int, dict[Any, cells.Reading]] = field(default_factory=dict, init=False)

    @classmethod
    def from_cells(
        cls, origin: Origin, flat: list[Any], lengths: Sequence[int], lines: Sequence[int]
    ) -> Grid:
        """Lay out ragged rows, given end to end."""
        width = max(lengths, default=0)
        check_extent(origin, len(lengths), width)
        table = np.fromiter(flat, object, len(flat))
        if len(flat) < len(lengths) * width:
            given, table = table, np.full(len(lengths) * width, "", object)
            table[(np.arange(width) < np.array(lengths)[:, None]).ravel()] = given
        return cls(origin, list(table.reshape(len(lengths), width).T), np.asarray(lines))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: slice | NDArray[Any]) -> Grid:
        """Return some of the rows."""
        return replace(self, columns=[c[rows] for c in self.columns], lines=self.lines[rows])

    def row(self, i: int) -> list[str]:
        """Return a row as text without padding."""
        return [cells.text(column[i]).strip(cells.PADDING) for column in self.columns]

    def labels(self, j: int) -> cells.Labels:
        """Return a column as text."""
        return self._text(j)[0]

    def joined(self, j: int) -> str:
        """Return a column as one string with NUL around each label, to search it quickly."""
        return self._text(j)[1]

    def _text(self, j: int) -> tuple[cells.Labels, str]:
        if j not in self._labels:
            self._labels[j] = cells.labels(self.columns[j], self.verbatim)
        return self._labels[j]

    def put(self, j: int, column: NDArray[Any]) -> None:
        """Replace a column."""
        self.columns[j] = column
        self._labels.pop(j, None)
        self._readings.pop(j, None)

    def readings(self, j: int) -> dict[Any, cells.Reading]:
        """Return the numbers that each distinct cell could stand for, in a column with text."""
        if j not in self._readings:
            column = self.columns[j]
            distinct = set(column.tolist()) if column.dtype == object else ()
            self._readings[j] = {cell: cells.reading(cell) for cell in distinct}
        return self._readings[j]

    def filled(self, j: int) -> NDArray[np.bool_]:
        """Return where a column has something in it."""
        column = self.columns[j]
        return self.labels(j).astype(bool) if column.dtype == object else ~np.isnan(column)

    def is_blank(self, j: int) -> bool:
        """Tell whether a column has nothing in it."""
        column = self.columns[j]
        if column.dtype != object:
            return bool(np.isnan(column).all())
        return not any(map(cells.filled, column[:20])) and not any(
            map(cells.filled, set(column.tolist()))
        )

    def is_text(self, j: int) -> bool:
        """Tell whether a column holds words and no number."""
        column = self.columns[j]
        if column.dtype != object or any(map(cells.is_number, column[:20])):
            return False
        return not self.is_blank(j) and not any(map(cells.is_number, set(column.tolist())))

    def title(self, j: int) -> str:
        """Name a column in a message."""
        return f"column {self.names[j]!r}" if self.names and self.names[j] else f"column {j + 1}"

    def error(self, message: str, i: int | None = None, j: int | None = None) -> DataError:
        """Make an error that names a row, a column or both."""
        line = None if i is None else self.lines[i]
        return self.origin.error(message, line, "" if j is None else self.title(j))


def check_extent(origin: Origin, rows: int, width: int) -> None:
    """Refuse, before parsing, a table too large to be within the limits even with blank rows."""
    if rows > 3 * MAX_CANDIDATES or rows * width > 2 * MAX_CELLS:
        raise LimitError(
            f"{origin.name}: The table has {rows:,} rows of {width:,} cells. The limits are "
            f"{MAX_CANDIDATES:,} candidates, {MAX_CONSTRAINTS:,} constraints and "
            f"{MAX_CELLS:,} cells."
        )
