"""The exact posterior over rankings, in arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesot.errors import LimitError
from bayesot.ranking import draws, ercs, marginals
from bayesot.ranking.basis import Basis
from bayesot.ranking.contests import Contests
from bayesot.ranking.slip import Slip, integrate
from bayesot.ranking.survivors import Survey
from bayesot.ranking.weighting import Weighting
from bayesot.tableaux import Floats, Ints

_BATCH = 64  # New tableaux that are tried in one recursion.
_PASSES = 16  # An estimated slip takes many passes, and so gets this much less of the budget.


@dataclass(frozen=True, eq=False)
class Problem:
    """Rankings that satisfy `basis`, weighted by a prior and by the tokens of `contests`."""

    weighting: Weighting
    basis: Basis
    contests: Contests
    slip: Slip = 0.0

    @property
    def tokens(self) -> float:
        """The number of tokens in the contests."""
        return float(self.contests.tokens[self.contests.offsets[:-1]].sum())


class Exact:
    """A problem solved by recursion. Any question may raise `LimitError`.

    The posterior is a mixture of *cases*, one for each of `slips`, with probabilities `shares`.
    """

    def __init__(self, problem: Problem, max_states: int, survey: Survey | None = None) -> None:
        if survey:
            self.survey = survey
        self.problem, self.weighting = problem, problem.weighting
        self.max_states = max_states // (1 if isinstance(problem.slip, float) else _PASSES)

    @cached_property
    def survey(self) -> Survey:
        """The recorded recursion."""
        problem = self.problem
        return self.weighting.record(problem.basis, problem.contests, self.max_states, whole=True)

    @cached_property
    def _factors(self) -> Floats:
        return self.weighting.factors(self.survey.graph)

    def _weight(self, slip: float) -> Floats:
        if not len(self.problem.contests):
            return self._factors
        return self._factors + self.survey.weights(self.problem.contests.log_likelihood(slip))

    @cached_property
    def _cases(self) -> tuple[Floats, Floats, float]:
        total = self.survey.graph.total
        slips, terms = integrate(
            self.problem.slip, self.problem.tokens, lambda s: total(self._weight(s))[0]
        )
        shares = np.exp(terms - terms.max())
        kept = shares > 1e-18
        return slips[kept], shares[kept] / shares.sum(), terms.max() + np.log(shares.sum())

    @property
    def slips(self) -> Floats:
        """The slip in each case."""
        slip = self.problem.slip
        return np.array([slip]) if isinstance(slip, float) else self._cases[0]

    @property
    def log_total(self) -> float:
        """The log of the sum over rankings of weight times likelihood."""
        return float(self._cases[2])

    def mean(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the posterior mean of `values` (case, ...), and a standard error of zero."""
        mean = values[0] if len(values) == 1 else np.tensordot(self._cases[1], values, 1)
        return mean, np.zeros_like(mean)

    @property
    def sweeps(self) -> int:
        """The number of moves that `marginals` visits."""
        return len(self.survey.graph.links.placed) * self.weighting.k * len(self.slips)

    def marginals(self) -> tuple[Floats, Floats]:
        """Return P(above, below) and P(constraint, rank) in one array, and its standard error."""
        graph, flat = self.survey.graph, self.weighting.flat
        cases = [marginals.marginals(graph, self._weight(slip), flat) for slip in self.slips]
        return self.mean(np.array(cases))

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Return independent rankings, and the slip that goes with each."""
        slips, shares, _ = self._cases
        cases = rng.choice(len(slips), n, p=shares)
        rankings = np.empty((n, self.weighting.k), np.int64)
        for case, times in zip(*np.unique(cases, return_counts=True), strict=True):
            weight = self._weight(slips[case])
            rankings[cases == case] = draws.draw(self.survey.graph, weight, times, rng)
        return rankings, slips[cases]

    def most_probable(self) -> Ints:
        """Return a ranking than which none is more probable."""
        problem, graph = self.problem, self.survey.graph
        if self.weighting.flat and not len(problem.contests):
            return np.concatenate(ercs.rcd(problem.basis.ercs) or [])
        # Under a flat prior all rankings weigh the same, however many a move stands for.
        several = self._factors if self.weighting.flat else np.log(graph.links.ways, dtype=float)
        slips, shares, _ = self._cases
        priors = np.log(shares) - [graph.total(self._weight(slip))[0] for slip in slips]
        return draws.most_probable(graph, lambda case: self._weight(slips[case]) - several, priors)

    def wins(self, new: Contests | None = None) -> Floats:
        """Return (case, contender): the chance of winning, in the problem's contests or `new`."""
        if new is None:
            return self._wins(self.survey, self._factors, self.problem.contests)
        n, parts, together = len(new.lengths), [], True
        for start in range(0, n, _BATCH):
            batch = new.take(start, min(n, start + _BATCH))
            if together and len(batch.lengths) > 1:
                try:
                    budget = min(self.max_states, 8 * len(self.survey.graph.sizes) + 50_000)
                    parts.append(self._beside(batch, budget))
                    continue
                except LimitError:
                    together = False
            parts += [self._alone(batch.take(t, t + 1)) for t in range(len(batch.lengths))]
        return np.hstack(parts)

    def _alone(self, new: Contests) -> Floats:
        basis = self.problem.basis
        if not len(self.problem.contests) and len(basis.loser):
            bases = [basis.given(ercs.compare(row, new.violations)) for row in new.violations]
            possible = [basis for basis in bases if basis]
            # Counting for each contender in turn lets the recursion split.
            if len(possible) == 1 or self.weighting.independent:
                sums = np.zeros(len(possible))
                if len(possible) > 1:
                    sums += [self.weighting.log_sum(b, self.max_states) for b in possible]
                wins = np.zeros((len(self.slips), len(new)))
                wins[:, [bool(basis) for basis in bases]] = np.exp(sums - np.logaddexp.reduce(sums))
                return wins
        return self._beside(new, self.max_states)

    def _beside(self, new: Contests, max_states: int) -> Floats:
        contests = self.problem.contests + new
        survey = self.weighting.record(self.problem.basis, contests, max_states, whole=False)
        return self._wins(survey, self.weighting.factors(survey.graph), contests)[:, -len(new) :]

    def _wins(self, survey: Survey, factors: Floats, contests: Contests) -> Floats:
        weights = (factors + survey.weights(contests.log_likelihood(slip)) for slip in self.slips)
        wins = np.array([survey.wins(survey.graph.flows(w)[1], len(contests)) for w in weights])
        return wins / np.add.reduceat(wins, contests.offsets[:-1], axis=1)[:, contests.tableau]
