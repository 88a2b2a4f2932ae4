"""Jäger's (2007) theorems, and his simulation of Dutch."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import bayesot as bo
from bayesot.learners import acquisition, expected_update, predict, stream

SEEDS = range(5)
CHILD = bo.GLA(plasticity=0.1, initial={"Faith": 0})


def named(data, values):
    return dict(zip(data.constraints, values, strict=True))


def log_likelihood(data, weights):
    harmony = -data.violations @ weights
    totals = [logsumexp(part) for part in np.split(harmony, data.offsets[1:-1])]
    return data.counts @ harmony - data.totals @ totals


@pytest.mark.parametrize("seed", SEEDS)
def test_on_binary_constraints_the_sign_is_the_difference(variable, seed):
    data = variable(seed)
    sign, difference = (
        bo.learn(bo.GLA(0.25, update=update), data, trials=100, runs=1, seed=seed)["value"].values
        for update in ("symmetric", "sga")
    )
    np.testing.assert_array_equal(sign, difference)
    steps = np.diff(sign[0], axis=0) / 0.25
    assert steps.any()
    for token, step in zip(stream(data, 100, 1, seed)[0], steps, strict=True):
        rivals = data.violations[data.tableau == data.tableau[token]]
        assert (rivals - data.violations[token] == step).all(axis=1).any()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("grammar", ["stochastic-ot", "maxent"])
def test_the_expected_update_is_expected_minus_observed_violations(variable, grammar, seed):
    data = variable(seed)
    start = named(data, np.random.default_rng(seed).uniform(1, 3, 4))
    learner = bo.GLA(0.1, initial=start, grammar=grammar, update="symmetric")
    run = bo.learn(learner, data, trials=1, runs=1, seed=seed)
    expected = predict(run, trial=0).values[0] * data.totals[data.tableau]
    update = expected_update(learner, data)
    assert update.attrs["exact"]
    difference = (expected - data.counts) @ data.violations / data.n_tokens
    np.testing.assert_allclose(update, 0.1 * difference, atol=1e-9)
    assert np.abs(update).max() > 1e-3
    np.testing.assert_allclose(expected_update(learner, data.with_counts(expected)), 0, atol=1e-7)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_update_on_maxent_is_the_gradient(variable, seed):
    data, weights = variable(seed, marks=4), np.random.default_rng(seed).uniform(0, 2, 4)
    gradient = [
        (log_likelihood(data, weights + h) - log_likelihood(data, weights - h)) / 2e-5
        for h in 1e-5 * np.eye(4)
    ]
    update = expected_update(bo.SGA(0.1), data, named(data, weights))
    np.testing.assert_allclose(update, 0.1 * np.array(gradient) / data.n_tokens, atol=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
def test_concavity_takes_sga_to_the_global_maximum(variable, seed):
    data, rng = variable(seed, marks=3, tableaux=5), np.random.default_rng(seed)
    data = data.with_counts(data.counts * np.exp(-data.violations @ rng.uniform(0, 1, 4)))
    best = minimize(lambda w: -log_likelihood(data, w), np.ones(4), bounds=[(0, None)] * 4)
    a, b = rng.uniform(0, 20, (2, 4))
    slopes = [expected_update(bo.SGA(1), data, named(data, w)).values for w in (a, b)]
    assert (slopes[0] - slopes[1]) @ (a - b) <= 0
    for start in (a, b):
        run = bo.learn(bo.SGA(initial=named(data, start)), data, runs=1, seed=seed)
        reached = log_likelihood(data, run["value"].values[0, -1])
        assert reached == pytest.approx(-best.fun, abs=0.005 * data.n_tokens)


def test_saying_cv_lowers_markedness_by_the_violations_observed():
    data = bo.load("dutch")
    run = bo.learn(CHILD, data, trials=300, runs=3, seed=1)
    heard = data.violations[stream(data, 300, 3, 1)].cumsum(axis=1)
    np.testing.assert_allclose(run["value"][:, 1:, 1:], 100 - 0.1 * heard[..., 1:])
    rates = np.array([9999 - 4481, -362, -393, -1626, -4995]) / 9999
    np.testing.assert_allclose(expected_update(CHILD, data), 0.1 * rates)


def test_an_input_is_faithful_when_faith_outranks_what_it_violates():
    data, rng = bo.load("dutch"), np.random.default_rng(0)
    for _ in range(20):
        values = rng.permutation(5).astype(float)
        learner = bo.GLA(noise=0, initial=named(data, values))
        faithful = predict(bo.learn(learner, data, trials=1, runs=1), trial=0).values[0, ::10]
        highest = np.where(data.violations[::10] > 0, values, -1).max(axis=1)
        np.testing.assert_allclose(faithful, values[0] > highest, atol=1e-6)


def test_the_stages_of_dutch():
    acquired = acquisition(bo.learn(CHILD, bo.load("dutch"), trials=6000, runs=200, seed=1))
    early = ("CV",), ("CVC",), ("VC", "V")
    assert acquired.stages() == (*early, ("CVCC", "VCC"), ("CCVC", "CCV", "CCVCC"))
    assert acquired.orders["stages"].iloc[1] == (*early, ("CCVC", "CCV"), ("CVCC", "VCC", "CCVCC"))
    assert acquired.orders["share"].iloc[:2].sum() > 0.9
    assert acquired.orders["share"].iloc[1] > 0.1
    # Praat's mean and standard deviation over ten seeds.
    praat = {"CVC": (962, 30), "V": (1794, 53), "CVCC": (3756, 178), "CCV": (3870, 208)}
    for syllable, (mean, sd) in praat.items():
        assert acquired.trial.sel(input=syllable).mean() == pytest.approx(mean, abs=sd)


@pytest.mark.parametrize("kind", [bo.GLA, bo.SGA])
def test_jaegers_final_ranking(kind):
    data = bo.load("dutch")
    start = named(data, [0, 10, 10, 10, 10])
    run = bo.learn(kind(0.1, initial=start), data, trials=5000, runs=1000, seed=1, thin=5000)
    faith, complex_onset, complex_coda, onset, coda = run["value"][:, -1].mean("run").values
    assert faith > complex_onset > complex_coda > onset > coda


def test_the_order_of_markedness_comes_from_the_path():
    data = bo.load("dutch")
    onsets = data.with_counts(data.counts * (1 + 1000 * data.violations[:, 1]))
    for tokens, lowest in ((data, "*Coda"), (onsets, "*ComplexOnset")):
        end = bo.learn(CHILD, tokens, trials=20_000, seed=1)["value"][:, -1]
        assert (end.idxmin("constraint") == lowest).all()
        assert bo.r_volume(tokens) == 24
