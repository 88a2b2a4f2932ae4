import pickle

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import binom, norm

import bayesot as bo
from bayesot.priors import Beta, Fixed, Normal
from bayesot.stochastic import log_probabilities
from bayesot.stochastic import model as module

# The difference of two values under the default prior.
GAP = np.linspace(-70, 70, 14_001)
LOG_PRIOR = norm.logpdf(GAP, 0, 10 * np.sqrt(2)) + np.log(0.01)
WINS = norm.cdf(GAP / np.sqrt(8))


@pytest.fixture(scope="module")
def pair(make):
    return make([(30, [0, 1]), (10, [1, 0])])


@pytest.fixture(scope="module")
def slipped(make):
    return make([(30, [0, 1]), (10, [1, 0]), (3, [1, 1])])


@pytest.fixture(scope="module")
def fitted(slipped):
    model = bo.StochasticOT(slipped)
    return model, model.fit(seed=1)


def test_probabilities_are_matched_by_name_and_in_file_order(slipped):
    found = bo.StochasticOT(slipped, noise=1).probabilities({"C2": 100, "C1": 101})
    p = norm.cdf(1 / np.sqrt(2))
    np.testing.assert_allclose(found, [p, 1 - p, 0], atol=1e-10)
    assert found.dims == ("candidate",) and found.attrs["exact"] == 1
    with pytest.raises(bo.ModelError, match="C2"):
        bo.StochasticOT(slipped).probabilities({"C1": 1})


def test_mode_agrees_with_a_grid(pair):
    log_likelihood = 30 * norm.logcdf(GAP / np.sqrt(8)) + 10 * norm.logcdf(-GAP / np.sqrt(8))
    best = (log_likelihood + LOG_PRIOR).argmax()
    mode = bo.StochasticOT(pair).mode()
    np.testing.assert_allclose(mode.weights, [GAP[best] / 2, -GAP[best] / 2], atol=0.005)
    assert mode.log_likelihood == pytest.approx(log_likelihood[best], abs=1e-3)


def test_posterior_and_evidence_with_slip_agree_with_quadrature(fitted):
    model, fit = fitted
    slip = (np.arange(400)[:, None] + 0.5) / 400
    joint = LOG_PRIOR + 3 * np.log(slip / 3) - np.log(400)
    for count, wins in ((30, WINS), (10, 1 - WINS)):
        joint = joint + count * np.log((1 - slip) * wins + slip / 3)
    weight = np.exp(joint - logsumexp(joint))
    gap = model.differences(fit).sel(above="C1", below="C2")
    assert fit.attrs["converged"]
    assert float((gap > 3).mean()) == pytest.approx(weight[:, GAP > 3].sum(), abs=0.06)
    assert float(fit.posterior["slip"].mean()) == pytest.approx((weight * slip).sum(), abs=0.02)
    assert model.log_evidence(fit) == pytest.approx(logsumexp(joint), abs=0.1)
    np.testing.assert_allclose(fit.posterior["value"].sum("constraint"), 0, atol=1e-9)
    predicted = model.predict(fit).isel(candidate=2)
    np.testing.assert_allclose(predicted, fit.posterior["slip"] / 3)


def test_a_saved_fit_reopens_ready_to_predict(fitted, tmp_path):
    model, fit = fitted
    bo.save_fit(fit, tmp_path / "fit.nc")
    again, reopened = bo.open_fit(tmp_path / "fit.nc")
    assert again == model == pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(again.predict(reopened), model.predict(fit))
    assert reopened.log_likelihood["counts"].sizes["token"] == 43


def test_the_pymc_model_has_the_same_density_and_draws(slipped):
    import pymc as pm

    model = bo.StochasticOT(slipped, slip=0.1)
    graph = model.to_pymc()
    value = np.array([1.0, -2.0])
    p = model.probabilities({"C1": 1, "C2": -2}).values
    expected = slipped.counts @ np.log(p) + norm.logpdf(value, 0, 10).sum()
    assert graph.compile_logp(mode="FAST_COMPILE")({"value": value}) == pytest.approx(expected)
    fixed = pm.do(graph, {"value": value})
    draws = pm.draw(fixed["counts"], 400, random_seed=1, mode="FAST_COMPILE")
    np.testing.assert_allclose(draws.mean(axis=0) / 43, p, atol=0.02)


