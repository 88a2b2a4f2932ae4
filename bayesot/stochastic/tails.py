"""The recursion of `kernel` in log space, for outcomes whose probability would underflow.

Far out, a log integrand is steep but nearly quadratic. Each step of a uniform grid is therefore
integrated as an exponential with a correction for curvature, however steep it is.
"""

import math

import numpy as np

from bayesot.compiled import compiled
from bayesot.stochastic.graph import Indices
from bayesot.tableaux import Floats, Ints

_STEP = 1 / 16
_MAX_POINTS = 2**16
_MAX_CELLS = 2**24
_LOG_ROOT = math.log(2 * math.pi) / 2
# Stands for log 0, without the NaN of infinity minus infinity.
_NEVER = -1e300


@compiled(error_model="numpy")
def _add(a: float, b: float) -> float:
    gap = abs(a - b)
    return max(a, b) + (math.log1p(math.exp(-gap)) if gap < 36 else 0.0)


@compiled(error_model="numpy")
def _log_cdf_and_hazard(z: float) -> tuple[float, float]:
    log_density = -z * z / 2 - _LOG_ROOT
    if z > 9:
        return 0.0, log_density
    if z > -30:
        log_cdf = math.log(math.erfc(-z / math.sqrt(2)) / 2)
        return log_cdf, log_density - log_cdf
    x = -z
    log_hazard = math.log(x + 1 / (x + 2 / (x + 3 / (x + 4 / x))))  # Laplace's continued fraction.
    return log_density - log_hazard, log_hazard


@compiled(error_model="numpy")
def _accumulate(logs: Floats, row: int, step: float, rising: bool) -> None:
    """Replace a row by the log of its integral from the bottom of the grid, or from its top."""
    size = logs.shape[1]
    y = np.empty(size)
    for n in range(size):
        y[n] = logs[row, n if rising else size - 1 - n]
    total = y[0] - 40
    for n in range(size):
        if n and max(y[n - 1], y[n]) > total - 36:
            rise = abs(y[n] - y[n - 1])
            mean, bulge = 1 - rise / 2, 1 / 12
            if rise > 1e-4:
                fall = -math.expm1(-rise)
                mean, bulge = fall / rise, (rise * (2 - fall) / fall - 2) / (2 * rise * rise)
            # Where one path overtakes another there is a corner, which is not curvature.
            bend = 0.0
            if 1 < n < size - 1:
                for m in (n - 1, n):
                    bend += max(0.0, 2 * y[m] - y[m - 1] - y[m + 1]) / 2
            piece = max(y[n - 1], y[n]) + math.log(step * mean * (1 + bend * bulge))
            total = _add(total, piece)
        logs[row, n if rising else size - 1 - n] = total


@compiled(error_model="numpy")
def _factors(table: Floats, slot: Ints, members: Indices, edge: Indices, out: Floats) -> None:
    """Put the logs of an edge's product of F in ``out[0]``, and of its sum of h in ``out[1]``."""
    for n in range(out.shape[1]):
        out[0, n], out[1, n] = 0.0, _NEVER
    for m in range(edge[2], edge[4]):
        j = slot[members[m]]
        for n in range(out.shape[1]):
            out[0, n] += table[0, j, n]
            if m < edge[3]:
                out[1, n] = _add(out[1, n], table[1, j, n])


@compiled(error_model="numpy")
def tail(
    edges: Indices, members: Indices, chance: Floats, values: Floats,
    slip: float, counts: Floats, logs: Floats, gradient: Floats,
) -> None:  # fmt: skip
    """Fill in the outcomes of one tableau that are NaN in `logs`, and add to `gradient`."""
    slot = np.full(len(values), -1)
    active, low, high = 0, np.inf, -np.inf
    for m in range(edges[:, 2].min(), edges[:, 4].max()):
        j = members[m]
        if slot[j] < 0:
            slot[j], active = active, active + 1
            low, high = min(low, values[j] - 6), max(high, values[j] + 7)
    states = edges[-1, 0] + 1
    size = int(min((high - low) / _STEP, _MAX_POINTS, _MAX_CELLS / (states + active)))
    step = (high - low) / size
    table, work = np.empty((2, active, size)), np.empty((2, size))
    for j in range(len(values)):
        if slot[j] >= 0:
            for n in range(size):
                z = low + n * step - values[j]
                table[0, slot[j], n], table[1, slot[j], n] = _log_cdf_and_hazard(z)

    needed = np.zeros(states, np.bool_)
    kept = np.zeros(len(edges), np.bool_)
    for e in range(len(edges) - 1, -1, -1):
        child = edges[e, 1]
        kept[e] = math.isnan(logs[~child]) if child < 0 else needed[child]
        needed[edges[e, 0]] |= kept[e]
    above = np.full((states, size), _NEVER)
    above[0] = 0.0
    wins = np.full(len(logs), _NEVER)
    for e in range(len(edges)):
        parent, child = edges[e, 0], edges[e, 1]
        if e and parent != edges[e - 1, 0] and needed[parent]:
            _accumulate(above, parent, step, False)
        if kept[e]:
            _factors(table, slot, members, edges[e], work)
            for n in range(size):
                flow = above[parent, n] + work[0, n] + work[1, n]
                if child < 0:
                    wins[~child] = _add(wins[~child], flow + math.log(step))
                else:
                    above[child, n] = _add(above[child, n], flow)
    for e in range(len(edges)):
        o = ~edges[e, 1]
        if o >= 0 and math.isnan(logs[o]):
            logs[o] = _add(math.log1p(-slip) + wins[o], math.log(slip * chance[o]))
            if len(counts) and counts[o]:
                share = math.exp(min(math.log(chance[o]) - logs[o], 600.0))
                gradient[-1] += counts[o] * (share - math.exp(wins[o] - logs[o]))

    # Logs carry no sign, so positive and negative counts go up the graph separately.
    for sign in (1.0, -1.0):
        if not (sign * counts > 0).any():
            continue
        below = np.full((states, size), _NEVER)
        for e in range(len(edges) - 1, -1, -1):
            parent, child = edges[e, 0], edges[e, 1]
            if kept[e] and (child >= 0 or sign * counts[~child] > 0):
                _factors(table, slot, members, edges[e], work)
                worth = 0.0
                if child < 0:
                    worth = math.log(sign * counts[~child] * (1 - slip)) - logs[~child]
                for n in range(size):
                    rest = work[0, n] + (worth if child < 0 else below[child, n])
                    below[parent, n] = _add(below[parent, n], rest + work[1, n])
                    rest += above[parent, n] + math.log(step)
                    if rest + work[1, n] < -60:
                        continue
                    for m in range(edges[e, 2], edges[e, 4]):
                        j = members[m]
                        log_hazard = table[1, slot[j], n]
                        change = -math.exp(rest + work[1, n] + log_hazard)
                        if m < edges[e, 3]:
                            z = low + n * step - values[j]
                            change += math.exp(rest + log_hazard) * (z + math.exp(log_hazard))
                        gradient[j] += sign * change
            if parent and parent != edges[e - 1, 0] and needed[parent]:
                _accumulate(below, parent, step, True)
