"""The categorical likelihood of ragged tableaux, with its gradient."""

import numpy as np
from numba import njit

from bayesot.tableaux import Floats, Ints


@njit(cache=True, error_model="numpy")
def tableau_terms(
    harmony: Floats, counts: Floats, offsets: Ints, forms: Ints
) -> tuple[Floats, Floats]:
    """Return each tableau's log-likelihood, and its derivative in each candidate's harmony."""
    terms = np.zeros(len(offsets) - 1)
    slope = np.empty(len(harmony))
    best_parse = np.empty(len(harmony))
    form_mass = np.empty(len(harmony))
    for t in range(len(terms)):
        # Unsigned indices spare numba its check for negative ones.
        start, stop = np.uint32(offsets[t]), np.uint32(offsets[t + 1])
        best, tokens, hidden = -np.inf, 0.0, False
        for c in range(start, stop):
            best = max(best, harmony[c])
            tokens += counts[c]
            hidden |= forms[c] != c
        mass = 0.0
        for c in range(start, stop):
            slope[c] = np.exp(harmony[c] - best)
            mass += slope[c]
        term, scale = -tokens * np.log(mass), -tokens / mass
        if not hidden:
            for c in range(start, stop):
                slope[c] = counts[c] + scale * slope[c]
                term += counts[c] * (harmony[c] - best) if counts[c] > 0 else 0.0
            terms[t] = term
            continue
        # Each observed form gets its own shift: all its parses may lie far below the best.
        for c in range(start, stop):
            f = forms[c]
            best_parse[f] = harmony[c] if f == c else max(best_parse[f], harmony[c])
            form_mass[c] = 0.0
        for c in range(start, stop):
            if counts[forms[c]] > 0:
                form_mass[forms[c]] += np.exp(harmony[c] - best_parse[forms[c]])
        for c in range(start, stop):
            f = forms[c]
            slope[c] *= scale
            if counts[f] > 0:
                slope[c] += counts[f] * np.exp(harmony[c] - best_parse[f]) / form_mass[f]
            if counts[c] > 0:
                term += counts[c] * (best_parse[c] - best + np.log(form_mass[c]))
        terms[t] = term
    return terms, slope


@njit(cache=True)
def weigh(slope: Floats, by_tableau: Floats, offsets: Ints) -> Floats:
    """Multiply each candidate's number by its tableau's."""
    weighed = np.empty(len(slope))
    for t in range(len(offsets) - 1):
        for c in range(np.uint32(offsets[t]), np.uint32(offsets[t + 1])):
            weighed[c] = slope[c] * by_tableau[t]
    return weighed
