import arviz as az
import numpy as np
import pytest


@pytest.fixture(scope="session")
def agrees():
    """Check posterior means against known ones, to within five Monte Carlo errors."""

    def agrees(draws, means, sds=None, slack=0.0):
        error = np.asarray(az.mcse(draws.to_dataset(name="x"))["x"])
        assert (abs(draws.mean(("chain", "draw")).values - means) < 5 * error + slack).all()
        if sds is not None:
            assert draws.std(("chain", "draw")).values == pytest.approx(sds, rel=0.12)

    return agrees


@pytest.fixture(scope="session")
def quadrature():
    """Integrate a density over a box by the midpoint rule: its log mass, and its means."""

    def quadrature(log_density, *ranges, n=500):
        axes = [low + (np.arange(n) + 0.5) * (high - low) / n for low, high in ranges]
        grid = np.meshgrid(*axes, indexing="ij")
        log_p = log_density(*grid)
        p = np.exp(log_p - log_p.max())
        cell = np.prod([(high - low) / n for low, high in ranges])
        return np.log(p.sum() * cell) + log_p.max(), [(p * x).sum() / p.sum() for x in grid]

    return quadrature
