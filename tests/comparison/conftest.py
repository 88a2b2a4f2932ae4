import numpy as np
import pytest
from scipy.stats import halfnorm

import bayesot as bo
from bayesot.softmax import log_softmax


@pytest.fixture(scope="session")
def small(make):
    """Few tokens, so that leaving one out matters. The last two tableaux are equivalent."""
    return make(
        [(5, [0, 1]), (2, [1, 0])],
        [(3, [0, 0]), (1, [1, 0]), (0, [1, 1])],
        [(4, [0, 0]), (1, [0, 1])],
        [(1, [1, 2]), (2, [1, 1])],
        groups={"speaker": ["ann", "ann", "bo", "cy"]},
    )


@pytest.fixture(scope="session")
def maxent(small):
    model = bo.MaxEnt(small, prior=bo.priors.HalfNormal(2))
    return model, model.fit(seed=1)


@pytest.fixture(scope="session")
def grid():
    """Quadrature under HalfNormal(2): each node's mass given the data, and its probabilities."""

    def grid(data):
        k, axis = len(data.constraints), np.arange(0.02, 12, 0.04)
        weights = np.stack(np.meshgrid(*[axis] * k), axis=-1).reshape(-1, k)
        log_p = log_softmax(-weights @ data.violations.T, data.offsets)
        mass = 0.04**k * halfnorm.pdf(weights, scale=2).prod(axis=1) * np.exp(log_p @ data.counts)
        return mass, np.exp(log_p), weights

    return grid
