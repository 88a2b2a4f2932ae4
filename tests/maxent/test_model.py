from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

import bayesot as bo
from bayesot import priors
from bayesot.estimate import Estimate


def log_sigmoid(x):
    return -np.logaddexp(0, -x)


def test_every_family_of_prior_matches_quadrature(make, quadrature, agrees):
    """Each constraint has a tableau to itself, so the posterior is a product of known ones."""
    families = [
        (priors.LogNormal(0.2, 0.6), stats.lognorm(0.6, scale=np.exp(0.2))),
        (priors.HalfNormal(2), stats.halfnorm(scale=2)),
        (priors.Normal(-1, 0.7, signed=True), stats.norm(-1, 0.7)),
        (priors.Gamma(3, 2), stats.gamma(3, scale=1 / 2)),
        (priors.Normal(0.5, 1.5), stats.truncnorm(-1 / 3, np.inf, 0.5, 1.5)),
        (priors.Exponential(2), stats.expon(scale=1 / 2)),
        (priors.Beta(2, 3), stats.beta(2, 3)),
    ]
    data = make(*[[(6, 0 * row), (2, 0.5 * row)] for row in np.eye(8)])
    named = {f"C{j + 2}": prior for j, (prior, _) in reversed(list(enumerate(families)))}
    model = bo.MaxEnt(data, prior=priors.Fixed(1.5), priors=named)

    def log_likelihood(w):
        return 6 * log_sigmoid(w / 2) + 2 * log_sigmoid(-w / 2)

    evidence, means, modes = log_likelihood(1.5), [], [1.5]
    for _, known in families:

        def density(w, known=known):
            return known.logpdf(w) + log_likelihood(w)

        bounds = np.clip(known.support(), -20, 20)
        mass, mean = quadrature(density, bounds, n=20_000)
        evidence, means = evidence + mass, means + mean
        modes.append(optimize.minimize_scalar(lambda w, f=density: -f(w), bounds=bounds).x)
    fit = model.fit(seed=1)
    assert (fit["posterior"]["weight"].sel(constraint="C1") == 1.5).all()
    agrees(fit["posterior"]["weight"].isel(constraint=slice(1, None)), means)
    assert model.mode().weights.values == pytest.approx(modes, abs=1e-4)
    found = model.log_evidence(fit)
    assert abs(found - evidence) < 5 * found.error < 0.1


def test_one_constraint_and_its_prior(make, quadrature, agrees):
    model = bo.MaxEnt(make([(3, [0]), (1, [1])]))
    mass, means = quadrature(
        lambda w: stats.halfnorm(scale=10).logpdf(w) + 3 * log_sigmoid(w) + log_sigmoid(-w), (0, 40)
    )
    fit = model.fit(seed=1)
    agrees(fit["posterior"]["weight"], means)
    assert model.log_evidence(fit) == pytest.approx(mass, abs=0.05)
    agrees(model.sample_prior(seed=1)["weight"], [10 * np.sqrt(2 / np.pi)])


def test_a_repeated_input_is_not_one_softmax(make):
    data = make([(1, [0]), (0, [1])], [(2, [0]), (1, [1])], inputs=["a", "a"])
    best = bo.MaxEnt(data).max_likelihood()
    assert best.log_likelihood == pytest.approx(3 * np.log(3 / 4) + np.log(1 / 4))


def test_proportions_have_a_mode_but_no_posterior(make):
    model = bo.MaxEnt(make([(0.75, [0]), (0.25, [1])]))
    assert model.max_likelihood().weights.item() == pytest.approx(np.log(3))
    with pytest.raises(bo.DataError, match="rescale"):
        model.fit()


def test_log_likelihood_under_temperature_and_large_weights(make):
    data = make([(3, [0]), (1, [1])])
    warm = bo.MaxEnt(data, temperature=2).max_likelihood()
    assert warm.weights.item() == pytest.approx(2 * np.log(3))
    assert warm.log_likelihood == pytest.approx(3 * np.log(3 / 4) + np.log(1 / 4))
    assert bo.MaxEnt(data, prior=priors.Fixed(5000)).mode().log_likelihood == -5000
    assert bo.MaxEnt(data).log_predict({"C1": 50}, temperature=0.01).values.tolist() == [0, -5000]


