"""Stochastic OT's log probabilities and their gradient, by quadrature over a `Graph`.

Values are in units of the noise. With f and F the density and distribution function of a
constraint's disharmony and h = f / F, an edge is taken at disharmony u with density

    K(u) = (sum of h over its deciding constraints) * (product of F over all its constraints).

``above[S](u)`` is the chance of reaching state S by edges taken above u, and it obeys
``above[child](u) = sum over edges of the integral from u of above[parent] * K``. The gradient comes
from the same recursion run upwards from the outcomes.

The integrals use Gauss-Legendre panels, which all tableaux share. A rare outcome forces
disharmonies far from their means, where the integrands are steep, so it is computed again on
narrower panels. Outcomes too rare for floating point go to `tails`.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, legendre

from bayesot.compiled import compiled
from bayesot.stochastic.graph import Indices
from bayesot.stochastic.tails import tail
from bayesot.tableaux import Floats

# Successive passes settle the outcomes whose log probability is above minus these.
_DEPTHS = (16.0, 64.0, 256.0, 600.0)
# The most that a log integrand may change across a panel.
_STEEPNESS = 18.0
# How far the grid runs past the lowest and the highest value.
_BELOW, _ABOVE = 5.0, 7.0
_MAX_CELLS = 2**24
_P = 16
_FAST = {"reassoc", "contract", "nsz", "arcp"}


def _panel_rule() -> tuple[Floats, Floats, Floats, Floats]:
    """Return nodes and weights on [0, 1], and each node's weight in the integrals to either end."""
    x, weights = legendre.leggauss(_P)
    basis = np.linalg.inv(legendre.legvander(x, _P - 1))
    rising = legendre.legval(x, legendre.legint(basis, lbnd=-1)) / 2
    return (x + 1) / 2, weights / 2, rising.copy(), weights[:, None] / 2 - rising


def _mills_polynomial() -> Floats:
    """Fit (x + 4) F(-x) / f(x) in t = (x - 4) / (x + 4): unlike erfc, a polynomial vectorises."""

    def scaled(t: float) -> float:
        x = 4 * (1 + t) / (1 - t)
        return (x + 4) * math.sqrt(math.pi / 2) * math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2)

    fit = Chebyshev.interpolate(np.vectorize(scaled), 17, domain=(-1, 33 / 41))
    return np.array(fit.convert(kind=Polynomial).coef[::-1], float)


_NODES, _WEIGHTS, _FROM_BELOW, _FROM_ABOVE = _panel_rule()
_MILLS = _mills_polynomial()


@compiled(fastmath=_FAST, error_model="numpy")
def _normal(z: Floats, density: Floats, cdf: Floats, t: Floats) -> None:
    """Fill in F. Overwrite `density` with h, and `z` with the derivative of h in the mean."""
    for n in range(len(z)):
        t[n], cdf[n] = 1 - 8 / (abs(z[n]) + 4), 0.0
    for c in range(0, len(_MILLS), 3):
        c0, c1, c2 = _MILLS[c], _MILLS[c + 1], _MILLS[c + 2]
        for n in range(len(z)):
            cdf[n] = ((cdf[n] * t[n] + c0) * t[n] + c1) * t[n] + c2
    for n in range(len(z)):
        x, f, mills = z[n], density[n], cdf[n] * (1 - t[n]) / 8
        probability = f * mills if x < 0 else 1 - f * mills
        hazard = (1.0 if x < 0 else f) / (mills if x < 0 else probability)
        cdf[n], density[n], z[n] = probability, hazard, hazard * (x + hazard)


