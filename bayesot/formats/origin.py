"""Where data come from: the places in error messages, and the conventions applied in reading."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bayesot.errors import DataError, DataWarning, LimitError
from bayesot.tableaux import Floats, Ints, Tableaux, check_size


@dataclass
class Origin:
    """A file, a sheet or a data frame that is being read."""

    name: str
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def error(self, message: str, line: object = None, column: str = "") -> DataError:
        """Make an error that names the place."""
        place = [self.name, "" if line is None else f"{self.unit} {line}", column]
        return DataError(f"{', '.join(filter(None, place))}: {message}")

    def note(self, text: str, *, warn: bool = False) -> None:
        """Record a convention, with `warn` if the user must hear of it at once."""
        self.notes.append(text)
        if warn:
            self.cautions.append(text)

    def warn(self) -> None:
        """Issue the warnings, once reading has succeeded."""
        for text in self.cautions:
            warnings.warn(
                f"{self.name}: {text}",
                DataWarning,
                skip_file_prefixes=(str(Path(__file__).parents[1]),),
            )

    def check_size(self, n_candidates: int, n_constraints: int) -> None:
        """Refuse data that are past the limits."""
        try:
            check_size(n_candidates, n_constraints)
        except LimitError as error:
            raise LimitError(f"{self.name}: {error}") from None

    def tableaux(self, lines: Ints | Sequence[int], violations: Floats, **fields: Any) -> Tableaux:
        """Build the tableaux, under either sign convention. `lines` places each candidate."""
        if violations.size and violations.min() < 0 and violations.max() <= 0:
            violations = -violations
            self.note("No violation is above zero, so -1 was read as one violation.", warn=True)
        try:
            return Tableaux(violations=violations, notes=tuple(self.notes), **fields)
        except DataError as error:
            if error.row is None:
                raise self.error(str(error)) from None
            mixed = (violations[error.row] < 0).any()
            remedy = " Write all violations with the same sign." if mixed else ""
            raise self.error(f"{error}{remedy}", lines[error.row]) from None