def test_infinite_and_unidentified_weights_are_not_passed_in_silence(make):
    with pytest.warns(bo.DataWarning, match="finite maximum"):
        assert bo.MaxEnt(bo.load("dutch")).max_likelihood().log_likelihood > -1e-5
    with pytest.warns(bo.DataWarning, match="C1"):
        best = bo.MaxEnt(make([(3, [0, 0]), (1, [1, 1])])).max_likelihood()
    assert best.weights.sum() == pytest.approx(np.log(3))


def test_an_optimiser_that_stops_early_says_so(make, monkeypatch):
    monkeypatch.setattr("bayesot.sampling.peaks.MAX_STEPS", 1)
    with pytest.warns(bo.ConvergenceWarning, match="stopped before"):
        bo.MaxEnt(bo.load("dutch")).mode()


def test_new_tableaux_and_weights_are_matched_by_name(make):
    model = bo.MaxEnt(make([(1, [0, 1]), (0, [1, 0])], constraints=["Max", "Dep"]))
    wugs = make([(0, [2, 0]), (0, [0, 1])], constraints=["Dep", "Max"])
    p = model.predict({"Dep": 1.0, "Max": 3.0}, wugs)
    assert p.values == pytest.approx(special.softmax([-2, -3]))
    with pytest.raises(bo.ModelError, match="'Dep'"):
        model.predict({"Max": 3.0}, wugs)
    with pytest.raises(bo.ModelError, match="in the grammar but not in the tableaux: 'Dep'"):
        model.predict({"Dep": 1.0, "Max": 3.0}, wugs.with_constraints(["Max"]))
    with pytest.raises(bo.ModelError, match=r"Unknown constraint 'max'.*Nearest: 'Max'"):
        replace(model, priors={"max": priors.Normal(3, 1)})


def test_rates_summarise_predictions_piece_by_piece(monkeypatch):
    model = bo.MaxEnt(bo.load("finnish"))
    fit = model.fit(seed=1)
    p = model.predict(fit)
    monkeypatch.setattr("bayesot.sampling.prediction._CELLS_AT_ONCE", 1)
    rates = model.rates(fit, prob=0.5)
    assert p.dims == ("chain", "draw", "candidate")
    assert rates["mean"].values == pytest.approx(p.mean(("chain", "draw")).values)
    assert rates["upper"].values == pytest.approx(p.quantile(0.75, ("chain", "draw")).values)
    assert rates["observed"][0] == 720 / 724


def test_temperature_is_estimated_from_fixed_weights(make, quadrature, agrees):
    data = make([(30, [0, 1]), (10, [1, 0])])
    lexicon = {"C1": priors.Fixed(4), "C2": priors.Fixed(1)}
    model = bo.MaxEnt(data, priors=lexicon, temperature=priors.LogNormal(0, 1))
    _, means = quadrature(
        lambda t: stats.lognorm(1).logpdf(t) + 30 * log_sigmoid(3 / t) + 10 * log_sigmoid(-3 / t),
        (0, 100),
        n=20_000,
    )
    fit = model.fit(seed=1)
    agrees(fit["posterior"]["temperature"], means[0])
    expected = special.expit(3 / fit["posterior"]["temperature"].values)
    assert model.predict(fit).values[..., 0] == pytest.approx(expected)
    assert model.max_likelihood().parameters["temperature"] == pytest.approx(3 / np.log(3))
    with pytest.raises(bo.ModelError, match="cannot both be free"):
        replace(model, priors={})


