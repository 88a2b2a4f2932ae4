from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import bayesot as bo
from bayesot import priors


def softplus_shift(weight, shift):
    return np.log1p(np.expm1(weight) * np.exp(shift))


@pytest.fixture(scope="module")
def speakers(make):
    counts = [(18, 2), (9, 11), (14, 3)]
    data = make(*[[(a, [0]), (b, [1])] for a, b in counts], groups={"speaker": ["x", "y", "z"]})
    model = bo.MaxEnt(data, by="speaker")
    return counts, model, model.fit(seed=1)


def test_pooled_posterior_matches_quadrature(speakers, quadrature, agrees):
    counts, model, fit = speakers
    z = np.linspace(-7, 7, 561)
    chance = stats.norm.pdf(z) * (z[1] - z[0])

    def density(weight, spread):
        p = special.expit(softplus_shift(weight[..., None], spread[..., None] * z))
        likelihood = sum(np.log((p**a * (1 - p) ** b) @ chance + 1e-300) for a, b in counts)
        return (
            likelihood + stats.halfnorm.logpdf(weight, 0, 10) + stats.halfnorm.logpdf(spread, 0, 2)
        )

    mass, (weight, spread) = quadrature(density, (0, 12), (0, 9), n=120)
    agrees(fit["posterior"]["weight"], weight)
    agrees(fit["posterior"]["speaker_spread"], spread)
    assert model.log_evidence(fit) == pytest.approx(mass, abs=0.1)


def test_known_new_and_population_predictions(speakers, agrees):
    _, model, fit = speakers
    draws = fit["posterior"]
    weight, spread = draws["weight"].values[..., 0], draws["speaker_spread"].values[..., 0]
    known = model.predict(fit).values[..., ::2]
    assert known == pytest.approx(special.expit(draws["speaker_weight"].values[..., 0]))
    population = model.predict(fit, group="population").values[..., 0]
    assert population == pytest.approx(special.expit(weight))

    strangers = replace(model.data, groups={"speaker": ["new", "y", "new"]})
    p = model.predict(fit, strangers)
    assert p.values[..., 2] == pytest.approx(known[..., 1])
    assert (p.values[..., 0] == p.values[..., 4]).all()
    z = np.random.default_rng(0).standard_normal((200, *weight.shape))
    expected = special.expit(softplus_shift(weight, spread * z)).mean()
    agrees(p.isel(candidate=0), expected)
    agrees(model.predict(fit, group="new").isel(candidate=0), expected)
    agrees(model.predict(fit, replace(model.data, groups={})).isel(candidate=0), expected)


def test_crossed_factors_on_ragged_tableaux(make):
    """The compiled density, its gradient and the predictions all equal a plain loop."""
    rng = np.random.default_rng(0)
    rows = [
        [(rng.integers(4), rng.integers(0, 3, 3)) for _ in range(n)] for n in (2, 5, 3, 4, 2, 1)
    ]
    data = make(*rows, groups={"speaker": list("abbaab"), "item": list("ppqqrr")})
    model = bo.MaxEnt(
        data,
        priors={"C3": priors.Normal(0, 10, signed=True)},
        by={"speaker": None, "item": ["C3", "C1"]},
        spread=priors.HalfNormal(1),
    )
    density = model._density()

    def log_likelihood(point):
        v, total = density.layout.unpack(point), 0.0
        for t, tableau in enumerate(rows):
            shift = v["speaker_spread"] * v["speaker_z"]["ab".index(data.groups["speaker"][t])]
            shift[[0, 2]] += v["item_spread"] * v["item_z"]["pqr".index(data.groups["item"][t])]
            weight = [*softplus_shift(v["weight"][:2], shift[:2]), v["weight"][2] + shift[2]]
            counts, violations = map(np.array, zip(*tableau, strict=True))
            total += counts @ special.log_softmax(-violations @ weight)
        return total

    point = np.where(density.layout.lower < 0, -1.5, 0) + rng.uniform(0.2, 2, density.size)
    total, gradient, log_prior = density(point)
    assert total - log_prior.sum() == pytest.approx(log_likelihood(point))
    steps = 1e-6 * np.eye(density.size)
    numerical = (density(point + steps)[0] - density(point - steps)[0]) / 2e-6
    assert gradient == pytest.approx(numerical, abs=1e-6)
    log_p = model.log_predict(model._dataset(density.layout, point, ()))
    assert log_p.values @ data.counts == pytest.approx(log_likelihood(point))
