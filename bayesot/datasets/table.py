"""Tableaux written out by hand, as the constraints that each candidate violates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayesot.errors import locate
from bayesot.tableaux import Tableaux

type Candidates = Mapping[str, tuple[float, Sequence[str]]]


def table(
    constraints: Sequence[str], tableaux: Sequence[tuple[str, Candidates]], **fields: Any
) -> Tableaux:
    """Build tableaux from (input, {output: (count, a constraint's name for each mark)}) pairs."""
    rows = [row for _, candidates in tableaux for row in candidates.values()]
    violations = np.zeros((len(rows), len(constraints)))
    for row, (_, marks) in zip(violations, rows, strict=True):
        np.add.at(row, locate(marks, constraints), 1)
    return Tableaux(
        constraints=tuple(constraints),
        inputs=tuple(given for given, _ in tableaux),
        offsets=np.cumsum([0, *(len(candidates) for _, candidates in tableaux)]),
        candidates=tuple(output for _, candidates in tableaux for output in candidates),
        violations=violations,
        counts=np.array([count for count, _ in rows]),
        **fields,
    )