def test_the_strength_of_a_bias_is_estimated(make, quadrature, agrees, tmp_path):
    bias = priors.Bias({"C1": 2.0}, strength=priors.HalfNormal(1), sd=0.7)
    model = bo.MaxEnt(make([(20, [0]), (2, [1])]), bias=bias)

    def density(w, strength):
        prior = stats.norm(2 * strength, 0.7)
        own = stats.halfnorm.logpdf(strength) + prior.logpdf(w) - prior.logsf(0)
        return own + 20 * log_sigmoid(w) + 2 * log_sigmoid(-w)

    mass, (weight, strength) = quadrature(density, (0, 12), (0, 6))
    fit = model.fit(seed=1)
    agrees(fit["posterior"]["weight"], weight)
    agrees(fit["posterior"]["bias_strength"], strength)
    assert model.log_evidence(fit) == pytest.approx(mass, abs=0.05)
    bo.save_fit(fit, tmp_path / "fit.nc")
    assert bo.open_fit(tmp_path / "fit.nc")[0] == model


def test_printing_shows_every_prior():
    text = repr(bo.MaxEnt(bo.load("dutch"), priors={"Faith": priors.Normal(3, 1)}, by="input"))
    assert "weight[Faith] ~ Normal(mu=3.0, sd=1.0, signed=False)" in text
    assert text.count("HalfNormal(sd=10.0)") == 4
    assert "input_spread" in text


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda data: priors.HalfNormal(0), "positive"),
        (lambda data: priors.Normal("3", 1), "finite number"),
        (lambda data: bo.MaxEnt(data, prior=10), "not a prior"),
        (lambda data: bo.MaxEnt(data, temperature=0), "above 0"),
        (lambda data: bo.MaxEnt(data, by="speaker"), "Unknown group"),
        (lambda data: bo.MaxEnt(data, by="input").mode(), "no meaningful mode"),
        (lambda data: bo.MaxEnt(data, prior=priors.Gamma(0.5, 1)).mode(), "no mode"),
        (lambda data: bo.MaxEnt(data, prior=priors.Fixed(1)).fit(), "nothing to estimate"),
        (lambda data: bo.MaxEnt(data).fit(seed=-1), "seed"),
        (lambda data: bo.MaxEnt(data.with_counts(0 * data.counts)).fit(), "no observations"),
    ],
)
def test_nonsense_is_refused(build, cause):
    with pytest.raises(bo.BayesotError, match=cause):
        build(bo.load("dutch"))


def test_a_prior_with_a_spike_is_refused(make):
    with pytest.raises(bo.ModelError, match="spike"):
        bo.MaxEnt(make([(30, [1]), (70, [0])]), prior=priors.Gamma(0.001, 0.001)).fit()


@pytest.mark.parametrize("unit", [1e-7, 1e-3, 1e8])
def test_the_maximum_likelihood_is_the_same_in_any_unit(make, unit):
    mode = bo.MaxEnt(make([(10, [unit]), (90, [0])])).max_likelihood()
    assert mode.weights.item() * unit == pytest.approx(np.log(9), rel=1e-4)
    with pytest.raises(bo.LimitError, match="Scale them down"):
        bo.MaxEnt(make([(10, [1e13]), (90, [0])])).mode()


@pytest.mark.parametrize(
    ("losers", "limit", "expected"), [(0, "falls to 0", 0), (80, "grows", 130 * np.log(0.5))]
)
def test_a_temperature_with_no_finite_maximum_says_so(make, losers, limit, expected):
    data = make([(losers, [1]), (50, [0])])
    model = bo.MaxEnt(data, prior=priors.Fixed(2), temperature=priors.LogNormal(0, 1))
    with pytest.warns(bo.DataWarning, match=limit):
        assert model.max_likelihood().log_likelihood == pytest.approx(expected, abs=0.02)


def test_a_weight_fixed_at_zero_cannot_vary(make):
    data = make([(1, [1, 0]), (1, [0, 1])], groups={"sample": ["a"]})
    with pytest.raises(bo.ModelError, match="cannot vary"):
        bo.MaxEnt(data, priors={"C2": priors.Fixed(0)}, by={"sample": ["C2"]})


def test_large_evidence_is_printed_with_its_decimals():
    assert repr(Estimate(-3250841.25, 0.01)) == "-3250841.250 ± 0.01"