@compiled(fastmath=_FAST, error_model="numpy")
def _tabulate(values: Floats, reach: float, width: float) -> tuple[Floats, Floats]:
    """Return F, h and the derivative of h in the value at each node, and the nodes' weights."""
    k = len(values)
    # Nothing happens beyond `reach` of every value, so wider gaps are closed up.
    means = np.empty(k)
    previous, position = -np.inf, _BELOW - 2 * reach
    for j in np.argsort(values):
        position += min(values[j] - previous, 2 * reach)
        previous, means[j] = values[j], position
    panels = math.ceil((position + _ABOVE) / width)
    table = np.empty((3, k, panels * _P))
    weights, scratch = np.empty(panels * _P), np.empty(panels * _P)
    for q in range(panels):
        for i in range(_P):
            weights[q * _P + i] = width * _WEIGHTS[i]
    shape, step = np.empty(_P), np.empty(_P)
    for i in range(_P):
        step[i] = math.exp(-width * width * _NODES[i])
    for j in range(k):
        first = max(0, int((means[j] - reach) / width))
        last = min(panels, int((means[j] + reach) / width) + 1)
        start, stop = first * _P, last * _P
        for n in range(start):
            table[0, j, n] = table[1, j, n] = table[2, j, n] = 0.0
        for n in range(stop, panels * _P):
            table[0, j, n], table[1, j, n], table[2, j, n] = 1.0, 0.0, 0.0
        density, z = table[1, j, start:stop], table[2, j, start:stop]
        # Across panels the normal density obeys a recurrence, which saves most exponentials.
        for i in range(_P):
            x = width * _NODES[i]
            shape[i] = math.exp(-x * (first * width - means[j] + x / 2)) / math.sqrt(2 * math.pi)
        for q in range(last - first):
            left = (first + q) * width - means[j]
            scale = math.exp(-left * left / 2)
            for i in range(_P):
                density[q * _P + i] = scale * shape[i]
                z[q * _P + i] = left + width * _NODES[i]
                shape[i] *= step[i]
        _normal(z, density, table[0, j, start:stop], scratch)
    return table, weights


@compiled(fastmath=_FAST, error_model="numpy")
def _accumulate(density: Floats, out: Floats, width: float, rising: bool) -> None:
    """Integrate from the bottom of the grid, or from its top, to each node."""
    rule = _FROM_BELOW if rising else _FROM_ABOVE
    panels = len(out) // _P
    carried = 0.0
    for step in range(panels):
        start = np.uint64(_P * (step if rising else panels - 1 - step))
        for i in range(_P):
            total = 0.0
            for m in range(_P):
                total += rule[m, i] * density[start + np.uint64(m)]
            out[start + np.uint64(i)] = width * (carried + total)
        for m in range(_P):
            carried += _WEIGHTS[m] * density[start + np.uint64(m)]


@compiled(fastmath=_FAST, error_model="numpy", inline="always")
def _factors(
    table: Floats, members: Indices, start: int, middle: int, end: int, out: Floats
) -> None:
    """Put an edge's product of F in ``out[0]``, and its sum of h in ``out[1]``."""
    j = members[start]
    for n in range(out.shape[1]):
        out[0, n] = table[0, j, n]
        out[1, n] = table[1, j, n]
    for m in range(start + 1, end):
        j = members[m]
        for n in range(out.shape[1]):
            out[0, n] *= table[0, j, n]
        if m < middle:
            for n in range(out.shape[1]):
                out[1, n] += table[1, j, n]


@compiled(fastmath=_FAST, error_model="numpy")
def _descend(
    edges: Indices, members: Indices, table: Floats, weights: Floats, width: float,
    above: Floats, work: Floats, wins: Floats,
) -> None:  # fmt: skip
    """Fill `above` for one tableau's states, and add each outcome's probability to `wins`."""
    size = len(weights)
    for state in range(edges[-1, 0] + 1):
        for n in range(size):
            above[state, n] = state == 0
    for e in range(len(edges)):
        parent, child = edges[e, 0], edges[e, 1]
        if e and parent != edges[e - 1, 0]:
            for n in range(size):
                work[2, n] = above[parent, n]
            _accumulate(work[2], above[parent], width, False)
        _factors(table, members, edges[e, 2], edges[e, 3], edges[e, 4], work)
        if child < 0:
            total = 0.0
            for n in range(size):
                total += weights[n] * above[parent, n] * work[0, n] * work[1, n]
            wins[~child] += total
        else:
            for n in range(size):
                above[child, n] += above[parent, n] * work[0, n] * work[1, n]


