"""The categorical likelihood of ragged tableaux, with its gradient."""

import math

import numpy as np

from bayesot.compiled import compiled
from bayesot.tableaux import Floats, Ints

_TAYLOR = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUND = 1.5 * 2**52 + 1023  # Adding it leaves the nearest integer, biased, in the lowest bits.


@compiled(fastmath={"contract"})
def exponentiate(x: Floats) -> None:
    """Replace each number, at most 0, by its exponential.

    numba's own exp is one library call for each number, and took most of a gradient's time. This
    is as accurate, and the compiler vectorises it.
    """
    for i in range(len(x)):
        rounded = x[i] * (1 / math.log(2)) + _ROUND
        power = rounded - _ROUND
        rest = x[i] - power * _LN2_HIGH - power * _LN2_LOW
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        scale = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
        x[i] = 0.0 if x[i] < -708 else series * scale


@compiled(error_model="numpy")
def tableau_terms(
    harmony: Floats, counts: Floats, offsets: Ints, forms: Ints
) -> tuple[Floats, Floats]:
    """Return each tableau's log-likelihood, and its derivative in each candidate's harmony."""
    best, terms = np.empty(len(offsets) - 1), np.empty(len(offsets) - 1)
    slope = np.empty(len(harmony))
    hidden = False
    for c in range(len(forms)):
        hidden |= forms[c] != c
    # Unsigned indices spare numba its check for negative ones.
    for t in range(len(terms)):
        start, stop = np.uint32(offsets[t]), np.uint32(offsets[t + 1])
        top = -np.inf
        for c in range(start, stop):
            top = max(top, harmony[c])
        for c in range(start, stop):
            slope[c] = harmony[c] - top
        best[t] = top
    exponentiate(slope)
    form_harmony, shares = _sum_parses(harmony, counts, forms) if hidden else (harmony, counts)
    for t in range(len(terms)):
        start, stop = np.uint32(offsets[t]), np.uint32(offsets[t + 1])
        mass, tokens, term = 0.0, 0.0, 0.0
        for c in range(start, stop):
            mass += slope[c]
            tokens += counts[c]
            term += counts[c] * (form_harmony[c] - best[t]) if counts[c] > 0 else 0.0
        terms[t] = term - tokens * np.log(mass)
        scale = tokens / mass
        for c in range(start, stop):
            slope[c] = shares[c] - scale * slope[c]
    return terms, slope


@compiled(error_model="numpy")
def _sum_parses(harmony: Floats, counts: Floats, forms: Ints) -> tuple[Floats, Floats]:
    """Return each observed form's log sum over its parses, and each parse's share of the tokens."""
    total, mass, shares = harmony.copy(), np.zeros(len(forms)), np.zeros(len(forms))
    rows, n = np.empty(len(forms), np.uint32), 0
    for c in range(len(forms)):
        rows[n] = c
        n += counts[np.uint32(forms[c])] > 0
    # Each form gets its own shift: all its parses may lie far below the best candidate.
    for c in rows[:n]:
        total[forms[c]] = max(total[forms[c]], harmony[c])
    for c in rows[:n]:
        shares[c] = np.exp(harmony[c] - total[forms[c]])
        mass[forms[c]] += shares[c]
    for c in rows[:n]:
        shares[c] *= counts[forms[c]] / mass[forms[c]]
        if forms[c] == c:
            total[c] += np.log(mass[c])
    return total, shares


@compiled()
def weigh(slope: Floats, by_tableau: Floats, offsets: Ints) -> Floats:
    """Multiply each candidate's number by its tableau's."""
    weighed = np.empty(len(slope))
    for t in range(len(offsets) - 1):
        for c in range(np.uint32(offsets[t]), np.uint32(offsets[t + 1])):
            weighed[c] = slope[c] * by_tableau[t]
    return weighed