@pytest.mark.parametrize("slip", [0.0, Beta(1, 1)])
@pytest.mark.parametrize("spread", [2, 20, 150])
def test_the_samplers_density_and_gradient(make, slip, spread):
    rows = [(4, [0, 1, 2]), (0, [1, 0, 2]), (2, [2, 1, 0]), (1, [2, 1, 0]), (bool(slip), [2, 2, 2])]
    data = make(rows, [(0, [1, 0, 0]), (5, [0, 0, 1])], [(0, [1, 0, 0]), (0, [0, 1, 1])])
    model = bo.StochasticOT(data, slip=slip)
    value = np.array([-1, 0.3, 1]) * spread
    point = np.append([0.2] if slip else [], value)
    density = model._density()
    total, gradient, _ = density(point)
    logs = log_probabilities(data, value, slip=0.2 if slip else 0)[data.counts > 0]
    expected = logs @ data.counts[data.counts > 0] + norm.logpdf(value, 0, 10).sum()
    assert total == pytest.approx(expected, abs=1e-6)
    steps = 1e-4 * np.eye(len(point))
    numerical = (density(point + steps)[0] - density(point - steps)[0]) / 2e-4
    np.testing.assert_allclose(gradient, numerical, rtol=1e-5, atol=1e-4)


def test_values_are_recovered_with_calibrated_intervals(make):
    tables = [[[1, 0, 0], [0, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]], [[0, 1, 0], [0, 0, 1]]]
    data = make(*([(0, row) for row in table] for table in tables))
    rng, ranks, errors = np.random.default_rng(0), [], []
    for seed in range(20):
        truth = rng.normal(0, 1.5, 3)
        # The tokens come from noisy evaluation itself, not from the likelihood under test.
        counts = np.zeros(data.n_candidates)
        for start, table in zip(data.offsets, map(np.array, tables), strict=False):
            for order in np.argsort(rng.normal(truth, 2, (100, 3))):
                counts[start + np.lexsort(table.T[order])[0]] += 1
        model = bo.StochasticOT(data.with_counts(counts), prior=Normal(0, 1.5, signed=True))
        value = model.fit(seed=seed, draws=500).posterior["value"].values.reshape(-1, 3)
        value = (value - (truth - truth.mean())) @ [[1, 1], [-1, 1], [0, -2]]
        ranks.append((value < 0).mean(axis=0))
        errors.append(value.mean(axis=0) / [1, 2])
    for mass in (0.5, 0.9):
        low, high = binom.interval(0.999, 40, mass)
        assert low <= (abs(np.array(ranks) - 0.5) < mass / 2).sum() <= high
    assert np.sqrt(np.mean(np.square(errors))) < 0.6  # The prior alone would give 2.


def test_slip_is_estimated_only_when_it_is_needed(pair, slipped):
    assert bo.StochasticOT(pair).slip == 0
    assert bo.StochasticOT(slipped).slip == Beta(1, 1)
    assert bo.StochasticOT(slipped).with_data(pair).slip == Beta(1, 1)
    assert "slip ~ Beta" in repr(bo.StochasticOT(slipped))
    assert "value[C2] ~ Normal(mu=0.0, sd=5.0" in repr(bo.StochasticOT(pair, noise=1))
    with pytest.raises(bo.ModelError, match="'out2' of 'in0' is observed but harmonically bounded"):
        bo.StochasticOT(slipped, slip=0).fit()


def test_fixed_values_set_the_scale(pair):
    assert bo.StochasticOT(pair, priors={"C1": Fixed(100)}).prior == Normal(100, 10, signed=True)
    model = bo.StochasticOT(pair, priors={"C1": Fixed(100), "C2": Fixed(97)})
    mode = model.mode()
    assert mode.weights.values.tolist() == [100, 97]
    p = norm.cdf(3 / np.sqrt(8))
    assert mode.log_likelihood == pytest.approx(30 * np.log(p) + 10 * np.log(1 - p))


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": 0},
        {"noise": "2"},
        {"slip": 1},
        {"slip": "some"},
        {"slip": Normal(0, 1)},
        {"prior": 0},
        {"priors": {"C1": Normal(100, 5)}},
        {"priors": {"C3": Fixed(1)}},
    ],
)
def test_bad_settings(pair, settings):
    with pytest.raises(bo.ModelError):
        bo.StochasticOT(pair, **settings)


def test_unsuitable_data(make, pair, monkeypatch):
    with pytest.raises(bo.ModelError, match="hidden structure"):
        bo.StochasticOT(make([(1, [0, 1]), (0, [1, 0])], parses=["a", "b"]))
    with pytest.raises(bo.DataError, match="proportions"):
        bo.StochasticOT(pair.with_counts([0.7, 0.3])).fit()
    monkeypatch.setattr(module, "MAX_FACTORS", 3)
    with pytest.raises(bo.LimitError, match="4 factors"):
        bo.StochasticOT(pair).fit()


@pytest.mark.filterwarnings("ignore::bayesot.ConvergenceWarning")
def test_the_finnish_mode_beats_every_run_of_the_gla(corpus):
    data = bo.read(corpus / "otsoft/AnttilaFinnishGenitivePlurals.txt")
    model, run = bo.StochasticOT(data), bo.learn(bo.GLA(), data, runs=5, seed=1)
    logs = model.log_likelihood(run["value"].isel(trial=-1))
    assert model.mode().log_likelihood > (logs.values @ data.counts[data.counts > 0]).max()
