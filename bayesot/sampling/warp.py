"""The map from the sampler's coordinates to the parameters, and its gradient, in numba.

Each element in turn is a normal variable around a linear function of the earlier *parameters*,
bent into its support. Because the bend comes before the next element looks at it, a ridge along
which weights trade off stays straight all the way to the bound.
"""

from typing import Any

import numpy as np
from numba import njit

from bayesot.compiled import compiled
from bayesot.sampling.pointers import call_density
from bayesot.tableaux import Floats

FREE, POSITIVE, UNIT = range(3)

# The rows of a geometry's `plan`, which has one column for each element in its turn.
PLACE, KIND, BEND, CENTRE, SCALE, MEAN = range(6)

_OPTIONS = {"cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


@njit(**_OPTIONS)
def bend(u: float, kind: float, width: float) -> tuple[float, float, float, float]:
    """Map a real into its support: the value, its slope, the log slope and that one's slope."""
    x = u / width
    if kind == FREE or (kind == POSITIVE and x > 37):
        return u, 1.0, 0.0, 0.0
    small = np.exp(-abs(x))
    log1p = np.log1p(small)
    rise, fall = 1 / (1 + small), small / (1 + small)
    if x < 0:
        rise, fall = fall, rise
    if kind == POSITIVE:
        return width * (max(x, 0.0) + log1p), rise, min(x, 0.0) - log1p, fall / width
    return rise, rise * fall / width, -abs(x) - 2 * log1p - np.log(width), (fall - rise) / width


@njit(**_OPTIONS)
def forward(z: Floats, plan: Floats, lean: Floats, point: Floats, work: Floats) -> float:
    """Fill `point`, keep the slopes in `work`, and return the log Jacobian of the bends."""
    n, total = np.uint64(len(z)), 0.0
    for i in range(n):
        work[0, i] = plan[CENTRE, i] + plan[SCALE, i] * z[i]
    for i in range(n):
        value, work[1, i], log_slope, work[2, i] = bend(work[0, i], plan[KIND, i], plan[BEND, i])
        point[int(plan[PLACE, i])] = value
        total += log_slope
        if i < len(lean):
            offset = value - plan[MEAN, i]
            for j in range(i + np.uint64(1), n):
                work[0, j] += offset * lean[i, j]
    return total


@njit(**_OPTIONS)
def log_density(
    z: Floats, gradient: Floats, plan: Floats, lean: Floats, address: int, table: int
) -> float:
    """Return the log density of `z`, less the constant log scales, and fill its `gradient`."""
    n = np.uint64(len(z))
    work = np.empty((6, len(z)))
    point, pull, priors = work[3], work[4], work[5]
    total = forward(z, plan, lean, point, work)
    total += call_density(address, point.ctypes.data, pull.ctypes.data, priors.ctypes.data, table)
    for i in range(len(z) - 1, -1, -1):
        along = pull[int(plan[PLACE, i])]
        if i < len(lean):
            for j in range(np.uint64(i + 1), n):
                along += work[0, j] * lean[i, j]
        work[0, i] = along * work[1, i] + work[2, i]
        gradient[i] = work[0, i] * plan[SCALE, i]
    return total


@compiled()
def forward_all(z: Floats, plan: Floats, lean: Floats) -> Any:
    """Return the point and the log Jacobian for each row of `z`."""
    points, log_jacobian, work = np.empty_like(z), np.empty(len(z)), np.empty((3, z.shape[1]))
    for row in range(len(z)):
        log_jacobian[row] = forward(z[row], plan, lean, points[row], work)
    return points, log_jacobian
