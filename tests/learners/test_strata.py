from itertools import permutations

import numpy as np
import pytest

from bayesot.stochastic import stratified_log_probabilities


@pytest.mark.parametrize("seed", range(20))
def test_strata_give_the_share_of_the_rankings_that_respect_them(variable, winners, seed):
    data = variable(seed, k=5, marks=3, tableaux=6, rows=1 + seed % 7)
    values = np.random.default_rng(seed).integers(3, size=(3, 5)) / 4
    for row, log_p in zip(values, stratified_log_probabilities(data, values), strict=True):
        allowed = [r for r in permutations(range(5)) if (np.diff(row[list(r)]) <= 0).all()]
        wins = winners(data, allowed).astype(float)
        shares = wins / np.add.reduceat(wins, data.offsets[:-1], axis=1)[:, data.tableau]
        np.testing.assert_allclose(np.exp(log_p), shares.mean(axis=0), rtol=1e-12)
