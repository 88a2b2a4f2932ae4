"""Which weights, and which combinations of weights, the observed tableaux bear on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayesot.checks.findings import Finding
from bayesot.prose import listing, plural
from bayesot.tableaux import Floats, Tableaux

_TOLERANCE = 1e-9
_BLOCK = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Identified:
    """The combinations of MaxEnt weights on which the observed tableaux depend.

    Attributes
    ----------
    count : int
        The number of identified directions in weight space. Without hidden structure it is the
        number of combinations; with it, it can be smaller.
    basis : array (combination, constraint)
        In reduced row echelon form, so each combination has a constraint of its own.
    constraints : tuple of str
    """

    count: int
    basis: Floats
    constraints: tuple[str, ...]

    @classmethod
    def of(cls, data: Tableaux) -> Identified:
        """Work on the tableaux as they are given, without pooling them."""
        rows = np.flatnonzero(data.totals[data.tableau])
        first = data.offsets[data.tableau[rows]]
        basis = row_basis(data.violations[rows] - data.violations[first])
        if data.parses is None:
            return cls(len(basis), basis, data.constraints)
        # The forms' probabilities have the same rank at almost all weights, so any will do that
        # are irregular and leave no parse negligible.
        weights = np.random.default_rng(0).uniform(0.5, 1.5, len(data.constraints))
        harmony = -data.violations @ (weights / np.maximum(data.violations.max(axis=0), 1e-300))
        best = np.full(data.n_candidates, -np.inf)
        np.maximum.at(best, data.forms, harmony)
        share = np.exp(harmony - best[data.forms])
        share /= np.bincount(data.forms, share)[data.forms]
        expected = np.zeros_like(data.violations)
        np.add.at(expected, data.forms, share[:, None] * data.violations)
        slopes = expected[data.forms[rows]] - expected[first]
        slopes[np.abs(slopes) < _TOLERANCE * data.violations.max(axis=0)] = 0
        return cls(len(row_basis(slopes)), basis, data.constraints)

    @property
    def combinations(self) -> tuple[str, ...]:
        """The rows of `basis` in words, such as ``w(Onset) - 2 w(Max)``."""
        return tuple(self._spell(row) for row in self.basis)

    def _spell(self, row: Floats) -> str:
        terms = []
        for j in np.flatnonzero(row):
            size = f"{abs(row[j]):.4g} "
            terms += [
                "+" if row[j] > 0 else "-",
                f"{size * (size != '1 ')}w({self.constraints[j]})",
            ]
        return " ".join(terms[1:])

    def __index__(self) -> int:
        return self.count

    def __repr__(self) -> str:
        return "\n  ".join([f"{plural(self.count, 'direction')} identified", *self.combinations])


def identified(data: Tableaux) -> Identified:
    """Return the number of identified directions in weight space, and a readable basis of them.

    Two weight vectors give the observed tableaux the same MaxEnt probabilities if they agree on
    every combination. Tableaux without observations do not count.
    """
    return Identified.of(data.distinct().data)


def row_basis(matrix: Floats) -> Floats:
    """Return the reduced row echelon form of a tall matrix, without its zero rows."""
    k = matrix.shape[1]
    scale = np.abs(matrix).max(axis=0, initial=0)
    scale[scale == 0] = 1
    triangle = np.zeros((1, k))
    for start in range(0, len(matrix), _BLOCK):
        triangle = np.linalg.qr(np.vstack([triangle, matrix[start : start + _BLOCK] / scale]), "r")
    rest, pivots = triangle.copy(), []
    for j in range(k):
        length = np.linalg.norm(rest[:, j])
        if length > _TOLERANCE * np.linalg.norm(triangle[:, j]):
            pivots.append(j)
            rest -= np.outer(rest[:, j], rest[:, j] @ rest / length**2)
    basis = np.linalg.lstsq(triangle[:, pivots], triangle)[0]
    basis[np.abs(basis) < _TOLERANCE] = 0
    basis *= scale / scale[pivots, None]
    whole = np.round(basis)
    return np.where(np.isclose(basis, whole, rtol=_TOLERANCE, atol=0), whole, basis)


def idle(data: Tableaux, pooled: Tableaux) -> list[Finding]:
    """Find constraints on which the candidates of an observed tableau never differ."""
    varies = pooled.violations > 0
    reasons = {
        "never violated": ~data.violations.any(axis=0),
        "violated equally by all the candidates of each input": ~varies.any(axis=0),
        "decisive only for inputs with no observations": ~varies[
            pooled.totals[pooled.tableau] > 0
        ].any(axis=0),
    }
    found, named = [], np.zeros(len(data.constraints), bool)
    for reason, holds in reasons.items():
        if names := tuple(data.constraints[j] for j in np.flatnonzero(holds & ~named)):
            verb = "is" if len(names) == 1 else "are"
            found.append(Finding("idle", f"{listing(names, 12, '')} {verb} {reason}.", names))
        named |= holds
    return found


def confounded(known: Identified) -> list[Finding]:
    """Find sets of constraints that share their identified combinations, the smallest first."""
    used = known.basis != 0
    label = np.arange(len(known.constraints))
    for row in used:
        label[np.isin(label, label[row])] = label[row].min()
    found, combinations = [], known.combinations
    for shared in np.flatnonzero(np.bincount(label) > 1):
        names = tuple(known.constraints[j] for j in np.flatnonzero(label == shared))
        own = [combinations[i] for i in np.flatnonzero(used[:, label == shared].any(axis=1))]
        sentence = f"The weights of {listing(names, 12, '')} matter only through "
        if len(own) > 1:
            sentence += f"{len(own)} combinations: "
        sentence += "; ".join(own[:8]) + (f"; and {len(own) - 8} more." if own[8:] else ".")
        found.append(Finding("confounded", sentence, names))
    found.sort(key=lambda finding: len(finding.constraints))
    if known.count < len(known.basis):
        sentence = (
            f"The parses differ in {plural(len(known.basis), 'direction')} of weight space, but "
            f"the overt forms identify only {known.count}: different weights can reach the same "
            "forms through different parses."
        )
        names = tuple(known.constraints[j] for j in np.flatnonzero(used.any(axis=0)))
        found.append(Finding("confounded", sentence, names))
    return found
