"""A prior on rankings, laid out for one list of constraints."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from bayesot.errors import ModelError
from bayesot.priors.rankings import RankingPrior
from bayesot.ranking import bits, ercs
from bayesot.ranking.basis import Basis
from bayesot.ranking.contests import Contests
from bayesot.ranking.graph import Graph
from bayesot.ranking.splitting import split
from bayesot.ranking.survivors import Survey, survey
from bayesot.slices import slices
from bayesot.tableaux import Floats, Ints, factorize

_REMEMBERED = 10_000


def prior_ercs(prior: RankingPrior, constraints: Sequence[str]) -> ercs.ERCs:
    """Check that a prior suits the constraints, and return its a priori rankings as ERCs."""
    if not isinstance(prior, RankingPrior):
        raise ModelError(f"This needs a prior on rankings, such as priors.Flat(), not {prior!r}.")
    pairs = np.array(prior.fixed_pairs(constraints), np.int64).reshape(-1, 2)
    rows = np.zeros((len(pairs), len(constraints)), np.int8)
    rows[np.arange(len(pairs))[:, None], pairs] = 1, -1
    if circle := ercs.conflict(rows):
        steps = ", ".join(f"{constraints[a]!r} >> {constraints[b]!r}" for a, b in pairs[circle])
        raise ModelError(f"The a priori rankings go in a circle: {steps}. Drop one.")
    return rows


class Weighting:
    """The unnormalised weight that a prior gives each ranking.

    Attributes
    ----------
    fixed : Basis
        The a priori rankings.
    worth, tilt : array
        As in `bayesot.priors.rankings`, with `tilt` the antisymmetric half of theta. The other
        half weighs all rankings alike.
    kinds : array (constraint,)
        Constraints with the same label are alike to the prior.
    independent, flat : bool
        Whether the order within a set of constraints is independent of the rest, and uniform.
    """

    def __init__(self, prior: RankingPrior, constraints: Sequence[str]) -> None:
        self.k = len(constraints)
        self.fixed_ercs = prior_ercs(prior, constraints)
        self.fixed: Basis = Basis.free(self.k).given(self.fixed_ercs)  # type: ignore[assignment]
        self.worth, theta, log_total = prior.terms(constraints)
        self.tilt = (theta - theta.T) / 2 + 0.0
        self.kinds = factorize(zip(self.worth, map(np.ndarray.tobytes, self.tilt), strict=True))[1]
        self.independent = not self.tilt.any()
        self.flat = not self.kinds.any()
        self._sums: dict[Hashable, float] = {}
        if log_total is not None:
            self._sums[Basis.free(self.k).key] = log_total - theta.sum() / 2

    def record(self, basis: Basis, contests: Contests, max_states: int, *, whole: bool) -> Survey:
        """Record the cheapest recursion that gives sums, or if `whole`, every other quantity."""
        drop = self.flat if whole else self.independent
        if drop and not len(contests):
            nothing = np.zeros(0, np.int32)
            return Survey(split(basis, self.worth, max_states), nothing, nothing, basis.wins[:0])
        return survey(basis, contests, self.kinds, max_states, drop=drop)

    def factors(self, graph: Graph) -> Floats:
        """Return the log weight of each move."""
        return graph.factors(self.worth, self.tilt)

    def log_sum(self, basis: Basis, max_states: int) -> float:
        """Return the log of the total weight of the rankings that satisfy `basis`."""
        key = basis.key
        if key in self._sums:
            return self._sums[key]
        graph = self.record(basis, Contests.none(self.k), max_states, whole=False).graph
        value = float(graph.total(self.factors(graph))[0])
        if len(self._sums) < _REMEMBERED:
            self._sums[key] = value
        return value

    def log_weights(self, rankings: Ints) -> Floats:
        """Return the log weight of each ranking, a row of constraints from the top."""
        result = np.empty(len(rankings))
        for start, stop in slices(len(rankings)):
            _weigh(rankings[start:stop], self.worth, self.tilt, result[start:stop])
        return result


@bits.kernel
def _weigh(rankings: Ints, worth: Floats, tilt: Floats, result: Floats) -> None:
    for row, order in enumerate(rankings):
        value = below = 0.0
        for i in range(len(order) - 1, -1, -1):
            below += worth[order[i]]
            value += math.log(worth[order[i]] / below)
            for j in range(i + 1, len(order)):
                value += tilt[order[i], order[j]]
        result[row] = value
