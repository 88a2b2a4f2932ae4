"""Weights that vary by speaker, dialect or item. The formulas serve NumPy and PyTensor alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesot.sampling.parameters import Values
from bayesot.tableaux import Floats, Ints


@dataclass(frozen=True)
class Factor:
    """A grouping of the tableaux, and the constraints whose weights vary with it."""

    name: str
    levels: tuple[str, ...]
    varying: tuple[str, ...]

    def selector(self, constraints: Sequence[str]) -> tuple[Ints, Floats]:
        """For each constraint, its place among those that vary, and 1 if it is one of them."""
        place = {name: i for i, name in enumerate(self.varying)}
        column = np.array([place.get(name, 0) for name in constraints])
        return column, np.array([name in place for name in constraints], float)


def deviations(values: Values, factor: str, column: Any, mask: Any) -> Any:
    """Return how far each level lies from the population: (..., level, constraint)."""
    spread = values[f"{factor}_spread"][..., None, :]
    return (spread * values[f"{factor}_z"])[..., column] * mask


def shifted(weight: Any, shift: Any, signed: Any, xp: Any = np) -> Any:
    """Move weights by `shift`, keeping those that are not `signed` above 0.

    This is ``softplus(softplus⁻¹(weight) + shift)``. It adds to a large weight and multiplies a
    small one, and being monotonic it leaves `weight` as the median of the population.
    """
    safe = weight * (1 - signed)
    bounded = safe + xp.log(xp.exp(-safe) - xp.expm1(-safe) * xp.exp(shift))
    return signed * (weight + shift) + (1 - signed) * xp.maximum(bounded, 0)
