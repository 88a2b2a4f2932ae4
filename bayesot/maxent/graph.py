"""MaxEnt's harmonies in PyTensor."""

from collections.abc import Sequence
from typing import Any

import pytensor.tensor as pt

from bayesot.maxent.kernel import penalties, penalties_pullback
from bayesot.maxent.pooling import deviations, shifted
from bayesot.sampling.ops import KernelOp
from bayesot.sampling.parameters import Values


class Penalties(KernelOp):
    """Each candidate's weighted sum of violations."""

    kernel = penalties
    ndims = (1,)

    def gradients(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangent: Any) -> list[Any]:
        return [PenaltiesPullback()(cotangent, *inputs)]


class PenaltiesPullback(KernelOp):
    """The transpose of `Penalties`."""

    kernel = penalties_pullback
    ndims = (2,)


def harmony(values: Values, data: Values, factors: tuple[str, ...]) -> Any:
    """Return each candidate's harmony over the temperature."""
    weights = values["weight"][None, :]
    if factors:
        shifts = [
            deviations(values, f, data[f"{f}_column"], data[f"{f}_mask"])[data[f"{f}_level"]]
            for f in factors
        ]
        weights = shifted(weights, sum(shifts), data["signed"], pt)
    scaled = -weights / values["temperature"]
    return Penalties()(scaled, data["violations"], data["runs"], data["cell"])
