"""A posterior over rankings that is known only by a sample, with standard errors."""

from dataclasses import dataclass

import numpy as np

from bayesot.ranking.contests import Contests
from bayesot.tableaux import Floats, Ints


@dataclass(frozen=True, eq=False)
class Particles:
    """Rankings and slips from independent islands of equal size, with a weight for each island.

    The spread between islands gives the standard errors.
    """

    rankings: Ints
    slips: Floats
    shares: Floats

    def mean(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the posterior mean of `values` (particle, ...), and its standard error."""
        return self._pool(values.reshape(len(self.shares), -1, *values.shape[1:]).mean(axis=1))

    def _pool(self, islands: Floats) -> tuple[Floats, Floats]:
        """Average over islands, with the jackknife's error, which allows for unequal weights."""
        n = len(self.shares)
        others = (1 - np.eye(n)) * np.maximum(self.shares, 1e-300)
        without = np.tensordot(others / others.sum(axis=1, keepdims=True), islands, 1)
        return np.tensordot(self.shares, islands, 1), np.sqrt((n - 1) * without.var(axis=0))

    def marginals(self) -> tuple[Floats, Floats]:
        """Return P(above, below) and P(constraint, rank) in one array, and its standard error."""
        k = self.rankings.shape[1]
        places = np.argsort(self.rankings, axis=1).reshape(len(self.shares), -1, k)
        islands = np.empty((len(self.shares), 2, k, k))
        for c in range(k):
            islands[:, 0, c] = (places[..., c, None] < places).mean(axis=1)
            islands[:, 1, c] = (places[..., c, None] == np.arange(k)).mean(axis=1)
        return self._pool(islands)

    def wins(self, contests: Contests) -> np.ndarray:
        """Return (particle, contender): 1 where the contender wins."""
        wins = np.zeros((len(self.rankings), len(contests)), np.uint8)
        np.put_along_axis(wins, contests.winners(self.rankings), 1, axis=1)
        return wins

    def choose(self, n: int, rng: np.random.Generator) -> Ints:
        """Pick `n` particles by weight."""
        size = len(self.rankings) // len(self.shares)
        return rng.choice(len(self.shares), n, p=self.shares) * size + rng.integers(size, size=n)