@compiled(fastmath=_FAST, error_model="numpy")
def _ascend(
    edges: Indices, members: Indices, table: Floats, weights: Floats, width: float,
    above: Floats, below: Floats, work: Floats, worth: Floats, gradient: Floats,
) -> None:  # fmt: skip
    """Add the gradient of the sum of `worth` times probability over one tableau's outcomes."""
    size = len(weights)
    for n in range(size):
        work[2, n] = 0.0
    for e in range(len(edges) - 1, -1, -1):
        parent, child, middle = edges[e, 0], edges[e, 1], edges[e, 3]
        _factors(table, members, edges[e, 2], middle, edges[e, 4], work)
        if child < 0:
            constant = worth[~child]
            for n in range(size):
                work[0, n] *= constant
        else:
            for n in range(size):
                work[0, n] *= below[child, n]
        for n in range(size):
            work[2, n] += work[0, n] * work[1, n]
            work[0, n] *= weights[n] * above[parent, n]
            work[1, n] *= work[0, n]
        for m in range(edges[e, 2], edges[e, 4]):
            j, total = members[m], 0.0
            for n in range(size):
                total -= work[1, n] * table[1, j, n]
            if m < middle:
                for n in range(size):
                    total += work[0, n] * table[2, j, n]
            gradient[j] += total
        if parent and parent != edges[e - 1, 0]:
            _accumulate(work[2], below[parent], width, True)
            for n in range(size):
                work[2, n] = 0.0


@compiled(nogil=True, error_model="numpy")
def evaluate(
    tableaux: Indices, edges: Indices, members: Indices, chance: Floats,
    values: Floats, slip: float, counts: Floats, strict: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    """Return each outcome's log probability, and the gradient of their sum weighted by `counts`.

    The first four arguments are a `Graph`. The gradient is in the values, then in `slip`, and is
    skipped when `counts` is empty. Outcomes whose `strict` is 0 get an accurate probability, but
    not an accurate logarithm where that is very low. `tableaux` may be a slice of the graph's, and
    the other outcomes are then NaN.
    """
    logs = np.full(len(chance), np.nan)
    gradient = np.zeros(len(values) + 1)
    if not (np.isfinite(values.max() - values.min()) and 0 <= slip < 1):
        return logs, gradient
    wins, worth = np.zeros(len(chance)), np.zeros(len(chance))
    unsettled = np.ones(len(tableaux) - 1, np.bool_)
    for depth in _DEPTHS:
        states, active = 0, 2
        for t in range(len(unsettled)):
            if unsettled[t]:
                states, active = max(states, tableaux[t, 2] + 1), max(active, tableaux[t, 3])
        if not states:
            return logs, gradient
        # An outcome of this depth moves the disharmonies by sqrt(2 * depth) in all, which bounds
        # the slope of every log integrand where it matters.
        width = min(3.0, _STEEPNESS / math.sqrt(active * depth / 2))
        table, weights = _tabulate(values, math.sqrt(2 * depth + 42), width)
        if depth > _DEPTHS[0] and states * len(weights) > _MAX_CELLS:
            break
        above, below = np.empty((states, len(weights))), np.empty((states, len(weights)))
        work = np.empty((3, len(weights)))
        floor = math.exp(-depth)
        for t in range(len(unsettled)):
            if not unsettled[t]:
                continue
            own = edges[tableaux[t, 0] : tableaux[t + 1, 0]]
            outcomes = range(tableaux[t, 1], tableaux[t + 1, 1])
            for o in outcomes:
                wins[o], worth[o] = len(own) == 0, 0.0
            if len(own):
                _descend(own, members, table, weights, width, above, work, wins)
            unsettled[t] = needed = False
            for o in outcomes:
                if not math.isnan(logs[o]):
                    continue
                win = min(max(wins[o], 0.0), 1.0)
                mixed = (1 - slip) * win + slip * chance[o]
                if mixed < floor and strict[o]:
                    unsettled[t] = True
                    continue
                mixed = max(mixed, 1e-280)
                logs[o] = math.log(mixed)
                if len(counts) and counts[o]:
                    worth[o], needed = counts[o] * (1 - slip) / mixed, True
                    gradient[-1] += counts[o] * (chance[o] - win) / mixed
            if needed and len(own):
                _ascend(own, members, table, weights, width, above, below, work, worth, gradient)
    for t in range(len(unsettled)):
        if unsettled[t]:
            own = edges[tableaux[t, 0] : tableaux[t + 1, 0]]
            tail(own, members, chance, values, slip, counts, logs, gradient)
    return logs, gradient
